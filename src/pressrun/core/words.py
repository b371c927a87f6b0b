"""The words of a text, as search compares them: without case and accents."""

import re
import unicodedata
from typing import NamedTuple

from pressrun.core.errors import BadInput

LONGEST_QUERY = 200

_SHORTEST_START = 3  # a shorter word in a query finds only itself, as too many begin with it
_LONGEST = 40  # the rest of a word is not compared
_PIECE = 4  # characters

# The accents of Latin, Greek and Cyrillic, the vowel points of Hebrew and Arabic, and what is invisible.
# Other scripts' marks are letters in their own right.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\u00ad\u200b-\u200d\ufe0e\ufe0f]"
)
_UNDIVIDED = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
_IS_UNDIVIDED = re.compile(f"[{''.join(_UNDIVIDED)}]")
_EMOJI = "\u231a-\u23fa\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55\U0001f004-\U0001faff"
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese. Korean joins its particles to the word.
_SCRIPTS = (
    "\u0e00-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
_UNSPACED = _SCRIPTS + _EMOJI
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are no letters to a regular expression
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(f"[\\w{_INDIC}]+")
_JOINER = re.compile("['\u2019-]")
_JOINED = re.compile(rf"\b\w+(?:{_JOINER.pattern}\w+)+")


class Term(NamedTuple):
    """What a query asks of one word."""

    start: str
    is_whole: bool  # nothing may follow


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _IS_UNDIVIDED.sub(lambda found: _UNDIVIDED[found[0]], plain))


def _split(text: str) -> tuple[list[str], list[str]]:
    """The words, and the runs of a script that has no spaces between its words."""
    text = fold(text).replace("_", " ")
    runs = _UNSPACED_RUN.findall(text)
    return _WORD.findall(_UNSPACED_RUN.sub(" ", text) if runs else text), runs


def words_of(text: str) -> list[str]:
    """Each once. Where there are no spaces, a word may begin at any character, so a piece begins at each."""
    # People type "valentines" and "email" for Valentine's and e-mail, so such a word also counts as one.
    words, runs = _split(f"{text} {_JOINER.sub('', ' '.join(_JOINED.findall(text)))}")
    pieces = [run[at : at + _PIECE] for run in runs for at in range(len(run))]
    return list(dict.fromkeys([*(word[:_LONGEST] for word in words), *pieces]))


def as_typed(query: str) -> list[str]:
    """Its words, to be found within a text. Quotation marks around them are not meant to be found."""
    return [word.strip("\"'\u2018\u2019“”„«»") or word for word in query.split()]


def terms_of(query: str) -> list[Term]:
    """A text matches if each of these begins one of its words."""
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"A search has at most {LONGEST_QUERY} characters.")
    words, runs = _split(query)
    terms = [Term(word[:_LONGEST], len(word) < _SHORTEST_START) for word in words]
    for run in runs:
        last = max(len(run) - _PIECE, 0)
        starts = [*range(0, last, _PIECE - 1), last]
        terms += [Term(run[at : at + _PIECE], len(run) >= _PIECE) for at in starts]
    return list(dict.fromkeys(terms))
