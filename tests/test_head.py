import numpy as np
import onnx
import onnx_ir as ir
import pytest

from gpa_edge.export.graphs import head_graph
from tests.graphs import loaded
from tests.heads import random_head, searched_scores


@pytest.fixture(scope="module")
def cases(data):
    return dict(np.load(data / "weights" / "gpa_head_cases.npz"))


def test_the_published_head_gives_the_authors_scores_on_numpy(published, cases):
    scores = published.p_private(cases["scene_logits"], cases["counts"])
    np.testing.assert_allclose(scores, cases["p_private"], atol=1e-5)


def test_the_published_head_gives_the_authors_scores_on_every_engine(published, cases, engine, tmp_path):
    network = loaded(engine, head_graph(published), tmp_path)
    pairs = zip(cases["scene_logits"][:, None], cases["counts"][:, None], strict=True)
    scores = [network.run({"scene": scene, "counts": counts})["p_private"][0] for scene, counts in pairs]
    np.testing.assert_allclose(scores, cases["p_private"], atol=1e-5)


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_the_graph_has_its_steps_unrolled_and_takes_any_batch(steps):
    from onnx.reference import ReferenceEvaluator

    head, rng = random_head(0, steps), np.random.default_rng(0)
    model = ir.to_proto(head_graph(head))
    onnx.checker.check_model(model, full_check=True)
    assert sum(node.op_type == "Tanh" for node in model.graph.node) == 3 * steps + 5
    scene, counts = rng.normal(size=(7, 4)).astype("f4"), rng.integers(0, 2, (7, 81)).astype("f4")
    (scores,) = ReferenceEvaluator(model).run(["p_private"], {"scene": scene, "counts": counts})
    np.testing.assert_allclose(scores, head.p_private(scene, counts), atol=1e-5)


def test_counts_move_the_shipped_heads_score(advisor, samples):
    _, _, outputs = advisor.examine(advisor.runtime.pipeline(), samples["camera"])
    low, high = searched_scores(advisor.head, outputs.arrays["scene"])
    assert high - low > 0.01
