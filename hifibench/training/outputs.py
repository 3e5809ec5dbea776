"""What a run writes for people: checkpoints, TensorBoard logs, sample grids and scores."""

from collections.abc import Mapping, Sequence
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
from ..weights.checkpoints import Cost, write_checkpoint
from .recipe import Recipe
from .trainer import Trainer


def due(total: int, interval: int | None) -> bool:
    return interval is not None and total % interval == 0


class Outputs:
    def __init__(self, out: Path, recipe: Recipe, device: str, total: int) -> None:
        self.out, self.recipe, self.device = out, recipe, device
        self.checkpoint = out / f"{recipe.role}.safetensors"
        self._costs: dict[str, Cost | None] = {}
        for folder in (out, out / "snapshots", out / "samples"):
            for left_by_a_kill in folder.glob(".partial-*"):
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

    def publish(self, trainer: Trainer[Any], stage: str, total: int, last: bool) -> None:
        """Write the checkpoint, and take the snapshot and the scores that are due."""
        self._board.flush()
        header, tensors = trainer.export(stage)
        if header.role == "generator" and stage not in self._costs:
            self._costs[stage] = with_cost(header, tensors, self.checkpoint).cost
        facts = {"step": total, "recipe": self.recipe.fixed(), "cost": self._costs.get(stage)}
        header = header.model_copy(update=facts)
        write_checkpoint(self.checkpoint, header, tensors)
        if total and due(total, self.recipe.snapshot_every):
            write_checkpoint(self.out / "snapshots" / f"step-{total}.safetensors", header, tensors)
        if (evaluation := self.recipe.evaluation) and (last or due(total, evaluation.every)):
            folder = self.out / "evaluations" / f"step-{total}"
            scores = evaluation.scores(self.recipe.scored_as(self.checkpoint), folder, self.device)
            self.log("evaluation", scores, total)
            log.info("Step %d: %s", total, ", ".join(f"{k} {v:.4g}" for k, v in scores.items()))

    def close(self) -> None:
        self._board.close()
