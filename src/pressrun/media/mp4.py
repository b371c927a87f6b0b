"""An MP4's size, length and codecs, from its boxes' headers alone, and the removal of its metadata."""

import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from pressrun.core.errors import BadInput

MOST_BOXES = 200_000  # a fragmented recording has two for every few frames
LONGEST_CONVERTED = 3600  # seconds
# The most that every network takes.
LONGEST_SIDE = 1920
MOST_BITS_A_SECOND = 25_000_000

_HIGH_PROFILE = 100  # H.264's profiles above this one have more than 8 bits, or more colour than 4:2:0
# The boxes that a player needs. Each maker has boxes of its own for the place, so all others are blanked.
_CONTAINERS = (b"moov", b"trak", b"mdia")
_NEEDED = {
    *(b"ftyp", b"mdat", b"moof", b"mfra", b"sidx", b"ssix", b"styp", b"mvhd", b"mvex", b"iods"),
    *(b"tkhd", b"edts", b"tref", b"trgr", b"tapt", b"mdhd", b"hdlr", b"elng", b"minf"),
}
_SPHERICAL = 0xFFCC8263F8554A93, 0x8814587A02521FDD  # the id of the `uuid` box that marks a 360° video
_ZEROS = bytes(65536)


class _Box(NamedTuple):
    kind: bytes
    start: int  # of its content
    end: int
    first: int = 0  # of its header


class Fitness(NamedTuple):
    problem: str | None  # why it cannot go out as it is, such as "is not H.264"
    improvable: bool = True  # some networks would refuse it as it is, and take it once converted


def has_usual_rate(frames_a_second: float) -> bool:
    """Whether every network takes it. 0 stands for a rate that is not stated."""
    return not frames_a_second or 23 <= frames_a_second <= 60.5


class _Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._boxes = 0

    def unpack(self, layout: str, box: _Box, offset: int = 0) -> tuple[int, ...]:
        size = struct.calcsize(layout)
        if box.start + offset + size > box.end:
            raise _damaged()
        self._file.seek(box.start + offset)
        return struct.unpack(layout, self._file.read(size))

    def wide(self, box: _Box) -> bool:
        """Whether its times have 64 bits."""
        return self.unpack("B", box) == (1,)

    def inside(self, parent: _Box) -> Iterator[_Box]:
        at = 0
        while parent.start + at + 8 <= parent.end:
            (size, kind), header = self.unpack(">II", parent, at), 8
            if size == 1:
                (size,), header = self.unpack(">Q", parent, at + 8), 16
            start = parent.start + at
            size = size or parent.end - start
            self._boxes += 1
            if size < header or start + size > parent.end or self._boxes > MOST_BOXES:
                raise _damaged()
            yield _Box(kind.to_bytes(4), start + header, start + size, start)
            at += size

    def find(self, parent: _Box, *path: bytes) -> list[_Box]:
        found = [parent]
        for kind in path:
            found = [box for outer in found for box in self.inside(outer) if box.kind == kind]
        return found

    def one(self, parent: _Box, *path: bytes) -> _Box:
        if not (found := self.find(parent, *path)):
            raise _damaged()
        return found[0]

    def handler(self, track: _Box) -> bytes:
        """What the track holds: `vide`, `soun`, or data of some kind."""
        return self.unpack(">8xI", self.one(track, b"mdia", b"hdlr"))[0].to_bytes(4)

    def timing(self, header: _Box) -> tuple[int, int]:
        """Ticks a second, and the length in ticks, from a movie's or a track's header."""
        scale, ticks = self.unpack(">20xIQ" if self.wide(header) else ">12xII", header)
        if not scale:
            raise _damaged()
        return scale, 0 if ticks in (2**32 - 1, 2**64 - 1) else ticks  # all ones means unknown


def _damaged() -> BadInput:
    return BadInput("The video is damaged or cut short. Export it again as MP4.")


def probe(file: IO[bytes], size: int) -> tuple[int, int, float]:
    """Width, height and seconds."""
    reader = _Reader(file)
    top = list(reader.inside(_Box(b"", 0, size)))
    kinds = {box.kind: box for box in top}
    if b"moov" not in kinds or b"mdat" not in kinds:
        raise _damaged()
    movie = kinds[b"moov"]
    for track in reader.find(movie, b"trak"):
        if reader.handler(track) == b"vide":
            break
    else:
        raise BadInput("The file has no picture, only sound or data.")
    header = reader.one(track, b"tkhd")
    wide = reader.wide(header)
    a, b, width, height = reader.unpack(">ii28xII", header, 52 if wide else 40)
    if abs(b) > abs(a):  # the matrix turns it on its side, as phones do
        width, height = height, width
    if fragments := [box for box in top if box.kind == b"moof"]:
        (track_id,) = reader.unpack(">I", header, 20 if wide else 12)
        scale, ticks = reader.timing(reader.one(track, b"mdia", b"mdhd"))
        ticks = max(ticks, _fragments_end(reader, movie, fragments, track_id))
    else:
        scale, ticks = reader.timing(reader.one(movie, b"mvhd"))
    if not (width >> 16 and height >> 16 and ticks):
        raise _damaged()
    return width >> 16, height >> 16, round(ticks / scale, 3)


def fitness(file: IO[bytes], size: int) -> Fitness:
    width, height, seconds = probe(file, size)
    reader, whole, frames = _Reader(file), _Box(b"", 0, size), 0
    tracks = reader.find(whole, b"moov", b"trak")
    for track in tracks:
        if reader.handler(track) not in (b"vide", b"soun"):
            return Fitness("has a track of data, which may say where it was taken")
        tables = reader.one(track, b"mdia", b"minf", b"stbl")
        listed = reader.one(tables, b"stsd")
        for codec in reader.inside(listed._replace(start=listed.start + 8)):
            if codec.kind in (b"avc1", b"avc3"):
                settings = reader.one(codec._replace(start=codec.start + 78), b"avcC")
                if reader.unpack("xB", settings)[0] > _HIGH_PROFILE:
                    return Fitness("is not 8-bit H.264")
                frames = sum(reader.unpack(">8xI", sizes)[0] for sizes in reader.find(tables, b"stsz"))
            elif codec.kind != b"mp4a":
                return Fitness("is not H.264 with AAC sound")
    order = [box.kind for box in reader.inside(whole)]
    taken_everywhere = (
        order.index(b"moov") < order.index(b"mdat")
        and not any(reader.find(track, b"edts") for track in tracks)  # Instagram refuses edit lists
        and max(width, height) <= LONGEST_SIDE
        and has_usual_rate(frames / max(seconds, 0.001))
        and 8 * size <= MOST_BITS_A_SECOND * seconds
    )
    return Fitness(None, improvable=not taken_everywhere and seconds <= LONGEST_CONVERTED)


def blank_metadata(file: IO[bytes], size: int) -> None:
    """Phones note the place and the device. Those boxes become padding, so that no offset changes."""
    reader, containers = _Reader(file), [_Box(b"", 0, size)]
    while containers:
        for box in reader.inside(containers.pop()):
            if box.kind in _CONTAINERS:
                containers.append(box)
            elif box.kind not in _NEEDED and (box.kind != b"uuid" or reader.unpack(">QQ", box) != _SPHERICAL):
                file.seek(box.first + 4)
                file.write(b"free")
                file.seek(box.start)
                for at in range(box.start, box.end, len(_ZEROS)):
                    file.write(_ZEROS[: box.end - at])


def _fragments_end(reader: _Reader, movie: _Box, fragments: list[_Box], track_id: int) -> int:
    """Browsers and screen recorders state no length up front: it is where the last fragment ends."""
    defaults = (reader.unpack(">4xI4xI", box) for box in reader.find(movie, b"mvex", b"trex"))
    usual = next((each for owner, each in defaults if owner == track_id), 0)
    total = 0
    for part in (part for fragment in reversed(fragments) for part in reader.find(fragment, b"traf")):
        header = reader.one(part, b"tfhd")
        flags, owner = reader.unpack(">II", header)
        if owner != track_id:
            continue
        each = usual
        if flags & 0x8:
            (each,) = reader.unpack(">I", header, 8 + 8 * (flags & 0x1) + 2 * (flags & 0x2))
        total += sum(_run_length(reader, run, each) for run in reader.find(part, b"trun"))
        for start in reader.find(part, b"tfdt"):
            return total + reader.unpack(">4xQ" if reader.wide(start) else ">4xI", start)[0]
    return total


def _run_length(reader: _Reader, run: _Box, each: int) -> int:
    flags, samples = reader.unpack(">II", run)
    if not flags & 0x100:
        return samples * each
    if samples > MOST_BOXES:
        raise _damaged()
    fields = (flags & 0xF00).bit_count()
    return sum(reader.unpack(f">{samples * fields}I", run, 8 + 4 * (flags & 0x5).bit_count())[::fields])
