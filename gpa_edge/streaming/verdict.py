"""What a stream says about one moment."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gpa_edge.results import Result
from gpa_edge.streaming.steady import Label

if TYPE_CHECKING:
    from gpa_edge.redaction.regions import Region


@dataclass(frozen=True)
class Verdict:
    """A frame's verdict, or with the label `unknown` the reason why there is none."""

    #: Steadied over time. The frame's own label is `result.label`.
    label: Label
    time_s: float
    #: The advisor's result for this frame, or for the same picture shortly before if `reused`.
    result: Result
    #: The source's count from 0, dropped frames included. None while there is no picture.
    frame: int | None = None
    #: The frame (height x width x 3, uint8), which `result.boxes` refer to. Keeping a verdict keeps it in memory.
    rgb: np.ndarray | None = field(default=None, repr=False, compare=False)
    #: From a live frame's arrival to this verdict. For a recording, the time spent judging the frame.
    latency_ms: float | None = None
    #: Frames dropped since the stream began.
    dropped: int = 0
    reused: bool = False
    #: The label is the first, or differs from the one before.
    changed: bool = False
    #: After redaction: what is covered in `rgb`, or that all of it is black.
    regions: "tuple[Region, ...] | None" = None
    blanked: bool = False

    @property
    def p_private(self) -> float | None:
        return self.result.p_private

    @property
    def objects(self) -> dict[str, int]:
        return self.result.objects

    def record(self) -> dict[str, Any]:
        """The verdict as JSON types, as `--format jsonl` prints it."""
        record: dict[str, Any] = {
            "frame": self.frame,
            "time_s": round(self.time_s, 3),
            "label": self.label,
            "p_private": self.p_private,
            "objects": self.objects,
            "latency_ms": None if self.latency_ms is None else round(self.latency_ms, 1),
            "dropped": self.dropped,
        }
        if self.regions is not None:
            record["regions"] = [region.record() for region in self.regions]
        optional = {
            "blanked": self.blanked,
            "reused": self.reused,
            "detector_skipped": self.result.detector_skipped,
            "error": self.result.error,
        }
        return record | {key: value for key, value in optional.items() if value}
