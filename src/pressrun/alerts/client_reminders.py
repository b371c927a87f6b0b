"""Reminding clients of the posts that wait for them. If no mail reaches the client, the team is told."""

import asyncio
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pressrun.alerts import messengers
from pressrun.app import App
from pressrun.core import bearer
from pressrun.core.plurals import counted
from pressrun.core.time import DAY, HOUR, Instant, to_datetime
from pressrun.core.wallclock import show
from pressrun.store import client_reviews, rows
from pressrun.store.change import Change
from pressrun.store.people import client_links
from pressrun.store.people.client_links import ClientLink
from pressrun.store.records import Workspace
from pressrun.worker.chores import Chore, Run

USUAL_WAIT = 3 * DAY
URGENT_WAIT = DAY
URGENT_WITHIN = 2 * DAY  # of a post's time
HOURS = range(9, 18)  # in the workspace's zone


class _Reminder(NamedTuple):
    workspace: str
    posts: int
    deadline: str  # a sentence about the next one that is due, if any is still to come
    token: str = ""


def _due(change: Change, link: ClientLink) -> _Reminder | None:
    workspace, now = change.get(Workspace, link.workspace_id), change.now
    if to_datetime(now, workspace.zone or ZoneInfo("UTC")).hour not in HOURS:
        return None
    times = [each.at for each in client_reviews.in_review(change, link) if each.waits]
    soonest: Instant | None = next((at for at in times if at > now), None)
    wait = URGENT_WAIT if soonest and soonest - now <= URGENT_WITHIN else USUAL_WAIT
    if not times or now - max(link.created_at, link.used_at or 0, link.reminded_at or 0) < wait:
        return None
    deadline = f" The next is planned for {show(soonest, workspace.zone)}." if soonest else ""
    return _Reminder(workspace.name, len(times), deadline)


def _tell_team(change: Change, link: ClientLink, reminder: _Reminder, why: str) -> None:
    message = f"{link.name} has yet to review {counted(reminder.posts, 'post')}.{reminder.deadline} {why}"
    change.journal.notify(link.workspace_id, "client", message)


def _take(app: App, link: ClientLink) -> _Reminder | None:
    """The reminder to mail now. It counts as sent first, so that no crash and no second worker repeats it."""
    with app.look(link.workspace_id) as change:
        if not _due(change, link):
            return None
    with app.change("worker", link.workspace_id) as change:
        current = rows.get(change.connection, ClientLink, link.id)
        if not (current and (reminder := _due(change, current))):
            return None
        rows.edit(change.connection, link, reminded_at=change.now)
        if not (link.email and app.settings.sends_mail):
            _tell_team(change, link, reminder, "Please remind them.")
            return None
        token = bearer.new()
        client_links.add_token(change.connection, link.id, bearer.digest(token))
        return reminder._replace(token=token)


def _record(app: App, link: ClientLink, reminder: _Reminder, failure: messengers.Undelivered | None) -> None:
    with app.change("worker", link.workspace_id) as change:
        if failure:
            _tell_team(change, link, reminder, f"The reminder to {link.email} failed. {failure.message}")
        else:
            change.journal.edited(link.workspace_id, None, f"Mailed a reminder to {link.email}")


def _quiet_links(app: App) -> list[ClientLink]:
    with app.look() as change:
        return client_links.for_review(change.connection, change.now, change.now - URGENT_WAIT)


async def _remind(run: Run) -> None:
    app = run.app
    for link in await asyncio.to_thread(_quiet_links, app):
        if reminder := await asyncio.to_thread(_take, app, link):
            title = f"{reminder.workspace}: {counted(reminder.posts, 'post')} to review"
            address = bearer.client_link(app.settings, "", reminder.token)
            body = (
                f"{title}.{reminder.deadline} A post goes out only once it is approved.\n\n{address}\n\n"
                "Whoever has this link can approve posts in your name, so please do not pass it on."
            )
            failure = await messengers.mail(app, link.email or "", title, body)
            await asyncio.to_thread(_record, app, link, reminder, failure)


CHORE = Chore("client reminders", _remind, every=HOUR)
