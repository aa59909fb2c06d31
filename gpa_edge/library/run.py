"""One pass over a library, from the list of photos to records, a report and a summary."""

import os
import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from gpa_edge.advisor import Advisor
from gpa_edge.engines.base import Pipeline
from gpa_edge.errors import GpaError
from gpa_edge.images.discover import Found, absolute
from gpa_edge.library.destinations import claimed
from gpa_edge.library.layouts import JSONL, Layout, Record
from gpa_edge.library.names import model_name
from gpa_edge.library.output import Output, layout_for
from gpa_edge.library.stamps import file_state, is_current, stamp_of
from gpa_edge.library.summary import Summary
from gpa_edge.report.cards import Card, make_card, thumbnail_side
from gpa_edge.report.page import Report


class LibraryRun:
    """Judges `photos`, writing each record to `output` and a card to `report` as it goes. Use it in a `with` block.

    Iterating gives the new records; `summary` also counts those that `resume` kept. For a report, the
    advisor's runtime needs `extras=gpa_edge.report.EXTRAS`. A fault in either file raises before one is changed.
    """

    def __init__(
        self,
        advisor: Advisor,
        photos: Found,
        *,
        output: str | os.PathLike[str] | None = None,
        layout: Layout | None = None,
        report: str | os.PathLike[str] | None = None,
        resume: bool = False,
    ) -> None:
        if resume and not output:
            raise GpaError("--resume needs --output FILE, the file to pick up from.")
        if output and report and Path(output).resolve() == Path(report).resolve():
            raise GpaError("--output and --report name the same file.")
        self._advisor, self._model = advisor, model_name(advisor)
        self._side = thumbnail_side(len(photos))
        self.summary = Summary(others=photos.others + len(photos.passed_over))
        self._wanted = set(map(absolute, photos)) if resume else set()
        self._folders = tuple(f"{absolute(folder).rstrip(os.sep)}{os.sep}" for folder in photos.folders)
        # The photos that each file has already.
        self._recorded: set[str] = set()
        self._carded: set[str] = set()
        self._records: TextIO | None = None
        self._page: Report | None = None
        with ExitStack() as files:
            if output:
                files.enter_context(claimed(Path(output), "--output"))
                self._layout = layout or layout_for(Path(output), resume=resume) or JSONL
                earlier = Output(Path(output), self._layout, self._model, resume=resume)
            if report:
                files.enter_context(claimed(Path(report), "--report"))
                self._page = files.enter_context(closing(Report(Path(report))))
                self._page.open(self._model, advisor.threshold, len(photos), self._keep_card if resume else None)
            if output:
                self._records = files.enter_context(earlier.open(self._keep_record))
            self._files = files.pop_all()
        done = self._recorded & self._carded if report else self._recorded
        #: The photos still to judge.
        self.pending = [path for path in photos if absolute(path) not in done] if done else photos.paths
        self._judged = self._judge_all()

    def __iter__(self) -> Generator[Record, None, None]:
        return self._judged

    def close(self) -> None:
        self._judged.close()
        self._files.close()

    def __enter__(self) -> "LibraryRun":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _judge_all(self) -> Generator[Record, None, None]:
        if self.pending:
            self._advisor.runtime.pipeline_for(len(self.pending))  # Loading is no part of the rate.
        start = time.perf_counter()
        with closing(self._advisor.runtime.map(self._judge, self.pending)) as judged:
            for record, card, latency_ms in judged:
                path = absolute(record["path"])
                if self._page and card and path not in self._carded:
                    self._page.add(card)
                if path not in self._recorded:
                    if self._records:
                        print(self._layout.line(record), end="", file=self._records, flush=True)
                    self.summary.count(record)
                self.summary.time(latency_ms, time.perf_counter() - start)
                yield record

    def _judge(self, pipeline: Pipeline, path: str) -> tuple[Record, Card | None, float | None]:
        state = file_state(path)  # Before reading: a file that changes meanwhile is judged again next time.
        result, frame, outputs = self._advisor.examine(pipeline, path)
        record = result.record() | {"model": self._model, "stamp": stamp_of(state, result.label)}
        card = make_card(self._advisor, record, result, frame, outputs, self._side) if self._page else None
        return record, card, result.latency_ms

    def _keep_record(self, record: Record) -> bool:
        path = absolute(record["path"])
        if path not in self._wanted:
            # Gone from a folder that was searched; or else from another folder, whose results are not ours to drop.
            return not path.startswith(self._folders)
        if keep := record["model"] == self._model and self._stands(record, path, self._recorded):
            self.summary.count(record)
            self.summary.kept += 1
        return keep

    def _keep_card(self, facts: Record) -> bool:
        return facts["path"] in self._wanted and self._stands(facts, facts["path"], self._carded)

    def _stands(self, record: Record, path: str, have: set[str]) -> bool:
        """Whether an earlier record is what judging the file now would give. If so, it is noted in `have`."""
        if path in have or record["label"] == "error" or not is_current(record["stamp"], path):
            return False
        if record.get("detector_skipped") in (True, "true") and not self._advisor.verdict_only:
            return False
        have.add(path)
        return True
