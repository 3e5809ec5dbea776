"""OUT/state.safetensors: all that a run needs to go on exactly where it stopped."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError, some
from ..core.hashing import key_of
from ..weights.checkpoints import (
    Header,
    prefixed,
    read_checkpoint,
    read_header,
    under,
    write_checkpoint,
)
from ..weights.tensors import Tensors
from .recipe import Recipe
from .step import NotFinite
from .trainer import Trainer

STATE_FILE = "state.safetensors"
_ELSEWHERE = "To start a new run, choose another --out."


@dataclass(frozen=True)
class Position:
    stage: int = 0
    number: int = 0  # steps done in that stage
    total: int = 0  # and in all stages


def check_resumable(out: Path, recipe: Recipe) -> None:
    """Refuse, before any slow work, a folder that holds something else than this recipe's run."""
    if not (out / STATE_FILE).exists():
        if (checkpoint := out / f"{recipe.role}.safetensors").exists():
            raise InputError(f"{checkpoint} has no {STATE_FILE} to resume from. {_ELSEWHERE}")
        return
    header = read_header(out / STATE_FILE, "state")
    if changes := list(_differences(header.recipe, recipe.fixed())):
        raise InputError(f"{out} was trained by another recipe: {some(changes)}. {_ELSEWHERE}")
    if (done := header.settings["position"]["number"]) > recipe.steps:
        raise InputError(f"{out} is at step {done}, past steps={recipe.steps}. {_ELSEWHERE}")


def save_state(out: Path, recipe: Recipe, trainer: Trainer[Any], position: Position) -> None:
    tensors: Tensors = {}
    for name, learner in trainer.learners.items():
        tensors |= prefixed(name, learner.state())
    if broken := [key for key, tensor in tensors.items() if not tensor.isfinite().all()]:
        raise NotFinite(broken[0])
    header = Header(
        role="state",
        kind=recipe.kind,
        settings={"position": asdict(position), "data": key_of(trainer.fingerprint)},
        step=position.total,
        recipe=recipe.fixed(),
    )
    write_checkpoint(out / STATE_FILE, header, tensors)


def restore_state(out: Path, trainer: Trainer[Any]) -> Position:
    if not (out / STATE_FILE).exists():
        return Position()
    header, tensors = read_checkpoint(out / STATE_FILE, "state")
    if header.settings["data"] != key_of(trainer.fingerprint):
        raise InputError(f"{out} was trained on other data or frozen networks. {_ELSEWHERE}")
    for name, learner in trainer.learners.items():
        learner.restore(under(name, tensors))
    return Position(**header.settings["position"])


def _differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**old, **new}:
            yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"{key} was {old} and is now {new}"
