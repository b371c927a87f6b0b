"""Resuming after a restore."""

import pytest
from playwright.sync_api import expect

from pressrun.operations import quarantine
from tests.browser.using import press


@pytest.fixture
def restored(world):
    network = world.connect("discord")
    world.post("discord", text="Doors open at nine", at="2027-03-02T09:00:00Z")
    quarantine.apply(world.app, world.clock.now())
    return network


@pytest.mark.parametrize(("answer", "sent"), [("No: send each", 1), ("Not sure", 0)])
def test_resuming_names_what_cannot_be_looked_up_and_takes_one_answer(
    world, restored, signed_in, answer, sent
):
    page = signed_in
    page.goto("/w/1/resume")
    expect(page.get_by_text("Doors open at nine")).to_be_visible()
    page.get_by_text(answer).click()
    press(page, "Resume")
    expect(page.get_by_text("Publishing has resumed.")).to_be_visible()

    world.work("1d")
    assert (len(restored.posts), len(world.notices("uncertain"))) == (sent, 1 - sent)


@pytest.fixture
def still_looked_up(world):
    world.connect("mastodon")
    world.post("mastodon")
    quarantine.apply(world.app, world.clock.now())


def test_the_page_does_not_promise_silence_while_a_post_is_being_looked_up(still_looked_up, signed_in):
    signed_in.goto("/w/1/resume")
    expect(signed_in.get_by_text("Still being looked up: 1 post")).to_be_visible()
    assert signed_in.get_by_text("No post would go out").count() == 0


def test_an_import_after_a_restore_takes_one_answer_for_the_file(world, restored, signed_in):
    world.configure(timezone="UTC")
    network = world.connect("slack", posting_times=["10:00"])
    world.configure(paused=False)
    page = signed_in
    page.goto("/w/1/import")
    file = {"name": "queue.csv", "mimeType": "text/csv", "buffer": b"Text,Channels\nOne,slack\n"}
    page.get_by_label("CSV or xlsx file").set_input_files(file)
    page.get_by_text("No: send it all").click()
    page.get_by_role("button", name="Import 1 row").click()
    expect(page.get_by_text("Imported 1 row")).to_be_visible()

    world.work("1h")
    assert len(network.posts) == 1
