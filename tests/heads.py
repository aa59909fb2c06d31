"""Heads to test, and a search for the counts that move a head's score furthest."""

import numpy as np

from gpa_edge.head import Head, layer_shapes

ONE = np.eye(81, dtype="f4")[:80]


def random_head(seed, steps=2):
    rng = np.random.default_rng(seed)
    shapes = {"edges_in": (83, 83), "edges_out": (83, 83), "mask": (2, 81)}
    for name, shape in layer_shapes(4).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return Head({name: rng.normal(0, shape[-1] ** -0.7, shape).astype("f4") for name, shape in shapes.items()}, steps)


def searched(head, logits):
    """The lowest and highest log-odds found by adding, removing and swapping objects, from none and from 12 alike."""

    def best_of(moves, sign):
        moves[:, 80] = moves[:, :80].sum(1) == 0
        moves = moves[(moves >= 0).all(1) & (moves.sum(1) <= 12)]
        odds = sign * head.log_odds(np.tile(np.float32(logits), (len(moves), 1)), moves)
        return moves[odds.argmax()], odds.max()

    def climbed(starts, sign):
        (counts, found), best = best_of(starts, sign), -np.inf
        while found > best + 1e-4:
            swaps = [counts + ONE - ONE[k] for k in np.flatnonzero(counts[:80])[-2:]]
            best, (counts, found) = found, best_of(np.vstack([counts, counts + ONE, counts - ONE, *swaps]), sign)
        return found

    return [sign * max(climbed(starts, sign) for starts in (0 * ONE[:1], 12 * ONE)) for sign in (-1, 1)]


def searched_scores(head, scene):
    return 1 / (1 + np.exp(-np.float64(searched(head, head.scene_logits(scene)))))


def scene_with(head, logits):
    """The smallest scene output that gives these logits."""
    return np.float32(np.linalg.pinv(np.float64(head.tensors["scene.weight"])) @ (logits - head.tensors["scene.bias"]))
