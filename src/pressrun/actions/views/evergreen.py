"""Where a restore keeps evergreen silent, for the pages on which its posts would be missed."""

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.core.repeats import silent_until
from pressrun.core.time import Instant, to_iso
from pressrun.store import repeats
from pressrun.store.change import Change
from pressrun.store.records import Channel, Workspace


class Silence(TypedDict):
    channels: list[str]
    first_end: str
    last_end: str


def end_of_silence(change: Change, channel: Channel) -> Instant | None:
    if not (setting := channel.rules.evergreen):
        return None
    end = silent_until(setting, change.get(Workspace, channel.workspace_id).lost_times)
    return end if end > change.now else None


def silence(caller: Caller) -> Silence | None:
    with caller.look() as change:
        if not caller.workspace(change).lost_times:
            return None
        repeating = repeats.repeating(change.connection, caller.workspace_id)
        ends = {channel.name: end for channel in repeating if (end := end_of_silence(change, channel))}
    if not ends:
        return None
    first, last = min(ends.values()), max(ends.values())
    return {"channels": sorted(ends), "first_end": to_iso(first), "last_end": to_iso(last)}
