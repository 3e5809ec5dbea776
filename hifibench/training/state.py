"""OUT/state.safetensors: all that a run needs to go on exactly where it stopped."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

from ..core.errors import InputError, some
from ..core.files import replacing
from ..core.hashing import key_of
from ..core.progress import log
from ..weights.checkpoints import (
    Header,
    prefixed,
    read_checkpoint,
    tensor_digests,
    under,
    write_checkpoint,
)
from ..weights.tensors import Tensors
from .recipe import Recipe
from .step import NotFinite
from .trainer import Trainer

STATE_FILE = "state.safetensors"
SPARE_FILE = "state-spare.safetensors"  # a copy, read only if the other is damaged
_ELSEWHERE = "To start a new run, choose another --out."

State: TypeAlias = tuple[Header, Tensors]


@dataclass(frozen=True)
class Position:
    stage: int = 0
    number: int = 0  # steps done in that stage
    total: int = 0  # and in all stages


@contextmanager
def sole_use(out: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The lock ends with the process, however that ends."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is training in {out}. {_ELSEWHERE}") from None
    with held:
        yield


def read_state(out: Path, recipe: Recipe) -> State | None:
    """What there is to resume. A folder that holds anything but this recipe's run is refused."""
    if not (out / STATE_FILE).exists():
        if (checkpoint := out / f"{recipe.role}.safetensors").exists():
            raise InputError(f"{checkpoint} has no {STATE_FILE} to resume from. {_ELSEWHERE}")
        return None
    try:
        header, tensors = _read_intact(out / STATE_FILE)
    except InputError as damage:
        try:
            header, tensors = _read_intact(out / SPARE_FILE)
        except InputError:
            raise InputError(f"{damage}. Nor can {SPARE_FILE} be used. {_ELSEWHERE}") from None
        log.warning("%s. Going on from %s.", damage, SPARE_FILE)
    if not header.step:  # saved for the first evaluation, so no training would be lost
        return None
    if changes := list(_differences(header.recipe, recipe.fixed())):
        raise InputError(f"{out} was trained by another recipe: {some(changes)}. {_ELSEWHERE}")
    if (done := header.settings["position"]["number"]) > recipe.steps:
        raise InputError(f"{out} is at step {done}, past steps={recipe.steps}. {_ELSEWHERE}")
    return header, tensors


def save_state(out: Path, recipe: Recipe, trainer: Trainer[Any], position: Position) -> None:
    tensors: Tensors = {}
    for name, learner in trainer.learners.items():
        tensors |= prefixed(name, learner.state())
    if broken := [key for key, tensor in tensors.items() if not tensor.isfinite().all()]:
        raise NotFinite(broken[0])
    header = Header(
        role="state",
        kind=recipe.kind,
        settings={
            "position": asdict(position),
            "data": key_of(trainer.fingerprint),
            "data_version": trainer.fingerprint_version,
        },
        step=position.total,
        recipe=recipe.fixed(),
    )
    header.settings["digest"] = _digest(header, tensors)
    write_checkpoint(out / STATE_FILE, header, tensors)
    with replacing(out / SPARE_FILE) as scratch:
        shutil.copyfile(out / STATE_FILE, scratch)


def restore_state(out: Path, state: State, trainer: Trainer[Any]) -> Position:
    header, tensors = state
    if header.settings.get("data_version", 1) != trainer.fingerprint_version:
        log.warning("%s identifies its data in an earlier way, so that is not checked.", out)
    elif header.settings["data"] != key_of(trainer.fingerprint):
        raise InputError(f"{out} was trained on other data or frozen networks. {_ELSEWHERE}")
    for name, learner in trainer.learners.items():
        learner.restore(under(name, tensors))
    return Position(**header.settings["position"])


def _read_intact(path: Path) -> State:
    header, tensors = read_checkpoint(path, "state")
    if header.settings.get("digest") != _digest(header, tensors):
        raise InputError(f"{path} is damaged: its content does not match its checksum")
    return header, tensors


def _digest(header: Header, tensors: Tensors) -> str:
    place = header.settings.get("position"), header.settings.get("data")
    return key_of(place, header.step, header.recipe, tensor_digests(tensors))


def _differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**old, **new}:
            yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key} was {old} and is now {new}"
