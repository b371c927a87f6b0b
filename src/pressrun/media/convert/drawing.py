"""An SVG drawing as a PNG. Most networks and WordPress refuse SVG, and it can hold scripts."""

import os
import re
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from xml.etree import ElementTree

from resvg_py import svg_to_bytes

from pressrun.core.errors import BadInput
from pressrun.media.convert import Progress

SMALL = 600  # a drawing that asks for a lesser width, such as a badge, keeps its size
WIDTH = 1600  # for any other: sharp in an article's column
_EXPORT = "Export it as PNG."
_HTML = "{http://www.w3.org/1999/xhtml}"
_NO_FONT = re.compile(r"No fonts with|No match for .* font-family")
_CSS_COLOUR = re.compile(r"Failed to parse (?:fill|stroke|stop-color) value: '(?!url)([a-z-]+)\(")
# The renderer's own choice is Liberation, but most servers have only these.
_DEJAVU = {
    "serif_family": "DejaVu Serif",
    "sans_serif_family": "DejaVu Sans",
    "monospace_family": "DejaVu Sans Mono",
}


def convert(source: Path, result: Path, progress: Progress) -> None:
    try:
        root = ElementTree.parse(source).getroot()
    except ElementTree.ParseError as error:
        raise BadInput(f"The drawing is not well-formed SVG: {error}.") from None
    _refuse_what_would_be_missing(root)
    asked = re.fullmatch(r"([0-9]+)(\.[0-9]*)?(px|pt)?", root.get("width", ""))
    width = None if asked and int(asked[1]) < SMALL else WIDTH
    png, warnings = _draw(root, width, {})
    if _NO_FONT.search(warnings):
        png, warnings = _draw(root, width, _DEJAVU)
    if _NO_FONT.search(warnings):
        raise BadInput(f"This machine has no font for some of the drawing's text. {_EXPORT}")
    if colour := _CSS_COLOUR.search(warnings):
        raise BadInput(f"The drawing has the colour {colour[1]}(…), which only a browser knows. {_EXPORT}")
    result.write_bytes(png)


def _draw(root: ElementTree.Element, width: int | None, fonts: dict[str, Any]) -> tuple[bytes, str]:
    """The PNG and the renderer's warnings, which it only prints. They tell what it left out or drew black."""
    drawing = ElementTree.tostring(root, "unicode")
    with TemporaryFile("w+", errors="replace") as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
        try:
            png = svg_to_bytes(svg_string=drawing, width=width, dpi=96, log_information=True, **fonts)
        except ValueError as error:
            raise BadInput(f"The drawing cannot be drawn: {error}. {_EXPORT}") from None
        printed.seek(0)
        return png, printed.read()


def _refuse_what_would_be_missing(root: ElementTree.Element) -> None:
    for element in root.iter():
        # draw.io and Mermaid write their labels so. The plain text that draw.io adds is cut short, or an
        # apology. Illustrator's `foreignObject` holds no HTML, only data for the editor.
        if _name(element.tag) == "foreignObject" and (
            "".join(element.itertext()).strip() or element.find(f".//{_HTML}*") is not None
        ):
            raise BadInput(f"The drawing holds HTML, which only a browser can draw. {_EXPORT}")
        addresses = [value for name, value in element.items() if _name(name) == "href"]
        # The renderer would read such a path from this machine's disk.
        if _name(element.tag) != "a" and not all(each.startswith(("#", "data:")) for each in addresses):
            raise BadInput(f"The drawing uses another file. {_EXPORT}")


def _name(qualified: str) -> str:
    return qualified.rpartition("}")[2]
