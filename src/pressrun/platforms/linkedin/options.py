"""The options of a post on LinkedIn. Its comments have none."""

from pressrun.core.jsontypes import Json
from pressrun.platforms import options as usual
from pressrun.platforms.post import Post

_DURATIONS = {"1d": "ONE_DAY", "3d": "THREE_DAYS", "7d": "SEVEN_DAYS", "14d": "FOURTEEN_DAYS"}

VISIBILITY = usual.VISIBILITY.but(
    choices=(("public", "Public"), ("logged_in", "LinkedIn members"), ("connections", "Connections only")),
    first_only=True,
)
POLL = usual.POLL.but(longest=30)
POLL_DURATION = usual.POLL_DURATION.but(
    kind="choice", help="", choices=(("1d", "1 day"), ("3d", "3 days"), ("7d", "7 days"), ("14d", "14 days"))
)
DECLARED = (VISIBILITY, usual.LINK_PREVIEW.but(first_only=True), POLL, POLL_DURATION)


def poll_of(post: Post) -> Json | None:
    if not (choices := POLL.of(post.options)):
        return None
    return {
        "question": post.text,
        "options": [{"text": choice} for choice in choices],
        "settings": {"duration": _DURATIONS[POLL_DURATION.of(post.options)]},
    }
