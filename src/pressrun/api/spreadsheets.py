"""Importing a spreadsheet, and exporting slots and activity."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.responses import JSONResponse

from pressrun.actions import imports
from pressrun.actions.imports import ImportView
from pressrun.actions.imports.matching import IfUnsure
from pressrun.actions.imports.redoing import AfterRestore
from pressrun.actions.views import exports
from pressrun.api import bodies, routing
from pressrun.api.filters import LogFilters, SlotFilters
from pressrun.api.routing import Acting
from pressrun.core.inputs import Name
from pressrun.core.threads import in_thread
from pressrun.faces.http import csv_download
from pressrun.sources.spreadsheet.dates import Order

router = routing.router("Spreadsheets")

CSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}


@router.post(
    "/imports",
    status_code=201,
    response_model=ImportView,
    responses={200: {"model": ImportView, "description": "A dry run, or a file with nothing new."}},
    openapi_extra=bodies.FILE,
)
async def run(
    caller: Acting,
    request: Request,
    channel: Annotated[list[Name] | None, Query(description="For rows that name none. Repeatable.")] = None,
    date_order: Order | None = None,
    encoding: bodies.Encoding = None,
    if_unsure: Annotated[IfUnsure | None, Query(description="For rows that may be new or changed.")] = None,
    after_restore: Annotated[
        AfterRestore | None, Query(description="For rows that may have gone out before a restore.")
    ] = None,
    dry_run: bool = False,
) -> Response:
    """The body is a CSV or xlsx file. If any row has an error, nothing is imported, and the 422 reply
    has the whole result, with every error and its row, beside `error`."""
    data = await bodies.read_file(request, imports.MAX_BYTES)
    read = partial(
        imports.run,
        caller,
        data,
        channels=channel or (),
        date_order=date_order,
        encoding=encoding,
        if_unsure=if_unsure,
        after_restore=after_restore,
        dry_run=dry_run,
    )
    view = await in_thread(caller.workspace_id, "write", read)
    if view["errors"]:
        return JSONResponse({"error": imports.refusal(view), **view}, 422)
    return JSONResponse(view, 201 if view["imported"] else 200)


@router.get("/exports/slots", **CSV)
def export_slots(caller: Acting, filters: SlotFilters) -> Response:
    """Oldest first, in the columns that an import reads."""
    return csv_download("slots", exports.slots(caller, **filters))


@router.get("/exports/activity", **CSV)
def export_activity(caller: Acting, filters: LogFilters) -> Response:
    """Newest first."""
    return csv_download("activity", exports.activity(caller, **filters))
