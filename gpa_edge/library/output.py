"""The file that `--output` names. It is all that `--resume` needs: no state is kept elsewhere."""

import csv
import itertools
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from gpa_edge.errors import GpaError
from gpa_edge.library.destinations import is_device, restarted
from gpa_edge.library.layouts import (
    CSV,
    CSV_START,
    JSON_START,
    JSONL,
    LAYOUTS,
    TABLE_START,
    Layout,
    Record,
    read_csv,
    read_jsonl,
)
from gpa_edge.library.names import is_outdated
from gpa_edge.library.stamps import vouches_for

_STARTS = {"jsonl": JSON_START, "csv": CSV_START, "table": TABLE_START}
_BY_SUFFIX = {".jsonl": JSONL, ".ndjson": JSONL, ".json": JSONL, ".csv": CSV}


def layout_for(path: Path, *, resume: bool) -> Layout | None:
    """The layout of the records to resume, or else the one that the file's name asks for."""
    named = _BY_SUFFIX.get(path.suffix.lower())
    return LAYOUTS.get(_held(path) or "", named or JSONL) if resume else named


class Output:
    """Refuses a file that `classify` did not write, or whose labels were edited since. Changes nothing until `open`."""

    def __init__(self, path: Path, layout: Layout, model: str, *, resume: bool) -> None:
        self._path, self._layout, self._resume = path, layout, resume
        self._held = _held(path)
        if resume and (is_device(path) or "table" in (layout.name, self._held)):
            raise GpaError(f"--resume needs a file of JSON lines or CSV, and {path} is not. Name one *.jsonl or *.csv.")
        if resume and self._held not in (None, layout.name):
            raise GpaError(f"{path} holds {self._held} records. Resume it with --format {self._held}.")
        for record in self._records():
            if resume and record["model"] != model and not is_outdated(record["model"], model):
                raise GpaError(
                    f"{path} was judged with {record['model']}, and this run would use {model} (model, weights, "
                    "precision, threshold). Results are never mixed: use the same options, or leave out --resume."
                )

    def open(self, keep: Callable[[Record], bool]) -> TextIO:
        """Ready for more lines. When resuming, the earlier records that `keep` accepts stay."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if self._resume and self._held:
            kept = map(self._layout.line, filter(keep, self._records()))
            mode = stat.S_IMODE(self._path.stat().st_mode)
            return restarted(self._path, itertools.chain([self._layout.header], kept), mode)
        file = self._path.open("w", encoding="utf-8", newline="")
        print(self._layout.header, end="", file=file, flush=True)
        return file

    def _records(self) -> Iterator[Record]:
        if self._held in (None, "table"):
            return
        # A kill may have cut a character in two.
        with self._path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            try:
                for record in (read_csv if self._held == "csv" else read_jsonl)(file):
                    if not (vouches_for(record["stamp"], record["label"]) and record["path"] and record["model"]):
                        raise _refusal(self._path, f"holds a label that was corrected, for {record['path']}")
                    yield record
            except (ValueError, KeyError, TypeError, AttributeError, csv.Error):
                raise _refusal(self._path, "was edited after classify wrote it") from None


def _held(path: Path) -> str | None:
    """The name of the layout in the file; None if there is nothing in it to lose."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(1024).decode(errors="replace")
    if not start.strip() or CSV.header.startswith(start):
        return None
    for name, expected in _STARTS.items():
        if start[: len(expected)] == expected[: len(start)]:
            if name == "csv" and not start.splitlines()[0].endswith(",model,stamp"):
                break  # Columns were added or taken away.
            return name
    raise _refusal(path, "was not written by classify, or was edited since")


def _refusal(path: Path, why: str) -> GpaError:
    return GpaError(f"{path} {why}, so it is left as it is. Give --output another name, or move the file away.")
