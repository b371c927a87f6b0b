"""The installation's files: into the database, and back onto this machine's disk in the form wanted."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, replace
from pathlib import Path, PureWindowsPath
from typing import IO, TYPE_CHECKING, Any, cast
from urllib.parse import unquote, urlsplit

from pressrun.app import App
from pressrun.core.errors import BadInput, NotFound, TooLarge, Unavailable
from pressrun.core.locks import Locks
from pressrun.core.time import MINUTE
from pressrun.media import files, mp4
from pressrun.media.cache import Cache
from pressrun.media.convert import Progress, convert, ignore_progress
from pressrun.media.files import File
from pressrun.net.verdicts import Retry, Setback, Unknown
from pressrun.platforms.base import ImageRules
from pressrun.store import blobs, rows, uploads
from pressrun.store.uploads import Upload

if TYPE_CHECKING:
    from pressrun.net.http import Http

DOWNLOAD_WITHIN = 10 * MINUTE
LONGEST_SILENCE = 30  # seconds

_CONVERTING = Locks()


def cache(app: App) -> Cache:
    return Cache(app.settings.data_dir / "media-cache", app.clock)


def file_of(upload: Upload) -> File:
    return File(upload.digest, upload.type, upload.size, upload.width, upload.height, upload.seconds)


class CheckedWriter:
    """Takes a file a piece at a time, and refuses it as soon as its kind or its size is wrong."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._head = b""
        self._type = ""
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        if not self._type:
            self._head += data[: files.HEAD]
            if self.size >= files.HEAD:
                self._type = files.type_of(self._head[: files.HEAD])
        files.check_size(self._type, self.size)
        self._file.write(data)


async def download(http: Http, url: str, trusted: Collection[str], draft: Path) -> None:
    """Raises a Setback if the address cannot be reached, and BadInput if it holds no usable file."""
    with draft.open("wb") as file:
        writer = CheckedWriter(file)
        options: dict[str, Any] = {
            "trusted": trusted,
            "timeout": DOWNLOAD_WITHIN,
            "limit": 2 * files.MAX_VIDEO,
        }
        fetch = asyncio.ensure_future(http.fetch(url, into=cast(IO[bytes], writer), **options))
        try:
            # A large file may take minutes, but a server that has stopped must not hold a channel so long.
            before = -1
            while not fetch.done() and writer.size > before:
                before = writer.size
                await asyncio.wait([fetch], timeout=LONGEST_SILENCE)
            if not fetch.done():
                raise Retry(f"Nothing arrived for {LONGEST_SILENCE} s")
            reply = fetch.result()
        except Unknown as unknown:
            raise Retry(unknown.message) from None
        finally:
            fetch.cancel()
    if reply.status >= 500 or reply.status in (408, 425, 429):
        raise Retry(f"The address answers {reply.status}")
    if reply.status != 200:
        raise BadInput(f"The address answers {reply.status}.")


def make_usable(app: App, workspace_id: int, draft: Path, progress: Progress = ignore_progress) -> File:
    """Turn the draft into a file that networks take, or refuse it."""
    if converter := files.converter_for(draft):
        # One of a kind at a time, so that a workspace's album does not take the whole machine.
        with _CONVERTING.of((workspace_id, converter)), cache(app).draft() as result:
            convert(converter, draft, result, progress)
            result.replace(draft)
    with draft.open("rb+") as opened:
        if files.type_of(opened.read(files.HEAD)) == "video/mp4":
            mp4.blank_metadata(opened, draft.stat().st_size)
    return files.examine(draft)


def store(app: App, draft: Path, file: File) -> None:
    """Takes over a draft that is usable."""
    blobs.write(app.database, file.digest, draft, app.clock.now())
    cache(app).put(draft, file.digest)


@contextmanager
def new_upload(app: App, label: str) -> Iterator[Path]:
    """An empty draft to fill and `add`. A refusal begins with the `label`."""
    try:
        with cache(app).draft() as draft:
            yield draft
    except BadInput as problem:
        raise type(problem)(f"{label}: {problem.message}" if label else problem.message) from None
    except OSError as error:
        raise Unavailable(f"The file could not be stored: {error.strerror}.") from error


def add(
    app: App, workspace_id: int, draft: Path, name: str, alt: str, progress: Progress = ignore_progress
) -> Upload:
    """The same bytes with the same alt text give the same upload again."""
    file = make_usable(app, workspace_id, draft, progress)
    _check_room(app, workspace_id, file)
    store(app, draft, file)
    return _record(app, workspace_id, file, name, alt)


def copy(app: App, upload: Upload, workspace_id: int) -> Upload:
    """The same upload in that workspace. Its bytes are stored only once."""
    if upload.workspace_id == workspace_id:
        return upload
    _check_room(app, workspace_id, file_of(upload))
    return _record(app, workspace_id, file_of(upload), upload.name, upload.alt)


def _record(app: App, workspace_id: int, file: File, name: str, alt: str) -> Upload:
    with app.change("", workspace_id) as change:
        for earlier in uploads.by_digest(change.connection, workspace_id, file.digest):
            if earlier.alt == alt:
                return earlier
        name = PureWindowsPath(name).name[-200:] or files.plain_name("", file.type)
        facts = asdict(file) | {"name": name, "alt": alt, "created_at": change.now}
        return rows.add(change.connection, Upload, workspace_id=workspace_id, **facts)


def add_url(
    app: App, workspace_id: int, url: str, name: str = "", alt: str = "", progress: Progress = ignore_progress
) -> Upload:
    """Fetches the file now, so that a post no longer depends on the address."""
    name = name or "".join(filter(str.isprintable, unquote(urlsplit(url).path)))
    trusted = app.trusted_origins(workspace_id)
    with new_upload(app, urlsplit(url).hostname or "") as draft:
        try:
            app.online(lambda http: download(http, url, trusted, draft))
        except Setback as setback:
            raise BadInput(f"The file could not be fetched. {setback.message.rstrip('.')}.") from None
        return add(app, workspace_id, draft, name, alt, progress)


def _check_room(app: App, workspace_id: int, file: File) -> None:
    """Asked before the bytes are stored, so files that arrive together can pass the limit by their size."""
    with app.database.read() as connection:
        used = uploads.bytes_used(connection, workspace_id, apart_from=file.digest)
    if used + file.size > (limit := app.settings.uploads_gb) * 10**9:
        raise TooLarge(
            f"This workspace's uploads would be over their limit of {limit:,} GB. Delete some with "
            "`pressrun media delete`, or ask the instance's owner to raise PRESSRUN_UPLOADS_GB."
        )


def cached(app: App, file: File, rules: ImageRules) -> tuple[Path, File] | None:
    """What `fitted` returns, if that takes no work."""
    path = cache(app).get(_name(file, rules))
    if path is None or file.is_video:
        return (path, file) if path else None
    from pressrun.media import images

    type, width, height = images.measure(path)
    return path, replace(file, type=type, size=path.stat().st_size, width=width, height=height)


def fitted(app: App, file: File, rules: ImageRules) -> tuple[Path, File]:
    """A copy within the rules, and what it is; the digest stays the original's. A video is not fitted."""
    while not (found := cached(app, file, rules)):
        original = _original(app, file.digest)
        if not file.is_video:
            from pressrun.media import images

            with cache(app).draft() as draft:
                draft.write_bytes(images.fit(original, rules))
                cache(app).put(draft, _name(file, rules))
    return found


def _name(file: File, rules: ImageRules) -> str:
    if file.is_video:
        return file.digest
    return f"{file.digest}-{hashlib.sha256(repr(astuple(rules)).encode()).hexdigest()[:16]}"


def _original(app: App, digest: str) -> Path:
    if path := cache(app).get(digest):
        return path
    with cache(app).draft() as draft:
        seen = hashlib.sha256()
        with draft.open("wb") as file:
            for data in blobs.read(app.database, digest):
                seen.update(data)
                file.write(data)
        if seen.hexdigest() != digest:
            raise NotFound("The file is no longer whole in the database. Upload it again.")
        return cache(app).put(draft, digest)


def prune(app: App) -> None:
    """Frees the space of deleted files."""
    blobs.prune(app.database, app.clock.now())
