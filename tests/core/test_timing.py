from bisect import insort
from datetime import time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressrun.core import timing
from pressrun.core.errors import BadInput
from pressrun.core.rules import parse_rules
from pressrun.core.time import (
    DAY,
    HOUR,
    MINUTE,
    WEEK,
    format_duration,
    from_iso,
    parse_duration,
    to_datetime,
    to_iso,
)
from pressrun.core.wallclock import parse_time, parse_zone, show

BERLIN = ZoneInfo("Europe/Berlin")
START = from_iso("2027-03-20T00:00:00Z")


def most_in_a_window(times, window):
    return max(sum(start <= at < start + window for at in times) for start in times)


@given(st.lists(st.integers(0, 30 * 24), min_size=1, max_size=25), st.integers(1, 4))
def test_an_opening_is_the_first_hour_that_keeps_every_week_under_the_cap(hours, cap):
    taken = []
    for wanted in (hour * HOUR for hour in hours):
        at = timing.opening(wanted, taken, cap, WEEK)
        assert at >= wanted
        assert most_in_a_window([*taken, at], WEEK) <= cap
        for earlier in {wanted, at - 1, *(other + WEEK for other in taken)}:
            if wanted <= earlier < at:
                assert most_in_a_window([*taken, earlier], WEEK) > cap
        insort(taken, at)


@given(st.lists(st.integers(0, 14 * 24 * 60), min_size=1, max_size=15))
def test_all_rules_hold_together_across_a_clock_change(minutes):
    rules = parse_rules({"weekly_cap": 3, "min_gap": "5h", "quiet_hours": "22:00-07:00"})
    timeline, taken = timing.Timeline(rules, BERLIN, []), []
    for wanted in (START + minute * MINUTE for minute in minutes):
        at, _ = timeline.first_free(wanted)
        assert at == timing.Timeline(rules, BERLIN, taken).first_free(wanted)[0]
        timeline.take(at)
        insort(taken, at)
    assert most_in_a_window(taken, WEEK) <= 3
    assert most_in_a_window(taken, 5 * HOUR) == 1
    assert all(7 <= to_datetime(at, BERLIN).hour < 22 for at in taken)


@pytest.mark.parametrize(
    ("hours", "at", "expected"),
    [
        ("22:00-07:00", "2027-03-27T22:30:00Z", "2027-03-28T05:00:00Z"),
        ("22:00-07:00", "2027-03-27T06:00:00Z", "2027-03-27T06:00:00Z"),
        ("12:00 to 14:00", "2027-03-27T11:00:00Z", "2027-03-27T13:00:00Z"),
        ("01:00-02:30", "2027-03-28T00:30:00Z", "2027-03-28T01:30:00Z"),  # 02:30 is skipped
        ("01:00-02:30", "2027-10-31T01:10:00Z", "2027-10-31T01:30:00Z"),  # 02:10 for the second time
    ],
)
def test_a_time_in_quiet_hours_moves_to_their_end(hours, at, expected):
    quiet = parse_rules({"quiet_hours": hours}).quiet_hours
    assert to_iso(timing.after_quiet(from_iso(at), quiet, BERLIN)) == expected


def test_an_offset_is_elapsed_time_and_next_day_is_wall_clock_time():
    live = from_iso("2027-03-28T00:30:00Z")
    assert to_iso(timing.release_time(2 * HOUR, live, BERLIN)) == "2027-03-28T02:30:00Z"
    assert to_iso(timing.release_time(time(8), live - DAY, BERLIN)) == "2027-03-28T06:00:00Z"


@pytest.mark.parametrize(
    "written", ["2027-06-30 14:55", "2027/6/30 14:55:00", "2027-06-30t09:25:00z", "2027-06-30T11:25+02:00"]
)
def test_spellings_of_one_time_agree(written):
    zone = parse_zone("asia/kolkata")
    assert to_iso(parse_time(written, zone)) == "2027-06-30T09:25:00Z"
    assert show(parse_time(written, zone), zone) == "Wed 2027-06-30 14:55 Asia/Kolkata"


@pytest.mark.parametrize(
    ("written", "zone", "cause"),
    [
        ("2027-03-28 02:30", BERLIN, "clocks go forward"),
        ("2027-10-31 02:30", BERLIN, "happens twice"),
        ("2027-02-30 10:00", BERLIN, "does not exist"),
        ("03/04/2027 10:00", BERLIN, "not a time"),
        ("9999-12-31 23:59", BERLIN, "out of range"),
        ("2027-03-01 10:00", None, "pressrun workspace set --timezone"),
    ],
)
def test_a_bad_time_names_its_cause(written, zone, cause):
    with pytest.raises(BadInput, match=cause):
        parse_time(written, zone)


@given(st.integers(0, 366 * DAY))
def test_a_duration_reads_back_as_written(duration):
    assert parse_duration(format_duration(duration)) == duration


@pytest.mark.parametrize(
    "setting",
    [
        {"release": "tomorrow"},
        {"release": "next day 25:00"},
        {"min_gap": "5"},
        {"quiet_hours": "22:00"},
        {"posting_times": ["someday 09:00"]},
        {"retry": ["-1m"]},
        {"timeout": "0s"},
        {"max_late": "400d"},
    ],
)
def test_a_bad_rule_names_its_setting(setting):
    with pytest.raises(BadInput, match=f"^{next(iter(setting))}: "):
        parse_rules(setting)
