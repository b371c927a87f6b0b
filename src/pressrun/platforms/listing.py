"""What a look-up saw on a network that has no key to ask by, and how to compare that with a post.

An adapter only reports the account's posts. Whose they are is decided in `worker/look_up.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Published, Setback, Wait
from pressrun.platforms.post import Post


@dataclass(frozen=True)
class Listed:
    """One of the account's posts. What the network does not show is left at its default."""

    post: Published
    at: Instant  # by the network's clock
    says: Callable[[str], bool]  # whether the network would make this post's words of that text
    parent: str = ""  # the id of the post that it answers
    uploads: frozenset[str] = frozenset()  # the ids of its files, where they are those given at the upload
    has_media: bool | None = None
    card: frozenset[str] = frozenset()  # the address and the title on its link card
    options: Json = field(default_factory=dict)  # those of its options that the network shows
    processing: Wait | None = None  # the network has it, but it is not live yet
    versions: frozenset[str] = frozenset()  # every id that it has had, where an edit gives it a new one


@dataclass
class Listing:
    posts: Sequence[Listed]  # oldest first, and at least as far back as `Post.listed_from`
    reply: Reply  # the first page, which also tells the network's time
    published: bool | None = None  # where the network says whether the post went out, but not which it is
    otherwise: Setback | None = None  # set where a post that is not listed must not count as absent


class Likeness(IntEnum):
    NONE = 0
    WORDS = 1  # it has the post's words, but something else differs
    ALL = 2  # nothing that the network shows differs
    SURE = 3  # it carries a file that was uploaded for this very post


@dataclass(frozen=True)
class Sought:
    """A post, as far as a list can show it."""

    texts: Sequence[str]
    parent: str
    uploads: frozenset[str]
    has_media: bool | None  # None after an edit, which may have changed that
    card: frozenset[str]
    options: Json  # empty after an edit, for the same reason

    @classmethod
    def of(
        cls, post: Post, uploads: Sequence[str], options: Json, *, comments: bool, has_media: bool | None
    ) -> "Sought":
        """With `comments`, every later part answers the first, and not the one before it."""
        parent = post.earlier[0 if comments else -1].id if post.earlier else ""
        article = post.article
        card = frozenset([article.url, article.title] if article and article.url else ())
        return cls(post.sent or [post.text], parent, frozenset(uploads), has_media, card, options)

    def likeness(self, listed: Listed) -> Likeness:
        if self.uploads & listed.uploads:
            return Likeness.SURE
        if listed.parent != self.parent or not any(map(listed.says, self.texts)):
            return Likeness.NONE
        differs = (
            (self.uploads and listed.uploads)
            or {self.has_media, listed.has_media} == {True, False}
            or (self.card and listed.card and self.card.isdisjoint(listed.card))
            or any(self.options.get(name, value) != value for name, value in listed.options.items())
        )
        return Likeness.WORDS if differs else Likeness.ALL
