"""A HEIC photo, or a JPEG with more pixels than the server decodes, as an ordinary JPEG."""

import math
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageOps

from pressrun.core.errors import TooLarge
from pressrun.media.convert import Progress

MOST_PIXELS = 210_000_000  # phones reach 200 million
LONGEST_SIDE = 8192  # of the result; no network shows more
_TURNS: dict[object, Image.Transpose] = {6: Image.Transpose.ROTATE_270, 8: Image.Transpose.ROTATE_90}


def convert(source: Path, result: Path, progress: Progress) -> None:
    with suppress(ImportError):  # a JPEG needs no extra
        from pillow_heif import register_heif_opener

        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = None
    with Image.open(source) as opened:
        if math.prod(opened.size) > MOST_PIXELS:
            raise TooLarge(f"The photo is too large. It may have {MOST_PIXELS // 1_000_000} million pixels.")
        opened.thumbnail((LONGEST_SIDE, LONGEST_SIDE), reducing_gap=1)
        progress(0.6)
        photo = ImageOps.exif_transpose(opened)
    # A HEIC says how to turn it in an `irot` box, so pillow-heif sets EXIF's orientation aside. But some
    # camera apps write only that, and their upright photo then still lies as the sensor does.
    turn = _TURNS.get(photo.info.get("original_orientation"))
    if turn and photo.width > photo.height and b"irot" not in source.read_bytes():
        photo = photo.transpose(turn)
    # Only the colours' profile is carried over, so the place and the device stay behind.
    profile, photo.info = photo.info.get("icc_profile"), {}
    if photo.has_transparency_data:
        photo.save(result, "PNG", icc_profile=profile)
    else:
        photo.save(result, "JPEG", icc_profile=profile, quality=92)
