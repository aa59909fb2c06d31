"""A tiny real bundle that runs in a millisecond: red pictures are private, and green shows a person."""

import numpy as np
import onnx_ir as ir
from PIL import Image

from gpa_edge.bundle import Manifest, seal
from gpa_edge.export.build import write_head
from gpa_edge.graph.trace import Graph, concatenate, op, reshape, transpose
from gpa_edge.head import Head, layer_shapes
from gpa_edge.images.geometry import Geometry
from gpa_edge.networks import counting, layers

RED, GREEN, BLUE = (220, 20, 20), (20, 220, 20), (20, 20, 220)
DETECTOR, SCENE = Geometry(64, 64, "letterbox"), Geometry(32, 32)


def picture(colour, size=(96, 64)):
    return Image.new("RGB", size, colour)


def _cell_colours(graph, geometry):
    """batch x 4 x 4 x 3: each cell's mean colour, 0 to 1."""
    side = geometry.width // 4
    kernel = np.eye(3)[:, :, None, None] * np.full((side, side), 1 / side**2)
    image = layers.pixels(graph, geometry.width, geometry.height) * (1 / 255)
    return transpose(layers.conv(image, "cells", kernel, np.zeros(3), stride=side, pad=0), (0, 2, 3, 1))


def _detector():
    graph = Graph("detector")
    green = reshape(_cell_colours(graph, DETECTOR), (-1, 16, 3))[:, :, 1:2]
    with graph.full_precision("count"):
        boxes = np.array([(x, y, x + 16, y + 16) for y in range(0, 64, 16) for x in range(0, 64, 16)], np.float32)
        rows = concatenate([green * 0.0 + boxes, green + 0.0, green * 0.0], 2)
        kept = counting.most_confident(rows)
        counts = counting.count(kept)
    return graph.finish({"counts": (counts, [81]), "detections": (kept, [12, 6]), "candidates": (rows, [16, 6])})


def _scene():
    graph = Graph("scene")
    patches = _cell_colours(graph, SCENE)
    with graph.full_precision("pool"):
        features = op("ReduceMean", patches, axes=[1, 2], keepdims=0)
        attention = patches[:, :, :, :1] * 0.0 + 1 / 16
    return graph.finish(
        {"scene": (features, [3]), "patches": (patches, [4, 4, 3]), "attention": (attention, [4, 4, 1])}
    )


def toy_head():
    """Log-odds rise with red less blue, and a little with each person."""
    w = {}
    for name, shape in layer_shapes(3).items():
        w[f"{name}.weight"], w[f"{name}.bias"] = np.zeros(shape, np.float32), np.zeros(shape[0], np.float32)
    w["edges_in"] = w["edges_out"] = np.zeros((83, 83), np.float32)
    w["mask"] = np.zeros((2, 81), np.float32)
    w["mask"][0, 0] = 1
    w["scene.weight"][0], w["scene.bias"][0] = (2, 0, -2), -0.5
    w["output.weight"][:, 3] = 1, 0.1
    w["gather.weight"][0, [0, 3]] = 4, 1
    w["hidden.weight"][0, 0], w["hidden.bias"][0], w["score.weight"][0, 0] = 1, 10, 1
    return Head(w, steps=1, threshold=0.5)


def write_toy_bundle(folder, bounds=False):
    folder.mkdir(parents=True, exist_ok=True)
    ir.save(_detector(), folder / "detector.onnx")
    ir.save(_scene(), folder / "scene.onnx")
    write_head(folder, toy_head(), bounds=bounds)
    return seal(folder, Manifest("toy", DETECTOR, SCENE, 0.5, {}))
