"""Claiming the first work that is due on each channel, and reading it ahead of that."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from pressrun.app import App
from pressrun.core.errors import Undecryptable
from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.publishing.connections import credentials_of
from pressrun.publishing.lifecycle import Lifecycle
from pressrun.store import work as stored
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Work
from pressrun.worker import crashes, tokens
from pressrun.worker.kinds import KINDS
from pressrun.worker.reports import Admitted, Claim

_MOST_RENDERED = 2000  # in one cycle


class Claimer:
    def __init__(self, app: App) -> None:
        self._app = app
        self._channels: dict[int, tuple[Channel, Json]] = {}  # decrypted once per version
        # By the kept row itself, so work that had to be read again finds nothing here.
        self.rendered: dict[Work, Claim] = {}

    def read_ahead(self, change: Change, channel_ids: Sequence[int], at: Instant) -> list[Channel]:
        """Read and render the work that is due by then, and return the channels that have any."""
        ready = [first for first in stored.firsts(change.connection, channel_ids, at) if first.is_ready(at)]
        failed = self._decrypt(change, ready)
        ids = [first.channel_id for first in ready if first.channel_id not in failed]
        due = change.load_work(stored.due_by(change.connection, ids, at, _MOST_RENDERED)).values()
        for claim in self._claims_for(change, due):
            KINDS[claim.work.kind].render(claim)
            if claim.post:  # other work may be in doubt, and a late result can then move it to its next part
                self.rendered[claim.work] = claim
        change.load_families(change.known(Slot))
        return [self._channels[id][0] for id in ids]

    def _claims_for(self, change: Change, due: Collection[Work]) -> Iterator[Claim]:
        """Not yet stored, and each with its post if that was rendered from the same rows."""
        targets = change.known(Target)
        slots = change.load(Slot, [targets[work.target_id].slot_id for work in due])
        for work in due:
            target, (channel, credentials) = targets[work.target_id], self._channels[work.channel_id]
            if (claim := self.rendered.pop(work, None)) and claim.channel is channel:
                yield claim
            elif slot := slots.get(target.slot_id):
                yield Claim(work, target, slot, channel, credentials, len(target.parts))
            else:
                Lifecycle(change).orphan(target, "its slot no longer exists")

    def _decrypt(self, change: Change, firsts: Iterable[stored.First]) -> dict[int, str]:
        """Returns why each channel failed whose credentials cannot be read."""
        known, failed = self._channels, {}
        outdated = [id for id, version, _, _ in firsts if id not in known or known[id][0].version != version]
        for id, channel in change.load(Channel, outdated).items():
            try:
                known[id] = channel, credentials_of(self._app, channel)
            except Undecryptable as error:
                failed[id] = error.message
        return failed

    def claim(self, change: Change, channel_ids: Sequence[int]) -> Admitted:
        """The channels' workspaces are locked. Their calls start in the order given."""
        admitted, firsts = Admitted(), {}
        found = {each.channel_id: each for each in stored.firsts(change.connection, channel_ids, change.now)}
        for first in filter(None, map(found.get, channel_ids)):
            if first.is_ready(change.now):
                firsts[first.channel_id] = first
            else:
                admitted.asleep.append((first.channel_id, first.ready_at))
        for id, why in self._decrypt(change, firsts.values()).items():
            tokens.flag(change, change.get(Channel, id), why)
            del firsts[id]

        due = crashes.few_suspects(
            change, change.load_work([first.work_id for first in firsts.values()]).values()
        )
        token, by_kind = secrets.randbits(52), defaultdict(list)
        for claim in self._claims_for(change, due):
            claim.token = token
            by_kind[claim.work.kind].append(claim)
        for kind, claims in by_kind.items():
            KINDS[kind].admit(change, claims, admitted)
        for claim in admitted.claims:
            change.edit(claim.work, claim=token)
        stored.sleep(change.connection, admitted.asleep)
        return admitted
