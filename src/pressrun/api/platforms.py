"""What each platform needs and offers, for a client that builds its own connect form."""

from dataclasses import dataclass

from pressrun import platforms
from pressrun.actions import paging
from pressrun.actions.paging import Page
from pressrun.api import routing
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
