"""Recognising files, and fitting images to a network's rules."""

import struct
import zlib
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from pressrun.core.errors import BadInput, TooLarge
from pressrun.media import files, images, mp4
from pressrun.platforms.base import ImageRules
from tests.media.samples import encoded, film, noise, photo

JPEG_ONLY = ImageRules(("image/jpeg",))
ANY = ImageRules(("image/jpeg", "image/png", "image/gif", "image/webp"))


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (path := tmp_path / "misnamed.txt").write_bytes(data)
        return path

    return save


@pytest.fixture
def fit(saved):
    def fitted(data, rules=ANY):
        copy = images.fit(saved(data), rules)
        image = Image.open(BytesIO(copy))
        assert len(copy) <= rules.size and max(image.size) <= rules.side
        assert image.get_format_mimetype() in rules.types
        assert b"PRIVATE" not in copy and not image.getexif()
        return image

    return fitted


def test_a_gif_that_fits_loses_the_place_that_an_editor_wrote_into_it(fit):
    xmp = b"!\xff\x0bXMP DataXMP<exif:GPSLatitude>PRIVATE</exif:GPSLatitude>\1" + bytes(range(255, -1, -1))
    assert fit(animation()[:-1] + xmp + b"\0;").n_frames == 3


def colour(image, x, y):
    return tuple(round(value / 255) for value in image.convert("RGBA").getpixel((x, y)))


def animation(format="GIF", size=(60, 40)):
    first, *rest = (Image.new("RGB", size, name) for name in ("red", "lime", "blue"))
    return encoded(first, format, save_all=True, append_images=rest, duration=[100, 200, 300], loop=0)


def png_claiming(width, height):
    data = bytearray(encoded(Image.new("1", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    return bytes(data)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("rules", [ANY, JPEG_ONLY])
def test_a_photo_is_turned_upright_and_loses_its_metadata(saved, fit, format, rules):
    data = photo((400, 300), format, orientation=6)
    file, image = files.examine(saved(data)), fit(data, rules)
    assert b"PRIVATE" in data
    assert (file.type, file.width, file.height) == (f"image/{format.lower()}", 300, 400)
    assert (image.size, colour(image, 150, 20), colour(image, 150, 380)) == (
        (300, 400),
        (1, 0, 0, 1),
        (0, 0, 1, 1),
    )


def test_a_phone_photo_with_a_second_picture_is_no_animation(saved, fit):
    data = encoded(noise((64, 64)), "MPO", save_all=True, append_images=[noise((32, 32))])
    assert (files.examine(saved(data)).type, fit(data).format) == ("image/jpeg", "JPEG")


def test_a_jpeg_that_fits_does_not_grow(saved):
    data = encoded(noise((300, 300)), quality=50)
    assert len(images.fit(saved(data), ANY)) < 1.05 * len(data)


def test_a_screenshot_stays_exact_while_it_fits(fit):
    source = noise((200, 200))
    assert fit(encoded(source, "PNG")).tobytes() == source.tobytes()
    smaller = fit(encoded(source, "PNG"), ImageRules(size=60_000))
    assert (smaller.format, smaller.size) == ("JPEG", (200, 200))


def test_a_large_image_is_shrunk_in_proportion(fit):
    assert fit(photo((3000, 2000)), ImageRules(side=600)).size == (600, 400)
    image = fit(encoded(noise((900, 600))), ImageRules(size=50_000))
    assert image.width > 200 and image.width / image.height == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize("size", [(100, 1001), (3001, 100), (30, 5000), (799, 1000), (2500, 3333)])
def test_an_image_of_the_wrong_shape_is_padded(fit, size):
    image = fit(encoded(Image.new("RGB", size)), ImageRules(("image/jpeg",), side=1800, aspect=(0.8, 1.91)))
    assert 0.8 <= image.width / image.height <= 1.91
    assert colour(image, image.width // 2, image.height // 2) == (0, 0, 0, 1)


def test_transparency_is_kept_where_it_can_be_and_else_becomes_white(fit):
    logo = noise((300, 300), "RGBA")
    logo.paste((0, 0, 0, 0), (0, 0, 100, 100))
    data = encoded(logo, "PNG")
    assert colour(fit(data, ImageRules(size=100_000)), 5, 5)[3] == 0
    assert colour(fit(data, JPEG_ONLY), 5, 5) == (1, 1, 1, 1)


@pytest.mark.parametrize(
    ("mode", "value", "format"),
    [
        ("I;16", 0x4040, "PNG"),
        ("CMYK", (191, 191, 191, 0), "JPEG"),
        ("L", 64, "JPEG"),
        ("LA", (64, 255), "PNG"),
    ],
)
def test_unusual_colour_modes_keep_their_shade(fit, mode, value, format):
    image = fit(encoded(Image.new(mode, (32, 32), value), format), JPEG_ONLY)
    assert image.getpixel((5, 5)) == pytest.approx((64, 64, 64), abs=2)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
def test_an_animation_is_shrunk_as_one_where_gif_is_taken(fit, format):
    image = fit(animation(format), ImageRules(ANY.types, side=30))
    frames = [
        (frame.size, colour(frame, 5, 5), frame.info["duration"]) for frame in ImageSequence.Iterator(image)
    ]
    assert frames == [
        ((30, 20), (1, 0, 0, 1), 100),
        ((30, 20), (0, 1, 0, 1), 200),
        ((30, 20), (0, 0, 1, 1), 300),
    ]
    still = fit(animation(format), ImageRules())
    assert (getattr(still, "n_frames", 1), colour(still, 5, 5)) == (1, (1, 0, 0, 1))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is empty"),
        (b"Dear reader", "not an image or a video"),
        (b"<!DOCTYPE html><title>Sign in</title><svg/>", "web page"),
        (encoded(noise((200, 200)))[:9000], "damaged"),
        (encoded(noise((200, 200)), "PNG")[:9000], "damaged"),
        (b"GIF89a", "damaged"),
        (png_claiming(9000, 9000), "70 million pixels"),
        (png_claiming(60_000, 60_000), "70 million pixels"),
        (film()[:-10], "damaged"),
        (film()[:3000], "damaged"),
        (film(handler=b"soun"), "no picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_reason(saved, data, reason):
    with pytest.raises(BadInput, match=reason):
        files.examine(saved(data))


def test_an_oversized_file_is_refused_by_its_size_alone(saved):
    with (path := saved(photo())).open("ab") as file:
        file.truncate(files.MAX_IMAGE + 1)
    with pytest.raises(TooLarge, match="100 MB"):
        files.examine(path)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, (1280, 720, 12)), ({"sideways": True}, (720, 1280, 12)), ({"fragments": 4}, (1280, 720, 12))],
)
def test_a_video_is_measured_without_reading_its_pictures(options, expected):
    class Counting(BytesIO):
        taken = 0

        def read(self, size):
            self.taken += size
            return super().read(size)

    data = film(12, 1_000_000, **options)
    assert mp4.probe(file := Counting(data), len(data)) == expected
    assert file.taken < 1000


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=6), st.sampled_from([0, 2]))
def test_a_spoiled_video_is_measured_or_refused(changes, fragments):
    data = bytearray(film(size=8, fragments=fragments))
    for place, value in changes:
        data[place % len(data)] = value
    try:
        assert min(mp4.probe(BytesIO(data), len(data))[:2]) > 0
    except BadInput as refusal:
        assert "damaged" in refusal.message or "no picture" in refusal.message


@pytest.mark.parametrize(
    ("name", "plain"),
    [('../Café "1".PNG', "Cafe-1.jpg"), ("写真.png", "file.jpg"), ("a.php.png", "a-php.jpg")],
)
def test_a_name_is_made_safe_for_headers(name, plain):
    assert files.plain_name(name, "image/jpeg") == plain
