"""pressrun channel"""

from collections.abc import Mapping, Sequence
from typing import IO, Any

import click

from pressrun import platforms
from pressrun.actions import channels, resuming
from pressrun.actions.caller import Caller
from pressrun.actions.views import find
from pressrun.actions.views.channels import ChannelView
from pressrun.cli import options, output, queues, showing
from pressrun.cli.credentials import credentials_option, obtain
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.errors import BadInput
from pressrun.core.inputs import ChannelIn, parse, with_scheme
from pressrun.core.jsontypes import Json
from pressrun.core.plurals import counted
from pressrun.core.rules import DEFAULTS, parse_rules
from pressrun.core.wallclock import need_zone


def _pairs(ctx: click.Context, option: click.Parameter, values: Sequence[str]) -> dict[str, str] | None:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as NAME=VALUE.")
    return {name: value for name, _, value in (pair.partition("=") for pair in values)} or None


_name = click.argument("name_or_id", metavar="CHANNEL")
_settings = options.together(
    click.option("--name", help="What to call it. At first, the platform's name."),
    click.option("--url", help="The address of the blog or server."),
    credentials_option,
    click.option("--manual/--auto", default=None, help="Manual: you post it, from a composer link."),
    click.option("--release", metavar="RULE", help='After the article: now, +2h or "next day 08:00".'),
    click.option("--weekly-cap", type=int, metavar="N", help="The most posts in any 7 days."),
    click.option("--min-gap", metavar="TIME", help="The least time between two posts, such as 30m."),
    click.option("--quiet-hours", metavar="RANGE", help="Such as 22:00-07:00."),
    click.option(
        "--posting-times",
        multiple=True,
        callback=options.listed,
        help='For the queue: "mon 09:00, weekends 11:00".',
    ),
    click.option(
        "--retry", multiple=True, callback=options.listed, help='One delay per retry: 1m,5m,15m; "" for none.'
    ),
    click.option("--max-late", metavar="TIME", help="How late a post may still go out."),
    click.option("--timeout", metavar="TIME", help="The limit for one call."),
    click.option("--settle", metavar="TIME", help="How long a post may take to show up in a look-up."),
    click.option("--template", help="With {title}, {excerpt}, {url} and {hashtags}."),
    click.option(
        "--follow-ups",
        multiple=True,
        callback=options.listed,
        help='Share each article again after these times: 7d,30d; "" for none.',
    ),
    click.option(
        "--evergreen", type=int, metavar="N", help="Repeat up to N older articles a week; 0 for none."
    ),
    click.option(
        "--cooldown", metavar="TIME", help="How long evergreen lets an article rest. At first, 90d."
    ),
    click.option(
        "--repeat-template",
        "repeat_templates",
        multiple=True,
        help="A wording for repeats. Give it once for each.",
    ),
    click.option(
        "--utm", multiple=True, callback=_pairs, metavar="NAME=VALUE", help="Such as source=mastodon."
    ),
    click.option(
        "--option", "options", multiple=True, callback=_pairs, metavar="NAME=VALUE", help="A platform's own."
    ),
)


def _fields(given: Json, evergreen: Mapping[str, object] | None = None) -> Json:
    """`evergreen` is the channel's so far, of which the part that is not given stays."""
    per_week, cooldown = given.pop("evergreen"), given.pop("cooldown")
    given["repeat_templates"] = given["repeat_templates"] or None
    if (manual := given.pop("manual")) is not None:
        given["mode"] = "manual" if manual else "auto"
    fields = {name: value for name, value in given.items() if value is not None}
    if per_week == 0:
        fields["evergreen"] = None
    elif per_week or cooldown:
        if not (per_week or evergreen):
            raise BadInput("--cooldown is for evergreen, which is off. Add --evergreen N.")
        parts = {"per_week": per_week, "cooldown": cooldown}
        fields["evergreen"] = {**(evergreen or {}), **{name: part for name, part in parts.items() if part}}
    return fields


@click.group()
def channel() -> None:
    """A channel is one account on one platform, with its own rules."""


channel.add_command(queues.queue)


@channel.command(epilog=f"Platforms: {', '.join(platforms.OFFERED)}.")
@click.argument("platform")
@_settings
@acting
def add(caller: Caller, platform: str, credentials: IO[str] | None, **given: Any) -> None:
    """Connect an account. It asks for the credentials, and tests them."""
    platform = platform.lower()
    adapter, fields = platforms.get(platform), {"name": platform, "platform": platform} | _fields(given)
    # A mistake in the rules should show before anyone has typed a secret.
    rules = parse_rules(parse(ChannelIn, fields).model_dump(include=set(DEFAULTS), exclude_none=True))
    if rules.needs_zone:
        need_zone(Times(caller).chosen, "A rule with a time of day")
    if not (rules.manual or adapter.manual_only):
        if adapter.needs_url and not (adapter.default_url or "url" in fields):
            if not output.interactive():
                raise BadInput(f"{adapter.label} needs the address of its site or server: add --url.")
            fields["url"] = with_scheme(click.prompt(f"{adapter.label} address", err=True).strip())
        fields["credentials"] = obtain(adapter, credentials)
    _show(caller, channels.create(caller, parse(ChannelIn, fields)))


@channel.command("list")
@options.paged
@acting
def list_(caller: Caller, limit: int, cursor: str | None) -> None:
    """List the channels."""
    output.listing(
        find.channels(caller, limit=limit, cursor=cursor),
        ["Name", "Platform", "Account", "Release", "Weekly cap", "State"],
        lambda c: [
            c["name"],
            c["label"],
            c["account"],
            None if c["blog"] else c["release"],
            _cap(c),
            _state(c),
        ],
        empty=f"No channels yet. Connect your blog: {output.command('channel add ghost')}",
    )


@channel.command()
@_name
@acting
def show(caller: Caller, name_or_id: str) -> None:
    """Show a channel and its rules."""
    _show(caller, find.channel(caller, name_or_id))


@channel.command("set")
@_name
@_settings
@click.option(
    "--reset",
    multiple=True,
    type=click.Choice([name.replace("_", "-") for name in DEFAULTS if name != "mode"]),
    metavar="RULE",
    help="Give a rule, such as weekly-cap, its default again.",
)
@acting
def set_(
    caller: Caller, name_or_id: str, credentials: IO[str] | None, reset: Sequence[str], **given: Any
) -> None:
    """Change a channel. Posts that wait for their time take it anew."""
    current = find.channel(caller, name_or_id)
    fields = dict.fromkeys(name.replace("-", "_") for name in reset) | _fields(given, current["evergreen"])
    if not fields and not credentials:
        raise BadInput(options.NOTHING_TO_CHANGE)
    moved = "url" in fields and str(fields["url"]).rstrip("/") != current["url"]
    if credentials or (fields.get("mode", current["mode"]) == "auto" and (moved or not current["account"])):
        fields["credentials"] = obtain(platforms.get(current["platform"]), credentials)
    _show(caller, channels.edit(caller, current["id"], parse(ChannelIn, fields)))


@channel.command()
@_name
@acting
def test(caller: Caller, name_or_id: str) -> None:
    """Try the stored credentials, without posting."""
    view = channels.test(caller, name_or_id)
    output.done(view, view["result"])


@channel.command()
@_name
@credentials_option
@acting
def reconnect(caller: Caller, name_or_id: str, credentials: IO[str] | None) -> None:
    """Give a channel new credentials, which releases the posts it held."""
    current = find.channel(caller, name_or_id)
    if current["mode"] == "manual":
        raise BadInput(f"{current['name']} is manual, and needs no credentials.")
    body = parse(ChannelIn, {"credentials": obtain(platforms.get(current["platform"]), credentials)})
    view = channels.edit(caller, current["id"], body)
    output.done(view, f"Reconnected {view['name']}. Account: {view['account']}")


@channel.command()
@_name
@acting
def pause(caller: Caller, name_or_id: str) -> None:
    """Stop one channel's posts from going out."""
    view = resuming.set_paused(caller, name_or_id, True)
    resume = output.command("channel resume", view["name"])
    output.done(view, f"Paused. Nothing goes out on {view['name']} until: {resume}")
    output.warn(f"A post that this holds for over {view['max_late']} fails as MISSED.")


@channel.command()
@_name
@options.dry_run
@options.yes
@acting
def resume(caller: Caller, name_or_id: str, dry_run: bool, yes: bool) -> None:
    """Start sending on a paused channel again, after showing what has become due meanwhile."""
    if not (view := find.channel(caller, name_or_id))["paused"]:
        output.done(view, f"{view['name']} is not paused.")
        return
    going = resuming.backlog(caller, view["id"])
    posts = counted(going["count"], "post")
    showing.backlog(caller, going)
    if dry_run:
        output.done(going, f"Dry run: resuming would send {posts}.")
        return
    if going["count"]:
        output.confirm(f"Resume, and send {posts}?", yes)
    output.done(resuming.set_paused(caller, view["id"], False), f"Resumed {view['name']}.")
    showing.warn_if_paused(caller)


@channel.command()
@_name
@options.yes
@acting
def remove(caller: Caller, name_or_id: str, yes: bool) -> None:
    """Remove a channel and its credentials, and cancel its unsent posts."""
    view = find.channel(caller, name_or_id)
    output.confirm(f"Remove {view['name']}, and cancel its unsent posts?", yes)
    channels.remove(caller, view["id"])
    output.removed(view["id"], f"Removed {view['name']}.")


def _state(view: ChannelView) -> str:
    if view["paused"]:
        return "paused, to reconnect" if view["flagged"] else "paused"
    if view["mode"] == "manual":
        return "manual"
    return "to reconnect" if view["flagged"] else "rate-limited" if view["held_until"] else "connected"


def _cap(view: ChannelView) -> str | None:
    return f"{view['used_this_week']} of {view['weekly_cap']} used" if view["weekly_cap"] else None


def _show(caller: Caller, view: ChannelView) -> None:
    if output.as_json(view):
        return
    times = Times(caller)
    output.say(f"{view['name']} ({view['label']}): {_state(view)}", bold=True)
    sharing = {"Release": view["release"], "Template": view["template"], "UTM": _joined(view["utm"])}
    sending = {
        "Retry": ", ".join(view["retry"]) or "never",
        "Limits": f"max-late {view['max_late']}, timeout {view['timeout']}, settle {view['settle']}",
    }
    output.fields(
        {
            "Account": view["account"],
            "Same account as": ", ".join(view["same_account_as"]),
            "Address": view["url"],
            "Problem": view["flagged"],
            "Next": view["flagged"] and output.command("channel reconnect", view["name"]),
            "Counts": view["counts_problem"],
            "Held until": times.full(view["held_until"]),
            **({} if view["blog"] else sharing),
            "Weekly cap": _cap(view),
            "Min gap": view["min_gap"],
            "Quiet hours": view["quiet_hours"] and f"{view['quiet_hours']} {times.zone.key}",
            "Posting times": view["posting_times"] and f"{', '.join(view['posting_times'])} {times.zone.key}",
            "Follow-ups": ", ".join(view["follow_ups"]),
            "Evergreen": view["evergreen"]
            and "{per_week} a week, cooldown {cooldown}".format(**view["evergreen"]),
            "Evergreen silent": view["evergreen_silent_until"]
            and f"until {times.full(view['evergreen_silent_until'])}, after a restore from a backup",
            "Repeat templates": (view["follow_ups"] or view["evergreen"])
            and " | ".join(view["repeat_templates"]),
            "Options": _joined(view["options"]),
            "Language": "none; set one with --option language=CODE" if view["lacks_language"] else None,
            **({} if view["mode"] == "manual" else sending),
        },
        "  ",
    )


def _joined(pairs: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in pairs.items() if value)
