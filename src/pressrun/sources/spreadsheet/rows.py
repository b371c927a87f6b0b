"""A spreadsheet's row, and the slot that it asks for."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from pressrun.core.errors import BadInput
from pressrun.core.inputs import SlotIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.machines import Status
from pressrun.sources.spreadsheet import cells, option_columns
from pressrun.sources.spreadsheet.cells import split
from pressrun.sources.spreadsheet.headings import ARTICLE_TEXTS, NAMES
from pressrun.sources.spreadsheet.option_columns import OptionColumn


@dataclass(eq=False, slots=True)
class Row:
    sheet: str  # empty unless the file has several
    number: int
    values: dict[str, str] = field(default_factory=dict)  # by field; the filled ones only
    networks: list[str] = field(default_factory=list)  # those whose own column says yes
    options: dict[OptionColumn, str] | None = None  # the filled ones; None if its table has no such column
    status: Status = "scheduled"
    draft_because: str = ""  # if something other than its Status makes it a draft
    problems: list[BadInput] = field(default_factory=list)
    times: dict[str, str] = field(default_factory=dict)  # `time` and `expires`, as a slot takes them
    mark: int | None = None  # None if too little of it is understood to know it again
    mark_without_media: int | None = None  # 0.1.0 knew it by this, if it did not know the media's heading
    details: int | None = None  # a mark of all that `mark` leaves out, such as its replies

    @property
    def name(self) -> str:
        return f"{self.sheet}, row {self.number}" if self.sheet else f"Row {self.number}"

    @property
    def is_draft(self) -> bool:
        return self.status not in ("scheduled", "pending_review")

    def keep_as_draft(self, because: str) -> None:
        if not self.is_draft:
            self.status, self.draft_because = "draft", because

    @contextmanager
    def checking(self, column: str = "") -> Iterator[None]:
        """Keeps a problem and carries on, so that a person hears of all of them at once."""
        try:
            yield
        except BadInput as problem:
            heading = f"{NAMES[column]}: " if column else ""
            self.problems.append(BadInput(heading + problem.message, problem.code))


class Notes:
    """What a person should know of an import, each thing once, with the rows that it concerns."""

    def __init__(self) -> None:
        self._rows: dict[str, list[Row]] = {}

    def add(self, note: str, row: Row | None = None) -> None:
        rows = self._rows.setdefault(note, [])
        if row and row not in rows[-1:]:
            rows.append(row)

    def sentences(self) -> list[str]:
        return [f"{note}: {_listed(rows)}." if rows else f"{note}." for note, rows in self._rows.items()]


def _listed(rows: Sequence[Row]) -> str:
    names = ", ".join(f"{row.number} of {row.sheet}" if row.sheet else str(row.number) for row in rows[:10])
    more = f" and {len(rows) - 10:,} more" if len(rows) > 10 else ""
    return f"row {names}" if len(rows) == 1 else f"rows {names}{more}"


def is_article(row: Row) -> bool:
    values = row.values
    linked = "title" in values and "link" in values and "text" not in values
    return linked or bool(values.keys() & {"blog", "body", "url"})


def post_text(row: Row) -> str | None:
    """The row's text, with those of its links and hashtags that it lacks."""
    text = row.values.get("text", "")
    links = [] if is_article(row) else split("link", row.values.get("link", ""))
    parts = [text, *(link for link in links if link not in text), *_missing_hashtags(row.values)]
    return " ".join(filter(None, parts)) or None


def slot_in(
    row: Row, blog: str | None, channels: Mapping[str, str], upload: Callable[[str], int]
) -> tuple[SlotIn, dict[str, str]]:
    """The slot, and the times that some of its channels have of their own.

    `channels` has the platform of each, the blog's too, and `upload` finds one by digest.
    """
    values = dict(row.values)
    for column in values.keys() & {"media", "image", "body", "own"}:
        values[column] = cells.UPLOAD.sub(lambda match: f"media:{upload(match[1])}", values[column])
    if (review := cells.yes_or_no(values.get("review", ""))) is None:
        raise BadInput(f"Review: write yes or no, not {values['review']!r}.")
    own = _per_channel(values.get("own", "{}"))
    if strays := own.keys() - {name.casefold() for name in channels}:
        raise BadInput(f"Per channel: {min(strays)!r} is not among the row's channels.")
    options = {} if row.options is None else option_columns.by_channel(row.options, channels)
    targets = [_target(name, own.get(name.casefold(), {}), options.get(name)) for name in channels]
    fields: Json = {
        "text": post_text(row),
        "replies": split("replies", values.get("replies", "")),
        "media": _media(split("media", values.get("media", "")), split("alt", values.get("alt", ""))),
        "targets": [each for each in targets if each["channel"] != blog or each["options"]],
        "scheduled_at": row.times.get("time", None if row.is_draft else "queue"),
        "expires_at": row.times.get("expires"),
        "review": review or row.status == "pending_review",
        "draft": row.is_draft,
        "labels": split("labels", values.get("labels", "")) or None,
    }
    links = split("link", values.get("link", ""))
    if stray := next((link for link in links if "." not in link or " " in link), None):
        # Saving a workbook as CSV keeps a linked cell's words, and loses its address.
        raise BadInput(f"Link: {stray[:100]!r} is not a web address.")
    if is_article(row):
        fields["article"] = _article(values, blog, links)
    times = {name: str(given["time"]) for name, given in own.items() if "time" in given}
    return parse(SlotIn, fields), times


def _missing_hashtags(values: Mapping[str, str]) -> list[str]:
    """Those of the Hashtags column that the text lacks. Without a text, an article's templates decide."""
    if "hashtags" not in values or "text" not in values:
        return []
    written, present = values["hashtags"], set(re.findall(r"#\w+", values["text"].casefold()))
    # In "cold brew, coffee", the first two words are one hashtag.
    names = written.split(",") if "," in written and "#" not in written else re.split(r"[,;\s#]+", written)
    hashtags = dict.fromkeys("#" + "".join(name.split()) for name in names if any(map(str.isalnum, name)))
    return [hashtag for hashtag in hashtags if hashtag.casefold() not in present]


def _article(values: Mapping[str, str], blog: str | None, links: Sequence[str]) -> Json:
    article: Json = {name: values[name] for name in ARTICLE_TEXTS if name in values}
    article |= {name: split(name, values[name]) for name in ("tags", "categories") if name in values}
    if "image" in values:
        [article["image"]] = _media([values["image"]], [values.get("image_alt", "")])
    url = values.get("url") or next(iter(links), None)
    if not (blog or url):
        raise BadInput("An article needs its Blog, or its Article URL if it is live already.")
    return article | {"channel": blog, "url": url}


def _media(addresses: Sequence[str], alts: Sequence[str]) -> list[Json]:
    if any(alts[len(addresses) :]):
        raise BadInput("There are more alt texts than images.")
    media: list[Json] = []
    for address, alt in zip_longest(addresses, alts[: len(addresses)], fillvalue=""):
        upload = re.fullmatch(r"media:([0-9]{1,15})", address)
        if not (upload or re.fullmatch(r"https?://\S+", address, re.IGNORECASE)):
            raise BadInput(f"Media: {address[:100]!r} is not a web address without spaces.")
        media.append(({"id": int(upload[1])} if upload else {"url": address}) | {"alt": alt})
    return media


def _per_channel(text: str) -> dict[str, Json]:
    try:
        own: Any = json.loads(text)
        if all(
            given.keys() <= {"text", "replies", "media", "alt", "time", "options"} for given in own.values()
        ):
            return {name.casefold(): given for name, given in own.items()}
    except (ValueError, AttributeError, RecursionError):
        pass
    raise BadInput('Per channel: write it like {"mastodon": {"text": "Hello"}}.')


def _target(name: str, own: Json, options: Json | None) -> Json:
    """`options` are those from the row's columns for them."""
    target = {"channel": name, "text": own.get("text"), "replies": own.get("replies")}
    is_both = options and isinstance(own.get("options"), dict)
    target["options"] = (options or {}) | own["options"] if is_both else own.get("options", options)
    if "media" in own:
        lists = own["media"], own.get("alt", [])
        if not all(isinstance(each, list) and all(isinstance(item, str) for item in each) for each in lists):
            raise BadInput("Per channel: media and alt are lists of texts.")
        target["media"] = _media(*lists)
    return target
