"""Results, an article's own results, and the monthly report."""

from datetime import date, timedelta

from starlette.responses import Response

from pressrun.actions.views import results
from pressrun.actions.views.results import posts, report
from pressrun.core.errors import BadInput
from pressrun.faces.http import csv_download, status_of
from pressrun.faces.periods import parse_period
from pressrun.web import charts
from pressrun.web.routes import WORKSPACE, Routes
from pressrun.web.visit import Visit

routes = Routes()

RESULTS = f"{WORKSPACE}/results"
_OFFERED_DAYS = (7, 30, 90, 365)
_ARTICLES, _CHANNELS = 10, 30  # rows


@routes.page(RESULTS)
def of_period(visit: Visit) -> Response:
    try:
        view = results.of_period(
            visit.caller,
            **parse_period(visit.caller, visit.query("from"), visit.query("to")),
            cursor=visit.query("cursor"),
            limit=_ARTICLES,
            most_channels=_CHANNELS,
            history=False,
        )
    except BadInput as problem:
        refusal = visit.render("results/refused.html", why=problem.message)
        refusal.status_code = status_of(problem)
        return refusal
    measures = charts.measures(view["totals"])
    return visit.render(
        "results/period.html",
        view=view,
        measure=visit.query("chart") if visit.query("chart") in measures else measures[0],
        periods={days: str(visit.times.today - timedelta(days=days - 1)) for days in _OFFERED_DAYS},
    )


@routes.page(f"{RESULTS}/articles/{{id:int}}")
def of_article(visit: Visit, id: int) -> Response:
    view = posts.of_article(visit.caller, id, cursor=visit.query("cursor"))
    return visit.render("results/article.html", view=view)


@routes.page(f"{RESULTS}/report")
def of_month(visit: Visit) -> Response:
    view = report.of_month(visit.caller, visit.query("month"), cursor=visit.query("cursor"))
    return visit.render("results/report.html", report=view, **months_beside(visit, view))


def months_beside(visit: Visit, view: report.Report) -> dict[str, str | None]:
    first, last = (date.fromisoformat(view[end]) for end in ("first_day", "last_day"))
    earlier, later = first - timedelta(days=1), last + timedelta(days=1)
    return {"earlier": f"{earlier:%Y-%m}", "later": f"{later:%Y-%m}" if later <= visit.times.today else None}


@routes.page(f"{RESULTS}/report.csv")
def export_month(visit: Visit) -> Response:
    return csv_download(*report.as_csv(visit.caller, visit.query("month")))
