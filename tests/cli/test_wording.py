"""What the commands say of a slot, and suggest next, has to hold in the state that it is in."""

from sqlalchemy import update

from pressrun.store.schema import publishing
from tests.actions.test_deciding import one_of_each
from tests.web.furnished import failed_post


def test_a_replay_names_what_it_leaves_out_and_warns_when_asked_to_send_it(cli, world):
    one_of_each(world)
    replayed = cli("target replay --yes").output
    assert "Left out: 1 post that may be live" in replayed and "Scheduled 1 post again" in replayed
    assert cli.json("target replay --yes") == {"count": 0, "items": [], "undecided": 1, "warnings": []}
    assert "may be live" in cli("slot retry 1", code=4).output
    assert "a second time" in cli("target replay --code PUBLISH_INTERRUPTED --dry-run").output


def test_a_manual_post_is_not_called_published(cli, world):
    world.manual("x")
    assert "published" not in cli("slot add Hello --to x --at now").output
    assert "to post by hand" in cli("slot add Later --to x --at 2027-03-05T09:00Z").output
    assert "published: but a person has yet to post" in cli("activity --slot 1").output


def test_the_next_step_is_one_that_would_be_accepted(cli, world):
    world.connect("mastodon", retry=[])
    failed = failed_post(world, expires_at="2027-03-01T10:00:00Z")
    expired = world.post("mastodon", review=True, expires_at="2027-03-01T10:00:00Z")
    late = world.post("mastodon", draft=True)
    world.work("2h")
    for slot in (failed, expired, late):
        [line] = [line for line in cli(f"slot show {slot['id']}").output.splitlines() if "Next" in line]
        step = line.partition("pressrun ")[2].partition("#")[0]
        cli(step.replace("--at TIME", "--at now").replace("TIME", "2027-03-09T09:00Z"))
    assert [world.slot(slot)["status"] for slot in (failed, expired, late)] == [
        "scheduled",
        "pending_review",
        "scheduled",
    ]


def test_the_log_names_a_deleted_slot_and_its_channel(cli, world):
    world.connect("mastodon")
    world.post("mastodon", text="Second thoughts", at="2027-03-05T09:00:00Z")
    cli("slot delete 1 --yes")
    [line] = [line for line in cli("activity").output.splitlines() if "its slot was deleted" in line]
    assert "Second thoughts" in line and "mastodon" in line


def test_a_replay_warns_that_it_overwrites_what_was_changed_on_the_blog(cli, world):
    one_of_each(world)
    with world.app.database.write() as connection:
        connection.execute(update(publishing.targets).values(error_code="REMOTE_CHANGED"))
    assert "publishes Pressrun's version" in cli("target replay --code REMOTE_CHANGED --dry-run").output
