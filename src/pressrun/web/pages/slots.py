"""The list of slots, one slot, its review, and what a person can do with it."""

from starlette.responses import Response

from pressrun.actions import autopilot, counts, labels, proposals, slots
from pressrun.actions.autopilot.drafts import RewriteIn
from pressrun.actions.views import SlotView, activity, alt_texts, answers, short_slots
from pressrun.core.errors import BadInput
from pressrun.faces import words
from pressrun.web.pages.posts import LISTED, TARGETS_IN_LIST
from pressrun.web.routes import SLOT, WORKSPACE, Routes
from pressrun.web.visit import Visit, local

routes = Routes()

TARGETS_ON_PAGE = 30


@routes.page(f"{WORKSPACE}/review")
def review_queue(visit: Visit) -> Response:
    cursor = visit.query("cursor")
    page = short_slots.search(
        visit.caller, TARGETS_IN_LIST, status="pending_review", cursor=cursor, limit=LISTED
    )
    proposed = [] if cursor else proposals.waiting(visit.caller)["items"]
    commented = answers.commented(visit.caller, [slot["id"] for slot in page["items"]])
    return visit.render("slots/queue.html", page=page, corrections=proposed, commented=commented)


@routes.page(SLOT)
def show(visit: Visit, id: int) -> Response:
    skip = visit.query_number("skip")
    slot, appearances = short_slots.drawn(
        visit.caller, id, TARGETS_ON_PAGE, skip=skip, first=visit.query_number("target")
    )
    alt_texts.add_to_manual_posts(visit.caller, slot["targets"])
    log = activity.search(visit.caller, slot=id, cursor=visit.query("cursor"))
    return visit.render(
        "slots/slot.html",
        slot=slot,
        appearances=appearances,
        draft=autopilot.drafts.of_slot(visit.caller, id),
        proposals=proposals.of_slot(visit.caller, id),
        answers=answers.of_slot(visit.caller, id),
        further=skip + TARGETS_ON_PAGE,
        log=log,
    )


@routes.page(f"{SLOT}/review")
def review(visit: Visit, id: int) -> Response:
    skip = visit.query_number("skip")
    preview = short_slots.preview(visit.caller, id, TARGETS_ON_PAGE, skip=skip)
    slot = preview["slot"]
    if slot["status"] != "pending_review":
        return visit.redirect(f"/slots/{id}")
    return visit.render(
        "slots/review.html",
        preview=preview,
        draft=autopilot.drafts.of_slot(visit.caller, id),
        slot=slot,
        further=skip + TARGETS_ON_PAGE,
        answers=answers.of_slot(visit.caller, id),
        is_due=is_due(visit, slot),
    )


def is_due(visit: Visit, slot: SlotView) -> bool:
    """Whether approving it sends something at once."""
    unsent = [target for target in slot["targets"] if target["state"] == "pending" and not target["paused"]]
    times = [target["post_at"] for target in unsent if not (target["manual"] or target["expired"])]
    return not slot["expected"] and any(not at or visit.times.passed(at) for at in times)


@routes.form(f"{SLOT}/approve", "review")
def approve(visit: Visit, id: int) -> Response:
    if (version := visit.number("version")) is None:
        raise BadInput("Read it before you approve it.")
    slots.approve(visit.caller, id, version=version)
    return visit.redirect(f"/slots/{id}", "Approved.")


@routes.form(f"{SLOT}/reject", "review")
def reject(visit: Visit, id: int) -> Response:
    slots.reject(visit.caller, id, visit.text("note"))
    if "rewrite" in visit.form:
        autopilot.drafts.rewrite(visit.caller, id, RewriteIn(note=""))
        return visit.redirect(f"/slots/{id}", "Sent back. The model has your note.")
    return visit.redirect(f"{visit.base}/review", "Sent back with your note.")


@routes.form(f"{SLOT}/submit")
def submit(visit: Visit, id: int) -> Response:
    in_review = slots.submit(visit.caller, id)["status"] == "pending_review"
    return visit.back("Sent for review." if in_review else "Scheduled.")


@routes.form(f"{SLOT}/retry", "manage posts")
def retry(visit: Visit, id: int) -> Response:
    if any(map(words.may_be_live, slots.retry(visit.caller, id)["targets"])):
        return visit.back("What failed will be tried again. What may be live still needs your decision.")
    return visit.back("What failed will be tried again.")


@routes.form(f"{SLOT}/counts")
def read_counts(visit: Visit, id: int) -> Response:
    slot = counts.read(visit.caller, id)
    # That a network gives no counts at all is no news.
    counted = {target["channel"] for target in slot["targets"] if target["counted"]}
    unread = [f"{each['channel']}: {each['reason']}" for each in slot["unread"] if each["channel"] in counted]
    if not unread:
        return visit.back("The counts are up to date.")
    return visit.back(
        f"Not read for {unread[0]}"
        if len(unread) == 1
        else f"Not read for {len(unread):,} channels, such as {unread[0]}",
        "bad",
    )


@routes.form(f"{SLOT}/labels")
def label(visit: Visit, id: int) -> Response:
    labels.revise(visit.caller, id, visit.listed("had"), visit.listed("labels"))
    return visit.back("Labels saved.")


@routes.form(f"{SLOT}/redraft")
def redraft(visit: Visit, id: int) -> Response:
    slots.redraft(visit.caller, id)
    return visit.back("It is a draft again.")


@routes.form(f"{SLOT}/cancel")
def cancel(visit: Visit, id: int) -> Response:
    slots.cancel(visit.caller, id)
    return visit.back("Cancelled.")


@routes.form(f"{SLOT}/delete")
def delete(visit: Visit, id: int) -> Response:
    slots.delete(visit.caller, id)
    return visit.redirect(local(visit.text("list"), f"{visit.base}/slots"), "Deleted.")
