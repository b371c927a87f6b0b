"""What a file is, told by its content and never by its name."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from pressrun.core.errors import BadInput, TooLarge
from pressrun.media import mp4
from pressrun.media.convert import Converter

MAX_IMAGE = 100_000_000
MAX_VIDEO = 1_000_000_000
HEAD = 4096  # enough to tell a file's kind

EXTENSIONS = {
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "video/mp4": "mp4",
}
_HEIC, _SVG, _MOV = "image/heic", "image/svg+xml", "video/quicktime"  # converted on the way in
_TAKEN = "Use a JPEG, HEIC, PNG, GIF, WebP, AVIF or SVG image, or an MP4 or MOV video."
# First match wins. What is no media type is the name under which it is refused.
_KINDS = (
    (rb"\xff\xd8\xff", "image/jpeg"),
    (rb"\x89PNG\r\n\x1a\n", "image/png"),
    (rb"GIF8[79]a", "image/gif"),
    (rb"RIFF....WEBP", "image/webp"),
    (rb"....ftyp(?:....){0,6}?avi[fs]", "image/avif"),
    (rb"....ftyp(?:hei|hev|mif1|msf1)", _HEIC),
    (rb"....ftypqt|....(?:moov|wide|mdat)|\0...(?:free|skip)", _MOV),
    (rb"....ftyp", "video/mp4"),
    (rb"\x1a\x45\xdf\xa3", "a WebM or Matroska video"),
    (rb"II\*\0|MM\0\*", "a TIFF image"),
    (rb"%PDF", "a PDF document"),
    (rb"(?i).*<(?:html|!doctype html)", "a web page"),
    (rb"(?i).*<(?:svg|!doctype svg)", _SVG),
    (rb"\Z", "empty"),
)


@dataclass(frozen=True, slots=True)
class File:
    """A usable image or video. Width and height are as a viewer sees them, after any rotation."""

    digest: str
    type: str
    size: int
    width: int
    height: int
    seconds: float = 0

    @property
    def is_video(self) -> bool:
        return self.type.startswith("video/")


def type_of(head: bytes) -> str:
    """The media type of a file that starts so."""
    kind = next((kind for pattern, kind in _KINDS if re.match(pattern, head, re.DOTALL)), None)
    if kind is None or kind not in (*EXTENSIONS, _HEIC, _SVG, _MOV):
        raise BadInput(f"The file is {kind or 'not an image or a video'}. {_TAKEN}")
    return kind


def check_size(type: str, size: int) -> None:
    kind, limit = ("A video", MAX_VIDEO) if type.startswith("video/") else ("An image", MAX_IMAGE)
    if size > limit:
        raise TooLarge(f"The file is too large. {kind} may have {limit // 1_000_000:,} MB.")


def converter_for(path: Path) -> Converter | None:
    """None for a file that is stored as it is."""
    with path.open("rb") as file:
        type, size = type_of(file.read(HEAD)), path.stat().st_size
        check_size(type, size)
        if type == "video/mp4":
            fitness = mp4.fitness(file, size)
            if fitness.problem:
                _need("av", f"This video {fitness.problem}, and converting it")
            return "video" if fitness.problem or (fitness.improvable and find_spec("av")) else None
    if type == _MOV:
        _need("av", "Converting a MOV video")
        return "video"
    if type == _HEIC:
        _need("pillow_heif", "Converting a HEIC photo")
        return "photo"
    if type == _SVG:
        return "drawing"
    from pressrun.media import images

    return "photo" if type == "image/jpeg" and images.is_huge_jpeg(path) else None


def _need(module: str, work: str) -> None:
    if not find_spec(module):
        raise BadInput(
            f'{work} needs the media extra. Whoever runs Pressrun installs it: pip install ".[media]"'
        )


def examine(path: Path) -> File:
    """For a file that needs no converter. Refuses one that could not be published."""
    with path.open("rb") as file:
        type, size = type_of(file.read(HEAD)), path.stat().st_size
        check_size(type, size)
        if type == "video/mp4":
            width, height, seconds = mp4.probe(file, size)
        else:
            from pressrun.media import images

            (width, height), seconds = images.verify(path), 0
        file.seek(0)
        return File(hashlib.file_digest(file, "sha256").hexdigest(), type, size, width, height, seconds)


def plain_name(name: str, type: str) -> str:
    """A name that is safe in any header or address, with the extension of `type`."""
    stem = unicodedata.normalize("NFKD", PurePosixPath(name).stem).encode("ascii", "ignore").decode()
    return f"{re.sub('[^A-Za-z0-9]+', '-', stem)[:60].strip('-') or 'file'}.{EXTENSIONS[type]}"
