"""The numbers beside the navigation."""

from pressrun.actions import channels, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.views import attention
from pressrun.core.inputs import ChannelIn
from tests.world import both_databases


@both_databases
def test_each_kind_is_counted_by_itself_and_only_in_its_workspace(world):
    world.connect("mastodon", max_late="1h")
    channels.create(world.owner, ChannelIn(name="x", platform="x", mode="manual"))
    world.post("mastodon", at="2027-03-01T09:30:00Z")
    for number in range(3):
        world.post("x", text=f"By hand {number}", at=f"2027-03-01T1{number}:00:00Z")
        world.post("mastodon", text=f"Asked {number}", at="2027-03-05T10:00:00Z", review=True)
    world.work("2h")
    assert attention.counts(world.owner) == {"review": 3, "manual": 2, "failed": 1}
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    assert attention.counts(as_owner(world.app, "test", "other")) == {"review": 0, "manual": 0, "failed": 0}
