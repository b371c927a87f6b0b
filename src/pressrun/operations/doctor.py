"""Checking an installation, part by part. Nothing is created or migrated, and nothing is posted."""

from __future__ import annotations

import asyncio
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from shlex import quote
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from pressrun.actions import connecting
from pressrun.app import KEY_FILE, App
from pressrun.core.errors import Problem
from pressrun.core.settings import Settings
from pressrun.core.time import MINUTE, SECOND, Clock, Duration, format_duration, to_iso
from pressrun.net import guard
from pressrun.net.verdicts import Reconnect, Rejected, Setback
from pressrun.operations import existing
from pressrun.publishing.connections import credentials_of
from pressrun.store import channels, rows
from pressrun.store.automation.alerts import Destination
from pressrun.store.database import Database
from pressrun.store.maintenance import condition, migrate, pooler, sealed
from pressrun.store.records import Channel, Workspace
from pressrun.worker import health, tokens

if TYPE_CHECKING:
    from pressrun.net.http import Http

LEAST_SPACE = 500_000_000
MOST_SKEW = MINUTE
_AT_ONCE = 20
_RESTORE = "Restore a backup: pressrun restore"
_SET_CLOCK = "Have the clock set by NTP: timedatectl set-ntp true"


@dataclass
class Finding:
    check: str
    result: Literal["ok", "warning", "failed"]
    message: str
    mend: str | None = None  # None where all is well, or the message says it


def examine(
    environment: Mapping[str, str] = os.environ, clock: Clock | None = None, *, offline: bool = False
) -> Iterator[Finding]:
    """Stops at a failure that later checks depend on."""
    check = "settings"
    try:
        settings = Settings.from_environment(environment)
        check = "database"
        with closing(existing.database(settings)) as database:
            yield (found := _database(settings, database))
            if found.result == "failed":
                return
            check = "key"
            app = App(
                settings, database, existing.try_key(database, existing.key(settings)), clock or Clock()
            )
            yield (found := _key(app))
            if found.result == "failed":
                return
            check = "database"
            app.database.set_clock(app.clock)
            yield from _worker(app)
            yield _alerts(app)
            yield _own_clock(app)
            if not settings.base_url:
                why = "It is not set, so alerts carry no link, and Instagram and Threads cannot fetch media."
                yield Finding("base URL", "warning", why, "Set PRESSRUN_BASE_URL to the dashboard's address.")
            if not offline:
                yield from app.online(lambda http: _outside(app, http))
    except Problem as problem:
        mend = "Check that the database runs, and that this user may reach it with these settings."
        yield Finding(check, "failed", problem.message, mend if problem.__cause__ else None)
    except condition.DriverError as error:
        cause = str(error.orig).partition("\n")[0]
        yield Finding("database", "failed", f"It cannot be read: {cause}.", _RESTORE)


def _database(settings: Settings, database: Database) -> Finding:
    pooler.refuse_shared_sessions(database)
    with database.read() as connection:
        revision = migrate.revision(connection)
        if damage := condition.damage(connection):
            return Finding("database", "failed", f"It is damaged: {damage}", _RESTORE)
    if revision != migrate.REVISIONS[-1]:
        mend = "Restart `pressrun serve`, which backs it up and migrates it."
        return Finding("database", "failed", f"It has the older schema {revision}.", mend)
    if not database.sqlite:
        with database.read() as connection:
            if condition.is_read_only(connection):
                mend = "Point PRESSRUN_DATABASE_URL at the primary. Posts wait until it takes writes."
                return Finding("database", "failed", "PostgreSQL is read-only.", mend)
        return Finding("database", "ok", f"PostgreSQL, schema {revision}.")
    if not all(os.access(path, os.W_OK) for path in (settings.data_dir, database.location)):
        return Finding(
            "database", "failed", f"{database.location} is read-only.", "Run Pressrun as its owner."
        )
    if (free := shutil.disk_usage(settings.data_dir).free) < LEAST_SPACE:
        why = f"Only {free // 10**6} MB are free for {database.location}."
        return Finding("database", "warning", why, "Make room: on a full disk nothing is sent.")
    return Finding("database", "ok", f"SQLite at {database.location}, schema {revision}.")


def _key(app: App) -> Finding:
    file = app.settings.data_dir / KEY_FILE
    with app.database.read() as connection:
        unreadable = sum(not app.vault.opens(value) for value in sealed.values(connection))
    if unreadable:
        mend = "Set PRESSRUN_SECRET_KEY to THIS,THAT and run: pressrun secret rotate"
        return Finding("key", "failed", f"{unreadable:,} stored secrets were sealed with another key.", mend)
    if not app.settings.secret_key and os.name == "posix" and file.stat().st_mode & 0o077:
        return Finding("key", "warning", f"Other users may read {file}.", f"chmod 600 {quote(str(file))}")
    origin = "PRESSRUN_SECRET_KEY" if app.settings.secret_key else file
    return Finding("key", "ok", f"{origin} opens every stored secret.")


def _worker(app: App) -> Iterator[Finding]:
    found = health.check(app)
    if found.problem:
        yield Finding(
            "worker", "failed", found.problem, "Read its log, and restart it." if found.workers else None
        )
    elif found.workers:
        yield Finding("worker", "ok", f"{found.workers} running, and nothing is overdue.")
    else:
        mend = "Start `pressrun serve`, unless cron runs `pressrun worker --once`."
        yield Finding("worker", "warning", "None is running. Nothing is overdue yet.", mend)
    with app.database.read() as connection:
        paused = [each.name for each in rows.every(connection, Workspace) if each.paused]
        paused_channels = [each for each in channels.every(connection) if each.paused]
    for name in paused:
        mend = f"pressrun workspace resume --workspace {quote(name)}"
        yield Finding("worker", "warning", f"The workspace {name} is paused.", mend)
    for channel in paused_channels:
        mend = f"pressrun channel resume {quote(channel.name)} --workspace {channel.workspace_id}"
        yield Finding("worker", "warning", f"The channel {channel.name} is paused.", mend)


def _alerts(app: App) -> Finding:
    with app.database.read() as connection:
        found = rows.every(connection, Destination)
    if not found:
        return Finding("alerts", "warning", "They go nowhere.", "pressrun alert add --all-workspaces")
    if failing := [row for row in found if row.error]:
        why = " ".join(f"Destination {row.id}, {row.name}: {row.error}" for row in failing[:10])
        where = f" --workspace {failing[0].workspace_id}" if failing[0].workspace_id else ""
        return Finding(
            "alerts", "warning", why, f"Put that right, then: pressrun alert test {failing[0].id}{where}"
        )
    return Finding("alerts", "ok", "No destination is failing.")


def _apart(skew: Duration) -> str:
    """For a clock that another is `skew` ahead of."""
    return f"{format_duration(abs(skew) // SECOND * SECOND)} {'behind' if skew > 0 else 'ahead of'}"


def _own_clock(app: App) -> Finding:
    with app.database.read() as connection:
        latest = condition.last_logged_at(connection)
    if (skew := latest - app.clock.now()) > MOST_SKEW:
        return Finding("clock", "failed", f"It is {_apart(skew)} the last entry in the log.", _SET_CLOCK)
    if abs(app.clock.offset) > MOST_SKEW:
        why = f"It is {_apart(app.clock.offset)} the database's, which Pressrun follows."
        return Finding("clock", "warning", why, _SET_CLOCK)
    return Finding("clock", "ok", f"It reads {to_iso(app.clock.now() // SECOND * SECOND)}.")


async def _outside(app: App, http: Http) -> list[Finding]:
    with app.database.read() as connection:
        automatic = [channel for channel in channels.every(connection) if not channel.rules.manual]
    at_once = asyncio.Semaphore(_AT_ONCE)

    async def test(channel: Channel) -> Finding:
        async with at_once:
            return await _channel(app, http, channel)

    found = await _network_clock(http, automatic)
    if app.settings.base_url:
        found.append(await _base_url(http, app.settings.base_url))
    return found + await asyncio.gather(*map(test, automatic))


async def _network_clock(http: Http, known: list[Channel]) -> list[Finding]:
    """Against the nearest of a few servers, since any one of them may be wrong itself."""
    skews = []
    servers = {channel.origin: channel.trusted for channel in known if channel.adapter.needs_url}
    for origin, trusted in list(servers.items())[:3]:
        with suppress(Setback):
            reply = await http.request("HEAD", origin, timeout=5 * SECOND, trusted=[origin] * trusted)
            if "Date" in reply.headers:
                skews.append(reply.earliest(reply.at) + SECOND - reply.at)
    if skews and abs(skew := min(skews, key=abs)) > MOST_SKEW:
        return [Finding("clock", "failed", f"It is {_apart(skew)} your channels' servers.", _SET_CLOCK)]
    return []


async def _base_url(http: Http, url: str) -> Finding:
    mend = (
        "Check that `pressrun serve` runs, the reverse proxy leads to it, and PRESSRUN_BASE_URL names that."
    )
    try:
        reply = await http.request("GET", f"{url}/healthz", timeout=10 * SECOND, trusted=[guard.origin(url)])
    except (Setback, Problem) as failure:
        return Finding("base URL", "failed", f"{failure.message.rstrip('.')}.", mend)
    if "workers" not in reply.json() and "NOT_SENDING" not in reply.text:
        return Finding(
            "base URL", "failed", f"{url}/healthz answers HTTP {reply.status}, not as Pressrun.", mend
        )
    if url.startswith("http://") and urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
        return Finding(
            "base URL", "warning", f"{url} sends passwords in the clear.", "Serve it over https://."
        )
    return Finding("base URL", "ok", f"{url} leads to Pressrun.")


async def _channel(app: App, http: Http, channel: Channel) -> Finding:
    check, which = f"channel {channel.name}", f"{quote(channel.name)} --workspace {channel.workspace_id}"
    reconnect = f"Reconnect it in the dashboard, or: pressrun channel reconnect {which}"
    try:
        channel, account = await connecting.test_stored(app, http, channel)
    except Setback as setback:
        why = connecting.failure(channel, setback, credentials_of(app, channel)).message
        lasting = isinstance(setback, Reconnect | Rejected)
        return Finding(check, "failed", why, reconnect if lasting else "Check its address and the network.")
    except Problem as problem:
        return Finding(check, "failed", problem.message, reconnect)
    if channel.flagged:
        why = "Its credentials work again, but it still holds its posts."
        return Finding(check, "failed", why, f"pressrun channel test {which}")
    credentials = credentials_of(app, channel)
    ends = tokens.expiry(credentials)
    if ends and ends - app.clock.now() < tokens.WARN_AHEAD and not channel.adapter.can_refresh(credentials):
        return Finding(check, "warning", f"Its token ends at {to_iso(ends)}.", reconnect)
    return Finding(check, "ok", f"{channel.adapter.label}, as {account.name}.")
