"""Each option reaches its network, and stays through a retry, a lost reply and a correction."""

from typing import NamedTuple

import pytest

from pressrun import platforms
from pressrun.actions import corrections, targets
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import parse
from pressrun.core.time import HOUR, to_iso
from pressrun.sandbox import Fault
from tests.cli.conftest import cli  # noqa: F401
from tests.engine.test_plain_links import site  # noqa: F401
from tests.media.samples import film, photo, upload
from tests.platforms.test_contract import CHANNEL, able  # noqa: F401

TEXT, CORRECTED = "Which one?", "Which now?"
CHOICES = ["Tea & milk", "Café"]
POLL = {"poll": CHOICES, "poll_duration": "3d"}
ABSENT = object()
COVERED = [name for name in platforms.OFFERED if name not in ("mastodon", "bluesky")]  # they have their own


class Case(NamedTuple):
    name: str
    options: dict
    held: dict  # what the network holds for them, in its own words
    media: str = ""


CASES = [
    Case("ghost", {"visibility": "paid"}, {"visibility": "paid"}),
    Case("wordpress", {"replies_from": "nobody"}, {"comment_status": "closed"}),
    Case("x", {"sensitive": True}, {"sensitive_media_warnings": [{"other": True}] * 2}, "album"),
    Case("x", {"sensitive": True}, {"sensitive_media_warnings": [{"other": True}]}, "video"),
    Case("x", {"replies_from": "mentioned"}, {"reply_settings": "mentionedUsers"}),
    Case("x", POLL, {"poll": {"options": CHOICES, "duration_minutes": 4320}}),
    Case("linkedin", {"visibility": "logged_in"}, {"visibility": "LOGGED_IN"}),
    Case("linkedin", {"link_preview": False}, {"content": ABSENT}),
    Case(
        "linkedin",
        POLL,
        {
            "content": {
                "poll": {
                    "question": TEXT,
                    "options": [{"text": choice} for choice in CHOICES],
                    "settings": {"duration": "THREE_DAYS"},
                }
            }
        },
    ),
    Case("facebook", {"link_preview": False}, {"link": ABSENT}),
    Case("threads", {"sensitive": True}, {"is_spoiler_media": "true"}, "photo"),
    Case("threads", {"sensitive": True}, {"is_spoiler_media": "true"}, "album"),
    Case("threads", {"replies_from": "following"}, {"reply_control": "accounts_you_follow"}),
    Case("threads", {"poll": CHOICES}, {"poll_attachment": '{"option_a":"Tea & milk","option_b":"Café"}'}),
    Case(
        "telegram",
        {"sensitive": True, "silent": True},
        {"spoilers": 1, "disable_notification": True},
        "photo",
    ),
    Case("telegram", {"sensitive": True}, {"spoilers": 1}, "video"),
    Case("telegram", {"sensitive": True}, {"spoilers": 2}, "album"),
    Case("telegram", {"link_preview": False}, {"link_preview_options": {"is_disabled": True}}),
    Case(
        "telegram",
        POLL | {"poll_multiple": True, "silent": True},
        {
            "poll": {"options": CHOICES, "open_period": 259_200, "allows_multiple_answers": True},
            "disable_notification": True,
        },
    ),
    Case("discord", {"sensitive": True}, {"spoilers": 2}, "album"),
    Case("discord", {"silent": True}, {"flags": 4096}),
    Case("discord", {"link_preview": False}, {"flags": 4}),
    Case(
        "discord",
        POLL | {"poll_multiple": True},
        {"poll": {"answers": CHOICES, "duration": 72, "allow_multiselect": True}},
    ),
    Case("slack", {"link_preview": False}, {"unfurl_links": False, "unfurl_media": False}),
]


def each(cases):
    ids = ["-".join([case.name, *case.options, case.media]).strip("-") for case in cases]
    return pytest.mark.parametrize(("name", "case"), [(case.name, case) for case in cases], ids=ids)


@pytest.fixture
def it(able):  # noqa: F811
    return able


@pytest.fixture
def link(case, site):  # noqa: F811
    """The end of the text, where the case needs a page to make a card from."""
    return f" {site.url}/brew" if "link_preview" in case.options else ""


def post(it, options, media="", text=TEXT, at="now", **fields):
    files = {"photo": [photo()], "album": [photo(), photo((300, 300))], "video": [film()]}.get(media, [])
    body = {"media": [upload(it.world, file) for file in files], **fields}
    if it.platform.is_blog:
        text, body["article"] = None, {"channel": CHANNEL, "title": text, "body": "Slowly."}
    return it.world.post(text=text, at=at, targets=[{"channel": CHANNEL, "options": options}], **body)


def held(it, case):
    [posted] = it.network.posts
    fields = it.network.entries[posted.id] if it.platform.is_blog else posted.raw
    return {field: fields.get(field, ABSENT) for field in case.held}


def test_every_declared_option_has_a_case():
    declared = {(name, option.name) for name in COVERED for option in platforms.get(name).post_options}
    assert declared == {(case.name, name) for case in CASES for name in case.options}


@each(CASES)
@pytest.mark.parametrize("fault", [Fault.DROP_REQUEST, Fault.DROP_REPLY])
def test_it_arrives_once_and_stays(it, case, link, fault):
    it.network.fail("publish", fault)
    slot = post(it, case.options, case.media, TEXT + link)
    target = it.finish(slot)
    if not it.looks_up:
        assert target["error"]["code"] == "PUBLISH_INTERRUPTED"
        (targets.confirm if it.network.posts else targets.retry)(it.world.owner, target["id"])
    assert (it.finish(slot)["state"], it.texts, held(it, case)) == ("published", [TEXT + link], case.held)

    has_id = it.looks_up or fault is Fault.DROP_REQUEST
    ability = it.platform.corrects
    can_correct = bool(has_id and ability and (ability.polls or "poll" not in case.options))
    it.network.fail("correct", fault)
    edit = {"article": {"title": CORRECTED}} if it.platform.is_blog else {"text": CORRECTED + link}
    corrections.correct(it.world.owner, slot["id"], parse(corrections.CorrectionIn, edit | {"confirm": True}))
    for wait in (None, "1m", "2m"):
        it.world.work(wait)
    task = it.world.target(slot)["amendment"]
    assert it.network.posts[0].now_says == (CORRECTED if can_correct else TEXT) + link
    assert held(it, case) == case.held
    assert task is None if can_correct else task["by_hand"]


@each(CASES)
def test_a_post_without_it_differs(it, case, link):
    """So that no case passes by what the adapter would have sent anyway."""
    it.finish(post(it, {}, case.media, TEXT + link))
    assert all(value != case.held[field] for field, value in held(it, case).items())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (name, {option.name: value, **({option.needs: CHOICES} if option.needs else {})})
        for name in COVERED
        for option in platforms.get(name).post_options
        for value, _ in option.choices
        if value != "connections"
    ],
)
def test_the_network_takes_every_choice(it, options):
    assert it.finish(post(it, options))["state"] == "published"


@pytest.mark.parametrize("name", ["x", "threads", "telegram", "linkedin"])
def test_only_the_first_part_has_the_poll(it):
    reply = "Tell us why. " * 15
    assert it.finish(post(it, {"poll": CHOICES}, replies=[reply.strip()]))["state"] == "published"
    assert ["Tea" in str(posted.raw) for posted in it.network.posts] == [True, False]


@pytest.mark.parametrize("name", ["x", "threads"])
def test_an_option_that_is_set_after_the_upload_still_arrives(it):
    it.network.fail("publish", Fault.THROTTLE)
    slot = post(it, {}, "photo")
    it.world.work()
    it.world.edit(slot, targets=[{"channel": CHANNEL, "options": {"sensitive": True}}])
    it.finish(slot)
    assert it.network.posts[0].raw.keys() & {"sensitive_media_warnings", "is_spoiler_media"}


@pytest.mark.parametrize(
    ("name", "options", "more", "why"),
    [
        ("x", {"poll": ["A", "B" * 26]}, {}, "X allows 25"),
        ("x", POLL | {"poll_duration": "8d"}, {}, "from 5 minutes to 7 days"),
        ("x", POLL, {"media": "photo"}, "cannot have both"),
        ("linkedin", POLL, {"text": "a" * 141}, "too long for a poll's question: .* allows 140"),
        ("linkedin", POLL | {"poll_duration": "2d"}, {}, "one of 1d, 3d, 7d, 14d"),
        ("linkedin", {"visibility": "connections"}, {}, "no connections"),
        ("telegram", POLL, {"text": "a" * 301}, "allows 300"),
        ("discord", POLL | {"poll_duration": "90m"}, {}, "steps of 1 hour"),
        ("threads", POLL, {}, "no option 'poll_duration'"),
        ("instagram", {"replies_from": "nobody"}, {"media": "photo"}, "no option 'replies_from'"),
    ],
)
def test_what_the_network_would_refuse_or_drop_is_refused_at_once(it, options, more, why):
    with pytest.raises(BadInput, match=why):
        post(it, options, **more)


@pytest.mark.parametrize("name", ["ghost"])
def test_an_article_keeps_its_options_through_edits_and_cannot_change_them_once_live(it):
    slot = post(it, {"visibility": "members"}, at=to_iso(it.world.app.clock.now() + HOUR))
    it.world.manual("mastodon")
    it.world.edit(slot, article={"title": "New"})
    it.world.edit(slot, targets=[{"channel": "mastodon"}])
    it.world.work("1h")
    assert it.network.posts[0].raw["visibility"] == "members"

    paid = {"targets": [{"channel": CHANNEL, "options": {"visibility": "paid"}}]}
    with pytest.raises(Conflict, match="change its options in Ghost"):
        it.world.edit(slot, **paid)
    with pytest.raises(Conflict, match="keeps its options"):
        corrections.correct(it.world.owner, slot["id"], parse(corrections.CorrectionIn, paid))


@pytest.mark.parametrize("name", ["ghost"])
def test_a_person_is_told_if_someone_published_the_draft_without_its_options(it):
    it.network.fail("publish", Fault.THROTTLE)
    slot = post(it, {"visibility": "paid"})
    it.world.work()
    [draft] = it.network.entries
    it.network.edit(draft, status="published")
    assert it.finish(slot)["state"] == "published"
    assert "“Visibility” is not “Paying members only”" in str(it.world.notices())


@each([case for case in CASES if case.options.keys() & {"poll", "link_preview"}])
def test_the_share_of_an_article_has_it_too(it, case):
    """Its title is cut to a poll's question, and its card gives way."""
    it.world.connect("ghost")
    article = {"title": "Tea or coffee " * 15, "slug": "tea", "image": {"id": upload(it.world)}}
    slot = it.world.article("ghost", article=article, targets=[{"channel": CHANNEL, "options": case.options}])
    it.network.fail("publish", Fault.DROP_REPLY if it.looks_up else Fault.THROTTLE)
    for _ in range(20):
        it.world.work("1m")
    assert it.world.states(slot) == {"ghost": "published", CHANNEL: "published"}
    [text] = it.texts
    assert "/tea/" in text
    assert str(held(it, case)) == str(case.held).replace(repr(TEXT), repr(text))


@pytest.mark.parametrize("name", ["ghost"])
def test_an_article_has_them_from_its_front_matter_and_through_an_export(it, cli, tmp_path):  # noqa: F811
    front = f"title: Tea\nchannels:\n  {CHANNEL}:\n    visibility: paid"
    (tmp_path / "tea.md").write_text(f"---\n{front}\n---\nSlowly.")
    cli("publish tea.md --at 2027-03-02T10:00:00Z --yes")
    cli("export slots -o slots.csv")
    cli("slot delete 1 --yes")
    cli("import slots.csv")
    it.world.work("25h")
    assert [posted.raw["visibility"] for posted in it.network.posts] == ["paid"]
