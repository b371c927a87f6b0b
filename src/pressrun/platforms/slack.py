"""A Slack incoming webhook. It answers only "ok": no id, no link and no look-up."""

import re
from html import escape

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.net.reply import Reply
from pressrun.net.verdicts import Published, Reconnect, Setback
from pressrun.platforms.base import Account, Field, Platform
from pressrun.platforms.connection import Connection
from pressrun.platforms.hooks import call_hook, hook_url
from pressrun.platforms.options import LINK_PREVIEW
from pressrun.platforms.post import Post
from pressrun.platforms.text import utf16_units

_ADDRESS = re.compile(r"/services/(\w+/\w+)/\w+/?$")
_NO_MESSAGE = ("no_text", "invalid_payload", "missing_text_or_fallback_or_attachments")


class Slack(Platform):
    label = "Slack"
    is_chat = True
    needs_url = False
    longest_text = 4000
    post_options = (LINK_PREVIEW,)
    credentials = (Field("webhook_url", "Webhook URL", "Your Slack app's settings, Incoming Webhooks."),)

    def length(self, text: str, account: Json) -> int:
        return utf16_units(text)

    def may_replace(self, account_id: str, other_id: str) -> bool:
        """Every new hook has an id of its own, so only its team can be compared."""
        return account_id.partition("/")[0] == other_id.partition("/")[0]

    async def connect(self, connection: Connection) -> Account:
        if not (hook := _ADDRESS.search(hook_url(connection))):
            raise BadInput("A Slack webhook URL looks like https://hooks.slack.com/services/T…/B…/….")
        # There is no identity call, but only a working hook complains of an empty message.
        reply = await call_hook(connection, "POST", hook_url(connection), json={})
        if reply.text.strip() not in _NO_MESSAGE:
            raise _setback(reply)
        return Account(hook[1], "Incoming webhook")

    async def publish(self, connection: Connection, post: Post) -> Published:
        # Escaping disarms <!channel> and <@name>; `mrkdwn` turns off the rest.
        message = {"text": escape(post.text, quote=False), "mrkdwn": False}
        message |= dict.fromkeys(("unfurl_links", "unfurl_media"), LINK_PREVIEW.of(post.options))
        reply = await call_hook(connection, "POST", hook_url(connection), json=message)
        if not reply.ok or reply.text.strip() != "ok":
            raise _setback(reply)
        return Published(post.key, reply=reply)


def _setback(reply: Reply) -> Setback:
    words = reply.text.strip() if re.fullmatch(r"\w{1,80}\s*", reply.text) else ""
    dead = words in ("invalid_token", "no_service", "no_active_hooks", "no_team", "team_disabled")
    if dead or reply.status in (404, 410):
        return Reconnect(f"Slack does not accept this webhook: {words or reply.status}", reply)
    return reply.setback(words)


PLATFORM = Slack()
