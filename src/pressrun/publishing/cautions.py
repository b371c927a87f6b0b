"""What a person should know before scheduling or approving a slot, although nothing forbids it."""

from pressrun.core.machines import UNSTARTED
from pressrun.core.templates import slugify
from pressrun.core.wallclock import show
from pressrun.publishing import credits
from pressrun.store.automation import feeds
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Workspace

_NAMED = 5  # channels in one sentence


def of_slot(change: Change, slot: Slot) -> list[str]:
    workspace = change.get(Workspace, slot.workspace_id)
    found = (
        _slug(slot),
        _closed(change, slot),
        _doubt(change, slot),
        _expiry(change, workspace, slot),
        _credits(change, workspace, slot),
    )
    return [caution for caution in found if caution]


def _unsent(change: Change, slot: Slot) -> list[Target]:
    return [target for target in change.family(slot.id) if target.state in UNSTARTED]


def _names(change: Change, some: list[Target]) -> str:
    names = ", ".join(change.get(Channel, target.channel_id).name for target in some[:_NAMED])
    return names + (f" and {len(some) - _NAMED:,} more" if len(some) > _NAMED else "")


def _doubt(change: Change, slot: Slot) -> str | None:
    if not (unsure := [target for target in _unsent(change, slot) if target.out and not target.parts]):
        return None
    return (
        f"It may be live on {_names(change, unsure)} already. "
        "It is sent there only if a look-up shows that it is not; otherwise a person is asked."
    )


def _closed(change: Change, slot: Slot) -> str | None:
    if not (slot.review and slot.article_content):
        return None
    why = feeds.why_closed(change.connection, slot.id, slot.article_id)
    return f"The article {why}, so not everyone who follows its link can read it." if why else None


def _slug(slot: Slot) -> str | None:
    if not (slot.article_content and slot.slug_follows_title) or slot.live_at:
        return None
    slug, plain = slot.article_content["slug"], slugify(slot.article_content["title"])
    if slug.rpartition("-")[0] != plain:
        return None
    return f"Another article on this blog had the slug {plain}, so this one gets {slug}."


def _expiry(change: Change, workspace: Workspace, slot: Slot) -> str | None:
    if slot.expires_at is None:
        return None
    when = show(slot.expires_at, workspace.zone)
    if slot.expires_at < change.now:
        return f"It was too late after {when}, so nothing more can go out. Edit it to give it more time."
    late = [target for target in _unsent(change, slot) if (target.post_at or 0) > slot.expires_at]
    if not late:
        return None
    names = _names(change, late)
    return f"Nothing will go out on {names}: its time there is after {when}, when it is too late."


def _credits(change: Change, workspace: Workspace, slot: Slot) -> str | None:
    """The posts that are scheduled already will use credits too, so they are counted first."""
    if not workspace.metered:
        return None
    unsent = _unsent(change, slot)
    needed = sum(not credits.is_free(change.get(Channel, target.channel_id)) for target in unsent)
    free = workspace.balance - workspace.reserved + sum(target.reserved for target in unsent)
    if not needed or needed <= credits.spare(change, workspace):
        return None
    others = credits.promised(change, workspace, slot.id)
    if needed + others <= free:
        return None
    promised = f", and scheduled posts need {others:,}" if others else ""
    return (
        f"There are not enough credits: this needs {needed:,}, the workspace has {free:,}{promised}. "
        "A post that finds none left fails. Ask the instance's owner for more."
    )
