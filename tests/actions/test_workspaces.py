import pytest

from pressrun.actions import workspaces
from pressrun.actions.workspaces import WorkspaceIn
from pressrun.core.errors import Conflict, Forbidden


def test_an_admin_cannot_learn_another_clients_name_by_trying_it(world):
    workspaces.create(world.owner, WorkspaceIn(name="Bakery"))
    answers = set()
    for name in ("Bakery", "Butcher"):
        with pytest.raises(Forbidden) as refusal:
            workspaces.edit(world.caller("admin"), WorkspaceIn(name=name))
        answers.add(refusal.value.message)
    assert len(answers) == 1


def test_an_admin_may_send_the_present_name_with_other_settings(world):
    saved = workspaces.edit(world.caller("admin"), WorkspaceIn(name="default", review_required=True))
    assert (saved["name"], saved["review_required"]) == ("default", True)


def test_the_owner_renames_a_workspace_to_any_free_name(world):
    workspaces.create(world.owner, WorkspaceIn(name="Bakery"))
    with pytest.raises(Conflict, match="exists already"):
        world.configure(name="BAKERY")
    assert world.configure(name="Butcher")["name"] == "Butcher"
