"""The rows that say when a channel's counts are read."""

import pytest
from sqlalchemy import event

from pressrun.store import readings
from pressrun.store.readings import Reading
from tests.world import both_databases


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_channel_gets_its_first_turn_while_a_person_reads_its_counts(world):
    world.connect("mastodon")
    with world.app.database.write() as connection:
        [channel] = readings.connected_channels(connection)

        @event.listens_for(connection, "before_cursor_execute")
        def read_meanwhile(_connection, _cursor, statement, *_):
            if statement.startswith("INSERT"):
                with world.app.database.write() as other:
                    readings.set_state(other, channel.id, held_until=2)

        readings.give_turns(connection, [channel.id], 1)
        state = readings.states(connection, [channel.id])[channel.id]
    assert (state.due_at, state.held_until) == (1, 2)


@both_databases
def test_readings_that_were_planned_or_deleted_meanwhile_are_left_out(world):
    world.connect("mastodon")
    planned, new = (world.post("mastodon", text=text)["targets"][0]["id"] for text in ("One", "Two"))
    with world.app.database.write() as connection:
        readings.add(connection, [Reading(planned, 1, 5)])
        readings.add(connection, [Reading(id, 1, 9) for id in (planned, new, new + 1000)])
        stored = readings.of(connection, [planned, new, new + 1000])
    assert {id: reading.due_at for id, reading in stored.items()} == {planned: 5, new: 9}
