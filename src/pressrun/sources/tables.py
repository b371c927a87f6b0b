"""A CSV file, an xlsx workbook or a zip of CSV files as tables of cells. The content says which it is."""

import csv
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple, TypeAlias
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pressrun.core.errors import BadInput, TooLarge
from pressrun.sources.encoding import decode

MAX_BYTES = 50_000_000  # of the file, and of all that it unpacks to
MAX_PARTS = 500  # files in a zip or a workbook
MAX_ROWS = 200_000
MAX_COLUMNS = 1000
MAX_CELLS = 2_000_000  # in all of a file's tables, blank ones included

# A CSV's cells are all text. A workbook's keep their type, and its errors are text such as #N/A.
Cell: TypeAlias = str | float | bool | datetime | date | time | timedelta
IsHeading: TypeAlias = Callable[[str], object]

_SEPARATORS = ",;\t|"
_SAVE_AS = "Save it as xlsx or as CSV UTF-8."

csv.field_size_limit(MAX_BYTES)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[Cell]  # without the blank ones at the end


@dataclass(frozen=True)
class Table:
    name: str  # of the sheet, or of the file in the zip without its ending; empty for a lone CSV
    rows: list[Row]  # without the blank ones


def read(data: bytes, is_heading: IsHeading = lambda _: False) -> list[Table]:
    """The tables that hold anything, in order. Knowing its column names makes a CSV's separator certain."""
    if len(data) > MAX_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_BYTES // 1_000_000} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"This is an old .xls workbook, or one with a password. {_SAVE_AS}")
    budget = _Budget()
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        tables = [_csv("", data, is_heading, budget)]
    elif "xl/workbook.xml" in (parts := _unpack(data)):
        _Survey().check(parts)
        tables = _sheets(data, budget)
    else:
        paths = [PurePosixPath(name) for name in parts]
        tables = [
            _csv(path.stem, content, is_heading, budget)
            for path, content in zip(paths, parts.values(), strict=True)
            if path.suffix.lower() in (".csv", ".tsv") and not path.name.startswith(".")
        ]
        if not tables:
            raise BadInput(f"This is neither an xlsx workbook nor a zip of CSV files. {_SAVE_AS}")
    if not (tables := [table for table in tables if table.rows]):
        raise BadInput("The file is empty.")
    return tables


def text_of(cell: Cell) -> str:
    """A cell as a spreadsheet shows it by default."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _check_size(rows: int, columns: int, cells: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLarge(f"The file has more than the limit of {limit:,} {what}.")


class _Budget:
    """Counts cells across a file's tables."""

    cells = 0

    def table(self, name: str, records: Iterable[Sequence[Cell]]) -> Table:
        rows: list[Row] = []
        for number, record in enumerate(records, 1):
            self.cells += len(record) or 1
            _check_size(len(rows), len(record), self.cells)
            cells = list(record)
            while cells and isinstance(last := cells[-1], str) and not last.strip():
                cells.pop()
            if cells:
                rows.append(Row(number, cells))
        return Table(name, rows)


def _csv(name: str, data: bytes, is_heading: IsHeading, budget: _Budget) -> Table:
    try:
        text = decode(data).text
    except BadInput:
        raise BadInput(
            f"{name or 'The file'} is not a spreadsheet, or its encoding is unknown. {_SAVE_AS}"
        ) from None
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', text, re.IGNORECASE):
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(text[:100_000], each, is_heading))
    if separator not in _SEPARATORS:
        raise BadInput(f"Cells are separated by commas, semicolons, tabs or bars, not by {separator!r}.")
    _check_size(0, 0, text.count(separator))
    return budget.table(name, _records(text, separator))


def _records(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for record in reader:
            yield record
            number += 1
    except csv.Error:
        raise BadInput(
            f"Row {number}: a cell starts with a quotation mark and does not end with one. "
            "Put the whole cell in quotation marks, and double those inside it."
        ) from None


def _fit(sample: str, separator: str, is_heading: IsHeading) -> tuple[int, int, int]:
    """How well a separator explains the start of a file: headings found, rows of one width, that width."""
    records: list[list[str]] = []
    with suppress(BadInput):
        records.extend(islice(filter(any, _records(sample, separator)), 50))
    headings = [sum(bool(is_heading(cell)) for cell in record[:MAX_COLUMNS]) for record in records]
    if any(headings):
        width = len(records[headings.index(max(headings))])
        return max(headings), sum(len(record) <= width for record in records), width
    widths = Counter(len(record) for record in records if len(record) > 1)
    return max(((0, count, width) for width, count in widths.items()), default=(0, 0, 0))


def _unpack(data: bytes) -> dict[str, bytes]:
    too_many = TooLarge(f"The file holds more than the limit of {MAX_PARTS} files.")
    # Counted ahead, because opening a zip reads its whole directory.
    if data.count(b"PK\x01\x02") > 10 * MAX_PARTS:
        raise too_many
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > MAX_PARTS:
                raise too_many
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise TooLarge(f"The file unpacks to more than the limit of {MAX_BYTES // 1_000_000} MB.")
            if any(m.flag_bits & 1 or m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in members):
                raise BadInput("The zip has a password or an unusual compression. Unpack it first.")
            # Reading stops at the stated size, so a member that understates it fails its checksum.
            return {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
    except (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        raise BadInput("The file is damaged or incomplete. Save or download it again.") from None


class _Survey:
    """Measures a workbook before it is loaded.

    Loading fills the whole rectangle between a sheet's cells and copies a shared text into each cell that
    uses it, so a few kilobytes can ask for gigabytes.
    """

    def __init__(self) -> None:
        self._lengths: list[int] = []  # of the shared texts
        self._uses: Counter[int] = Counter()
        self._cells = self._elements = 0

    def check(self, parts: dict[str, bytes]) -> None:
        for name, content in parts.items():
            if b"sheetData" in content or name.lower().endswith("sharedstrings.xml"):
                try:
                    self._measure(content)
                except (expat.ExpatError, ValueError, LookupError):
                    raise BadInput(f"The workbook is damaged. {_SAVE_AS}") from None
        if sum(length * self._uses[index] for index, length in enumerate(self._lengths)) > MAX_BYTES:
            raise TooLarge(f"The workbook holds more than the limit of {MAX_BYTES // 1_000_000} MB of text.")

    def _measure(self, content: bytes) -> None:
        row = column = rows = columns = 0
        inside, shared = "", False

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, rows, columns, inside, shared
            inside = tag.rpartition(":")[2]
            self._elements += 1
            if inside == "c":
                column, shared = column + 1, attributes.get("t") == "s"
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    row, column = int(place[len(letters) :]), 0
                    for letter in letters[:4].upper():
                        column = column * 26 + ord(letter) - 64
            elif inside in ("v", "is") and (row > rows or column > columns):
                rows, columns = max(row, rows), max(column, columns)
                _check_size(rows, columns, self._cells + rows * columns)
            elif inside == "row":
                row, column = int(attributes.get("r", row + 1)), 0
            elif inside == "si":
                self._lengths.append(0)
            elif inside == "sst":
                _check_size(0, 0, int(attributes.get("uniqueCount", 0)))
            if self._elements > 2 * MAX_CELLS:
                _check_size(0, 0, self._elements)

        def text(words: str) -> None:
            if inside == "v" and shared and words.strip():
                self._uses[int(words)] += 1
            elif inside == "t" and self._lengths and not row:
                self._lengths[-1] += len(words)

        def refuse(*_: object) -> None:
            raise ValueError

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = start, text
        parser.StartDoctypeDeclHandler = refuse
        parser.Parse(content, True)
        self._cells += rows * columns


def _sheets(data: bytes, budget: _Budget) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    tables = []
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                rows = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    False, preserve_errors=True
                )
                cells = (
                    [cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows
                )
                tables.append(budget.table(sheet.name, cells))
    except CalamineError as error:
        raise BadInput(f"The workbook cannot be read ({error}). {_SAVE_AS}") from None
    return tables
