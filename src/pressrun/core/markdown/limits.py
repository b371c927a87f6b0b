"""How much an article may ask for. A few kilobytes of Markdown can otherwise become gigabytes of HTML."""

from pressrun.core.errors import TooLarge

MOST_LINES = 100_000
DEEPEST = 100  # elements inside one another
MOST_PIECES = 300_000  # tags and runs of text
LARGEST_HTML = 5_000_000  # characters


class OverLimit(TooLarge):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"Line {line}: {cause}")
        self.line, self.cause = line, cause


def check_lines(markdown: str) -> None:
    if markdown.count("\n") + markdown.count("\r") - markdown.count("\r\n") > MOST_LINES:
        raise OverLimit(MOST_LINES + 1, f"the article has over {MOST_LINES:,} lines.")


def check_depth(depth: int, line: int) -> None:
    if depth > DEEPEST:
        raise OverLimit(line, f"lists, quotes or HTML elements are nested over {DEEPEST} deep.")


def check_pieces(count: int, line: int) -> None:
    if count > MOST_PIECES:
        raise OverLimit(line, f"the article has over {MOST_PIECES:,} tags and runs of text by here.")


def check_size(characters: int, line: int) -> None:
    if characters > LARGEST_HTML:
        raise OverLimit(line, f"the article's HTML is over {LARGEST_HTML:,} characters by here.")
