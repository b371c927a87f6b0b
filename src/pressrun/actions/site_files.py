"""Sharing the Markdown files of one's own site, once it serves their pages.

The site's CI may offer every file after each deploy. So a file is left alone unless it holds a new article,
or changes one that still waits. A slot's source tells which: it names the file by its place in the site,
which is the same in every checkout, and ends with a digest of what the file asked for.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

from pressrun.actions import slots
from pressrun.actions.articles import Plan, check_images
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, slot_view
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.permalinks import NeedsDate
from pressrun.core.time import DAY, WEEK, Instant, to_iso
from pressrun.core.wallclock import parse_time
from pressrun.publishing import withdrawing
from pressrun.publishing.following import is_same_address
from pressrun.publishing.lifecycle import has_expired
from pressrun.publishing.saving import sites
from pressrun.sources import served
from pressrun.store import slots as stored
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot

if TYPE_CHECKING:
    from pressrun.sources.markdown import Document

NEW_FOR = WEEK  # after its date
# The codes of refusals that only say that there is nothing to do for a file.
NOTHING_TO_DO = ("LEFT_ALONE", "ALREADY_SHARED")

_COMPARED = 10  # of the latest slots that share a page of the site
_NO_DATE = "It has no date, so it may be old. Give it one, or say when with --at."


class LeftAlone(Conflict):
    code = "LEFT_ALONE"


class Repair(NamedTuple):
    """What a file's slot needs, where saving the file again would undo a person's edits."""

    found: str
    question: str
    run: Callable[[], SlotView]


def files_in(paths: Sequence[Path]) -> list[Path]:
    """A bundle's folder stands for its `index.md`, and any other for each Markdown file below it."""
    from pressrun.sources.markdown.generators import ARTICLES, site_of

    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        inside = sorted(each for each in path.iterdir() if each.is_dir() or each.suffix in ARTICLES)
        indexes = [each for each in inside if each.name.startswith("index.") and each.is_file()]
        if indexes and site_of(indexes[0].resolve()).generator.addresses.has_bundles:
            found += indexes
        else:
            found += files_in([each for each in inside if not (each.name[0] == "." or each.is_symlink())])
    return found


def read(caller: Caller, path: Path, site: Channel, encoding: str | None = None) -> Document:
    from pressrun.sources import markdown

    caller.require_owner()  # it reads this machine's files
    return markdown.read_page(path, site.url, site.options["permalink"], encoding)


class File:
    """One of a site's files, and the slots that it and the others have made."""

    def __init__(self, site: Channel, document: Document) -> None:
        from pressrun.sources.markdown.generators import site_of

        self.url: str = document.article["url"]
        self.title: str = document.article["title"]
        self._workspace_id, self._start = site.workspace_id, f"site:{site.id}:"
        self._home = site_of(document.path).home
        self._name = (
            document.path.relative_to(self._home).as_posix().encode(errors="backslashreplace").decode()
        )

    def source(self, digest: str) -> str:
        return f"{self._start}{self._name}#{digest}"

    def slot_id(self, change: Change) -> int | None:
        """The newest from a file of this name."""
        known = stored.ids_by_source(change.connection, self._workspace_id, self.source(""))
        return next((id for source, id in known.items() if self._name_in(source) == self._name), None)

    def slots_of_missing_files(self, change: Change) -> list[Slot]:
        """The newest comes first."""
        known = stored.ids_by_source(change.connection, self._workspace_id, self._start)
        ids = [id for source, id in known.items() if not (self._home / self._name_in(source)).exists()]
        found = change.load(Slot, ids)
        return [found[id] for id in ids]

    def has_address_of(self, slot: Slot) -> bool:
        return is_same_address((slot.article_content or {}).get("url"), self.url)

    def is_like(self, slot: Slot) -> bool:
        return self.has_address_of(slot) or bool(self.title and self.title == _title(slot))

    def _name_in(self, source: str) -> str:
        return source.removeprefix(self._start).rpartition("#")[0]


def plan(
    caller: Caller,
    path: Path,
    site: Channel,
    social: list[str],
    *,
    at: str | None = None,
    review: bool = False,
    new: bool = False,
    encoding: str | None = None,
) -> Plan | Repair:
    """A plan is for `articles.preview` and `articles.publish`."""
    if path.name.startswith("_index."):
        raise LeftAlone("It lists a section's articles, and is none itself.")
    try:
        document = read(caller, path, site, encoding)
    except NeedsDate as problem:
        raise (problem if at else LeftAlone(_NO_DATE)) from None
    file = File(site, document)
    source = file.source(_digest(document, social, at, review))
    with caller.look() as change:
        zone, now = caller.workspace(change).zone or ZoneInfo("UTC"), change.now
        date = _date(document, zone)
        # A date with no hour is the start of its day, so the day on which the site was connected counts.
        is_archive = bool(date and date < site.account["since"] - DAY)
        earlier, doubt = (None, "") if new else _earlier(change, file, date, is_archive=is_archive)
        if earlier is None and document.draft:
            raise LeftAlone("It is a draft.")
        if not (earlier and _is_settled(earlier)):
            sites.refuse_shared(change, site.workspace_id, file.url, apart_from=earlier.id if earlier else 0)
    if earlier and _is_settled(earlier):
        return _for_settled(caller, file, earlier, source)
    if document.expires and parse_time(document.expires, zone) < now:
        raise LeftAlone("It has expired.")
    if not (date or at or document.draft):
        raise LeftAlone(_NO_DATE)
    is_old = is_archive or bool(date and date < now - NEW_FOR)
    if is_old and (earlier.status == "failed" if earlier else is_archive):
        way = f"retry slot {earlier.id}." if earlier else f"pressrun share {file.url}"
        raise LeftAlone(f"It is an old article. To share it anyway: {way}")
    if earlier and earlier.source == source:
        return _for_unchanged(caller, earlier, now)
    if is_old and not (earlier or new):  # such as a draft that kept the date on which it was begun
        doubt = doubt or "is dated over a week ago"
    if date and not (earlier or new or doubt):
        doubt = _if_shared_before(caller, site, file, date)

    try:
        check_images(caller, document)
    except BadInput as problem:
        document.notes.append(f"The cover is left to the page. {problem.message}")
        document.article["image"], document.images, document.cover = None, {}, ""
    when = at or (to_iso(date) if date and date > now else "now")
    replaces = earlier.source if earlier else None
    made = Plan(document, site.name, social, when, review or bool(doubt), True, source, replaces)
    if doubt:
        made.why_review = f"The file {doubt}, so it waits for review."
        document.notes.append(made.why_review)
    return made


def _digest(document: Document, social: Sequence[str], at: str | None, review: bool) -> str:
    article = document.article | ({"image": document.cover} if document.cover else {})
    asked = article, document.date, document.expires, document.draft, document.channels, social, at, review
    more = "".join(ascii(each) for each in (document.options, document.labels) if each)
    return hashlib.sha256((ascii(asked) + more).encode()).hexdigest()[:16]


def _date(document: Document, zone: ZoneInfo) -> Instant | None:
    try:
        return parse_time(document.date, zone) if document.date else None
    except BadInput:
        if document.draft:
            return None
        raise


def _title(slot: Slot) -> str:
    return str((slot.article_content or {}).get("title", ""))


def _is_settled(slot: Slot) -> bool:
    """Whether its file can no longer change what it says."""
    return bool(slot.live_at or slot.deleted or slot.status == "cancelled")


def _earlier(
    change: Change, file: File, date: Instant | None, *, is_archive: bool
) -> tuple[Slot | None, str]:
    """The slot that has the file's article. Where a person has to tell, there is none, but the reason why."""
    id = file.slot_id(change)
    missing = [] if id or is_archive else file.slots_of_missing_files(change)

    def is_no_later_than(slot: Slot) -> bool:
        return not date or date <= max(slot.created_at, slot.live_at or 0) or date == slot.scheduled_at

    if slot := change.get(Slot, id) if id else next(filter(file.is_like, missing), None):
        if not _is_settled(slot) or file.has_address_of(slot) or is_no_later_than(slot):
            return slot, ""
        return None, f"may be slot {slot.id} with a new address and date"
    slot = next(filter(is_no_later_than, missing), None)
    return None, f"may be slot {slot.id} under a new name and title" if slot and date else ""


def _if_shared_before(caller: Caller, site: Channel, file: File, date: Instant) -> str:
    """A feed or a person may have shared it under an earlier address. Their slots name no file."""
    with caller.look() as change:
        ids = stored.ids_sharing(change.connection, site.workspace_id, f"{site.url}/", date, _COMPARED)
        shared = change.load(Slot, ids).values()
    for slot in shared:
        if file.is_like(slot) or not _is_served(caller, slot.url or "", ""):
            return f"may be slot {slot.id} under a new address"
    return ""


def _for_unchanged(caller: Caller, slot: Slot, now: Instant) -> Repair:
    if slot.status != "failed" or has_expired(slot, now):
        raise LeftAlone(f"Slot {slot.id} has it, and nothing in its front matter has changed.")
    found = f"Slot {slot.id} has it, and gave up waiting."
    return Repair(found, "Wait for it again?", lambda: slots.retry(caller, slot.id))


def _for_settled(caller: Caller, file: File, slot: Slot, source: str) -> Repair:
    """Nothing is shared again, but the posts that wait follow a live article to its new address."""
    if not slot.live_at and slot.deleted:
        raise LeftAlone(f"Slot {slot.id} had it, and was deleted. To share it after all, add --new.")
    if not slot.live_at:
        raise LeftAlone(f"Slot {slot.id} has it, and was cancelled.")
    settled = f"Slot {slot.id} has it, and it is not shared again."
    if file.has_address_of(slot):
        raise LeftAlone(settled)
    with caller.look() as change:
        parent = change.family(slot.id)[0]
        is_withdrawn = parent.state == "withdrawn" or withdrawing.is_asked(parent)
    may_move = not (slot.deleted or is_withdrawn) and _is_served(caller, file.url, file.title)
    if not may_move or _is_served(caller, slot.url or "", _title(slot)):
        raise LeftAlone(f"{settled} If this is another article, add --new.")

    def move() -> SlotView:
        with caller.change() as change:
            present = change.get(Slot, slot.id)
            sites.move(change, present, file.url)
            stored.forget_source(change.connection, caller.workspace_id, source)
            change.edit(present, source=source)
            change.finish()
            return slot_view(caller, change, present)

    return Repair(f"{settled} It has moved to {file.url}", "Link there from now on?", move)


def _is_served(caller: Caller, url: str, title: str) -> bool:
    trusted = caller.app.trusted_origins(caller.workspace_id)
    try:
        caller.app.online(lambda http: served.article(http, trusted, url, title))
    except served.NotServed:
        return False
    return True
