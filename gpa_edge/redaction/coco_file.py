"""Regions in a COCO file: the labels that `train` and `evaluate` read, and masks saved and applied."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.extras import require
from gpa_edge.images.decode import MAX_PIXELS, read_frames
from gpa_edge.redaction.kinds import spelled
from gpa_edge.redaction.regions import Region, Shape, from_box, from_mask
from gpa_edge.storage import replacing
from gpa_edge.terminal import log, progress

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Annotated:
    """One photo, or one frame of it, with its annotations, each of which has a `kind`."""

    name: str
    size: tuple[int, int]
    frame: int | None = None
    annotations: list[dict[str, Any]] = field(default_factory=list)
    #: The file's own entry for the photo.
    entry: dict[str, Any] = field(default_factory=dict)

    def regions(self, shape: Shape) -> list[Region]:
        """The annotations on a frame of this shape, which must be the one that they were drawn on."""
        if shape[1::-1] != self.size:
            found, drawn = f"{shape[1]}x{shape[0]}", f"{self.size[0]}x{self.size[1]}"
            raise UnreadableError(f"it is {found} when upright, but its masks were drawn on {drawn}")
        try:
            return [region for annotation in self.annotations for region in _regions(annotation, shape)]
        except Exception as error:  # pycocotools raises plain `Exception` too.
            raise UnreadableError(f"one of its masks is malformed: {error}") from None

    def load(self, folder: Path) -> tuple[np.ndarray, list[Region]]:
        """The frame, from the photos in `folder`, and its regions."""
        for frame in read_frames(folder / self.name):
            if (frame.index or 0) == (self.frame or 0):
                return frame.rgb, self.regions(frame.rgb.shape)
        raise UnreadableError(f"it has no frame {self.frame}")


def photo_folder(labels: str | os.PathLike[str], images: str | os.PathLike[str] | None) -> Path:
    """`images`; or else the folder of that name beside the labels, or their own folder."""
    beside = Path(labels).parent / "images"
    return Path(images) if images else beside if beside.is_dir() else beside.parent


def loaded(photos: Sequence[Annotated], folder: Path, title: str) -> Iterator[tuple[np.ndarray, list[Region]]]:
    """The frame and the labelled regions of each photo that can be read. The others are logged."""
    with progress(title, len(photos)) as advance:
        for photo in photos:
            try:
                yield photo.load(folder)
            except UnreadableError as error:
                log.warning("%s is left out: %s.", folder / photo.name, error)
            advance(1)


def labelled_kinds(photos: Iterable[Annotated]) -> list[str]:
    return sorted({annotation["kind"] for photo in photos for annotation in photo.annotations})


def read_coco(path: str | os.PathLike[str]) -> list[Annotated]:
    require("A COCO file", "pycocotools")
    try:
        stored = json.loads(Path(path).read_bytes())
        version = (stored.get("info") or {}).get("gpa_edge_format", 0)
        if version > FORMAT_VERSION:
            raise GpaError(f"{path} was written by a later release. Upgrade gpa-edge.")
        kinds = {str(category["id"]): spelled(category["name"]) for category in stored["categories"]}
        photos = {str(entry["id"]): _photo(entry) for entry in stored["images"]}
        if len(photos) < len(stored["images"]):
            raise ValueError("two images have the same id")
        for annotation in stored["annotations"]:
            kind = kinds[str(annotation["category_id"])]
            photos[str(annotation["image_id"])].annotations.append(annotation | {"kind": kind, "ours": version > 0})
    except OSError as error:
        raise GpaError(f"{path} cannot be read: {error.strerror}.") from None
    except KeyError as error:
        raise GpaError(f"{path} is not a whole COCO file: the key or id {error} is missing.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise GpaError(f"{path} is not a COCO file of images, annotations and categories: {error}.") from None
    return list(photos.values())


def _photo(entry: dict[str, Any]) -> Annotated:
    width, height = int(entry["width"]), int(entry["height"])
    if width * height > MAX_PIXELS:
        raise ValueError(f"{entry['file_name']} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    frame = None if entry.get("frame") is None else int(entry["frame"])
    return Annotated(entry["file_name"].replace("\\", "/"), (width, height), frame, entry=entry)


def _regions(annotation: dict[str, Any], shape: Shape) -> list[Region]:
    from pycocotools import mask as rle

    kind, outline = annotation["kind"], annotation.get("segmentation")
    score = 1.0 if annotation.get("score") is None else float(annotation["score"])
    if not np.isfinite(score):
        raise ValueError(f"its score is {score}")
    if not outline:
        left, top, width, height = box = np.array(annotation["bbox"], float)
        if not np.isfinite(box).all() or min(width, height) < 0:
            raise ValueError(f"the bbox {annotation['bbox']} is not a left, top, width and height")
        return from_box(kind, [left, top, left + width, top + height], score, shape)
    if isinstance(outline, list):
        outline = rle.merge(rle.frPyObjects(outline, *shape[:2]))
    elif tuple(outline["size"]) != shape[:2]:
        raise ValueError(f"its size is {outline['size']}, not the photo's {list(shape[:2])}")
    elif isinstance(outline["counts"], list):
        if sum(outline["counts"]) != shape[0] * shape[1]:
            raise ValueError("its runs do not add up to the photo")
        outline = rle.frPyObjects(outline, *shape[:2])
    pixels = rle.decode(outline)
    # Text that was cut short decodes without complaint, and leaves the rest of the mask to chance.
    if isinstance(outline["counts"], str) and rle.encode(pixels)["counts"].decode() != outline["counts"]:
        raise ValueError("its runs do not add up to the photo")
    # In a file that `write_coco` made the two agree, so a difference is an edit, which must not go unheeded.
    if annotation["ours"] and "bbox" in annotation and np.abs(rle.toBbox(outline) - annotation["bbox"]).max() > 1:
        raise ValueError("its bbox is not that of its segmentation; to cover the bbox, delete the segmentation")
    return from_mask(kind, pixels > 0, score)


def annotated_page(name: str, frame: int | None, size: tuple[int, int], regions: Iterable[Region]) -> Annotated:
    """One page's or frame's regions as run lengths, which take little memory."""
    return Annotated(name, size, frame, list(_annotations(regions, size[::-1])))


def _annotations(regions: Iterable[Region], shape: Shape) -> Iterator[dict[str, Any]]:
    from pycocotools import mask as rle

    for region in regions:
        left, top, right, bottom = region.box_xyxy
        whole = np.zeros(shape, np.uint8, order="F")
        whole[region.window] = region.pixels
        runs = rle.encode(whole)
        yield {
            "kind": region.kind,
            "score": round(region.score, 4),
            "bbox": [left, top, right - left, bottom - top],
            "area": int(region.pixels.sum()),
            "iscrowd": 0,
            "segmentation": {"size": list(shape), "counts": runs["counts"].decode("ascii")},
        }


def write_coco(path: Path, photos: Iterable[Annotated]) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    kinds: dict[str, int] = {}
    for number, photo in enumerate(photos, 1):
        entry = {"id": number, "file_name": photo.name, "width": photo.size[0], "height": photo.size[1]}
        images.append(entry if photo.frame is None else entry | {"frame": photo.frame})
        for annotation in map(dict, photo.annotations):
            category = kinds.setdefault(annotation.pop("kind"), len(kinds) + 1)
            annotations.append({"id": len(annotations) + 1, "image_id": number, "category_id": category} | annotation)
    stored = {
        "info": {"gpa_edge_format": FORMAT_VERSION},
        "images": images,
        "categories": [{"id": number, "name": kind} for kind, number in kinds.items()],
        "annotations": annotations,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
