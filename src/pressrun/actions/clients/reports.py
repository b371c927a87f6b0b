"""What a report link does: it shows the monthly report."""

from collections.abc import Iterator

from pressrun.actions.clients.access import Client
from pressrun.actions.views.results import report
from pressrun.actions.views.results.report import Report


def of_month(client: Client, month: str, *, cursor: str | None = None) -> Report:
    """A link that was made for one month shows that one, whichever is asked for."""
    return report.of_month(client.caller_for("report"), client.link.month or month, cursor=cursor)


def as_csv(client: Client, month: str) -> tuple[str, Iterator[bytes]]:
    return report.as_csv(client.caller_for("report"), client.link.month or month)
