"""A post's text as its network shows it: links and tags picked out, and cut where the feed says "more"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import regex

from pressrun.core.links import LINK, trimmed
from pressrun.platforms.layouts import Cut, Layout

_LINE = 50  # characters, on a phone
_LINK_AT_MOST = 23  # characters that a link counts toward a cut, since those who cut also shorten links
_SHORT_LINK = 30
_TAG = regex.compile(r"(?<![\w/&@#])([#＃]\d*[^\W\d]\w*|@\w(?:[\w.@-]*\w)?)")
_CHARACTER = regex.compile(r"\X")  # as a reader counts them, so that an emoji is one
_UNIT = regex.compile(r"[\p{L}\p{N}\p{P}\p{M}]{1,20}(?=\s|$)|\X")  # a short word, or else one character


class Piece(NamedTuple):
    text: str
    kind: Literal["plain", "link", "tag"] = "plain"
    address: str = ""


def pieces_of(text: str, layout: Layout, article_link: str) -> list[Piece]:
    if layout.links == "fitted":
        from pressrun.platforms.bluesky import richtext

        return [
            Piece(shown, "link", value)
            if kind == "link"
            else Piece(shown, "plain" if kind == "plain" else "tag")
            for shown, kind, value in richtext.lay_out(text, article_link)
        ]
    pieces: list[Piece] = []
    end = 0
    for found in LINK.finditer(text):
        address = trimmed(found[0])
        pieces += _tagged(text[end : found.start()], layout)
        pieces.append(Piece(_label(address, layout), "plain" if layout.links == "text" else "link", address))
        end = found.start() + len(address)
    return [*pieces, *_tagged(text[end:], layout)]


def _tagged(text: str, layout: Layout) -> Iterator[Piece]:
    for number, part in enumerate(_TAG.split(text) if layout.tags else [text]):
        if part:
            yield Piece(part, "tag" if number % 2 else "plain")


def _label(address: str, layout: Layout) -> str:
    if layout.links != "short":
        return address
    label = re.sub(r"(?i)^https?://(www\.)?", "", address)
    return label if len(label) <= _SHORT_LINK else label[:_SHORT_LINK] + "…"


def split_at(cut: Cut | None, pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """What the feed shows, and the rest. No link, tag or short word is cut in two."""
    if cut is None:
        return pieces, []
    characters, lines, column = 0, 1, 0
    for number, piece in enumerate(pieces):
        offset = 0
        units = (unit[0] for unit in _UNIT.finditer(piece.text)) if piece.kind == "plain" else [piece.text]
        for unit in units:
            length = len(_CHARACTER.findall(unit))
            length = min(length, _LINK_AT_MOST) if piece.kind == "link" else length
            characters, column = characters + length, column + length
            if "\n" in unit:
                lines, column = lines + 1, 0
            elif column > _LINE:
                lines, column = lines + 1, length
            if characters > cut.characters or lines > (cut.lines or lines):
                return _split(pieces, number, offset)
            offset += len(unit)
    return pieces, []


def _split(pieces: list[Piece], number: int, offset: int) -> tuple[list[Piece], list[Piece]]:
    piece = pieces[number]
    start, end = (
        piece._replace(text=piece.text[:offset].rstrip()),
        piece._replace(text=piece.text[offset:].lstrip()),
    )
    return [*pieces[:number], *[start] * bool(start.text)], [*[end] * bool(end.text), *pieces[number + 1 :]]
