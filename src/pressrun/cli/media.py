"""Images and videos."""

import click

from pressrun.actions import media as uploads
from pressrun.actions.caller import Caller
from pressrun.cli import output
from pressrun.cli.options import acting, json_option, paged, workspace_option


@click.group()
@json_option
@workspace_option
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
@paged
@acting
def search(caller: Caller, limit: int, cursor: str | None) -> None:
    """List the uploads, newest first."""
    page = uploads.search(caller, limit=limit, cursor=cursor)
    if output.as_json(page):
        return
    output.table(
        ["Id", "Name", "File", "Alt text"],
        ([view["id"], view["name"], _described(view), view["alt"]] for view in page["items"]),
        empty=f"No uploads. Add one with: {output.command('media add FILE')}",
    )
    output.more(page)


@media.command()
@click.argument("id", type=int)
@acting
def delete(caller: Caller, id: int) -> None:
    """Delete an upload that no slot has yet to send."""
    uploads.delete(caller, id)
    output.done({"id": id, "deleted": True}, f"Deleted upload {id}.")
