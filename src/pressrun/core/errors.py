"""Errors shown to a person, and the codes with which a target can fail."""

from enum import StrEnum


class Problem(Exception):
    """Something a person can put right. The message names the cause."""

    code = "PROBLEM"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        if code:
            self.code = code


class BadInput(Problem):
    code = "BAD_INPUT"


class TooLarge(BadInput):
    code = "TOO_LARGE"


class NotFound(Problem):
    code = "NOT_FOUND"


class Unauthenticated(Problem):
    code = "UNAUTHENTICATED"


class Forbidden(Problem):
    code = "FORBIDDEN"


class Throttled(Problem):
    code = "THROTTLED"


class Conflict(Problem):
    """The request is well formed, but what is stored does not allow it now."""

    code = "CONFLICT"


class Undecryptable(Conflict):
    """One stored secret cannot be read, though the key is the right one."""

    code = "UNDECRYPTABLE"


class IllegalMove(Conflict):
    code = "ILLEGAL_MOVE"


class Unavailable(Problem):
    """The installation cannot do its work: its settings, its key or its database."""

    code = "UNAVAILABLE"


class Code(StrEnum):
    """Why a target failed."""

    ARTICLE_GONE = "ARTICLE_GONE"
    CONTENT_REJECTED = "CONTENT_REJECTED"
    DEAD_LETTER = "DEAD_LETTER"
    INSUFFICIENT_CREDITS = "INSUFFICIENT_CREDITS"
    INVALID_TOKEN = "INVALID_TOKEN"
    MISSED = "MISSED"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    PREFLIGHT_FAILED = "PREFLIGHT_FAILED"
    PUBLISH_INTERRUPTED = "PUBLISH_INTERRUPTED"
    REMOTE_CHANGED = "REMOTE_CHANGED"


# A post that failed like this may be live. Only a person's answer about it sends it again.
UNDECIDED = frozenset({Code.PUBLISH_INTERRUPTED, Code.REMOTE_CHANGED})

ADVICE = {
    Code.ARTICLE_GONE: "Put the article back and retry, or cancel this post.",
    Code.CONTENT_REJECTED: "Edit the post and submit it again.",
    Code.DEAD_LETTER: "Retry it once the network is back.",
    Code.INSUFFICIENT_CREDITS: "Ask the instance's owner for credits, then retry.",
    Code.INVALID_TOKEN: "Reconnect the channel; what is not too late by then goes out by itself.",
    Code.MISSED: "Retry it if it is still worth posting.",
    Code.PERMISSION_DENIED: "Put that right, then retry.",
    Code.PREFLIGHT_FAILED: "Edit the post and submit it again.",
    Code.PUBLISH_INTERRUPTED: "Look at the account, then confirm that it is live or send it again.",
    Code.REMOTE_CHANGED: "Publish it on the blog and confirm it here, or retry to publish this version.",
}
