"""The inputs for a method that runs elsewhere."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..cache.store import Cache
from ..core.devices import cores, full_precision, resolve_device, threads_each
from ..core.errors import InputError
from ..core.files import children, write_whole
from ..core.hashing import key_of
from ..core.once import Once
from ..core.progress import progress
from ..core.tables import write_table
from ..core.workers import run_all
from ..datasets.dataset import Pair
from ..faces.align import AlignedCrop
from ..media.frames import Frame
from ..media.images import write_image
from ..methods.aligned import TRANSFORMS_FILE, Transform, write_transforms
from .extraction import tasks_of
from .plan import Plan
from .sighting import Sighter, Sighting
from .signatures import sign_scene

_MARK = ".hifibench-export"
_HEADER = ("pair_id", "group", "source", "target", "source_identity", "target_identity")


def export_pairs(plan: Plan, cache: Cache, out: Path, crop: AlignedCrop | None, device: str) -> int:
    """Write source/ and target/ images and pairs.csv for the pairs that count; return how many."""
    _claim(out, key_of(sign_scene(plan), repr(crop)))
    sighter = Sighter(plan, cache, resolve_device(device))
    real = Once[Frame, Sighting](lambda frame: sighter.real(frame)[0])
    transforms: dict[str, Transform | None] = {}

    def work(task: Sequence[Pair]) -> Iterator[None]:
        for pair in task:
            if all(real(frame).face for frame in pair.frames):
                shots = [sighter.shot(frame, real(frame)) for frame in pair.frames]
                for role, shot in zip(("target", "source"), shots, strict=False):
                    pixels = crop(shot.pixels, shot.face) if crop else shot.pixels
                    write_image(out / role / f"{pair.pair_id}.png", pixels, synthetic=False)
                transforms[pair.pair_id] = (
                    Transform(crop.matrix(shots[0].face), crop.size) if crop else None
                )
            yield bar.update()

    with (
        progress("Exporting", len(plan.pairs), unit="pair") as bar,
        full_precision(),
        threads_each(1),
    ):
        run_all([work(task) for task in tasks_of(plan.table.pairs)], cores())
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
