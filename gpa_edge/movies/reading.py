"""A video file's frames, as they are stored and upright, and its sound."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import IO, Any

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gpa_edge.errors import UnreadableError
from gpa_edge.images.containers import clean_aperture, is_cut_short
from gpa_edge.movies.timeline import played

#: Twice 8K. Several dozen frames are in memory at once.
MAX_PIXELS = 70_000_000
#: Only containers that hold their own data: a playlist under a video's name would have FFmpeg open other things.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,h264,hevc"
_USUAL_RATE = Fraction(25)
#: Before PyAV 19, which Python 3.10 cannot have, a tag that is not UTF-8 stops a file from opening without this.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@dataclass(frozen=True)
class Orientation:
    """How a player turns and mirrors the stored picture."""

    #: FFmpeg's nine numbers.
    matrix: tuple[int, ...] | None = None

    def view(self, stored: np.ndarray) -> np.ndarray:
        """The same memory, upright."""
        swapped, down, across = self._steps
        return (stored.swapaxes(0, 1) if swapped else stored)[::down, ::across]

    def copy(self, stored: np.ndarray) -> np.ndarray:
        """`view`, contiguous, and several times quicker than NumPy makes it so."""
        swapped, down, across = self._steps
        picture = cv2.transpose(stored) if swapped else np.ascontiguousarray(stored)
        return picture if down == across == 1 else cv2.flip(picture, -1 if down == across else int(across < 0))

    @property
    def _steps(self) -> tuple[bool, int, int]:
        a, b, _, c, d, *_ = self.matrix or (1, 0, 0, 0, 1)
        swapped = abs(b) > abs(a)
        down, across = (b, c) if swapped else (d, a)
        return swapped, -1 if down < 0 else 1, -1 if across < 0 else 1


@dataclass(frozen=True)
class MovieFrame:
    stored: av.VideoFrame
    index: int
    #: Counted from the first frame.
    time_s: float
    movie: "Movie"

    def rgb(self) -> np.ndarray:
        """Upright, in 8 bits, at the movie's size."""
        frame = self.movie.to_rgb.reformat(self.stored, *self.movie.stored_size, "rgb24", threads=1)
        return self.movie.orientation.copy(frame.to_ndarray())


class Movie:
    """One reading of an open file, in a `with` block. Raises `UnreadableError`."""

    def __init__(self, file: IO[bytes]) -> None:
        if is_cut_short(file):
            raise UnreadableError("the file is cut short")
        self._aperture = clean_aperture(file)
        self._crop: av.filter.Graph | None = None
        file.seek(0)
        with ExitStack() as stack, _explained("the file holds no video that can be read"):
            options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
            self.container = stack.enter_context(av.open(file, "r", container_options=options, **_ANY_TAGS))
            cover = av.stream.Disposition.attached_pic
            self.videos = [s for s in self.container.streams.video if s.codec_context and not s.disposition & cover]
            if not self.videos:
                raise UnreadableError("the file holds no video that can be read")
            self.video = max(self.videos, key=_pixels)
            if _pixels(self.video) > MAX_PIXELS:
                raise UnreadableError(f"its frames are past the limit of {MAX_PIXELS // 10**6} megapixels")
            self.video.codec_context.thread_type = "AUTO"
            self.rate = self.video.average_rate or self.video.guessed_rate or _USUAL_RATE
            self.time_base = self.video.time_base or 1 / self.rate
            #: As the file declares it, for progress alone.
            self.declared_frames = self.video.frames or round((self.container.duration or 0) / av.time_base * self.rate)
            self.to_rgb = VideoReformatter()
            self._items = self._read()
            self._ahead: list[MovieFrame | av.Packet] = []
            self.first = self._first_frame()
            self._open = stack.pop_all()

    @cached_property
    def stored_size(self) -> tuple[int, int]:
        """The first frame's. Later ones of another size are scaled to it."""
        return self.first.width, self.first.height

    @cached_property
    def size(self) -> tuple[int, int]:
        height, width = self.orientation.view(np.broadcast_to(0, self.stored_size[::-1])).shape
        return width, height

    @cached_property
    def orientation(self) -> Orientation:
        matrix: Any = self.first.side_data.get("DISPLAYMATRIX")
        return Orientation(tuple(np.frombuffer(matrix, np.int32).tolist()) if matrix else None)

    def items(self) -> Iterator[MovieFrame | av.Packet]:
        """Frames and packets of sound, as they come."""
        while self._ahead:
            yield self._ahead.pop(0)
        yield from self._items

    def frames(self) -> Iterator[MovieFrame]:
        return (item for item in self.items() if isinstance(item, MovieFrame))

    def __enter__(self) -> "Movie":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _first_frame(self) -> av.VideoFrame:
        for item in self._items:
            self._ahead.append(item)
            if isinstance(item, MovieFrame):
                return item.stored
        raise UnreadableError("the video has no frame that can be decoded")

    def _read(self) -> Iterator[MovieFrame | av.Packet]:
        index, start, last, step = 0, 0, 0, max(round(1 / (self.rate * self.time_base)), 1)
        try:
            for packet in played(self.container, (self.video, *self.container.streams.audio)):
                if packet.stream is not self.video:
                    yield packet
                    continue
                for frame in self._decoded(packet, started=index > 0):
                    # AVI and raw streams give frames no time, or give them in the order of decoding.
                    if frame.pts is None or (index and frame.pts <= last):
                        frame.pts = last + (step if frame.pts is None else 1) if index else 0
                    start, last = start if index else frame.pts, frame.pts
                    yield MovieFrame(frame, index, float((last - start) * self.time_base), self)
                    index += 1
        except av.FFmpegError:
            raise UnreadableError(
                f"the video is damaged after {float((last - start) * self.time_base):.1f} s"
            ) from None

    def _cropped(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Without the margin that the file hides, as a phone's stabiliser leaves one."""
        if not self._aperture or len(self.videos) > 1:
            return frame
        if not self._crop:
            graph = self._crop = av.filter.Graph()
            crop = "min(iw\\,{:g}):min(ih\\,{:g}):(iw-ow)/2+{:g}:(ih-oh)/2+{:g}".format(*self._aperture)
            graph.link_nodes(graph.add_buffer(template=self.video), graph.add("crop", crop), graph.add("buffersink"))
        self._crop.vpush(frame)
        return self._crop.vpull()

    def _decoded(self, packet: av.Packet, *, started: bool) -> list[av.VideoFrame]:
        try:
            return [self._cropped(frame) for frame in self.video.decode(packet)]
        except av.InvalidDataError:
            if started:
                raise
            return []  # A recording of a stream starts between two keyframes.


def _pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


@contextmanager
def _explained(reason: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError:
        raise UnreadableError(reason) from None
