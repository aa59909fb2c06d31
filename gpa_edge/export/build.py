"""Write a bundle from a recipe."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gpa_edge.bounds.table import Bounds
from gpa_edge.bundle import BACKBONES, BOUNDS, HEAD_WEIGHTS, Bundle, Manifest, ranges_name, seal, staging
from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.export.recipe import FINE_SCENE, NAMED, STANDARD, Part, Recipe, load_recipe
from gpa_edge.head import Head
from gpa_edge.images.decode import read_frames
from gpa_edge.images.geometry import Geometry
from gpa_edge.images.samples import synthetic_frames
from gpa_edge.storage import SHIPPED, sha256
from gpa_edge.terminal import log, progress
from gpa_edge.weights import catalog
from gpa_edge.weights.catalog import WeightFile
from gpa_edge.weights.store import WeightStore

MIN_CALIBRATION_PHOTOS = 8
Photos = Sequence[str | os.PathLike[str]]
Paths = dict[WeightFile, Path | None]


def export(
    model: str | os.PathLike[str] = "standard",
    out: str | os.PathLike[str] | None = None,
    *,
    weights: str | os.PathLike[str] | None = None,
    calibration: Photos = (),
    random_weights: bool = False,
    precision: str = "auto",
) -> Bundle:
    """Write the bundle for a named model or a recipe to `out`, by default `engines/<model>`, whole or not at all.

    `calibration` lists the photos to measure INT8 ranges on. With `random_weights`, nothing is downloaded:
    missing weights are seeded, and the bundle gives no verdicts. `precision` becomes the bundle's default.
    Given a bundle, this copies it, or with no `out` changes it in place.
    """
    source = as_bundle(model) or load_recipe(os.fspath(model))
    if isinstance(source, Bundle):
        out = Path(out or source.path).expanduser()
        if out.resolve() == source.path.resolve() and not calibration and precision == "auto":
            return source
    else:
        out = Path(out or Path("engines", source.name)).expanduser()
    trained = isinstance(source, Bundle) and source.manifest.trained
    with staging(out, trained=trained) as folder:
        if isinstance(source, Bundle):
            manifest = source.copy_to(folder)
            if not manifest.random_weights:
                Bounds.of(source, source.head()).save(folder / BOUNDS, manifest.files[HEAD_WEIGHTS])
        else:
            paths = find_weights(source, weights, random_weights=random_weights)
            manifest = write_graphs(folder, source, paths, random_weights=random_weights)
        for name in BACKBONES if calibration else ():
            _calibrate(folder, name, getattr(manifest, name), _frames(calibration, name, getattr(manifest, name)))
        bundle = seal(folder, manifest if precision == "auto" else replace(manifest, precision=precision))
        bundle.require(precision)
    return Bundle.open(out)


def as_bundle(model: str | os.PathLike[str]) -> Bundle | None:
    """The bundle, if `model` is a folder. A folder called `paper` is written `./paper`."""
    is_folder = model not in NAMED and Path(model).expanduser().is_dir()
    return Bundle.open(Path(model).expanduser()) if is_folder else None


def find_weights(recipe: Recipe, folder: str | os.PathLike[str] | None, *, random_weights: bool) -> Paths:
    store = WeightStore(folder)
    found = [store.at_hand(file) for file in recipe.files] if random_weights else store.fetch(*recipe.files)
    return dict(zip(recipe.files, found, strict=True))


def write_graphs(folder: Path, recipe: Recipe, paths: Paths, *, random_weights: bool) -> Manifest:
    """Write all of a bundle but its manifest."""
    import onnx_ir as ir  # These are slow to import, and a warm cache needs none of them.

    from gpa_edge.export import graphs
    from gpa_edge.weights.published_head import published_head

    log.info("Exporting the %s model.", recipe.name)
    ir.save(graphs.detector_graph(recipe.detector, paths[recipe.detector.weights]), folder / "detector.onnx")
    scene, features = graphs.scene_graph(recipe.scene, paths[recipe.scene.weights])
    ir.save(scene, folder / "scene.onnx")
    del scene
    if recipe.head:
        head = published_head(graphs.read_weights(paths[recipe.head]), features)
    else:
        head = Head.load(SHIPPED / HEAD_WEIGHTS)
    if head.features != features:
        raise GpaError(f"The head reads {head.features} scene features, but {recipe.scene.network} gives {features}.")
    write_head(folder, head, bounds=not random_weights)

    for name in BACKBONES:
        part: Part = getattr(recipe, name)
        if paths[part.weights] and part in (STANDARD.detector, STANDARD.scene, FINE_SCENE):
            shutil.copyfile(SHIPPED / ranges_name(name), folder / ranges_name(name))
        elif random_weights:
            _calibrate(folder, name, part.geometry, synthetic_frames())

    sources = {file.name: file.sha256 or sha256(path) if path else "seeded" for file, path in paths.items()}
    manifest = Manifest(recipe.name, recipe.detector.geometry, recipe.scene.geometry, head.threshold, sources)
    names = _scene_names(paths.get(catalog.PLACES_NAMES))
    return replace(manifest, random_weights=random_weights, scene_labels=names)


def write_head(folder: Path, head: Head, *, bounds: bool = True) -> None:
    """A bundle that gives no verdicts can do without `bounds`, which take a few seconds."""
    import onnx_ir as ir

    from gpa_edge.export.graphs import head_graph

    ir.save(head_graph(head), folder / "head.onnx")
    head.save(folder / HEAD_WEIGHTS)
    if bounds:
        Bounds.derive(head).save(folder / BOUNDS, sha256(folder / HEAD_WEIGHTS))


def _calibrate(folder: Path, name: str, geometry: Geometry, frames_rgb: Iterable[np.ndarray]) -> None:
    from gpa_edge.export.calibrate import measure_ranges, save_ranges

    save_ranges(measure_ranges(folder / f"{name}.onnx", geometry, frames_rgb), folder / ranges_name(name))


def _frames(photos: Photos, name: str, geometry: Geometry) -> Iterator[np.ndarray]:
    usable = 0
    with progress(f"Calibrating the {name} network", len(photos)) as advance:
        for photo in photos:
            try:
                yield next(read_frames(photo, geometry.width)).rgb
                usable += 1
            except UnreadableError as error:
                log.warning("Calibration passes over %s: %s.", photo, error)
            advance(1)
    if usable < MIN_CALIBRATION_PHOTOS:
        raise GpaError(f"Calibration needs {MIN_CALIBRATION_PHOTOS} readable photos, better 100, and found {usable}.")


def _scene_names(path: Path | None) -> tuple[str, ...]:
    """A line such as `/a/apartment_building/outdoor 8` gives `apartment building/outdoor`."""
    lines = path.read_text("utf-8").splitlines() if path else []
    return tuple(line.split()[0][3:].replace("_", " ") for line in lines)
