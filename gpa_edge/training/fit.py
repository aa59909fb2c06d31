"""Fit the head to features, with AdamW under autograd."""

import math
from dataclasses import dataclass
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad

from gpa_edge.head import CHANNELS, CLASS_NODES, Head, layer_shapes
from gpa_edge.training.descent import batches, descend
from gpa_edge.training.options import Options
from gpa_edge.training.priors import prior_graph

_RIDGE = 3.0
_MIN_PHOTOS = 1536  # A smaller set is passed over more often.
_FEATURE_DROPOUT = 0.3
#: Learning rate and weight decay. The scene layer is wide and starts near its end; the rest is tiny.
_RATES = {"scene.weight": (5e-6, 0.0), "gather.weight": (3e-3, 1.0), "hidden.weight": (3e-3, 1.0)}
#: An L1 penalty on each object's path to the score, less for common objects. Those that tell nothing then
#: move nothing, which keeps the bounds behind `--verdict-only` tight.
_OBJECT_SPARSITY = 1e-2
_MESSAGE_LAYERS = ("update", "reset", "candidate")


@dataclass(frozen=True)
class Examples:
    scene: np.ndarray  # photos x views x features; each update draws one view of a photo
    counts: np.ndarray  # photos x 81
    target: np.ndarray  # photos, from 0 (public) to 1 (private)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.scene[rows], self.counts[rows], self.target[rows])


def fit(examples: Examples, options: Options, width_penalty: float = 0.0) -> Head:
    """`width_penalty` weighs the squared sum of the objects' paths to the score, limiting how far counts move it."""
    rng = np.random.default_rng(options.seed)
    graph = prior_graph(options.prior, examples.counts, examples.target >= 0.5, rng)
    if options.cues == "scene":  # Nothing may reach the class nodes from the objects.
        graph["mask"][:] = graph["edges_in"][:CLASS_NODES] = graph["edges_out"][:CLASS_NODES] = 0
    # Messages sum over up to 81 neighbours. Training on scaled edges keeps the gates out of saturation.
    degree = max(float(graph["edges_in"].sum(1).max()), 1.0)
    fixed = graph | {name: graph[name] / degree for name in ("edges_in", "edges_out")}
    mean, deviation = examples.scene.mean((0, 1)), examples.scene.std((0, 1))
    deviation = np.maximum(deviation, 0.05 * np.median(deviation) + 1e-6)
    gain = (options.cues != "counts") / deviation
    rarity = np.repeat((examples.counts == 0).mean(0, dtype=np.float32) ** 5, CHANNELS)
    sparsity, narrowing = (rarity * _OBJECT_SPARSITY, width_penalty) if options.cues == "both" else (0.0, 0.0)

    def loss(learned: dict[str, Any], scene: np.ndarray, counts: np.ndarray, target: np.ndarray) -> Any:
        head = Head(fixed | dict(learned.items()), options.steps)
        log_odds = head.log_odds(head.scene_logits(scene), counts, anp)
        through = learned["score.weight"].T * (learned["hidden.weight"] @ learned["gather.weight"][:, CHANNELS:])
        paths = anp.abs(through)
        penalty = anp.sum(sparsity * paths) + narrowing * anp.sum(paths) ** 2
        return anp.mean(anp.logaddexp(0, log_odds) - target * log_odds) + penalty

    def gradient(learned: dict[str, np.ndarray], rows: np.ndarray) -> dict[str, np.ndarray]:
        scene = (examples.scene[rows, rng.integers(examples.scene.shape[1], size=len(rows))] - mean) * gain
        scene *= (rng.random(scene.shape, np.float32) >= _FEATURE_DROPOUT) / np.float32(1 - _FEATURE_DROPOUT)
        return dict(grad(loss)(learned, scene, examples.counts[rows], examples.target[rows]))

    photos = len(examples.target)
    epochs = math.ceil(options.epochs * max(_MIN_PHOTOS / max(photos, 64), 1))
    start = _initial(_ridge((examples.scene.mean(1) - mean) * gain, examples.target), rng)
    learned = descend(start, gradient, batches(photos, epochs, rng), _RATES)
    # Fold both scalings into the weights, so that the head takes raw features and the prior as defined.
    learned["scene.weight"] *= gain
    learned["scene.bias"] -= learned["scene.weight"] @ mean
    for name in _MESSAGE_LAYERS:
        learned[f"{name}.weight"] /= degree
    return Head(graph | learned, options.steps)


def _ridge(scene: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The strongly shrunk least-squares direction from public to private. It beats one learnt from scratch."""
    gram = scene.T @ scene + _RIDGE * scene.shape[1] * np.eye(scene.shape[1], dtype=np.float32)
    direction = np.linalg.solve(gram, scene.T @ (target - target.mean()))
    return np.asarray(direction * 0.6 / max((scene @ direction).std(), 0.3))  # A weak direction is not blown up.


def _initial(direction: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Small noise, on top of a straight path from each class's scene logit to its score.

    From plain noise, the two ReLU units often die before the scene layer has learnt anything.
    """
    w = {}
    for name, shape in layer_shapes(len(direction)).items():
        w[f"{name}.weight"] = rng.normal(0, 0.3 / shape[1], shape).astype(np.float32)
        w[f"{name}.bias"] = np.zeros(shape[0], np.float32)
    w["scene.weight"][:] = direction, -direction
    w["output.weight"][:, 3] += 0.3, 0.6
    w["gather.weight"][:2, :2] += 2 * np.eye(2, dtype=np.float32)
    # The classes share every layer, so counts can tell them apart only through a difference in attention.
    w["scene.bias"] += 0.5, -0.5
    for name in ("candidate_state", "attend_class"):
        w[f"{name}.weight"] += 2 * np.eye(2, dtype=np.float32)
    w["attend_object.bias"][1] = w["attend.weight"][0, 1] = 2
    w["hidden.weight"][:, :2] += np.eye(2, dtype=np.float32)
    w["hidden.bias"] += 3
    w["score.weight"] += 1
    return w
