"""What a change appends: log rows, ledger rows, notices and events. They commit with it or not at all.

A row of the log holds up to three entries: one of its own action, a move of its target and a move of its
slot, so a plain post writes two rows for its six entries. In a row, the target's move counts as after the
row's own entry (but before an attempt), and the slot's move as last. A new entry joins its slot's latest row
only if it would be the last there. So each slot's entries keep their order.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Literal, TypeAlias, get_args

from sqlalchemy import Connection, delete

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.store import bulk
from pressrun.store.records import Target
from pressrun.store.schema.alerts import deliveries
from pressrun.store.schema.publishing import activity, ledger, notices

Action: TypeAlias = Literal[
    "transition",
    "plan",
    "publish_attempt",
    "publish_success",
    "publish_failed",
    "retry",
    "verify",
    "correct",
    "withdraw",
    "edit",
    "warning",
]
ACTIONS: tuple[Action, ...] = get_args(Action)
Kind: TypeAlias = Literal[
    "review",
    "client",
    "manual",
    "failed",
    "missed",
    "uncertain",
    "reconnect",
    "token_expiring",
    "long_wait",
    "cancelled",
    "low_credit",
    "source",
    "warning",
]

# Each of these is about a post that shows its own state and cause, so many at once share one notice.
_COUNTED: frozenset[Kind] = frozenset({"review", "failed", "missed", "uncertain", "long_wait", "cancelled"})

_MOST_ENTRIES = 3  # in one row of the log


@dataclass(slots=True)
class _LogRow:
    workspace_id: int
    at: Instant
    actor: str
    slot_id: int | None
    target_id: int | None
    action: Action  # "transition" while it holds only moves
    message: str = ""
    step: str | None = None
    error_code: str | None = None
    response: str | None = None
    has_move: bool = False
    old_state: str | None = None
    new_state: str | None = None
    state_why: str | None = None
    old_status: str | None = None
    new_status: str | None = None
    status_why: str | None = None


@dataclass(slots=True)
class _Notice:
    workspace_id: int
    at: Instant
    kind: Kind
    message: str
    slot_id: int | None
    target_id: int | None = None
    count: int = 1
    alerted: bool = False


_LOG_COLUMNS = tuple(field.name for field in fields(_LogRow))
_NOTICE_COLUMNS = tuple(field.name for field in fields(_Notice))
_EVENT_COLUMNS = ("key", "destination_id", "kind", "notices", "count", "joined_at", "send_by", "failures")


class Journal:
    def __init__(self, now: Instant, actor: str) -> None:
        self.now = now
        self.actor = actor
        self.failed: list[Target] = []  # for the process's log, once the change has committed
        self._log: list[_LogRow] = []
        self._latest: dict[int | None, _LogRow] = {}  # each slot's last row in `_log`
        self._ledger: list[tuple[Any, ...]] = []
        self._notices: dict[tuple[Any, ...], _Notice] = {}
        self._forgotten: set[int] = set()
        self._events: list[tuple[Any, ...]] = []

    def moved(
        self, workspace_id: int, slot_id: int, target_id: int | None, old: str, new: str, why: str
    ) -> None:
        """A target's move, or without `target_id` the slot's."""
        row = self._latest.get(slot_id)
        if target_id is None:
            if not row or row.new_status:
                row = self._add(workspace_id, slot_id, None, "transition")
            row.old_status, row.new_status, row.status_why = old, new, why
        else:
            if not row or row.target_id != target_id or row.has_move or row.action == "publish_attempt":
                row = self._add(workspace_id, slot_id, target_id, "transition")
            row.old_state, row.new_state, row.state_why = old, new, why
        row.has_move = True

    def edited(self, workspace_id: int, slot_id: int | None, message: str) -> None:
        self._add(workspace_id, slot_id, None, "edit").message = message

    def log(
        self,
        action: Action,
        target: Target,
        message: str,
        step: str | None = None,
        code: str | None = None,
        response: str | None = None,
    ) -> None:
        row = self._latest.get(target.slot_id) if action == "publish_attempt" else None
        if not row or row.target_id != target.id or row.action != "transition" or row.new_status:
            row = self._add(target.workspace_id, target.slot_id, target.id, action)
        row.action, row.message, row.step, row.error_code, row.response = (
            action,
            message,
            step,
            code,
            response,
        )

    def _add(self, workspace_id: int, slot_id: int | None, target_id: int | None, action: Action) -> _LogRow:
        row = self._latest[slot_id] = _LogRow(workspace_id, self.now, self.actor, slot_id, target_id, action)
        self._log.append(row)
        return row

    def credit(self, workspace_id: int, amount: int, target_id: int | None = None) -> None:
        self._ledger.append((workspace_id, self.now, self.actor, amount, target_id))

    def notify(self, workspace_id: int, kind: Kind, message: str, slot_id: int | None = None) -> None:
        """Tell a person. A warning is also logged, because notices are deleted after a while."""
        key = (workspace_id, kind) if kind in _COUNTED else (workspace_id, kind, message, slot_id)
        if key not in self._notices:
            self._notices[key] = _Notice(workspace_id, self.now, kind, message, slot_id)
            if kind == "warning":
                self._add(workspace_id, slot_id, None, kind).message = message
        elif kind in _COUNTED:
            self._notices[key].count += 1

    def remind(self, target: Target, at: Instant, message: str) -> None:
        """A notice for a manual post's suggested time."""
        self._notices[target.id,] = _Notice(
            target.workspace_id, at, "manual", message, target.slot_id, target.id
        )

    def forget(self, target: Target) -> None:
        """Drop the target's reminder, unless it has been sent."""
        self._notices.pop((target.id,), None)
        self._forgotten.add(target.id)

    def event(self, destination_ids: Iterable[int], type: str, key: str, data: Json) -> None:
        self._events += [(key, id, type, [data], 1, self.now, self.now, 0) for id in destination_ids]

    def write(self, connection: Connection) -> None:
        rows = list(map(attrgetter(*_LOG_COLUMNS), self._log))
        # The rows' ids leave room for each entry to have one.
        bulk.insert(connection, activity, _LOG_COLUMNS, rows, id_step=_MOST_ENTRIES)
        bulk.insert(connection, ledger, ("workspace_id", "at", "actor", "amount", "target_id"), self._ledger)
        if self._forgotten:
            unsent = bulk.among(notices.c.target_id, self._forgotten), ~notices.c.alerted
            connection.execute(delete(notices).where(*unsent))
        for notice in self._notices.values():
            if notice.count > 1:
                notice.message += f" ({notice.count - 1:,} more like this.)"
        rows = list(map(attrgetter(*_NOTICE_COLUMNS), self._notices.values()))
        bulk.insert(connection, notices, _NOTICE_COLUMNS, rows)
        bulk.insert(connection, deliveries, _EVENT_COLUMNS, self._events)
        for collected in (
            self._log,
            self._latest,
            self._ledger,
            self._notices,
            self._forgotten,
            self._events,
        ):
            collected.clear()
