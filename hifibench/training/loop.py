"""The one training loop, for generators and detectors, on one process or many."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from torch import Tensor

from ..cache.store import Cache
from ..core.devices import cores, resolve_device
from ..core.errors import InputError
from ..core.progress import log, progress
from .outputs import Outputs, due
from .recipe import Recipe
from .state import Position, read_state, restore_state, sole_use
from .step import NotFinite, Step
from .trainer import Trainer

_PATIENCE = timedelta(days=7)  # the others wait while the first process prepares the data
_MOST_LOADERS = 8


def train(recipe: Recipe, data: Path, out: Path, device: str = "auto") -> Path:
    """Train, or resume the run in `out`, and return the checkpoint's path."""
    checkpoint = out / f"{recipe.role}.safetensors"
    if recipe.evaluation:
        recipe.evaluation.resolved(recipe.scored_as(checkpoint))
    device = resolve_device(device)
    world = PartialState(cpu=device == "cpu", timeout=_PATIENCE)
    if recipe.batch_size % world.num_processes:
        raise InputError(
            f"batch_size {recipe.batch_size} cannot be shared by {world.num_processes} processes"
        )
    if world.num_processes > 1 and device != "cpu":
        device = str(world.device)
    if recipe.compile:
        torch.compiler.reset()  # it allows a function only eight graphs, over all runs
    with sole_use(out) if world.is_main_process else nullcontext(), Cache() as cache:
        state = read_state(out, recipe)  # before any slow work
        with world.main_process_first():
            torch.manual_seed(recipe.seed)
            trainer = recipe.prepare(data, cache, device)
            cache.flush()
        position = restore_state(out, state, trainer) if state else Position()
        del state  # gigabytes, at full size
        world.wait_for_everyone()  # all have read the state before it is next written
        with closing(_Run(recipe, trainer, position, out, device, world)) as run:
            run.finish()
    world.wait_for_everyone()
    if world.is_main_process:
        log.info("Wrote %s after %s steps.", checkpoint, f"{run.position.total:,}")
    return checkpoint


class _Run:
    def __init__(
        self,
        recipe: Recipe,
        trainer: Trainer[Any],
        position: Position,
        out: Path,
        device: str,
        world: PartialState,
    ) -> None:
        self.recipe, self.trainer, self.position, self.out = recipe, trainer, position, out
        self.place = torch.device(device), world.process_index, world.num_processes
        self.outputs = (
            Outputs(out, recipe, device, position.total) if world.is_main_process else None
        )
        self.unchecked: list[tuple[Step, Position]] = []  # each with the position before it
        self.recent: dict[str, list[Tensor]] = defaultdict(list)

    def finish(self) -> None:
        first = self.position
        if first.total and self.outputs:
            log.info("Resuming %s after step %s.", self.out, f"{first.total:,}")
        for index in range(first.stage, len(self.trainer.stages)):
            self.trainer.begin(self.trainer.stages[index])
            # A kill may have cut the last outputs short, and a wrong evaluation should fail early.
            if index == first.stage and (first.total or self.recipe.evaluation):
                self._save()
            try:
                self._run_stage(index, first.number if index == first.stage else 0)
                if self.outputs:
                    self.outputs.wait()
            except NotFinite as error:
                raise InputError(
                    f"training stopped after step {self.position.total}: {error} is NaN or "
                    f"infinite. {self._kept()}Try a lower learning rate, or precision=fp32, "
                    "with another --out."
                ) from None

    def _kept(self) -> str:
        if not self.outputs:
            return ""
        with suppress(NotFinite):
            self.outputs.wait()
        saved = self.outputs.saved
        return f"{self.out} {f'keeps the checkpoint of step {saved}' if saved else 'has none'}. "

    def _run_stage(self, index: int, done: int) -> None:
        recipe, stage = self.recipe, self.trainer.stages[index]
        steps = (Step(recipe, stage, n + 1, *self.place) for n in range(done, recipe.steps))
        with progress(
            stage, recipe.steps, initial=done, unit="step", disable=not self.outputs
        ) as bar:
            for step, batch in _with_batches(self.trainer, steps, self.place[0]):
                torch.manual_seed(step.seed)
                for name, value in self.trainer.learn(batch, step).items():
                    self.recent[name].append(value.detach().float())
                self.unchecked.append((step, self.position))
                self.position = Position(index, step.number, self.position.total + 1)
                bar.update()
                self._after(step, bar)

    def _after(self, step: Step, bar: Any) -> None:
        recipe, total, ends = self.recipe, self.position.total, step.number == self.recipe.steps
        scored = recipe.evaluation.every if recipe.evaluation else None
        saves = any(due(total, n) for n in (recipe.save_every, recipe.snapshot_every, scored))
        if ends or saves or due(total, recipe.log_every) or due(total, recipe.sample_every):
            self._check()
        if self.outputs:
            self.outputs.wait(only_if_done=True)
        if ends or due(total, recipe.log_every):
            means = {
                name: torch.stack(values).mean().item() for name, values in self.recent.items()
            }
            self.recent.clear()
            if self.outputs:
                self.outputs.log(step.stage, means, total)
                bar.set_postfix(means, refresh=False)
        if self.outputs and (ends or due(total, recipe.sample_every)):
            with torch.no_grad():  # always the draw of step 0, so that grids show the same faces
                rows = self.trainer.samples(Step(recipe, step.stage, 0, *self.place))
            self.outputs.draw(rows, total)
        if ends or saves:
            self._save()

    def _check(self) -> None:
        """Before anything is written. A GPU is waited for only here, and not at every step."""
        for step, before in self.unchecked:
            try:
                step.check()
            except NotFinite:
                self.position = before
                raise
        self.unchecked.clear()

    def _save(self) -> None:
        if self.outputs:
            self.outputs.save(self.trainer, self.position)

    def close(self) -> None:
        if self.outputs:
            self.outputs.close()


def _with_batches(
    trainer: Trainer[Any], steps: Iterable[Step], device: torch.device
) -> Iterator[tuple[Step, Any]]:
    """Each step with its batch, while the next few are being drawn."""
    loaders = min(cores(), _MOST_LOADERS)
    waiting: deque[tuple[Step, Future[Any]]] = deque()
    # A thread that pins memory would otherwise take some on the first GPU.
    choose = partial(torch.cuda.set_device, device) if device.type == "cuda" else None
    with ThreadPoolExecutor(loaders, initializer=choose) as pool:
        for step in steps:
            waiting.append((step, pool.submit(trainer.batch, step)))
            if len(waiting) > loaders:
                step, batch = waiting.popleft()
                yield step, batch.result()
        yield from ((step, batch.result()) for step, batch in waiting)
