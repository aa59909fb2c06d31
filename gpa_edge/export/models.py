"""Turn what `--model` was given into a bundle, exporting into the cache on first use."""

import os
from dataclasses import replace
from pathlib import Path

from gpa_edge.bundle import MANIFEST, Bundle, GraphFile, ranges_name, seal, staging
from gpa_edge.export.build import as_bundle, find_weights, write_graphs
from gpa_edge.export.recipe import FINE_SCENE, load_recipe
from gpa_edge.storage import SHIPPED, cache_dir, key_of, package_key, sha256
from gpa_edge.weights.store import WeightStore

#: The package files that decide what an export writes.
_EXPORTER = ("bounds/*.py", "data/*.npz", "export/*.py", "graph/*.py", "networks/*.py", "weights/*.py", "head.py")


def open_model(
    model: str | os.PathLike[str] = "standard",
    *,
    weights: str | os.PathLike[str] | None = None,
    random_weights: bool = False,
) -> Bundle:
    """`model` is `standard`, `paper`, a recipe file or a bundle's folder."""
    WeightStore(weights)  # A mistyped folder is a fault even when the cache is warm.
    if bundle := as_bundle(model):
        return bundle
    recipe = load_recipe(os.fspath(model))
    own_files = [path for path in (recipe.detector.config, *(file.path for file in recipe.files)) if path]
    stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in own_files if path.exists()]
    paths = find_weights(recipe, weights, random_weights=True) if random_weights else None
    seeded = paths and [file.name for file, path in paths.items() if path is None]
    home = cache_dir("bundles") / f"{recipe.name}-{key_of(recipe, stamps, seeded, package_key(*_EXPORTER))}"
    if not (home / MANIFEST).exists():
        from filelock import FileLock

        with FileLock(f"{home}.lock"):  # Of several first users, one exports and the rest wait.
            if not (home / MANIFEST).exists():
                paths = paths or find_weights(recipe, weights, random_weights=False)
                with staging(home) as folder:
                    seal(folder, write_graphs(folder, recipe, paths, random_weights=random_weights))
    return Bundle.open(home)


def fine_scene(weights: str | os.PathLike[str] | None = None) -> GraphFile:
    """DINOv2 at the size that masks are made at."""
    from gpa_edge.published import cached_graph  # It imports OpenCV, which a verdict does not need.

    def write(to: Path) -> None:
        import onnx_ir as ir

        from gpa_edge.export.graphs import scene_graph

        (path,) = WeightStore(weights).fetch(FINE_SCENE.weights)
        ir.save(scene_graph(FINE_SCENE, path)[0], to, "protobuf")

    graph, ranges = cached_graph("patches", package_key(*_EXPORTER), write), SHIPPED / ranges_name("scene")
    return replace(graph, ranges=ranges, ranges_sha256=sha256(ranges))
