"""Which of the channels that have work due get a call now."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pressrun.core.time import Instant

BATCH = 500  # claims in one cycle, so that the first are on their way while the next are made


class Awake(NamedTuple):
    """A channel with no call in flight, which may have something due."""

    last_call: Instant  # first, because the channel that has waited longest goes first
    wake_at: Instant
    id: int
    workspace_id: int
    origin: str


def choose(
    found: Iterable[Awake], concurrency: int, hosts: Counter[str], workspaces: Counter[int]
) -> tuple[list[Awake], bool]:
    """The channels to claim on, and whether there are more. The two counters hold the calls in flight.

    The workspace with the fewest calls goes first, so that a burst cannot starve a single post. Nor may
    a workspace take the last of a host's calls: its own may be slow for reasons that are not the host's.
    """
    ranked = []
    for channel in sorted(channel for channel in found if hosts[channel.origin] < concurrency):
        ranked.append((workspaces[channel.workspace_id], channel))
        workspaces[channel.workspace_id] += 1
    chosen: list[Awake] = []
    for own, channel in sorted(ranked):
        taken = hosts[channel.origin]
        # One workspace gets nine tenths of the calls at most, the next nine tenths of the rest, and so on.
        if min(own, taken) < 9 * (concurrency - taken):
            if len(chosen) == BATCH:
                return chosen, True
            hosts[channel.origin] += 1
            chosen.append(channel)
    return chosen, False
