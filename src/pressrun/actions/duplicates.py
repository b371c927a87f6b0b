"""Duplicating a slot: a new draft with its words, media, options and labels, and nothing of its life."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from pressrun.actions import slots
from pressrun.actions.caller import Caller
from pressrun.actions.views import SlotView
from pressrun.core.errors import BadInput, Conflict
from pressrun.core.inputs import ArticleIn, Input, Name, SlotIn, parse
from pressrun.core.jsontypes import Json
from pressrun.media import library
from pressrun.platforms import options
from pressrun.publishing.directory import Directory
from pressrun.store import channels, uploads
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target

_UPLOAD = re.compile(r"\bmedia:([0-9]{1,15})\b")
_OF_ONE_PAGE = ("slug", "canonical_url")
_OF_ONE_BLOG = ("author", "newsletter")


class DuplicateIn(Input):
    workspace: Name | None = Field(None, description="Its name or id. Another takes an owner's key.")
    channels: Annotated[list[Name], Field(max_length=5000)] | None = Field(
        None,
        description="By default, for each of the original's: the channel with its platform and name, "
        "or else the only one with its platform.",
    )
    without_options: bool = Field(
        False, description="Copy to another platform although the original's options do not go with it."
    )


class _Original:
    def __init__(self, caller: Caller, id: int) -> None:
        with caller.look() as change:
            self.slot = caller.find(change, Slot, id)
            family = [target for target in change.family(id) if not target.skipped]
            found = change.load(Channel, [target.channel_id for target in family])
        self.channels = list(found.values())
        self.platforms = {channel.platform for channel in self.channels}
        self._posts = {target: found[target.channel_id] for target in family}
        self._by_channel: dict[tuple[str, str | None], Target] = {}
        for target, channel in self._posts.items():
            self._by_channel[channel.platform, channel.name.casefold()] = target
            self._by_channel.setdefault((channel.platform, None), target)

    def own_for(self, channel: Channel) -> Json:
        """What was written for this channel alone, or else for another on its platform."""
        if channel.platform not in self.platforms:
            return self.only_text()
        target = self._by_channel.get((channel.platform, channel.name.casefold()))
        target = target or self._by_channel[channel.platform, None]
        # The original may owe an option, such as who can read it, to a default that this channel lacks.
        usual = options.defaults(channel.adapter.post_options, channel.options) or {}
        owed = {name: value for name, value in (target.options or {}).items() if usual.get(name) != value}
        own = target.own_to_copy
        return own | {"options": owed | own.get("options", {})} if owed else own

    def only_text(self) -> Json:
        """Where each channel has words of its own and none are shared, those of the first."""
        if self.slot.text or self.slot.article_content:
            return {}
        texts = (text for target in self._posts if (text := (target.own or {}).get("text")))
        return {"text": text} if (text := next(texts, None)) else {}

    def options_said(self, *, of_blog: bool) -> list[str]:
        """Those of its article, or of its other posts. Each channel has a language, so that is no loss."""
        said = (
            f"“{label}: {value}”"
            for target, channel in self._posts.items()
            if channel.adapter.is_blog == of_blog
            for label, value in options.listed(channel.adapter.post_options, target.options or {})
            if label != options.LANGUAGE.label
        )
        return list(dict.fromkeys(said))

    def counterparts(self, change: Change, workspace_id: int) -> list[Channel]:
        """A site publishes its articles itself, so a copy cannot go there."""
        wanted = [channel for channel in self.channels if not channel.adapter.is_site]
        if workspace_id == self.slot.workspace_id:
            return [channel for channel in wanted if not channel.removed]
        directory, names = Directory(change, workspace_id), set()
        namesakes = {(c.platform, c.name.casefold()) for c in directory.load(c.name for c in wanted)}
        for platform in {channel.platform for channel in wanted}:
            if len(found := channels.names(change.connection, workspace_id, [platform], limit=2)) == 1:
                names.add(found[0].name)
        names |= {c.name for c in wanted if (c.platform, c.name.casefold()) in namesakes}
        return sorted(directory.load(names), key=lambda channel: channel.id)


class _Uploads:
    """The original's uploads in the copy's workspace. One that has been deleted since is left out."""

    def __init__(self, caller: Caller, into: Caller) -> None:
        self._caller, self._into = caller, into
        self._ids: dict[int, int | None] = {}

    def _id(self, id: int) -> int | None:
        if id not in self._ids:
            app = self._caller.app
            with app.database.read() as connection:
                upload = uploads.by_id(connection, self._caller.workspace_id, [id]).get(id)
            self._ids[id] = library.copy(app, upload, self._into.workspace_id).id if upload else None
        return self._ids[id]

    def in_media(self, references: Sequence[Json]) -> list[Json]:
        kept = [each for each in references if "id" not in each or self._id(each["id"])]
        return [each | {"id": self._id(each["id"])} if "id" in each else each for each in kept]

    def in_body(self, body: str) -> str:
        from pressrun.core.markdown import findings

        ids = {str(id): self._id(id) for id in findings(body).uploads}
        return _UPLOAD.sub(lambda found: found[0] if found[1] not in ids else _link(ids[found[1]]), body)


def _link(id: int | None) -> str:
    return f"media:{id}" if id else ""


def suggested_channels(caller: Caller, id: int, into: Caller) -> list[str]:
    original = _Original(caller, id)
    with into.look() as change:
        return [channel.name for channel in original.counterparts(change, into.workspace_id)]


def platform_options(caller: Caller, id: int) -> list[str]:
    """The slot's options that a copy on another platform would go without."""
    original = _Original(caller, id)
    return original.options_said(of_blog=True) + original.options_said(of_blog=False)


def duplicate(
    caller: Caller,
    id: int,
    into: Caller,
    names: Sequence[str] | None = None,
    *,
    key: str | None = None,
    new: bool = False,
    without_options: bool = False,
) -> SlotView:
    """`into` is the same person in the copy's workspace. `key` and `new` are those of `slots.create`."""
    original, files = _Original(caller, id), _Uploads(caller, into)
    with into.look() as change:
        if names is None:
            chosen = original.counterparts(change, into.workspace_id)
        else:
            directory = Directory(change, into.workspace_id)
            directory.load(names)
            chosen = [directory[name] for name in names]
    slot, blogs = original.slot, [channel for channel in chosen if channel.adapter.is_blog]
    if not without_options:
        _refuse_losing_options(original, chosen)
    article = _article(original, blogs, files)
    targets = []
    for channel in chosen:
        own = original.own_for(channel)
        media = {"media": files.in_media(own["media"])} if "media" in own else {}
        targets.append({"channel": channel.name, **own, **media})
    body = {
        "article": article,
        "text": slot.text if chosen else original.only_text().get("text", slot.text),
        "replies": slot.replies or [],
        "media": files.in_media(slot.media or ()),
        "targets": targets,
        "labels": slot.labels or [],
        "draft": True,
    }
    return slots.create(into, parse(SlotIn, body), key=key, new=new)


def _refuse_losing_options(original: _Original, chosen: list[Channel]) -> None:
    """Options do not cross platforms, so what was for members or behind a warning would be open to all."""
    lost = {of_blog: original.options_said(of_blog=of_blog) for of_blog in (True, False)}
    for channel in chosen:
        if channel.platform not in original.platforms and (said := lost[channel.adapter.is_blog]):
            raise Conflict(
                f"On {channel.name}, the copy would not have {', '.join(said)}, since options stay on their "
                "platform. If that is what you want, choose to copy without options.",
                "OPTIONS_LOST",
            )


def _article(original: _Original, blogs: list[Channel], files: _Uploads) -> Json | None:
    """With no blog to publish it on, the copy shares the original's address."""
    slot, content = original.slot, original.slot.article_content
    if not (content and slot.blog_slug):
        if blogs:
            raise BadInput(f"channels: {blogs[0].name} is a blog, and this has no article to publish.")
        if not content:
            return None
    if len(blogs) > 1:
        raise BadInput("channels: an article goes to one blog, so choose only one.")
    if blogs and blogs[0].adapter.is_site:
        raise BadInput(f"channels: {blogs[0].name} publishes its articles itself, so a copy cannot go there.")
    left_out = {"url", *_OF_ONE_PAGE}
    article = {n: v for n, v in content.items() if n in ArticleIn.model_fields and n not in left_out}
    if not blogs:
        if not (url := slot.url or content.get("url") or slot.expected_url):
            raise BadInput("channels: choose a blog for the article.")
        article |= {"url": url, "body": ""}
    elif blogs[0].id in [channel.id for channel in original.channels]:
        # Two articles with one title and one body are refused as the same article twice.
        article |= {"channel": blogs[0].name, "title": f"{content['title'][:1990]} (copy)"}
    else:
        article |= {"channel": blogs[0].name} | dict.fromkeys(_OF_ONE_BLOG)
    covers = files.in_media([article["image"]] if article.get("image") else ())
    return article | {"image": next(iter(covers), None), "body": files.in_body(article.get("body", ""))}
