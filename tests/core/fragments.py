"""Pieces of every syntax that articles are read for, and a measure of work that needs no clock."""

import sys
from contextlib import suppress

from pressrun.core.errors import BadInput

FRAGMENTS = [
    *(
        "a",
        " ",
        "\n",
        "\n\n",
        "    ",
        "\\",
        "&",
        "注：",
        "*",
        "**",
        "_",
        "~~",
        "==",
        "`",
        "```\n",
        "--",
        ":tea:",
    ),
    *("$", "$$", "\\(", "\\)", "\\[", "\\]", "\\\\(", "\\begin{a}", "\\end{a}"),
    *(
        "[",
        "]",
        "![",
        "](",
        ")",
        "](#a)",
        "](/a)",
        "[a]",
        "[a]: /b\n",
        "[^a]",
        "[^a]: ",
        "^[",
        "[[",
        "]]",
        "%%",
    ),
    *(
        "# ",
        "> ",
        "- ",
        "1. ",
        "[ ] ",
        "[!tip]",
        ":::tip\n",
        ":::\n",
        "!!! tip\n",
        ": ",
        "[TOC]",
        "|a|\n|-|\n",
    ),
    *(
        "{",
        "}",
        "{#a}",
        "{: .a}",
        "{:toc}",
        "{{",
        "}}",
        "{{< ",
        " >}}",
        "{% ",
        " %}",
        "{% raw %}",
        "{% endraw %}",
    ),
    *(
        "<",
        ">",
        "<div>",
        "</div>",
        "<b>",
        "</p>",
        "<table><td>",
        '<a name="a">',
        "<!--",
        "-->",
        "<pre>",
        "<x-y>",
    ),
    *(
        "<script>",
        "</script>",
        "<svg>",
        '<img onerror="a" src=',
        "javascript:a",
        "https://a.test/",
        "media:1",
    ),
]


def steps(work, *given):
    """How many calls it makes until it has a result or refuses."""
    count = 0

    def step(*_):
        nonlocal count
        count += 1

    sys.setprofile(step)
    try:
        with suppress(BadInput):
            work(*given)
    finally:
        sys.setprofile(None)
    return count
