"""The calendar. A card is one slot's posts on one day, so a slot that goes out over two days has two."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.paging import Page
from pressrun.actions.views import TargetView, load_for_views, target_view
from pressrun.actions.views.attention import Place
from pressrun.actions.views.find import matching
from pressrun.core.machines import State, Status
from pressrun.core.time import Instant, to_datetime, to_iso
from pressrun.core.wallclock import on
from pressrun.store.change import Change
from pressrun.store.lists import calendar
from pressrun.store.lists.calendar import Alike
from pressrun.store.paging import parse_cursor
from pressrun.store.records import Slot, Target, Workspace

_Chosen = tuple[date, int]  # a card, by its day and its slot's id


@dataclass(frozen=True)
class Shown:
    """Which posts a calendar shows, and the zone in which its days begin."""

    zone: ZoneInfo
    channel: str | None = None
    state: State | None = None
    in_review: bool = False  # with the state "pending"

    def span(self, day: date) -> tuple[Instant, Instant]:
        return on(day, time(), self.zone), on(day + timedelta(days=1), time(), self.zone)


class Posts(TypedDict):
    """Those of a card's posts that stand alike."""

    count: int
    example: TargetView
    channels: list[str]  # one for each platform


class Card(TypedDict):
    slot_id: int
    version: int
    workspace: Place
    workspace_is_paused: bool
    date: date
    title: str
    status: Status
    first_at: str
    last_at: str
    platforms: dict[str, int]  # each with its number of posts
    posts: list[Posts]


class Day(TypedDict):
    date: date
    items: list[Card]
    more: int
    is_counted: bool  # if not, there are at least `more`
    for_a_person: int  # of the `more`, those with a post that has failed or is left to make by hand


def days(callers: Sequence[Caller], shown: Shown, first: date, count: int, *, each: int) -> list[Day]:
    """The first `each` cards of `count` days. `callers` is one person in each workspace that is shown."""
    with callers[0].app.look(*(caller.workspace_id for caller in callers)) as change:
        reader, found, chosen = _Reader(callers, change, shown), list[Day](), list[_Chosen]()
        dates = [first + timedelta(days=number) for number in range(count)]
        spans = [((since, 0), until) for since, until in map(shown.span, dates)]
        for day, (seen, are_all) in zip(dates, reader.days.slots(spans, each), strict=True):
            chosen += [(day, slot.slot_id) for slot in seen[:each]]
            rest = seen[each:]
            waiting = sum(bool(slot.for_a_person) for slot in rest)
            found.append(
                {"date": day, "items": [], "more": len(rest), "is_counted": are_all, "for_a_person": waiting}
            )
        reader.read(chosen)
        for card in reader.cards():
            found[(card["date"] - first).days]["items"].append(card)
        return found


def page(
    callers: Sequence[Caller], shown: Shown, first: date, cursor: str | None, limit: int = paging.USUAL
) -> Page[Card]:
    """The cards from a day on, in the order of their times."""
    at, slot_id = parse_cursor(cursor, 2) if cursor else (shown.span(first)[0], 0)
    with callers[0].app.look(*(caller.workspace_id for caller in callers)) as change:
        reader, after = _Reader(callers, change, shown), (at, slot_id)
        while (room := limit + 1 - len(reader.places)) > 0:
            chosen, following = reader.choose(after, room)
            # A card with posts before the cursor was on an earlier page.
            reader.read(chosen, after)
            if not following:
                break
            after = following
        cursor = ".".join(map(str, reader.places[limit - 1])) if len(reader.places) > limit else None
        return {"items": reader.cards()[:limit], "next_cursor": cursor}


class _Reader:
    """Finds cards, and then loads what they show all at once."""

    def __init__(self, callers: Sequence[Caller], change: Change, shown: Shown) -> None:
        self._change, self._shown = change, shown
        self._callers = {caller.workspace_id: caller for caller in callers}
        self._wanted = matching(callers[0], change, state=shown.state, channel=shown.channel)
        self._found: list[tuple[date, list[list[Alike]]]] = []
        self.days = calendar.Days(change, self._callers.keys(), self._wanted, shown.in_review)
        self.places: list[calendar.Place] = []

    def choose(self, after: calendar.Place, count: int) -> tuple[list[_Chosen], calendar.Place | None]:
        """The next cards, and the place of the last. There is none if they are fewer than `count`."""
        chosen, ids = list[_Chosen](), self._callers.keys()
        while start := calendar.next_time(self._change, ids, replace(self._wanted, since=after[0])):
            day, room = to_datetime(start, self._shown.zone).date(), count - len(chosen)
            until = self._shown.span(day)[1]
            [(seen, _)] = self.days.slots([(max(after, (start, 0)), until)], room)
            chosen += [(day, slot.slot_id) for slot in seen[:room]]
            if len(seen) >= room:
                return chosen, (seen[room - 1].first_at, seen[room - 1].slot_id)
            after = until, 0
        return chosen, None

    def read(self, chosen: list[_Chosen], after: calendar.Place = (0, 0)) -> None:
        spans = {day: self._shown.span(day) for day in {day for day, _ in chosen}}
        found = self.days.targets({id for _, id in chosen}, dict(spans.values()))
        cards = {
            (every[0].first_at, id): (day, every)
            for day, id in chosen
            if (every := found.get((spans[day][0], id)))
        }
        for place in sorted(place for place in cards if place > after):
            (day, every), groups = cards[place], defaultdict[object, list[Alike]](list)
            for each in every:
                groups[each.standing].append(each)
            self.places.append(place)
            self._found.append((day, list(groups.values())))

    def cards(self) -> list[Card]:
        change, examples = self._change, [alike[0].id for _, groups in self._found for alike in groups]
        change.load(Workspace, {target.workspace_id for target in load_for_views(change, examples)})
        return [self._card(day, groups) for day, groups in self._found]

    def _card(self, day: date, groups: list[list[Alike]]) -> Card:
        change, every = self._change, [each for alike in groups for each in alike]
        slot = change.get(Slot, every[0].slot_id)
        workspace, caller = change.get(Workspace, slot.workspace_id), self._callers[slot.workspace_id]
        platforms = Counter[str]()
        for each in every:
            platforms[each.platform] += each.targets
        posts: list[Posts] = [
            {
                "count": sum(each.targets for each in alike),
                "example": target_view(caller, change, change.get(Target, alike[0].id)),
                "channels": [each.channel for each in alike],
            }
            for alike in groups
        ]
        return {
            "slot_id": slot.id,
            "version": slot.version,
            "workspace": {"id": workspace.id, "name": workspace.name, "timezone": workspace.timezone},
            "workspace_is_paused": workspace.paused,
            "date": day,
            "title": posts[0]["example"]["title"],
            "status": slot.status,
            "first_at": to_iso(every[0].first_at),
            "last_at": to_iso(max(each.last_at for each in every)),
            "platforms": platforms,
            "posts": posts,
        }
