"""A file's bytes as text."""

import codecs
from typing import NamedTuple

from pressrun.core.errors import BadInput

# Each further candidate makes short files easier to mistake, so a person names any other encoding.
_LIKELY = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "mac-roman", "cp1251", "cp932", "gb18030"),
)
_NOT_TEXT = "It is not a text file, or its encoding is unknown. Save it as UTF-8."


class Decoded(NamedTuple):
    text: str
    encoding: str

    @property
    def is_unicode(self) -> bool:
        """Any other encoding may be a wrong guess, so a preview names it."""
        return codecs.lookup(self.encoding).name.startswith(("utf-", "ascii"))


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """The text, without a byte order mark. An `encoding` that a person names overrules the detected one."""
    name = encoding or _detected(data)
    try:
        codecs.lookup(name)  # decoding no bytes would not look at the name
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"Line {line} is not {name} text. Name its encoding, or save it as UTF-8.") from None
    except (LookupError, ValueError):
        raise BadInput(f"{name!r} is not an encoding. Try utf-8, windows-1250 or shift-jis.") from None
    if "\0" in text:
        raise BadInput(_NOT_TEXT)
    return Decoded(text.lstrip("\ufeff"), name)


def _detected(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, include_encodings=_LIKELY, max_bytes=len(data) or 1, no_match_encoding=None)
    if found["encoding"] is None:
        raise BadInput(_NOT_TEXT)
    return found["encoding"]
