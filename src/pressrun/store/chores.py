"""The chores' schedule: one row for each kind of chore and each thing it is done for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Connection, Select, Table, bindparam, delete, exists, func, select, update

from pressrun.core.time import Instant
from pressrun.store import rows
from pressrun.store.bulk import among
from pressrun.store.schema.chores import chores
from pressrun.store.schema.publishing import workspaces


class Key(NamedTuple):
    kind: str
    subject: int = 0
    workspace_id: int | None = None


@dataclass(frozen=True)
class State:
    table: ClassVar[Table] = chores
    kind: str
    subject: int
    due_at: Instant
    failures: int
    run: int | None


_PAUSED = exists().where(workspaces.c.id == chores.c.workspace_id, workspaces.c.paused)
_IS_DUE = chores.c.due_at <= bindparam("now")
_FIRST_DUE = (
    select(chores.c.kind, chores.c.subject, chores.c.workspace_id)
    .where(chores.c.kind == bindparam("kind"), _IS_DUE)
    .order_by(chores.c.due_at)
    .limit(1)
)


def schedule(connection: Connection, key: Key, at: Instant) -> None:
    """Start afresh at this time, whatever failed before and whatever a run in progress comes to."""
    rows.upsert(connection, chores, **key._asdict(), due_at=at, failures=0, run=None)


def stop(connection: Connection, kind: str, *subjects: int) -> None:
    connection.execute(delete(chores).where(chores.c.kind == kind, among(chores.c.subject, subjects)))


def state(connection: Connection, kind: str, subject: int, *, lock: bool = False) -> State | None:
    query = rows.selecting(State).filter_by(kind=kind, subject=subject)
    row = connection.execute(query.with_for_update() if lock else query).first()
    return None if row is None else State(*row)


def move(
    connection: Connection, chore: State, due_at: Instant, failures: int, run: int | None = None
) -> None:
    this = update(chores).filter_by(kind=chore.kind, subject=chore.subject)
    connection.execute(this.values(due_at=due_at, failures=failures, run=run))


@cache
def _any_due(kinds: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    return select(*(exists().where(chores.c.kind == kind, _IS_DUE) for kind in kinds))


def kinds_due(connection: Connection, kinds: tuple[str, ...], now: Instant) -> list[str]:
    """In one statement, since every worker keeps asking, and mostly there is none."""
    answers = connection.execute(_any_due(kinds), {"now": now}).one()
    return [kind for kind, is_due in zip(kinds, answers, strict=True) if is_due]


def first_due(
    connection: Connection,
    kind: str,
    now: Instant,
    *,
    not_subjects: Iterable[int],
    not_workspaces: Iterable[int],
    unless_paused: bool,
) -> Key | None:
    """The one of this kind that has been due the longest."""
    query = _FIRST_DUE.where(~_PAUSED) if unless_paused else _FIRST_DUE
    if subjects := list(not_subjects):
        workspace = func.coalesce(chores.c.workspace_id, 0)
        query = query.where(chores.c.subject.not_in(subjects), workspace.not_in(list(not_workspaces)))
    row = connection.execute(query, {"kind": kind, "now": now}).first()
    return None if row is None else Key(*row)
