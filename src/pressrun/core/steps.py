"""How far a time is shifted."""

import re
from datetime import timedelta
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from pressrun.core.errors import BadInput
from pressrun.core.plurals import counted
from pressrun.core.time import DAY, HOUR, LONGEST, MINUTE, WEEK, Instant, to_datetime
from pressrun.core.wallclock import on

_STEP = re.compile(r"([+-]?[0-9]{1,9}) ?([mhdw])")
UNITS = {"m": ("minute", MINUTE), "h": ("hour", HOUR), "d": ("day", DAY), "w": ("week", WEEK)}


class Step(NamedTuple):
    """Minutes and hours are elapsed time; days and weeks keep the time of day."""

    number: int  # below 0 for earlier
    unit: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _STEP.fullmatch(text.lower())):
            raise BadInput("Write the shift like 90m, -2h, 3d or 1w.")
        if not 0 < abs(int(found[1])) * UNITS[found[2]][1] <= LONGEST:
            raise BadInput("A shift is at least a minute, and at most a year.")
        return cls(int(found[1]), found[2])

    def after(self, instant: Instant, zone: ZoneInfo | None) -> Instant:
        length, zone = self.number * UNITS[self.unit][1], zone or ZoneInfo("UTC")
        if self.unit in "mh":
            return instant + length
        moment = to_datetime(instant, zone).replace(fold=0)
        return on(moment.date() + timedelta(milliseconds=length), moment.time(), zone)

    def __str__(self) -> str:
        return f"{counted(abs(self.number), UNITS[self.unit][0])} {'later' if self.number > 0 else 'earlier'}"
