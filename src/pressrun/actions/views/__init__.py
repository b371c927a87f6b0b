"""Slots and targets as every face shows them. Times are RFC 3339 in UTC."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.actions.permissions import slot_actions, target_actions
from pressrun.core import reasons
from pressrun.core.counts import Counts
from pressrun.core.errors import ADVICE, UNDECIDED, Code
from pressrun.core.jsontypes import Json
from pressrun.core.machines import UNSTARTED, State, Status
from pressrun.core.reasons import Delay
from pressrun.core.repeats import Repeat
from pressrun.core.time import Instant, to_iso
from pressrun.platforms import options
from pressrun.publishing import amendments, texts, withdrawing
from pressrun.publishing.corrections import pending
from pressrun.publishing.counted import is_readable, why_not_counted
from pressrun.publishing.lifecycle import has_expired
from pressrun.publishing.names import title_of
from pressrun.publishing.pauses import is_paused
from pressrun.store import counts as stored_counts
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target
from pressrun.wording import STATUSES

# By the kind of amendment: while Pressrun is at it, and once it is left to a person.
AMENDMENTS = {
    "correct": ("Being corrected", "Yours to correct"),
    "withdraw": ("Being withdrawn", "Yours to remove"),
}


class ErrorView(TypedDict):
    code: str
    message: str


class AmendmentView(TypedDict):
    kind: amendments.Kind
    by_hand: bool  # Pressrun cannot do it, so a person has to
    message: str | None  # why, or what it last ran into
    url: str | None  # the post that a person has to change


class SaidView(TypedDict):
    label: str
    value: str


class WordsView(TypedDict):
    text: str
    replies: list[str]


class CountsView(TypedDict):
    """As last read from the network. A number is null where it is unknown."""

    likes: int | None
    reposts: int | None
    replies: int | None  # other than the thread's own
    quotes: int | None
    views: int | None
    clicks: int | None
    read_at: str | None


class TargetView(TypedDict):
    id: int
    slot_id: int
    title: str
    channel: str
    platform: str
    manual: bool
    parent: bool
    state: State
    due_at: str | None
    post_at: str | None  # when it went out, or is expected to
    reason: str | None  # why then
    held_up: str | None  # what a post that has not failed last ran into
    paused: bool  # it has yet to go out, and its channel is paused
    blocked: bool  # it waits for an article that has failed, so `post_at` no longer holds
    expired: bool  # it is not live, and its slot's `expires_at` has passed
    published_at: str | None
    attempts: int
    text: str
    replies: list[str]
    live_parts: int  # how many of the text and its replies are known to have gone out
    media: list[Json]
    own: Json  # what was given for this channel alone
    options: Json  # its own, over its channel's defaults; one that is missing is as its platform declares it
    options_said: list[SaidView]  # those that make a difference, in a reader's words
    url: str | None
    composer_url: str | None
    reply_composer_urls: list[str]  # one for each of `replies`, where they make a thread
    counts: CountsView
    counted: bool  # it is live, and its counts can be read
    error: ErrorView | None
    amendment: AmendmentView | None  # a correction or a withdrawal that is not over
    correction: WordsView | None  # what it is to say, and does not yet
    repeat: Repeat | None  # set if it shares an article again
    outdated: bool  # the blog does not have the article as the slot shows it
    actions: list[str]


class Expected(TypedDict):
    url: str  # the address that it will probably get
    at: str | None  # null while the blog has not scheduled it


class SlotView(TypedDict):
    id: int
    title: str
    status: Status
    summary: str
    scheduled_at: str | None
    expires_at: str | None
    review: bool
    note: str | None
    version: int
    created_by: str
    submitted_by: str | None  # who last sent it to review
    slug_follows_title: bool  # nobody typed the article's slug
    article: Json | None
    expected: Expected | None  # while a watched blog has yet to publish the article
    awaited_url: str | None  # while one's own site has yet to serve the article
    text: str | None
    replies: list[str]
    media: list[Json]
    labels: list[str]
    link_cards: list[Json]  # those that were stored for review, each with its url, title, excerpt and image
    targets: list[TargetView]
    actions: list[str]


def iso(instant: Instant | None) -> str | None:
    return None if instant is None else to_iso(instant)


def _summary(
    slot: Slot,
    family: list[Target],
    amended: list[AmendmentView],
    states: list[State],
    undecided: int,
    paused: int,
) -> str:
    """Where the slot stands, in plain words."""
    if slot.status == "withdrawn":
        return "Withdrawn"
    if withdrawing.takes_all(family):
        is_yours = all(each["by_hand"] for each in amended)
        return "Some is yours to remove" if is_yours else "Being withdrawn"
    live, coming = "published" in states, sum(state in UNSTARTED for state in states)
    unapproved = {
        "draft": "Sent back" if slot.note else "Draft",
        "pending_review": STATUSES["pending_review"][0],
        "cancelled": "Cancelled",
    }
    if slot.status in unapproved:
        return unapproved[slot.status] + ", partly live" * live
    if family and family[0].parent and family[0].state == "failed":
        return "The article may be live" if undecided else "The article failed"
    amending = Counter(AMENDMENTS[each["kind"]][each["by_hand"]].lower() for each in amended)
    or_more = "+" * (len(family) < len(states))  # only the posts that are shown were counted
    counts = {
        "going out": states.count("publishing"),
        "being checked": states.count("verifying"),
        "to come": coming if slot.status != "scheduled" else 0,
        "left for you": states.count("manual_action_required"),
        "may be live": undecided,
        "failed": states.count("failed") - undecided,
        "withdrawn": states.count("withdrawn"),
    }
    phrases = ["Live"] * live + [f"{count}{or_more} {words}" for words, count in sorted(amending.items())]
    phrases += [f"{count} {words}" for words, count in counts.items() if count]
    return (", ".join(phrases) or "Scheduled") + f", {paused}{or_more} paused" * bool(paused)


def _reason(change: Change, target: Target, channel: Channel) -> str | None:
    """While a pause or a lost sign-in lasts, an overdue post has no new time that could record it."""
    reason = target.reason
    if target.state == "scheduled" and (target.post_at or change.now) < change.now:
        holds = {
            Delay.PAUSE: is_paused(change, channel),
            Delay.RECONNECT: channel.flagged,
        }
        reason = reasons.delayed(reason, [delay for delay, applies in holds.items() if applies])
    return reasons.words(reason) if reason else None


def _held_up(target: Target, channel: Channel, blocked: bool) -> str | None:
    if blocked:
        return "Its article needs a person first."
    if channel.paused and target.state in ("scheduled", "waiting_on_parent"):
        return "The channel is paused. The post goes out only if it is resumed in time."
    if target.state not in ("scheduled", "verifying"):
        return None
    return "The channel has to be reconnected." if channel.flagged else target.error


def _error(target: Target, channel: Channel, expired: bool) -> ErrorView | None:
    """The stored message ends with the advice that held when the post failed. This gives today's."""
    if not target.error_code:
        return None
    code, message = Code(target.error_code), target.error or ""
    cause = message.rpartition(f" {ADVICE[code]}")[0] or message
    if target.state != "failed":
        message = cause
    elif expired:
        look = " If it is live, confirm that." if code in UNDECIDED else ""
        message = f"{cause}{look} The slot has expired: to send the post, edit it to give it more time."
    elif code == Code.INVALID_TOKEN and not channel.flagged:
        message = f"{cause} The channel has been reconnected since. {ADVICE[Code.MISSED]}"
    return {"code": code.value, "message": message}


def amendment_view(target: Target, channel: Channel) -> AmendmentView | None:
    if not (stored := target.amendment):
        return None
    by_hand, message = stored["by_hand"], stored["message"]
    if channel.flagged and not by_hand:
        by_hand, message = True, "The channel has to be reconnected. Once it is, Pressrun goes on by itself."
    elif channel.paused and not by_hand and stored["kind"] == "correct":
        message = "The channel is paused. The post is corrected once it is resumed."
    return {
        "kind": stored["kind"],
        "by_hand": by_hand,
        "message": message,
        "url": stored["url"] or target.url,
    }


def _correction(target: Target) -> WordsView | None:
    wanted = pending.wanted_of(target)
    return {"text": wanted["parts"][0], "replies": wanted["parts"][1:]} if wanted else None


def _counts(change: Change, target: Target) -> CountsView:
    counted = stored_counts.load(change, [target])[target.id]
    numbers, read_at = counted or (Counts(), None)
    return cast(CountsView, numbers._asdict() | {"read_at": iso(read_at)})


def target_view(caller: Caller, change: Change, target: Target) -> TargetView:
    change.run_deferred()
    slot, channel = change.get(Slot, target.slot_id), change.get(Channel, target.channel_id)
    handed_over = target.state == "manual_action_required"
    blocked = target.state == "waiting_on_parent" and slot.status == "failed"
    expired = not withdrawing.is_final(target) and has_expired(slot, change.now)
    not_before = (channel.held_until or 0) if target.state == "scheduled" else 0
    return {
        "id": target.id,
        "slot_id": slot.id,
        "title": title_of(slot, target.text),
        "channel": channel.name,
        "platform": channel.platform,
        "manual": channel.rules.manual,
        "parent": target.parent,
        "state": target.state,
        "due_at": iso(target.work.due_at and max(target.work.due_at, not_before)),
        "post_at": iso(target.post_at and max(target.post_at, not_before)),
        "reason": _reason(change, target, channel),
        "held_up": _held_up(target, channel, blocked),
        "paused": channel.paused and target.state in UNSTARTED,
        "blocked": blocked,
        "expired": expired,
        "published_at": iso(target.published_at),
        "attempts": target.work.attempts,
        "text": target.text,
        "replies": target.replies or [],
        "live_parts": len(target.parts),
        "media": texts.media_of(slot, target, channel),
        "own": target.own or {},
        "options": (chosen := texts.options_of(target, channel)),
        "options_said": [
            {"label": label, "value": value}
            for label, value in options.listed(channel.adapter.post_options, chosen)
        ],
        "url": target.url,
        "composer_url": texts.composer_url(slot, target, channel, target.text) if handed_over else None,
        "reply_composer_urls": texts.reply_composer_urls(slot, target, channel) if handed_over else [],
        "counts": _counts(change, target),
        "counted": is_readable(target) and not why_not_counted(channel),
        "error": _error(target, channel, expired),
        "amendment": amendment_view(target, channel),
        "correction": _correction(target),
        "repeat": target.repeat,
        "outdated": "article" in (target.correction or ()),
        "actions": target_actions(caller, target, expired=expired),
    }


def load_for_views(change: Change, ids: Iterable[int]) -> list[Target]:
    """The targets, once all that their views need has been read in a few queries."""
    found = change.load(Target, ids).values()
    change.load(Slot, [target.slot_id for target in found])
    change.load(Channel, [target.channel_id for target in found])
    stored_counts.load(change, found)
    return list(found)


def target_views(caller: Caller, change: Change, ids: Iterable[int]) -> list[TargetView]:
    return [target_view(caller, change, target) for target in load_for_views(change, ids)]


def slot_view(caller: Caller, change: Change, slot: Slot) -> SlotView:
    family = change.family(slot.id)
    undecided = sum(target.state == "failed" and target.error_code in UNDECIDED for target in family)
    return partial_view(caller, change, slot, family, [target.state for target in family], undecided)


def partial_view(
    caller: Caller, change: Change, slot: Slot, family: list[Target], states: list[State], undecided: int
) -> SlotView:
    """`family` is the targets to show, the parent first, and `states` those of all that the slot has.

    Of the failed ones, `undecided` may be live.
    """
    targets = target_views(caller, change, [target.id for target in family])
    retryable = states.count("failed") > undecided
    amended = [target["amendment"] for target in targets if target["amendment"]]
    return {
        "id": slot.id,
        "title": title_of(slot, family[0].text if family else ""),
        "status": slot.status,
        "summary": _summary(
            slot, family, amended, states, undecided, sum(each["paused"] for each in targets)
        ),
        "scheduled_at": iso(slot.scheduled_at),
        "expires_at": iso(slot.expires_at),
        "review": slot.review,
        "note": slot.note,
        "version": slot.version,
        "created_by": slot.created_by,
        "submitted_by": slot.submitted_by,
        "slug_follows_title": slot.slug_follows_title,
        "article": slot.article_content
        and {"channel": _blog(targets), **slot.article_content, "url": slot.url},
        "expected": {"url": slot.expected_url, "at": iso(slot.expected_at)} if slot.expected_url else None,
        "awaited_url": None if slot.url else (slot.article_content or {}).get("url"),
        "text": slot.text,
        "replies": slot.replies or [],
        "media": slot.media or [],
        "labels": slot.labels or [],
        "link_cards": slot.link_cards or [],
        "targets": targets,
        "actions": slot_actions(caller, slot, family, set(states), retryable=retryable),
    }


def slot_views(caller: Caller, change: Change, ids: Iterable[int]) -> list[SlotView]:
    found = change.load(Slot, ids)
    change.load_families(found)
    change.load(Channel, [target.channel_id for target in change.known(Target).values()])
    stored_counts.load(change, change.known(Target).values())
    return [slot_view(caller, change, slot) for slot in found.values()]


def _blog(targets: list[TargetView]) -> str | None:
    return targets[0]["channel"] if targets and targets[0]["parent"] else None
