"""A file reaches each network in a form that it takes, or is refused when it is scheduled."""

import pytest
from PIL import Image

from pressrun.core.errors import BadInput
from pressrun.platforms.bluesky import api
from tests.media.samples import encoded, film, upload


@pytest.mark.parametrize(
    ("format", "colours", "arrives_as"),
    [
        ("GIF", ["red"], "image/png"),
        ("GIF", ["red", "blue"], "image/gif"),
        ("WEBP", ["red", "blue"], "image/gif"),
    ],
)
def test_a_gif_with_more_pixels_than_mastodon_takes_is_fitted(world, format, colours, arrives_as):
    network = world.connect("mastodon")
    first, *rest = (Image.new("RGB", (1001, 1001), colour) for colour in colours)
    world.post("mastodon", media=[upload(world, encoded(first, format, save_all=True, append_images=rest))])
    world.work()
    assert [file["type"] for post in network.posts for file in post.media] == [arrives_as]


def test_only_hosted_bluesky_limits_a_video_to_ten_minutes(world, monkeypatch):
    network = world.connect("bluesky")
    longest, too_long = (upload(world, film(seconds), "talk.mp4") for seconds in (600, 601))
    world.post("bluesky", text="On a server of one's own", media=[too_long])
    monkeypatch.setattr(api, "HOSTED", network.url)
    world.post("bluesky", media=[longest])
    with pytest.raises(BadInput, match="lasts 601 s; Bluesky takes 0 to 600 s"):
        world.post("bluesky", media=[too_long])


def test_a_video_too_small_for_linkedin_is_refused_when_it_is_scheduled(world):
    world.connect("linkedin")
    with pytest.raises(BadInput, match="under LinkedIn's minimum of 75 KB"):
        world.post("linkedin", media=[upload(world, film(size=70_000), "blink.mp4")])
    world.post("linkedin", media=[upload(world, film(size=80_000), "wink.mp4")])


@pytest.mark.parametrize("sideways", [False, True])
def test_telegram_is_told_the_shape_and_length_of_a_video(world, sideways):
    network = world.connect("telegram")
    world.post("telegram", media=[upload(world, film(12, sideways=sideways), "a.mp4")])
    world.work()
    width, height = (720, 1280) if sideways else (1280, 720)
    told = {"width": width, "height": height, "duration": 12, "supports_streaming": True}
    assert network.posts[0].media[0].items() >= told.items()
