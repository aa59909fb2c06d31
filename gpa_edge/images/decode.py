"""Decode a file, bytes, Pillow image or array into upright RGB frames."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from gpa_edge.errors import UnreadableError
from gpa_edge.images.clips import motion_clip, sampled
from gpa_edge.images.formats import PILLOW_FORMATS, SIGNATURE_BYTES, Kind, kind_by_content, kind_by_name
from gpa_edge.images.frame import MAX_PIXELS, Frame, check_size
from gpa_edge.images.stills import pages

__all__ = ["MAX_PIXELS", "Frame", "Source", "check_readable", "is_video", "path_of", "read_frames"]

Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

_UNSUPPORTED = "this format (camera RAW or the like) cannot be read: export the photo as JPEG"


def path_of(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_frames(source: Source, min_side: int | None = None) -> Iterator[Frame]:
    """Every page and frame, one at a time. Raises `UnreadableError`.

    With `min_side` the frames are for judging: a large picture is decoded at a reduced size whose sides are at
    least that, and a video or a motion photo's clip is sampled. Without it, only stills come, at full size.
    A picture with transparency comes twice: as a viewer shows it, and with what lies under the alpha.
    """
    if isinstance(source, np.ndarray):
        with _explained():
            yield Frame(_checked_rgb(source), (source.shape[1], source.shape[0]))
    elif isinstance(source, Image.Image):
        with _explained():
            yield from pages(source, min_side)
    elif isinstance(source, bytes | bytearray | memoryview):
        with _explained():
            yield from _read(io.BytesIO(source), "", min_side)
    else:
        path = Path(source)
        with _explained():
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                os.scandir(path).close()  # Raises if that is why the folder came here.
                raise UnreadableError("this is a folder: pass it to find_photos")
            if not stat.S_ISREG(mode):  # Opening a named pipe would wait for ever.
                raise UnreadableError("not a regular file")
            with path.open("rb") as file:
                yield from _read(file, path.name, min_side)


def is_video(path: str) -> bool:
    """False too for a file that cannot be read, of which `read_frames` gives the reason."""
    with suppress(OSError, UnreadableError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return check_readable(Path(path).name, file.read(SIGNATURE_BYTES)) == "video"
    return False


def _checked_rgb(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise UnreadableError(f"an array must be uint8 RGB, height x width x 3; this is {array.dtype} {array.shape}")
    check_size(array.shape[1], array.shape[0])
    return array


@contextmanager
def _explained() -> Iterator[None]:
    """Turn whatever a decoder raises into an `UnreadableError` in plain words."""
    try:
        yield
    except UnreadableError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(f"the picture is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise UnreadableError("not a picture in a format that can be read, or damaged") from None
    except Exception as error:  # Decoders raise a dozen types on damaged files.
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableError(error.strerror.lower()) from None
        cut = isinstance(error, EOFError) or any(word in str(error).lower() for word in ("truncated", "end of file"))
        raise UnreadableError(
            "the file is cut short" if cut else f"the file is damaged: {str(error).strip()}"
        ) from None


def check_readable(name: str, start: bytes) -> Kind | None:
    """The kind of file that this name and these first bytes make, unless they already rule it out."""
    if not start:
        raise UnreadableError("the file is empty")
    named = kind_by_name(name)
    # Most RAW files are TIFFs whose first page is a thumbnail, so there the name decides.
    kind = named if named == "unsupported" and start[:2] in (b"II", b"MM") else kind_by_content(start) or named
    if kind == "unsupported":
        raise UnreadableError(_UNSUPPORTED)
    return kind


def _read(file: IO[bytes], name: str, min_side: int | None) -> Iterator[Frame]:
    kind = check_readable(name, file.read(SIGNATURE_BYTES))
    if kind == "video":
        if not min_side:
            raise UnreadableError("this is a video")
        yield from sampled(file, min_side)
        return
    formats = _heif_formats() if kind == "heif" else PILLOW_FORMATS
    if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below a 200-megapixel phone photo.
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    with Image.open(file, formats=formats) as image:
        if _is_raw(image):
            raise UnreadableError(_UNSUPPORTED)
        yield from pages(image, min_side, file)
    if min_side and image.format in ("JPEG", "MPO", "HEIF", "AVIF"):
        yield from motion_clip(file, min_side)


def _is_raw(image: Image.Image) -> bool:
    """Camera RAW under another name: a DNG, or a TIFF whose first page is only a preview."""
    tags, tag = getattr(image, "tag_v2", {}), ExifTags.Base
    return tag.DNGVersion in tags or (tag.SubIFDs in tags and bool(tags.get(tag.NewSubfileType, 0) & 1))


@cache
def _heif_formats() -> tuple[str, ...]:
    try:
        import pi_heif
    except ImportError:
        raise UnreadableError('HEIC needs the heif extra: in the checkout, run pip install ".[heif]"') from None
    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return ("HEIF",)
