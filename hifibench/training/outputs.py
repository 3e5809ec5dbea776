"""What a run writes: its state, checkpoints, TensorBoard logs, sample grids and scores."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

from ..core.progress import log
from ..media.images import write_image
from ..methods.architecture import to_pixels
from ..methods.cost import with_cost
from ..weights.checkpoints import Cost, host_copy, write_copies
from .recipe import Recipe
from .state import Position, state_of, write_state
from .trainer import Trainer


def due(total: int, interval: int | None) -> bool:
    return interval is not None and total % interval == 0


class Outputs:
    def __init__(self, out: Path, recipe: Recipe, device: str, total: int) -> None:
        self.out, self.recipe, self.device = out, recipe, device
        self.checkpoint = out / f"{recipe.role}.safetensors"
        self._costs: dict[str, Cost | None] = {}
        self.saved = total  # the step of the checkpoint that is on the disk
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        for folder in (out, out / "snapshots", out / "samples"):
            # The second is how safetensors names its own scratch files.
            for left_by_a_kill in [*folder.glob(".partial-*"), *folder.glob(".tmp??????")]:
                left_by_a_kill.unlink()
        # Purging hides what a killed run logged after its last save.
        self._board = SummaryWriter(out / "logs", purge_step=total + 1)

    def log(self, prefix: str, values: Mapping[str, float], total: int) -> None:
        for name, value in values.items():
            self._board.add_scalar(f"{prefix}/{name}", value, total)

    def draw(self, rows: Sequence[Tensor], total: int) -> None:
        if not rows:
            return
        size = max(row.shape[2:] for row in rows)
        tiles = [
            functional.interpolate(row.float().cpu(), size).expand(-1, 3, -1, -1) for row in rows
        ]
        grid = torch.cat([torch.cat(list(row), dim=2) for row in tiles], dim=1)
        write_image(self.out / "samples" / f"step-{total}.png", to_pixels(grid), synthetic=True)

    def save(self, trainer: Trainer[Any], at: Position) -> None:
        """Copy the state and the checkpoint once. Another thread checks and writes them."""
        self.wait()
        self._board.flush()
        stage, total = trainer.stages[at.stage], at.total
        last = (stage, at.number) == (trainer.stages[-1], self.recipe.steps)
        (state_header, state), (header, tensors) = (
            state_of(self.recipe, trainer, at),
            trainer.export(stage),
        )
        copies = {key: host_copy(tensor) for key, tensor in state.items()}
        copied = {_place(tensor): copies[key] for key, tensor in state.items()}
        tensors = {
            key: copied.pop(_place(tensor)) if _place(tensor) in copied else host_copy(tensor)
            for key, tensor in tensors.items()
        }
        if header.role == "generator" and stage not in self._costs:
            self._costs[stage] = with_cost(header, tensors, self.checkpoint).cost
        facts = {"step": total, "recipe": self.recipe.fixed(), "cost": self._costs.get(stage)}
        header = header.model_copy(update=facts)

        def write() -> None:
            write_state(self.out, state_header, copies, last)
            write_copies(self.checkpoint, header, tensors)
            if total and due(total, self.recipe.snapshot_every):
                write_copies(self.out / "snapshots" / f"step-{total}.safetensors", header, tensors)
            self.saved = total

        self._writing = self._writer.submit(write)
        if (evaluation := self.recipe.evaluation) and (last or due(total, evaluation.every)):
            self.wait()
            folder = self.out / "evaluations" / f"step-{total}"
            scores = evaluation.scores(self.recipe.scored_as(self.checkpoint), folder, self.device)
            self.log("evaluation", scores, total)
            log.info("Step %d: %s", total, ", ".join(f"{k} {v:.4g}" for k, v in scores.items()))

    def wait(self, only_if_done: bool = False) -> None:
        """Raise whatever went wrong with the last save."""
        if self._writing and (self._writing.done() or not only_if_done):
            writing, self._writing = self._writing, None
            writing.result()

    def close(self) -> None:
        self._writer.shutdown()
        self._board.close()


def _place(tensor: Tensor) -> tuple[object, ...]:
    return tensor.device, tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride()
