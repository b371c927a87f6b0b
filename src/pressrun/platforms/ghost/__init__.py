"""Ghost, through its Admin API."""

from collections.abc import Collection
from dataclasses import replace

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.net.verdicts import Rejected, Retry
from pressrun.platforms.base import Ability, Account, Field, ImageRules, MediaRules
from pressrun.platforms.blog import SEARCHED, Blog, article_of, draft_slug
from pressrun.platforms.blog.api import moved
from pressrun.platforms.blog.needs import Found, Need, distinct, only_match
from pressrun.platforms.connection import Connection
from pressrun.platforms.entry import Entry
from pressrun.platforms.ghost import api
from pressrun.platforms.ghost.cards import with_cards
from pressrun.platforms.ghost.counts import GhostCounts
from pressrun.platforms.options import AS_THE_BLOG, VISIBILITY
from pressrun.platforms.post import ArticleContent, Attachment, Post

LONGEST_ALT = 191
WITH_HTML = {"formats": "html"}
_VISIBILITY = VISIBILITY.but(
    default=AS_THE_BLOG,
    choices=(
        (AS_THE_BLOG, "As set in Ghost"),
        ("public", "Public"),
        ("members", "Members only"),
        ("paid", "Paying members only"),
    ),
)


class Ghost(Blog):
    label = "Ghost"
    has_newsletters = True
    counts = GhostCounts()
    withdraws = Ability("back to a draft, whose secret preview address stays open")
    longest_excerpt, longest_description = 300, 500
    credentials = (
        Field("admin_api_key", "Admin API key", "In Ghost: Settings, Integrations, Add custom integration."),
    )
    post_options = (_VISIBILITY,)
    media = MediaRules(image=ImageRules(types=("image/jpeg", "image/png", "image/gif", "image/webp")))

    def article_problems(self, article: ArticleContent, account: Json) -> list[str]:
        limits = [
            ("title", article.title, 255),
            ("slug", article.slug, 185),
            ("excerpt", article.excerpt, self.longest_excerpt),
            ("meta title", article.meta_title, 300),
            ("meta description", article.meta_description, self.longest_description),
            ("canonical URL", article.canonical_url, 2000),
            *((f"tag {tag[:20]!r}…", tag, 191) for tag in _tags(article)),
        ]
        return [
            f"The {name} has {len(text):,} characters, and Ghost takes {limit:,}."
            for name, text, limit in limits
            if len(text) > limit
        ]

    async def connect(self, connection: Connection) -> Account:
        connection = replace(connection, account={})
        reply = await api.call(connection, "GET", "site/")
        if connection.url.endswith("/ghost") and "site" not in reply.json() and not api.error(reply):
            # Not the admin pages, then: the site may itself be in a folder of that name.
            within = replace(connection, account={"in_ghost_folder": True})
            if "site" in (second := await api.call(within, "GET", "site/")).json():
                connection, reply = within, second
        site = reply.json().get("site")
        if not isinstance(site, dict):
            if reply.status == 429 or reply.status >= 500 or api.error(reply):
                raise api.setback(reply)
            raise BadInput(
                f"Ghost's API is not at this address ({moved(reply) or f'HTTP {reply.status}'}). "
                "Use the API URL that Ghost shows under the key."
            )
        # `site/` answers whatever the key is.
        api.items(await api.call(connection, "GET", "posts/", params={"limit": 1, "fields": "id"}), "posts")
        address = site.get("url") or api.site(connection)
        return Account(address, site.get("title") or address, connection.account)

    def names(self, article: ArticleContent) -> list[Need]:
        asked = [Need("author", article.author), Need("newsletter", article.newsletter)]
        return [need for need in asked if need.name]

    async def resolve(self, connection: Connection, need: Need) -> str:
        if need.kind == "author":
            users = await api.every(connection, "users")
            known = {user["id"]: [user.get(name) for name in ("slug", "name", "email")] for user in users}
            return only_match("author", need.name, known)
        letters = await api.every(connection, "newsletters")
        known = {one["slug"]: [one["slug"], one["name"]] for one in letters if one["status"] == "active"}
        return only_match("active newsletter", need.name, known)

    async def upload(self, connection: Connection, image: Attachment, *, feature: bool) -> str:
        form: dict[str, str | Attachment] = {"file": image, "purpose": "image"}
        reply = await api.call(connection, "POST", "images/upload/", multipart=form, upload=image.size)
        match api.items(reply, "images"):
            case [{"url": str(url)}] if url:
                return url
        raise api.setback(reply)

    async def read(self, connection: Connection, entry_id: str) -> Entry | None:
        return api.entry_or_none(await api.call(connection, "GET", f"posts/{entry_id}/", params=WITH_HTML))

    async def find(self, connection: Connection, slug: str) -> Entry | None:
        return api.entry_or_none(await api.call(connection, "GET", f"posts/slug/{slug}/", params=WITH_HTML))

    async def search(self, connection: Connection, words: str) -> list[Entry]:
        params = {"filter": f"title:~'{words}'", "order": "created_at desc", "limit": SEARCHED, **WITH_HTML}
        reply = await api.call(connection, "GET", "posts/", params=params)
        return [api.entry_in(reply, post) for post in api.items(reply, "posts")]

    async def save(self, connection: Connection, post: Post, draft: Entry | None) -> tuple[Entry, list[str]]:
        article, fields = article_of(post), _fields(post)
        if draft:
            method, path = "PUT", f"posts/{draft.id}/"
            fields["updated_at"] = draft.content["updated_at"]
        else:
            method, path = "POST", "posts/"
            fields |= {"status": "draft", "slug": draft_slug(post)}
        params = {"source": "html", **WITH_HTML}
        entry = api.entry(await api.call(connection, method, path, params=params, json={"posts": [fields]}))
        if not entry.holds("author", self.values(post)):
            raise Retry(f"Ghost did not take {article.author!r} as the author.", entry.reply, start_over=True)
        return entry, _cut_alt(article)

    async def release(self, connection: Connection, post: Post, draft: Entry) -> Entry:
        article = article_of(post)
        fields = {"status": "published", "slug": article.slug, "updated_at": draft.content["updated_at"]}
        if (visibility := _VISIBILITY.of(post.options)) != AS_THE_BLOG:
            fields["visibility"] = visibility
        newsletter = Found(post).get("newsletter", article.newsletter)
        params = WITH_HTML | ({"newsletter": newsletter} if newsletter else {})
        path = f"posts/{draft.id}/"
        return api.entry(await api.call(connection, "PUT", path, params=params, json={"posts": [fields]}))

    def values(self, post: Post) -> dict[str, str]:
        values = api.values(_fields(post))
        return {name: value for name, value in values.items() if value or name != "author"}

    def fields_for(self, changed: Collection[str]) -> set[str]:
        return {"tags" if name == "categories" else name for name in changed}

    async def revise(
        self, connection: Connection, post: Post, entry: Entry, fields: Collection[str]
    ) -> tuple[Entry, list[str]]:
        keys = {key for name in fields for key in api.FIELDS[name]}
        revised = await _update(connection, entry, {k: v for k, v in _fields(post).items() if k in keys})
        return revised, _cut_alt(article_of(post)) if "image" in fields else []

    async def unpublish(self, connection: Connection, entry: Entry) -> Entry:
        return await _update(connection, entry, {"status": "draft"})

    def omissions(self, post: Post, entry: Entry) -> list[str]:
        omissions = super().omissions(post, entry)
        mail = entry.content["email"]
        if article_of(post).newsletter and (not mail or mail.get("status") == "failed"):
            omissions.append("Ghost did not send the newsletter.")
        return omissions


def _fields(post: Post) -> Json:
    article, found = article_of(post), Found(post)
    alt = article.image.alt if article.image else ""
    fields: Json = {
        "title": post.text,
        "html": with_cards(found.html(article)),
        "tags": [{"name": tag} for tag in _tags(article)],
        "custom_excerpt": article.excerpt or None,
        "meta_title": article.meta_title or None,
        "meta_description": article.meta_description or None,
        "canonical_url": article.canonical_url or None,
        "feature_image": found.get("feature") or None,
        "feature_image_alt": alt[:LONGEST_ALT] or None,
    }
    if author := found.get("author", article.author):
        fields["authors"] = [{"id": author}]
    return fields


def _cut_alt(article: ArticleContent) -> list[str]:
    cut = f"The feature image's alt text was cut to Ghost's {LONGEST_ALT} characters."
    return [cut] if article.image and len(article.image.alt) > LONGEST_ALT else []


async def _update(connection: Connection, entry: Entry, fields: Json) -> Entry:
    """Ghost refuses this if the post has changed since `entry` was read. It is then read again."""
    params = WITH_HTML | ({"source": "html"} if "html" in fields else {})
    body = {"posts": [{**fields, "updated_at": entry.content["updated_at"]}]}
    try:
        return api.entry(await api.call(connection, "PUT", f"posts/{entry.id}/", params=params, json=body))
    except Rejected as refusal:
        if refusal.code == Code.REMOTE_CHANGED:
            raise Retry(refusal.message, refusal.reply) from None
        raise


def _tags(article: ArticleContent) -> list[str]:
    # Ghost has no categories: its themes show a post's first tag as one.
    return distinct([*article.categories, *article.tags])


PLATFORM = Ghost()
