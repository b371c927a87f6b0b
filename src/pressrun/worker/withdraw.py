"""The work of withdrawing a target. Each attempt settles a doubt or deletes one part.

`publishing/withdrawing.py` says which comes next, and ends the withdrawal when nothing does.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pressrun.core.doubt import Doubt
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.time import MINUTE, SECOND
from pressrun.net.verdicts import CannotTell, Published, Rejected
from pressrun.platforms.blog import Blog, changes
from pressrun.publishing import planner, withdrawing
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.store import articles
from pressrun.store.change import Change
from pressrun.store.records import Slot, Target, Work
from pressrun.worker import amendments
from pressrun.worker.amendments import before_call, record_late, recover, render
from pressrun.worker.attempt import Attempt
from pressrun.worker.publish.look_up import Absent, LookUp
from pressrun.worker.publish.results import is_owned
from pressrun.worker.reports import Admitted, Claim, Outcome

__all__ = ["admit", "before_call", "record", "record_late", "recover", "render", "run"]


def admit(change: Change, due: Sequence[Claim], admitted: Admitted) -> None:
    for claim in due:
        rest = withdrawing.go_on(change, claim.target, claim.work.progress or {})
        if rest.needs_worker:
            claim.live = None if rest.look_up else rest.to_delete[0]
            admitted.claims.append(claim)


async def run(attempt: Attempt) -> Published:
    claim = attempt.claim
    if claim.live:
        return await attempt.call("withdraw", claim.channel.adapter.withdraw, claim.live, shows=True)
    look_up = LookUp(attempt.app, claim, claim.target.work.doubt or Doubt())
    try:
        if isinstance(blog := claim.channel.adapter, Blog) and (id := withdrawing.draft_id(claim.target)):
            found = await attempt.call("withdraw", partial(changes.stop_draft, blog), id, shows=True)
            look_up.times.learn(None)
        else:
            found = await look_up.find(attempt)
    finally:
        attempt.doubt = look_up.times.doubt
    if not found:
        raise Absent(look_up.times.settled)
    return found


def record(change: Change, work: Work, outcome: Outcome) -> None:
    if not (target := amendments.end_claim(change, work)):
        return
    verdict, live, progress = outcome.verdict, outcome.claim.live, work.progress or {}
    if outcome.doubt:
        change.edit(target.work, doubt=outcome.doubt)
    if not live and isinstance(verdict, Published) and is_owned(change, target, verdict):
        verdict = Absent(settled=False)
    match verdict:
        case Absent(settled=False):
            _look_again(change, work, target)
            return
        case Absent():
            said = "It is not on the network, and is not sent."
            change.edit(target, out=bool(target.parts))
            change.edit(target.work, doubt=None, progress=None)
            planner.target_changed(change, target)
        case Published() if live:
            said, progress = f"Gone: {live.url or live.id}", progress | {"gone": [*progress["gone"], live.id]}
        case Published():
            said = "It was found on the network."
            _adopt(change, target, verdict)
        case Rejected() | CannotTell():
            said = outcome.message
            progress = progress | _refusal(progress, outcome, verdict)
        case _:
            amendments.set_back(change, work, outcome)
            return
    amendments.log(change, work, outcome, said)
    change.edit(work, progress=progress, retries=0, waits=0, crashes=0)
    change.edit(target, amendment=(target.amendment or {}) | {"message": None})
    withdrawing.go_on(change, target, progress)


def _refusal(progress: Json, outcome: Outcome, verdict: Rejected | CannotTell) -> Json:
    """The other parts are still deleted, since the first is the one that most people see."""
    if live := outcome.claim.live:
        return {"kept": progress.get("kept", {}) | {live.id: outcome.message}}
    return {"unsure": [outcome.message, verdict.shown and verdict.shown.url]}


def _look_again(change: Change, work: Work, target: Target) -> None:
    """The post may yet appear. The intervals grow, since some networks charge for each look-up."""
    doubt = target.work.doubt or Doubt()
    change.edit(target.work, doubt=replace(doubt, looks=doubt.looks + 1))
    change.edit(work, due_at=change.now + min(2 ** min(doubt.looks + 1, 10) * SECOND, MINUTE))


def _adopt(change: Change, target: Target, post: Published) -> None:
    url = post.url if post.url and post.url.startswith(("https://", "http://")) else None
    if not target.out:  # another copy of this installation sent it
        change.edit(target, post_at=min(post.at or change.now, change.now))
    Lifecycle(change).part_is_live(target, LivePost(post.id, url, post.extra), post.texts)
    if target.parent and url:  # so that its article is known, and can be marked as withdrawn
        slot = change.get(Slot, target.slot_id)
        change.edit(slot, url=url, live_at=change.now)
        articles.attach(change, slot)
        change.run_deferred()
