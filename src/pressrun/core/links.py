"""The links in a post's text."""

import re
from collections.abc import Mapping

from pressrun.core.templates import with_utm

LINK = re.compile(r"""(?<![A-Za-z0-9])(?i:https?://)\w[^\s<>"|`“”‘’«»「」（）。、，！？]*""")


def trimmed(address: str) -> str:
    """Without the sentence's punctuation, and the brackets that it did not open itself."""
    unopened = {")": address.count(")") - address.count("("), "]": address.count("]") - address.count("[")}
    end = len(address)
    while (last := address[end - 1]) in ".,;:!?'…" or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return address[:end]


def first_link(text: str) -> str:
    """Empty if there is none."""
    return trimmed(found[0]) if (found := LINK.search(text)) else ""


def tagged(text: str, utm: Mapping[str, str]) -> str:
    """The text with these UTM tags on each of its links."""

    def tag(found: re.Match[str]) -> str:
        address = trimmed(found[0])
        try:
            return with_utm(address, utm) + found[0][len(address) :]
        except ValueError:  # it only begins like an address
            return found[0]

    return LINK.sub(tag, text) if utm else text
