"""Finding the earlier row that a row may be a changed version of.

Nothing here knows the workspace. The time that it takes grows with the number of rows, not with their square.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pressrun.core.time import Instant

_New = TypeVar("_New")
_Old = TypeVar("_Old")

_COMPARED = 500  # characters of a text
_CANDIDATES = 4  # how many of a row's words are looked up, and how many earlier rows are taken for each
_ALIKE = 0.75  # the share of their triples of letters that two texts have in common
_TYPO = 8  # triples that differ when two letters are swapped
# Unrelated posts often end in the same links and hashtags.
_NOT_WORDS = re.compile(r"https?://\S+|#\w+")
_WORD, _NUMBER = re.compile(r"\w+"), re.compile(r"\d+")


class Version(NamedTuple):
    time: Instant | None  # None in a queue
    text: str


@dataclass(frozen=True, slots=True)
class Pair(Generic[_Old]):
    earlier: _Old
    sure: bool  # it has the row's time, and much the same words


def pair(
    new: Mapping[_New, Version], old: Mapping[_Old, Version], busy: Callable[[], object]
) -> dict[_New, Pair[_Old]]:
    """Pairs one channel's rows, the closest first, so that a row which has moved is not taken for another.

    `busy` is called for each row whose words are looked at, which is the slow part.
    """
    pairing = _Pairing(new, old, busy)
    pairing.equal(lambda version: version if version.time else None, sure=True)
    pairing.equal(lambda version: version.text or None, sure=False)
    pairing.alike(lambda version: version.time, sure=True)
    pairing.alike(lambda version: "anywhere", sure=False)
    pairing.equal(lambda version: version.time, sure=False)
    return pairing.pairs


class _Pairing(Generic[_New, _Old]):
    """Each step pairs rows that are left and have the same `key`. A key of None pairs with nothing."""

    def __init__(
        self, new: Mapping[_New, Version], old: Mapping[_Old, Version], busy: Callable[[], object]
    ) -> None:
        self.pairs: dict[_New, Pair[_Old]] = {}
        self._new, self._old = dict(new), dict(old)
        self._busy = busy

    def equal(self, key: Callable[[Version], Hashable], sure: bool) -> None:
        by_key: dict[Hashable, list[_Old]] = {}
        for earlier, version in reversed(self._old.items()):
            by_key.setdefault(key(version), []).append(earlier)
        by_key.pop(None, None)
        for row, version in list(self._new.items()):
            if found := by_key.get(key(version)):
                self._take(row, found.pop(), sure)

    def alike(self, key: Callable[[Version], Hashable], sure: bool) -> None:
        keys = {key(version) for version in self._new.values()} - {None}
        by_word: dict[Hashable, dict[str, list[_Old]]] = {}
        for earlier, version in reversed(self._old.items()):
            if key(version) in keys:
                self._busy()
                index = by_word.setdefault(key(version), {})
                for word in _search_words(version.text):
                    index.setdefault(word, []).append(earlier)
        for row, version in list(self._new.items()):
            if index := by_word.get(key(version), {}):
                self._busy()
                closest = self._closest(version.text, index)
                if closest is not None and _are_alike(version, self._old[closest]):
                    self._take(row, closest, sure)

    def _closest(self, text: str, index: dict[str, list[_Old]]) -> _Old | None:
        """Of a few rows that have the text's rarest words, the one that differs from it in the fewest."""
        holders = sorted(filter(None, map(index.get, _search_words(text))), key=len)
        candidates = dict.fromkeys(each for found in holders[:_CANDIDATES] for each in self._left(found))
        words = set(text[:_COMPARED].split())
        return min(
            candidates,
            key=lambda each: len(words ^ set(self._old[each].text[:_COMPARED].split())),
            default=None,
        )

    def _left(self, found: list[_Old]) -> Iterator[_Old]:
        """The last few that have no pair yet. The others are dropped, so that none is passed over twice."""
        while found and found[-1] not in self._old:
            found.pop()
        return (each for each in reversed(found[-_CANDIDATES:]) if each in self._old)

    def _take(self, row: _New, earlier: _Old, sure: bool) -> None:
        self.pairs[row] = Pair(earlier, sure)
        del self._new[row], self._old[earlier]


def _words(text: str) -> str:
    return " ".join(_NOT_WORDS.sub("", text[:_COMPARED]).casefold().split())


def _search_words(text: str) -> list[str]:
    """Also its start and its end, for scripts without spaces, and a blank, which finds a text of one word."""
    words = _words(text)
    return list(dict.fromkeys([*words.split(), words[:10], words[-10:], ""]))


def _triples(words: str) -> set[str]:
    padded = f" {words} "
    return {padded[at : at + 3] for at in range(len(words))}


def _are_alike(one: Version, other: Version) -> bool:
    ours, theirs = _words(one.text), _words(other.text)
    is_moved = one.time and other.time and one.time != other.time
    if not (ours and theirs) or (is_moved and _NUMBER.findall(ours) != _NUMBER.findall(theirs)):
        return False  # such as episode 13, a week after episode 12
    fewer, more = sorted((set(_WORD.findall(words)) for words in (ours, theirs)), key=len)
    if fewer and fewer <= more:  # words were only added, or only removed
        return True
    first, second = _triples(ours), _triples(theirs)
    common, total = 2 * len(first & second), len(first) + len(second)
    return common >= _ALIKE * total or total - common <= min(_TYPO, common)
