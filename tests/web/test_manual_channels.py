"""Every network can be a manual channel in each face, and all of them show its post alike."""

from urllib.parse import parse_qs, urlsplit

import pytest

from pressrun import platforms
from tests.api.conftest import api, client  # noqa: F401
from tests.cli.conftest import cli  # noqa: F401
from tests.media.samples import upload

NETWORKS = [name for name in platforms.OFFERED if not platforms.get(name).is_blog]


def is_handed_over(world, names):
    slot = world.post(*names, replies=["And more"], media=[{"id": upload(world)}])
    return world.states(slot) == dict.fromkeys(NETWORKS, "manual_action_required")


def test_in_the_dashboard(world, owner):
    for name in NETWORKS:
        page = owner.open(f"/w/1/channels/new/{name}?way=manual")
        typed = {"url": "social.example"} if name == "mastodon" else {}
        assert page.form("Save channel").typed & {"url"} == typed.keys(), name
        assert "You post there by hand" in owner.press(page, "Save channel", **typed)
    assert is_handed_over(world, NETWORKS)
    page = owner.open("/w/1/manual")
    assert page.attributes("data-copy") == ["A cup", "Hello", "And more"] * len(NETWORKS)
    for _ in NETWORKS:
        page = owner.press(page, "Yes, it is live")
    assert "Nothing to post now" in page


def test_in_the_api(world, api):  # noqa: F811
    for name in NETWORKS:
        api.post(
            "/content/channels", json={"name": name, "platform": name, "mode": "manual"}
        ).raise_for_status()
    assert is_handed_over(world, NETWORKS)
    for target in api.get("/content/targets?state=manual_action_required").json()["items"]:
        assert target["media"] == [{"id": 1}]
        assert api.post(f"/content/targets/{target['id']}/confirm", json={}).json()["state"] == "published"


def test_on_the_command_line(world, cli, tmp_path):  # noqa: F811
    for name in NETWORKS:
        cli(f"channel add {name} --manual")
    assert is_handed_over(world, NETWORKS)
    assert cli("slot show 1").stdout.count("upload 1") == len(NETWORKS)
    cli("media save 1")
    assert (tmp_path / "cup.jpg").read_bytes().startswith(b"\xff\xd8")
    assert "cup.jpg cannot be written: File exists" in cli("media save 1", code=2).output


@pytest.mark.parametrize("name", ["tiktok", "youtube", "pinterest", "other"])
def test_a_manual_only_platform_is_manual_unasked_and_stays_so(cli, name):  # noqa: F811
    assert cli.json(f"channel add {name}")["mode"] == "manual"
    assert "has to be manual" in cli(f"channel set {name} --auto", code=2).output


@pytest.mark.parametrize(
    ("page", "link"), [("", None), ("forum.example/new", "https://forum.example/new"), ("file:///a", None)]
)
def test_another_network_opens_only_a_web_page(world, owner, page, link):
    world.manual("other", options={"page": page})
    assert world.target(world.post("other"))["composer_url"] == link
    assert ("Open other" in owner.open("/w/1/manual")) == bool(link)


def test_a_pin_of_an_article_has_its_link_and_its_image(world):
    ghost = world.connect("ghost")
    world.manual("pinterest", template="{title} {url}")
    slot = world.article("ghost", "pinterest", title="Q&A", article={"image": {"id": upload(world)}})
    world.work()
    pin = world.target(slot, "pinterest")
    assert [item["id"] for item in pin["media"]] == [1]
    assert parse_qs(urlsplit(pin["composer_url"]).query) == {
        "url": [ghost.posts[0].url],
        "description": ["Q&A"],
    }
