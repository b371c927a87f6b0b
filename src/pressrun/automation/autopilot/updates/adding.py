"""The chore that adds an approved update's section to its article.

It writes only to the version that was approved, and what it writes follows from that version alone. So a
call that is repeated, or arrives late, gives the same article again and never a second section.
"""

import asyncio

from pressrun.app import App
from pressrun.core.errors import Code, Undecryptable
from pressrun.core.jsontypes import Json
from pressrun.core.section import Section
from pressrun.core.time import HOUR, MINUTE
from pressrun.net.redact import redact
from pressrun.net.verdicts import CannotTell, Reconnect, Rejected, Setback, Unknown, Wait
from pressrun.platforms.connection import Connection
from pressrun.platforms.documents import EDITORS, Document, Editor
from pressrun.publishing.connections import connection_to, credentials_of
from pressrun.publishing.corrections import updates
from pressrun.store import chores, rows
from pressrun.store.change import Change
from pressrun.store.corrections import Proposal
from pressrun.store.records import Channel
from pressrun.worker.chores import Chore, Result, Run

# Even the first is long enough for the call of a worker that died to have arrived.
_BACK_OFF = (3 * MINUTE, 10 * MINUTE, 30 * MINUTE)
_GONE = "The article is no longer live"


def start(change: Change, proposal: Proposal) -> None:
    chores.schedule(change.connection, chores.Key(CHORE.kind, proposal.id, proposal.workspace_id), change.now)


async def _run(run: Run) -> Result | None:
    app = run.app
    if not (found := await asyncio.to_thread(_begin, app, run.subject)):
        return Result(at=app.clock.now() + MINUTE)
    proposal, channel = found
    credentials: Json = {}
    try:
        credentials = await asyncio.to_thread(credentials_of, app, channel)
        connection = connection_to(channel, credentials, run.http)
        warning = await _add(EDITORS[channel.platform], connection, updates.of(proposal))
    except (Rejected, Reconnect, CannotTell, Undecryptable) as refusal:
        await asyncio.to_thread(_hand_back, app, proposal, _sentence(refusal.message, credentials))
    except Setback as setback:
        await asyncio.to_thread(_note, app, proposal, _sentence(setback.message, credentials))
        settled = app.clock.now() + channel.rules.timeout + channel.rules.settle
        return Result(failed=True, at=setback.until if isinstance(setback, Wait) else settled)
    else:
        await asyncio.to_thread(_finish, app, proposal, warning)
    return None


def _sentence(message: str, credentials: Json) -> str:
    return f"{redact(message, credentials).rstrip('. ')}."


def _begin(app: App, id: int) -> tuple[Proposal, Channel] | None:
    """None if it is over, or has to wait."""
    with app.database.read() as connection:
        proposal, state = rows.get(connection, Proposal, id), chores.state(connection, CHORE.kind, id)
    if not (proposal and proposal.status == "approved"):
        with app.database.write() as connection:
            chores.stop(connection, CHORE.kind, id)
        return None
    with app.look(proposal.workspace_id) as change:
        update = updates.of(proposal)
        channel = change.get(Channel, update["channel_id"] or 0)
        slot_id = updates.own_slot_id(change, update)
        amendment = change.family(slot_id)[0].amendment if slot_id else None
    why = updates.channel_problem(channel)
    if state and state.failures > len(_BACK_OFF):
        why = (
            f"Pressrun tried {state.failures} times, and did not see it in the article. {proposal.note or ''}"
        )
    if why:
        _hand_back(app, proposal, why.strip())
        return None
    is_busy = (amendment and not amendment["by_hand"]) or (channel.held_until or 0) > app.clock.now()
    return None if is_busy or channel.paused else (proposal, channel)


async def _add(editor: Editor, connection: Connection, update: updates.Update) -> str | None:
    """Returns once the article has the section, with a warning if the blog has changed more than that."""
    section, path = updates.section_of(update), update["path"]
    assert section and path
    if not (document := await editor.read(connection, path)):
        raise Rejected(Code.REMOTE_CHANGED, _GONE)
    if await _has(document, section):
        return None
    if document.version != update["version"]:
        raise Rejected(Code.REMOTE_CHANGED, "The article was changed on the blog after the approval")
    if why := updates.problem(document, section):
        raise Rejected(Code.CONTENT_REJECTED, why)
    source = (await asyncio.to_thread(editor.extend, document, section)).source
    try:
        written = await editor.write(connection, document, source)
    except Setback as setback:
        # A reply can be lost, and a blog can store a change and refuse it afterwards.
        try:
            written = await editor.read(connection, path)
        except Setback:
            raise Unknown(setback.message) from None
        if written and not await _has(written, section):
            raise
    if not written:
        raise Rejected(Code.REMOTE_CHANGED, _GONE)
    if not await _has(written, section):
        raise CannotTell("The blog took the change, but the article does not show the new section")
    if written.format == document.format:
        is_whole = written.source.strip() == source.strip()
    else:  # Ghost 6 converts an old post whenever its text is saved
        is_whole = set(document.passages) <= set(written.passages)
    return None if is_whole else "The blog changed more of it while saving, so look at the article."


async def _has(document: Document, section: Section) -> bool:
    return await asyncio.to_thread(lambda: section.found_in(document.passages) == "all")


def _is_open(change: Change, proposal: Proposal) -> bool:
    """Another run may have ended it meanwhile."""
    stored = rows.get(change.connection, Proposal, proposal.id)
    return bool(stored and stored.status == "approved" and stored.edit == proposal.edit)


def _note(app: App, proposal: Proposal, why: str) -> None:
    with app.change("worker", proposal.workspace_id) as change:
        if _is_open(change, proposal):
            rows.edit(change.connection, proposal, note=why)


def _finish(app: App, proposal: Proposal, warning: str | None) -> None:
    with app.change("worker", proposal.workspace_id) as change:
        if _is_open(change, proposal):
            chores.stop(change.connection, CHORE.kind, proposal.id)
            updates.mark_applied(change, proposal, f"is live: {updates.of(proposal)['url']}")
            if warning:
                rows.edit(change.connection, proposal, note=warning)
                _tell(change, proposal, f"is live. {warning}")


def _hand_back(app: App, proposal: Proposal, why: str) -> None:
    with app.change("worker", proposal.workspace_id) as change:
        if _is_open(change, proposal):
            chores.stop(change.connection, CHORE.kind, proposal.id)
            rows.edit(change.connection, proposal, status="pending_review", note=why)
            _tell(change, proposal, f"awaits review again. {why}")


def _tell(change: Change, proposal: Proposal, what: str) -> None:
    message = f"The update of “{updates.of(proposal)['title']}” {what}"
    change.journal.notify(proposal.workspace_id, "warning", message)


# With `every`, the chore never ends by itself and leaves an approved update behind.
CHORE = Chore("update", _run, every=HOUR, back_off=_BACK_OFF, has_subjects=True, pauses=True)
