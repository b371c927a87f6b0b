"""What a change to a channel does to its posts."""

from dataclasses import replace

from pressrun.core.errors import Code
from pressrun.core.machines import IN_FLIGHT, TARGET, UNSTARTED
from pressrun.core.plurals import counted
from pressrun.core.reasons import Delay
from pressrun.publishing import amendments, doubts, planner, preflight, texts
from pressrun.publishing.lifecycle import Lifecycle, refuse_in_flight
from pressrun.publishing.names import name_of
from pressrun.store import channels
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot

_UNFINISHED = [state for state in TARGET.moves if state not in ("published", "cancelled", "withdrawn")]


def has_unsettled(change: Change, channel: Channel) -> bool:
    """Whether a post may be out that is not known to be live."""
    return any(
        target.out or target.state in IN_FLIGHT
        for target in channels.targets_in(change, channel, _UNFINISHED)
    )


def cancel_unsent(change: Change, channel: Channel) -> None:
    """For a channel that is being removed. What waits to be corrected or withdrawn is left to a person."""
    unfinished, life = channels.targets_in(change, channel, _UNFINISHED), Lifecycle(change)
    refuse_in_flight(unfinished)
    change.load_families(target.slot_id for target in unfinished if target.parent)
    for target in unfinished:
        if TARGET.allows(target.state, "cancelled"):
            life.orphan(target, f"its channel {channel.name} was removed")
    for target in channels.being_amended(change, channel):
        if (kind := amendments.kind_of(target)) and not (target.amendment or {})["by_hand"]:
            amendments.hand_over(change, target, kind, f"Its channel {channel.name} was removed")


def reconnected(change: Change, channel: Channel) -> None:
    """Lift the flag, and retry the posts that were refused for the token and are not too late."""
    if not channel.flagged:
        return
    change.edit(channel, flagged=None)
    change.wake(channel.id, change.now)
    places = {
        target: (target.planned_at, target.post_at)
        for target in channels.targets_in(change, channel, ["failed"])
        if target.error_code == Code.INVALID_TOKEN and (target.deadline or 0) > change.now
    }
    Lifecycle(change).retry(places, "its channel was reconnected")
    for target, (planned_at, post_at) in places.items():
        # It stays ahead of those that waited behind it.
        if target.state == "scheduled" and not target.out:
            change.edit(target, planned_at=planned_at, post_at=post_at)
    planner.fell_behind(change, [channel.id], Delay.RECONNECT)


def pass_on_defaults(change: Change, channel: Channel) -> None:
    """New defaults reach the posts that have yet to go, but never change what a reviewer has seen."""
    defaults, frozen = channel.defaults, 0
    for target in channels.targets_in(change, channel, [*UNSTARTED, "failed", "cancelled"]):
        slot, new = change.get(Slot, target.slot_id), replace(target, defaults=defaults)
        if target.out or slot.deleted or target.defaults == defaults:
            continue
        has_effect = texts.options_of(new, channel) != texts.options_of(target, channel)
        if slot.review and slot.status != "draft":
            frozen += has_effect and target.state != "cancelled"
            continue
        url = texts.article_url(change, slot)
        parts, has_media = (
            texts.render(slot, new, channel, url, final=True),
            bool(texts.media_of(slot, target, channel)),
        )
        # Any other is checked when it is scheduled again.
        is_on_its_way = slot.status != "draft" and target.state in UNSTARTED
        if is_on_its_way and (found := preflight.text_problems(channel, parts, has_media, new.options)):
            name = name_of(change, target)
            message = f"{name} keeps its options, since the new ones would be refused. {found[0]}"
            change.journal.notify(slot.workspace_id, "warning", message, slot.id)
            continue
        doubts.before_edit(change, slot, [target])
        change.edit(target, defaults=defaults)
        if has_effect:
            if slot.article_content:  # a warning leaves its title less room
                texts.refresh(change, slot, target, channel, url)
            doubts.content_changed(change, target)
    if frozen:
        message = (
            f"The new defaults of {channel.name} do not reach {counted(frozen, 'post')} that went to review "
            "before. Edit a post to change its options."
        )
        change.journal.notify(channel.workspace_id, "warning", message, None)


def rewrite_texts(change: Change, channel: Channel) -> None:
    """A new template or new tags reach the posts that wait, but never change what a reviewer has read."""
    for target in channels.targets_in(change, channel, UNSTARTED):
        slot = change.get(Slot, target.slot_id)
        if target.parent or target.out or (slot.review and slot.status != "draft"):
            continue
        url = texts.article_url(change, slot)
        template = channel.rules.template if slot.article_content else None
        parts = texts.render(slot, replace(target, template=template), channel, url, final=True)
        if found := preflight.text_problems(
            channel, parts, bool(texts.media_of(slot, target, channel)), target.options
        ):
            message = (
                f"{name_of(change, target)} keeps its text, since the new one would be refused. {found[0]}"
            )
            change.journal.notify(slot.workspace_id, "warning", message, slot.id)
            continue
        change.edit(target, template=template)
        if texts.refresh(change, slot, target, channel, url):
            doubts.content_changed(change, target)
