"""A protocol's real and swapped faces as training examples. The test people are left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hifibench.api import resolve
from hifibench.cache.shelf import Shelf
from hifibench.cache.store import Cache
from hifibench.core.arrays import Pixels
from hifibench.core.devices import cores, full_precision, threads_each
from hifibench.core.errors import InputError, Problems
from hifibench.core.once import Once
from hifibench.core.progress import log, progress
from hifibench.core.workers import run_all
from hifibench.datasets.dataset import Pair
from hifibench.engine.extraction import tasks_of
from hifibench.engine.inspection import refuse_crops
from hifibench.engine.plan import Plan, make_plan
from hifibench.engine.sighting import GetPixels, Sighter, Sighting
from hifibench.faces.face import Face, Shot, Size
from hifibench.media.frames import Frame
from hifibench.protocol.loading import select

from .trained import Design
from .trainer import DetectorRecipe


@dataclass(frozen=True)
class Examples:
    """Crops on a shelf of the cache, as the trained detector will be given them."""

    cases: list[tuple[str, str | None]]  # the keys of a real face, and of a swap made from it
    people: list[str]
    shelf: Shelf
    size: int

    def shot(self, key: str) -> Shot:
        (content,) = self.shelf.get_all([key])
        split = 3 * self.size**2
        pixels = np.frombuffer(content[:split], np.uint8).reshape(self.size, self.size, 3)
        return Shot(pixels, Face.list_from(content[split:])[0])


def gather_examples(recipe: DetectorRecipe, data: Path, cache: Cache, device: str) -> Examples:
    plan = _plan(recipe, data, cache)
    pairs = training_pairs(plan.table.pairs, recipe.held_out)
    sighter, design = Sighter(plan, cache, device), recipe.network
    shelf = cache.shelf("crops", design.size, design.scale)

    def keep(sighting: Sighting, pixels: GetPixels) -> Sighting:
        if sighting.face and sighting.key() not in shelf:
            shelf.put(sighting.key(), _cropped(design, pixels(), sighting.face, sighting.size))
        return sighting

    real = Once[Frame, Sighting](lambda frame: keep(*sighter.real(frame)))
    swaps: dict[str, dict[str, Sighting]] = {name: {} for name in plan.supplies}

    def work(task: Sequence[Pair]) -> Iterator[None]:
        for pair in task:
            target, source = real(pair.target), real(pair.frames[-1])
            for name in swaps if target.face and source.face else ():
                swaps[name][pair.pair_id] = keep(
                    *sighter.swap(name, pair, source, target, lambda swap: swap.key() in shelf)
                )
            yield bar.update()

    with progress("Cropping", len(pairs), unit="pair") as bar, full_precision(), threads_each(1):
        run_all([work(task) for task in tasks_of(pairs)], cores())
    cases: list[tuple[str, str | None]] = []
    for name, seen in swaps.items():
        if plan.supplies[name].may_be_crops:
            refuse_crops(name, pairs, real.values, seen)
        made = [(pair, seen[pair.pair_id]) for pair in pairs if pair.pair_id in seen]
        # Sources are real examples too, or whatever sets them apart from targets would mean fake.
        cases += [
            (real(frame).key(), swap.key())
            for pair, swap in made
            if swap.face
            for frame in pair.frames
        ]
    if recipe.fakes == "self-blended":
        faces = {real(frame).key() for pair in pairs for frame in pair.frames if real(frame).face}
        cases = [(key, None) for key in sorted(faces)]
    if not cases:
        raise InputError(f"{data}: no training example has a face")
    people = sorted(_people(pairs))
    log.info(
        "Training on %s examples of %s people, %s to %s.",
        f"{len(cases):,}",
        len(people),
        people[0],
        people[-1],
    )
    return Examples(cases, people, shelf, design.size)


def training_pairs(pairs: Sequence[Pair], held_out: float) -> list[Pair]:
    """The pairs that show nobody from outside the training split, as source or as target."""
    if any(pair.slices.get("split") for pair in pairs):
        unseen = _people([pair for pair in pairs if pair.slices.get("split") != "train"])
    else:
        people = sorted(_people(pairs))
        unseen = set(people[len(people) - round(held_out * len(people)) :])
    if not (kept := [pair for pair in pairs if not _people([pair]) & unseen]):
        raise InputError(
            "no pair is left to train on: each shows somebody from outside the split `train`"
        )
    return kept


def _people(pairs: Sequence[Pair]) -> set[str]:
    return {name for pair in pairs for name in (pair.source_identity, pair.target_identity) if name}


def _plan(recipe: DetectorRecipe, data: Path, cache: Cache) -> Plan:
    protocol = select(resolve(recipe.protocol, data, None, recipe.set.items()), recipe.methods, ())
    methods = {name: method for name, method in protocol.methods.items() if not method.is_control()}
    if recipe.fakes == "methods" and not methods:
        raise InputError(
            "the protocol has no method to give fakes; add one, or set fakes=self-blended"
        )
    parts = {"methods": methods if recipe.fakes == "methods" else {}, "metrics": {}, "sweep": None}
    return make_plan(protocol.model_copy(update=parts), cache, None, Problems())


def _cropped(design: Design, pixels: Pixels, face: Face, size: Size) -> bytes:
    """The crop, then the face in the crop's pixels."""
    crop = design.crop()
    assert crop.square is not None
    start, end = crop.square.around(face.box).reshape(2, 2).clip(0, size)
    points = (face.points - start) * design.size / (end - start)
    return crop(pixels, face).tobytes() + Face.around(points).to_bytes()
