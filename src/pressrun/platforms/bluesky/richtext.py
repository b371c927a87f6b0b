"""Bluesky reads nothing into a text: each link, tag and mention needs a facet that points at its bytes."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import regex

from pressrun.core.jsontypes import Json
from pressrun.core.links import trimmed
from pressrun.platforms.text import graphemes

LIMIT = 300
BYTES = 3000

_SCHEME = r"(?i:https?://)"
_ENTITY = regex.compile(
    rf"""(?P<link>(?<![A-Za-z0-9]){_SCHEME}\w[^\s<>"“”‘’«»「」（）。、，！？]*)"""
    rf"|(?P<tag>(?<!\S)[#＃](?!\ufe0f)(?:(?!{_SCHEME})[^\s\u200b\u2060])+(?<!\p{{P}}))"
    r"|(?P<mention>(?<![^\s(])@(?:[A-Za-z0-9-]++\.)+[A-Za-z][A-Za-z0-9-]*+(?![\w@]))"
)
_WORDY = regex.compile(r"[^\d\p{P}]")
_ADDRESS = regex.compile(r"\w+://([^/?#]*)/?(.*)")


class Piece(NamedTuple):
    text: str
    kind: Literal["plain", "link", "tag", "mention"] = "plain"
    value: str = ""  # the address, tag or handle


def lay_out(text: str, url: str = "") -> list[Piece]:
    """The text in pieces, with link labels shortened only if it would not fit otherwise.

    `url` is known to be an address, even if it ends in punctuation.
    """
    whole = pieces = list(_pieces(text, url))
    for kept in (14, 0):
        shown = plain(pieces)
        if graphemes(shown) <= LIMIT and len(shown.encode()) <= BYTES:
            break
        pieces = [p._replace(text=_label(p.value, kept)) if p.kind == "link" else p for p in whole]
    return pieces


def plain(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def handles(text: str) -> set[str]:
    return {piece.value for piece in _pieces(text) if piece.kind == "mention"} if "@" in text else set()


def facets(pieces: list[Piece], dids: Mapping[str, str]) -> list[Json]:
    found, end = [], 0
    for text, kind, value in pieces:
        start, end = end, end + len(text.encode())
        if target := dids.get(value) if kind == "mention" else value:
            field = {"link": "uri", "tag": "tag", "mention": "did"}[kind]
            feature = {"$type": f"app.bsky.richtext.facet#{kind}", field: target}
            found.append({"index": {"byteStart": start, "byteEnd": end}, "features": [feature]})
    return found


def _pieces(text: str, url: str = "") -> Iterator[Piece]:
    end = 0
    for match in _ENTITY.finditer(text):
        written = match[0]
        if match["link"]:
            address = max(trimmed(written), url if written.startswith(url) else "", key=len)
            piece = Piece(address, "link", address)
        elif match["mention"]:
            piece = Piece(written, "mention", written[1:].lower())
        elif _WORDY.search(tag := written[1:]) and graphemes(tag) <= 64 and len(tag.encode()) <= 640:
            piece = Piece(written, "tag", tag)
        else:
            continue
        yield Piece(text[end : match.start()])
        yield piece
        end = match.start() + len(piece.text)
    yield Piece(text[end:])


def _label(address: str, kept: int) -> str:
    # The host stays whole: Bluesky warns readers about a label that names another.
    host, rest = _ADDRESS.findall(address)[0]
    if len(rest) > kept + 1:
        rest = rest[:kept] + "…"
    return f"{host}/{rest}" if rest else str(host)
