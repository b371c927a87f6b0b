"""Uploading images and videos, and showing them."""

from starlette.responses import FileResponse, JSONResponse, Response

from pressrun.actions import media
from pressrun.media.files import MAX_VIDEO
from pressrun.web.routes import LARGEST_FORM, WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

_SHOWN = 20  # of the earlier uploads at a time

# How far each conversion in this process has come, by its workspace and the key that its page chose.
_converting: dict[tuple[int, str], float] = {}


@routes.fragment(f"{WORKSPACE}/media", largest=MAX_VIDEO + LARGEST_FORM)
def upload(visit: Visit) -> Response:
    file, key = visit.file(), _key(visit)

    def note(done: float) -> None:
        _converting[key] = done

    try:
        added = media.upload(
            visit.caller,
            file.file,
            name=file.filename or "",
            progress=note,
        )
    finally:
        _converting.pop(key, None)
    name = "image" if visit.text("for") == "image" else "media"
    return visit.render("composer/uploaded.html", name=name, item=added)


@routes.fragment(f"{WORKSPACE}/media/progress")
def progress(visit: Visit) -> Response:
    return JSONResponse({"done": _converting.get(_key(visit))})


def _key(visit: Visit) -> tuple[int, str]:
    return visit.caller.workspace_id, visit.text("key")


@routes.page(f"{WORKSPACE}/compose/uploads")
def browse(visit: Visit) -> Response:
    page = media.search(visit.caller, cursor=visit.query("cursor") or None, limit=_SHOWN)
    return visit.render("composer/uploads.html", page=page, kind=visit.query("for"))


@routes.page(f"{WORKSPACE}/media/{{id:int}}")
def show(visit: Visit, id: int) -> Response:
    return sent(media.show(visit.caller, id, thumbnail=bool(visit.query("small"))))


def sent(shown: media.Shown) -> Response:
    return FileResponse(
        shown.path,
        media_type=shown.type,
        headers={"Cache-Control": "private, max-age=3600"},
        filename=shown.name,
        content_disposition_type="inline",
    )
