"""An amendment is work on a post that has gone out: a correction or a withdrawal.

A target has one at a time, and shows it in `Target.amendment`. That holds its `kind`, whether it has to be
done `by_hand`, a `message` that says why or what it last ran into, and the `url` where a person can do it.
"""

from typing import Literal, TypeAlias

from pressrun.core.jsontypes import Json
from pressrun.core.live_post import LivePost
from pressrun.platforms.live import Live
from pressrun.platforms.options import POLL
from pressrun.publishing import texts
from pressrun.publishing.names import name_of
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Work

Kind: TypeAlias = Literal["correct", "withdraw"]

_TASKS: dict[Kind, str] = {"correct": "yours to correct", "withdraw": "yours to remove"}


def kind_of(target: Target) -> Kind | None:
    return target.amendment["kind"] if target.amendment else None


def is_current(target: Target, work: Work) -> bool:
    """False if a person has ended or replaced the amendment while a worker had it in hand."""
    return kind_of(target) == work.kind and work.waits_for is not None


def work_of(change: Change, target: Target, kind: Kind) -> Work | None:
    return change.load_work([(target.id, kind)]).get((target.id, kind))


def live(change: Change, target: Target, part: LivePost, number: int) -> Live:
    """What an adapter needs to know of the target's part with that number, from 0."""
    slot, channel = change.get(Slot, target.slot_id), change.get(Channel, target.channel_id)
    files = 0 if number else len(texts.media_of(slot, target, channel))
    under = target.parts[0].id if number else ""
    has_poll = bool(POLL.of(texts.options_of(target, channel, number)))
    return Live(part.id, part.url, part.extra, target.post_at or change.now, files, under, has_poll)


def channel_problem(channel: Channel) -> str | None:
    """Why none of this channel's posts can be changed from here."""
    if channel.removed:
        return f"The channel {channel.name} was removed."
    return "Posts on this channel are made by hand." if channel.rules.manual else None


def start(change: Change, target: Target, kind: Kind, progress: Json | None = None) -> Work:
    """Have a worker do it now, in place of any amendment that the target has."""
    end(change, target)
    if kind == "withdraw":
        change.edit(target, correction=None)
    change.edit(target, amendment={"kind": kind, "by_hand": False, "message": None, "url": None})
    if not (work := work_of(change, target, kind)):
        change.add(work := Work(target.id, kind, target.workspace_id, target.channel_id))
    change.edit(work, waits_for="send", due_at=change.now, progress=progress, retries=0, waits=0, crashes=0)
    return work


def hand_over(change: Change, target: Target, kind: Kind, why: str, url: str | None = None) -> None:
    """It becomes a task for a person. `url` is where, if that is not the target's own address."""
    end(change, target)
    why, url = f"{why.rstrip('. ')}.", url or target.url
    change.edit(target, amendment={"kind": kind, "by_hand": True, "message": why, "url": url})
    change.journal.log(kind, target, f"It is {_TASKS[kind]}. {why}")
    tell(change, target, kind, why, url)


def tell(change: Change, target: Target, kind: Kind, why: str, url: str | None) -> None:
    """The notice of a person's task."""
    message = f"{name_of(change, target)} is {_TASKS[kind]}. {why} {url or ''}"
    change.journal.remind(target, change.now, message.rstrip())


def end(change: Change, target: Target) -> None:
    """An attempt that is under way keeps its claim, so that the channel still has one call at a time."""
    if not (kind := kind_of(target)):
        return
    if work := work_of(change, target, kind):
        change.edit(work, waits_for=None)
    change.edit(target, amendment=None)
    change.journal.forget(target)
