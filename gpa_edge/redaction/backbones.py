"""The verdict's networks, as redaction uses them: every box, and the patch features of a window."""

import os
from collections.abc import Collection

import cv2
import numpy as np
from PIL import Image

from gpa_edge.bundle import Bundle
from gpa_edge.engines.base import Engine
from gpa_edge.export import open_model
from gpa_edge.export.models import fine_scene
from gpa_edge.export.recipe import FINE_SCENE
from gpa_edge.published import resized
from gpa_edge.runtime import Runtime
from gpa_edge.weights import catalog

Window = tuple[int, int, int, int]
Location = str | os.PathLike[str]


def _runtime(bundle: Bundle, engine: Engine, precision: str) -> Runtime:
    runtime = Runtime(bundle, engine, precision)
    runtime.require_real_weights()
    return runtime


class Objects:
    """The model's detector, without the cap of 12 and at any threshold."""

    def __init__(self, model: Location, engine: Engine, precision: str, weights: Location | None) -> None:
        runtime = _runtime(open_model(model, weights=weights), engine, precision)
        self._manifest = runtime.bundle.manifest
        self._network = engine.load(runtime.bundle.graph("detector"), runtime.precision, ["candidates"])

    def find(self, frame_rgb: np.ndarray, names: Collection[str], threshold: float) -> np.ndarray:
        """Rows of left, top, right, bottom and score, the best first, for objects of those classes."""
        geometry, (height, width) = self._manifest.detector, frame_rgb.shape[:2]
        small = Image.fromarray(resized(frame_rgb, min(2 * geometry.width / min(width, height), 1)))
        rows = self._network.run({"image": geometry.apply(small)})["candidates"][0]
        classes = [self._manifest.labels.index(name) for name in names]
        rows = rows[np.isin(rows[:, 5], classes) & (rows[:, 4] >= threshold)]
        boxes = geometry.to_fractions(rows[:, :4], *small.size) * (width, height, width, height)
        return distinct(np.hstack([boxes, rows[:, 4:5]]), 0.6)


def distinct(rows: np.ndarray, overlap: float) -> np.ndarray:
    """Rows of a box and a score, less those whose IoU with a better one is past `overlap`."""
    boxes_xywh = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]])
    return rows[list(cv2.dnn.NMSBoxes(boxes_xywh.tolist(), rows[:, 4].tolist(), 0, overlap))]


class Patches:
    """DINOv2, which masks are made from under every model. A bundle that has it at that size lends its own copy."""

    def __init__(self, model: Location, engine: Engine, precision: str, weights: Location | None) -> None:
        bundle = open_model(model, weights=weights)
        if catalog.DINOV2.sha256 in bundle.manifest.sources.values() and bundle.manifest.scene == FINE_SCENE.geometry:
            graph, precision = bundle.graph("scene"), _runtime(bundle, engine, precision).precision
        else:
            graph, precision = fine_scene(weights), engine.precisions[0] if precision == "auto" else precision
        self._network = engine.load(graph, precision, ["patches"])

    def of(self, frame_rgb: np.ndarray, window: Window) -> np.ndarray:
        """16 x 16 x 384 features of that part of the frame, stretched to a square."""
        (left, top, right, bottom), geometry = window, FINE_SCENE.geometry
        crop = resized(frame_rgb[top:bottom, left:right], min(2 * geometry.width / min(right - left, bottom - top), 1))
        return self._network.run({"image": geometry.apply(Image.fromarray(crop))})["patches"][0]
