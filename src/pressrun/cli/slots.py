"""pressrun slot"""

from itertools import product
from typing import IO, Any

import click

from pressrun.actions import slots, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, find, previews
from pressrun.actions.views.slot_search import SlotFilter
from pressrun.cli import bulk, client_links, corrections, drafts, options, output, showing, withdrawing
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.errors import BadInput, NotFound
from pressrun.core.inputs import SlotIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.machines import SLOT
from pressrun.faces.periods import parse_period

_content = options.together(
    options.to,
    options.at,
    click.option("--expires", metavar="TIME", help="What has not gone out by then is not sent."),
    click.option(
        "--text-for", nargs=2, multiple=True, metavar="CHANNEL TEXT", help="One channel's own text."
    ),
    click.option(
        "--option", multiple=True, metavar="NAME=VALUE", help="For every channel, such as language=de."
    ),
    click.option(
        "--option-for",
        nargs=2,
        multiple=True,
        metavar="CHANNEL NAME=VALUE",
        help='For one, such as "warning=Spoilers" or "poll=Tea|Coffee".',
    ),
    click.option("--reply", multiple=True, metavar="TEXT", help="The next part of a thread. Repeatable."),
    click.option("--media", multiple=True, metavar="ID|URL", help="An upload or an address. Repeatable."),
    click.option("--link", metavar="URL", help="Share an article that is live already."),
    click.option("--title", help="The article's title."),
    click.option(
        "--label",
        multiple=True,
        help='For finding it. Repeatable. In an edit they replace all; "" leaves none.',
    ),
    options.review,
    click.option("--draft", is_flag=True, help="Keep it a draft although it has a time."),
    options.dry_run,
)


@click.group()
def slot() -> None:
    """A slot is an article with its social posts, or social posts alone."""


slot.add_command(corrections.correct)


slot.add_command(withdrawing.withdraw_slot)
slot.add_command(drafts.rewrite)
slot.add_command(drafts.versions)
slot.add_command(bulk.act)
slot.add_command(bulk.duplicate)


slot_filters = options.together(
    options.search,
    click.option("--label", help="Only those with this label."),
    options.on_channel,
    options.one_of("--status", SLOT.moves),
    options.period,
)


@slot.command("list")
@slot_filters
@options.paged
@acting
def list_(
    caller: Caller, since: str | None, until: str | None, limit: int, cursor: str | None, **filters: Any
) -> None:
    """List slots, newest first. With any filter besides --status, the latest time comes first."""
    times = Times(caller)
    filters.update(parse_period(caller, since, until))
    empty = f"No slots yet. Try: {output.command('publish FILE.md')}"
    if SlotFilter(**filters).is_search:
        empty = "No slot matches."
    elif filters["status"]:
        empty = f"No slot is {filters['status']}."
    output.listing(
        find.slots(caller, limit=limit, cursor=cursor, **filters),
        ["Slot", times.header(), "Status", "Title", "Channels"],
        lambda s: [s["id"], times.short(s["scheduled_at"]), s["summary"], s["title"], _channels(s)],
        empty=empty,
    )


def _channels(view: SlotView) -> str:
    names = [target["channel"] for target in view["targets"]]
    return ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:4])} and {len(names) - 4:,} more"


@slot.command()
@click.argument("id", type=int, required=False)
@acting
def show(caller: Caller, id: int | None) -> None:
    """Show where each of a slot's posts stands. By default, the newest slot's."""
    found = find.slots(caller, limit=1)["items"] if id is None else [find.slot(caller, id)]
    if not found:
        raise NotFound("There are no slots yet.")
    showing.slot(caller, found[0])
    client_links.show_answers(caller, found[0]["id"])
    if found[0]["status"] in ("draft", "pending_review"):
        drafts.show_checks(caller, found[0]["id"])


@slot.command()
@click.argument("text", required=False)
@_content
@click.option("--new", is_flag=True, help="Add it although the same was added in the last 10 minutes.")
@acting
def add(caller: Caller, dry_run: bool, new: bool, **given: Any) -> None:
    """Add a social post. Without --at it stays a draft.

    Without --to it goes to the workspace's default channels. For an article, see `pressrun publish`.
    """
    from pressrun.actions import articles

    if not (given["text"] or given["text_for"] or given["link"] or given["media"]):
        raise BadInput("Give the post's text, or --link and --title to share an article.")
    if not given["to"]:
        defaults = workspaces.get(caller)["default_channels"]
        given["to"] = [name for name, _ in given["text_for"]] or articles.blogs_and_social(caller, defaults)[
            1
        ]
    if not given["to"]:
        raise BadInput(
            "Name the channels: with --to mastodon,bluesky, or once with "
            f"`{output.command('workspace set --default-channels mastodon,bluesky')}`."
        )
    body = _body(given, {})
    if dry_run:
        _preview(caller, previews.slot(caller, body))
    else:
        showing.slot(caller, slots.create(caller, body, new=new))


@slot.command()
@options.id_argument
@click.option("--text", help="The text for every channel that has none of its own.")
@click.option("--body", type=click.File(encoding="utf-8-sig"), help="A file with the article's new Markdown.")
@_content
@acting
def edit(caller: Caller, id: int, dry_run: bool, body: IO[str] | None, **given: Any) -> None:
    """Change what has not gone out. What you leave out stays.

    A draft that is given a time with --at is submitted, unless you add --draft.
    """
    current = find.slot(caller, id)
    own = {
        target["channel"]: target["own"]
        for target in current["targets"]
        if not target["parent"] and target["state"] != "cancelled"
    }
    try:
        changes = _body(given | {"body": body and body.read()}, own)
    except UnicodeDecodeError:
        raise BadInput("--body: the file is not UTF-8 text.") from None
    if not changes.model_fields_set:
        raise BadInput(options.NOTHING_TO_CHANGE)
    changes.version = current["version"]
    if dry_run:
        _preview(caller, previews.slot(caller, changes, id=id))
    else:
        showing.slot(caller, slots.edit(caller, id, changes))


def _body(given: Json, own: dict[str, Json]) -> SlotIn:
    """Only what was given is set. `own` is each present channel's own words, which stay."""
    article = {"url": given["link"], "title": given["title"], "body": given.get("body")}
    fields = {
        "text": given["text"],
        "scheduled_at": given["at"],
        "expires_at": given["expires"],
        "replies": list(given["reply"]) or None,
        "media": [{"id" if item.isdecimal() else "url": item} for item in given["media"]] or None,
        "article": {name: value for name, value in article.items() if value is not None} or None,
        "labels": list(given["label"]) or None,
        "review": given["review"] or None,
        "draft": given["draft"] or None,
    }
    if given["to"] or given["text_for"] or given["option"] or given["option_for"]:
        kept = {name.casefold(): words for name, words in own.items()}
        targets = {n.casefold(): {"channel": n, **kept.get(n.casefold(), {})} for n in given["to"] or own}
        for name, text in given["text_for"]:
            targets.setdefault(name.casefold(), {"channel": name})["text"] = text
        _set_options(targets, given["option"], given["option_for"])
        fields["targets"] = list(targets.values())
    return parse(SlotIn, {name: value for name, value in fields.items() if value is not None})


def _set_options(targets: dict[str, Json], for_all: list[str], for_one: list[tuple[str, str]]) -> None:
    if for_all and not targets:
        raise BadInput("--option is for social posts, and this slot has none.")
    for channel, pair in [*product(targets, for_all), *for_one]:
        name, sign, value = pair.partition("=")
        if not sign:
            raise BadInput(f"Write an option as NAME=VALUE, not {pair!r}.")
        if not (target := targets.get(channel.casefold())):
            raise BadInput(f"--option-for: {channel!r} is not among the post's channels.")
        target["options"] = target.get("options", {}) | {name: value}


def _preview(caller: Caller, seen: previews.SlotPreview) -> None:
    if not output.wants_json():
        showing.preview(caller, seen)
    showing.refuse_problems(seen)
    output.done(seen, "Dry run: nothing was saved.")


@slot.command()
@options.id_argument
@options.at
@acting
def submit(caller: Caller, id: int, at: str | None) -> None:
    """Schedule a draft, or send it to review."""
    if at and (current := find.slot(caller, id))["status"] == "draft":
        timed = parse(SlotIn, {"scheduled_at": at, "version": current["version"]})
        showing.slot(caller, slots.edit(caller, id, timed))
    else:
        showing.slot(caller, slots.submit(caller, id))


@slot.command()
@options.id_argument
@options.yes
@acting
def approve(caller: Caller, id: int, yes: bool) -> None:
    """Approve a slot that waits for review. On a terminal, it first shows what will go out."""
    seen = previews.stored(caller, id)
    if seen["slot"]["status"] == "pending_review" and output.interactive() and not yes:
        showing.preview(caller, seen)
        drafts.show_checks(caller, id)
        output.confirm("Approve it?", yes)
    showing.slot(caller, slots.approve(caller, id, version=seen["slot"]["version"]))


@slot.command()
@options.id_argument
@click.option("--note", default="", help="What the writer should change.")
@acting
def reject(caller: Caller, id: int, note: str) -> None:
    """Send a slot that waits for review back to its writer."""
    showing.slot(caller, slots.reject(caller, id, note))
    drafts.offer_rewrite(caller, id, note)


@slot.command()
@options.id_argument
@acting
def cancel(caller: Caller, id: int) -> None:
    """Cancel everything in a slot that has not gone out."""
    showing.slot(caller, slots.cancel(caller, id))


@slot.command()
@options.id_argument
@acting
def redraft(caller: Caller, id: int) -> None:
    """Turn a scheduled, failed or cancelled slot back into a draft."""
    showing.slot(caller, slots.redraft(caller, id))


@slot.command()
@options.id_argument
@acting
def retry(caller: Caller, id: int) -> None:
    """Send again what failed in a slot, except the posts that may be live."""
    showing.slot(caller, slots.retry(caller, id))


@slot.command()
@options.id_argument
@acting
def counts(caller: Caller, id: int) -> None:
    """Read the likes, reposts and other counts of a slot's live posts now."""
    from pressrun.actions.counts import read

    showing.counts(caller, view := read(caller, id))
    for each in view["unread"]:
        output.warn(f"{each['channel']}: {each['reason']}")


@slot.command()
@options.id_argument
@options.yes
@acting
def delete(caller: Caller, id: int, yes: bool) -> None:
    """Delete a slot. Nothing is removed from a network."""
    found = find.slot(caller, id)
    if "withdraw" in found["actions"]:
        output.warn(
            "Its live posts stay, and cannot be withdrawn once it is deleted. "
            f"To take them down, run this first: {output.command(f'slot withdraw {id}')}"
        )
    output.confirm(f"Delete slot {id}, “{found['title']}”?", yes)
    slots.delete(caller, id)
    output.removed(id, f"Deleted slot {id}.")
