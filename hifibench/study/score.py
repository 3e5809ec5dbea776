"""From raters' files and codes to a run folder."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.files import replacing
from ..core.hashing import key_of
from ..core.progress import log
from ..render.document import Document
from ..render.formats import publish
from ..render.table import Cell, Table
from ..results.folder import RECORD, check_destination, load, save
from ..results.model import Results
from .answers import answers_table
from .codes import read_codes
from .key import SITE, read_key
from .screening import HASTY, INATTENTIVE, Screened, screen
from .tabulation import tabulate

ANSWERS = "answers.parquet"


def score(folder: Path, given: Sequence[str], out: Path) -> Results:
    key = read_key(folder)
    _check_out(folder, out)
    screened = screen(key, read_codes(given))
    if not screened.simulated:
        _write_roster(folder, screened)
    if not screened.kept:
        counts = (f"{screened.excluded(reason):,} {reason}" for reason in (INATTENTIVE, HASTY))
        raise InputError(f"no rater counts: {' and '.join(counts)}")
    results = tabulate(key, screened)
    with replacing(out / ANSWERS) as file:
        answers_table(key, screened.raters).to_parquet(file, index=False)
        return save(results, out)


def _check_out(folder: Path, out: Path) -> None:
    """Only a study's run is replaced: the run that the study came from is easily named by slip."""
    check_destination(out)
    if out.resolve().is_relative_to((folder / SITE).resolve()):
        raise InputError(f"{out} lies in the site, which raters get; choose another --out")
    is_taken = (out / RECORD).exists() or (out / ANSWERS).exists()
    if is_taken and not ((out / RECORD).exists() and "study" in load(out).record.protocol):
        raise InputError(f"{out} holds something other than a study's run; choose another --out")


def _write_roster(folder: Path, screened: Screened) -> None:
    """Ids stay beside the key, for paying people. A roster that was written is never replaced."""
    headings = ["Rater", "Id", "Session", "List", "Failed checks", "Exclusion"]
    rows = [
        [
            rater.pseudonym,
            rater.submission.rater,
            rater.submission.platform.get("SESSION_ID", ""),
            str(rater.submission.list_number + 1),
            str(rater.failed_checks),
            rater.exclusion or "",
        ]
        for rater in screened.raters
    ]
    if not (path := folder / f"raters-{key_of(rows)[:8]}.csv").exists():
        table = Table("Raters", list(map(Cell, headings)), [[list(map(Cell, r)) for r in rows]])
        publish(Document(table.title, [table]), "csv", path)
    log.info("%s has the raters' ids. Keep it private.", path)
