"""Labels from the command line, files and the API, through to searches, exports and results."""

import asyncio
from pathlib import Path

from pressrun.actions.views import find, results
from pressrun.automation import day_sums
from pressrun.store import day_sums as stored_sums
from tests.world import both_databases


def labels(world):
    return {slot["title"]: slot["labels"] for slot in find.slots(world.owner)["items"]}


def test_labels_come_from_every_face_and_filter_lists_and_exports(blog, world, cli, api):
    Path("post.md").write_text("---\ntitle: Cold brew\ndate: 2027-03-09\nlabels: [Spring, Paid]\n---\nWords.")
    cli("publish post.md --to blog --yes")
    cli("slot add Tea --to mastodon --at 2027-03-05T10:00 --label spring")
    for cell in ("Autumn", "Autumn, =Sale"):
        Path("plan.csv").write_text(f'Time,Channel,Text,Labels\n2027-03-07 10:00,telegram,Milk,"{cell}"\n')
        cli("import plan.csv")
    assert labels(world) == {"Cold brew": ["Spring", "Paid"], "Tea": ["spring"], "Milk": ["Autumn", "=Sale"]}

    def listed(query):
        return [slot["title"] for slot in api.get(f"/content/slots?{query}").json()["items"]]

    assert (listed(""), listed("from=2027-03-01")) == (
        ["Milk", "Tea", "Cold brew"],
        ["Cold brew", "Milk", "Tea"],
    )
    assert listed("label=SPRING&to=2027-03-05") == listed("channel=mastodon") == listed("q=tea") == ["Tea"]
    assert api.get("/content/slots?channel=nobody").json()["error"]["code"] == "UNKNOWN_CHANNEL"
    assert "No slot matches" in cli("slot list --search milk --label spring").output
    exported = api.get("/content/exports/slots?label=autumn").text
    assert "Autumn, =Sale" in exported and "Tea" not in exported
    assert "Milk" not in cli("export slots --search tea").output

    world.work("5d")
    assert "Labels" in cli("slot edit 2 --label Done").output
    assert (labels(world)["Tea"], [post.text for post in blog.mastodon.posts]) == (["Done"], ["Tea"])
    cli('slot edit 2 --label ""')
    assert labels(world)["Tea"] == []
    assert "Tea" in cli("activity --search tea --channel mastodon").output


@both_databases
def test_a_post_counts_for_each_of_its_labels(blog, world, owner, cli, monkeypatch):
    world.edit(blog.publish("One", likes=5), labels=["Spring", "Paid"])
    world.edit(blog.publish("Two", likes=2), labels=["Spring"])
    blog.publish("Three", likes=9)

    def totals():
        view = results.of_period(world.owner)
        found = [(each["label"], each["totals"]["posts"], each["totals"]["likes"]) for each in view["labels"]]
        return found, bool(view["summed_at"])

    assert totals() == ([("Spring", 6, 7), ("Paid", 3, 5)], False)
    for module in (day_sums, stored_sums):
        monkeypatch.setattr(module, "MANY_POSTS", 1)
    asyncio.run(day_sums.renew(world.app))
    assert totals() == ([("Spring", 6, 7), ("Paid", 3, 5)], True)
    assert "Spring" in owner.open("/w/1/results") and "Spring" in cli("results").output
