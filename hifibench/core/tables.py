"""Tables that users write: CSV as spreadsheets save it, or Parquet. Every cell is text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .errors import InputError
from .files import write_whole

MAX_ROWS = 2_000_000
MAX_BYTES = 500_000_000
_TITLE_LINES = 10


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        try:
            return float(self[column])
        except ValueError:
            raise InputError(
                f"{self.place}: {column} is '{self[column]}', not a number such as 12.5"
            ) from None

    def index(self, column: str) -> int | None:
        """A whole number from zero, or None for an empty cell."""
        if not self[column]:
            return None
        # pandas saves an integer column that has gaps as 12.0; 12.000 could mean twelve thousand.
        if whole := re.fullmatch(r"([0-9]{1,9})(\.0)?", self[column]):
            return int(whole[1])
        raise InputError(f"{self.place}: {column} is '{self[column]}', not a whole number from 0")


def read_table(path: Path, filled: Sequence[str], present: Sequence[str] = ()) -> list[Row]:
    """Read the rows that are not empty. Headers are matched in lower case, spaces as `_`.

    The columns `filled` and `present` must exist, and the former may have no empty cell.
    """
    required = [*filled, *present]
    if not path.is_file():
        raise InputError(f"{path}: no such table")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    lines = _parquet(path) if path.suffix.lower() == ".parquet" else _csv(path, required)
    header = _header(next(lines)[1])
    if absent := [name for name in required if name not in header]:
        raise InputError(f"{path}: no column {', '.join(absent)}; it has {', '.join(header)}")
    if twice := [name for name, times in Counter(header).items() if name and times > 1]:
        raise InputError(f"{path}: the column {twice[0]} appears twice")
    rows = []
    for line, raw in lines:
        cells = [cell.strip() for cell in raw]
        if any(cells[len(header) :]):
            raise InputError(f"{path}:{line}: more cells than the header has columns")
        if any(cells):
            named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            rows.append(Row(f"{path}:{line}", named))
    for row in rows:
        if empty := [name for name in filled if not row[name]]:
            raise InputError(f"{row.place}: {empty[0]} is empty")
    return rows


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    write_whole(path, text.getvalue().encode())


def _header(cells: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _check_length(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")


def _csv(path: Path, required: Sequence[str]) -> Iterator[tuple[int, Sequence[str]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from None
    _check_length(path, text.count("\n") - 1)
    try:
        # The header is the line, and the separator the one, that show the most required names.
        _, _, negated_start, separator = max(
            (len(set(required) & set(_header(cells))), len(cells), -start, separator)
            for separator in ",;\t|"
            for start, line in enumerate(islice(io.StringIO(text or "\n"), _TITLE_LINES))
            for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
        )
        body = islice(io.StringIO(text or "\n"), -negated_start, None)
        reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            yield reader.line_num - negated_start, cells
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV table: {error}") from None


def _parquet(path: Path) -> Iterator[tuple[int, Sequence[str]]]:
    import pyarrow
    from pyarrow import parquet

    try:
        _check_length(path, parquet.read_metadata(path).num_rows)
        table = parquet.read_table(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a Parquet table: {error}") from None
    columns = {k: v for k, v in table.to_pydict().items() if not k.startswith("__index_level_")}
    yield 0, list(columns)
    for line, cells in enumerate(zip(*columns.values(), strict=True), start=1):
        yield line, ["" if cell is None or cell != cell else str(cell) for cell in cells]
