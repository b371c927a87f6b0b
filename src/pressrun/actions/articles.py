"""Publishing a Markdown file from this machine: first a plan, then its preview, then the slot."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit
from zoneinfo import ZoneInfo

from pressrun import platforms
from pressrun.actions import media, permissions, workspaces
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView, previews, slot_view
from pressrun.actions.views.previews import SlotPreview
from pressrun.core.errors import BadInput, Conflict, Problem
from pressrun.core.inputs import SlotIn, parse
from pressrun.core.jsontypes import Json
from pressrun.core.likeness import alike
from pressrun.core.templates import slugify
from pressrun.core.time import Instant
from pressrun.core.wallclock import parse_time, show
from pressrun.media import files, library
from pressrun.platforms.blog import Blog
from pressrun.platforms.options import VISIBILITY
from pressrun.publishing import after_restore, saving
from pressrun.publishing.blog_questions import BlogQuestions
from pressrun.publishing.directory import Directory
from pressrun.publishing.saving.content import future_time
from pressrun.store import slots
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot

if TYPE_CHECKING:
    from pressrun.sources.markdown import Document

_FILE = "file:"


class NoTime(BadInput):
    """The plan's time is missing, past or unreadable. Another `at` puts it right."""

    code = "NO_TIME"


@dataclass
class Plan:
    document: Document
    blog: str
    social: list[str]
    at: str | None  # in place of the file's date
    review: bool
    new: bool  # the file holds another article than any that was published from it, or is like it
    source: str  # what its slot is known by
    replaces: str | None = None  # with `new`, the source of a slot that is edited all the same
    why_review: str = ""  # for the log, where nobody asked for one

    @property
    def slug(self) -> str:
        """The one that the file asks for."""
        return slugify(self.document.article["slug"] or self.document.article["title"])


def source_of(path: Path) -> str:
    return _FILE + str(path).encode(errors="backslashreplace").decode()


def blogs_and_social(caller: Caller, names: Iterable[str]) -> tuple[list[str], list[str]]:
    with caller.look() as change:
        directory = Directory(change, caller.workspace_id)
        is_blog = {channel.name: channel.adapter.is_blog for channel in (directory[name] for name in names)}
    return [name for name in is_blog if is_blog[name]], [name for name in is_blog if not is_blog[name]]


def channels_for(
    caller: Caller, path: Path, given: Sequence[str] = (), encoding: str | None = None
) -> tuple[Channel, list[str]]:
    """The blog and the other channels: the given ones, else the file's, else the workspace's defaults."""
    from pressrun.sources import markdown

    caller.require_owner()  # it reads this machine's files
    return _channels(caller, [given, markdown.channels(path, encoding)])


def plan(
    caller: Caller,
    path: Path,
    *,
    channels: Sequence[str] = (),
    at: str | None = None,
    review: bool = False,
    new: bool = False,
    encoding: str | None = None,
) -> Plan:
    from pressrun.sources import markdown

    questions = BlogQuestions(caller.app)
    blog, social = channels_for(caller, path, channels, encoding)
    document = markdown.read(
        path, encoding=encoding, address_of=lambda other: _address(caller, other, blog, questions)
    )
    check_images(caller, document)
    _refuse_stray_options(caller, document)
    if isinstance(blog.adapter, Blog):
        _shorten(document, blog.adapter)
    if document.visibility.casefold() == VISIBILITY.default and not blog.adapter.has_option(VISIBILITY):
        document.visibility = ""  # it does as the file says, and refuses any other audience
    if not document.draft:
        _check_names(document, blog, questions)
    made = Plan(document, blog.name, social, at, review, new, source_of(document.path))
    _refuse_copy_on_blog(caller, made, blog, questions)
    if questions.silent:
        document.notes.append(f"{blog.name} could not be asked now about its posts, authors or newsletters.")
    return made


def _refuse_stray_options(caller: Caller, document: Document) -> None:
    """With --to, a misspelt channel or a wrong indent would send a post without its options."""
    known = {option.name for name in platforms.OFFERED for option in platforms.get(name).post_options}
    names = [name for name in document.channels if document.options.get(name) or name in known]
    try:
        blogs_and_social(caller, names)
    except BadInput as problem:
        advice = "In the front matter, options go under a channel's name, and are indented further."
        raise BadInput(f"{problem.message} {advice}", problem.code) from None


def _channels(caller: Caller, given: list[Sequence[str]]) -> tuple[Channel, list[str]]:
    """The blog and the other channels, each from the first list that has any."""
    choices = [names for names in (*given, workspaces.get(caller)["default_channels"]) if names]
    if not choices:
        raise BadInput(
            "Name the channels: with --to blog,mastodon, with `channels: [blog, mastodon]` in the front "
            "matter, or once with `pressrun workspace set --default-channels blog,mastodon`."
        )
    blogs = next(filter(None, (blogs_and_social(caller, names)[0] for names in choices)), None)
    if not blogs:
        raise BadInput(
            f"None of these channels is a blog: {', '.join(choices[0])}. Name the blog too. "
            "For a site that you deploy yourself, add one with `pressrun channel add site`."
        )
    if len(blogs) > 1:
        raise BadInput(f"An article goes to one blog, not to {' and '.join(blogs)}. Choose one with --to.")
    with caller.look() as change:
        blog = Directory(change, caller.workspace_id)[blogs[0]]
    return blog, blogs_and_social(caller, choices[0])[1]


def _address(caller: Caller, path: Path, blog: Channel, questions: BlogQuestions) -> str | None:
    """Where a file's article is live.

    Either a slot was made from that file, or a slot or a post on the blog has its title and slug, or its
    date has passed and it has an address on its own site. Files with one name are told apart by their words.
    """
    from pressrun.sources import markdown

    with caller.look() as change:
        id = slots.id_from_source(change.connection, caller.workspace_id, source_of(path))
        if id and (url := change.get(Slot, id).url):
            return url
        try:
            other = markdown.identity(path)
        except (BadInput, OSError):
            return None
        linking = slots.ids_linking_to(change.connection, caller.workspace_id, f"/{quote(other.slug)}")
        for slot in change.load(Slot, () if other.has_namesakes else linking).values():
            if (slot.article_content or {})["title"] == other.title and _slug_in(
                slot.url or ""
            ) == other.slug:
                return slot.url
    # Most generators make the slug from the file's name, and so do the tools that move a site to a blog.
    for slug in dict.fromkeys(filter(None, ("" if other.has_namesakes else other.slug, slugify(path.stem)))):
        if url := questions.live_address(blog, slug, other.title):
            return url
    if (copy := questions.copy_of(blog, other.title, other.slug, other.body)) and copy.state == "live":
        return copy.url
    with suppress(BadInput):
        if other.address and parse_time(other.date, ZoneInfo("UTC")) < change.now:
            return other.address
    return None


def _slug_in(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2].removesuffix(".html")


def _shorten(document: Document, blog: Blog) -> None:
    """A site's description has no limit, and is no reason to refuse its article."""
    for field, limit in (("excerpt", blog.longest_excerpt), ("meta_description", blog.longest_description)):
        if len(text := document.article[field]) > limit:
            words = text[:limit].rpartition(" ")[0] or text[: limit - 1]
            document.article[field] = f"{words.rstrip(' .,;:')}…"
            name = field.replace("_", " ")
            document.notes.append(f"The {name} is shortened to fit {limit:,} characters.")


def _check_names(document: Document, blog: Channel, questions: BlogQuestions) -> None:
    """Saving would find the same, but only after the preview was approved and the images uploaded."""
    if refusals := questions.refusals_now(blog, document.article):
        raise BadInput(f"{document.path.name}: {refusals[0]} Change or remove that name in the front matter.")


def preview(caller: Caller, plan: Plan) -> SlotPreview:
    """Saves and uploads nothing. Raises NoTime only if all else is in order."""
    from pressrun.core.markdown import findings

    document = plan.document
    article = document.article
    with caller.look() as change:
        source = earlier_source(caller, change, plan)
    try:
        seen = previews.of_request(caller, _request(plan, _body(plan, article, None), source))
    except Conflict as problem:
        if problem.code not in ("ALREADY_LIVE", "DUPLICATE", "WITHDRAWN"):
            raise
        hint = "give it a `slug:` of its own" if plan.new else "add --new"
        if not (plan.new or source or document.may_number_slug):
            hint += " and change its `slug:`"
        way = " To correct it, add --update." * bool(problem.code == "ALREADY_LIVE" and source)
        message = f"{problem.message}{way} If this is another article, {hint}."
        raise Conflict(message, problem.code) from None
    if at := _time(caller, plan):
        try:
            seen = previews.of_request(caller, _request(plan, _body(plan, article, at), source))
        except BadInput as problem:
            raise NoTime(problem.message, problem.code) from None
    # The document says the same of its body, with the file's own line numbers.
    of_body = findings(article["body"]).notes
    seen["notes"] = document.notes + [note for note in seen["notes"] if note not in of_body]
    if document.draft:
        seen["notes"].append("The file is marked as a draft, so nothing is scheduled.")
    if seen["slot"]["id"] > 0:
        with caller.look() as change:
            old = slot_view(caller, change, caller.find(change, Slot, seen["slot"]["id"]))
        seen["notes"].append(f"This replaces slot {old['id']}, “{old['title']}” ({old['summary'].lower()}).")
    return seen


def publish(caller: Caller, plan: Plan) -> SlotView:
    """Uploads the images and saves the slot, or leaves neither."""
    at = _time(caller, plan)
    with uploading(caller, plan.document) as uploads:
        return _save(caller, plan, _body(plan, plan.document.with_images(uploads.ids), at))


class Uploads:
    """Those of a file's images."""

    def __init__(self, caller: Caller) -> None:
        self.ids: dict[str, int] = {}  # by the image's address as the file writes it
        self._caller = caller
        self._newest = max((upload["id"] for upload in media.search(caller, limit=1)["items"]), default=0)

    def discard(self) -> None:
        """An image that was there before stays."""
        for id in {id for id in self.ids.values() if id > self._newest}:
            with suppress(Problem):
                media.delete(self._caller, id)


@contextmanager
def uploading(caller: Caller, document: Document) -> Iterator[Uploads]:
    """Uploads the document's images, and discards them again after an error."""
    uploads = Uploads(caller)
    try:
        for written, image in document.images.items():
            uploads.ids[written] = media.upload(caller, image.path, name=image.path.name, alt=image.alt)["id"]
        yield uploads
    except BaseException:
        uploads.discard()
        raise


def _save(caller: Caller, plan: Plan, body: SlotIn) -> SlotView:
    with caller.look() as change:
        likely = _request(plan, body, earlier_source(caller, change, plan))
    prepared = saving.prepare(caller.app, permissions.author(caller), [likely])
    with caller.change() as change:
        request = _request(plan, body, earlier_source(caller, change, plan))
        slot = saving.Saver(change, prepared).save(request)
        if slot.source != plan.source:
            slots.forget_source(change.connection, caller.workspace_id, plan.source)
            change.edit(slot, source=plan.source)
        if plan.why_review:
            change.journal.edited(caller.workspace_id, slot.id, plan.why_review)
        if slot.created_at == change.now:
            after_restore.doubt_if_redone(change, slot, _date(plan))
        change.finish()
        return slot_view(caller, change, slot)


def _request(plan: Plan, body: SlotIn, source: str | None) -> saving.Request:
    return saving.Request(
        body,
        source=source,
        may_number_slug=plan.document.may_number_slug,
        copy_check_slug=None if plan.new else plan.slug,
    )


def check_images(caller: Caller, document: Document) -> None:
    """Tries each on a copy as an upload would, and stores none."""
    for written, image in document.images.items():
        try:
            with image.path.open("rb") as file:
                kind = files.type_of(file.read(files.HEAD))
            if kind.startswith("video/"):
                raise BadInput("The file is a video, and an article takes only images.")
            files.check_size(kind, image.path.stat().st_size)
            with library.cache(caller.app).draft() as draft:
                library.make_usable(caller.app, caller.workspace_id, shutil.copyfile(image.path, draft))
        except OSError as error:
            raise BadInput(f"{written} cannot be read: {error.strerror}.") from None
        except BadInput as problem:
            raise type(problem)(f"{written}: {problem.message}") from None


def earlier_source(caller: Caller, change: Change, plan: Plan) -> str | None:
    """Where this article was published from before: this file, or one like it that has been moved."""
    if plan.new:
        return plan.replaces
    if slots.id_from_source(change.connection, caller.workspace_id, plan.source):
        return plan.source
    for source, article in slots.contents_by_source(change.connection, caller.workspace_id, _FILE).items():
        same = article and article["title"] == plan.document.article["title"]
        gone = same and not Path(source.removeprefix(_FILE)).exists()
        if gone and alike(article.get("body", ""), plan.document.article["body"]):
            return source
    return None


def _refuse_copy_on_blog(caller: Caller, plan: Plan, blog: Channel, questions: BlogQuestions) -> None:
    """The worker would find the same, but only when the article is due."""
    article = plan.document.article
    with caller.look() as change:
        if plan.new or earlier_source(caller, change, plan):
            return
        redone = after_restore.times_redone(caller.workspace(change), change.now, _date(plan))
    copy = questions.copy_of(blog, article["title"], plan.slug, article["body"])
    # One that a restore has lost needs its slot again, so that the rest of its posts can go out.
    if copy and not any(start <= copy.date <= end for start, end in redone):
        raise Conflict(
            f"This article is already {copy.state} at {copy.url}. If this is another article, add --new.",
            "ALREADY_LIVE",
        )


def _time(caller: Caller, plan: Plan) -> str | None:
    """A draft needs none, and keeps its date only if that is still to come."""
    document, at = plan.document, plan.at or plan.document.date
    if not at and not document.draft:
        raise NoTime(f"{document.path.name} has no date.")
    if at and at.lower() != "queue":
        with caller.look() as change:
            zone, now = caller.workspace(change).zone, change.now
        try:
            future_time(at, zone, now)
        except BadInput as problem:
            if problem.code != "PAST_TIME":
                raise NoTime(problem.message, problem.code) from None
            if document.draft and not plan.at:
                return None
            whose = "That time" if plan.at else f"The date of {document.path.name}"
            raise NoTime(f"{whose}, {show(parse_time(at, zone), zone)}, has passed.", problem.code) from None
    return at or None


def _date(plan: Plan) -> Instant:
    """The file's own date, roughly, or 0 if it has none."""
    try:
        return parse_time(plan.document.date or "", ZoneInfo("UTC"))
    except BadInput:
        return 0


def _body(plan: Plan, article: Json, at: str | None) -> SlotIn:
    document = plan.document
    shown_to = {VISIBILITY.name: document.visibility} if document.visibility else {}
    for_blog = shown_to | document.target(plan.blog).get("options", {})
    blog = [{"channel": plan.blog, "options": for_blog}] if for_blog else []
    fields = {
        "article": {"channel": plan.blog, **article},
        "targets": [*blog, *map(document.target, plan.social)],
        "scheduled_at": at,
        "expires_at": document.expires or None,
        "review": plan.review,
        "draft": document.draft,
        "labels": document.labels,
    }
    return parse(SlotIn, fields)
