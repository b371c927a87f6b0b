"""What a change appends: log rows, ledger rows and notices. They commit with it or not at all."""

from typing import Any, Literal, TypeAlias

from sqlalchemy import Connection, delete

from pressrun.core.time import Instant
from pressrun.store import bulk
from pressrun.store.records import Target
from pressrun.store.schema.publishing import activity, ledger, notices

Action: TypeAlias = Literal[
    "transition",
    "plan",
    "publish_attempt",
    "publish_success",
    "publish_failed",
    "retry",
    "verify",
    "edit",
    "warning",
]
Kind: TypeAlias = Literal[
    "review",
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

_LOGGED = ("workspace_id", "at", "actor", "action", "slot_id", "target_id", "message")
_DETAILS = ("step", "error_code", "response")
_NO_DETAILS = (None, None, None)
_NOTICE = ("workspace_id", "at", "kind", "message", "count", "slot_id", "target_id", "alerted")


class Journal:
    def __init__(self, now: Instant, actor: str) -> None:
        self.now = now
        self.actor = actor
        self.failed: list[Target] = []  # for the process's log, once the change has committed
        self._log: list[tuple[Any, ...]] = []
        self._ledger: list[tuple[Any, ...]] = []
        self._notices: dict[tuple[Any, ...], list[Any]] = {}
        self._forgotten: set[int] = set()

    def moved(
        self, workspace_id: int, slot_id: int, target_id: int | None, old: str, new: str, why: str
    ) -> None:
        message = f"{old} → {new}: {why}" if why else f"{old} → {new}"
        self._log.append(
            (workspace_id, self.now, self.actor, "transition", slot_id, target_id, message, *_NO_DETAILS)
        )

    def edited(self, workspace_id: int, slot_id: int | None, message: str) -> None:
        self._log.append((workspace_id, self.now, self.actor, "edit", slot_id, None, message, *_NO_DETAILS))

    def log(
        self,
        action: Action,
        target: Target,
        message: str,
        step: str | None = None,
        code: str | None = None,
        response: str | None = None,
    ) -> None:
        head = (target.workspace_id, self.now, self.actor, action, target.slot_id, target.id)
        self._log.append((*head, message, step, code, response))

    def credit(self, workspace_id: int, amount: int, target_id: int | None = None) -> None:
        self._ledger.append((workspace_id, self.now, self.actor, amount, target_id))

    def notify(self, workspace_id: int, kind: Kind, message: str, slot_id: int | None = None) -> None:
        """Tell a person. A warning is also logged, because notices are deleted after a while."""
        notice = [workspace_id, self.now, kind, message, 1, slot_id, None, False]
        key = (workspace_id, kind) if kind in _COUNTED else (workspace_id, kind, message, slot_id)
        if key not in self._notices:
            self._notices[key] = notice
            if kind == "warning":
                self._log.append(
                    (workspace_id, self.now, self.actor, kind, slot_id, None, message, *_NO_DETAILS)
                )
        elif kind in _COUNTED:
            self._notices[key][4] += 1

    def remind(self, target: Target, at: Instant, message: str) -> None:
        """A notice for a manual post's suggested time."""
        self._notices[target.id,] = [
            target.workspace_id,
            at,
            "manual",
            message,
            1,
            target.slot_id,
            target.id,
            False,
        ]

    def forget(self, target: Target) -> None:
        """Drop the target's reminder, unless it has been sent."""
        self._notices.pop((target.id,), None)
        self._forgotten.add(target.id)

    def write(self, connection: Connection) -> None:
        bulk.insert(connection, activity, _LOGGED + _DETAILS, self._log)
        bulk.insert(connection, ledger, ("workspace_id", "at", "actor", "amount", "target_id"), self._ledger)
        if self._forgotten:
            unsent = bulk.among(notices.c.target_id, self._forgotten), ~notices.c.alerted
            connection.execute(delete(notices).where(*unsent))
        for notice in self._notices.values():
            if notice[4] > 1:
                notice[3] += f" ({notice[4] - 1:,} more like this.)"
        bulk.insert(connection, notices, _NOTICE, list(self._notices.values()))
        for collected in (self._log, self._ledger, self._notices, self._forgotten):
            collected.clear()
