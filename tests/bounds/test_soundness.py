import itertools
from dataclasses import replace

import numpy as np
import pytest

from gpa_edge.bounds import forms
from gpa_edge.bounds.budget import most_in_total
from gpa_edge.bounds.derive import bound_cells
from gpa_edge.bounds.table import Bounds
from gpa_edge.export.graphs import head_graph
from gpa_edge.head import Head
from gpa_edge.storage import SHIPPED
from tests.graphs import loaded
from tests.heads import ONE, random_head, scene_with, searched, searched_scores


@pytest.fixture(scope="module")
def shipped():
    return Head.load(SHIPPED / "head.npz")


@pytest.fixture(scope="module")
def seeded():
    return random_head(0, steps=1)


@pytest.fixture(scope="module")
def shipped_bounds(shipped):
    return Bounds.derive(shipped)


def around(head, logits, half):
    """The bounds on the log-odds at `logits`, from a cell that has them at its low corner."""
    (row,) = bound_cells(head, logits[None], logits[None] + 2 * half)
    return row[2:] + row[:2] @ logits


@pytest.mark.parametrize("name", ["shipped", "published", "seeded"])
def test_no_counts_break_a_table_within_its_cells_or_on_their_edges(name, request):
    head, rng = request.getfixturevalue(name), np.random.default_rng(0)
    bounds = request.getfixturevalue("shipped_bounds") if name == "shipped" else Bounds.derive(head)
    for row, place in zip(bounds.cells[::-75], itertools.cycle([rng.random(2), (0, 1), (0.01, 0.99)])):
        scene = scene_with(head, row[:2] + (row[2:4] - row[:2]) * place)
        (low, high), (lowest, highest) = bounds.score_range(scene), searched_scores(head, scene)
        assert low <= lowest <= highest <= high


@pytest.mark.parametrize("seed", range(9))
def test_no_counts_break_the_bounds_of_any_head(seed):
    head, rng = random_head(seed, steps=1 + seed % 3), np.random.default_rng(seed)
    if seed % 2:  # Few edges and strong layers: tighter bounds and sharper bends, so that less can hide in the slack.
        tensors = {n: t * (rng.random(t.shape) < 0.02 if "edges" in n else 2) for n, t in head.tensors.items()}
        head = replace(head, tensors=tensors)
    logits = rng.normal(0, 2, 2)
    lowest, highest = searched(head, logits)
    for half in (1e-6, 0.05, 3):
        low, high = around(head, logits, half)
        assert low - 1e-5 <= lowest <= highest <= high + 1e-5


def test_the_shipped_heads_bounds_are_close_to_what_counts_can_reach(shipped, shipped_bounds):
    for logit in (-1, -0.3, 0.5):
        scene = scene_with(shipped, np.array([logit, -logit]))
        low, high = (np.log(p / (1 - p)) for p in shipped_bounds.score_range(scene))
        lowest, highest = searched(shipped, shipped.scene_logits(scene))
        assert 0 < lowest - low < 0.04
        assert 0 < high - highest < 0.04
        assert high - low < 0.22


def test_every_engines_scores_stay_within_the_bounds(shipped, shipped_bounds, engine, tmp_path):
    network, rng = loaded(engine, head_graph(shipped), tmp_path), np.random.default_rng(0)
    for logit in rng.uniform(-2, 2, 40):
        scene = scene_with(shipped, np.array([logit, -logit]) + rng.normal(0, 0.03, 2))
        low, high = shipped_bounds.score_range(scene)
        for counts in (np.eye(81, dtype="f4")[80], *12 * ONE[:3]):
            assert low <= network.run({"scene": scene[None], "counts": counts[None]})["p_private"][0] <= high


def test_the_published_head_is_settled_far_from_its_threshold_but_counts_decide_near_it(published):
    assert around(published, np.array([-32.0, 0]), 2.5)[1] < 0
    lowest, highest = searched(published, [2, 0])
    assert lowest < 0 < highest


@pytest.mark.parametrize("value", [1e4, -1e30, 3e38, np.inf, -np.inf, np.nan])
def test_a_scene_that_no_cell_holds_settles_nothing(shipped, shipped_bounds, value):
    assert shipped_bounds.score_range(np.full(shipped.features, value, "f4")) == (0, 1)


def test_logits_that_rounding_could_move_out_of_their_cell_settle_nothing(shipped, shipped_bounds):
    noise = np.float32(np.random.default_rng(0).normal(0, 1e5, shipped.features))
    cancelling = noise - scene_with(shipped, shipped.scene_logits(noise))
    assert np.abs(shipped.scene_logits(cancelling)).max() < 1
    assert shipped_bounds.score_range(cancelling) == (0, 1)


def test_the_knapsack_equals_trying_every_count():
    terms = np.random.default_rng(0).normal(size=(5, 13, 50))
    terms[0], terms[4, 1, :10] = terms[0, 0], 9
    possible = [(0, *c, int(not any(c))) for c in itertools.product(range(13), repeat=3) if sum(c) <= 12]
    np.testing.assert_allclose(most_in_total(terms), terms[np.arange(5), possible].sum(1).max(0))


@pytest.mark.parametrize(
    "function",
    [lambda xp, a, b: a * b, lambda xp, a, b: xp.tanh(a), lambda xp, a, b: (1.0 - a) * -2.0 - b],
    ids=["product", "tanh", "linear"],
)
def test_a_form_holds_the_result_of_any_values_that_its_operands_hold(function):
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(2, 4, 1, 1, 2000)) * 10 ** rng.uniform(-2, 1, (2, 4, 1, 1, 2000))
    parts[:, 3] = np.abs(parts[:, 3])
    result = function(forms, *map(forms.Form, parts)).parts
    for *place, first, second in np.clip(rng.normal(size=(100, 4)), -1, 1):
        a, b = (np.tensordot([1, *place, off], form, 1) for form, off in zip(parts, (first, second), strict=True))
        assert (np.abs(function(np, a, b) - np.tensordot([1, *place, 0], result, 1)) <= result[3] + 1e-9).all()


def test_messages_hold_for_any_way_to_share_out_twelve_objects():
    rng = np.random.default_rng(0)
    parts = np.zeros((1, 83, 2, 4, 1, 13, 1))
    parts[0, :, :, :3] = rng.normal(size=(83, 2, 3, 1, 13, 1)).cumsum(-2)
    parts[0, :2] = parts[0, :2, :, :, :, :1]  # A class node has no count.
    edges = rng.normal(size=(83, 83)) * (rng.random((83, 83)) < 0.05)
    result, nodes = (edges @ forms.Form(parts)).parts, np.arange(83)
    for _ in range(2000):
        counts = np.bincount(rng.choice(rng.integers(2, 82, rng.integers(1, 6)), 12), minlength=83)
        place = np.array([1, *rng.choice([-1, 1], 2), 0])
        values, bound = (form[0, nodes, :, :, 0, counts, 0] for form in (parts, result))
        assert (np.abs(edges @ (values @ place) - bound @ place) <= bound[..., 3] + 1e-9).all()


def test_a_relu_holds_on_either_side_of_its_corner():
    rng = np.random.default_rng(0)
    parts = np.zeros((4, 3, 13, 200))
    parts[:3, 0], parts[0, 1] = rng.normal(0, 2, (3, 1, 200)), rng.normal(size=(13, 200))
    result = forms.maximum(forms.Form(parts), 0.0).parts
    for count, first, second in itertools.product(range(13), (-1, 1), (-1, 1)):
        values, bound = (form[:, range(3), [0, count, int(count == 0)]].sum(1) for form in (parts, result))
        place = np.array([1, first, second, 0])
        assert (np.abs(np.maximum(place @ values, 0) - place @ bound) <= bound[3] + 1e-9).all()
