"""A million published targets and 200,000 future ones, written straight into the tables."""

import asyncio
import random
from dataclasses import replace
from itertools import accumulate
from operator import attrgetter

from sqlalchemy import select, text

from pressrun.automation import day_sums
from pressrun.core.time import DAY, MINUTE, to_datetime
from pressrun.store import bulk, search_index
from pressrun.store.records import COLUMNS, Article, Slot, Target, Work
from pressrun.store.schema import publishing
from pressrun.store.schema.counts import counts
from pressrun.store.schema.results import search_figures

PAST, FUTURE, PER_SLOT, CHUNK = 1_000_000, 200_000, 4, 5000
ARTICLE_EVERY = 50  # slots, of which the published ones all share it
COUNTS = ("target_id", "read_at", "likes", "reposts", "replies")
FIGURES = ("article_id", "first_day", "last_day", "clicks", "impressions", "position")
LOG = ("workspace_id", "at", "actor", "action", "slot_id", "target_id", "message", "response")
# As in a language, a few of these are in most posts, and most are rare.
VOCABULARY = ["".join(random.Random(n).choices("abcdefghijklmnopqrstuvwxyz", k=7)) for n in range(30_000)]
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def _text(id, is_old):
    words = random.Random(id).choices(VOCABULARY, cum_weights=FREQUENCIES, k=12)
    words += ["Café", "東京の喫茶店"] * (id % 100 == 0) + ["formerly"] * is_old
    return f"An ordinary post, number {id}: {' '.join(words)}"


def fill(installation, published=PAST, scheduled=FUTURE, days=365):
    app, workspace = installation.app, installation.owner.workspace_id
    with app.database.read() as connection:
        channels = connection.scalars(select(publishing.channels.c.id)).all()
    now, past, future = app.clock.now(), published // PER_SLOT, scheduled // PER_SLOT
    times = [now - MINUTE - (past - n) * days * DAY // past for n in range(past)]
    times += [now + DAY + n * 60 * DAY // future for n in range(future)]
    for start in range(0, len(times), CHUNK):
        with app.database.write() as connection:
            slot_ids = bulk.reserve_ids(connection, publishing.slots, CHUNK)
            target_ids = iter(bulk.reserve_ids(connection, publishing.targets, CHUNK * PER_SLOT))
            article_ids = iter(bulk.reserve_ids(connection, publishing.articles, CHUNK // ARTICLE_EVERY))
            articles, slots, targets, work, live, log, counted = [], [], [], [], [], [], []
            for place, (id, at) in enumerate(zip(slot_ids, times[start : start + CHUNK], strict=True)):
                words, state = _text(id, at < now - days * DAY // 2), "published" if at < now else "scheduled"
                slots.append(
                    Slot(id, workspace, "bench", at, state, scheduled_at=at, approved_at=at, text=words)
                )
                slots[-1].labels = [f"Campaign {id // 5000}", *["Paid"] * (id % 3 == 0)]
                if place % ARTICLE_EVERY == 0:
                    slots[-1].article_id, address = next(article_ids), f"blog.example/{id}"
                    url = f"https://{address}"
                    articles.append(
                        Article(slots[-1].article_id, workspace, address, url, words, "bench", at)
                    )
                elif at < now:
                    slots[-1].article_id = articles[-1].id
                for _, number in zip(range(PER_SLOT), target_ids, strict=False):
                    target = Target(
                        number,
                        workspace,
                        id,
                        channels[number % len(channels)],
                        False,
                        f"{number:032x}",
                        state,
                    )
                    target = replace(target, text=words, planned_at=at, post_at=at, deadline=at + DAY)
                    work.append(Work(number, "publish", workspace, target.channel_id, "send", at))
                    if at < now:
                        url = f"https://social.example/@a/{number}"
                        target = replace(target, out=True, published_at=at, url=url)
                        work[-1] = replace(work[-1], waits_for=None, attempts=1)
                        live.append((number, 0, str(number), url, {}))
                        counted.append((number, now, number % 97, number % 13, number % 7))
                        log.append(
                            (workspace, at, "worker", "publish_success", id, number, url, "HTTP 200\n{}")
                        )
                        if number % 1000 == 0:
                            log.append(
                                (workspace, at, "worker", "retry", id, number, f"Busy {id}", "HTTP 503")
                            )
                    targets.append(target)
                if at < now:
                    log.append((workspace, at, "bench", "edit", id, None, "Edited", None))
            for kind, records in ((Article, articles), (Slot, slots), (Target, targets), (Work, work)):
                bulk.insert(
                    connection, kind.table, COLUMNS[kind], list(map(attrgetter(*COLUMNS[kind]), records))
                )
            posts = (targets[first : first + PER_SLOT] for first in range(0, len(targets), PER_SLOT))
            named = ({target.channel_id: None for target in each} for each in posts)
            search_index.Rows(zip(slots, named, strict=True)).insert(connection)
            bulk.insert(connection, publishing.live_posts, tuple(publishing.live_posts.c.keys()), live)
            bulk.insert(connection, counts, COUNTS, counted)
            bulk.insert(connection, publishing.activity, LOG, log)
            bulk.insert(connection, search_figures, FIGURES, list(_figures(articles, now)))
    with app.database.write() as connection:
        connection.execute(publishing.channels.update().values(wake_at=now + DAY))
    _analyze(app)
    asyncio.run(day_sums.renew(app))
    _analyze(app)


def _figures(articles, now):
    """One for each day since an article went out."""
    for article in articles:
        for at in range(article.created_at, now - 3 * DAY, DAY):
            day = str(to_datetime(at).date())
            yield article.id, day, day, at // DAY % 9, 100, 750


def _analyze(app):
    if not app.database.sqlite:
        with app.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))  # as autovacuum would have done by now
            connection.execute(text("CHECKPOINT"))
