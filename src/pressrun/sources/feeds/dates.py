"""An entry's date, in the many ways that generators write one."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from pressrun.core.time import Instant, from_datetime

# Hours ahead of UTC. A name that several zones use, such as IST, is left out and so read as UTC.
_ZONES = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
# Some generators name the month in the blog's language. Where two disagree, the earlier one counts.
_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "pl", "ru", "uk", "tr", "el", "id")
_ENGLISH = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_REWRITES = (
    (re.compile(r"^[^\d\s]+, ?"), ""),  # the weekday, which in Spanish can be "mar"
    (re.compile(r"\(.*\)"), ""),
    (re.compile(r"(?:GMT|UTC)(?=[+-])"), " "),  # or dateutil would turn the offset's sign round
    (re.compile(r"(?<=[+-]\d{4}) [A-Z]{3,4}$"), ""),
    (re.compile(r"(\d{4})年 ?(\d+)月 ?(\d+)日"), r"\1-\2-\3 "),
    (re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})"), r"\3-\2-\1"),
)
_WORD = re.compile(r"[^\W\d_]{3,}\.?")
_YEAR_ONE = re.compile(r"(?:^| )0001\b")
_YEAR_FIRST = re.compile(r"\s*\d{4}")


def read(written: str) -> Instant | None:
    """None where it names no day, or could name two, as 01/02/2027 does. With no zone it is UTC."""
    text, moment = written.strip()[:100], None
    with suppress(ValueError, ArithmeticError):
        moment = _parse(text)
    # Generators write the year 1 or 1970 for a page that has no date, and dateutil reads the first as 2001.
    if moment is None or _YEAR_ONE.search(text) or not 1970 < moment.year < 3000:
        return None
    return from_datetime(moment.replace(microsecond=0))


def _parse(text: str) -> datetime | None:
    from dateutil import parser

    if re.fullmatch(r"\d{10}(?:\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _WORD.sub(lambda word: _months().get(word[0].lower().rstrip("."), word[0]), text)
    # The two readings agree only if the text gives a whole date and leaves no doubt about its order.
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
        for default, day_first in (
            (datetime(2000, 1, 1, tzinfo=UTC), False),
            (datetime(2004, 3, 3, tzinfo=UTC), not _YEAR_FIRST.match(text)),
        )
    )
    return first.astimezone(UTC) if first == second else None


def _offset(zone: str | None, seconds: int | None) -> int:
    return _ZONES.get(zone or "", 0) * 3600 if seconds is None else seconds


@cache
def _months() -> dict[str, str]:
    from babel.dates import get_month_names

    months: dict[str, str] = {}
    for language in _LANGUAGES:
        for width in ("abbreviated", "wide"):
            for number, name in get_month_names(width, locale=language).items():
                for spelling in (name.lower().rstrip("."), name.lower()[:3]):
                    months.setdefault(spelling, _ENGLISH[number - 1])
    return months
