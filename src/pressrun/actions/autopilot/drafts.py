"""Drafting and rewriting at a person's word, and what a reviewer needs to know of a draft."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from pressrun.actions import permissions
from pressrun.actions.autopilot import topics
from pressrun.actions.autopilot.topics import TopicView
from pressrun.actions.caller import Caller
from pressrun.automation.autopilot import choosing, drafting, runs, steps, versions
from pressrun.automation.autopilot.drafting import Show, unseen
from pressrun.automation.autopilot.state import Autopilot
from pressrun.automation.autopilot.steps import Progress as Progress
from pressrun.core.errors import BadInput, Conflict, Forbidden, NotFound
from pressrun.core.inputs import Input, Text
from pressrun.core.time import to_iso
from pressrun.publishing import saving
from pressrun.store.automation import draftings
from pressrun.store.automation.draftings import Version
from pressrun.store.automation.topics import StoredTopic
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot

MOST_SHOWN = 100  # of a draft's links, and of its claims


class RewriteIn(Input):
    note: Annotated[Text, Field(max_length=2000)] = Field(
        "", description="What should change. By default, the note that it was rejected with."
    )


class RunView(TypedDict):
    drafted: list[TopicView]  # if the caller did not wait, those that were begun
    problem: str | None  # what stopped it short of the weekly limit
    used_this_week: int
    per_week: int


class LinkView(TypedDict):
    url: str
    words: str


class VersionView(TypedDict):
    id: int
    replaced_at: str
    replaced_by: str
    note: str | None  # for the rewrite that replaced it; null if an earlier version did
    title: str
    meta_description: str
    body: str
    posts: dict[str, str | None]  # by channel; null for the channel's template


class DraftView(TypedDict):
    slot_id: int
    topic_id: int
    searches: list[str]
    links: list[LinkView]  # in the body as it is now
    claims: list[str]  # its sentences with a figure, a quotation or an appeal to evidence
    progress: Progress | None  # of a rewrite
    error: str | None  # why the last rewrite failed
    versions: list[VersionView]  # the earlier ones, newest first
    actions: list[Literal["rewrite", "restore"]]


def draft(caller: Caller, id: int, *, wait: bool = True, show: Show = unseen) -> TopicView:
    """It counts towards the weekly limit, which holds back only the schedule. A brief is made at once."""
    if id in choosing.note_pages(caller.app, caller.workspace_id):
        raise Conflict("An article on it is on its way. For a second, choose a new article for the topic.")
    with caller.change() as change:
        topic = topics.find_undrafted(caller, change, id)
        wait = wait or not Autopilot.load(change.connection, caller.workspace_id)["model"]
        # One that was cut off, and that no worker has come to, goes on here.
        if wait and topic.drafting_id and steps.take_if_waiting(change, topic.drafting_id):
            drafting_id = topic.drafting_id
        else:
            drafting_id = drafting.begin(change, permissions.author(caller), topic)
            wait = wait and steps.take_if_waiting(change, drafting_id)
    if wait:
        caller.app.online(lambda http: drafting.carry_out(caller.app, http, drafting_id, show))
    return topics.get(caller, id)


def run(caller: Caller, *, wait: bool = True, show: Show = unseen) -> RunView:
    """What the schedule does, now: read Search Console if that is due, and draft up to the weekly limit."""
    caller.require("run the autopilot")
    app, author = caller.app, permissions.author(caller)
    outcome = app.online(lambda http: runs.run(app, http, author, scheduled=False, wait=wait, show=show))
    with app.look() as change:
        pilot = Autopilot.load(change.connection, caller.workspace_id)
        used = pilot.used_this_week(change)
    return {
        "drafted": [topics.get(caller, id) for id in outcome.drafted],
        "problem": outcome.problem,
        "used_this_week": used,
        "per_week": pilot["per_week"],
    }


def rewrite(
    caller: Caller, slot_id: int, body: RewriteIn, *, wait: bool = False, show: Show = unseen
) -> DraftView:
    """The new words go to review, and the earlier ones are kept."""
    with caller.change() as change:
        slot, topic = _open_draft(caller, change, slot_id)
        pilot = Autopilot.load(change.connection, caller.workspace_id)
        if not pilot["model"]:
            raise BadInput("The autopilot has no model to rewrite it with. Set one in its settings.")
        if not (note := body.note.strip() or (slot.note != "Rejected." and slot.note)):
            raise BadInput("note: say what should change.")
        words = versions.content(change, slot)
        request = {"slot_id": slot.id, "note": note, "rejection": slot.note, "earlier": words}
        if topic.drafting_id:
            earlier = draftings.of_topic(change.connection, topic.id)
            is_same = earlier is not None and earlier.request == request
            if not (wait and is_same and steps.take_if_waiting(change, topic.drafting_id)):
                raise Conflict("This draft is being rewritten right now.", "IN_FLIGHT")
            drafting_id = topic.drafting_id
        else:
            drafting_id = steps.begin(change, permissions.author(caller), topic, "rewrite", request)
            wait = wait and steps.take_if_waiting(change, drafting_id)
    if wait:
        caller.app.online(lambda http: drafting.carry_out(caller.app, http, drafting_id, show))
    return get(caller, slot_id)


def restore(caller: Caller, slot_id: int, version_id: int) -> DraftView:
    """The earlier version goes to review, unless it is a brief. The present one is kept in its turn."""

    def request(change: Change) -> saving.Request:
        slot, _ = _open_draft(caller, change, slot_id)
        version = caller.own(change.connection, Version, version_id, "version")
        if version.slot_id != slot.id:
            raise NotFound(f"There is no version {version_id} of this draft.")
        return versions.request(change, slot, version.content)

    with caller.look() as change:
        planned = request(change)
    prepared = saving.prepare(caller.app, permissions.author(caller), [planned])
    with caller.change() as change:
        wanted = request(change)
        present = versions.content(change, change.get(Slot, slot_id))
        slot = saving.Saver(change, prepared).save(wanted)
        if versions.content(change, slot) != present:
            versions.keep(change, slot, present, caller.name, None)
            change.journal.edited(slot.workspace_id, slot.id, "Went back to an earlier version")
    return get(caller, slot_id)


def _topic_of(change: Change, slot: Slot) -> StoredTopic:
    if topic := draftings.topic_of(change.connection, slot):
        return topic
    raise NotFound(f"Slot {slot.id} is not a draft of the autopilot's.")


def _open_draft(caller: Caller, change: Change, slot_id: int) -> tuple[Slot, StoredTopic]:
    slot = permissions.find_slot(caller, change, slot_id, "edit")
    topic = _topic_of(change, slot)
    if not versions.is_open(change, slot):
        raise Conflict("Only a draft that is not yet approved, and has not gone out, can get other words.")
    return slot, topic


def of_slot(caller: Caller, slot_id: int) -> DraftView | None:
    return of_slots(caller, [slot_id]).get(slot_id)


def of_slots(caller: Caller, slot_ids: list[int]) -> dict[int, DraftView]:
    """Those that the autopilot drafted."""
    with caller.look() as change:
        topics = draftings.topics_of(change.connection, caller.workspace_id, slot_ids)
        return {
            slot.id: _view(caller, change, slot, topic)
            for slot in caller.find_all(change, Slot, slot_ids)
            if (topic := topics.get(slot.id))
        }


def get(caller: Caller, slot_id: int) -> DraftView:
    with caller.look() as change:
        slot = caller.find(change, Slot, slot_id)
        return _view(caller, change, slot, _topic_of(change, slot))


def _view(caller: Caller, change: Change, slot: Slot, topic: StoredTopic) -> DraftView:
    from pressrun.sources import fact_check

    body, earlier = (
        (slot.article_content or {}).get("body", ""),
        draftings.versions(change.connection, slot.id),
    )
    is_open = versions.is_open(change, slot)
    actions: list[Literal["rewrite", "restore"]] = []
    if is_open and not topic.drafting_id and _may_edit(caller, change, slot):
        if Autopilot.load(change.connection, slot.workspace_id)["model"]:
            actions.append("rewrite")
        if earlier:
            actions.append("restore")
    return {
        "slot_id": slot.id,
        "topic_id": topic.id,
        "searches": [topic.query, *topic.variants],
        "links": [{"url": url, "words": words} for url, words in fact_check.links(body)[:MOST_SHOWN]],
        "claims": fact_check.claims(body)[:MOST_SHOWN],
        "progress": steps.progress(change.connection, topic, change.now) if is_open else None,
        "error": topic.error if is_open else None,
        "versions": [_version_view(change, version) for version in reversed(earlier)],
        "actions": actions,
    }


def _may_edit(caller: Caller, change: Change, slot: Slot) -> bool:
    try:
        permissions.find_slot(caller, change, slot.id, "edit")
    except Forbidden:
        return False
    return True


def _version_view(change: Change, version: Version) -> VersionView:
    article, posts = version.content["article"], version.content["posts"]
    channels = change.load(Channel, map(int, posts))
    return {
        "id": version.id,
        "replaced_at": to_iso(version.replaced_at),
        "replaced_by": version.replaced_by,
        "note": version.note,
        "title": article["title"],
        "meta_description": article["meta_description"],
        "body": article["body"],
        "posts": {channel.name: posts[str(id)] for id, channel in channels.items()},
    }
