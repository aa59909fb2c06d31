"""What a box looked like when it was found, and where another frame looks like that."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from gpa_edge.tracking.views import View

#: A box is sampled about this many times a side: enough to place it, and so few that blur changes little.
_SAMPLES = 20
_MIN_SAMPLES, _MAX_SAMPLES = 12, 64
_ZOOMS = 0.94, 1.06
#: Of two equal matches the nearer wins, so that a box does not slide along an edge.
_DISTANCE_COST = 0.004
#: A patch whose grey levels spread less than this would match anything.
_PLAIN = 2.0


@dataclass(frozen=True)
class Match:
    #: Normalised correlation, up to 1.
    likeness: float
    #: A centre's x and y, a width and a height.
    box: np.ndarray


class Look:
    def __init__(self, view: View, box: np.ndarray) -> None:
        width, height = box[2:].tolist()
        step = max((width * height) ** 0.5 / _SAMPLES, max(width, height) / _MAX_SAMPLES, view.pixel)
        self._step_per_width = step / width
        size = max(round(width / step), _MIN_SAMPLES), max(round(height / step), _MIN_SAMPLES)
        self._patch = view.patch(box[:2], step, size)

    def near(self, view: View, box: np.ndarray, reach: int) -> Match:
        """The best match within `reach` samples of `box`, at its size."""
        return self._best(self._window(view, box, reach), np.s_[:, :], box, reach)

    def resized(self, view: View, match: Match) -> Match:
        """`match`, or a clearly better one that is a little nearer or farther."""
        others = (self.near(view, match.box * (1, 1, zoom, zoom), 2) for zoom in _ZOOMS)
        best = max(others, key=lambda other: other.likeness)
        return best if best.likeness > match.likeness + 0.02 else match

    def half_near(self, view: View, box: np.ndarray, reach: int) -> Match:
        """The best match of any one half, for when the other is behind something or past the frame's edge."""
        window, (y, x) = self._window(view, box, reach), (side // 2 for side in self._patch.shape)
        halves = np.s_[:y, :], np.s_[y:, :], np.s_[:, :x], np.s_[:, x:]
        return max((self._best(window, half, box, reach) for half in halves), key=lambda match: match.likeness)

    def _window(self, view: View, box: np.ndarray, reach: int) -> np.ndarray:
        height, width = self._patch.shape
        return view.patch(box[:2], self._step_per_width * box[2], (width + 2 * reach, height + 2 * reach))

    def _best(self, window: np.ndarray, part: tuple[slice, slice], box: np.ndarray, reach: int) -> Match:
        patch, top, left = self._patch[part], part[0].start or 0, part[1].start or 0
        if cv2.meanStdDev(patch)[1][0, 0] < _PLAIN:
            return Match(0.0, box)
        window = window[top : top + patch.shape[0] + 2 * reach, left : left + patch.shape[1] + 2 * reach]
        scores = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores - _costs(reach))[3]
        shift = np.array([_summit(scores[y], x) - reach, _summit(scores[:, x], y) - reach, 0, 0])
        return Match(float(scores[y, x]), box + shift * self._step_per_width * box[2])


@cache
def _costs(reach: int) -> np.ndarray:
    return np.asarray(_DISTANCE_COST * np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]), np.float32)


def _summit(scores: np.ndarray, index: int) -> float:
    """The top of the parabola through a peak and its neighbours."""
    if not 0 < index < len(scores) - 1:
        return index
    left, peak, right = scores[index - 1 : index + 2].tolist()
    bend = 2 * peak - left - right
    return index + max(min((right - left) / (2 * bend), 0.5), -0.5) if bend > 1e-6 else index
