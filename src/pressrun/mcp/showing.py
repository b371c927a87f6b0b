"""Views cut down to what an assistant needs, since each word of a result takes up its attention."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, TargetView, short_slots
from pressrun.actions.views.previews import SlotPreview
from pressrun.core.jsontypes import Json

MOST = 10  # items of a list
LONGEST = 3000  # characters of a text
BODY = 10_000  # characters of an article's body at a time


def pick(view: Mapping[str, Any], *names: str) -> Json:
    """These fields, without the empty ones. A 0 is kept."""
    found = {name: view.get(name) for name in names}
    return {name: short(value) for name, value in found.items() if value or type(value) is int}


def short(value: Any) -> Any:
    """With each long text in it cut, and saying so."""
    if isinstance(value, str) and len(value) > LONGEST:
        return f"{value[:LONGEST]}… [{len(value) - LONGEST:,} more characters]"
    if isinstance(value, list):
        return [*map(short, value)]
    return {name: short(each) for name, each in value.items()} if isinstance(value, dict) else value


def first(name: str, items: Sequence[object], more: int = 0, most: int = MOST) -> Json:
    """The first few items under that name, and how many are left out."""
    more += max(len(items) - most, 0)
    return {name: items[:most]} | ({f"more_{name}": more} if more else {})


def target_line(target: TargetView) -> Json:
    return pick(target, "slot_id", "title", "channel", "state", "post_at", "url", "error", "amendment")


def slot_line(slot: SlotView) -> Json:
    return {"slot_id": slot["id"]} | pick(
        slot, "title", "status", "summary", "scheduled_at", "note", "labels"
    )


def preview(shown: SlotPreview, *, body_from: int | None = None) -> Json:
    """What each channel gets, and when. Those with a problem come first."""
    slot, posts = shown["slot"], []
    for target in slot["targets"]:
        counts = {name: count for name, count in target["counts"].items() if count is not None}
        posts.append(
            pick(target, "channel", "state", "manual", "text", "replies", "media", "post_at", "reason")
            | pick(target, "options", "url", "held_up", "error", "amendment")
            | pick({"counts": counts, **shown["texts"][target["channel"]]}, "counts", "problems")
        )
    posts.sort(key=lambda post: "problems" not in post)
    data = slot_line(slot) | pick(slot, "version", "created_by", "review")
    if article := slot["article"]:
        data["article"] = pick(article, *(name for name in article if name != "body"))
        if body := article.get("body"):
            data["article"] |= _body(body, body_from)
    most = MOST + any(target["parent"] for target in slot["targets"])
    return data | first("posts", posts, cast(int, slot.get("more", 0)), most) | pick(shown, "notes")


def obstacle(shown: Json) -> str:
    """Advice on what keeps a `preview` from going out, if anything does."""
    if not shown["posts"]:
        return "It has no channel, so it cannot go out. Name some in `targets`; list_channels has them."
    if "problems" in shown["posts"][0]:
        return "It cannot go out until its `problems` are put right, with draft_post."
    return ""


def _body(body: str, start: int | None) -> Json:
    if start is None:
        return {"body_length": len(body)}
    end = start + BODY
    return {"body": body[start:end]} | ({"body_continues_at": end} if end < len(body) else {})


def stored(caller: Caller, id: int, *, body_from: int | None = None, posts_from: int = 0) -> Json:
    data = preview(short_slots.preview(caller, id, MOST, skip=posts_from), body_from=body_from)
    if "more_posts" in data:
        data["posts_continue_at"] = posts_from + MOST
    base = caller.app.settings.base_url
    return data | ({"dashboard": f"{base}/slots/{id}"} if base else {})
