"""Instants, durations and the one clock.

Both are whole milliseconds, instants counted from 1970 in UTC. They are exact in JSON and in both
databases, and adding one to the other is always elapsed time.
"""

import os
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache
from typing import TypeAlias

from pressrun.core.errors import BadInput
from pressrun.core.plurals import counted

Instant: TypeAlias = int
Duration: TypeAlias = int
Mark: TypeAlias = tuple[str, int]  # a reading of one process's steady time, and that process

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
LONGEST = 366 * DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_UNIT_NAMES = {"d": "day", "h": "hour", "m": "minute", "s": "second", "ms": "millisecond"}
_PART = re.compile(r"([0-9]{1,9})\s*(ms|d|h|m|s)\s*")


class Clock:
    """The machine's time plus an offset, by which a cluster follows its database's clock."""

    offset: Duration = 0
    _passed: Duration = 0  # by `advance`

    def now(self) -> Instant:
        return time.time_ns() // 1_000_000 + self.offset

    def advance(self, duration: Duration) -> None:
        """Let time pass without waiting for it. Unlike a step of the clock, this counts for `since`."""
        self.offset += duration
        self._passed += max(duration, 0)

    def mark(self) -> Mark:
        return self._name, self._steady()

    def since(self, mark: Mark | None) -> Duration | None:
        """The time that has surely passed, however the clock was set meanwhile. None for another's mark."""
        return self._steady() - mark[1] if mark and mark[0] == self._name else None

    @cached_property
    def _name(self) -> str:
        return os.urandom(8).hex()

    def _steady(self) -> Duration:
        return time.monotonic_ns() // 1_000_000 + self._passed

    def follow(self, read: Callable[[], Instant]) -> None:
        """Keep another clock's time. A slow reading is old, so only one outside its own span moves ours."""
        asked, reading, answered = self.now(), read(), self.now()
        self.offset += reading - min(max(reading, asked), answered)


class ManualClock(Clock):
    """A clock that moves only when told to. `advance` lets time pass; setting `time` steps the clock."""

    def __init__(self, start: str = "2027-03-01T09:00:00Z") -> None:
        self.time = from_iso(start)

    def now(self) -> Instant:
        return self.time

    def follow(self, read: Callable[[], Instant]) -> None:
        pass

    def advance(self, duration: Duration) -> None:
        self.time += duration
        self._passed += max(duration, 0)

    def _steady(self) -> Duration:
        return self._passed


def to_datetime(instant: Instant, zone: tzinfo = UTC) -> datetime:
    return (_EPOCH + timedelta(milliseconds=instant)).astimezone(zone)


def from_datetime(moment: datetime) -> Instant:
    # Rounds up, so that nothing is ever early.
    return -((_EPOCH - moment) // timedelta(milliseconds=1))


@lru_cache(maxsize=256)  # the targets in one reply mostly share their times
def to_iso(instant: Instant) -> str:
    """RFC 3339 in UTC, with a fraction only where there is one."""
    precision = "milliseconds" if instant % SECOND else "seconds"
    return to_datetime(instant).isoformat(timespec=precision).replace("+00:00", "Z")


def from_iso(text: str) -> Instant:
    """Read a machine-written time, as UTC if it names no offset. Raises ValueError."""
    moment = datetime.fromisoformat(text)
    return from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def parse_duration(text: str) -> Duration:
    spelled = text.strip().lower()
    if not spelled or _PART.sub("", spelled):
        raise BadInput(f"{text!r} is not a duration. Write it like 90s, 5m, 2h or 1d.")
    duration = sum(int(number) * _UNITS[unit] for number, unit in _PART.findall(spelled))
    if duration > LONGEST:
        raise BadInput(f"{text!r} is longer than the limit of 366d.")
    return duration


def spoken_duration(duration: Duration) -> str:
    """Such as "1 day 12 hours"."""
    parts = _PART.findall(format_duration(duration))
    return " ".join(counted(int(number), _UNIT_NAMES[unit]) for number, unit in parts)


def format_duration(duration: Duration) -> str:
    parts = []
    for unit, size in _UNITS.items():
        count, duration = divmod(duration, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
