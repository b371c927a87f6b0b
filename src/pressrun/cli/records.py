"""The records that Pressrun keeps: activity, notices and credits."""

from typing import Any

import click

from pressrun.actions import credits as account
from pressrun.actions.caller import Caller
from pressrun.actions.views import activity as log
from pressrun.actions.views.activity import ACTIONS
from pressrun.cli import options, output
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.inputs import parse
from pressrun.core.plurals import counted
from pressrun.faces.periods import parse_period

log_filters = options.together(
    options.search,
    options.on_channel,
    click.option("--slot", type=int, metavar="ID", help="Only this slot's."),
    options.one_of("--action", ACTIONS),
    options.period,
)


@click.command()
@log_filters
@click.option("--full", is_flag=True, help="Show each entry whole, with the platform's reply.")
@options.paged
@acting
def activity(caller: Caller, since: str | None, until: str | None, full: bool, **filters: Any) -> None:
    """Show the log of every move and attempt, newest first."""
    times = Times(caller)
    page = log.search(caller, **parse_period(caller, since, until), **filters)
    if full and page["items"] and not output.wants_json():
        for entry in page["items"]:
            _show_whole(times, entry)
        output.more(page)
        return
    output.listing(
        page,
        [times.header(), "Slot", "Title", "Channel", "Action", "Message"],
        lambda e: [
            *(times.short(e["at"], seconds=True), e["slot_id"], e["title"]),
            *(e["channel"], e["action"], e["message"]),
        ],
        empty="No match in this part of the log." if page["next_cursor"] else "No activity matches.",
    )


def _show_whole(times: Times, entry: log.Entry) -> None:
    output.say(f"{times.short(entry['at'], seconds=True)} {times.zone.key}  {entry['action']}", bold=True)
    details = {
        "By": entry["actor"],
        "Slot": entry["slot_id"],
        "Title": entry["title"],
        "Target": entry["target_id"],
        "Channel": entry["channel"],
        "Step": entry["step"],
        "Code": entry["error_code"],
        "Message": entry["message"],
        "Reply": entry["response"],
    }
    output.fields(details, "  ")


@click.command()
@options.paged
@acting
def notices(caller: Caller, limit: int, cursor: str | None) -> None:
    """Show what has needed a person, newest first."""
    times = Times(caller)
    output.listing(
        log.notices(caller, limit=limit, cursor=cursor),
        [times.header(), "Kind", "Slot", "Message"],
        lambda n: [times.short(n["at"]), n["kind"], n["slot_id"], n["message"]],
        empty="No notices.",
    )


@click.group(invoke_without_command=True)
@options.json
@options.workspace
@click.pass_context
def credits(ctx: click.Context) -> None:
    """Show the workspace's credits. Once some are granted, each published post costs one."""
    if not ctx.invoked_subcommand:
        ctx.invoke(show)


def _show(view: account.CreditsView) -> None:
    metered = f"{counted(view['balance'], 'credit')} left, {view['held']:,} held for posts on their way."
    output.done(view, metered if view["metered"] else "Posts cost no credits in this workspace.")


@credits.command()
@acting
def show(caller: Caller) -> None:
    """Show the balance."""
    _show(account.get(caller))


@credits.command()
@click.argument("amount", type=int)
@acting
def grant(caller: Caller, amount: int) -> None:
    """Add credits, and turn metering on."""
    _show(account.grant(caller, parse(account.CreditsIn, {"amount": amount})))


@credits.command()
@acting
def off(caller: Caller) -> None:
    """Turn metering off. The balance stays."""
    _show(account.grant(caller, account.CreditsIn(metered=False)))


@credits.command()
@options.paged
@acting
def ledger(caller: Caller, limit: int, cursor: str | None) -> None:
    """List every grant and charge, newest first."""
    times = Times(caller)
    output.listing(
        account.ledger(caller, limit=limit, cursor=cursor),
        [times.header(), "Amount", "Target", "By"],
        lambda e: [times.short(e["at"]), f"{e['amount']:+,}", e["target_id"], e["actor"]],
        empty="Nothing has been granted or charged.",
    )
