"""The templates, and the filters through which users' text may become more than text."""

import hashlib
import re
import zlib
from functools import cache
from pathlib import Path

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pressrun import platforms
from pressrun.actions.paging import COUNTED
from pressrun.core import languages
from pressrun.core.diff import by_words
from pressrun.core.errors import TooLarge
from pressrun.core.plurals import counted, listed
from pressrun.faces import words
from pressrun.platforms import options
from pressrun.web import charts
from pressrun.wording import labelled

STATIC = Path(__file__).parent / "static"

# These read the sanitiser's output, which quotes every attribute and escapes any <, > or " within one.
_IMAGE = re.compile(r"<img\b[^<>]*>")
_SOURCE = re.compile(r' src="([^"]*)"')
_ALT = re.compile(r' alt="([^"]*)"')
_STYLED = re.compile(r"<t[dh] [^<>]*>")
_STYLE = re.compile(r' style="(?:text-align: ?(\w+))?[^"]*"')
_LINK = re.compile(r"<a\b[^<>]*>")
_ADDRESS = re.compile(r' href="(?:https?://|#)[^"]*"')
_ID = re.compile(r' id="[^"]*"')
_TAG = re.compile(r"<[a-z][^<>]*>")
_HEADING = re.compile(r"<h([1-6])\b")
_OWN_PLACE = re.compile(r' id="| href="#')


@cache
def static(name: str) -> str:
    """A file's address, which changes with its content so that no browser keeps an old one."""
    return f"/static/{name}?{zlib.crc32((STATIC / name).read_bytes()):x}"


def web_address(address: str | None) -> str | None:
    """An address from a user or a network, if it is safe to link to."""
    return address if address and address.lower().startswith(("http://", "https://")) else None


def article_html(markdown: str, base: str, show_alt: bool = False) -> Markup:
    """An article as a page can show it: with nothing from another host, and no inline style."""
    from pressrun.core.markdown import to_html_with_lines

    def image(tag: re.Match[str]) -> str:
        source, alt = (found[1] if (found := part.search(tag[0])) else "" for part in (_SOURCE, _ALT))
        if re.fullmatch("media:[0-9]{1,15}", source):
            caption = f'<span class="meta alt-text">{f"Alt text: {alt}" if alt else "No alt text"}</span>'
            return f'<img src="{base}/media/{source.removeprefix("media:")}" alt="{alt}">{caption * show_alt}'
        link = f' href="{source}"' if web_address(source) else ""
        return f'<a class="remote-image"{link} target="_blank" rel="noreferrer">Image: {alt or source}</a>'

    def link(tag: re.Match[str]) -> str:
        name, address = (found[0] if (found := part.search(tag[0])) else "" for part in (_ID, _ADDRESS))
        elsewhere = ' target="_blank" rel="noreferrer"' if address.startswith(' href="http') else ""
        return f"<a{name}{address}{elsewhere}>"

    above: list[str] = []

    def heading(tag: re.Match[str]) -> str:
        """To a screen reader, each stands under the article's title, and no level is left out."""
        above[:] = [*(level for level in above if level < tag[1]), tag[1]]
        return f'{tag[0]} aria-level="{2 + len(above)}"'

    try:
        html = to_html_with_lines(markdown)
    except TooLarge as problem:
        return Markup("<p>The article cannot be shown. {}</p>").format(problem.message)
    # No id in an article may take the place of one of the page's own.
    html = _TAG.sub(lambda tag: _OWN_PLACE.sub(r"\g<0>article-", tag[0]), html)
    html = _STYLED.sub(lambda tag: _STYLE.sub(r' class="align-\1"', tag[0]), html)
    html = _HEADING.sub(heading, _LINK.sub(link, html))
    return Markup(_IMAGE.sub(image, html))


def at_least(count: int) -> str:
    """Counting stops at a limit, so that it is quick whatever is stored."""
    return f"{COUNTED - 1}+" if count >= COUNTED else str(count)


def version_of(stored: object) -> str:
    """A digest of the values that a form edits, by which a newer save is noticed."""
    return hashlib.sha256(orjson.dumps(stored, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    static=static,
    charts=charts,
    words=words,
    platform_of=platforms.get,
    written_option=options.written,
    language_names=languages.NAMES,
    version_of=version_of,
    zip=zip,
    by_words=by_words,
)
TEMPLATES.filters.update(
    web_address=web_address,
    article_html=article_html,
    at_least=at_least,
    counted=counted,
    labelled=labelled,
    listed=listed,
    sentence=words.sentence,
    thousands="{:,}".format,
)
