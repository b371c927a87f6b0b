"""An article from a Markdown file, as Hugo and Jekyll sites keep them."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from pressrun.core.errors import BadInput, TooLarge
from pressrun.core.jsontypes import Json
from pressrun.core.markdown import PARSER
from pressrun.sources import front_matter, markup
from pressrun.sources.encoding import decode
from pressrun.sources.front_matter import FrontMatter

LARGEST = 1_000_000  # bytes
MOST_IMAGES = 200

_DATED_NAME = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})[-_](.+)")
_DAY = re.compile(r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}")
_HEADING = re.compile(r"#[ \t]+(.+)|(.+)\n=+[ \t]*$", re.MULTILINE)
_SITE_ADDRESS = re.compile(r"""\{\{-? *(?:site\.(?:base)?url|["']([^"']*)["'] *\|[^{}]*?) *-?\}\}""")
_SITE_MARKS = (
    "config/_default",
    *(f"{name}.{kind}" for name in ("hugo", "config", "_config") for kind in ("toml", "yaml", "yml")),
)
_IMAGE_FOLDERS = ("images", "img", "assets", "static", "media", "attachments")


@dataclass
class Image:
    path: Path
    alt: str


@dataclass
class Document:
    path: Path
    article: Json  # the fields of an ArticleIn, but for its channel and local images
    date: str  # as `parse_time` reads it; empty if the file names none
    expires: str
    draft: bool
    channels: dict[str, str]  # each with its own text, if it has one
    images: dict[str, Image]  # by the address that the file gives
    cover: str  # the one of `images` that is the article's image, or empty
    cover_alt: str
    embeds: list[str]  # such as <iframe>, which the article will be without
    _body: markup.Images

    def with_images(self, ids: dict[str, int]) -> Json:
        """The article, once each of `images` has been uploaded."""
        body = self._body.rewritten({written: f"media:{id}" for written, id in ids.items()})
        cover = {"image": {"id": ids[self.cover], "alt": self.cover_alt}} if self.cover else {}
        return self.article | {"body": body} | cover


def read(path: Path) -> Document:
    try:
        return _document(path.resolve())
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except BadInput as problem:
        raise type(problem)(f"{path.name}: {problem.message}") from None


def _document(path: Path) -> Document:
    front, body = front_matter.split(_text_of(path))
    title, body = _title(front.text("title"), body.lstrip("\n").rstrip())
    body = markup.without_tags(body)
    name = path.parent.name if path.stem.lower() == "index" else path.stem
    dated = _DATED_NAME.fullmatch(name)
    # Jekyll splits a text at its spaces, and everyone else means one tag by `tags: cold brew`.
    jekyll = not {"_posts", "_drafts"}.isdisjoint(path.parts) or bool(front.get("layout") or dated)
    article: Json = {
        "title": title,
        "body": body,
        "slug": _slug(front) or (dated[2] if dated else name if name != path.stem else ""),
        "excerpt": front.text("excerpt", "summary", "description"),
        "meta_title": front.text("meta_title", "seo_title"),
        "meta_description": front.text("meta_description", "description"),
        "canonical_url": front.text("canonical_url", "canonical") or None,
        "author": _author(front),
        "tags": front.words("tags", spaced=jekyll) or front.words("tag"),
        "categories": front.words("categories", spaced=jekyll) or front.words("category"),
        "newsletter": front.text("newsletter"),
    }
    shown = markup.Images(body)
    cover, cover_alt = _cover(front)
    if re.match("https?://", cover):
        article["image"], cover = {"url": cover, "alt": cover_alt}, ""
    alts = ({cover: cover_alt} if cover else {}) | shown.alts
    if len(alts) > MOST_IMAGES:
        raise TooLarge(f"It refers to over {MOST_IMAGES} images.")
    return Document(
        path=path,
        article=article,
        date=_time(
            front.text("publishDate", "pubDate") or _when_published(front) or (dated[1] if dated else "")
        ),
        expires=_time(front.text("expiryDate", "unpublishDate")),
        draft=_is_draft(front),
        channels=_channels(front),
        images={written: Image(_image_file(path, written), alt) for written, alt in alts.items()},
        cover=cover,
        cover_alt=cover_alt,
        embeds=markup.embeds(body),
        _body=shown,
    )


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise TooLarge(f"It is over {LARGEST // 1_000_000} MB.")
    return decode(data).text.replace("\r\n", "\n").replace("\r", "\n")


def _title(given: str, body: str) -> tuple[str, str]:
    """The blog shows the title itself, so an opening heading that is the title leaves the body."""
    if opening := _HEADING.match(body):
        [inline] = PARSER.parseInline((opening[1] or opening[2]).removesuffix(" #"))
        heading = "".join(
            token.content for token in inline.children or () if token.type != "html_inline"
        ).strip()
        if heading and given.casefold() in ("", heading.casefold()):
            return given or heading, body[opening.end() :].lstrip("\n")
    if not given:
        raise BadInput("It has no title. Add `title:` to its front matter, or start with a # heading.")
    return given, body


def _slug(front: FrontMatter) -> str:
    address = front.text("permalink", "url")
    last = address.rstrip("/").rpartition("/")[2].removesuffix(".html")
    return front.text("slug") or ("" if ":" in address or last == "index" else last)


def _when_published(front: FrontMatter) -> str:
    published = front.text("published")  # true or false to Jekyll, and a date to Hugo
    return published if _DAY.match(published) else front.text("date")


def _is_draft(front: FrontMatter) -> bool:
    dated = _DAY.match(front.text("published"))
    return front.flag("draft", False) or not (dated or front.flag("published", True))


def _time(written: str) -> str:
    """A day alone is its start, as it is to Hugo and Jekyll."""
    return f"{written} 00:00" if _DAY.fullmatch(written) else written


def _author(front: FrontMatter) -> str:
    author = front.get("author", "authors")
    author = author[0] if isinstance(author, list) else author
    return FrontMatter({"author": author.get("name") if isinstance(author, dict) else author}).text("author")


def _cover(front: FrontMatter) -> tuple[str, str]:
    names = ("image", "cover", "cover_image", "feature_image", "featured_image", "images")
    cover, alt = front.get(*names), front.text(*(f"{name}_alt" for name in names))
    cover = cover[0] if isinstance(cover, list) else cover
    parts = FrontMatter(cover if isinstance(cover, dict) else {"image": cover or None})
    address = parts.text("image", "path", "src", "url", "feature")
    return "" if address.lower() == "false" else address, parts.text("alt") or alt


def _channels(front: FrontMatter) -> dict[str, str]:
    if isinstance(named := front.get("channels"), dict):
        return {name: FrontMatter({"channels": text}).text("channels") for name, text in named.items()}
    return dict.fromkeys(front.words("channels"), "")


def _image_file(article: Path, written: str) -> Path:
    """Only a file near the article, which somebody else may have written: what it names gets published."""
    folder = article.parent
    site = next((up for up in article.parents if any((up / mark).exists() for mark in _SITE_MARKS)), None)
    near = [site] if site else [folder, *(folder.parent / name for name in _IMAGE_FOLDERS)]
    address = _SITE_ADDRESS.sub(lambda match: match[1] or "", written)
    root = site or folder
    bases = [folder, root / "static", root / "assets", root, folder.parent]
    names = dict.fromkeys([address, unquote(re.split("[?#]", address)[0]).replace("\\", "/")])
    tried = [base / name.lstrip("/") for name in names for base in bases] + [folder / address]
    found = [path.resolve() for path in tried if "\0" not in str(path) and path.is_file()]
    for path in found:
        if any(path.is_relative_to(place) for place in near):
            return path
    if found:
        raise BadInput(
            f"The image {written} is outside the article's folder and site. Copy it beside the article."
        )
    raise BadInput(f"The image {written} does not exist.")
