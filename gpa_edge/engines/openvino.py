"""OpenVINO on the CPU."""

import queue
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpa_edge.bundle import GraphFile
from gpa_edge.engines import processor
from gpa_edge.engines.base import Engine
from gpa_edge.engines.derive import cache_path, derive, serialised
from gpa_edge.errors import GpaError
from gpa_edge.graph.target import Target
from gpa_edge.storage import replacing
from gpa_edge.terminal import log

# The saturation-proof weights are used on every processor, so that all of them give the same scores.
# Without VNNI, OpenVINO's INT8 matrix product is no faster than FP32, but its 1x1 convolution is.
_TARGET = Target(unsigned=True, saturates=True, products_as_convolutions=True)
_FIRST_USE = threading.Lock()


def import_openvino() -> Any:
    """Import OpenVINO without its model converter, which sends telemetry as it loads."""
    converter = "openvino.tools.ovc"
    if "openvino" not in sys.modules:
        sys.modules[converter] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        raise GpaError(f"OpenVINO does not import ({error}). Run: pip install openvino") from None
    finally:
        if sys.modules.get(converter, ...) is None:
            del sys.modules[converter]
    return openvino


class OpenVino(Engine):
    name = "openvino"
    # Its INT8 kernels were measured on x86 alone.
    precisions = ("int8", "fp32") if processor.IS_X86 else ("fp32", "int8")

    def __init__(self) -> None:
        self._ov = import_openvino()
        # Its bindings build a table of NumPy's types on first use, and let go of the GIL while they hold that
        # table's lock. Two lanes that got there together would wait for each other for ever.
        with _FIRST_USE:
            _ = self._ov.Tensor(np.zeros(1, np.float32)).data
        self._core = self._ov.Core()
        self.version = self._ov.__version__.partition("-")[0]
        self.device = processor.name()

    def load(self, graph: GraphFile, precision: str, outputs: Sequence[str], lanes: int = 1) -> "_Network":
        machine = self.device, processor.vector_features()
        blob = cache_path(graph, precision, outputs, ".blob", self._ov.__version__, _TARGET, machine)
        if blob.exists():
            try:
                mapped = self._ov.Tensor(np.memmap(blob, np.uint8, "c"), shared_memory=True)
                return _Network(self._core.import_model(mapped, "CPU", _config(lanes)), outputs, lanes, mapped)
            except (RuntimeError, ValueError):
                log.info("The cached %s is damaged.", blob.name)
        log.info("Compiling %s for OpenVINO in %s; later runs start at once.", graph.path.stem, precision)
        network = self.compile(serialised(derive(graph, precision, outputs, _TARGET)), outputs, lanes)
        with replacing(blob) as partial:
            partial.write_bytes(network.compiled.export_model().getbuffer())
        return network

    def compile(self, onnx: bytes, outputs: Sequence[str], lanes: int = 1) -> "_Network":
        """Load a graph as it is, past the cache."""
        return _Network(self._core.compile_model(self._core.read_model(onnx), "CPU", _config(lanes)), outputs, lanes)


def _config(lanes: int) -> dict[str, object]:
    return {
        "INFERENCE_PRECISION_HINT": "f32",  # The default is bfloat16 or FP16 where the processor has them.
        "NUM_STREAMS": str(lanes),
        "INFERENCE_NUM_THREADS": processor.cores(),
        "ENABLE_CPU_PINNING": False,  # The graphs would pin their lanes to the same cores.
    }


class _Network:
    def __init__(self, compiled: Any, outputs: Sequence[str], lanes: int, mapped: object = None) -> None:
        self.compiled = compiled
        self._outputs = tuple(outputs)
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()
        for _ in range(lanes):
            self._idle.put(compiled.create_infer_request())
        self._mapped = mapped  # The compiled model reads its weights from here.

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        request = self._idle.get()
        try:
            results = request.infer(dict(inputs))
        finally:
            self._idle.put(request)
        return dict(zip(self._outputs, results.to_tuple(), strict=True))


def create() -> Engine:
    return OpenVino()
