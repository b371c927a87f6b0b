"""Connecting, changing and removing channels."""

from dataclasses import replace
from urllib.parse import urlsplit

from pressrun import platforms
from pressrun.actions import connecting
from pressrun.actions.caller import Caller
from pressrun.actions.views import find
from pressrun.actions.views.channels import ChannelView, channel_views
from pressrun.automation import watching
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ChannelIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.rules import DEFAULTS
from pressrun.core.wallclock import need_zone
from pressrun.net.verdicts import Reconnect, Setback
from pressrun.platforms.base import Account
from pressrun.platforms.options import LANGUAGE
from pressrun.publishing import channel_changes, planner, preflight, repeats
from pressrun.publishing.connections import credentials_of
from pressrun.publishing.directory import Directory
from pressrun.store import channels
from pressrun.store.change import Change
from pressrun.store.people import client_links
from pressrun.store.records import Channel
from pressrun.worker import tokens


class TestedView(ChannelView):
    result: str  # what the test saw


def create(caller: Caller, body: ChannelIn) -> ChannelView:
    caller.require("manage channels")
    if not body.name or not body.platform:
        raise BadInput("A channel needs a name and a platform.")
    platform = body.platform.lower()
    settings = {"mode": "manual"} if platforms.get(platform).manual_only else {}
    blank = Channel(0, caller.workspace_id, body.name, platform, "", "", False, None, {}, {}, settings)
    channel, credentials = _edited(caller, blank, body)
    if caller.link_id and (known := _to_renew(caller, channel)):
        return edit(caller, known.id, parse(ChannelIn, {"credentials": credentials}))
    with caller.change() as change:
        _refuse_taken(change, channel)
        channel.id = channels.add(change.connection, channel)
        if credentials:
            tokens.store(caller.app, change, change.get(Channel, channel.id), credentials)
        repeats.channel_changed(change, channel)
        change.journal.edited(caller.workspace_id, None, f"Added the channel {channel.name}")
        _tell_of_client(caller, change, channel, "connected")
        return channel_views(change, [channel.id])[0]


def edit(caller: Caller, name: str | int, body: ChannelIn) -> ChannelView:
    """New credentials reconnect the channel, which releases the posts it held."""
    caller.require("manage channels")
    with caller.look() as change:
        before = find.named_channel(caller, change, name)
    if body.platform and body.platform.lower() != before.platform:
        raise BadInput("platform: a channel's platform cannot change. Add another channel.")
    after, credentials = _edited(caller, before, body)
    if body.credentials:
        _refuse_other_account(before, after)
    with caller.change() as change:
        channel = caller.find(change, Channel, before.id)
        if _as_set(channel) != _as_set(before):
            raise Conflict("Someone else has just changed this channel. Try again.", "EDIT_CONFLICT")
        _refuse_taken(change, after)
        if (after.origin, after.account.get("id")) != (before.origin, before.account.get("id")):
            _refuse_while_unsettled(change, before)
        editable = ("name", "url", "origin", "trusted", "options", "account", "settings")
        change.edit(
            channel, **{field: getattr(after, field) for field in editable}, version=channel.version + 1
        )
        channel.rules = after.rules
        if credentials or after.rules.manual:
            channel_changes.reconnected(change, channel)
        if after.rules != before.rules:
            planner.rules_changed(change, [channel.id])
            repeats.channel_changed(change, channel, before.rules)
        if after.defaults != before.defaults:
            channel_changes.pass_on_defaults(change, channel)
        if (after.rules.template, after.rules.utm) != (before.rules.template, before.rules.utm):
            channel_changes.rewrite_texts(change, channel)
        if credentials:
            tokens.store(caller.app, change, channel, credentials)
        change.journal.edited(caller.workspace_id, None, f"Changed the channel {channel.name}")
        _tell_of_client(caller, change, channel, "reconnected")
    return find.channel(caller, channel.id)


def test(caller: Caller, name: str | int) -> TestedView:
    """Try the stored credentials. A channel that passes is no longer flagged."""
    caller.require("manage channels")
    app = caller.app
    with caller.look() as change:
        tested = find.named_channel(caller, change, name)
    if tested.rules.manual:
        return {
            **find.channel(caller, tested.id),
            "result": f"{tested.name} is manual, so there is nothing to test.",
        }
    try:
        tested, account = app.online(lambda http: connecting.test_stored(app, http, tested))
    except Setback as setback:
        problem = connecting.failure(tested, setback, credentials_of(app, tested))
        with caller.change() as change:
            channel = change.get(Channel, tested.id)
            if isinstance(setback, Reconnect) and channel.credentials == tested.credentials:
                tokens.flag(change, channel, problem.message)
        raise problem from None
    # A name such as a Telegram channel's can pass to someone else.
    _refuse_other_account(tested, replace(tested, account=_facts(account)))
    result = tested.adapter.test_passed.format(label=tested.adapter.label, account=account.name)
    with caller.change() as change:
        channel = caller.find(change, Channel, tested.id)
        if channel.credentials == tested.credentials:
            change.edit(channel, account=_facts(account), version=channel.version + 1)
            if account.credentials and account.credentials != credentials_of(app, channel):
                tokens.store(app, change, channel, account.credentials)
            channel_changes.reconnected(change, channel)
    view = find.channel(caller, channel.id)
    if view["lacks_language"]:
        own = f" The account's is {LANGUAGE.said(account.language)}." if account.language else ""
        result += f" The channel has no language, so set one among its defaults for posts.{own}"
    return {**view, "result": result}


def remove(caller: Caller, name: str | int) -> None:
    """Its unsent posts are cancelled, with a notice. Its history stays, and its credentials do not."""
    caller.require("manage channels")
    with caller.change() as change:
        channel = find.named_channel(caller, change, name)
        watching.remove_feeds_of(change, channel)
        channel_changes.cancel_unsent(change, channel)
        change.edit(channel, removed=True, credentials=None, version=channel.version + 1)
        change.journal.edited(caller.workspace_id, None, f"Removed the channel {channel.name}")


def _to_renew(caller: Caller, new: Channel) -> Channel | None:
    """The channel of the account that a client adds again. A second one would leave its posts held."""
    with caller.look() as change:
        names = channels.names_by_account(change.connection, caller.workspace_id, [new.platform])
        directory = Directory(change, caller.workspace_id)
        alike = [directory[name] for name in names.get(new.identity, ())]
    # Any server can claim an account's id, so only the channel's own is believed.
    known = max(
        (each for each in alike if each.origin == new.origin),
        key=lambda each: bool(each.flagged),
        default=None,
    )
    # Signing in can end the earlier token. Pasted credentials that work stay, since another bot or hook
    # could not correct their posts.
    if known and not (known.flagged or known.adapter.sign_in):
        raise Conflict("This account is connected already.")
    return known


def _tell_of_client(caller: Caller, change: Change, channel: Channel, verb: str) -> None:
    if caller.link_id:
        link = client_links.add_channel(change.connection, caller.link_id, channel.id)
        message = f"{link.name} {verb} the channel “{channel.name}” on {channel.adapter.label}."
        change.journal.notify(caller.workspace_id, "client", message)


def _edited(caller: Caller, before: Channel, body: ChannelIn) -> tuple[Channel, Json | None]:
    """The channel as it would be, and its credentials if they are new. This is what calls the network."""
    after = _merged(before, body)
    with caller.look() as change:
        if not caller.link_id:  # A client's account may turn out to be that very channel's.
            _refuse_taken(change, after)
        if after.rules.needs_zone:
            need_zone(caller.workspace(change).zone, "A rule with a time of day")
    # New credentials must be able to replace ones that cannot be decrypted.
    stored = {} if body.credentials else credentials_of(caller.app, before)
    if not body.credentials:
        if stored and after.url != before.url:
            raise BadInput(
                "credentials: give them again, since the stored ones are not sent to a new address."
            )
        if after.rules.manual or (stored and _settings_in_options(after) == _settings_in_options(before)):
            return after, None
    credentials = connecting.complete(after, body.credentials or stored)
    after.origin = connecting.origin_of(after, credentials)
    if after.origin != before.origin or caller.owner:
        after.trusted = caller.owner and (bool(after.url) or not after.adapter.needs_url)
    account = connecting.connect(caller.app, after, credentials)
    after.account = _facts(account)
    if not before.account and after.adapter.has_option(LANGUAGE):
        after.options.setdefault(LANGUAGE.name, account.language or "en")
    # Credentials that were only read are not written back: a worker may have refreshed them meanwhile.
    return after, account.credentials or (credentials if body.credentials else None)


def _merged(before: Channel, body: ChannelIn) -> Channel:
    adapter, given = before.adapter, body.model_fields_set
    settings = before.settings | body.model_dump(include=given & DEFAULTS.keys())
    after = replace(
        before,
        name=body.name or before.name,
        url=(body.url or "").rstrip("/") if "url" in given else before.url,
        settings={name: value for name, value in settings.items() if value is not None},
    )
    manual = after.rules.manual
    after.options = connecting.options_of(adapter, before.options, body.options or {}, complete=not manual)
    if after.defaults != before.defaults and (found := preflight.default_problems(after)):
        raise BadInput(" ".join(found))
    if (parts := urlsplit(after.url)).username or parts.query or parts.fragment:
        raise BadInput("url: give the site's plain address, with no user name, ? or #.")
    if manual and adapter.is_blog:
        raise BadInput("mode: a blog cannot be manual. Share a live article by its address instead.")
    if after.rules.repeats and adapter.is_blog:
        raise BadInput("A blog publishes each article once. Set repeats on the channels that share it.")
    if after.rules.repeats and after.rules.weekly_cap == 1:
        raise BadInput("weekly_cap: repeats use at most half of it, so with repeats it has to be at least 2.")
    if not manual and adapter.manual_only:
        raise BadInput("mode: Pressrun cannot post there itself, so the channel has to be manual.")
    return after


def _settings_in_options(channel: Channel) -> list[str | None]:
    """Unlike a default for posts, one of these may change what the credentials have to allow."""
    return [channel.options.get(field.name) for field in channel.adapter.options]


def _as_set(channel: Channel) -> tuple[object, ...]:
    """What a person sets of a channel."""
    return channel.name, channel.url, channel.options, channel.settings


def _facts(account: Account) -> Json:
    return {"id": account.id, "name": account.name, **account.facts}


def _refuse_taken(change: Change, channel: Channel) -> None:
    if Directory(change, channel.workspace_id).ids.get(channel.name.casefold(), channel.id) != channel.id:
        raise Conflict(f"A channel called {channel.name!r} exists already.")


def _refuse_other_account(before: Channel, after: Channel) -> None:
    """A token is easily pasted into the wrong form, and a browser is often signed in to another account."""
    if not before.account.get("id") or (before.adapter.is_blog and after.url != before.url):
        return  # It had no account, or the blog has moved to the address that was typed.
    same_server = before.adapter.default_url or not before.adapter.needs_url or after.origin == before.origin
    if not (same_server and before.adapter.may_replace(before.account["id"], after.account["id"])):
        raise Conflict(
            f"{before.name} posts as {before.account['name']}, but this is another account, "
            f"{after.account['name']}. Reconnect the same account, or add the other as a new channel.",
            "OTHER_ACCOUNT",
        )


def _refuse_while_unsettled(change: Change, channel: Channel) -> None:
    if channel.adapter.can_look_up(channel.account) and channel_changes.has_unsettled(change, channel):
        raise Conflict(
            f"That is another account, and a post to {channel.account.get('name')} is not "
            "settled yet. Reconnect that account, or add the other as a new channel."
        )
