"""What phones and drawing programs make, taken as the files that networks want."""

import math
import random
import re
import struct
from array import array
from dataclasses import replace
from fractions import Fraction
from functools import cache
from io import BytesIO
from pathlib import Path

import av
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from pressrun.actions import media, workspaces
from pressrun.actions.caller import as_owner
from pressrun.core.errors import BadInput, TooLarge
from pressrun.media import files
from pressrun.store.schema.media import media as table
from tests.media.samples import encoded, photo, upload
from tests.world import both_databases

DATA = Path(__file__).with_name("data")
PLACE = "+52.5200+013.4050/"
HLG = {"color_trc": "arib-std-b67", "color_primaries": "bt2020", "colorspace": "bt2020nc"}
SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" {}>{}</svg>'


def recording(
    format="mov", codec="libx264", pixels="yuv420p", *, size=(320, 240), rate=30, start=0, turn=0, **options
):
    """One second with a tone, red on the left and blue on the right as stored, and a place in its notes.

    Frames before 0 are green. They are what trimming leaves in a file.
    """
    file, picture = BytesIO(), Image.new("RGB", size, "blue")
    picture.paste("red", (0, 0, size[0] // 2, size[1]))
    with av.open(file, "w", format) as output:
        output.metadata["location"] = PLACE
        options |= {"preset": "ultrafast", "x265-params": "log-level=none"}
        video = output.add_stream(codec, rate, options, width=size[0], height=size[1], pix_fmt=pixels)
        video.set_display_rotation(turn)
        sound = output.add_stream("aac", 44_100, layout="mono")
        for number in range(start, rate):
            frame = av.VideoFrame.from_image(picture if number >= 0 else Image.new("RGB", size, "lime"))
            frame.pts, frame.time_base = number, Fraction(1, rate)
            output.mux(video.encode(frame))
        tone = av.AudioFrame("flt", "mono", 44_100)
        tone.planes[0].update(array("f", (math.sin(n / 16) / 2 for n in range(44_100))).tobytes())
        tone.sample_rate, tone.pts = 44_100, 0
        output.mux([*video.encode(None), *sound.encode(tone), *sound.encode(None)])
    return file.getvalue()


def stored(world, data, **options):
    """The upload's view, and the file as it goes out."""
    view = media.upload(world.owner, BytesIO(data), name="IMG_0001", **options)
    return view, media.show(world.owner, view["id"]).path


def strongest(pixel):
    return ("red", "green", "blue")[pixel.index(max(pixel[:3]))]


@pytest.mark.parametrize(("name", "type"), [("IMG_0001.HEIC", "image/jpeg"), ("IMG_0002.MOV", "video/mp4")])
def test_a_phones_file_is_posted_as_a_type_that_the_network_takes(world, name, type):
    network = world.connect("mastodon")
    network.video_polls = 0
    world.post("mastodon", media=[upload(world, (DATA / name).read_bytes(), name)])
    world.work()
    assert [[file["type"] for file in post.media] for post in network.posts] == [[type]]


def heic(size=(400, 300), orientation=1):
    file = BytesIO()
    with Image.open(BytesIO(photo(size, orientation=orientation))) as source:
        pillow_heif.from_bytes("RGB", size, source.tobytes()).save(file, exif=source.info["exif"])
    return file.getvalue()


@pytest.mark.parametrize("only_in_exif", [False, True])
def test_a_heic_photo_is_upright_and_without_its_place(world, only_in_exif):
    upright, sideways = (struct.pack(">HHIH", ExifTags.Base.Orientation, 3, 1, turn) for turn in (1, 6))
    original = heic().replace(upright, sideways) if only_in_exif else heic(orientation=6)
    assert b"PRIVATE" in original
    view, path = stored(world, original)
    assert (view["type"], view["width"], view["height"]) == ("image/jpeg", 300, 400)
    with Image.open(path) as image:
        assert [strongest(image.getpixel((150, y))) for y in (50, 350)] == ["red", "blue"]
        assert not image.getexif()
    assert not any(b"PRIVATE" in file.read_bytes() for file in path.parent.iterdir())


def test_a_photo_of_108_million_pixels_is_taken_upright(world):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    view = media.upload(world.owner, BytesIO(encoded(Image.new("L", (12_000, 9_000), 128), exif=exif)))
    assert (view["type"], view["width"], view["height"]) == ("image/jpeg", 6144, 8192)


@pytest.mark.parametrize(
    ("made", "size", "rate"),
    [
        ({}, (320, 240), 30),
        ({"turn": -90}, (240, 320), 30),
        ({"codec": "libx265", "turn": -90}, (240, 320), 30),
        ({"codec": "libx265", "format": "mp4"}, (320, 240), 30),
        ({"codec": "libx265", "pixels": "yuv420p10le", **HLG}, (320, 240), 30),
        ({"codec": "libx265", "pixels": "yuv420p10le", **HLG, "color_trc": "smpte2084"}, (320, 240), 30),
        ({"format": "mp4"}, (320, 240), 30),
        ({"format": "mp4", "size": (3840, 160)}, (1920, 80), 30),
        ({"rate": 240}, (320, 240), 60),
        ({"start": -10}, (320, 240), 30),
        ({"rate": 12}, (320, 240), 24),
    ],
    ids=["mov", "upright", "hevc", "hevc mp4", "hlg", "pq", "index last", "4k", "240", "trimmed", "12"],
)
def test_a_phones_video_becomes_the_mp4_that_every_network_takes(world, made, size, rate):
    original, told = recording(**made), []
    view, path = stored(world, original, progress=told.append)
    assert (view["type"], view["width"], view["height"]) == ("video/mp4", *size)
    assert view["seconds"] == pytest.approx(1, abs=0.12)
    assert (told[0], told[-1], told) == (0, 1, sorted(told))
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(BytesIO(original)) as before, av.open(path) as after:
        assert ("location" in before.metadata, "location" in after.metadata) == (True, False)
        [picture], [sound] = after.streams.video, after.streams.audio
        assert (picture.name, picture.pix_fmt, sound.name, sound.channels) == ("h264", "yuv420p", "aac", 2)
        assert picture.frames == rate
        first = next(after.decode(video=0))
        assert (first.rotation, first.color_trc in (16, 18)) == (made.get("turn", 0), False)
        image = first.to_image()
        assert [strongest(image.getpixel((x, 40))) for x in (20, image.width - 20)] == ["red", "blue"]
        samples = array("f", bytes(list(after.decode(audio=0))[10].planes[0]))
        assert max(samples) > 0.2


def test_a_mov_that_is_h264_already_keeps_its_very_frames(world):
    def frames(source):
        with av.open(source) as container:
            return [bytes(packet) for packet in container.demux(video=0)]

    original = recording()
    assert frames(stored(world, original)[1]) == frames(BytesIO(original))


@pytest.mark.parametrize(("rate", "edit_list"), [(12, "0"), (30, "1")])
def test_an_mp4_for_the_web_is_converted_if_instagram_would_refuse_it(world, tmp_path, rate, edit_list):
    options = {"movflags": "+faststart", "use_editlist": edit_list}
    original = BytesIO(recording("mp4", rate=rate))
    with av.open(original) as source, av.open(tmp_path / "web.mp4", "w", options=options) as output:
        picture = output.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux(video=0) if packet.size):
            packet.stream = picture
            output.mux(packet)
    path = stored(world, (tmp_path / "web.mp4").read_bytes())[1]
    with av.open(path) as after:
        assert (after.streams.video[0].frames, b"elst" in path.read_bytes()) == (max(rate, 24), False)


def test_the_same_video_gives_the_same_upload_again(world):
    original = recording(codec="libx265")
    assert upload(world, original) == upload(world, original)


def test_a_track_of_positions_is_left_behind(world):
    file = BytesIO()
    with av.open(BytesIO(recording("mp4"))) as source, av.open(file, "w", "mp4") as output:
        picture, notes = (
            output.add_stream_from_template(source.streams.video[0]),
            output.add_mux_stream("mov_text"),
        )
        for packet in (packet for packet in source.demux(video=0) if packet.size):
            packet.stream = picture
            output.mux(packet)
        note = av.Packet(struct.pack(">H", len(PLACE)) + PLACE.encode())
        note.stream, note.pts, note.dts, note.duration, note.time_base = notes, 0, 0, 1, Fraction(1)
        output.mux(note)
    assert PLACE.encode() in file.getvalue()
    assert PLACE.encode() not in stored(world, file.getvalue())[1].read_bytes()


@pytest.mark.parametrize("name", ["IMG_0001.HEIC", "IMG_0002.MOV"])
def test_a_file_that_was_cut_short_is_refused(world, name):
    data = (DATA / name).read_bytes()
    with pytest.raises(BadInput, match="damaged"):
        upload(world, data[: len(data) * 3 // 4])


SHAPES = [
    '<rect width="{}" height="{}"/>',
    '<circle r="{}" stroke="red" stroke-width="{}"/>',
    '<text font-size="{}" y="{}">Hi</text>',
    '<g id="a" transform="scale({} {})"><use href="#a"/></g>',
]
lengths = st.sampled_from(["9", "0", "-1", "0.01", "100%", "3cm", "1e9", "99999", "auto", ""])
shapes = st.builds(str.format, st.sampled_from(SHAPES), lengths, lengths)
drawings = st.builds(
    lambda width, height, content: SVG.format(f'width="{width}" height="{height}"', content).encode(),
    *(lengths, lengths, st.lists(shapes, max_size=3).map("".join)),
)


@st.composite
def spoiled(draw, make):
    """The file with a few of its bytes changed, and sometimes cut short."""
    data, chance = bytearray(make()), random.Random(draw(st.integers()))
    for _ in range(draw(st.integers(1, 3))):
        data[chance.randrange(len(data))] = chance.randrange(256)
    return bytes(data[: chance.choice([None, None, chance.randrange(len(data))])])


@pytest.mark.parametrize(
    "originals",
    [
        spoiled(cache(lambda: recording(size=(64, 48)))),
        spoiled(cache(lambda: recording("mp4", "libx265", size=(64, 48)))),
        spoiled(cache(lambda: heic((64, 48)))),
        drawings,
    ],
    ids=["mov", "hevc", "heic", "svg"],
)
def test_any_file_becomes_one_that_can_be_shown_or_is_refused(world, originals):
    # Each example starts a process, so there are few.
    @settings(max_examples=12)
    @given(originals)
    def check(original):
        try:
            view, path = stored(world, original)
        except BadInput as refusal:
            assert re.match(r"IMG_0001: The (file|video|photo|image|drawing)\b", refusal.message)
            return
        assert not any(secret in path.read_bytes() for secret in (b"PRIVATE", PLACE.encode()))
        with av.open(path) as result:
            assert view["width"] and next(result.decode(video=0)).width

    check()


def test_without_the_extra_the_refusal_says_how_to_get_it(world, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    for data in ((DATA / "IMG_0001.HEIC").read_bytes(), recording(), recording("mp4", "libx265")):
        with pytest.raises(BadInput, match=r'pip install "\.\[media\]"'):
            upload(world, data)
    assert stored(world, recording("mp4"))[0]["type"] == "video/mp4"


@pytest.mark.parametrize(
    ("attributes", "size"),
    [('width="40" height="20"', (40, 20)), ('viewBox="0 0 40 20"', (1600, 800))],
)
def test_a_drawing_becomes_a_png_with_its_text_and_no_script(world, attributes, size):
    content = '<script>alert(1)</script><text x="2" y="16" fill="red">Hi</text>'
    view, path = stored(world, SVG.format(attributes, content).encode())
    assert (view["type"], view["width"], view["height"]) == ("image/png", *size)
    with Image.open(path) as image:
        assert (255, 0, 0, 255) in [colour for _, colour in image.getcolors(100_000)]


def test_an_illustrators_drawing_is_taken_although_it_holds_data_for_the_editor(world):
    private = '<foreignObject requiredExtensions="editor"><data href="#pgf"/></foreignObject>'
    drawing = f'<switch>{private}<rect width="9" height="9" fill="red"/></switch>'
    with Image.open(stored(world, SVG.format('width="9" height="9"', drawing).encode())[1]) as image:
        assert image.getpixel((4, 4)) == (255, 0, 0)


def test_text_is_drawn_on_a_server_that_has_only_the_dejavu_fonts(world, monkeypatch, tmp_path):
    if not (font := next(Path("/usr/share/fonts").rglob("DejaVuSerif.ttf"), None)):
        pytest.skip("The DejaVu fonts are not installed.")
    (settings := tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{font.parent}</dir></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(settings))
    drawing = SVG.format('width="40" height="20"', '<text y="16" font-family="Helvetica">Hi</text>')
    with Image.open(stored(world, drawing.encode())[1]) as image:
        assert image.getbbox()


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ('<image xlink:href="cup.png" width="9" height="9"/>', "uses another file"),
        ('<filter id="f"><feImage href="cup.png"/></filter>', "uses another file"),
        ("<foreignObject><p>Words</p></foreignObject>", "holds HTML"),
        # As draw.io writes a label, whose stand-in is cut short.
        ("<switch><foreignObject><p>Lamp on?</p></foreignObject><text>Lamp...</text></switch>", "holds HTML"),
        ('<rect width="9" height="9" style="fill: light-dark(red, blue)"/>', "colour light-dark"),
        ('<path d="M0 5H9" stroke="var(--line, red)"/>', "colour var"),
        ('<text y="9">\U0010fffd</text>', "no font"),
        ("<g>", "not well-formed SVG: mismatched tag: line 1"),
    ],
)
def test_a_drawing_that_would_lose_something_is_refused(world, content, why):
    with pytest.raises(BadInput, match=why):
        upload(world, SVG.format('width="10" height="10"', content).encode())


@both_databases
def test_a_workspaces_uploads_have_a_limit_of_their_own(world):
    world.app.settings = replace(world.app.settings, uploads_gb=1)
    first = upload(world, photo((400, 300)))
    with world.app.database.write() as connection:
        connection.execute(table.update().values(size=10**9 - 100))
    with pytest.raises(TooLarge, match="limit of 1 GB"):
        upload(world, photo((300, 300)))
    assert upload(world, photo((400, 300))) == first

    workspaces.create(world.owner, workspaces.WorkspaceIn(name="Other"))
    media.upload(as_owner(world.app, "owner", "Other"), BytesIO(photo((300, 300))))
    media.delete(world.owner, first)
    upload(world, photo((300, 300)))
