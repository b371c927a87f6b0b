"""What the composer tells a person who is still writing, apart from the preview."""

from pressrun.actions.caller import Caller
from pressrun.store import idempotency_keys


def saved_with(caller: Caller, key: str) -> int | None:
    """The slot that a form with this idempotency key has saved, though its reply may have been lost."""
    if not key.isprintable():
        return None
    with caller.app.database.read() as connection:
        use = idempotency_keys.uses(connection, caller.workspace_id, [key]).get(key)
    return use.result[0] if use and use.result else None
