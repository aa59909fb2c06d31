"""Affine arithmetic over a cell of scene logits, as an array namespace for the head's own function.

Every operation returns a form that contains the true result whenever its operands contain theirs.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpa_edge.bounds.budget import most_from_neighbours, most_in_total
from gpa_edge.coco import OBJECT_NODES
from gpa_edge.head import CHANNELS

CENTRE, SLOPES, RADIUS = slice(0, 1), slice(1, 3), slice(3, 4)
_OWN_AXES = 4
_GATHERED = 1 + OBJECT_NODES


class Form:
    """An array whose every element is within `radius` of `centre + slopes . place`.

    `place` is where the two scene logits lie in their cell, each from -1 to 1. `parts` has the array's
    own axes and then four more:

    - the centre, the two slopes and the radius;
    - terms: one until the head gathers its nodes, and from then on one for each node, to be summed;
    - the count, 0 to 12, of the node that the element or term belongs to, whatever the other nodes count.
      A class node has no count, so it is the same all along this axis;
    - cells.
    """

    __array_ufunc__ = None  # Makes `array @ form` reach `__rmatmul__`.

    def __init__(self, parts: np.ndarray) -> None:
        self.parts = parts

    @classmethod
    def of(cls, centre: np.ndarray, slopes: np.ndarray, radius: np.ndarray) -> "Form":
        return cls(np.concatenate([centre, slopes, radius], -_OWN_AXES))

    def split(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.parts[..., CENTRE, :, :, :], self.parts[..., SLOPES, :, :, :], self.parts[..., RADIUS, :, :, :]

    def planes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`low`, `slopes` and `high` for the sum of the terms, over all counts."""
        slopes, below, above = self._against_no_objects()
        most = most_in_total(np.moveaxis(np.stack([below, above]), (-3, -2), (0, 1)))[..., None, None, :]
        return -most[0], slopes.sum(-3, keepdims=True), most[1]

    def _against_no_objects(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slopes at a count of 0, and how far below and above their plane each count can be."""
        centre, slopes, radius = self.split()
        radius = radius + _reach(slopes - slopes[..., :1, :])
        return slopes[..., :1, :], radius - centre, radius + centre

    def __getitem__(self, index: Any) -> "Form":
        return Form(self.parts[index])

    def __add__(self, other: Any) -> "Form":
        if isinstance(other, Form):
            return Form(self.parts + other.parts)
        parts = self.parts.copy()
        parts[..., CENTRE, :1, :, :] += _constant(other)
        return Form(parts)

    def __sub__(self, other: "Form") -> "Form":
        return self + other * -1.0

    def __rsub__(self, other: Any) -> "Form":
        return self * -1.0 + other

    def __mul__(self, other: Any) -> "Form":
        if not isinstance(other, Form):
            factor = _constant(other)
            return Form(self.parts * np.concatenate([factor] * 3 + [np.abs(factor)], -_OWN_AXES))
        (a, a_slopes, a_radius), (b, b_slopes, b_radius) = self.split(), other.split()
        # The exact product of the two intervals, and then all that has a slope in it.
        product, by_a, by_b, both = a * b, np.abs(a) * b_radius, np.abs(b) * a_radius, a_radius * b_radius
        shift = np.minimum(np.minimum(by_a, by_b), both)
        a_reach, b_reach = _reach(a_slopes), _reach(b_slopes)
        radius = by_a + by_b + both - shift + a_reach * (b_radius + b_reach) + b_reach * a_radius
        return Form.of(product + np.copysign(shift, product), a * b_slopes + b * a_slopes, radius)

    def __matmul__(self, matrix: np.ndarray) -> "Form":
        """A layer within each node, or the one that gathers all nodes, whose terms are kept apart."""
        *leading, inputs, _, terms, counts, cells = self.parts.shape
        weights = np.stack([matrix] * 3 + [np.abs(matrix)])
        if inputs == _GATHERED * CHANNELS:
            parts = self.parts.reshape(*leading, _GATHERED, CHANNELS, 4, counts, cells)
            return Form(np.einsum("...tipnc,ptio->...optnc", parts, weights.reshape(4, _GATHERED, CHANNELS, -1)))
        parts = self.parts.reshape(*leading, inputs, 4, -1).swapaxes(-3, -2)
        return Form((weights.swapaxes(1, 2) @ parts).swapaxes(-3, -2).reshape(*leading, -1, 4, terms, counts, cells))

    def __rmatmul__(self, edges: np.ndarray) -> "Form":
        """Messages. A node's own share is known for each of its counts, and the others share what that leaves."""
        own = np.diag(edges)
        others = edges - np.diag(own)
        slopes, below, above = (part[0] for part in self._against_no_objects())
        down, up = np.zeros_like(below), np.zeros_like(above)
        for signed, falls, rises in ((others, below, above), (-others, above, below)):
            if (signed > 0).any():
                down[:, :, 0, 0] += most_from_neighbours(np.maximum(signed, 0), falls[:, :, 0, 0])
                up[:, :, 0, 0] += most_from_neighbours(np.maximum(signed, 0), rises[:, :, 0, 0])
        slopes = np.repeat(np.tensordot(others, slopes, 1), up.shape[-2], -2)
        return self * own[:, None] + Form.of((up - down) / 2, slopes, (up + down) / 2)


def tanh(x: Form) -> Form:
    """A line, and the most that tanh departs from it over the range. Any gain from 0 to 1 is sound."""
    centre, slopes, radius = x.split()
    reach = _reach(slopes)
    low, high = centre - reach - radius, centre + reach + radius
    at_low, at_high = np.tanh(low), np.tanh(high)
    # The chord departs least. The least slope never overshoots, which matters more when the radius is the wider part.
    chord = np.clip((at_high - at_low) / (high - low + 1e-12), 0, 1)
    gain = np.where(reach > radius, chord, 1 - np.maximum(at_low * at_low, at_high * at_high))
    with np.errstate(divide="ignore"):
        parallel = np.arctanh(np.sqrt(1 - gain))
    peak, dip = np.clip(parallel, low, high), np.clip(-parallel, low, high)
    above = np.maximum(at_low - gain * low, np.tanh(peak) - gain * peak)
    below = np.minimum(at_high - gain * high, np.tanh(dip) - gain * dip)
    return Form.of(gain * centre + (above + below) / 2, gain * slopes, gain * radius + (above - below) / 2)


def maximum(x: Form, floor: float) -> Form:
    """Of gathered terms: unchanged where their sum stays above the floor, and elsewhere a plain interval."""
    low, slopes, high = x.planes()
    is_above, top = low - _reach(slopes) >= floor, np.maximum(high + _reach(slopes), floor)
    interval = np.zeros_like(x.parts)
    interval[..., CENTRE, :1, :, :], interval[..., RADIUS, :1, :, :] = (top + floor) / 2, (top - floor) / 2
    return Form(np.where(is_above, x.parts, interval))


def reshape(x: Form, shape: Sequence[int]) -> Form:
    return Form(x.parts.reshape(*shape, *x.parts.shape[-_OWN_AXES:]))


def concatenate(forms: Sequence[Form], axis: int) -> Form:
    return Form(np.concatenate([form.parts for form in forms], axis))


def _constant(value: Any) -> np.ndarray:
    return np.asarray(value, float)[..., None, None, None, None]


def _reach(slopes: np.ndarray) -> np.ndarray:
    """How far the slopes move a value from the cell's middle to a corner."""
    return np.asarray(np.abs(slopes[..., :1, :, :, :]) + np.abs(slopes[..., 1:, :, :, :]))
