"""An article's Markdown as safe HTML. An uploaded image is written `![alt](media:ID)`."""

import re
from collections import OrderedDict
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise, starmap
from threading import Lock

import nh3

from pressrun.core.markdown import limits
from pressrun.core.markdown.parser import PARSER, marked_html, plain_text
from pressrun.core.markdown.survey import KEPT, Survey
from pressrun.core.markdown.tags import Tag, Text

_UPLOADED = re.compile(r'<(?:img|a) (?:[a-z]+="[^"]*" )*(?:src|href)="media:([0-9]{1,15})"')
_MOST_REMARKS = 5
_BLOCKS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "li", "pre", "td", "th"}
_LINE = re.compile(r'(<[a-z0-9]+) data-line="[0-9]+"')

_CLEANER = nh3.Cleaner(
    tags=KEPT,
    attributes=nh3.ALLOWED_ATTRIBUTES
    | {
        "*": {"id", "lang", "title", "data-line"},
        "a": {"href"},
        "code": {"class"},
        "img": {"src", "alt", "width", "height"},
    }
    | {cell: nh3.ALLOWED_ATTRIBUTES[cell] | {"style"} for cell in ("td", "th")},
    allowed_classes={"span": {"math"}, "div": {"math"}, "blockquote": {"callout"}},
    filter_style_properties={"text-align"},
    url_schemes=nh3.ALLOWED_URL_SCHEMES | {"media"},
    link_rel=None,
)


@dataclass(frozen=True)
class Findings:
    """All that saving a slot needs to know of a body."""

    uploads: tuple[int, ...] = ()
    problems: tuple[str, ...] = ()  # reasons not to schedule it, each with its line
    notes: tuple[str, ...] = ()


def survey(markdown: str) -> Survey:
    """Raises OverLimit past a limit, as `to_html` does."""
    return Survey(marked_html(markdown))


def _with_line(piece: Tag | Text, following: Tag | Text) -> str:
    """A block starts on the line of what follows its tag, since the parser's mark is inside it."""
    if isinstance(piece, Text):
        return piece.html
    piece.attributes.pop("data-line", None)
    is_empty = following.closing if isinstance(following, Tag) else following.html.isspace()
    if piece.name in _BLOCKS and not (piece.closing or is_empty):
        piece.attributes = {"data-line": str(following.line)} | piece.attributes
    return piece.html


@lru_cache(maxsize=2)  # a preview asks for the findings, and then for the HTML
def _render(markdown: str) -> tuple[str, Findings]:
    found = survey(markdown)
    html = "".join(starmap(_with_line, pairwise([*found.pieces, Text("\n", 0)])))
    limits.check_size(len(_LINE.sub(r"\1", html)), markdown.count("\n") + 1)
    html = _CLEANER.clean(html.replace("<p></p>\n", ""))
    problems, notes = (tuple(map(str, each[:_MOST_REMARKS])) for each in (found.problems, found.notes))
    return html, Findings(tuple(uploaded_images(html)), problems, notes)


def to_html(markdown: str) -> str:
    return _LINE.sub(r"\1", to_html_with_lines(markdown))


def to_html_with_lines(markdown: str) -> str:
    """For a preview that follows the cursor. Each block has the line that it starts on as `data-line`."""
    return _render(markdown)[0]


def uploaded_images(html: str) -> list[int]:
    return list(dict.fromkeys(int(number) for number in _UPLOADED.findall(html)))


def plain(markdown: str) -> str:
    """One line of Markdown as a reader sees it."""
    return plain_text(PARSER.parseInline(markdown)[0].children or ()).strip()


_REMEMBERED = 5000  # more than the articles that one transaction saves
_findings: OrderedDict[bytes, Findings] = OrderedDict()
_lock = Lock()


def findings(markdown: str) -> Findings:
    """Remembered, so that asking before a lock is taken leaves nothing to render while it is held."""
    key = blake2b(markdown.encode(errors="replace")).digest()
    with _lock:
        found = _findings.get(key)
    if found is None:
        try:
            found = _render(markdown)[1]
        except limits.OverLimit as problem:
            found = Findings(problems=(problem.message,))
    with _lock:
        _findings[key] = found
        _findings.move_to_end(key)
        if len(_findings) > _REMEMBERED:
            _findings.popitem(last=False)
    return found
