"""What is remembered about a post that may have gone out."""

from typing import TypedDict

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant, Mark


class Doubt(TypedDict, total=False):
    """Set once a target's current part may have gone out, after which every send looks it up first."""

    sent: list[str]  # every text with which it may have gone out
    cause: str  # why the latest call's outcome is unknown; unlike the target's error, it outlasts a redraft
    edited: bool  # its content has changed since, so what was prepared is stale
    looks: int  # look-ups since the latest call; each waits longer than the one before
    settles_at: Instant  # from then on, a look-up that does not find it is believed

    # The latest call, until a look-up has shown that it made no post.
    called_at: Instant  # by our clock; after a restore, when the old installation would have called
    mark: Mark | None  # tells the process that made the call how long ago that was

    # By the network's clock, and fixed at the first look, so that no later step of ours can move them.
    since: Instant  # no call of this part left earlier
    window: list[Instant]  # from the latest call to the end of the time that its post has to appear
    rough: bool  # another process made the call, so our clock may have stepped unseen before `since` was set

    # No call of ours is behind the doubt: another copy of this installation may have sent the post.
    gaps: list[list[Instant]]  # from when to when such a copy may have run
    restored: bool  # one of them ends with a restore, and not with mere downtime

    shown: Json  # the post that a person was asked about, in the form of one of a target's parts
    waived: bool  # a person said to send it again
    answered: bool  # that was acted on, and holds until the next call leaves


OF_ANOTHER_COPY = ("gaps", "restored")  # 0.1.0 stored only the second


def is_of_another_copy(doubt: Doubt | None) -> bool:
    return any(name in (doubt or ()) for name in OF_ANOTHER_COPY)


def is_mere_downtime(doubt: Doubt) -> bool:
    """Nothing says that another copy exists, so the post has most likely not gone out."""
    return "gaps" in doubt and not doubt.get("restored")
