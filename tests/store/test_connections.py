"""What a pooled connection may never do, whatever its last user did with it."""

import pytest
from sqlalchemy import insert, select

from pressrun.actions import workspaces
from pressrun.actions.people import keys
from pressrun.actions.workspaces import WorkspaceIn
from pressrun.core.errors import Conflict, Unauthenticated
from pressrun.store.schema.publishing import workspaces as table
from tests.world import both_databases

pytestmark = both_databases


@pytest.fixture(autouse=True)
def clients(world):
    for name in ("Bakery", "Cycles", "Dentist"):
        workspaces.create(world.owner, WorkspaceIn(name=name))


def fill_pool(database):
    with database.read(), database.read(), database.read():
        pass


@pytest.mark.parametrize("transaction", ["read", "write"])
def test_a_half_read_result_leaves_no_connection_behind_the_times(app, transaction):
    fill_pool(app.database)
    with getattr(app.database, transaction)() as connection:
        forgotten = connection.scalars(select(table.c.name))
        next(forgotten)
    for number in range(6):
        with app.database.write() as connection:
            connection.execute(insert(table).values(name=f"Client {number}"))
        for _ in range(3):
            with app.database.read() as connection:
                assert f"Client {number}" in connection.scalars(select(table.c.name)).all()


def test_a_key_revoked_after_a_refused_name_never_works_again(world):
    key = keys.create(world.owner, keys.KeyIn(name="Website", role="editor"))
    fill_pool(world.app.database)
    with pytest.raises(Conflict) as refusal:
        workspaces.create(world.owner, WorkspaceIn(name="bakery"))
    keys.revoke(world.owner, key["id"])
    for _ in range(6):
        with pytest.raises(Unauthenticated):
            keys.authenticate(world.app, key["key"])
    assert "exists already" in refusal.value.message
