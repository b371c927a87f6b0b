"""What no due time brings up: dead workers' claims, posts past their deadline, and long plans."""

import asyncio
from collections.abc import Container

from pressrun.app import App
from pressrun.core.threads import in_thread
from pressrun.core.time import Instant
from pressrun.publishing import downtime, planner, replanning
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.store import overdue, work, workers
from pressrun.store.records import Channel, Slot, Target
from pressrun.worker.chores import Chore, Run
from pressrun.worker.kinds import KINDS
from pressrun.worker.publish.guards import MOST_MISSED, miss
from pressrun.worker.serving import Served, lock_served, sweep


async def _plan_whole_channel(run: Run) -> None:
    def find_workspace() -> int:
        with run.app.look() as change:
            return change.get(Channel, run.subject).workspace_id

    def plan() -> None:
        with run.app.change("worker", workspace_id) as change:
            planner.rules_changed(change, [run.subject])

    workspace_id = await asyncio.to_thread(find_workspace)
    await in_thread(workspace_id, "write", plan)  # as bulk work, during which collections are kept short


PLANNING = Chore(replanning.CHORE, _plan_whole_channel, has_subjects=True)


def run(app: App, name: str, in_hand: Container[tuple[int, str]], seen_at: Instant, *, alone: bool) -> bool:
    """One upkeep of the worker whose last was at `seen_at`. Returns whether it has more to do."""
    app.database.set_clock(app.clock)
    if alone:
        recover(app, in_hand)
    if was_away(app, seen_at):  # before the beat, which tells other workers that this has been seen to
        downtime.doubt_what_fell_due(app, name, alone=alone)
    beat(app, name)
    if not alone:
        sweep(app)
    return expire(app)


def was_away(app: App, seen_at: Instant) -> bool:
    """Also true of a process that wakes from a snapshot, in which no time seems to have passed."""
    return app.clock.now() - seen_at > workers.SILENT_AFTER


def beat(app: App, name: str) -> None:
    """For the health check and for noticing downtime. No claim depends on it."""
    with app.database.write() as connection:
        workers.beat(connection, name, app.clock.now())


def sign_off(app: App, name: str) -> None:
    with app.database.write() as connection:
        workers.sign_off(connection, name)


def recover(app: App, in_hand: Container[tuple[int, str]], served: Served = None) -> None:
    """Take up the claims in this worker's workspaces on work that it does not have in hand.

    Only one worker serves a workspace, so they are a dead worker's, or its own from a commit whose
    acknowledgement was lost.
    """
    with app.change("worker") as change:
        dead = {
            claim.work_id: claim.workspace_id
            for claim in work.claimed(change.connection)
            if claim.work_id not in in_hand and (served is None or claim.workspace_id in served)
        }
        locked = lock_served(change, dead.values(), served)
        for each in change.load_work([id for id in dead if dead[id] in locked]).values():
            if each.claim is not None:
                KINDS[each.kind].recover(change, each)


def expire(app: App) -> bool:
    """Fail what is past its deadline, in one change and so with one notice, and cancel orphans.

    Returns whether more may be left.
    """
    with app.database.read() as connection:
        found = overdue.stranded(connection, app.clock.now(), MOST_MISSED)
    if not found:
        return False
    with app.change("worker") as change:
        life, locked = Lifecycle(change), change.lock(found.values(), wait=False)
        stranded = change.load(Target, [id for id in found if found[id] in locked]).values()
        slots = change.load(Slot, [target.slot_id for target in stranded])
        known = change.load(Channel, [target.channel_id for target in stranded])
        for target in stranded:
            if target.state not in ("scheduled", "verifying") or target.work.claim is not None:
                continue
            if target.channel_id not in known or target.slot_id not in slots:
                life.orphan(target, "its channel or slot no longer exists")
            elif (target.deadline or change.now) < change.now:
                miss(life, target)
    return len(found) == MOST_MISSED and bool(stranded)
