"""Facebook Pages. Photos and video are staged unpublished, so that one small call publishes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urljoin

import orjson

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import HOUR
from pressrun.platforms.base import Account, Choice, Field, Grant, ImageRules, MediaRules, SignIn
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listed, Listing
from pressrun.platforms.meta.errors import error_of, setback
from pressrun.platforms.meta.graph import EXPIRES_AT, PATIENCE, Graph, expect, node, poll, version_option
from pressrun.platforms.meta.sign_in import dialog
from pressrun.platforms.post import Post
from pressrun.platforms.text import link, utf16_units
from pressrun.platforms.tokens import app_of
from pressrun.platforms.verdicts import Progress, Published, Rejected, Retry

SITE = "https://www.facebook.com"
_PHOTO_LIFETIME = 23 * HOUR  # Facebook deletes an unpublished photo after about 24
_LINK = re.compile(r"https?://\S+")


@dataclass
class PageSignIn(SignIn):
    platform: Graph

    def authorize_url(self, connection: Connection, grant: Grant) -> str:
        address = f"{self.platform.host(connection, SITE)}/{self.platform.version(connection)}/dialog/oauth"
        # Without business_management, Pages that a business holds are left out of the list.
        return dialog(address, self.platform, grant, "pages_show_list", "business_management")

    async def exchange(self, connection: Connection, grant: Grant, code: str) -> list[Choice]:
        short = await self._token(connection, grant, redirect_uri=grant.redirect_uri, code=code)
        # Only Page tokens read with a long-lived token have no expiry.
        long = await self._token(connection, grant, grant_type="fb_exchange_token", fb_exchange_token=short)
        person = replace(connection, credentials={"access_token": long})
        permissions = expect(await self.platform.get(person, "/me/permissions"), "data")
        granted = [entry["permission"] for entry in permissions if entry.get("status") == "granted"]
        self.platform.require(granted)
        choices = [
            Choice(page["name"], {"access_token": page["access_token"], "scope": ",".join(granted)})
            async for pages, _ in self.platform.pages(person, "/me/accounts", "id,name,access_token,tasks")
            for page in pages
            if page.get("access_token") and "CREATE_CONTENT" in page.get("tasks", ())
        ]
        if not choices:
            raise BadInput("Facebook shared no Page that you may post to. Sign in again and select one.")
        return choices

    async def _token(self, connection: Connection, grant: Grant, **params: str) -> str:
        path = f"/{self.platform.version(connection)}/oauth/access_token"
        return str(expect(await connection.call("GET", path, params=app_of(grant) | params), "access_token"))


class Facebook(Graph):
    label = "Facebook"
    default_url = "https://graph.facebook.com"
    credentials = (
        Field("access_token", "Page access token", "The Page's own long-lived token, not a person's."),
        EXPIRES_AT,
    )
    options = (version_option("v26.0"),)
    media = MediaRules(images=10, image=ImageRules(size=4_000_000), video_size=1_000_000_000, fetched=True)
    replies = "comment"

    scopes = ("pages_read_engagement", "pages_manage_posts")
    reply_scopes = ("pages_manage_engagement",)
    time_field = "created_time"

    def __init__(self) -> None:
        self.sign_in = PageSignIn(self)

    def limit(self, account: Json, *, reply: bool = False, media: bool = False) -> int:
        return 8000 if reply else 63_206

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str | None:
        shared = url or _first_link(text)
        return link(f"{SITE}/sharer/sharer.php", u=shared) if shared else None

    async def connect(self, connection: Connection) -> Account:
        me = await self.get(connection, "/me", fields="id,name,category")
        if error_of(me).get("code") == 100:  # only a Page has a category
            raise BadInput("That token is a person's, not a Page's. Sign in, or paste the Page's own token.")
        page, name = str(expect(me, "id")), str(expect(me, "name"))
        if granted := connection.credentials.get("scope"):
            return Account(page, name, {"scopes": granted.split(",")})
        facts, credentials = await self.inspect(connection)
        if not facts:  # at the least, a look-up has to work
            expect(await self.get(connection, node(page, "published_posts"), fields="id", limit=1), "data")
        return Account(page, name, facts, credentials)

    def uploads(self, post: Post) -> Sequence[str]:
        return list(post.progress.get("photos", ()))

    def ready(self, post: Post) -> bool:
        staged = len(post.progress.get("photos", ()))
        return bool(post.earlier) or "processed" in post.progress or staged == len(post.media)

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        state, page = {"made_at": connection.now(), **post.progress}, connection.account["id"]
        if "video" in state:
            reply = await self.get(connection, node(state["video"]), fields="status")
            if error_of(reply).get("code") == 100:  # not visible yet, or deleted
                status = "missing" if reply.at > state["made_at"] + PATIENCE else "processing"
            else:
                status = expect(reply, "status").get("video_status")
            if status == "ready":
                return Progress({**state, "processed": True})
            if status == "error":
                raise Rejected(Code.CONTENT_REJECTED, "Facebook could not process the video", reply)
            if status in ("missing", "expired", "upload_failed"):
                raise Retry(f"Facebook lost the video ({status})", reply, start_over=True)
            raise poll("Facebook is still processing the video", reply, state["made_at"])

        photos = post.progress.get("photos", [])
        media = post.media[len(photos)]
        if media.is_video:
            form = {"file_url": media.url, "description": post.text, "published": "false"}
            form["unpublished_content_type"] = "DRAFT"  # as opposed to an advertisement
            reply = await self.send(connection, node(page, "videos"), form, upload=media.size)
            return Progress({**state, "video": str(expect(reply, "id"))})
        form = {"url": media.url, "alt_text_custom": media.alt, "published": "false"}
        reply = await self.send(connection, node(page, "photos"), form)
        return Progress({**state, "photos": [*photos, str(expect(reply, "id"))]})

    async def publish(self, connection: Connection, post: Post) -> Published:
        if post.earlier:
            return await self.comment(connection, post)
        if video := post.progress.get("video"):
            reply = await self.send(connection, node(video), {"published": "true"})
            expect(reply, "success")
            return Published(video, _absolute(await self.field(connection, video, "permalink_url")), reply)

        form = {"message": post.text}
        if not post.media:
            form["link"] = (post.article.url if post.article else "") or _first_link(post.text)
        elif connection.now() > post.progress["made_at"] + _PHOTO_LIFETIME:
            raise Retry("The photos waited too long on Facebook and must be sent again", start_over=True)
        for index, photo in enumerate(post.progress.get("photos", ())):
            form[f"attached_media[{index}]"] = orjson.dumps({"media_fbid": photo}).decode()
        feed = node(connection.account["id"], "feed")
        reply = await self.send(connection, feed, form, params={"fields": "id,permalink_url"})
        return Published(str(expect(reply, "id")), _absolute(reply.json().get("permalink_url")), reply)

    async def find(self, connection: Connection, post: Post) -> Sequence[Published] | Listing:
        if post.earlier:
            return await self.comments(connection, post, "message")
        if video := post.progress.get("video"):
            reply = await self.get(connection, node(video), fields="published,permalink_url")
            live = reply.json().get("published")
            if not isinstance(live, bool):
                raise setback(reply)
            return [Published(video, _absolute(reply.json().get("permalink_url")), reply)] if live else []

        path, fields = node(connection.account["id"], "published_posts"), "permalink_url,attachments"
        return await self.recent(connection, post, path, "message", fields, _describe)


def _describe(item: Json, entry: Listed) -> Listed:
    attached = (item.get("attachments") or {}).get("data") or ()
    files = [part for each in attached for part in (each.get("subattachments") or {}).get("data") or [each]]
    ids = {
        kind: [str(each["target"]["id"]) for each in files if _is_a(each, kind)]
        for kind in ("photo", "video")
    }
    # A video goes by its own id, as when it was published, so that no other target adopts its post.
    post = Published(next(iter(ids["video"]), entry.post.id), _absolute(item.get("permalink_url")))
    has_media = any(str(each.get("type")).startswith(("photo", "video", "album")) for each in attached)
    return replace(entry, post=post, uploads=frozenset(ids["photo"] + ids["video"]), has_media=has_media)


def _is_a(attachment: Json, kind: str) -> bool:
    return str(attachment.get("type")).startswith(kind) and "id" in (attachment.get("target") or {})


def _first_link(text: str) -> str:
    found = _LINK.search(text)
    address = found[0].rstrip(".,;:!?'\"”’") if found else ""
    return address if "(" in address else address.rstrip(")")


def _absolute(permalink: str | None) -> str | None:
    return urljoin(SITE, permalink) if permalink else None


PLATFORM = Facebook()
