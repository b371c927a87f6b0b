"""An article from a Markdown file, as the sites of Hugo, Jekyll and other generators keep them."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pressrun.core.errors import BadInput, TooLarge
from pressrun.core.inputs import parse_labels
from pressrun.core.jsontypes import Json
from pressrun.core.markdown import plain
from pressrun.core.markdown.inline import ATTRIBUTES
from pressrun.core.markdown.survey import cited
from pressrun.core.markdown.tags import Tag
from pressrun.core.templates import slugify
from pressrun.sources import pages
from pressrun.sources.encoding import decode
from pressrun.sources.markdown import (
    addresses,
    article_fields,
    dialects,
    front_matter,
    generators,
    template_tags,
    wikilinks,
)
from pressrun.sources.markdown.front_matter import FrontMatter
from pressrun.sources.markdown.generators import Site
from pressrun.sources.markdown.markup import Body

LARGEST = 1_000_000  # bytes
MOST_IMAGES = 200
MOST_LINKED_FILES = 1000

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_DATED_NAME = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:[-_](.+))?")
_HEADING = re.compile(r"\A\s*+(?:(?P<level>#{1,6})[ \t]+(?P<opened>.+)|(?P<underlined>.+)\n=+[ \t]*$)", re.M)
_TITLE_LIKE = re.compile(r"[^\W\d].* .+|[A-Z][a-z]+")
# Stands for an image until it is uploaded.
_UPLOAD = f"https://upload.invalid/{secrets.token_hex(6)}/"

AddressOf = Callable[[Path], str | None]


@dataclass
class Image:
    path: Path
    alt: str


@dataclass
class Document:
    path: Path
    article: Json  # the fields of an ArticleIn, but for its channel and with stand-ins for local images
    date: str  # as `parse_time` reads it; empty if the file names none
    expires: str
    draft: bool
    may_number_slug: bool  # the front matter names no slug
    channels: dict[str, str]  # each with its own text, if it has one
    options: dict[str, Json]  # by channel
    visibility: str  # of the article, as Ghost's own exports have it
    labels: list[str] | None  # None if the file has none, which leaves a slot's as they are
    images: dict[str, Image]  # by the address that the file gives
    cover: str  # the one of `images` that is the article's image, or empty
    notes: list[str]  # what its author should know before it goes out

    def target(self, channel: str) -> Json:
        """The fields of a TargetIn that the file gives for a channel."""
        name = next((name for name in self.channels if name.casefold() == channel.casefold()), "")
        own = {"text": self.channels.get(name), "options": self.options.get(name)}
        return {"channel": channel} | {field: value for field, value in own.items() if value}

    def with_images(self, ids: dict[str, int]) -> Json:
        """The article, once each of `images` has been uploaded."""
        uploads = [f"media:{ids[written]}" for written in self.images]
        body = re.sub(
            f"{re.escape(_UPLOAD)}([0-9]+)", lambda found: uploads[int(found[1])], self.article["body"]
        )
        cover = {"image": {"id": ids[self.cover], "alt": self.article["image"]["alt"]}} if self.cover else {}
        return self.article | {"body": body} | cover


def read(path: Path, *, encoding: str | None = None, address_of: AddressOf = lambda _: None) -> Document:
    """`address_of` says where the article of another file is live, if that is known."""
    with _naming(path):
        return _document(path.resolve(), encoding, address_of)


def read_page(path: Path, site_url: str, pattern: str, encoding: str | None = None) -> Document:
    """A file that its own site makes a page of. The article has that page's `url`, and no body."""
    with _naming(path):
        path = path.resolve()
        text, notes = _text_of(path, encoding)
        front = front_matter.split(text)[0]
        site = generators.site_of(path, generators.PELICAN if front.is_header else generators.UNKNOWN)
        details = article_fields.details(front, spaced_tags=site.has("tags_with_spaces"))
        article: Json = {"title": article_fields.title(front), "body": "", "slug": "", "url": site_url}
        article |= {"excerpt": pages.excerpt(details["excerpt"]), "tags": _tags(details["tags"], site)}
        files, (cover, alt) = _Files(site, front, lambda _: None), article_fields.cover(front, site.cover)
        with suppress(BadInput):  # a theme may find its cover in a place of its own, and the page names it
            article |= {"image": {"url": files.cover(cover, alt), "alt": alt}} if cover else {}
        document = _with_front_matter(site, front, article, files, cover, notes)
        with suppress(BadInput) if document.draft else nullcontext():  # a draft may have no date yet
            article["url"] = addresses.of_page(site, front, site_url, pattern)
        return document


def channels(path: Path, encoding: str | None = None) -> list[str]:
    """Those that the file names. Its blog has to be known before its links are looked up."""
    with _naming(path):
        return list(article_fields.channels(front_matter.split(_text_of(path, encoding)[0])[0]))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except BadInput as problem:
        raise type(problem)(f"{path.name}: {problem.message}") from None


class Identity(NamedTuple):
    """What a file's article is known by, whether or not its body can be published."""

    title: str
    slug: str
    date: str
    address: str  # on its own site, where the file or the site's settings state it and it is no draft
    body: str  # as it is written
    has_namesakes: bool  # so its slug, and perhaps its title, are other articles' too


def identity(path: Path) -> Identity:
    front, rest = front_matter.split(_text_of(path, None)[0])
    site = generators.site_of(path)
    day, name = _day_and_name(site)
    title = _title(article_fields.title(front), Body(rest), site)
    date = article_fields.date(front) or article_fields.time(day)
    page = front.text("permalink", "url", "path")
    is_post = day and site.root and path.parent == site.root / "_posts"
    # A `permalink` within a collection's or a folder's settings may or may not be the one that applies.
    if is_post and not page and "permalink" not in site.nested_settings:
        page = article_fields.jekyll_path(site.settings.get("permalink", "date"), front, day, name)
    address = front.text("canonical_url", "canonical") or site.page(page)
    if _is_draft(path, front) or not address.startswith("http"):
        address = ""
    return Identity(title, slugify(_slug(front, site) or title), date, address, rest, _has_namesakes(site))


def _is_draft(path: Path, front: FrontMatter) -> bool:
    return article_fields.is_draft(front) or "_drafts" in path.parts


def _slug(front: FrontMatter, site: Site) -> str:
    """Empty where the title has to give it."""
    return article_fields.slug(front) or _day_and_name(site)[1]


def _has_namesakes(site: Site) -> bool:
    """Whether its folder has files whose names differ from its own only in their dates."""
    day, name = _day_and_name(site)
    is_bundle = site.article.stem.lower() == "index"
    beside = site.article.parents[is_bundle].iterdir() if day and name else ()
    others = (_dated(path.name.removesuffix(site.article.suffix)) for path in beside)
    return any(other == name and other_day not in ("", day) for other_day, other in others)


def _day_and_name(site: Site) -> tuple[str, str]:
    """The day and the words for a slug that a file's name gives, either of which may be empty."""
    day, name = _dated(site.article.stem)
    if name.lower() != "index":
        is_slug = day or "(?P<slug>.*)" in site.settings.get("filename_metadata", "")  # Pelican's setting
        return day, name if is_slug else ""
    folder_day, name = _dated(site.article.parent.name)
    return day or folder_day, name


def _dated(name: str) -> tuple[str, str]:
    found = _DATED_NAME.fullmatch(name)
    return (f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}", found[4] or "") if found else ("", name)


def _document(path: Path, encoding: str | None, address_of: AddressOf) -> Document:
    text, notes = _text_of(path, encoding)
    front, rest = front_matter.split(text)
    site = generators.site_of(path, generators.PELICAN if front.is_header else generators.UNKNOWN)
    body, files = Body(rest, text.count("\n") - rest.count("\n") + 1), _Files(site, front, address_of)
    if site.has("wikilinks"):
        wikilinks.remove_comments(body)
    title = _title(article_fields.title(front), body, site)
    cover, cover_alt = article_fields.cover(front, site.cover)
    image = {"image": {"url": files.cover(cover, cover_alt), "alt": cover_alt}} if cover else {}
    _rewrite(body, site, front, files)

    day = _day_and_name(site)[0]
    authors = article_fields.authors(front)
    # A file that is in no generator's site is taken for Jekyll's by its name or its layout.
    is_loose = site.generator in (generators.UNKNOWN, generators.GITHUB)
    spaced = site.has("tags_with_spaces") or (is_loose and bool(day or front.get("layout")))
    article: Json = article_fields.details(front, spaced_tags=spaced) | image
    article |= {"title": title, "body": body.text.strip("\n").rstrip(), "author": "".join(authors[:1])}
    article |= {"slug": _slug(front, site), "tags": _tags(article["tags"], site)}
    notes = [*notes, *map(str, sorted(set(body.notes))), *files.notes]
    document = _with_front_matter(site, front, article, files, cover, notes)
    if len(authors) > 1:
        document.notes.append(f"Only the first author, {authors[0]}, is named on the blog.")
    if front.unused:
        document.notes.append(f"Not used from the front matter: {', '.join(front.unused)}.")
    return document


def _tags(written: list[str], site: Site) -> list[str]:
    return [tag for tag in written if not (site.has("collection_tags") and tag in ("post", "posts"))]


def _labels(front: FrontMatter, notes: list[str]) -> list[str] | None:
    """A site's theme may use the name for something else, which is no reason to refuse the article."""
    try:
        return parse_labels(front.words("labels")) or None
    except BadInput as problem:
        notes.append(f"The labels are not used. {problem.message}")
        return None


def _with_front_matter(
    site: Site, front: FrontMatter, article: Json, files: "_Files", cover: str, notes: list[str]
) -> Document:
    return Document(
        path=site.article,
        article=article,
        date=article_fields.date(front) or article_fields.time(_day_and_name(site)[0]),
        expires=article_fields.time(front.text("expiryDate", "unpublishDate")),
        draft=_is_draft(site.article, front),
        may_number_slug=not article_fields.slug(front),
        channels=article_fields.channels(front),
        options=article_fields.options(front),
        visibility=front.text("visibility"),
        labels=_labels(front, notes),
        images=files.images,
        cover=cover if cover in files.images else "",
        notes=notes,
    )


def _text_of(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    with path.open("rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise TooLarge(f"It is over {LARGEST // 1_000_000} MB.")
    decoded = decode(data, encoding)
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise BadInput(f"Line {line} holds the control character U+{ord(control[0]):04X}. Remove it.")
    if decoded.is_unicode:
        return text, []
    advice = "If its letters look wrong, name its encoding with --encoding."
    return text, [f"The file was read as {decoded.encoding}. {advice}"]


def _title(given: str, body: Body, site: Site) -> str:
    """The blog shows the title itself, so an opening heading that is the title leaves the body."""
    # A vault is often copied without its settings, but its notes still have titles for names.
    name = site.article.stem
    is_named = site.has("title_in_name") or (site.has("wikilinks") and bool(_TITLE_LIKE.fullmatch(name)))
    if opening := _HEADING.match(body.text):
        written = ATTRIBUTES.sub("", opening["opened"] or opening["underlined"]).strip()
        heading = plain(written.rstrip("#") if written.rstrip("#").endswith(" ") else written)
        is_section = len(opening["level"] or "") > 1 and is_named
        if heading and (given.casefold() == heading.casefold() or not (given or is_section)):
            body.replace(_HEADING, lambda _: "", in_code=True)
            return given or heading
    if not (given or is_named):
        raise BadInput("It has no title. Add `title:` to its front matter, or start with a # heading.")
    return given or name


class _Files:
    """The images and articles that a file refers to."""

    def __init__(self, site: Site, front: FrontMatter, address_of: AddressOf) -> None:
        self.images: dict[str, Image] = {}
        self.notes: dict[str, None] = {}  # each once, in order
        self._site = site
        # Some themes put this before the address of each image.
        self._folder = f"{folder.rstrip('/')}/" if (folder := front.text("media_subpath", "img_path")) else ""
        self._address_of = address_of
        self._known: dict[tuple[str, bool], tuple[Path | None, str | None]] = {}

    def cover(self, written: str, alt: str) -> str:
        if re.match("(?:https?:)?//", written):
            return re.sub("^//", "https://", written)
        try:
            return self._image(written, alt, by_name=True)
        except BadInput as problem:
            raise BadInput(f"In the front matter, {problem.message}") from None

    def address(self, written: str, tag: Tag) -> str | None:
        if tag.name == "img" or written.lower().endswith(generators.IMAGES):
            return self._image(written, tag.get("alt"), by_name=self._site.has("wikilinks"))
        return self._link(written)

    def _image(self, written: str, alt: str, *, by_name: bool) -> str:
        if written not in self.images:
            if len(self.images) == MOST_IMAGES:
                raise TooLarge(f"it refers to over {MOST_IMAGES} images.")
            self.images[written] = Image(self._site.image(self._folder + written, by_name=by_name), alt)
        self.images[written].alt = self.images[written].alt or alt
        return f"{_UPLOAD}{list(self.images).index(written)}"

    def _article(self, written: str, *, by_name: bool) -> tuple[Path | None, str | None]:
        """The file that is meant, and the address of that place in its article."""
        name, mark, place = written.partition("#")
        if (name, by_name) not in self._known:
            if len(self._known) == MOST_LINKED_FILES:
                raise TooLarge(f"it links to over {MOST_LINKED_FILES:,} files.")
            path = self._site.linked_article(name, by_name=by_name) if name else self._site.article
            self._known[name, by_name] = path, self._address_of(path) if path else None
        path, address = self._known[name, by_name]
        if path == self._site.article:
            return path, f"#{quote(place, safe='%')}"
        if path and address:
            self.notes[f"Links to {cited(name)} lead to {address}"] = None
        return path, address and quote(address + mark + place, safe="%/:?&=#")

    def note(self, name: str) -> str | None:
        return self._article(name, by_name=True)[1]

    def article(self, written: str, *, by_name: bool = True) -> str:
        path, address = self._article(written, by_name=by_name)
        if address:
            return address
        cause = "is to an article that is not known to be live" if path else "would lead nowhere on the blog"
        advice = "Wait until it is, or give" if path else "Give"
        raise BadInput(f"the link to {cited(written)} {cause}. {advice} its whole web address.")

    def _link(self, written: str) -> str | None:
        if not written.startswith("/") or written.partition("#")[0].endswith(generators.ARTICLES):
            return self.article(written, by_name=self._site.has("wikilinks"))
        self.notes[f"Links that start with / lead to {self._site.address or 'the blog itself'}."] = None
        return self._site.address + quote(written, safe="%/:?&=#+,@~;")


def _rewrite(body: Body, site: Site, front: FrontMatter, files: _Files) -> None:
    """Makes the body one that needs nothing of its site."""
    template_tags.replace(body, site, front, files.article)
    if site.has("title_in_name"):
        wikilinks.from_markdown_links(body)
    if site.has("wikilinks"):
        wikilinks.replace(body, files.note)
    dialects.replace(body, site)
    body.replace_addresses(files.address)
    body.check()
