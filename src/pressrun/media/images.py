"""Checking an image, and fitting it to a network's rules. No copy carries the original's metadata."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, JpegImagePlugin

from pressrun.core.errors import BadInput, TooLarge
from pressrun.platforms.base import ImageRules

MAX_PIXELS = 70_000_000
MAX_FRAMES = 2000
MAX_ANIMATION = 500_000_000  # pixels in all frames together
_HELD_ANIMATION = 60_000_000  # of a fitted copy, whose frames are all in memory while it is written

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")
_JPEG, _PNG, _GIF, _WEBP = "image/jpeg", "image/png", "image/gif", "image/webp"
_DECODING = threading.BoundedSemaphore(2)  # one decoded image can take hundreds of megabytes


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = TooLarge(f"The image is too large. It may have {MAX_PIXELS // 1_000_000} million pixels.")
    with _DECODING, path.open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise too_large
                yield image
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise too_large from None
        except (BadInput, MemoryError):
            raise
        except Exception as error:  # each decoder has its own ways to fail
            raise BadInput("The image is damaged or cut short. Save it again.") from error


def is_huge_jpeg(path: Path) -> bool:
    """Whether it has more pixels than this process decodes. `verify` refuses one that cannot be read."""
    with suppress(Exception), JpegImagePlugin.JpegImageFile(path) as image:
        return image.width * image.height > MAX_PIXELS
    return False


def _type(image: Image.Image) -> str:
    # Phones add a preview or a depth map to a JPEG, which Pillow then calls MPO.
    return _JPEG if image.format == "MPO" else Image.MIME[image.format or ""]


def _frames(image: Image.Image) -> int:
    return 1 if _type(image) == _JPEG else getattr(image, "n_frames", 1)


def verify(path: Path) -> tuple[int, int]:
    """Decodes all of it. Returns its width and height when upright."""
    with _opened(path) as image:
        (width, height), frames = image.size, _frames(image)
        image.draft(None, (1, 1))
        for number in range(frames):
            image.seek(number)
            if frames > MAX_FRAMES or frames * image.width * image.height > MAX_ANIMATION:
                raise TooLarge("The animation is too long for its size. Use an MP4 video.")
            image.load()
        sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (height, width) if sideways else (width, height)


def measure(path: Path) -> tuple[str, int, int]:
    """A fitted copy's type, width and height."""
    with Image.open(path, formats=_FORMATS) as image:
        return _type(image), image.width, image.height


def fit(path: Path, rules: ImageRules) -> bytes:
    """An animation stays one where the rules take GIF. Elsewhere its first frame stands in."""
    with _opened(path) as source:
        as_it_is = _type(source) == _GIF and _GIF in rules.types and _fits(source, path, rules)
        # A GIF has no EXIF, but an editor may have copied the place into its XMP.
        if as_it_is and b"GPSLatitude" not in (data := path.read_bytes()):
            return data
        if _frames(source) > 1 and _GIF in rules.types:
            return _animation(source, rules)
        return _still(source, rules)


def _fits(image: Image.Image, path: Path, rules: ImageRules) -> bool:
    padded = _canvas(image.size, rules)
    small = max(padded) <= rules.side and image.width * image.height <= (rules.gif_pixels or math.inf)
    return small and padded == image.size and path.stat().st_size <= rules.size


def _still(source: Image.Image, rules: ImageRules) -> bytes:
    original, side = _type(source), rules.side
    tables = getattr(source, "quantization", None) if source.mode == "RGB" else None
    if (scale := side / max(source.size)) < 1:
        source.draft(None, (math.ceil(source.width * scale), math.ceil(source.height * scale)))
    ImageOps.exif_transpose(source, in_place=True)
    profile = source.info.get("icc_profile") if source.mode in ("RGB", "RGBA", "P") else None
    image = _shaped(_true_colour(source), rules, side)
    # Best first: as it came, then the smaller encodings. Transparency is kept while any type can hold it.
    clear = image.mode == "RGBA"
    lossy = [
        type for type in ((_WEBP, _PNG, _JPEG) if clear else (_JPEG, _WEBP, _PNG)) if type in rules.types
    ]
    ways: list[tuple[str, dict[str, Any]]] = [(lossy[0], {"quality": quality}) for quality in (88, 75)]
    if lossy[0] == _PNG:
        ways = [(_PNG, {})]
    elif original in (_PNG, _GIF) and _PNG in rules.types:
        ways.insert(0, (_PNG, {}))
    elif original == _WEBP and _WEBP in rules.types:
        ways.insert(0, (_WEBP, {"quality": 88}))
    elif tables and lossy[0] == _JPEG:
        ways.insert(0, (_JPEG, {"qtables": tables}))
    while True:
        for type, options in ways:
            if len(data := _encoded(image, type, icc_profile=profile, **options)) <= rules.size:
                return data
        ways, profile = ways[-1:], profile if len(profile or b"") < rules.size // 10 else None
        image = _shaped(image, rules, _smaller(max(image.size), len(data), rules))


def _animation(source: Image.Image, rules: ImageRules) -> bytes:
    pixels = min(_HELD_ANIMATION / _frames(source), rules.gif_pixels or math.inf)  # of one frame
    scale = min(1, math.sqrt(pixels / (source.width * source.height)))
    side = min(rules.side, max(1, int(max(source.size) * scale)))
    loop = source.info.get("loop")
    while True:
        frames, durations = [], []
        for frame in ImageSequence.Iterator(source):
            shaped = _shaped(ImageOps.exif_transpose(frame).convert("RGBA"), rules, side)
            frames.append(shaped.quantize(method=Image.Quantize.FASTOCTREE))
            durations.append(frame.info.get("duration", 100))
        options = {"save_all": True, "append_images": frames[1:], "duration": durations, "disposal": 2}
        data = _encoded(frames[0], _GIF, **options, **({} if loop is None else {"loop": loop}))
        if len(data) <= rules.size:
            return data
        side = _smaller(side, len(data), rules)


def _smaller(side: int, size: int, rules: ImageRules) -> int:
    if side <= 16:
        raise BadInput(f"The image cannot be made smaller than {rules.size:,} bytes.")
    return max(16, int(side * 0.95 * math.sqrt(rules.size / size)))


def _true_colour(image: Image.Image) -> Image.Image:
    """RGB, or RGBA if anything shows through."""
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = image.point(lambda value: value / 257)
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB") or image
    if image.has_transparency_data:
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        if image.getchannel("A").getextrema()[0] != 255:
            return image
    return image if image.mode == "RGB" else image.convert("RGB")


def _canvas(size: tuple[int, int], rules: ImageRules) -> tuple[int, int]:
    """The least size that holds this one and has an allowed shape."""
    (width, height), (narrowest, widest) = size, rules.aspect or (0, math.inf)
    return max(width, math.ceil(height * narrowest)), max(height, math.ceil(width / widest))


def _shaped(image: Image.Image, rules: ImageRules, side: int) -> Image.Image:
    """Shrunk and padded, never cropped or enlarged."""
    if (scale := side / max(_canvas(image.size, rules))) < 1:
        width, height = (max(1, int(length * scale + 1e-6)) for length in image.size)
        image = image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)
    if (size := _canvas(image.size, rules)) != image.size:
        padded = Image.new(image.mode, size, "#ffffff00")
        padded.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
        image = padded
    image.info = {}  # or a writer would copy comments and the like from it
    return image


def _encoded(image: Image.Image, type: str, **options: Any) -> bytes:
    if type == _JPEG and image.mode == "RGBA":
        flat = Image.new("RGB", image.size, "white")
        flat.paste(image, mask=image)
        image = flat
    output = BytesIO()
    image.save(output, type.removeprefix("image/"), **options)
    return output.getvalue()
