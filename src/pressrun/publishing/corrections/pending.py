"""A target's correction, from when it is confirmed until the post says what it should."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from typing_extensions import TypedDict, Unpack

from pressrun.core.doubt import Doubt
from pressrun.core.jsontypes import Json
from pressrun.core.machines import APPROVED, IN_FLIGHT
from pressrun.core.templates import URL
from pressrun.publishing import amendments, doubts, events, texts
from pressrun.publishing.names import name_of
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target

NOT_CORRECTED = ("slug", "newsletter")  # they count only as the article is published


class Version(TypedDict):
    parts: list[str]
    article: Json | None  # only a parent has one


class Pending(TypedDict, total=False):
    """`Target.correction`, which holds whichever of these apply."""

    wanted: Version | None  # what the post should become
    key: str | None  # tells this correction from the next
    article: Json | None  # for a parent, the article that the blog has, while the slot holds another
    tried: list[Version]  # they may be live, because they were sent and then replaced before a reply came


def live_count(target: Target) -> int:
    """A part that a person confirmed is live without being among the target's `parts`."""
    return len(target.replies or ()) + 1 if target.state == "published" else len(target.parts)


def wanted_of(target: Target) -> Version | None:
    return _stored(target).get("wanted")


def _present(change: Change, target: Target) -> Version:
    article = change.get(Slot, target.slot_id).article_content if target.parent else None
    article = _stored(target).get("article", article)
    return {"parts": [target.text, *(target.replies or ())], "article": article}


def held(change: Change, target: Target) -> list[Version]:
    """What its network holds as far as is known, and then what else it may hold."""
    versions = [_present(change, target), *_stored(target).get("tried", ())]
    if wanted := wanted_of(target):
        work = amendments.work_of(change, target, "correct")
        if work and (work.claim or work.first_attempt_at) and wanted not in versions:
            versions.append(wanted)
    return versions


def changed_fields(versions: list[Version], wanted: Version) -> list[str]:
    """The article's fields that have to be written, whichever of the versions is live."""
    new = wanted["article"] or {}
    olds = [version["article"] or {} for version in versions]
    names = dict.fromkeys(
        name for article in (new, *olds) for name in article if name not in ("title", *NOT_CORRECTED)
    )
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
    key = _stored(target)["key"] if is_repeat else secrets.token_hex(16)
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
        if not stale_parts(target, [_present(change, target)], wanted):
            why = f"It may still have earlier words, from a call that got no answer. {why}"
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
    old = target.part_text
    texts.refresh(change, slot, target, channel, texts.article_url(change, slot))
    if has_new_files or target.part_text != old or (target.parent and article != slot.article_content):
        doubts.content_changed(change, target, article)


def unsent_changed(change: Change, target: Target, article: Json | None = None) -> None:
    """After any change but a correction. One that is still open must not bring the earlier words back."""
    doubts.content_changed(change, target, _stored(target).get("article", article))
    if not (wanted := wanted_of(target)):
        return
    if live := len(target.parts):
        parts = [*wanted["parts"][:live], *_present(change, target)["parts"][live:]]
        _store(change, target, wanted={"parts": parts, "article": None})
    else:
        _store(change, target, article=None)
        end(change, target)


def went_out(change: Change, target: Target, number: int, doubt: Doubt, says: Sequence[str]) -> None:
    """A part that had this doubt is live, with one of the texts that it `says`, or else of the doubt's.

    It shows the first of them. If it has been given other words since, they become a correction.
    """
    slot, present = change.get(Slot, target.slot_id), _present(change, target)
    channel, article = change.get(Channel, target.channel_id), doubt.article
    sent = says or doubts.sent_texts(slot, channel, doubt)
    is_withdrawing = amendments.kind_of(target) == "withdraw"
    if not (number or is_withdrawing):
        doubts.warn_of_old_extras(change, target, doubt)
    if target.parent:
        sent = [article["title"]] if article and not channel.adapter.is_site else []
    elif slot.article_content:
        sent = [text for text in sent if URL not in text]  # no share goes before it has its link
    versions = [_with_part(present, number, text, article) for text in sent]
    if versions in ([], [present]):
        return
    wanted = wanted_of(target) or present
    _show(change, target, versions[0])
    if is_withdrawing:
        return
    as_it_is = _with_part(wanted, number, sent[0], article)
    if not target.parent and all(texts.differ_only_in_tags(text, wanted["parts"][number]) for text in sent):
        wanted = as_it_is
    elif slot.status not in APPROVED and wanted != as_it_is:
        wanted, name = as_it_is, name_of(change, target)
        message = f"{name} went out with earlier words. It keeps them, since the new ones are not approved."
        change.journal.notify(slot.workspace_id, "warning", message, slot.id)
    ask(change, target, [*held(change, target), *versions[1:]], wanted)


def part_is_corrected(change: Change, target: Target, number: int, sent: Version) -> None:
    """The network holds this part of `sent`, and so no longer that of any version before it."""
    words = sent["parts"][number], sent["article"]
    _show(change, target, _with_part(_present(change, target), number, *words))
    others = [_with_part(each, number, *words) for each in _stored(target).get("tried", ())]
    _store(change, target, tried=[] if target.parent else others)
    if target.parent or not stale_parts(target, [_present(change, target), *others], sent):
        events.happened(change, "target.corrected", target)


def done_by_hand(change: Change, target: Target) -> None:
    wanted = wanted_of(target)
    assert wanted
    count, own = live_count(target), _present(change, target)["parts"]
    parts = wanted["parts"] if target.state == "published" else wanted["parts"][:count] + own[count:]
    _show(change, target, {"parts": parts, "article": wanted["article"]})
    end(change, target)
    events.happened(change, "target.corrected", target)


def remember_article(change: Change, parent: Target) -> None:
    """Before an edit that is only for the social posts, so that a later correction can send it too."""
    _store(change, parent, article=_present(change, parent)["article"])


def end(change: Change, target: Target) -> None:
    """The post stays as it is now. If its blog has another article than its slot, that is remembered."""
    amendments.end(change, target)
    _store(change, target, wanted=None, key=None, tried=[])
    if _present(change, target)["article"] == change.get(Slot, target.slot_id).article_content:
        _store(change, target, article=None)
    if work := amendments.work_of(change, target, "correct"):
        change.edit(work, first_attempt_at=None, progress=None)


def _with_part(version: Version, number: int, text: str, article: Json | None) -> Version:
    parts = version["parts"]
    return {"parts": [*parts[:number], text, *parts[number + 1 :]], "article": article}


def _show(change: Change, target: Target, version: Version) -> None:
    """The target takes the words that its network has."""
    change.edit(target, text=version["parts"][0], replies=version["parts"][1:] or None)
    _store(change, target, article=version["article"])
    if target.parent and (id := change.get(Slot, target.slot_id).article_id):
        change.edit(change.get(Article, id), title=target.text)


def _stored(target: Target) -> Pending:
    return cast(Pending, target.correction or {})


def _store(change: Change, target: Target, **facts: Unpack[Pending]) -> None:
    """An empty value removes its key."""
    merged = _stored(target) | facts
    change.edit(target, correction={name: value for name, value in merged.items() if value} or None)
