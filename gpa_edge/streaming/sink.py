"""Send verdicts' pictures to a video file or an RTSP server. This needs the video extra."""

import os
import re
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from gpa_edge.errors import GpaError
from gpa_edge.movies.encoding import add_picture
from gpa_edge.streaming.address import masked
from gpa_edge.streaming.verdict import Verdict
from gpa_edge.terminal import log

_FILES = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
#: Files are written in pieces, so that all but the last second or two outlasts a power cut.
_PIECES = {"movflags": "+frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
_TIMEOUT_S, _RETRY_S = 5, 5.0
_TICKS_PER_S, _KEYFRAME_S = 90_000, 1.0


class Sink:
    """Encodes what `show` is given, and nothing else. The first picture sets the size. Raises `GpaError`.

    A file must be new. A server that goes away after the first picture is tried again every few seconds.
    """

    def __init__(self, target: str | os.PathLike[str]) -> None:
        target = os.fspath(target)
        self.is_server = bool(re.match("rtsps?://", target, re.IGNORECASE))
        self.name = masked(target) if "://" in target or "@" in target else target
        self._path = Path(target).expanduser()
        if self.is_server:
            scheme, _, rest = target.partition(":")
            self._place = (
                f"{scheme.lower()}:{rest}",
                "rtsp",
                {"rtsp_transport": "tcp", "timeout": f"{_TIMEOUT_S}000000"},
            )
        elif re.search("://|:.*@", target) or self._path.suffix.lower() not in _FILES:
            raise GpaError(
                f"Cannot send to {self.name}: give an rtsp:// address, or a file ending in {', '.join(_FILES)}."
            )
        elif os.path.lexists(self._path):
            raise GpaError(f"{self.name} exists. Give a new name.")
        else:
            self._place = f"file:{self._path}", _FILES[self._path.suffix.lower()], _PIECES
        self._stream: av.VideoStream | None = None
        self._black: np.ndarray | None = None
        self._reformatter = VideoReformatter()
        self._ticks, self._key_s, self._retry_s = -1, 0.0, 0.0
        self._has_sent = False

    def show(self, verdict: Verdict) -> None:
        """Where there is no picture, a black one goes, so that the last one is not taken for the present."""
        if self._black is None and verdict.rgb is not None:
            self._black = np.zeros_like(verdict.rgb)
        if self._black is None or time.monotonic() < self._retry_s:
            return
        rgb, (height, width) = self._black if verdict.rgb is None else verdict.rgb, self._black.shape[:2]
        try:
            self._send(self._stream or self._open((width, height)), rgb, verdict.time_s)
        except (av.FFmpegError, OSError) as error:
            self._drop()
            # FFmpeg's own text repeats the address, and so the password.
            if not (self.is_server and self._has_sent):
                raise GpaError(f"Cannot send to {self.name}: {error.strerror}.") from None
            log.warning("Cannot send to %s: %s. Trying again in %g s.", self.name, error.strerror, _RETRY_S)
            self._retry_s = time.monotonic() + _RETRY_S
        self._has_sent = True

    def close(self) -> None:
        try:
            if stream := self._stream:
                self._stream = None
                with stream.container as container:
                    container.mux(stream.encode())  # type: ignore[attr-defined]
        except av.FFmpegError as error:
            if not self.is_server:
                raise GpaError(f"Cannot finish {self.name}: {error.strerror}.") from None

    def __enter__(self) -> "Sink":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, size: tuple[int, int]) -> av.VideoStream:
        if not self.is_server:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(exist_ok=False)
        address, form, options = self._place
        container = av.open(address, "w", form, container_options=options)
        stream = add_picture(container, size, av.VideoFormat("yuv420p"), Fraction(30), Fraction(1, _TICKS_PER_S))
        context = stream.codec_context
        context.options |= {"tune": "zerolatency", "forced-idr": "1"}  # No frame waits for a later one.
        context.thread_type, context.color_range = "SLICE", ColorRange.MPEG
        context.colorspace = context.color_primaries = context.color_trc = 1  # BT.709
        self._stream, self._key_s = stream, -_KEYFRAME_S
        return stream

    def _send(self, stream: av.VideoStream, rgb: np.ndarray, time_s: float) -> None:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
        frame = self._reformatter.reformat(
            frame,
            stream.codec_context.width,
            stream.codec_context.height,
            stream.codec_context.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts = self._ticks = max(round(time_s * _TICKS_PER_S), self._ticks + 1)
        if time_s - self._key_s >= _KEYFRAME_S:  # A viewer who joins waits for the next one.
            frame.pict_type, self._key_s = PictureType.I, time_s
        stream.container.mux(stream.encode(frame))  # type: ignore[attr-defined]

    def _drop(self) -> None:
        if stream := self._stream:
            self._stream = None
            with suppress(av.FFmpegError, OSError):
                stream.container.close()
