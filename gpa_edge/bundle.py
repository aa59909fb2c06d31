"""A bundle: a folder with a model's three ONNX graphs and the manifest that describes them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from gpa_edge.coco import CLASSES
from gpa_edge.errors import GpaError
from gpa_edge.head import Head
from gpa_edge.images.geometry import Geometry
from gpa_edge.storage import key_of, sha256

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
HEAD_WEIGHTS = "head.npz"
BOUNDS = "bounds.npz"
BACKBONES = ("detector", "scene")


@dataclass(frozen=True)
class Manifest:
    model: str
    detector: Geometry
    scene: Geometry
    threshold: float
    #: The SHA-256 of each weight file that went in, or "seeded".
    sources: dict[str, str]
    #: Made with `--random-weights`: for timing and engine builds, never for verdicts.
    random_weights: bool = False
    #: The head came from `gpa-edge train`, so it cannot be made again from public files.
    trained: bool = False
    labels: tuple[str, ...] = CLASSES
    scene_labels: tuple[str, ...] = ()
    #: What `--precision auto` takes where the engine has it.
    precision: str = "auto"
    #: The SHA-256 of each file in the bundle.
    files: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class GraphFile:
    """An FP32 ONNX graph, from which an engine derives what it runs."""

    path: Path
    sha256: str
    #: Its INT8 ranges, if it was calibrated, and their hash.
    ranges: Path | None = None
    ranges_sha256: str | None = None

    @property
    def key(self) -> str:
        return key_of(self.sha256, self.ranges_sha256)

    def verify(self) -> None:
        for path, expected in ((self.path, self.sha256), (self.ranges, self.ranges_sha256)):
            if path and sha256(path) != expected:
                raise GpaError(f"{path} is damaged or was changed: its hash is not the manifest's. Export it again.")


def ranges_name(graph: str) -> str:
    return f"{graph}.ranges.npz"


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> "Bundle":
        manifest = _read_manifest(path)
        for name in manifest.files:
            if not (path / name).is_file():
                raise GpaError(f"The bundle {path} lacks {name}. Copy the whole folder, or export it again.")
        return cls(path.absolute(), manifest)

    def graph(self, name: str) -> GraphFile:
        """`detector`, `scene` or `head`."""
        files, ranges = self.manifest.files, ranges_name(name)
        ranges_path = self.path / ranges if ranges in files else None
        return GraphFile(self.path / f"{name}.onnx", files[f"{name}.onnx"], ranges_path, files.get(ranges))

    @property
    def key(self) -> str:
        """Changes whenever the bundle's scores could. The bounds follow from the head, so they are left out."""
        files = sorted(item for item in self.manifest.files.items() if item[0] != BOUNDS)
        return key_of(files, self.manifest.detector, self.manifest.scene)

    @property
    def calibrated(self) -> bool:
        return all(self.graph(name).ranges for name in BACKBONES)

    def require(self, precision: str) -> None:
        if precision == "int8" and not self.calibrated:
            raise GpaError(
                f"The {self.manifest.model} model has no INT8 ranges. Measure them on photos like yours with "
                "`gpa-edge export --calibrate DIR`, and pass the new bundle to --model."
            )

    def head(self) -> Head:
        """The head on NumPy, for work on features with no engine."""
        GraphFile(self.path / HEAD_WEIGHTS, self.manifest.files[HEAD_WEIGHTS]).verify()
        return Head.load(self.path / HEAD_WEIGHTS)

    def copy_to(self, folder: Path) -> Manifest:
        """Copy all but the manifest, which is returned for `seal`."""
        for name, expected in self.manifest.files.items():
            GraphFile(shutil.copyfile(self.path / name, folder / name), expected).verify()
        return self.manifest

    @property
    def min_side(self) -> int:
        """A photo whose sides are at least this is not enlarged for either network."""
        return max(max(fit.width, fit.height) for fit in (self.manifest.detector, self.manifest.scene))


def _read_manifest(folder: Path) -> Manifest:
    try:
        stored = json.loads((folder / MANIFEST).read_text("utf-8-sig"))
        if stored["format_version"] > FORMAT_VERSION:
            raise GpaError(
                f"{folder} is in bundle format {stored['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade gpa-edge."
            )
        stored |= {name: Geometry(**stored[name]) for name in BACKBONES}
        stored |= {name: tuple(stored[name]) for name in ("labels", "scene_labels")}
        return Manifest(**stored)
    except FileNotFoundError:
        raise GpaError(f"{folder} is not a bundle: it has no {MANIFEST}. `gpa-edge export` makes one.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise GpaError(f"{folder / MANIFEST} is not a bundle's manifest: {error!r}.") from None


def seal(folder: Path, manifest: Manifest) -> Bundle:
    """Write the manifest for the graphs and arrays now in `folder`."""
    files = {path.name: sha256(path) for path in sorted(folder.iterdir()) if path.suffix in (".onnx", ".npz")}
    (folder / MANIFEST).write_text(json.dumps(asdict(replace(manifest, files=files)), indent=1) + "\n", "utf-8")
    return Bundle.open(folder)


def check_destination(out: Path, *, trained: bool) -> None:
    """Refuse a destination whose contents a new bundle would destroy."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        if not (out / MANIFEST).is_file():
            raise GpaError(f"{out} exists and is not a bundle. Give --out a new or empty folder.")
        if _read_manifest(out).trained and not trained:
            raise GpaError(f"{out} holds a head that you trained. Give --out another folder, or delete that one.")


@contextmanager
def staging(out: Path, *, trained: bool = False) -> Iterator[Path]:
    """Give an empty folder that becomes `out`, in one rename, if the block ends well.

    Writers of one `out` take turns. What an interrupted one left is cleared by the next.
    """
    from filelock import FileLock

    out = out.resolve()
    if out == Path.cwd() or out in Path.cwd().parents:
        raise GpaError("A bundle cannot replace the current folder. Give --out a folder of its own.")
    out.parent.mkdir(parents=True, exist_ok=True)
    new, old = (out.with_name(f".{out.name}.{suffix}") for suffix in ("partial", "replaced"))
    with FileLock(out.with_name(f".{out.name}.lock")):
        _retire(old, out)
        check_destination(out, trained=trained)
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        try:
            yield new
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            shutil.rmtree(new, ignore_errors=True)
            _retire(old, out)


def _retire(old: Path, out: Path) -> None:
    """Delete a replaced bundle's own files, and hand anything else in it on to `out`."""
    if not old.exists():
        return
    if not out.exists():
        old.rename(out)
        return
    own = {MANIFEST, *_read_manifest(old).files} if (old / MANIFEST).exists() else set()
    for path in old.iterdir():
        if path.name not in own and not (out / path.name).exists():
            path.rename(out / path.name)
    shutil.rmtree(old)
