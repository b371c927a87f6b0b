"""What clients answered to slots through their review links: approvals and comments."""

from collections.abc import Collection

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.core.time import to_iso
from pressrun.store import client_reviews
from pressrun.store.client_reviews import Answer
from pressrun.store.records import Slot


class AnswerView(TypedDict):
    id: int
    author: str  # the link's name
    at: str
    comment: str | None  # null in an approval
    version: int  # of the slot, as the client saw it
    outdated: bool  # the slot has changed since, other than by being approved


def answer_view(answer: Answer, slot: Slot) -> AnswerView:
    return {
        "id": answer.id,
        "author": answer.author,
        "at": to_iso(answer.at),
        "comment": answer.comment,
        "version": answer.version,
        "outdated": answer.version < slot.version - (slot.approved_at is not None),
    }


def of_slot(caller: Caller, id: int) -> list[AnswerView]:
    """Oldest first."""
    with caller.look() as change:
        slot = caller.find(change, Slot, id)
        return [answer_view(each, slot) for each in client_reviews.answers(change.connection, [id])]


def commented(caller: Caller, ids: Collection[int]) -> set[int]:
    """Which of these slots have a comment on their present version."""
    with caller.look() as change:
        return {
            each.slot_id
            for each in client_reviews.answers(change.connection, ids)
            if each.comment and each.version == caller.find(change, Slot, each.slot_id).version
        }
