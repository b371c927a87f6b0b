"""One action on the posts that were ticked in a list: its preview, and its confirmation."""

import re
from collections.abc import Sequence

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from pressrun.actions import autopilot, bulk
from pressrun.actions.bulk import BulkIn
from pressrun.actions.views import answers, short_slots
from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse
from pressrun.core.plurals import counted, listed
from pressrun.core.steps import Step
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit, local

routes = Routes()

DONE = {
    "approve": "Approved",
    "shift": "Shifted",
    "label": "Labelled",
    "cancel": "Cancelled",
    "delete": "Deleted",
}
MOST_READ, TARGETS_READ = 100, 10  # the posts that one page shows whole, and the channels of each
_TICK = re.compile(r"(?P<id>[0-9]+)\.(?P<version>[0-9]+)(?:\.(?P<out>[0-9]+))?")


def _versions(ticked: Sequence[str]) -> list[dict[str, str]]:
    """A tick is `id.version`, so that neither Back nor a second click repeats what was done.

    The preview adds how many of its posts had gone out.
    """
    found = filter(None, map(_TICK.fullmatch, ticked))
    return [{name: part for name, part in each.groupdict().items() if part} for each in found]


def _read(given: ImmutableMultiDict[str, str], *, confirm: bool) -> BulkIn:
    if not (versions := _versions(given.getlist("post"))):
        raise BadInput("Tick the posts first.")
    ids = [each["id"] for each in versions]
    values = {"ids": ids, "versions": versions, "action": given.get("action"), "confirm": confirm}
    if values["action"] == "shift":
        sign = "-" if given.get("direction") == "earlier" else ""
        if not re.fullmatch("[0-9]{1,9}", number := given.get("number", "")):
            raise BadInput("Say how far to shift them, as a whole number.")
        values["by"] = f"{sign}{number}{given.get('unit')}"
    elif values["action"] == "label":
        values |= {name: [given.get(name, "")] for name in ("add_labels", "remove_labels")}
    return parse(BulkIn, values)


def _list_of(visit: Visit) -> str:
    return local(visit.query("list"), f"{visit.base}/slots")


@routes.page(f"{WORKSPACE}/slots/bulk")
def preview(visit: Visit) -> Response:
    try:
        body = _read(visit.request.query_params, confirm=False)
        if body.action == "approve" and len(body.ids) > MOST_READ:
            raise BadInput(f"At most {MOST_READ} posts can be read and approved at once.")
        shown = bulk.act(visit.caller, body)
    except BadInput as problem:
        return visit.redirect(_list_of(visit), problem.message, "bad")
    to_read = [item["id"] for item in shown["items"]] if body.action == "approve" else []
    return visit.render(
        "bulk/preview.html",
        action=body.action,
        step=body.by and Step.parse(body.by),
        shown=shown,
        list_address=_list_of(visit),
        readings=short_slots.previews_of(visit.caller, to_read, TARGETS_READ),
        answers=answers.of_slots(visit.caller, to_read),
        drafted=autopilot.drafts.of_slots(visit.caller, to_read),
    )


@routes.form(f"{WORKSPACE}/slots/bulk")
def confirm(visit: Visit) -> Response:
    """The address says what to do, and the form to which posts: those that the preview showed as changing."""
    asked = [(name, value) for name, value in visit.request.query_params.multi_items() if name != "post"]
    body = _read(
        ImmutableMultiDict([*asked, *(("post", each) for each in visit.texts("post"))]), confirm=True
    )
    result = bulk.act(visit.caller, body)
    said = (
        f"{DONE[body.action]} {counted(result['count'], 'post')}." if result["count"] else "Nothing changed."
    )
    if overtaken := [f"“{item['title']}”" for item in result["items"] if item["went_out"]]:
        said += f" Part of {listed(overtaken)} went out meanwhile, and stays."
    if not (left_out := result["left_out"]):
        return visit.redirect(_list_of(visit), said, "bad" if overtaken else "good")
    first, others = left_out[0], f" and {len(left_out) - 1:,} more" if left_out[1:] else ""
    name = f"“{first['title']}”" if first["title"] else "a post"
    return visit.redirect(_list_of(visit), f"{said} Left out {name}{others}: {first['message']}", "bad")
