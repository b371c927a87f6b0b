"""The second step of saving: each post's words, and why its network would refuse them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TypeAlias

from pressrun.app import App
from pressrun.core.errors import BadInput, Code, Conflict, Problem, TooLarge
from pressrun.core.jsontypes import Json
from pressrun.core.time import SECOND, Instant
from pressrun.publishing import addresses, link_cards, preflight, texts, withdrawing
from pressrun.publishing.accounts import refuse_repeated_accounts, repeated_accounts
from pressrun.publishing.blog_questions import BlogQuestions
from pressrun.publishing.saving.copies import Copies
from pressrun.publishing.saving.wanted import Author, Request, Wanted
from pressrun.store.change import Change
from pressrun.store.records import Channel, Slot, Target, Workspace
from pressrun.store.uploads import Upload

# A channel's id and version, its template and defaults, and what was given for that channel alone.
PostKey: TypeAlias = tuple[int, int, str | None, str]

MOST_IN_SLOT = 5_000_000  # characters
MOST_IN_REQUEST = 25_000_000
_READY_FOR = 30 * SECOND  # after that, "now" would be taken for a time that has passed


@dataclass(slots=True)
class Rendered:
    """What is known of one content so far."""

    body_uploads: list[int] | None = None  # those that the article's body shows
    parts: dict[PostKey, list[str]] = field(default_factory=dict)
    problems: dict[PostKey, list[str]] = field(default_factory=dict)


class Prepared:
    """The results of the costly work on one author's slots, kept for the transactions that save them."""

    def __init__(self, app: App, author: Author, *, cover_optional: bool = False) -> None:
        """With `cover_optional`, a cover that cannot be fetched is left out, since nobody chose it."""
        self.app, self.author = app, author
        self.copies = Copies(app, author.workspace_id, cover_optional=cover_optional)
        self.questions = BlogQuestions(app)
        self.refusal: Problem | None = None  # why `prepare` stopped early
        self.ready: dict[Request, Wanted] = {}  # these can be written as they are, if the settings stay
        self._checked_at: Instant = 0
        self._channel_ids: list[int] = []
        self._settings: object = None
        self._rendered: defaultdict[bytes, Rendered] = defaultdict(Rendered)

    def fetch(self) -> bool:
        """Ask the blogs and store the media that checking has called for. False if there was nothing."""
        if not (self.questions.open or self.copies.missing):
            return False
        self.questions.ask_open()
        self.copies.fetch()
        return True

    def note_settings(self, change: Change) -> None:
        """Those of the workspace, and of each channel that the checks in this change have read."""
        self._checked_at, self._channel_ids = change.now, list(change.known(Channel))
        self._settings = self._settings_in(change)

    def has_same_settings(self, change: Change) -> bool:
        return change.now < self._checked_at + _READY_FOR and self._settings == self._settings_in(change)

    def _settings_in(self, change: Change) -> object:
        workspace = change.get(Workspace, self.author.workspace_id)
        versions = {id: channel.version for id, channel in change.load(Channel, self._channel_ids).items()}
        return workspace.timezone, workspace.review_required, versions

    def rendered(self, slot: Slot, url: str) -> Rendered:
        """It is found by all that a post is made from, so it can never be out of date."""
        content = slot.text, slot.replies, slot.media, slot.article_content, slot.url, url
        return self._rendered[blake2b(repr(content).encode()).digest()]


class Checked:
    """Fills in the words of the wanted targets."""

    def __init__(self, change: Change, prepared: Prepared, wanted: Wanted, sizes: "Sizes") -> None:
        self.wanted = wanted
        self.slot = wanted.stored  # as the change has it, before writing and after
        self._change, self._prepared = change, prepared
        self._url = addresses.likely(change, wanted.slot, wanted.blog, wanted.slot.scheduled_at).url
        self._rendered = prepared.rendered(wanted.slot, self._url)
        self._unsent = {
            target: change.get(Channel, target.channel_id)
            for target in wanted.targets
            if target.state != "cancelled" and not withdrawing.is_final(target)
        }
        # True if it has no slug, source, upload or stored version, which someone else could take or change.
        self.rests_only_on_settings = not (self.slot.id or self.slot.source or wanted.blog)
        if wanted.is_unchanged:
            return
        sizes.check_written(wanted)
        for target, channel in self._unsent.items():
            self._render(target, channel)
            sizes.count(wanted, target)
        if wanted.slot.review:
            self._store_cards()
        if self._uploads() or wanted.slot.link_cards:
            self.rests_only_on_settings = False

    def _render(self, target: Target, channel: Channel) -> None:
        slot, known = self.wanted.slot, self._rendered.parts
        target.template = channel.rules.template if slot.article_content else None
        # A thread that has begun ends with the options that it began with.
        if not target.parts and target.defaults != (defaults := channel.defaults):
            target.defaults = defaults
            self.wanted.altered.add(target)
        key = _key(target, channel)
        if key not in known:
            known[key] = texts.render(slot, target, channel, self._url)
        if words := texts.changed_words(target, known[key]):
            target.text, target.replies = words["text"], words["replies"]
            self.wanted.alter(target)
        if (live := len(target.parts or ())) > len(target.replies or ()):
            raise Conflict(
                f"{channel.name}: the thread is live up to part {live}, and this leaves none to send. "
                "To end it there, confirm or cancel that post.",
                "ALREADY_LIVE",
            )

    def _store_cards(self) -> None:
        """Each save for review reads the pages anew. One that cannot be read keeps the card that it gave."""
        slot, cards = self.wanted.slot, dict[str, Json]()
        for target in self.wanted.targets:
            channel = self._change.get(Channel, target.channel_id)
            is_read = target.state == "pending" and not self.wanted.is_draft
            for number in range(1 + len(target.replies or ())):
                if not (link := link_cards.link_of(slot, target, channel, number)):
                    continue
                key, kept = link_cards.key_of(link), link_cards.find(self.slot.link_cards, link)
                is_to_come = is_read and number >= len(target.parts or ())
                fresh = self._prepared.copies.card_of(link) if is_to_come else None
                if fresh and fresh != kept and (fresh["title"] or not kept):
                    cards[key] = fresh
                    self.wanted.alter(target)  # an earlier try may have uploaded the old picture
                elif kept:
                    cards.setdefault(key, kept)
        slot.link_cards = list(cards.values()) or None
        if slot.link_cards != self.slot.link_cards:
            self.wanted.changes["link_cards"] = slot.link_cards

    def _uploads(self) -> list[Upload]:
        """Refuses one that is gone. This is asked each time, since no saved slot may name it yet."""
        slot, rendered = self.wanted.slot, self._rendered
        article = slot.article_content or {}
        if rendered.body_uploads is None and "media:" in article.get("body", ""):
            from pressrun.core.markdown import findings

            rendered.body_uploads = list(findings(article["body"]).uploads)
        attached = [
            *(slot.media or ()),
            *filter(None, [article.get("image")]),
            *({"id": id} for id in rendered.body_uploads or ()),
            *(item for target in self.wanted.targets if target.own for item in target.own.get("media", ())),
        ]
        return preflight.uploads(self._change, slot.workspace_id, attached)

    def problems(self) -> dict[str, str]:
        """Why networks would refuse their posts, by the channel's name."""
        repeated, found = repeated_accounts(self._change, self.wanted.targets), {}
        for target, channel in self._unsent.items():
            if why := " ".join(self._problems_of(target, channel)) or repeated.get(target):
                found[channel.name] = why
        return found

    def refuse_problems(self) -> None:
        """Raises the first reason why the slot cannot go on its way. A draft may have any."""
        wanted = self.wanted
        if wanted.is_draft or wanted.is_unchanged:
            return
        if all(target.state == "cancelled" for target in wanted.targets):
            raise BadInput("targets: name at least one channel.")
        if wanted.blog and wanted.blog.removed and not wanted.slot.live_at:
            raise BadInput(f"article.channel: {wanted.blog.name} was removed. Name another blog.")
        refuse_repeated_accounts(self._change, wanted.targets)
        for target, channel in self._unsent.items():
            if target.state == "pending" and (found := self._problems_of(target, channel)):
                raise BadInput(f"{channel.name}: {' '.join(found)}", Code.PREFLIGHT_FAILED.value)

    def _problems_of(self, target: Target, channel: Channel) -> list[str]:
        slot, known, key = self.wanted.slot, self._rendered.problems, _key(target, channel)
        if key not in known:
            # The stored words keep `{url}` until the article is live, but the link has to be counted.
            final = self._rendered.parts.get(key) if slot.url or not slot.article_content else None
            final = final or texts.render(slot, target, channel, self._url, final=True)
            known[key] = preflight.problems(self._change, self._prepared.app.settings, slot, target, final)
        if target.parent and slot.article_content and not slot.live_at:
            return known[key] + self._prepared.questions.refusals(channel, slot.article_content)
        return known[key]


def _key(target: Target, channel: Channel) -> PostKey:
    return channel.id, channel.version, target.template, repr((target.own, target.defaults))


class Sizes:
    """Limits what one request's words come to, once every channel has its own copy of them."""

    def __init__(self) -> None:
        self._by_slot: Counter[Slot] = Counter()
        self._total = 0

    def check_written(self, wanted: Wanted) -> None:
        """Before any work is spent on the slot's posts, by their words as they were written."""
        self._total -= self._by_slot.pop(wanted.stored, 0)
        slot, size = wanted.slot, 0
        for target in wanted.targets:
            own = target.own or {}
            size += _size(slot, target, own.get("text") or slot.text, own.get("replies", slot.replies))
        _refuse_over(size, self._total + size)

    def count(self, wanted: Wanted, target: Target) -> None:
        """After each post, since filling in its placeholders can make it much longer."""
        size = _size(wanted.slot, target, target.text, target.replies)
        self._by_slot[wanted.stored] += size
        self._total += size
        _refuse_over(self._by_slot[wanted.stored], self._total)


def _size(slot: Slot, target: Target, text: str | None, replies: list[str] | None) -> int:
    media = (target.own or {}).get("media", slot.media) or ()
    described = sum(len(item.get("url", "")) + len(item.get("alt", "")) for item in media)
    return len(text or "") + sum(map(len, replies or ())) + described


def _refuse_over(in_slot: int, in_request: int) -> None:
    if in_slot > MOST_IN_SLOT:
        raise TooLarge(
            f"Over all its channels, this comes to more than {MOST_IN_SLOT:,} characters. "
            "Shorten it, or choose fewer channels."
        )
    if in_request > MOST_IN_REQUEST:
        raise TooLarge(f"These posts come to more than {MOST_IN_REQUEST:,} characters. Send fewer at once.")
