"""States, codes and log entries in plain words, each with the tone it is shown in."""

import re

from pressrun.actions.views import TargetView
from pressrun.core.errors import Code
from pressrun.core.machines import State, Status
from pressrun.core.reasons import release_words
from pressrun.core.rules import parse_rules
from pressrun.store.journal import Action

STATES: dict[State, tuple[str, str]] = {
    "pending": ("Not scheduled yet", "quiet"),
    "waiting_on_parent": ("Waiting for the article", "planned"),
    "scheduled": ("Scheduled", "planned"),
    "publishing": ("Going out", "planned"),
    "verifying": ("Being checked", "waiting"),
    "retrying": ("Trying again", "waiting"),
    "manual_action_required": ("Left for you", "waiting"),
    "published": ("Live", "good"),
    "failed": ("Failed", "bad"),
    "cancelled": ("Cancelled", "quiet"),
}
STATUSES: dict[Status, tuple[str, str]] = {
    "draft": ("Drafts", "quiet"),
    "pending_review": ("In review", "waiting"),
    "scheduled": ("Scheduled", "planned"),
    "publishing": ("Under way", "planned"),
    "published": ("Published", "good"),
    "partially_failed": ("Partly failed", "bad"),
    "failed": ("Failed", "bad"),
    "cancelled": ("Cancelled", "quiet"),
}
CODES: dict[str, str] = {
    Code.DEAD_LETTER: "Out of retries",
    Code.PUBLISH_INTERRUPTED: "May be live",
    Code.MISSED: "Missed its time",
    Code.INVALID_TOKEN: "Not connected",
    Code.PERMISSION_DENIED: "Not permitted",
    Code.CONTENT_REJECTED: "Refused",
    Code.PREFLIGHT_FAILED: "Does not fit",
    Code.INSUFFICIENT_CREDITS: "No credit",
    Code.ARTICLE_GONE: "Article gone",
    Code.REMOTE_CHANGED: "Changed on the blog",
}
ACTIONS: dict[Action, tuple[str, str]] = {
    "plan": ("Delayed", "waiting"),
    "publish_attempt": ("Sending", "planned"),
    "publish_success": ("Published", "good"),
    "publish_failed": ("Failed", "bad"),
    "retry": ("Retry", "waiting"),
    "verify": ("Look-up", "waiting"),
    "transition": ("Moved", "quiet"),
    "edit": ("Edit", "quiet"),
    "warning": ("Warning", "waiting"),
}
ROLES = {"writer": "Writer", "editor": "Editor", "admin": "Admin"}
ROLES_HELP = (
    "A writer’s posts are always reviewed. An editor also approves, reschedules and retries. "
    "An admin also manages channels, members and settings."
)

_MOVE = re.compile(r"([a-z_]+) → ([a-z_]+)(?:: (.*))?", re.DOTALL)
_MOVED = {name: words for name, (words, _) in (STATUSES | STATES).items()} | {"draft": "Draft"}


def state_of(target: TargetView) -> tuple[str, str]:
    if target["state"] == "failed" and target["error"]:
        code = target["error"]["code"]
        return CODES.get(code, "Failed"), "waiting" if code == Code.PUBLISH_INTERRUPTED else "bad"
    if target["state"] == "scheduled" and target["held_up"]:
        return "Held up", "waiting"
    return STATES[target["state"]]


def move(message: str) -> str:
    """A logged move, with the states' plain names."""
    if not (match := _MOVE.fullmatch(message)):
        return message
    old, new, why = match.groups()
    return f"{_MOVED.get(old, old)} → {_MOVED.get(new, new)}" + (f": {CODES.get(why, why)}" if why else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    """With a capital, unless it starts with an address or a name like my_channel."""
    return text[0].upper() + text[1:] if re.match("[a-z]+:? ", text) else text


def release(rule: str) -> str:
    """A channel's release rule in words."""
    return release_words(parse_rules({"release": rule}).release)
