"""One request: who makes it, what they sent, and the ways to answer."""

import re
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote, urlencode

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pressrun.actions import workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.clients import access
from pressrun.actions.clients.access import Client
from pressrun.actions.people import accounts
from pressrun.actions.people.accounts import User
from pressrun.actions.views import attention
from pressrun.actions.workspaces import WorkspaceView
from pressrun.app import App
from pressrun.core.bearer import CLIENT_PATH
from pressrun.core.errors import BadInput, Conflict, NotFound, Problem, Unauthenticated
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE
from pressrun.web.browser import Browser
from pressrun.web.rendering import TEMPLATES, version_of
from pressrun.web.times import Times
from pressrun.wording import labelled

_LOCAL = re.compile(r"/(?![/\\])[!-~]*")
_LONGEST_MESSAGE = 300  # characters, which fit a cookie even at four bytes each


def local(address: str, otherwise: str = "/") -> str:
    """An address that came with a request, if it stays on this site."""
    return address if _LOCAL.fullmatch(address) else otherwise


class Visit:
    def __init__(self, app: App, request: Request) -> None:
        self.app = app
        self.request = request
        self.browser = Browser(request, app.settings.base_url)
        self.scripted = request.headers.get("x-requested-with") == "fetch"  # sent by `app.js`
        self.form = FormData()
        self.account: User | None = None
        self.callers: dict[str, Caller] = {}  # by the name of each workspace
        self.problem: Problem | None = None  # why the form that a page shows again was refused
        self.client_home = ""  # the first page of the client link that was opened
        self._caller: Caller | None = None
        self._client: Client | None = None

    # Who, and where.

    @property
    def user(self) -> User:
        if self.account is None:
            raise Unauthenticated("Sign in first.")
        return self.account

    @property
    def caller(self) -> Caller:
        if self._caller is None:
            raise NotFound("There is nothing at this address, or it belongs to another workspace.")
        return self._caller

    def choose_workspace(self, workspace_id: int | None) -> None:
        """Act in this workspace, or in none if the user does not belong to it."""
        self._caller = next((c for c in self.callers.values() if c.workspace_id == workspace_id), None)

    @property
    def in_workspace(self) -> bool:
        return self._caller is not None

    @property
    def is_at_link(self) -> bool:
        """Whether the address holds a client link's token, be it one that works or not."""
        return self.request.url.path.startswith(f"{CLIENT_PATH}/")

    def open_link(self, token: str) -> None:
        """This gives no `caller`, so nothing of the team's can run."""
        self._client, self.client_home = access.open_link(self.app, token), f"{CLIENT_PATH}/{token}"

    @property
    def client(self) -> Client:
        if self._client is None:
            raise NotFound("This takes a client link.")
        return self._client

    @property
    def workspace_id(self) -> int | None:
        if self._client:
            return self._client.link.workspace_id
        return self._caller.workspace_id if self._caller else None

    @cached_property
    def workspace(self) -> WorkspaceView:
        return workspaces.get(self.caller)

    @cached_property
    def times(self) -> Times:
        zone = self._client.timezone if self._client else self.workspace["timezone"]
        return Times(zone, self.app.clock.now())

    @property
    def base(self) -> str:
        return f"/w/{self.caller.workspace_id}"

    @property
    def badges(self) -> attention.Counts:
        return attention.counts(self.caller)

    def start_session(self, token: str) -> None:
        self.browser.keep("session", token, accounts.SESSION_LASTS)

    @cached_property
    def csrf(self) -> str:
        """The forms' token. It leaves the session out, so that an open form works after signing in again."""
        if not self.browser.cookie("browser"):
            self.browser.keep("browser", secrets.token_urlsafe(16))
        return self.app.vault.sign("form", f"{self._user_id} {self.browser.cookie('browser')}")

    @property
    def _user_id(self) -> int:
        return self.account.id if self.account else 0

    # What they sent.

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").replace("\0", "").strip()

    def query_number(self, name: str) -> int:
        """0 if it is missing or is no number."""
        return int(self.query(name)) if re.fullmatch("[0-9]{1,15}", self.query(name)) else 0

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def filled(self, name: str) -> str | None:
        """The field without the spaces around it, or None if it is blank."""
        return self.text(name).strip() or None

    def listed(self, name: str) -> list[str]:
        """The items of a field that has commas between them."""
        return [item.strip() for item in self.text(name).split(",") if item.strip()]

    def texts(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def number(self, name: str) -> int | None:
        text = self.text(name).strip()
        if text and not re.fullmatch("[0-9]{1,15}", text):
            raise BadInput(f"{name}: that is not a whole number.")
        return int(text) if text else None

    def file(self) -> UploadFile:
        upload = self.form.get("file")
        if not isinstance(upload, UploadFile) or not upload.filename:
            raise BadInput("Choose a file first.")
        return upload

    def typed(self, name: str, stored: Any = "") -> Any:
        """A field's value: what was typed into a form that was refused, or else what is stored."""
        if self.problem and name in self.form:
            return self.text(name)
        return "" if stored is None else stored

    def explain(self, problem: Problem) -> str:
        """Why the form was refused, with its fields named by their labels."""
        return labelled(problem.message, self.form.keys())

    def show_refused(self, problem: Problem, values: dict[str, str]) -> None:
        """Have the page show its form with these values, as one that was refused."""
        self.problem, self.form = problem, FormData(list(values.items()))

    def refuse_if_changed(self, read: Callable[[], object]) -> None:
        """Refuse the form unless it was opened on what `read` gives, or the person chose to replace that.

        This is checked now, and again when the action has its lock, since another save may get that first.
        """

        def check() -> None:
            if "overwrite" not in self.form and self.text("version") != version_of(read()):
                raise Conflict(
                    "This has changed since you opened it: by someone else, in another tab, "
                    "or by a save of yours whose reply was lost.",
                    "EDIT_CONFLICT",
                )

        check()
        self._caller = replace(self.caller, precondition=check)

    @property
    def here(self) -> str:
        query = self.request.scope["query_string"].decode("latin-1")
        return quote(self.request.scope["path"]) + (f"?{query}" if query else "")

    def link(self, **changes: object) -> str:
        """This page with some of its query changed, from its first row unless a cursor is given."""
        query = {**self.request.query_params, "cursor": None, **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value})

    # Answers.

    def render(self, template: str, **values: Any) -> Response:
        return HTMLResponse(TEMPLATES.get_template(template).render(values, visit=self))

    def redirect(self, address: str, message: str = "", tone: Literal["good", "bad"] = "good") -> Response:
        if message:
            self._keep_sealed("message", {"tone": tone, "words": message[:_LONGEST_MESSAGE]})
        return RedirectResponse(address, 303)

    def back(self, message: str, tone: Literal["good", "bad"] = "good") -> Response:
        """To the page that the form was on."""
        return self.redirect(local(self.text("back")), message, tone)

    def show_once(self, address: str, secret: Json) -> Response:
        """Redirect to a page that shows `secret`, which it reads with `take_secret`."""
        self._keep_sealed("secret", {"for": [self._user_id, address], "secret": secret})
        return self.redirect(address)

    def take_secret(self) -> Json | None:
        kept = self._sealed("secret")
        if kept is None or kept["for"] != [self._user_id, self.request.url.path]:
            return None
        self.browser.forget("secret")
        return dict(kept["secret"])

    def take_message(self) -> Json | None:
        """The `tone` and `words` that the last form left for this page."""
        if message := self._sealed("message"):
            self.browser.forget("message")
        return message

    def _keep_sealed(self, name: str, value: Json) -> None:
        self.browser.keep(name, self.app.vault.seal(value), MINUTE)

    def _sealed(self, name: str) -> Json | None:
        # A page that refreshes itself in another tab must not take what is meant for this one.
        sealed = "" if self.scripted else self.browser.cookie(name)
        return (
            self.app.vault.unseal(sealed)
            if sealed.isascii() and sealed and self.app.vault.opens(sealed)
            else None
        )
