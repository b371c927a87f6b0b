"""LinkedIn, as a member or an organization, through the Posts API."""

from contextlib import suppress
from urllib.parse import unquote

from pressrun.core.jsontypes import Json
from pressrun.net.reply import Reply
from pressrun.net.verdicts import CannotTell, Gone, Progress, Published, Rejected, Retry, Setback, Unknown
from pressrun.platforms import tokens
from pressrun.platforms.base import (
    Ability,
    Account,
    ImageRules,
    MediaRules,
    Platform,
    Scopes,
    option,
    replies_option,
)
from pressrun.platforms.connection import Connection
from pressrun.platforms.linkedin import api, auth, changes, feed, little_text, uploads
from pressrun.platforms.linkedin import options as chosen
from pressrun.platforms.linkedin.content import content_of
from pressrun.platforms.linkedin.counts import LinkedInCounts
from pressrun.platforms.listing import Listing
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.post import Post
from pressrun.platforms.text import link, utf16_units

_APP = ("client_id", "client_secret")


class LinkedIn(Platform):
    label = "LinkedIn"
    default_url = api.HOST
    credentials = tokens.FIELDS
    options = (
        option("post_as", "Post as", "member or organization.", "member"),
        option("organization", "Organization", "The number in the address of the page's admin view."),
        replies_option("comments under it"),
        option("api_version", "API version", "Each is retired after about a year.", api.VERSION),
    )
    post_options = chosen.DECLARED
    media = MediaRules(
        images=20,
        card=ImageRules(),
        alt=4086,
        video_size=500_000_000,
        least_video_size=75_000,
        video_seconds=(3, 30 * 60),
    )
    longest_text, longest_reply = 3000, 1250
    longest_question = 140
    replies = "comment"
    counts = LinkedInCounts()
    corrects = Ability("the link card stays as it was", polls=False)
    withdraws = Ability()
    sign_in = auth.LinkedInSignIn()

    def scopes(self, options: Json) -> Scopes:
        return auth.scopes(options)

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def option_problems(self, options: Json, account: Json) -> list[str]:
        if account and api.is_organization(account) and chosen.VISIBILITY.of(options) == "connections":
            return ["An organization has no connections, so its post cannot be for connections only."]
        return []

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str:
        return link("https://www.linkedin.com/feed/", shareActive="true", text=text)

    def post_id(self, url: str) -> str | None:
        found = api.POST_URN.search(unquote(url))
        return found[0] if found else None

    def can_look_up(self, account: Json) -> bool:
        return api.is_organization(account)

    def can_refresh(self, credentials: Json) -> bool:
        return all(credentials.get(name) for name in ("refresh_token", *_APP))

    def ready(self, post: Post) -> bool:
        return len(post.uploaded) >= len(uploads.files(post))

    async def connect(self, connection: Connection) -> Account:
        tokens.check_pasted(connection.credentials, needed_to_refresh=_APP)
        return await auth.identify(connection)

    async def refresh(self, connection: Connection) -> Json:
        return await auth.refresh(connection)

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        return Progress(await uploads.advance(connection, post))

    async def publish(self, connection: Connection, post: Post) -> Published:
        if post.earlier:
            return await _comment(connection, post)
        body: Json = {
            "author": connection.account["id"],
            "commentary": "" if chosen.POLL.of(post.options) else little_text.escape(post.text),
            "visibility": chosen.VISIBILITY.of(post.options).upper(),
            "distribution": {
                "feedDistribution": "MAIN_FEED",
                "targetEntities": [],
                "thirdPartyDistributionChannels": [],
            },
            "lifecycleState": "PUBLISHED",
        }
        if content := content_of(post):
            body["content"] = content
        reply = await api.call(connection, "POST", "/rest/posts", json=body)
        urn = unquote(reply.headers.get("x-restli-id", ""))
        if not api.POST_URN.fullmatch(urn):
            raise api.setback(reply)
        if post.media and api.is_organization(connection.account):  # a member's post cannot be read
            await _require_live(connection, urn, reply)
        return Published(urn, api.permalink(urn), reply)

    async def look_up(self, connection: Connection, post: Post) -> Listing:
        if not self.can_look_up(connection.account):
            raise CannotTell("LinkedIn does not let an app list a member's posts.")
        try:
            return await (feed.comments if post.earlier else feed.posts)(connection, post)
        except Rejected as refusal:
            if refusal.status == 403:
                message = f"This token may not read the organization's feed. {refusal.message}"
                raise CannotTell(message, refusal.reply) from None
            raise

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        return await changes.read(connection, live)

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        with suppress(CannotTell):  # a member's post can be edited, but not read
            correction.refuse_edited(await self.read_back(connection, correction.live))
        try:
            reply = await changes.edit(connection, correction.live, correction.post.text)
        except Rejected as refusal:
            if changes.is_missing(refusal):
                raise Gone(refusal.reply) from None
            raise
        return correction.live.published(reply)

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        try:
            reply = await changes.delete(connection, live)
        except Rejected as refusal:
            # Deleting a post again succeeds, but a comment that is gone is not found.
            if not (refusal.reply and live.under and changes.is_missing(refusal)):
                raise
            reply = refusal.reply
        return await self.confirm_gone(connection, live, reply)


async def _require_live(connection: Connection, urn: str, accepted: Reply) -> None:
    """LinkedIn processes a post's media after accepting it, and that can fail."""
    path, params = f"/rest/posts/{api.encoded(urn)}", {"viewContext": "AUTHOR"}
    try:
        state = (await api.call(connection, "GET", path, params=params)).json().get("lifecycleState")
    except Setback:
        return  # a failed read is no evidence against a post that was accepted
    if state == "PUBLISH_FAILED":
        raise Retry("LinkedIn accepted the post, and then failed to process it", accepted, start_over=True)
    if state == "PUBLISH_REQUESTED":
        raise Unknown("LinkedIn has accepted the post, and is still processing it", accepted)


async def _comment(connection: Connection, post: Post) -> Published:
    parent = post.earlier[0].id
    # A comment is plain text: escapes would show.
    body = {"actor": connection.account["id"], "object": parent, "message": {"text": post.text}}
    try:
        reply = await api.call(connection, "POST", api.comments_path(connection, parent), json=body)
    except Rejected as refusal:
        # A new post is unknown to parts of LinkedIn for a while, and each says so in its own words.
        if refusal.status == 404 or "Unable to obtain activity" in refusal.message:
            message = f"The post cannot take comments yet, or is gone. {refusal.message}"
            raise Retry(message, refusal.reply) from None
        raise
    id = reply.json().get("id") or reply.headers.get("x-restli-id")
    if not id:
        raise api.setback(reply)
    warning = "The comment went without its media, which LinkedIn does not take." if post.media else None
    return Published(str(id), api.permalink(parent), reply, warning=warning)


PLATFORM = LinkedIn()
