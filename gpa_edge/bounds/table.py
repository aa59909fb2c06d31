"""A head's bounds as a file in its bundle, and the look-up for one photo."""

import math
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from gpa_edge.bundle import BOUNDS, HEAD_WEIGHTS, Bundle, GraphFile
from gpa_edge.head import Head
from gpa_edge.storage import cache_dir, key_of, replacing
from gpa_edge.terminal import log

#: Raise this to have every stored table derived again.
_VERSION = 1
#: Covers FP32 rounding after the scene layer, in the engine that would have run the head.
_MARGIN = 1e-4
_FP32_ROUNDOFF = 2.0**-24


class Bounds:
    """`cells` has a row for each cell of scene logits: its low corner, its high corner, two slopes and two offsets.

    In a cell, whatever the counts, the log-odds less `slopes . logits` lie between the offsets.
    """

    def __init__(self, head: Head, cells: np.ndarray) -> None:
        self.cells = cells
        self._weight, self._bias = (head.tensors[f"scene.{name}"].astype(float) for name in ("weight", "bias"))
        # The most that FP32 can lose on the scene layer, in any order of summation, for each unit of input.
        roundoff = 1.01 * (head.features + 1) * _FP32_ROUNDOFF
        self._weight_error, self._bias_error = roundoff * np.abs(self._weight), roundoff * np.abs(self._bias)
        self._corners = np.ascontiguousarray((cells[:, :4] * (1, 1, -1, -1)).T)

    @classmethod
    def derive(cls, head: Head) -> "Bounds":
        """This takes a few seconds."""
        from gpa_edge.bounds.cells import choose_cells
        from gpa_edge.bounds.derive import bound_cells

        low, high = choose_cells(head)
        cells = np.hstack([low, high, bound_cells(head, low, high)])
        return cls(head, cells[np.isfinite(cells).all(1)])

    @classmethod
    def of(cls, bundle: Bundle, head: Head) -> "Bounds":
        """The bundle's own table. For a bundle without one, it is derived once and kept in the cache."""
        files = bundle.manifest.files
        if BOUNDS in files:
            GraphFile(bundle.path / BOUNDS, files[BOUNDS]).verify()
            if (cells := _read(bundle.path / BOUNDS, files[HEAD_WEIGHTS])) is not None:
                return cls(head, cells)
        cached = cache_dir("bounds") / f"{_stamp(files[HEAD_WEIGHTS])}.npz"
        if (cells := _read(cached, files[HEAD_WEIGHTS])) is not None:
            return cls(head, cells)
        log.info("Deriving the bounds for --verdict-only, once.")
        bounds = cls.derive(head)
        with replacing(cached) as temporary:
            bounds.save(temporary, files[HEAD_WEIGHTS])
        return bounds

    def save(self, path: Path, head_sha256: str) -> None:
        with path.open("wb") as file:
            np.savez(file, cells=self.cells, stamp=_stamp(head_sha256))

    def score_range(self, scene: np.ndarray) -> tuple[float, float]:
        """Bounds on `p_private` for one photo's scene output. Where no cell holds its logits, they are 0 and 1."""
        with np.errstate(invalid="ignore"):  # An overflowed scene gives NaN, which is in no cell.
            logits = self._weight @ scene + self._bias
            error = self._weight_error @ np.abs(scene) + self._bias_error
            holds = (self._corners <= np.concatenate([logits - error, -logits - error])[:, None]).all(0)
        if not holds.any():
            return 0.0, 1.0
        row = self.cells[holds.argmax()]
        level, doubt = row[4:6] @ logits, np.abs(row[4:6]) @ error
        low, high = _sigmoid(level + row[6] - doubt), _sigmoid(level + row[7] + doubt)
        return max(low - _MARGIN, 0.0), min(high + _MARGIN, 1.0)


def _read(path: Path, head_sha256: str) -> np.ndarray | None:
    """A release that knows no tables copies one along when it trains a new head, so each names its own."""
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), path.open("rb") as file:
        stored = np.load(file)
        if stored["stamp"] == _stamp(head_sha256):
            return np.asarray(stored["cells"])
    return None


def _stamp(head_sha256: str) -> str:
    return key_of(head_sha256, _VERSION)


def _sigmoid(x: float) -> float:
    return math.tanh(x / 2) / 2 + 0.5
