"""Who may do what in a workspace. Actions, pages and buttons each name a permission, and never a role.

`permissions.py` says which permission an action on a slot or a target takes, since that depends on its state.
"""

from typing import Literal, TypeAlias, get_args

from pressrun.core.roles import ROLES, Role

_OfWriters: TypeAlias = Literal["write"]  # and read, upload, import and post by hand
_OfEditors: TypeAlias = Literal[
    "review",  # approve and reject, and schedule without a review
    "manage posts",  # change approved work, discard others' drafts, retry, skip and reschedule
    "manage articles",  # import an archive, and keep an article out of repeats
    "pause",
    "delete uploads",
    "check feeds",
    "run the autopilot",
]
_OfAdmins: TypeAlias = Literal[
    "change settings",
    "manage channels",
    "manage feeds",
    "set up the autopilot",
    "manage members",
    "manage keys",
    "manage client links",
    "manage alerts",
]
Permission: TypeAlias = _OfWriters | _OfEditors | _OfAdmins

LEAST_ROLE: dict[Permission, Role] = {
    permission: role
    for role, permissions in zip(ROLES, (_OfWriters, _OfEditors, _OfAdmins), strict=True)
    for permission in get_args(permissions)
}
