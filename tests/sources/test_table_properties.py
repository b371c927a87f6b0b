"""Any input to the readers of tables gives a result or a clear refusal, at a cost in line with its size."""

import sys
import tracemalloc
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pressrun.core.errors import BadInput, TooLarge
from pressrun.sources import search_export, spreadsheet, tables
from tests.sources.files import as_csv, as_xlsx, as_zip, unzip
from tests.sources.importing import ONE, OWN, run

SHEET = "xl/worksheets/sheet1.xml"
READERS = (spreadsheet.read, search_export.read)

HEADINGS = (
    "Text|Content|Title|Body|Blog|Time|Date|Time (UTC)|Time zone|Expires|Channels|Platform|Mastodon|"
    "Twitter/X|Draft|Approved by|Status|Review|Picture Url 1|Picture Url 2|Alt text picture 2|Alt|Link|"
    "Hashtags|Reply 1|Reply 2|Per channel|Slot ID|Notes|Top queries|Clicks|Impressions|CTR|Position|"
)
VALUES = (
    "true|no|draft|now|queue|mastodon|Twitter|2027-03-02 10:00|3/4/27 2pm|13/6/2030 10:00|10:00|46471.5|"
    '0001-01-01 00:00+14:00|9999-12-31 23:59|https://blog.example/a.png|media:1|["a", 1]|#N/A|s1-ff|12|8,4|'
    '{"mastodon": {"time": 5}}|{"mastodon": {"text": 5}}|Europe/Berlin|'
)
headings = st.sampled_from(HEADINGS.split("|"))
cells = st.one_of(
    st.sampled_from(VALUES.split("|")),
    st.text(max_size=12),
    st.text("0123456789²٣/.:-+ TZapm年", max_size=20),
)
grids = st.builds(
    lambda header, rows: [header, *(row[: len(header)] for row in rows)],
    st.lists(headings, max_size=6, unique=True).map(lambda others: ["Message", *others]),
    st.lists(st.lists(cells, min_size=7, max_size=7), min_size=1, max_size=4),
)


def read_or_refuse(data):
    for read in READERS:
        try:
            read(data)
        except BadInput as refusal:
            assert 10 < len(refusal.message) < 1000


@given(
    st.binary(max_size=200), st.sampled_from([b"", b"Text,Time\n", b"PK\x03\x04", b"\xff\xfe", b"sep=;\n"])
)
def test_any_bytes_are_read_or_refused(data, start):
    read_or_refuse(start + data)


@given(grids, st.sampled_from(",;\t|"), st.booleans())
def test_any_table_is_read_or_refused(grid, separator, headed):
    read_or_refuse(as_csv(*grid[not headed :], separator=separator))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(grids)
def test_any_table_is_imported_or_refused_and_never_imported_twice(world, mastodon, grid):
    with suppress(BadInput):
        if run(world, as_csv(*grid))["imported"]:
            assert run(world, as_csv(*grid))["new"] == 0


def with_extras(*extras, rows=(OWN, ONE)):
    """A workbook's parts, with more elements after its cells."""
    parts = unzip(as_xlsx(*rows))
    parts[SHEET] = parts[SHEET].replace(b"</sheetData>", b"</sheetData>" + "".join(extras).encode())
    return parts


PARTS = with_extras('<mergeCells><mergeCell ref="A2:A3"/></mergeCells>', rows=(OWN, ONE, [None, "Two"]))
PIECES = [b"", b"0", b"-1", b"99999999999", b'"', b"<", b"A0", b"ZZZZ9", b' hidden="1"', b' t="s"', b"\xff"]


@settings(max_examples=200)
@given(st.sampled_from([name for name in PARTS if name.startswith("xl/") and "theme" not in name]), st.data())
def test_any_damaged_workbook_is_read_or_refused(name, data):
    part = PARTS[name]
    start = data.draw(st.sampled_from([at + 1 for at, byte in enumerate(part) if byte in b'">']))
    damaged = part[:start] + data.draw(st.sampled_from(PIECES)) + part[start + data.draw(st.integers(0, 3)) :]
    read_or_refuse(as_zip(PARTS | {name: damaged}))


@given(st.datetimes(datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2099-12-31")), st.data())
def test_a_date_is_read_as_it_was_written_or_not_at_all(moment, data):
    written = data.draw(
        st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%A %d %B %Y", "%Y/%m/%d"])
    )
    clock = data.draw(st.sampled_from(["%H:%M", "%I:%M %p"]))
    [row] = spreadsheet.read(as_csv(OWN, [moment.strftime(f"{written} {clock}"), "One"])).rows
    if row.problems:
        assert [problem.code for problem in row.problems] == ["DATE_ORDER"]
    else:
        assert row.times["time"] == f"{moment:%Y-%m-%d %H:%M}:00"


def cost(data):
    """The calls that reading makes, which do not depend on the machine, and its peak memory."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    tracemalloc.start()
    sys.setprofile(count)
    try:
        read_or_refuse(data)
        return calls, tracemalloc.get_traced_memory()[1]
    finally:
        sys.setprofile(None)
        tracemalloc.stop()


GROWING = {
    "rows": lambda n: as_csv(OWN, *([f"{1 + i % 12}/6/2030 10:00", f"Post {i}"] for i in range(n))),
    "rows without headings": lambda n: as_csv(*[ONE] * n),
    "columns": lambda n: as_csv([*OWN, *(f"Approved {i}" for i in range(n))], *[ONE] * 3),
    "one long cell": lambda n: as_csv(
        [*OWN, "Hashtags", "Notes"], [*ONE, "a, " * 20 * n, "do not " * 20 * n]
    ),
    "queries": lambda n: as_csv(
        ["Query", "Clicks", "Impressions", "Position"], *([i, 1, 9, 4] for i in range(n))
    ),
    "a workbook": lambda n: as_zip(with_extras(f'<mergeCell ref="A2:A{n}"/>', rows=[OWN, *[ONE] * n])),
}


@pytest.mark.parametrize("shape", GROWING)
def test_ten_times_the_input_costs_about_ten_times_as_much(shape):
    small, large = GROWING[shape](60), GROWING[shape](600)
    read_or_refuse(small)  # loads the libraries
    assert all(more < 15 * less for less, more in zip(cost(small), cost(large), strict=True))


def test_spans_that_cover_a_sheet_many_times_over_are_refused():
    spans = ['<mergeCell ref="A1:XFD1048576"/>'] * 25
    parts = with_extras(*spans, rows=[["a"], *[[]] * 998, [*[None] * 99, "b"]])
    with pytest.raises(TooLarge, match="cells"):
        tables.read(as_zip(parts))


def test_a_long_text_merged_over_many_rows_is_refused():
    parts = with_extras(
        '<mergeCells><mergeCell ref="A1:A2000"/></mergeCells>', rows=[["x" * 30_000], *[[None, 1]] * 2000]
    )
    with pytest.raises(TooLarge, match="of text"):
        tables.read(as_zip(parts))


def test_many_columns_over_many_short_rows_are_refused_before_each_pair_is_visited():
    with pytest.raises(TooLarge, match="cells"):
        spreadsheet.read(as_csv(["Text", *(f"Draft {i}" for i in range(900))], *[["a"]] * 3000))
