"""Number plates: short lines of text on a vehicle, and text anywhere that is shaped like a plate."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from gpa_edge.redaction.regions import Region, Shape, from_polygon
from gpa_edge.redaction.windows import around
from gpa_edge.text.detector import TextDetector, merged
from gpa_edge.text.lines import Line

VEHICLES = ("car", "truck", "bus", "motorcycle")
MIN_VEHICLE = 0.3
#: A vehicle is looked at again, enlarged to this many pixels a side, if it is smaller but not tiny.
_CLOSE_SIDE, _MIN_VEHICLE_SIDE = 384, 40
_MAX_ASPECT = 9
_PLATE = re.compile(r"(?=.*[A-Z])(?=(?:.*\d){2})[A-Z\d]{5,8}")
_MARGINS = 0.4, 0.3
_HUGE_ON_VEHICLE = 0.15
#: Leaves out those lines of at least a given height that are not to count.
Sift = Callable[[list[Line], float], list[Line]]


def is_plate_sized(line: Line) -> bool:
    return line.width < _MAX_ASPECT * line.height


def find_plates(
    frame_rgb: np.ndarray, vehicles: np.ndarray, lines: Sequence[Line], detector: TextDetector, sifted: Sift
) -> list[Region]:
    """`vehicles` are rows of a box and a score. `lines` are the frame's, and those of a plate's size are read."""
    for vehicle in vehicles:
        left, top, right, bottom = around(vehicle, frame_rgb.shape, 0.05)
        side = max(right - left, bottom - top)
        if _MIN_VEHICLE_SIDE < side < _CLOSE_SIDE / 1.3:
            closer = detector.find_at(frame_rgb[top:bottom, left:right], min(_CLOSE_SIDE / side, 4))
            closer = [Line(line.corners_xy + np.array([left, top]), line.score) for line in closer]
            lines = merged(lines, sifted(closer, _HUGE_ON_VEHICLE * side))
    return plates_among(lines, vehicles, frame_rgb.shape)


def plates_among(lines: Sequence[Line], vehicles: np.ndarray, shape: Shape) -> list[Region]:
    regions = []
    for line in filter(is_plate_sized, lines):
        on_vehicle = ((vehicles[:, :2] <= line.centre) & (line.centre <= vehicles[:, 2:4])).all(1).any()
        if on_vehicle or _PLATE.fullmatch(re.sub(r"[\s·•-]", "", line.text)):
            regions += from_polygon("plate", line.grown(*_MARGINS), line.score, shape)
    return regions
