"""What people write as blocks, beyond CommonMark: alerts, tasks, displayed maths and tables of contents."""

import re
from collections.abc import Callable
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin

from pressrun.core.markdown.inline import ATTRIBUTES, id_in, maths_at

# Any other name after ::: is a component of one site, whose meaning is unknown here.
_KINDS = "note|tip|hint|info|important|warning|caution|attention|danger|error|success|example|details"
_NAMED_ALERT = re.compile(rf"[ \t]*(?:!!! +)?(?P<kind>{_KINDS})\b(?P<title>.*)", re.IGNORECASE)
_QUOTED_ALERT = re.compile(r"\[!(?P<kind>[A-Za-z-]{1,30})\](?![(\[])[+-]?(?P<title>.*)\n?")
_TASK = re.compile(r"\[([ xX])\][ \t]+")
_OPEN, _DONE = "☐", "☑\ufe0e"  # the selector keeps WordPress and phones from drawing it as an emoji
_CONTENTS = re.compile(r"\[TOC\]|\[\[_?TOC_?\]\]", re.IGNORECASE)
_KRAMDOWN_CONTENTS = re.compile(r"\{: ?toc ?\}")
_OPENING_MATHS = re.compile(r"\$\$|\\\[|\\begin\{([A-Za-z]+\*?)\}")
_LONGEST_MATHS = 200  # lines
_INTERRUPTED = ["paragraph", "reference", "blockquote", "list"]

CONTENTS = "pressrun-contents"  # the element that is filled once the headings are known
LONG_ROW = "pressrun-long-row"  # the element that reports a table's row with cells to spare


def add_to(parser: MarkdownIt) -> None:
    parser.use(container_plugin, "alert", validate=lambda written, _: bool(_NAMED_ALERT.match(written)))
    parser.use(admon_plugin).use(deflist_plugin)
    _only_where(
        parser, "admonition", _INTERRUPTED, lambda state, line: _NAMED_ALERT.match(_line(state, line))
    )
    _only_where(parser, "deflist", _INTERRUPTED[:3], _has_no_signature)
    parser.block.ruler.before("fence", "maths", _maths, {"alt": _INTERRUPTED})
    parser.block.ruler.at("table", _table, {"alt": _INTERRUPTED[:2]})
    for rule in (_contents, _headings, _tasks, _alerts):
        parser.core.ruler.after("block", rule.__name__, rule)


def _only_where(
    parser: MarkdownIt, name: str, interrupts: list[str], applies: Callable[[StateBlock, int], object]
) -> None:
    """Narrows a plugin's rule that would take ordinary prose for its syntax."""
    rules = parser.block.ruler
    rule = rules.getRules("")[rules.get_active_rules().index(name)]

    def narrowed(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        return bool(applies(state, line)) and rule(state, line, end, silent)

    rules.at(name, narrowed, {"alt": interrupts})


def _line(state: StateBlock, line: int) -> str:
    """The line's start, which is enough to recognise it by."""
    start = state.bMarks[line] + state.tShift[line]
    return state.src[start : min(state.eMarks[line], start + 200)]


def _has_no_signature(state: StateBlock, line: int) -> bool:
    """`~ A name` under a quotation is its source, and no definition."""
    return not any(_line(state, near).startswith("~") for near in range(line, min(line + 3, state.lineMax)))


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """The library drops the cells that have no heading, so each row that has any is marked."""
    is_table = table(state, first, end, silent)
    if is_table and not silent:
        columns = _cells(state, first + 1)
        for line in range(first + 2, state.line):
            if _cells(state, line) > columns:
                token = state.push("html_block", "", 0)
                token.content, token.map = f"<{LONG_ROW}>", [line, line + 1]
    return is_table


def _cells(state: StateBlock, line: int) -> int:
    """Without the empty ones at the row's end."""
    return len(escapedSplit(getLine(state, line).strip().removeprefix("|").rstrip("| \t")))


def _maths(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, some of which could pass for a list or a heading."""
    if state.is_code_block(first) or not (opening := _OPENING_MATHS.match(_line(state, first))):
        return False
    closing = {"$$": "$$", "\\[": "\\]"}.get(opening[0]) or f"\\end{{{opening[1]}}}"
    start = state.bMarks[first] + state.tShift[first] + opening.end()
    for last in range(first, min(end, first + _LONGEST_MATHS)):
        if state.src.find(closing, max(start, state.bMarks[last]), state.eMarks[last]) >= 0:
            break
        if last > first and _line(state, last).startswith(opening[0]):
            return False
    else:
        return False
    written = state.getLines(first, last + 1, state.sCount[first], False).strip()
    whole = written.endswith(closing) if opening[1] else maths_at(written, 0, len(written)) == written
    if whole and not silent:
        token = state.push("maths", "div", 0)
        token.content, token.map, state.line = written, [first, last + 1], last + 1
    return whole


def _tag(name: str, tag: str, nesting: Literal[-1, 1]) -> Token:
    return Token(f"{name}_{'open' if nesting > 0 else 'close'}", tag, nesting, block=True)


def _alerts(state: StateCore) -> None:
    """An alert becomes a quotation under a bold title, which every theme and newsletter can show."""
    result: list[Token] = []
    for index, token in enumerate(state.tokens):
        found = None
        if token.type == "blockquote_open" and state.tokens[index + 1].type == "paragraph_open":
            text = state.tokens[index + 2]
            if text.map and (found := _QUOTED_ALERT.match(text.content)):
                text.content, text.map = text.content[found.end() :], [text.map[0] + 1, text.map[1]]
        elif token.type == "admonition_title_close":
            del result[-2:]  # the plugin's own title
            continue
        elif token.type.rpartition("_")[0] in ("container_alert", "admonition"):
            found = _NAMED_ALERT.match(token.info) if token.nesting > 0 else None
            token = _tag("blockquote", "blockquote", 1 if token.nesting > 0 else -1)
        result.append(token)
        if found:
            token.attrSet("class", "callout")
            text = Token("inline", "", 0, map=state.tokens[index].map, children=[])
            text.content = f"**{_title(found['kind'].capitalize(), found['title'])}**"
            result += [_tag("paragraph", "p", 1), text, _tag("paragraph", "p", -1)]
    state.tokens = result


def _title(kind: str, written: str) -> str:
    """A warning keeps its word before a title of its own, since no colour says what it is."""
    title = ATTRIBUTES.sub("", written).strip()
    title = title[1:-1].strip() if title[:1] + title[-1:] in ("[]", '""') else title
    if title and kind in ("Warning", "Caution", "Danger") and not title.lower().startswith(kind.lower()):
        return f"{kind}: {title}"
    return title or kind


def _tasks(state: StateCore) -> None:
    """The box is a character, because blogs take form fields out of an article."""
    for item, text in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and text.type == "inline" and (box := _TASK.match(text.content)):
            text.content = f"{_OPEN if box[1] == ' ' else _DONE} {text.content[box.end() :]}"


def _headings(state: StateCore) -> None:
    for heading, text in zip(state.tokens, state.tokens[1:], strict=False):
        if heading.type != "heading_open":
            continue
        words, brace, rest = text.content.rpartition("{")
        if (found := ATTRIBUTES.fullmatch(brace + rest)) and not words.endswith("\\"):
            text.content = words.rstrip().rstrip("#").rstrip() if " #" in words[-8:] else words.rstrip()
            if name := id_in(found["items"]):
                heading.attrSet("id", name)


def _contents(state: StateCore) -> None:
    """`[TOC]` as a paragraph, or kramdown's list of one item with `{:toc}` under it."""
    result: list[Token] = []
    end = 0
    for index, token in enumerate(state.tokens):
        if index < end:
            continue
        near = state.tokens[index : index + 7]
        if token.type == "paragraph_open" and _CONTENTS.fullmatch(near[1].content):
            end = index + 3
        elif (
            token.type.endswith("_list_open")
            and len(near) == 7
            and near[6].type.endswith("_list_close")
            and _KRAMDOWN_CONTENTS.search(near[3].content)
        ):
            end = index + 7
        result.append(
            Token("html_block", "", 0, content=f"<{CONTENTS}>", map=token.map) if index < end else token
        )
    state.tokens = result
