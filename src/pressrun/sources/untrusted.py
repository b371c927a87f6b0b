"""Anyone can type a search query, and a model repeats what it is fed. Here both become harmless text."""

import re
import unicodedata

import regex

from pressrun.core.errors import BadInput

# Controls, halves of characters and invisible marks; not the joiners that emoji and some scripts need.
_INVISIBLE = regex.compile(r"(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}]")
_ACTIVE = re.compile(
    r"<[/!@#a-z][^<>]{0,200}>|<(?=[/!@#a-z])"  # tags, and Slack's and Discord's mentions
    r"|\{(?:title|excerpt|url|hashtags)\}"
    r"|(?:https?://|\bwww\.|\b[a-z0-9-]{1,63}\.(?:com|net|org|io|co|ly|me|app)/)\S*|\bmedia:(?=[0-9])"
    r"|[@＠](?=\S)",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&!#|~$={%]|:(?!\s|$)")
_CODE_SPAN = re.compile(r"(`[^`]+`)")
_IMAGE_BY_REFERENCE = re.compile(r"!\[[^\[\]]{0,500}\]\[[^\[\]]{0,500}\]")
_LINK = re.compile(r"(!?)\[([^\[\]]{0,500})\]\((?:[^()]|\([^()]{0,200}\)){0,2000}\)")


def visible(text: str) -> str:
    """One line, as it reads."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", " ".join(text.split()))).split())


def line(text: str) -> str:
    """For a title or a post: no tag, link, mention or placeholder."""
    text = visible(text)
    # Taking one out can join the halves of another.
    while (cleaned := _ACTIVE.sub("", text)) != text:
        text = cleaned
    return visible(text)


def quoted(text: str) -> str:
    """To stand in Markdown and mean nothing."""
    return _PUNCTUATION.sub(r"\\\g<0>", visible(text))


def markdown(text: str) -> str:
    """Keeps the formatting and the code. HTML becomes text, images go, and links become their words."""
    from pressrun.core.markdown.parser import PARSER, blocks_of

    lines = _INVISIBLE.sub("", text).split("\n")
    blocks = (token for token in blocks_of("\n".join(lines)) if token.type in ("fence", "code_block"))
    code = {number for token in blocks for number in range(*token.map or [0])}
    cleaned = "\n".join(each if number in code else _prose(each) for number, each in enumerate(lines))
    # The parser that will publish it has the last word.
    for block in PARSER.parse(cleaned):
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline", "image", "link_open"):
                raise BadInput("holds HTML, an image or a link that could not be taken out")
    return cleaned.strip()


def _prose(text: str) -> str:
    pieces = _CODE_SPAN.split(text)
    for number in range(0, len(pieces), 2):
        piece = _IMAGE_BY_REFERENCE.sub("", pieces[number])
        for _ in range(2):  # an image may stand inside a link
            piece = _LINK.sub(lambda link: "" if link[1] else link[2], piece)
        piece = re.sub(r"\](?=[(:])", r"]\\", piece).replace("://", ":&#47;/")  # a bare address is a link too
        pieces[number] = re.sub(r"\\?<", "&lt;", piece)
    return "".join(pieces)
