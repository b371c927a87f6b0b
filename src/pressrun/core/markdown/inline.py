"""What people write within a line, beyond CommonMark: maths, addresses, highlights and attributes."""

import re
from html import escape

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

# A dollar sign opens maths only if it touches what follows, and closes it only if it touches what precedes
# and no digit follows. So `$5 and $6` is text.
_DOLLARS = r"\$\$(?:[^$`\\]|\\.|\$(?!\$))++\$\$|(?<![0-9A-Za-z$])\$(?!\s)(?:[^$`\\]|\\.)++(?<!\s)\$(?![0-9])"
_BRACKETS = r"\\\((?:[^`\\]|\\[^()])++\\\)|\\\[(?:[^`\\]|\\[^\[\]])++\\\]"
_MATHS = re.compile(rf"{_DOLLARS}|\$`[^`]++`\$|{_BRACKETS}", re.DOTALL)
_TEX = re.compile(r"\\[A-Za-z{]|(?<!\\)[_^]|^\{|^\s*[A-Za-z](?:\(| ?[-+*/=<>,] ?\w)")
_VARIABLE = re.compile(r"(?<![0-9A-Za-z])\\\( ?[A-Za-z] ?\\\)")
_NOT_TEX = re.compile(r"\]\(|://|</[a-z]+>|\*\*\w")

_ITEM = r"""[.#][^\s{}.#"'=,]++|[\w-]++=(?:"[^"{}]*+"|'[^'{}]*+'|[^\s{}"']++)"""
ATTRIBUTES = re.compile(
    rf"\{{(?P<colon>:?) ?(?P<items>(?:(?:{_ITEM})\s*+)++|(?<=:)toc ?|(?<=: )toc ?|(?<=:)no_toc)\}}"
)
_ID = re.compile(r"""(?:(?<![^\s\w-])#|\bid=["']?)([^\s{}.#"']+)""")

_EAST_ASIAN = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u303f\uff00-\uffef"
_IS_EAST_ASIAN = regex.compile(f"[{_EAST_ASIAN}]").search
_ADDRESS = regex.compile(
    r"://\w(?:[^\s<>()\[\]`\"“”…\\\u3000-\u303f\uff00-\uffef]|\([^\s<>()]*\)){1,2000}(?<![.,:;!?'’*_~])"
)
_HIGHLIGHT = re.compile(
    r"(?<![0-9A-Za-z=])==(?![\s=>])((?:[^=`]|=(?!=)|`[^`]{0,200}+`){1,2000}+)(?<![\s<])==(?![0-9A-Za-z=])"
)


def add_to(parser: MarkdownIt) -> None:
    rules = parser.inline.ruler
    rules.before("escape", "maths", _maths)
    rules.at("emphasis", _emphasis)
    for rule in (_address, _highlight, _attributes):
        rules.push(rule.__name__, rule)


def maths_at(text: str, start: int, end: int) -> str:
    """The formula that starts here, with its delimiters, or nothing."""
    found = _MATHS.match(text, start, end)
    if not found or _NOT_TEX.search(found[0]):
        return ""
    if "%%" in found[0] and text[start] == "$" != text[start + 1]:
        return ""  # a private comment must not pass for part of a formula
    # Converters escape ordinary brackets the same way: `\[1\]` and `\(see above\)` are text.
    is_maths = text[start] == "$" or _TEX.search(found[0][2:-2]) or _VARIABLE.match(text, start)
    return found[0] if is_maths else ""


def id_in(attributes: str) -> str:
    found = _ID.search(re.sub(r'(?<!\bid)="[^"]*"', "", attributes))
    return found[1] if found else ""


def _html(state: StateInline, silent: bool, html: str, length: int) -> bool:
    if not silent:
        state.push("html_inline", "", 0).content = html
    state.pos += length
    return True


def _maths(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (written := maths_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("maths", "span", 0).content = written.replace("`", "")  # GitHub writes $`x`$
    state.pos += len(written)
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside `**` where punctuation is inside, and Chinese has no spaces."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : min(state.pos + 1, state.posMax)]
    if state.src[start] == "*" and before.strip() and after.strip() and _IS_EAST_ASIAN(before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            if delimiter.length > 1:
                delimiter.open = delimiter.close = True
    return True


def _address(state: StateInline, silent: bool) -> bool:
    if silent or state.linkLevel or state.src[state.pos] != ":":
        return False
    # One that follows `]: ` or `](` is a link that went wrong. It stays text, to be found as such.
    scheme = re.search(r"(?<![0-9A-Za-z/=])(?<!\]: )(?<!\]\()(?<!\]\(\()https?\Z", state.pending[-9:])
    rest = scheme and _ADDRESS.match(state.src, state.pos, state.posMax)
    if not (scheme and rest):
        return False
    state.pending = state.pending.removesuffix(scheme[0])
    state.push("link_open", "a", 1).attrSet("href", state.md.normalizeLink(scheme[0] + rest[0]))
    state.push("text", "", 0).content = scheme[0] + rest[0]
    state.push("link_close", "a", -1)
    state.pos = rest.end()
    return True


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _HIGHLIGHT.match(state.src, state.pos, state.posMax)):
        return False
    end = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = found.span(1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = found.end(), end
    return True


def _attributes(state: StateInline, silent: bool) -> bool:
    """Classes belong to the site's own style sheet, so of `{.wide #name}` only the name is kept."""
    if not (found := ATTRIBUTES.match(state.src, state.pos, state.posMax)):
        return False
    before, after = state.src[state.pos - 1 : state.pos], state.src[found.end() : found.end() + 1]
    alone = before in ("", "\n") and after in ("", "\n")
    if not (found["colon"] or alone or (before in (")", "]", "`", "*") and not state.pending)):
        return False
    name = id_in(found["items"])
    return _html(state, silent, f'<a id="{escape(name)}"></a>' if name else "", len(found[0]))
