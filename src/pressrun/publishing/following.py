"""Letting the posts that wait follow a change to their article, which is published elsewhere.

Only `move_published` sends posts on their way. After the other steps a later one may still call for review,
so end them with `Lifecycle.release_all`.
"""

from collections.abc import Iterable
from dataclasses import replace

from pressrun.core.errors import Code
from pressrun.core.jsontypes import Json
from pressrun.core.machines import APPROVED, ENDED, UNSTARTED
from pressrun.core.templates import address_key
from pressrun.core.time import Instant
from pressrun.publishing import doubts, texts, withdrawing
from pressrun.publishing.corrections import pending
from pressrun.publishing.lifecycle import Lifecycle, has_expired
from pressrun.store import articles
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target, Workspace

_NAMES = {"url": "address", "image": "picture"}


def is_open(change: Change, slot: Slot) -> bool:
    """Whether one of its posts may yet go out. A cancelled slot can be redrafted."""
    has_unsent = any(target.state not in ENDED for target in change.family(slot.id))
    return bool(slot.article_content) and not slot.deleted and (has_unsent or slot.status == "cancelled")


def is_being_sent(change: Change, slots: Iterable[Slot]) -> bool:
    return any(target.state == "publishing" for slot in slots for target in change.family(slot.id))


def other_open_slots(change: Change, slot: Slot, url: str) -> list[Slot]:
    """Those that have yet to share the article at this address, and do not publish it themselves."""
    ids = set(articles.slot_ids_at(change.connection, slot.workspace_id, [url])) - {slot.id}
    others = change.load(Slot, sorted(ids)).values()
    return [other for other in others if is_open(change, other) and not other.blog_slug]


def move_article(change: Change, article: Article, url: str) -> None:
    """It stays the same article, so what has shared it still counts under the new address."""
    if not articles.id_at(change.connection, article.workspace_id, url):
        change.edit(article, url=url, address=address_key(url))
        change.edit(article, link="usable", seen_live=False, checked_at=None)


def move_published(change: Change, slot: Slot, url: str) -> bool:
    """The slot's own article has another address on its blog. False if it cannot follow right now."""
    parent = change.family(slot.id)[0]
    if not (slot.url and slot.article_id) or withdrawing.is_asked(parent):
        return False
    slots = [slot, *other_open_slots(change, slot, slot.url)]
    if is_being_sent(change, slots):
        return False
    move_article(change, change.get(Article, slot.article_id), url)
    change.edit(parent, url=url)
    change.replace_live_post(parent, 0, replace(parent.parts[0], url=url))
    for each in slots:
        revise(change, each, {"url": url})
        Lifecycle(change).release_all(each)
    return True


def revise(change: Change, slot: Slot, fields: Json) -> None:
    """Give the article these fields, or this `url`. What a reviewer has approved is never changed unseen."""
    if not fields:
        return
    doubts.before_edit(change, slot, change.family(slot.id))
    merged = (slot.article_content or {}) | {name: value for name, value in fields.items() if name != "url"}
    content = {name: value for name, value in merged.items() if value}
    change.edit(slot, url=fields.get("url") or slot.url, article_content=content)
    articles.attach(change, slot)
    life, is_altered = Lifecycle(change), False
    for target in change.family(slot.id):
        if target.state not in (*ENDED, "verifying") and _rewrite(change, slot, target, fields):
            pending.unsent_changed(change, target)
            is_altered = True
        if "url" in fields and _lost_its_link(target) and not has_expired(slot, change.now):
            life.unschedule(target, "its article has another address")
    note(change, slot, f"The article's {' and '.join(_NAMES.get(name, name) for name in fields)} changed")
    if is_altered and (slot.review or change.get(Workspace, slot.workspace_id).review_required):
        require_review(change, slot)


def _rewrite(change: Change, slot: Slot, target: Target, fields: Json) -> bool:
    """True if the post now looks different."""
    channel = change.get(Channel, target.channel_id)
    media = channel.adapter.media
    return (
        texts.refresh(change, slot, target, channel, texts.article_url(change, slot))
        or bool(media.card and fields.keys() - {"tags"})
        or bool(media.required and "image" in fields)
    )


def require_review(change: Change, slot: Slot) -> None:
    """Nothing more of the slot goes out until someone has approved it as it is now."""
    life = Lifecycle(change)
    if slot.status in APPROVED:
        for target in filter(_waits, change.family(slot.id)):
            life.unschedule(target, "its article changed")
        life.send_to_review(slot)
    else:
        change.edit(slot, review=True, approved_at=None)


def move_to(change: Change, slot: Slot, at: Instant) -> None:
    """Posts with times of their own keep them."""
    life = Lifecycle(change)
    change.edit(slot, scheduled_at=at)
    for target in filter(_waits, change.family(slot.id)):
        if target.state == "scheduled":
            life.unschedule(target, "its article has another time")


def expect(change: Change, slot: Slot, url: str, at: Instant | None) -> None:
    """Hold its posts until `go_live`. The blog will probably publish the article at this address and time."""
    change.edit(slot, expected_url=url, expected_at=at)
    move_to(change, slot, slot.scheduled_at or change.now)


def go_live(change: Change, slot: Slot, url: str) -> None:
    """Let its posts go, except on the channels where the article has been shared meanwhile."""
    life = Lifecycle(change)
    others = set(articles.slot_ids_at(change.connection, slot.workspace_id, [url])) - {slot.id}
    earlier = [t for id in others for t in change.family(id) if t.out or t.state != "cancelled"]
    # Once it has had an address, whatever shared that address knew of this slot.
    taken = set() if slot.url else {target.channel_id for target in earlier}
    change.edit(slot, url=slot.url or url, expected_url=None, expected_at=None)
    articles.attach(change, slot)
    note(change, slot, "The article is live")
    for target in filter(_waits, change.family(slot.id)):
        if target.channel_id in taken:
            life.cancel(target, "the article has another post on this channel")
            change.edit(target, skipped=True)
        else:
            texts.refresh(change, slot, target, change.get(Channel, target.channel_id), slot.url or url)


def stop(change: Change, slot: Slot, why: str) -> Json | None:
    """Cancel the posts that wait, and tell a person. Returns what `resume` needs, if there were any."""
    life, status, family = Lifecycle(change), slot.status, change.family(slot.id)
    unsent = [
        target
        for target in family
        if _waits(target) or _lost_its_link(target) or (target.state == "verifying" and not target.parts)
    ]
    if not unsent:
        return None
    for target in unsent:
        life.cancel(target, why)
    if status not in APPROVED:
        change.move(slot, "cancelled", why)
    title = (slot.article_content or {}).get("title")
    message = f"The posts that waited for “{title}” were cancelled, because {why}."
    change.journal.notify(slot.workspace_id, "cancelled", message, slot.id)
    change.edit(slot, version=slot.version + 1)
    return {"targets": [target.id for target in unsent], "status": status, "version": slot.version}


def resume(change: Change, slot: Slot, stopped: Json) -> None:
    """Undo `stop`, unless a person has turned to the slot since."""
    if slot.version != stopped["version"] or slot.deleted or slot.status == "withdrawn":
        return
    life, why = Lifecycle(change), "its article is back"
    revived = [
        target
        for target in change.family(slot.id)
        if target.id in stopped["targets"]
        and target.state == "cancelled"
        and not (target.skipped or change.get(Channel, target.channel_id).removed)
    ]
    for target in revived:
        life.unschedule(target, why)
    if revived and slot.status == "cancelled":
        change.move(slot, "draft", why)
        if stopped["status"] == "pending_review":
            life.submit(slot)
        elif stopped["status"] in APPROVED:
            if slot.review:  # the database lets no such slot past review
                change.move(slot, "pending_review", why)
            change.move(slot, "scheduled", "its approval stands" if slot.review else why)
    change.edit(slot, version=slot.version + 1)


def note(change: Change, slot: Slot, message: str) -> None:
    """Log a change. The new version refuses an edit or an approval by someone who has not seen it."""
    change.journal.edited(slot.workspace_id, slot.id, message)
    change.edit(slot, version=slot.version + 1)


def is_same_address(one: str | None, other: str | None) -> bool:
    return address_key(one or "") == address_key(other or "")


def _waits(target: Target) -> bool:
    """A thread that has begun goes on."""
    return target.state in UNSTARTED and not target.parts


def _lost_its_link(target: Target) -> bool:
    return target.state == "failed" and target.error_code == Code.ARTICLE_GONE
