"""A number with its noun, and several names in a sentence."""

from collections.abc import Sequence

_NAMED = 4


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], count: int | None = None) -> str:
    """The first few names, and how many more there are. `count` is of all, if only some are given."""
    named = list(names[:_NAMED])
    if rest := (count or len(names)) - len(named):
        named.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
