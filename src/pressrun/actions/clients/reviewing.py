"""What a review link does: it shows the slots that wait, and takes an approval or a comment for each."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypeAlias

from pydantic import Field
from typing_extensions import TypedDict

from pressrun.actions import media, paging, slots
from pressrun.actions.clients.access import Client
from pressrun.actions.views import iso, short_slots
from pressrun.actions.views.answers import AnswerView, answer_views
from pressrun.actions.views.previews import DrawnPreview
from pressrun.core.errors import BadInput, Conflict, NotFound
from pressrun.core.inputs import Input, Text, parse
from pressrun.core.jsontypes import Json
from pressrun.publishing import texts
from pressrun.publishing.names import slot_title
from pressrun.store import client_reviews, rows
from pressrun.store.change import Change
from pressrun.store.client_reviews import Answer, Shown
from pressrun.store.records import Channel, Slot

MOST_COMMENTS = 50  # on one slot, through one link

Standing: TypeAlias = Literal["waiting", "commented", "approved"]


class CommentIn(Input):
    comment: Annotated[Text, Field(max_length=2000)]


class Row(TypedDict):
    id: int
    title: str
    is_article: bool
    scheduled_at: str | None
    standing: Standing


class Overview(TypedDict):
    items: list[Row]
    more: int  # after those
    counts: dict[Standing, int]
    first: int | None  # of those that wait


class Post(TypedDict):
    preview: DrawnPreview
    standing: Standing
    answers: list[AnswerView]  # those given through this link
    number: int  # its place among the link's `total`
    total: int
    previous: int | None
    next: int | None


def _standing(shown: Shown) -> Standing:
    return "approved" if shown.is_approved else "commented" if shown.has_comment else "waiting"


def _listed(change: Change, client: Client) -> list[Shown]:
    return sorted(
        client_reviews.in_review(change, client.link) + client_reviews.approved(change, client.link)
    )


def _find(change: Change, client: Client, id: int) -> Shown:
    """A slot that the link does not show is refused exactly like one that does not exist."""
    if shown := client_reviews.one(change, client.link, id):
        return shown
    raise NotFound("This post does not wait for your review. The team may be working on it.")


def _answers(change: Change, client: Client, id: int) -> list[Answer]:
    return [
        each for each in client_reviews.answers(change.connection, [id]) if each.link_id == client.link.id
    ]


def overview(client: Client, *, skip: int = 0) -> Overview:
    """In order of time."""
    with client.caller_for("review").look() as change:
        listed = _listed(change, client)
        page, standings = listed[skip : skip + paging.USUAL], [_standing(each) for each in listed]
        found = change.load(Slot, [each.id for each in page])
        return {
            "items": [
                {
                    "id": each.id,
                    "title": slot_title(change, found[each.id]),
                    "is_article": bool(found[each.id].article_content),
                    "scheduled_at": iso(found[each.id].scheduled_at),
                    "standing": _standing(each),
                }
                for each in page
            ],
            "more": max(len(listed) - skip - len(page), 0),
            "counts": {name: standings.count(name) for name in ("waiting", "commented", "approved")},
            "first": next((each.id for each in listed if each.waits), None),
        }


def post(client: Client, id: int, most: int, *, skip: int = 0) -> Post:
    """With `most` of its channels beside the blog."""
    caller = client.caller_for("review")
    with caller.look() as change:
        shown = _find(change, client, id)
        ids = [each.id for each in sorted({*_listed(change, client), shown})]
        slot, place = change.get(Slot, id), ids.index(id)
        return {
            "preview": short_slots.preview_in(caller, change, slot, most, skip),
            "standing": _standing(shown),
            "answers": answer_views(_answers(change, client, id), slot),
            "number": place + 1,
            "total": len(ids),
            "previous": ids[place - 1] if place else None,
            "next": next(iter(ids[place + 1 :]), None),
        }


def next_waiting(client: Client, after: int) -> int | None:
    """The first that has no answer after this slot, or else before it."""
    with client.caller_for("review").look() as change:
        waiting = [each for each in client_reviews.in_review(change, client.link) if each.waits]
        here = client_reviews.one(change, client.link, after)
    return next((each.id for each in [*(each for each in waiting if here and each > here), *waiting]), None)


def _record(change: Change, client: Client, id: int, version: int, comment: str | None) -> None:
    link = client.link
    rows.add(
        change.connection,
        Answer,
        slot_id=id,
        link_id=link.id,
        author=link.name,
        at=change.now,
        version=version,
        comment=comment,
    )


def approve(client: Client, id: int, version: int) -> bool:
    """Only the `version` that was seen. Returns False if it had been approved already."""
    caller = client.caller_for("review")

    def is_approved() -> bool:
        with caller.look() as change:
            return _find(change, client, id).is_approved

    def record(change: Change) -> None:
        _find(change, client, id)  # the `version` may be one that was never shown
        _record(change, client, id, version, None)

    if is_approved():
        return False
    try:
        slots.approve(caller, id, version=version, before=record)
    except (BadInput, Conflict) as problem:
        if is_approved():
            return False
        if problem.code == "EDIT_CONFLICT":
            raise Conflict(
                "This post was changed after you opened it, so it is not approved. Please read it again.",
                problem.code,
            ) from None
        # The cause is put in the team's terms, and may name what the link does not show.
        raise Conflict("This post cannot be approved as it is. Please tell the team in a comment.") from None
    return True


def comment(client: Client, id: int, version: int, text: str) -> None:
    """The slot stays as it is. A comment on an earlier `version` is kept, and shown as such."""
    caller = client.caller_for("review")
    if not (text := parse(CommentIn, {"comment": text.replace("\r\n", "\n")}).comment.strip()):
        raise BadInput("comment: write it first.")
    with caller.change() as change:
        shown = _find(change, client, id)
        slot, earlier = change.get(Slot, id), _answers(change, client, id)
        version = min(version, slot.version)
        if earlier and (earlier[-1].version, earlier[-1].comment) == (version, text):
            return  # It was sent twice.
        if len(earlier) >= MOST_COMMENTS:
            raise Conflict(
                f"A post takes at most {MOST_COMMENTS} comments. Please write to the team instead."
            )
        _record(change, client, id, version, text)
        change.journal.edited(slot.workspace_id, id, f"Commented: “{text}”")
        which = f"“{slot_title(change, slot)}”" + ", which is approved already" * shown.is_approved
        change.journal.notify(
            slot.workspace_id, "client", f"{client.link.name} commented on {which}: “{text}”", id
        )


def _media_of(change: Change, slot: Slot) -> Iterator[Json]:
    from pressrun.core.markdown import findings

    article = slot.article_content or {}
    yield from (each.get("image") or {} for each in (article, *(slot.link_cards or ())))
    family = [target for target in change.family(slot.id) if target.state != "cancelled"]
    channels = change.load(Channel, [target.channel_id for target in family])
    for target in family:
        yield from texts.media_of(slot, target, channels[target.channel_id])
    yield from ({"id": id} for id in findings(article.get("body", "")).uploads)


def file(client: Client, id: int, upload_id: int) -> media.Shown:
    """One of a shown slot's own files, and no other of the workspace's."""
    caller = client.caller_for("review")
    with caller.look() as change:
        _find(change, client, id)
        if all(item.get("id") != upload_id for item in _media_of(change, change.get(Slot, id))):
            raise NotFound("This post has no such file.")
    return media.show(caller, upload_id)
