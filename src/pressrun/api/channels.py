"""Channels. Credentials go in and never come out."""

from typing import Annotated

from fastapi import Path, Query

from pressrun.actions import channels, paging, queues, resuming
from pressrun.actions.channels import TestedView
from pressrun.actions.paging import Page
from pressrun.actions.targets import Outgoing
from pressrun.actions.views import find
from pressrun.actions.views.channels import ChannelView
from pressrun.api import routing
from pressrun.api.routing import Acting, Cursor, Limit
from pressrun.core.inputs import ChannelIn

router = routing.router("Channels")

NameOrId = Annotated[str, Path(max_length=100, description="Its name, or else its id.")]


@router.get("/channels")
def search(caller: Acting, cursor: Cursor = None, limit: Limit = paging.USUAL) -> Page[ChannelView]:
    return find.channels(caller, cursor=cursor, limit=limit)


@router.post("/channels", status_code=201)
def create(caller: Acting, body: ChannelIn) -> ChannelView:
    """Saving tests the credentials."""
    return channels.create(caller, body)


@router.get("/channels/{name}")
def get(caller: Acting, name: NameOrId) -> ChannelView:
    return find.channel(caller, name)


@router.patch("/channels/{name}")
def edit(caller: Acting, name: NameOrId, body: ChannelIn) -> ChannelView:
    """New credentials reconnect the channel, which releases the posts it held."""
    return channels.edit(caller, name, body)


@router.delete("/channels/{name}", status_code=204)
def remove(caller: Acting, name: NameOrId) -> None:
    """Its unsent posts are cancelled, with a notice."""
    channels.remove(caller, name)


@router.post("/channels/{name}/test")
def test(caller: Acting, name: NameOrId) -> TestedView:
    """Try the stored credentials, without posting. A webhook's receiver is sent a test event."""
    return channels.test(caller, name)


@router.post("/channels/{name}/pause")
def pause(caller: Acting, name: NameOrId) -> ChannelView:
    """Nothing goes out on it until it is resumed. Withdrawals and look-ups go on."""
    return resuming.set_paused(caller, name, True)


@router.post("/channels/{name}/resume")
def resume(caller: Acting, name: NameOrId) -> ChannelView:
    """`GET /content/targets/backlog?channel=` shows first what this would send."""
    return resuming.set_paused(caller, name, False)


@router.get("/channels/{name}/queue")
def queue(
    caller: Acting, name: NameOrId, skip: Annotated[int, Query(ge=0)] = 0, limit: Limit = paging.USUAL
) -> Outgoing:
    """The targets that take its posting times, in their order."""
    return queues.get(caller, name, skip=skip, limit=limit)


@router.post("/channels/{name}/queue")
def reorder(caller: Acting, name: NameOrId, body: queues.OrderIn) -> Outgoing:
    """Move targets within the queue. The others keep their order, and every approval stands."""
    return queues.reorder(caller, name, body)
