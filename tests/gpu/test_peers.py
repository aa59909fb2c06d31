"""The benchmark's peers must do the same work as the product."""

import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from gpa_edge.bench.gpu import PlainPipeline, host_counts, measure_with_peers
from gpa_edge.engines import open_engine
from gpa_edge.evaluation.verify import check_frames
from gpa_edge.images.frame import reduced
from gpa_edge.runtime import Runtime


@pytest.mark.parametrize("model", ["toy", "standard", "small_paper"])
def test_eager_pytorch_computes_what_the_graphs_do(request, model):
    eager = pytest.importorskip("gpa_edge.bench.eager", reason="needs PyTorch").Eager("cpu")
    bundle = request.getfixturevalue(model)
    # The CPU pipeline would first shrink a frame that is far larger than the networks' inputs. A peer does not.
    frame = np.asarray(reduced(Image.fromarray(check_frames()[0]), bundle.min_side))
    with closing(open_engine("openvino").pipeline(bundle, "fp32", bulk=False, extras=["candidates"])) as pipeline:
        expected = pipeline.run(frame).arrays
    assert model != "standard" or expected["counts"][0] == 1  # The export's check relies on seeing this person.
    plain = PlainPipeline(eager, bundle, "fp32")
    assert plain.run(frame) == pytest.approx(expected["p_private"], abs=1e-4)
    for name, output in (("detector", "candidates"), ("scene", "scene")):
        image = getattr(bundle.manifest, name).apply(Image.fromarray(frame))
        found = getattr(plain, f"_{name}").run({"image": image})[output][0]
        np.testing.assert_allclose(found, expected[output], rtol=1e-3, atol=0.02)


def test_host_nms_is_by_class_and_counts_the_background_when_empty():
    rows = np.float32([[0, 0, 9, 9, 0.9, 0], [1, 0, 9, 9, 0.95, 0], [0, 0, 9, 9, 0.9, 16], [50, 50, 59, 59, 0.5, 0]])
    assert host_counts(rows, suppress=True)[[0, 16, 80]].tolist() == [1, 1, 0]
    assert host_counts(rows, suppress=False)[[0, 16, 80]].tolist() == [2, 1, 0]
    assert np.flatnonzero(host_counts(rows[3:], suppress=True)).tolist() == [80]


def test_a_peer_is_timed_or_says_why_not(driver, own_toy, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with closing(Runtime(own_toy, open_engine("tensorrt"))) as runtime:
        figures = measure_with_peers(runtime, 2)
    plain = figures["peers"]["plain tensorrt fp16"]
    assert plain["speed_up"] == round(plain["p50_ms"] / figures["p50_ms"], 2)
    assert "pip install torch" in figures["peers"]["pytorch eager fp32"]["skipped"]
