"""An SVG drawing as a PNG. Most networks and WordPress refuse SVG, and it can hold scripts."""

import os
import re
from pathlib import Path
from tempfile import TemporaryFile
from xml.etree import ElementTree

from resvg_py import svg_to_bytes

from pressrun.core.errors import BadInput
from pressrun.media.convert import Progress

SMALL = 600  # a drawing that asks for a lesser width, such as a badge, keeps its size
WIDTH = 1600  # for any other: sharp in an article's column
_EXPORT = "Export it as PNG."


def convert(source: Path, result: Path, progress: Progress) -> None:
    try:
        root = ElementTree.parse(source).getroot()
    except ElementTree.ParseError as error:
        raise BadInput(f"The drawing is not well-formed SVG: {error}.") from None
    _refuse_what_would_be_missing(root)
    asked = re.fullmatch(r"([0-9]+)(\.[0-9]*)?(px|pt)?", root.get("width", ""))
    width = None if asked and int(asked[1]) < SMALL else WIDTH
    with TemporaryFile() as said:
        # The renderer leaves out the text that it has no font for, and only prints that it did.
        os.dup2(said.fileno(), 1)
        os.dup2(said.fileno(), 2)
        try:
            drawing = ElementTree.tostring(root, "unicode")
            png = svg_to_bytes(svg_string=drawing, width=width, dpi=96, log_information=True)
        except ValueError as error:
            raise BadInput(f"The drawing cannot be drawn: {error}. {_EXPORT}") from None
        said.seek(0)
        if re.search(rb"No fonts with|No match for .* font-family", said.read()):
            raise BadInput(f"This machine has no font for some of the drawing's text. {_EXPORT}")
    result.write_bytes(png)


def _refuse_what_would_be_missing(root: ElementTree.Element) -> None:
    for element in root.iter():
        children = [_name(child.tag) for child in element]
        # In a `switch`, plain text stands ready to take the HTML's place.
        if "foreignObject" in children and _name(element.tag) != "switch":
            raise BadInput(f"The drawing holds HTML, which only a browser can draw. {_EXPORT}")
        addresses = [value for name, value in element.items() if _name(name) == "href"]
        # The renderer would read such a path from this machine's disk.
        if _name(element.tag) != "a" and not all(each.startswith(("#", "data:")) for each in addresses):
            raise BadInput(f"The drawing uses another file. {_EXPORT}")


def _name(qualified: str) -> str:
    return qualified.rpartition("}")[2]
