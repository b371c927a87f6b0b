"""Importing a spreadsheet, with its progress, and exporting slots and activity."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import orjson
from starlette.responses import Response, StreamingResponse

from pressrun.actions import imports
from pressrun.actions.views import exports, names
from pressrun.core.errors import Problem
from pressrun.core.jsontypes import Json
from pressrun.faces.http import csv_download
from pressrun.web.pages.activity import log_filters
from pressrun.web.pages.posts import slot_filter
from pressrun.web.rendering import TEMPLATES
from pressrun.web.routes import LARGEST_FORM, WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()


@routes.page(f"{WORKSPACE}/import")
def show(visit: Visit) -> Response:
    channels = names.channel_choices(visit.caller, including=visit.workspace["default_channels"])
    return visit.render("sources/import.html", channels=channels)


@routes.fragment(f"{WORKSPACE}/import", largest=imports.MAX_BYTES + LARGEST_FORM)
def run(visit: Visit) -> Response:
    """Answers in lines of JSON: the progress, and last the result or the error."""
    data, dry_run = visit.file().file.read(), visit.text("intent") != "import"
    order: Any = visit.text("date_order") or None
    if_unsure: Any = visit.text("if_unsure") or None
    after_restore: Any = visit.text("after_restore") or None
    events: SimpleQueue[Json | None] = SimpleQueue()

    def work() -> Json:
        try:
            result = imports.run(
                visit.caller,
                data,
                channels=visit.texts("channel"),
                date_order=order,
                encoding=visit.text("encoding") or None,
                if_unsure=if_unsure,
                after_restore=after_restore,
                dry_run=dry_run,
                progress=lambda stage, done, rows: events.put({"stage": stage, "done": done, "rows": rows}),
            )
            template = TEMPLATES.get_template("sources/imported.html")
            return {"html": template.render(visit=visit, result=result)}
        except Problem as problem:
            return {"error": visit.explain(problem)}
        finally:
            events.put(None)

    def lines() -> Iterator[bytes]:
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(work)
            for event in iter(events.get, None):
                yield orjson.dumps(event) + b"\n"
        yield orjson.dumps(outcome.result()) + b"\n"

    # The header keeps nginx from holding the progress back.
    return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


@routes.page(f"{WORKSPACE}/slots.csv")
def export_slots(visit: Visit) -> Response:
    return csv_download("slots", exports.slots(visit.caller, **vars(slot_filter(visit))))


@routes.page(f"{WORKSPACE}/activity.csv")
def export_activity(visit: Visit) -> Response:
    return csv_download("activity", exports.activity(visit.caller, **log_filters(visit)))
