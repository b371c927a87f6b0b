"""A network's answer, and what its status means on any platform."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import LONGEST, SECOND, Instant, from_datetime
from pressrun.net.verdicts import Reconnect, Rejected, Retry, Setback, Unknown, Wait

# What PHP prints ahead of a reply ends in a line break, a tag or a byte order mark.
_JSON_START = re.compile(rb'(?:^|>|\xef\xbb\xbf)(?=\{"|\[\{"|\[\])', re.MULTILINE)
_PHP_NOTICE = re.compile(rb"(?:<br />)?\r?\n(?:<b>)?(?:Notice|Warning|Deprecated)\b")


@dataclass(slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    at: Instant  # when it arrived, by our clock
    url: str = ""  # set by `Http.fetch`: the address after redirects

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def parsed(self) -> Any:
        """The body's JSON value, or None. Notices that PHP printed around it are passed over."""
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            start = _JSON_START.search(self.body)
        if start:
            # Only a notice may follow, or a script in an error page could pass for an empty list.
            with suppress(orjson.JSONDecodeError):
                return orjson.loads(_PHP_NOTICE.split(self.body[start.end() :], maxsplit=1)[0])
        return None

    def json(self) -> Json:
        """The body's JSON object, or an empty one."""
        value = self.parsed()
        return value if isinstance(value, dict) else {}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that picks the body apart: a shape it does not expect is a setback."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self.setback() from None

    def _ahead(self) -> int:
        date = _http_date(self.headers.get("Date", ""))
        return 0 if date is None else date - self.at

    def network_time(self, instant: Instant) -> Instant:
        """What the network's clock showed at `instant` of ours, if neither has been stepped since."""
        return instant + self._ahead()

    def our_time(self, instant: Instant) -> Instant:
        """The reverse of `network_time`."""
        return instant - self._ahead()

    def earliest(self, instant: Instant) -> Instant:
        """The earliest time the network could have stamped on what we sent at `instant`.

        Its clock may differ from ours, and it may drop the fraction of a second.
        """
        return self.network_time(instant) - SECOND

    def retry_at(self) -> Instant | None:
        """`Retry-After` by our clock, whether it is seconds or a date."""
        value = self.headers.get("Retry-After", "").strip()
        try:
            return self.at + round(float(value) * SECOND)
        except (ValueError, OverflowError):
            date = _http_date(value)
            return None if date is None else date - self._ahead()

    def setback(self, words: str = "", *, reset: Instant | None = None) -> Setback:
        """The usual meaning of this status. `words` are the platform's; `reset` is its own rate-limit end."""
        status = self.status
        message = f"HTTP {status}: {words[:500]}" if words else f"HTTP {status}"
        if status in (429, 503):
            until = max(self.retry_at() or 0, (reset or 0) if status == 429 else 0)
            if until:
                # A wait uses no attempt, so one that is already over would repeat without pause.
                until = min(until, self.at + LONGEST) if until > self.at else self.at + SECOND
                return Wait(message, self, until=until, whole_channel=True)
        if status == 429:
            return Retry(message, self)
        if status == 401:
            return Reconnect(message, self)
        if status == 403:
            return Rejected(Code.PERMISSION_DENIED, message, self)
        if status in (301, 307, 308):
            return Rejected(Code.PERMISSION_DENIED, f"{message}. The channel's address has moved.", self)
        if 400 <= status < 500 and status not in (408, 499):
            return Rejected(Code.CONTENT_REJECTED, message, self)
        return Unknown(f"{message}, but not the expected reply" if self.ok else message, self)


def word(value: object) -> str:
    """An id or a name as text, for use while `Reply.reading`. Null must not become "None"."""
    if not isinstance(value, str | int) or value == "":
        raise ValueError("not an id or a name")
    return str(value)


def _http_date(text: str) -> Instant | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
