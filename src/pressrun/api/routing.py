"""What every route under /content shares: the key, the body's limits, and the shape of replies.

    router = routing.router("Slots")

    @router.post("/slots", status_code=201)
    def create(caller: Acting, body: SlotIn) -> SlotView:
        return slots.create(caller, body)

A plain `def` runs in one of its workspace's threads, where an action may block. A route that takes a file
declares no body and reads `request.stream()` or `bodies.read_file` itself.
"""

import inspect
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Annotated, Any, cast

import orjson
import starlette.routing
from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from pressrun.actions import paging
from pressrun.actions.caller import Caller
from pressrun.actions.people import keys
from pressrun.api import bodies, errors
from pressrun.core.errors import BadInput, Unauthenticated
from pressrun.core.inputs import MAX_ID
from pressrun.core.threads import Work, in_thread, work_of
from pressrun.faces.http import LARGEST_ANONYMOUS


def authenticate(request: Request, workspace: str | None = None) -> Caller:
    """In `workspace`, or else in the one that the request's header names."""
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise Unauthenticated(
            "Send an API key as `Authorization: Bearer KEY`. `pressrun key create` makes one."
        )
    # Headers are read as Latin-1, and clients send a name like "Café" as UTF-8.
    workspace = workspace or request.headers.get("X-Workspace", "").encode("latin-1").decode(errors="replace")
    return keys.authenticate(request.app.state.app, key.strip(), workspace or None)


def _encoded(view: Any) -> bytes:
    """No other thread runs during a call to the encoder, so a page's items are encoded one by one."""
    if "items" not in view:
        return orjson.dumps(view)
    items = b",".join([orjson.dumps(item) for item in view["items"]])
    others = {name: value for name, value in view.items() if name != "items"}
    before, _, after = orjson.dumps({"items": []} | others).partition(b"[]")
    return b"".join([before, b"[", items, b"]", after])


def _unvalidated(endpoint: Callable[..., Any], status: int, work: Work) -> Callable[..., Any]:
    """The endpoint with its view written straight to JSON."""

    def reply(view: Any) -> Response:
        if isinstance(view, Response):
            return view
        if view is None:
            return Response(status_code=status)
        return Response(_encoded(view), status, {"Cache-Control": "no-store"}, "application/json")

    async def awaited(**values: Any) -> Response:
        return reply(await endpoint(**values))

    async def called(**values: Any) -> Response:
        workspace_id = values["caller"].workspace_id if "caller" in values else None
        return await in_thread(workspace_id, work, lambda: reply(endpoint(**values)))

    return wraps(endpoint)(awaited if inspect.iscoroutinefunction(endpoint) else called)


class _Keyed(APIRoute):
    """Checks the key before a byte of the body is read."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        status, [method] = options.get("status_code") or 200, options["methods"]
        # Only the schema needs the models of the replies and headers, which take megabytes in all.
        options.update(response_model=None, responses=None, dependencies=None)
        super().__init__(path, _unvalidated(endpoint, status, work_of(method, path)), **options)

    async def admit(self, request: Request) -> Request:
        request.state.caller = await run_in_threadpool(authenticate, request)
        if request.query_params:
            self._check_query(request)
        if self.body_field and not isinstance(self.body_field.field_info, params.Form):
            return await bodies.as_json(request, self._validated)
        return request

    def _validated(self, value: Any) -> Any:
        """FastAPI would make the body's model on the event loop, where a large one holds up every post."""
        if self.body_field is None or value is None:
            return value
        model, found = self.body_field.validate(value, loc=("body",))
        if found:
            raise RequestValidationError(found)
        return model

    def _check_query(self, request: Request) -> None:
        """Ignoring a misspelt filter would list everything, and a misspelt `dry_run` would import."""
        fields = get_flat_params(self.dependant)
        known = [field.alias for field in fields if isinstance(field.field_info, params.Query)]
        if unknown := [name for name in request.query_params if name not in known]:
            takes = ", ".join(known) or "none"
            raise BadInput(f"{unknown[0][:50]}: there is no such parameter. This route takes {takes}.")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        proceed = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await proceed(await self.admit(request))
            except Exception as error:
                return await errors.handle(request, error)

        return handle


class _Keyless(_Keyed):
    async def admit(self, request: Request) -> Request:
        return await bodies.as_json(request, self._validated, LARGEST_ANONYMOUS)


class Route(starlette.routing.Route):
    """Built at its first call. Most installations use few routes, and building all takes megabytes."""

    kind: type[APIRoute] = _Keyed

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, methods=options["methods"])
        self.for_schema = partial(APIRoute, path, endpoint, **options)
        self._build = partial(self.kind, path, endpoint, **options)
        self._built: APIRoute | None = None

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._built = self._built or await run_in_threadpool(self._build)
        await self._built.handle(scope, receive, send)


class _KeylessRoute(Route):
    kind = _Keyless


_FAILURE = {"model": errors.Failure, "description": "What went wrong."}
_BEARER = HTTPBearer(scheme_name="key", description="From `pressrun key create`.", auto_error=False)


def router(tag: str, *, keyless: bool = False) -> APIRouter:
    """`keyless` is for routes whose address holds a secret of its own. They lie outside /content."""
    return APIRouter(
        prefix="" if keyless else "/content",
        tags=[tag],
        route_class=cast(type[APIRoute], _KeylessRoute if keyless else Route),
        dependencies=[] if keyless else [Depends(_BEARER), Depends(_workspace_header)],  # for the schema
        responses={"4XX": _FAILURE, 503: _FAILURE},
        generate_unique_id_function=lambda route: f"{tag}_{route.name}".lower().replace(" ", "_"),
    )


def _workspace_header(
    x_workspace: Annotated[
        str, Header(description="With an owner's key: the workspace's name or id. By default, the first.")
    ] = "",
) -> None:
    """It is `authenticate` that reads it."""


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Acting = Annotated[Caller, Depends(_caller)]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]
Cursor = Annotated[str | None, Query(description="The `next_cursor` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=paging.MOST)]
IdempotencyKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="The same request with the same key takes effect once."),
]
