"""What a card of the calendar says of its posts."""

from collections import Counter

from pressrun.actions.views.calendar import Card, Posts
from pressrun.core.plurals import listed
from pressrun.faces import words
from pressrun.wording import STATES, STATUSES

IN_REVIEW = "awaiting_review"
STATE_CHOICES = [
    (IN_REVIEW, STATUSES["pending_review"][0]),
    *((state, said) for state, (said, _) in STATES.items() if state != "retrying"),
]
_URGENCY = "bad", "waiting", "planned", "good", "quiet"


def _state_of(card: Card, posts: Posts) -> tuple[str, str]:
    example = posts["example"]
    if example["state"] == "pending":
        return STATUSES["pending_review"] if card["status"] == "pending_review" else ("Draft", "quiet")
    has_article = any(each["example"]["parent"] for each in card["posts"])
    if example["state"] == "waiting_on_parent" and has_article and not example["held_up"]:
        return STATES["scheduled"]
    return words.state_of(example)


def state(card: Card) -> tuple[str, str]:
    """That of its most urgent posts, with their number if the others stand differently."""
    counts = Counter[tuple[str, str]]()
    for posts in card["posts"]:
        counts[_state_of(card, posts)] += posts["count"]
    said, tone = first = min(counts, key=lambda each: _URGENCY.index(each[1]))
    return (said if len(counts) == 1 else f"{said}: {counts[first]:,} of {counts.total():,}"), tone


def most_urgent(card: Card) -> Posts:
    return min(card["posts"], key=lambda posts: _URGENCY.index(_state_of(card, posts)[1]))


def channels(card: Card, *, movable: bool = False) -> str:
    """Their names, or those of the ones that this person can move. Empty if there are none."""
    some = [posts for posts in card["posts"] if not movable or "reschedule" in posts["example"]["actions"]]
    return listed([name for posts in some for name in posts["channels"]], sum(each["count"] for each in some))
