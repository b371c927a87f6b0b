"""Markdown as HTML that is not yet safe, with marks that say which line each part came from."""

from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from pressrun.core.markdown import blocks, inline, limits

# The parser replaces this character wherever a text holds it, so nobody can write a mark.
MARK = "\0"
# Looking for the end of a link's words takes time for each [ that is open, so past this many it gives up.
_DEEPEST_BRACKETS = 8


def _check_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    limits.check_depth(state.level, line + 1)
    limits.check_pieces(len(state.tokens), line + 1)
    return False


def _check_inline(state: StateInline, silent: bool) -> bool:
    state.env["pieces"] += silent  # looking ahead makes nothing, but takes as long
    limits.check_pieces(state.env["pieces"] + len(state.tokens), state.env.get("line", 1))
    if silent and state.level > _DEEPEST_BRACKETS:
        state.pos = state.posMax
        return True
    return False


def _parse_lines(state: StateCore) -> None:
    """As the library's own rule, but it counts what it makes and marks the lines."""
    size, state.env["pieces"] = 0, len(state.tokens)
    for token in state.tokens:
        state.env["line"] = line = token.map[0] + 1 if token.map else state.env.get("line", 1)
        if token.type == "inline":
            token.children = state.md.inline.parse(token.content, state.md, state.env, [])
            state.env["pieces"] += len(token.children)
            # Each use of a reference repeats its address.
            size += sum(len(str(value)) for child in token.children for value in child.attrs.values())
            limits.check_size(size, line)


def _maths(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    return f'<{token.tag} class="math">{escape(token.content, quote=False)}</{token.tag}>'


def _escaped(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """The empty mark keeps a character that was escaped from passing for syntax later."""
    return MARK * 2 + escape(tokens[index].content) + MARK * 2


def _parser() -> MarkdownIt:
    # The library drops what is nested past its own limit, so ours has to come first.
    parser = MarkdownIt("commonmark", {"maxNesting": limits.DEEPEST + 10})
    parser.enable(["table", "strikethrough"]).disable("text_join").use(footnote_plugin, inline=False)
    blocks.add_to(parser)
    inline.add_to(parser)
    parser.block.ruler.before(parser.block.ruler.get_active_rules()[0], "limits", _check_block)
    parser.inline.ruler.after("text", "limits", _check_inline)
    parser.core.ruler.at("inline", _parse_lines)
    parser.add_render_rule("maths", _maths)
    parser.add_render_rule("text_special", _escaped)
    # The library puts its rules in order at their first use, and two threads must not both be the first.
    for ruler in (parser.core.ruler, parser.block.ruler, parser.inline.ruler, parser.inline.ruler2):
        ruler.getRules("")
    return parser


PARSER = _parser()


def plain_text(tokens: Sequence[Token]) -> str:
    """What a reader sees of inline tokens."""
    return "".join(
        " " if token.type.endswith("break") else plain_text(token.children or ()) or token.content
        for token in tokens
        if token.type != "html_inline"
    )


def blocks_of(markdown: str) -> list[Token]:
    """Without reading the text within them, which takes most of the time."""
    limits.check_lines(markdown)
    return PARSER.block.parse(markdown, PARSER, {}, []) or []


def marked_html(markdown: str) -> str:
    limits.check_lines(markdown)
    env: dict[str, Any] = {}
    tokens = PARSER.parse(markdown, env)
    marked: list[Token] = []
    for token in tokens:
        if token.map and not token.nesting:
            mark = Token("html_inline", "", 0, content=f"{MARK}{token.map[0] + 1}{MARK}")
            if token.children is None:
                marked.append(mark)
            else:
                token.children.insert(0, mark)
        if token.type == "fence" and token.info.strip() == "math":
            token = Token("maths", "div", 0, content=f"$$\n{token.content}$$")
        for child in token.children or ():
            if child.type == "image":  # the library's own alt text leaves out escapes and maths
                child.children = [Token("text", "", 0, content=plain_text(child.children or ()))]
        marked.append(token)
    return str(PARSER.renderer.render(marked, PARSER.options, env))
