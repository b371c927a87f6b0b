"""The options of a post, such as a content warning or a poll.

A platform lists those that it has in `Platform.post_options`. Forms, the API, the command line, imports and
front matter follow from that list, so an adapter only has to send what it finds in `Post.options`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.core.languages import language_name, parse_language
from pressrun.core.time import Duration, format_duration, parse_duration, spoken_duration

Value: TypeAlias = bool | str | list[str]

AS_THE_BLOG = "default"  # an option with this value is not sent, so the blog's own setting holds

_FLAGS = {"yes": True, "true": True, "on": True, "1": True}
_FLAGS |= {"no": False, "false": False, "off": False, "0": False}


@dataclass(frozen=True)
class Option:
    """Where a platform's differs from the usual one below, it declares `USUAL.but(...)`."""

    name: str
    label: str
    kind: Literal["text", "flag", "choice", "language", "list", "duration"]
    help: str = ""
    default: bool | str = ""  # what holds if neither the post nor its channel says
    choices: tuple[tuple[str, str], ...] = ()  # each value with its label
    first_only: bool = False  # the replies of a thread go without it
    per_post: bool = False  # a channel has no default for it, and a repeat goes without it
    needs: str = ""  # the option without which this one means nothing
    longest: int | None = None  # the characters of a text, or of each item of a list
    most: int = 4  # the items of a list
    span: tuple[Duration, Duration] | None = None  # the shortest and the longest duration
    step: Duration = 1  # a duration has to be a multiple of it
    with_media: bool = True  # False if a post cannot have both

    def but(self, **changes: Any) -> "Option":
        return replace(self, **changes)

    def of(self, options: Json) -> Any:
        """Its value among a post's options. A duration is text, for `parse_duration`."""
        return options.get(self.name, self.default)

    def read(self, given: Value) -> Value | None:
        """The value as it is stored, or None if nothing was given. Each kind can also be written as text."""
        if self.kind == "list" and not isinstance(given, bool):
            items = given.split("|") if isinstance(given, str) else given
            return [item.strip() for item in items if item.strip()] or None
        if self.kind == "flag" and isinstance(given, bool):
            return given
        if not isinstance(given, str):
            raise BadInput(f"this takes {self.takes}.")
        if self.kind == "text":
            return given.strip()  # an empty one does away with the channel's
        return self._read_word(given.strip()) if given.strip() else None

    def _read_word(self, word: str) -> Value:
        if self.kind == "language":
            return parse_language(word)
        if self.kind == "duration":
            return format_duration(parse_duration(word))
        spellings: dict[str, Value] = dict(_FLAGS) if self.kind == "flag" else {}
        spellings |= {each.casefold(): value for value, label in self.choices for each in (label, value)}
        if word.casefold() not in spellings:
            raise BadInput(f"this takes {self.takes}, not {word!r}.")
        return spellings[word.casefold()]

    @property
    def takes(self) -> str:
        if self.kind == "choice":
            return "one of " + ", ".join(value for value, _ in self.choices)
        return {
            "text": "text",
            "flag": "yes or no",
            "language": "a language, such as de or pt-BR",
            "list": "a list, or its items with | between them",
            "duration": "a duration, such as 6h or 3d",
        }[self.kind]

    def said(self, value: Value) -> str:
        """The value in a reader's words."""
        if self.kind == "language":
            return language_name(str(value))
        if self.kind == "duration":
            return spoken_duration(parse_duration(str(value)))
        return dict(self.choices).get(written(value), written(value))

    def problem(self, value: Value, platform: str, *, has_media: bool) -> str | None:
        """Why the network would refuse the value."""
        items, name = value if isinstance(value, list) else [written(value)], f"“{self.label}”"
        if value and has_media and not self.with_media:
            return f"On {platform}, a post cannot have both {name} and media."
        if self.kind == "list" and not 2 <= len(items) <= self.most:
            return f"On {platform}, {name} takes 2 to {self.most} choices, not {len(items)}."
        if self.name == WARNING.name and items[0].casefold() in ("yes", "no", "true", "false"):
            return f"{name} takes the words that readers see, not {value!r}. For none, leave it empty."
        if len(set(items)) < len(items):
            return f"{name} has the same choice twice."
        if self.longest and (length := max(map(len, items))) > self.longest:
            what = f"A choice of {name}" if self.kind == "list" else name
            return (
                f"{what} is too long: it has {length:,} characters, and {platform} allows {self.longest:,}."
            )
        if self.span and not self.span[0] <= parse_duration(items[0]) <= self.span[1]:
            shortest, longest = map(spoken_duration, self.span)
            return f"On {platform}, {name} has to be from {shortest} to {longest}."
        if self.span and parse_duration(items[0]) % self.step:
            return f"On {platform}, {name} goes in steps of {spoken_duration(self.step)}."
        return None


WARNING = Option(
    "warning", "Content warning", "text", "Readers see this first, and open the post to read on."
)
SENSITIVE = Option("sensitive", "Sensitive media", "flag", "Hidden until a reader chooses to see it.", False)
LANGUAGE = Option("language", "Language", "language", "Readers filter and translate posts by it.")
# Its choices go from the widest audience to the narrowest.
VISIBILITY = Option("visibility", "Visibility", "choice", default="public")
REPLIES_FROM = Option("replies_from", "Who can reply", "choice", default="everyone", first_only=True)
LINK_PREVIEW = Option("link_preview", "Link preview", "flag", "Shows a card for the post's link.", True)
SILENT = Option("silent", "Silent", "flag", "Readers are notified without a sound.", False)
POLL = Option(
    "poll",
    "Poll",
    "list",
    "The post's text is the question.",
    first_only=True,
    per_post=True,
    with_media=False,
)
POLL_DURATION = Option(
    "poll_duration", "Poll length", "duration", "Such as 6h or 3d.", "1d", first_only=True, needs="poll"
)
POLL_MULTIPLE = Option(
    "poll_multiple", "Several answers", "flag", default=False, first_only=True, needs="poll"
)


def written(value: Value) -> str:
    """As text that `Option.read` reads back, which is how a channel keeps its defaults."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " | ".join(value) if isinstance(value, list) else value


def read(declared: Sequence[Option], given: Json, platform: str) -> Json:
    """What was given, as it is stored. An option that the platform lacks is refused."""
    known, values = {option.name: option for option in declared}, {}
    for name, value in given.items():
        if name not in known:
            has = f"It has: {', '.join(known)}." if known else "Its posts have none."
            raise BadInput(f"{platform} has no option {name!r}. {has}")
        try:
            if value is not None and (value := known[name].read(value)) is not None:
                values[name] = value
        except BadInput as problem:
            raise BadInput(f"“{known[name].label}”: {problem.message}") from None
    return values


def defaults(declared: Sequence[Option], channel_options: Json) -> Json | None:
    """The defaults of a channel that differ from its platform's."""
    values = {
        option.name: value
        for option in declared
        if (text := channel_options.get(option.name)) and (value := option.read(text)) != option.default
    }
    return values or None


def audience(options: Json) -> Json:
    """Only the visibility among these options, and only if it keeps a post from some readers."""
    value = VISIBILITY.of(options)
    return {} if value in (VISIBILITY.default, AS_THE_BLOG) else {VISIBILITY.name: value}


def narrowest(declared: Sequence[Option], *audiences: Json) -> Json:
    """Of several results of `audience`."""
    order = [value for option in declared if option.name == VISIBILITY.name for value, _ in option.choices]
    return max(filter(None, audiences), key=lambda each: order.index(VISIBILITY.of(each)), default={})


def of_part(declared: Sequence[Option], options: Json, number: int) -> Json:
    """Those of a target's options that apply to one of its parts, the first being 0."""
    if not options:
        return options
    return {
        option.name: options[option.name]
        for option in declared
        if option.name in options
        and not (number and option.first_only)
        and (not option.needs or options.get(option.needs))
    }


def listed(declared: Sequence[Option], options: Json) -> list[tuple[str, str]]:
    """The label and value of each option that makes a difference, for a person to read."""
    return [
        (option.label, option.said(value))
        for option in declared
        if (value := option.of(options)) != option.default or (option.kind == "duration" and value)
        if not option.needs or options.get(option.needs)
    ]
