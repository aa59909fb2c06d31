"""A recipe says which networks and weight files make a model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpa_edge.errors import GpaError
from gpa_edge.images.geometry import Geometry
from gpa_edge.weights import catalog
from gpa_edge.weights.catalog import WeightFile

MAX_SIZE = 2048
#: A multiple of both 14 and 32, for a network that cannot take its base's size.
_ANY_NETWORKS_SIZE = 224


@dataclass(frozen=True)
class Part:
    """One of a model's two backbones."""

    network: str
    weights: WeightFile
    geometry: Geometry
    #: The Darknet configuration, for the network `darknet`.
    config: Path | None = None


@dataclass(frozen=True)
class Recipe:
    name: str
    detector: Part
    scene: Part
    #: A checkpoint in the authors' format, or None for the head that ships in the package.
    head: WeightFile | None

    @property
    def files(self) -> list[WeightFile]:
        names = catalog.PLACES_NAMES if self.scene.network.startswith("resnet") else None
        return [file for file in (self.detector.weights, self.scene.weights, self.head, names) if file]


STANDARD = Recipe(
    "standard",
    Part("detr", catalog.DETR, Geometry(416, 416)),
    Part("dinov2", catalog.DINOV2, Geometry(182, 182)),
    None,
)
#: Masks need more patches than a verdict does. The shipped INT8 ranges are measured at this size, and serve both.
FINE_SCENE = replace(STANDARD.scene, geometry=Geometry(224, 224))
PAPER = Recipe(
    "paper",
    Part("yolov3", catalog.YOLOV3, Geometry(416, 416, "letterbox")),
    Part("resnet50", catalog.PLACES_RESNET50, Geometry(448, 448)),
    catalog.PUBLISHED_HEAD,
)
NAMED = {recipe.name: recipe for recipe in (STANDARD, PAPER)}

#: For each part, its networks and the weights that each takes unless the recipe names others.
_NETWORKS: dict[str, dict[str, WeightFile | None]] = {
    "detector": {"detr": catalog.DETR, "yolov3": catalog.YOLOV3, "yolov3-tiny": catalog.YOLOV3_TINY, "darknet": None},
    "scene": {"dinov2": catalog.DINOV2, "resnet50": catalog.PLACES_RESNET50, "resnet18": catalog.PLACES_RESNET18},
}
_FILE_KEYS: dict[str, type] = {"weights": str, "sha256": str, "urls": list}
_KEYS: dict[str, dict[str, type]] = {
    "": {"base": str, "detector": dict, "scene": dict, "head": dict},
    "detector": {"network": str, "size": int, "config": str, **_FILE_KEYS},
    "scene": {"network": str, "size": int, **_FILE_KEYS},
    "head": _FILE_KEYS,
}


def load_recipe(model: str) -> Recipe:
    """`standard`, `paper`, or the path of a TOML file that changes one of them."""
    if model in NAMED:
        return NAMED[model]
    path = Path(model).expanduser()
    if not path.is_file():
        raise GpaError(f"There is no model {model!r}. Give standard, paper, a recipe file or a bundle's folder.")
    import tomli

    try:
        return _parse(tomli.loads(path.read_text("utf-8-sig")), path.absolute())
    except UnicodeDecodeError:
        raise GpaError(f"{path} is not a recipe: a recipe is TOML text, saved as UTF-8.") from None
    except (tomli.TOMLDecodeError, GpaError) as error:
        raise GpaError(f"In the recipe {path}: {error}") from None


def _parse(document: dict[str, Any], path: Path) -> Recipe:
    for section, types in _KEYS.items():
        for key, value in (document.get(section, {}) if section else document).items():
            where = f"{section}.{key}".lstrip(".")
            if key not in types:
                raise GpaError(f"{where!r} is not a setting. Use {', '.join(types)}.")
            if not isinstance(value, types[key]):
                raise GpaError(f"{where} must be of type {types[key].__name__}, not {value!r}.")
    if document.get("base") not in NAMED:
        raise GpaError('it must start with base = "standard" or base = "paper".')
    base = NAMED[document["base"]]
    detector = _part("detector", base.detector, document.get("detector", {}), path.parent)
    scene = _part("scene", base.scene, document.get("scene", {}), path.parent)
    return Recipe(path.stem, detector, scene, _file(document.get("head", {}), path.parent) or base.head)


def _part(role: str, base: Part, table: dict[str, Any], folder: Path) -> Part:
    network = table.get("network", "darknet" if "config" in table else base.network)
    if network not in _NETWORKS[role]:
        raise GpaError(f"{role}.network is {network!r}. Choose from {', '.join(_NETWORKS[role])}.")
    weights = _file(table, folder) or _NETWORKS[role][network]
    if weights is None or (network == "darknet") != ("config" in table):
        raise GpaError('network = "darknet" needs both config and weights, and no other network takes a config.')
    config = folder / Path(table["config"]).expanduser() if "config" in table else None
    if config and not config.is_file():
        raise GpaError(f"the configuration {config} does not exist.")
    multiple = 14 if network == "dinov2" else 32
    size = table.get("size", _ANY_NETWORKS_SIZE if base.geometry.width % multiple else base.geometry.width)
    if not 0 < size <= MAX_SIZE or size % multiple:
        raise GpaError(f"{role}.size is {size}; {network} needs a multiple of {multiple}, up to {MAX_SIZE}.")
    is_yolo = role == "detector" and network != "detr"
    return Part(network, weights, Geometry(size, size, "letterbox" if is_yolo else "stretch"), config)


def _file(table: dict[str, Any], folder: Path) -> WeightFile | None:
    if "weights" not in table:
        if "sha256" in table or "urls" in table:
            raise GpaError("sha256 and urls describe a file, so name it with weights.")
        return None
    path = folder / Path(table["weights"]).expanduser()
    file = WeightFile(path.name, table.get("sha256", "").lower() or None, tuple(table.get("urls", ())))
    if file.urls and not file.sha256:
        raise GpaError(f"{file.name} has urls but no sha256. A download is always checked.")
    return file if file.urls and not path.exists() else replace(file, path=path)
