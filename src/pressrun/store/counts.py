"""Storing and reading the counts of targets."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from pressrun.core.counts import METRICS, Counted, Counts
from pressrun.store import bulk, unsummed
from pressrun.store.bulk import Packed, among
from pressrun.store.change import Change
from pressrun.store.records import Target
from pressrun.store.schema.counts import counts
from pressrun.store.schema.publishing import targets

# The same rule as `publishing.counted.is_live`.
IS_LIVE = (targets.c.state == "published") | (targets.c.url.is_not(None) & (targets.c.state != "withdrawn"))

_OF_TARGETS = Packed(select(counts).where(among(counts.c.target_id)))
_VALUES = ("read_at", *METRICS)


def of(connection: Connection, target_ids: Iterable[int]) -> dict[int, Counted]:
    """By target. One that was never read is left out."""
    rows = _OF_TARGETS(connection, ids=target_ids)
    return {id: Counted(Counts(*numbers), read_at) for id, read_at, *numbers in rows}


def load(change: Change, asked: Iterable[Target]) -> Mapping[int, Counted | None]:
    """The counts that the change knows, with these targets' among them. It asks for each only once."""
    wanted = [target for target in asked if target.id not in change.counted]
    live = [target.id for target in wanted if target.parts]
    found = of(change.connection, live) if live else {}
    change.counted.update({target.id: found.get(target.id) for target in wanted})
    return change.counted


def record(change: Change, read: Mapping[Target, Counts]) -> None:
    """Store what the networks have just said of these targets, in place of what they said before."""
    connection = change.connection
    before = of(connection, [target.id for target in read])
    rows = [(target.id, change.now, *numbers) for target, numbers in read.items()]
    bulk.insert(connection, counts, ("target_id", *_VALUES), [row for row in rows if row[0] not in before])
    bulk.update(connection, counts, ("target_id",), _VALUES, [row for row in rows if row[0] in before])
    had = {id: counted.counts for id, counted in before.items()}
    unsummed.add_gains(connection, {target: (had.get(target.id), now) for target, now in read.items()})
    change.counted.update({target.id: Counted(numbers, change.now) for target, numbers in read.items()})
