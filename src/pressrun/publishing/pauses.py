"""A channel is paused by itself or with its workspace, and the two hold its posts in the same way."""

from pressrun.store.change import Change
from pressrun.store.records import Channel, Workspace


def is_paused(change: Change, channel: Channel) -> bool:
    return channel.paused or change.get(Workspace, channel.workspace_id).paused
