"""Options in a spreadsheet: columns of their own, the Per channel cell, and an export that is read again."""

import pytest

from pressrun.actions import slots
from pressrun.actions.views import exports
from pressrun.core.errors import BadInput
from tests.sources.importing import ONE, OWN, TWO, errors, run, saved

BOTH = "mastodon", "bluesky"


@pytest.fixture(autouse=True)
def connected(world):
    world.configure(timezone="UTC")
    for name in (*BOTH, "slack"):
        world.connect(name)


def sheet(*rows):
    return exports.csv_lines(rows)


def given(world):
    return [{t["channel"]: t["own"].get("options") for t in slot["targets"]} for slot in saved(world)]


def test_a_column_is_for_every_channel_or_for_the_one_that_it_names(world):
    headings = [
        *OWN,
        "Language",
        "language (Bluesky)",
        "Content warning (mastodon)",
        "Poll (mastodon)",
        "Sensitive",
    ]
    rows = [*ONE, "German", "fr", "Food", "Tea\nCoffee | Milk", "FALSE"], [*TWO, "", "", "-", "", ""]
    view = run(world, sheet(headings, *rows), *BOTH, "slack")
    assert (errors(view), view["columns"]["Sensitive"]) == ([], "Sensitive media")
    on_mastodon = {"language": "de", "warning": "Food", "poll": ["Tea", "Coffee", "Milk"], "sensitive": False}
    assert given(world) == [
        {"mastodon": on_mastodon, "bluesky": {"language": "fr", "sensitive": False}, "slack": None},
        dict.fromkeys([*BOTH, "slack"]),
    ]


@pytest.mark.parametrize(
    ("heading", "cell", "why"),
    [
        ("Content warning", "Food", "bluesky is on Bluesky, which has no such option"),
        ("Spoiler (mastodon)", "yes", "write the warning that readers are to see, not 'yes'"),
        ("Visibility (mastodon)", "secret", "takes one of public, unlisted, private, not 'secret'"),
        ("Visibility", "Followers only", "name the channel in its heading, as in “Visibility (mastodon)”"),
        ("Language (mastadon)", "de", "'mastadon' is not among the row's channels"),
        ("Poll (x)", "A | B", "'x' is not among the row's channels"),
        ("Per channel", '{"mastodon": {"options": {"spoiler": "Food"}}}', "Mastodon has no option 'spoiler'"),
        ("Per channel", '{"mastodon": {"options": "Food"}}', "options: Input should be a valid dictionary"),
    ],
)
def test_an_option_that_would_be_lost_is_refused(world, heading, cell, why):
    [error] = errors(run(world, sheet([*OWN, heading], [*ONE, cell]), *BOTH))
    assert (why in error, saved(world)) == (True, [])


@pytest.mark.parametrize(
    "heading", ["Mastodon visibility", "Visibility: Mastodon", "visibility_mastodon", "Visibility [mastodon]"]
)
def test_a_network_is_named_as_people_write_it(world, heading):
    run(world, sheet([*OWN, heading], [*ONE, "Followers only"]), *BOTH)
    assert given(world) == [{"mastodon": {"visibility": "private"}, "bluesky": None}]


def test_a_channels_column_goes_before_its_networks_and_a_blog_takes_its_own(world):
    world.connect("mastodon", "work"), world.connect("ghost", "blog")
    headings = ["Time", "Blog", "Title", "Body", "Language"]
    headings += [f"Visibility ({name})" for name in ("work", "mastodon", "blog", "LinkedIn")]
    row = [ONE[0], "blog", "Tea", "Slowly.", "DE", "Followers only", "Public", "Members only", "Public"]
    assert errors(run(world, sheet(headings, row), "mastodon", "work")) == []
    assert given(world) == [
        {
            "blog": {"visibility": "members"},
            "mastodon": {"language": "de", "visibility": "public"},
            "work": {"language": "de", "visibility": "private"},
        }
    ]


@pytest.mark.parametrize(
    "heading", ["Content warnings", "Trigger warning", "spoiler_text", "Spoiler", "CW", "Mastodon CW"]
)
def test_a_warning_is_read_under_its_other_names(world, heading):
    run(world, sheet([*OWN, heading], [*ONE, "18+"], [*TWO, "No"]))
    assert given(world) == [{"mastodon": {"warning": "18+"}}, {"mastodon": None}]


def test_a_warning_of_no_goes_before_the_rows_but_leaves_the_channels_default(world):
    world.connect("mastodon", "work", options={"warning": "Politics"})
    run(
        world,
        sheet([*OWN, "CW", "CW (work)"], [*ONE, "Food", "no"], [*TWO, "no", ""]),
        "mastodon",
        "work",
    )
    warnings = [[target["options"].get("warning") for target in slot["targets"]] for slot in saved(world)]
    assert warnings == [["Food", "Politics"], [None, "Politics"]]


def test_lang_is_the_language(world):
    run(world, sheet([*OWN, "Lang"], [*ONE, "German"], [*TWO, "no"]))
    assert given(world) == [{"mastodon": {"language": "de"}}, {"mastodon": {"language": "no"}}]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *(("CW", week) for week in ("9", "CW 09", "KW9", "2027-W09", "9/10", "Week 9 (1-7 March)")),
        ("Lang", "Der ganze Text"),
    ],
)
def test_a_short_heading_that_means_something_else_is_not_read(world, heading, cell):
    view = run(world, sheet([*OWN, heading], [*ONE, cell], [*TWO, "-"]))
    assert (view["columns"][heading], given(world)) == (None, [{"mastodon": None}] * 2)


@pytest.mark.parametrize(
    ("heading", "cell"), [("Audience", "Followers only"), ("work visibility", "private")]
)
def test_an_audience_in_a_column_that_is_not_read_keeps_its_row_as_a_draft(world, heading, cell):
    run(world, sheet([*OWN, heading], [*ONE, cell], [*TWO, "Students"]))
    assert [slot["status"] for slot in saved(world)] == ["draft", "scheduled"]


def test_a_formulas_error_is_not_sent_as_a_warning(world):
    [error] = errors(run(world, b"Time,Text,Warning\n2027-03-02 10:00,One,#REF!"))
    assert "Warning: the cell holds the error #REF!" in error


def test_two_columns_for_one_option_are_refused(world):
    with pytest.raises(BadInput, match="Warning and Content warning mean the same"):
        run(world, sheet([*OWN, "Warning", "Content warning"], [*ONE, "A", "B"]))


def test_importing_again_follows_the_column_and_keeps_the_options_without_one(world):
    for warning, options in [("Food", {"warning": "Food"}), ("", None), ("Drink", {"warning": "Drink"})]:
        run(world, sheet([*OWN, "Warning"], [*ONE, warning]))
        assert given(world) == [{"mastodon": options}]
    run(world, sheet([*OWN, "Replies"], [*ONE, "More"]))
    assert (saved(world)[0]["replies"], given(world)) == (["More"], [{"mastodon": {"warning": "Drink"}}])


def test_an_export_imports_with_its_options(world):
    options = {"warning": "", "sensitive": True, "poll": ["a | b", "=1"], "poll_duration": "6h"}
    slot = world.post(targets=[{"channel": "mastodon", "options": options}], at="2027-03-02 10:00")
    exported = b"".join(exports.slots(world.owner))
    slots.delete(world.owner, slot["id"])
    assert errors(run(world, exported.replace(b'"s1-', b'"s9-'))) == []
    assert given(world) == [{"mastodon": options}]
