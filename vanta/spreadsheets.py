"""Tables that go to a spreadsheet, and come back from one."""

import csv
import io
import json
import re
import reprlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from vanta.errors import UserError
from vanta.textfiles import read_limited

MAX_BYTES = 20_000_000
SUFFIXES = (".csv", ".tsv")
DELIMITERS = ",;\t|"
HEADER_WITHIN = 20  # Lines. A title may stand above the header.
FORMULA = re.compile(r"[\s']*[=+\-@]")


def spreadsheet_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows below the header that has these columns, each with its place. Undoes `spreadsheet_text`."""
    content = read_limited(path, MAX_BYTES, "a table")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not in UTF-8. In a spreadsheet, save it as CSV UTF-8.") from None
    lines = list(io.StringIO(text, newline=""))
    try:
        top, delimiter, header = _header(lines, columns, path)
        reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in reader:
            where, cells = f"{path}, line {top + reader.line_num}", [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise UserError(f"{where}, has more cells than the header. Put quotes round a cell with {delimiter!r}.")
            if any(cells):
                yield where, dict.fromkeys(header, "") | dict(zip(header, map(_typed, cells), strict=False))
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV: {error}. Check its quotes.") from None


def whole_number(row: dict[str, str], column: str, where: str) -> int:
    """Takes 40, 40.0 and 40,00, but not 1.000, which is one in some countries and a thousand in others."""
    number = re.fullmatch(r"(\d{1,18})([.,]00?)?", row[column])
    if not number:
        raise UserError(f"{where}, has {reprlib.repr(row[column])} as its {column}. Write a whole number, as in 1200.")
    return int(number[1])


def _header(lines: list[str], columns: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its names."""
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if set(columns) <= set(header):
                if twice := [column for column in columns if header.count(column) > 1]:
                    raise UserError(f"{path} has two columns named {twice[0]}.")
                return number, delimiter, header
    raise UserError(f"{path} has no header with the columns {', '.join(columns)}.")


def _typed(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
