"""pressrun slot bulk, and pressrun slot duplicate"""

from typing import Any, get_args

import click

from pressrun.actions import bulk, duplicates
from pressrun.actions.caller import Caller, as_owner
from pressrun.actions.views import previews
from pressrun.cli import options, output, showing
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.errors import Conflict
from pressrun.core.inputs import parse
from pressrun.core.plurals import counted


@click.command("bulk")
@click.argument("action", type=click.Choice(get_args(bulk.Action)))
@click.argument("ids", type=int, nargs=-1, required=True)
@click.option("--by", metavar="STEP", help="To shift: such as 90m, -2h, 3d or 1w.")
@click.option("--add", "add_labels", multiple=True, metavar="LABELS", help="To label: those to add.")
@click.option("--remove", "remove_labels", multiple=True, metavar="LABELS", help="And those to remove.")
@options.dry_run
@options.yes
@acting
def act(caller: Caller, dry_run: bool, yes: bool, **given: Any) -> None:
    """Approve, shift, label, cancel or delete many slots, after showing what that does."""
    body = parse(bulk.BulkIn, given)
    seen, times = bulk.act(caller, body), Times(caller)
    if seen["items"]:
        output.table(
            ["Slot", "Title", times.header("Was"), "Will be", "Labels", "Notes"],
            [_row(item, times) for item in seen["items"]],
        )
    for left in seen["left_out"]:
        output.warn(f"Slot {left['id']} is left out. {left['message']}")
    slots = counted(seen["count"], "slot")
    if dry_run:
        output.done(seen, f"Dry run: this would {body.action} {slots}.")
        return
    if not seen["count"]:
        raise Conflict("Nothing was changed, since each slot is left out.")
    if body.action == "approve" and output.interactive() and not yes:
        for item in seen["items"]:
            output.say(f"\nSlot {item['id']}", bold=True)
            showing.preview(caller, previews.stored(caller, item["id"]))
    output.confirm(f"{body.action.capitalize()} {slots}?", yes)
    done = bulk.act(caller, parse(bulk.BulkIn, given | {"confirm": True, "versions": seen["versions"]}))
    for left in done["left_out"]:
        if left["code"] != "NOT_SHOWN" and left not in seen["left_out"]:
            output.warn(f"Slot {left['id']} is left out. {left['message']}")
    for item in done["items"]:
        if item["went_out"]:
            output.warn(f"Part of slot {item['id']} went out meanwhile, and stays.")
    output.done(done, f"Changed {counted(done['count'], 'slot')}.")


def _row(item: bulk.Changed, times: Times) -> list[object]:
    was, will_be = times.short(item["was_at"]), times.short(item["at"])
    return [item["id"], item["title"], was, will_be, ", ".join(item["labels"]), " ".join(item["notes"])]


@click.command()
@options.id_argument
@click.option("--into", metavar="WORKSPACE", help="Another workspace, by its name or id.")
@options.to
@click.option("--new", is_flag=True, help="Make it although the same was made in the last 10 minutes.")
@click.option("--without-options", is_flag=True, help="Copy to another platform, where its options are lost.")
@acting
def duplicate(caller: Caller, id: int, into: str | None, to: list[str], **given: Any) -> None:
    """Make a new draft with a slot's words, media, options and labels.

    Without --to it gets the channels with the same platforms and names, or the only ones on those platforms.
    """
    destination = as_owner(caller.app, caller.name, into) if into else caller
    if into:  # so that the commands which are suggested next act there
        click.get_current_context().meta["workspace"] = into
    showing.slot(destination, duplicates.duplicate(caller, id, destination, to or None, **given))
