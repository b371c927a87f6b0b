"""Who may do what with a slot and its targets. Actions refuse by these tables, and buttons show by them."""

from collections.abc import Set
from typing import NamedTuple

from pressrun.actions.caller import Caller, Role
from pressrun.core.errors import Forbidden
from pressrun.core.machines import IN_FLIGHT, SLOT, TARGET, UNSTARTED, State, is_over
from pressrun.core.time import Instant
from pressrun.store.records import Slot, Target


class Roles(NamedTuple):
    """The least role that an action takes, by whose work the slot is."""

    own: Role  # the caller made it, it is not approved, and nothing of it has gone out
    shared: Role  # any other slot that is not approved
    approved: Role  # also once it has been published, has failed or was cancelled


# Nothing in the last column is open to a writer, so no step of theirs can take a slot out of that column.
SLOT_ROLES = {
    "edit": Roles("writer", "writer", "editor"),
    "submit": Roles("writer", "writer", "editor"),
    "approve": Roles("editor", "editor", "editor"),
    "reject": Roles("editor", "editor", "editor"),
    "retry": Roles("editor", "editor", "editor"),
    "redraft": Roles("writer", "writer", "editor"),
    "cancel": Roles("writer", "editor", "editor"),
    "delete": Roles("writer", "editor", "editor"),
}


class TargetRoles(NamedTuple):
    """The least role that an action takes, by who sends the post."""

    by_hand: Role  # it has been handed to a person to post
    other: Role


TARGET_ROLES = {
    "retry": TargetRoles("editor", "editor"),
    "confirm": TargetRoles("writer", "editor"),
    "reschedule": TargetRoles("editor", "editor"),
    "cancel": TargetRoles("editor", "editor"),
}


def _slot_role(caller: Caller, action: str, slot: Slot, states: Set[State]) -> Role:
    roles = SLOT_ROLES[action]
    if slot.approved_at is not None:
        return roles.approved
    return (
        roles.own if slot.created_by == caller.name and states <= {"pending", "cancelled"} else roles.shared
    )


def _target_role(action: str, target: Target) -> Role:
    roles = TARGET_ROLES[action]
    return roles.by_hand if target.state == "manual_action_required" else roles.other


def require_for_slot(caller: Caller, action: str, slot: Slot, family: list[Target]) -> None:
    role = _slot_role(caller, action, slot, {target.state for target in family})
    if not caller.may(role) and caller.may(SLOT_ROLES[action].own):
        if slot.approved_at is not None:
            why = "has been approved"
        else:
            why = "has partly gone out" if slot.created_by == caller.name else "is someone else's"
        raise Forbidden(f"Slot {slot.id} {why}, so only an {role} may {action} it.")
    caller.require(role)


def require_for_target(caller: Caller, action: str, target: Target) -> None:
    caller.require(_target_role(action, target))


def has_expired(slot: Slot, now: Instant) -> bool:
    return slot.expires_at is not None and slot.expires_at < now


def slot_actions(caller: Caller, slot: Slot, states: Set[State], *, retryable: bool) -> list[str]:
    """What the caller can do with the slot now.

    `states` are those of its targets. It is `retryable` if one of them has failed and is surely not live.
    """
    status, resting, sending = slot.status, not states & IN_FLIGHT, "publishing" in states
    changeable, expired = not is_over(status, states), has_expired(slot, caller.app.clock.now())
    possible = {
        "edit": resting and changeable and status != "cancelled",
        "submit": status == "draft",
        "approve": status == "pending_review" and not expired,
        "reject": status == "pending_review",
        "retry": retryable and not expired,
        "redraft": resting and changeable and SLOT.allows(status, "draft"),
        "cancel": not sending and changeable and SLOT.allows(status, "cancelled"),
        "delete": not sending,
    }
    return [
        action
        for action in SLOT_ROLES
        if possible[action] and caller.may(_slot_role(caller, action, slot, states))
    ]


def target_actions(caller: Caller, target: Target, *, expired: bool = False) -> list[str]:
    """What the caller can do with the target now, if its slot has or has not `expired`."""
    state = target.state
    if state in IN_FLIGHT:
        return ["cancel"] if state == "verifying" and caller.may(_target_role("cancel", target)) else []
    possible = {
        "retry": state == "failed" and not expired,
        "confirm": TARGET.allows(state, "published"),
        "reschedule": state in UNSTARTED,
        "cancel": TARGET.allows(state, "cancelled"),
    }
    return [
        action for action in TARGET_ROLES if possible[action] and caller.may(_target_role(action, target))
    ]
