"""The first step of saving: what the slot and its targets should be. Nothing is changed here."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pressrun.core.errors import BadInput, Conflict, IllegalMove, Problem
from pressrun.core.inputs import SlotIn
from pressrun.core.jsontypes import Json
from pressrun.core.machines import UNSTARTED, State, is_over
from pressrun.core.time import Instant
from pressrun.publishing import withdrawing
from pressrun.publishing.directory import Directory
from pressrun.publishing.lifecycle import refuse_in_flight
from pressrun.publishing.saving import content
from pressrun.publishing.saving.content import EVERYTHING, Posts
from pressrun.publishing.saving.copies import Copies
from pressrun.publishing.saving.slugs import Slugs, refuse_live
from pressrun.store import slots
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Workspace

FAILED = ("failed", "partially_failed")


class Author(NamedTuple):
    name: str  # as the log shows it
    workspace_id: int
    may_review: bool  # if not, all that they schedule waits for review
    # Gives the slot with an id, unless they may not take that action on it ("edit" or "submit").
    find: Callable[[Change, int, str], Slot] = lambda change, id, action: change.get(Slot, id)


@dataclass(slots=True, eq=False)
class Request:
    body: SlotIn | None  # None submits a draft as it stands
    slot_id: int | None = None  # the slot to edit or submit; what the body leaves out stays as it is
    source: str | None = None  # a new slot replaces the earlier one from the same file, row or entry
    own_times: Mapping[str, Instant] | None = None  # in place of the slot's, by channel name in lower case
    label: str = ""  # names the request in an error, where it is one of several
    may_number_slug: bool = False  # the article's slug is only its file's name, so a number may be added
    copy_check_slug: str | None = None  # for a new slot: see `slugs`
    # For a new slot whose article is scheduled on a watched blog: see `Slot`.
    expected_url: str | None = None
    expected_at: Instant | None = None

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            if self.label:
                raise type(problem)(f"{self.label}: {problem.message}", problem.code) from None
            raise


@dataclass(slots=True)
class Wanted:
    """`slot` and `targets` are copies that no change knows. Whatever is new has the id 0."""

    author: Author
    stored: Slot  # the slot as it is; a blank one if it is new
    slot: Slot
    changes: Json  # the fields in which those two differ
    blog: Channel | None
    # A post that is to be planned and sent anew is `pending`, and one that is left out `cancelled`.
    targets: list[Target] = field(default_factory=list)
    altered: set[Target] = field(
        default_factory=set
    )  # those with other words, media or options than they had
    removed: list[Target] = field(default_factory=list)  # stored ones, of which no trace is needed
    own_times: Mapping[str, Instant] | None = None
    labels: list[str] | None = None  # None leaves them as they are
    is_draft: bool = False
    is_queued: bool = False
    is_edit: bool = False  # of a slot that exists
    is_unchanged: bool = False  # an edit that leaves all as it is

    def alter(self, target: Target) -> None:
        self.altered.add(target)
        _take_back(target, "pending")


def _take_back(target: Target, state: State) -> None:
    """A post that was handed to a person no longer counts as out once it is taken back."""
    target.out = target.out and target.state != "manual_action_required"
    target.state = state


class RequestReader:
    """Reads one author's requests against the rows of one transaction."""

    def __init__(self, change: Change, author: Author, copies: Copies) -> None:
        self.directory = Directory(change, author.workspace_id)
        self._change, self._author, self._copies = change, author, copies
        self._workspace = change.get(Workspace, author.workspace_id)
        self._always_reviewed = self._workspace.review_required or not author.may_review
        self._slugs = Slugs(change)

    def wanted(self, request: Request) -> Wanted:
        body = request.body
        if body is None:
            assert request.slot_id is not None
            return self._submitted(self._author.find(self._change, request.slot_id, "submit"))
        if request.slot_id is None:
            wanted = self._saved(
                self._from_source(request), body, EVERYTHING, may_number=request.may_number_slug
            )
        else:
            wanted = self._saved(self._editable(request.slot_id, body), body, body.model_fields_set)
        wanted.own_times, wanted.labels = request.own_times, body.labels
        return wanted

    def _from_source(self, request: Request) -> Slot:
        change, author, source = self._change, self._author, request.source
        if source and (id := slots.id_from_source(change.connection, author.workspace_id, source)):
            refuse_live(change, change.get(Slot, id))
            return author.find(change, id, "edit")
        return Slot(
            0,
            author.workspace_id,
            author.name,
            created_at=0,
            version=0,
            source=source,
            copy_check_slug=request.copy_check_slug,
            expected_url=request.expected_url,
            expected_at=request.expected_at,
        )

    def _editable(self, id: int, body: SlotIn) -> Slot:
        slot = self._author.find(self._change, id, "edit")
        if body.version is not None and body.version != slot.version:
            raise Conflict("Someone else has changed this slot since you opened it.", "EDIT_CONFLICT")
        withdrawing.refuse_withdrawn(self._change, slot)
        if is_over(slot.status, {target.state for target in self._change.family(id)}):
            raise Conflict("This slot is published, and nothing in it is sent again.", "ALREADY_LIVE")
        if slot.status == "cancelled":
            raise Conflict("This slot is cancelled. Redraft it first.")
        return slot

    def _submitted(self, stored: Slot) -> Wanted:
        family = self._change.family(stored.id)
        if stored.status != "draft":
            raise IllegalMove(f"Only a slot that is draft can be submitted, and this one is {stored.status}.")
        if not (posts := content.present_posts(family)):
            raise BadInput("Each of this slot's channels was removed or skipped. Edit it to choose one.")
        if stored.article_content and not (stored.url or stored.expected_url or family[0].parent):
            raise BadInput(
                "Its blog is no longer watched. Once the article is live, share it by its address."
            )
        fields: Json = {"review": stored.review or self._always_reviewed}
        if fields["review"]:
            fields, posts = self._copies.in_slot(stored, family, fields, posts)
        changes = content.differing(stored, fields)
        blog = self._change.get(Channel, family[0].channel_id) if family[0].parent else None
        wanted = Wanted(self._author, stored, replace(stored, **changes), changes, blog)
        _add_targets(wanted, family, posts)
        return wanted

    def _saved(
        self, stored: Slot, body: SlotIn, given: Collection[str], *, may_number: bool = False
    ) -> Wanted:
        """Of the body, only the `given` fields count."""
        change = self._change
        family = change.family(stored.id) if stored.id else []
        refuse_in_flight(family)
        blog = content.blog_of(change, self.directory, body, given, family)
        fields = content.words_of(body, given)
        if "article" in given:
            fields |= content.article_of(
                change,
                stored,
                body.article,
                blog,
                self._slugs,
                whole=given is EVERYTHING,
                may_number=may_number,
            )
        fields |= content.times_of(stored, body, given, self._workspace.zone, change.now)
        posts = content.posts_of(self.directory, body, given, family, blog)
        review = fields["review"] = stored.review or body.review or self._always_reviewed
        if "scheduled_at" in given:
            is_draft = body.draft or not body.scheduled_at
        else:
            is_draft = body.draft or stored.status == "draft" or (stored.status in FAILED and not review)
        if review and not is_draft:
            fields, posts = self._copies.in_slot(stored, family, fields, posts)

        changes = content.differing(stored, fields)
        wanted = Wanted(self._author, stored, replace(stored, **changes), changes, blog, is_draft=is_draft)
        wanted.is_queued = "scheduled_at" in given and content.means_queue(body.scheduled_at)
        wanted.is_edit = bool(stored.id)
        wanted.is_unchanged = (
            wanted.is_edit
            and not (changes.keys() - {"review"} or wanted.is_queued or body.review > stored.review)
            and posts == content.present_posts(family)
            and is_draft == (stored.status == "draft")
            and stored.status not in (*FAILED, "cancelled")  # saving one of these always submits it again
        )
        _add_targets(wanted, family, posts)
        return wanted


def _add_targets(wanted: Wanted, family: list[Target], posts: Posts) -> None:
    slot, changes = wanted.stored, wanted.changes
    taken_back = set(UNSTARTED)
    if slot.status in FAILED:
        taken_back.add("failed")
    # A manual post may be out but not marked yet, so only an edit that concerns it takes it back.
    if wanted.is_draft or wanted.is_queued or "scheduled_at" in changes:
        taken_back.add("manual_action_required")
    has_new_content = "article_content" in changes or "media" in changes

    new, blog_id = dict(posts), wanted.blog.id if wanted.blog else None
    for stored in family:
        target = copy(stored)
        if withdrawing.is_final(stored):
            new.pop(stored.channel_id, None)
            wanted.targets.append(target)
            continue
        if stored.state in taken_back:
            _take_back(target, "pending")
        if stored.channel_id in posts:
            target.own = new.pop(stored.channel_id)
            if stored.state == "cancelled":
                _take_back(target, "pending")
            has_new_options = target.own_options != stored.own_options
            if has_new_options and stored.parts:
                raise Conflict("Part of this thread is live, so its options cannot change.", "ALREADY_LIVE")
            if has_new_content or has_new_options or _may_have_new_media(stored, target):
                wanted.alter(target)
        elif _leaves_no_trace(target, blog_id):
            wanted.removed.append(stored)
            continue
        else:
            _take_back(target, "cancelled")
        wanted.targets.append(target)
    for id, own in new.items():
        target = Target(0, slot.workspace_id, slot.id, id, id == blog_id, key="", own=own)
        wanted.targets.insert(0 if target.parent else len(wanted.targets), target)


def _may_have_new_media(stored: Target, target: Target) -> bool:
    """A social post that is named again has missed any edits while it was left out."""
    is_named_again = stored.state == "cancelled" and not stored.parent
    return is_named_again or (target.own or {}).get("media") != (stored.own or {}).get("media")


def _leaves_no_trace(left_out: Target, blog_id: int | None) -> bool:
    """A post that a network may have seen is kept as cancelled, so that it is never sent twice."""
    if left_out.parent:  # `blog_of` allows another blog only if this one cannot have the article
        return left_out.channel_id != blog_id
    work = left_out.work
    return left_out.state == "pending" and not (work.attempts or left_out.out or work.doubt)
