"""What a person may send for a slot, a target, a channel or a member, with the limits on its size."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pressrun.core.errors import BadInput
from pressrun.core.roles import Role
from pressrun.core.templates import misspelling

MAX_BATCH = 1000
MAX_ID = 2**53
MAX_LABELS, MAX_LABEL = 20, 50  # of one slot, and the characters of each
COOLDOWN = "90d"  # of evergreen, unless another is given

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def _plain(text: str) -> str:
    if found := _CONTROL.search(text):
        raise ValueError(f"holds the control character U+{ord(found[0]):04X}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _line(text: str) -> str:
    return " ".join(_plain(text).split("\n")).strip()


def _filled(text: str) -> str:
    if not text:
        raise ValueError("cannot be empty")
    return text


def _template(text: str) -> str:
    if mistake := misspelling(text, any_word=True):
        raise ValueError(mistake)
    return text


def _address(text: str) -> str:
    text = _plain(text).strip()
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its words would repeat a part of the address, which may be secret
        sound = False
    if not sound or re.search(r"\s", text):
        raise ValueError("is not a web address; it should start with https:// and hold no spaces")
    return text


def _option_value(value: object) -> object:
    """Says in one sentence what the union would say once for each of its types."""
    items = value if isinstance(value, list) else [value]
    if not (value is None or isinstance(value, bool) or all(isinstance(item, str) for item in items)):
        raise ValueError("this has to be text, true, false or a list of texts")
    if len(items) > 20:
        raise ValueError("this has more than 20 items")
    for item in items:
        if isinstance(item, str):
            _line(item)
    return value


def _labels(given: list[str]) -> list[str]:
    """A comma always parts two labels, as it does in a form or a cell. Repeats are dropped."""
    labels: dict[str, str] = {}
    for part in ",".join(given).split(","):
        if label := " ".join(part.split()):
            labels.setdefault(label.casefold(), label)
    if any(len(label) > MAX_LABEL for label in labels.values()):
        raise ValueError(f"a label has at most {MAX_LABEL} characters")
    if len(labels) > MAX_LABELS:
        raise ValueError(f"there can be at most {MAX_LABELS} labels")
    return list(labels.values())


Id = Annotated[int, Field(ge=1, le=MAX_ID)]
Name = Annotated[str, Field(max_length=100), AfterValidator(_line), AfterValidator(_filled)]
Word = Annotated[str, Field(max_length=200), AfterValidator(_line)]
Line = Annotated[str, Field(max_length=2000), AfterValidator(_line)]
Text = Annotated[str, Field(max_length=70_000), AfterValidator(_plain)]
Body = Annotated[str, Field(max_length=1_000_000), AfterValidator(_plain)]
Address = Annotated[str, Field(max_length=2000), AfterValidator(_address)]
Secret = Annotated[str, Field(max_length=10_000), AfterValidator(_line)]
Replies = Annotated[list[Text], Field(max_length=25)]
Labels = Annotated[list[Line], Field(max_length=100), AfterValidator(_labels)]
OptionValue = Annotated[
    StrictBool | Line | Annotated[list[Line], Field(max_length=20)] | None, BeforeValidator(_option_value)
]
Options = Annotated[dict[Name, OptionValue], Field(max_length=20)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class MediaIn(Input):
    """An upload by its id, or an address that is fetched when the post is sent."""

    id: Id | None = None
    url: Address | None = None
    alt: Line = ""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.id is None) == (self.url is None):
            raise ValueError("give either id or url")
        return self


def _as_media(value: int | str | MediaIn) -> MediaIn:
    if isinstance(value, MediaIn):
        return value
    return MediaIn(id=value) if isinstance(value, int) else MediaIn(url=value)


Media = Annotated[Id | Address | MediaIn, AfterValidator(_as_media)]
MediaList = Annotated[list[Media], Field(max_length=20)]


class ArticleIn(Input):
    """With `channel`, an article to publish; with `url`, one that is live already."""

    channel: Name | None = None
    url: Address | None = None
    title: Line = ""
    body: Body = ""
    slug: Word = ""
    excerpt: Line = ""
    meta_title: Line = ""
    meta_description: Line = ""
    canonical_url: Address | None = None
    image: Media | None = None
    author: Word = ""
    tags: Annotated[list[Word], Field(max_length=100)] = []
    categories: Annotated[list[Word], Field(max_length=100)] = []
    newsletter: Word = ""

    @field_validator("*", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object, info: ValidationInfo) -> object:
        return cls.model_fields[info.field_name or ""].get_default() if value is None else value


class TargetIn(Input):
    """What is left out comes from the slot, or from the channel's template."""

    channel: Name
    text: Text | None = None
    replies: Replies | None = None
    media: MediaList | None = None
    options: Options | None = Field(
        None,
        description="Those of its platform's `post_options` that differ from the channel's defaults. "
        "An edit that leaves this out keeps them. "
        "A narrow `visibility` stays until it is named, if only as null.",
        exclude_if=lambda options: options is None,
    )


class ContentIn(Input):
    """What a slot says, and where."""

    article: ArticleIn | None = None
    text: Text | None = None
    replies: Replies = Field([], description="The rest of a thread, or a first comment.")
    media: MediaList = []
    targets: Annotated[list[TargetIn], Field(max_length=5000, fail_fast=True)] = []

    @model_validator(mode="after")
    def _placeholders_exist(self) -> Self:
        """The texts that go with an article are templates."""
        if self.article:
            parts: list[ContentIn | TargetIn] = [self, *self.targets]
            for text in {text for part in parts for text in (part.text or "", *(part.replies or ()))}:
                if mistake := misspelling(text, any_word=False):
                    raise ValueError(f"text: {mistake}")
        return self


class SlotIn(ContentIn):
    scheduled_at: Word | None = Field(
        None, description='RFC 3339, a time in the workspace\'s zone, "now" or "queue"; null keeps a draft.'
    )
    expires_at: Word | None = Field(None, description="What has not gone out by then fails as MISSED.")
    review: bool = False
    draft: bool = Field(False, description="Keep the slot a draft although it has a time.")
    version: Id | None = Field(None, description="In an edit: refuse if the slot has changed since.")
    labels: Labels | None = Field(
        None,
        description="For finding it. They are never posted, and can change at any time without a review.",
        exclude_if=lambda labels: labels is None,  # stored idempotency keys have digests without this field
    )


def _yes_or_no(value: object) -> object:
    return ("yes" if value else "no") if isinstance(value, bool) else value


Settings = Annotated[dict[Name, Secret | None], Field(max_length=20)]
ChannelOptions = Annotated[
    dict[Name, Annotated[Secret | None, BeforeValidator(_yes_or_no)]], Field(max_length=30)
]


class EvergreenIn(Input):
    per_week: Annotated[int, Field(ge=1, le=100)]
    cooldown: Word = Field(
        COOLDOWN, description="How long an article rests between two posts on the channel."
    )


RepeatTemplate = Annotated[Line, AfterValidator(_filled), AfterValidator(_template)]


class ChannelIn(Input):
    """In an edit, what is left out stays and null restores the default."""

    name: Name | None = None
    platform: Name | None = None
    url: Address | None = None
    credentials: Settings | None = None
    options: ChannelOptions | None = Field(None, description="Its settings, and the defaults for its posts.")
    mode: Literal["auto", "manual"] | None = None
    template: Annotated[Text, AfterValidator(_template)] | None = None
    utm: Annotated[dict[Name, Word], Field(max_length=10)] | None = None
    release: Word | None = None
    weekly_cap: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    min_gap: Word | None = None
    quiet_hours: Word | None = None
    posting_times: Annotated[list[Word], Field(max_length=500)] | None = None
    retry: Annotated[list[Word], Field(max_length=100)] | None = None
    max_late: Word | None = None
    timeout: Word | None = None
    settle: Word | None = None
    follow_ups: Annotated[list[Word], Field(max_length=10)] | None = None
    evergreen: EvergreenIn | None = None
    repeat_templates: Annotated[list[RepeatTemplate], Field(min_length=1, max_length=50)] | None = None


class ConfirmationIn(Input):
    url: Address | None = Field(None, description="Where it is live. A parent may need it.")


class RoleIn(Input):
    role: Role


_Model = TypeVar("_Model", bound=BaseModel)


_PLAINER = {
    "extra_forbidden": "there is no such field",
    **dict.fromkeys(("model_type", "model_attributes_type"), "this has to be an object, in braces"),
}


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as a sentence that names each field and repeats no value, which may be secret."""
    lines = []
    for error in list(errors)[:5]:
        place = ".".join(str(part) for part in error["loc"] if not re.search(r"[\[-]|In$", str(part)))
        words = _PLAINER.get(error["type"]) or error["msg"].removeprefix("Value error, ")
        lines.append(f"{place}: {words}" if place else words)
    return "; ".join(dict.fromkeys(lines)) + "."


def check_choice(value: str | None, choices: Collection[str], noun: str) -> None:
    """For a filter or an option, which may be left out."""
    if value is not None and value not in choices:
        raise BadInput(f"There is no {noun} {value!r}. Choose from: {', '.join(choices)}.")


def with_scheme(address: str) -> str:
    """People often type only a server's name."""
    return address if "://" in address else f"https://{address}"


def parse(model: type[_Model], values: Mapping[str, Any]) -> _Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise BadInput(explain(error.errors())) from None


def parse_labels(given: list[str]) -> list[str]:
    return parse(SlotIn, {"labels": given}).labels or []
