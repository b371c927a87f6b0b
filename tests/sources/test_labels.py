"""Labels in a file. A column of that name may be meant for people, so it never costs a file or a remark."""

import pytest

from pressrun.actions.views import find
from tests.sources.files import as_csv
from tests.sources.importing import ONE, OWN, TWO, errors, run, saved, statuses


@pytest.fixture(autouse=True)
def connected(world):
    world.configure(timezone="UTC")
    world.connect("mastodon")


def imported(world, headings, first, second):
    view = run(world, as_csv([*OWN, *headings], [*ONE, *first], [*TWO, *second]))
    assert errors(view) == []
    return view


@pytest.mark.parametrize("headings", [("Label", "Labels"), ("Label 1", "Label 2")])
def test_labels_may_fill_several_columns(world, headings):
    imported(world, headings, ["Spring; Paid", "Tea"], ["-", ""])
    assert [slot["labels"] for slot in saved(world)] == [["Spring", "Paid", "Tea"], []]
    assert [slot["text"] for slot in find.slots(world.owner, label="tea")["items"]] == ["One"]


@pytest.mark.parametrize("cell", ["A note on this post " * 3, ",".join(map(str, range(21))), "#REF!"])
def test_a_column_that_holds_something_else_is_not_used(world, cell):
    assert imported(world, ["Label"], [cell], ["Tea"])["columns"]["Label"] is None
    assert [slot["labels"] for slot in saved(world)] == [[], []]


def test_a_label_that_says_not_to_publish_makes_a_draft(world):
    imported(world, ["Label"], ["Spring, Do not post"], ["Spring"])
    assert statuses(world) == ["draft", "scheduled"]
