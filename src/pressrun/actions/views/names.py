"""Names and titles for menus and links, without loading what they name."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from pressrun import platforms
from pressrun.actions.caller import Caller
from pressrun.app import App
from pressrun.core.jsontypes import Json
from pressrun.platforms import options
from pressrun.publishing.names import slot_title
from pressrun.store import channels
from pressrun.store.lists import slots
from pressrun.store.records import Slot


class ChannelName(TypedDict):
    name: str
    platform: str


class Choice(ChannelName):
    defaults: Json  # for its posts' options


class Title(NamedTuple):
    words: str
    deleted: bool


class Choices(TypedDict):
    items: list[Choice]
    more: bool


def workspace_of(app: App, kind: Literal["slot", "target"], id: int) -> int | None:
    """Which workspace to act in, for an address that names a record alone."""
    with app.database.read() as connection:
        return slots.workspace_of(connection, kind, id)


def channel_choices(
    caller: Caller,
    *,
    blogs: bool | None = None,
    containing: str = "",
    including: Collection[str] = (),
    limit: int = 30,
) -> Choices:
    """The first channels by name, and those `including` names. With `blogs`, only blogs or only others."""
    kinds = [name for name in platforms.OFFERED if blogs is None or platforms.get(name).is_blog == blogs]
    with caller.app.database.read() as connection:
        first = channels.names(connection, caller.workspace_id, kinds, containing=containing, limit=limit + 1)
        named = channels.names(connection, caller.workspace_id, kinds, exactly=including) if including else []
    found = {row.name: row for row in (*first[:limit], *named)}
    items: list[Choice] = [
        {
            "name": name,
            "platform": kind,
            "defaults": options.defaults(platforms.get(kind).post_options, own) or {},
        }
        for name, kind, own in sorted(found.values(), key=lambda row: row.name.casefold())
    ]
    return {"items": items, "more": len(first) > limit}


def channels_of(caller: Caller, target_ids: Collection[int]) -> dict[int, ChannelName]:
    """The channel of each target, also of one that was deleted."""
    with caller.app.database.read() as connection:
        found = channels.names_by_target(connection, caller.workspace_id, target_ids)
    return {id: {"name": name, "platform": platform} for id, (name, platform) in found.items()}


def titles_of(app: App, slot_ids: Collection[int]) -> dict[int, Title]:
    """The title of each slot, also of one that was deleted. Give only ids that the caller may see."""
    with app.look() as change:
        erased = slots.titles_of_erased(change.connection, slot_ids)
        titles = {id: Title(title, deleted=True) for id, title in erased.items()}
        found = change.load(Slot, slot_ids).values()
        return titles | {slot.id: Title(slot_title(change, slot), slot.deleted) for slot in found}
