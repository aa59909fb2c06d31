"""The pipeline that resizes on the host and runs the three graphs one after another."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from gpa_edge.bundle import Bundle
from gpa_edge.engines import processor
from gpa_edge.engines.base import OUTPUTS, Engine, Outputs, Skip, outputs_of, precision_of
from gpa_edge.images.frame import reduced

#: Each lane holds its own activations, so past this many the cores are shared out among them.
MAX_LANES = 8


class HostPipeline:
    """For latency, all cores work on one frame. In bulk, each lane takes whole frames, with nothing to wait for."""

    def __init__(self, engine: Engine, bundle: Bundle, precision: str, *, bulk: bool, extras: Sequence[str]) -> None:
        self.lanes = min(processor.cores(), MAX_LANES) if bulk else 1
        self._manifest, self._min_side = bundle.manifest, bundle.min_side
        self._helper = None if bulk else ThreadPoolExecutor(1, "gpa-resize")
        with ThreadPoolExecutor(len(OUTPUTS), "gpa-load") as pool:
            loading = {
                name: pool.submit(
                    engine.load,
                    bundle.graph(name),
                    precision_of(name, precision),
                    outputs_of(name, extras),
                    self.lanes,
                )
                for name in OUTPUTS
            }
        self._networks = {name: future.result() for name, future in loading.items()}

    def run(self, frame_rgb: np.ndarray, skip: Skip | None = None) -> Outputs:
        stage_ms: dict[str, float] = {}
        last = time.perf_counter()

        def lap(stage: str) -> None:
            nonlocal last
            before, last = last, time.perf_counter()
            stage_ms[stage] = stage_ms.get(stage, 0.0) + (last - before) * 1e3

        frame = reduced(Image.fromarray(frame_rgb), self._min_side)
        early = self._helper.submit(self._manifest.detector.apply, frame) if self._helper and not skip else None
        image = self._manifest.scene.apply(frame)
        detector_image = early.result() if early else None
        lap("resize")
        arrays = self._networks["scene"].run({"image": image})
        lap("scene")
        if not (skip and skip(arrays["scene"][0])):
            if detector_image is None:
                detector_image = self._manifest.detector.apply(frame)
                lap("resize")
            arrays |= self._networks["detector"].run({"image": detector_image})
            lap("detector")
            arrays |= self._networks["head"].run({"scene": arrays["scene"], "counts": arrays["counts"]})
            lap("head")
        return Outputs({name: array[0] for name, array in arrays.items()}, stage_ms)

    def close(self) -> None:
        if self._helper:
            self._helper.shutdown()
        self._networks.clear()
