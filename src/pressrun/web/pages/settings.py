"""A workspace's settings, and pausing and resuming it."""

from starlette.responses import Response

from pressrun.actions import resuming, workspaces
from pressrun.actions.views import names
from pressrun.actions.workspaces import WorkspaceIn, WorkspaceView
from pressrun.core.inputs import parse
from pressrun.core.jsontypes import Json
from pressrun.core.wallclock import zone_names
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()


def _edited(workspace: WorkspaceView) -> Json:
    return {name: value for name, value in workspace.items() if name != "paused"}


@routes.page(f"{WORKSPACE}/settings", "pause")
def general(visit: Visit) -> Response:
    channels = names.channel_choices(visit.caller, including=visit.workspace["default_channels"])
    return visit.render(
        "settings/general.html",
        zones=zone_names().values(),
        channels=channels,
        edited=_edited(visit.workspace),
    )


@routes.form(f"{WORKSPACE}/settings", "change settings")
def save(visit: Visit) -> Response:
    visit.refuse_if_changed(lambda: _edited(workspaces.get(visit.caller)))
    fields = {
        "name": visit.text("name"),
        "timezone": visit.filled("timezone"),
        "review_required": "review_required" in visit.form,
        "default_channels": visit.texts("channel"),
    }
    workspaces.edit(visit.caller, parse(WorkspaceIn, fields))
    return visit.back("Saved.")


@routes.form(f"{WORKSPACE}/pause", "pause")
def pause(visit: Visit) -> Response:
    workspaces.edit(visit.caller, WorkspaceIn(paused=True))
    return visit.back("Paused. Nothing goes out until you resume.")


@routes.page(f"{WORKSPACE}/resume", "pause")
def resume_preview(visit: Visit) -> Response:
    if not visit.workspace["paused"]:
        return visit.redirect(visit.base, "This workspace is not paused.")
    return visit.render("targets/resume.html", outgoing=resuming.backlog(visit.caller), channel=None)


@routes.form(f"{WORKSPACE}/resume", "pause")
def resume(visit: Visit) -> Response:
    answer = visit.text("unchecked") or None
    workspaces.edit(visit.caller, parse(WorkspaceIn, {"paused": False, "unchecked": answer}))
    return visit.redirect(visit.base, "Publishing has resumed.")
