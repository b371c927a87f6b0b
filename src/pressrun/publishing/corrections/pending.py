"""A target's correction, from when it is confirmed until the post says what it should.

`Target.correction` holds whichever of these apply:

- `wanted`: the version that the post should become, and `key`, which tells this correction from the next.
- `article`: for a parent, the article that the blog has, while the slot holds another.
- `tried`: versions that may be live, because they were sent and then replaced before a reply came.
- `doubted`: the number, text and article of a part that may have gone out before it was rewritten here.
  Its `resent` are the texts and articles with which the part has been sent since.
"""

import secrets
from dataclasses import replace
from typing import Any

from typing_extensions import TypedDict

from pressrun.core.jsontypes import Json
from pressrun.core.machines import IN_FLIGHT
from pressrun.publishing import amendments, doubts, events, texts
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target


class Version(TypedDict):
    parts: list[str]
    article: Json | None  # only a parent has one


def live_count(target: Target) -> int:
    """A part that a person confirmed is live without being among the target's `parts`."""
    return len(target.replies or ()) + 1 if target.state == "published" else len(target.parts)


def wanted_of(target: Target) -> Version | None:
    wanted: Version | None = (target.correction or {}).get("wanted")
    return wanted


def _present(change: Change, target: Target) -> Version:
    article = change.get(Slot, target.slot_id).article_content if target.parent else None
    article = (target.correction or {}).get("article", article)
    return {"parts": [target.text, *(target.replies or ())], "article": article}


def held(change: Change, target: Target) -> list[Version]:
    """What its network holds as far as is known, and then what else it may hold."""
    versions = [_present(change, target), *(target.correction or {}).get("tried", ())]
    if wanted := wanted_of(target):
        work = amendments.work_of(change, target, "correct")
        if work and (work.claim or work.first_attempt_at) and wanted not in versions:
            versions.append(wanted)
    return versions


def changed_fields(versions: list[Version], wanted: Version) -> list[str]:
    """The article's fields that have to be written, whichever of the versions is live."""
    new = wanted["article"] or {}
    olds = [version["article"] or {} for version in versions]
    names = dict.fromkeys(name for article in (new, *olds) for name in article if name != "title")
    title = ["title"] if any(version["parts"] != wanted["parts"] for version in versions) else []
    return title + [name for name in names if any(old.get(name) != new.get(name) for old in olds)]


def stale_parts(target: Target, versions: list[Version], wanted: Version) -> list[int]:
    """The numbers of the live parts that have to change. A published thread may also lack some."""
    count = live_count(target)
    if target.parent:
        return [0] if count and changed_fields(versions, wanted) else []
    if target.state == "published":
        count = max(count, len(wanted["parts"]))
    return [
        number
        for number in range(count)
        if any(
            version["parts"][number : number + 1] != wanted["parts"][number : number + 1]
            for version in versions
        )
    ]


def problem(change: Change, target: Target, wanted: Version, stale: list[int]) -> str | None:
    """Why a person has to do it."""
    channel, ids = change.get(Channel, target.channel_id), [part.id for part in target.parts]
    if why := amendments.channel_problem(channel):
        return why
    if target.state == "published" and len(wanted["parts"]) != live_count(target):
        return "A correction neither adds a reply to what is live nor removes one."
    for number in stale:
        # A part that a person confirmed has no id, or stands under that of the part before it.
        if number >= len(ids) or ids.index(ids[number]) != number:
            return "A person confirmed this post, so Pressrun does not know which one it is."
        live = amendments.live(change, target, target.parts[number], number)
        if why := channel.adapter.correction_problem(live, channel.account, change.now):
            return why
    return None


def ask(change: Change, target: Target, versions: list[Version], wanted: Version) -> None:
    """Have the post become `wanted`. `versions` are what it `held` before its slot changed."""
    is_repeat = wanted == wanted_of(target)
    key = target.correction["key"] if target.correction and is_repeat else secrets.token_hex(16)
    _store(change, target, wanted=wanted, key=key, article=versions[0]["article"], tried=versions[1:])
    if is_repeat and target.amendment:
        is_futile = problem(change, target, wanted, stale_parts(target, versions, wanted))
        if is_futile or not target.amendment["by_hand"]:
            return
    work = amendments.start(change, target, "correct")
    if work.doubt and not is_repeat:
        change.edit(work, doubt=replace(work.doubt, edited=True))
    if target.state not in IN_FLIGHT:
        go_on(change, target)
    elif target.planned_at:
        change.edit(work, due_at=min(target.planned_at, change.now) - 1)  # ahead of its next part or attempt


def go_on(change: Change, target: Target) -> int | None:
    """The part that a worker corrects next. If there is none, it is over or left to a person.

    The target is not in flight. If it was, it may have come back unsent.
    """
    wanted = wanted_of(target)
    assert wanted
    if target.state != "published":
        rewrite_unsent(change, target, _present(change, target)["article"])
    if not (stale := stale_parts(target, held(change, target), wanted)):
        _store(change, target, article=wanted["article"] if target.state == "published" else None)
        end(change, target)
    elif why := problem(change, target, wanted, stale):
        part = target.parts[stale[0]] if stale[0] < len(target.parts) else None
        amendments.hand_over(change, target, "correct", why, part.url if part else None)
    else:
        return stale[0]
    return None


def rewrite_unsent(
    change: Change, target: Target, article: Json | None, *, has_new_files: bool = False
) -> None:
    """Give the parts that are not live the slot's present words. `article` is what a parent had so far."""
    slot, channel = change.get(Slot, target.slot_id), change.get(Channel, target.channel_id)
    doubted = {"part": len(target.parts), "text": target.part_text, "article": article}
    texts.refresh(change, slot, target, channel, texts.article_url(change, slot))
    has_changed = target.part_text != doubted["text"] or (target.parent and article != slot.article_content)
    if has_changed or has_new_files:
        doubts.content_changed(change, target)
    if has_changed and target.work.doubt and "doubted" not in (target.correction or {}):
        _store(change, target, doubted=doubted)


def before_call(change: Change, target: Target) -> None:
    """If this call's reply is lost too, a post that is found may have its words or the doubted ones."""
    if doubted := (target.correction or {}).get("doubted"):
        sent = [target.part_text, _present(change, target)["article"]]
        others = [each for each in doubted.get("resent", ()) if each != sent]
        _store(change, target, doubted=doubted | {"resent": [*others, sent]})


def sent_afresh(change: Change, target: Target) -> None:
    """The part that was in doubt has gone out now, so with its corrected words."""
    _store(change, target, doubted=None)


def went_out(change: Change, target: Target) -> None:
    """A part is live. If it was in doubt and not `sent_afresh`, it may have earlier words."""
    if not (doubted := (target.correction or {}).get("doubted")):
        return
    wanted = wanted_of(target) or _present(change, target)
    _store(change, target, doubted=None, article=doubted["article"])
    _set_part(change, target, doubted["part"], doubted["text"])
    versions, number = held(change, target), doubted["part"]
    parts = versions[0]["parts"]
    for text, article in doubted.get("resent", ()):
        versions.append({"parts": [*parts[:number], text, *parts[number + 1 :]], "article": article})
    ask(change, target, versions, wanted)


def part_is_corrected(change: Change, target: Target, number: int, sent: Version) -> None:
    """The network holds this part of `sent`, and so no longer that of any version before it."""
    text, tried = sent["parts"][number], (target.correction or {}).get("tried", ())
    _set_part(change, target, number, text)
    others: list[Version] = [
        {"article": each["article"], "parts": [*each["parts"][:number], text, *each["parts"][number + 1 :]]}
        for each in tried
    ]
    _store(change, target, article=sent["article"], tried=[] if target.parent else others)
    _rename_article(change, target)
    if target.parent or not stale_parts(target, [_present(change, target), *others], sent):
        events.happened(change, "target.corrected", target)


def done_by_hand(change: Change, target: Target) -> None:
    wanted = wanted_of(target)
    assert wanted
    count, own = live_count(target), _present(change, target)["parts"]
    parts = wanted["parts"] if target.state == "published" else wanted["parts"][:count] + own[count:]
    change.edit(target, text=parts[0], replies=parts[1:] or None)
    _rename_article(change, target)
    _store(change, target, article=wanted["article"])
    end(change, target)
    events.happened(change, "target.corrected", target)


def remember_article(change: Change, parent: Target) -> None:
    """Before an edit that is only for the social posts, so that a later correction can send it too."""
    _store(change, parent, article=_present(change, parent)["article"])


def end(change: Change, target: Target) -> None:
    """The post stays as it is now. If its blog has another article than its slot, that is remembered."""
    amendments.end(change, target)
    _store(change, target, wanted=None, key=None, tried=None)
    if _present(change, target)["article"] == change.get(Slot, target.slot_id).article_content:
        _store(change, target, article=None)
    if work := amendments.work_of(change, target, "correct"):
        change.edit(work, first_attempt_at=None, progress=None)


def _rename_article(change: Change, target: Target) -> None:
    if target.parent and (id := change.get(Slot, target.slot_id).article_id):
        change.edit(change.get(Article, id), title=target.text)


def _set_part(change: Change, target: Target, number: int, text: str) -> None:
    parts = [target.text, *(target.replies or ())]
    parts[number] = text
    change.edit(target, text=parts[0], replies=parts[1:] or None)


def _store(change: Change, target: Target, **facts: Any) -> None:
    """An empty value removes its key."""
    merged = (target.correction or {}) | facts
    change.edit(target, correction={name: value for name, value in merged.items() if value} or None)
