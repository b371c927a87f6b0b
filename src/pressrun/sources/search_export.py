"""The file that Search Console's Performance page exports: a zip, an xlsx or one CSV, in any language."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import PureWindowsPath

from pressrun.core.errors import BadInput
from pressrun.core.plurals import counted
from pressrun.core.search_figures import Figure
from pressrun.core.wallclock import check_year
from pressrun.sources import phrases, tables, untrusted
from pressrun.sources.tables import Cell, Row, Table, text_of
from pressrun.sources.topics import Performance, Query

# Names of tables and columns. In other languages the order of both is relied on, which never changes.
_NAMES = {
    "queries": "Queries, Top queries, Query, Search query, Keyword, Requêtes, Requêtes les plus fréquentes, "
    "Zoekopdrachten, Meest uitgevoerde zoekopdrachten, クエリ, 上位のクエリ, 查询数, 热门查询, "
    "Suchanfragen, Häufigste Suchanfragen, Consultas, Consultas principales, Query più frequenti, "
    "Top consultas, Principais consultas",
    "pages": "Pages, Top pages, Page, Landing page, URL, Pages les plus populaires, 网页, "
    "排名靠前的网页, Seiten, Die häufigsten Seiten, Páginas, Páginas principales, Pagine, Pagine principali, "
    "Páginas principais",
    "other": "Country, Countries, Pays, Land, Länder, País, Países, Paese, Paesi, 国, 国家_地区, "
    "Device, Devices, Appareil, Appareils, Gerät, Geräte, Apparaat, Dispositivo, デバイス, 设备, "
    "Search appearance, Apparence dans les résultats de recherche, Darstellung in der Suche, 搜索结果呈现",
    "clicks": "Clicks, URL clicks, Clics, Aantal klikken, クリック数, 点击次数, Klicks, Clic, Cliques",
    "impressions": "Impressions, Vertoningen, 表示回数, 展示, Impressionen, Impresiones, "
    "Impressioni, Impressões",
    "ctr": "CTR, 点击率",
    "position": "Position, Average position, Positie, 掲載順位, 排名, Posición, Posizione, Posição",
}
_MEANINGS = {
    "".join(phrases.spelled(name)): kind for kind, names in _NAMES.items() for name in names.split(",")
}
_FIGURES = ("clicks", "impressions", "position")
_USUAL = {"label": 0, "clicks": 1, "impressions": 2, "position": 4}
_HEADER_WITHIN = 30  # rows

_NUMERIC = re.compile(r"[\d\s.,'’%]*\d[\d\s.,'’%]*")
_COUNT = re.compile(r"(\d{1,12}|\d{1,3}(?:[.,'’]\d{2,3}){0,3}[.,'’]\d{3})(?:[.,]00?)?")
_DECIMAL = re.compile(r"\d{1,4}(?:[.,]\d{1,20})?(?:[eE]\+?0{0,2}[0-2])?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}")
_SITE = re.compile(r"(?:https?___)?([^_/\\]+)[^/\\]*?-Performance-on-")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_DAYS = 550  # Search Console goes back 16 months
_UNFILTERED = 3  # rows in the table of filters: its header, the search type and the dates
_HOW = "In Search Console, open Performance, then Search results, and choose Export."


@lru_cache(maxsize=256)
def _known(name: str) -> str | None:
    return _MEANINGS.get("".join(phrases.spelled(name)))


def _meaning(cell: Cell) -> str | None:
    return _known(cell) if isinstance(cell, str) and len(cell) < 100 else None


@dataclass
class _Report:
    """A table of figures, below its header."""

    name: str
    header: Row
    columns: dict[str, int]
    rows: list[Row]

    def text(self, row: Row, column: str) -> str:
        at = self.columns.get(column, len(row.cells))
        return text_of(row.cells[at]).strip() if at < len(row.cells) else ""

    def figure(self, row: Row, column: str) -> str:
        return "".join(unicodedata.normalize("NFKC", self.text(row, column)).split())

    def labels(self) -> list[str]:
        return [label for row in self.rows if (label := self.text(row, "label"))]

    @property
    def kind(self) -> str | None:
        if named := _meaning(self.text(self.header, "label")) or _meaning(self.name):
            return named
        labels = self.labels()[:10]
        if labels and all(label.startswith(("http://", "https://")) for label in labels):
            return "pages"
        return "dates" if labels and all(map(_DATE.match, labels)) else None


def read(data: bytes, filename: str = "", encoding: str | None = None) -> Performance:
    visible = [table for table in tables.read(data, _meaning, encoding) if not table.appearance.hidden]
    reports = [report for table in visible if (report := _report(table))]
    kinds = [report.kind for report in reports]
    if "queries" in kinds:
        chosen = reports[kinds.index("queries")]
    elif "pages" in kinds[1:] and kinds[kinds.index("pages") - 1] is None:
        chosen = reports[kinds.index("pages") - 1]
    elif kinds == [None]:
        chosen = reports[0]
    else:
        raise BadInput(f"The file has no table of search queries with their clicks and impressions. {_HOW}")
    queries = _queries(chosen)
    pages = (
        reports[kinds.index("pages")].labels() if "pages" in kinds else [q.page for q in queries if q.page]
    )
    days = sorted(day[:10] for day in reports[kinds.index("dates")].labels()) if "dates" in kinds else []
    period = f", {days[0]} to {days[-1]}" if days and "-" in days[0] else ""
    label = untrusted.visible(chosen.text(chosen.header, "label")[:100])
    site = _SITE.match(PureWindowsPath(filename[-1000:]).name)  # which knows both separators
    read_as = f", read as {name}" if (name := tables.encoding_of(visible)) else ""
    try:
        figures, why_no_figures = _page_figures(visible, reports), ""
    except BadInput as problem:  # the queries still serve
        figures, why_no_figures = [], problem.message
    return Performance(
        f"{counted(len(queries), 'row')} under “{label}” in an export{untrusted.visible(period)}{read_as}",
        queries,
        [untrusted.visible(page) for page in dict.fromkeys(pages) if _is_page(page)],
        site[1] if site else "",
        figures,
        why_no_figures,
    )


def _page_figures(every: list[Table], reports: list[_Report]) -> list[tuple[str, Figure]]:
    """Each page's totals, for the period that the table of dates covers."""
    of_kind = {report.kind: report for report in reports}
    if not of_kind.keys() >= {"pages", "dates"}:
        raise BadInput(
            "they take its table of pages, and its table of dates like 2027-03-01. "
            "Give the whole zip or xlsx file as Search Console exported it."
        )
    if any(len(t.rows) > _UNFILTERED and all(len(row.cells) == 2 for row in t.rows) for t in every):
        raise BadInput("this export is filtered, so its pages' clicks are only a part. Export it unfiltered.")
    first, last = _period(of_kind["dates"].labels())
    return [
        (page.text, Figure(first, last, page.clicks, page.impressions, page.position))
        # A page that is listed twice, as when two exports are pasted together, counts once.
        for page in {page.text: page for page in _queries(of_kind["pages"], "page")}.values()
    ]


def _period(labels: list[str]) -> tuple[date, date]:
    """A label is a day, or a week with both its ends."""
    days = [day for label in labels for day in _ISO_DAY.findall(label)]
    if len(days) > 2 * len(set(days)):
        raise BadInput("this export is by the hour. Export 7 days or more.")
    if all(map(_ISO_DAY.match, labels)):
        with suppress(ValueError):
            first, last = date.fromisoformat(min(days)), date.fromisoformat(max(days))
            check_year(last)
            if (last - first).days > _MOST_DAYS:
                raise BadInput(f"its dates run from {first} to {last}, which is longer than any export.")
            return first, last
    raise BadInput("its dates are not all like 2027-03-01. Use the file as Search Console exported it.")


def _is_page(text: str) -> bool:
    return text.startswith(("http://", "https://")) and len(text) <= 2000


def _figures_in(row: Row) -> int:
    return sum(len(text) < 30 and bool(_NUMERIC.fullmatch(text)) for text in map(text_of, row.cells))


def _report(table: Table) -> _Report | None:
    start = table.rows[:_HEADER_WITHIN]
    for at, row in enumerate(start):
        found = {
            kind: column for column, cell in reversed(list(enumerate(row.cells))) if (kind := _meaning(cell))
        }
        if len(row.cells) > 1 and (found.keys() >= set(_FIGURES) or ("queries" in found and len(found) > 1)):
            first = next(column for column, cell in enumerate(row.cells) if text_of(cell).strip())
            usual = _USUAL if len(row.cells) == 5 and not found.keys() >= set(_FIGURES) else {}
            label = found.get("queries", found.get("pages", first))
            unnamed = {name: column for name, column in usual.items() if column not in found.values()}
            return _Report(table.name, row, unnamed | found | {"label": label}, table.rows[at + 1 :])
    for at, row in enumerate(start[:-1]):
        if len(row.cells) > 2 and not _figures_in(row) and _figures_in(start[at + 1]) > 1:
            as_exported = len(row.cells) == 5 and all(
                _meaning(cell) != "ctr" or column == 3 for column, cell in enumerate(row.cells)
            )
            columns = _USUAL if as_exported else {"label": 0}
            return _Report(table.name, row, columns, table.rows[at + 1 :])
    return None


def _queries(report: _Report, noun: str = "query") -> list[Query]:
    if missing := [name for name in _FIGURES if name not in report.columns]:
        if len(report.header.cells) == 9 and missing == list(_FIGURES):
            raise BadInput("This export compares two periods. Turn Compare off, and export it again.")
        if missing == list(_FIGURES):
            raise BadInput(
                "The columns' names are not known, so they have to be the five of an export, in its order: "
                "query, clicks, impressions, CTR and position."
            )
        raise BadInput(
            f"The queries have no column for {' or '.join(missing)}. Switch on all four figures above "
            "the chart in Search Console, and export it again."
        )
    queries: list[Query] = []
    for row in report.rows:
        # A note under the table, or the header of a second export pasted below the first.
        if row.cells == report.header.cells or not any(report.text(row, name) for name in _FIGURES):
            continue
        if len(row.cells) > len(report.header.cells):
            raise BadInput(f"Row {row.number} has more cells than the header has columns.")
        label, page = untrusted.visible(report.text(row, "label")[:1000]), report.text(row, "pages")
        if label and (impressions := _count(report, row, "impressions")):
            clicks = _count(report, row, "clicks")
            if clicks > impressions:
                raise BadInput(
                    f"Row {row.number} has more clicks than impressions. Are the columns in order?"
                )
            shown = untrusted.visible(page) if _is_page(page) else None
            if len(queries) < 2 or row is not report.rows[-1] or not _is_total(queries, label, impressions):
                queries.append(Query(label, clicks, impressions, _position(report, row), shown))
    if not queries:
        raise BadInput(f"No {noun} in the table has any impressions. Export a longer period, with no filter.")
    return queries


def _is_total(above: list[Query], label: str, impressions: int) -> bool:
    named = re.search(r"tota|sum|gesamt|合計|总计", label, re.IGNORECASE)
    return bool(named) and impressions == sum(query.impressions for query in above)


def _count(report: _Report, row: Row, column: str) -> int:
    """Counts are whole, so a mark before three digits can only group them."""
    text = report.figure(row, column) or "0"
    if not (match := _COUNT.fullmatch(text)):
        raise _unreadable(report, row, column, "a whole number")
    return int(re.sub(r"\D", "", match[1]))


def _position(report: _Report, row: Row) -> float:
    text = report.figure(row, "position")
    if not _DECIMAL.fullmatch(text) or (position := float(text.replace(",", "."))) < 1:
        raise _unreadable(report, row, "position", "a position such as 8.4")
    return position


def _unreadable(report: _Report, row: Row, column: str, wanted: str) -> BadInput:
    return BadInput(
        f"Row {row.number}, {column}: {report.text(row, column)[:40]!r} is not {wanted}. "
        "If a spreadsheet changed it, use the file as Search Console exported it."
    )
