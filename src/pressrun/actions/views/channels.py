"""Channels as every face shows them."""

from typing import Literal, cast

from typing_extensions import TypedDict

from pressrun.actions.views import iso
from pressrun.actions.views.evergreen import end_of_silence
from pressrun.core.rules import DEFAULTS
from pressrun.platforms.options import LANGUAGE
from pressrun.publishing.counted import why_not_counted
from pressrun.store import channels, readings
from pressrun.store.change import Change
from pressrun.store.records import Channel


class EvergreenView(TypedDict):
    per_week: int
    cooldown: str


class ChannelView(TypedDict):
    id: int
    name: str
    platform: str
    label: str
    blog: bool
    url: str | None
    account: str | None
    same_account_as: list[str]  # the workspace's other channels that post to this account
    options: dict[str, str]
    flagged: str | None  # why it has to be reconnected
    paused: bool  # by itself; its workspace may be too
    held_until: str | None  # the end of a rate limit
    counts_problem: str | None  # why its counts are not read, or why the last reading failed
    lacks_language: bool  # its network takes one, and it has no default for it
    token_expires_at: str | None
    used_this_week: int | None  # of the weekly cap, in the last 7 days
    mode: Literal["auto", "manual"]
    template: str
    utm: dict[str, str]
    release: str
    weekly_cap: int | None
    min_gap: str | None
    quiet_hours: str | None
    posting_times: list[str]
    retry: list[str]
    max_late: str
    timeout: str
    settle: str
    follow_ups: list[str]
    evergreen: EvergreenView | None
    evergreen_silent_until: str | None  # after a restore that may have lost some of its posts
    repeat_templates: list[str]


def channel_views(change: Change, ids: list[int]) -> list[ChannelView]:
    """The channels are of one workspace."""
    found, connection, now = change.load(Channel, ids), change.connection, change.now
    if not found:
        return []
    ends = channels.token_expiries(connection, ids)
    used = channels.posts_in_last_week(connection, [id for id in ids if found[id].rules.weekly_cap], now)
    kinds = {channel.platform for channel in found.values()}
    alike = channels.names_by_account(connection, found[ids[0]].workspace_id, kinds)
    failures = {id: state.problem for id, state in readings.states(connection, ids).items() if state.problem}
    views = []
    for channel in found.values():
        facts = {
            "id": channel.id,
            "name": channel.name,
            "platform": channel.platform,
            "label": channel.adapter.label,
            "blog": channel.adapter.is_blog,
            "url": channel.url or None,
            "account": channel.account.get("name"),
            "same_account_as": [name for name in alike.get(channel.identity, ()) if name != channel.name],
            "options": channel.options,
            "flagged": channel.flagged,
            "paused": channel.paused,
            "held_until": iso(channel.held_until if (channel.held_until or 0) > now else None),
            "counts_problem": why_not_counted(channel) or _failed(failures.get(channel.id)),
            "lacks_language": not channel.rules.manual
            and channel.adapter.has_option(LANGUAGE)
            and LANGUAGE.name not in channel.options,
            "token_expires_at": iso(ends[channel.id]),
            "evergreen_silent_until": iso(end_of_silence(change, channel)),
            "used_this_week": used.get(channel.id),
        }
        views.append(cast(ChannelView, facts | DEFAULTS | channel.settings))
    return views


def _failed(why: str | None) -> str | None:
    return why and f"The last reading of counts failed, which holds up no post. {why}"
