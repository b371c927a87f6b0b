"""What a person can do with one target, or with all the failed ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Literal

from typing_extensions import TypedDict

from pressrun.actions import permissions
from pressrun.actions.caller import Caller
from pressrun.actions.views import TargetView, target_view, target_views
from pressrun.actions.views.find import matching
from pressrun.core import reasons
from pressrun.core.errors import UNDECIDED, BadInput, Code, IllegalMove
from pressrun.core.machines import APPROVED
from pressrun.core.plurals import counted, listed
from pressrun.core.reasons import Delay
from pressrun.core.time import Instant, parse_duration
from pressrun.core.wallclock import show
from pressrun.publishing import doubts, planner, shifting
from pressrun.publishing.lifecycle import Lifecycle, refuse_in_flight
from pressrun.publishing.saving.content import future_time
from pressrun.store.change import Change
from pressrun.store.lists import targets
from pressrun.store.records import Channel, Slot, Target, Workspace

MAX_REPLAY = 10_000
SHOWN = 100

NewTime = Instant | Literal["queue"] | None

# What a person risks with a replay that names one of the codes which are otherwise left out.
_RISKS: dict[Code | None, str] = {
    Code.PUBLISH_INTERRUPTED: "Any of these that is live already will be posted a second time.",
    Code.REMOTE_CHANGED: "Someone changed these on the blog. Replaying publishes Pressrun's version.",
}


class Outgoing(TypedDict):
    """What an action sends, or would: how many, and the first hundred."""

    count: int
    items: list[TargetView]


class Replay(Outgoing):
    undecided: int  # how many more match, but are left out because they may be live
    warnings: list[str]  # what to know before confirming


def _act(caller: Caller, id: int, action: str, act: Callable[[Lifecycle, Target], None]) -> TargetView:
    with caller.change() as change:
        target = caller.find(change, Target, id)
        permissions.require_for_target(caller, action, target)
        if (action, target.state) != ("cancel", "verifying"):
            refuse_in_flight([target])
        if action not in permissions.target_actions(caller, target):
            raise IllegalMove(f"Cannot {action} a target that is {target.state}.")
        _raise_versions(change, [target])
        act(Lifecycle(change), target)
        return target_view(caller, change, target)


def _raise_versions(change: Change, changed: Iterable[Target]) -> None:
    """So that an edit form which was opened before notices the change."""
    for slot in change.load(Slot, [target.slot_id for target in changed]).values():
        change.edit(slot, version=slot.version + 1)


def retry(caller: Caller, id: int) -> TargetView:
    """It is looked up first if it may be out. After PUBLISH_INTERRUPTED this means "send it again"."""
    return _act(
        caller, id, "retry", lambda life, target: life.retry([target], "a person retried it", waive=True)
    )


def confirm(caller: Caller, id: int, url: str | None = None) -> TargetView:
    """It is live: a manual post is done, or a failed one did go out."""

    def act(life: Lifecycle, target: Target) -> None:
        shown = doubts.shown(target)
        address = url or (shown.url if shown and target.parent else None)
        if target.parent and not address:
            raise BadInput("url: give the article's address, which its social posts will link to.")
        life.confirm(target, address)

    return _act(caller, id, "confirm", act)


def cancel(caller: Caller, id: int) -> TargetView:
    """Skip it. Skipping the article, or the last post left, cancels the slot, and a redraft undoes that."""

    def act(life: Lifecycle, target: Target) -> None:
        life.cancel(target)
        if any(other.state != "cancelled" for other in life.change.family(target.slot_id)):
            life.change.edit(target, skipped=not target.parent)

    return _act(caller, id, "cancel", act)


def reschedule(caller: Caller, id: int, when: str) -> TargetView:
    """A new time, "now" or "queue". The approval stands, and the channel's rules still apply."""

    def act(life: Lifecycle, target: Target) -> None:
        change = life.change
        slot, zone = change.get(Slot, target.slot_id), caller.workspace(change).zone
        if when.lower() == "now" and slot.status not in APPROVED:
            step = "Submit" if slot.status == "draft" else "Approve"
            raise BadInput(f"Nothing in this slot goes out before it is approved. {step} the slot first.")
        at: NewTime = "queue" if when.lower() == "queue" else future_time(when, zone, change.now)
        set_times(change, slot, {target: at})

    return _act(caller, id, "reschedule", act)


def set_times(change: Change, slot: Slot, times: Mapping[Target, NewTime]) -> None:
    """Give some of a slot's unsent posts new times, or refuse. A share with None follows its article."""
    life, zone = Lifecycle(change), change.get(Workspace, slot.workspace_id).zone
    others = {target: target.post_at for target in shifting.waiting(change, slot) if target not in times}
    for target, at in times.items():
        life.unschedule(target, "rescheduled")
        if at == "queue":
            planner.queue(change, target)
        else:
            planner.set_time(change, target, at)
    channels = change.load(Channel, [target.channel_id for target in times])
    names = listed([channel.name for channel in channels.values()])
    change.journal.edited(slot.workspace_id, slot.id, f"Rescheduled the post on {names}")
    life.release_all(slot)
    change.run_deferred()
    for target in times:
        name, delays = channels[target.channel_id].name, reasons.delays_of(target.reason)
        if Delay.ARTICLE in delays:
            article_at = show(slot.expected_at or change.family(slot.id)[0].post_at or 0, zone)
            raise BadInput(f"The post cannot go before its article, which is planned for {article_at}.")
        if slot.expires_at and (target.post_at or 0) > slot.expires_at:
            cause = f"The rules of {name} would put the post" if delays - {Delay.TOO_LATE} else "That is"
            raise BadInput(f"{cause} after the slot expires, on {show(slot.expires_at, zone)}.")
    for target, before in others.items():
        if slot.expires_at and (before or 0) <= slot.expires_at < (target.post_at or 0):
            name, end = change.get(Channel, target.channel_id).name, show(slot.expires_at, zone)
            raise BadInput(f"The post on {name} would follow its article too late: it expires on {end}.")


def replay(
    caller: Caller,
    *,
    code: Code | None = None,
    channel: str | None = None,
    within: str | None = None,
    ids: list[int] | None = None,
    confirm: bool = False,
) -> Replay:
    """Retry failed targets by code, channel and age. Without `confirm`, only shows what would go out.

    Those that may be live are left out. Asking for their code by name is the answer "send it again".
    """
    caller.require("manage posts")
    with caller.change() if confirm else caller.look() as change:
        since = change.now - parse_duration(within) if within else None
        failed = replace(matching(caller, change, state="failed", channel=channel, since=since), ids=ids)
        undecided = 0 if code else targets.count(change, replace(failed, codes=UNDECIDED))
        wanted = replace(failed, codes={code} if code else set(Code) - UNDECIDED, unexpired=True)
        found = list(targets.first(change, wanted, MAX_REPLAY))
        warnings = _warnings(change, wanted, code) if found else []
        if confirm:
            replayed = change.load(Target, found).values()
            _raise_versions(change, replayed)
            Lifecycle(change).retry(replayed, "a person replayed it", waive=True)
        items = target_views(caller, change, found[:SHOWN])
        return {"count": len(found), "items": items, "undecided": undecided, "warnings": warnings}


def _warnings(change: Change, replayed: targets.Filter, code: Code | None) -> list[str]:
    warnings = [_RISKS[code]] if code in _RISKS else []
    if held := targets.count(change, replace(replayed, flagged=True)):
        posts, their = ("1 post", "its") if held == 1 else (f"{held:,} posts", "their")
        warnings.append(f"{posts} cannot go out until {their} channel is reconnected.")
    if paused := targets.count(change, replayed) - targets.count(change, replace(replayed, unpaused=True)):
        warnings.append(f"{counted(paused, 'post')} cannot go out until a paused channel is resumed.")
    return warnings
