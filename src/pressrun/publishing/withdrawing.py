"""Withdrawing a target: stopping it, settling any doubt about it, and deleting its parts from the last.

The work's `progress` holds the ids of the parts that are `gone`, why the network has `kept` any, and why a
look-up left it `unsure`. Whatever is kept or unsure at the end is left to a person.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pressrun.core.errors import Conflict
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.machines import TARGET
from pressrun.core.time import Instant
from pressrun.platforms.live import Live
from pressrun.publishing import amendments, events
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.store import articles, unsummed
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target

_MAY_BE_OUT = "It may have gone out, so look at the account."


class Left(NamedTuple):
    """Something that only a person can remove."""

    why: str
    url: str | None = None


class Remaining(NamedTuple):
    look_up: bool  # whether its next part went out has to be settled first
    to_delete: list[Live]  # the last part first
    left: Left | None

    @property
    def needs_worker(self) -> bool:
        return self.look_up or bool(self.to_delete)


def is_asked(target: Target) -> bool:
    return amendments.kind_of(target) == "withdraw"


def is_final(target: Target) -> bool:
    """Whether no edit, redraft or retry may send it any more."""
    return target.state in ("published", "withdrawn") or is_asked(target)


def draft_id(target: Target) -> str | None:
    """The blog's id for an article that Pressrun has saved there."""
    return (target.work.progress or {}).get("id") if target.parent else None


def is_in_doubt(target: Target, now: Instant) -> bool:
    """Whether the part that would go next may be out."""
    if target.state == "published" or len(target.parts) > len(target.replies or ()):
        return False
    if draft_id(target):  # the blog may have scheduled it, or a person published it there
        return True
    if not (doubt := target.work.doubt):
        return False
    # A restore puts every unsent post in doubt, also those whose time has yet to come.
    was_due = (target.planned_at or target.post_at or now + 1) <= now
    return target.out or not doubt.other_copy or (doubt.is_restored and was_due)


def may_be_live(target: Target, now: Instant) -> bool:
    """Whether cancelling it is not enough."""
    if target.state in ("withdrawn", "manual_action_required"):
        return False
    return target.state in ("published", "publishing") or bool(target.parts) or is_in_doubt(target, now)


def takes_all(family: Sequence[Target]) -> bool:
    """Whether the slot ends as withdrawn once the withdrawals that were asked for are over."""
    others = {target.state for target in family if not is_asked(target)}
    return any(map(is_asked, family)) and others <= {"withdrawn", "cancelled"}


def is_closed(slot: Slot, family: Sequence[Target]) -> bool:
    """Whether nothing more of the slot may go out, because its article or all of it was withdrawn."""
    has_lost_article = any(t.parent and (t.state == "withdrawn" or is_asked(t)) for t in family[:1])
    return slot.status == "withdrawn" or has_lost_article or takes_all(family)


def refuse_withdrawn(change: Change, slot: Slot) -> None:
    """So that no edit or redraft, nor its file, row or entry, brings a withdrawn article or slot back."""
    if is_closed(slot, family := change.family(slot.id)):
        what = "article" if family and family[0].parent else "post"
        message = f"This {what} was withdrawn (slot {slot.id}), so it is not sent again."
        raise Conflict(f"{message} {_way_back(change, family)}", "WITHDRAWN")


def _way_back(change: Change, family: Sequence[Target]) -> str:
    """What a person does who wants it out after all."""
    if not (family and family[0].parent):
        return "To say it again, make a new post."
    if family[0].state == "withdrawn" and not family[0].out:
        return "It never went out, so you can delete that slot and publish it anew."
    if change.get(Channel, family[0].channel_id).adapter.is_site:
        return "To bring it back, deploy its page again, and then share its address."
    return "To bring it back, publish its draft in the blog's editor, and then share its address."


def remaining(change: Change, target: Target, progress: Json) -> Remaining:
    channel = change.get(Channel, target.channel_id)
    adapter, account = channel.adapter, channel.account
    if problem := amendments.channel_problem(channel):
        known = target.state == "published" or target.parts
        return Remaining(False, [], Left(problem if known else f"{_MAY_BE_OUT} {problem}"))

    to_delete, left, parts = list[Live](), list[Left](), _known_parts(target, channel)
    for number, part in parts.items():
        if part.id not in progress.get("gone", ()):
            live = amendments.live(change, target, part, number)
            if why := progress.get("kept", {}).get(part.id) or adapter.withdrawal_problem(
                live, account, change.now
            ):
                left.append(Left(why, part.url))
            else:
                to_delete.insert(0, live)

    expected = 1 + len(target.replies or ()) if target.state == "published" else len(target.parts)
    if len(parts) < expected:
        which = "all of its parts" if parts else "which post it is"
        left.append(Left(f"A person confirmed this post, so Pressrun does not know {which}."))
    look_up = is_in_doubt(target, change.now)
    if look_up and ("unsure" in progress or not adapter.can_look_up(account)):
        why, url = progress.get("unsure") or (f"{adapter.label} cannot be asked.", None)
        doubt = f"Part {len(target.parts) + 1} may have gone out." if target.parts else _MAY_BE_OUT
        left.append(Left(f"{doubt} {why}", url))
        look_up = False
    return Remaining(look_up, to_delete, left[0] if left else None)


def _known_parts(target: Target, channel: Channel) -> dict[int, LivePost]:
    """By number. A part that a person confirmed has no id, or stands under that of the part before it."""
    if target.parts:
        ids = [part.id for part in target.parts]
        return {number: part for number, part in enumerate(target.parts) if ids.index(part.id) == number}
    id = target.state == "published" and target.url and channel.adapter.post_id(target.url)
    return {0: LivePost(id, target.url)} if id else {}


def may_try(change: Change, target: Target) -> bool:
    """Whether a worker could do anything, if the refusals so far are set aside."""
    return remaining(change, target, _fresh_progress(change, target)).needs_worker


def _fresh_progress(change: Change, target: Target) -> Json:
    earlier = amendments.work_of(change, target, "withdraw") if is_asked(target) else None
    return {"gone": earlier.progress["gone"] if earlier and earlier.progress else []}


def ask(change: Change, target: Target) -> None:
    """For a target that may be live. Asking again tries once more what was left to a person."""
    if is_asked(target) and not may_try(change, target):
        return
    progress = _fresh_progress(change, target)
    change.journal.log("withdraw", target, "A person asked to withdraw it.")
    amendments.start(change, target, "withdraw", progress)
    # A post that is being sent holds its channel, so the withdrawal is the next work there.
    if target.state != "publishing":
        go_on(change, target, progress)
    _mark_article(change, target)


def go_on(change: Change, target: Target, progress: Json) -> Remaining:
    """Stop the target, and end its withdrawal if a worker has nothing more to do."""
    _stop(change, target)
    _mark_article(change, target)
    rest = remaining(change, target, progress)
    if not rest.needs_worker:
        if rest.left:
            amendments.hand_over(change, target, "withdraw", *rest.left)
        else:
            end(change, target, "" if target.out else "it never went out")
    return rest


def end(change: Change, target: Target, why: str) -> None:
    """It is gone. It stays `out`, so that it counts against its cap and no look-up adopts its post."""
    _stop(change, target)
    _mark_article(change, target)
    amendments.end(change, target)
    change.edit(target.work, doubt=None, progress=None)
    change.move(target, "withdrawn", why, error_code=None, error=None)
    unsummed.mark(change, [target])
    events.happened(change, "target.withdrawn", target)


def _stop(change: Change, target: Target) -> None:
    if TARGET.allows(target.state, "cancelled"):
        Lifecycle(change).cancel(target, "it is being withdrawn")


def others_about(change: Change, slot: Slot) -> list[Target]:
    """The targets of the other slots that share this slot's article."""
    ids = articles.slot_ids_at(change.connection, slot.workspace_id, [slot.url]) if slot.url else []
    change.load_families(change.load(Slot, ids))
    return [target for id in ids if id != slot.id for target in change.family(id)]


def _mark_article(change: Change, target: Target) -> None:
    """Nothing more may link to a withdrawn article. One that is in flight gets its address only later."""
    slot = change.get(Slot, target.slot_id)
    if not (target.parent and slot.article_id) or (article := change.get(Article, slot.article_id)).withdrawn:
        return
    change.edit(article, withdrawn=True)
    for other in others_about(change, slot):
        if TARGET.allows(other.state, "cancelled") and not may_be_live(other, change.now):
            Lifecycle(change).orphan(other, "its article was withdrawn")
