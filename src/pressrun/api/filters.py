"""The filters that a list and its export share."""

from typing import Annotated, Any

from fastapi import Depends, Query

from pressrun.actions.views.activity import Action
from pressrun.api.times import Period
from pressrun.core.inputs import Id, Word
from pressrun.core.machines import Status

_Words = Annotated[Word, Query(description="Words, or their beginnings. A result has them all.")]


def _slots(
    period: Period, q: _Words = "", label: Word = "", channel: Word = "", status: Status | None = None
) -> dict[str, Any]:
    return {"q": q, "label": label, "channel": channel, "status": status, **period}


def _log(
    period: Period, q: _Words = "", slot: Id | None = None, channel: Word = "", action: Action | None = None
) -> dict[str, Any]:
    return {"q": q, "slot": slot, "channel": channel, "action": action, **period}


SlotFilters = Annotated[dict[str, Any], Depends(_slots)]
LogFilters = Annotated[dict[str, Any], Depends(_log)]
