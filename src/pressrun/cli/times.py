"""Times as the workspace's own clock reads them."""

import re
from zoneinfo import ZoneInfo

from pressrun.actions import workspaces
from pressrun.actions.caller import Caller
from pressrun.core.time import Instant, from_iso, parse_duration, to_datetime
from pressrun.core.wallclock import parse_time


class Times:
    """Turns a view's times into local ones. A table names the zone once, in its `header`."""

    def __init__(self, caller: Caller) -> None:
        chosen = workspaces.get(caller)["timezone"]
        self.chosen = ZoneInfo(chosen) if chosen else None
        self.zone = self.chosen or ZoneInfo("UTC")
        self._now = caller.app.clock.now()

    def header(self, title: str = "When") -> str:
        return f"{title} ({self.zone.key})"

    def short(self, iso: str | None, *, seconds: bool = False) -> str:
        if iso is None:
            return ""
        return to_datetime(from_iso(iso), self.zone).strftime("%a %Y-%m-%d %H:%M" + ":%S" * seconds)

    def full(self, iso: str | None) -> str:
        return f"{self.short(iso)} {self.zone.key}" if iso else ""

    def passed(self, iso: str) -> bool:
        return from_iso(iso) < self._now

    def span(self, since: str | None, until: str | None) -> tuple[Instant | None, Instant | None]:
        """The first and last instant of --from and --to. A day counts whole."""
        return self._read(since, "00:00"), self._read(until, "23:59:59.999")

    def _read(self, text: str | None, hour: str) -> Instant | None:
        if not text:
            return None
        if text.lower() == "now":
            return self._now
        if re.fullmatch(r"\d+ ?[a-z][a-z0-9 ]*", text):
            return self._now - parse_duration(text)
        return parse_time(
            f"{text} {hour}" if re.fullmatch(r"\d{4}[-/]\d\d?[-/]\d\d?", text) else text, self.chosen
        )
