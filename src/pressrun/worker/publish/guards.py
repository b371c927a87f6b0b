"""What a post that is due has to pass before its attempt starts."""

from collections.abc import Sequence

from pressrun.core.errors import Code
from pressrun.core.wallclock import show
from pressrun.platforms.post import Post
from pressrun.publishing import credits, planner, preflight, repeats, texts, withdrawing
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.publishing.pauses import is_paused
from pressrun.store import work as stored
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target, Work, Workspace
from pressrun.worker import link_check, tokens
from pressrun.worker.publish import posts
from pressrun.worker.reports import Admitted, Claim

MOST_MISSED = 200  # in one transaction, during which the worker sends nothing


def admit(change: Change, due: Sequence[Claim], admitted: Admitted) -> None:
    life = Lifecycle(change)
    free_at = planner.at_send(change, {claim.target: claim.channel for claim in due})
    change.load(Article, {claim.slot.article_id for claim in due if claim.slot.article_id})
    for claim in due:
        target = claim.target
        article = claim.article = link_check.article_to_check(change, claim.slot, target)
        if target.state == "verifying":
            admitted.claims.append(claim)
        elif target in free_at:
            admitted.asleep.append((target.channel_id, free_at[target]))
        elif article and link_check.needs_answer(article, claim.slot, change.now):
            admitted.asleep.append(
                (target.channel_id, link_check.ask(change, article, claim.slot, admitted.unchecked))
            )
        elif _passes(life, claim):
            _start(change, claim)
            admitted.claims.append(claim)


def _passes(life: Lifecycle, claim: Claim) -> bool:
    """Where it does not, the target has been dealt with."""
    change, target, channel = life.change, claim.target, claim.channel
    if channel.removed:
        life.orphan(target, f"its channel {channel.name} was removed")
    elif withdrawing.is_asked(target):  # its withdrawal goes first, unless the clock has stepped back
        life.cancel(target, "it is being withdrawn")
    elif claim.article and claim.article.withdrawn:
        life.orphan(target, "its article was withdrawn")
    elif repeats.stops(change, target):
        pass
    elif target.deadline is not None and change.now > target.deadline:
        _miss_all(life, target)
    elif claim.article and link_check.holds_back(life, claim.article, target):
        pass
    elif channel.rules.manual:
        life.hand_over(target)
    elif not claim.post and (problems := _text_problems(claim)):
        life.fail(target, Code.PREFLIGHT_FAILED, " ".join(problems), "preflight")
    elif not credits.is_available(change, target):
        life.fail(target, Code.INSUFFICIENT_CREDITS, "The workspace has no credit left", "credit")
    else:
        return True
    return False


def _text_problems(claim: Claim) -> list[str]:
    target, has_media = claim.target, bool(texts.media_of(claim.slot, claim.target, claim.channel))
    parts = [target.text, *(target.replies or ())]
    return preflight.text_problems(claim.channel, parts, has_media, target.options)


def _start(change: Change, claim: Claim) -> None:
    target, work = claim.target, claim.work
    change.move(target, "publishing")
    credits.reserve(change, target)
    change.edit(work, attempts=work.attempts + 1)
    what = "Looking for the article's page" if claim.channel.adapter.is_site else f"Attempt {work.attempts}"
    change.journal.log("publish_attempt", target, what)
    needs_token = tokens.is_expiring(claim.channel, claim.credentials, change.now)
    claim.post = None if needs_token else claim.post or _plain_post(claim)
    if claim.post:
        before_call(change, work)


def render(claim: Claim) -> None:
    """A claim that has its post has passed pre-flight, so `admit` does not repeat that."""
    claim.post = None if _text_problems(claim) else _plain_post(claim)


def _plain_post(claim: Claim) -> Post | None:
    """The post, if nothing has to happen before its call. Most are so, and save a transaction."""
    target, slot, channel = claim.target, claim.slot, claim.channel
    if (
        claim.work.doubt
        or target.parent
        or texts.media_of(slot, target, channel)
        or (slot.article_content and slot.article_content.get("image") and channel.adapter.media.card)
        or posts.link_for_card(slot, target, channel)
    ):
        return None
    post = posts.bare(slot, target, channel)
    return post if channel.adapter.ready(post) else None


def before_call(change: Change, work: Work) -> None:
    """Store the sentinel. From now on the post may be out, and counts against its channel's cap."""
    target, now = change.get(Target, work.target_id), change.now
    change.edit(work, sentinel_at=now, first_attempt_at=work.first_attempt_at or now)
    change.edit(target, out=True, post_at=target.post_at if target.parts else now)


def miss(life: Lifecycle, target: Target) -> None:
    """Fail a target whose deadline has passed."""
    if target.state == "verifying" or (target.work.doubt and target.out and not target.parts):
        what = "It may have gone out, and the network could not be asked in time"
        life.fail(target, Code.PUBLISH_INTERRUPTED, what, "look_up")
        return
    if target.repeat and not target.parts:
        repeats.drop(life.change, target, "a repeat that misses its time or finds no room is dropped")
        return
    zone = life.change.get(Workspace, target.workspace_id).zone
    channel, by = life.change.get(Channel, target.channel_id), show(target.deadline or 0, zone)
    if is_paused(life.change, channel):
        paused = "channel" if channel.paused else "workspace"
        what = f"It could not go out by {by}, since the {paused} was paused"
    else:
        what = f"It {'was not served' if channel.adapter.is_site else 'could not go out'} by {by}"
    life.fail(target, Code.MISSED, f"{what} (last: {target.error})" if target.error else what, "guards")


def _miss_all(life: Lifecycle, first: Target) -> None:
    """Together with the others on its channel, so that they make one notice."""
    change, room = life.change, max(0, MOST_MISSED - len(life.change.journal.failed))
    others = stored.past_deadline(change.connection, first.channel_id, change.now, room)
    found = change.load(Target, [first.id, *others]).values()
    change.load(Slot, [target.slot_id for target in found])
    for target in found:
        miss(life, target)
