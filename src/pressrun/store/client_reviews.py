"""The slots that a review link shows, and its client's answers: approvals and comments."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Table, and_, exists, func, or_, select

from pressrun.core.machines import APPROVED
from pressrun.core.time import Instant
from pressrun.core.wallclock import month_span, parse_month
from pressrun.store import rows
from pressrun.store.bulk import among
from pressrun.store.change import Change
from pressrun.store.people.client_links import ClientLink
from pressrun.store.records import Workspace
from pressrun.store.schema.clients import client_answers
from pressrun.store.schema.publishing import slots

MOST = 1000  # slots that a link lists at a time, of those that wait and again of those that it approved


@dataclass(frozen=True)
class Answer:
    table: ClassVar[Table] = client_answers

    id: int
    slot_id: int
    link_id: int | None
    author: str
    at: Instant
    version: int  # of the slot, as the client saw it
    comment: str | None  # None in an approval


class Shown(NamedTuple):
    at: Instant  # now, for a slot with no time of its own
    id: int
    is_approved: bool
    has_comment: bool  # through this link, on the present version

    @property
    def waits(self) -> bool:
        return not (self.is_approved or self.has_comment)


def _shown(change: Change, link: ClientLink, *conditions: rows.Condition) -> list[Shown]:
    """This alone decides what a link shows: a slot in review, and one that was approved in its time."""
    at = func.coalesce(slots.c.scheduled_at, change.now)
    is_approved = and_(slots.c.status.in_(APPROVED), slots.c.review, slots.c.approved_at >= link.created_at)
    can_be_approved = and_(
        slots.c.status == "pending_review", func.coalesce(slots.c.expires_at, change.now) >= change.now
    )
    answered = exists().where(client_answers.c.slot_id == slots.c.id, client_answers.c.link_id == link.id)
    has_comment = answered.where(
        client_answers.c.version == slots.c.version, client_answers.c.comment.is_not(None)
    )
    query = select(at, slots.c.id, slots.c.status != "pending_review", has_comment).where(
        ~slots.c.deleted, or_(can_be_approved, is_approved), *conditions
    )
    if link.month:
        zone = change.get(Workspace, link.workspace_id).zone or ZoneInfo("UTC")
        since, until = month_span(parse_month(link.month), zone)
        # A late approval gives the slot its own time, which may be in the next month.
        approved_late = and_(slots.c.scheduled_at == slots.c.approved_at, is_approved, answered)
        query = query.where(or_(and_(at >= since, at < until), approved_late))
    return [Shown(*row) for row in change.connection.execute(query.order_by(at, slots.c.id).limit(MOST))]


def one(change: Change, link: ClientLink, slot_id: int) -> Shown | None:
    found = _shown(change, link, rows.has_id(slots, slot_id), slots.c.workspace_id == link.workspace_id)
    return next(iter(found), None)


def in_review(change: Change, link: ClientLink) -> list[Shown]:
    """In order of time."""
    return _shown(change, link, slots.c.workspace_id == link.workspace_id, slots.c.status == "pending_review")


def approved(change: Change, link: ClientLink) -> list[Shown]:
    """Of those that were answered through the link. In order of time."""
    answered = select(client_answers.c.slot_id).filter_by(link_id=link.id)
    # Naming the workspace too would tempt the database to walk all of its slots.
    return _shown(change, link, slots.c.id.in_(answered), slots.c.status != "pending_review")


def answers(connection: Connection, slot_ids: Collection[int]) -> list[Answer]:
    """Oldest first."""
    return rows.every(connection, Answer, among(client_answers.c.slot_id, slot_ids))
