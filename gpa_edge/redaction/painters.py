"""Cover regions of a frame."""

from collections.abc import Iterable
from typing import Literal, get_args

import cv2
import numpy as np

from gpa_edge.errors import GpaError
from gpa_edge.redaction.regions import Region

Style = Literal["black", "blur", "pixelate"]
#: How many cells of colour survive across a region's thickest part. Text and all else keeps one.
_CELLS = {"face": 3, "person": 3}
#: No cell is smaller than this, so that a face in a crowd is not left at its own resolution.
_MIN_CELL = 8
_MEASURED_AT = 256


def check_style(style: str) -> None:
    if style not in get_args(Style):
        raise GpaError(f"There is no style {style!r}. Choose from {', '.join(get_args(Style))}.")


def paint(frame_rgb: np.ndarray, regions: Iterable[Region], style: Style = "black") -> None:
    """Cover `regions` in place. Blur and pixelate keep only the mean colours of a few cells, whatever the size."""
    check_style(style)
    paint_plane(frame_rgb, (frame_rgb.shape[1], frame_rgb.shape[0]), regions, style, 0)


def paint_plane(plane: np.ndarray, size: tuple[int, int], regions: Iterable[Region], style: Style, black: int) -> None:
    """`paint` for any channels of a frame of this size, in any depth. A video's colour planes are half as large."""
    across, down = (-(-whole // own) for whole, own in zip(size, plane.shape[1::-1], strict=True))
    for region in regions:
        left, top, right, bottom = region.box_xyxy
        part = plane[top // down : -(-bottom // down), left // across : -(-right // across)]
        cover = black if style == "black" else _coarse(part, region, style, (across, down))
        if (mask := region.mask) is None:
            part[...] = cover
            continue
        if across * down > 1:  # A sample is covered if any of its pixels is.
            mask = np.pad(mask, ((top % down, -bottom % down), (left % across, -right % across)))
            mask = np.asarray(mask.reshape(len(part), down, -1, across).any((1, 3)))
        np.copyto(part, np.asarray(cover, part.dtype), where=mask[:, :, None] if part.ndim == 3 else mask)


def _coarse(part: np.ndarray, region: Region, style: Style, pixels_per_sample: tuple[int, int]) -> np.ndarray:
    size = np.array(part.shape[1::-1])
    cell = max(_thickness(region) / _CELLS.get(region.kind, 1), _MIN_CELL) / np.array(pixels_per_sample)
    cells = np.maximum(np.rint(size / cell), 1).astype(int)
    means = cv2.resize(part, cells.tolist(), interpolation=cv2.INTER_AREA)
    if style == "pixelate":
        return cv2.resize(means, size.tolist(), interpolation=cv2.INTER_NEAREST_EXACT)
    smooth = cv2.GaussianBlur(cv2.resize(means, None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST), (0, 0), 2.5)
    return cv2.resize(smooth, size.tolist(), interpolation=cv2.INTER_LINEAR)


def _thickness(region: Region) -> float:
    """The width of the largest disc in the region: a slanted line of text is thin, though its box is not."""
    if region.mask is None:
        left, top, right, bottom = region.box_xyxy
        return min(right - left, bottom - top)
    step = min(region.mask.shape) // _MEASURED_AT + 1
    inside = np.pad(region.mask[::step, ::step], 1).astype(np.uint8)
    return 2 * step * float(cv2.distanceTransform(inside, cv2.DIST_L2, 3).max())
