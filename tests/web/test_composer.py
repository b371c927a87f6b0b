from concurrent.futures import ThreadPoolExecutor

import pytest

from pressrun.actions import workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.channels import test as check_channel
from pressrun.actions.views import find
from pressrun.store.records import Slot
from tests.web.furnished import failed_post, picture
from tests.world import both_databases

POST = "/w/1/compose?kind=post"
LATER = "2027-03-02T10:00"


@pytest.fixture(autouse=True)
def channels(world, owner):
    world.connect("ghost", "blog")
    world.connect("mastodon", release="+2h", retry=[])
    world.connect("bluesky", quiet_hours="22:00-07:00")


def every(world):
    return find.slots(world.owner)["items"]


def test_an_article_is_saved_with_all_that_was_typed(world, owner):
    meta = {"meta_title": "Cold", "meta_description": "How to", "slug": "brew", "excerpt": "Easy"}
    typed = {"title": "Cold brew", "body": "One.\r\n\r\nTwo.", "tags": "coffee, cold ,", **meta}
    own = {"text:bluesky": "Read {url}", "no_replies:bluesky": "on"}
    page = owner.press(
        "/w/1/compose", "Schedule", typed | own, channel=["mastodon", "bluesky"], reply="More", at=LATER
    )
    [slot] = every(world)
    assert (page.path, slot["scheduled_at"]) == ("/slots/1", "2027-03-02T09:00:00Z")
    assert slot["article"].items() >= {"body": "One.\n\nTwo.", "tags": ["coffee", "cold"], **meta}.items()
    assert [(t["text"], t["replies"]) for t in slot["targets"][1:]] == [
        ("Cold brew {url}", ["More"]),
        ("Read {url}", []),
    ]


def test_the_preview_gives_each_networks_count_time_and_reason_and_saves_nothing(world, owner):
    typed = {"title": "Cold brew", "body": "**Strong**", "channel": ["mastodon", "bluesky"]}
    page = owner.press("/w/1/compose", "Schedule", typed, at="2027-03-02T23:00", to="/w/1/compose/preview")
    assert "<strong>Strong</strong>" in page.html
    assert "Wed 3 Mar, 01:00 · 2h after the article" in page
    assert "Wed 3 Mar, 07:00 · as soon as the article is live; moved to the end of quiet hours" in page
    assert "will email nobody" in page

    page = owner.press(
        POST, "Schedule", text="a" * 301, channel="bluesky", at="2020-01-01T10:00", to="/w/1/compose/preview"
    )
    assert "301 / 300" in page and "too long" in page and "is in the past" in page
    assert every(world) == []


def test_the_same_form_arriving_twice_at_once_makes_one_slot(world, owner):
    page = owner.open(POST)

    def send(text):
        return owner.press(page, "Schedule", text=text, channel="mastodon", when="now")

    with ThreadPoolExecutor(2) as pool:
        assert [answer.path for answer in pool.map(send, ["Hello"] * 2)] == ["/slots/1"] * 2
    assert "was saved before your latest changes" in send("Hello again")
    assert len(every(world)) == 1


def test_a_refused_form_can_be_put_right_and_sent_again(world, owner):
    page = owner.open(POST)
    assert "Choose when" in owner.press(page, "Schedule", text="Hello", channel="bluesky")
    assert "too long" in owner.press(page, "Schedule", text="a" * 301, channel="bluesky", when="now")
    assert "Scheduled" in owner.press(page, "Schedule", text="Hello", channel="bluesky", when="now")


def test_without_scripts_a_refused_form_comes_back_with_all_that_was_typed(world, owner):
    slot = world.article("blog", at=LATER)
    page = owner.open("/slots/1/edit")
    world.edit(slot, text="Theirs")
    owner.scripts = False
    typed = {"title": ["Mine"], "body": ["Long"], "channel": ["bluesky"], "text:bluesky": ["Own"]}
    typed |= {
        "reply": ["More"],
        "media": ["https://a.example/a.png"],
        "media_alt": ["A cup"],
        "when": ["now"],
    }
    refused = owner.press(page, "Save changes", typed)
    assert (refused.status, "This has changed since" in refused) == (409, True)
    values = refused.form("Save changes").values
    assert values.pop("reply")[0] == typed.pop("reply")[0]
    assert values.items() >= (typed | {"version": page.form("Save changes").values["version"]}).items()


def test_two_editors_cannot_silently_overwrite_each_other(world, owner, people):
    slot, editor = world.post("mastodon", at=LATER), people.member("editor")
    mine, theirs = owner.open("/slots/1/edit"), editor.open("/slots/1/edit")
    editor.press(theirs, "Save changes", text="Theirs")
    assert "EDIT_CONFLICT" in owner.press(mine, "Save changes", text="Mine")
    assert owner.press(mine, "Save changes", text="Mine", version=None).status == 409
    assert world.slot(slot)["text"] == "Theirs"
    owner.press(mine, "Save changes", text="Mine", overwrite="on")
    assert world.slot(slot)["text"] == "Mine"


def test_saving_an_untouched_form_changes_nothing(world, owner):
    article = {
        "body": "\nStarts with a break.\n",
        "tags": ["salt, pepper"],
        "image": "https://a.example/a.png",
    }
    own = [
        {"channel": "mastodon", "text": "Own {url}", "replies": ["Own reply"]},
        {"channel": "bluesky", "media": []},
    ]
    # The second 02:30 of the night when the clocks go back, with seconds that the field cannot hold.
    times = {"at": "2027-10-31T01:30:15Z", "expires_at": "2027-11-01T00:00:30Z"}
    slot = world.article("blog", article=article, targets=own, replies=["Reply"], **times)
    assert "02:30" in owner.press("/slots/1/edit", "Save changes")
    assert world.slot(slot) == slot


def test_a_time_is_saved_and_shown_in_the_workspaces_zone(world, owner):
    world.configure(timezone="Asia/Kolkata")
    owner.press(POST, "Schedule", text="Hello", channel="mastodon", at="2027-06-30T14:55")
    page = owner.press("/slots/1/edit", "Save changes", text="Again")
    assert every(world)[0]["scheduled_at"] == "2027-06-30T09:25:00Z"
    assert "Wed 30 Jun, 14:55" in page and "Asia/Kolkata" in page


def test_a_draft_keeps_its_time_and_is_scheduled_from_the_composer(world, owner):
    assert "Draft" in owner.press(POST, "Save as a draft", text="Hello", channel="mastodon", at=LATER)
    owner.press("/slots/1/edit", "Schedule")
    assert [(s["status"], s["scheduled_at"]) for s in every(world)] == [("scheduled", "2027-03-02T09:00:00Z")]


def test_a_failed_post_is_edited_and_sent_again(world, owner):
    failed_post(world)
    owner.press("/slots/1/edit", "Schedule", text="Better")
    world.work()
    assert [post.text for post in world.sandbox["mastodon"].posts] == ["Better"]


def test_once_the_article_is_live_only_its_posts_are_edited(world, owner):
    slot = world.article("blog", "mastodon")
    world.work()
    world.clock.advance(3_600_000)
    assert "body" not in owner.open("/slots/1/edit").form("Save changes").values
    owner.press("/slots/1/edit", "Save changes", text="New words {url}")
    world.work("1h")
    assert world.target(slot, "mastodon")["state"] == "published"
    assert world.sandbox["mastodon"].posts[0].text.startswith("New words http")
    assert len(world.sandbox["ghost"].posts) == 1


def test_a_writers_post_goes_to_review(world, people):
    page = people.member("writer").press(
        POST, "Send for review", text="Hello", channel="mastodon", when="now"
    )
    assert "Awaiting review" in page


def test_two_tabs_each_act_in_their_own_workspace(world, owner):
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    first = owner.open(POST)
    owner.open("/w/2")
    owner.press(first, "Save as a draft", text="For the first")
    assert [slot["text"] for slot in every(world)] == ["For the first"]
    assert find.slots(as_owner(world.app, "owner", "other"))["items"] == []
    assert owner.open("/").path == "/w/2"


def test_an_upload_goes_out_with_its_alt_text(world, owner):
    page = owner.open(POST)
    row = owner.press(page, "Schedule", to="/w/1/media", files={"file": ("cup.png", picture())})
    assert owner.client.get(row.attributes("src")[0]).headers["Content-Type"].startswith("image/")
    assert owner.press(page, "Schedule", to="/w/1/media", files={"file": ("a.pdf", b"%PDF-1")}).status == 422
    owner.press(page, "Schedule", text="Look", channel="mastodon", when="now", media="1", media_alt="A cup")
    world.work()
    assert world.sandbox["mastodon"].posts[0].media[0]["alt"] == "A cup"


def test_among_many_channels_the_others_are_found_by_name(world, owner):
    for number in range(35):
        world.connect("discord", f"chat-{number:02}")
    world.configure(default_channels=["mastodon"])
    page = owner.open(POST)
    assert "chat-34" not in page and page.form("Schedule").values["channel"] == ["mastodon"]
    assert owner.open("/w/1/compose/channels?q=T-34").attributes("data-channel") == ["chat-34"]
    assert owner.open("/w/1/compose/channels?q=%25").attributes("data-channel") == []
    assert owner.open("/w/1/channels?q=T-3").text.count("chat-3") >= 5
    assert "chat-29" not in owner.open("/w/1/channels?q=T-3")


@pytest.mark.parametrize(
    ("earlier", "said"),
    [
        ("/2027/03/01/cold-brew-at-home/", "Probably at https://a.example/2027/03/02/iced/"),
        ("/coffee/cold-brew-at-home/", "A guess at its address: {blog}/iced/"),
        ("/?p=7", "A guess at its address: {blog}/iced/"),
    ],
)
@both_databases
def test_the_title_and_the_posts_go_by_the_address_of_the_blogs_last_article(world, owner, earlier, said):
    world.article("blog", article={"tags": ["Coffee"]})
    world.work()
    with world.owner.change() as change:
        change.edit(change.get(Slot, 1), url=f"https://a.example{earlier}")
    said = said.format(blog=find.channel(world.owner, 1)["url"])
    typed = {"title": "Iced", "body": "Steep.", "at": LATER, "channel": "mastodon"}
    page = owner.press("/w/1/compose", "Schedule", typed, to="/w/1/compose/preview")
    assert said in page and page.attributes("data-card") == [said.split()[-1]]
    assert owner.press("/w/1/compose", "Schedule", typed).attributes("data-card") == [said.split()[-1]]


def test_the_first_article_on_wordpress_goes_by_one_that_the_blog_had_already(world, owner):
    world.sandbox["wordpress"].folder = "%Y/%m/%d/"
    world.connect("wordpress")
    typed = {"title": "Iced", "body": "Steep.", "when": "now", "blog": "wordpress"}
    assert "A guess" in owner.press("/w/1/compose", "Schedule", typed, to="/w/1/compose/preview")
    blog = world.sandbox["wordpress"]
    [site] = blog.sites.values()
    blog.store(
        site,
        {"id": 99, "title": "Hello world", "content": "", "excerpt": "", "meta": {}, "status": "publish"},
        {},
    )
    check_channel(world.owner, 4)
    page = owner.press("/w/1/compose", "Schedule", typed, to="/w/1/compose/preview")
    owner.press("/w/1/compose", "Schedule", typed)
    world.work()
    url = every(world)[0]["article"]["url"]
    assert f"Probably at {url}" in page and url.endswith("/2027/03/01/iced/")


def test_an_edit_that_is_sent_again_takes_effect_once_and_blames_nobody(world, owner):
    slot = world.post("mastodon", at=LATER)
    page = owner.open("/slots/1/edit")
    owner.press(page, "Save changes", text="Mine", when="now")
    world.work()
    assert "saved already" in owner.press(page, "Save changes", text="Mine", when="now")
    assert owner.press(page, "Save changes", text="Other", when="now").status == 409
    assert [post.text for post in world.sandbox["mastodon"].posts] == [world.slot(slot)["text"]] == ["Mine"]


def test_labels_that_are_given_again_on_the_same_version_are_saved_again(world, owner):
    slot = world.post("mastodon", at=LATER)
    for _ in range(2):
        owner.press("/slots/1/edit", "Save changes", labels="spring")
        assert world.slot(slot)["labels"] == ["spring"]
        world.edit(slot, labels=[])


def test_replacing_a_newer_version_takes_the_times_that_the_form_shows(world, owner):
    slot = world.post("mastodon", at=LATER)
    page = owner.open("/slots/1/edit")
    owner.press(page, "Save changes", at="2027-03-01T23:00", expires_at="2027-03-01T23:30")
    owner.press(page, "Save changes", text="Mine", overwrite="on")
    assert (world.slot(slot)["scheduled_at"], world.slot(slot)["expires_at"]) == (slot["scheduled_at"], None)
