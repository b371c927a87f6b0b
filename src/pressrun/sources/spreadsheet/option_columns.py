"""Columns for the options of posts, such as Content warning, or Poll (mastodon) for one channel alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from pressrun import platforms
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.languages import parse_language
from pressrun.platforms.options import LANGUAGE, WARNING, Option, written
from pressrun.sources.spreadsheet import cells
from pressrun.sources.spreadsheet.headings import letters, platform_of

_FOR_ONE = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
_BETWEEN_WORDS = re.compile(r"[\s:_/–—-]+")
_WARNINGS = ("Content warnings", "Trigger warning", "Spoiler text", "Spoiler", "CW")
_WEEK = re.compile(r"(?is)(?:[ck]?w|wk|week|[\d\s.,'/–-])+|(?:[ck]?w|wk|week)[\s.]*\d.*")


class OptionColumn(NamedTuple):
    heading: str
    option: Option
    only: str  # the channel or the network that it is for, if not for all of the row's

    def is_for(self, channel: str, platform: str) -> bool:
        if not self.only:
            return not platforms.get(platform).is_blog
        return self.only.casefold() == channel.casefold() or platform_of(self.only) == platform

    @property
    def rank(self) -> int:
        """A column for one channel goes before one for its network, and that before one for all."""
        return 0 if not self.only else 1 if platform_of(self.only) else 2


@cache
def _known() -> dict[str, Option]:
    declared = (option for name in platforms.OFFERED for option in platforms.get(name).post_options)
    known = {letters(heading): option for option in declared for heading in (option.name, option.label)}
    return known | dict.fromkeys(map(letters, _WARNINGS), WARNING) | {"lang": LANGUAGE}


def column_of(heading: str, texts: Sequence[str]) -> OptionColumn | None:
    """`texts` are the column's filled cells."""
    for name, only in _readings(heading[:200]):
        if (option := _known().get(letters(name))) and not _means_otherwise(letters(name), texts):
            return OptionColumn(heading, option, only.strip())
    return None


def _means_otherwise(name: str, texts: Sequence[str]) -> bool:
    """In a content calendar CW is as often the calendar week, and in German Lang is the long version."""
    said = [text for text in texts if not cells.NOTHING.fullmatch(text)]
    if name == "cw":
        return sum(bool(_WEEK.fullmatch(text[:40])) for text in said) * 2 > len(said)
    return name == "lang" and bool(said) and not any(map(_is_language, said))


def _is_language(text: str) -> bool:
    try:
        return bool(parse_language(text))
    except BadInput:
        return False


def _readings(heading: str) -> Iterator[tuple[str, str]]:
    """Each option's name that it may hold, with whom that is for. A network needs no brackets."""
    if found := _FOR_ONE.fullmatch(heading):
        yield found[1], found[2]
        return
    yield heading, ""
    for gap in _BETWEEN_WORDS.finditer(heading):
        before, after = heading[: gap.start()], heading[gap.end() :]
        yield from ((name, only) for name, only in [(before, after), (after, before)] if platform_of(only))


def by_channel(filled: Mapping[OptionColumn, str], platform_by_channel: Mapping[str, str]) -> dict[str, Json]:
    """What a row's cells give each of its channels. A blog takes only the columns that name it."""
    given: dict[str, Json] = {channel: {} for channel in platform_by_channel}
    for column, text in sorted(filled.items(), key=lambda cell: cell[0].rank):
        option, answer = column.option, cells.yes_or_no(text)
        channels = [name for name, platform in platform_by_channel.items() if column.is_for(name, platform)]
        if option == WARNING and answer is not None:
            if answer:
                raise BadInput(f"{column.heading}: write the warning that readers are to see, not {text!r}.")
            for channel in channels:
                given[channel].pop(option.name, None)
            continue
        value = written(answer) if option.kind == "flag" and answer is not None else text
        if column.only and not (channels or (platform_of(column.only) and _changes_nothing(option, value))):
            raise BadInput(f"{column.heading}: {column.only!r} is not among the row's channels.")
        for channel in channels:
            adapter = platforms.get(platform_by_channel[channel])
            if adapter.has_option(option):
                given[channel][option.name] = value.replace("\n", "|" if option.kind == "list" else " ")
            elif not _changes_nothing(option, value):
                raise BadInput(
                    f"{column.heading}: {channel} is on {adapter.label}, which has no such option. "
                    f"For one channel alone, call the column “{option.label} (its name)”."
                )
    return given


def _changes_nothing(option: Option, value: str) -> bool:
    """Whether a network without the option does as the cell says. One that takes no language detects it."""
    return option.name == LANGUAGE.name or value.casefold() == written(option.default)
