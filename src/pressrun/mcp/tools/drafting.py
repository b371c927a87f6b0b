"""The tools that write drafts. None of them can make anything go out."""

import hashlib
from dataclasses import replace

from pydantic import Field

from pressrun.actions import slots
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, previews, short_slots
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ContentIn, Id, Input, Labels, Name, SlotIn, Word, parse
from pressrun.mcp import showing
from pressrun.mcp.tool import Answer

UNAPPROVED = ("draft", "pending_review")
TIME = 'Such as "2027-03-01 10:00" in the workspace\'s zone, RFC 3339, "now", or "queue" for a posting time.'
_VERSION = "From the latest result about this slot."
_SAVED = {*ContentIn.model_fields, "labels"}


class PreviewIn(ContentIn):
    at: Word | None = Field(None, description=TIME)


class DraftIn(ContentIn):
    slot_id: Id | None = Field(None, description="To edit this draft. A field that is left out stays.")
    version: Id | None = Field(None, description=f"With slot_id. {_VERSION}")
    labels: Labels | None = Field(None, description="For finding it; never posted. They replace any it has.")
    number: int = Field(1, ge=1, le=10**6, description="Raise it only to draft the same content again.")


class TakeBackIn(Input):
    slot_id: Id
    version: Id = Field(description=_VERSION)


class SubmitIn(TakeBackIn):
    at: Name = Field(description=f"When it should go out once approved. {TIME}")


def _as_slot(given: ContentIn, **fields: object) -> SlotIn:
    content = {name: getattr(given, name) for name in given.model_fields_set & _SAVED}
    return parse(SlotIn, content | fields)


def read(caller: Caller, id: int, version: int | None = None) -> SlotView:
    """With `version`, only if the slot still has it. So a repeated call cannot undo what came after it."""
    slot = short_slots.get(caller, id, 0)
    if version not in (None, slot["version"]):
        raise Conflict(
            f"Slot {id} has changed since. It is {slot['status']} now, at version {slot['version']}.",
            "EDIT_CONFLICT",
        )
    return slot


def while_unchanged(caller: Caller, id: int, version: int) -> Caller:
    """For an action that takes no version itself."""

    def check() -> None:
        read(caller, id, version)

    return replace(caller, precondition=check)


def preview_post(caller: Caller, given: PreviewIn) -> Answer:
    """What each channel would get and when, and why a network would refuse it. Nothing is saved. It takes
    the content as draft_post does."""
    data = showing.preview(previews.slot(caller, _as_slot(given, scheduled_at=given.at)))
    wanted = "article", "posts", "more_posts", "notes"
    return Answer({name: value for name, value in data.items() if name in wanted}, showing.obstacle(data))


def draft_post(caller: Caller, given: DraftIn) -> Answer:
    """Save a draft, or edit one. Nothing goes out. A social post is `text` and `targets`, and a target may
    have a text of its own, and `options` such as a content warning (list_channels has them). For an article,
    add `article` with its blog's `channel`, a `title` and a Markdown `body`; to share one that is live, give
    its `url` and `title`. With an article, `text` may be left out, or use {title} and {url}. The same content
    twice makes one draft. In an edit, `targets` is the whole new list: name every channel that is to stay."""
    if given.slot_id:
        _edit(caller, given.slot_id, given)
        return _saved(caller, given.slot_id)
    if given.version:
        raise BadInput("slot_id: name the draft to edit, or leave out `version` to make a new one.")
    if not (given.text or given.article or given.media or given.targets):
        raise BadInput("There is nothing to draft. Give `text` and `targets`, or an `article`.")
    body = _as_slot(given)
    key = f"assistant {given.number} {hashlib.sha256(body.model_dump_json().encode()).hexdigest()}"
    slot = slots.create(caller, body, key=key, new=True)
    if slot["version"] > 1 or slot["status"] != "draft":
        return Answer(
            showing.stored(caller, slot["id"]),
            "The same content was drafted before, so nothing new was made. This is how that slot stands now. "
            "Only if the person wants it a second time, call again with a higher `number`.",
        )
    return _saved(caller, slot["id"])


def _edit(caller: Caller, id: int, given: DraftIn) -> None:
    if given.version is None:
        raise BadInput("version: give the one that show_post or your last call returned.")
    if read(caller, id, given.version)["status"] not in UNAPPROVED:
        raise Conflict("This is no draft. Use take_back_post first, or correct_post if it is live.")
    slots.edit(caller, id, _as_slot(given, version=given.version))


def _saved(caller: Caller, id: int) -> Answer:
    data = showing.stored(caller, id)
    if data["status"] != "draft":
        return Answer(data, "It still waits for review.")
    if obstacle := showing.obstacle(data):
        return Answer(data, f"It is saved as a draft. {obstacle}")
    further = "submit_post or schedule_post" if caller.may("review") else "submit_post"
    return Answer(data, f"It is a draft, and goes nowhere until you call {further}.")


def submit_post(caller: Caller, given: SubmitIn) -> Answer:
    """Send a draft to review, with the time that it should go out. It waits until an editor approves it."""
    if read(caller, given.slot_id, given.version)["status"] not in UNAPPROVED:
        raise Conflict("Only a draft can be sent to review.")
    submitted = parse(SlotIn, {"scheduled_at": given.at, "review": True, "version": given.version})
    slots.edit(caller, given.slot_id, submitted)
    return Answer(showing.stored(caller, given.slot_id), "Tell the person that it waits for review.")


def take_back_post(caller: Caller, given: TakeBackIn) -> Answer:
    """Make a slot a draft again, so that nothing more of it goes out. What is live stays. Once it has been
    approved, this takes an editor."""
    if read(caller, given.slot_id, given.version)["status"] != "draft":
        slots.redraft(while_unchanged(caller, given.slot_id, given.version), given.slot_id)
    return Answer(showing.stored(caller, given.slot_id))
