"""All the finders behind one call: an RGB frame in, its private regions out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gpa_edge.engines import open_engine
from gpa_edge.engines.base import Engine
from gpa_edge.errors import GpaError
from gpa_edge.extras import require
from gpa_edge.redaction import faces, plates, segments
from gpa_edge.redaction.backbones import Location, Objects, Patches
from gpa_edge.redaction.kinds import DOCUMENTS, PERSONAL_TEXT, choose
from gpa_edge.redaction.patch_head import PatchHead, shipped_head, trained_kinds
from gpa_edge.redaction.regions import Region, from_polygon
from gpa_edge.text.detector import TextDetector
from gpa_edge.text.entities import Entities
from gpa_edge.text.lines import Line
from gpa_edge.text.recogniser import Recogniser
from gpa_edge.weights.store import WeightStore

#: How many photos or frames are worked on at once. While one is in the networks, another is decoded or encoded.
WORKERS = 2
_TEXT_MARGINS = 0.3, 0.15
#: Past this, the tiled networks make room for the entity network: beside so many tiles, reloading costs little.
_LARGE_PIXELS = 9_000_000
#: A line is huge from this height, as a share of the frame's longer side.
_HUGE_IN_FRAME = 0.07


class Finder:
    """Finds `kinds` (a list, or text with commas) in frames. Any thread may use it.

    Only the networks that those kinds need are fetched, and a missing one raises `GpaError` here. `trained` is a
    folder of kinds from `gpa-edge train --kind`. `threshold` replaces each kind's own least score.
    `model` supplies the object detector, and `precision` applies to it and to DINOv2: the others run in FP32.
    """

    def __init__(
        self,
        kinds: str | Iterable[str] | None = None,
        *,
        threshold: float | None = None,
        trained: Location | None = None,
        model: Location = "standard",
        engine: str | Engine = "auto",
        precision: str = "auto",
        weights: Location | None = None,
    ) -> None:
        if threshold is not None and not 0 < threshold <= 1:
            raise GpaError(f"The threshold is {threshold}; it must be above 0 and at most 1.")
        own = trained_kinds(Path(trained) if trained else None)
        self.kinds, self.threshold = choose(kinds, own), threshold
        self._trained = {kind: PatchHead.load(own[kind]) for kind in self.kinds if kind in own}
        self._reads = self._wants(*PERSONAL_TEXT, *DOCUMENTS)
        if self._reads:
            require("Finding personal text and documents", "phonenumbers", "stdnum", "tokenizers")
        self.engine = engine = open_engine(engine) if isinstance(engine, str) else engine
        engine.require(precision)
        store, backbone = WeightStore(weights), (model, engine, precision, weights)
        self._faces = faces.FaceFinder(engine, store) if self._wants("face") else None
        self._detector = TextDetector(engine, store) if self._reads or self._wants("plate", "text") else None
        self._recogniser = Recogniser(engine, store) if self._detector else None
        self._entities = Entities(engine, store) if self._wants("name", "location") else None
        self._objects = Objects(*backbone) if self._wants("person", "plate") else None
        self._patches = Patches(*backbone) if self._wants("person", *DOCUMENTS, *self._trained) else None

    @property
    def seeks_text(self) -> bool:
        """Whether it looks for plates, text or documents, which costs ten times what faces do."""
        return self._detector is not None

    @contextmanager
    def shared(self, threads: int) -> Iterator[None]:
        """For a block in which so many threads search at once. YuNet is too small to keep several cores busy."""
        if self._faces:
            self._faces.network.lanes = threads
        try:
            yield
        finally:
            if self._faces:
                self._faces.network.lanes = 1

    def find(self, frame_rgb: np.ndarray, threshold: float | None = None) -> list[Region]:
        """`frame_rgb` is height x width x 3, uint8, and upright. `threshold` replaces the finder's for this call."""
        threshold = threshold or self.threshold
        return self._chosen([*self._visual(frame_rgb, threshold), *self._textual(frame_rgb)], threshold)

    def find_in_video(self, frame_rgb: np.ndarray, *, text: bool = True) -> list[Region]:
        """`find` for regions that will be followed. `text=False` leaves out plates, text and documents.

        The text detector takes some blurred shapes for one huge letter. In a photo that is a rare blot. In a video
        one comes every few frames and would be followed, so a huge line counts only if it can be read.
        """
        textual = self._textual(frame_rgb, with_blots=False) if text else ()
        return self._chosen([*self._visual(frame_rgb, self.threshold), *textual], self.threshold)

    def _chosen(self, regions: list[Region], threshold: float | None) -> list[Region]:
        return [region for region in regions if region.kind in self.kinds and region.score >= (threshold or 0)]

    def _wants(self, *kinds: str) -> bool:
        return any(kind in self.kinds for kind in kinds)

    def _visual(self, frame_rgb: np.ndarray, threshold: float | None) -> Iterator[Region]:
        if self._faces:
            yield from self._faces.find(frame_rgb, threshold)
        if self._objects and self._patches and self._wants("person"):
            boxes = self._objects.find(frame_rgb, ["person"], threshold or segments.MIN_PERSON)
            yield from segments.find_people(frame_rgb, boxes, self._patches, shipped_head("person"))
        if self._patches and self._trained:
            for kind, odds in segments.odds_maps(frame_rgb, self._patches, self._trained, (1, 2, 3)).items():
                yield from segments.regions_in(kind, odds, threshold or self._trained[kind].threshold, frame_rgb.shape)

    def _textual(self, frame_rgb: np.ndarray, *, with_blots: bool = True) -> Iterator[Region]:
        if not ((detector := self._detector) and (recogniser := self._recogniser)):
            return

        def sifted(lines: list[Line], huge_from: float) -> list[Line]:
            return [
                line
                for line in lines
                if with_blots
                or line.height < huge_from
                or _is_legible(line if line.text else recogniser.read(frame_rgb, line))
            ]

        lines = [
            recogniser.read(frame_rgb, x) if self._reads or (self._wants("plate") and plates.is_plate_sized(x)) else x
            for x in detector.find(frame_rgb)
        ]
        lines = sifted(lines, _HUGE_IN_FRAME * max(frame_rgb.shape))
        if self._objects and self._wants("plate"):
            vehicles = self._objects.find(frame_rgb, plates.VEHICLES, plates.MIN_VEHICLE)
            yield from plates.find_plates(frame_rgb, vehicles, lines, detector, sifted)
        typed = [(line, "text", line.score) for line in lines if self._wants("text")]
        if lines and self._entities and frame_rgb.size > 3 * _LARGE_PIXELS:
            detector.network.release()
            if self._faces:
                self._faces.network.release()
        if lines and self._wants(*PERSONAL_TEXT):
            from gpa_edge.text.personal import personal  # These two need the redact extra.

            typed += personal(lines, self._entities.find([line.text for line in lines]) if self._entities else ())
        for line, kind, score in typed:
            yield from from_polygon(kind, line.grown(*_TEXT_MARGINS), score, frame_rgb.shape)
        yield from self._documents(frame_rgb, lines)

    def _documents(self, frame_rgb: np.ndarray, lines: list[Line]) -> list[Region]:
        if not (self._wants(*DOCUMENTS) and (patches := self._patches)):
            return []
        from gpa_edge.redaction.sheets import find_documents

        head = shipped_head("sheet")

        def see_sheets() -> np.ndarray:
            return segments.odds_maps(frame_rgb, patches, {"sheet": head}, (1,))["sheet"] >= head.threshold

        return find_documents(lines, frame_rgb.shape, see_sheets)


def _is_legible(line: Line) -> bool:
    """Handwriting reads as several wrong letters. A blot reads as one or two, or as a few with no confidence."""
    letters = sum(map(str.isalnum, line.text))
    return letters >= 5 or (letters >= 2 and line.confidence >= 0.8)
