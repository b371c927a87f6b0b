"""Correcting an article from the Markdown file that it was published from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pressrun.actions import articles, corrections, site_files
from pressrun.actions.caller import Caller
from pressrun.actions.corrections import CorrectionIn
from pressrun.actions.views.corrections import CorrectionView
from pressrun.core.errors import NotFound
from pressrun.core.inputs import parse
from pressrun.core.jsontypes import Json
from pressrun.core.likeness import alike
from pressrun.core.machines import IN_FLIGHT
from pressrun.publishing.corrections.pending import NOT_CORRECTED
from pressrun.store import articles as stored_articles
from pressrun.store import slots
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot

if TYPE_CHECKING:
    from pressrun.sources.markdown import Document

# Shows the preview, and returns what to confirm it with, or None to leave it at that.
Asking = Callable[[CorrectionView], corrections.ConsentIn | None]


def update(
    caller: Caller,
    path: Path,
    ask: Asking,
    *,
    channels: Sequence[str] = (),
    review: bool = False,
    encoding: str | None = None,
) -> CorrectionView | None:
    """None if nothing of the file's slot has gone out, so that publishing it again is all it takes."""
    caller.require_owner()  # it reads this machine's files
    with caller.look() as change:
        if id := slots.id_from_source(
            change.connection, caller.workspace_id, articles.source_of(path.resolve())
        ):
            channels = [
                change.get(Channel, each.channel_id).name for each in change.family(id) if each.parent
            ]
    blog, _ = articles.channels_for(caller, path, channels, encoding)
    if blog.adapter.is_site:
        document = site_files.read(caller, path, blog, encoding)
        document.images = {}  # the page has its own cover
        with caller.look() as change:
            id = _on_site(change, blog, document)
    else:
        plan = articles.plan(caller, path, channels=channels, new=True, encoding=encoding)
        document, plan.new = plan.document, False
        with caller.look() as change:
            id = _on_blog(caller, change, blog, plan)
    with caller.look() as change:
        if id is None:
            raise NotFound(
                f"{path.name} was not published to {blog.name} from here, so there is nothing to update."
            )
        slot, family = caller.find(change, Slot, id), change.family(id)
        if not any(target.out or target.state in IN_FLIGHT for target in family):
            return None
        names = {change.get(Channel, target.channel_id).name.casefold() for target in family}

    with articles.uploading(caller, document) as uploads:
        article = document.article if blog.adapter.is_site else document.with_images(uploads.ids)
        targets = [document.target(name) for name in document.channels if name.casefold() in names]
        fields = {
            "article": _correctable(article, blog),
            "targets": [each for each in targets if each.keys() - {"channel"}],
            "review": review,
        }
        seen = corrections.correct(caller, slot.id, parse(CorrectionIn, fields))
        seen["notes"] += document.notes
        if document.visibility and not blog.adapter.is_site:
            seen["notes"].append(
                f"The visibility of a live article is changed in {blog.adapter.label}, not from here."
            )
        if not (consent := ask(seen)):
            uploads.discard()
            return seen
        body = parse(CorrectionIn, fields | consent.model_dump() | {"confirm": True})
        return corrections.correct(caller, slot.id, body)


def _correctable(article: Json, blog: Channel) -> Json:
    if blog.adapter.is_site:
        return {name: value for name, value in article.items() if name in ("title", "excerpt", "tags")}
    return {name: value for name, value in article.items() if name not in NOT_CORRECTED}


def _on_site(change: Change, site: Channel, document: Document) -> int | None:
    """The slot with the file's address, or else the one from this file."""
    ids = stored_articles.slot_ids_at(change.connection, site.workspace_id, [document.article["url"]])
    on_site = (id for id in ids if any(t.channel_id == site.id for t in change.family(id)))
    return max(on_site, default=None) or site_files.File(site, document).slot_id(change)


def _on_blog(caller: Caller, change: Change, blog: Channel, plan: articles.Plan) -> int | None:
    """The slot from this file, or from one with its slug and most of its words, as in another checkout."""
    if source := articles.earlier_source(caller, change, plan):
        return slots.id_from_source(change.connection, caller.workspace_id, source)
    id = slots.id_with_slug(change.connection, f"{blog.id}/{plan.slug}")
    stored = (id and change.get(Slot, id).article_content) or {}
    return id if alike(stored.get("body", ""), plan.document.article["body"]) else None
