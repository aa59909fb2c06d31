"""A bundle on an engine: frames in, arrays out, one at a time or on every core."""

import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial

from gpa_edge.bundle import Bundle
from gpa_edge.engines import open_engine
from gpa_edge.engines.base import Engine, Pipeline
from gpa_edge.errors import GpaError
from gpa_edge.export import open_model
from gpa_edge.parallel import Done, Item, in_order

#: Fewer items than this finish sooner with all cores on each in turn.
_BULK_FROM = 4
#: Jobs queued for each lane, so that one slow file does not leave the other lanes idle.
_AHEAD = 4


class Runtime:
    """`extras` names larger outputs to compute as well (`engines.base.EXTRAS`). Graphs load on first use."""

    def __init__(self, bundle: Bundle, engine: Engine, precision: str = "auto", extras: Sequence[str] = ()) -> None:
        self.bundle = bundle
        self.engine = engine
        self.precision = choose_precision(bundle, engine, precision)
        self._extras = tuple(extras)
        self._pipelines: dict[bool, Pipeline] = {}
        self._lock = threading.Lock()
        self._closed = False

    @classmethod
    def open(
        cls,
        model: str | os.PathLike[str] = "standard",
        *,
        engine: str = "auto",
        precision: str = "auto",
        weights: str | os.PathLike[str] | None = None,
        random_weights: bool = False,
        extras: Sequence[str] = (),
    ) -> "Runtime":
        """From the options that every command takes. A missing engine is reported before any download."""
        opened = open_engine(engine)
        return cls(open_model(model, weights=weights, random_weights=random_weights), opened, precision, extras)

    def require_real_weights(self) -> None:
        if self.bundle.manifest.random_weights:
            raise GpaError(
                f"{self.bundle.path} was made with --random-weights, so it can be timed but gives no verdicts. "
                "Export it again without that option."
            )

    def __str__(self) -> str:
        return f"{self.bundle.manifest.model} model on {self.engine.name} in {self.precision} ({self.engine.device})"

    def pipeline(self, *, bulk: bool = False) -> Pipeline:
        with self._lock:
            if self._closed:
                raise GpaError("This advisor was closed. Make a new one.")
            if bulk not in self._pipelines:
                self._pipelines[bulk] = self.engine.pipeline(
                    self.bundle, self.precision, bulk=bulk, extras=self._extras
                )
            return self._pipelines[bulk]

    def pipeline_for(self, items: int) -> Pipeline:
        return self.pipeline(bulk=items >= _BULK_FROM)

    def map(self, job: Callable[[Pipeline, Item], Done], items: Iterable[Item]) -> Generator[Done, None, None]:
        """`job` on each item, lazily and in order. Jobs run side by side, so decoding overlaps inference."""
        items = iter(items)
        first = list(itertools.islice(items, _BULK_FROM))
        if not first:
            return
        pipeline = self.pipeline_for(len(first))
        yield from in_order(
            partial(job, pipeline), itertools.chain(first, items), pipeline.lanes, _AHEAD * pipeline.lanes
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._pipelines:
                self._pipelines.popitem()[1].close()


def choose_precision(bundle: Bundle, engine: Engine, wanted: str) -> str:
    if wanted == "auto":
        order = (bundle.manifest.precision, *engine.precisions)
        return next(p for p in order if p in engine.precisions and (p != "int8" or bundle.calibrated))
    engine.require(wanted)
    bundle.require(wanted)
    return wanted
