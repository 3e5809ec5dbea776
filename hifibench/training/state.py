"""OUT/state.safetensors: all that a run needs to go on exactly where it stopped."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core.errors import InputError, some
from ..core.files import replacing
from ..core.hashing import key_of
from ..core.progress import log
from ..weights.checkpoints import (
    Header,
    prefixed,
    read_checkpoint,
    read_header,
    tensor_digests,
    under,
    write_copies,
)
from ..weights.tensors import Tensors
from .recipe import Recipe
from .resuming import SPARE_FILE, STATE_FILE, changes_since
from .step import NotFinite
from .trainer import Trainer

_ELSEWHERE = "To start a new run, choose another --out."

type State = tuple[Header, Tensors]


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
        with replacing(out / STATE_FILE) as scratch:  # or the damaged one would become the spare
            shutil.copyfile(out / SPARE_FILE, scratch)
    if not header.step:  # saved for the first evaluation, so no training would be lost
        return None
    if changes := changes_since(header, recipe):
        raise InputError(f"{out} was trained by another recipe: {some(changes)}. {_ELSEWHERE}")
    if (done := header.settings["position"]["number"]) > recipe.steps:
        raise InputError(f"{out} is at step {done}, past steps={recipe.steps}. {_ELSEWHERE}")
    return header, tensors


def state_of(recipe: Recipe, trainer: Trainer[Any], position: Position) -> State:
    """The tensors are the learners' own."""
    tensors: Tensors = {}
    for name, learner in trainer.learners.items():
        tensors |= prefixed(name, learner.state())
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
    return header, tensors


def write_state(out: Path, header: Header, copies: Tensors, last: bool) -> None:
    """The state before becomes the spare. Only the `last` is written twice."""
    if broken := [key for key, tensor in copies.items() if not tensor.isfinite().all()]:
        raise NotFinite(broken[0])
    header.settings["digest"] = _digest(header, copies)
    state = out / STATE_FILE
    if state.exists() and not last:
        with replacing(out / SPARE_FILE) as scratch:
            try:
                scratch.hardlink_to(state)
            except OSError:  # not every file system has links
                shutil.copyfile(state, scratch)
    write_copies(state, header, copies)
    if last:
        with replacing(out / SPARE_FILE) as scratch:
            shutil.copyfile(state, scratch)


def restore_state(out: Path, state: State, trainer: Trainer[Any]) -> Position:
    header, tensors = state
    if header.settings.get("data_version", 1) != trainer.fingerprint_version:
        _check_people(out, trainer.export(trainer.stages[0])[0])
    elif header.settings["data"] != key_of(trainer.fingerprint):
        raise InputError(f"{out} was trained on other data or frozen networks. {_ELSEWHERE}")
    for name, learner in trainer.learners.items():
        learner.restore(under(name, tensors))
    return Position(**header.settings["position"])


def _check_people(out: Path, now: Header) -> None:
    """For a state whose data has an earlier kind of fingerprint. Its checkpoint names them."""
    if not (checkpoint := out / f"{now.role}.safetensors").exists():
        log.warning("%s has no checkpoint, so its data cannot be checked.", out)
    elif odd := {*read_header(checkpoint, now.role).trained_on} ^ {*now.trained_on}:
        raise InputError(
            f"{out} was trained on other people, who differ in {some(sorted(odd))}. {_ELSEWHERE}"
        )


def _read_intact(path: Path) -> State:
    header, tensors = read_checkpoint(path, "state")
    if header.settings.get("digest") != _digest(header, tensors):
        raise InputError(f"{path} is damaged: its content does not match its checksum")
    return header, tensors


def _digest(header: Header, tensors: Tensors) -> str:
    place = header.settings.get("position"), header.settings.get("data")
    return key_of(place, header.step, header.recipe, tensor_digests(tensors))
