"""Which articles may be repeated, and taking back the repeats that may no longer go."""

from collections.abc import Collection, Iterable
from itertools import pairwise

from pressrun.core.machines import SLOT
from pressrun.core.rules import Rules
from pressrun.core.time import DAY, Instant
from pressrun.publishing import credits
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.store import chores, long_changes
from pressrun.store import repeats as stored
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target, Workspace
from pressrun.store.repeats import Candidate, Post


def why_not(candidate: Candidate, at: Instant) -> str | None:
    """Why the channel does not repeat it at that time."""
    article = candidate.article
    if article.withdrawn:
        return "its article was withdrawn"
    if article.link == "gone":
        return "its article is gone"
    if article.excluded:
        return "its article is kept out of repeats"
    if article.repeat_until and at >= article.repeat_until:
        return "its article's end date comes first"
    if not (candidate.slot_id or article.imported is not None):
        return "its article has never been shared or imported"
    if candidate.withdrawn:
        return "a post of its article was withdrawn"
    return "its article's posts have expired" if at > (candidate.expires_at or at) else None


def crowds_follow_up(rules: Rules, posts: Iterable[Post], at: Instant) -> bool:
    """Whether one of the article's other posts is too near. Of two repeats, the later one gives way."""
    steps = (later - earlier for earlier, later in pairwise((0, *rules.follow_ups)))
    distance = min(DAY, min(steps) // 2)
    return any(abs(at - p.at) < distance for p in posts if p.at and not (p.repeat and p.at > at))


def _barred(change: Change, targets: Collection[Target]) -> dict[Target, str]:
    """Those of these waiting repeats that may no longer go, and why."""
    owners, found = change.load(Slot, [target.slot_id for target in targets]), {}
    for channel in change.load(Channel, {target.channel_id for target in targets}).values():
        ids = {t: owners[t.slot_id].article_id for t in targets if t.channel_id == channel.id}
        articles = change.load(Article, filter(None, ids.values()))
        candidates = stored.candidates(change.connection, channel.workspace_id, channel.id, articles)
        for id, article in articles.items():
            candidates[id].article = article  # with the edits that are not written yet
        for target, article_id in ids.items():
            if why := _why_barred(target, channel.rules, candidates.get(article_id or 0), change.now):
                found[target] = why
    return found


def _why_barred(target: Target, rules: Rules, candidate: Candidate | None, now: Instant) -> str | None:
    evergreen = rules.evergreen if target.repeat == "evergreen" else None
    if not (evergreen or (target.repeat == "follow_up" and rules.follow_ups)):
        return "such repeats are turned off"
    if candidate is None:  # a person has made something else of it
        return None
    at, others = max(target.post_at or 0, now), [post for post in candidate.posts if post.id != target.id]
    if why := why_not(candidate, at):
        return why
    if evergreen and any(abs(at - post.at) < evergreen.cooldown for post in others if post.at):
        return "its article has another post here within the cooldown"
    if not evergreen and crowds_follow_up(rules, others, at):
        return "its article has another post here at about the same time"
    return None


def has_credit(change: Change, channel: Channel, *, apart_from: int = 0) -> bool:
    """Whether a repeat there needs no credit, or finds one once other slots' scheduled posts have theirs."""
    workspace = change.get(Workspace, channel.workspace_id)
    if not workspace.metered or credits.is_free(channel) or credits.spare(change, workspace) > 0:
        return True
    return workspace.balance - workspace.reserved > credits.promised(change, workspace, apart_from)


def stops(change: Change, target: Target) -> bool:
    """Whether a post that is due is a repeat that may not go. If so it is dropped, with no alert."""
    if not target.repeat or target.parts:
        return False
    channel = change.get(Channel, target.channel_id)
    if why := _barred(change, [target]).get(target):
        drop(change, target, why)
    elif not (target.out or has_credit(change, channel, apart_from=target.slot_id)):
        credits.give_way(change, target)
        drop(change, target, "other posts need the credits that are left")
    return target.state == "cancelled"


def drop(change: Change, target: Target, why: str) -> None:
    Lifecycle(change).cancel(target, why)
    slot = change.get(Slot, target.slot_id)
    is_alone = all(other.state == "cancelled" for other in change.family(slot.id))
    if is_alone and SLOT.allows(slot.status, "cancelled"):
        change.move(slot, "cancelled", why)


def _take_back(change: Change, target: Target, why: str) -> None:
    """Drop it as if it had never been made, so that its time and its article are free again."""
    drop(change, target, why)
    slot = change.get(Slot, target.slot_id)
    if slot.status == "cancelled" and not (target.out or target.work.doubt):
        if _is_untouched(slot):
            change.edit(slot, deleted=True)
        with long_changes.final_writes(change.connection):
            stored.forget(change.connection, target.channel_id, target.id)


def _is_untouched(slot: Slot) -> bool:
    return slot.version == 1 and not (slot.review and slot.approved_at)


def waiting(change: Change, workspace_id: int, **columns: int) -> list[Target]:
    """A thread that has begun goes on."""
    found = change.load(Target, stored.waiting(change.connection, workspace_id, **columns)).values()
    return [target for target in found if not target.parts]


def take_back_barred(change: Change, workspace_id: int, **columns: int) -> None:
    """Those of a `channel_id` or an `article_id` that may no longer go."""
    for target, why in _barred(change, waiting(change, workspace_id, **columns)).items():
        # One that has given way may be barred only at its new time. It would be made anew on every run.
        has_moved = (target.post_at or 0) > (change.get(Slot, target.slot_id).scheduled_at or 0)
        (drop if has_moved else _take_back)(change, target, why)


def channel_changed(change: Change, channel: Channel, before: Rules | None = None) -> None:
    """Repeats are made anew by the new settings, apart from those that a person has edited or approved."""
    rules = channel.rules
    if before and before.repeats:
        changed = {
            "follow_up": rules.follow_ups != before.follow_ups,
            "evergreen": (rules.evergreen, rules.posting_times) != (before.evergreen, before.posting_times),
            None: rules.repeat_templates != before.repeat_templates,
        }
        targets = waiting(change, channel.workspace_id, channel_id=channel.id)
        barred = _barred(change, targets)
        for target in targets:
            is_outdated = changed[target.repeat] or changed[None]
            if why := barred.get(target):
                _take_back(change, target, why)
            elif is_outdated and _is_untouched(change.get(Slot, target.slot_id)):
                _take_back(change, target, "its channel's settings have changed")
    if rules.repeats:
        chores.schedule(
            change.connection, chores.Key(stored.CHORE, channel.id, channel.workspace_id), change.now
        )
