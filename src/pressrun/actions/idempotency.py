"""Making a request that arrives twice take effect once."""

import hashlib
from collections.abc import Callable, Sequence

from sqlalchemy import delete, insert, select

from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import SlotIn
from pressrun.core.time import MINUTE
from pressrun.store import bulk
from pressrun.store.change import Change
from pressrun.store.records import Slot
from pressrun.store.schema.publishing import idempotency_keys as keys

REPEAT_WITHIN = 10 * MINUTE


def once(
    change: Change,
    workspace_id: int,
    key: str | None,
    request: Callable[[], str],
    do: Callable[[], list[int]],
) -> list[int]:
    """The ids that `do` made, now or the first time. The workspace's lock makes a twin wait its turn."""
    if not key:
        return do()
    if len(key) > 255 or not key.isprintable():
        raise BadInput("An idempotency key is at most 255 printable characters.")
    digest = hashlib.sha256(request().encode()).hexdigest()
    earlier = change.connection.execute(
        select(keys.c.request, keys.c.result).where(keys.c.workspace_id == workspace_id, keys.c.key == key)
    ).first()
    if earlier is None:
        ids = do()
        row = {"workspace_id": workspace_id, "key": key, "request": digest, "result": ids, "at": change.now}
        change.connection.execute(insert(keys).values(row))
        return ids
    if earlier.request != digest:
        raise BadInput("This idempotency key was used for a different request.", "IDEMPOTENCY_KEY_REUSED")
    return list(earlier.result)


class RecentSlots:
    """Catches a slot that is asked for again without a key, because the first reply was lost.

    Each slot is noted among the keys by a digest of its request. The tab keeps that apart from people's keys.
    """

    def __init__(self, change: Change, workspace_id: int, bodies: Sequence[SlotIn]) -> None:
        self._change, self._workspace_id = change, workspace_id
        self._keys = ["\t" + hashlib.sha256(body.model_dump_json().encode()).hexdigest() for body in bodies]
        self._alike = keys.c.workspace_id == workspace_id, keys.c.key.in_(self._keys)
        found = change.connection.execute(select(keys.c.key, keys.c.result, keys.c.at).where(*self._alike))
        self._earlier = {row.key: row for row in found.all()}

    def refuse_repeat(self, position: int) -> None:
        row = self._earlier.get(self._keys[position])
        if row is None or row.at < self._change.now - REPEAT_WITHIN:
            return
        for slot in self._change.load(Slot, row.result).values():
            if slot.status != "cancelled" and not slot.deleted:
                raise Conflict(
                    f"The same was saved in the last 10 minutes, as slot {slot.id}. To make a second one, "
                    "send an Idempotency-Key of its own, or add --new.",
                    "DUPLICATE",
                )

    def note(self, slot_ids: Sequence[int]) -> None:
        """`slot_ids` are in the order of the bodies."""
        connection, made = self._change.connection, dict(zip(self._keys, slot_ids, strict=True))
        if self._earlier:
            connection.execute(delete(keys).where(*self._alike))
        rows = [(self._workspace_id, key, "", [id], self._change.now) for key, id in made.items()]
        bulk.insert(connection, keys, ("workspace_id", "key", "request", "result", "at"), rows)
