"""Times as the pages show them, in a workspace's zone."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from pressrun.core.time import MINUTE, Instant, from_iso, to_datetime

_NEAR = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}


class Times:
    def __init__(self, zone: str | None, now: Instant) -> None:
        self.zone = ZoneInfo(zone or "UTC")
        self.now = now
        self.today = to_datetime(now, self.zone).date()

    def moment(self, iso: str) -> datetime:
        return to_datetime(from_iso(iso), self.zone)

    def passed(self, iso: str) -> bool:
        return from_iso(iso) <= self.now

    def day(self, day: date) -> str:
        year = f" {day.year}" if day.year != self.today.year else ""
        return _NEAR.get((day - self.today).days) or f"{day:%a} {day.day} {day:%b}{year}"

    def hour(self, iso: str) -> str:
        return f"{self.moment(iso):%H:%M}"

    def day_and_hour(self, iso: str) -> str:
        """For paper, on which "Today" would not stay true."""
        moment = self.moment(iso)
        return f"{moment.day} {moment:%b, %H:%M}"

    def short(self, iso: str, *, seconds: bool = False) -> str:
        moment = self.moment(iso)
        return f"{self.day(moment.date())}, {moment:%H:%M}" + (f":{moment:%S}" if seconds else "")

    def full(self, iso: str) -> str:
        return f"{self.moment(iso):%a %Y-%m-%d %H:%M:%S} {self.zone.key}"

    def elsewhere(self, iso: str, zone: str | None) -> str:
        """The time in another zone, with its weekday if that differs. Empty if the clocks agree."""
        here, there = self.moment(iso), Times(zone, self.now).moment(iso)
        if here.utcoffset() == there.utcoffset():
            return ""
        weekday = f"{there:%a} " if here.date() != there.date() else ""
        return f"{weekday}{there:%H:%M} in {(zone or 'UTC').rpartition('/')[2].replace('_', ' ')}"

    def field(self, iso: str | None) -> str:
        """For a datetime-local input."""
        return f"{self.moment(iso):%Y-%m-%dT%H:%M}" if iso else ""

    def first_offer(self, day: date) -> str:
        """For a new post's datetime-local input: 09:00, or today a whole hour that leaves time to write."""
        soon = to_datetime(self.now + 90 * MINUTE, self.zone).replace(minute=0, tzinfo=None)
        offer = min(max(datetime.combine(day, time(9)), soon), datetime.combine(day, time(23, 59)))
        return f"{offer:%Y-%m-%dT%H:%M}"

    def read_field(self, text: str) -> str:
        """What a datetime-local input sent. Until a zone is chosen the pages show UTC, so UTC is meant."""
        return f"{text}Z" if text[-1:].isdigit() and self.zone.key == "UTC" and "+" not in text else text
