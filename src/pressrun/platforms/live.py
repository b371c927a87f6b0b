"""What an adapter is told of a post that is live, and what it reads back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Gone, Published, Rejected
from pressrun.platforms.post import Post

EDITED_THERE = "It does not say what Pressrun sent, so someone may have edited it. It was left as it is."


@dataclass(frozen=True)
class Live:
    """One part of a target, with the `id`, `url` and `extra` that were stored when it went out."""

    id: str
    url: str | None = None
    extra: Json = field(default_factory=dict)
    at: Instant = 0  # when it went out, by our clock
    files: int = 0  # how many images or videos it was sent with
    under: str = ""  # for any part but the first, the id of the first
    has_poll: bool = False

    def published(self, reply: Reply | None) -> Published:
        """The verdict for a call that has left the post under the same id."""
        return Published(self.id, self.url, reply, self.extra)


@dataclass(frozen=True)
class Correction:
    live: Live
    # What it should say. Its `key` is the same each time that this correction is tried, and differs
    # from any other's. A social post keeps its media, so none has to be loaded.
    post: Post
    earlier: Sequence[Post]  # what Pressrun last put there, and then whatever else it may have
    fields: Collection[str] = ()  # for a blog: those of the article that change

    def refuse_edited(self, shown: "Shown | None") -> None:
        """So that what a person has written into a social post on its network is not overwritten."""
        if shown is None:
            raise Gone
        if not any(shown.says(each.text) for each in (*self.earlier, self.post)):
            raise Rejected(Code.REMOTE_CHANGED, EDITED_THERE, shown.post.reply)


@dataclass(frozen=True)
class Shown:
    """A live post as its network shows it now."""

    post: Published
    text: str  # as a reader sees it
    says: Callable[[str], bool]  # whether the network would make these words of that text
