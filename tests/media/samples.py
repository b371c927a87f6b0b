"""Images and videos to test with, and the API on a loopback port for networks that fetch them."""

import asyncio
import random
import struct
import threading
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

from PIL import ExifTags, Image

from pressrun import api
from pressrun.actions import media
from pressrun.api.server import Server, listen


def encoded(image, format="JPEG", **options):
    output = BytesIO()
    image.save(output, format, **options)
    return output.getvalue()


def noise(size, mode="RGB"):
    """An image that does not compress."""
    return Image.frombytes(mode, size, random.Random(0).randbytes(size[0] * size[1] * len(mode)))


def photo(size=(400, 300), format="JPEG", orientation=1):
    """Red on the left and blue on the right as stored, with a place and a camera's owner in its EXIF."""
    image, exif = Image.new("RGB", size, "blue"), Image.Exif()
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = orientation, "PRIVATE"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (52.0, 31.0, 12.0)
    return encoded(image, format, exif=exif, xmp=b"<x>PRIVATE</x>", comment="PRIVATE")


def box(kind, *content):
    return struct.pack(">I4s", 8 + sum(map(len, content)), kind) + b"".join(content)


def film(seconds=10, size=5000, *, sideways=False, handler=b"vide", fragments=0, notes=b""):
    """An MP4's boxes around `size` bytes of filler, 1280 by 720 as stored. `notes` stand at each level."""
    one, ticks = 1 << 16, 2**32 - 1 if fragments else int(seconds * 1000)
    matrix = (0, one, 0, -one, 0) if sideways else (one, 0, 0, 0, one)
    timing = struct.pack(">12xII", 1000, ticks)
    header = box(b"tkhd", struct.pack(">12xI24x5i16xII", 1, *matrix, 1280 << 16, 720 << 16))
    codec = box(b"avc1", bytes(78), box(b"avcC", bytes([1, 100])))
    tables = box(b"minf", box(b"stbl", box(b"stsd", bytes(8), codec)))
    track = box(
        b"trak", header, box(b"mdia", box(b"mdhd", timing), box(b"hdlr", bytes(8), handler), tables), notes
    )
    data = box(b"ftyp", b"isom\0\0\2\0isomavc1") + box(b"moov", box(b"mvhd", timing), track, notes) + notes
    data += box(b"mdat", random.Random(0).randbytes(size))
    for number in range(fragments):
        each = int(seconds * 1000 / fragments)
        start = box(b"tfdt", struct.pack(">4xI", number * each))
        run = box(b"trun", struct.pack(">4I", 0x100, 2, each // 2, each // 2))
        data += box(b"moof", box(b"traf", box(b"tfhd", struct.pack(">II", 0, 1)), start, run))
    return data


def upload(world, data=None, name="cup.jpg", alt="A cup"):
    """The new upload's id."""
    return media.upload(world.owner, BytesIO(data or photo()), name=name, alt=alt)["id"]


@contextmanager
def served(app):
    """Runs the API, and makes its address the installation's BASE_URL."""
    with listen("127.0.0.1", 0) as listener:
        app.settings = replace(app.settings, base_url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        server = Server(api.create(app))
        thread = threading.Thread(target=lambda: asyncio.run(server.serve([listener])))
        thread.start()
        try:
            yield app.settings.base_url
        finally:
            server.stop()
            thread.join()
