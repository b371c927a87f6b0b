"""Reading a slot's counts now, without waiting for their next reading."""

import asyncio
from time import monotonic

from typing_extensions import TypedDict

from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, slot_view
from pressrun.app import App
from pressrun.core.errors import Conflict, Undecryptable
from pressrun.core.time import MINUTE
from pressrun.net.http import Http
from pressrun.publishing.connections import credentials_of
from pressrun.publishing.counted import is_live, is_readable, why_not_counted
from pressrun.store import counts as stored
from pressrun.store import readings
from pressrun.store.change import Change
from pressrun.store.readings import CountedChannel
from pressrun.store.records import Channel, Slot, Target
from pressrun.worker import counts
from pressrun.worker.attempt import Attempt
from pressrun.worker.reports import Checkpoint, Claim, ClaimLost, Outcome

_FRESH_FOR = MINUTE  # counts as new as this are not asked for again
# Each reading here puts off the channel's next batch by its usual rest, and so many can be taken in advance.
_IN_ADVANCE, _LONGEST_REST = 20, 30 * MINUTE
_AT_ONCE, _START_WITHIN = 20, 20.0  # calls, and seconds
_NO_ROOM = "Its rate limit leaves no room just now. Try again later."
_NO_TIME = "The other channels took too long. Try again."


class UnreadView(TypedDict):
    channel: str
    reason: str


class CountedSlotView(SlotView):
    unread: list[UnreadView]  # the live posts whose counts were not renewed


def read(caller: Caller, id: int) -> CountedSlotView:
    """Waits for the networks. It needs no worker, and takes no channel's claim."""
    caller.require("write")
    with caller.change() as change:
        claims, unread = _claims(caller, change, caller.find(change, Slot, id))
    outcomes, limited = caller.app.online(lambda http: _ask(caller.app, http, claims))
    with caller.change() as change:
        slot = caller.find(change, Slot, id)
        for claim, outcome in zip(claims, outcomes, strict=True):
            if not outcome and claim.channel.origin in limited:
                counts.leave_limit_to_posts(change, claim.channel)
                unread[claim.channel.name] = _NO_ROOM
            elif not outcome:
                unread[claim.channel.name] = _NO_TIME
            elif claim.target.id not in counts.store(change, claim.work.progress or {}, outcome):
                label = claim.channel.adapter.label
                unread[claim.channel.name] = outcome.message or f"{label} gave no counts for this post."
        reasons: list[UnreadView] = [{"channel": name, "reason": why} for name, why in unread.items()]
        return {**slot_view(caller, change, slot), "unread": reasons}


def _claims(caller: Caller, change: Change, slot: Slot) -> tuple[list[Claim], dict[str, str]]:
    """What to ask, and by channel why the other live posts cannot be read. These claims are never stored."""
    if caller.workspace(change).paused:
        raise Conflict("The workspace is paused. Resume it to read counts.")
    live = [target for target in change.family(slot.id) if is_live(target)]
    if not live:
        raise Conflict("Nothing of it is live, so there are no counts to read.")
    channels = change.load(Channel, [target.channel_id for target in live])
    states, known = readings.states(change.connection, channels), stored.load(change, live)
    claims, unread = [], {}
    for target in live:
        channel = channels[target.channel_id]
        state = states.get(channel.id, CountedChannel(channel.id))
        if (counted := known[target.id]) and change.now - counted.read_at < _FRESH_FOR:
            continue
        if obstacle := _obstacle(change, target, channel, state):
            unread[channel.name] = obstacle
            continue
        try:
            credentials = credentials_of(caller.app, channel)
        except Undecryptable as error:
            unread[channel.name] = error.message
            continue
        rests_until = max(state.rests_until or 0, change.now) + _rest(channel)
        readings.set_state(change.connection, channel.id, rests_until=rests_until)
        work = counts.work_for([target], change.now)
        claims.append(Claim(work, target, slot, channel, credentials, len(target.parts)))
    return claims, unread


def _rest(channel: Channel) -> int:
    return min(channel.adapter.counts.rest, _LONGEST_REST) if channel.adapter.counts else 0


def _obstacle(change: Change, target: Target, channel: Channel, state: CountedChannel) -> str | None:
    if why := why_not_counted(channel):
        return why
    if not is_readable(target):
        return "The post was confirmed by hand, so its id is not known."
    if channel.paused:
        return "The channel is paused."
    if channel.flagged:
        return "The channel has to be reconnected."
    rested_at = (state.rests_until or 0) - (_IN_ADVANCE - 1) * _rest(channel)
    if max(channel.held_until or 0, state.held_until or 0, rested_at) > change.now:
        return _NO_ROOM
    if counts.is_near(readings.next_other_work(change.connection, channel.id), change.now):
        return "The channel has a post to see to first. Try again in a minute."
    return None


async def _ask(app: App, http: Http, claims: list[Claim]) -> tuple[list[Outcome | None], set[str]]:
    """The outcomes of those that were asked, and the hosts whose rate limits were met."""
    room, deadline, limited = asyncio.Semaphore(_AT_ONCE), monotonic() + _START_WITHIN, set[str]()
    room_on = {
        claim.channel.origin: asyncio.Semaphore(reader.per_host)
        for claim in claims
        if (reader := claim.channel.adapter.counts)
    }

    async def ask(claim: Claim) -> Outcome | None:
        async with room_on[claim.channel.origin], room:
            if claim.channel.origin in limited or monotonic() > deadline:
                return None
            outcome = await Attempt(app, http, claim, _refuse).run(counts.run)
            if outcome and counts.has_met_limit(outcome):
                limited.add(claim.channel.origin)
            return outcome

    return await asyncio.gather(*map(ask, claims)), limited


async def _refuse(checkpoint: Checkpoint) -> None:
    """A claim that was never stored can have no checkpoint, and reading needs none."""
    raise ClaimLost
