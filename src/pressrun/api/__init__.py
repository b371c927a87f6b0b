"""The REST API. A route parses, calls one action and returns its view; `routing` does the rest."""

import warnings
from functools import cache

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from pressrun import __version__
from pressrun.api import (
    activity,
    alerts,
    archive,
    autopilot,
    channels,
    client_links,
    corrections,
    credits,
    errors,
    feeds,
    health,
    invitations,
    media,
    metrics,
    people,
    platforms,
    results,
    signin,
    slots,
    spreadsheets,
    targets,
    withdrawing,
    workspaces,
)
from pressrun.api.routing import Route
from pressrun.app import App
from pressrun.core.errors import Problem
from pressrun.core.jsontypes import Json

ROUTERS = [
    health.router,
    metrics.router,
    slots.router,
    targets.router,
    corrections.router,
    withdrawing.router,
    channels.router,
    signin.router,
    platforms.router,
    media.router,
    media.signed,
    activity.router,
    archive.router,
    results.router,
    workspaces.router,
    people.router,
    invitations.router,
    client_links.router,
    credits.router,
    alerts.router,
    feeds.router,
    autopilot.router,
    spreadsheets.router,
]


def create(app: App) -> FastAPI:
    # FastAPI silences this while it builds a body's validator, but ours are built on first use.
    warnings.filterwarnings("ignore", "The 'alias' attribute with value 'body'")
    api = FastAPI(
        openapi_url=None,  # FastAPI's own route would make the schema on the worker's event loop
        redirect_slashes=False,
        exception_handlers={HTTPException: errors.handle, Problem: errors.handle},
    )
    api.state.app = app
    # `include_router` would build each route again, at the first request and on the worker's event loop.
    api.router.routes.extend(route for router in ROUTERS for route in router.routes)
    api.add_route("/openapi.json", lambda _: JSONResponse(schema()), include_in_schema=False)
    return api


@cache
def schema() -> Json:
    routes = [route for router in ROUTERS for route in router.routes]
    document = get_openapi(
        title="Pressrun",
        version=__version__,
        description="Times are RFC 3339 in UTC. Durations read like 90s, 5m, 2h or 1d.",
        routes=[route.for_schema() if isinstance(route, Route) else route for route in routes],
    )
    platforms.add_option_schemas(document["components"]["schemas"])
    return document
