"""Meta's OAuth flows. They use the app's secret and offer no PKCE."""

from dataclasses import dataclass, replace

from pressrun.core.errors import BadInput
from pressrun.core.jsontypes import Json
from pressrun.platforms.base import Choice, Grant, SignIn
from pressrun.platforms.connection import Connection
from pressrun.platforms.meta.containers import Containers, token_of
from pressrun.platforms.meta.errors import setback
from pressrun.platforms.meta.graph import Graph, expect
from pressrun.platforms.tokens import app_of, authorize_link, code_form

FACEBOOK = "https://www.facebook.com"


@dataclass
class PageSignIn(SignIn):
    """Facebook Login: a person's token buys a lasting one for each Page that they may post to."""

    platform: Graph
    page_fields = "name"
    none_shared = "Facebook shared no Page that you may post to. Sign in again and select one."

    def label(self, page: Json) -> str | None:
        """What the Page is offered as; None if it is of no use."""
        return str(page["name"])

    def authorize_url(self, connection: Connection, grant: Grant) -> str:
        platform, options = self.platform, connection.options
        # Without business_management, Pages that a business holds are left out of the list.
        scopes = [*platform.scopes(options).wanted(options), "pages_show_list", "business_management"]
        if "pages_manage_engagement" in scopes:
            scopes.append("pages_read_user_content")  # the dialog refuses the one without the other
        address = f"{platform.host(connection, FACEBOOK)}/{platform.version(connection)}/dialog/oauth"
        return authorize_link(address, grant, ",".join(scopes))

    async def exchange(self, connection: Connection, grant: Grant, code: str) -> list[Choice]:
        short = await self._token(connection, grant, redirect_uri=grant.redirect_uri, code=code)
        # Only Page tokens read with a long-lived token have no expiry.
        long = await self._token(connection, grant, grant_type="fb_exchange_token", fb_exchange_token=short)
        person = replace(connection, credentials={"access_token": long})
        permissions = expect(await self.platform.get(person, "/me/permissions"), "data")
        granted = [entry["permission"] for entry in permissions if entry.get("status") == "granted"]
        self.platform.require(connection, granted)
        fields = f"id,access_token,tasks,{self.page_fields}"
        choices = [
            Choice(label, {"access_token": page["access_token"], "scope": ",".join(granted)})
            async for pages, _ in self.platform.pages(person, "/me/accounts", fields)
            for page in pages
            if page.get("access_token") and "CREATE_CONTENT" in page.get("tasks", ())
            if (label := self.label(page))
        ]
        if not choices:
            raise BadInput(self.none_shared)
        return choices

    async def _token(self, connection: Connection, grant: Grant, **params: str) -> str:
        path = f"{self.platform.root(connection)}/oauth/access_token"
        return str(expect(await connection.call("GET", path, params=app_of(grant) | params), "access_token"))


@dataclass
class ProfileSignIn(SignIn):
    """Instagram Login and Threads: a code buys an hour's token, and that buys one of 60 days."""

    platform: Containers
    dialog_host: str
    token_host: str

    def authorize_url(self, connection: Connection, grant: Grant) -> str:
        host = self.platform.host(connection, self.dialog_host)
        scopes = self.platform.scopes(connection.options).wanted(connection.options)
        return authorize_link(f"{host}/oauth/authorize", grant, ",".join(scopes))

    async def exchange(self, connection: Connection, grant: Grant, code: str) -> list[Choice]:
        platform = self.platform
        form = code_form(grant, code.removesuffix("#_")) | app_of(grant)
        address = f"{platform.host(connection, self.token_host)}/oauth/access_token"
        reply = await connection.call("POST", address, form=form)
        with reply.reading():
            short = (reply.json().get("data") or [reply.json()])[0]  # Instagram may wrap it
            if not reply.ok or not short.get("access_token"):
                raise setback(reply)

        params = {
            "grant_type": f"{platform.grant_prefix}_exchange_token",
            "client_secret": grant.client_secret,
            "access_token": short["access_token"],
        }
        credentials = token_of(await connection.call("GET", "/access_token", params=params))
        if granted := short.get("permissions"):
            credentials["scope"] = granted if isinstance(granted, str) else ",".join(granted)
            platform.require(connection, credentials["scope"].split(","))
        me = await platform.get(replace(connection, credentials=credentials), "/me", fields="username")
        return [Choice(f"@{expect(me, 'username')}", credentials)]
