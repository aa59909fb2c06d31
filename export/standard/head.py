"""Train the shipped pooling and head on what `features` wrote, and print the model card's figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import autograd.numpy as anp
import numpy as np
import typer
from autograd import grad

from gpa_edge.bundle import HEAD_WEIGHTS
from gpa_edge.evaluation.measures import measure, threshold_for_recall
from gpa_edge.export.graphs import POOLING
from gpa_edge.head import Head
from gpa_edge.networks.scene import attention_pool
from gpa_edge.storage import SHIPPED
from gpa_edge.training.descent import Parameters, batches, descend
from gpa_edge.training.fit import Examples, fit
from gpa_edge.training.options import PRIORS, Options

GROUPS = 4
HIDDEN = 128
POOLING_EPOCHS = 14
#: Generated photos count for less than real ones.
SPECIMEN_WEIGHT = 0.3
#: The promise is 0.92. The margin covers the photos that another precision or engine moves across.
RECALL = 0.94
#: Keeps the counts' say small, so that `--verdict-only` seldom needs the detector. At 0.04 they have none.
WIDTH_PENALTY = 0.01
OPTIONS = Options()


@dataclass(frozen=True)
class Split:
    tokens: np.ndarray  # examples x views x tokens x 384
    counts: np.ndarray
    target: np.ndarray
    kind: np.ndarray

    @classmethod
    def load(cls, work: Path, name: str) -> "Split":
        return cls(np.load(work / f"{name}.tokens.npy", mmap_mode="r"), **np.load(work / f"{name}.npz"))

    def pooled(self, pooling: Parameters, views: int = 1) -> Examples:
        scene = np.stack([attention_pool(np.asarray(photo, "f4"), pooling, np)[0] for photo in self.tokens])
        return Examples(scene[:, np.arange(views) % scene.shape[1]], self.counts, self.target.astype("f4"))


def fit_pooling(photos: Split, specimens: Split, seed: int = 0) -> Parameters:
    """Learn where to look and the hidden layer, under a linear classifier that is then thrown away."""
    rng = np.random.default_rng(seed)
    examples = [*photos.tokens, *specimens.tokens]
    target = np.concatenate([photos.target, specimens.target]).astype("f4")
    weight = np.where(np.arange(len(target)) < len(photos.target), 1, SPECIMEN_WEIGHT).astype("f4")
    sample = np.stack([views[0] for views in examples[::16]], dtype="f4")
    patches, width = sample.shape[1] - 1, sample.shape[2]
    mean, deviation = (np.tile(statistic(sample, (0, 1)), 1 + GROUPS) for statistic in (np.mean, np.std))

    def as_pooling(w: dict[str, Any], kept: Any = slice(None)) -> dict[str, Any]:
        """Parameters are learnt as if tokens were standardised. This folds that in."""
        hidden = w["hidden"] / deviation[:, None]
        return {
            "queries": w["queries"] / deviation[:width, None],
            "places": w["places"][kept],
            "hidden": hidden,
            "hidden_bias": w["hidden_bias"] - mean @ hidden,
        }

    def loss(w: dict[str, Any], rows: np.ndarray) -> Any:
        kept = np.sort(rng.permutation(patches)[: patches // 2])  # Hiding half the patches is augmentation too.
        tokens = np.stack([rng.choice(examples[row])[np.r_[0, kept + 1]] for row in rows], dtype="f4")
        features = attention_pool(tokens, as_pooling(w, kept), anp)[0]
        # The units are made again below, from inputs with dropout.
        pooled = (anp.concatenate([features[:, :width], features[:, width + HIDDEN :]], 1) - mean) / deviation
        pooled = pooled * ((rng.random(pooled.shape) >= 0.3) / np.float32(0.7))
        units = anp.maximum(pooled @ w["hidden"] + w["hidden_bias"], 0)
        log_odds = pooled @ w["linear"] + units @ w["from_units"] + w["bias"]
        return anp.mean(weight[rows] * (anp.logaddexp(0, log_odds) - target[rows] * log_odds))

    start = {
        "queries": rng.normal(0, 0.03, (width, GROUPS)),
        "places": np.zeros((patches, GROUPS)),
        "hidden": rng.normal(0, 0.013, (len(mean), HIDDEN)),
        "hidden_bias": np.zeros(HIDDEN),
        "from_units": rng.normal(0, 0.05, HIDDEN),
        "linear": np.zeros(len(mean)),
        "bias": np.zeros(1),
    }
    rates = {"queries": (2e-3, 2.0), "hidden": (1e-3, 2.0), "linear": (5e-4, 3.0), "from_units": (2e-3, 0.1)}
    updates = batches(len(examples), POOLING_EPOCHS, rng)
    return as_pooling(descend({name: w.astype("f4") for name, w in start.items()}, grad(loss), updates, rates))


def joined(*parts: Examples) -> Examples:
    return Examples(*(np.concatenate(arrays) for arrays in zip(*(vars(part).values() for part in parts), strict=True)))


def scores(head: Head, examples: Examples) -> np.ndarray:
    return np.asarray(head.p_private(examples.scene[:, 0], examples.counts))


def with_threshold(head: Head, val: Examples) -> Head:
    return replace(head, threshold=threshold_for_recall(scores(head, val), val.target >= 0.5, RECALL))


def table_row(name: str, head: Head, val: Examples) -> str:
    found = measure(scores(head, val), val.target >= 0.5, head.threshold)
    figures = found.auc, found.threshold, found.private.precision, found.private.recall, found.accuracy, found.macro_f1
    return f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |"


def variants() -> Iterator[tuple[str, Options]]:
    yield from ((f"{prior} prior", replace(OPTIONS, prior=prior)) for prior in PRIORS[1:])
    yield "scene alone", replace(OPTIONS, cues="scene")
    yield "counts alone", replace(OPTIONS, cues="counts")
    yield from ((f"L = {steps}", replace(OPTIONS, steps=steps)) for steps in (1, 5))


def main(
    work: Path,
    ablate: Annotated[bool, typer.Option(help="Also train each other prior and cue.")] = False,
    keep_pooling: Annotated[bool, typer.Option(help="Train only the head, on the shipped pooling.")] = False,
) -> None:
    """WORK is the folder that `features` filled."""
    photos, specimens, val_split, held_out = (Split.load(work, n) for n in ("train", "specimens", "val", "held-out"))
    pooling = dict(np.load(SHIPPED / POOLING)) if keep_pooling else fit_pooling(photos, specimens)
    views = photos.tokens.shape[1]
    some = specimens.pooled(pooling, views)[np.arange(0, len(specimens.target), round(1 / SPECIMEN_WEIGHT))]
    train, val = joined(photos.pooled(pooling, views), some), val_split.pooled(pooling)
    head = with_threshold(fit(train, OPTIONS, WIDTH_PENALTY), val)
    if not keep_pooling:
        np.savez(SHIPPED / POOLING, **pooling)  # type: ignore[arg-type]
    head.save(SHIPPED / HEAD_WEIGHTS)

    print("| head | AUC | threshold | precision | recall | accuracy | U-F1 |\n" + table_row("shipped", head, val))
    for name, options in variants() if ablate else ():
        print(table_row(name, with_threshold(fit(train, options, WIDTH_PENALTY), val), val), flush=True)
    for title, split in (("val.csv", val_split), ("held-out layouts", held_out)):
        said = scores(head, split.pooled(pooling)) >= head.threshold
        shares = (
            f"{k or 'public'} {said[split.kind == k].sum()}/{(split.kind == k).sum()}" for k in np.unique(split.kind)
        )
        print(f"Called private in {title}: {', '.join(shares)}")


if __name__ == "__main__":
    typer.run(main)
