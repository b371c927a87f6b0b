"""Counting the posts that credits are promised to, without reading each scheduled one."""

from sqlalchemy import Connection, ScalarSelect, bindparam, func, literal_column, select

from pressrun import platforms
from pressrun.core.jsontypes import Json
from pressrun.core.rules import parse_rules
from pressrun.store.bulk import among
from pressrun.store.rows import Condition
from pressrun.store.schema.publishing import AT_REST, IS_CLAIMED, channels, targets, work

_SCHEDULED = "scheduled", "waiting_on_parent"
_IS_SCHEDULED = targets.c.state.in_(_SCHEDULED)
_AT_REST: tuple[Condition, Condition] = (
    targets.c.workspace_id == bindparam("workspace"),
    literal_column(AT_REST),
)


def _count(*conditions: Condition) -> ScalarSelect[int]:
    return select(func.count()).select_from(targets).where(*conditions).scalar_subquery()


# The index alone counts the scheduled, so it cannot tell which of them have their credit reserved.
_WANTING = select(
    _count(*_AT_REST, _IS_SCHEDULED)
    + _count(*_AT_REST, targets.c.state.in_(["verifying", "retrying"]), targets.c.reserved)
    + _count(
        targets.c.id.in_(select(work.c.target_id).where(IS_CLAIMED)),
        targets.c.workspace_id + 0 == bindparam("workspace"),
        targets.c.state == "publishing",
        targets.c.reserved,
    )
)
_WANTING_IN_SLOT = select(targets.c.channel_id, targets.c.reserved).where(
    targets.c.slot_id == bindparam("slot"), _IS_SCHEDULED | targets.c.reserved
)
_EARLIEST = select(func.min(targets.c.post_at)).where(*_AT_REST, targets.c.state == bindparam("state"))
# The channels' index is read from the earliest such post on, which leaves out their history.
_ON_CHANNELS = among(targets.c.channel_id), targets.c.state == bindparam("state"), ~targets.c.reserved
_UNRESERVED = select(
    _count(*_ON_CHANNELS, targets.c.post_at >= _EARLIEST.correlate(None).scalar_subquery())
    + _count(*_ON_CHANNELS, targets.c.post_at.is_(None))
)


def wanting(connection: Connection, workspace_id: int) -> int:
    """How many posts are scheduled, or on their way with a reserved credit."""
    count: int = connection.execute(_WANTING, {"workspace": workspace_id}).scalar_one()
    return count


def wanting_in_slot(connection: Connection, slot_id: int) -> dict[int, bool]:
    """The channels of such posts, each with whether its credit is reserved."""
    return dict(connection.execute(_WANTING_IN_SLOT, {"slot": slot_id}).all())


def is_free(platform: str, settings: Json) -> bool:
    """Pressrun sends nothing to a manual channel or to one's own site, so their posts need no credit."""
    return parse_rules(settings).manual or platforms.get(platform).is_site


def scheduled_for_free(connection: Connection, workspace_id: int) -> int:
    """How many scheduled posts are on free channels, and have no credit reserved."""
    own = select(channels.c.id, channels.c.platform, channels.c.settings).filter_by(workspace_id=workspace_id)
    ids = [id for id, platform, settings in connection.execute(own).all() if is_free(platform, settings)]
    given = {"workspace": workspace_id, "ids": ids}
    return sum(connection.scalar(_UNRESERVED, given | {"state": state}) or 0 for state in _SCHEDULED)
