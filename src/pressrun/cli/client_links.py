"""Links for clients who have no account."""

import click

from pressrun.actions.caller import Caller
from pressrun.actions.clients import links
from pressrun.actions.views import answers
from pressrun.cli import options, output
from pressrun.cli.options import acting
from pressrun.cli.people import LOCAL, warn_if_local
from pressrun.cli.times import Times
from pressrun.core.inputs import parse


@click.group()
def link() -> None:
    """Links with which a client reviews posts, connects accounts or reads the report."""


@link.command()
@click.argument("kind", type=click.Choice(list(links.LASTS)))
@click.option("--name", help="Whom it is for. The activity log names them so.")
@click.option("--month", metavar="2027-03", help="The only month that a review or report link shows.")
@click.option("--expires-in", metavar="DURATION", help="By default 45d, 7d or 90d, by its kind.")
@click.option("--email", help="Where a review link's reminders go.")
@acting
def create(caller: Caller, **given: str | None) -> None:
    """Print a new link, which is never shown again."""
    fields = {name: value for name, value in given.items() if value is not None}
    made = links.create(caller, parse(links.LinkIn, fields), LOCAL)
    until = Times(caller).full(made["expires_at"])
    output.done(made, f"Send this link to {made['name']}. It works until {until}.\n{made['url']}")
    warn_if_local(caller)


@link.command("list")
@options.paged
@acting
def list_links(caller: Caller, limit: int, cursor: str | None) -> None:
    """List the workspace's links."""
    times = Times(caller)
    output.listing(
        links.search(caller, limit=limit, cursor=cursor),
        ["Id", "Name", "Kind", "Month", times.header("Works until"), "Last used"],
        lambda each: [
            each["id"],
            each["name"],
            each["kind"],
            each["month"] or "",
            "expired" if each["expired"] else times.short(each["expires_at"]),
            times.short(each["used_at"]),
        ],
        empty=f"No client links. Make one: {output.command('link create review')}",
    )


@link.command()
@options.id_argument
@acting
def revoke(caller: Caller, id: int) -> None:
    """Stop a link from working."""
    links.revoke(caller, id)
    output.removed(id, f"Revoked link {id}.")


def show_answers(caller: Caller, slot_id: int) -> None:
    """What clients approved and said, oldest first."""
    times = Times(caller)
    for each in [] if output.wants_json() else answers.of_slot(caller, slot_id):
        did = "commented on" if each["comment"] else "approved"
        which = "an earlier version" if each["outdated"] else "it"
        output.say(f"\n{each['author']} {did} {which}", bold=True)
        output.fields({"When": times.full(each["at"]), "Comment": each["comment"]}, "  ")
