"""The options of a post on X."""

from pressrun.core.jsontypes import Json
from pressrun.core.time import DAY, MINUTE, parse_duration
from pressrun.platforms import options as usual

REPLIES_FROM = usual.REPLIES_FROM.but(
    choices=(
        ("everyone", "Everyone"),
        ("following", "People you follow"),
        ("mentioned", "People you mention"),
        ("subscribers", "Subscribers"),
        ("verified", "Verified accounts"),
    )
)
POLL = usual.POLL.but(longest=25)
POLL_DURATION = usual.POLL_DURATION.but(span=(5 * MINUTE, 7 * DAY), step=MINUTE)
DECLARED = (usual.SENSITIVE, REPLIES_FROM, POLL, POLL_DURATION)


def fields(options: Json) -> Json:
    """For a new post, and again for each edit of it."""
    sent: Json = {}
    if (who := REPLIES_FROM.of(options)) != "everyone":
        sent["reply_settings"] = "mentionedUsers" if who == "mentioned" else who
    if choices := POLL.of(options):
        minutes = parse_duration(POLL_DURATION.of(options)) // MINUTE
        sent["poll"] = {"options": choices, "duration_minutes": minutes}
    return sent
