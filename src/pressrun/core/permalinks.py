"""Patterns for an article's address, written as Hugo and Jekyll write theirs: /:year/:month/:slug/."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from pressrun.core.errors import BadInput
from pressrun.core.templates import slugify

NAMES = (
    *("year", "month", "day", "i_month", "i_day", "section", "sections", "categories"),
    *("slug", "title", "filename", "contentbasename", "slugorfilename", "output_ext"),
)
_PLACEHOLDER = re.compile(r":(\w+)")


class NeedsDate(BadInput):
    """The pattern has a part of a date, and the file has none."""


def check(pattern: str) -> None:
    """Refuses a channel's pattern that would give no address, or the same one to every file."""
    if pattern and not (pattern.startswith("/") and _PLACEHOLDER.search(pattern)):
        raise BadInput("options: permalink has to be a path with placeholders, such as /posts/:slug/.")
    fill(pattern, dict.fromkeys(NAMES, ""))


def fill(pattern: str, values: Mapping[str, str]) -> str:
    """`values` leaves out the placeholders of a date where the file has none."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in NAMES:
            known = ", ".join(f":{name}" for name in NAMES)
            raise BadInput(f"The permalink pattern has {found[0]}, which is none of {known}.")
        if found[1] not in values:
            raise NeedsDate(f"The permalink pattern has {found[0]}, so the file needs a date.")
        return values[found[1]]

    return re.sub("/+", "/", f"/{_PLACEHOLDER.sub(value, pattern)}")


def plain(blog_url: str, slug: str) -> str:
    """The likeliest address of an article on a blog of which nothing else is known."""
    return f"{blog_url}/{quote(slug)}/"


class Example(NamedTuple):
    """An article that a blog has published."""

    url: str
    slug: str
    day: date
    topics: Sequence[str] = ()  # its categories and tags


def like(earlier: Example, slug: str, day: date) -> str | None:
    """The address of an article with this slug and day, on the blog of the earlier one.

    None if the earlier address is not made from its slug, or has a topic in it, or a number besides its date.
    """
    parts = urlsplit(earlier.url)
    folder, found, ending = unquote(parts.path).rpartition(f"/{earlier.slug}")
    if {"uncategorized", *map(slugify, earlier.topics)} & set(filter(None, folder.split("/"))):
        return None
    # A blog numbers a slug that it has already.
    if not (found and (end := re.fullmatch(r"(?:-[0-9]+)?(/|\.html|)", ending))):
        return None
    dated = next(
        form for form in ("/%Y/%m/%d", "/%Y/%m", "/%Y", "") if folder.endswith(earlier.day.strftime(form))
    )
    folder = folder.removesuffix(earlier.day.strftime(dated))
    if folder.rpartition("/")[2].isdecimal():
        return None
    return f"{parts.scheme}://{parts.netloc}{quote(f'{folder}{day.strftime(dated)}/{slug}{end[1]}')}"
