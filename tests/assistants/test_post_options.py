def test_an_assistant_finds_a_channels_options_and_sees_those_that_it_set(world, assistant):
    world.connect("mastodon")
    writer = assistant("writer")
    takes = writer("list_channels")["post_options"]["mastodon"]
    assert takes["visibility"] == "one of public, unlisted, private"
    draft = writer(
        "draft_post", text="Hello", targets=[{"channel": "mastodon", "options": {"warning": "Food"}}]
    )
    assert draft["posts"][0]["options"] == {"warning": "Food", "language": "en"}
    answer = writer.ask("draft_post", text="Hi", targets=[{"channel": "mastodon", "options": {"cw": "Food"}}])
    assert "Mastodon has no option 'cw'" in answer["error"]["message"]


def test_an_assistant_sees_what_a_person_has_to_set_on_a_manual_post(world, assistant):
    world.manual("mastodon", options={"visibility": "private"}), world.manual("tiktok")
    slot, editor = world.post("mastodon", "tiktok"), assistant("editor")
    assert editor("what_needs_me")["needs"]["to_post_by_hand"]["count"] == 2
    posts = editor("show_post", slot_id=slot["id"])["posts"]
    assert [(post["manual"], post.get("options")) for post in posts] == [
        (True, {"visibility": "private"}),
        (True, None),
    ]
