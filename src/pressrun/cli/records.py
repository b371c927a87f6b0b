"""The records that Pressrun keeps: activity, notices and credits."""

from typing import Any

import click

from pressrun.actions import activity as log
from pressrun.actions import credits as account
from pressrun.actions.caller import Caller
from pressrun.cli import output
from pressrun.cli.options import acting, json_option, paged, workspace_option
from pressrun.cli.times import Times
from pressrun.core.inputs import parse


@click.command()
@click.option("--slot", type=int, metavar="ID", help="Only this slot's.")
@click.option("--action", type=click.Choice(log.ACTIONS), metavar="ACTION", help=", ".join(log.ACTIONS))
@click.option("--from", "since", metavar="TIME", help="A time, a day, or an age such as 2d.")
@click.option("--to", "until", metavar="TIME", help="Likewise.")
@click.option("--full", is_flag=True, help="Show each entry whole, with the platform's reply.")
@paged
@acting
def activity(caller: Caller, since: str | None, until: str | None, full: bool, **filters: Any) -> None:
    """Show the log of every move and attempt, newest first."""
    times = Times(caller)
    start, end = times.span(since, until)
    page = log.search(caller, since=start, until=end, **filters)
    if output.as_json(page):
        return
    if full and page["items"]:
        for entry in page["items"]:
            output.say(
                f"{times.short(entry['at'], seconds=True)} {times.zone.key}  {entry['action']}", bold=True
            )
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
    else:
        output.table(
            [times.header(), "Slot", "Title", "Channel", "Action", "Message"],
            (
                [
                    times.short(e["at"], seconds=True),
                    e["slot_id"],
                    e["title"],
                    e["channel"],
                    e["action"],
                    e["message"],
                ]
                for e in page["items"]
            ),
            empty="No activity matches.",
        )
    output.more(page)


@click.command()
@paged
@acting
def notices(caller: Caller, limit: int, cursor: str | None) -> None:
    """Show what has needed a person, newest first."""
    page = log.notices(caller, limit=limit, cursor=cursor)
    if output.as_json(page):
        return
    times = Times(caller)
    output.table(
        [times.header(), "Kind", "Slot", "Message"],
        ([times.short(n["at"]), n["kind"], n["slot_id"], n["message"]] for n in page["items"]),
        empty="No notices.",
    )
    output.more(page)


@click.group(invoke_without_command=True)
@json_option
@workspace_option
@click.pass_context
def credits(ctx: click.Context) -> None:
    """Show the workspace's credits. Once some are granted, each published post costs one."""
    if not ctx.invoked_subcommand:
        ctx.invoke(show)


def _show(view: account.CreditsView) -> None:
    metered = (
        f"{output.counted(view['balance'], 'credit')} left, {view['held']:,} held for posts on their way."
    )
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
@paged
@acting
def ledger(caller: Caller, limit: int, cursor: str | None) -> None:
    """List every grant and charge, newest first."""
    page = account.ledger(caller, limit=limit, cursor=cursor)
    if output.as_json(page):
        return
    times = Times(caller)
    output.table(
        [times.header(), "Amount", "Target", "By"],
        ([times.short(e["at"]), f"{e['amount']:+,}", e["target_id"], e["actor"]] for e in page["items"]),
        empty="Nothing has been granted or charged.",
    )
    output.more(page)
