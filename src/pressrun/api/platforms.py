"""What each platform needs and offers, for a client that builds its own connect form."""

from dataclasses import dataclass

from pressrun import platforms
from pressrun.actions import paging
from pressrun.actions.paging import Page
from pressrun.api import routing
from pressrun.core.jsontypes import Json
from pressrun.platforms.base import Field, option
from pressrun.platforms.options import Option, written

router = routing.router("Platforms")


@dataclass
class PlatformView:
    name: str
    label: str
    blog: bool
    manual_only: bool
    needs_url: bool
    sign_in: bool
    replies: str | None
    images: int
    video: bool
    credentials: list[Field]
    options: list[Field]  # a channel's: its settings, and the defaults for its posts
    post_options: list[Option]


def _default(of: Option) -> Field:
    choices = ("yes", "no") if of.kind == "flag" else tuple(dict(of.choices))
    return option(of.name, of.label, of.help, written(of.default), choices=choices)


def _schema(option: Option) -> Json:
    if option.kind == "list":
        kind: Json = {"type": ["array", "string", "null"], "items": {"type": "string"}}
    elif option.kind == "choice":
        kind = {"enum": [*dict(option.choices), None]}
    else:
        kind = {"type": ["boolean" if option.kind == "flag" else "string", "null"]}
    return kind | {"title": option.label, "description": f"It takes {option.takes}. {option.help}".strip()}


def add_option_schemas(schemas: Json) -> None:
    """Which options a target takes depends on its channel's platform, which its model cannot know."""
    each = {
        f"{name.capitalize()}Options": {
            "type": "object",
            "properties": {option.name: _schema(option) for option in declared},
            "additionalProperties": False,
        }
        for name in platforms.OFFERED
        if (declared := platforms.get(name).post_options)
    }
    schemas |= each
    choices = [{"$ref": f"#/components/schemas/{name}"} for name in each]
    schemas["TargetIn"]["properties"]["options"]["anyOf"] = [*choices, {"type": "null"}]


def _view(name: str) -> PlatformView:
    platform = platforms.get(name)
    return PlatformView(
        name=name,
        label=platform.label,
        blog=platform.is_blog,
        manual_only=platform.manual_only,
        needs_url=platform.needs_url and not platform.default_url and not platform.manual_only,
        sign_in=platform.sign_in is not None,
        replies=platform.replies,
        images=platform.media.images,
        video=platform.media.video_size > 0,
        credentials=list(platform.credentials),
        options=[*platform.options, *(_default(each) for each in platform.post_options if not each.per_post)],
        post_options=list(platform.post_options),
    )


@router.get("/platforms")
def every() -> Page[PlatformView]:
    return paging.whole([_view(name) for name in platforms.OFFERED])
