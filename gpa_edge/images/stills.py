"""From an open Pillow image to upright RGB frames, one for each page."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageSequence
from PIL.JpegImagePlugin import JpegImageFile
from PIL.MpoImagePlugin import MpoImageFile

from gpa_edge.errors import UnreadableError
from gpa_edge.images.frame import Frame, check_size, reduced

MAX_FRAMES = 5_000

#: What sets a picture upright, for each EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
#: In the header of a phone's gain map, depth map or matte, which is stored like a second picture.
_MAP_MARKS = (b"apdi:AuxiliaryImageType", b"hdrgm:", b"HDRGainMap", b"urn:iso:std:iso:ts:21496")
_NEARLY_WHITE = 224


def pages(image: Image.Image, min_side: int | None, file: IO[bytes] | None = None) -> Iterator[Frame]:
    """`file` is what the image was just opened from. Without it the image is a caller's, and is left as it was."""
    check_size(*image.size)
    count = getattr(image, "n_frames", 1)
    if count > MAX_FRAMES:
        raise UnreadableError(f"it has {count:,} frames, past the limit of {MAX_FRAMES:,}")
    if count == 1:
        yield from _views(image, min_side, None, draft=file is not None)
    elif file and isinstance(image, MpoImageFile):
        yield from _joined_jpegs(image, min_side, file)
    else:
        position = image.tell()
        try:
            for index, page in enumerate(ImageSequence.Iterator(image)):
                yield from _views(page, min_side, index, draft=False)
        finally:
            if not file:
                image.seek(position)


def _joined_jpegs(image: MpoImageFile, min_side: int | None, file: IO[bytes]) -> Iterator[Frame]:
    """Many ordinary camera JPEGs have others appended. Each is opened apart, to be decoded at reduced size."""
    offsets = []
    for index in range(1, image.n_frames):
        with suppress(ValueError, SyntaxError):  # Editors drop the appended pictures and keep the list of them.
            image.seek(index)
            if not any(mark in segment for _, segment in image.applist for mark in _MAP_MARKS):
                offsets.append((index, image.offset))
    file.seek(0)
    first = JpegImageFile(file)
    yield from _views(first, min_side, 0 if offsets else None, draft=True)
    for index, offset in offsets:
        file.seek(offset)
        yield from _views(JpegImageFile(io.BytesIO(file.read())), min_side, index, draft=True, turn=_orientation(first))


def _views(
    page: Image.Image, min_side: int | None, index: int | None, *, draft: bool, turn: int | None = None
) -> Iterator[Frame]:
    """`turn` is the orientation of a page that states none."""
    check_size(*page.size)
    full = page.size
    if min_side and draft:
        page.draft("RGB", (min_side, min_side))
    # A TIFF's metadata is out of reach once it has loaded, and a PNG's may come after the pixels.
    gps = page.format == "TIFF" and _has_position(page)
    page.load()  # A TIFF turns itself upright here.
    gps, turn = gps or _has_position(page), _orientation(page) or turn
    for view in _as_rgb(page):
        small = reduced(view, min_side)
        if turn in _TURNS:
            small = small.transpose(_TURNS[turn])
        yield Frame(np.asarray(small), full[::-1] if turn in (5, 6, 7, 8) else full, index, gps)


def _as_rgb(page: Image.Image) -> Iterator[Image.Image]:
    if page.mode.startswith(("I", "F")):  # Pillow would clip these to white.
        page = _eight_bit(np.asarray(page, np.float32))
    if page.has_transparency_data:
        page = page if page.mode == "RGBA" else page.convert("RGBA")
        if np.asarray(page.getchannel("A")).min() < 255:  # Screenshots have an alpha channel that hides nothing.
            colours = np.array(page.getextrema())[:3]
            # White writing on a clear ground shows only against a dark one.
            shown = Image.new("RGB", page.size, "black" if np.min(colours) >= _NEARLY_WHITE else "white")
            shown.paste(page, mask=page)
            yield shown
    yield page if page.mode == "RGB" else page.convert("RGB")


def _eight_bit(values: np.ndarray) -> Image.Image:
    values = np.nan_to_num(values, posinf=0).clip(0)
    bits = np.ceil(np.log2(max(values.max(), 1.0)))
    # Scanners store 10 or 12 bits in 16. Anything brighter is true 16-bit, and a dark photo must stay dark.
    values *= 256 / 2.0 ** (16 if 12 < bits < 16 else bits)
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def _orientation(page: Image.Image) -> int | None:
    with suppress(Exception):  # Viewers show a photo whose EXIF is broken, so it is judged as they show it.
        return int(page.getexif()[ExifTags.Base.Orientation])
    return None


def _has_position(page: Image.Image) -> bool:
    with suppress(Exception):
        position = page.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        parts = [np.ravel(position.get(tag, 0)) for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude)]
        if any(float(part) > 0 for part in np.concatenate(parts)):  # With no fix, phones write zeros or 0/0.
            return True
    return "gpslatitude" in str(page.info.get("xmp", "")).lower()
