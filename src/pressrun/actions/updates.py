"""Showing, editing and approving an update. It is listed, rejected and discarded like any proposal."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from pressrun.actions.caller import Caller
from pressrun.actions.corrections import CHANGED, ConsentIn
from pressrun.actions.views import iso
from pressrun.actions.views.corrections import CorrectionView, proposal_view
from pressrun.automation.autopilot.updates import adding
from pressrun.core import diff
from pressrun.core.errors import BadInput, Conflict, IllegalMove
from pressrun.core.inputs import Input, Text
from pressrun.core.section import Passage, Section
from pressrun.core.templates import address_key
from pressrun.platforms.documents import EDITORS, Document
from pressrun.publishing.blog_questions import BlogQuestions
from pressrun.publishing.corrections import updates
from pressrun.store import rows
from pressrun.store.change import Change
from pressrun.store.corrections import Proposal
from pressrun.store.records import Channel


class SectionIn(Input):
    text: Annotated[Text, Field(max_length=20_000, description="Markdown: a heading, paragraphs and lists.")]


@dataclass
class Checked:
    """An update beside its article as the blog has it now."""

    proposal: Proposal
    channel: Channel | None
    why: str | None  # a person has to change the article
    document: Document | None = None
    is_silent: bool = False  # the blog could not be asked
    is_there: bool = False  # the article has the section already

    @property
    def version(self) -> str:
        return self.document.version if self.document else updates.of(self.proposal)["version"] or ""

    @property
    def lacks_section(self) -> bool:
        """Pressrun has just seen so, and could add it."""
        return bool(self.document and not (self.why or self.is_there))

    @property
    def has_changed(self) -> bool:
        return not self.is_there and self.version != (updates.of(self.proposal)["version"] or "")


def check(caller: Caller, proposal: Proposal) -> Checked:
    """The blog is asked only about one that waits for review."""
    update = updates.of(proposal)
    with caller.look() as change:
        channel = change.get(Channel, update["channel_id"]) if update["channel_id"] else None
    checked, section = Checked(proposal, channel, update["why"]), updates.section_of(update)
    if not (channel and section and update["path"] and proposal.status == "pending_review"):
        return checked
    if why := updates.channel_problem(channel):
        return Checked(proposal, channel, why)
    questions = BlogQuestions(caller.app)
    if not (document := questions.document_of(channel, update["path"])):
        if questions.silent:
            return Checked(proposal, channel, update["why"], is_silent=True)
        return Checked(proposal, channel, f"The article is no longer live in {channel.adapter.label}.")
    if address_key(document.url) != address_key(update["url"] or "") and document.title != update["title"]:
        # The channel may lead to another site now, which has other articles under the same ids.
        return Checked(proposal, channel, "The blog has another title and address in this article's place.")
    if section.found_in(document.passages) == "all":
        return Checked(proposal, channel, None, document, is_there=True)
    return Checked(proposal, channel, updates.problem(document, section), document)


def view(caller: Caller, checked: Checked) -> CorrectionView:
    from pressrun.sources import fact_check

    proposal, channel, update = checked.proposal, checked.channel, updates.of(checked.proposal)
    with caller.look() as change:
        about, notes = proposal_view(change, proposal), _notes(caller, change, checked)
    before, after = _texts(checked, updates.section_of(update))
    changes_anything = proposal.status != "applied" and not checked.is_there
    return {
        "slot_id": None,
        "title": update["title"],
        "status": proposal.status,
        "proposal": about,
        "seen": checked.version,
        "changes_anything": changes_anything,
        "needs_overwrite": False,
        "channels": [
            {
                "target_id": None,
                "channel": channel.name if channel else "The article",
                "platform": channel.platform if channel else "site",
                "action": "none" if not changes_anything else "by_hand" if checked.why else "correct",
                "message": checked.why if changes_anything else None,
                "url": update["url"],
                "changes": [
                    {"field": "body", "before": before, "after": after, "diff": diff.by_lines(before, after)}
                ]
                if after
                else [],
                "changed_on_blog": [],
            }
        ],
        "files": [],
        "notes": notes,
        "problem": None,
        "update": {
            "topic_id": proposal.topic_id or 0,
            "searches": update["searches"],
            "text": update["text"],
            "claims": fact_check.claims(update["text"]) if update["section"] else [],
            "is_brief": not update["section"],
            "applied_at": iso(proposal.applied_at),
            "actions": actions(caller, checked),
        },
    }


def actions(caller: Caller, checked: Checked) -> list[str]:
    status, is_own = checked.proposal.status, checked.proposal.created_by == caller.name
    is_reviewing = status == "pending_review" and caller.may("review")
    allowed = {
        "approve": is_reviewing and not checked.why,
        "edit": is_reviewing and checked.lacks_section,
        "done": is_reviewing,
        "reject": is_reviewing,
        "discard": status in ("pending_review", "rejected") and (is_own or caller.may("manage posts")),
    }
    return [action for action, possible in allowed.items() if possible]


def _texts(checked: Checked, section: Section | None) -> tuple[str, str]:
    """The article's words without the section, and with it."""
    if not section:
        return "", ""
    old: list[Passage] = []
    at = 0
    if (document := checked.document) and checked.channel and checked.lacks_section:
        old, heading = document.passages, EDITORS[checked.channel.platform].extend(document, section).before
        headings = [number for number, passage in enumerate(old) if passage == (heading, True)]
        at = headings[-1] if headings else len(old)
    before, after = (
        "\n".join("## " * each.is_heading + each.text for each in passages)
        for passages in (old, [*old[:at], *section.passages, *old[at:]])
    )
    return before, after


def _notes(caller: Caller, change: Change, checked: Checked) -> list[str]:
    status, notes = checked.proposal.status, []
    if checked.is_there:
        notes.append("The article has this section already, so approving it sends nothing.")
    if checked.has_changed:
        notes.append(
            "The article was changed on the blog since this was written or approved. That change stays. "
            "Check that the section still fits."
        )
    if checked.document and checked.document.format == "mobiledoc":
        notes.append("It is from Ghost's old editor. Ghost 6 converts it to the new one, as on any edit.")
    if checked.is_silent:
        notes.append("The blog could not be asked now. Pressrun adds this only if the article is unchanged.")
    update = updates.of(checked.proposal)
    if update["section"] and status != "rejected" and (slot_id := updates.own_slot_id(change, update)):
        notes.append(
            f"This article was published from slot {slot_id}, whose text does not get the section. Copy it "
            "there, or into the article's file, when you next correct the body."
        )
    if status in ("pending_review", "approved") and not checked.why:
        if caller.workspace(change).paused:
            notes.append("The workspace is paused: the article is changed once it is resumed.")
        if (blog_id := update["channel_id"]) and (blog := change.get(Channel, blog_id)).paused:
            notes.append(f"{blog.name} is paused: the article is changed once it is resumed.")
    return notes


def edited(checked: Checked, body: SectionIn) -> updates.Update:
    from pressrun.sources import updating

    # If an earlier try has added the section, one in other words would be a second.
    if not (checked.document and checked.lacks_section):
        said = "The article has it already." if checked.is_there else "The blog could not be asked."
        raise IllegalMove(f"This update cannot be edited. {checked.why or said}")
    section = updating.edited(body.text)
    if why := updates.problem(checked.document, section):
        raise BadInput(f"text: {why}")
    return updates.of(checked.proposal) | {"section": section.as_json(), "text": updating.markdown(section)}


def approve(caller: Caller, change: Change, checked: Checked, consent: ConsentIn) -> None:
    """Without `seen`, only while the article is as it was when the section was written."""
    proposal, update = checked.proposal, updates.of(checked.proposal)
    if checked.why:
        raise IllegalMove(f"This one is yours to make. {checked.why} Then mark it as done.")
    if consent.seen not in (None, checked.version):
        raise Conflict(CHANGED, "EDIT_CONFLICT")
    if consent.seen is None and checked.has_changed:
        raise Conflict(
            "The article has changed since this was written. Read it, and approve it with its `seen`.",
            "EDIT_CONFLICT",
        )
    if checked.is_there:
        updates.mark_applied(change, proposal, "was approved, and the article had it already")
        return
    updates.refuse_while_adding(change, caller.workspace_id, update["url"])
    approved = update | {"version": checked.version}
    rows.edit(change.connection, proposal, status="approved", edit=approved, note=None)
    updates.log(change, proposal, "was approved")
    adding.start(change, proposal)
