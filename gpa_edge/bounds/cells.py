"""Which scene logits a table covers. That decides how often it helps, never whether it is right."""

import numpy as np

from gpa_edge.head import Head

#: Each layer's side, in logits, and its number of cells. A trained head's logits stay in a short band and
#: need fine cells, as the slack grows with the square of the side. The published head's fill the plane.
_BAND = (0.06, 220), (0.18, 130), (0.5, 24)
_PLANE = (1.0, 74), (5.0, 300)
_MOST_ELONGATED = 16
#: Cells overlap by this share of a side, so that logits on an edge fit into one with their rounding error.
_OVERLAP = 0.02


def choose_cells(head: Head) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners (cells x 2) of squares, finest first.

    Each layer fills a rectangle about the scene layer's bias, shaped and turned as its weights spread the
    logits. Training leaves one logit close to minus the other, so there it is a narrow band.
    """
    weight = np.nan_to_num(head.tensors["scene.weight"]).astype(float)
    (minor, major), axes = np.linalg.eigh(weight @ weight.T)
    across = max(np.sqrt(max(minor, 0) / major) if major else 1, 1 / _MOST_ELONGATED)
    layers = _BAND if across < 0.25 else _PLANE
    lattice = np.mgrid[-48:49, -48:49].reshape(2, -1).T
    nearest = lattice[np.argsort(np.abs(lattice @ axes / (across, 1)).max(1), kind="stable")]
    middle = np.concatenate([nearest[:cells] * side for side, cells in layers]) + head.tensors["scene.bias"]
    half = np.concatenate([np.full((cells, 1), side * (0.5 + _OVERLAP)) for side, cells in layers])
    return middle - half, middle + half
