"""What an adapter can conclude. It returns the good verdicts and raises the setbacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant

if TYPE_CHECKING:
    from pressrun.net.reply import Reply


@dataclass(slots=True)
class Published:
    """The post is live. `extra` is whatever a reply to it will need, such as Bluesky's `cid`."""

    id: str
    url: str | None = None
    reply: Reply | None = None
    extra: Json = field(default_factory=dict)
    warning: str | None = None  # something a person asked for that the network did not take
    at: Instant | None = None  # by our clock; set by the worker for a post that another copy made earlier
    texts: Sequence[str] = ()  # those of `Post.sent` that it reads as, where the network shows that


@dataclass(slots=True)
class Progress:
    """Something unpublished now exists. `state` is stored and replaces `Post.progress`."""

    state: Json


class Setback(Exception):
    """`message` says what happened, in the platform's words too."""

    def __init__(self, message: str, reply: Reply | None = None, *, shown: Published | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.reply = reply
        self.shown = shown  # a post that may be ours, which the message names for a person to judge

    @property
    def status(self) -> int | None:
        """The reply's HTTP status, if there was a reply."""
        return self.reply.status if self.reply else None


class Wait(Setback):
    """Come back at `until`; no attempt is used."""

    def __init__(
        self,
        message: str,
        reply: Reply | None = None,
        *,
        until: Instant,
        whole_channel: bool = False,
        notify: bool = False,
    ) -> None:
        super().__init__(message, reply)
        self.until = until
        self.whole_channel = whole_channel
        self.notify = notify


class Retry(Setback):
    """Surely not out. `start_over` also forgets `Post.progress`, as for an expired upload."""

    def __init__(self, message: str, reply: Reply | None = None, *, start_over: bool = False) -> None:
        super().__init__(message, reply)
        self.start_over = start_over


class Unknown(Setback):
    """The call may have taken effect. In a step that publishes nothing, the worker reads this as Retry."""

    until: Instant | None = None  # set where the network also said when to call next


class Reconnect(Setback):
    """The credentials were refused and nothing was posted. The worker refreshes once before it gives up."""


class Rejected(Setback):
    """Refused for good; nothing was posted."""

    def __init__(
        self, code: Code, message: str, reply: Reply | None = None, *, shown: Published | None = None
    ) -> None:
        super().__init__(message, reply, shown=shown)
        self.code = code


class Duplicate(Rejected):
    """Refused because the same post is live already. `twin` is that post, where the network names it."""

    def __init__(self, message: str, reply: Reply, twin: Published | None = None) -> None:
        super().__init__(Code.CONTENT_REJECTED, message, reply)
        self.twin = twin


class Gone(Rejected):
    """The post that was to be corrected has been deleted on its network."""

    def __init__(self, reply: Reply | None = None) -> None:
        super().__init__(Code.CONTENT_REJECTED, "The post has been deleted on its network.", reply)


class CannotTell(Setback):
    """Asking the network can never settle the question, so a person has to."""


class OtherAccount(CannotTell):
    """A post was not found, but by an account that may not be the one that made it."""

    def __init__(self, reply: Reply | None = None) -> None:
        message = (
            "This channel does not find the post, but another account may have made it and still show it."
        )
        super().__init__(message, reply)
