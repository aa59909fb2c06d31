"""Run the backbones, in INT8 as they are deployed, on every training and validation example."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer
from PIL import Image, ImageEnhance, ImageOps

from export.specimens import generate
from export.standard.backbones import calibrated_graph, read_rows
from gpa_edge.engines import open_engine, processor
from gpa_edge.export.recipe import STANDARD
from gpa_edge.networks import dinov2
from gpa_edge.terminal import progress

#: Levels 2 and 3 are private. The two middle levels are where the labels are least sure.
TARGETS = {"0": 0.0, "1": 0.15, "2": 0.85, "3": 1.0}
VIEWS = 3
_TOKENS = 1 + (STANDARD.scene.geometry.width // dinov2.PATCH) ** 2, dinov2.WIDTH


def view(photo: Image.Image, number: int, rng: np.random.Generator) -> Image.Image:
    """View 0 is the photo. The others are cropped a little and recoloured, and odd ones mirrored."""
    if number == 0:
        return photo
    left, top, right, bottom = rng.uniform(0, 0.12, 4) * (photo.size * 2)
    photo = photo.crop((left, top, photo.width - right, photo.height - bottom))
    for enhance in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        photo = enhance(photo).enhance(rng.uniform(0.7, 1.3))
    photo = photo.convert("L").convert("RGB") if rng.random() < 0.1 else photo
    return ImageOps.mirror(photo) if number % 2 else photo


class Extractor:
    def __init__(self, work: Path) -> None:
        engine, self._work = open_engine("openvino"), work
        self._detector = engine.load(calibrated_graph("detector", work), "int8", ["counts"], processor.cores())
        self._scene = engine.load(calibrated_graph("scene", work), "int8", ["tokens"], processor.cores())

    def save(self, name: str, photo_at: Callable[[int], Image.Image], notes: dict[str, Sequence], views: int) -> None:
        """Write `name.tokens.npy` (examples x views x tokens x 384) and `name.npz`, unless they are there."""
        if (self._work / f"{name}.npz").exists():
            return
        count = len(notes["target"])
        tokens = np.lib.format.open_memmap(self._work / f"{name}.tokens.npy", "w+", "f2", (count, views, *_TOKENS))

        def run(index: int) -> np.ndarray:
            photo, rng = photo_at(index).convert("RGB"), np.random.default_rng(index)
            for number in range(views):
                image = STANDARD.scene.geometry.apply(view(photo, number, rng))
                tokens[index, number] = self._scene.run({"image": image})["tokens"][0]
            advance(1)
            return np.asarray(self._detector.run({"image": STANDARD.detector.geometry.apply(photo)})["counts"][0])

        with progress(name, count) as advance, ThreadPoolExecutor(processor.cores()) as pool:
            counts = np.stack(list(pool.map(run, range(count))))
        tokens.flush()
        np.savez(self._work / f"{name}.npz", counts=counts, **notes)  # type: ignore[arg-type]


def save_photos(extractor: Extractor, name: str, rows: list[dict[str, str]], views: int) -> None:
    notes: dict[str, Sequence] = {"target": [TARGETS[r["level"]] for r in rows], "kind": [r["reason"] for r in rows]}
    extractor.save(name, lambda index: Image.open(rows[index]["path"]), notes, views)


def save_specimens(extractor: Extractor, rows: list[dict[str, str]], face_model: Path, *, held_out: bool) -> None:
    """Generated documents and look-alikes, set in the photos of `rows`."""
    # The `.rf.` photos were saved rotated, with black corners.
    backgrounds = [Path(row["path"]) for row in rows if row["label"] == "public" and ".rf." not in row["path"]]
    portraits = [Path(row["path"]) for row in rows if row["reason"] == "people"]
    count = 300 if held_out else 1100
    made = list(
        generate(count, seed=0, held_out=held_out, backgrounds=backgrounds, portraits=portraits, face_model=face_model)
    )
    notes: dict[str, Sequence] = {"target": [float(s.private) for s in made], "kind": [s.kind for s in made]}
    extractor.save("held-out" if held_out else "specimens", lambda index: made[index].image, notes, 1)


def main(privacy: Path, face_model: Path, work: Path) -> None:
    """PRIVACY holds train.csv, val.csv and their photos. FACE_MODEL is YuNet's ONNX file. WORK takes 2 GB."""
    extractor = Extractor(work)
    train, val = read_rows(privacy / "train.csv"), read_rows(privacy / "val.csv")
    save_photos(extractor, "val", val, 1)
    save_photos(extractor, "train", train, VIEWS)
    save_specimens(extractor, train, face_model, held_out=False)
    save_specimens(extractor, val, face_model, held_out=True)


if __name__ == "__main__":
    typer.run(main)
