"""What the worker hands to an adapter."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from pressrun.core.jsontypes import Json
from pressrun.core.time import Duration, Instant
from pressrun.net.forms import OnDisk
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Published


@dataclass(frozen=True, slots=True)
class Attachment(OnDisk):
    """An image or video on this machine's disk, already fitted to the platform's `MediaRules`."""

    size: int
    width: int
    height: int
    alt: str = ""
    url: str = ""  # a signed, expiring address of this very file, for networks that fetch it
    seconds: float = 0

    @property
    def is_video(self) -> bool:
        return self.type.startswith("video/")

    async def read(self, start: int, size: int) -> bytes:
        """One chunk of the file, read off the event loop."""

        def read() -> bytes:
            with self.path.open("rb") as file:
                file.seek(start)
                return file.read(size)

        return await asyncio.to_thread(read)


@dataclass(frozen=True, slots=True)
class ArticleContent:
    """For a blog, the article to publish; for a social post, the one it links to. All but `html` is plain."""

    title: str
    url: str = ""  # where it is live, with the channel's UTM tags; empty for a blog
    excerpt: str = ""
    image: Attachment | None = None  # the feature image: for blogs, and platforms with `MediaRules.card`
    html: str = ""  # sanitised; an uploaded image has src="media:ID" until `html_with` replaces it
    images: Mapping[str, Attachment] = field(default_factory=dict)  # by that "media:ID"
    slug: str = ""
    copy_check_slug: str = ""  # if set, it is published only if the blog has no copy: see `Blog.copies`
    tags: Sequence[str] = ()
    categories: Sequence[str] = ()
    author: str = ""
    newsletter: str = ""
    meta_title: str = ""
    meta_description: str = ""
    canonical_url: str = ""

    def html_with(self, addresses: Mapping[str, str]) -> str:
        html = self.html
        for reference, address in addresses.items():
            for name in ("src", "href"):  # an image may be a link to itself at full size
                html = html.replace(f'{name}="{reference}"', f'{name}="{escape(address)}"')
        return html


@dataclass(slots=True)
class Post:
    """One part of a target: its first post, or one of the replies that follow it."""

    # 32 hex digits, fixed for ever and different for each part. The first 12 are the instant at
    # which the target was made; the rest is random.
    key: str
    text: str  # as a reader should see it; escaping is the adapter's job
    media: Sequence[Attachment] = ()
    article: ArticleContent | None = None
    earlier: Sequence[Published] = ()  # the parts already live; if any, this one replies to the last
    progress: Json = field(default_factory=dict)
    options: Json = field(default_factory=dict)  # those that apply to this part; read each by `Option.of`
    # For a look-up: every text that was ever sent for this part, and when the first could have left.
    sent: Sequence[str] = ()
    first_attempt_at: Instant = 0
    since: Instant | None = None  # the same moment by the network's clock, once a look-up has learned it
    slack: Duration = 0  # how much earlier still the post might be stamped, if a clock was wrong
    until: Instant | None = None  # by our clock; set where the post cannot have been made any later

    @property
    def uploaded(self) -> list[str]:
        """The network's ids of the files that are ready, where the adapter keeps them under `media`."""
        return list(self.progress.get("media", ()))

    def earliest(self, reply: Reply) -> Instant:
        """The earliest time that the network should have stamped on this post."""
        return self.since or reply.earliest(self.first_attempt_at)

    def listed_from(self, reply: Reply) -> Instant:
        """How far back a look-up has to list the account's posts, by the network's clock."""
        return self.earliest(reply) - self.slack
