"""What clients answered to slots through their review links: approvals and comments."""

from collections.abc import Collection, Sequence

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.core.time import to_iso
from pressrun.store import client_reviews
from pressrun.store.change import Change
from pressrun.store.client_reviews import Answer
from pressrun.store.records import Slot


class AnswerView(TypedDict):
    id: int
    author: str  # the link's name
    at: str
    comment: str | None  # null in an approval
    version: int  # of the slot, as the client saw it
    outdated: bool  # the slot has changed since; what a client approved counts while that approval stands


def answer_views(given: Sequence[Answer], slot: Slot) -> list[AnswerView]:
    # A retry or a post that is marked done raises the version too, but leaves the approval standing.
    approved = (each.version for each in given[::-1] if not each.comment and each.at == slot.approved_at)
    present = next(approved, slot.version - (slot.approved_at is not None))
    return [
        {
            "id": each.id,
            "author": each.author,
            "at": to_iso(each.at),
            "comment": each.comment,
            "version": each.version,
            "outdated": each.version < present,
        }
        for each in given
    ]


def of_slot(caller: Caller, id: int) -> list[AnswerView]:
    return of_slots(caller, [id])[id]


def of_slots(caller: Caller, ids: Collection[int]) -> dict[int, list[AnswerView]]:
    """Each slot's, oldest first."""
    with caller.look() as change:
        found = caller.find_all(change, Slot, ids)
        given = client_reviews.answers(change.connection, ids)
        return {
            slot.id: answer_views([each for each in given if each.slot_id == slot.id], slot) for slot in found
        }


def commented(caller: Caller, ids: Collection[int]) -> set[int]:
    """Which of these slots have a comment on their present version."""
    with caller.look() as change:
        own = [
            slot.id for slot in change.load(Slot, ids).values() if slot.workspace_id == caller.workspace_id
        ]
        return commented_in(change, own)


def commented_in(change: Change, ids: Collection[int]) -> set[int]:
    return {
        each.slot_id
        for each in client_reviews.answers(change.connection, ids)
        if each.comment and each.version == change.get(Slot, each.slot_id).version
    }
