"""A video as the MP4 that every network takes: 8-bit H.264 and AAC, its index first, and nothing else.

Only the picture and the sound are carried over, so the place and the device stay behind.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from time import monotonic
from typing import Any

import av
from av.filter import Graph

from pressrun.core.errors import BadInput, TooLarge
from pressrun.media.convert import Progress
from pressrun.media.mp4 import LONGEST_CONVERTED, LONGEST_SIDE, MOST_BITS_A_SECOND, has_usual_rate

MOST_PIXELS = 8192 * 4320
_SLOWEST, _FASTEST = 24, 60  # frames a second, of a picture that is encoded again
_ORDINARY_COLOURS = "out_color_matrix=bt709:out_range=tv"
# No network promises to show HDR, and untreated it looks faded. These filters make ordinary video of it, by
# the number of its transfer function. HLG was designed to need only its colours changed; PQ needs its tones.
_HDR = {
    18: ("colorspace", "iall=bt2020:all=bt709:range=tv:format=yuv420p"),
    16: ("scale", f"{_ORDINARY_COLOURS}:out_transfer=bt709:out_primaries=bt709:intent=perceptual"),
}
# Instagram refuses edit lists.
_MP4 = {"movflags": "+faststart", "use_editlist": "0"}

# PyAV's stubs type a stream by a literal codec name, which these functions do not have.
Stream = Any
Writer = Callable[[Any], Iterator[Any]]  # from one of the source's packets to the result's


def convert(source: Path, result: Path, progress: Progress) -> None:
    with _open(source) as container:
        if not container.streams.video:
            raise BadInput("The file has no picture, only sound or data.")
        picture = container.streams.video[0]
        seconds = (container.duration or 0) / av.time_base
        if seconds > LONGEST_CONVERTED or picture.width * picture.height > MOST_PIXELS:
            raise TooLarge("The video is too large to convert. It may last an hour, and be 8K at most.")
        # A trimmed video still holds frames from before its start, which only its edit list hides.
        trimmed = any(packet.is_discard for packet in container.demux(picture))
    with _open(source) as container, av.open(str(result), "w", "mp4", options=_MP4) as output:
        picture = container.streams.video[0]
        write = _copy if _is_taken(picture) and not trimmed else _encode_picture
        writers: dict[int, Writer] = {picture.index: write(source, picture, output)}
        if container.streams.audio:
            # Phones add spatial sound, in a codec of their own, beside the ordinary track.
            sound = next((stream for stream in container.streams.audio if stream.codec_context), None)
            if sound is None:
                raise BadInput("The video's sound is in a codec that cannot be read. Export it again.")
            writers[sound.index] = _encode_sound(sound, output)
        told = monotonic()
        for packet in container.demux(*(container.streams[index] for index in writers)):
            if monotonic() - told > 0.25 and packet.pts and seconds:
                progress(max(0, min(float(packet.pts * packet.time_base) / seconds, 0.99)))
                told = monotonic()
            for written in writers[packet.stream.index](packet):
                output.mux(written)


def _open(source: Path) -> Any:
    # Naming the format keeps FFmpeg from taking the file for a playlist, and opening what that names.
    return av.open(str(source), format="mov", metadata_errors="replace")


def _is_taken(picture: Stream) -> bool:
    codec = picture.codec_context
    return bool(
        (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        and codec.color_trc not in _HDR
        and max(picture.width, picture.height) <= LONGEST_SIDE
        and has_usual_rate(float(picture.average_rate or 0))
        and (picture.bit_rate or 0) <= MOST_BITS_A_SECOND
    )


def _copy(source: Path, picture: Stream, output: Any) -> Writer:
    """Without loss, and in a moment."""
    copy = output.add_stream_from_template(picture)

    def write(packet: Any) -> Iterator[Any]:
        if packet.size:  # an empty one ends the stream
            packet.stream = copy
            yield packet

    return write


def _encode_picture(source: Path, picture: Stream, output: Any) -> Writer:
    with _open(source) as container:
        first = next(container.decode(video=0))
    rate = Fraction(min(max(picture.guessed_rate or 30, _SLOWEST), _FASTEST))
    shown = first.width * (picture.sample_aspect_ratio or 1), first.height
    scale = min(1, Fraction(LONGEST_SIDE) / max(shown))
    width, height = (max(2, round(side * scale / 2) * 2) for side in shown)
    graph = Graph()
    graph.link_nodes(
        graph.add_buffer(template=picture),
        graph.add("fps", str(rate)),
        graph.add("scale", f"{width}:{height}"),
        graph.add(*_HDR.get(first.color_trc, ("scale", _ORDINARY_COLOURS))),
        graph.add("format", "yuv420p"),
        graph.add("buffersink"),
    ).configure()
    options = {"crf": "21", "preset": "veryfast", "g": str(round(2 * rate)), "colorspace": "bt709"}
    options |= {"color_trc": "bt709", "color_primaries": "bt709"} if first.color_trc in _HDR else {}
    encoder = output.add_stream("libx264", rate, options, width=width, height=height, pix_fmt="yuv420p")
    # A phone stores its picture as the sensor lies, with a note of how to turn it.
    if matrix := first.side_data.get("DISPLAYMATRIX"):
        encoder.set_display_matrix(struct.unpack("=9i", bytes(matrix)))
    picture.thread_type = encoder.thread_type = "AUTO"

    def write(packet: Any) -> Iterator[Any]:
        for frame in _frames(packet):
            graph.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):  # the filters have no more for now, or for good
                while True:
                    filtered: Any = graph.pull()
                    filtered.pict_type = 0  # the encoder chooses its own key frames
                    yield from encoder.encode(filtered)
        if not packet.size:
            yield from encoder.encode(None)

    return write


def _encode_sound(sound: Stream, output: Any) -> Writer:
    encoder = output.add_stream("aac", 48_000, layout="stereo", bit_rate=160_000)

    def write(packet: Any) -> Iterator[Any]:
        for frame in _frames(packet):
            yield from encoder.encode(frame)

    return write


def _frames(packet: Any) -> list[Any]:
    """After the stream's last frame comes None, which tells a filter or an encoder to finish."""
    return [*packet.decode(), *([] if packet.size else [None])]
