"""The work of correcting a target. Each attempt changes one live part.

`publishing/corrections/pending.py` says which comes next, and ends the correction when none does.

A call that got no answer may still arrive, and would then overwrite a newer correction. So it leaves a doubt
on the work. The same words may be sent again at once, but once they are `edited`, the call has to settle.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from pressrun.core.doubt import Call, Doubt
from pressrun.core.errors import Code, TooLarge
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.time import Mark
from pressrun.net.verdicts import Published, Rejected, Unknown, Wait
from pressrun.platforms.blog import Blog, article_of
from pressrun.platforms.blog.needs import Found
from pressrun.platforms.live import Correction, Live
from pressrun.platforms.post import Post
from pressrun.publishing import amendments as started
from pressrun.publishing import texts
from pressrun.publishing.corrections import blogs, pending
from pressrun.publishing.corrections.pending import Version
from pressrun.store import unsummed
from pressrun.store.change import Change
from pressrun.store.records import Channel, Target, Work
from pressrun.worker import amendments
from pressrun.worker.amendments import before_call, record_late, render
from pressrun.worker.attempt import Attempt
from pressrun.worker.publish.call_times import ROUGH_SLACK
from pressrun.worker.reports import SEND_WITHIN, Admitted, Checkpoint, Claim, Outcome

__all__ = ["admit", "before_call", "record", "record_late", "recover", "render", "run"]


def admit(change: Change, due: Sequence[Claim], admitted: Admitted) -> None:
    for claim in due:
        target = claim.target
        if target.state == "verifying":  # it comes again just after the next look-up
            change.edit(claim.work, due_at=max(target.work.due_at or 0, change.now) + 1)
        elif (number := pending.go_on(change, target)) is not None:
            claim.part, claim.live = number, started.live(change, target, target.parts[number], number)
            claim.correction = target.correction
            admitted.claims.append(claim)


def _wanted(claim: Claim) -> Version:
    assert claim.correction
    wanted: Version = claim.correction["wanted"]
    return wanted


def _held(claim: Claim) -> list[Version]:
    target, stored = claim.target, claim.correction or {}
    known: Version = {"parts": [target.text, *(target.replies or ())], "article": stored.get("article")}
    return [known, *stored.get("tried", ())]


async def run(attempt: Attempt) -> Published:
    claim = attempt.claim
    assert claim.live and claim.correction
    if (doubt := claim.work.doubt) and doubt.edited and doubt.call:
        await _let_settle(attempt, doubt.call)
    adapter, key = claim.channel.adapter, f"{claim.correction['key'][:30]}{claim.part:02x}"
    if isinstance(adapter, Blog):
        correction = await _for_blog(attempt, adapter, claim.live, key)
    else:
        held = [each["parts"][claim.part] for each in _held(claim) if claim.part < len(each["parts"])]
        options = texts.options_of(claim.target, claim.channel, claim.part)
        post = Post(key, _wanted(claim)["parts"][claim.part], options=options)
        correction = Correction(claim.live, post, [Post(key, text) for text in held])
    return await attempt.call("correct", adapter.correct, correction, shows=True)


async def _let_settle(attempt: Attempt, call: Call) -> None:
    """By the steady clock, so the time starts again in a process other than the one that made the call."""
    claim, clock = attempt.claim, attempt.app.clock
    if clock.since(call.mark) is None and clock.now() < call.settles_at + ROUGH_SLACK:
        call = replace(call, mark=clock.mark())
        await attempt.save(Checkpoint(claim, {"doubt": Doubt(call=call, edited=True)}))
    if (passed := clock.since(call.mark)) is not None and (left := call.settles_at - call.at - passed) > 0:
        raise Wait("An earlier correction got no answer, and may still arrive", until=clock.now() + left)
    await attempt.save(Checkpoint(claim, {"doubt": None}))


async def _for_blog(attempt: Attempt, blog: Blog, live: Live, key: str) -> Correction:
    claim = attempt.claim
    held, wanted, published = _held(claim), _wanted(claim), claim.target.work.progress
    fields = pending.changed_fields(held, wanted)
    progress = claim.work.progress
    if not progress or progress["key"] != key:
        progress = {"key": key, "found": _images(published) | _images(progress)}
    try:
        post = await asyncio.to_thread(blogs.post_of, wanted, progress, key)
        earlier = [await asyncio.to_thread(blogs.post_of, version, published) for version in held]
    except TooLarge as problem:  # it was published by a release without these limits
        raise Rejected(Code.PREFLIGHT_FAILED, problem.message) from None
    await _attach_new_files(attempt, post, wanted, fields)
    while step := await attempt.call("prepare", lambda c, p: blog.meet_need(c, p, fields), post):
        post.progress = step.state | {"key": key}
        await attempt.save(Checkpoint(claim, {"progress": post.progress}))
    return Correction(live, post, earlier, fields)


def _images(progress: Json | None) -> Json:
    """The body's images that the blog has already. Terms are looked up anew, since they may be gone."""
    found = (progress or {}).get("found", {})
    return {name: address for name, address in found.items() if name.startswith("image:")}


async def _attach_new_files(attempt: Attempt, post: Post, wanted: Version, fields: list[str]) -> None:
    from pressrun.core.markdown import uploaded_images
    from pressrun.worker.attachments import attach

    channel, article, images, cover = attempt.claim.channel, article_of(post), {}, None
    rules, attempt.step = channel.adapter.media.image, "media"
    for id in uploaded_images(article.html) if "body" in fields else ():
        if f"media:{id}" not in Found(post).images:
            images[f"media:{id}"] = await attach(attempt.app, attempt.http, channel, {"id": id}, rules)
    if "image" in fields and (reference := (wanted["article"] or {}).get("image")):
        cover = await attach(attempt.app, attempt.http, channel, reference, rules)
    post.article = replace(article, images=images, image=cover)


def record(change: Change, work: Work, outcome: Outcome) -> None:
    target, verdict, claim = change.get(Target, work.target_id), outcome.verdict, outcome.claim
    is_current = amendments.end_claim(change, work)
    if isinstance(verdict, Unknown) and outcome.called:
        _may_still_arrive(change, work, outcome.called)
    if not isinstance(verdict, Published):
        if is_current and pending.wanted_of(target) == _wanted(claim):  # a newer one gets its own attempt
            amendments.set_back(change, work, outcome)
        return
    # Whatever comes next needs the part's new id, a withdrawal too.
    url = verdict.url if verdict.url and verdict.url.startswith(("https://", "http://")) else None
    change.replace_live_post(target, claim.part, LivePost(verdict.id, url, verdict.extra))
    if target.parts[0].url and not target.url:  # an unfinished thread counts as live once it has an address
        unsummed.mark(change, [target])
    change.edit(target, url=target.parts[0].url or target.url)
    amendments.log(change, work, outcome, f"Corrected: {url or verdict.id}")
    if outcome.message:
        change.journal.notify(target.workspace_id, "warning", outcome.message, target.slot_id)
    if not pending.wanted_of(target):
        return
    if images := _images(work.progress):  # so that the next correction does not upload them again
        published = target.work.progress or {}
        change.edit(target.work, progress=published | {"found": published.get("found", {}) | images})
    pending.part_is_corrected(change, target, claim.part, _wanted(claim))
    change.edit(work, first_attempt_at=None, retries=0, waits=0, crashes=0)
    if is_current:
        change.edit(target, amendment=(target.amendment or {}) | {"message": None})
        pending.go_on(change, target)


def recover(change: Change, work: Work) -> None:
    if work.sentinel_at:
        _may_still_arrive(change, work, None)
    amendments.recover(change, work)


def _may_still_arrive(change: Change, work: Work, called: Mark | None) -> None:
    rules = change.get(Channel, work.channel_id).rules
    call = Call(change.now, change.now + SEND_WITHIN + rules.timeout + rules.settle, mark=called)
    is_replaced = "tried" in (change.get(Target, work.target_id).correction or {})
    change.edit(work, doubt=Doubt(call=call, edited=is_replaced))
