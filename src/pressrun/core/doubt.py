"""What is remembered about a post that may have gone out. This decides whether it may be sent again.

Work that has a doubt looks the post up before every send. It is sent only if the network shows that it is
absent, after the time that the post had to appear, or if a person says to send it.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self, TypeAlias

from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.time import Instant, Mark

Span: TypeAlias = tuple[Instant, Instant]


@dataclass(frozen=True, slots=True)
class Call:
    """The latest publishing call, whose outcome nobody knows."""

    at: Instant  # by our clock; after a restore, when the old installation would have called
    settles_at: Instant  # from then on, a look-up that does not find the post is believed
    cause: str | None = None  # why the outcome is unknown; unlike the target's error, it outlasts a redraft
    mark: Mark | None = None  # tells the process that made the call how long ago that was
    # By the network's clock, from the call to the end of the time that its post has to appear.
    window: Span | None = None


@dataclass(frozen=True, slots=True)
class Earliest:
    """No call left before this. The first look-up fixes it, so that no step of our clock can move it."""

    at: Instant  # by the network's clock
    rough: bool  # another process made the call, so our clock may have stepped unseen before that look-up


@dataclass(frozen=True, slots=True)
class OtherCopy:
    """No call of ours is behind the doubt, but another copy of this installation may have sent the post."""

    gaps: tuple[Span, ...]  # when it may have run; empty if that is not known
    restored: bool  # a restore is behind this, and not mere downtime


class Consent(StrEnum):
    """A person's answer to the question whether the post should be sent although it may be out."""

    GIVEN = "given"
    USED = "used"  # the look-up was passed with it, and it holds until the next call leaves


@dataclass(frozen=True, slots=True)
class Confirmation:
    """A person has said that a thread's first part is live. It is looked up for its id, and never sent."""

    url: str | None  # the address that they gave
    absent: bool = False  # the network then did not show it


@dataclass(frozen=True, slots=True)
class Extras:
    """What a post has besides its words. No correction changes these."""

    media: list[Json]
    options: Json


@dataclass(frozen=True, slots=True)
class Doubt:
    texts: tuple[str, ...] = ()  # every text with which the post may have gone out, the likeliest first
    article: Json | None = None  # what a parent's draft on the blog holds, if its slot has had another since
    replies: tuple[tuple[str, ...], ...] = ()  # each version of the later parts that another copy may have
    utm: dict[str, str] | None = None  # the tags for a text's link, if its article was not live yet
    extras: Extras | None = None  # as they were before the first edit
    call: Call | None = None
    earliest: Earliest | None = None
    other_copy: OtherCopy | None = None
    edited: bool = False  # the content has changed since, so what was prepared is stale
    looks: int = 0  # look-ups since the call; each waits longer than the one before
    shown: LivePost | None = None  # the post that the target's last failure names
    consent: Consent | None = None
    confirmation: Confirmation | None = None

    @property
    def settles_at(self) -> Instant:
        return self.call.settles_at if self.call else 0

    @property
    def is_restored(self) -> bool:
        return bool(self.other_copy and self.other_copy.restored)

    @property
    def is_mere_downtime(self) -> bool:
        """Nothing says that another copy exists, so the post has most likely not gone out."""
        return bool(self.other_copy and not self.other_copy.restored)

    @property
    def gaps(self) -> tuple[Span, ...]:
        return self.other_copy.gaps if self.other_copy else ()

    def raised(self, text: str, *replies: str, **facts: Any) -> Self:
        """The doubt with these facts. The words are the present ones, which may never have been sent."""
        consent = None if self.consent == Consent.USED else self.consent
        doubt, texts = replace(replace(self, consent=consent), **facts), self.texts
        if facts.get("call"):
            texts = (text, *texts)
        elif doubt.other_copy or not texts:  # another copy may have had the same edits
            texts = (*texts, text)
        if replies and doubt.other_copy and replies not in doubt.replies:
            doubt = replace(doubt, replies=(*doubt.replies, replies))
        return replace(doubt, texts=tuple(dict.fromkeys(texts)))

    def cleared(self) -> "Doubt | None":
        """What remains when the post is about to be sent."""
        if self.other_copy:
            return None
        # A call of ours has left before, so later sends look first as well, in case its post shows after all.
        consent = Consent.USED if self.consent == Consent.GIVEN else None
        return Doubt(self.texts, earliest=self.earliest, consent=consent)

    def for_next_part(self, text: str) -> "Doubt | None":
        """If another copy sent one part of a thread, it may have sent the next."""
        if not self.other_copy:
            return None
        return Doubt(
            tuple(dict.fromkeys([*(version[0] for version in self.replies), text])),
            replies=tuple(version[1:] for version in self.replies if version[1:]),
            utm=self.utm,
            extras=self.extras,
            other_copy=self.other_copy,
            edited=self.edited,
        )
