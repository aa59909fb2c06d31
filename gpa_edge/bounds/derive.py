"""Run the head on affine forms, to bound its log-odds over cells of scene logits and all counts."""

from dataclasses import replace

import numpy as np

from gpa_edge.bounds import forms
from gpa_edge.bounds.budget import COUNTS
from gpa_edge.coco import BACKGROUND, OBJECT_NODES
from gpa_edge.head import CLASS_NODES, Head

_CELLS_AT_ONCE = 24


def bound_cells(head: Head, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For cells with corners `low` and `high` (cells x 2): cells x 4, as two slopes and two offsets.

    Within a cell, `log_odds - slopes . scene_logits` lies between the offsets.
    """
    head, middle, half = _folded(head), (low + high) / 2, (high - low) / 2
    chunks = (slice(start, start + _CELLS_AT_ONCE) for start in range(0, len(low), _CELLS_AT_ONCE))
    return np.concatenate([_bound(head, middle[chunk], half[chunk]) for chunk in chunks])


def _bound(head: Head, middle: np.ndarray, half: np.ndarray) -> np.ndarray:
    scene, counts = (np.zeros((1, nodes, 4, 1, len(COUNTS), len(half))) for nodes in (CLASS_NODES, OBJECT_NODES))
    for node in range(CLASS_NODES):
        scene[0, node, 0], scene[0, node, 1 + node] = middle[:, node], half[:, node]
    counts[0, :, 0] = COUNTS[:, None]
    counts[0, BACKGROUND, 0] = COUNTS[:, None] > 0
    low, slopes, high = head.log_odds(forms.Form(scene), forms.Form(counts), forms).planes()
    slopes = slopes.reshape(CLASS_NODES, -1).T / half
    at_middle = (slopes * middle).sum(1)
    return np.column_stack([slopes, low.ravel() - at_middle, high.ravel() - at_middle])


def _folded(head: Head) -> Head:
    """The same function in FP64, with `hidden` multiplied into `gather`. Bounding each in turn is far looser."""
    w = {name: np.asarray(tensor, float) for name, tensor in head.tensors.items()}
    hidden = w["hidden.weight"]
    w["gather.weight"], w["gather.bias"] = hidden @ w["gather.weight"], hidden @ w["gather.bias"]
    w["hidden.weight"] = np.eye(len(hidden))
    return replace(head, tensors=w)
