"""What to cover in each frame of a recording: search it, and follow what was found forwards and then backwards."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from gpa_edge.parallel import in_order
from gpa_edge.redaction.finder import WORKERS, Finder
from gpa_edge.redaction.following import Follower
from gpa_edge.redaction.regions import Region
from gpa_edge.storage import cache_dir
from gpa_edge.tracking.novelty import key_frames
from gpa_edge.tracking.views import View

if TYPE_CHECKING:
    from gpa_edge.movies.reading import MovieFrame

_LENGTH_BYTES = 8


class Stack:
    """Last in, first out, on disk, so that memory does not grow with the video. The file never has a name."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=cache_dir())  # noqa: SIM115 - /tmp may itself be memory.
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def push(self, item: object) -> None:
        data = pickle.dumps(item)
        self._file.write(data + len(data).to_bytes(_LENGTH_BYTES, "little"))
        self._count += 1

    def drain(self) -> Iterator[Any]:
        while self._count:
            self._count -= 1
            self._file.seek(-_LENGTH_BYTES, os.SEEK_END)
            length = int.from_bytes(self._file.read(_LENGTH_BYTES), "little")
            start = self._file.seek(-length - _LENGTH_BYTES, os.SEEK_CUR)
            item = pickle.loads(self._file.read(length))
            self._file.truncate(start)
            yield item

    def close(self) -> None:
        self._file.close()


@dataclass
class _Frame:
    rgb: np.ndarray
    time_s: float

    @cached_property
    def view(self) -> View:
        return View.of(self.rgb, self.time_s)

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)


def search(
    frames: Iterable["MovieFrame"], finder: Finder, to: Stack, advance: Callable[[int], None], *, every_frame: bool
) -> list[Region]:
    """Put each frame's regions on `to`, from the first frame to the last. Gives each region as it was first found."""

    def find(job: tuple[_Frame, bool]) -> tuple[View, list[Region]]:
        frame, is_key = job
        return frame.view, finder.find_in_video(frame.rgb, text=is_key)

    decoded = (_Frame(frame.rgb(), frame.time_s) for frame in frames)
    if finder.seeks_text and not every_frame:
        jobs = key_frames(decoded, lambda frame: (frame.view, frame.grey))
    else:
        jobs = ((frame, True) for frame in decoded)
    follower, first_found = Follower(), []
    for index, (view, found) in enumerate(in_order(find, jobs, WORKERS)):
        to.push((view.packed(), found, follower.step(view, found)))
        first_found += [replace(region, frame=index, mask=None) for region in follower.new]
        advance(1)
    return first_found


def follow_back(searched: Stack, to: Stack, advance: Callable[[int], None]) -> None:
    """Move what `search` gave to `to`, with what showed before it was found. `to` then gives the first frame first."""
    follower = Follower()
    for packed, found, carried in searched.drain():
        to.push(found + carried + follower.step(View.unpacked(*packed), found))
        advance(1)
