"""Small text rules that several networks share."""

import re
import unicodedata
from urllib.parse import quote, urlencode

import regex

_GRAPHEME = regex.compile(r"\X")
_FLAG = regex.compile(r"\p{Regional_Indicator}{2}")
_MANY_MARKS = regex.compile(r"\p{M}{30}\K")  # no language puts more on one letter (Unicode annex 15)
_ANY_LINK = r"(?=\S*\.)\S+?"


def graphemes(text: str) -> int:
    if text.isascii():
        return len(text) - text.count("\r\n")
    # `\X` is quadratic in a run of flags, so each flag first becomes a plain emoji.
    return len(_GRAPHEME.findall(_FLAG.sub("\U0001f3f3", text)))


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def composed(text: str) -> str:
    """The text in Unicode's form NFC. Sorting a run of accents is quadratic, so a long one goes in pieces."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFC", piece) for piece in _MANY_MARKS.split(text))


def fold(text: str) -> str:
    """For comparing what was sent with what came back: networks normalise Unicode and white space."""
    # One may also drop the word joiner that keeps a title's @ or # plain.
    return " ".join(composed(text).replace("\u2060", "").split())


def same_around(short_link: re.Pattern[str], seen: str, sent: str) -> bool:
    """Whether the texts agree, where each of the network's short links in `seen` may stand for any link."""
    pieces = short_link.split(seen)
    if len(pieces) == 1:
        return seen == sent
    first, *middle, last = map(re.escape, pieces)
    # Each link ends as early as it can, for good: trying every other end is exponential, and finds no more.
    pattern = first + "".join(f"(?>{_ANY_LINK}{piece})" for piece in middle) + _ANY_LINK + last
    return bool(re.fullmatch(pattern, sent))


def link(base: str, **params: str) -> str:
    """A composer link. Empty parameters are left out, and a space is %20, which every composer reads."""
    query = urlencode({name: value for name, value in params.items() if value}, quote_via=quote)
    return base + ("&" if "?" in base else "?") + query
