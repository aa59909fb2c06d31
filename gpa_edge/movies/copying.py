"""Write a movie anew from its bare planes and its sound, so that nothing else of the original can come along."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from gpa_edge.errors import UnreadableError
from gpa_edge.movies.encoding import add_picture
from gpa_edge.movies.reading import Movie, MovieFrame
from gpa_edge.terminal import log

_WEBM_CODECS = ("vp8", "vp9", "av1")
_LANGUAGE = re.compile("[a-z]{3}")


@dataclass(frozen=True)
class Plane:
    """One upright plane of a frame, to be changed in place. Colour planes may be smaller than the frame."""

    values: np.ndarray
    black: int


def container_for(movie: Movie, name: str) -> str:
    """FFmpeg's name for the copy's container: the original's where it is a usual one, else MP4."""
    suffix = Path(name).suffix.lower()
    square = (movie.video.sample_aspect_ratio or 1) == 1  # VP9 cannot say that its pixels are not.
    if suffix == ".webm" and square and movie.video.codec_context.codec.canonical_name in _WEBM_CODECS:
        return "webm"
    return {".mov": "mov", ".mkv": "matroska", ".webm": "matroska"}.get(suffix, "mp4")


def write_copy(movie: Movie, path: Path, form: str, change: Callable[[MovieFrame, Sequence[Plane]], None]) -> None:
    """`change` gets each frame's planes before they are encoded."""
    options = {"movflags": "+faststart"} if form in ("mp4", "mov") else {}
    with av.open(f"file:{os.fspath(path)}", "w", form, container_options=options) as container:
        picture = _Picture(container, movie)
        sounds = _sounds(container, movie)
        for item in movie.items():
            if isinstance(item, MovieFrame):
                frame, planes = picture.bare(item.stored)
                change(item, planes)
                container.mux(picture.packets(frame))
            elif sound := sounds.get(item.stream_index):
                with suppress(av.InvalidDataError):  # A player also skips a damaged moment of sound.
                    container.mux(sound.packets(item))
        container.mux(picture.packets(None))
        for sound in sounds.values():
            container.mux(sound.rest())


class _Picture:
    def __init__(self, container: OutputContainer, movie: Movie) -> None:
        first, self._movie, self._reformatter = movie.first, movie, VideoReformatter()
        self.stream = add_picture(container, movie.stored_size, first.format, movie.rate, movie.time_base)
        self._pix_fmt = self.stream.codec_context.pix_fmt
        self._durations: dict[int | None, int] = {}
        is_rgb = first.format.is_rgb or first.format.has_palette
        self._full = not is_rgb and (first.color_range == ColorRange.JPEG or first.format.name.startswith("yuvj"))
        self._matrix = Colorspace.ITU709 if is_rgb else None
        context, converted = self.stream.codec_context, self._converted(first)
        context.color_range = ColorRange.JPEG if self._full else first.color_range and ColorRange.MPEG
        for tag in ("colorspace", "color_trc", "color_primaries"):
            setattr(context, tag, getattr(converted, tag))
        if aspect := movie.video.sample_aspect_ratio:
            context.sample_aspect_ratio = aspect
        self.stream.set_display_matrix(movie.orientation.matrix)

    def bare(self, original: av.VideoFrame) -> tuple[av.VideoFrame, list[Plane]]:
        """A new frame with the pixels and the time, and none of the captions or makers' notes that ride on frames."""
        source = self._converted(original)
        frame = av.VideoFrame(source.width, source.height, source.format.name)
        frame.pts, frame.duration, frame.time_base = original.pts, original.duration, self._movie.time_base
        spare_bits, planes = frame.format.components[0].bits - 8, []
        for old, new, black in zip(source.planes, frame.planes, (0 if self._full else 16, 128, 128), strict=True):
            values = _values(new, spare_bits)
            values[:] = _values(old, spare_bits)
            planes.append(Plane(self._movie.orientation.view(values), black << spare_bits))
        return frame, planes

    def packets(self, frame: av.VideoFrame | None) -> list[av.Packet]:
        """None flushes. The encoders forget how long a frame shows, which matters for the last."""
        if frame:
            self._durations[frame.pts] = frame.duration
        packets = self.stream.encode(frame)
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, 0)
        return packets

    def _converted(self, frame: av.VideoFrame) -> av.VideoFrame:
        if (frame.format.name, frame.width, frame.height) == (self._pix_fmt, *self._movie.stored_size):
            return frame
        levels = ColorRange.JPEG if self._full else ColorRange.MPEG
        return self._reformatter.reformat(
            frame, *self._movie.stored_size, self._pix_fmt, dst_colorspace=self._matrix, dst_color_range=levels
        )


def _values(plane: av.video.plane.VideoPlane, spare_bits: int) -> np.ndarray:
    values = np.frombuffer(plane, "<u2" if spare_bits else np.uint8)  # type: ignore[call-overload]
    return np.asarray(values.reshape(plane.height, -1)[:, : plane.width])


class _Sound:
    """A track that is copied as it is or, where the container cannot hold it, encoded as AAC."""

    def __init__(self, container: OutputContainer, original: av.AudioStream) -> None:
        self._original, context = original, original.codec_context
        codec = context.codec.canonical_name
        # MP4 takes raw sound only with a named layout, and few players then read it.
        self._copied = codec in container.supported_codecs and (container.format.name, codec[:4]) != ("mp4", "pcm_")
        if self._copied:
            self._stream = container.add_stream_from_template(original)
        else:
            self._stream = container.add_stream("aac", min(context.rate, 96_000), layout=f"{context.channels}c")
            self._stream.codec_context.bit_rate = min(128_000, 4 * context.rate) * context.channels
        self._stream.disposition = original.disposition
        if _LANGUAGE.fullmatch(original.language or ""):
            self._stream.metadata["language"] = str(original.language)

    def packets(self, packet: av.Packet) -> list[av.Packet]:
        if self._copied:
            packet.stream = self._stream
            return [packet]
        return [new for frame in self._original.decode(packet) for new in self._stream.encode(frame)]

    def rest(self) -> list[av.Packet]:
        return [] if self._copied else self._stream.encode()


def _sounds(container: OutputContainer, movie: Movie) -> dict[int, _Sound]:
    tracks = movie.container.streams.audio
    known = [track for track in tracks if track.codec_context and track.codec_context.channels]
    if not known and any(track.codec_context is None for track in tracks):
        raise UnreadableError("its sound is in a format that cannot be copied")
    if len(known) < len(tracks):  # Phones put a spatial track beside the usual one.
        log.info("A sound track that is empty or in an unknown format is left out.")
    return {track.index: _Sound(container, track) for track in known}
