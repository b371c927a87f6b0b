"""Finding slots by their words, labels, channels, status and time."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from pressrun.actions.caller import Caller
from pressrun.core.inputs import check_choice
from pressrun.core.machines import SLOT, Status
from pressrun.core.time import Instant
from pressrun.core.words import terms_of
from pressrun.publishing.directory import Directory
from pressrun.store import articles
from pressrun.store.change import Change
from pressrun.store.lists import found, slots


@dataclass(frozen=True, kw_only=True)
class SlotFilter:
    """What is left out does not matter."""

    q: str | None = None
    label: str | None = None
    channel: str | None = None
    status: Status | None = None
    since: Instant | None = None
    until: Instant | None = None

    @property
    def is_search(self) -> bool:
        """Whether it asks for more than a status."""
        return any(value not in (None, "") for value in vars(replace(self, status=None)).values())


def to_search(caller: Caller, change: Change, wanted: SlotFilter) -> found.Search:
    check_choice(wanted.status, SLOT.moves, "status")
    return found.Search(
        caller.workspace_id,
        terms_of(wanted.q) if wanted.q and wanted.q.strip() else None,
        wanted.label,
        Directory(change, caller.workspace_id)[wanted.channel].id if wanted.channel else None,
        wanted.status,
        wanted.since,
        wanted.until,
        _at_address(caller, change, (wanted.q or "").strip()),
    )


def _at_address(caller: Caller, change: Change, typed: str) -> list[int]:
    """A blog gives an article its address only as it publishes, so that is not among the slot's words."""
    if re.fullmatch(r"https?://\S+", typed) and typed.isprintable():
        with suppress(ValueError):
            return articles.slot_ids_at(change.connection, caller.workspace_id, [typed])
    return []


def page(
    caller: Caller, change: Change, wanted: SlotFilter, cursor: str | None, limit: int
) -> tuple[list[int], str | None]:
    """One page of ids, and the next cursor. A search has the latest time first, and a list the newest id."""
    search = to_search(caller, change, wanted)
    if wanted.is_search:
        return found.page(change.connection, search, cursor, limit)
    return slots.page(change.connection, caller.workspace_id, wanted.status, cursor, limit)


def labels(caller: Caller) -> list[str]:
    """Those that the workspace's slots have, in alphabetical order."""
    with caller.app.database.read() as connection:
        return sorted(found.labels(connection, caller.workspace_id), key=str.casefold)
