"""The inputs for a method that runs elsewhere."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from ..cache.store import Cache
from ..cache.table import CacheTable
from ..core.devices import resolve_device
from ..core.errors import InputError
from ..core.files import children, write_whole
from ..core.hashing import key_of
from ..core.progress import progress
from ..core.tables import write_table
from ..faces.align import AlignedCrop
from ..media.images import write_image
from ..methods.aligned import TRANSFORMS_FILE, Transform, write_transforms
from ..methods.method import SwapInput, SwapSet, same_key
from .batch import Batch
from .clips import swap_clips
from .extraction import Extraction
from .jobs import settle
from .options import Options
from .plan import Plan
from .signatures import sign_inputs

_MARK = ".hifibench-export"
_HEADER = ("pair_id", "group", "source", "target", "source_identity", "target_identity")


def export_pairs(plan: Plan, cache: Cache, out: Path, crop: AlignedCrop | None, device: str) -> int:
    """Write source/ and target/ images and pairs.csv for the pairs that count; return how many."""
    if plan.table.labelling:
        raise InputError("a labelled set has no pairs to export")
    _claim(out, key_of(sign_inputs(plan), repr(crop)))
    transforms: dict[str, Transform | None] = {}

    def write(batch: Batch) -> list[SwapInput]:
        pairs = [sample.inputs for sample in batch.samples if sample.inputs]
        for inputs in pairs:
            for role, image in ("target", inputs.target), ("source", inputs.source):
                if image:
                    pixels = crop(image.pixels, image.face) if crop else image.pixels
                    write_image(out / role / f"{inputs.pair_id}.png", pixels, synthetic=False)
        return pairs

    # The files are the inputs of a method, so they are read as those of any other.
    swaps = SwapSet(
        same_key(plan.table, ""),
        load=lambda _: lambda _: [],
        needs=("target", "source") if plan.table.has_sources else ("target",),
    )
    plan = replace(plan, swaps={"": swaps}, method_code={"": ""})
    extraction = Extraction(plan, cache, resolve_device(device), Options(batch_size=4), {})
    reals = extraction.see_reals(np.ones(len(plan.frames), bool), {}).track
    usable = reals.ok[plan.target_rows] & reals.ok[plan.source_rows]
    clips = ((clip, ()) for clip in swap_clips(plan, "", reals, usable))
    jobs, _ = settle(plan, clips, CacheTable(None), {}, {})
    with (
        progress("Exporting", int(usable.sum()), unit="pair") as bar,
        extraction.pipeline.running() as (workers, readers, decoders),
    ):
        batches = extraction.pipeline.decoded(jobs, reals, readers, decoders)
        for inputs in chain.from_iterable(workers.map(write, batches)):
            assert inputs.target is not None
            transforms[inputs.pair_id] = (
                Transform(crop.matrix(inputs.target.face), crop.size) if crop else None
            )
            bar.update()
    pairs = [pair for pair in plan.table.pairs if pair.pair_id in transforms]
    if crop:
        write_transforms(
            out / TRANSFORMS_FILE, {p.pair_id: t for p in pairs if (t := transforms[p.pair_id])}
        )
    rows = (
        (
            p.pair_id,
            p.group,
            p.source and f"source/{p.pair_id}.png",
            f"target/{p.pair_id}.png",
            p.source_identity,
            p.target_identity,
        )
        for p in pairs
    )
    write_table(out / "pairs.csv", _HEADER, rows)
    return len(pairs)


def _claim(out: Path, export: str) -> None:
    """Write only where nothing is, or over the same export."""
    mark = out / _MARK
    ours = {"source", "target", "pairs.csv", TRANSFORMS_FILE}
    taken = [path for path in children(out) if path.name in ours]
    if taken and not (mark.is_file() and mark.read_text() == export):
        raise InputError(
            f"{taken[0]} exists and is not from this same export; choose another --out"
        )
    write_whole(mark, export.encode())
