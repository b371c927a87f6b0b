"""Which repeats a channel should get in the coming week. Nothing is changed here.

Only times that are still to come are looked at, so nothing is ever caught up with: not when repeats are
turned on, nor after an import, a pause, downtime or a restore.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from statistics import fmean
from typing import NamedTuple

from pressrun.core.inputs import ArticleIn, SlotIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.machines import UNSTARTED
from pressrun.core.repeats import NOTICE, Repeat, Room, silent_until
from pressrun.core.rules import Evergreen
from pressrun.core.time import DAY, WEEK, Instant, to_iso
from pressrun.platforms import options
from pressrun.publishing.repeats import crowds_follow_up, why_not
from pressrun.publishing.saving.content import FOR_SHARING
from pressrun.store import repeats as stored
from pressrun.store import results
from pressrun.store.automation import feeds
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Workspace
from pressrun.store.repeats import Candidate

AHEAD = WEEK
_LONGEST_REST = 365 * DAY  # beyond this, only results set articles apart


class Choice(NamedTuple):
    article_id: int
    kind: Repeat
    at: Instant


def _title(candidate: Candidate) -> str:
    """Articles with one title rest together: they may be one page that was renamed, or has two addresses."""
    article = candidate.article
    return "".join(filter(str.isalnum, article.title.casefold())) or article.address


class Chooser:
    def __init__(self, change: Change, channel: Channel) -> None:
        self._change, self._channel, self._rules = change, channel, channel.rules
        self._workspace = change.get(Workspace, channel.workspace_id)
        self._made = stored.made_on(change.connection, channel.id)

    def choices(self) -> dict[Choice, SlotIn]:
        chosen = dict(self._follow_ups())
        if self._rules.evergreen:
            chosen |= dict(self._evergreen(self._rules.evergreen, list(chosen)))
        return chosen

    def _candidates(self, ids: Collection[int] | None) -> dict[int, Candidate]:
        return stored.candidates(self._change.connection, self._workspace.id, self._channel.id, ids)

    def _follow_ups(self) -> Iterator[tuple[Choice, SlotIn]]:
        connection, now, delays = self._change.connection, self._change.now, self._rules.follow_ups
        if not delays:
            return
        ids = stored.shared_since(connection, self._channel.id, now - delays[-1])
        for id, candidate in self._candidates(ids).items():
            made = {each.at for each in self._made[id] if each.kind == "follow_up"}
            for number, at in enumerate(self._follow_up_times(candidate)):
                if not now < at <= now + AHEAD or at in made:
                    continue
                if not (why_not(candidate, at) or crowds_follow_up(self._rules, candidate.posts, at)):
                    yield Choice(id, "follow_up", at), self._slot(candidate, at, number)

    def _follow_up_times(self, candidate: Candidate) -> list[Instant]:
        own = [
            post.at for post in candidate.posts if post.at and post.state == "published" and not post.repeat
        ]
        return [min(own) + delay for delay in self._rules.follow_ups] if own else []

    def _evergreen(self, setting: Evergreen, follow_ups: list[Choice]) -> Iterator[tuple[Choice, SlotIn]]:
        now, room = self._change.now, self._room(follow_ups)
        start = max(now + NOTICE, silent_until(setting, self._workspace.lost_times))
        ranked, chosen = None, set[str]()
        for at in room.free_posting_times(start, now + AHEAD):
            ranked = self._ranked() if ranked is None else ranked
            for candidate, since in ranked:
                is_free = at - since >= setting.cooldown and not why_not(candidate, at)
                if is_free and _title(candidate) not in chosen:
                    chosen.add(_title(candidate))
                    room.take(at, "evergreen")
                    number = sum(bool(post.repeat) for post in candidate.posts)
                    yield Choice(candidate.article.id, "evergreen", at), self._slot(candidate, at, number)
                    break

    def _room(self, follow_ups: list[Choice]) -> Room:
        now = self._change.now
        posts = stored.posts_since(self._change.connection, self._channel.id, now - self._rules.reach)
        taken = [(post.at, post.repeat) for post in posts if post.at]
        # The time of a repeat that a person has skipped stays empty.
        known = {post.id for post in posts}
        made = (each for of_article in self._made.values() for each in of_article)
        taken += [
            (m.at, m.kind) for m in made if m.target_id and m.target_id not in known and m.at > now - WEEK
        ]
        taken += [(choice.at, choice.kind) for choice in follow_ups]
        return Room(self._rules, self._workspace.zone, now, taken)

    def _ranked(self) -> list[tuple[Candidate, Instant]]:
        """Each article with the time since which it rests. The one to repeat first comes first."""
        connection, now = self._change.connection, self._change.now
        by_title = defaultdict(list)
        for candidate in self._candidates(None).values():
            by_title[_title(candidate)].append(candidate)
        found: dict[int, tuple[Candidate, Instant]] = {}
        for alike in by_title.values():
            if not any(post.state in UNSTARTED for each in alike for post in each.posts):
                since = max(map(self._rests_since, alike))
                found |= {each.article.id: (each, since) for each in alike if each.article.link == "usable"}
        per_post = {
            id: tally.interactions / tally.known[0]
            for id, tally in results.of_articles(connection, found).items()
            if tally.interactions is not None
        }
        usual = fmean(per_post.values() or [0]) or 1

        def score(id: int) -> float:
            """Results weigh from 1 to 4, so that every article gets its turn. Unknown ones count as usual."""
            return min(now + AHEAD - found[id][1], _LONGEST_REST) * (
                1 + min(per_post.get(id, usual) / usual, 3)
            )

        return [found[id] for id in sorted(found, key=score, reverse=True)]

    def _rests_since(self, candidate: Candidate) -> Instant:
        """Its last time on the channel, counting what was skipped and follow-ups that are still to come."""
        article = candidate.article
        here = [
            *(post.at for post in candidate.posts if post.at),
            *(made.at for made in self._made[article.id]),
            *(at for at in self._follow_up_times(candidate) if at > self._change.now),
        ]
        return max(here, default=candidate.shared_at or article.published_at or 0)

    def _options(self, candidate: Candidate) -> Json | None:
        """Those of the post that it repeats, so that a warning or a smaller audience still holds."""
        ids = [post.id for post in candidate.posts if not post.repeat]
        if not ids:
            return None
        declared, first = self._channel.adapter.post_options, self._change.get(Target, max(ids))
        own = first.own_options
        if audience := options.audience(first.options):
            own = options.narrowest(declared, audience, options.audience(self._channel.defaults or {})) | own
        once = {option.name for option in declared if option.per_post}
        once |= {option.name for option in declared if option.needs in once}
        return {name: value for name, value in own.items() if name not in once} or None

    def _slot(self, candidate: Candidate, at: Instant, number: int) -> SlotIn:
        """`number` counts the article's repeats on the channel, which take the templates in turn."""
        article = candidate.article
        content = {"title": article.title, **(article.imported or {})}
        if candidate.slot_id:
            shared = self._change.get(Slot, candidate.slot_id).article_content or {}
            content |= {name: value for name, value in shared.items() if name in FOR_SHARING and value}
        usable = [t for t in self._rules.repeat_templates if content.get("excerpt") or "{excerpt}" not in t]
        templates = usable or [self._rules.template]
        fields = {
            "article": parse(ArticleIn, {**content, "url": article.url}),
            "text": templates[(article.id + number) % len(templates)],
            "targets": [{"channel": self._channel.name, "options": self._options(candidate)}],
            "scheduled_at": to_iso(at),
            "review": bool(feeds.why_closed(self._change.connection, None, article.id)),
        }
        return parse(SlotIn, fields)
