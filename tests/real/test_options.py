"""Options as a real Bluesky server and snac store them, each after a lost reply."""

import pytest

from pressrun.actions import corrections
from pressrun.core.errors import BadInput
from pressrun.core.inputs import parse
from pressrun.net.verdicts import Setback
from tests.media.samples import photo, upload
from tests.platforms import drive
from tests.real import test_story as story
from tests.world import both_databases

PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
clock, connect, word = story.clock, story.connect, story.word


@pytest.mark.parametrize("is_lost", [False, True])
def test_bluesky_stores_the_language_the_label_and_the_gate(world, connect, word, is_lost):
    server = connect("bluesky")
    if is_lost:
        server.swallow("POST", "applyWrites", "")
    options = {"language": "pt-BR", "sensitive": True, "replies_from": "mentioned"}
    targets, media = [{"channel": "bluesky", "options": options}], [upload(world, photo())]
    slot = world.post(text=f"Olá {word}", replies=[f"Mais {word}"], media=media, targets=targets)
    world.work()
    assert (world.target(slot)["state"], len(server.proxy.swallowed)) == ("published", is_lost)
    first, reply = sorted(server.holding(word), key=lambda post: "reply" in post["value"])
    assert [post["value"]["langs"] for post in (first, reply)] == [["pt-BR"]] * 2
    assert first["value"]["labels"]["values"] == [{"val": "graphic-media"}]
    assert reply["value"]["reply"]["root"] == {"uri": first["uri"], "cid": first["cid"]}
    params = {"repo": server.facts["did"], "collection": "app.bsky.feed.threadgate"}
    params["rkey"] = first["uri"].rpartition("/")[2]
    gate = story.get(f"{server.url}/xrpc/com.atproto.repo.getRecord", params=params).json()["value"]
    assert (gate["post"], gate["allow"]) == (
        first["uri"],
        [{"$type": "app.bsky.feed.threadgate#mentionRule"}],
    )


async def test_bluesky_refuses_a_gated_post_a_second_time(http, real, word):
    facts = real("bluesky")
    credentials = {name: facts[name] for name in ("handle", "app_password")}
    account = {"platform": "bluesky", "url": facts["url"], "credentials": credentials}
    platform, connection = await drive.connect(http, account)
    post = drive.new_post(connection, word, options={"replies_from": "nobody"})
    live = await platform.publish(connection, post)
    post.text = "Other words"
    with pytest.raises(Setback) as again:
        await platform.publish(connection, post)
    assert again.value.reply.status == 500  # which the worker follows with a look-up
    [found] = await platform.look_up(connection, post)
    assert (found.id, found.extra) == (live.id, live.extra)


def test_snac_keeps_the_warning_and_the_audience_through_a_correction(world, connect, word):
    server = connect("mastodon", options={"visibility": "unlisted"})
    server.swallow(*story.PUBLISHING["mastodon"])
    targets = [{"channel": "mastodon", "options": {"warning": "Food & drink", "sensitive": True}}]
    slot = world.post(text=f"Tea {word}", replies=[f"More {word}"], targets=targets)
    world.work()
    assert (world.target(slot)["state"], len(server.proxy.swallowed)) == ("published", 1)

    def held():
        return [(post["spoiler_text"], post["sensitive"]) for post in server.holding(word)]

    assert held() == [("Food & drink", True)] * 2
    first = story.get(server.holding(word)[-1]["uri"], headers={"Accept": "application/activity+json"}).json()
    assert (PUBLIC in first["to"], PUBLIC in first["cc"]) == (False, True)  # which is what unlisted means
    edit = parse(corrections.CorrectionIn, {"text": f"Coffee {word}", "confirm": True})
    corrections.correct(world.owner, slot["id"], edit)
    world.work()
    assert (held(), "Coffee" in str(server.holding(word))) == ([("Food & drink", True)] * 2, True)
    with pytest.raises(BadInput, match="snac, which would post this without its poll"):
        world.post(targets=[{"channel": "mastodon", "options": {"poll": ["Tea", "Coffee"]}}])


def post_for_followers_without_a_reply(world, connect, word):
    server = connect("mastodon", options={"visibility": "private"}, settle="1s")
    server.swallow(*story.PUBLISHING["mastodon"])
    slot = world.post("mastodon", text=f"Tea {word}")
    for wait in (None, "1m", "2m"):
        world.work(wait)
    return server, slot


def test_a_post_for_followers_that_snac_does_not_list_is_not_sent_again(world, connect, word):
    _, slot = post_for_followers_without_a_reply(world, connect, word)
    target = world.target(slot)
    assert (target["attempts"], target["error"]["code"]) == (1, "PUBLISH_INTERRUPTED")
    assert "does not list posts for followers only" in target["error"]["message"]


@both_databases
def test_nor_is_it_sent_again_once_it_has_been_made_public(world, connect, word):
    server, slot = post_for_followers_without_a_reply(world, connect, word)
    public = [{"channel": "mastodon", "options": {"visibility": "public"}}]
    world.edit(slot, targets=public, scheduled_at="now")
    world.work()
    assert (world.target(slot)["state"], server.holding(word)) == ("failed", [])
