"""Slots, targets and previews as a person reads them."""

from collections.abc import Mapping, Sequence
from typing import Any

from pressrun.actions import workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.resuming import Backlog
from pressrun.actions.targets import Outgoing
from pressrun.actions.views import AMENDMENTS, SlotView, TargetView
from pressrun.actions.views.previews import SlotPreview
from pressrun.cli import output
from pressrun.cli.output import command
from pressrun.cli.times import Times
from pressrun.core.counts import METRICS
from pressrun.core.errors import UNDECIDED, BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.core.plurals import counted
from pressrun.wording import STATES
from pressrun.worker import health

_COLOURS = {"planned": "cyan", "waiting": "yellow", "good": "green", "bad": "red"}  # by tone


def slot(caller: Caller, view: SlotView) -> None:
    if not output.as_json(view):
        times = Times(caller)
        output.say(f"Slot {view['id']}: {view['title']}", bold=True)
        slot_facts(caller, view)
        for each in view["targets"]:
            output.say()
            _target(times, each)
    warn_if_stuck(caller, view["targets"])


def slot_facts(caller: Caller, view: SlotView, *, follow: bool = False) -> None:
    """The slot's own facts. With `follow`, also how to see its targets."""
    times = Times(caller)
    output.fields(
        {
            "Status": _status(view),
            "Time": times.full(view["scheduled_at"]),
            "Article": _expected(times, view),
            "Expires": times.full(view["expires_at"]),
            "Labels": ", ".join(view["labels"]) or None,
            "Note": view["note"],
            "Link cards": "; ".join(card["title"] for card in view["link_cards"]) or None,
            "Next": _next_for_slot(times, view) or (command(f"slot show {view['id']}") if follow else None),
        }
    )


def _expected(times: Times, view: SlotView) -> str | None:
    if not (expected := view["expected"]):
        return None
    when = f"scheduled for {times.full(expected['at'])}" if expected["at"] else "neither live nor scheduled"
    return f"{when} on its blog. The posts wait until it is live."


def counts(caller: Caller, view: SlotView) -> None:
    if not output.as_json(view):
        times = Times(caller)
        live: list[tuple[str, Mapping[str, Any]]] = [
            (each["channel"], each["counts"])
            for each in view["targets"]
            if each["state"] == "published" or each["counted"]
        ]
        output.table(
            ["Channel", *map(str.capitalize, METRICS), "Read"],
            (
                [name, *(_count(read[metric]) for metric in METRICS), times.short(read["read_at"])]
                for name, read in live
            ),
        )


def _count(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"


def target(caller: Caller, view: TargetView) -> None:
    if not output.as_json(view):
        _target(Times(caller), view)
    warn_if_stuck(caller, [view])


def target_table(caller: Caller, views: Sequence[TargetView], empty: str = "") -> None:
    times = Times(caller)
    output.table(
        ["Target", "Slot", times.header(), "Channel", "State", "Title"],
        (
            [t["id"], t["slot_id"], times.short(t["post_at"]), t["channel"], _state(t), t["title"]]
            for t in views
        ),
        empty=empty,
    )


def outgoing(caller: Caller, going: Outgoing) -> None:
    target_table(caller, going["items"])
    if rest := going["count"] - len(going["items"]):
        output.say(f"and {rest:,} more")


def backlog(caller: Caller, going: Backlog) -> None:
    """What resuming sends, and what it does not."""
    if going["count"]:
        outgoing(caller, going)
    if count := going["being_looked_up"]:
        output.say(
            f"Still being looked up: {counted(count, 'post')}. Any that is absent goes out too, "
            "unless it was due before a restore: then it fails, and you can replay it."
        )
    if count := going["missed"]:
        output.warn(
            f"{counted(count, 'post')} became too late to go out, and resuming does not change that. "
            f"To see what to replay: {command('target replay --code MISSED --dry-run')}"
        )


def preview(caller: Caller, seen: SlotPreview, article: dict[str, object] | None = None) -> None:
    """Each channel's text, count and time. `article` is more to say of the parent."""
    times = Times(caller)
    for each in seen["slot"]["targets"]:
        if each["state"] in ("published", "cancelled", "withdrawn"):
            continue
        text = seen["texts"][each["channel"]]
        count = f"{text['length']:,}/{text['limit']:,} characters" if text["limit"] else ""
        facts = ", ".join(filter(None, ["the article" * each["parent"], "manual" * each["manual"], count]))
        output.say(each["channel"] + (f" ({facts})" if facts else ""), bold=True)
        output.fields(
            {
                "When": _when(times, each) or "no time yet",
                **_content(each),
                **(article or {} if each["parent"] else {}),
                "Problem": " ".join(text["problems"]),
            },
            "  ",
        )
        output.say()
    if any("{url}" in text["text"] for text in seen["texts"].values()):
        output.say("{url} becomes the article's address once it is live.")
    for note in seen["notes"]:
        output.say(note)


def refuse_problems(seen: SlotPreview) -> None:
    found = [
        f"{name}: {' '.join(text['problems'])}" for name, text in seen["texts"].items() if text["problems"]
    ]
    if found:
        raise BadInput(" ".join(found), Code.PREFLIGHT_FAILED.value)


def warn_if_paused(caller: Caller) -> None:
    if workspaces.get(caller)["paused"]:
        output.warn(f"The workspace is paused. Nothing goes out until: {command('workspace resume')}")


def warn_if_stuck(caller: Caller, views: Sequence[TargetView]) -> None:
    amended = any(view["correction"] and "corrected" not in view["actions"] for view in views)
    if not (amended or any(view["state"] in ("scheduled", "publishing", "verifying") for view in views)):
        return
    warn_if_paused(caller)
    if not health.live_workers(caller.app):
        output.warn(
            "No worker is running. Nothing goes out until you start `pressrun serve`, "
            "or cron runs `pressrun worker --once`."
        )


def _status(view: SlotView) -> str:
    # "Published" would mislead while a post is left to make by hand, so the summary stands alone then.
    obvious = view["status"] == "published" or view["status"] in view["summary"].lower()
    return view["summary"] if obvious else f"{view['summary']} ({view['status']})"


def _state(view: TargetView) -> str:
    if amendment := view["amendment"]:
        return AMENDMENTS[amendment["kind"]][amendment["by_hand"]].lower()
    words = STATES[view["state"]][0].lower()
    if view["error"] and view["state"] == "failed":
        return f"{words}: {view['error']['code']}"
    if view["expired"] and view["state"] == "manual_action_required":
        return f"{words}, but too late"
    if view["held_up"] and view["state"] != "verifying":
        return f"{words}, held up"
    return words + ", to post by hand" * (view["manual"] and view["state"] == "scheduled")


def _when(times: Times, view: TargetView) -> str:
    if view["state"] in ("cancelled", "withdrawn"):
        return ""
    if view["blocked"]:
        return "once its article is live"
    if view["state"] == "failed":
        return f"was due {times.full(view['post_at'])}"
    return ", ".join(filter(None, [times.full(view["post_at"]), view["reason"]]))


def _attachment(item: Json) -> str:
    name = item.get("url") or f"upload {item['id']}"
    return f"{name} (alt text: {item['alt']})" if item.get("alt") else name


def _content(view: TargetView) -> dict[str, object]:
    replies = {f"Reply {number}": reply for number, reply in enumerate(view["replies"], 1)}
    chosen = {each["label"]: each["value"] for each in view["options_said"]}
    media = ", ".join(map(_attachment, view["media"]))
    return {"Title" if view["parent"] else "Text": view["text"], **replies, "Media": media, **chosen}


def _live_parts(view: TargetView) -> str | None:
    partly = view["live_parts"] and view["state"] not in ("published", "withdrawn") and not view["amendment"]
    return f"{view['live_parts']} of {len(view['replies']) + 1} parts" if partly else None


def _target(times: Times, view: TargetView) -> None:
    heading = f"{view['channel']} (target {view['id']}): {_state(view)}"
    output.say(heading, bold=True, fg=_COLOURS.get(STATES[view["state"]][1]))
    output.fields(
        {
            "When": _when(times, view),
            **_content(view),
            "Correct to": view["correction"]
            and "\n".join([view["correction"]["text"], *view["correction"]["replies"]]),
            "Live so far": _live_parts(view),
            "Link": view["url"],
            "Counts": _known_counts(view["counts"]),
            "Composer": view["composer_url"],
            **{f"Composer, reply {number}": url for number, url in enumerate(view["reply_composer_urls"], 1)},
            "Attempts": view["attempts"] if view["attempts"] > 1 else None,
            "Held up": view["held_up"],
            "Why": view["amendment"] and view["amendment"]["message"],
            "Error": view["error"] and view["error"]["message"],
            "Next": _next_for_target(view),
        },
        "  ",
    )


def _known_counts(read: Mapping[str, Any]) -> str:
    return ", ".join(f"{metric} {read[metric]:,}" for metric in METRICS if read[metric] is not None)


def _next_for_slot(times: Times, view: SlotView) -> str | None:
    id = view["id"]
    if view["status"] in ("draft", "pending_review") and any(each["expired"] for each in view["targets"]):
        return f"{command(f'slot edit {id} --at TIME --expires TIME')}  # it has expired"
    if view["status"] == "draft":
        timed = view["scheduled_at"] and not times.passed(view["scheduled_at"])
        return command(f"slot submit {id}" + ("" if timed else " --at TIME"))
    if view["status"] == "pending_review":
        return f"{command(f'slot approve {id}')}\n{command(f'slot reject {id} --note WHY')}"
    return (
        command(f"slot redraft {id}")
        if view["status"] == "cancelled" and "redraft" in view["actions"]
        else None
    )


def _next_for_target(view: TargetView) -> str | None:
    id = view["id"]
    confirm = command(f"target confirm {id}" + " --url ADDRESS" * view["parent"])
    retry = command(f"target retry {id}")
    if "corrected" in view["actions"]:
        done, leave = command(f"target corrected {id}"), command(f"target leave {id}")
        return f"{done}  # once you have corrected it\n{leave}  # to leave it as it is"
    if "removed" in view["actions"] and view["amendment"] and view["amendment"]["by_hand"]:
        return f"{command(f'target removed {id}')}  # once you have removed it"
    if view["state"] == "manual_action_required":
        return f"{confirm}  # once you have posted it\n{command(f'target cancel {id}')}  # to skip it"
    if view["state"] != "failed" or not view["error"]:
        return None
    if view["expired"]:
        retry = command(f"slot edit {view['slot_id']} --at TIME --expires TIME")
    match view["error"]["code"]:
        case code if code in UNDECIDED:
            return f"{confirm}  # if it is live\n{retry}  # to send it again"
        case Code.INVALID_TOKEN:
            reconnect = command("channel reconnect", view["channel"])
            return f"{reconnect}  # if you have not yet\n{retry}  # if you have"
        case Code.CONTENT_REJECTED | Code.PREFLIGHT_FAILED:
            change = ["--help"] if view["parent"] else ["--text-for", view["channel"], "TEXT"]
            return command(f"slot edit {view['slot_id']}", *change)
    return retry
