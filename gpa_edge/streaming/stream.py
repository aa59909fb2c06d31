"""The Python interface to video: a source in, steady verdicts out."""

import math
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing

from gpa_edge.advisor import Advisor
from gpa_edge.engines.base import Pipeline
from gpa_edge.errors import GpaError
from gpa_edge.results import Result
from gpa_edge.streaming.change import ChangeGate
from gpa_edge.streaming.defaults import HOLD_S, MAX_AGE_S
from gpa_edge.streaming.frames import Gap, Picture, Source
from gpa_edge.streaming.link import POLL_S
from gpa_edge.streaming.sources import open_source
from gpa_edge.streaming.steady import Label, SteadyLabel
from gpa_edge.streaming.summary import Summary
from gpa_edge.streaming.verdict import Verdict

#: A picture or a gap, with its result. None stands for the last result again.
_Judged = tuple[Picture | Gap, Result | None]


class Stream:
    """An iterator of verdicts on a camera, an address, a video file, a GStreamer pipeline or an open `Source`.

    A live source is judged on its newest frame, and is `unknown` while it is away. A file drops no frame.
    The label turns public after `hold_s` without a private frame. An unchanged picture keeps its score for up to
    `max_age_s`, unless `every_frame` of a file is asked for. `paced` plays a file no faster than it was filmed.
    Each verdict goes through `cover`, such as `LiveRedactor.cover`, before it is counted and given.
    The stream closes its source, and its advisor if it made one. A source that does not open raises `GpaError`.
    """

    def __init__(
        self,
        source: str | int | os.PathLike[str] | Source,
        advisor: Advisor | None = None,
        *,
        every_frame: bool = False,
        max_frames: int | None = None,
        hold_s: float = HOLD_S,
        max_age_s: float = MAX_AGE_S,
        paced: bool = False,
        cover: Callable[[Verdict], Verdict] | None = None,
    ) -> None:
        with ExitStack() as stack:
            self.source = stack.enter_context(closing(source if isinstance(source, Source) else open_source(source)))
            for name, seconds in (("hold", hold_s), ("maximum age", max_age_s)):
                if not 0 <= seconds < math.inf:
                    raise GpaError(f"The {name} is {seconds} s; it must be 0 or more, and finite.")
            if max_frames is not None and max_frames < 1:
                raise GpaError(f"The limit is {max_frames} frames; it must be 1 or more.")
            if every_frame and self.source.live:
                raise GpaError(
                    f"--every-frame is for files, and {self.source.name} is live, so it would fall behind. "
                    "To judge unchanged frames too, use --max-age 0."
                )
            self.advisor = advisor or stack.enter_context(Advisor())
            self.advisor.runtime.pipeline(bulk=not self.source.live)
            self.summary = Summary(live=self.source.live)
            self._gate = ChangeGate(0 if every_frame else max_age_s)
            self._steady, self._cover = SteadyLabel(hold_s), cover
            self._verdicts = stack.enter_context(closing(self._run(max_frames, paced and not self.source.live)))
            self._resources = stack.pop_all()

    def __iter__(self) -> Iterator[Verdict]:
        return self

    def __next__(self) -> Verdict:
        try:
            return next(self._verdicts)
        except BaseException:
            self.close()
            raise

    def stop(self) -> None:
        """End the iteration soon. Any thread or signal handler may call it."""
        self.source.stop()

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, max_frames: int | None, paced: bool) -> Generator[Verdict, None, None]:
        verdict, start_s = None, time.monotonic()
        with closing(self._judged()) as judged:
            for item, result in judged:
                while paced and not self.source.stopped and (early_s := start_s + item.time_s - time.monotonic()) > 0:
                    time.sleep(min(early_s, POLL_S))
                if self.source.stopped:
                    return
                verdict = self._verdict(item, result, verdict)
                given = self._cover(verdict) if self._cover else verdict
                self.summary.add(given)
                yield given
                if self.summary.frames == max_frames:
                    return
        self.summary.complete = not self.source.stopped and verdict is not None and verdict.frame is not None

    def _judged(self) -> Generator[_Judged, None, None]:
        runtime, jobs = self.advisor.runtime, self._jobs()
        if self.source.live:  # One at a time: a frame that waited its turn would no longer be the newest.
            return (self._judge(runtime.pipeline(), job) for job in jobs)
        return runtime.map(self._judge, jobs)

    def _jobs(self) -> Iterator[tuple[Picture | Gap, bool]]:
        for item in self.source.read():
            if isinstance(item, Gap):
                self._gate.reset()
            yield item, isinstance(item, Gap) or self._gate.needs_judging(item)

    def _judge(self, pipeline: Pipeline, job: tuple[Picture | Gap, bool]) -> _Judged:
        item, is_new = job
        if isinstance(item, Gap):
            return item, Result("error", error=item.reason)
        # On a live source, reading one poster would hold up several frames.
        return item, self.advisor.judge(pipeline, item.rgb, read_text=not self.source.live) if is_new else None

    def _verdict(self, item: Picture | Gap, new: Result | None, last: Verdict | None) -> Verdict:
        result = new or (last.result if last else Result("error", error="the frame was not judged"))
        own: Label = "unknown" if result.label == "error" else result.label
        label = self._steady.update(own, item.time_s)
        changed = last is None or label != last.label
        if isinstance(item, Gap):
            return Verdict(label, item.time_s, result, dropped=self.summary.dropped, changed=changed)
        work_ms = new.latency_ms if new else 0.0
        return Verdict(
            label,
            item.time_s,
            result,
            item.number,
            item.rgb,
            latency_ms=work_ms if item.arrived_s is None else (time.monotonic() - item.arrived_s) * 1e3,
            dropped=item.number - self.summary.frames,
            reused=new is None,
            changed=changed,
        )
