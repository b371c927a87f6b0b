"""Columns for the options of posts, such as Content warning, or Poll (mastodon) for one channel alone."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from pressrun import platforms
from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.platforms.options import LANGUAGE, Option, written
from pressrun.sources.spreadsheet import cells
from pressrun.sources.spreadsheet.headings import letters, platform_of

_FOR_ONE = re.compile(r"(.+?)\s*\((.+)\)")


class OptionColumn(NamedTuple):
    heading: str
    option: Option
    only: str  # the channel or the network that it is for, if not for all of the row's

    def is_for(self, channel: str, platform: str) -> bool:
        return self.only.casefold() in ("", channel.casefold()) or platform_of(self.only) == platform


@cache
def _known() -> dict[str, Option]:
    declared = (option for name in platforms.OFFERED for option in platforms.get(name).post_options)
    return {letters(heading): option for option in declared for heading in (option.name, option.label)}


def column_of(heading: str) -> OptionColumn | None:
    name, only = found.groups() if (found := _FOR_ONE.fullmatch(heading)) else (heading, "")
    option = _known().get(letters(name))
    return OptionColumn(heading, option, only.strip()) if option else None


def by_channel(filled: Mapping[OptionColumn, str], platform_by_channel: Mapping[str, str]) -> dict[str, Json]:
    """What a row's cells give each of its channels. A column for one channel goes before one for all."""
    given: dict[str, Json] = {channel: {} for channel in platform_by_channel}
    for column, text in sorted(filled.items(), key=lambda cell: bool(cell[0].only)):
        option = column.option
        is_known = option.kind == "flag" and (answer := cells.yes_or_no(text)) is not None
        value = written(bool(answer)) if is_known else text
        channels = [name for name, platform in platform_by_channel.items() if column.is_for(name, platform)]
        if column.only and not channels:
            raise BadInput(f"{column.heading}: {column.only!r} is not among the row's channels.")
        for channel in channels:
            adapter = platforms.get(platform_by_channel[channel])
            if any(each.name == option.name for each in adapter.post_options):
                given[channel][option.name] = value.replace("\n", "|" if option.kind == "list" else " ")
            elif column.only or not _changes_nothing(option, value):
                raise BadInput(
                    f"{column.heading}: {channel} is on {adapter.label}, which has no such option. "
                    f"For one channel alone, call the column “{option.label} (its name)”."
                )
    return given


def _changes_nothing(option: Option, value: str) -> bool:
    """Whether a network without the option does as the cell says. One that takes no language detects it."""
    return option.name == LANGUAGE.name or value.casefold() == written(option.default)
