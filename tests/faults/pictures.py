"""Pictures that can be told apart by their size alone, which is all that every network reports."""

from functools import cache
from io import BytesIO
from math import log
from random import Random

from PIL import Image

NAMES = ("plain", "streaked", "grainy")
_NOISY_ROWS = dict(zip(NAMES, (0, 40, 320), strict=True))


@cache
def jpeg(name):
    picture, file, rows = Image.new("RGB", (400, 400), "teal"), BytesIO(), _NOISY_ROWS[name]
    picture.paste(Image.frombytes("RGB", (400, rows), Random(1).randbytes(400 * rows * 3)))
    picture.save(file, "JPEG")
    return file.getvalue()


def on(post):
    """The names of a public post's pictures. Fitting changes a size far less than they differ."""
    return tuple(min(NAMES, key=lambda name: abs(log(len(jpeg(name)) / file["size"]))) for file in post.media)
