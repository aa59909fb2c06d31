"""The standard model's backbones as bare graphs, which need none of the shipped files."""

import csv
from pathlib import Path

import onnx_ir as ir

from gpa_edge.bundle import GraphFile, ranges_name
from gpa_edge.export.graphs import detector_graph, read_weights
from gpa_edge.export.recipe import STANDARD, Part
from gpa_edge.graph.trace import Graph
from gpa_edge.networks import dinov2
from gpa_edge.networks.layers import pixels
from gpa_edge.storage import SHIPPED, sha256
from gpa_edge.weights.store import WeightStore


def read_rows(labels: Path) -> list[dict[str, str]]:
    """The rows of `train.csv` or `val.csv`, with paths that can be opened."""
    with labels.open(newline="") as file:
        return [row | {"path": str(labels.parent / row["path"])} for row in csv.DictReader(file)]


def write_graph(name: str, part: Part, folder: Path) -> Path:
    """`detector`, or `scene` as far as its `tokens`."""
    (weights,) = WeightStore().fetch(part.weights)
    if name == "detector":
        model = detector_graph(part, weights)
    else:
        graph, size = Graph(name), (part.geometry.width, part.geometry.height)
        tokens = dinov2.dinov2(pixels(graph, *size), read_weights(weights), *size)
        model = graph.finish({"tokens": (tokens, [1 + size[0] * size[1] // dinov2.PATCH**2, dinov2.WIDTH])})
    folder.mkdir(parents=True, exist_ok=True)
    ir.save(model, folder / f"{name}.onnx")
    return folder / f"{name}.onnx"


def calibrated_graph(name: str, folder: Path) -> GraphFile:
    path, ranges = write_graph(name, getattr(STANDARD, name), folder), SHIPPED / ranges_name(name)
    return GraphFile(path, sha256(path), ranges, sha256(ranges))
