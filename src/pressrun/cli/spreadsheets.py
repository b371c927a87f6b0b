"""pressrun import, and pressrun export"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import click

from pressrun.actions import imports
from pressrun.actions.caller import Caller
from pressrun.actions.imports import ImportView
from pressrun.actions.imports.matching import IF_UNSURE, IfUnsure
from pressrun.actions.imports.redoing import AFTER_RESTORE, AfterRestore
from pressrun.actions.imports.saving import RESUME
from pressrun.actions.views import exports
from pressrun.actions.views.results import report as reports
from pressrun.cli import options, output, showing
from pressrun.cli.options import acting
from pressrun.cli.records import log_filters
from pressrun.cli.slots import slot_filters
from pressrun.cli.times import Times
from pressrun.core.errors import BadInput
from pressrun.core.plurals import counted
from pressrun.faces.periods import parse_period
from pressrun.sources.spreadsheet.dates import ORDER_WORDS, ORDERS, Ambiguous, Order

_ORDERS = click.Choice(ORDERS, case_sensitive=False)
_IF_UNSURE = click.Choice(IF_UNSURE, case_sensitive=False)
_AFTER_RESTORE = click.Choice(AFTER_RESTORE, case_sensitive=False)
_RESTORE_ANSWERS = "check each post, send all as new, or do that and be done with this question for good"
_output = click.option(
    "-o", "--output", "file", type=click.File("wb"), default="-", help="By default, standard output."
)


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--channel", "channels", multiple=True, metavar="NAME", help="For rows that name none. Repeatable."
)
@click.option("--date-order", type=_ORDERS, help="How to read 03/04/2027: dmy is 3 April, mdy is 4 March.")
@click.option("--if-unsure", type=_IF_UNSURE, help="What to do with rows that may be new or changed.")
@click.option("--after-restore", type=_AFTER_RESTORE, help=f"For rows that may be out: {_RESTORE_ANSWERS}.")
@options.encoding
@options.dry_run
@acting
def import_(
    caller: Caller,
    file: IO[bytes],
    channels: tuple[str, ...],
    date_order: Order | None,
    if_unsure: IfUnsure | None,
    after_restore: AfterRestore | None,
    encoding: str | None,
    dry_run: bool,
) -> None:
    """Schedule the rows of a CSV or xlsx file, your own or one for Buffer, Publer, Metricool or Hootsuite.

    A file with errors imports nothing. Importing a file again adds its new rows, and updates the
    unsent posts of changed ones. If an import is interrupted, importing the file again adds the rest.
    """
    data = file.read(imports.MAX_BYTES + 1)
    run = partial(imports.run, caller, data, channels=channels, encoding=encoding, dry_run=dry_run)
    run = partial(run, date_order=date_order, if_unsure=if_unsure, after_restore=after_restore)
    view = _with_progress(run)
    if view["needs_date_order"] and output.interactive():
        example = next(error for error in view["errors"] if error["code"] == Ambiguous.code)
        click.echo(output.plain(imports.describe(example)), err=True)
        run = partial(run, date_order=click.prompt("Date order", type=_ORDERS, err=True))
        view = _with_progress(run)
    if 0 < view["unsure"] == len(view["errors"]) - view["needs_after_restore"] and output.interactive():
        _list_errors(view)
        answer = click.prompt("Update those slots, or add the rows as new", type=_IF_UNSURE, err=True)
        view = _with_progress(run := partial(run, if_unsure=answer))
    if view["needs_after_restore"] and len(view["errors"]) == 1 and output.interactive():
        _list_errors(view)
        chosen = click.prompt(_RESTORE_ANSWERS.capitalize(), default="check", type=_AFTER_RESTORE, err=True)
        view = _with_progress(partial(run, after_restore=chosen))
    if not output.as_json({"error": imports.refusal(view), **view} if view["errors"] else view):
        _report(caller, view, dry_run)
    if view["errors"]:
        sys.exit(2)
    if view["imported"]:
        showing.warn_if_stuck(
            caller, [target for row in view["preview"] for target in row["slot"]["targets"]]
        )


def _with_progress(run: Callable[..., ImportView]) -> ImportView:
    try:
        with _progress() as progress:
            return run(progress=progress)
    except KeyboardInterrupt:
        click.echo(f"\nSome rows may be saved already. {RESUME}", err=True)
        raise


@contextmanager
def _progress() -> Iterator[imports.Progress]:
    """A bar on a terminal. Elsewhere, a line for every few thousand rows."""
    if not sys.stderr.isatty():
        told: Counter[str] = Counter()  # how many lines each stage has printed

        def line(stage: str, done: int, total: int) -> None:
            if done // 2500 > told[stage]:
                told[stage] = done // 2500
                click.echo(f"{stage.capitalize()}: {done:,} of {total:,} rows", err=True)

        yield line
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage.capitalize(), completed=done, total=total
        )


def _list_errors(view: ImportView) -> None:
    for error in view["errors"]:
        click.echo(output.plain(imports.describe(error)), err=True)


def _report(caller: Caller, view: ImportView, dry_run: bool) -> None:
    times = Times(caller)
    output.fields(
        {
            "Layout": view["layout"],
            "Columns": ", ".join(heading for heading, used in view["columns"].items() if used),
            "Not used": "\n".join(heading for heading, used in view["columns"].items() if not used),
            "Dates": view["date_order"] and ORDER_WORDS[view["date_order"]],
        }
    )
    if encoding := view["encoding"]:
        output.say(
            f"The file was read as {encoding}. If its letters look wrong, name its encoding with --encoding."
        )
    output.say()
    if view["errors"]:
        _list_errors(view)
        advice = " To give the date order, use --date-order dmy or mdy." * view["needs_date_order"]
        if view["unsure"]:
            advice += " To say whether those rows are changed or new, use --if-unsure update or add."
        if view["needs_after_restore"]:
            advice += f" Use --after-restore to {_RESTORE_ANSWERS}."
        raise BadInput(f"Nothing was imported: {counted(len(view['errors']), 'error')}.{advice}")
    if view["preview"]:
        slots = [(row["row"], row["slot"]) for row in view["preview"]]
        output.table(
            ["Row", times.header(), "Status", "Channels", "Media", "Replies", "Text"],
            (
                [
                    *(number, times.short(slot["scheduled_at"]), slot["summary"]),
                    ", ".join(target["channel"] for target in slot["targets"]),
                    *(len(slot["media"]) or None, len(slot["replies"]) or None, slot["title"]),
                ]
                for number, slot in slots
            ),
        )
        output.say(f"and {rest:,} more\n" if (rest := view["new"] + view["updated"] - len(slots)) > 0 else "")
    for row in view["preview"]:
        if row["replaces"] is not None:
            output.say(f"Row {row['row']} updates slot {row['slot']['id']}, “{row['replaces']}”.")
    for note in view["notes"]:
        output.say(note)
    skipped = f" Skipped {counted(view['skipped'], 'row')}, seen before." * bool(view["skipped"])
    add, update = ("Dry run: would import", "update") if dry_run else ("Imported", "updated")
    updated = f", and {update} {view['updated']:,}" * bool(view["updated"])
    output.say(f"{add} {counted(view['new'], 'row')}{updated}.{skipped}")


@click.group()
def export() -> None:
    """Write slots, activity or a month's report as CSV that is safe to open in a spreadsheet."""


@export.command()
@slot_filters
@_output
@acting
def slots(caller: Caller, since: str | None, until: str | None, file: IO[bytes], **filters: Any) -> None:
    """Export slots, in the columns that `pressrun import` reads."""
    file.writelines(exports.slots(caller, **parse_period(caller, since, until), **filters))


@export.command()
@log_filters
@_output
@acting
def activity(caller: Caller, since: str | None, until: str | None, file: IO[bytes], **filters: Any) -> None:
    """Export the log, newest first."""
    file.writelines(exports.activity(caller, **parse_period(caller, since, until), **filters))


@export.command()
@click.option("--month", metavar="MONTH", help="As 2027-03. By default, the last that is over.")
@_output
@acting
def report(caller: Caller, month: str | None, file: IO[bytes]) -> None:
    """Export a month's results, with every live link."""
    file.writelines(reports.as_csv(caller, month)[1])
