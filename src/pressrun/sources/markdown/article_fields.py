"""What front matter says of an article, under the names that each generator and its themes use."""

import re
from datetime import datetime
from html import unescape

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.markdown import plain
from pressrun.sources.markdown.front_matter import FrontMatter

_DAY = re.compile(r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}")
_PUBLISHED = ("publishDate", "pubDate", "pubDatetime", "publishedAt", "publishedDate", "datePublished")
_COVERS = (
    *("image", "cover", "cover_image", "feature_image", "featured_image", "hero_image", "images", "og_image"),
    *("hero", "banner", "header_image", "social_image"),
)
_HELD_IF_TRUE = ("draft", "is_draft", "hidden", "unlisted", "private")
_HELD_IF_FALSE = ("publish", "visible", "render")
_HELD_STATUSES = ("draft", "hidden", "skip", "private", "unlisted", "unpublished", "pending", "wip")
_TITLE_MARKUP = re.compile(r"`([^`]+)`|</?(?:em|i|b|strong|code|span|small|sup|sub|wbr)>|(<br ?/?>)")
JEKYLL_PATHS = {
    "date": "/:categories/:year/:month/:day/:title.html",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "none": "/:categories/:title.html",
}
_MONTH_DAYS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")


def title(front: FrontMatter) -> str:
    """A blog's titles are plain text. Asterisks and underscores stay, as they do on the site."""
    text = _TITLE_MARKUP.sub(lambda found: found[1] or (" " if found[2] else ""), front.text("title"))
    return re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), text).strip()


def details(front: FrontMatter, *, spaced_tags: bool) -> Json:
    return {
        "excerpt": _plain(front, "excerpt", "summary", "description"),
        "meta_title": front.text("meta_title", "seo_title"),
        "meta_description": _plain(front, "meta_description", "description"),
        "canonical_url": front.text("canonical_url", "canonical") or None,
        "tags": front.words("tags", spaced=spaced_tags) or front.words("tag"),
        "categories": front.words("categories", spaced=spaced_tags) or front.words("category"),
        "newsletter": front.text("newsletter"),
    }


def _plain(front: FrontMatter, *names: str) -> str:
    return plain(" ".join(front.text(*names).split()))


def slug(front: FrontMatter) -> str:
    if given := front.text("slug"):
        return given.strip("/").rpartition("/")[2]
    address = front.text("permalink", "url", "path", "save_as")
    last = re.sub(r"/index\.html$", "", address).rstrip("/").rpartition("/")[2].removesuffix(".html")
    is_pattern = ":" in address or "{" in address
    return "" if is_pattern or last.lower() in ("index", "false") else last


def jekyll_path(pattern: str, front: FrontMatter, day: str, name: str) -> str:
    """A post's path by its site's `permalink` setting, or nothing where that is not certain."""
    categories = front.words("categories", spaced=True) or front.words("category")
    if not (date(front) or day).startswith(day) or not all(map(str.isalnum, categories)):
        return ""
    name = front.text("slug") or name
    values = dict(zip(("year", "month", "day"), day.split("-"), strict=True))
    values |= {
        "title": name,
        "slug": name.lower(),
        "categories": "/".join(categories).lower(),
        "output_ext": ".html",
    }
    path = re.sub(r":(\w+)", lambda found: values.get(found[1], found[0]), JEKYLL_PATHS.get(pattern, pattern))
    return re.sub("/+", "/", path) if "/" in path else ""


def date(front: FrontMatter) -> str:
    published = front.text("published")  # true or false to Jekyll, and a date to Hugo
    return time(front.text(*_PUBLISHED) or (published if _is_date(published) else front.text("date")))


def _is_date(written: str) -> bool:
    return bool(_DAY.match(time(written)))


def time(written: str) -> str:
    """As `parse_time` reads it. A day alone is its start, as it is to the generators."""
    for form in _MONTH_DAYS:  # as Astro's own template has them
        try:
            return f"{datetime.strptime(written.replace(',', ''), form):%Y-%m-%d} 00:00"  # noqa: DTZ007
        except ValueError:
            continue
    return f"{written} 00:00" if _DAY.fullmatch(written) else written


def is_draft(front: FrontMatter) -> bool:
    held = [
        *(front.flag(name, False) for name in _HELD_IF_TRUE),
        *(not front.flag(name, True) for name in _HELD_IF_FALSE),
        not (_is_date(front.text("published")) or front.flag("published", True)),
        front.text("status").lower() in _HELD_STATUSES,
        front.text("permalink").lower() == "false",  # Eleventy writes no page
    ]
    return any(held)


def authors(front: FrontMatter) -> list[str]:
    given = front.get("author", "authors")
    each = (author.get("name") if isinstance(author, dict) else author for author in _listed(given))
    return [name for author in each if (name := FrontMatter({"author": author}).text("author"))]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def cover(front: FrontMatter, otherwise: str) -> tuple[str, str]:
    """Its address and its alt text."""
    named = front.get(*_COVERS)
    given = otherwise if named is None else _listed(named)[0]
    parts = FrontMatter(given if isinstance(given, dict) else {"image": given or None})
    address = parts.text("image", "path", "src", "url", "feature")
    if address.lower() in ("", "true", "false"):
        return "", ""
    return address.removeprefix("[[").removesuffix("]]"), parts.text("alt") or front.text(
        *(f"{name}_alt" for name in (*_COVERS, "feature"))
    )


def channels(front: FrontMatter) -> dict[str, str]:
    if isinstance(named := front.get("channels"), dict):
        return {
            name: _as_text(own.get("text") if isinstance(own, dict) else own) for name, own in named.items()
        }
    return dict.fromkeys(front.words("channels"), "")


def options(front: FrontMatter) -> dict[str, Json]:
    """What stands beside the `text` of each channel that has more than a text."""
    named = front.get("channels")
    return {
        channel: {
            name: _option(f"channels.{channel}.{name}", value)
            for name, value in own.items()
            if name != "text"
        }
        for channel, own in (named.items() if isinstance(named, dict) else ())
        if isinstance(own, dict)
    }


def _option(place: str, value: object) -> str | list[str]:
    if isinstance(value, dict):
        raise BadInput(f"{place} in the front matter is nested. Put each option right under its channel.")
    return [*map(_as_text, value)] if isinstance(value, list) else _as_text(value)


def _as_text(value: object) -> str:
    return FrontMatter({"channels": value}).text("channels")
