"""What would be posted, where and when, with nothing saved."""

from urllib.parse import unquote

from typing_extensions import TypedDict

from pressrun.actions import permissions
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, appearance, slot_view
from pressrun.actions.views.alt_texts import AltTexts
from pressrun.core.inputs import SlotIn
from pressrun.publishing import addresses, cautions, planner, preflight, texts
from pressrun.publishing.accounts import repeated_accounts
from pressrun.publishing.directory import Directory
from pressrun.publishing.saving import Prepared, Request, Saver
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target


class TextPreview(TypedDict):
    text: str
    length: int  # by the network's own count
    limit: int | None
    problems: list[str]


class SlotPreview(TypedDict):
    slot: SlotView  # as it would be; an id below 0 is one that does not exist yet
    texts: dict[str, TextPreview]  # by channel
    notes: list[str]


class DrawnPreview(SlotPreview):
    appearances: dict[int, appearance.Appearance]  # by the target's id
    address: addresses.Address  # the article's, as a person reads it


def text(caller: Caller, channel_name: str, words: str) -> TextPreview:
    with caller.look() as change:
        channel = Directory(change, caller.workspace_id)[channel_name]
    words = words.strip()
    options = channel.defaults or {}
    return {
        "text": words,
        "length": texts.length_of(channel, words, options),
        "limit": texts.limit_of(channel, 0, False),
        "problems": preflight.text_problems(channel, [words], False, options),
    }


def slot(caller: Caller, body: SlotIn, *, id: int | None = None) -> SlotPreview:
    """What creating this slot would do, or with `id`, editing that one."""
    return of_request(caller, Request(body, id))


def drawn(caller: Caller, body: SlotIn, *, id: int | None = None) -> DrawnPreview:
    """As `slot`, for a page that draws each post."""
    with caller.look() as change:
        unsaved = _unsaved(caller, change, Request(body, id))
        return drawn_of_view(caller, change, unsaved, slot_view(caller, change, unsaved))


def of_request(caller: Caller, request: Request) -> SlotPreview:
    with caller.look() as change:
        return _preview(caller, change, _unsaved(caller, change, request))


def _unsaved(caller: Caller, change: Change, request: Request) -> Slot:
    return Saver(change, Prepared(caller.app, permissions.author(caller))).preview(request).slot


def stored(caller: Caller, id: int) -> SlotPreview:
    """A saved slot as a reviewer needs to see it: the texts that approval would freeze, and their times."""
    with caller.look() as change:
        found = caller.find(change, Slot, id)
        planner.slot_changed(change, found)
        return _preview(caller, change, found)


def _preview(caller: Caller, change: Change, slot: Slot) -> SlotPreview:
    return of_view(caller, change, slot, slot_view(caller, change, slot))


def drawn_of_view(caller: Caller, change: Change, slot: Slot, view: SlotView) -> DrawnPreview:
    address = addresses.of_slot(change, slot)
    return {
        **of_view(caller, change, slot, view),
        "appearances": appearance.of_view(change, slot, view),
        "address": address._replace(url=unquote(address.url)),
    }


def of_view(caller: Caller, change: Change, slot: Slot, view: SlotView) -> SlotPreview:
    """For the targets that `view` shows."""
    notes: list[str] = []
    measured, url = {}, texts.article_url(change, slot)
    shown = change.load(Target, [target["id"] for target in view["targets"]]).values()
    repeated = repeated_accounts(change, shown)
    for target in shown:
        channel = change.get(Channel, target.channel_id)
        measured[channel.name] = _target(caller, change, slot, target, channel, url)
        if target in repeated:
            measured[channel.name]["problems"].append(repeated[target])
        if target.parent and slot.article_content and not slot.live_at:
            from pressrun.core.markdown import findings

            notes += findings(slot.article_content.get("body", "")).notes
        if target.parent and slot.article_content and channel.adapter.has_newsletters and not slot.live_at:
            newsletter = slot.article_content.get("newsletter")
            notes.append(
                f"{channel.name} will email the subscribers of the newsletter “{newsletter}”."
                if newsletter
                else f"{channel.name} will email nobody: no newsletter is set."
            )
        if channel.paused:
            notes.append(f"{channel.name} is paused: nothing goes out there until it is resumed.")
        if channel.flagged:
            notes.append(f"{channel.name} holds its posts until it is reconnected.")
    if not caller.link_id:  # A client is not told of credits, which are also slow to count.
        notes += cautions.of_slot(change, slot)
    if caller.workspace(change).paused:
        notes.append("The workspace is paused: nothing goes out until it is resumed.")
    _show_alt_texts(change, slot, view)
    return {"slot": view, "texts": measured, "notes": notes}


def _show_alt_texts(change: Change, slot: Slot, view: SlotView) -> None:
    article = view["article"] or {}
    covers = [article["image"]] if article.get("image") else []
    attached = [item for target in view["targets"] for item in target["media"]]
    described = AltTexts(change, slot.workspace_id, covers + attached).described
    for target in view["targets"]:
        target["media"] = [described(item) for item in target["media"]]
    if covers:
        article["image"] = described(covers[0])


def _target(
    caller: Caller, change: Change, slot: Slot, target: Target, channel: Channel, url: str
) -> TextPreview:
    parts = texts.render(slot, target, channel, url, final=True)
    settled = target.state in ("published", "cancelled", "withdrawn")
    problems = [] if settled else preflight.problems(change, caller.app.settings, slot, target, parts)
    options, has_media = texts.options_of(target, channel), bool(texts.media_of(slot, target, channel))
    return {
        "text": target.text,
        "length": texts.length_of(channel, parts[0], options),
        "limit": texts.limit_of(channel, 0, has_media, options),
        "problems": problems,
    }
