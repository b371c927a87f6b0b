"""Facebook Pages. Photos and video are staged unpublished, so that one small call publishes."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urljoin

import orjson

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.links import first_link
from pressrun.core.time import HOUR
from pressrun.net.verdicts import Progress, Published, Rejected, Retry, Setback, Unknown
from pressrun.platforms.base import Ability, Account, Field, ImageRules, MediaRules, Scopes, replies_option
from pressrun.platforms.connection import Connection
from pressrun.platforms.listing import Listed, Listing
from pressrun.platforms.live import Correction, Live
from pressrun.platforms.meta.counts import FacebookCounts, scope_option
from pressrun.platforms.meta.errors import error_of, setback
from pressrun.platforms.meta.graph import (
    EXPIRES_AT,
    VISIBLE_WITHIN,
    Graph,
    by_account,
    expect,
    node,
    poll,
    version_option,
)
from pressrun.platforms.meta.sign_in import FACEBOOK, PageSignIn
from pressrun.platforms.options import LINK_PREVIEW
from pressrun.platforms.post import Post
from pressrun.platforms.text import link, utf16_units

_PHOTO_LIFETIME = 23 * HOUR  # Facebook deletes an unpublished photo after about 24


class Facebook(Graph):
    label = "Facebook"
    default_url = "https://graph.facebook.com"
    credentials = (
        Field("access_token", "Page access token", "The Page's own long-lived token, not a person's."),
        EXPIRES_AT,
    )
    options = (
        version_option("v26.0"),
        replies_option("comments under it"),
        scope_option("each post's counts"),
    )
    post_options = (LINK_PREVIEW.but(first_only=True),)
    media = MediaRules(
        images=10, image=ImageRules(size=4_000_000), alt_on=("image",), video_size=1_000_000_000, fetched=True
    )
    longest_text, longest_reply = 63_206, 8000
    replies = "comment"
    corrects = Ability("through the app that posted it; the link card stays as it was")
    withdraws = Ability()

    time_field = "created_time"
    text_field = "message"

    def __init__(self) -> None:
        self.sign_in = PageSignIn(self)
        self.counts = FacebookCounts(self)

    def scopes(self, options: Json) -> Scopes:
        posts, counts = (
            ("pages_read_engagement", "pages_manage_posts"),
            ("pages_read_user_content", "read_insights"),
        )
        return Scopes(posts, ("pages_manage_engagement",), counts)

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str | None:
        shared = url or first_link(text)
        return link(f"{FACEBOOK}/sharer/sharer.php", u=shared) if shared else None

    def made_by(self, live: Live, account: Json) -> bool | None:
        if live.under or _is_video(live):
            return super().made_by(live, account)
        return live.id.startswith(f"{account['id']}_")

    def text_field_of(self, live: Live) -> str:
        return "description" if _is_video(live) else self.text_field

    async def connect(self, connection: Connection) -> Account:
        me = await self.own_page(connection, "name,category")
        page, name = str(expect(me, "id")), str(expect(me, "name"))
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
                status = "missing" if reply.at > state["made_at"] + VISIBLE_WITHIN else "processing"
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
            return await self._publish_video(connection, video)

        form = {"message": post.text}
        if not post.media:
            shared = (post.article.url if post.article else "") or first_link(post.text)
            form["link"] = shared if LINK_PREVIEW.of(post.options) else ""
        elif connection.now() > post.progress["made_at"] + _PHOTO_LIFETIME:
            raise Retry("The photos waited too long on Facebook and must be sent again", start_over=True)
        for index, photo in enumerate(post.progress.get("photos", ())):
            form[f"attached_media[{index}]"] = orjson.dumps({"media_fbid": photo}).decode()
        feed = node(connection.account["id"], "feed")
        reply = await self.send(connection, feed, form, params={"fields": "id,permalink_url"})
        id = str(expect(reply, "id", publishing=True))
        return Published(id, _absolute(reply.json().get("permalink_url")), reply)

    async def _publish_video(self, connection: Connection, video: str) -> Published:
        """Facebook does not promise that its "success" has published a draft, so the video is read back."""
        reply = await self.send(connection, node(video), {"published": "true"})
        expect(reply, "success", publishing=True)
        try:
            live = await self._live_video(connection, video)
        except Setback as unread:
            raise Unknown(f"Facebook would not say whether the video is live: {unread}", reply) from None
        if not live:
            raise Unknown("Facebook accepted the call, but the video is still a draft on the Page", reply)
        return live

    async def _live_video(self, connection: Connection, video: str) -> Published | None:
        reply = await self.get(connection, node(video), fields="published,permalink_url")
        live = reply.json().get("published")
        if not isinstance(live, bool):
            raise setback(reply)
        url = _absolute(reply.json().get("permalink_url"))
        return Published(video, url, reply, by_account(connection)) if live else None

    async def find(self, connection: Connection, post: Post) -> Sequence[Published] | Listing:
        if post.earlier:
            return await self.comments(connection, post, "message")
        if video := post.progress.get("video"):
            live = await self._live_video(connection, video)
            return [live] if live else []

        path, fields = node(connection.account["id"], "published_posts"), "permalink_url,attachments"
        return await self.recent(connection, post, path, "message", fields, _describe)

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        live = correction.live
        correction.refuse_edited(await self.read_back(connection, live))
        form = {self.text_field_of(live): correction.post.text}
        reply = await self._call(connection, "POST", node(live.id), form=form)
        expect(reply, "success")
        return live.published(reply)


def _is_video(live: Live) -> bool:
    """A video goes by its own id. Any other post's id starts with the Page's and an underscore."""
    return not live.under and "_" not in live.id


def _describe(item: Json, entry: Listed) -> Listed:
    attached = (item.get("attachments") or {}).get("data") or ()
    files = [part for each in attached for part in (each.get("subattachments") or {}).get("data") or [each]]
    ids = {
        kind: [str(each["target"]["id"]) for each in files if _is_a(each, kind)]
        for kind in ("photo", "video")
    }
    # A video goes by its own id, as when it was published, so that no other target adopts its post.
    post = replace(
        entry.post, id=next(iter(ids["video"]), entry.post.id), url=_absolute(item.get("permalink_url"))
    )
    has_media = any(str(each.get("type")).startswith(("photo", "video", "album")) for each in attached)
    return replace(entry, post=post, uploads=frozenset(ids["photo"] + ids["video"]), has_media=has_media)


def _is_a(attachment: Json, kind: str) -> bool:
    return str(attachment.get("type")).startswith(kind) and "id" in (attachment.get("target") or {})


def _absolute(permalink: str | None) -> str | None:
    return urljoin(FACEBOOK, permalink) if permalink else None


PLATFORM = Facebook()
