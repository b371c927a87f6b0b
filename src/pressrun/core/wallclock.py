"""Times as people write and read them, in a named zone."""

import re
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from pressrun.core.errors import BadInput
from pressrun.core.time import Instant, from_datetime, to_datetime

_WRITTEN = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)[T ]+(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)


@cache
def zone_names() -> dict[str, str]:
    """Every zone by its lower-case name. `localtime` is left out: the machine's own zone never matters."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def parse_zone(name: str) -> ZoneInfo:
    known = zone_names().get(name.strip().lower().replace(" ", "_"))
    if known is None:
        raise BadInput(f"{name!r} is not a time zone. Use a name such as Europe/Berlin or America/New_York.")
    return ZoneInfo(known)


def need_zone(zone: ZoneInfo | None, what: str) -> ZoneInfo:
    if zone is None:
        raise BadInput(
            f"{what} needs the workspace's time zone, and none is chosen yet. Choose one in Settings, with "
            "`pressrun workspace set --timezone Europe/Berlin`, or with PATCH /content/workspace."
        )
    return zone


def on(day: date, hour: time, zone: ZoneInfo) -> Instant:
    """For rules: a time the clocks skip moves on by the jump, and one they repeat is the first."""
    return from_datetime(datetime.combine(day, hour, zone))


def check_year(day: date) -> None:
    if not 1971 <= day.year <= 2200:
        raise BadInput(f"The year {day.year} is out of range.")


def parse_month(text: str) -> date:
    """Its first day."""
    if not (match := re.fullmatch("([1-9][0-9]{3})[-/](0?[1-9]|1[0-2])", text.strip())):
        raise BadInput(f"{text[:40]!r} is not a month. Write it like 2027-03.")
    check_year(first := date(int(match[1]), int(match[2]), 1))
    return first


def month_span(first: date, zone: ZoneInfo) -> tuple[Instant, Instant]:
    """When the month with this first day starts, and when the next one does."""
    return on(first, time(), zone), on((first + timedelta(days=31)).replace(day=1), time(), zone)


def exactly(moment: datetime, zone: ZoneInfo | None) -> Instant:
    """For a time a person named: one that the clocks skip or repeat is refused."""
    check_year(moment)
    if moment.tzinfo:
        return from_datetime(moment)
    written = f"{moment:%Y-%m-%d %H:%M}"
    zone = need_zone(zone, f"The time {written}")
    first, second = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if from_datetime(first) > from_datetime(second):
        raise BadInput(f"{written} does not exist in {zone.key}: the clocks go forward then.")
    if from_datetime(first) < from_datetime(second):
        raise BadInput(
            f"{written} happens twice in {zone.key}: the clocks go back then. "
            f"Write {first.isoformat()} or {second.isoformat()}."
        )
    return from_datetime(first)


def parse_time(text: str, zone: ZoneInfo | None) -> Instant:
    """RFC 3339, or a wall-clock time in `zone`."""
    match = _WRITTEN.fullmatch(text.strip())
    if not match:
        raise BadInput(f"{text!r} is not a time. Write it like 2027-03-01 10:00 or 2027-03-01T09:00:00Z.")
    year, month, day, hour, minute, seconds, offset = match.groups("")
    offset = offset.upper().replace("UTC", "Z")
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute}{seconds}{offset}")
    except ValueError as error:
        raise BadInput(f"{text!r} does not exist: {error}.") from None
    return exactly(moment, zone)


def show(instant: Instant, zone: ZoneInfo | None) -> str:
    zone = zone or ZoneInfo("UTC")
    return f"{to_datetime(instant, zone):%a %Y-%m-%d %H:%M} {zone.key}"
