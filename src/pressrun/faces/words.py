"""States, codes and log entries in plain words, each with the tone it is shown in."""

import re
from collections.abc import Mapping
from typing import Any

from pressrun import platforms
from pressrun.actions.views import AMENDMENTS, SlotView, TargetView
from pressrun.actions.views.activity import Action, Entry, describe_move
from pressrun.actions.withdrawing import Outcome
from pressrun.core.errors import UNDECIDED, Code
from pressrun.core.reasons import release_words
from pressrun.core.rules import parse_rules
from pressrun.wording import STATES, STATUSES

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
    "correct": ("Correcting", "planned"),
    "withdraw": ("Withdrawing", "planned"),
    "transition": ("Moved", "quiet"),
    "edit": ("Edit", "quiet"),
    "warning": ("Warning", "waiting"),
}
# Nothing is sent to one's own site, so some states and entries mean something else there.
_ON_SITE = {
    "publishing": ("Looking for its page", "planned"),
    "publish_attempt": ("Checking", "planned"),
    "publish_success": ("Served", "good"),
    "retry": ("Waiting", "waiting"),
}
# What a correction would do with a post.
CORRECTIONS = {
    "correct": ("Will be corrected", "planned"),
    "by_hand": ("Yours to correct", "waiting"),
    "after_sending": ("Corrected once its sending is settled", "planned"),
    "rewrite": ("Changed before it goes out", "planned"),
    "rename": ("Renamed in Pressrun", "planned"),
    "none": ("No change", "quiet"),
}
UPDATES = {
    "pending_review": STATUSES["pending_review"],
    "approved": ("Being added", "planned"),
    "applied": ("Done", "good"),
    "rejected": ("Rejected", "quiet"),
}
WITHDRAWAL: dict[Outcome, tuple[str, str]] = {
    "will_withdraw": ("Will be taken down", "planned"),
    "will_hand_over": ("Will be yours to remove", "waiting"),
    "will_cancel": ("Will not be sent", "quiet"),
    "under_way": ("Being withdrawn", "planned"),
    "yours": ("Yours to remove", "waiting"),
    "gone": ("Gone", "good"),
    "not_sent": ("Not sent", "quiet"),
}
ROLES = {"writer": "Writer", "editor": "Editor", "admin": "Admin"}
ROLES_HELP = (
    "A writer’s posts are always reviewed. An editor also approves, reschedules and retries. "
    "An admin also manages channels, members and settings."
)

_OF_TARGET: dict[str, str] = {name: words for name, (words, _) in STATES.items()}
_OF_SLOT: dict[str, str] = {name: words for name, (words, _) in STATUSES.items()} | {"draft": "Draft"}


def _own_words(platform: str | None) -> Mapping[str, tuple[str, str]]:
    return _ON_SITE if platform and platforms.get(platform).is_site else {}


def may_be_live(target: TargetView) -> bool:
    """Whether it waits for a person to say if it went out."""
    return target["state"] == "failed" and bool(target["error"] and target["error"]["code"] in UNDECIDED)


def _failure(code: str | None) -> tuple[str, str]:
    return CODES.get(code or "", "Failed"), "waiting" if code == Code.PUBLISH_INTERRUPTED else "bad"


def state_of(target: TargetView) -> tuple[str, str]:
    if amendment := target["amendment"]:
        return AMENDMENTS[amendment["kind"]][amendment["by_hand"]], "waiting"
    if target["state"] == "failed" and target["error"]:
        return _failure(target["error"]["code"])
    if target["paused"] and target["state"] != "pending":
        return "Paused", "waiting"
    if target["held_up"] and target["state"] != "verifying":
        return "Held up", "waiting"
    if target["expired"] and target["state"] == "manual_action_required":
        return "Too late", "bad"
    return _own_words(target["platform"]).get(target["state"], STATES[target["state"]])


def tone_of(slot: SlotView) -> str:
    by_hand = any(target["state"] == "manual_action_required" for target in slot["targets"])
    is_paused = slot["status"] in ("scheduled", "publishing") and any(
        each["paused"] for each in slot["targets"]
    )
    if is_paused or any(target["amendment"] for target in slot["targets"]):
        return "waiting"
    return "waiting" if by_hand and slot["status"] == "published" else STATUSES[slot["status"]][1]


def action_of(entry: Entry) -> tuple[str, str]:
    unsure = entry["action"] == "publish_failed" and entry["error_code"] == Code.PUBLISH_INTERRUPTED
    usual = _failure(entry["error_code"]) if unsure else ACTIONS[entry["action"]]
    return _own_words(entry["platform"]).get(entry["action"], usual)


def move(entry: Entry) -> str:
    """A logged move, with the states' plain names."""
    if not (moved := entry["move"]):
        return entry["message"]
    old, new, why = moved["old"], moved["new"], moved["why"]
    names = _OF_TARGET if entry["target_id"] else _OF_SLOT
    names = names | {name: words for name, (words, _) in _own_words(entry["platform"]).items()}
    # Unless it is withdrawn, a published slot can move on only while a manual post has yet to be made.
    left_to_post = why == "manual_action_required"
    if not entry["target_id"] and ((old == "published" and new != "withdrawn") or left_to_post):
        names = names | {"published": _OF_TARGET["manual_action_required"]}
        why = "" if left_to_post else why
    return describe_move(names[old], names[new], CODES.get(why, why))


def sentence(text: str) -> str:
    """With a capital, unless it starts with an address or a name like my_channel."""
    return text[0].upper() + text[1:] if re.match("[a-z]+:? ", text) else text


def release(rule: str) -> str:
    """A channel's release rule in words."""
    return release_words(parse_rules({"release": rule}).release)


REPEATS = {"follow_up": "follow-up", "evergreen": "evergreen repeat"}


def repeats_of(article: Mapping[str, Any]) -> str:
    """What keeps an article from being repeated, or will. Empty if nothing does."""
    barred = {
        "withdrawn": "Withdrawn",
        "gone": "Gone",
        "expired": "Expired",
        "excluded": "Kept out",
        "ended": "Past its last day",
    }
    until = f"Until {article['repeat_until']}" if article["repeat_until"] else ""
    return next((words for name, words in barred.items() if article[name]), until)
