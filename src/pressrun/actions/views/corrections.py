"""A correction as every face shows it: what it changes on each channel, and who has to make that change."""

from itertools import zip_longest
from typing import Any, Literal, TypeAlias

from typing_extensions import TypedDict

from pressrun.actions.views import iso
from pressrun.core import diff
from pressrun.core.jsontypes import Json
from pressrun.platforms.entry import name_of
from pressrun.publishing.corrections import pending, updates
from pressrun.publishing.corrections.blogs import OnBlog
from pressrun.publishing.corrections.steps import Action, Step, Steps
from pressrun.publishing.names import slot_title
from pressrun.store.change import Change
from pressrun.store.corrections import Proposal, Status
from pressrun.store.records import Slot

# A preview has changed nothing and is not stored.
Stage: TypeAlias = Literal["preview"] | Status


class Difference(TypedDict):
    field: str  # such as "body", "text" or "reply 1"
    before: str
    after: str
    diff: str  # by lines, each starting with "-", "+" or a space


class ChangeOnBlog(Difference):
    overwritten: bool  # this correction changes the same field


class ChannelCorrection(TypedDict):
    target_id: int | None  # an update has none
    channel: str
    platform: str
    action: Action
    message: str | None
    url: str | None
    changes: list[Difference]
    changed_on_blog: list[ChangeOnBlog]  # since Pressrun last wrote the article


class ProposalView(TypedDict):
    id: int
    slot_id: int | None  # an update has none
    title: str
    status: Status
    created_by: str
    created_at: str | None
    note: str | None  # why it was rejected, or what adding an update ran into


class UpdateView(TypedDict):
    topic_id: int
    searches: list[str]  # those that it is to answer
    text: str  # as Markdown
    claims: list[str]  # its sentences with a figure, a quotation or an appeal to evidence
    is_brief: bool  # `text` says what to write, and is no section
    applied_at: str | None
    actions: list[str]


class CorrectionView(TypedDict):
    slot_id: int | None
    title: str
    status: Stage
    proposal: ProposalView | None  # set while it is stored
    seen: str  # send this back to confirm or approve exactly what is shown here
    changes_anything: bool
    needs_overwrite: bool
    channels: list[ChannelCorrection]
    files: list[Json]  # the images and videos that it names
    notes: list[str]
    problem: str | None  # why a stored one can no longer be applied
    update: UpdateView | None  # set if the autopilot has proposed it for a topic


def proposal_view(change: Change, proposal: Proposal) -> ProposalView:
    slot = change.get(Slot, proposal.slot_id) if proposal.slot_id else None
    return {
        "id": proposal.id,
        "slot_id": proposal.slot_id,
        "title": slot_title(change, slot) if slot else updates.of(proposal)["title"],
        "status": proposal.status,
        "created_by": proposal.created_by,
        "created_at": iso(proposal.created_at),
        "note": proposal.note,
    }


def channel_views(steps: Steps, on_blog: OnBlog) -> list[ChannelCorrection]:
    """A cancelled post is left out, unless some of it is live."""
    known: dict[tuple[str, str], str] = {}  # many channels have the same words

    def difference(field: str, before: str, after: str) -> Difference:
        if (before, after) not in known:
            known[before, after] = diff.by_lines(before, after)
        return {"field": field, "before": before, "after": after, "diff": known[before, after]}

    return [
        {
            "target_id": step.target.id,
            "channel": step.channel.name,
            "platform": step.channel.platform,
            "action": step.action,
            "message": _message(step),
            "url": step.target.url,
            "changes": [difference(*each) for each in _changes(step) if each[1] != each[2]],
            "changed_on_blog": [
                {
                    **difference(name_of(name), each.before, each.after),
                    "overwritten": name in steps.overwritten,
                }
                for name, each in (on_blog.changes.items() if step.target.parent else ())
            ],
        }
        for step in steps.all
        if step.is_out or step.target.state != "cancelled"
    ]


def _changes(step: Step) -> list[tuple[str, str, str]]:
    """Each field with its text before and after."""
    old, new = step.held[0], step.wanted
    pairs = enumerate(zip_longest(old["parts"], new["parts"], fillvalue=""))
    first = "title" if step.target.parent else "text"
    changes = [(f"reply {number}" if number else first, *pair) for number, pair in pairs]
    if step.target.parent and not step.channel.adapter.is_site:
        was, now = old["article"] or {}, new["article"] or {}
        names = [name for name in pending.changed_fields([old], new) if name != "title"]
        changes += [(name_of(name), _text(was.get(name)), _text(now.get(name))) for name in names]
    if not step.is_out:
        changes.append(("media", "\n".join(map(_text, step.old_files)), "\n".join(map(_text, step.files))))
    return changes


def _text(value: Any) -> str:
    if isinstance(value, dict):  # a file's reference
        return (value.get("url") or f"Upload {value['id']}") + (f": {value['alt']}" if "alt" in value else "")
    return ", ".join(value) if isinstance(value, list) else value or ""


def _message(step: Step) -> str | None:
    said = [step.why] if step.why else []
    if step.channel.adapter.is_site and step.action != "none":
        said.append("Only its title in Pressrun changes. The page is yours to deploy.")
    if step.action == "rewrite" and step.target.state == "manual_action_required":
        said.append("If you have posted it by hand already, correct it there too.")
    if step.action == "correct" and step.channel.flagged:
        said.append("The channel has to be reconnected first.")
    if step.action == "correct" and step.channel.paused:
        said.append("The channel has to be resumed first.")
    if step.is_out and step.files != step.old_files:
        said.append("A post that has gone out keeps its media.")
    return " ".join(said) or None
