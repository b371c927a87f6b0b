"""What an edit means for each of a slot's targets, and doing it."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from pressrun.core.errors import BadInput, Code, Conflict
from pressrun.core.jsontypes import Json
from pressrun.core.machines import IN_FLIGHT
from pressrun.core.settings import Settings
from pressrun.platforms.blog import Blog
from pressrun.publishing import amendments, doubts, following, preflight, texts, withdrawing
from pressrun.publishing.corrections import edits, pending
from pressrun.publishing.corrections.blogs import OnBlog
from pressrun.publishing.corrections.pending import Version
from pressrun.publishing.saving.checking import Sizes
from pressrun.publishing.saving.content import FOR_SHARING
from pressrun.publishing.saving.wanted import Author, Wanted
from pressrun.store import articles
from pressrun.store.change import Change
from pressrun.store.records import Article, Channel, Slot, Target

Action: TypeAlias = Literal[
    "correct",  # it is live, and Pressrun changes it
    "by_hand",  # it is live, and a person has to change it
    "after_sending",  # it is in flight, and is dealt with once it has settled
    "rewrite",  # it changes only here, since Pressrun has not sent it
    "rename",  # it stands for a page on one's own site, which Pressrun does not change
    "none",
]


@dataclass
class Step:
    target: Target
    channel: Channel
    new: Target  # a copy, with the `own` and the words that it should have
    held: list[Version]
    wanted: Version
    old_files: list[Json]
    files: list[Json]  # a post that is or may be out keeps its old ones all the same
    action: Action = "none"
    why: str | None = None  # a person has to do it
    fields: set[str] = field(default_factory=set)  # those of the blog's that are written

    @property
    def is_out(self) -> bool:
        return self.target.state in IN_FLIGHT or bool(pending.live_count(self.target))


def concerns(target: Target) -> bool:
    """A correction leaves alone what is withdrawn, or is being withdrawn."""
    return target.state != "withdrawn" and amendments.kind_of(target) != "withdraw"


class Steps:
    """This only reads, until `take`."""

    def __init__(self, change: Change, slot: Slot, edit: Json, author: Author, on_blog: OnBlog) -> None:
        self._change, self._slot, self._edit, self._on_blog = change, slot, edit, on_blog
        self._changes = edits.applied(slot, edit)
        self._new = replace(slot, **self._changes)
        self._url = texts.article_url(change, slot)
        self.new_files = edits.new_files(slot, edit)
        preflight.uploads(change, slot.workspace_id, self.new_files)

        family = change.family(slot.id)
        change.load(Channel, [target.channel_id for target in family])
        change.load_work([(target.id, "correct") for target in family if target.correction])
        sizes, sized = Sizes(), Wanted(author, slot, self._new, self._changes, None)
        self.all: list[Step] = []
        for target in filter(concerns, family):
            self.all.append(step := self._step(target))
            sizes.count(sized, step.new)

    @property
    def change_anything(self) -> bool:
        """Going back to what is live counts too, since that ends the correction that is under way."""
        return bool(self._changes) or any(
            step.action != "none" or edits.own_of(step.target, self._edit) != step.target.own
            for step in self.all
        )

    @property
    def overwritten(self) -> list[str]:
        """The fields that someone has changed on the blog, and that this changes too."""
        fields = self.all[0].fields if self.all and self.all[0].action == "correct" else ()
        return [name for name in self._on_blog.changes if name in fields]

    def _step(self, target: Target) -> Step:
        change, new = self._change, copy(target)
        channel, held = change.get(Channel, target.channel_id), pending.held(change, target)
        new.own = edits.own_of(target, self._edit)
        parts = texts.render(self._new, new, channel, self._url)
        for number, live in enumerate(held[0]["parts"][: min(pending.live_count(target), len(parts))]):
            if texts.differ_only_in_tags(live, parts[number]):
                parts[number] = live
        new.text, new.replies = parts[0], parts[1:] or None
        wanted: Version = {"parts": parts, "article": self._new.article_content if target.parent else None}
        files = texts.media_of(self._slot, target, channel), texts.media_of(self._new, new, channel)
        step = Step(target, channel, new, held, wanted, *files)
        if step.is_out and step.files != step.old_files:
            new.own = (new.own or {}) | {"media": step.old_files}
        if step.is_out and new.options != target.options:
            raise Conflict(
                f"{channel.name}: this post is live, and a correction keeps its options.", "ALREADY_LIVE"
            )
        _refuse_shortened_thread(step)
        self._decide(step)
        return step

    def _decide(self, step: Step) -> None:
        target, adapter = step.target, step.channel.adapter
        differs = step.held[0] != step.wanted
        has_more = step.files != step.old_files or step.new.options != target.options
        if adapter.is_site:
            step.action = "rename" if target.text != step.new.text else "none"
        elif target.state in IN_FLIGHT:
            step.action = "after_sending" if differs else "none"
        elif stale := pending.stale_parts(target, step.held, step.wanted):
            step.why = pending.problem(self._change, target, step.wanted, stale)
            if target.parent and isinstance(adapter, Blog):
                step.why = step.why or self._on_blog.problem
                step.fields = adapter.fields_for(pending.changed_fields(step.held, step.wanted))
            step.action = "by_hand" if step.why else "correct"
        elif target.state != "published" and (differs or (has_more and not step.is_out)):
            step.action = "rewrite"

    def refuse_problems(self, settings: Settings) -> None:
        """Raises the first reason why a network would refuse its new version."""
        for step in self.all:
            is_sent = step.is_out or step.target.state != "cancelled"
            if (
                is_sent
                and step.action not in ("none", "by_hand")
                and (found := self._problems(step, settings))
            ):
                raise BadInput(f"{step.channel.name}: {' '.join(found)}", Code.PREFLIGHT_FAILED.value)

    def _problems(self, step: Step, settings: Settings) -> list[str]:
        slot = self._new
        if step.is_out and not step.target.parent:
            return preflight.text_problems(
                step.channel, step.wanted["parts"], bool(step.old_files), step.new.options
            )
        if step.is_out and slot.article_content and "image" not in self._edit["article"]:
            # The blog has the cover, so its upload here may be gone.
            slot = replace(slot, article_content=slot.article_content | {"image": None})
        parts = texts.render(slot, step.new, step.channel, self._url, final=True)
        return preflight.problems(self._change, settings, slot, step.new, parts)

    def other_slots(self) -> dict[Slot, Json]:
        """Those that have yet to share this slot's own article, each with the fields that it took from it."""
        change, slot = self._change, self._slot
        new = {name: value for name, value in self._edit["article"].items() if name in FOR_SHARING}
        if not (new and slot.url and slot.article_content and change.family(slot.id)[0].parent):
            return {}
        ids = set(articles.slot_ids_at(change.connection, slot.workspace_id, [slot.url])) - {slot.id}
        change.load_families(ids)
        found = {}
        for other in change.load(Slot, sorted(ids)).values():
            theirs, is_resting = (
                other.article_content or {},
                not IN_FLIGHT & {t.state for t in change.family(other.id)},
            )
            fields = {name: new[name] for name in new if theirs.get(name) == slot.article_content.get(name)}
            if fields and is_resting and following.is_open(change, other):
                found[other] = fields
        return found

    def unreached_slots(self) -> list[int]:
        """The ids of the other slots, such as follow-ups, whose live posts have the article's old title."""
        if not ("title" in self._edit["article"] and self._slot.article_content):
            return []
        old, others = self._slot.article_content["title"], withdrawing.others_about(self._change, self._slot)
        return sorted({t.slot_id for t in others if concerns(t) and pending.live_count(t) and old in t.text})

    def take(self) -> None:
        """The slot keeps its status and approval, and each post its time."""
        change, slot = self._change, self._slot
        doubts.before_edit(change, slot, change.family(slot.id))
        self._accept_overwriting()
        self._rename_shared_article()
        for other, fields in self.other_slots().items():
            following.revise(change, other, fields)
        change.edit(slot, **self._changes, version=slot.version + 1)
        for step in self.all:
            target = step.target
            if step.new.own != target.own:
                change.edit(target, own=step.new.own)
            if step.channel.adapter.is_site:
                change.edit(target, text=step.new.text)
            elif step.is_out and (step.action != "none" or pending.wanted_of(target)):
                pending.ask(change, target, step.held, step.wanted)
            elif step.action == "rewrite" or (
                target.state != "published" and "article_content" in self._changes
            ):
                pending.rewrite_unsent(change, target, step.held[0]["article"], has_new_files=not step.is_out)
            if not step.is_out and pending.wanted_of(target):
                pending.go_on(change, target)  # this ends one that has waited since the post was in flight

    def _accept_overwriting(self) -> None:
        """The worker then takes what the person saw there for Pressrun's own, but no later change."""
        if seen := {name: self._on_blog.changes[name].digest for name in self.overwritten}:
            parent = self.all[0].target
            post = parent.parts[0]
            extra = post.extra | {"digests": post.extra.get("digests", {}) | seen}
            self._change.replace_live_post(parent, 0, replace(post, extra=extra))

    def _rename_shared_article(self) -> None:
        """One that Pressrun put on a blog is renamed only once the blog has the new title."""
        slot, title = self._slot, self._edit["article"].get("title")
        is_on_blog = any(step.target.parent and not step.channel.adapter.is_site for step in self.all)
        if title and slot.article_id and slot.article_content and not is_on_blog:
            article = self._change.get(Article, slot.article_id)
            if article.title == slot.article_content["title"]:
                self._change.edit(article, title=title)


def _refuse_shortened_thread(step: Step) -> None:
    """A thread that is on its way must keep a part to send."""
    target, count, name = step.target, len(step.wanted["parts"]), step.channel.name
    if target.state in IN_FLIGHT and count < len(step.held[0]["parts"]):
        raise Conflict(f"{name}: the thread is being sent, so it cannot get shorter now.", "IN_FLIGHT")
    if target.state != "published" and count <= len(target.parts):
        raise Conflict(
            f"{name}: the thread is live up to part {len(target.parts)}, and this leaves none to send. "
            "To end it there, confirm that post.",
            "ALREADY_LIVE",
        )
