"""Who is acting, and in which workspace."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from pressrun.actions.roles import LEAST_ROLE, Permission
from pressrun.app import App
from pressrun.core.errors import Forbidden, NotFound
from pressrun.core.inputs import MAX_ID
from pressrun.core.roles import ROLES, Role
from pressrun.store import rows, workspaces
from pressrun.store.change import Change
from pressrun.store.database import Connection
from pressrun.store.people import client_links
from pressrun.store.records import Channel, Slot, Target, Workspace

_R = TypeVar("_R", Channel, Slot, Target)


@dataclass(frozen=True)
class Caller:
    app: App
    name: str  # as the log shows it
    workspace_id: int
    role: Role
    owner: bool = False  # of the instance
    user_id: int | None = None  # the person signed in, or the one who made the key
    precondition: Callable[[], None] | None = None  # checked once each of their changes has its lock
    link_id: int | None = None  # the client link through which they act

    def may(self, permission: Permission) -> bool:
        return ROLES.index(self.role) >= ROLES.index(LEAST_ROLE[permission])

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise Forbidden(f"This takes the role {LEAST_ROLE[permission]}, and yours is {self.role}.")

    def require_owner(self) -> None:
        if not self.owner:
            raise Forbidden("Only the instance's owner may do this.")

    @contextmanager
    def change(self) -> Iterator[Change]:
        with self.app.change(self.name, self.workspace_id) as change:
            if self.link_id:
                client_links.use(change.connection, self.link_id, change.now)
            if self.precondition:
                self.precondition()
            yield change

    def look(self) -> AbstractContextManager[Change]:
        """For reading the workspace."""
        return self.app.look(self.workspace_id)

    def workspace(self, change: Change) -> Workspace:
        return change.get(Workspace, self.workspace_id)

    def find(self, change: Change, kind: type[_R], id: int) -> _R:
        """A record of this workspace. Another's is not found, exactly like one that does not exist."""
        record = change.load(kind, [id]).get(id) if 0 < id <= MAX_ID else None
        if record is None or record.workspace_id != self.workspace_id or _is_gone(change, record):
            raise NotFound(f"There is no {kind.__name__.lower()} {id}.")
        return record

    def find_all(self, change: Change, kind: type[_R], ids: Collection[int]) -> list[_R]:
        change.load(kind, [id for id in ids if 0 < id <= MAX_ID])
        return [self.find(change, kind, id) for id in ids]

    def own(self, connection: Connection, kind: type[rows.R], id: int, noun: str) -> rows.R:
        """Likewise, for the records that a change does not track."""
        if (record := rows.owned(connection, kind, self.workspace_id, id)) is None:
            raise NotFound(f"There is no {noun} {id}.")
        return record


def _is_gone(change: Change, record: Channel | Slot | Target) -> bool:
    if isinstance(record, Channel):
        return record.removed
    return (record if isinstance(record, Slot) else change.get(Slot, record.slot_id)).deleted


def as_owner(app: App, name: str, workspace: str | None = None) -> Caller:
    """The instance's owner, in the workspace with this name or id; by default, the first."""
    with app.database.read() as connection:
        names = workspaces.names(connection)
    wanted = (workspace or str(min(names))).strip().casefold()
    # Ids come first, or an admin could rename a workspace to stand in for another.
    found = [id for id in names if str(id) == wanted] or [
        id for id in names if names[id].casefold() == wanted
    ]
    if not found:
        raise NotFound(f"There is no workspace called {workspace!r}.")
    return Caller(app, name, found[0], "admin", owner=True)
