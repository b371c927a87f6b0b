"""WordPress, through its REST API and an application password."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from html import escape, unescape
from urllib.parse import unquote, urlsplit

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.net.reply import Reply, word
from pressrun.net.verdicts import Reconnect, Rejected, Retry, Setback
from pressrun.platforms.base import Account, Field, ImageRules, MediaRules
from pressrun.platforms.blog import SEARCHED, Blog, article_of, draft_slug
from pressrun.platforms.blog.api import moved
from pressrun.platforms.blog.needs import Found, Need, distinct, only_match
from pressrun.platforms.connection import Connection
from pressrun.platforms.entry import Entry
from pressrun.platforms.options import AS_THE_BLOG, REPLIES_FROM
from pressrun.platforms.post import ArticleContent, Attachment, Post
from pressrun.platforms.wordpress import api, seo
from pressrun.platforms.wordpress.counts import WordPressCounts

EDIT = {"context": "edit"}
LONGEST_NAME = 200
NO_LOGIN = (
    "WordPress saw no valid login. Check the user name and the application password (not the login "
    "password), and that the address starts with https://. If they are right, the host probably drops the "
    "Authorization header; on Apache, add this to .htaccess: "
    'SetEnvIf Authorization "(.*)" HTTP_AUTHORIZATION=$1'
)
_COMMENTS = REPLIES_FROM.but(
    label="Who can comment",
    default=AS_THE_BLOG,
    choices=((AS_THE_BLOG, "As set in WordPress"), ("everyone", "Everyone"), ("nobody", "Nobody")),
)
_ALERT = '<blockquote class="callout"'  # block themes leave a plain quotation looking like any paragraph
_MATHS = re.compile(r'(?<= class="math">)[^<]+')
# In text, WordPress turns these into curly quotes, dashes, an ellipsis, a times sign, smileys and breaks.
_PRETTIFIED = re.compile(r"""['"`\n-]|\.(?=\.)|(?<=[0-9])x|(?<=\s)[:8]|(?<=\s);""")


class WordPress(Blog):
    label = "WordPress"
    counts = WordPressCounts()
    credentials = (
        Field("username", "User name", "The name or email address you log in with.", secret=False),
        Field("app_password", "Application password", "In WordPress: Users, Profile, Application Passwords."),
    )
    post_options = (_COMMENTS,)
    # PHP refuses uploads over 2 MB unless the host raises that, and WordPress scales to 2560 itself.
    media = MediaRules(
        image=ImageRules(("image/jpeg", "image/png", "image/gif", "image/webp"), 2_000_000, 2560)
    )

    def article_problems(self, article: ArticleContent, account: Json) -> list[str]:
        named = [("slug", article.slug), *((need.kind, need.name) for need in self.names(article))]
        problems = [
            f"The {kind} {name[:20]!r}… has {len(name):,} characters, and WordPress takes {LONGEST_NAME}."
            for kind, name in named
            if len(name) > LONGEST_NAME
        ]
        if article.newsletter:
            problems.append("WordPress has no newsletter. Leave that field out.")
        return problems

    async def connect(self, connection: Connection) -> Account:
        root, reply = await _find_api(connection)
        if reply.status == 401 and api.code(reply) == "rest_not_logged_in":
            raise Reconnect(NO_LOGIN, reply)
        user = api.item(reply)
        with reply.reading():
            may_publish = (user.get("capabilities") or {}).get("publish_posts")
        if not may_publish:
            raise BadInput("This WordPress user may not publish. Use an author, editor or administrator.")
        name = unescape(user.get("name") or "")
        facts = {"root": root, "latest_article": await _latest_article(connection, root)}
        return Account(f"{api.site(connection)}#{user['id']}", name, facts)

    def names(self, article: ArticleContent) -> list[Need]:
        return [
            *(Need("author", name) for name in [article.author] if name),
            *(Need("category", name) for name in distinct(article.categories)),
            *(Need("tag", name) for name in distinct(article.tags)),
        ]

    async def resolve(self, connection: Connection, need: Need) -> str:
        if need.kind == "author":
            return await _author(connection, need.name)
        if need.kind == "category":
            return await _category(connection, need.name)
        return await _term(connection, "tags", need.name)

    async def upload(self, connection: Connection, image: Attachment, *, feature: bool) -> str:
        form: dict[str, str | Attachment] = {"file": image, "alt_text": image.alt}
        reply = await api.call(connection, "POST", "wp/v2/media", multipart=form, upload=image.size)
        if value := api.item(reply).get("id" if feature else "source_url"):
            return str(value)
        raise api.setback(reply)

    async def read(self, connection: Connection, entry_id: str) -> Entry | None:
        reply = await api.call(connection, "GET", f"wp/v2/posts/{entry_id}", params=EDIT)
        if reply.status == 404 and api.code(reply) == "rest_post_invalid_id":
            return None
        post = api.item(reply)
        return None if post.get("status") == "trash" else api.entry(reply, post)

    async def find(self, connection: Connection, slug: str) -> Entry | None:
        entries = await _entries(connection, slug=slug)
        # Posts created at the same moment can share a slug.
        return min(entries, key=lambda entry: entry.state == "draft", default=None)

    async def search(self, connection: Connection, words: str) -> list[Entry]:
        return await _entries(connection, search=words, search_columns="post_title", per_page=SEARCHED)

    async def save(self, connection: Connection, post: Post, draft: Entry | None) -> tuple[Entry, list[str]]:
        article, fields = article_of(post), _fields(post)
        if not draft:
            fields |= {"status": "draft", "slug": draft_slug(post)}
        route = f"wp/v2/posts/{draft.id}" if draft else "wp/v2/posts"
        reply = await api.call(connection, "POST", route, json=fields)
        stored = api.item(reply)
        entry = api.entry(reply, stored)
        # An id whose object was deleted since it was found is dropped without a word.
        lost = [
            name
            for name in ("author", "featured_media")
            if fields.get(name) not in (None, 0, entry.content[name])
        ]
        lost += [name for name in ("categories", "tags") if set(fields[name]) - set(stored.get(name, ()))]
        if "author" in lost:
            raise Retry(f"WordPress did not take {article.author!r} as the author.", reply, start_over=True)
        warnings = [f"WordPress did not take the {name.replace('_media', ' image')}." for name in lost]
        # A rewrite also clears the fields that are now empty.
        names = seo.FIELDS if draft or any(getattr(article, name) for name in seo.FIELDS) else ()
        return entry, warnings + await seo.write(connection, entry.id, article, names)

    async def release(self, connection: Connection, post: Post, draft: Entry) -> Entry:
        fields = {"status": "publish", "slug": article_of(post).slug}
        if (who := _COMMENTS.of(post.options)) != AS_THE_BLOG:
            fields["comment_status"] = "open" if who == "everyone" else "closed"
        return await _update(connection, draft, fields)

    def values(self, post: Post) -> dict[str, str]:
        values = api.values(_fields(post))
        return {
            name: value for name, value in values.items() if value or name not in ("author", "categories")
        }

    async def revise(
        self, connection: Connection, post: Post, entry: Entry, fields: Collection[str]
    ) -> tuple[Entry, list[str]]:
        # Each save runs the site's plugins, so only what differs is sent. After a lost reply that is nothing.
        wanted = api.values(_fields(post))
        keys = {
            key for name, key in api.FIELDS.items() if name in fields and wanted[name] != entry.values[name]
        }
        if differing := {key: value for key, value in _fields(post).items() if key in keys}:
            entry = await _update(connection, entry, differing)
        return entry, await seo.write(connection, entry.id, article_of(post), fields)

    async def unpublish(self, connection: Connection, entry: Entry) -> Entry:
        return await _update(connection, entry, {"status": "draft"})


def _fields(post: Post) -> Json:
    """A term that has not been looked up has the id 0."""
    article, found = article_of(post), Found(post)
    fields: Json = {
        "title": _text(post.text),
        "content": _content(found.html(article)),
        "excerpt": _text(article.excerpt),
        "categories": [int(found.get("category", name) or 0) for name in distinct(article.categories)],
        "tags": [int(found.get("tag", name) or 0) for name in distinct(article.tags)],
        "featured_media": int(found.get("feature") or 0),
    }
    if author := found.get("author", article.author):
        fields["author"] = int(author)
    return fields


async def _update(connection: Connection, entry: Entry, fields: Json) -> Entry:
    reply = await api.call(connection, "POST", f"wp/v2/posts/{entry.id}", json=fields)
    return api.entry(reply, api.item(reply))


async def _entries(connection: Connection, **wanted: str | int) -> list[Entry]:
    params = {**wanted, "status": "draft,pending,publish,future,private", **EDIT}
    reply = await api.call(connection, "GET", "wp/v2/posts", params=params)
    return [api.entry(reply, post) for post in api.items(reply)]


async def _find_api(connection: Connection) -> tuple[str, Reply]:
    """The root that answers, and its reply to who we are."""
    for root in api.ROOTS:
        reply = await api.call(connection, "GET", "wp/v2/users/me", root=root, params=EDIT)
        if reply.json() or (reply.status >= 400 and reply.status != 404):
            return root, reply
    raise BadInput(
        f"WordPress's API is not at this address ({moved(reply) or f'HTTP {reply.status}'}). "
        "Use the address of the site's home page."
    )


async def _latest_article(connection: Connection, root: str) -> Json | None:
    """Its address shows how the blog makes them. A blog that does not tell can be connected all the same."""
    params = {"per_page": 1, "_fields": "link,slug,date,class_list"}
    with suppress(Setback):
        reply = await api.call(connection, "GET", "wp/v2/posts", root=root, params=params)
        with reply.reading():
            for post in api.items(reply):
                # `date` is by the blog's own clock, as its addresses are. `class_list` came with version 6.5.
                classes = [word(name).partition("-") for name in post.get("class_list", ())]
                return {
                    "url": urlsplit(word(post["link"])).geturl(),
                    "slug": unquote(word(post["slug"])),
                    "day": datetime.fromisoformat(post["date"]).date().isoformat(),
                    "topics": [name for kind, _, name in classes if kind == "category"],
                }
    return None


async def _author(connection: Connection, name: str) -> str:
    me = api.item(await api.call(connection, "GET", "wp/v2/users/me", params=EDIT))
    users = [me]
    rights = me.get("capabilities") or {}
    if rights.get("edit_others_posts"):
        # Only an administrator may see others' login names and email addresses.
        context = "edit" if rights.get("list_users") else "view"
        users += await api.every(
            connection, "wp/v2/users", who="authors", search=_text(name.strip()), context=context
        )
    known: dict[str, list[str]] = {}
    for user in users:
        names = [unescape(user.get(field) or "") for field in ("slug", "name", "username", "email")]
        known.setdefault(str(user["id"]), names)
    try:
        return only_match("author", name, known)
    except Rejected:
        if rights.get("edit_others_posts"):
            raise
        message = f"This WordPress user may not publish as {name!r}: that takes an editor or administrator."
        raise Rejected(Code.PERMISSION_DENIED, message) from None


async def _category(connection: Connection, name: str) -> str:
    # Creating first would be refused to an author, and would copy a subcategory to the top level.
    terms = await api.every(connection, "wp/v2/categories", search=_text(name))
    for term in sorted(terms, key=lambda term: term.get("parent", 0)):
        if name.casefold() in (unescape(term["name"]).casefold(), term["slug"]):
            return str(term["id"])
    return await _term(connection, "categories", name)


async def _term(connection: Connection, kind: str, name: str) -> str:
    reply = await api.call(connection, "POST", f"wp/v2/{kind}", json={"name": _text(name)})
    match reply.json():
        case {"code": "term_exists", "data": {"term_id": term_id}}:
            return str(term_id)
        case {"code": "rest_cannot_create"} if reply.status == 403:
            message = f"{name!r} is not among the blog's {kind}, and this WordPress user may not add it."
            raise Rejected(Code.PERMISSION_DENIED, message, reply)
    return str(api.item(reply)["id"])


def _text(plain: str) -> str:
    """Titles, excerpts and names are HTML to WordPress."""
    return escape(plain, quote=False)


def _content(html: str) -> str:
    """WordPress would run `[gallery]` as a shortcode, and break a line wherever the source does."""
    html = html.replace(_ALERT, f'{_ALERT} style="border-left: 4px solid; padding-left: 1em"')
    # Block themes fit only the editor's own images to the column.
    html = html.replace("<img ", '<img style="max-width: 100%; height: auto" ')
    html = _MATHS.sub(lambda maths: _PRETTIFIED.sub(lambda found: f"&#{ord(found[0])};", maths[0]), html)
    parts = re.split(r"(<pre\b|</pre>)", html.strip().replace("[", "&#91;"))
    depth = 0
    for index, part in enumerate(parts):
        depth += (part == "<pre") - (part == "</pre>")
        if not depth:
            parts[index] = part.replace("\n", " ")
    return "".join(parts)


PLATFORM = WordPress()
