"""The chore that keeps a channel's coming week filled with its follow-ups and evergreen repeats.

They are chosen and checked with no lock held, and chosen again under the workspace's lock, so that two runs
never both make one. When each then goes is up to the planner (`core.repeats`).
"""

import asyncio
from dataclasses import asdict

from pressrun.app import App
from pressrun.automation.repeats.choosing import Choice, Chooser
from pressrun.core.time import DAY, MINUTE
from pressrun.publishing import repeats, saving
from pressrun.publishing.pauses import is_paused
from pressrun.store import chores, long_changes, rows
from pressrun.store import repeats as stored
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel
from pressrun.store.repeats import Made
from pressrun.worker.chores import Chore, Result, Run

ACTOR = "repeats"
MOST = 25  # in one run, which keeps its transaction short
_REMEMBERED = 367 * DAY  # longer than any cooldown


async def _run(run: Run) -> Result:
    has_more = await asyncio.to_thread(plan, run.app, run.subject)
    return Result(at=run.app.clock.now() + MINUTE if has_more else None)


# It runs more often than the shortest follow-up, which is made only while its time is still to come.
CHORE = Chore(stored.CHORE, _run, every=30 * MINUTE, has_subjects=True, pauses=True, at_once=4)


def plan(app: App, channel_id: int) -> bool:
    """True if there may be more to make."""
    with app.database.read() as connection:
        if (found := rows.get(connection, Channel, channel_id)) is None:
            return False
    author = saving.Author(ACTOR, found.workspace_id, may_review=True)
    with app.change(ACTOR, found.workspace_id) as change:
        channel = change.get(Channel, channel_id)
        if channel.removed or not channel.rules.repeats:
            chores.stop(change.connection, stored.CHORE, channel_id)
            return False
        _tidy(change, channel)
    with app.look(found.workspace_id) as change:
        likely = _choices(change, channel_id)
    prepared = {
        choice: saving.prepare(app, author, [request], cover_optional=True)
        for choice, request in list(likely.items())[:MOST]
    }
    if prepared:
        with app.change(ACTOR, found.workspace_id) as change:
            made = [
                _make(change, channel_id, choice, request, prepared[choice])
                for choice, request in _choices(change, channel_id).items()
                if choice in prepared
            ]
            change.finish()
            with long_changes.final_writes(change.connection):
                for each in made:
                    rows.upsert(change.connection, Made.table, **asdict(each))
    return len(likely) > MOST or any(each.refusal for each in prepared.values())


def _tidy(change: Change, channel: Channel) -> None:
    stored.forget_before(change.connection, channel.id, change.now - _REMEMBERED)
    repeats.take_back_barred(change, channel.workspace_id, channel_id=channel.id)
    for target in repeats.waiting(change, channel.workspace_id, channel_id=channel.id):
        if target.state == "pending" and (target.post_at or change.now) + channel.rules.max_late < change.now:
            repeats.drop(change, target, "nobody approved the repeat in time")


def _choices(change: Change, channel_id: int) -> dict[Choice, saving.Request]:
    channel = change.get(Channel, channel_id)
    is_stopped = channel.removed or channel.flagged or is_paused(change, channel)
    if is_stopped or not repeats.has_credit(change, channel):
        return {}
    return {choice: saving.Request(body) for choice, body in Chooser(change, channel).choices().items()}


def _make(
    change: Change, channel_id: int, choice: Choice, request: saving.Request, prepared: saving.Prepared
) -> Made:
    if prepared.refusal:
        article, channel = change.get(Article, choice.article_id), change.get(Channel, channel_id)
        message = (
            f"“{article.title or article.url}” is not repeated on {channel.name}: {prepared.refusal.message}"
        )
        change.journal.edited(channel.workspace_id, None, message)
        return Made(channel_id, *choice, None)
    slot = saving.Saver(change, prepared).save(request)
    [target] = change.family(slot.id)
    change.edit(target, repeat=choice.kind)  # before the change plans it
    return Made(channel_id, *choice, target.id)
