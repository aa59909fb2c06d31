"""A frame as the tracker sees it: small and grey."""

from functools import cached_property

import cv2
import numpy as np

_SIDE = 960
#: Motion is worked out at one size whatever the frame's, so that its cost and its reach are always the same.
_FLOW_SIZE = 448, 256
_LEVELS = 6


class View:
    """`size` is the width and height of the frame that `grey` stands for. All coordinates are in that frame."""

    def __init__(self, grey: np.ndarray, size: tuple[int, int], time_s: float) -> None:
        self.grey, self.size, self.time_s = grey, size, time_s
        #: How many of the frame's pixels one of the view's spans.
        self.pixel = max(size) / max(grey.shape)

    @classmethod
    def of(cls, frame_rgb: np.ndarray, time_s: float) -> "View":
        grey, (height, width) = cv2.cvtColor(frame_rgb, cv2.COLOR_RGB2GRAY), frame_rgb.shape[:2]
        if (scale := _SIDE / max(width, height)) < 1:
            size = max(round(width * scale), 1), max(round(height * scale), 1)
            grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        return cls(grey, (width, height), time_s)

    def packed(self) -> tuple[np.ndarray, tuple[int, int], float]:
        """A tenth of the size, for `unpacked`."""
        return cv2.imencode(".jpg", self.grey, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], self.size, self.time_s

    @classmethod
    def unpacked(cls, jpeg: np.ndarray, size: tuple[int, int], time_s: float) -> "View":
        return cls(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)), size, time_s)

    @cached_property
    def small(self) -> np.ndarray:
        size = _FLOW_SIZE if self.size[0] >= self.size[1] else _FLOW_SIZE[::-1]
        return cv2.resize(self._pyramid[int(max(self.grey.shape) > 1.5 * max(size))], size)

    def patch(self, centre_xy: np.ndarray, step: float, size: tuple[int, int]) -> np.ndarray:
        """`size` samples around a point, `step` of the frame's pixels apart. Past the frame, its edge repeats."""
        level = min(max(int(step / self.pixel * 1.4).bit_length() - 1, 0), _LEVELS - 1)
        shrink = 0.5**level
        gain = step / self.pixel * shrink
        x, y = ((centre_xy / self.pixel - 0.5) * shrink).tolist()
        matrix = np.array([[gain, 0, x - gain * (size[0] - 1) / 2], [0, gain, y - gain * (size[1] - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._pyramid[level], matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def _pyramid(self) -> list[np.ndarray]:
        levels = [self.grey]
        while len(levels) < _LEVELS:
            levels.append(cv2.pyrDown(levels[-1]))
        return levels
