"""How a module declares its pages and forms.

Every form works in the same way:

- `app.js` sends it without leaving the page. A refusal is shown in the form, which keeps all that was typed.
- A save is answered with a redirect, so a reload or Back never sends it again. `dispatch.py` accepts no
  other answer. What may be shown only once, such as a new key, goes to the next page by `Visit.show_once`.
- A form that edits stored values carries their version (`forms.version`), and its handler calls
  `Visit.refuse_if_changed` with a function that reads the same values.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from starlette.responses import Response

from pressrun.actions.roles import Permission
from pressrun.core.bearer import CLIENT_PATH

Handler: TypeAlias = Callable[..., Response]
Access: TypeAlias = Permission | Literal["anyone", "client", "user", "owner"]

_H = TypeVar("_H", bound=Handler)

# The address alone says which workspace a request acts in, so two tabs can never mix theirs up.
WORKSPACE = "/w/{workspace:int}"
SLOT = "/slots/{id:int}"
TARGET = "/targets/{id:int}"
CLIENT = f"{CLIENT_PATH}/{{token}}"

LARGEST_FORM = 16_000_000  # the longest article, in four-byte letters, percent-encoded


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    path: str
    handler: Handler
    access: Access = "write"
    largest: int = LARGEST_FORM
    redirects: bool = False
    page: Handler | None = None  # the page at a form's address, which shows a refusal when scripts are off


class Routes(list[Route]):
    def page(self, path: str, access: Access = "write") -> Callable[[_H], _H]:
        return self._adding("GET", path, access=access)

    def form(self, path: str, access: Access = "write", *, largest: int = LARGEST_FORM) -> Callable[[_H], _H]:
        page = next((route.handler for route in self if (route.method, route.path) == ("GET", path)), None)
        return self._adding("POST", path, access=access, largest=largest, redirects=True, page=page)

    def fragment(
        self, path: str, access: Access = "write", *, largest: int = LARGEST_FORM
    ) -> Callable[[_H], _H]:
        """A script posts to this, and puts the answer into the page that is open."""
        return self._adding("POST", path, access=access, largest=largest)

    def _adding(self, method: Literal["GET", "POST"], path: str, **options: Any) -> Callable[[_H], _H]:
        def add(handler: _H) -> _H:
            self.append(Route(method, path, handler, **options))
            return handler

        return add
