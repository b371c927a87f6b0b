"""The options of a post, and what is stored for them."""

from pressrun.core.jsontypes import Json
from pressrun.platforms import options as usual
from pressrun.platforms.options import LANGUAGE, LINK_PREVIEW, Option

GATES = "app.bsky.feed.threadgate"

SENSITIVE = usual.SENSITIVE.but(first_only=True)
# A server stores any label, and the app acts on these alone.
SENSITIVE_AS = Option(
    "sensitive_as",
    "Kind of sensitive media",
    "choice",
    default="graphic-media",
    choices=(("graphic-media", "Graphic"), ("nudity", "Nudity"), ("sexual", "Suggestive"), ("porn", "Adult")),
    first_only=True,
    needs=SENSITIVE.name,
)
REPLIES_FROM = usual.REPLIES_FROM.but(
    choices=(
        ("everyone", "Everyone"),
        ("followers", "Your followers"),
        ("following", "People you follow"),
        ("mentioned", "People you mention"),
        ("nobody", "Nobody"),
    )
)
DECLARED = (LANGUAGE, REPLIES_FROM, SENSITIVE, SENSITIVE_AS, LINK_PREVIEW)

_RULES = {
    "followers": ["followerRule"],
    "following": ["followingRule"],
    "mentioned": ["mentionRule"],
    "nobody": [],
}


def fields(options: Json) -> Json:
    """Those of the post's own record."""
    sent: Json = {"langs": [language]} if (language := LANGUAGE.of(options)) else {}
    if SENSITIVE.of(options):
        values = [{"val": SENSITIVE_AS.of(options)}]
        sent["labels"] = {"$type": "com.atproto.label.defs#selfLabels", "values": values}
    return sent


def gate(options: Json, uri: str, created_at: str) -> Json | None:
    """The second record, which says who can reply to the thread. Without one, everyone can."""
    if (rules := _RULES.get(REPLIES_FROM.of(options))) is None:
        return None
    allowed = [{"$type": f"{GATES}#{rule}"} for rule in rules]
    return {"$type": GATES, "post": uri, "allow": allowed, "createdAt": created_at}
