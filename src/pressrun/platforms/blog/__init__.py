"""How an article reaches any blog exactly once.

Blogs have no idempotency key, and a repeated create makes a second post. So the article is first saved as
a draft under a slug made from the post's key, and then published by its id, which is harmless to repeat.
"""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NoReturn
from urllib.parse import unquote

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.likeness import alike
from pressrun.core.time import MINUTE, SECOND, to_iso
from pressrun.net.verdicts import (
    CannotTell,
    Progress,
    Published,
    Rejected,
    Retry,
    Setback,
    Unknown,
    Wait,
)
from pressrun.platforms.base import Ability, Platform
from pressrun.platforms.blog import changes
from pressrun.platforms.blog.needs import Found, Need
from pressrun.platforms.connection import Connection
from pressrun.platforms.entry import Entry
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.options import AS_THE_BLOG
from pressrun.platforms.post import ArticleContent, Attachment, Post

_KEPT_SLUG = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_LONGEST_KEPT_SLUG = 180
_DRAFT = "pending-"
_NUMBERED = 10  # slugs under which a copy with another title is sought
SEARCHED = 50  # of the newest posts with a title's words, among which a copy is sought
_FIELD_OF_NEED = {"author": "author", "category": "categories", "tag": "tags"}


class Blog(Platform, ABC):
    is_blog = True
    corrects = Ability("all but the address and the newsletter")
    withdraws = Ability("back to a draft")
    longest_excerpt = longest_description = 2000  # characters, of which Pressrun itself takes no more

    @abstractmethod
    def names(self, article: ArticleContent) -> list[Need]:
        """The author, terms and the like that must become ids."""

    @abstractmethod
    async def resolve(self, connection: Connection, need: Need) -> str:
        """The id for one of `names`."""

    @abstractmethod
    async def upload(self, connection: Connection, image: Attachment, *, feature: bool) -> str:
        """What the draft should refer to the image by."""

    @abstractmethod
    async def read(self, connection: Connection, entry_id: str) -> Entry | None:
        """None only if the blog itself says that there is no such post."""

    @abstractmethod
    async def find(self, connection: Connection, slug: str) -> Entry | None:
        """As `read`, by slug and in any state."""

    @abstractmethod
    async def search(self, connection: Connection, words: str) -> list[Entry]:
        """The newest `SEARCHED` posts, in any state, with these plain words in their titles."""

    @abstractmethod
    async def save(self, connection: Connection, post: Post, draft: Entry | None) -> tuple[Entry, list[str]]:
        """Create or rewrite the draft, and say what the blog did not take.

        A rewrite sends neither status nor slug, so one that arrives late cannot unpublish the article.
        """

    @abstractmethod
    async def release(self, connection: Connection, post: Post, draft: Entry) -> Entry:
        """Publish the draft under the article's own slug, and with its options.

        The draft goes without them, since a rewrite could not return one to the blog's own setting.
        """

    @abstractmethod
    def values(self, post: Post) -> dict[str, str]:
        """The `Entry.values` that sending this should give. It lacks any field that is left to the blog."""

    @abstractmethod
    async def revise(
        self, connection: Connection, post: Post, entry: Entry, fields: Collection[str]
    ) -> tuple[Entry, list[str]]:
        """Write these fields of the article to its live entry, and say what the blog did not take."""

    @abstractmethod
    async def unpublish(self, connection: Connection, entry: Entry) -> Entry:
        """Make it a draft again."""

    def fields_for(self, changed: Collection[str]) -> set[str]:
        """The blog's fields that hold these of the article."""
        return set(changed)

    async def copies(self, connection: Connection, title: str, slug: str, body: str) -> list[Entry]:
        """The posts, in any state, with most of these words and either this title or this slug.

        Pressrun and the blogs number a slug that is taken in the same way, so those slugs count too.
        """
        words = max(re.findall(r"\w+(?: \w+)*", title), key=len, default="")  # blogs respell the rest
        titled = await self.search(connection, words) if words else []
        found = {entry.id: entry for entry in titled if entry.has_title(title)}
        for candidate in (slug, *(f"{slug}-{number}" for number in range(2, _NUMBERED + 1))):
            if not (_is_kept(candidate) and (entry := await self.find(connection, candidate))):
                break
            found[entry.id] = entry
        return await asyncio.to_thread(lambda: [entry for entry in found.values() if alike(entry.html, body)])

    def omissions(self, post: Post, entry: Entry) -> list[str]:
        """What was asked for and did not happen when the entry went live."""
        slug = unquote(entry.slug)
        asked = article_of(post).slug
        found = [] if slug == asked else [f"{self.label} used the slug {slug!r} in place of {asked!r}."]
        return found + [
            f"In {self.label}, “{option.label}” is not “{option.said(value)}”. Set it there."
            for option in self.post_options
            if (value := option.of(post.options)) not in (AS_THE_BLOG, entry.options[option.name])
        ]

    def can_look_up(self, account: Json) -> bool:
        return True

    def ready(self, post: Post) -> bool:
        return "id" in post.progress

    async def meet_need(
        self, connection: Connection, post: Post, fields: Collection[str] | None = None
    ) -> Progress | None:
        """Find or store one thing that the article, or these of its fields, needs. None if all is there."""
        article, found = article_of(post), Found(post)
        for need in self.names(article):
            is_needed = fields is None or _FIELD_OF_NEED.get(need.kind) in fields
            if is_needed and not found.get(need.kind, need.name):
                return found.plus(need, await self.resolve(connection, need))
        if article.image and not found.get("feature"):
            return found.plus(Need("feature"), await self.upload(connection, article.image, feature=True))
        for name, image in article.images.items():
            if not found.get("image", name):
                return found.plus(Need("image", name), await self.upload(connection, image, feature=False))
        return None

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        if progress := await self.meet_need(connection, post):
            return progress
        entry = await self.find(connection, draft_slug(post))
        if entry and entry.state != "draft":
            warnings = ["Someone published an earlier draft on the blog, so later edits are not in it."]
        else:
            await self._refuse_copy(connection, post)
            await self._refuse_twin(connection, post)
            entry, warnings = await self.save(connection, post, entry)
        draft = {"id": entry.id, "fingerprint": entry.fingerprint, "warnings": warnings}
        return Progress({**post.progress, **draft})

    async def publish(self, connection: Connection, post: Post) -> Published:
        try:
            entry = await self._ours(connection, post)
            if entry.state == "draft":
                await self._refuse_copy(connection, post, entry)
        except Unknown as error:
            raise Retry(error.message, error.reply) from None
        if entry.state == "draft":
            try:
                entry = await self.release(connection, post, entry)
            except Rejected as refusal:
                return await self._after_refusal(connection, post, refusal)
            if entry.state == "draft":
                message = f"{self.label} took the article but left it unpublished; a plugin may hold it."
                raise Rejected(Code.REMOTE_CHANGED, message, entry.reply)
            # Only this reply is sure to show the article as we left it.
            return replace(self._published(post, entry), extra={"digests": entry.digests})
        return self._published(post, entry)

    async def look_up(self, connection: Connection, post: Post) -> Sequence[Published]:
        if self.ready(post):
            entry = await self._ours(connection, post)
            return [] if entry.state == "draft" else [self._published(post, entry)]
        # The id is lost, as after a restore, and publishing took the key out of the slug.
        draft = await self.find(connection, draft_slug(post))
        if draft and draft.state != "draft":
            return [self._published(post, draft)]
        if copy := await self._copy_of(connection, post):
            raise _may_be(copy)
        slug = article_of(post).slug
        if not _is_kept(slug):
            raise CannotTell(f"{self.label} may have respelled the slug {slug!r}, so it cannot be looked up.")
        for candidate in (slug, f"{slug}-2"):
            if match := await self.find(connection, candidate):
                raise _may_be(match)
        return []

    def made_by(self, live: Live, account: Json) -> bool | None:
        return changes.made_by(live, account)

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        return await changes.read_back(self, connection, live)

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        return await changes.correct(self, connection, correction)

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        return await changes.withdraw(self, connection, live)

    async def _ours(self, connection: Connection, post: Post) -> Entry:
        """Our entry, unless someone deleted it or changed it without publishing it."""
        entry = await self.read(connection, post.progress["id"])
        if entry is None:
            raise Rejected(Code.REMOTE_CHANGED, f"Someone deleted the article in {self.label}.")
        if entry.state == "draft" and entry.fingerprint != post.progress["fingerprint"]:
            message = f"Someone edited or unpublished the article in {self.label}. It was left as it is."
            raise Rejected(Code.REMOTE_CHANGED, message, entry.reply)
        return entry

    async def _after_refusal(self, connection: Connection, post: Post, refusal: Rejected) -> Published:
        """A blog can store the change and refuse afterwards, from a plugin or its mailer."""
        try:
            entry = await self.read(connection, post.progress["id"])
        except Setback:
            raise Unknown(refusal.message, refusal.reply) from None
        if entry and entry.state != "draft":
            return self._published(post, entry, f"{self.label} also reported {refusal.message}")
        raise refusal

    async def _copy_of(self, connection: Connection, post: Post, draft: Entry | None = None) -> Entry | None:
        """A copy that is live or scheduled, or that goes before our `draft`.

        Two installations may send one file at the same moment. Each looks after it has made its draft, so
        the later one sees the other's, and gives way.
        """
        article = article_of(post)
        if not article.copy_check_slug:
            return None
        for copy in await self.copies(connection, article.title, article.copy_check_slug, article.html):
            is_rival = copy.slug.startswith(_DRAFT) and not copy.slug.startswith(draft_slug(post))
            is_earlier = draft and (len(copy.id), copy.id) < (len(draft.id), draft.id)
            if copy.state != "draft" or (is_rival and is_earlier):
                return copy
        return None

    async def _refuse_copy(self, connection: Connection, post: Post, draft: Entry | None = None) -> None:
        """Nobody is asked to confirm the copy as ours, since its social posts would then go out again."""
        if copy := await self._copy_of(connection, post, draft):
            where = "as a draft that Pressrun made earlier" if copy.state == "draft" else f"at {copy.url}"
            message = (
                f"{self.label} has this article already, {where}. "
                "If this is another article, delete it here and publish its file with --new."
            )
            raise Rejected(Code.CONTENT_REJECTED, message, copy.reply)

    async def _refuse_twin(self, connection: Connection, post: Post) -> None:
        """An older post under the slug is another article. A newer one is likely this very one."""
        if article_of(post).copy_check_slug:  # then the words tell, in `_refuse_copy`
            return
        slug = article_of(post).slug
        twin = await self.find(connection, slug) if _is_kept(slug) else None
        if twin is None or twin.state == "draft":
            return
        made = twin.reply.earliest(int(post.key[:12], 16)) + 2 * SECOND  # the latest, by the blog's clock
        if twin.state == "scheduled" or twin.date > made:
            message = (
                f"A post with the slug {slug!r} was published or scheduled in {self.label} meanwhile: "
                f"{twin.url}. If it is not this article, change the slug."
            )
            raise Rejected(Code.REMOTE_CHANGED, message, twin.reply, shown=_shown(twin))

    def _published(self, post: Post, entry: Entry, *more: str) -> Published:
        if entry.state == "scheduled":
            self._wait_for(entry)
        warnings = [*post.progress.get("warnings", ()), *self.omissions(post, entry), *more]
        return Published(entry.id, entry.url, entry.reply, warning=" ".join(warnings) or None)

    def _wait_for(self, entry: Entry) -> NoReturn:
        # Its timer can run late, and a person can publish it early.
        now = entry.reply.at
        until = min(max(entry.date, now + MINUTE), now + 15 * MINUTE)
        message = f"{self.label} has scheduled the article for {to_iso(entry.date)}, so it is not live yet."
        raise Wait(message, entry.reply, until=until, notify=True)


def article_of(post: Post) -> ArticleContent:
    if post.article is None:
        raise Rejected(Code.PREFLIGHT_FAILED, "A blog takes only articles.")
    return post.article


def draft_slug(post: Post) -> str:
    return _DRAFT + post.key


def _may_be(entry: Entry) -> CannotTell:
    return CannotTell(f"The post at {entry.url} may be this article.", entry.reply, shown=_shown(entry))


def _shown(entry: Entry) -> Published | None:
    """Only a live post's address can stand for the article's. Another's is a preview, or leads nowhere."""
    return None if entry.state in ("draft", "scheduled") else Published(entry.id, entry.url)


def _is_kept(slug: str) -> bool:
    """Whether every blog stores the slug as it is spelled."""
    return len(slug) <= _LONGEST_KEPT_SLUG and bool(_KEPT_SLUG.fullmatch(slug))
