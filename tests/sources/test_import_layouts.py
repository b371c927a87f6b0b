"""Spreadsheets as people and other schedulers write them."""

import io
import re
from datetime import date, datetime, time
from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.styles import Font

from pressrun.actions import imports
from pressrun.core.errors import BadInput
from tests.sources.files import PUBLER, as_csv, as_xlsx, as_zip, unzip
from tests.sources.importing import ONE, OWN, TWO, channels_of, errors, run, saved, statuses, timed

pytestmark = pytest.mark.usefixtures("mastodon")

A, B = "https://blog.example/a.jpg", "https://blog.example/b.jpg"
FIRST = ("2027-03-02T09:00:00Z", "One")


def sample(name):
    return (Path(__file__).parent / "sheets" / name).read_bytes()


def texts(world):
    return [slot["text"] for slot in saved(world)]


def workbook(*rows, change):
    book, data = load_workbook(io.BytesIO(as_xlsx(*rows))), io.BytesIO()
    change(book.active)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "encoding", "expected"),
    [
        ("plan.csv", None, ["New beans ☕", "Grind coarse and steep long"]),
        ("windows-1252.csv", "windows-1252", ["Hyvää päivää", "Tänään avoinna"]),
        ("mac-roman.csv", "macroman", ["It’s café time"]),
    ],
)
def test_text_arrives_as_typed_and_an_encoding_that_is_not_unicode_is_named(world, name, encoding, expected):
    view = run(world, sample(name))
    assert (texts(world), view["encoding"] and view["encoding"].lower()) == (expected, encoding)


def test_a_person_overrules_the_encoding(world):
    data = as_csv(OWN, [ONE[0], "Świeża kawa"], encoding="cp1250")
    with pytest.raises(BadInput, match="Line 2 is not utf-8"):
        run(world, data, encoding="utf-8")
    assert run(world, data, encoding="windows-1250")["encoding"] == "windows-1250"
    assert texts(world) == ["Świeża kawa"]


def test_metricools_drafts_networks_pictures_and_comments_are_all_used(world):
    world.manual("x"), world.manual("facebook")
    view = imports.run(world.owner, sample("metricool.csv"))
    assert (view["layout"], view["errors"], None in view["columns"].values()) == ("Metricool", [], False)
    beans, price = saved(world)
    assert (beans["status"], channels_of(beans), beans["replies"]) == (
        "scheduled",
        ["facebook"],
        ["Order here"],
    )
    assert beans["media"] == [{"url": "https://blog.example/beans.jpg", "alt": "A bag of beans"}]
    assert (price["status"], channels_of(price)) == ("draft", ["facebook"])
    assert view["notes"] == ["Kept as drafts, because the column “Draft” says so: row 3."]


def test_a_network_without_a_channel_is_an_error_unless_another_channel_is_chosen(world):
    [error] = errors(imports.run(world.owner, sample("metricool.csv")))
    assert error.startswith("Row 2: No channel here is on Facebook.")
    notes = run(world, sample("metricool.csv"), "mastodon")["notes"]
    assert "For mastodon, since no channel here is on Facebook: rows 2, 3." in notes
    assert [(slot["status"], *channels_of(slot)) for slot in saved(world)] == [
        ("scheduled", "mastodon"),
        ("draft", "mastodon"),
    ]


def test_a_chosen_channel_gets_no_row_that_says_no_to_its_network(world):
    world.connect("bluesky")
    data = as_csv([*OWN, "Bluesky", "Mastodon"], [*ONE, "TRUE", "FALSE"], [*TWO, "", ""])
    run(world, data, "mastodon", "bluesky")
    assert (channels_of(saved(world)[0]), statuses(world)) == (["bluesky"], ["scheduled", "draft"])


def test_a_network_with_several_channels_needs_a_choice(world):
    world.connect("x", "shop"), world.connect("x", "news")
    data = as_csv([*OWN, "Platform"], [*ONE, "Twitter"])
    assert "several channels there (news, shop)" in errors(imports.run(world.owner, data))[0]
    run(world, data, "shop")
    assert channels_of(saved(world)[0]) == ["shop"]


def test_an_alt_text_stays_with_the_picture_of_its_number(world):
    pictures = [f"{kind} {number}" for kind in ("Picture Url", "Alt text picture") for number in (1, 2, 3)]
    run(world, as_csv([*OWN, *pictures], [*ONE, "", A, B, "Left over", "", "Third"]))
    assert saved(world)[0]["media"] == [{"url": A}, {"url": B, "alt": "Third"}]


@pytest.mark.parametrize(
    ("heading", "value", "kind"),
    [("Twitter/X Poll Option 1", "Tea", "poll"), ("Instagram Post Type", "STORY", "story")],
)
def test_a_poll_or_a_story_is_not_published_as_a_plain_post(world, heading, value, kind):
    header = [*OWN, "Draft", "Twitter/X", "Instagram", heading]
    rows = [*ONE, "false", "true", "true", value], [*TWO, "false", kind != "poll", kind == "poll", value]
    [error] = errors(run(world, as_csv(header, *rows)))
    assert error.startswith(f"Row 2: {heading}: Pressrun ") and f" a {kind}" in error


def test_a_file_of_several_brands_is_refused(world):
    with pytest.raises(BadInput, match="several brands"):
        run(world, as_csv([*OWN, "Brand name"], [*ONE, "Beans"], [*TWO, "Leaves"]))


def test_hootsuites_file_has_no_headings(world):
    assert run(world, sample("hootsuite.csv"))["layout"] == "Hootsuite"
    assert timed(world) == [
        ("2030-03-14T09:00:00Z", "New beans today https://blog.example/beans"),
        ("2030-03-15T09:00:00Z", "Grind coarse https://blog.example/grind"),
    ]


@pytest.mark.parametrize("save", [as_csv, as_xlsx, lambda *rows: as_csv(*rows, separator=";")])
def test_hootsuites_first_row_is_a_post_whatever_it_says(world, save):
    run(world, save(["25/03/2027 10:00", "Post"], ["26/03/2027 10:00", "Beans, jars, water, time"]))
    assert texts(world) == ["Post", "Beans, jars, water, time"]


def test_a_scheduled_date_is_the_time(world):
    run(world, sample("scheduled-date.csv"))
    assert (timed(world), saved(world)[0]["media"]) == ([("2030-03-14T09:00:00Z", "New beans")], [{"url": A}])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (["scheduled_time", "content"], ONE),
        (["postAtSpecificTime", "text"], ONE),
        (["Date (YYYY-MM-DD HH:MM)", "Post copy (required)"], ONE),
        (["Datum", "Uhrzeit", "Beitrag"], ["2. März 2027", "10:00", "One"]),
        (["Fecha", "Hora", "Texto"], ["mar, 2 mar 2027", "10:00", "One"]),
        (["Time (UTC)", "Tweet"], ["2027-03-02 09:00", "One"]),
        (["Post", "Time", "Caption", "Photo"], ["17", *ONE, "A jar on a table"]),
    ],
)
def test_ordinary_headings_in_other_words(world, header, row):
    assert errors(run(world, as_csv(header, row))) == []
    assert timed(world) == [FIRST]


def test_hashtags_are_added_once(world):
    rows = [ONE[0], "One #Tea", "#tea #jar"], [*TWO, "cold brew, beans"]
    run(world, as_csv([*OWN, "Hashtags"], *rows))
    assert texts(world) == ["One #Tea #jar", "Two #coldbrew #beans"]


@pytest.mark.parametrize(
    ("heading", "stops", "goes"),
    [
        ("Draft", "TRUE", "false"),
        ("isDraft", "1", ""),
        ("Do not publish", "x", ""),
        ("Don’t post", "yes", "no"),
        ("On hold?", "✓", ""),
        ("Skip", "skip", ""),
        ("Entwurf", "WAHR", "FALSCH"),
        ("Needs approval", "yes", "no"),
        ("Approved", "no", "yes"),
        ("Client approval", "", "Approved"),
        ("Legal OK", "Rejected", "ok"),
        ("Approved by", "", "The editor"),
        ("Ready to post", "FALSE", "TRUE"),
        ("Publish?", "N", "Y"),
        ("Posted", "yes", "no"),
        ("posted_at", "2027-01-01", ""),
        ("Status", "On hold", "Ready"),
        ("Post status", "Not approved", "approved"),
        ("Visibility", "private", "public"),
        ("Notes", "DO NOT POST before the launch", "Check the draft's spelling"),
        ("Phase", "Draft", "Launch"),
    ],
)
def test_a_row_that_says_not_to_publish_becomes_a_draft(world, heading, stops, goes):
    assert errors(run(world, as_csv([*OWN, heading], [*ONE, stops], [*TWO, goes]))) == []
    assert statuses(world) == ["draft", "scheduled"]


@pytest.mark.parametrize(
    ("heading", "value"),
    [("Approved", "ask legal"), ("Draft", "maybe"), ("Stage", "With the client"), ("Published", "false")],
)
def test_what_may_mean_do_not_publish_is_an_error(world, heading, value):
    [error] = errors(run(world, as_csv([*OWN, heading], [*ONE, value])))
    assert error.startswith(f"Row 2: {heading}: ") and saved(world) == []


def test_publers_reminder_is_not_published(world):
    run(world, as_csv(PUBLER, [*ONE, *[""] * 9, "TRUE"], TWO))
    assert statuses(world) == ["draft", "scheduled"]


def test_a_row_that_was_posted_long_ago_does_not_stop_the_file(world):
    run(world, as_csv([*OWN, "Posted"], ["2026-01-01 10:00", "Old", "yes"], ONE))
    assert timed(world) == [(None, "Old"), FIRST]


def test_a_linked_cell_gives_its_address(world):
    def link(sheet):
        sheet["C2"].hyperlink = "https://blog.example/beans"
        sheet["D2"].hyperlink = A
        sheet["B3"].hyperlink = "https://blog.example/grind"
        sheet["C4"].hyperlink = "https://blog.example/old"

    rows = [*ONE, "Read more", "Photo"], TWO, [TWO[0], "Three", "https://blog.example/new"]
    run(world, workbook([*OWN, "Link", "Image"], *rows, change=link))
    assert texts(world) == [
        "One https://blog.example/beans",
        "Two https://blog.example/grind",
        "Three https://blog.example/new",
    ]
    assert saved(world)[0]["media"] == [{"url": A}]


def test_a_hyperlink_formula_gives_its_address(world):
    parts = unzip(as_xlsx([*OWN, "Link"], [*ONE, '=HYPERLINK("https://blog.example/beans","Beans")']))
    sheet = parts["xl/worksheets/sheet1.xml"].decode()
    # A spreadsheet program stores what the formula shows beside it.
    shown = re.sub(r'<c r="C2">(<f>.*</f>).*?</c>', r'<c r="C2" t="str">\1<v>Beans</v></c>', sheet)
    run(world, as_zip(parts | {"xl/worksheets/sheet1.xml": shown}))
    assert texts(world) == ["One https://blog.example/beans"]


def test_hidden_rows_and_sheets_are_left_out_and_named(world):
    def hide(sheet):
        sheet.row_dimensions[3].hidden = True
        old = sheet.parent.copy_worksheet(sheet)
        old.title, old.sheet_state = "Old", "hidden"

    assert run(world, workbook(OWN, ONE, TWO, change=hide))["notes"] == [
        "The sheet “Old” is hidden, and is left out.",
        "Left out, for being hidden or filtered out: row 3.",
    ]
    assert timed(world) == [FIRST]


def test_a_row_that_is_struck_out_becomes_a_draft(world):
    def strike(sheet):
        sheet["B2"].font, sheet["B3"].font = Font(strike=True), Font(bold=True, strike=False)

    run(world, workbook(OWN, ONE, TWO, change=strike))
    assert statuses(world) == ["draft", "scheduled"]


def test_a_date_that_is_merged_over_several_rows_holds_for_each(world):
    rows = ["Date", "Time", "Text"], [date(2027, 3, 2), time(10), "One"], [None, time(15), "Two"]
    run(world, workbook(*rows, change=lambda sheet: sheet.merge_cells("A2:A3")))
    assert timed(world) == [FIRST, ("2027-03-02T14:00:00Z", "Two")]


def test_a_date_without_a_time_among_timed_ones_is_an_error_in_that_row(world):
    data = as_xlsx(OWN, [datetime.fromisoformat(ONE[0]), "One"], [date(2027, 3, 3), "Two"])
    [error] = errors(run(world, data))
    assert error.startswith("Row 3: Time: '2027-03-03' has no time of day.") and saved(world) == []


def dated(*days):
    return as_csv(OWN, *([f"{day}/2030 10:00", day] for day in days))


@pytest.mark.parametrize(
    "others",
    [
        ["6/10", "6/11", "6/12"],
        ["6/1", "7/1", "8/1"],
        ["6/10", "6/14", "6/15"],
        ["6/1", "6/14", "7/4", "7/20"],
    ],
)
def test_one_mistyped_date_among_many_is_an_error_in_that_row(world, others):
    view = run(world, dated(others[0], "13/6", *others[1:]))
    [error] = errors(view)
    assert error.startswith("Row 3: Time: '13/6/2030 10:00' is not a date when read month first")
    assert (view["date_order"], saved(world)) == ("mdy", [])


def test_days_that_follow_each_other_settle_the_order_and_a_person_can_overrule_a_doubt(world):
    assert run(world, dated("10/6", "11/6", "12/6", "13/6"))["date_order"] == "dmy"
    seasons = dated("1/3", "1/9", "2/12", "13/2")
    assert run(world, seasons)["needs_date_order"]
    assert run(world, seasons, date_order="dmy")["imported"] == 4


@pytest.mark.parametrize(
    "written",
    [
        "2 marca 2027",
        "wtorek, 2 mar 2027",
        "2. maaliskuuta 2027",
        "2 марта 2027 г.",
        "2 Mart 2027",
        "02. Mrz 27",
    ],
)
def test_months_are_known_by_name_in_many_languages(world, written):
    run(world, as_csv(OWN, [f"{written} 10:00", "One"]))
    assert timed(world) == [FIRST]


def test_a_count_of_replies_is_not_posted_as_a_reply(world):
    run(world, as_csv([*OWN, "Replies"], [*ONE, "0.0"], [*TWO, "12"]))
    assert [slot["replies"] for slot in saved(world)] == [[], []]


def test_hootsuites_times_may_have_lost_their_date_format(world):
    run(world, as_csv(["46448.41667", "One"]))
    assert timed(world) == [FIRST]


def test_a_network_that_the_workspace_lacks_is_named_and_the_row_goes_to_its_others(world):
    view = imports.run(world.owner, as_csv([*OWN, "Mastodon", "TikTok"], [*ONE, "true", "true"]))
    assert view["notes"] == ["Not for TikTok, where this workspace has no channel: row 2."]
    assert channels_of(saved(world)[0]) == ["mastodon"]


def test_a_link_that_lost_its_address_is_an_error(world):
    data = as_csv([*OWN, "Link"], [*ONE, "Read more"])
    assert errors(run(world, data)) == ["Row 2: Link: 'Read more' is not a web address."]


@pytest.mark.parametrize("heading", ["Post?", "Schedule?", "Use", "Go live", "Post this?", "To share"])
def test_a_no_under_a_heading_that_is_only_a_verb_makes_a_draft(world, heading):
    run(world, as_csv(["Time", "Content", heading], [*ONE, "❌"], [*TWO, "yes"]))
    assert list(zip(texts(world), statuses(world), strict=True)) == [("One", "draft"), ("Two", "scheduled")]


def test_a_column_that_numbers_the_posts_asks_nothing(world):
    run(world, as_csv([*OWN, "Post"], [*ONE, "0"], [*TWO, "1"]))
    assert statuses(world) == ["scheduled", "scheduled"]


@pytest.mark.parametrize(
    ("heading", "cell", "status"),
    [
        ("Notes", "DRAFT - wait for the photo", "draft"),
        ("Notes", "hold until legal replies", "draft"),
        ("Notes", "do NOT use", "draft"),
        ("Notes", "Still needs approval", "draft"),
        ("Topic", "Draft beer", "scheduled"),
        ("Topic", "Hold the milk", "scheduled"),
        ("Status", "Idea", "draft"),
        ("Status", "To do", "draft"),
        ("Status", "Needs edits", "draft"),
        ("Posted", "14/02/2027", "draft"),
    ],
)
def test_a_row_is_held_back_in_the_words_that_people_type(world, heading, cell, status):
    run(world, as_csv([*OWN, heading], [*ONE, cell]))
    assert statuses(world) == [status]


@pytest.mark.parametrize("nothing", ["N/A", "-", "—", "None"])
def test_a_cell_that_says_it_is_empty_is_not_published(world, nothing):
    run(world, as_csv([*OWN, "Hashtags", "First comment", "Link", "Image 1", "Image 2"], ONE + [nothing] * 5))
    assert [(slot["text"], slot["replies"], slot["media"]) for slot in saved(world)] == [("One", [], [])]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        (["due_date", "time_slot", "hour"], ["2027-03-02", "10:00", "10.0"]),
        (["Day", "Time"], ["2027-03-02", "10:00"]),
        (["Date", "Time"], ["46448", "10:00"]),
        (["Date", "Time"], ["2027-03-02 00:00:00", "10:00"]),
    ],
)
def test_a_date_and_a_time_in_columns_of_their_own(world, headings, cells):
    run(world, as_csv(["Text", *headings], ["One", *cells]))
    assert timed(world) == [FIRST]


@pytest.mark.parametrize(
    ("headings", "cells", "words"),
    [
        (["Date", "Time"], ["2027-03-02 00:00:00", ""], "no time of day"),
        (["Time", "Time zone"], ["2027-07-02 10:00", "EST"], "America/New_York"),
        (["Time", "Link"], [ONE[0], "and more. Really"], "not a web address"),
    ],
)
def test_a_cell_that_would_be_misread_is_an_error(world, headings, cells, words):
    [error] = errors(run(world, as_csv(["Text", *headings], ["One", *cells])))
    assert words in error


@pytest.mark.parametrize("networks", ["Mastodon/Twitter", "Mastodon & X", "mastodon + x", "Mastodon and X"])
def test_networks_are_listed_without_commas(world, networks):
    world.manual("x")
    run(world, as_csv([*OWN, "Platform"], [*ONE, networks]))
    assert [channels_of(slot) for slot in saved(world)] == [["mastodon", "x"]]
