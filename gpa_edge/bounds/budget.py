"""How far a sum over the graph's nodes can rise, given that the nodes share at most 12 objects.

Each function takes, for every node and every count from 0 to 12, an upper bound on that node's term.
For a lower bound, pass the negated terms.
"""

import numpy as np

from gpa_edge.coco import MAX_OBJECTS
from gpa_edge.head import CLASS_NODES, NODES

COUNTS = np.arange(MAX_OBJECTS + 1)
#: nodes x counts: what a node with that count leaves for the others. A class node takes nothing.
_LEFT = MAX_OBJECTS - np.outer(np.arange(NODES) >= CLASS_NODES, COUNTS)


def most_from_neighbours(edges: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """A bound on `edges @ terms` for each count of the receiving node, as nodes x channels x counts x cells.

    `terms` has that shape too. No edge is negative or leads from a node to itself.
    """
    gains = terms - terms[:, :, :1]
    per_object = (gains[:, :, 1:] / COUNTS[1:, None]).max(2)
    steepest = (edges[:, :, None, None] * per_object).max(1, initial=0)
    all_at_their_peak = np.tensordot(edges, gains.max(2), 1)
    gain = np.minimum(_LEFT[:, None, :, None] * steepest[:, :, None], all_at_their_peak[:, :, None])
    return np.asarray(np.tensordot(edges, terms[:, :, :1], 1) + gain)


def most_in_total(terms: np.ndarray) -> np.ndarray:
    """The highest sum of `terms` (nodes x counts x ...) that a detector can bring about: a knapsack, solved exactly.

    The first node is a class node and the last is the background, which counts 1 just when nothing else is found.
    """
    gains = terms - terms[:, :1]
    best = gains[1].copy()  # For each total, over the classes so far.
    for gain in gains[2:-1]:
        before = best.copy()
        for count in COUNTS[1:]:
            np.maximum(best[count:], before[:-count] + gain[count], out=best[count:])
    return np.asarray(terms[:, 0].sum(0) + np.maximum(best[1:].max(0), gains[-1, 1]))
