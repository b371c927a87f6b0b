"""Credits in a metered workspace: reserved before the call, then charged or given back."""

from functools import partial

from pressrun.store import credits as stored
from pressrun.store.change import Change
from pressrun.store.records import Channel, Target, Workspace

LOW = 10
_WANTING = "wanting credit"


def _costs(change: Change, target: Target) -> bool:
    """An article on one's own site is free, since nothing is sent."""
    is_metered = change.get(Workspace, target.workspace_id).metered
    return is_metered and not (target.parent and change.get(Channel, target.channel_id).adapter.is_site)


def is_available(change: Change, target: Target) -> bool:
    workspace = change.get(Workspace, target.workspace_id)
    return target.reserved or not _costs(change, target) or workspace.balance > workspace.reserved


def is_free(channel: Channel) -> bool:
    return stored.is_free(channel.platform, channel.settings)


def _wanting(change: Change, workspace: Workspace) -> int:
    return change.once((_WANTING, workspace.id), partial(stored.wanting, change.connection, workspace.id))


def give_way(change: Change, target: Target) -> None:
    """A scheduled post leaves its credit to those that this change asks about next."""
    workspace = change.get(Workspace, target.workspace_id)
    change.revise((_WANTING, workspace.id), _wanting(change, workspace) - 1)


def spare(change: Change, workspace: Workspace) -> int:
    """At least so many credits are left once every scheduled post has had one."""
    return workspace.balance - _wanting(change, workspace)


def promised(change: Change, workspace: Workspace, apart_from: int) -> int:
    """How many scheduled posts of other slots need a credit, and have none reserved yet."""
    own = stored.wanting_in_slot(change.connection, apart_from)
    reserved = workspace.reserved - sum(target.reserved for target in change.family(apart_from))
    for_free = partial(stored.scheduled_for_free, change.connection, workspace.id)
    free = change.once(("scheduled for free", workspace.id), for_free)
    free -= sum(is_free(each) and not own[id] for id, each in change.load(Channel, own).items())
    count = _wanting(change, workspace) - len(own) - reserved - free
    return max(count, 0)  # posts may have gone out since a look read its workspace


def reserve(change: Change, target: Target) -> None:
    workspace = change.get(Workspace, target.workspace_id)
    if _costs(change, target) and not target.reserved:
        change.edit(workspace, reserved=workspace.reserved + 1)
        change.edit(target, reserved=True)


def release(change: Change, target: Target) -> None:
    if target.reserved:
        workspace = change.get(Workspace, target.workspace_id)
        change.edit(workspace, reserved=workspace.reserved - 1)
        change.edit(target, reserved=False)


def charge(change: Change, target: Target) -> None:
    """One credit. A post that is confirmed after its credit was given back is free if none is left."""
    workspace = change.get(Workspace, target.workspace_id)
    if not (_costs(change, target) and workspace.balance > workspace.reserved - target.reserved):
        release(change, target)
    else:
        change.edit(workspace, balance=workspace.balance - 1, reserved=workspace.reserved - target.reserved)
        change.edit(target, reserved=False)
        change.journal.credit(workspace.id, -1, target.id)
        if workspace.balance == LOW:
            change.journal.notify(workspace.id, "low_credit", f"Only {LOW} credits are left.")
