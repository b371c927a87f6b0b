"""How long each reply of a thread is, on the channels where it has the least room."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from pressrun.actions import corrections
from pressrun.actions.caller import Caller
from pressrun.actions.views.previews import DrawnPreview
from pressrun.publishing import texts
from pressrun.publishing.corrections import edits
from pressrun.publishing.corrections.steps import concerns
from pressrun.store.records import Channel, Target

_SHOWN = 3  # for each reply


class Count(NamedTuple):
    channel: str
    length: int  # by the network's own count
    limit: int | None


def of_preview(preview: DrawnPreview) -> list[list[Count]]:
    return _tightest(
        [Count(target["channel"], part.length, part.limit) for part in drawn.parts[1:]]
        for target in preview["slot"]["targets"]
        if target["state"] != "cancelled" and "replies" not in target["own"]
        if (drawn := preview["appearances"].get(target["id"]))
    )


def of_correction(caller: Caller, id: int, body: corrections.CorrectionIn) -> list[list[Count]]:
    if not body.replies:
        return []
    stored, edit = corrections.read(caller, id, body, store_files=False)
    slot = replace(stored, **edits.applied(stored, edit))
    with caller.look() as change:
        url, family = texts.article_url(change, stored), change.family(id)
        channels = change.load(Channel, [target.channel_id for target in family])

    def counts(target: Target) -> list[Count]:
        channel, found = channels[target.channel_id], []
        for number, text in enumerate(texts.render(slot, target, channel, url, final=True)[1:], 1):
            chosen = texts.options_of(target, channel, number)
            limit = texts.limit_of(channel, number, False, chosen)
            found.append(Count(channel.name, texts.length_of(channel, text, chosen), limit))
        return found

    sent = [target for target in family if concerns(target) and (target.parts or target.state != "cancelled")]
    return _tightest(counts(target) for target in sent if "replies" not in (target.own or {}))


def _tightest(threads: Iterable[Sequence[Count]]) -> list[list[Count]]:
    """From each channel's counts to each reply's."""

    def room(count: Count) -> float:
        return count.limit - count.length if count.limit else float("inf")

    return [sorted(filter(None, reply), key=room)[:_SHOWN] for reply in zip_longest(*threads)]
