"""Opening a client link. Its holder gets a `Client`, which no action of the team's accepts."""

from dataclasses import dataclass

from pressrun.actions.caller import Caller
from pressrun.app import App
from pressrun.core import bearer
from pressrun.core.errors import NotFound
from pressrun.core.roles import Role
from pressrun.core.time import to_iso
from pressrun.store.people import client_links
from pressrun.store.people.client_links import ClientLink, Kind
from pressrun.store.records import Workspace

_ROLES: dict[Kind, Role] = {"review": "editor", "connect": "admin", "report": "writer"}


@dataclass(frozen=True)
class Client:
    app: App
    link: ClientLink
    workspace: str  # its name
    timezone: str | None

    @property
    def until(self) -> str:
        return to_iso(self.link.expires_at)

    def require(self, kind: Kind) -> None:
        if self.link.kind != kind:
            raise NotFound("This link is for something else.")

    def caller_for(self, kind: Kind) -> Caller:
        """For the actions in this package alone, each of which does one narrow thing with it."""
        self.require(kind)
        link = self.link
        return Caller(
            self.app, f"{link.name} ({kind} link)", link.workspace_id, _ROLES[kind], link_id=link.id
        )


def open_link(app: App, token: str) -> Client:
    """This only reads, since mail scanners open links too."""
    with app.look() as change:
        link = client_links.working(
            client_links.by_token(change.connection, bearer.digest(token)), change.now
        )
        workspace = change.get(Workspace, link.workspace_id)
        return Client(app, link, workspace.name, workspace.timezone)
