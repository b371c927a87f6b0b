"""The networks. Each is a module or folder here that names its adapter `PLATFORM`."""

from functools import cache
from importlib import import_module

from pressrun.core.errors import BadInput
from pressrun.platforms.base import Platform

NAMES = (  # those that posts are sent to
    "ghost",
    "wordpress",
    "mastodon",
    "bluesky",
    "x",
    "linkedin",
    "facebook",
    "instagram",
    "threads",
    "telegram",
    "discord",
    "slack",
    "webhook",
    "reddit",
    "hackernews",
    "tiktok",
    "youtube",
    "pinterest",
    "other",
)
OFFERED = (*NAMES, "site")  # for a channel


@cache
def get(name: str) -> Platform:
    if name not in OFFERED:
        raise BadInput(f"There is no platform called {name!r}. Choose from: {', '.join(OFFERED)}.")
    platform: Platform = import_module(f"{__name__}.{name}").PLATFORM
    return platform
