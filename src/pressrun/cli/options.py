"""What commands share: --json and --workspace, and acting as the instance's owner.

@click.command()
@acting
def credits(caller: Caller) -> None:
    view = actions.credits.get(caller)
    if not output.as_json(view):
        output.say(f"{view['balance']} credits")
"""

from __future__ import annotations

import csv
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce, wraps
from typing import TYPE_CHECKING, Any, TypeAlias

import click

if TYPE_CHECKING:
    from pressrun.app import App

Decorator: TypeAlias = Callable[[Callable[..., None]], Callable[..., None]]

ACTOR = "command line"
NOTHING_TO_CHANGE = "Say what to change; --help lists the options."
SECRET_FILE = click.File(encoding="utf-8-sig", errors="replace")


def _remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
    # `meta` is shared by a command and its groups, so these options may stand before or after its name.
    if value:
        ctx.meta[str(option.name)] = value


json = click.option(
    "--json", is_flag=True, is_eager=True, expose_value=False, callback=_remember, help="Answer in JSON."
)
workspace = click.option(
    "--workspace",
    metavar="NAME",
    expose_value=False,
    callback=_remember,
    help="The workspace's name or id. By default, the first.",
)
id_argument = click.argument("id", type=int)
review = click.option("--review", is_flag=True, help="Hold it until someone approves.")
yes = click.option("-y", "--yes", is_flag=True, help="Go ahead without asking.")


def split(values: Iterable[str]) -> list[str]:
    """An option that may be repeated or list several with commas. Double quotes keep a comma."""
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def listed(ctx: click.Context, option: click.Parameter, values: Sequence[str]) -> list[str] | None:
    """The callback of a setting that is a list: None if it is not given, so that "" can empty it."""
    return split(values) if values else None


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def one_of(flag: str, choices: Collection[str]) -> Decorator:
    """An option with too many choices for the usage column, so its help lists them."""
    metavar = flag.removeprefix("--").upper()
    return click.option(flag, type=click.Choice(list(choices)), metavar=metavar, help=", ".join(choices))


to = click.option(
    "--to",
    multiple=True,
    metavar="CHANNELS",
    callback=lambda ctx, option, values: split(values),
    help="Channels by name, with commas between.",
)
at = click.option("--at", metavar="TIME", help='"2027-03-01 10:00", RFC 3339, now or queue.')
dry_run = click.option("--dry-run", is_flag=True, help="Show the preview, and save nothing.")
encoding = click.option(
    "--encoding", metavar="NAME", help="The file's encoding, if it is not detected rightly."
)
paged = together(
    click.option("--limit", type=int, default=50, show_default=True, help="Rows to show."),
    click.option("--cursor", help="Continue an earlier list."),
)
period = together(
    click.option("--from", "since", metavar="TIME", help="A time, a day, now, or an age such as 2d."),
    click.option("--to", "until", metavar="TIME", help="Likewise."),
)
search = click.option("--search", "q", metavar="WORDS", help="Only what has all these words.")
on_channel = click.option("--channel", metavar="NAME", help="Only this channel's.")


def open_app() -> App:
    """The installation, until the command ends."""
    from pressrun.app import App
    from pressrun.core.settings import Settings

    app = App.open(Settings.from_environment())
    click.get_current_context().call_on_close(app.close)
    return app


def acting(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --json and --workspace, and passes a Caller first. Put it right above the function."""

    @workspace
    @json
    @wraps(command)
    def run(**values: Any) -> None:
        from pressrun.actions.caller import as_owner

        meta = click.get_current_context().meta
        command(as_owner(open_app(), ACTOR, meta.get("workspace")), **values)

    return run
