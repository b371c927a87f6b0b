"""What a worker asks when it has been away."""

from sqlalchemy import Connection, func, select, text

from pressrun.core.time import Instant
from pressrun.store.schema.publishing import AWAITING_WORKER, targets, workers


def other_worker_seen(connection: Connection, name: str, since: Instant) -> bool:
    return bool(
        connection.scalar(select(func.count()).where(workers.c.name != name, workers.c.seen_at > since))
    )


def posts(connection: Connection, now: Instant) -> list[tuple[int, int]]:
    """Each scheduled target whose time has come, and its workspace."""
    query = select(targets.c.id, targets.c.workspace_id).where(
        text(AWAITING_WORKER), targets.c.state == "scheduled", targets.c.due_at <= now
    )
    return [
        (id, workspace_id) for id, workspace_id in connection.execute(query.order_by(targets.c.workspace_id))
    ]
