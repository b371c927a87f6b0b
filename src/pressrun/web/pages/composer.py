"""Writing and editing a slot, with its live preview and its uploads."""

import secrets

from starlette.responses import Response

from pressrun import platforms
from pressrun.actions import slots
from pressrun.actions.views import SlotView, composing, names, previews, reply_counts, short_slots
from pressrun.actions.views.short_slots import ShortSlot
from pressrun.core.errors import BadInput, Conflict, NotFound, Problem
from pressrun.faces.periods import parse_day
from pressrun.web import slot_form
from pressrun.web.rendering import version_of
from pressrun.web.routes import SLOT, WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

_SAVED = {"draft": "Saved as a draft.", "pending_review": "Sent for review.", "scheduled": "Scheduled."}


@routes.page(f"{WORKSPACE}/compose")
def compose(visit: Visit) -> Response:
    return _composer(visit, None)


@routes.page(f"{SLOT}/edit")
def edit(visit: Visit, id: int) -> Response:
    slot = _stored(visit, id)
    if "edit" not in slot["actions"] and not visit.problem:
        why = "" if visit.caller.may("manage posts") else " Only an editor can change what has been approved."
        return visit.redirect(f"/slots/{id}", f"It cannot be edited as it stands now.{why}", "bad")
    return _composer(visit, slot)


def _stored(visit: Visit, id: int) -> ShortSlot:
    return short_slots.get(visit.caller, id, slot_form.MOST_CHANNELS)


def _composer(visit: Visit, slot: ShortSlot | None) -> Response:
    lists = slot_form.lists(visit, slot)
    live = [t["channel"] for t in slot["targets"] if t["state"] == "published"] if slot else []
    wanted = lists["channels"] + live
    every = names.channel_choices(visit.caller, blogs=True, including=wanted, limit=500)["items"]
    sites = [each for each in every if platforms.get(each["platform"]).is_site]
    blogs = [each for each in every if each not in sites]
    is_article = slot["article"] if slot else every and visit.query("kind") != "post"
    if slot or visit.problem:
        on_site = bool(slot["awaited_url"]) if slot else "url" in visit.form
    else:
        is_usual = not blogs or any(each["name"] in wanted for each in sites)
        on_site = bool(sites) and (visit.query("kind") or ("site" if is_usual else "")) == "site"
    return visit.render(
        "composer/page.html",
        slot=slot,
        is_article="title" in visit.form if visit.problem else bool(is_article),
        on_site=on_site,
        blogs=blogs,
        sites=sites,
        channels=names.channel_choices(visit.caller, blogs=False, including=wanted),
        lists=lists,
        edited=slot and slot_form.edited(slot),
        published=live,
        offered_at=visit.query("date") and visit.times.first_offer(parse_day(visit.query("date"))),
        key=secrets.token_urlsafe(16),
    )


@routes.page(f"{WORKSPACE}/compose/channels")
def find_channels(visit: Visit) -> Response:
    found = names.channel_choices(visit.caller, blogs=False, containing=visit.query("q"), limit=10)
    return visit.render("composer/found.html", channels=found["items"])


@routes.form(f"{WORKSPACE}/compose")
def create(visit: Visit) -> Response:
    try:
        slot = slots.create(visit.caller, slot_form.read(visit, None), key=visit.text("key"))
    except Problem as problem:
        if problem.code == "IDEMPOTENCY_KEY_REUSED":
            raise Conflict("This was saved before your latest changes, which are not saved yet.") from None
        if problem.code == "DUPLICATE":  # Its first sentence names the slot. The rest is advice for programs.
            raise Conflict(problem.message.partition(" To make")[0], problem.code) from None
        raise
    return _saved(visit, slot)


@routes.form(f"{SLOT}/edit")
def save(visit: Visit, id: int) -> Response:
    slot = _stored(visit, id)
    # The same form on the same version is one save, whose reply was lost. Replacing takes effect each time.
    key = None if "overwrite" in visit.form else version_of([id, repr(visit.form)])
    is_outdated = visit.text("version") != version_of(slot_form.edited(slot))  # labels make no new version
    if key and is_outdated and composing.saved_with(visit.caller, key):
        return visit.redirect(f"/slots/{id}", "Your changes were saved already.")
    visit.refuse_if_changed(lambda: slot_form.edited(slot))  # the action compares this version under its lock
    return _saved(visit, slots.edit(visit.caller, id, slot_form.read(visit, slot), key=key))


def _saved(visit: Visit, slot: SlotView) -> Response:
    return visit.redirect(f"/slots/{slot['id']}", _SAVED.get(slot["status"], "Saved."))


@routes.fragment(f"{WORKSPACE}/compose/preview")
def preview_new(visit: Visit) -> Response:
    if not (id := composing.saved_with(visit.caller, visit.text("key"))):
        return _preview(visit, None)
    try:
        slot = _stored(visit, id)
    except NotFound:
        slot = None
    return visit.render("composer/saved.html", slot=slot, edited=slot_form.AS_CREATED)


@routes.fragment(f"{SLOT}/preview")
def preview_edit(visit: Visit, id: int) -> Response:
    return _preview(visit, _stored(visit, id))


def _preview(visit: Visit, slot: ShortSlot | None) -> Response:
    if "url" in visit.form and not visit.filled("url"):
        return visit.render("composer/no_address.html")
    body, id = slot_form.read(visit, slot, previewing=True), slot["id"] if slot else None
    try:
        preview = previews.drawn(visit.caller, body, id=id)
    except BadInput as problem:
        if not body.scheduled_at:
            raise
        # If only the time is wrong, the texts can still be previewed without it.
        preview = previews.drawn(visit.caller, body.model_copy(update={"scheduled_at": None}), id=id)
        preview["notes"].insert(0, problem.message)
    return visit.render("composer/preview.html", preview=preview, counts=reply_counts.of_preview(preview))
