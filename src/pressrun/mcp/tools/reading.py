"""The tools that look things up."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from pydantic import Field

from pressrun import platforms
from pressrun.actions import proposals, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.views import answers, attention, find, results, short_slots
from pressrun.core.inputs import Id, Input, Word
from pressrun.core.jsontypes import Json
from pressrun.core.machines import Status
from pressrun.core.results import TOTALS, Totals
from pressrun.core.time import to_iso
from pressrun.faces.periods import parse_period
from pressrun.mcp import showing
from pressrun.mcp.showing import MOST, pick
from pressrun.mcp.tool import Answer

MOST_CHANNELS = 50


class Paged(Input):
    cursor: Word | None = Field(None, description="The next_cursor of the result before.")


class ChannelsIn(Paged):
    containing: Word = Field("", description="A part of the name.")


class FindIn(Paged):
    containing: Word = Field("", description="Words, or their beginnings. A result has them all.")
    status: Status | None = None
    label: Word | None = None
    channel: Word | None = None
    first_day: Word | None = Field(None, description="Such as 2027-03-01, or an age such as 7d.")
    last_day: Word | None = None


class ShowIn(Input):
    slot_id: Id
    body_from: int = Field(0, ge=0, description="For the rest of a long article: its body_continues_at.")
    posts_from: int = Field(0, ge=0, le=10**6, description="For more channels: its posts_continue_at.")


class ResultsIn(Paged):
    first_day: Word | None = Field(None, description="Such as 2027-03-01, or an age such as 7d.")
    last_day: Word | None = None


def _about_slot(*names: str) -> Callable[[Any], Json]:
    return lambda item: {"slot_id": item["id"]} | pick(item, "title", *names)


def _proposal(item: Any) -> Json:
    return pick(item, "slot_id", "title", "created_by", "note")


def _feed_problem(item: Any) -> Json:
    return pick(item._asdict(), "title", "why")


# For each kind of need: its name in the result, and how to show one.
_NEEDS: dict[str, tuple[str, Callable[[Any], Json]]] = {
    "review": ("to_review", _about_slot("submitted_by", "scheduled_at")),
    "corrections": ("corrections_to_review", _proposal),
    "sent_back": ("sent_back", _about_slot("note")),
    "corrections_sent_back": ("corrections_sent_back", _proposal),
    "manual": ("to_post_by_hand", showing.target_line),
    "amendments": ("to_correct_or_remove_by_hand", showing.target_line),
    "uncertain": ("may_be_live", showing.target_line),
    "failed": ("failed", showing.target_line),
    "blocked": ("waiting_for_a_failed_article", _about_slot("posts")),
    "reconnect": ("channels_to_reconnect", lambda item: pick(item, "name", "why")),
    "failing_feeds": ("failing_feeds", _feed_problem),
    "held_entries": ("held_back_feed_entries", _feed_problem),
    "low_credit": ("low_credit", lambda left: {"credits_left": left}),
}


def what_needs_me(caller: Caller, given: Input) -> Answer:
    """What waits for a person in this workspace (reviews, rejected drafts, failures, posts to make by hand),
    and what goes out next. Also the workspace's time zone, the time, and your role."""
    found, needs = attention.needs(caller.app, [caller]), {}
    for kind, (name, show) in _NEEDS.items():
        if (some := cast(Mapping[str, Any], found)[kind])["count"]:
            needs[name] = {"count": some["count"], "first": [show(item) for _, item in some["items"]]}
    data = {
        "workspace": pick(workspaces.get(caller), "name", "timezone", "review_required", "paused"),
        "now": to_iso(caller.app.clock.now()),
        "role": caller.role,
        "needs": needs | pick(found, "worker"),
        "coming": [*map(showing.target_line, attention.coming(caller, attention.SHOWN))],
    }
    advice = "Retrying, confirming, reconnecting and reviewing corrections are for a person in the dashboard."
    return Answer(data, advice if needs.keys() - {"to_review", "sent_back"} else "")


def list_channels(caller: Caller, given: ChannelsIn) -> Answer:
    """The blogs and social accounts that can be posted to, by the names that other tools take."""
    page = find.channels(caller, containing=given.containing, cursor=given.cursor, limit=MOST_CHANNELS)
    channels = [
        pick(channel, "name", "platform", "blog", "flagged", "paused", "weekly_cap", "used_this_week")
        | pick(
            {"manual": channel["mode"] == "manual", "has_queue": bool(channel["posting_times"])},
            "manual",
            "has_queue",
        )
        for channel in page["items"]
    ]
    takes = {
        name: {option.name: option.takes for option in declared}
        for name in sorted({channel["platform"] for channel in page["items"]})
        if (declared := platforms.get(name).post_options)
    }
    return Answer(
        {"channels": channels} | pick({"post_options": takes}, "post_options") | pick(page, "next_cursor")
    )


def find_posts(caller: Caller, given: FindIn) -> Answer:
    """Find drafts, scheduled and published content, latest first."""
    page = short_slots.search(
        caller,
        MOST,
        q=given.containing,
        **given.model_dump(include={"status", "label", "channel", "cursor"}),
        **parse_period(caller, given.first_day, given.last_day),
        limit=MOST,
    )
    slots = [
        showing.slot_line(slot)
        | showing.first("channels", [target["channel"] for target in slot["targets"]], slot["more"])
        for slot in page["items"]
    ]
    return Answer({"slots": slots} | pick(page, "next_cursor"))


def show_post(caller: Caller, given: ShowIn) -> Answer:
    """One slot: its article and version, and on each channel the text, time, state, live address, counts
    and problems. Also the corrections of it that wait for review or were sent back, and what
    clients answered, newest first."""
    data = showing.stored(caller, given.slot_id, body_from=given.body_from, posts_from=given.posts_from)
    proposed = [each for each in proposals.of_slot(caller, given.slot_id) if each["status"] != "draft"]
    listed = [pick(each, "status", "created_by", "note") for each in proposed]
    said = [pick(each, "author", "comment", "outdated") for each in answers.of_slot(caller, given.slot_id)]
    data |= showing.first("corrections", listed) if listed else {}
    return Answer(data | (showing.first("client_answers", said[::-1], most=5) if said else {}))


def get_results(caller: Caller, given: ResultsIn) -> Answer:
    """What the posts of a period achieved, by default in the last 30 days: the totals, and the best channels
    and articles with their search clicks. A figure that is missing is unknown, not 0."""
    period = parse_period(caller, given.first_day, given.last_day)
    view = results.of_period(caller, **period, cursor=given.cursor, limit=MOST, most_channels=MOST)
    channels = [pick(each, "channel", "not_counted") | _totals(each["totals"]) for each in view["channels"]]
    articles = [pick(each, "title", "url", "search") | _totals(each["totals"]) for each in view["articles"]]
    labels = [pick(each, "label") | _totals(each["totals"]) for each in view["labels"][:MOST]]
    return Answer(
        pick(view, "first_day", "last_day", "timezone", "summed_at")
        | {"totals": _totals(view["totals"])}
        | showing.first("channels", channels, view["channel_count"] - len(channels))
        | {"articles": articles}
        | pick({"labels": labels}, "labels")
        | pick(view, "next_cursor")
    )


def _totals(totals: Totals) -> Json:
    known = pick(totals, "posts", *TOTALS)
    left_out = {name: posts for name, posts in totals["unknown"].items() if posts and name in known}
    return known | ({"posts_left_out_of": left_out} if left_out else {})
