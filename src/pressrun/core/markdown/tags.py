"""Reads HTML as a run of tags and text, and keeps count of what a browser would have to build from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

from pressrun.core.markdown import limits
from pressrun.core.markdown.parser import MARK

_PIECE = re.compile(
    rf"""{MARK}(?P<line>[0-9]*){MARK}
    | (?P<comment><!--(?:-?>|.*?(?:--!?>|\Z))|<[!?][^>{MARK}]*+>?)
    | <(?P<closing>/?)(?P<name>[A-Za-z][^\s/<>{MARK}]*+)
      (?P<attributes>(?:=\s*+"[^"{MARK}]*+"|=\s*+'[^'{MARK}]*+'|[^<>{MARK}])*+)(?P<end>>?)
    | [^<{MARK}]+|<""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/="']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_CLOSING = re.compile(r"</([A-Za-z][^\s/<>]*+)")
# What these hold is code, or is shown only by a browser that cannot show the element itself.
_OPAQUE = {"script", "style", "svg", "math", "iframe", "video", "audio", "canvas", "template", "title"}

OPEN_COMMENT = "!--"  # the name of the tag that stands for a comment without an end

_VOID = {"area", "br", "col", "hr", "img", "wbr"}
_FORMATTING = {"a", "b", "code", "em", "i", "s", "small", "strike", "strong", "tt", "u"}
_TABLE = {"table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption", "colgroup"}
_END_IS_OPTIONAL = {"p", "li", "dt", "dd", "tr", "td", "th"}


@dataclass(slots=True)
class Text:
    html: str
    line: int


@dataclass(slots=True)
class Tag:
    name: str
    line: int
    closing: bool = False
    attributes: dict[str, str] = field(default_factory=dict)  # with the values as HTML
    written: str = ""
    is_closed: bool = False  # a closing tag of this name follows somewhere
    inside: str = ""  # the HTML that an opaque element holds

    def get(self, attribute: str) -> str:
        return unescape(self.attributes.get(attribute, "")).strip()

    @property
    def html(self) -> str:
        pairs = (f' {name}="{value.replace(chr(34), "&quot;")}"' for name, value in self.attributes.items())
        return f"</{self.name}>" if self.closing else f"<{self.name}{''.join(pairs)}>"


def read(html: str) -> Iterator[Tag | Text]:
    """The pieces of HTML with line marks, without its comments."""
    last_closing = {found[1].lower(): found.start() for found in _CLOSING.finditer(html)}
    position, line, count = 0, 1, 0
    while found := _PIECE.match(html, position):
        start, position = found.span()
        if found["line"] is not None:
            line = int(found["line"] or line)
            continue
        limits.check_pieces(count := count + 1, line)
        if found["end"]:
            name = found["name"].lower()
            tag = Tag(name, line, bool(found["closing"]), _attributes(found["attributes"]), found[0])
            tag.is_closed = last_closing.get(name, -1) >= position
            if name in _OPAQUE and tag.is_closed and not tag.closing:
                closings = (each for each in _CLOSING.finditer(html, position) if each[1].lower() == name)
                end = next(closings).start()
                tag.inside, position = html[position:end], end
            yield tag
        elif found[0].startswith("<!--") and not found[0].rstrip().endswith(("-->", "--!>")):
            yield Tag(OPEN_COMMENT, line)
        elif not found["comment"]:
            yield Text(found[0].replace("<", "&lt;"), line)
        line += html.count("\n", start, position)


def _attributes(written: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for name, *values in _ATTRIBUTE.findall(written):
        if len(attributes) < 50:  # the sanitiser's time grows with the square of their number
            attributes.setdefault(name.lower(), "".join(values))
    return attributes


class Nesting:
    """The open elements.

    The sanitiser's time grows with their number, and it copies an unclosed link or emphasis into each later
    paragraph. So tags are passed on only in a way that leaves no doubt about what is open.
    """

    def __init__(self) -> None:
        self._open: list[Tag] = []
        self._size = 0

    def is_inside(self, *names: str) -> bool:
        return any(tag.name in names or tag.attributes.get("class") in names for tag in self._open)

    def take(self, tag: Tag) -> list[Tag]:
        """The tags to pass on in place of this one."""
        if tag.closing:
            return self._close(tag)
        passed = []
        if tag.name == "a" or (tag.name in _END_IS_OPTIONAL and self._is_ended_by(tag)):
            passed = self._close(Tag(tag.name, tag.line, closing=True))
        if tag.name not in _VOID:
            self._open.append(tag)
        self._size += sum(len(each.written) for each in self._open if each.name in _FORMATTING)
        limits.check_depth(len(self._open), tag.line)
        limits.check_size(self._size, tag.line)
        return [*passed, tag]

    def _is_ended_by(self, tag: Tag) -> bool:
        for each in reversed(self._open):
            if each.name == tag.name or each.name not in _END_IS_OPTIONAL | _FORMATTING:
                return each.name == tag.name
        return False

    def _close(self, tag: Tag) -> list[Tag]:
        for index in reversed(range(len(self._open))):
            name = self._open[index].name
            if name == tag.name:
                break
            if name == "table" or (name in _TABLE and tag.name not in _TABLE):
                return []  # nothing outside a table can be closed from within it
        else:
            return []
        if tag.name in _FORMATTING:
            del self._open[index]
            return [tag]
        inner = self._open[index + 1 :]
        # Emphasis and links run on past the end of their paragraph, as they do in a browser.
        self._open[index:] = [each for each in inner if each.name in _FORMATTING and tag.name not in _TABLE]
        unclosed = (each for each in reversed(inner) if each.name not in _FORMATTING | _END_IS_OPTIONAL)
        return [*(Tag(each.name, tag.line, closing=True) for each in unclosed), tag]
