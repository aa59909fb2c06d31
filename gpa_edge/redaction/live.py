"""Cover a stream's frames as they come."""

import time
from dataclasses import replace

import numpy as np

from gpa_edge.redaction.following import Follower
from gpa_edge.redaction.painters import paint
from gpa_edge.redaction.redactor import Redactor
from gpa_edge.redaction.regions import Region
from gpa_edge.streaming.verdict import Verdict
from gpa_edge.tracking.views import View


class LiveRedactor:
    """Takes one stream's verdicts in order. With `shutter`, all is black unless the verdict is public."""

    def __init__(self, redactor: Redactor, *, shutter: bool = False) -> None:
        self._redactor, self._shutter = redactor, shutter
        self._follower = Follower()
        #: What the finder gave for the last frame that it searched, or None if a frame has gone by unsearched.
        self._found: list[Region] | None = None

    def cover(self, verdict: Verdict) -> Verdict:
        """The verdict with a covered copy of its frame, and its `regions`. A frame with no verdict turns black."""
        if verdict.rgb is None:
            self._found = None
            return verdict
        if verdict.result.label == "error" or (self._shutter and verdict.label != "public"):
            self._found = None
            # Boxes would draw the outline of what the shutter hides.
            result = replace(verdict.result, boxes=()) if verdict.result.boxes else verdict.result
            return replace(verdict, rgb=np.zeros_like(verdict.rgb), result=result, blanked=True)
        start_s, rgb, finder = time.monotonic(), verdict.rgb.copy(), self._redactor.finder
        if self._found is None or not verdict.reused:
            self._found = finder.find_in_video(rgb) if finder else []
        followed = self._follower.step(View.of(rgb, verdict.time_s), self._found)
        regions = self._redactor.adjusted(self._found + followed, rgb.shape, rgb.view)
        paint(rgb, regions, self._redactor.style)
        latency_ms = (verdict.latency_ms or 0) + (time.monotonic() - start_s) * 1e3
        return replace(verdict, rgb=rgb, regions=tuple(regions), latency_ms=latency_ms)
