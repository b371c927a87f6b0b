"""Keeps an article whole through Ghost's conversion to its editor's format.

The conversion reorders nested lists, joins a quote's paragraphs and drops linked images. Blocks that it
keeps stay editable as usual; the others go into HTML cards, which it leaves alone.
"""

import re
from collections.abc import Iterator
from itertools import groupby

_TAG = re.compile(r'<(/?)([a-z][a-z0-9]*+)(?:"[^"]*+"|[^<>"])*+>')
_VOID = {"area", "br", "col", "hr", "img", "source", "track", "wbr"}
_INLINE = {"a", "b", "br", "code", "em", "i", "s", "strong", "sub", "sup"}
_KEPT = re.compile(r"p|h[1-6]|hr|pre|[ou]l( li)+|blockquote p")
_LONE_IMAGE = re.compile(r"<p><img [^<>]*></p>")


def with_cards(html: str) -> str:
    """`html` is sanitised, so its tags are balanced and its attributes are in double quotes."""
    parts = []
    html = html.replace('<blockquote class="callout"', "<blockquote")  # themes style only a plain quotation
    for kept, blocks in groupby(_blocks(html), key=lambda block: _is_kept(*block)):
        run = "".join(block for block, _ in blocks)
        parts.append(run if kept else f"<!--kg-card-begin: html-->{run}<!--kg-card-end: html-->")
    return "".join(parts)


def _blocks(html: str) -> Iterator[tuple[str, list[str]]]:
    """Each top-level element, with the text before it, and the names of its tags."""
    start = depth = 0
    names: list[str] = []
    for tag in _TAG.finditer(html):
        closing, name = tag.groups()
        if closing:
            depth -= 1
        else:
            names.append(name)
            depth += name not in _VOID
        if depth == 0:
            yield html[start : tag.end()], names
            start, names = tag.end(), []
    if html[start:].strip():
        yield html[start:], names


def _is_kept(block: str, names: list[str]) -> bool:
    block = block.strip()
    if not block.startswith("<") or ' id="' in block:
        return False
    shape = " ".join(name for name in names if name not in _INLINE)
    return bool(_KEPT.fullmatch(shape) or _LONE_IMAGE.fullmatch(block))
