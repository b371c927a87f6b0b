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
