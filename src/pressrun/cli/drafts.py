"""The autopilot's drafts, as `pressrun slot` shows and rewrites them."""

import click

from pressrun.actions import autopilot
from pressrun.actions.autopilot.drafts import DraftView, Progress, RewriteIn
from pressrun.actions.caller import Caller
from pressrun.cli import options, output
from pressrun.cli.options import acting
from pressrun.cli.times import Times
from pressrun.core.errors import NotFound
from pressrun.core.inputs import parse

wait = click.option(
    "--wait/--no-wait",
    default=True,
    help="Write it here, or leave it to a running worker.",
    show_default=True,
)


def show_progress(progress: Progress) -> None:
    click.secho(output.plain(progress["summary"]), dim=True, err=True)


def show_checks(caller: Caller, slot_id: int) -> None:
    """What a reviewer needs, if the slot is one of the autopilot's drafts."""
    if not output.wants_json() and (draft := autopilot.drafts.of_slot(caller, slot_id)):
        _show(draft)


def _show(draft: DraftView) -> None:
    output.say()
    output.fields(
        {
            "Rewrite": draft["progress"]["summary"] if draft["progress"] else draft["error"],
            "Searches": "; ".join(draft["searches"][:10]),
            "Links": "\n".join(f"{link['words']}: {link['url']}" for link in draft["links"]) or "none",
            "To check": "\n".join(draft["claims"]),
            "Earlier": draft["versions"] and output.command("slot versions", str(draft["slot_id"])),
        }
    )


def offer_rewrite(caller: Caller, slot_id: int, note: str) -> None:
    if (draft := autopilot.drafts.of_slot(caller, slot_id)) and "rewrite" in draft["actions"]:
        command = output.command("slot rewrite", str(slot_id), *([] if note.strip() else ["--note", "TEXT"]))
        output.say(f"To have the model write it again with your note: {command}")


@click.command()
@options.id_argument
@click.option("--note", default="", help="What should change. By default, the note it was rejected with.")
@wait
@acting
def rewrite(caller: Caller, id: int, note: str, wait: bool) -> None:
    """Have the model write one of the autopilot's drafts again. The earlier version is kept."""
    body = parse(RewriteIn, {"note": note})
    draft = autopilot.drafts.rewrite(caller, id, body, wait=wait, show=show_progress)
    said = "Rewritten, and awaiting review" if wait else "A worker will rewrite it"
    output.done(draft, f"{said}: {output.command('slot show', str(id))}")


@click.command()
@options.id_argument
@click.argument("version", type=int, required=False)
@click.option("--restore", is_flag=True, help="Go back to VERSION. Unless it is a brief, it goes to review.")
@acting
def versions(caller: Caller, id: int, version: int | None, restore: bool) -> None:
    """List a draft's earlier versions, or show one."""
    if restore:
        if version is None:
            raise click.UsageError("Say which VERSION to restore.")
        output.done(autopilot.drafts.restore(caller, id, version), "The earlier version is back.")
        return
    earlier, times = autopilot.drafts.get(caller, id)["versions"], Times(caller)
    if version is None:
        output.listing(
            {"items": earlier, "next_cursor": None},
            ["Version", times.header("Replaced"), "Title", "Note"],
            lambda each: [each["id"], times.short(each["replaced_at"]), each["title"], each["note"] or ""],
            empty="It has not been rewritten.",
        )
    elif not (found := next((each for each in earlier if each["id"] == version), None)):
        raise NotFound(f"There is no version {version} of this draft.")
    elif not output.as_json(found):
        output.say(f"# {found['title']}\n\n{found['body']}\n")
        output.fields({channel: text or "its template" for channel, text in found["posts"].items()})
