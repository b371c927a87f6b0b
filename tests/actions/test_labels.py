"""Labels change in any status, and leave the review and the posts as they are."""

import pytest

from pressrun.actions import slots
from pressrun.core.errors import BadInput
from pressrun.core.inputs import SlotIn
from tests.world import both_databases


@both_databases
def test_a_writer_labels_an_approved_slot_and_it_still_goes_out(world):
    network, writer = world.connect("mastodon"), world.caller("writer")
    slot = world.post("mastodon", caller=writer, labels=["Spring"])
    assert world.edit(slot, labels=["Spring", "Paid"])["version"] == slot["version"]
    slots.approve(world.owner, slot["id"], version=slot["version"])
    assert world.edit(slot, writer, labels=["Paid"])["status"] == "scheduled"
    world.work()
    assert [post.text for post in network.posts] == ["Hello"]
    assert world.edit(slot, writer, labels=["Done"])["labels"] == ["Done"]
    assert [entry["message"] for entry in world.log(slot, "edit")][-1] == "Labelled Done"


def test_an_edit_that_changes_only_the_labels_keeps_the_approval(world):
    world.connect("mastodon")
    slot = world.post("mastodon", review=True)
    slots.approve(world.owner, slot["id"])
    assert world.edit(slot, text="Hello", labels=["Spring"])["status"] == "scheduled"
    assert world.edit(slot, text="Other")["labels"] == ["Spring"]
    assert world.edit(slot, labels=[])["labels"] == []


def test_labels_are_tidied_and_limited(world):
    world.connect("mastodon")
    slot = world.post("mastodon", labels=[" Spring  sale ", "spring SALE", "a, b", ""])
    assert slot["labels"] == ["Spring sale", "a", "b"]
    for labels, why in ((["x" * 51], "50 characters"), (list("abcdefghijklmnopqrstu"), "20 labels")):
        with pytest.raises(BadInput, match=f"labels: .*{why}"):
            world.edit(slot, labels=labels)


def test_a_request_without_labels_keeps_the_digest_that_its_idempotency_key_has():
    assert "labels" not in SlotIn(text="Hello").model_dump_json()
