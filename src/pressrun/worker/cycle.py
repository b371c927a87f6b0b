"""A worker's transaction: record everything its attempts have reported, then claim what is due."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic

from pressrun.app import App
from pressrun.core.errors import Unavailable
from pressrun.core.time import MINUTE, Instant
from pressrun.net.verdicts import Wait
from pressrun.publishing import withdrawing
from pressrun.store import channels
from pressrun.store import work as stored
from pressrun.store.change import Change
from pressrun.store.kept import Kept
from pressrun.store.records import Channel, Slot, Target, Work, Workspace
from pressrun.worker import counts
from pressrun.worker.choosing import Awake, choose
from pressrun.worker.claims import Claimer
from pressrun.worker.kinds import KINDS
from pressrun.worker.read_ahead import ReadAhead
from pressrun.worker.reports import Checkpoint, Claim, ClaimLost, Outcome
from pressrun.worker.serving import Served, lock_served

log = logging.getLogger(__name__)

Report = Checkpoint | Outcome
Busy = tuple[Counter[str], Counter[int]]  # calls in flight, by host and by workspace


@dataclass
class Cycle:
    # For each report that was dealt with: None, or what to raise in its attempt.
    answers: dict[Report, Exception | None] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    unchecked: list[Slot] = field(default_factory=list)  # their addresses have to be fetched
    more: bool = False  # more is due already
    contended: bool = False  # another process holds a workspace that has work
    next_wake: Instant | None = None
    soon_due: list[Channel] = field(default_factory=list)  # at `next_wake`; their work has been read


class Cycles:
    def __init__(self, app: App) -> None:
        self._app = app
        self._claimer = Claimer(app)
        self._last_call: dict[int, Instant] = {}  # by channel
        self._counting: set[Claim] = set()  # in flight, and so perhaps in the way of other work
        self._next_due: Instant | None = None  # as the last cycle found it
        self._kept = Kept()
        self._ahead = ReadAhead(self._claimer, self._kept)

    def take(self, reports: Sequence[Report], busy: Busy | None, served: Served = None) -> Cycle:
        """Without `busy`, claims nothing.

        After Unavailable, hand in the same reports again. That is harmless if the commit did go through, and
        the claims that it then made are recovered, since nobody has them in hand.
        """
        try:
            return self._posts_first(reports, busy, served)
        except Unavailable:
            raise
        except Exception:
            log.exception("A batch failed; taking its targets one by one")
        cycle = Cycle(contended=True)
        try:
            self._apart(cycle, reports, busy, served)
        except Unavailable as error:
            log.warning("%s", error.message)
        return cycle

    def _posts_first(self, reports: Sequence[Report], busy: Busy | None, served: Served) -> Cycle:
        """Counts that have been read are left for a later cycle while work is just falling due."""
        soon = self._app.clock.now() + counts.MARGIN
        if not (busy and self._next_due and self._next_due <= soon):
            return self._together(reports, busy, served)
        others = [report for report in reports if report.claim.work.kind != counts.KIND]
        cycle = self._together(others, busy, served)
        if len(others) < len(reports):
            cycle.next_wake = min(cycle.next_wake or soon, soon)
        return cycle

    def _together(
        self, reports: Sequence[Report], busy: Busy | None, served: Served, only: Awake | None = None
    ) -> Cycle:
        """One transaction. With `only`, it claims on that channel in place of choosing."""
        cycle, began = Cycle(), monotonic()
        ended = [report.claim for report in reports] if self._counting else []
        try:
            with self._app.change("worker", kept=self._kept) as change:
                self._record(change, cycle, reports)
                chosen = [only] if only else []
                if busy and (counting := self._counting.difference(ended)):
                    ended += _clear_the_way(change, cycle, counting, served)
                if busy:
                    chosen, cycle.more = self._choose(change, busy, served)
                if chosen:
                    self._claim(change, cycle, chosen, served)
                if not cycle.more:
                    _show_to_queries(change)
                    cycle.next_wake = stored.next_wake(change.connection, change.now)
                self._next_due = cycle.next_wake
                if busy and not (reports or chosen or busy[0]):  # the worker is idle
                    cycle.next_wake, cycle.soon_due = self._ahead.step(change, cycle.next_wake, served)
        except BaseException:
            self._kept.clear()  # its rows have edits that may not have been committed
            raise
        self._counting.difference_update(ended)
        for claim in cycle.claims:
            if claim.work.kind == counts.KIND:
                self._counting.add(claim)
            self._last_call[claim.channel.id] = change.now
            claim.taken = began
        return cycle

    def _claim(self, change: Change, cycle: Cycle, chosen: list[Awake], served: Served) -> None:
        locked = lock_served(change, {channel.workspace_id for channel in chosen}, served)
        ids = [channel.id for channel in chosen if channel.workspace_id in locked]
        admitted = self._claimer.claim(change, ids)
        cycle.claims, cycle.unchecked = admitted.claims, admitted.unchecked
        cycle.contended |= len(ids) < len(chosen)
        # A channel that got no claim may have other work due, behind a post that has just failed.
        cycle.more = (cycle.more and bool(ids)) or len(cycle.claims) < len(ids)

    def _choose(self, change: Change, busy: Busy, served: Served) -> tuple[list[Awake], bool]:
        rows = stored.awake(change.connection, change.now, served)
        found = [Awake(self._last_call.get(row[1], 0), *row) for row in rows]
        return choose(found, self._app.settings.concurrency, busy[0].copy(), busy[1].copy())

    def _record(self, change: Change, cycle: Cycle, reports: Sequence[Report]) -> None:
        locked = change.lock({report.claim.target.workspace_id for report in reports}, wait=False)
        ours = [report for report in reports if report.claim.target.workspace_id in locked]
        cycle.contended = any(report.claim.target.workspace_id not in locked for report in reports)
        found = change.load_work([report.claim.work.id for report in ours])
        leaving = [each for each in ours if not isinstance(each, Outcome) and each.sentinel]
        paused = channels.paused_among(change.connection, {each.claim.channel.id for each in leaving})
        for report in ours:
            work, kind = found.get(report.claim.work.id), KINDS[report.claim.work.kind]
            answer: Exception | None = None
            if work is None or work.claim != report.claim.token:
                answer = ClaimLost()
                if work and isinstance(report, Outcome):
                    kind.record_late(change, work, report)
            elif isinstance(report, Outcome):
                kind.record(change, work, report)
            elif report.sentinel and (why := _why_not_now(change, work, paused)):
                answer = Wait(why, until=change.now)
            else:
                _store(change, work, report)
            cycle.answers[report] = answer
        _show_to_queries(change)

    def _apart(self, cycle: Cycle, reports: Sequence[Report], busy: Busy | None, served: Served) -> None:
        """Each in a transaction of its own, so that the one that raises stops no other."""
        for report in reports:
            try:
                cycle.answers |= self._together([report], None, served).answers
            except Unavailable:
                raise
            except Exception:
                # Its claim is taken up like a dead worker's, which looks before it sends.
                log.exception("Cannot record target %s", report.claim.target.id)
                cycle.answers[report] = ClaimLost()
        if not busy:
            return
        with self._app.look() as change:
            chosen, _ = self._choose(change, busy, served)
        for channel in chosen:
            try:
                alone = self._together([], None, served, channel)
                cycle.claims += alone.claims
                cycle.unchecked += alone.unchecked
            except Unavailable:
                raise
            except Exception:
                log.exception("Cannot claim on channel %s", channel.id)
                self._set_aside(channel)

    def _set_aside(self, channel: Awake) -> None:
        with self._app.change("worker", channel.workspace_id) as change:
            stored.sleep(change.connection, [(channel.id, change.now + 10 * MINUTE)])
            message = f"An error in Pressrun holds channel {channel.id} for up to 10 minutes. See the log."
            change.journal.notify(channel.workspace_id, "warning", message)


def _why_not_now(change: Change, work: Work, paused_channels: set[int]) -> str | None:
    """What a person has done since the claim that keeps its call from leaving."""
    if work.kind == "withdraw":
        return None
    if withdrawing.is_asked(change.get(Target, work.target_id)):
        return "It is being withdrawn"
    if work.channel_id in paused_channels:
        return "The channel is paused"
    return "The workspace is paused" if change.get(Workspace, work.workspace_id).paused else None


def _clear_the_way(change: Change, cycle: Cycle, counting: set[Claim], served: Served) -> list[Claim]:
    """Free the channels on which work waits for counts to be read. Returns the claims that have ended."""
    found = counts.in_the_way(change, counting)
    locked = lock_served(change, {claim.work.workspace_id for claim in found}, served)
    ended = [claim for claim in found if claim.work.workspace_id in locked]
    cycle.contended |= len(ended) < len(found)
    for claim in ended:
        counts.give_way(change, claim)
    _show_to_queries(change)
    return ended


def _show_to_queries(change: Change) -> None:
    change.run_deferred()
    change.flush(workspaces=False)  # a cycle changes only their credits, which no query reads


def _store(change: Change, work: Work, checkpoint: Checkpoint) -> None:
    target = change.get(Target, work.target_id)
    if checkpoint.work:
        change.edit(work, **checkpoint.work)
    if checkpoint.target:
        change.edit(target, **checkpoint.target)
    if checkpoint.sentinel:
        KINDS[work.kind].before_call(change, work)
    if checkpoint.note:
        change.journal.log("verify", target, checkpoint.note, "look_up")
