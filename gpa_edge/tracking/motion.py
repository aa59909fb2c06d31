"""How the picture moved from one frame to another: each part of it, and the camera."""

from functools import cached_property

import cv2
import numpy as np

from gpa_edge.tracking.views import View

_CELL = 16
#: Flow is trusted where a cell's grey levels spread this much.
_TEXTURE = 3.0
#: Across a cut, fewer than this share of the textured cells look as they did.
_CUT_SHARE, _ALIKE = 0.15, 0.7
_SPOTS = np.stack(np.meshgrid(*[(-0.3, 0, 0.3)] * 2), -1).reshape(-1, 2)
_RINGS = np.outer((0.9, 1.5, 2.2), np.exp(2j * np.pi * np.arange(12) / 12)).view(float).reshape(-1, 2)


def flow(before: View, after: View, *, fine: bool = False) -> np.ndarray:
    """Where each pixel of `before.small` went, in those pixels, by dense inverse search (Kroeger et al., 2016)."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST if fine else 0)
    search.setFinestScale(1)
    return search.calc(before.small, after.small, None)  # type: ignore[call-overload, no-any-return]


class Motion:
    """Boxes are rows of a centre's x and y, a width and a height."""

    def __init__(self, before: View, after: View) -> None:
        self._before, self._after = before.small, after.small
        self._unit = np.array(before.size) / before.small.shape[::-1]
        #: How many of the frame's pixels one of the flow's spans.
        self.pixel = float(self._unit.max())
        self._flow = flow(before, after)
        rows, columns = np.nonzero(_spread(_cells(self._before)) > _TEXTURE)
        points = np.stack([columns, rows], 1) * _CELL + _CELL // 2
        ends = points + self._flow[points[:, 1], points[:, 0]]
        pairs = (points + 0.5) * self._unit, (ends + 0.5) * self._unit
        fitted = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=self.pixel)[0] if rows.size > 3 else None
        #: The turn, zoom and shift that most of the picture made, 2 x 3.
        self._camera: np.ndarray = np.eye(2, 3) if fitted is None else fitted
        self.zoom = float(np.hypot(*self._camera[0, :2]))

    def by_camera(self, boxes: np.ndarray) -> np.ndarray:
        """Where the boxes are now, if they stand still in the scene."""
        return np.hstack([boxes[:, :2] @ self._camera[:, :2].T + self._camera[:, 2], boxes[:, 2:] * self.zoom])

    def by_flow(self, boxes: np.ndarray) -> np.ndarray:
        """Where the pixels under the boxes went, which may be those of something in front."""
        shifts = np.median(self._at(boxes[:, None, :2] + boxes[:, None, 2:] * _SPOTS), 1)
        return np.hstack([boxes[:, :2] + shifts, boxes[:, 2:] * self.zoom])

    def by_company(self, boxes: np.ndarray, expected_xy: np.ndarray) -> np.ndarray:
        """How far the surroundings of each box went, taking those that moved most as it was expected to.

        A face that is hidden goes on with its body, and a plate with its car.
        """
        radii = np.maximum(boxes[:, 2:].max(1), _CELL * self.pixel)
        shifts = self._at(boxes[:, None, :2] + radii[:, None, None] * _RINGS)
        nearest = np.linalg.norm(shifts - expected_xy[:, None], axis=2).argsort(1)[:, : len(_RINGS) // 3]
        return np.asarray(np.median(np.take_along_axis(shifts, nearest[:, :, None], 1), 1))

    def _at(self, points_xy: np.ndarray) -> np.ndarray:
        cells = (points_xy / self._unit).clip(0, np.array(self._before.shape[::-1]) - 1).astype(int)
        return np.asarray(self._flow[cells[..., 1], cells[..., 0]] * self._unit)

    @cached_property
    def is_cut(self) -> bool:
        """Whether the second frame shows another scene. A flash, a blur or a large thing in front is not a cut."""
        unit = np.append(self._unit, 1)
        camera = self._camera * unit / self._unit[:, None]
        moved = cv2.warpAffine(self._before, camera, self._before.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        # In coarse cells, which blur changes little.
        moved, still, after = (_cells(cv2.pyrDown(cv2.pyrDown(x)), 8) for x in (moved, self._before, self._after))
        textured = (_spread(still) > _TEXTURE) | (_spread(after) > _TEXTURE)
        alike = np.maximum(_correlation(moved, after), _correlation(still, after)) > _ALIKE
        return bool((alike & textured).sum() < _CUT_SHARE * textured.sum())


def _cells(grey: np.ndarray, side: int = _CELL) -> np.ndarray:
    """rows x columns x pixels, each cell less its mean."""
    rows, columns = grey.shape[0] // side, grey.shape[1] // side
    cells = grey.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1).astype(np.float32)
    return np.asarray(cells - cells.mean(2, keepdims=True))


def _spread(cells: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt((cells * cells).mean(2)))


def _correlation(cells: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray((cells * others).mean(2) / (_spread(cells) * _spread(others) + 1e-3))
