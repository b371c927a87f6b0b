"""Recording what came of publishing: an attempt's outcome, or its worker's death."""

from dataclasses import replace

from pressrun.core.doubt import Call, Doubt
from pressrun.core.errors import Code
from pressrun.core.live_post import LivePost
from pressrun.core.reasons import Delay
from pressrun.core.time import MINUTE, SECOND, Instant, Mark, format_duration
from pressrun.net.verdicts import CannotTell, Published, Reconnect, Rejected, Retry, Setback, Unknown, Wait
from pressrun.publishing import doubts, planner
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.store.change import Change
from pressrun.store.journal import Action
from pressrun.store.records import UNCLAIMED, Channel, Slot, Target, Work
from pressrun.worker import crashes, setbacks
from pressrun.worker.publish import posts, site
from pressrun.worker.publish.guards import miss
from pressrun.worker.publish.look_up import Absent, owned
from pressrun.worker.reports import SEND_WITHIN, Outcome

_CONFIRMED_BUT_ABSENT = (
    "It was confirmed, but the network does not show it. "
    "The same answer once more ends the thread here, without its replies"
)
_ABSENT_AFTER_RESTORE = (
    "It was due before the restore, and is not on the network. "
    "Either it never went out, or someone withdrew it after the backup was taken"
)


def record(change: Change, work: Work, outcome: Outcome) -> None:
    life, target, verdict = Lifecycle(change), change.get(Target, work.target_id), outcome.verdict
    if isinstance(verdict, Published) and outcome.step == "look_up" and is_owned(change, target, verdict):
        verdict = Absent(settled=False)
        outcome = replace(outcome, verdict=verdict, message="The post that was found is another target's")
    sentinel_at = work.sentinel_at
    change.edit(work, **UNCLAIMED)
    if isinstance(verdict, Published):
        _land(life, target, outcome, verdict)
        return
    if isinstance(verdict, Unknown) and sentinel_at and outcome.step == "publish":
        _log(change, "verify", target, outcome, f"{outcome.message}. Asking the network.")
        ends_at = max(sentinel_at + outcome.claim.channel.rules.timeout, change.now)
        _verify(change, target, outcome.message, sentinel_at, ends_at, outcome.called)
        if verdict.until:
            setbacks.hold(change, work, verdict.until)
        return
    if outcome.doubt and outcome.step == "look_up":
        change.edit(work, doubt=outcome.doubt)
    may_be_out = isinstance(verdict, Rejected) and verdict.code == Code.PUBLISH_INTERRUPTED
    if sentinel_at and not may_be_out:  # the call was refused, or never left
        change.edit(target, out=bool(target.parts))
    if isinstance(verdict, Reconnect):
        _refused(life, target, outcome)
    elif outcome.step == "look_up" or target.state == "verifying":
        _looked(life, target, outcome)
    elif isinstance(verdict, Wait):
        until = setbacks.wait(change, work, outcome, verdict)
        _log(change, "retry", target, outcome, f"{outcome.message}. Waiting.")
        cause = Delay.LINK if outcome.claim.channel.adapter.is_site else Delay.RETRY
        _resume(change, target, until, "a wait", cause, error=outcome.message)
    elif isinstance(verdict, Rejected):
        _reject(life, target, outcome, verdict.code)
    else:
        if isinstance(verdict, Retry) and verdict.start_over:
            change.edit(work, progress=None)
        _retry(life, target, outcome)


def record_late(change: Change, work: Work, outcome: Outcome) -> None:
    """A late success settles the question whether the post went out, if that is still open."""
    target, verdict = change.get(Target, work.target_id), outcome.verdict
    # What an old look-up found may since have gone to another target with the same words.
    is_ours = len(target.parts) == outcome.claim.part and outcome.step == "publish"
    is_last = len(target.parts) >= len(target.replies or ())
    is_asked = target.state == "failed" and target.error_code == Code.PUBLISH_INTERRUPTED and is_last
    is_open = work.claim is None and (target.state == "verifying" or is_asked)
    if isinstance(verdict, Published) and is_ours and is_open and not is_owned(change, target, verdict):
        _land(Lifecycle(change), target, outcome, verdict)
        return
    what = f"published as {verdict.id}" if isinstance(verdict, Published) else outcome.message
    _log(change, "verify", target, outcome, f"A worker that had lost its claim reported: {what}")


def recover(change: Change, work: Work) -> None:
    life, target, sentinel_at = Lifecycle(change), change.get(Target, work.target_id), work.sentinel_at
    change.edit(work, crashes=work.crashes + 1, **UNCLAIMED)
    wait = crashes.wait_after(work)
    at = change.now + wait if wait else work.due_at or change.now
    if work.crashes >= crashes.GIVE_UP_AFTER:
        _give_up(life, target, sentinel_at)
    elif target.state == "verifying":
        change.edit(work, due_at=at)
    elif sentinel_at is None:
        _resume(change, target, at, "its worker stopped before sending")
    else:
        why, timeout = "The worker stopped while sending", change.get(Channel, work.channel_id).rules.timeout
        change.journal.log("verify", target, f"{why}. Asking the network.", "publish")
        _verify(change, target, why, sentinel_at, sentinel_at + SEND_WITHIN + timeout)
        change.edit(work, due_at=change.now + wait)


def _give_up(life: Lifecycle, target: Target, sentinel_at: Instant | None) -> None:
    what = f"The worker stopped {target.work.crashes} times while it had this post in hand"
    if sentinel_at:
        rules = life.change.get(Channel, target.channel_id).rules
        settles_at = sentinel_at + SEND_WITHIN + rules.timeout + rules.settle
        doubts.raise_doubt(life.change, target, call=Call(sentinel_at, settles_at, what), looks=0)
    if sentinel_at or target.state == "verifying":
        life.fail(target, Code.PUBLISH_INTERRUPTED, f"{what}. It may have gone out", "publish")
    else:
        cause = f"{what}. If the machine had other trouble, retry it. If not, it may be too large"
        life.fail(target, Code.PREFLIGHT_FAILED, cause, "preflight")


def _log(change: Change, action: Action, target: Target, outcome: Outcome, message: str) -> None:
    change.journal.log(action, target, message, outcome.step, None, outcome.response)


def is_owned(change: Change, target: Target, post: Published) -> bool:
    """Of two equal targets, one may adopt the post that the other's frozen worker is about to report."""
    channel = change.get(Channel, target.channel_id)
    if not channel.adapter.can_look_up(channel.account):
        return False
    change.flush()
    ours = posts.bare(change.get(Slot, target.slot_id), target, channel)
    return post.id in owned(change.connection, channel, ours)


def _verify(
    change: Change, target: Target, why: str, called_at: Instant, ends_at: Instant, mark: Mark | None = None
) -> None:
    """A call that was over by `ends_at` may have made the post. Look before anything else."""
    now, settles_at = change.now, ends_at + change.get(Channel, target.channel_id).rules.settle
    doubts.raise_doubt(change, target, call=Call(called_at, settles_at, why, mark), looks=0)
    change.edit(target.work, due_at=now)
    # However late the post is, the network gets its time to show it.
    deadline = max(target.deadline or 0, settles_at + MINUTE)
    change.move(
        target, "verifying", error=why, post_at=target.post_at if target.parts else now, deadline=deadline
    )


def _resume(
    change: Change, target: Target, at: Instant, why: str, cause: Delay = Delay.RETRY, **fields: object
) -> None:
    """Back to `scheduled`, with the attempt given back."""
    if target.state == "verifying":
        change.move(target, "retrying")
    else:
        change.edit(target.work, attempts=target.work.attempts - 1)
    planner.set_due(change, target, at, cause)
    change.move(target, "scheduled", why, **fields)


def _land(life: Lifecycle, target: Target, outcome: Outcome, post: Published) -> None:
    change, work = life.change, target.work
    url = post.url if post.url and post.url.startswith(("https://", "http://")) else None
    if target.parent and url is None:
        doubts.raise_doubt(change, target)
        life.fail(target, Code.PUBLISH_INTERRUPTED, "The blog gave no address for the article", outcome.step)
        return
    if outcome.step == "look_up":
        change.journal.log("verify", target, "Found on the network, so it is not sent again", "look_up")
    elif work.doubt and target.state == "publishing":  # a late reply may be that of any earlier call
        post = replace(post, texts=post.texts or [target.part_text])
    _log(change, "publish_success", target, outcome, url or post.id)
    if outcome.message:
        change.journal.notify(target.workspace_id, "warning", outcome.message, target.slot_id)
    if post.at:
        planner.target_changed(change, target)
    else:
        planner.went_out(change, target)
    # The cap counts from the latest moment at which the post can have appeared.
    at = min(post.at or change.now, change.now)
    post_at = target.post_at if target.parts else at
    part = LivePost(post.id, url, post.extra)
    if len(target.parts) >= len(target.replies or ()):
        if target.parent:
            doubts.settle_shares(change, target)
            if outcome.claim.channel.adapter.is_site:
                site.take_card(change, target, post)
        url = target.parts[0].url if target.parts else url
        life.published(target, url, "", part, post.texts, published_at=at, post_at=post_at)
        return
    life.part_is_live(target, part, post.texts)
    change.edit(target, post_at=post_at)
    if work.doubt and target.state == "verifying":
        change.edit(work, due_at=change.now)
    else:
        why = f"part {len(target.parts)} of {len(target.replies or ()) + 1} is live"
        _resume(change, target, min(target.planned_at or change.now, change.now), why, error=None)


def _looked(life: Lifecycle, target: Target, outcome: Outcome) -> None:
    """The look-up did not find the post, could not tell, or failed."""
    change, verdict, doubt = life.change, outcome.verdict, target.work.doubt or Doubt()
    _log(change, "verify", target, outcome, outcome.message)
    if isinstance(verdict, Rejected) and verdict.code == Code.REMOTE_CHANGED:
        _reject(life, target, outcome, verdict.code)
    elif isinstance(verdict, CannotTell | Rejected) and doubt.confirmation and not verdict.shown:
        life.leave_replies(target, doubt.confirmation.url)
    elif isinstance(verdict, CannotTell | Rejected):
        cause = target.error or (doubt.call and doubt.call.cause)
        what = f"It may have gone out ({cause})" if cause else "It may have gone out"
        if doubt.confirmation:
            what = "It was confirmed, but not with an address that tells which post it is"
        _fail(life, target, outcome, Code.PUBLISH_INTERRUPTED, f"{what}. {outcome.message}")
    elif isinstance(verdict, Absent) and verdict.settled and doubt.confirmation:
        doubts.raise_doubt(change, target, confirmation=replace(doubt.confirmation, absent=True))
        _fail(life, target, outcome, Code.PUBLISH_INTERRUPTED, _CONFIRMED_BUT_ABSENT)
    elif isinstance(verdict, Absent) and verdict.settled:
        change.edit(target, out=bool(target.parts))
        # A withdrawn article is found as a draft, but a withdrawn social post leaves no trace.
        if doubt.is_restored and doubt.call and not target.parent:
            life.fail(target, Code.MISSED, _ABSENT_AFTER_RESTORE, outcome.step)
        elif doubt.is_restored:  # nothing failed, so it uses no retry
            _resume(
                change, target, min(target.planned_at or change.now, change.now), "not sent yet", error=None
            )
        else:
            _retry(life, target, outcome, target.error)
    elif target.state == "verifying" and change.now > max(target.deadline or 0, doubt.settles_at + MINUTE):
        miss(life, target)
    else:
        _look_again(change, target, outcome, doubt)


def _look_again(change: Change, target: Target, outcome: Outcome, doubt: Doubt) -> None:
    """At growing intervals, since some networks charge for each look-up."""
    work, verdict, looks = target.work, outcome.verdict, doubt.looks + 1
    change.edit(work, doubt=work.doubt and replace(doubt, looks=looks))
    at = change.now + min(2 ** min(looks, 10) * SECOND, 10 * MINUTE)
    if isinstance(verdict, Absent):
        at = min(at, max(doubt.settles_at, change.now))
    elif isinstance(verdict, Wait):
        at = setbacks.wait(change, work, outcome, verdict)
    if target.state == "verifying":
        change.edit(work, due_at=at)
    else:
        error = target.error if isinstance(verdict, Absent) else outcome.message
        _resume(change, target, at, outcome.message, error=error)


def _retry(life: Lifecycle, target: Target, outcome: Outcome, cause: str | None = None) -> None:
    change, work, cause = life.change, target.work, cause or outcome.message
    delays = change.get(Channel, target.channel_id).rules.retry
    change.move(target, "retrying")
    if work.retries >= len(delays):
        what = f"Gave up after {work.attempts} attempts. The last: {cause}"
        if work.attempts == 1:
            what = f"Gave up after 1 attempt: {cause}"
        life.fail(target, Code.DEAD_LETTER, what, outcome.step, outcome.response)
        return
    delay = delays[work.retries]
    _log(change, "retry", target, outcome, f"{cause.rstrip('.')}. Trying again in {format_duration(delay)}.")
    change.edit(work, retries=work.retries + 1)
    planner.set_due(change, target, change.now + delay)
    change.move(target, "scheduled", error=cause)


def _reject(life: Lifecycle, target: Target, outcome: Outcome, code: Code) -> None:
    if code == Code.REMOTE_CHANGED:  # whoever changed the draft may publish it too
        doubts.raise_doubt(life.change, target)
    _fail(life, target, outcome, code, outcome.message)


def _fail(life: Lifecycle, target: Target, outcome: Outcome, code: Code, what: str) -> None:
    post = outcome.verdict.shown if isinstance(outcome.verdict, Setback) else None
    shown = LivePost(post.id, post.url, post.extra) if post else None
    life.fail(target, code, what, outcome.step, outcome.response, shown)


def _refused(life: Lifecycle, target: Target, outcome: Outcome) -> None:
    change = life.change
    flagged = setbacks.refuse_token(change, target.work, outcome)
    if target.state == "verifying":
        change.journal.log(
            "verify", target, outcome.message, outcome.step, Code.INVALID_TOKEN, outcome.response
        )
    elif flagged:
        life.fail(target, Code.INVALID_TOKEN, outcome.message, outcome.step, outcome.response)
    else:
        _resume(change, target, change.now, "the channel was reconnected meanwhile")
