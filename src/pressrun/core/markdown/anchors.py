"""Makes the links within an article work.

Every generator has its own way to turn a heading into an id, and WordPress has none. So a link is matched
with its heading by their letters and digits, and the heading gets the id that the link asks for. An id that
nothing links to is left out, because it could take the place of one of the blog's own.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape, unescape
from urllib.parse import unquote

from pressrun.core.markdown.tags import Tag, Text

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_TOP = ("", "top")  # browsers know these without an id


@dataclass
class _Heading:
    tag: Tag
    text: str


def link_up(pieces: Sequence[Tag | Text], contents: Text | None) -> list[Tag]:
    """Sets the ids and fills `contents` with the table of contents. Returns the links that lead nowhere."""
    tags = [piece for piece in pieces if isinstance(piece, Tag) and not piece.closing]
    headings = _headings(pieces)
    named: dict[str, Tag] = {}
    for tag in tags:
        if name := tag.get("id") or (tag.name == "a" and tag.get("name")):
            named.setdefault(name, tag)
        if not (tag.name in _HEADINGS and name):
            tag.attributes.pop("id", None)
    alike = _by_letters(headings) | {_letters(name): tag for name, tag in named.items()}
    dead = []
    for link in tags:
        if link.name == "a" and link.get("href").startswith("#"):
            name = unquote(link.get("href")[1:])
            if target := named.get(name) or (_letters(name) and alike.get(_letters(name))):
                given = target.attributes.setdefault("id", escape("-".join(name.split())))
                link.attributes["href"] = f"#{given}"
            elif name.lower() not in _TOP:
                dead.append(link)
    if contents:
        contents.html = _contents(headings, {tag.get("id") for tag in tags})
    return dead


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _headings(pieces: Sequence[Tag | Text]) -> list[_Heading]:
    found: list[tuple[Tag, list[str]]] = []
    is_inside = False
    for piece in pieces:
        if isinstance(piece, Tag) and piece.name in _HEADINGS:
            if is_inside := not piece.closing:
                found.append((piece, []))
        elif isinstance(piece, Text) and is_inside:
            found[-1][1].append(piece.html)
    return [_Heading(tag, unescape("".join(parts)).strip()) for tag, parts in found]


def _by_letters(headings: Sequence[_Heading]) -> dict[str, Tag]:
    exact: dict[str, Tag] = {}
    loose: dict[str, Tag] = {}
    seen: Counter[str] = Counter()
    for heading in headings:
        letters = _letters(heading.text)
        exact.setdefault(f"{letters}{seen[letters] or ''}", heading.tag)  # a repeat is numbered from 1
        seen[letters] += 1
        # kramdown drops leading digits and all but ASCII, Eleventy spells out an ampersand, and an
        # emoji's name is kept by some and not by others.
        ascii_only = _letters(heading.text.encode("ascii", "ignore").decode())
        for other in (
            ascii_only,
            ascii_only.lstrip("0123456789"),
            _letters(heading.text.replace("&", "and")),
            _letters(re.sub(r":[\w+-]{1,40}:", "", heading.text)),
        ):
            loose.setdefault(other, heading.tag)
    return loose | exact


def _contents(headings: Sequence[_Heading], taken: set[str]) -> str:
    """Nested lists of links to the headings, each of which gets an id."""
    html: list[str] = []
    levels: list[str] = []
    for number, heading in enumerate(headings, 1):
        if not heading.tag.get("id"):
            name = "-".join(re.findall(r"\w+", heading.text.casefold()))[:100]
            name = name if name and name not in taken else f"{name or 'section'}-{number}"
            heading.tag.attributes["id"] = name
            taken.add(name)
        while len(levels) > 1 and heading.tag.name <= levels[-2]:
            html.append("</li></ul>")
            levels.pop()
        if levels and heading.tag.name <= levels[-1]:
            html.append("</li>")
            levels[-1] = heading.tag.name
        else:
            html.append("<ul>")
            levels.append(heading.tag.name)
        html.append(f'<li><a href="#{escape(heading.tag.get("id"))}">{escape(heading.text)}</a>')
    return "".join(html) + "</li></ul>" * len(levels)
