"""One table's columns: what each is read as, and what their cells say of a row."""

import re
from collections.abc import Sequence
from datetime import MAXYEAR, date, datetime, time, timedelta
from itertools import chain, zip_longest

from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse_labels
from pressrun.sources import tables
from pressrun.sources.spreadsheet import approval, cells, dates, option_columns
from pressrun.sources.spreadsheet.headings import (
    LISTS,
    NAMES,
    Heading,
    Layout,
    letters,
    meaning_of,
    platform_of,
)
from pressrun.sources.spreadsheet.rows import Row
from pressrun.sources.tables.workbook import Appearance

_SAMPLE = 30  # rows that show what a column holds
_ADDRESSES = ("link", "media", "url", "image", "canonical_url")
_MAY_SAY_NOTHING = {
    *_ADDRESSES,
    "hashtags",
    "replies",
    "alt",
    "image_alt",
    "tags",
    "categories",
    "labels",
    "expires",
}
_MIDNIGHT = re.compile(r" 0?0:00(:00)?$")  # which programs add to a date that has no time
_WHOLE_ADDRESS = re.compile(r"https?://\S+(?<!\.\.\.)(?<!…)", re.IGNORECASE)
_KIND = re.compile(r"type|polloption1")  # Metricool's and Publer's columns for what is not a plain post
_NOT_READ = {
    "poll": "Pressrun reads a poll from a column called Poll, as Tea | Coffee. Move it there.",
    "story": "Pressrun cannot publish a story. Remove the row, or empty this cell.",
}


def rounded_text(cell: tables.Cell) -> str:
    """A workbook stores a time as a fraction of a day, so 10:00 may come back as 09:59:59.999."""
    if isinstance(cell, datetime):
        return (cell + timedelta(milliseconds=500 * (cell.year < MAXYEAR))).isoformat(" ", "seconds")
    if isinstance(cell, time):
        return rounded_text(datetime.combine(date.min, cell))[11:]
    return tables.text_of(cell)


class Columns:
    def __init__(self, headings: list[str], layout: Layout, body: Sequence[tables.Row]) -> None:
        self._headings = headings
        self._body = body
        verbs = {
            place
            for place, heading in enumerate(headings)
            if approval.is_verb(heading) and self._holds_answers(place)
        }
        self._meanings = {
            place: meaning
            for place, heading in enumerate(headings)
            if place not in verbs and (meaning := meaning_of(heading, layout))
        }
        self._fields = self._choose_fields()
        used = {place for places in self._fields.values() for place in places}
        others = {place: heading for place, heading in enumerate(headings) if place not in used}
        # A plain Visibility says whether a row is ready, as it does in many plans.
        self._options = {
            place: column
            for place, heading in others.items()
            if (column := option_columns.column_of(heading, self._texts(place)))
            and (column.only or not approval.question_of(heading))
            and not (layout == "Metricool" and column.option.needs)  # of a poll that is not read
        }
        others = {place: heading for place, heading in others.items() if place not in self._options}
        # As in Metricool's files, each network may have a column with a yes for the rows that go there.
        self._networks = {
            place: heading
            for place, heading in others.items()
            if platform_of(heading) and any(cells.yes_or_no(text) is not None for text in self._texts(place))
        }
        self._questions: dict[int, approval.Question] = dict.fromkeys(verbs, "allows")
        self._questions |= {
            place: question
            for place, heading in others.items()
            if (question := approval.question_of(heading))
        }
        self._unused = {
            place for place in others if place not in self._networks and place not in self._questions
        }
        self._kinds = {
            place: platform_of(headings[place].partition(" ")[0])
            for place in self._unused
            if layout in ("Metricool", "Publer") and _KIND.search(letters(headings[place]))
        }
        self._refuse_unused()
        self._refuse_options_twice()

    def described(self) -> dict[str, str | None]:
        """Each heading, and what it is read as."""
        read_as = {place: NAMES[field] for field, places in self._fields.items() for place in places}
        read_as |= {place: column.option.label for place, column in self._options.items()}
        read_as |= dict.fromkeys(self._networks, NAMES["channels"])
        read_as |= dict.fromkeys(self._questions, NAMES["status"])
        return {heading: read_as.get(place) for place, heading in enumerate(self._headings) if heading}

    def platforms(self) -> set[str]:
        """Those that have a column of their own."""
        return {platform for heading in self._networks.values() if (platform := platform_of(heading))}

    def _texts(self, place: int, rows: int | None = None) -> list[str]:
        found = (
            rounded_text(row.cells[place]).strip() for row in self._body[:rows] if place < len(row.cells)
        )
        return [text for text in found if text]

    def _holds_answers(self, place: int) -> bool:
        """Whether most of a column says yes or no. Figures do not count, since they may number the rows."""
        texts = self._texts(place)
        answers = sum(cells.yes_or_no(text) is not None and not text.isdecimal() for text in texts)
        return answers * 2 > len(texts)

    def _holds_dates(self, place: int) -> bool:
        return any(map(dates.is_date, self._texts(place, _SAMPLE)))

    def _choose_fields(self) -> dict[str, list[int]]:
        """The columns of each field."""
        candidates: dict[str, list[int]] = {}
        named = {meaning.field for meaning in self._meanings.values()}
        for place, meaning in self._meanings.items():
            # Beside a Blog, the Content is the article.
            is_body = letters(self._headings[place]) == "content" and "blog" in named and "body" not in named
            if self._fits(place, meaning):
                candidates.setdefault("body" if is_body else meaning.field, []).append(place)
        fields = {}
        for field, places in candidates.items():
            plain = [place for place in places if not self._meanings[place].vague]
            chosen = fields[field] = plain or (self._with_clocks(places) if field == "time" else places)
            if len(chosen) > 1 and field not in LISTS:
                raise _same_meaning(*(self._headings[place] for place in chosen[:2]))
        if not fields.keys() & {"text", "title"}:
            raise BadInput("no column is called Text.")
        return fields

    def _with_clocks(self, places: list[int]) -> list[int]:
        """Of a Time slot with 12:00 and an Hour with 12, the first is the time. Failing that, all may be."""
        return [place for place in places if ":" in "".join(self._texts(place, _SAMPLE))] or places

    def _fits(self, place: int, meaning: Heading) -> bool:
        """Some headings need the support of their cells: a Photo may be a description, and Data anything."""
        if meaning.vague and meaning.field == "media":
            return any("://" in text for text in self._texts(place))
        if meaning.vague and meaning.field == "date":
            return self._holds_dates(place)
        if meaning.field == "labels":  # a plan may keep its notes under that heading
            return all(map(_are_labels, set(self._texts(place))))
        if meaning.field == "replies" and (texts := self._texts(place)):  # a report counts them
            return not all(text.replace(".", "").isdecimal() for text in texts)
        return True

    def _refuse_unused(self) -> None:
        """Ignoring these would send rows at a time, or to an account, that the file does not ask for."""
        has_time = self._fields.keys() & {"time", "date"}
        for place in sorted(self._unused):
            heading = self._headings[place]
            if not has_time and self._holds_dates(place):
                raise BadInput(
                    f"no column is called Time, but “{heading}” holds dates. "
                    "Rename it to Time, with a Time zone column if they are not in the workspace's zone, "
                    "or add an empty Time column to queue every row."
                )
            if letters(heading) == "brandname" and len(set(self._texts(place))) > 1:
                raise BadInput(
                    f"“{heading}” names several brands. Import each one's rows into its own workspace."
                )

    def _refuse_options_twice(self) -> None:
        first: dict[tuple[str, str], int] = {}
        for place, column in self._options.items():
            if (other := first.setdefault((column.option.name, column.only.casefold()), place)) != place:
                raise _same_meaning(self._headings[other], column.heading)

    def read(self, row: Row, found: tables.Row, appearance: Appearance) -> None:
        """Fills in the row's values, its status and its problems."""
        texts = [rounded_text(cell) for cell in found.cells]
        if len(texts) > len(self._headings):
            advice = "Give its column one, or put text that holds the separator in quotation marks."
            row.problems.append(BadInput(f"{texts[-1].strip()[:40]!r} is under no heading. {advice}"))
        texts += [""] * (len(self._headings) - len(texts))
        for place in chain(*self._fields.values(), self._options):
            if cells.ERROR_VALUE.fullmatch(texts[place]):
                problem = f"{self._headings[place]}: the cell holds the error {texts[place]}."
                row.problems.append(BadInput(problem))
        for field, places in self._fields.items():
            for place in places:
                if address := appearance.links.get((found.number, place)):
                    texts[place] = _with_link(field, texts[place], address)
        self._read_values(row, texts)
        if row.values or row.problems:
            texts = [text.strip() for text in texts]
            self._read_status(row, texts)
            if found.number in appearance.struck_rows:
                row.keep_as_draft("they are struck out")
            self._read_networks(row, texts)
            self._read_options(row, texts)
            self._refuse_other_kinds(row, texts)

    def _read_values(self, row: Row, texts: list[str]) -> None:
        exported = any(texts[place].strip() for place in self._fields.get("id", ()))
        for field in () if exported else self._fields.keys() & _MAY_SAY_NOTHING:
            for place in self._fields[field]:
                texts[place] = "" if cells.NOTHING.fullmatch(texts[place]) else texts[place]
        if self._fields.keys() >= {"date", "time"}:
            [place] = self._fields["date"]
            texts[place] = _MIDNIGHT.sub("", texts[place].strip())
        for field, places in self._fields.items():
            if len(places) > 1 or (field == "alt" and self._meanings[places[0]].number):
                text = self._joined(field, texts)
            else:
                text = texts[places[0]]
            if text.strip():
                exact = exported and field in ("text", "body")
                row.values[field] = cells.unguard(text if exact else text.strip())
                if zone := self._meanings[places[0]].zone:
                    row.values.setdefault("zone", zone)

    def _joined(self, field: str, texts: list[str]) -> str:
        """A list that is spread over several columns, as one cell would hold it."""
        places = self._fields[field]
        if field != "alt":
            return cells.join(
                field, [item for place in places for item in cells.split(field, texts[place].strip())]
            )
        # An alt text belongs to the image with its number, and the columns of some images may be empty.
        alts = {self._meanings[place].number: texts[place].strip() for place in places}
        paired = [
            alt
            for place in self._fields.get("media", ())
            if (images := cells.split("media", texts[place].strip()))
            for _, alt in zip_longest(images, [alts.get(self._meanings[place].number or 1, "")], fillvalue="")
        ]
        return cells.join(field, paired) if any(paired) else ""

    def _read_status(self, row: Row, texts: list[str]) -> None:
        if written := row.values.get("status"):
            with row.checking():
                row.status = approval.known_status("Status", written)
        for place, question in self._questions.items():
            with row.checking():
                if approval.stops(self._headings[place], question, texts[place]):
                    row.keep_as_draft(f"the column “{self._headings[place]}” says so")
        # In an export, a label such as On hold is only a label, and the Status is all that counts.
        labels = () if "id" in row.values else self._fields.get("labels", ())
        for place in (*self._unused, *labels):
            if texts[place] and approval.remark_stops(self._headings[place], texts[place]):
                row.keep_as_draft(f"a remark under “{self._headings[place]}” says so")

    def _read_networks(self, row: Row, texts: list[str]) -> None:
        for place, heading in self._networks.items():
            if (ticked := cells.yes_or_no(texts[place])) is None:
                row.problems.append(BadInput(f"{heading}: write yes or no, not {texts[place][:40]!r}."))
            elif ticked:
                row.networks.append(heading)
        if self._networks and not (row.networks or row.problems or "channels" in row.values):
            row.keep_as_draft("no network is ticked")

    def _read_options(self, row: Row, texts: list[str]) -> None:
        if self._options:
            row.options = {
                column: text
                for place, column in self._options.items()
                if (text := cells.unguard(texts[place])) and not cells.NOTHING.fullmatch(text)
            }

    def _refuse_other_kinds(self, row: Row, texts: list[str]) -> None:
        for place, platform in self._kinds.items():
            heading, text = self._headings[place], texts[place].lower()
            kind = "poll" if text and "poll" in heading.lower() else text
            if kind in _NOT_READ and platform in (None, *map(platform_of, row.networks)):
                row.problems.append(BadInput(f"{heading}: {_NOT_READ[kind]}"))
                return


def _are_labels(text: str) -> bool:
    try:
        parse_labels(cells.split("labels", text))
    except BadInput:
        return False
    return not cells.ERROR_VALUE.fullmatch(text)


def _same_meaning(first: str, second: str) -> BadInput:
    return BadInput(f"{first} and {second} mean the same. Rename the one that is not to be used.")


def _with_link(field: str, text: str, address: str) -> str:
    """A workbook's cell shows words, and keeps the address that they link to apart from them."""
    if not (text.strip() and _WHOLE_ADDRESS.fullmatch(address)):
        return text
    if field in _ADDRESSES:
        # Typing over a link changes only its words, so an address that is shown in full is the newer one.
        return text if _WHOLE_ADDRESS.fullmatch(text.split()[0]) else address
    if (
        field in ("text", "replies")
        and "://" not in text
        and address.partition("://")[2].rstrip("/") not in text
    ):
        return f"{text.rstrip()} {address}"
    return text
