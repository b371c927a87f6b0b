"""Slots and the log as CSV, a piece at a time. No cell can run as a formula, and slots import again."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.views import activity as log
from pressrun.actions.views import slot_search
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.core.jsontypes import Json
from pressrun.core.machines import Status
from pressrun.core.time import Instant, to_iso
from pressrun.sources.spreadsheet.cells import guard, join
from pressrun.sources.spreadsheet.headings import ARTICLE_TEXTS, EXPORTED, NAMES
from pressrun.store import uploads
from pressrun.store.change import Change
from pressrun.store.lists import found
from pressrun.store.lists.slots import page_to_export
from pressrun.store.records import Channel, Slot, Target

FROM_EXPORT = "export:"  # starts the source of a slot that came from an export, which keeps its first id

_UPLOAD = re.compile(r"media:([0-9]{1,15})\b")
_WITH_UPLOADS = ("media", "image", "body", "own")
_LOG = {
    "at": "Time",
    "action": "Action",
    "actor": "Actor",
    "slot_id": "Slot",
    "target_id": "Target",
    "step": "Step",
    "error_code": "Error code",
    "message": "Message",
    "response": "Response",
    "title": "Title",
    "channel": "Channel",
}


def slot_id(id: int, created_at: Instant) -> str:
    """The time tells it from the slot with the same number in another installation."""
    return f"s{id}-{created_at:x}"


def slots(caller: Caller, **filters: Any) -> Iterator[bytes]:
    """Oldest first, by the fields of `SlotFilter`. No transaction stays open between two pieces."""
    wanted = SlotFilter(**filters)
    with caller.look() as change:
        search = slot_search.to_search(caller, change, wanted)
    if wanted.status == "publishing":  # see `_status`
        search = replace(search, status=None)

    def pieces() -> Iterator[bytes]:
        cursor: str | None = ""
        while cursor is not None:
            with caller.look() as change:
                ids, cursor = (
                    found.page(change.connection, search, cursor, paging.MOST, latest_first=False)
                    if wanted.is_search
                    else page_to_export(change.connection, caller.workspace_id, wanted.status, cursor)
                )
                page = change.load(Slot, ids)
                change.load_families(page)
                change.load(Channel, [target.channel_id for target in change.known(Target).values()])
                rows = [_row(change, slot) for slot in page.values()]
                rows = [row for row in rows if wanted.status in (None, row["status"])]
                _name_uploads(change, caller.workspace_id, rows)
            yield csv_lines([row.get(field) for field in EXPORTED] for row in rows)

    return chain([csv_heading(NAMES[field] for field in EXPORTED)], pieces())


def _status(slot: Slot, family: Sequence[Target]) -> Status:
    """A slot counts as published once its manual posts are handed over. A reader would think them live."""
    left_to_post = any(target.state == "manual_action_required" for target in family)
    return "publishing" if slot.status == "published" and left_to_post else slot.status


def activity(caller: Caller, **filters: Any) -> Iterator[bytes]:
    """Newest first, by the filters of the log's search."""

    def fetch(cursor: str | None) -> paging.Page[log.Entry]:
        return log.search(caller, cursor=cursor, limit=paging.MOST, **filters)

    def pieces(page: paging.Page[log.Entry]) -> Iterator[bytes]:
        yield csv_heading(_LOG.values())
        while True:
            yield csv_lines([entry.get(name) for name in _LOG] for entry in page["items"])
            if not page["next_cursor"]:
                return
            page = fetch(page["next_cursor"])

    # The first page is read now, so that a mistake is raised before any reply has begun.
    return pieces(fetch(None))


def csv_heading(names: Iterable[str]) -> bytes:
    # Without the byte order mark, Excel does not read UTF-8.
    return "\ufeff".encode() + csv_lines([list(names)])


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows(["" if value is None else guard(str(value)) for value in row] for row in rows)
    return text.getvalue().encode()


def _media(references: Sequence[Json]) -> dict[str, list[str]]:
    alts = [reference.get("alt", "") for reference in references]
    addresses = [reference.get("url") or f"media:{reference['id']}" for reference in references]
    return {"media": addresses} | ({"alt": alts} if any(alts) else {})


def _own(slot: Slot, target: Target) -> Json:
    if target.parent and slot.url:  # the row shares the article's address, and names no blog
        return {}
    own = target.own_to_copy
    if "media" in own:
        own |= _media(own["media"])
    if target.wanted_at and target.wanted_at != slot.scheduled_at:
        own["time"] = to_iso(target.wanted_at)
    return own


def _row(change: Change, slot: Slot) -> dict[str, Any]:
    family = [t for t in change.family(slot.id) if t.state != "cancelled" or slot.status == "cancelled"]
    channels = {target: change.get(Channel, target.channel_id) for target in family}
    names = {target: channel.name for target, channel in channels.items() if not channel.removed}
    own = {name: given for target, name in names.items() if (given := _own(slot, target))}
    copied = slot.source and slot.source.startswith(FROM_EXPORT) and slot.source.removeprefix(FROM_EXPORT)
    lists = {
        "channels": [name for target, name in names.items() if not target.parent],
        "replies": slot.replies or [],
        "labels": slot.labels or [],
        **_media(slot.media or ()),
    }
    return {
        "id": copied or slot_id(slot.id, slot.created_at),
        "status": _status(slot, family),
        "time": slot.scheduled_at and to_iso(slot.scheduled_at),
        "expires": slot.expires_at and to_iso(slot.expires_at),
        "text": slot.text,
        "review": "yes" if slot.review and not slot.approved_at else None,
        "own": json.dumps(own, ensure_ascii=False) if own else None,
        **{field: join(field, items) for field, items in lists.items()},
        **_article(slot, next((name for target, name in names.items() if target.parent), None)),
    }


def _article(slot: Slot, blog: str | None) -> Mapping[str, Any]:
    if not (article := slot.article_content):
        return {}
    row = {name: article.get(name) for name in ARTICLE_TEXTS}
    row |= {name: join(name, article.get(name, [])) for name in ("tags", "categories")}
    if image := article.get("image"):
        row |= {"image": _media([image])["media"][0], "image_alt": image.get("alt")}
    url = slot.url or slot.expected_url
    return row | ({"url": url} if url else {"blog": blog})


def _name_uploads(change: Change, workspace_id: int, rows: list[dict[str, Any]]) -> None:
    filled = [(row, field) for row in rows for field in _WITH_UPLOADS if row.get(field)]
    if ids := {int(id) for row, field in filled for id in _UPLOAD.findall(row[field])}:
        stored = uploads.by_id(change.connection, workspace_id, ids).values()
        names = {str(upload.id): f"media:sha256-{upload.digest}" for upload in stored}
        for row, field in filled:
            row[field] = _UPLOAD.sub(lambda match: names.get(match[1], match[0]), row[field])
