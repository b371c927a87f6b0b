"""pressrun channel queue"""

import click

from pressrun.actions import queues
from pressrun.actions.caller import Caller
from pressrun.cli import options, output, showing
from pressrun.cli.options import acting
from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse


@click.command()
@click.argument("name_or_id")
@click.option(
    "--move",
    multiple=True,
    metavar="TARGETS",
    callback=options.listed,
    help="Put these first, in this order. Their ids have commas between.",
)
@click.option("--before", type=int, metavar="TARGET", help="Put them before this one instead.")
@acting
def queue(caller: Caller, name_or_id: str, move: list[str] | None, before: int | None) -> None:
    """Show the posts that take a channel's posting times, or change their order."""
    if move is not None:
        found = queues.reorder(caller, name_or_id, parse(queues.OrderIn, {"ids": move, "before": before}))
    elif before is not None:
        raise BadInput("Say with --move what goes before it.")
    else:
        found = queues.get(caller, name_or_id)
    if not found["count"]:
        output.done(found, "Nothing is queued.")
    elif not output.as_json(found):
        showing.outgoing(caller, found)
