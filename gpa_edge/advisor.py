"""The Python interface: photos in, verdicts out."""

import math
import os
import time
from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from gpa_edge.bounds.table import Bounds
from gpa_edge.engines.base import Outputs, Pipeline
from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.images.decode import Frame, Source, path_of, read_frames
from gpa_edge.results import Box, Result
from gpa_edge.runtime import Runtime
from gpa_edge.text.check import READ_SIDE, TextCheck

_TOP_SCENES = 3
_DIGITS = 6


class Advisor:
    """Says whether photos are private. Any thread may use it.

    `model` is `standard`, `paper`, a recipe file or a bundle's folder; a named model is downloaded and
    exported on first use. A photo is private when its score reaches `threshold`, by default the model's own.
    With `verdict_only`, the detector is skipped wherever no counts could change the label.
    With `read_text` and the redact extra, a photo that looks like a document is read, which may make it private.
    A set-up fault raises `GpaError`. An unreadable photo does not: its result has the label `error`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Runtime = "standard",
        *,
        engine: str = "auto",
        precision: str = "auto",
        weights: str | os.PathLike[str] | None = None,
        threshold: float | None = None,
        verdict_only: bool = False,
        read_text: bool = True,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise GpaError(f"The threshold is {threshold}; it must be from 0 to 1.")
        if not isinstance(model, Runtime):
            model = Runtime.open(model, engine=engine, precision=precision, weights=weights)
        model.require_real_weights()
        self.runtime = model
        self.threshold = model.bundle.manifest.threshold if threshold is None else threshold
        self.verdict_only = verdict_only
        self.head = model.bundle.head()
        self._bounds = Bounds.of(model.bundle, self.head) if verdict_only else None
        self._text = TextCheck.open(model.bundle.manifest.sources, model.engine, weights) if read_text else None

    @property
    def engine(self) -> str:
        return self.runtime.engine.name

    @property
    def precision(self) -> str:
        return self.runtime.precision

    @property
    def reads_text(self) -> bool:
        return self._text is not None

    def classify(self, source: Source) -> Result:
        """Judge a path, a file's bytes, a Pillow image or a uint8 RGB array, as quickly as possible."""
        return self.judge(self.runtime.pipeline(), source)

    def classify_many(self, sources: Iterable[Source]) -> Generator[Result, None, None]:
        """Judge many, lazily and in order, at the most photos a second."""
        if isinstance(sources, str | bytes | os.PathLike):
            raise TypeError("classify_many takes an iterable of photos. For a folder, pass find_photos(folder).")
        # A camera loop may refill one array while its earlier frames still wait their turn.
        owned = (source.copy() if isinstance(source, np.ndarray) else source for source in sources)
        return self.runtime.map(self.judge, owned)

    def judge(self, pipeline: Pipeline, source: Source, *, read_text: bool = True) -> Result:
        """`classify` on a given pipeline, for jobs passed to `Runtime.map`. `read_text=False` leaves text unread."""
        return self.examine(pipeline, source, read_text=read_text)[0]

    def examine(
        self, pipeline: Pipeline, source: Source, *, read_text: bool = True
    ) -> tuple[Result, Frame | None, Outputs | None]:
        """The result, with the frame that it reports (the riskiest) and the networks' outputs for it."""
        start, path, gps = time.perf_counter(), path_of(source), False
        riskiest: tuple[float, Frame, Outputs] | None = None
        to_read: dict[int, Outputs] = {}
        try:
            for place, frame in enumerate(read_frames(source, self.runtime.bundle.min_side)):
                score, outputs = self._score(pipeline, frame)
                if read_text and self._text and self._text.suggests_text(outputs.arrays["scene"]):
                    to_read[place] = outputs
                gps |= frame.gps
                if riskiest is None or score > riskiest[0]:
                    riskiest = score, frame, outputs
            if riskiest is None:
                raise UnreadableError("the file holds no picture")
            reason = None
            if not (self.verdict_only and self._is_private(riskiest[0])) and (read := self._read(source, to_read)):
                reason, riskiest = read[0], (1.0, *read[1:])
        except UnreadableError as error:
            return Result("error", path=path, error=str(error)), None, None
        result = replace(self._result(*riskiest), reason=reason)
        return replace(result, path=path, gps=gps, latency_ms=(time.perf_counter() - start) * 1e3), *riskiest[1:]

    def close(self) -> None:
        self.runtime.close()

    def __enter__(self) -> "Advisor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score(self, pipeline: Pipeline, frame: Frame) -> tuple[float, Outputs]:
        score = math.nan

        def is_settled(scene: np.ndarray) -> bool:
            nonlocal score
            low, high = self._bounds.score_range(scene) if self._bounds else (0.0, 1.0)
            score = low if self._is_private(low) else high
            return self._is_private(low) == self._is_private(high)

        outputs = pipeline.run(frame.rgb, is_settled if self.verdict_only else None)
        score = float(outputs.arrays.get("p_private", score))
        checked = "scene", "detections"  # An overflow in the detector would count as "nothing found".
        if not (math.isfinite(score) and all(np.isfinite(outputs.arrays.get(n, 0)).all() for n in checked)):
            raise UnreadableError("the networks overflowed on this picture: try --precision fp32")
        return score, outputs

    def _read(self, source: Source, to_read: Mapping[int, Outputs]) -> tuple[str, Frame, Outputs] | None:
        """The first of these frames whose text is private, and why. They are decoded again, large enough to read."""
        if self._text and to_read:
            for place, frame in enumerate(islice(read_frames(source, READ_SIDE), max(to_read) + 1)):
                if place in to_read and (reason := self._text.reason(frame.rgb)):
                    return reason, frame, to_read[place]
        return None

    def _is_private(self, score: float) -> bool:
        return round(score, _DIGITS) >= self.threshold  # Rounded, so that the label follows from the number shown.

    def _result(self, score: float, frame: Frame, outputs: Outputs) -> Result:
        skipped = "detections" not in outputs.arrays
        return Result(
            "private" if self._is_private(score) else "public",
            round(score, _DIGITS),
            boxes=() if skipped else self._boxes(outputs.arrays["detections"], frame),
            detector_skipped=skipped,
            scenes=self._scenes(outputs.arrays["scene"]),
            frame=frame.index,
        )

    def _boxes(self, detections: np.ndarray, frame: Frame) -> tuple[Box, ...]:
        manifest = self.runtime.bundle.manifest
        rows = detections[detections[:, 4] > 0]
        fractions = manifest.detector.to_fractions(rows[:, :4], frame.rgb.shape[1], frame.rgb.shape[0])
        corners = np.rint(fractions * (frame.full_size * 2)).astype(int).tolist()
        return tuple(
            Box(manifest.labels[int(class_id)], round(score, 4), tuple(box))
            for box, (score, class_id) in zip(corners, rows[:, 4:].tolist(), strict=True)
        )

    def _scenes(self, logits: np.ndarray) -> tuple[tuple[str, float], ...]:
        names = self.runtime.bundle.manifest.scene_labels
        if not names:
            return ()
        odds = np.exp(logits - logits.max())
        return tuple((names[i], round(float(odds[i] / odds.sum()), 4)) for i in np.argsort(-odds)[:_TOP_SCENES])
