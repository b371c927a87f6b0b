"""Targets, one at a time and in bulk."""

from typing import Annotated

from pydantic import Field

from pressrun.actions import paging, resuming, targets
from pressrun.actions.paging import Page
from pressrun.actions.targets import MAX_REPLAY, Replay
from pressrun.actions.views import TargetView, find
from pressrun.api import routing
from pressrun.api.routing import Acting, Cursor, Id, Limit
from pressrun.api.times import Period
from pressrun.core import inputs
from pressrun.core.errors import Code
from pressrun.core.inputs import ConfirmationIn, Input, Name, Word
from pressrun.core.machines import State

router = routing.router("Targets")


class RescheduleIn(Input):
    scheduled_at: Word = Field(description='RFC 3339, a time in the workspace\'s zone, "now" or "queue".')


class ReplayIn(Input):
    code: Code | None = None
    channel: Name | None = None
    within: Name | None = Field(None, description="Only those that were due this recently, such as 2d.")
    ids: Annotated[list[inputs.Id], Field(max_length=MAX_REPLAY)] | None = None
    confirm: bool = Field(False, description="Without it, nothing is sent.")


@router.get("/targets")
def search(
    caller: Acting,
    period: Period,
    state: State | None = None,
    channel: str | None = None,
    code: Code | None = None,
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Page[TargetView]:
    """In the order of `post_at`. `code=DEAD_LETTER` gives the dead-letter queue."""
    return find.targets(caller, state=state, channel=channel, code=code, **period, cursor=cursor, limit=limit)


@router.post("/targets/replay")
def replay(caller: Acting, body: ReplayIn | None = None) -> Replay:
    """Retry failed targets. Without `confirm`, only shows what would go out."""
    return targets.replay(caller, **(body.model_dump() if body else {}))


@router.get("/targets/backlog")
def backlog(caller: Acting, channel: Name | None = None) -> resuming.Backlog:
    """What would go out if the workspace, or this channel, were resumed now."""
    return resuming.backlog(caller, channel)


@router.get("/targets/{id}")
def get(caller: Acting, id: Id) -> TargetView:
    return find.target(caller, id)


@router.post("/targets/{id}/retry")
def retry(caller: Acting, id: Id) -> TargetView:
    """It is looked up first if it may be out. Where that cannot tell, this says to send it all the same."""
    return targets.retry(caller, id)


@router.post("/targets/{id}/confirm")
def confirm(caller: Acting, id: Id, body: ConfirmationIn | None = None) -> TargetView:
    """It is live: a manual post is done, or a failed one did go out."""
    return targets.confirm(caller, id, body.url if body else None)


@router.post("/targets/{id}/cancel")
def cancel(caller: Acting, id: Id) -> TargetView:
    return targets.cancel(caller, id)


@router.post("/targets/{id}/reschedule")
def reschedule(caller: Acting, id: Id, body: RescheduleIn) -> TargetView:
    """The approval stands, and the channel's rules still apply."""
    return targets.reschedule(caller, id, body.scheduled_at)
