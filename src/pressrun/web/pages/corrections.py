"""Correcting what is live: the form, the diff that is confirmed or reviewed, and a person's own part."""

from starlette.responses import Response

from pressrun.actions import corrections, proposals
from pressrun.actions.corrections import ConsentIn, CorrectionIn
from pressrun.actions.updates import SectionIn
from pressrun.actions.views import reply_counts, short_slots
from pressrun.actions.views.short_slots import ShortSlot
from pressrun.core.inputs import parse
from pressrun.web import slot_form
from pressrun.web.routes import SLOT, TARGET, WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

CORRECTION = WORKSPACE + "/corrections/{id:int}"


def _stored(visit: Visit, id: int) -> ShortSlot:
    return short_slots.get(visit.caller, id, slot_form.MOST_CHANNELS)


def _start(visit: Visit, slot: ShortSlot, earlier: int) -> ShortSlot:
    """What the form starts from: the slot, with an earlier correction's changes if it goes on from one."""
    if not earlier:
        return slot
    fields, own = proposals.edit_of(visit.caller, earlier, slot["id"])
    if slot["article"] and "article_content" in fields:
        kept = {name: slot["article"][name] for name in ("channel", "url")}
        slot["article"] = fields["article_content"] | kept
    slot["text"] = fields.get("text", slot["text"])
    slot["replies"] = fields.get("replies", slot["replies"]) or []
    slot["media"] = fields.get("media", slot["media"]) or []
    for target in slot["targets"]:
        target["own"] = own[target["id"]] or {}
    return slot


@routes.page(f"{SLOT}/correct")
def form(visit: Visit, id: int) -> Response:
    slot = _stored(visit, id)
    if "correct" not in slot["actions"] and not visit.problem:
        return visit.redirect(f"/slots/{id}", "Nothing of it is live, so there is nothing to correct.", "bad")
    earlier = visit.query_number("from")
    slot = _start(visit, slot, earlier)
    drafts = [each for each in proposals.of_slot(visit.caller, id) if each["status"] == "draft"]
    return visit.render(
        "corrections/form.html",
        slot=slot,
        lists=slot_form.lists(visit, slot),
        edited=slot_form.edited(slot),
        begun=drafts[0] if drafts and not earlier else None,
    )


def _read(visit: Visit, slot: ShortSlot) -> CorrectionIn:
    fields = slot_form.content(visit, slot)
    fields["targets"] = [
        {"channel": name, "text": visit.filled(f"text:{name}")} for name in visit.texts("channel")
    ]
    return parse(CorrectionIn, fields | {"version": slot["version"]})


@routes.fragment(f"{SLOT}/correct/preview")
def preview(visit: Visit, id: int) -> Response:
    body = _read(visit, _stored(visit, id))
    view = corrections.quick_preview(visit.caller, id, body)
    counts = reply_counts.of_correction(visit.caller, id, body)
    return visit.render("corrections/preview.html", correction=view, counts=counts)


@routes.form(f"{SLOT}/correct")
def draft(visit: Visit, id: int) -> Response:
    slot = _stored(visit, id)
    visit.refuse_if_changed(lambda: slot_form.edited(_stored(visit, id)))
    proposal = proposals.draft(visit.caller, id, _read(visit, slot))["proposal"]
    assert proposal
    return visit.redirect(f"{visit.base}/corrections/{proposal['id']}")


@routes.page(CORRECTION)
def show(visit: Visit, id: int) -> Response:
    view = proposals.get(visit.caller, id)
    return visit.render(f"corrections/{'update' if view['update'] else 'correction'}.html", correction=view)


def _consent(visit: Visit) -> ConsentIn:
    """A form without `seen` gives an empty one, which matches no correction."""
    return parse(ConsentIn, {"seen": visit.text("seen"), "overwrite": "overwrite_blog" in visit.form})


@routes.form(f"{CORRECTION}/confirm")
def confirm(visit: Visit, id: int) -> Response:
    view = proposals.confirm(visit.caller, id, _consent(visit))
    said = (
        "Sent for review. Nothing changes until it is approved."
        if view["proposal"]
        else "The correction is saved."
    )
    return visit.redirect(f"/slots/{view['slot_id']}", said)


@routes.form(f"{CORRECTION}/approve", "review")
def approve(visit: Visit, id: int) -> Response:
    view = proposals.approve(visit.caller, id, _consent(visit))
    place = f"{visit.base}/corrections/{id}" if view["update"] else f"/slots/{view['slot_id']}"
    return visit.redirect(place, "Approved.")


@routes.form(f"{CORRECTION}/section", "review")
def edit(visit: Visit, id: int) -> Response:
    proposal = proposals.edit(visit.caller, id, parse(SectionIn, {"text": visit.text("text")}))["proposal"]
    assert proposal
    return visit.redirect(f"{visit.base}/corrections/{proposal['id']}", "Saved. It still waits for approval.")


@routes.form(f"{CORRECTION}/done", "review")
def done(visit: Visit, id: int) -> Response:
    proposals.done(visit.caller, id)
    return visit.redirect(f"{visit.base}/corrections/{id}", "Marked as done.")


@routes.form(f"{CORRECTION}/reject", "review")
def reject(visit: Visit, id: int) -> Response:
    is_update = not proposals.reject(visit.caller, id, visit.text("note"))["slot_id"]
    return visit.redirect(f"{visit.base}/review", "Rejected." if is_update else "Sent back with your note.")


@routes.form(f"{CORRECTION}/delete")
def discard(visit: Visit, id: int) -> Response:
    if slot_id := proposals.discard(visit.caller, id):
        return visit.redirect(f"/slots/{slot_id}", "The correction is discarded.")
    return visit.redirect(f"{visit.base}/autopilot", "The update is discarded, and its topic is open again.")


@routes.form(f"{TARGET}/corrected")
def corrected(visit: Visit, id: int) -> Response:
    corrections.end_task(visit.caller, id, corrected=True)
    return visit.back("Marked as corrected.")


@routes.form(f"{TARGET}/leave", "manage posts")
def leave(visit: Visit, id: int) -> Response:
    corrections.end_task(visit.caller, id, corrected=False)
    return visit.back("It stays as it is.")
