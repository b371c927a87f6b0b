"""What a reviewer sees before approving."""

import pytest

from tests.browser.using import press, sees
from tests.media.samples import photo, upload


def shown_aspect(picture):
    picture.scroll_into_view_if_needed()
    picture.evaluate("image => image.decode()")
    box = picture.bounding_box()
    return box["width"] / box["height"]


def test_a_reviewer_sees_whole_pictures_with_their_alt_text_and_every_reply(world, signed_in):
    world.connect("ghost", "blog"), world.connect("mastodon")
    tall, cover = upload(world, photo((200, 600)), alt="A tall jug"), upload(world, alt="")
    article = {"image": {"id": cover, "alt": "Two cups"}}
    slot = world.article(
        "blog", "mastodon", article=article, media=[tall], replies=["One more thing"], review=True
    )
    signed_in.goto(f"/slots/{slot['id']}/review")
    for words in ("Alt text: A tall jug", "Alt text: Two cups", "One more thing"):
        sees(signed_in, words)
    assert shown_aspect(signed_in.get_by_alt_text("A tall jug")) == pytest.approx(200 / 600, abs=0.01)
    assert shown_aspect(signed_in.get_by_alt_text("Two cups")) == pytest.approx(400 / 300, abs=0.01)
    press(signed_in, "Approve and publish now")
    sees(signed_in, "Approved.")
    assert world.slot(slot)["status"] == "scheduled"
