import asyncio
import csv
import io

import pytest

from pressrun.actions import channels, slots, withdrawing, workspaces
from pressrun.actions.caller import as_owner
from pressrun.actions.views import results
from pressrun.actions.views.results import posts, report
from pressrun.automation import day_sums as summing
from pressrun.core.errors import NotFound
from pressrun.core.time import DAY, from_iso, to_iso
from pressrun.sandbox import Fault
from pressrun.store import day_sums
from tests.world import both_databases


def per_day(view, name="interactions"):
    return {day["date"]: day["totals"][name] for day in view["days"] if day["totals"]["posts"]}


@both_databases
def test_totals_rank_articles_and_channels_and_say_what_they_leave_out(world, blog, api):
    quiet = blog.publish("Quiet", likes=0)
    blog.publish("Loved", likes=7, reposts=2, replies=1)
    world.clock.advance(DAY)
    blog.publish("Never counted")

    view = api.get("/content/results").json()

    totals = view["totals"]
    assert (totals["posts"], totals["interactions"], totals["likes"], totals["views"]) == (9, 10, 7, None)
    assert (totals["unknown"]["likes"], totals["unknown"]["views"]) == (7, 9)
    assert per_day(view) == {"2027-03-01": 10, "2027-03-02": None}
    ranked = [(article["title"], article["totals"]["interactions"]) for article in view["articles"]]
    assert ranked == [("Loved", 10), ("Quiet", 0), ("Never counted", None)]
    compared = [(channel["channel"], channel["totals"]["likes"]) for channel in view["channels"]]
    assert compared == [("mastodon", 7), ("blog", None), ("telegram", None)]
    live = {target["url"] for target in quiet["targets"]} - {None}
    assert {link["url"] for link in view["articles"][1]["links"]} == live
    following = api.get("/content/results?limit=2&cursor=2").json()
    assert ([a["title"] for a in following["articles"]], following["next_cursor"]) == (
        ["Never counted"],
        None,
    )


def test_days_and_months_are_those_of_the_workspace(world, blog, api):
    world.clock.time = from_iso("2027-03-31T21:50:00Z")  # 23:50 in Berlin, in summer time
    blog.publish("Last of March", likes=1)
    world.clock.time = from_iso("2027-03-31T22:00:00Z")
    blog.publish("First of April", likes=2)

    assert per_day(api.get("/content/results").json()) == {"2027-03-31": 1, "2027-04-01": 2}
    assert api.get("/content/results?from=2027-04-01&to=2027-04-01").json()["totals"]["likes"] == 2
    march = report.of_month(world.owner)
    assert (march["month"], {post["title"] for post in march["posts"]["items"]}) == (
        "2027-03",
        {"Last of March"},
    )


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("results?from=2027-03-02&to=2027-03-01", "before it begins"),
        ("results?from=2025-01-01", "up to 366"),
        ("results?cursor=first", "cursor"),
        ("exports/report?month=March", "is not a month"),
    ],
)
def test_a_period_that_cannot_be_shown_is_refused_with_the_reason(api, path, why):
    reply = api.get(f"/content/{path}")
    assert (reply.status_code, why in reply.text) == (422, True)


def test_the_page_keeps_a_period_that_it_refuses_to_be_put_right(owner):
    reply = owner.client.get("/w/1/results?from=2025-01-01&to=2027-03-01")
    assert reply.status_code == 422
    assert all(words in reply.text for words in ("up to 366", 'name="from" value="2025-01-01"'))


def test_a_withdrawn_post_leaves_the_totals_which_say_so(world, blog):
    slot = blog.publish("Regretted", likes=5)
    withdrawing.target(world.owner, world.target(slot, "mastodon")["id"], confirm=True)
    world.work()

    view = results.of_period(world.owner)
    assert (view["totals"]["posts"], view["totals"]["likes"], view["withdrawn"]) == (2, None, 1)


def test_a_period_whose_posts_were_all_withdrawn_says_so(world, owner):
    world.connect("mastodon")
    slot = world.post("mastodon")
    world.work(), withdrawing.slot(world.owner, slot["id"], confirm=True), world.work()
    for path in ("/w/1/results", "/w/1/results/report?month=2027-03"):
        assert "1 withdrawn post" in owner.open(path)


@both_databases
def test_a_thread_that_broke_off_is_live_until_it_is_withdrawn(world, blog):
    blog.mastodon.fail("publish", None, Fault.THROTTLE)
    slot = world.post("mastodon", replies=["Second"])
    world.work(), slots.cancel(world.owner, slot["id"])
    blog.mastodon.posts[0].counts["likes"] = 2
    blog.count(slot)

    march = report.of_month(world.owner, "2027-03")
    assert [post["url"] for post in march["posts"]["items"]] == [world.target(slot)["url"]]
    assert march["results"]["totals"]["likes"] == 2
    withdrawing.slot(world.owner, slot["id"], confirm=True), world.work("5m")
    assert results.of_period(world.owner)["totals"]["posts"] == 0


def test_a_removed_channel_is_told_apart_from_a_new_one_of_its_name(world):
    world.connect("mastodon"), world.post("mastodon"), world.work()
    channels.remove(world.owner, "mastodon")
    world.connect("mastodon"), world.post("mastodon", text="Back"), world.work()

    march = report.of_month(world.owner, "2027-03")
    for rows in (march["results"]["channels"], march["posts"]["items"]):
        assert [row["channel"] for row in rows] == ["mastodon (removed)", "mastodon"]


def test_another_workspace_sees_none_of_it(world, blog):
    blog.publish("Ours", likes=5)
    workspaces.create(world.owner, workspaces.WorkspaceIn(name="other"))
    other = as_owner(world.app, "owner", "other")

    assert results.of_period(other)["totals"]["posts"] == len(posts.of_period(other)["items"]) == 0
    with pytest.raises(NotFound):
        posts.of_article(other, 1)


@both_databases
def test_day_sums_rank_ties_as_the_posts_do_on_every_page(world, blog, monkeypatch):
    for number, likes in enumerate([2, None, 0, 2, 5, None, 0]):
        blog.publish(f"Article {number}", **({} if likes is None else {"likes": likes}))

    def pages():
        views = [
            results.of_period(world.owner, cursor=str(skip), limit=2, most_channels=1) for skip in range(9)
        ]
        return views[0]["summed_at"], [view | {"summed_at": None} for view in views]

    _, from_posts = pages()
    titles = [view["articles"][0]["title"][-1] for view in from_posts[:7]]
    assert "".join(titles) == "4306251" and {view["article_count"] for view in from_posts} == {7}
    for module in (day_sums, summing):
        monkeypatch.setattr(module, "MANY_POSTS", 2)
    asyncio.run(summing.renew(world.app))
    assert pages() == (to_iso(world.clock.now()), from_posts)


@both_databases
def test_a_large_workspace_gets_the_same_results_from_its_day_sums(world, blog, monkeypatch):
    for module in (day_sums, summing):
        monkeypatch.setattr(module, "MANY_POSTS", 2)
    old = blog.publish("Old", likes=3)
    world.clock.advance(40 * DAY)
    recent = blog.publish("Recent", likes=4, reposts=1)

    def views():
        now = world.clock.now()
        periods = [(29, 0), (40, 0), (50, 39), (41, 17), (365, 0), (200, -100)]  # in days before now
        return [
            results.of_period(world.owner, since=now - first * DAY, until=now - last * DAY)
            for first, last in periods
        ]

    def summed_is_exact():
        asyncio.run(summing.renew(world.app))
        summed = views()
        with monkeypatch.context() as unlimited:
            unlimited.setattr(day_sums, "MANY_POSTS", 1000)
            exact = views()
        assert all(view["summed_at"] for view in summed if view["totals"]["posts"] > 2)
        return [view | {"summed_at": None} for view in summed] == exact

    assert summed_is_exact()
    blog.mastodon.posts[-1].counts["likes"] += 10
    blog.count(recent)
    assert views()[0]["totals"]["likes"] == 4
    assert report.of_month(world.owner, "2027-04")["results"]["totals"]["likes"] == 14
    assert summed_is_exact()

    world.configure(timezone="Pacific/Honolulu")  # where each post went out on the day before
    assert views()[0]["summed_at"] is None
    assert summed_is_exact()

    withdrawing.slot(world.owner, old["id"], confirm=True)
    world.work()
    assert summed_is_exact()

    world.clock.advance(40 * DAY)
    asyncio.run(summing.renew(world.app))
    world.edit(recent, labels=["New"])
    assert not summed_is_exact()
    world.clock.advance(DAY)
    assert summed_is_exact()


def test_the_report_and_its_csv_have_every_live_link_and_keep_text_as_text(
    world, blog, owner, cli, monkeypatch
):
    monkeypatch.setattr("pressrun.actions.paging.MOST", 1)
    made = [blog.publish("=1+1 <b>", likes=3), blog.publish("Plain")]
    live = {target["url"] for slot in made for target in slot["targets"]} - {None}

    page = owner.open("/w/1/results/report?month=2027-03")
    assert "=1+1 <b>" in page
    assert live <= set(page.attributes("href"))
    file = owner.client.get("/w/1/results/report.csv?month=2027-03").content
    assert cli("export report --month 2027-03").stdout_bytes == file
    rows = list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))
    assert [row["Row"] for row in rows] == ["total", *["channel"] * 3, *["article"] * 2, *["post"] * 6]
    assert rows[0]["Withdrawn posts left out"] == "0"
    assert {row["Link"] for row in rows[6:]} - {""} == live
    on_mastodon = [(row["Title"], row["Likes"]) for row in rows[6:] if row["Channel"] == "mastodon"]
    assert on_mastodon == [("'=1+1 <b>", "3"), ("Plain", "")]


def test_pages_and_the_command_line_show_counts_and_what_is_unknown(world, blog, owner, cli):
    assert "No live posts in this period" in owner.open("/w/1/results")
    slot = blog.publish("Loved", likes=1200, replies=1)

    for path in (f"/slots/{slot['id']}", "/w/1/results/articles/1"):
        page = owner.open(path)
        assert all(words in page for words in ("1,200 likes", "1 reply", "Counts unknown"))
    page = owner.open("/w/1/results")
    assert "Unknown for 2 posts" in page
    assert any("The most were 1,201, for 1 Mar." in label for label in page.attributes("aria-label"))
    assert "1,200 (unknown for 2 posts)" in cli("results").output
    assert world.target(slot, "mastodon")["url"] in cli("results --article 1").output


def test_a_report_is_whole_up_to_a_number_of_posts_and_then_comes_in_parts(blog, owner, monkeypatch):
    monkeypatch.setattr("pressrun.actions.paging.MOST", 6)
    monkeypatch.setattr(report, "FIRST_ROWS", 2)
    blog.publish("First", likes=3)
    blog.publish("Second", likes=4)
    blog.world.post("mastodon", at="2027-03-01 22:00")

    whole = owner.open("/w/1/results/report?month=2027-03")
    assert (whole.text.count(" · 1 Mar, "), "The list goes on" in whole) == (6, False)
    assert ("first 2 of 3 channels" in whole, " of 2 articles" in whole) == (True, False)

    blog.publish("Third", likes=5)
    page, lengths = owner.open("/w/1/results/report?month=2027-03"), []
    assert all(words in page for words in ("On 3 channels", "first 2 of 3 articles", "first 2 of 3 channels"))
    while onward := [address for address in page.attributes("href") if "cursor=" in address]:
        assert "The list goes on" in page
        page = owner.open(f"/w/1/results/report?{onward[0].partition('?')[2]}")
        assert all(words in page for words in ("March 2027, so far", "Live posts, continued"))
        assert not any(words in page for words in ("On 3 channels", "No live posts"))
        lengths.append(page.text.count(" · 1 Mar, "))
    assert (lengths, "The list goes on" in page) == ([6, 1], False)


def test_a_part_of_the_report_whose_posts_have_been_withdrawn_says_so(world, owner, monkeypatch):
    monkeypatch.setattr("pressrun.actions.paging.MOST", 1)
    monkeypatch.setattr(report, "FIRST_ROWS", 1)
    world.connect("mastodon"), world.post("mastodon"), world.work()
    last = world.post("mastodon", text="Regretted")
    world.work()
    cursor = report.of_month(world.owner, "2027-03")["posts"]["next_cursor"]
    withdrawing.slot(world.owner, last["id"], confirm=True), world.work()

    page = owner.open(f"/w/1/results/report?month=2027-03&cursor={cursor}")
    assert all(words in page for words in ("No more live posts in this month", "Back to the first"))


def test_results_that_leave_out_channels_point_to_a_list_that_has_them_all(world, owner, monkeypatch):
    monkeypatch.setattr("pressrun.actions.paging.MOST", 1)
    monkeypatch.setattr(report, "FIRST_ROWS", 1)
    monkeypatch.setattr("pressrun.web.pages.results._CHANNELS", 11)
    names = [f"account-{number}" for number in range(12)]
    for name in names:
        world.connect("mastodon", name)
    world.post(*names), world.work()

    assert "A monthly report's CSV lists all" in owner.open("/w/1/results")
    assert "first 1 of 12 channels" in owner.open("/w/1/results/report?month=2027-03")
    assert owner.client.get("/w/1/results/report.csv?month=2027-03").text.count('\n"channel",') == 12
