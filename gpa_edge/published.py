"""Run published ONNX networks, whose shapes are free, on an engine at a few fixed sizes."""

import itertools
import threading
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gpa_edge.bundle import GraphFile
from gpa_edge.engines.base import Engine, Network
from gpa_edge.storage import cache_dir, key_of, package_key, replacing, sha256
from gpa_edge.weights.catalog import WeightFile
from gpa_edge.weights.store import WeightStore


@dataclass(frozen=True)
class Published:
    """A network that reads BGR planes, as (pixel - `shift`) / `spread`."""

    name: str
    file: WeightFile
    #: Its path inside `file`, if that is an archive.
    member: str | None
    shift: float
    spread: float
    #: The outputs that `tail` reads, as `y0`, `y1` and so on.
    taps: tuple[str, ...]
    #: ONNX text that makes `outputs`, each batch x rows x columns.
    tail: str
    outputs: tuple[str, ...]


def cached_file(name: str, key: object, write: Callable[[Path], object]) -> Path:
    """A file in the cache that depends on `key`. `write` makes it if it is not there."""
    path = cache_place(name, key)
    if not path.exists():
        with replacing(path) as partial:
            write(partial)
    return path


def cache_place(name: str, key: object) -> Path:
    return cache_dir("networks", key_of(key)) / name


def cached_graph(name: str, key: object, write: Callable[[Path], object]) -> GraphFile:
    """`cached_file` for a graph. Its hash is kept beside it, so that a warm start reads neither."""
    path = cached_file(f"{name}.onnx", key, write)
    return GraphFile(path, cached_file(f"{name}.sha256", key, lambda to: to.write_text(sha256(path))).read_text())


def is_cached(network: Published) -> bool:
    return cache_place(f"{network.name}.onnx", network.file.sha256).exists()


def unpack(network: Published, store: WeightStore) -> Path:
    """The network's own file, copied to the cache so that later runs need neither `--weights` nor a download."""

    def write(to: Path) -> None:
        (path,) = store.fetch(network.file)
        to.write_bytes(zipfile.Path(path, network.member).read_bytes() if network.member else path.read_bytes())

    return cached_file(f"{network.name}.onnx", network.file.sha256, write)


class Sized:
    """A published network that takes uint8 RGB. At most `keep` sizes stay loaded. Any thread may run it."""

    def __init__(self, network: Published, engine: Engine, store: WeightStore, keep: int) -> None:
        self.path = unpack(network, store)
        self._network, self._engine = network, engine
        #: How many threads share the cores between them. With one, each run has them all.
        self.lanes = 1
        self._loaded = lru_cache(keep)(self._load)
        self._lock = threading.Lock()

    def run(self, rgb: np.ndarray, width: int, height: int, fill: int | None = 0) -> list[np.ndarray]:
        """The outputs, less their batch dimension, for `rgb` padded to that size with `fill`, or its own edge."""
        border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
        image = cv2.copyMakeBorder(
            rgb, 0, height - rgb.shape[0], 0, width - rgb.shape[1], border, value=[fill or 0] * 3
        )
        with self._lock:
            network = self._loaded(width, height, self.lanes)
        outputs = network.run({"image": image[None]})
        return [outputs[name][0] for name in self._network.outputs]

    def release(self) -> None:
        """Give back the memory of the loaded sizes. They load again when needed."""
        self._loaded.cache_clear()

    def _load(self, width: int, height: int, lanes: int) -> Network:
        key = self._network, package_key("published.py")
        graph = cached_graph(
            f"{self._network.name}-{width}x{height}",
            key,
            lambda to: to.write_bytes(_fixed(self._network, self.path, width, height).SerializeToString()),
        )
        return self._engine.load(graph, "fp32", self._network.outputs, lanes)


def _fixed(network: Published, path: Path, width: int, height: int) -> Any:
    import onnx  # Slow to import, and not needed once the cache is warm.

    model = onnx.load(path)
    graph = model.graph
    outputs = ", ".join(f"float[1,?,?] {name}" for name in network.outputs)
    around = onnx.parser.parse_graph(f"""
        around (uint8[1,{height},{width},3] image) => ({outputs})
        <int64[3] reverse = {{2,1,0}}, float shift = {{{network.shift}}}, float gain = {{{1 / network.spread}}}> {{
            floats = Cast<to=1>(image)
            planes = Transpose<perm=[0,3,1,2]>(floats)
            bgr = Gather<axis=1>(planes, reverse)
            centred = Sub(bgr, shift)
            {graph.input[0].name} = Mul(centred, gain)
        }}""")
    taps = [onnx.helper.make_node("Identity", [tap], [f"y{i}"]) for i, tap in enumerate(network.taps)]
    tail = onnx.parser.parse_graph(f"tail () => () {{ {network.tail} }}")
    nodes = [*around.node, *graph.node, *taps, *tail.node]
    whole = onnx.helper.make_graph(
        nodes, network.name, around.input, around.output, [*around.initializer, *graph.initializer]
    )
    fixed = onnx.helper.make_model(whole, opset_imports=model.opset_import, ir_version=8)
    return onnx.shape_inference.infer_shapes(fixed, data_prop=True)


def tiles(width: int, height: int, sides: Sequence[int], overlap: int) -> Iterator[tuple[int, int, int, int]]:
    """Left, top, width and height of the fewest tiles, with sides from `sides`, that cover a picture."""

    def spans(length: int) -> list[tuple[int, int]]:
        count = max(-(-(length - overlap) // (sides[-1] - overlap)), 1)
        side = next(side for side in sides if count * (side - overlap) + overlap >= length)
        return [(int(start), side) for start in np.linspace(0, max(length - side, 0), count)]

    for (top, tall), (left, wide) in itertools.product(spans(height), spans(width)):
        yield left, top, wide, tall


def resized(rgb: np.ndarray, scale: float) -> np.ndarray:
    """`rgb` at `scale` times its size, without aliasing."""
    size = max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:  # Halving is several times quicker.
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return rgb if size == rgb.shape[1::-1] else cv2.resize(rgb, size, interpolation=cv2.INTER_LINEAR)
