"""Reading the inputs of the plans that a change has touched, and storing what comes of them.

The rules are in `core.plan`. Other code asks for this through `publishing.planner`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from pressrun.core import reasons, timing
from pressrun.core.jsontypes import Json
from pressrun.core.machines import APPROVED, UNSTARTED
from pressrun.core.plan import ON_TIME, PACE, Entry, Place, Plan, Sent, Standing
from pressrun.core.reasons import Basis, Delay
from pressrun.core.rules import DEFAULTS
from pressrun.core.time import WEEK, Duration, Instant
from pressrun.core.timing import NEVER
from pressrun.core.wallclock import show
from pressrun.publishing import neighbours
from pressrun.publishing.names import name_of
from pressrun.publishing.neighbours import Before
from pressrun.publishing.pauses import is_paused
from pressrun.store import chores, plans, workers
from pressrun.store.change import Change
from pressrun.store.plans import Out
from pressrun.store.records import Channel, Slot, Target, Workspace

CHORE = "planning"  # of one whole channel
MOST_AT_ONCE = 1000  # posts that a worker plans while other workspaces wait

_WHOLE_CHANNEL = Standing()


class Replanning:
    def __init__(self, change: Change) -> None:
        self.changed: set[int] = set()  # channels on which every waiting post may have another time
        self.behind: dict[int, Delay | None] = {}  # channels with posts that could not go, and why
        self._change = change
        self._touched: defaultdict[int, dict[Target, Before]] = defaultdict(dict)  # by channel
        self._parents: dict[int, Target] = {}  # by slot
        self._may_follow: set[int] = set()  # slots whose time may have to follow their posts'
        # By channel, where the touched posts can move no other.
        self._standing: dict[int, Standing] = {}
        self._last_ranks: dict[int, int] = {}
        self._keeping_places: set[Target] = set()

    def add(self, target: Target) -> None:
        if target not in (touched := self._touched[target.channel_id]):
            touched[target] = Before.of(target)
        if target.reason and Delay.PACE in reasons.delays_of(target.reason):
            self.behind.setdefault(target.channel_id)

    def run(self) -> None:
        """Blogs come first, since an article's time is an input of its posts' plans."""
        change, done = self._change, set[int]()
        for blogs in (True, False):
            found = change.load(Channel, {*self._touched, *self.changed, *self.behind} - done)
            channels = [channel for channel in found.values() if channel.adapter.is_blog == blogs]
            done.update(channel.id for channel in channels)
            if channels:
                self._plan(channels)
        self._let_slots_follow()

    # Reading.

    def _plan(self, channels: Sequence[Channel]) -> None:
        change = self._change
        self._narrow([channel for channel in channels if self._is_calm(channel)])
        waiting, out = self._read(channels)
        slots = self._read_slots(target for targets in waiting.values() for target in targets)
        articles = set()  # the slots whose posts have to follow
        for channel in channels:
            touched = self._touched[channel.id]
            times = {target: target.post_at for target in waiting[channel.id] if target.parent}
            self._plan_channel(
                channel, [t for t in waiting[channel.id] if t.slot_id in slots], out[channel.id]
            )
            articles |= {target.slot_id for target, at in times.items() if target.post_at != at}
            for target in touched:
                if target.wanted_at or target.state == "cancelled":
                    self._may_follow.add(target.slot_id)
                if target.rank and target.state in ("failed", "cancelled"):
                    change.edit(target, rank=None)
        change.load_families(articles)
        for target in (target for id in articles for target in change.family(id) if not target.parent):
            self.add(target)

    def _is_calm(self, channel: Channel) -> bool:
        """Whether its posts depend on each other, and only the touched ones could upset its plan."""
        upset = (
            channel.id in self.changed or channel.id in self.behind or self._start(channel) > self._change.now
        )
        return channel.rules.relates_posts and not (upset or channel.rules.repeats)

    def _narrow(self, channels: Sequence[Channel]) -> None:
        """Find the channels on which only the touched posts have to be planned."""
        change, ids = self._change, {channel.id for channel in channels}
        if not ids:
            return
        # Another post that this change has read may have edits that a query would not see.
        ids -= {
            t.channel_id
            for t in change.known(Target).values()
            if t not in self._touched.get(t.channel_id, ())
        }
        ranks = plans.last_ranks(change.connection, ids, change.now - WEEK)
        self._last_ranks |= ranks
        slots = self._read_slots(target for id in ranks for target in self._touched[id])
        entries: dict[Channel, dict[int, Entry | None]] = {}
        keeping = set()
        for channel in change.load(Channel, ranks).values():
            workspace, entries[channel] = change.get(Workspace, channel.workspace_id), {}
            for target, before in self._touched[channel.id].items():
                waits = target.state in UNSTARTED and not target.out and target.slot_id in slots
                entry = self._entry(target, channel, workspace) if waits else None
                entries[channel][target.id] = entry
                if entry and neighbours.keeps_its_place(change, target, entry, before):
                    entry.keeps_place = True
                    keeping.add(target)
                elif before.rank or target.work.attempts or target.out:
                    del entries[channel]  # it gives up a place
                    break
        self._standing |= neighbours.standings(change, entries)
        self._keeping_places |= {target for target in keeping if target.channel_id in self._standing}

    def _horizon(self, channel: Channel) -> Instant | None:
        """Up to when the channel's other posts have to be read. None if they do not matter."""
        if channel.id in self._standing:
            return None
        if channel.id in self.changed or channel.rules.relates_posts:
            return NEVER
        start = self._start(channel)
        return start if channel.id in self.behind or start > self._change.now else None

    def _start(self, channel: Channel) -> Instant:
        return max(self._change.now, channel.held_until or 0)

    def _read(self, channels: Sequence[Channel]) -> tuple[dict[int, set[Target]], dict[int, list[Out]]]:
        """By channel, the posts to plan and those that are out. Edits that are not written yet count."""
        change = self._change
        periods: defaultdict[tuple[Duration, Instant], list[int]] = defaultdict(list)
        for channel in channels:
            if until := self._horizon(channel):
                periods[max(channel.rules.reach, PACE), until].append(channel.id)
        found = {channel.id: set(self._touched[channel.id]) for channel in channels}
        out: dict[int, list[Out]] = {channel.id: [] for channel in channels}
        known, read = change.known(Target), set()
        ids_waiting: dict[int, list[int]] = {}
        for (reach, until), ids in periods.items():
            period = change.connection, ids, change.now - reach, until
            ids_waiting |= plans.waiting(*period)
            for row in plans.out(*period):
                if row.id not in known:
                    out[row.channel_id].append(row)
            read.update(ids)
        for target in change.load(Target, self._planned_now(ids_waiting)).values():
            found[target.channel_id].add(target)
        for target in known.values() if read else ():
            if target.channel_id in read and target.post_at:
                found[target.channel_id].add(target)
                if target.out or target.state == "publishing":
                    times = target.post_at, target.planned_at, target.work.due_at
                    out[target.channel_id].append(Out(target.id, target.channel_id, *times, target.repeat))
        waiting = {id: {t for t in targets if t.state in UNSTARTED} for id, targets in found.items()}
        return waiting, out

    def _planned_now(self, waiting: dict[int, list[int]]) -> list[int]:
        """A worker that met thousands plans only each channel's next few, and leaves the rest to a chore.

        Until that has run, the check before each send keeps the channel's rules.
        """
        change = self._change
        if change.is_shared and sum(map(len, waiting.values())) > MOST_AT_ONCE:
            few = max(2, MOST_AT_ONCE // 2 // len(waiting))
            cut = change.load(Channel, [id for id, ids in waiting.items() if len(ids) > few])
            for id, channel in cut.items():
                chores.schedule(change.connection, chores.Key(CHORE, id, channel.workspace_id), change.now)
            self._last_ranks |= plans.last_ranks(change.connection, cut, change.now - WEEK)
            return [id for ids in waiting.values() for id in ids[:few]]
        return [id for ids in waiting.values() for id in ids]

    def _read_slots(self, targets: Iterable[Target]) -> dict[int, Slot]:
        """Also reads the articles that are still to be published, whose times their posts follow."""
        change = self._change
        slots = change.load(Slot, {target.slot_id for target in targets})
        if coming := [id for id, slot in slots.items() if slot.blog_slug and not slot.live_at]:
            change.load(Target, plans.parents(change.connection, coming))
            known = change.known(Target).values()
            self._parents = {t.slot_id: t for t in known if t.parent and t.state != "cancelled"}
        return slots

    def _entry(self, target: Target, channel: Channel, workspace: Workspace) -> Entry | None:
        """None for a post that has no time yet."""
        slot = self._change.get(Slot, target.slot_id)
        approved, start, article_at = slot.status in APPROVED, slot.scheduled_at, 0
        if approved and start is None:
            start = slot.approved_at
        if slot.article_content and not (target.parent or target.repeat):
            if slot.live_at:
                start = slot.live_at
            elif parent := self._parents.get(slot.id):
                start, approved = parent.post_at, approved and parent.state != "failed"
                article_at = start or 0
            elif slot.expected_at:
                start, article_at = max(start or 0, slot.expected_at), slot.expected_at
            elif start and not approved:
                start = max(start, self._change.now)
            start = start and timing.release_time(channel.rules.release, start, workspace.zone)
        if (wanted := target.wanted_at or start) is None:
            return None
        entry = Entry(wanted, approved, target.queued, article_at, slot.expires_at or NEVER)
        entry.keeps_place, entry.repeat = target in self._keeping_places, target.repeat
        if target.state == "scheduled":
            entry.planned_at, entry.not_before = target.planned_at, target.not_before or 0
            entry.opening, entry.pace = map((target.reason or {}).get, ("opening", "pace"))
        return entry

    # Planning and storing.

    def _plan_channel(self, channel: Channel, targets: Iterable[Target], out: Sequence[Out]) -> None:
        change, entries = self._change, {}
        workspace = change.get(Workspace, channel.workspace_id)
        sent = {row.id: Sent.of(row.planned_at, row.due_at, row.post_at) for row in out}
        repeats = {row.id: (sent.pop(row.id).at, row.repeat) for row in out if row.repeat}
        standing = self._standing.get(channel.id, _WHOLE_CHANNEL)
        plan = Plan(
            channel.rules, workspace.zone, change.now, self._start(channel), [*sent.values()], standing
        )
        plan.sent_repeats = [*repeats.values()]
        for target in sorted(targets, key=_order):
            entry = self._entry(target, channel, workspace)
            if entry is None:
                self._write(target, {} if target.out else {"post_at": None, "reason": None})
            elif not target.out:
                entries[entry] = target
            elif target.state == "scheduled":
                others = [post for id, post in sent.items() if id != target.id]
                other_repeats = [post for id, post in repeats.items() if id != target.id]
                self._plan_resend(replace(plan, sent=others, sent_repeats=other_repeats), target, entry)
        if channel.rules.relates_posts:
            self._rank(entries, self._last_ranks.get(channel.id, 0))
        stopped = is_paused(change, channel) or bool(channel.flagged)
        for entry, place in plan.places(list(entries)).items():
            target = entries[entry]
            if (target.post_at or NEVER) >= change.now or entry.planned_at != place.planned_at:
                if entry.approved or self._is_current(target):
                    self._store(target, channel, entry, place)
            elif stopped:  # nobody knows yet when it can go
                self._write(target, {"deadline": place.deadline})
            else:
                self._store(target, channel, entry, place, self._overdue_because(target))

    def _is_current(self, target: Target) -> bool:
        """A draft whose time has passed stays where it is in the calendar, until someone turns to it."""
        return target in self._touched[target.channel_id] or (target.post_at or NEVER) > self._change.now

    def _plan_resend(self, plan: Plan, target: Target, entry: Entry) -> None:
        """A post that is partly out, or may be, has its place already, and does not stand in its own way."""
        now, entry.queued, entry.repeat = self._change.now, False, None
        if target.parts:  # the rest of a thread follows its first part at once
            if target.planned_at is None:
                deadline = min(now + plan.rules.max_late, entry.expires_at)
                self._write(target, {"planned_at": now, "deadline": deadline}, now)
            return
        place = plan.places([entry])[entry]
        # A look-up may have been given longer than the post itself.
        deadline = max(place.deadline, target.deadline or 0) if entry.planned_at else place.deadline
        due_at = min(self._due_at(plan.start, entry, place), deadline + 1)
        self._write(target, {"planned_at": place.planned_at, "deadline": deadline}, due_at)

    def _rank(self, entries: dict[Entry, Target], last: int) -> None:
        """Number the posts that have just asked for a time, so that later ones come after them."""
        last = max([last, *(target.rank or 0 for target in entries.values())])
        for entry, target in entries.items():
            if not (entry.approved or entry.queued):
                self._write(target, {"rank": None})
            elif target.rank is None:
                last += 1
                self._write(target, {"rank": last})

    def _overdue_because(self, target: Target) -> list[Delay]:
        if cause := self.behind.get(target.channel_id):
            return [cause]
        # Each plan brings an overdue post's time up to now, so until it has a cause its due time counts.
        since = (target.post_at if reasons.delays_of(target.reason) else target.work.due_at) or 0
        since = max(since, target.not_before or 0)
        if self._change.now - since <= ON_TIME:
            return []
        return [Delay.BUSY if since >= self._running_since else Delay.DOWNTIME]

    @cached_property
    def _running_since(self) -> Instant:
        return workers.running_since(self._change.connection, self._change.now) or NEVER

    @staticmethod
    def _due_at(start: Instant, entry: Entry, place: Place) -> Instant:
        """Posts that can go as soon as the channel is free stay due in the past, to keep their order."""
        return place.at if place.at > start else max(place.planned_at, entry.not_before)

    def _store(
        self, target: Target, channel: Channel, entry: Entry, place: Place, causes: Iterable[Delay] = ()
    ) -> None:
        reason = self._reason(target, channel, entry, place, causes)
        fields: Json = {"post_at": place.at, "reason": reason}
        due_at = None
        if place.posting_time:
            fields["wanted_at"] = place.posting_time
        if target.state == "scheduled":
            too_late = place.deadline + 1  # when it is due only to be told so
            fields["planned_at"], fields["deadline"] = place.planned_at, place.deadline
            fields["post_at"] = min(place.at, too_late)
            due_at = min(self._due_at(self._start(channel), entry, place), too_late)
            if "delays" in reason and (reason != target.reason or place.at != target.post_at):
                self._tell(target, entry, fields["post_at"], reason)
        if self._write(target, fields, due_at) and place.posting_time:
            self._may_follow.add(target.slot_id)

    def _reason(
        self, target: Target, channel: Channel, entry: Entry, place: Place, causes: Iterable[Delay]
    ) -> Json:
        slot = self._change.get(Slot, target.slot_id)
        reason: Json = {"basis": Basis.SLOT}
        if target.wanted_at:
            reason = {"basis": Basis.QUEUE if target.queued else Basis.OWN}
        elif slot.article_content and not (target.parent or target.repeat):
            reason = {"basis": Basis.RELEASE, "release": channel.settings.get("release", DEFAULTS["release"])}
        delays, now = {*place.delays, *causes}, self._change.now
        if place.posting_time is None:
            if entry.article_at > entry.wanted or (slot.live_at or 0) - entry.wanted > ON_TIME:
                delays.add(Delay.ARTICLE)
            if entry.wanted < now or (entry.planned_at or NEVER) <= now:  # what has held it up stays true
                delays |= reasons.delays_of(target.reason) - {Delay.TOO_LATE}
            if not delays and place.planned_at - entry.wanted > ON_TIME:
                delays.add(Delay.PASSED)
        if target.state == "scheduled" and place.at > place.deadline:
            delays.add(Delay.TOO_LATE)
        if place.opening:
            reason["opening"] = place.opening
        if place.pace is not None:
            reason["pace"] = place.pace
        return reasons.delayed(reason, delays) if delays else reason

    def _tell(self, target: Target, entry: Entry, at: Instant, reason: Json) -> None:
        """Log a new cause of delay, and give notice of a long wait for the cap."""
        change, delays = self._change, reasons.delays_of(reason)
        is_new = bool(delays - reasons.delays_of(target.reason))
        if not (is_new or Delay.CAP in delays):
            return
        zone, patience = change.get(Workspace, target.workspace_id).zone, max(change.now, entry.wanted) + WEEK
        if is_new:
            change.journal.log("plan", target, f"Planned for {show(at, zone)}: {reasons.words(reason)}")
        if Delay.CAP in delays and at > patience and (is_new or (target.post_at or 0) <= patience):
            message = (
                f"{name_of(change, target)} waits until {show(at, zone)} for an opening under the weekly cap."
            )
            change.journal.notify(target.workspace_id, "long_wait", message, target.slot_id)

    def _write(self, target: Target, fields: Json, due_at: Instant | None = None) -> bool:
        """True if that changed any of the target's fields."""
        if due_at not in (None, target.work.due_at):
            self._change.edit(target.work, due_at=due_at)
        for name, value in fields.items():
            if getattr(target, name) != value:
                self._change.edit(target, **fields)
                return True
        return False

    def _let_slots_follow(self) -> None:
        """A slot's time is its article's, or once all of its posts have their own, the earliest of those."""
        change = self._change
        change.load_families(self._may_follow)
        for slot in change.load(Slot, self._may_follow).values():
            posts = [target for target in change.family(slot.id) if target.state != "cancelled"]
            times = [target.wanted_at or 0 for target in (posts[:1] if posts and posts[0].parent else posts)]
            if (at := min(times, default=0)) and at != slot.scheduled_at and not slot.live_at:
                change.edit(slot, scheduled_at=at)


def _order(target: Target) -> tuple[int, int, int]:
    """Ids below zero are a preview's, and count downward."""
    return target.rank or NEVER, target.post_at or NEVER, abs(target.id)
