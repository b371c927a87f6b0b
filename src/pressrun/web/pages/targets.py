"""Manual posts, failed posts with their replay, and what a person can do with one target."""

from typing import Any

from starlette.responses import Response

from pressrun.actions import targets
from pressrun.actions.views import alt_texts, find
from pressrun.core import reasons
from pressrun.core.errors import BadInput, Code
from pressrun.core.inputs import ConfirmationIn, Id, Input, parse
from pressrun.core.plurals import counted
from pressrun.faces import words
from pressrun.web.routes import TARGET, WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

LISTED = 25


class _Replay(Input):
    ids: list[Id]


@routes.page(f"{WORKSPACE}/manual")
def manual(visit: Visit) -> Response:
    cursor = visit.query("cursor")
    page = find.targets(visit.caller, state="manual_action_required", cursor=cursor, limit=LISTED)
    alt_texts.add_to_manual_posts(visit.caller, page["items"])
    return visit.render("targets/manual.html", page=page)


def _filters(visit: Visit) -> dict[str, Any]:
    if visit.query("code") not in ("", *words.CODES):
        raise BadInput(f"There is no reason {visit.query('code')!r}.")
    return {name: visit.query(name) or None for name in ("code", "channel")}


@routes.page(f"{WORKSPACE}/failed")
def failed(visit: Visit) -> Response:
    listed = _filters(visit)
    if listed["code"] == Code.PUBLISH_INTERRUPTED:
        # Pages call this code "May be live", so the list also shows the other posts that may be live.
        # A replay still sends only those with this code.
        listed |= {"code": None, "undecided": True}
    page = find.targets(
        visit.caller,
        state="failed",
        cursor=visit.query("cursor"),
        limit=LISTED,
        newest_first=True,
        **listed,
    )
    replayable = (
        targets.replay(visit.caller, **_filters(visit))["count"] if visit.caller.may("manage posts") else 0
    )
    return visit.render("targets/failed.html", page=page, replayable=replayable)


@routes.page(f"{WORKSPACE}/failed/replay", "manage posts")
def replay_preview(visit: Visit) -> Response:
    outgoing = targets.replay(visit.caller, within=visit.query("within"), **_filters(visit))
    return visit.render("targets/replay.html", outgoing=outgoing)


@routes.form(f"{WORKSPACE}/failed/replay", "manage posts")
def replay(visit: Visit) -> Response:
    # Where the preview listed every post, those are sent, and not one that failed since.
    ids = parse(_Replay, {"ids": visit.texts("id")}).ids or None
    sent = targets.replay(
        visit.caller, within=visit.query("within"), ids=ids, confirm=True, **_filters(visit)
    )
    return visit.redirect(f"{visit.base}/failed", f"{counted(sent['count'], 'post')} will be tried again.")


@routes.form(f"{TARGET}/retry", "manage posts")
def retry(visit: Visit, id: int) -> Response:
    target = targets.retry(visit.caller, id)
    said = f"The post on {target['channel']} will be tried again."
    return visit.back(f"{said} {target['held_up']}" if target["held_up"] else said)


@routes.form(f"{TARGET}/confirm")
def confirm(visit: Visit, id: int) -> Response:
    url = parse(ConfirmationIn, {"url": visit.filled("url")}).url
    target = targets.confirm(visit.caller, id, url)
    rest = ""
    if target["state"] != "published":
        rest = f" The rest of the thread follows{'' if target['live_parts'] else ' once it is found there'}."
    return visit.back(f"Marked as live on {target['channel']}.{rest}")


@routes.form(f"{TARGET}/cancel")
def cancel(visit: Visit, id: int) -> Response:
    return visit.back(f"Skipped {targets.cancel(visit.caller, id)['channel']}.")


@routes.form(f"{TARGET}/reschedule", "manage posts")
def reschedule(visit: Visit, id: int) -> Response:
    when = visit.text("when") or visit.times.read_field(visit.text("at"))
    moved = targets.reschedule(visit.caller, id, when)
    if not moved["post_at"]:
        return visit.back("Moved.")
    at, reason = visit.times.short(moved["post_at"]), moved["reason"]
    return visit.back(f"Moved to {at}." if reason == reasons.AT_OWN_TIME else f"Moved to {at}: {reason}.")
