"""A post as a blog holds it, and how it compares with what Pressrun sent."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import unescape
from typing import Literal

import orjson

from pressrun.core.jsontypes import Json
from pressrun.core.time import Instant
from pressrun.net.reply import Reply
from pressrun.platforms.outline import outline

State = Literal["draft", "scheduled", "live"]


@dataclass(frozen=True)
class Entry:
    """A post as the blog holds it."""

    id: str
    state: State
    slug: str
    url: str
    date: Instant  # when it went live, or will
    content: Json  # the fields that a person would change
    reply: Reply
    html: str
    # What a correction can change, as text, under the names of the article's own fields. The cover, the
    # author and some blogs' terms are the blog's ids or addresses.
    values: Mapping[str, str]
    options: Json  # under the names and values of the platform's `post_options`

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(orjson.dumps(self.content, option=orjson.OPT_SORT_KEYS)).hexdigest()

    @property
    def digests(self) -> dict[str, str]:
        """Kept with the live post, to tell later which of its fields someone has changed."""
        return {name: hashlib.sha256(value.encode()).hexdigest()[:16] for name, value in self.values.items()}

    def has_title(self, title: str) -> bool:
        """By its letters and digits, since blogs and their importers escape or curl the rest."""
        own, other = (re.sub(r"\W", "", unescape(text).casefold()) for text in (self.content["title"], title))
        return own == other

    def readable(self, name: str, value: str) -> str:
        """A field's value without what the blog may have respelled."""
        if name == "image":  # its alt text may follow
            return value.partition(" ")[0]
        return outline(value, self.url) if name == "body" else " ".join(value.split())

    def holds(self, name: str, values: Mapping[str, str]) -> bool:
        """Whether the field is as in `values`. One that they lack was left to the blog."""
        if name not in values:
            return True
        own, other = (self.readable(name, each[name]) for each in (self.values, values))
        return own == other

    def edited(self, digests: Mapping[str, str], sent: Sequence[Mapping[str, str]]) -> list[str]:
        """The fields that someone has changed on the blog.

        `digests` are those of our last write whose reply arrived. `sent` holds the values of that write,
        and then of any that may have followed it. The first of them counts only where there is no digest.
        """
        return [
            name
            for name, digest in self.digests.items()
            if digest != digests.get(name)
            and not any(self.holds(name, values) for values in sent[name in digests :])
        ]


def name_of(field: str) -> str:
    """An article's field, as a sentence names it."""
    return {"image": "cover", "canonical_url": "canonical URL"}.get(field, field.replace("_", " "))


def listed(items: Iterable[object]) -> str:
    """The value of a field that holds several, whose order and letter case a blog does not keep."""
    return ", ".join(sorted({str(item).casefold() for item in items}))
