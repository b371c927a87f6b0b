"""The moves of slots and targets, with all that follows from them, for people and workers alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pressrun.core.doubt import Confirmation, Consent
from pressrun.core.errors import ADVICE, UNDECIDED, Code, Conflict
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.machines import APPROVED, IN_FLIGHT
from pressrun.core.time import Instant
from pressrun.publishing import credits, doubts, events, planner, texts
from pressrun.publishing.corrections import pending
from pressrun.publishing.names import name_of, slot_title
from pressrun.publishing.pauses import is_paused
from pressrun.store import articles, unsummed
from pressrun.store.change import Change
from pressrun.store.journal import Kind
from pressrun.store.records import UNCLAIMED, Article, Channel, Slot, Target

_NO_SETBACKS: Json = {"retries": 0, "waits": 0, "crashes": 0}
_NOTICE: dict[Code, Kind] = {Code.MISSED: "missed", Code.PUBLISH_INTERRUPTED: "uncertain"}


def refuse_in_flight(targets: Iterable[Target]) -> None:
    if any(target.state in IN_FLIGHT for target in targets):
        raise Conflict("A post is being sent or looked up right now. Try again shortly.", "IN_FLIGHT")


def has_expired(slot: Slot, now: Instant) -> bool:
    return slot.expires_at is not None and slot.expires_at < now


class Lifecycle:
    def __init__(self, change: Change) -> None:
        self.change = change

    # Towards the network.

    def submit(self, slot: Slot) -> None:
        if slot.review:
            self.send_to_review(slot)
        else:
            self.approve(slot, "")

    def send_to_review(self, slot: Slot) -> None:
        # If its time has passed already, this notice is the only one that reviewers need.
        passed = slot.scheduled_at if (slot.scheduled_at or 0) <= self.change.now else None
        self.change.move(
            slot, "pending_review", review=True, approved_at=None, note=None, reminded_for=passed
        )
        planner.slot_changed(self.change, slot)
        title = slot_title(self.change, slot)
        self.change.journal.notify(slot.workspace_id, "review", f"“{title}” waits for review.", slot.id)

    def approve(self, slot: Slot, why: str = "approved") -> None:
        now = self.change.now
        started = any(target.planned_at for target in self.change.family(slot.id))
        at = slot.scheduled_at if started and slot.scheduled_at else max(slot.scheduled_at or now, now)
        self.change.move(slot, "scheduled", why, approved_at=now, scheduled_at=at, note=None)
        events.happened(self.change, "slot.approved", slot)
        self.release_all(slot)

    def release_all(self, slot: Slot) -> None:
        """Send on their way the targets that nothing holds any more."""
        if slot.status in APPROVED:
            for target in self.change.family(slot.id):
                if target.state in ("pending", "waiting_on_parent"):
                    self.release(slot, target)
        planner.slot_changed(self.change, slot)

    def release(self, slot: Slot, target: Target) -> None:
        change = self.change
        channel = change.get(Channel, target.channel_id)
        if slot.article_content and not target.parent:
            if slot.url is None or slot.expected_url:
                if target.state == "pending":
                    change.move(target, "waiting_on_parent", error_code=None, error=None)
                return
            if target.state == "waiting_on_parent":
                texts.refresh(change, slot, target, channel, slot.url)
        change.move(target, "scheduled", error_code=None, error=None, **planner.UNPLANNED)
        change.edit(target.work, **_NO_SETBACKS)
        planner.target_changed(change, target)
        if channel.rules.manual and not slot.url:  # a link is checked first, by the worker
            change.deferred(_HandOver).targets.append(target)

    def hand_over(self, target: Target) -> None:
        credits.release(self.change, target)
        self.change.move(target, "manual_action_required", out=True)
        message = f"{name_of(self.change, target)} is ready for you to post."
        self.change.journal.remind(target, self.change.now, message)

    def part_is_live(self, target: Target, part: LivePost, says: Sequence[str] = ()) -> None:
        """A thread goes on to its next part, which starts with no setbacks and nothing prepared.

        `says` has the texts that the part was seen to read as. Without any, it may have each in its doubt.
        """
        change, work, number, old = self.change, target.work, len(target.parts), target.work.doubt
        change.add_live_post(target, part)
        change.edit(target, url=target.parts[0].url)
        unsummed.mark(change, [target])
        has_more = number < len(target.replies or ())
        doubt = old.for_next_part(target.part_text) if old and has_more else None
        first_attempt_at = work.first_attempt_at if doubt else None
        change.edit(work, doubt=doubt, first_attempt_at=first_attempt_at, progress=None, **_NO_SETBACKS)
        if old:
            pending.went_out(change, target, number, old, says)

    def published(
        self,
        target: Target,
        url: str | None,
        why: str,
        part: LivePost | None = None,
        says: Sequence[str] = (),
        **fields: Any,
    ) -> None:
        """`part` is its last, unless a person confirmed that. `says` is as for `part_is_live`."""
        change, manual = self.change, target.state == "manual_action_required"
        # What a person posted has the words that they were shown.
        is_ours = not manual and (part or target.out or target.error_code in UNDECIDED)
        number, doubt = len(target.parts), target.work.doubt if is_ours else None
        if part:
            change.add_live_post(target, part)
        chargeable = target.out and not manual
        done = {"out": True, "error_code": None, "error": None, "published_at": change.now, "url": url}
        change.move(target, "published", why, **done | fields)
        unsummed.mark(change, [target])
        events.happened(change, "target.published", target)
        if chargeable:
            credits.charge(change, target)
        if manual:
            change.journal.forget(target)
        if target.parent and url:
            slot = change.get(Slot, target.slot_id)
            change.edit(slot, url=url, live_at=change.now)
            articles.attach(change, slot)
            for other in change.family(slot.id)[1:]:
                if other.state == "pending":
                    texts.refresh(change, slot, other, change.get(Channel, other.channel_id), url)
            self.release_all(slot)
        if doubt:
            pending.went_out(change, target, number, doubt, says)

    def confirm(self, target: Target, url: str | None) -> None:
        """A person says that it is live. Asked about one part of a thread, they speak for that part alone."""
        change, parts = self.change, target.parts
        asked = target.error_code == Code.PUBLISH_INTERRUPTED
        if not target.out:
            # What was in doubt turns out to be our post, so it is charged. What a person made is free.
            change.edit(target, out=asked, post_at=change.now)
        if not (asked and (target.replies or [])[len(parts) :]):
            self._end_confirmed(target, url)
        elif has_expired(change.get(Slot, target.slot_id), change.now):
            self.leave_replies(target, url, "the slot has expired")
        # Without this part's id, the next one follows the last that has one.
        elif part := (url and self._part_at(target, url)) or (parts and parts[-1]):
            self.part_is_live(target, part)
            self.retry([target], f"a person confirmed part {len(target.parts)}")
        elif self._may_be_found(target, url):
            doubts.raise_doubt(change, target, confirmation=Confirmation(url), consent=None, looks=0)
            self.retry([target], "a person confirmed part 1, which is looked up for its replies")
            change.edit(target, error="Part 1 is confirmed. It is looked up for its replies, not sent again.")
        else:
            self.leave_replies(target, url)

    def leave_replies(
        self, target: Target, url: str | None, cause: str = "the id of the post they answer is not known"
    ) -> None:
        """End a thread at the part that a person confirmed, and tell them what is left to do."""
        if target.replies:
            message = (
                f"{name_of(self.change, target)} is live, but its replies were not sent, "
                f"because {cause}. Add them by hand."
            )
            self.change.journal.notify(target.workspace_id, "warning", message, target.slot_id)
        self._end_confirmed(target, url)

    def _end_confirmed(self, target: Target, url: str | None) -> None:
        at = min(target.post_at or self.change.now, self.change.now)
        self.published(target, target.url if target.parts else url, "a person confirmed it", post_at=at)
        planner.target_changed(self.change, target)

    def _may_be_found(self, target: Target, url: str | None) -> bool:
        """Whether the network can be asked, and has not already denied this very answer."""
        channel, doubt = self.change.get(Channel, target.channel_id), target.work.doubt
        denied = doubt and doubt.confirmation == Confirmation(url, absent=True)
        return not (denied or channel.rules.manual) and channel.adapter.can_look_up(channel.account)

    def _part_at(self, target: Target, url: str) -> LivePost | None:
        """The post at an address that a person gave, if a look-up or the address itself tells its id."""
        shown = doubts.shown(target)
        if shown and shown.url == url:
            return shown
        id = self.change.get(Channel, target.channel_id).adapter.post_id(url)
        return LivePost(id, url) if id else None

    # Away from it.

    def fail(
        self,
        target: Target,
        code: Code,
        what: str,
        step: str,
        response: str | None = None,
        shown: LivePost | None = None,
    ) -> None:
        """`shown` is a post that `what` names as possibly the target's."""
        if target.work.doubt:
            self.change.edit(target.work, doubt=replace(target.work.doubt, shown=shown))
        message = f"{what.rstrip('. ')}. {ADVICE[code]}"
        if target.replies and code == Code.PUBLISH_INTERRUPTED:
            message = f"Part {len(target.parts) + 1} of {len(target.replies) + 1}: {message}"
            message += "" if target.parts else " If you confirm it, give its address too."
        self.change.journal.log("publish_failed", target, message, step, code, response)
        self.change.move(target, "failed", code, error_code=code.value, error=message)
        self.change.journal.failed.append(target)
        credits.release(self.change, target)
        planner.target_changed(self.change, target)
        waiting = 0
        if target.parent:
            planner.slot_changed(self.change, self.change.get(Slot, target.slot_id))
            waiting = sum(other.state == "waiting_on_parent" for other in self.change.family(target.slot_id))
        if waiting:
            message += f" {waiting:,} {'post waits' if waiting == 1 else 'posts wait'} for this article."
        if waiting or code != Code.INVALID_TOKEN:  # otherwise its channel's notice has said it all
            notice = f"{name_of(self.change, target)}: {message}"
            self.change.journal.notify(
                target.workspace_id, _NOTICE.get(code, "failed"), notice, target.slot_id
            )

    def unschedule(self, target: Target, why: str = "") -> None:
        """Back to `pending`, giving up its time."""
        if target.state != "pending":
            self.change.move(target, "pending", why, **self._leave(target))
        planner.target_changed(self.change, target)
        if not target.out and target.post_at is not None:
            self.change.edit(target, post_at=None, reason=None)
            self.change.edit(target.work, due_at=None)

    def cancel(self, target: Target, why: str = "") -> None:
        """A post in doubt keeps its doubt, so that bringing it back leads to a look-up and not to a send."""
        if target.state == "verifying":
            # A look-up on its way loses its claim, and so can decide nothing.
            self.change.edit(target.work, **UNCLAIMED)
            self.change.journal.log("verify", target, "It may have gone out, and is no longer looked up.")
        else:
            refuse_in_flight([target])
        self.change.move(target, "cancelled", why, **self._leave(target))
        planner.target_changed(self.change, target)
        if target.parent:
            for other in self.change.family(target.slot_id):
                if other.state in ("pending", "waiting_on_parent"):
                    self.cancel(other, "its article was cancelled")

    def _leave(self, target: Target) -> Json:
        credits.release(self.change, target)
        if target.state != "manual_action_required":
            return {}
        self.change.journal.forget(target)
        return {"out": bool(target.parts)}

    def orphan(self, target: Target, why: str) -> None:
        self.cancel(target, why)
        message = f"A post was cancelled because {why}: “{target.text[:80]}”."
        self.change.journal.notify(target.workspace_id, "cancelled", message, target.slot_id)

    def retry(self, targets: Iterable[Target], why: str, *, waive: bool = False) -> None:
        """Failed targets go again. With `waive`, a person has said to send even if a look-up cannot tell."""
        targets = list(targets)
        slots = self.change.load(Slot, [target.slot_id for target in targets])
        for target in targets:
            if has_expired(slots[target.slot_id], self.change.now):
                raise Conflict("The slot has expired. Edit it to change or remove expires_at.", "EXPIRED")
            if waive and target.work.doubt and target.error_code in UNDECIDED:
                answered = replace(target.work.doubt, consent=Consent.GIVEN, confirmation=None)
                self.change.edit(target.work, doubt=answered)
            if target.error_code == Code.ARTICLE_GONE and (id := slots[target.slot_id].article_id):
                self.change.edit(self.change.get(Article, id), checked_at=None)  # it may be back
            self.change.journal.log("retry", target, why)
            self.unschedule(target, why)
            # A share is fitted again, since its channel's limit or tags may have changed.
            if (slot := slots[target.slot_id]).url and not target.parent:
                texts.refresh(
                    self.change, slot, target, self.change.get(Channel, target.channel_id), slot.url
                )
        self.change.load_families(slots)
        for slot in slots.values():
            self.release_all(slot)


class _HandOver:
    """Manual posts that turn out to be due once they are planned need no worker. A pause holds them."""

    def __init__(self, change: Change) -> None:
        self.targets: list[Target] = []
        self._life = Lifecycle(change)

    def run(self) -> None:
        change = self._life.change
        change.run_deferred()
        for target in self.targets:
            due = target.state == "scheduled" and (target.work.due_at or 0) <= min(
                change.now, target.deadline or 0
            )
            if due and not is_paused(change, change.get(Channel, target.channel_id)):
                self._life.hand_over(target)
