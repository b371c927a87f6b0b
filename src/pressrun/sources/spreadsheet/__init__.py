"""From a file to its rows, with their times. Nothing here knows the present time or the workspace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pressrun.core.errors import BadInput, TooLarge
from pressrun.core.time import to_iso
from pressrun.core.wallclock import exactly, parse_zone
from pressrun.sources import tables
from pressrun.sources.marks import mark
from pressrun.sources.spreadsheet import dates
from pressrun.sources.spreadsheet.cells import split
from pressrun.sources.spreadsheet.columns import Columns, rounded_text
from pressrun.sources.spreadsheet.dates import FileOrder, Order, Readings
from pressrun.sources.spreadsheet.headings import HOOTSUITE, NAMES, Layout, layout_of, meaning_of
from pressrun.sources.spreadsheet.rows import Notes, Row
from pressrun.sources.tables.limits import check_size

MAX_ROWS = 50_000

_ABOVE_HEADER = 30
_WHEN_AND_WHERE = {"id", "status", "time", "date", "zone", "expires", "channels", "blog"}
# The fields that say what a row publishes, but for the addresses, which are part of its mark.
_DETAILS = NAMES.keys() - _WHEN_AND_WHERE - {"link", "media"}
_SLOT_ID = re.compile(r"s[0-9]{1,15}-[0-9a-f]{1,12}")
_RULE = re.compile(r"[-=_~`]{3}[-=_~`\s]*")  # a line drawn across the sheet, or the fence around pasted text


@dataclass
class Spreadsheet:
    encoding: str | None  # if it is not Unicode
    layout: Layout = "Pressrun"
    columns: dict[str, str | None] = field(default_factory=dict)  # each heading, and what it is read as
    platforms: set[str] = field(default_factory=set)  # those that have a column of their own
    rows: list[Row] = field(default_factory=list)
    date_order: Order | None = None  # if any date depended on it
    notes: Notes = field(default_factory=Notes)


class _Start(NamedTuple):
    """Where a table's posts begin."""

    headings: list[str]
    layout: Layout
    place: int  # of the first post among the table's rows


def read(data: bytes, order: Order | None = None, encoding: str | None = None) -> Spreadsheet:
    found = tables.read(data, lambda cell: meaning_of(cell) or dates.is_date(cell), encoding)
    if sum(len(table.rows) - 1 for table in found if not table.appearance.hidden) > MAX_ROWS:
        raise TooLarge(f"The file has more than the limit of {MAX_ROWS:,} rows. Split it.")
    sheet, usable = Spreadsheet(tables.encoding_of(found)), []
    for table in found:
        # Beside other sheets, one of dates and words is more likely a list of holidays than of posts.
        start = _below_headings(table) or (_without_headings(table) if len(found) == 1 else None)
        if table.appearance.hidden:
            sheet.notes.add(f"The sheet “{table.name}” is hidden, and is left out")
        elif start is None:
            sheet.notes.add(f"The sheet “{table.name}” has no Text or Title column, and is left out")
        else:
            usable.append((table, start))
    if not usable:
        first = ", ".join(tables.text_of(cell)[:30] for cell in found[0].rows[0].cells[:8])
        raise BadInput(f"No row names the columns: one has to be Text, or Title. The first row has: {first}")
    # A row is read across all the headings, however few cells it has.
    check_size(cells=sum(len(table.rows) * len(start.headings) for table, start in usable))
    for table, start in usable:
        _read_table(sheet, table, start, table.name if len(usable) > 1 else "")
    if not sheet.rows:
        raise BadInput(" ".join(["The file has no rows below its headings.", *sheet.notes.sentences()]))
    sheet.date_order = _read_times(sheet.rows, order)
    return sheet


def _below_headings(table: tables.Table) -> _Start | None:
    """The headings are in the row that names the most columns."""
    scores = []
    for row in table.rows[:_ABOVE_HEADER]:
        meanings = [meaning for cell in row.cells if isinstance(cell, str) and (meaning := meaning_of(cell))]
        fields = {meaning.field for meaning in meanings}
        is_post = dates.is_date(rounded_text(row.cells[0])) and len(fields) == 1
        scores.append(len(fields) if fields & {"text", "title"} and not is_post else 0)
    if not any(scores):
        return None
    place = scores.index(max(scores))
    headings = [" ".join(tables.text_of(cell).split())[:200] for cell in table.rows[place].cells]
    return _Start(headings, layout_of(headings), place + 1)


def _without_headings(table: tables.Table) -> _Start | None:
    """Hootsuite's files have none: each row is a time, a text and perhaps a link."""
    place = next((place for place, row in enumerate(table.rows[:_ABOVE_HEADER]) if len(row.cells) > 1), 0)
    sample = table.rows[place : place + _ABOVE_HEADER]
    fitting = sum(2 <= len(row.cells) <= 3 and _is_hootsuites(row) for row in sample)
    return _Start(HOOTSUITE, "Hootsuite", place) if fitting * 2 >= len(sample) else None


def _is_hootsuites(row: tables.Row) -> bool:
    when, text, *link = map(rounded_text, row.cells)
    return dates.is_date(when) and not dates.is_date(f"{when} {text}") and all("." in each for each in link)


def _read_table(sheet: Spreadsheet, table: tables.Table, start: _Start, name: str) -> None:
    header = table.rows[start.place - 1] if start.layout != "Hootsuite" else tables.Row(0, [])
    body = [
        row
        for row in table.rows[start.place :]
        if row.cells != header.cells
        and not all(_RULE.fullmatch(rounded_text(cell) or "---") for cell in row.cells)
    ]
    hidden = table.appearance.hidden_rows
    for found in body:
        if found.number in hidden:
            sheet.notes.add("Left out, for being hidden or filtered out", Row(name, found.number))
    body = [row for row in body if row.number not in hidden]
    try:
        columns = Columns(start.headings, start.layout, body)
    except BadInput as problem:
        raise BadInput(f"{Row(name, header.number).name}: {problem.message}") from None
    sheet.layout = start.layout
    sheet.columns |= columns.described()
    sheet.platforms |= columns.platforms()
    for found in body:
        columns.read(row := Row(name, found.number), found, table.appearance)
        if row.values or row.problems:
            sheet.rows.append(row)


def _read_times(rows: Sequence[Row], stated: Order | None) -> Order | None:
    """Gives each row its times and its mark."""
    written: dict[Row, dict[str, tuple[str, Readings]]] = {}
    for row in rows:
        values, written[row] = row.values, {}
        when = " ".join(values[name] for name in ("date", "time") if name in values)
        for column, text in (("time", when), ("expires", values.get("expires"))):
            if text and column == "time" and text.lower() in ("now", "queue"):
                row.times[column] = text.lower()
            elif text:
                with row.checking(column):
                    written[row][column] = text, dates.readings(text)
    every = [found for times in written.values() for _, found in times.values()]
    order = FileOrder(frozenset([stated]), stated=True) if stated else dates.order_of(every)
    for row in rows:
        zone = None
        if "zone" in row.values:
            with row.checking():
                zone = _zone(row.values["zone"])
        for column, (text, found) in written[row].items():
            with row.checking(column):
                moment = order.settle(text, found)
                # Without a zone it stays a wall-clock time, and so the same row in any workspace's zone.
                row.times[column] = (
                    to_iso(exactly(moment, zone))
                    if zone or moment.tzinfo
                    else moment.isoformat(" ", "seconds")
                )
        _set_mark(row)
    mattered = any(len({found.get(each) for each in dates.ORDERS}) > 1 for found in every)
    return min(order.possible) if mattered and len(order.possible) == 1 else None


def _zone(name: str) -> ZoneInfo:
    """The zones EST and MST never have summer time, whereas people write those names all year."""
    if name.upper() in ("EST", "MST"):
        raise BadInput(f"{name} may or may not mean summer time. Name a place, such as America/New_York.")
    return parse_zone(name)


def _set_mark(row: Row) -> None:
    """A row is known by its slot's id, or else by what it says and when: not by its place or its spelling."""
    values = row.values
    if "id" in values:
        if _SLOT_ID.fullmatch(values["id"]):
            row.mark = mark(values["id"])
        else:
            row.problems.append(BadInput("Slot ID: this is not one from an export. Leave it empty."))
    elif not row.problems:
        words = [" ".join(values.get(name, "").split()) for name in ("text", "title", "body", "url", "own")]
        links, media = (split(name, values.get(name, "")) for name in ("link", "media"))
        time = row.times.get("time", "queue")
        row.mark = mark(time, words, [links, media])
        row.mark_without_media = mark(time, words, [links, []]) if media else None
        details = {name: values[name].splitlines() for name in _DETAILS & values.keys()}
        details |= {f"{each.option.name} {each.only}": [text] for each, text in (row.options or {}).items()}
        row.details = mark(details, row.times.get("expires"))
