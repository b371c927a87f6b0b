"""What a connect link does: it adds a client's accounts as channels, and renews those that lost access.

Signing in to a network is the team's own `signin`, with the link's caller in place of an admin.
"""

from typing import NamedTuple

from typing_extensions import TypedDict

from pressrun import platforms
from pressrun.actions import channels, oauth_apps, signin
from pressrun.actions.caller import Caller
from pressrun.actions.clients.access import Client
from pressrun.actions.signin import SignInIn, SignInView
from pressrun.core.errors import NotFound, Throttled
from pressrun.core.inputs import ChannelIn, parse
from pressrun.core.jsontypes import Json
from pressrun.store import rows
from pressrun.store.lists import attention
from pressrun.store.people.client_links import ClientLink
from pressrun.store.records import Channel

MOST_ATTEMPTS = 100  # for one link, since each calls a server that the client names
# Any other option is the team's to set.
_OPTIONS = {"post_as"}


class AccountView(TypedDict):
    id: int
    name: str
    platform: str
    account: str


class Overview(TypedDict):
    platforms: list[str]  # those that can be connected
    connected: list[AccountView]  # through this link
    to_reconnect: list[AccountView]
    to_choose: list[SignInView]


class Given(NamedTuple):
    name: str | None
    url: str | None
    credentials: Json
    options: Json


def _offered(caller: Caller) -> list[str]:
    """A client has no developer app, so a network with a sign-in needs the team's."""
    with_app = {app["platform"] for app in oauth_apps.every(caller)}

    def is_offered(name: str) -> bool:
        adapter = platforms.get(name)
        if adapter.sign_in:
            return adapter.sign_in.registers or name in with_app
        return bool(adapter.credentials) and name != "webhook"

    return list(filter(is_offered, platforms.OFFERED))


def _view(channel: Channel) -> AccountView:
    account = channel.account.get("name") or ""
    return {"id": channel.id, "name": channel.name, "platform": channel.platform, "account": account}


def overview(client: Client) -> Overview:
    caller = client.caller_for("connect")
    offered = _offered(caller)
    with caller.look() as change:
        own = change.load(Channel, client.link.channel_ids).values()
        flagged = attention.flagged_channels(change.connection, [caller.workspace_id])
        lost = change.load(Channel, [each.id for each in flagged]).values()
    return {
        "platforms": offered,
        "connected": [_view(each) for each in own if not (each.removed or each.flagged)],
        # Where the account is not known, nothing could keep a client from putting another in its place.
        "to_reconnect": [_view(each) for each in lost if each.platform in offered and each.account.get("id")],
        "to_choose": signin.to_choose(caller),
    }


def check(client: Client, platform: str, reconnect: int) -> AccountView | None:
    """Refuse what the link does not offer. Returns the channel with the id `reconnect`, if one is given."""
    offer = overview(client)
    lost = [each for each in offer["to_reconnect"] if (each["id"], each["platform"]) == (reconnect, platform)]
    if platform not in offer["platforms"]:
        raise NotFound("This network cannot be connected here. Please ask the team.")
    if reconnect and not lost:
        raise NotFound("This account does not need to be connected again.")
    return next(iter(lost), None)


def _count_attempt(caller: Caller, client: Client) -> None:
    with caller.change() as change:
        link = caller.own(change.connection, ClientLink, client.link.id, "link")
        if link.attempts >= MOST_ATTEMPTS:
            raise Throttled(f"This link has been tried {MOST_ATTEMPTS} times. Please ask for a new one.")
        rows.edit(change.connection, link, attempts=link.attempts + 1)


def connect(client: Client, platform: str, reconnect: int, given: Given, base_url: str) -> str | None:
    """Returns the network's consent page if it has a sign-in. Otherwise the channel is connected now.

    A channel that is reconnected keeps its name, address and options.
    """
    caller, lost = client.caller_for("connect"), check(client, platform, reconnect)
    flow = platforms.get(platform).sign_in
    fields: Json = {"platform": platform}
    if not lost:
        fields["options"] = {name: value for name, value in given.options.items() if name in _OPTIONS}
        fields["url"] = given.url if not flow or flow.registers else None
    _count_attempt(caller, client)
    if flow:
        body = parse(SignInIn, fields | {"reconnect": lost and lost["name"]})
        return signin.start(caller, body, base_url)["url"]
    fields["credentials"] = given.credentials
    if lost:
        channels.edit(caller, lost["id"], parse(ChannelIn, fields))
    else:
        channels.create(caller, parse(ChannelIn, fields | {"name": given.name or platform}))
    return None


def sign_in(client: Client, id: int) -> SignInView:
    """One that was started through this link."""
    return signin.get(client.caller_for("connect"), id)


def choose(client: Client, id: int, choice: int, name: str | None) -> str:
    """Returns the channel's name."""
    return signin.choose(client.caller_for("connect"), id, choice, name)["name"]
