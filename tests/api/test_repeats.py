"""A program that never saw the reply can send its request again."""


def test_a_repeated_request_is_answered_with_the_slot_that_it_made(api, world):
    network = world.connect("mastodon")
    body = {"text": "Hello", "targets": [{"channel": "mastodon"}], "scheduled_at": "now"}
    first, repeat = (api.post("/content/slots", json=body) for _ in range(2))
    world.work()
    assert (repeat.status_code, repeat.json()["error"]["code"], len(network.posts)) == (409, "DUPLICATE", 1)
    assert f"slot {first.json()['id']}" in repeat.json()["error"]["message"]
    assert api.post("/content/slots", json=body, headers={"Idempotency-Key": "second"}).status_code == 201
