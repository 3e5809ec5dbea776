"""The very frames that a finished run scored, for figures and user studies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.devices import likely_device
from ..core.errors import InputError, unknown
from ..faces.face import FaceImage
from ..faces.track import FaceTrack
from ..media.decoders import Decoders
from ..methods.method import MakeSwaps
from ..results.model import Results
from .batch import Batch, Sample
from .checks.verify import Verifier
from .clips import Clip
from .comparing import at_size_of
from .extraction import Extraction
from .extractors import Extractor
from .jobs import ClipTask
from .options import Options
from .plan import Plan
from .replan import Moved, PartOfPlan, plan_of, protocol_of
from .stages.decode import Decode
from .stages.generate import generate
from .thumbnails import OUTLINE, Thumbnail


@dataclass(frozen=True)
class PairPictures:
    pair_id: str
    source: FaceImage | None
    target: FaceImage
    # Whole frames of the target's size, also those without a face. None where there is no result.
    swaps: dict[str, Pixels | None]


@dataclass(frozen=True)
class Revisited:
    run: Results
    data: Path | None
    moved: Moved

    def pictures(self, pair_ids: Sequence[str], methods: Sequence[str]) -> Iterator[PairPictures]:
        """In the order given. Generators make their swaps again."""
        run, device = self.run, likely_device("auto")
        places = {name: row for row, name in enumerate(run.pairs["pair_id"])}
        for kind, names, known in (
            ("pair", pair_ids, places),
            ("method", methods, run.record.methods),
        ):
            for name in [name for name in names if name not in known]:
                raise InputError(unknown(kind, name, known))
        rows = [places[name] for name in pair_ids]
        refused = run.samples.query("status == 'mismatched'")
        mismatched = set(zip(refused["method"], refused["pair_id"], strict=True))
        with Cache() as cache, Decoders() as decoders:
            plan = plan_of(run, protocol_of(run, self.data, self.moved, methods, ()), cache)
            if plan.table.labelling:
                raise InputError("a labelled set has no sources, targets and swaps to show")
            plan, reals = self._as_scored(plan, rows, cache, device)
            makers = {name: own.load(device) for name, own in plan.swaps.items() if own.load}
            for row, name in zip(rows, pair_ids, strict=True):
                own = [m for m in plan.swaps if (m, name) not in mismatched]
                found = _pictures(Decode(plan, reals, cache, decoders), makers, own, row, device)
                yield replace(found, swaps={method: found.swaps.get(method) for method in methods})

    def _as_scored(
        self, plan: Plan, rows: list[int], cache: Cache, device: str
    ) -> tuple[Plan, FaceTrack]:
        """With the real frames' faces, and with shifted results matched as the run matched them."""
        notes = [note for note in self.run.record.notes if "matched to their targets" in note]
        shifted = [m for m in plan.swaps if any(note.startswith(f"{m}: ") for note in notes)]
        wanted = plan.pairs["group"].isin(plan.pairs["group"][rows]).to_numpy()
        wanted = wanted if shifted else np.isin(np.arange(len(wanted)), rows)
        frames = plan.frames_of(wanted)
        for decoys in plan.decoy_rows.values():
            frames[decoys[wanted]] = True
        outlines: dict[str, Extractor] = {OUTLINE: Thumbnail(OUTLINE, cache)}
        extraction = Extraction(PartOfPlan.of(plan, wanted), cache, device, Options(), outlines)
        reals = extraction.see_reals(frames, {OUTLINE: frames}).track
        swaps = extraction.see_swaps(wanted, {name: {OUTLINE: wanted} for name in shifted})
        matched = {
            name: Verifier(extraction, cache)(name, own).scored for name, own in swaps.items()
        }
        return replace(plan, swaps=plan.swaps | matched), reals


def revisit(run: Results, data: Path | None, methods: Moved) -> Revisited:
    """`data` and `methods` say where the dataset and the results are, if they have moved."""
    return Revisited(run, data, methods)


def _pictures(
    decode: Decode, makers: dict[str, MakeSwaps], methods: list[str], row: int, device: str
) -> PairPictures:
    plan, pair = decode.plan, decode.plan.table.pairs[row]

    def read(clips: list[Clip]) -> list[Sample]:
        job = [ClipTask(clip, (), None, 0) for clip in clips]
        return [sample for part in decode(job) for sample in part] if job else []

    images = []
    for real in read([Clip(None, (own[row],), "") for own in (plan.source_rows, plan.target_rows)]):
        if real.pixels is None or not (face := decode.reals.face(real.row)):
            raise InputError(
                f"the pair {pair.pair_id} is excluded: {plan.frames[real.row]} has no face"
            )
        images.append(FaceImage(real.pixels, face))
    made = generate(makers, Batch(read([Clip(m, (row,), "") for m in methods]), device)).samples
    swaps = {
        method: None if swap.pixels is None else at_size_of(swap.pixels, images[1].pixels)
        for method, swap in zip(methods, made, strict=True)
    }
    return PairPictures(pair.pair_id, images[0] if pair.source else None, images[1], swaps)
