"""What OpenCV does not tell of a video file: whether all of it is there, its position, and what it crops."""

import os
import re
import struct
from collections.abc import Iterator
from typing import IO

_ISO_STARTS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_ISO_MEDIA = (b"moov", b"mdat", b"moof")
_EBML = b"\x1aE\xdf\xa3"
_EBML_SEGMENT = b"\x18S\x80g"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
#: Android's and QuickTime's atom, Apple's key, 3GPP's atom, and XMP.
_POSITION = re.compile(rb"\xa9xyz|location\.ISO6709|loci\0\0\0\0|GPSLatitude")
_APERTURE = re.compile(rb"\0\0\0\x28clap(.{32})", re.DOTALL)
_MAX_METADATA_BYTES = 1 << 20


def is_cut_short(file: IO[bytes]) -> bool:
    """Whether the container declares more bytes than the file has. MPEG streams declare none."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(4096)
    if start[4:8] in _ISO_STARTS:
        return any(name in _ISO_MEDIA and end > size for name, _, end in _boxes(file, 0, size))
    declared = 0
    if start.startswith(b"RIFF"):
        declared = int.from_bytes(start[4:8], "little") % 0xFFFFFFFF  # All ones: the writer could not seek back.
    elif start.startswith(_EBML):
        declared = _ebml_length(start.partition(_EBML_SEGMENT)[2])
    elif _ASF_PROPERTIES in start:
        declared = int.from_bytes(start.partition(_ASF_PROPERTIES)[2][24:32], "little")
    return declared > size


def holds_position(file: IO[bytes]) -> bool:
    """Whether an MP4 or QuickTime file's metadata says where it was filmed."""
    for name, start, end in _boxes(file, 0, file.seek(0, os.SEEK_END)):
        for inner, inner_start, inner_end in _boxes(file, start, end) if name == b"moov" else [(name, start, end)]:
            if inner in (b"udta", b"meta", b"uuid"):
                file.seek(inner_start)
                if _POSITION.search(file.read(min(inner_end - inner_start, _MAX_METADATA_BYTES))):
                    return True
    return False


def clean_aperture(file: IO[bytes]) -> tuple[float, ...] | None:
    """The part of an MP4 or QuickTime picture that is shown: its width, its height, and how far off centre it is."""
    ranges = [(0, file.seek(0, os.SEEK_END))]
    for wanted in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"):
        ranges = [(start, end) for outer in ranges for name, start, end in _boxes(file, *outer) if name == wanted]
    for start, end in ranges:
        file.seek(start)
        if found := _APERTURE.search(file.read(min(end - start, _MAX_METADATA_BYTES))):
            parts = tuple(count / (unit or 1) for count, unit in struct.iter_unpack(">iI", found[1]))
            return parts if min(parts[:2]) >= 2 else None
    return None


def _boxes(file: IO[bytes], position: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each ISO box in this range, and where its contents start and end."""
    while position < end:
        file.seek(position)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header, length = (16, long_length) if length == 1 else (8, length or end - position)
        if length < header:
            return
        yield name, position + header, position + length
        position += length


def _ebml_length(data: bytes) -> int:
    """A variable-width length; 0 for the value that means unknown, as in a live recording."""
    if not data or not data[0]:
        return 0
    width = 9 - data[0].bit_length()
    unknown = (1 << 7 * width) - 1
    return (int.from_bytes(data[:width], "big") & unknown) % unknown
