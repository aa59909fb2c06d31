"""Clips made by moving labelled photos, so that every frame's true boxes are known. It uses nothing of gpa-edge.

Each shot pans, zooms, turns and shakes, goes through a defocus and a motion blur, and has a bar sweep over it and a
card held in front of a labelled box. In every other shot the photo is smaller, and slides over a still background.
No pixel is darker than `FLOOR`, so black in a copy can only be a cover.
"""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

FPS, FLOOR, _BLACK = 30, 48, 24
#: As for photos, a box is hidden when this share of it is covered. Here that is of the part that can be seen.
HIDDEN = 0.8
#: A box with less than this share of it in sight is not counted.
IN_SIGHT = 0.1


@dataclass(frozen=True)
class Photo:
    path: Path
    boxes_xyxy: np.ndarray


def labelled_photos(folder: Path) -> list[Photo]:
    stored, boxes = json.loads((folder / "annotations.json").read_bytes()), defaultdict(list)
    for label in stored["annotations"]:
        if not label.get("ignore"):
            left, top, width, height = label["bbox"]
            boxes[label["image_id"]].append([left, top, left + width, top + height])
    images = [image for image in stored["images"] if boxes[image["id"]]]
    return [Photo(folder / "images" / image["file_name"], np.array(boxes[image["id"]], float)) for image in images]


class Shot:
    """`frames` frames of one photo. The same `seed` gives the same shot."""

    def __init__(self, photo: Photo, size: tuple[int, int], frames: int, seed: int) -> None:
        self.photo, self.size, self.frames = photo, size, frames
        random, self._slides = np.random.default_rng(seed), seed % 2 == 1
        self._rgb = np.asarray(cv2.imread(str(photo.path), cv2.IMREAD_IGNORE_ORIENTATION | cv2.IMREAD_COLOR))[..., ::-1]
        self._phases, self._starts = random.uniform(0, 2 * np.pi, 6), random.permutation(4) * frames // 4
        self._chosen = random.integers(len(photo.boxes_xyxy))
        self._ground, self._cloth = _marbled(random, size, (150, 170, 140)), _marbled(random, size, (90, 110, 170))

    def boxes(self, index: int) -> np.ndarray:
        """The true boxes, which may reach past the frame."""
        matrix, boxes = self._matrix(index), self.photo.boxes_xyxy
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * np.hypot(*matrix[0, :2])
        return np.rint(np.hstack([centres - halves, centres + halves])).astype(int)

    def in_front(self, index: int) -> np.ndarray:
        """The pixels of the bar and the card."""
        (width, height), mask = self.size, np.zeros(self.size[::-1], bool)
        if (share := self._during(index, 0, 0.6)) is not None:
            left = int((1.12 * share - 0.12) * width)
            mask[:, max(left, 0) : max(left + int(0.12 * width), 0)] = True
        if (share := self._during(index, 1, 0.25)) is not None:
            left, top, right, bottom = self.boxes(index)[self._chosen]
            right = left + int((right - left) * (0.4 + share))
            mask[
                max(top - height // 30, 0) : max(bottom + height // 30, 0), max(left - width // 20, 0) : max(right, 0)
            ] = 1
        return mask

    def frame(self, index: int) -> np.ndarray:
        rgb = self._ground.copy()
        cv2.warpAffine(self._rgb, self._matrix(index), self.size, rgb, borderMode=cv2.BORDER_TRANSPARENT)
        mask = self.in_front(index)
        rgb[mask] = np.roll(self._cloth, index * self.size[0] // 50, 1)[mask]
        if self._during(index, 2, 0.2) is not None:
            rgb = cv2.GaussianBlur(rgb, (0, 0), self.size[0] / 200)
        if self._during(index, 3, 0.2) is not None:
            rgb = cv2.blur(rgb, (self.size[0] // 40, 1))
        return cv2.convertScaleAbs(rgb, alpha=1 - FLOOR / 255, beta=FLOOR)

    def _during(self, index: int, event: int, length: float) -> float | None:
        share = (index - self._starts[event]) / (length * self.frames)
        return float(share) if 0 <= share < 1 else None

    def _matrix(self, index: int) -> np.ndarray:
        waves = np.sin(self._phases + index / FPS * np.array([1.7, 1.3, 1.1, 0.9, 17, 13]))
        own = np.array(self._rgb.shape[1::-1])
        zoom = np.sqrt(np.prod(self.size / own)) * (0.6 if self._slides else 1.1) * (1 + 0.15 * waves[2])
        matrix = cv2.getRotationMatrix2D((own / 2).tolist(), 3 * waves[3], zoom)
        matrix[:, 2] += self.size * (0.5 + 0.2 * waves[:2] + 0.004 * waves[4:]) - own / 2
        return np.asarray(matrix)


def _marbled(random: np.random.Generator, size: tuple[int, int], colour: tuple[int, int, int]) -> np.ndarray:
    """Detail at every scale, as real surfaces have."""
    layers = (random.normal(0, 9, (rows, 2 * rows)).astype(np.float32) for rows in (4, 12, 36, 108))
    shade = sum(cv2.resize(layer, size, interpolation=cv2.INTER_CUBIC) for layer in layers)
    return np.add.outer(shade, colour).clip(0, 255).astype(np.uint8)


def write_clip(path: Path, shots: Sequence[Shot]) -> Path:
    """The shots one after another, with hard cuts."""
    raw = "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*shots[0].size), "-r", str(FPS), "-i", "-"
    codec = "-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p"
    with subprocess.Popen(["ffmpeg", "-v", "error", "-y", *raw, *codec, path], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        encoder.stdin.writelines(shot.frame(index).tobytes() for shot in shots for index in range(shot.frames))
    return path


def read_clip(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path))
    while (read := capture.read())[0]:
        yield cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)
    capture.release()


def black_in(path: Path, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The covered pixels of each frame of a copy, at the original's size."""
    return (cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size) < _BLACK for rgb in read_clip(path))


@dataclass(frozen=True)
class Cover:
    """Each array is frames x boxes, for one shot."""

    #: The share of the box that is in the frame with nothing in front.
    in_sight: np.ndarray
    #: The share of that part which is covered.
    covered: np.ndarray
    #: The mean share of the picture that is covered.
    area: float

    @property
    def found(self) -> np.ndarray:
        """For each box, whether some frame hides it while most of it is in sight."""
        return np.asarray((self.in_sight * self.covered >= HIDDEN).any(0))

    @property
    def exposed(self) -> np.ndarray:
        return np.asarray((self.in_sight >= IN_SIGHT) & (self.covered < HIDDEN))


def measure(shots: Sequence[Shot], masks: Iterable[np.ndarray]) -> list[Cover]:
    """`masks` has the covered pixels of every frame of the clip."""
    masks, covers = iter(masks), []
    for shot in shots:
        shares, areas = [], []
        for index in range(shot.frames):
            mask, clear, boxes = next(masks), ~shot.in_front(index), shot.boxes(index)
            areas.append(mask.mean())
            for box, (left, top, right, bottom) in zip(boxes, boxes.clip(0), strict=True):
                sight = clear[top:bottom, left:right]
                covered = (mask[top:bottom, left:right] & sight).sum() / max(sight.sum(), 1)
                shares.append((sight.sum() / max(np.prod(box[2:] - box[:2]), 1), covered))
        in_sight, covered = np.reshape(shares, (shot.frames, -1, 2)).transpose(2, 0, 1)
        covers.append(Cover(in_sight, covered, float(np.mean(areas))))
    return covers
