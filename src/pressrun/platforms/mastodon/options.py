"""The options of a status: what is sent for them, and what comes back."""

from contextlib import suppress

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.languages import parse_language
from pressrun.core.time import MINUTE, SECOND, parse_duration
from pressrun.platforms import options as usual
from pressrun.platforms.options import LANGUAGE, POLL_MULTIPLE, SENSITIVE, WARNING, Option

VISIBILITY = usual.VISIBILITY.but(
    choices=(("public", "Public"), ("unlisted", "Unlisted"), ("private", "Followers only"))
)
POLL = usual.POLL.but(longest=50)
POLL_DURATION = usual.POLL_DURATION.but(span=(5 * MINUTE, 2_629_746 * SECOND))
DECLARED = (WARNING, SENSITIVE, LANGUAGE, VISIBILITY, POLL, POLL_DURATION, POLL_MULTIPLE)

# A server takes no other tag with a region or a script, and would quietly use the account's language.
_VARIETIES = ("zh-CN", "zh-HK", "zh-TW")
_POLL_LIMITS = ("max_options", "max_characters_per_option", "min_expiration", "max_expiration")


def stated_limits(polls: object) -> Json:
    """For the account's facts, from the server's `configuration.polls`."""
    limits = [polls.get(name) for name in _POLL_LIMITS] if isinstance(polls, dict) else [None]
    return {"polls": limits} if all(isinstance(limit, int) and limit > 0 for limit in limits) else {}


def with_limits(limits: list[int]) -> list[Option]:
    most, longest, shortest_open, longest_open = limits
    own = {
        POLL: POLL.but(most=most, longest=longest),
        POLL_DURATION: POLL_DURATION.but(span=(shortest_open * SECOND, longest_open * SECOND)),
    }
    return [own.get(option, option) for option in DECLARED]


def language_of(account: Json) -> str:
    """The language for posts that its owner has chosen, if any."""
    with suppress(BadInput, KeyError, TypeError, AttributeError):
        return parse_language(account["source"]["language"])
    return ""


def fields(options: Json) -> Json:
    sent: Json = {"visibility": VISIBILITY.of(options)}
    if warning := WARNING.of(options):
        sent["spoiler_text"] = warning
    # Where these two are left out, the account's own settings hold.
    if SENSITIVE.name in options:
        sent["sensitive"] = SENSITIVE.of(options)
    if language := LANGUAGE.of(options):
        sent["language"] = language if language in _VARIETIES else language.partition("-")[0]
    if choices := POLL.of(options):
        sent["poll"] = {
            "options": choices,
            "expires_in": parse_duration(POLL_DURATION.of(options)) // SECOND,
            "multiple": POLL_MULTIPLE.of(options),
        }
    return sent


def shown(status: Json, *, is_snac: bool) -> Json:
    """The options by which a look-up tells two posts with the same words apart."""
    # snac keeps a post unlisted, but calls it public.
    options: Json = (
        {VISIBILITY.name: status["visibility"]} if status.get("visibility") and not is_snac else {}
    )
    if "spoiler_text" in status and not status.get("edited_at"):
        options[WARNING.name] = str(status["spoiler_text"] or "").strip()
    return options


def dropped(options: Json, status: Json) -> str | None:
    """A warning for a person, since a server that lacks an option answers as if all were well."""
    echoes = (WARNING, "spoiler_text"), (POLL, "poll")
    lost = [option.label.lower() for option, name in echoes if option.of(options) and not status.get(name)]
    return f"The server posted it without its {' and its '.join(lost)}." if lost else None
