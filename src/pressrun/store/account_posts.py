"""The targets that may own a post on one account, whichever channel or workspace they belong to."""

from sqlalchemy import Connection, or_, select

from pressrun.core.time import Instant
from pressrun.store.bulk import among
from pressrun.store.records import Channel, Target
from pressrun.store.schema.publishing import channels, targets


def channels_of(connection: Connection, channel: Channel) -> list[int]:
    """Every channel that leads to this channel's account."""
    alike = select(channels.c.id, channels.c.account).where(channels.c.origin == channel.origin)
    return [id for id, account in connection.execute(alike) if account.get("id") == channel.account.get("id")]


def live(connection: Connection, channel_ids: list[int], since: Instant) -> set[str]:
    """The ids and the addresses of the posts that these channels are known to have made."""
    recent = select(targets.c.parts, targets.c.url).where(
        among(targets.c.channel_id, channel_ids), targets.c.post_at > since, targets.c.out
    )
    known = set()
    for parts, url in connection.execute(recent):
        # A post that a person confirmed has no parts, and at most an address.
        known.update([part["id"] for part in parts] if parts else [url] if url else [])
    return known


def unsettled(connection: Connection, channel_ids: list[int], since: Instant, beside: Target) -> list[int]:
    """The other targets that may have a post there whose id is not known."""
    query = select(targets.c.id).where(
        among(targets.c.channel_id, channel_ids),
        targets.c.id != beside.id,
        or_(targets.c.post_at > since, targets.c.post_at.is_(None)),
        or_(targets.c.doubt.is_not(None), targets.c.publish_started_at.is_not(None)),
        or_(targets.c.state != "published", targets.c.parts.is_(None)),
        # After a restore the whole queue is in doubt. Of its later posts, only those with these words count.
        or_(targets.c.out, targets.c.due_at <= beside.claimed_until, targets.c.text == beside.text),
    )
    return list(connection.scalars(query))
