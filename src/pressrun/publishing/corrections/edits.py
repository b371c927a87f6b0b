"""An edit is what a correction changes, as JSON. Whatever it does not name stays as it is by then.

It has the new values of the `slot`'s fields and of the `article`'s, and what is given for one channel
alone, as `own` by the channel's id.
"""

from dataclasses import replace

from pressrun.core.errors import BadInput
from pressrun.core.inputs import ArticleIn, ContentIn
from pressrun.core.jsontypes import Json
from pressrun.platforms.blog import Blog
from pressrun.publishing.directory import Directory
from pressrun.publishing.saving import content
from pressrun.publishing.saving.copies import Copies
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target

_FIXED = {
    "channel": "the article stays on its blog",
    "url": "the address stays, so that every link keeps working",
    "slug": "the address stays, so that every link keeps working",
    "newsletter": "a correction mails nobody",
}


def is_empty(edit: Json) -> bool:
    return not any(edit.values())


def applied(slot: Slot, edit: Json) -> Json:
    """The slot's fields that the edit changes, with their new values."""
    fields = dict(edit["slot"])
    if edit["article"]:
        merged = (slot.article_content or {}) | edit["article"]
        fields["article_content"] = {"title": ""} | {name: value for name, value in merged.items() if value}
    return content.differing(slot, fields)


def own_of(target: Target, edit: Json) -> Json | None:
    own: Json | None = edit["own"].get(str(target.channel_id), target.own)
    return own


def read(change: Change, slot: Slot, body: ContentIn) -> Json:
    given, family = body.model_fields_set, change.family(slot.id)
    blog = change.get(Channel, family[0].channel_id) if family and family[0].parent else None
    return {
        "slot": content.differing(slot, content.words_of(body, given)),
        "article": _article(slot, body.article, blog) if "article" in given else {},
        "own": _own(Directory(change, slot.workspace_id), body, family),
    }


def _article(slot: Slot, article: ArticleIn | None, blog: Channel | None) -> Json:
    if (article is None) != (slot.article_content is None):
        raise BadInput("article: a correction can neither add an article nor remove one.")
    if not article or not (stored := slot.article_content):
        return {}
    sent = content.sent_of(article) | {"channel": article.channel, "url": article.url}
    present = stored | {"channel": blog and blog.name, "url": slot.url or stored.get("url")}
    for name, why in _FIXED.items():
        if (value := sent.pop(name, None)) and value.casefold() != (present.get(name) or "").casefold():
            raise BadInput(f"article.{name}: {why}. Leave this out.")
    changes = {name: value or None for name, value in sent.items() if (value or None) != stored.get(name)}
    if "title" in changes and not changes["title"]:
        raise BadInput("article.title: the article needs a title.")
    if not (blog and isinstance(blog.adapter, Blog)) and (others := changes.keys() - content.FOR_SHARING):
        raise BadInput(f"article.{min(others)}: this article is published elsewhere, so correct it there.")
    return changes


def _own(directory: Directory, body: ContentIn, family: list[Target]) -> Json:
    """A channel that is left out stays, and so does any field that is left out of a channel."""
    directory.load(target.channel for target in body.targets)
    present, changes = {target.channel_id: target for target in family}, dict[str, Json | None]()
    for named in body.targets:
        channel = directory[named.channel]
        if not (target := present.get(channel.id)):
            raise BadInput(f"targets: this has no post on {channel.name}, and a correction adds none.")
        kept = {
            name: value for name, value in (target.own or {}).items() if name not in named.model_fields_set
        }
        own = kept | (content.own_of(named, channel, target.own_options) or {}) or None
        if own != target.own:
            changes[str(channel.id)] = own
    return changes


def with_uploads(slot: Slot, edit: Json, copies: Copies) -> Json:
    """With an upload for each file that the edit adds by address, which could be swapped after review."""
    from pressrun.sources.markdown.markup import web_images

    article = dict(edit["article"])
    body, old_body = article.get("body") or "", (slot.article_content or {}).get("body", "")
    if not (body and set(web_images(body)) - set(web_images(old_body))):
        article.pop("body", None)
    blank = replace(slot, url=None, media=edit["slot"].get("media"), article_content=article)
    fields, own = copies.in_slot(blank, [], {}, {int(id): own for id, own in edit["own"].items()})
    return {
        "slot": edit["slot"] | ({"media": fields["media"]} if fields["media"] else {}),
        "article": edit["article"] | fields["article_content"],
        "own": {str(id): each for id, each in own.items()},
    }


def new_files(slot: Slot, edit: Json) -> list[Json]:
    """The references of the files that the edit names, apart from those that the article's body had."""
    from pressrun.core.markdown import findings

    article, in_body = edit["article"], set[int]()
    if "media:" in (article.get("body") or ""):
        old_body = (slot.article_content or {}).get("body", "")
        in_body = set(findings(article["body"]).uploads) - set(findings(old_body).uploads)
    return [
        *filter(None, [article.get("image")]),
        *({"id": id} for id in sorted(in_body)),
        *(item for each in (edit["slot"], *edit["own"].values()) if each for item in each.get("media") or ()),
    ]
