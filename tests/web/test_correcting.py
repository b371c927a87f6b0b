import pytest

from pressrun.actions import proposals
from pressrun.core.errors import BadInput
from tests.engine.test_correcting import correct, live_article
from tests.media.samples import upload


@pytest.fixture
def article(world):
    world.connect("mastodon")
    world.connect("bluesky")
    fields = {"image": {"id": upload(world), "alt": "Beans"}, "tags": ["a, b"], "newsletter": "weekly"}
    return live_article(world, "ghost", "mastodon", "bluesky", canonical_url="https://example.com/", **fields)


def test_an_editor_sees_the_diff_confirms_it_and_answers_for_what_is_theirs(world, owner, article):
    blog, _, entry = article
    assert "changes nothing" in owner.press("/slots/1/correct", "Check the changes")
    diff = owner.press("/slots/1/correct", "Check the changes", title="Cold brew at <b>work</b>")
    assert "Nothing has changed yet" in diff and "Yours to correct" in diff and "<b>work</b>" in diff
    world.work()
    assert blog.posts[0].corrections == []

    assert "not live yet" in owner.press(diff, "Correct it")
    world.work()
    assert entry["title"] == "Cold brew at <b>work</b>"
    assert "not live yet" not in owner.press("/slots/1", "I corrected it")


def test_a_writer_goes_on_from_a_rejected_correction_and_an_editor_approves_it(world, people, owner, article):
    writer, (blog, _, entry) = people.member("writer"), article
    diff = writer.press("/slots/1/correct", "Check the changes", body="Nwe.")
    assert "waits for review" in writer.press(diff, "Send for review")
    assert "/w/1/corrections/2" in owner.open("/w/1/review").attributes("href")
    assert "/w/1/corrections/2" in owner.open("/").attributes("href")
    owner.press("/w/1/corrections/2", "Reject with this note", note="A typo")

    assert "A typo" in writer.open("/slots/1") and "A typo" in writer.open("/")
    assert "A typo" not in owner.open("/")
    form = writer.open("/slots/1/correct?from=2")
    assert form.form("Check the changes").values["body"] == ["Nwe."]
    writer.press(writer.press(form, "Check the changes", body="New."), "Send for review")
    [waiting] = proposals.waiting(world.owner)["items"]
    read = owner.open(f"/w/1/corrections/{waiting['id']}")
    blog.edit(entry["id"], html="<p>Theirs.</p>")
    again = owner.press(read, "Approve and correct")
    assert "after you looked" in again and "Theirs" in again
    owner.press(again, "Approve and correct", overwrite_blog="on")
    world.work()
    assert "New." in entry["html"]


def test_a_form_that_was_opened_before_another_correction_is_refused(world, owner, article):
    form = owner.open("/slots/1/correct")
    correct(world, article[1], article={"body": "Theirs."})
    assert "This has changed since" in owner.press(form, "Check the changes", title="Mine")


def test_a_reviewer_sees_every_distinct_change_however_many_channels_there_are(world, owner):
    names = [f"c{number}" for number in range(53)]
    for name in names:
        world.connect("mastodon", name)
    slot = world.post(*names, text="Helo")
    world.work()
    correct(world, slot, world.caller("writer"), text="Hello", targets=[{"channel": "c52", "text": "Buy"}])
    page = owner.open("/w/1/corrections/1")
    assert "Buy" in page and "2 more channels with the same changes" in page


def test_an_author_whom_the_blog_does_not_have_is_refused_before_anything_changes(world, owner, article):
    with pytest.raises(BadInput, match="no author 'Nobody'"):
        correct(world, article[1], article={"author": "Nobody"})
    diff = owner.press("/slots/1/correct", "Check the changes", author="Nobody")
    assert "no author" in diff and not diff.form("Correct it")
