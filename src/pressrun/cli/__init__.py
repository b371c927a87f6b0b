"""The command line. A command's module is imported only when it runs, so that starting is quick."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from pressrun import __version__
from pressrun.cli import options, output
from pressrun.core import errors

# By section of the help: the command's name, where it is defined in this package, and what it does.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Running": {
        "demo": ("running:demo", "See it work on simulated networks, with no account."),
        "serve": ("running:serve", "Run the dashboard, the API and the worker."),
        "worker": ("running:worker", "Run a worker alone, or send what is due and exit."),
        "mcp": ("assistants:mcp", "Serve an assistant, on standard input and output."),
    },
    "Daily work": {
        "publish": ("publish:publish", "Schedule a Markdown file as an article with its posts."),
        "share": ("feeds:share", "Share an article that is live already, by its address."),
        "import": ("spreadsheets:import_", "Schedule the rows of a CSV or xlsx file."),
        "export": ("spreadsheets:export", "Write slots, activity or a month's report as CSV."),
        "autopilot": ("autopilot:autopilot", "Turn Search Console queries into drafts."),
        "slot": ("slots:slot", "List, show, add, edit and approve content."),
        "target": ("targets:target", "Retry, confirm, cancel, move and replay single posts."),
        "correction": ("corrections:correction", "Review corrections of what is live."),
        "article": ("archive:article", "List and import the articles that can be shared again."),
        "media": ("media:media", "Upload images and videos."),
        "results": ("results:results", "Show what articles and channels achieved."),
        "notices": ("records:notices", "Show what has needed a person."),
        "activity": ("records:activity", "Show the log of every move and attempt."),
    },
    "Setting up": {
        "workspace": ("workspaces:workspace", "Set the time zone and review policy; pause and resume."),
        "channel": ("channels:channel", "Connect blogs and networks, and set their rules."),
        "feed": ("feeds:feed", "Watch a blog's feed, and share each new entry."),
        "alert": ("alerts:alert", "Send whatever needs a person to email, chat or a webhook."),
        "member": ("people:member", "Invite people and set their roles."),
        "link": ("client_links:link", "Let a client review posts, connect accounts or read the report."),
        "key": ("people:key", "Make, list and revoke API keys."),
        "password": ("people:password", "Reset a password for the dashboard."),
        "credits": ("records:credits", "Show and grant credits."),
    },
    "Operations": {
        "doctor": ("operations:doctor", "Check the installation, and say how to mend it."),
        "backup": ("operations:backup", "Write everything to one file, also while running."),
        "restore": ("operations:restore", "Restore a backup, without sending anything twice."),
        "secret": ("operations:secret", "Rotate the key that encrypts credentials."),
        "move-to-postgres": ("operations:move", "Move an embedded installation to PostgreSQL."),
    },
}

# First match wins; any other problem is 1. Click's own usage errors are 2, like bad input.
EXIT_CODES = (
    (errors.BadInput, 2),
    (errors.NotFound, 3),
    (errors.Conflict, 4),
    (errors.Unavailable, 5),
)


class Main(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for section in COMMANDS.values():
            if cmd_name in section:
                module, name = section[cmd_name][0].split(":")
                command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
                return command
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0], names, n=1, cutoff=0.75):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, section in filter(lambda pair: pair[1], COMMANDS.items()):
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), does) for name, (_, does) in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where a failure becomes a message and an exit code."""
        gc.set_threshold(50_000)  # a short command is mostly imports, which the default would keep rescanning
        words = list(ctx.args)
        try:
            if any("\ud800" <= character <= "\udfff" for character in "".join(words)):
                raise click.UsageError("An argument is not UTF-8 text. Check the terminal's encoding.")
            return super().invoke(ctx)
        except errors.Problem as problem:
            output.error(problem.code, problem.message)
            sys.exit(next((code for kind, code in EXIT_CODES if isinstance(problem, kind)), 1))
        except click.UsageError as mistake:
            ctx.meta.setdefault("json", "--json" in words)  # parsing may have stopped before the option
            if not output.wants_json():
                raise
            output.error(errors.BadInput.code, mistake.format_message())
            sys.exit(mistake.exit_code)


@click.group(cls=Main, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="pressrun")
@options.json
@options.workspace
def main() -> None:
    """Publish an article to your blog, then share it on each network at its own time. Never twice."""
    # A title may hold letters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
