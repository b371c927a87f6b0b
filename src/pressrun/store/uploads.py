"""A workspace's uploads, and the files that were lately fetched by address. `store.blobs` has their bytes."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import Connection, Table, Text, cast, delete, func, or_, select, text

from pressrun.core.jsontypes import Json
from pressrun.core.machines import SLOT
from pressrun.core.time import Instant
from pressrun.store import rows
from pressrun.store.bulk import among
from pressrun.store.schema.media import downloads, media
from pressrun.store.schema.publishing import AT_REST, slots, targets

_UNFINISHED = [status for status in SLOT.moves if status not in ("published", "cancelled", "withdrawn")]


@dataclass(frozen=True)
class Upload:
    table: ClassVar[Table] = media

    id: int
    workspace_id: int
    digest: str
    name: str
    type: str
    size: int
    width: int
    height: int
    seconds: float
    alt: str
    created_at: Instant


def by_id(connection: Connection, workspace_id: int, ids: Collection[int]) -> dict[int, Upload]:
    """Those that the workspace has."""
    if not ids:
        return {}
    wanted = among(media.c.id, set(ids)), media.c.workspace_id == workspace_id
    return {upload.id: upload for upload in rows.every(connection, Upload, *wanted)}


def by_digest(connection: Connection, workspace_id: int, digest: str) -> list[Upload]:
    """The same bytes are uploaded once for each alt text. Oldest first."""
    query = rows.selecting(Upload).filter_by(digest=digest, workspace_id=workspace_id)
    # Sorted here, since ORDER BY would tempt the database to walk all of the workspace's uploads by id.
    return sorted((Upload(*row) for row in connection.execute(query).all()), key=lambda upload: upload.id)


def bytes_used(connection: Connection, workspace_id: int, *, apart_from: str) -> int:
    """A file that the workspace uploaded twice counts once, and the one with this digest not at all."""
    own = media.c.workspace_id == workspace_id, media.c.digest != apart_from
    files = select(media.c.digest, media.c.size).where(*own).distinct().subquery()
    return int(connection.scalar(select(func.sum(files.c.size))) or 0)


def needed_by(connection: Connection, upload: Upload) -> int | None:
    """A slot that names the upload and has yet to send something, or to have it posted by hand."""
    naming_columns = slots.c.media, slots.c.article_content, slots.c.link_cards, targets.c.own
    columns = [cast(column, Text) for column in naming_columns]
    marks = (f'"id":{upload.id}', f'"id": {upload.id}', f"media:{upload.id}")  # PostgreSQL adds the space
    exact = re.compile(f"(?:{'|'.join(marks)})(?![0-9])")
    naming = select(slots.c.id, *columns).where(
        ~slots.c.deleted, or_(*(column.contains(mark) for column in columns for mark in marks))
    )
    unfinished = naming.outerjoin_from(slots, targets).where(
        slots.c.workspace_id == upload.workspace_id, slots.c.status.in_(_UNFINISHED)
    )
    by_hand = naming.join_from(targets, slots).where(
        targets.c.workspace_id == upload.workspace_id,
        targets.c.state == "manual_action_required",
        text(AT_REST),
    )
    being_corrected = naming.join_from(targets, slots).where(
        targets.c.workspace_id == upload.workspace_id,
        targets.c.amendment.is_not(None),
        targets.c.parent,
        targets.c.correction.is_not(None),
    )
    for query in (unfinished, by_hand, being_corrected):
        for slot_id, *stored in connection.execute(query).all():
            if any(exact.search(value) for value in stored if value):
                return int(slot_id)
    return None


def _download(workspace_id: int, url: str) -> Json:
    return {"workspace_id": workspace_id, "address": hashlib.sha256(url.encode()).hexdigest()}


def fresh_download(connection: Connection, workspace_id: int, url: str, now: Instant) -> Json | None:
    """The facts of the file that the address held."""
    query = select(downloads.c.file).filter_by(**_download(workspace_id, url))
    file: Json | None = connection.scalar(query.where(downloads.c.stale_at > now))
    return file


def note_download(connection: Connection, workspace_id: int, url: str, file: Json, stale_at: Instant) -> None:
    rows.upsert(connection, downloads, **_download(workspace_id, url), file=file, stale_at=stale_at)


def forget_download(connection: Connection, workspace_id: int, url: str) -> None:
    connection.execute(delete(downloads).filter_by(**_download(workspace_id, url)))
