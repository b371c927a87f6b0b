"""What needs a person now, in all of their workspaces, and what goes out next."""

from collections.abc import Callable, Collection, Sequence
from typing import Generic, TypeVar

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.actions.views import TargetView, answers, iso, target_views
from pressrun.actions.views.corrections import ProposalView, proposal_view
from pressrun.app import App
from pressrun.automation.polling import FAILURES_BEFORE_NOTICE
from pressrun.core.errors import UNDECIDED, Code
from pressrun.core.machines import State
from pressrun.core.time import Instant
from pressrun.publishing.credits import LOW
from pressrun.publishing.names import slot_title
from pressrun.store import rows
from pressrun.store.change import Change
from pressrun.store.corrections import Proposal
from pressrun.store.lists import attention, slots, targets
from pressrun.store.lists.attention import COUNTED, FeedProblem, Found
from pressrun.store.records import Channel, Slot, Workspace
from pressrun.worker import health

SHOWN = 5

_T = TypeVar("_T")
_F = TypeVar("_F", Found, FeedProblem)
_COMING: tuple[State, ...] = ("publishing", "verifying", "scheduled", "waiting_on_parent")


class Place(TypedDict):
    id: int
    name: str
    timezone: str | None


class Some(TypedDict, Generic[_T]):
    count: int  # up to COUNTED
    items: list[tuple[Place, _T]]  # the first few, each with its workspace
    places: list[Place]  # the workspaces of all that were counted


class Waiting(TypedDict):
    id: int
    title: str
    submitted_by: str
    scheduled_at: str | None
    commented: bool  # by a client, on its present version


class SentBack(Waiting):
    note: str


class Blocked(TypedDict):
    id: int
    title: str
    posts: int  # how many wait for the article


class Named(TypedDict):
    id: int
    name: str
    platform: str


class Flagged(Named):
    why: str


class Needs(TypedDict):
    worker: str | None  # why due posts are not going out
    review: Some[Waiting]  # those past their time first
    corrections: Some[ProposalView]  # those that wait for review
    sent_back: Some[SentBack]  # their own drafts that were rejected
    corrections_sent_back: Some[ProposalView]
    manual: Some[TargetView]
    amendments: Some[TargetView]  # live posts that are theirs to correct or remove
    uncertain: Some[TargetView]
    failed: Some[TargetView]
    blocked: Some[Blocked]  # slots whose article failed
    reconnect: Some[Flagged]
    failing_feeds: Some[FeedProblem]
    held_entries: Some[FeedProblem]
    low_credit: Some[int]  # how many are left
    paused: Some[None]
    paused_channels: Some[Named]


class Counts(TypedDict):
    review: int
    manual: int
    failed: int


def counts(caller: Caller) -> Counts:
    with caller.look() as change:
        review, corrections, manual, failed = attention.counts(
            change.connection, caller.workspace_id, change.now
        )
    return {"review": review + corrections, "manual": manual, "failed": failed}


def needs(app: App, callers: Collection[Caller]) -> Needs:
    """`callers` is one person in each of their workspaces."""
    acting = {caller.workspace_id: caller for caller in callers}
    approving = [id for id, caller in acting.items() if caller.may("review")]
    worker = worker_problem(app)
    with app.look(*(caller.workspace_id for caller in callers)) as change:
        connection, spaces = change.connection, change.load(Workspace, sorted(acting))

        def place(id: int) -> Place:
            return {"id": id, "name": spaces[id].name, "timezone": spaces[id].timezone}

        def some(found: Sequence[_F], show: Callable[[_F], _T]) -> Some[_T]:
            return {
                "count": min(len(found), COUNTED),
                "items": [(place(each.workspace_id), show(each)) for each in found[:SHOWN]],
                "places": [place(id) for id in dict.fromkeys(each.workspace_id for each in found[:COUNTED])],
            }

        def target(found: Found) -> TargetView:
            return target_views(acting[found.workspace_id], change, [found.id])[0]

        def proposal(found: Found) -> ProposalView:
            stored = rows.get(connection, Proposal, found.id)
            assert stored
            return proposal_view(change, stored)

        overdue = attention.in_review(connection, approving, due_before=change.now)
        review = list(dict.fromkeys([*overdue, *attention.in_review(connection, approving)]))
        names = {caller.name for caller in callers}
        sent_back = attention.sent_back(connection, acting, names)
        failing_feeds = attention.failing_feeds(connection, approving, FAILURES_BEFORE_NOTICE)
        left = {id: space.balance - space.reserved for id, space in spaces.items() if space.metered}
        return {
            "worker": worker,
            "review": some(review, lambda found: _waiting(change, found.id)),
            "corrections": some(attention.corrections_in_review(connection, approving), proposal),
            "sent_back": some(sent_back, lambda found: _sent_back(change, found.id)),
            "corrections_sent_back": some(
                attention.corrections_sent_back(connection, acting, names), proposal
            ),
            "manual": some(attention.to_post_by_hand(connection, acting, change.now), target),
            "amendments": some(attention.to_amend_by_hand(connection, acting), target),
            "uncertain": some(attention.failed(connection, acting, UNDECIDED), target),
            "failed": some(attention.failed(connection, acting, set(Code) - UNDECIDED), target),
            "blocked": some(attention.blocked(connection, acting), lambda found: _blocked(change, found.id)),
            "reconnect": some(
                attention.flagged_channels(connection, acting), lambda found: _flagged(change, found.id)
            ),
            "failing_feeds": some(failing_feeds, lambda problem: problem),
            "held_entries": some(attention.held_feed_entries(connection, approving), lambda problem: problem),
            "low_credit": some(
                [Found(id, id) for id in left if left[id] <= LOW], lambda found: left[found.id]
            ),
            "paused": some([Found(id, id) for id in spaces if spaces[id].paused], lambda _: None),
            "paused_channels": some(
                attention.paused_channels(connection, acting), lambda found: _named(change, found.id)
            ),
        }


def _waiting(change: Change, id: int) -> Waiting:
    slot = change.get(Slot, id)
    return {
        "id": id,
        "title": slot_title(change, slot),
        "submitted_by": slot.submitted_by or slot.created_by,
        "scheduled_at": iso(slot.scheduled_at),
        "commented": bool(answers.commented_in(change, [id])),
    }


def _sent_back(change: Change, id: int) -> SentBack:
    return {**_waiting(change, id), "note": change.get(Slot, id).note or ""}


def _blocked(change: Change, id: int) -> Blocked:
    posts = sum(
        each.targets
        for each in slots.alike_targets(change.connection, id)
        if each.state == "waiting_on_parent"
    )
    return {"id": id, "title": slot_title(change, change.get(Slot, id)), "posts": posts}


def _named(change: Change, id: int) -> Named:
    channel = change.get(Channel, id)
    return {"id": id, "name": channel.name, "platform": channel.platform}


def _flagged(change: Change, id: int) -> Flagged:
    return {**_named(change, id), "why": change.get(Channel, id).flagged or ""}


def worker_problem(app: App) -> str | None:
    found = health.check(app)
    if found.problem or found.workers:
        return found.problem
    return (
        "No worker is running. Start `pressrun serve` or `pressrun worker`, "
        "unless cron runs `pressrun worker --once`."
    )


def coming(caller: Caller, limit: int) -> list[TargetView]:
    """The workspace's next posts, with those on their way, and without those whose article failed."""
    with caller.look() as change:
        times: dict[int, Instant] = {}
        for state in _COMING:
            times |= targets.first(change, targets.Filter(caller.workspace_id, state, unblocked=True), limit)
        return target_views(caller, change, sorted(times, key=lambda id: (times[id], id))[:limit])
