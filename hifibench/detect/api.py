"""`hifibench.detect.detect`, which the command line calls too."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..cache.store import Cache
from ..core.devices import resolve_device
from ..core.errors import InputError, Problems
from ..engine.plan import make_plan
from ..media.frames import MediaFile
from ..networks.network import Network
from ..render.formats import write
from ..results.folder import RECORD, load
from ..results.model import Results
from .calibration import Calibration
from .choosing import protocol_for
from .files import Files, media_in
from .findings import Findings
from .page import as_page
from .scoring import score_files
from .tables import as_csv, as_json

_SUFFIXES = (".json", ".csv", ".html")


def detect(
    paths: str | Path | Iterable[str | Path],
    detectors: str | Path | Iterable[str | Path] | Mapping[str, str | Path | Network],
    *,
    protocol: str | Path | None = None,
    calibration: str | Path | Results | None = None,
    frames: int | None = None,
    out: str | Path | None = None,
    device: str = "auto",
) -> Findings:
    """Score each face track in some files. Raises InputError for bad or missing input.

    Args:
        paths: images, videos, or folders of them.
        detectors: registered names, names in the protocol's `networks`, trained detectors' files,
            or folders or hub names of Transformers classifiers. A mapping renames them, and may
            also hold a `Detector`.
        protocol: lends its `networks` and its finder.
        calibration: a run with the same detectors. Files are then scored by its rules.
        frames: how many of a video's to take: by default as a labelled calibration run did, or 32.
        out: a .json, .csv or .html file to write.
        device: auto, cpu, cuda or cuda:N.
    """
    if frames is not None and frames < 1:
        raise InputError(f"frames must be at least 1, not {frames}")
    suffix = None if out is None else _checked_suffix(Path(out).expanduser())
    files = Files(paths=media_in(_listed(paths)), **{"frames": frames} if frames else {})
    named = detectors if isinstance(detectors, Mapping) else {str(d): d for d in _listed(detectors)}
    chosen, run = protocol_for(named, protocol).model_copy(update={"dataset": files}), None
    if calibration is not None:
        run = Calibration(calibration if isinstance(calibration, Results) else load(calibration))
        chosen = run.imitated(chosen, frames)
    device = resolve_device(device)
    with Cache() as cache:
        plan = make_plan(chosen, cache, None, Problems())
        if run:
            run.prepare(plan)
        rows = [run.applied(row) if run else row for row in score_files(plan, cache, device)]
        scored = dict.fromkeys(row.file for row in rows if row.score and row.is_video)
        cut_off = [
            f"{file} is cut off or damaged, so only its first {length.frames:,} frames count."
            for file in scored
            if not (length := MediaFile(file.absolute()).length(cache)).whole
        ]
    assert isinstance(chosen.dataset, Files)
    findings = Findings(rows, cut_off + _notes(chosen.dataset, run), run.name if run else None)
    if out is not None and suffix == ".html":
        write(out, as_page(findings, chosen, device))
    elif out is not None:
        write(out, as_csv(findings) if suffix == ".csv" else as_json(findings))
    return findings


def _listed(given: str | Path | Iterable[str | Path]) -> Iterable[str | Path]:
    return [given] if isinstance(given, str | Path) else given


def _checked_suffix(out: Path) -> str:
    if out.suffix.lower() not in _SUFFIXES or out.is_dir():
        raise InputError(f"--out {out}: give a file that ends in {', '.join(_SUFFIXES)}")
    if out.name == RECORD and out.with_name("summary.parquet").exists():
        raise InputError(f"--out {out}: that is the record of a run; choose another name")
    return out.suffix.lower()


def _notes(files: Files, run: Calibration | None) -> list[str]:
    face = {
        "all": "its highest-scoring face, of those at least half as large as its largest",
        "largest": "its largest face",
    }[files.face]
    face = "the person whose face was at first the largest" if files.follows else face
    pooling = "mean" if files.pooling == "mean" else "highest"
    notes = [
        "Higher is more suspect. A score is evidence with an error rate, never a verdict.",
        f"A frame takes the score of {face}. "
        f"A video takes the {pooling} of up to {files.frames} evenly spread frames.",
    ]
    if run is None:
        return [*notes, "--calibration RUN says how often authentic items score as high."]
    share = (
        f"The share is of the authentic items of {run.name} that score at least as high, with a "
        "95% interval over its groups. It holds for files of their kind and quality only."
    )
    return [*notes, share, *dict.fromkeys(run.notes)]
