"""pressrun workspace"""

from typing import Any, get_args

import click

from pressrun.actions import paging, resuming, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.workspaces import WorkspaceIn, WorkspaceView
from pressrun.cli import options, output, showing
from pressrun.cli.options import acting
from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse
from pressrun.core.plurals import counted

_ANSWERS = click.Choice(get_args(resuming.Answer))
_settings = options.together(
    click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin."),
    click.option(
        "--review/--no-review", "review_required", default=None, help="Whether every slot needs an approval."
    ),
)


def _review(view: WorkspaceView) -> str:
    return "required" if view["review_required"] else "optional"


def _sending(view: WorkspaceView) -> str:
    return "paused" if view["paused"] else "on"


def _show(view: WorkspaceView) -> None:
    if output.as_json(view):
        return
    output.say(f"Workspace {view['id']}: {view['name']}", bold=True)
    output.fields(
        {
            "Time zone": view["timezone"] or f"not chosen: {output.command('workspace set --timezone ZONE')}",
            "Review": _review(view),
            "Default channels": ", ".join(view["default_channels"]) or "none",
            "Sending": _sending(view),
        }
    )


@click.group()
def workspace() -> None:
    """A workspace has its own channels, time zone, review policy and pause switch."""


@workspace.command("list")
@acting
def list_(caller: Caller) -> None:
    """List every workspace."""
    output.listing(
        paging.whole(workspaces.every(caller)),
        ["Id", "Name", "Time zone", "Review", "Sending"],
        lambda view: [view["id"], view["name"], view["timezone"], _review(view), _sending(view)],
    )


@workspace.command()
@click.argument("name")
@_settings
@acting
def create(caller: Caller, **given: Any) -> None:
    """Add a workspace. Other commands reach it with --workspace NAME."""
    _show(workspaces.create(caller, parse(WorkspaceIn, given)))


@workspace.command()
@acting
def show(caller: Caller) -> None:
    """Show the workspace's settings."""
    _show(workspaces.get(caller))


@workspace.command("set")
@click.option("--name")
@_settings
@click.option(
    "--default-channels",
    multiple=True,
    metavar="CHANNELS",
    callback=options.listed,
    help='Used when a file or a post names none; "" for no default.',
)
@acting
def set_(caller: Caller, **given: Any) -> None:
    """Change the workspace's settings."""
    if all(value is None for value in given.values()):
        raise BadInput(options.NOTHING_TO_CHANGE)
    _show(workspaces.edit(caller, parse(WorkspaceIn, given)))


@workspace.command()
@acting
def pause(caller: Caller) -> None:
    """Stop everything from going out."""
    view = workspaces.edit(caller, WorkspaceIn(paused=True))
    output.done(view, f"Paused. Nothing goes out until: {output.command('workspace resume')}")


@workspace.command()
@click.option(
    "--unchecked",
    type=_ANSWERS,
    help="For restored posts that cannot be looked up: send each at its time, or ask then (the default).",
)
@options.dry_run
@options.yes
@acting
def resume(caller: Caller, unchecked: resuming.Answer | None, dry_run: bool, yes: bool) -> None:
    """Start sending again, after showing what has become due meanwhile."""
    if not (view := workspaces.get(caller))["paused"]:
        output.done(view, "The workspace is not paused.")
        return
    going = resuming.backlog(caller)
    posts = counted(going["count"], "post")
    showing.backlog(caller, going)
    if count := going["unchecked"]["count"]:
        output.say(f"{counted(count, 'post')} from the backup cannot be looked up:", bold=True)
        showing.outgoing(caller, going["unchecked"])
        output.say(f"If someone sent one early, first run: {output.command('target cancel ID')}")
    if dry_run:
        output.done(going, f"Dry run: resuming would send {posts}.")
        return
    if going["unchecked"]["count"] and not (unchecked or yes) and output.interactive():
        question = "Send each at its time, or ask about each then?"
        unchecked = click.prompt(question, default="ask", type=_ANSWERS, err=True)
    if going["count"]:
        output.confirm(f"Resume, and send {posts}?", yes)
    output.done(workspaces.edit(caller, WorkspaceIn(paused=False, unchecked=unchecked)), "Resumed.")
    if going["unchecked"]["count"] and unchecked != "send":
        output.warn("You will be asked about each post that cannot be looked up when its time comes.")
    showing.warn_if_stuck(caller, going["items"])
