"""A protocol's real and swapped faces as training examples. The test people are left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hifibench.api import resolve
from hifibench.cache.code import code_key
from hifibench.cache.store import Cache
from hifibench.core.errors import InputError, Problems
from hifibench.core.hashing import key_of
from hifibench.core.progress import log
from hifibench.datasets.dataset import Pair
from hifibench.engine.batch import Sample
from hifibench.engine.checks.whole_frames import WholeFrames
from hifibench.engine.extraction import Extracted, Extraction
from hifibench.engine.extractors import Cropper, Extractor
from hifibench.engine.options import Options
from hifibench.engine.plan import Plan, make_plan
from hifibench.faces.face import Face, FaceImage, size_of
from hifibench.protocol.loading import select
from hifibench.weights.checkpoints import provenance

from .settings import DetectorSettings
from .trained import Design

Example = tuple[Extracted, int]  # a row of the real frames, or of one method's swaps


class _Crops(Extractor):
    """Each face as the trained detector will be given it, then its landmarks in that crop."""

    def __init__(self, design: Design, cache: Cache) -> None:
        self._design, self._crop = design, design.crop()
        self.table = cache.table(
            "crops", design.size, design.scale, code_key("hifibench.faces.boxes")
        )

    def __call__(self, samples: Sequence[Sample], cropper: Cropper) -> list[bytes]:
        crops = cropper(self._crop, samples)
        return [crop.tobytes() + self._points(s) for crop, s in zip(crops, samples, strict=True)]

    def _points(self, sample: Sample) -> bytes:
        assert self._crop.square and sample.face and sample.pixels is not None
        square = self._crop.square.around(sample.face.box)
        start, end = square.reshape(2, 2).clip(0, size_of(sample.pixels))
        return bytes(((sample.face.points - start) * self._design.size / (end - start)).tobytes())

    def image(self, example: Example) -> FaceImage:
        (content,), side = example[0].values(self, np.array([example[1]])), self._design.size
        pixels = np.frombuffer(content, np.uint8, 3 * side**2).reshape(side, side, 3)
        return FaceImage(pixels, Face.around(np.frombuffer(content[pixels.size :]).reshape(5, 2)))


@dataclass(frozen=True)
class Examples:
    cases: list[tuple[Example, Example | None]]  # a real face, and a swap made from it
    people: list[str]
    origin: tuple[str, ...]
    crops: _Crops
    fingerprint: str  # of the files and settings, which a landmark's last digit does not move


def gather_examples(recipe: DetectorSettings, data: Path, cache: Cache, device: str) -> Examples:
    plan = _plan(recipe, data, cache)
    pairs = training_pairs(plan.table.pairs, recipe.held_out)
    wanted = plan.pairs["pair_id"].isin([pair.pair_id for pair in pairs]).to_numpy()
    crops, frames = _Crops(recipe.example_design(), cache), plan.frames_of(wanted)
    extraction = Extraction(plan, cache, device, Options(), {"crops": crops})
    reals = extraction.see_reals(frames, {"crops": frames})
    swaps = extraction.see_swaps(wanted, {name: {"crops": wanted} for name in plan.swaps})
    cases: list[tuple[Example, Example | None]] = []
    # Sources are real examples too, or whatever sets them apart from targets would mean fake.
    sides = [plan.target_rows, plan.source_rows] if plan.table.has_sources else [plan.target_rows]
    for name, own in swaps.items():
        WholeFrames(plan, reals.track).check(name, own.track)
        cases += [
            ((reals, side[row]), (own, row))
            for row in np.flatnonzero(own.track.ok).tolist()
            for side in sides
        ]
    if recipe.fakes == "self-blended":
        cases = [((reals, row), None) for row in np.flatnonzero(frames & reals.track.ok).tolist()]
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
    files = [[plan.frame_key(side[row]) for side in sides] for row in np.flatnonzero(wanted)]
    fakes = [
        [own.keys[pair.pair_id] for pair in pairs]
        if own.stored
        else plan.protocol.methods[name].kind
        for name, own in plan.swaps.items()
    ]
    contents = (plan.contents[row] for row in np.flatnonzero(frames & reals.track.ok))
    origin = provenance(plan.table.dataset.kind, contents)
    return Examples(cases, people, origin, crops, key_of(files, fakes))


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


def _plan(recipe: DetectorSettings, data: Path, cache: Cache) -> Plan:
    protocol = select(resolve(recipe.protocol, data, None, recipe.set.items()), recipe.methods, ())
    methods = {name: method for name, method in protocol.methods.items() if not method.is_control()}
    if recipe.fakes == "methods" and not methods:
        raise InputError(
            "the protocol has no method to give fakes; add one, or set fakes=self-blended"
        )
    parts = {"methods": methods if recipe.fakes == "methods" else {}, "metrics": {}, "sweep": None}
    return make_plan(protocol.model_copy(update=parts), cache, None, Problems())
