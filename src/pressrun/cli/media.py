"""Images and videos."""

import shutil
from pathlib import Path

import click

from pressrun.actions import media as uploads
from pressrun.actions.caller import Caller
from pressrun.cli import options, output
from pressrun.cli.options import acting
from pressrun.core.errors import BadInput


@click.group()
@options.json
@options.workspace
def media() -> None:
    """Upload an image or a video once, and use it in any slot by its id."""


def _described(view: uploads.MediaView) -> str:
    size = f"{view['size'] / 1e6:,.1f} MB" if view["size"] >= 1e6 else f"{view['size'] / 1e3:.1f} kB"
    length = f", {view['seconds']:.1f} s" if view["seconds"] else ""
    return f"{view['type']}, {view['width']}×{view['height']}{length}, {size}"


@media.command()
@click.argument("source", metavar="FILE|URL")
@click.option("--alt", default="", help="What it shows, for people who cannot see it.")
@click.option("--name", default="", help="By default, the file's own.")
@acting
def add(caller: Caller, source: str, alt: str, name: str) -> None:
    """Upload a file, or fetch one from an address."""
    upload = uploads.upload_url if source.startswith(("https://", "http://")) else uploads.upload
    with output.progress("Converting") as progress:
        view = upload(caller, source, name=name, alt=alt, progress=progress)
    output.done(view, f"Upload {view['id']}: {view['name']} ({_described(view)})")


@media.command("list")
@options.paged
@acting
def search(caller: Caller, limit: int, cursor: str | None) -> None:
    """List the uploads, newest first."""
    output.listing(
        uploads.search(caller, limit=limit, cursor=cursor),
        ["Id", "Name", "File", "Alt text"],
        lambda view: [view["id"], view["name"], _described(view), view["alt"]],
        empty=f"No uploads. Add one with: {output.command('media add FILE')}",
    )


@media.command()
@options.id_argument
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@acting
def save(caller: Caller, id: int, file: Path | None) -> None:
    """Save an upload as a new file, such as to post it by hand. It has no metadata."""
    shown = uploads.show(caller, id)
    file = file or Path(shown.name)
    try:
        with shown.path.open("rb") as stored, file.open("xb") as saved:
            shutil.copyfileobj(stored, saved)
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}.") from None
    output.done({"id": id, "file": str(file)}, f"Saved upload {id} as {file}.")


@media.command()
@options.id_argument
@acting
def delete(caller: Caller, id: int) -> None:
    """Delete an upload that no slot has yet to send."""
    uploads.delete(caller, id)
    output.removed(id, f"Deleted upload {id}.")
