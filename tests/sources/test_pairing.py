"""Pairing changed rows with their earlier versions, for any plan."""

import random

import pytest

from pressrun.actions.imports.pairing import Version, pair


def plan(chance, rows):
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(400)]
    return {
        row: Version(row + 1, " ".join(chance.sample(words, chance.randint(5, 30)))) for row in range(rows)
    }


def mistyped(chance, text):
    at = chance.randrange(len(text) - 1)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("moved_by", [0, 1])
def test_each_mistyped_row_finds_its_own_earlier_version(seed, moved_by):
    chance = random.Random(seed)
    old = plan(chance, 60)
    new = {row: Version(at + moved_by, mistyped(chance, text)) for row, (at, text) in old.items()}
    pairs = pair(new, old, lambda: None)
    assert {row: (found.earlier, found.sure) for row, found in pairs.items()} == {
        row: (row, not moved_by) for row in old
    }


@pytest.mark.parametrize("seed", range(5))
def test_an_unrelated_row_at_the_same_time_is_never_surely_a_change(seed):
    chance = random.Random(seed)
    pairs = pair(plan(chance, 60), plan(chance, 60), lambda: None)
    assert [found.sure for found in pairs.values()] == [False] * 60
