"""Messages use the API's words. Pages and alerts say "post" for a slot or a target, and a field's label."""

import re
from collections.abc import Collection
from functools import cache

from pressrun import platforms
from pressrun.core.machines import State, Status

# Each with the tone that it is shown in.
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
    "withdrawn": ("Withdrawn", "quiet"),
}
STATUSES: dict[Status, tuple[str, str]] = {
    "draft": ("Drafts", "quiet"),
    "pending_review": ("Awaiting review", "waiting"),
    "scheduled": ("Scheduled", "planned"),
    "publishing": ("Under way", "planned"),
    "published": ("Published", "good"),
    "partially_failed": ("Partly failed", "bad"),
    "failed": ("Failed", "bad"),
    "cancelled": ("Cancelled", "quiet"),
    "withdrawn": ("Withdrawn", "quiet"),
}

_LABELS = {
    # The composer.
    "article": "Article",
    "title": "Title",
    "body": "Body",
    "slug": "Slug",
    "text": "Text",
    "media": "Media",
    "image": "Cover image",
    "meta_title": "Meta title",
    "meta_description": "Meta description",
    "canonical_url": "Canonical URL",
    "replies": "Thread",
    "alt": "Alt text",
    "targets": "Channels",
    "channels": "Channels",
    "channel": "Channel",
    "scheduled_at": "Date and time",
    "expires_at": "Too late after",
    # The calendar.
    "new_day": "New day",
    # A channel.
    "url": "Address",
    "credentials": "Credentials",
    "options": "Options",
    "mode": "Who posts",
    "template": "Template for articles",
    "utm": "Added to links",
    "release": "After the article is live",
    "weekly_cap": "Most posts in a week",
    "min_gap": "Least time between posts",
    "quiet_hours": "Quiet hours",
    "posting_times": "Posting times",
    "retry": "Retry after",
    "max_late": "Give up when this late",
    "timeout": "Wait for a reply",
    "settle": "Believe “not found” after",
    "follow_ups": "Follow-ups",
    "evergreen": "Evergreen posts in a week",
    "cooldown": "Rest between repeats",
    "repeat_templates": "Wordings",
    # An article.
    "repeat_until": "Last day for repeats",
    # A workspace.
    "timezone": "Time zone",
    "review_required": "Review everything before it goes out",
    "default_channels": "Default channels",
    "events": "Also send events",
    "all_workspaces": "For every workspace",
    "amount": "Credits to grant",
    "expires_in": "Works for",
    # The autopilot.
    "per_week": "Most articles in a week",
    "about": "About your business",
    "links": "Calls to action",
    "model_url": "Model’s address",
    "model_key": "Model’s key",
    "google_key": "Service account’s JSON key",
    "site": "Property",
    "search_console_url": "Search Console’s address",
    "min_impressions": "Least impressions for a topic",
    "names": "Your site’s own names",
}
# Each of these stands for several of a form's fields, so it gets its label although no field has its name.
_GROUPS = ("article", "targets", "channels", "replies", "media", "credentials", "options")

# Where "post" alone would not do. A slot's post on one channel is also called a post.
_PHRASES = {
    "its slot": "the whole post",
    "another target's": "another post's",
    "a target": "a post",
    "targets": "channels between them",
}

# "Slot" and "target" are replaced only in the phrases of messages, since a channel may have such a name.
_NAMES = re.compile(
    r"""
      (?P<quoted> (?<=:[ ])“(?s:.){0,2000}”\Z  # a comment ends its message, and may hold any quotation mark
        | “[^”]{0,300}” | `[^`]{0,300}` | "[^"]{0,300}" | (?<!\w)'[^']{0,300}' )
    | (?: ^ | (?<=;[ ]) ) (?P<place> [a-z_]+ (?:\.\w+)* ) (?=:[ ])
    | (?<![^\s(]) (?P<name> [a-z]+ (?:_[a-z]+)+ | timezone(?=[ ]is[ ]) ) (?=[.,;:)]?(?:\s|$))
    | \b (?P<numbered> no[ ](?:slot|target) | target ) [ ][0-9]+
    | \b (?P<phrase> [Ss]lot(?=[ ](?:[0-9]|ID\b)) | its[ ]slot | another[ ]target's
        | a[ ]target(?=[ ]that[ ]is) | targets(?=\.$)(?<=[0-9][ ]targets)
        | (?i: a | the | this | that | these | their | its[ ]own | other | whole | new | or | one's | [0-9]+ )
          [ ]slots? (?![\w-]) )
    | (?<=[ ]is[ ]) (?P<switch> True | False ) \b
    """,
    re.VERBOSE,
)


@cache
def _labels() -> dict[str, str]:
    adapters = [*map(platforms.get, platforms.OFFERED)]
    of_platforms = {
        field.name: field.label for each in adapters for field in (*each.credentials, *each.options)
    }
    of_platforms |= {option.name: option.label for each in adapters for option in each.post_options}
    states = {name: said for name, (said, _) in (STATES | STATUSES).items() if "_" in name}
    return of_platforms | {"access_token": "Access token", "app_password": "App password"} | states | _LABELS


def _last_name(place: str) -> str:
    """`targets.0.text` gives `text`."""
    return [part for part in place.split(".") if not part.isdecimal()][-1]


def field_of(message: str, fields: Collection[str]) -> str | None:
    """Which of a form's fields a message starts by naming."""
    found = _NAMES.match(message)
    name = found and found["place"] and _last_name(found["place"])
    return next((field for field in fields if field.rpartition(":")[2] == name), None)


def labelled(message: str, fields: Collection[str] = ()) -> str:
    """The message in the screen's words. What it quotes is a person's own text, and stays.

    A plain word before a colon may be a channel's name, so it counts only if it is among the form's `fields`.
    """
    # A platform's own field goes before any other of its name: a token's `expires_at` is not a slot's.
    labels = _labels() | ({"expires_at": "Token's end"} if "credential:expires_at" in fields else {})

    def replace(found: re.Match[str]) -> str:
        if place := found["place"]:
            name = _last_name(place)
            if name in fields or (name in labels and (name in _GROUPS or not place.isalpha())):
                return labels.get(name) or name.replace("_", " ").capitalize()
        elif found["name"] in labels:
            return f"“{labels[found['name']]}”"
        elif numbered := found["numbered"]:
            return "a post" if numbered == "target" else "no such post"
        elif phrase := found["phrase"]:
            return _PHRASES.get(phrase) or phrase.replace("slot", "post").replace("Slot", "Post")
        elif found["switch"]:
            return "on" if found["switch"] == "True" else "off"
        return found[0]

    return _NAMES.sub(replace, message)
