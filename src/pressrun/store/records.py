"""Rows as objects. Change one only through `Change`, which also writes it."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import ClassVar, Literal, TypeAlias
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter
from sqlalchemy import Table

from pressrun import platforms
from pressrun.core.doubt import Doubt, OtherCopy
from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.core.machines import State, Status
from pressrun.core.repeats import Repeat
from pressrun.core.rules import Rules, parse_rules
from pressrun.core.time import Instant
from pressrun.platforms import options
from pressrun.platforms.base import Platform
from pressrun.store.schema import publishing


@dataclass(slots=True, eq=False)
class Workspace:
    table: ClassVar[Table] = publishing.workspaces

    id: int
    name: str
    timezone: str | None
    review_required: bool
    paused: bool
    default_channels: list[int] | None
    metered: bool
    balance: int  # credits not yet charged, the reserved ones among them
    reserved: int
    lost_times: list[list[Instant]] | None  # for each restore, when its backup was taken and when it ran
    job_id: int | None  # in a cluster, the one job that entitles a worker to serve it (`store/jobs.py`)
    job_due_at: Instant | None  # the due time for which that job was enqueued
    served_by: str | None  # the worker that has taken the job
    revision: int  # raised by every change that locks it (`store/kept.py`)
    event_webhooks: list[int] | None  # the destinations that hear of its lifecycle events

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None


@dataclass(slots=True, eq=False)
class Channel:
    table: ClassVar[Table] = publishing.channels

    id: int
    workspace_id: int
    name: str
    platform: str
    url: str  # as entered; empty for a hosted network's own address
    origin: str  # the host its calls go to
    trusted: bool  # the instance's owner entered the address, so it may be private
    credentials: str | None = field(repr=False)  # sealed
    options: Json
    account: Json
    settings: Json  # as written; `rules` is their meaning
    flagged: str | None = None  # why it has to be reconnected
    removed: bool = False  # kept, so that its history still has a name
    version: int = 1  # raised by every change to the fields above, for the worker's cache
    held_until: Instant | None = None  # the end of a rate limit
    paused: bool = False  # by itself; its workspace may be too
    rules: Rules = field(init=False)
    adapter: Platform = field(init=False)

    def __post_init__(self) -> None:
        self.rules = parse_rules(self.settings)
        self.adapter = platforms.get(self.platform)

    @property
    def defaults(self) -> Json | None:
        """For its posts' options."""
        return options.defaults(self.adapter.post_options, self.options)

    @property
    def identity(self) -> tuple[str, ...]:
        return identity_of(self.platform, self.origin, self.account)


def identity_of(platform: str, origin: str, account: Json) -> tuple[str, ...]:
    """Equal for channels that post to the same account, and empty for one that was never connected."""
    if not account.get("id"):
        return ()
    # Where everyone names their own server, an id is unique only on that server.
    return platform, "" if platforms.get(platform).default_url else origin, account["id"]


# What the link check makes of an address. It is usable if it is live, or if nothing says otherwise.
Link: TypeAlias = Literal["usable", "not_yet", "gone"]


@dataclass(slots=True, eq=False)
class Article:
    """A page that slots publish or share. A workspace has one for each address, and it outlives them."""

    table: ClassVar[Table] = publishing.articles

    id: int
    workspace_id: int
    address: str  # `address_key` of its url
    url: str  # this and the title are its blog's, or else those of its first slot
    title: str
    created_by: str  # the person, key or feed that first named it
    created_at: Instant
    blog_id: int | None = None  # the channel that published it; None if it was published elsewhere
    published_at: Instant | None = None  # when that channel did, or its date in an imported archive
    link: Link = "usable"
    seen_live: bool = False  # the link check has been served it
    withdrawn: bool = False  # a person has withdrawn it from its blog, so it is not shared any more
    http_status: int | None = None  # the last answer that said something about it
    checked_url: str | None = None  # the spelling of its address that was last fetched
    checked_at: Instant | None = None
    asked_at: Instant | None = None  # a worker has been fetching it since then
    imported: Json | None = None  # its excerpt, tags and image, if it was imported with an archive
    excluded: bool = False  # a person keeps it out of repeats
    repeat_until: Instant | None = None  # its end date


@dataclass(slots=True, eq=False)
class Slot:
    table: ClassVar[Table] = publishing.slots

    id: int
    workspace_id: int
    created_by: str
    created_at: Instant
    status: Status = "draft"
    version: int = 1  # raised by every change that a person makes
    scheduled_at: Instant | None = None
    expires_at: Instant | None = None
    review: bool = False
    approved_at: Instant | None = None
    deleted: bool = False  # hidden, but kept: what went out still counts against caps and duplicates
    submitted_by: str | None = None  # who last sent it to review
    reminded_for: Instant | None = None  # reviewers know that this time of the slot's has passed
    note: str | None = None  # why it was rejected
    source: str | None = None  # the file, row or entry it came from, which makes one slot only
    blog_slug: str | None = None  # "channel id/slug", which makes one article only
    slug_follows_title: bool = False  # nobody typed the article's slug
    copy_check_slug: str | None = None  # what its file asked for, unless a person has said that it is no copy
    url: str | None = None  # what its posts link to: its article's address, as this slot spells it
    article_id: int | None = None  # set with the url, by `store.articles.attach`
    live_at: Instant | None = None  # when its own parent target was published
    expected_url: str | None = None  # while a watched blog has yet to publish its article: the likely address
    expected_at: Instant | None = None  # the time for which that blog has scheduled it, if it has
    text: str | None = None
    replies: list[str] | None = None
    media: list[Json] | None = None
    article_content: Json | None = None  # its title, body and so on; the API calls this `article`
    labels: list[str] | None = None
    link_cards: list[Json] | None = None  # stored for review, each with its url, title, excerpt and image


@dataclass(slots=True, eq=False)
class Work:
    """One thing to do on a network for a target. A target has at most one of each kind."""

    table: ClassVar[Table] = publishing.work

    target_id: int
    kind: str
    workspace_id: int
    channel_id: int
    waits_for: Literal["send", "look_up"] | None = None  # what a worker does when it is due, if anything
    due_at: Instant | None = None
    claim: int | None = None  # the token of the worker that has it in hand
    sentinel_at: Instant | None = None  # from then on, the claim's call may have left
    first_attempt_at: Instant | None = None  # no call that may have taken effect left earlier
    attempts: int = 0
    retries: int = 0  # how much of the channel's retry list is used
    waits: int = 0  # how often in a row the network has said to come back later
    crashes: int = 0  # how many workers died while they had it in hand, since it last made progress
    doubt: Doubt | None = None
    progress: Json | None = None  # the adapter's, for the current part

    def __post_init__(self) -> None:
        if self.doubt:  # as the database has it
            self.doubt = _doubts().validate_python(self.doubt)

    @property
    def id(self) -> tuple[int, str]:
        return self.target_id, self.kind

    @property
    def other_copy(self) -> OtherCopy | None:
        return self.doubt.other_copy if self.doubt else None


UNCLAIMED: Json = {"claim": None, "sentinel_at": None}


@cache
def _doubts() -> TypeAdapter[Doubt]:
    return TypeAdapter(Doubt)


@dataclass(slots=True, eq=False)
class Target:
    table: ClassVar[Table] = publishing.targets

    id: int
    workspace_id: int
    slot_id: int
    channel_id: int
    parent: bool
    key: str  # the idempotency key
    state: State = "pending"
    own: Json | None = None  # the text, replies, media and options given for this channel alone
    template: str | None = None  # the channel's template as the reviewer saw it
    text: str = ""
    replies: list[str] | None = None
    wanted_at: Instant | None = None  # a time of its own, in place of the slot's or the release rule's
    queued: bool = False  # that time is a posting time from the queue, and can change until it has come
    rank: int | None = None  # among the channel's posts, the order in which they asked for their times
    planned_at: Instant | None = None  # lateness counts from here
    not_before: Instant | None = None  # the earliest time for its next attempt
    deadline: Instant | None = None  # after this it is MISSED
    post_at: Instant | None = None  # when it went out or is expected to: its place in calendar and cap
    reason: Json | None = None  # why then; see `core.reasons`
    skipped: bool = False  # it was cancelled on its own, so redrafting its slot does not bring it back
    reserved: bool = False  # a credit is set aside for it
    out: bool = False  # it is, or may be, on the network
    published_at: Instant | None = None
    url: str | None = None
    error_code: str | None = None
    error: str | None = None
    amendment: Json | None = None  # a correction or withdrawal that is not over; see `publishing.amendments`
    correction: Json | None = None  # what it should say in place of `text`; see `publishing.corrections`
    repeat: Repeat | None = None  # set if it shares an article again, and so gives way to other posts
    defaults: Json | None = None  # the channel's defaults for its options, as the reviewer saw them
    work: Work = field(init=False)  # of publishing it
    parts: tuple[LivePost, ...] = field(init=False, default=())  # those that are live

    @property
    def own_options(self) -> Json:
        given: Json = self.own.get("options", {}) if self.own else {}
        return given

    @property
    def options(self) -> Json:
        return (self.defaults or {}) | self.own_options

    @property
    def own_to_copy(self) -> Json:
        """`own`, with an audience that came from the channel, since the copy's may have a wider one."""
        chosen = options.audience(self.options) | self.own_options
        return (self.own or {}) | ({"options": chosen} if chosen else {})

    @property
    def part_text(self) -> str:
        """The text of the part that goes next."""
        return [self.text, *(self.replies or ())][len(self.parts)] if self.parts else self.text


Record = Workspace | Channel | Article | Slot | Target | Work
COLUMNS: dict[type[Record], tuple[str, ...]] = {
    kind: tuple(column.name for column in fields(kind) if column.init)
    for kind in (Workspace, Channel, Article, Slot, Target, Work)
}
