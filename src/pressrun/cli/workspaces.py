"""pressrun workspace"""

from collections.abc import Callable
from typing import Any, get_args

import click

from pressrun.actions import resuming, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.workspaces import WorkspaceIn, WorkspaceView
from pressrun.cli import output, showing
from pressrun.cli.options import acting, dry_run_option, split, yes_option
from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse

_ANSWERS = click.Choice(get_args(resuming.Answer))


def _settings(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--review/--no-review", "review_required", default=None, help="Whether every slot needs an approval."
    )(command)
    return click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin.")(command)


def _show(view: WorkspaceView) -> None:
    if output.as_json(view):
        return
    output.say(f"Workspace {view['id']}: {view['name']}", bold=True)
    output.fields(
        {
            "Time zone": view["timezone"] or f"not chosen: {output.command('workspace set --timezone ZONE')}",
            "Review": "required" if view["review_required"] else "optional",
            "Default channels": ", ".join(view["default_channels"]) or "none",
            "Sending": "paused" if view["paused"] else "on",
        }
    )


@click.group()
def workspace() -> None:
    """A workspace has its own channels, time zone, review policy and pause switch."""


@workspace.command("list")
@acting
def list_(caller: Caller) -> None:
    """List every workspace."""
    views = workspaces.every(caller)
    if not output.as_json({"items": views, "next_cursor": None}):
        output.table(
            ["Id", "Name", "Time zone", "Review", "Sending"],
            (
                [
                    view["id"],
                    view["name"],
                    view["timezone"],
                    "required" if view["review_required"] else "optional",
                    "paused" if view["paused"] else "on",
                ]
                for view in views
            ),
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
    callback=lambda ctx, option, values: split(values) if values else None,
    help='Used when a file or a post names none; "" for no default.',
)
@acting
def set_(caller: Caller, **given: Any) -> None:
    """Change the workspace's settings."""
    if all(value is None for value in given.values()):
        raise BadInput("Say what to change; --help lists the options.")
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
@dry_run_option
@yes_option
@acting
def resume(caller: Caller, unchecked: resuming.Answer | None, dry_run: bool, yes: bool) -> None:
    """Start sending again, after showing what has become due meanwhile."""
    if not (view := workspaces.get(caller))["paused"]:
        output.done(view, "The workspace is not paused.")
        return
    going = resuming.backlog(caller)
    posts = output.counted(going["count"], "post")
    if going["count"]:
        showing.outgoing(caller, going)
    if count := going["being_looked_up"]:
        output.say(
            f"Still being looked up: {output.counted(count, 'post')}. Any that is absent goes out too."
        )
    if count := going["unchecked"]["count"]:
        output.say(f"{output.counted(count, 'post')} from the backup cannot be looked up:", bold=True)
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
