"""Choose the frames that show something which the chosen frames around them do not."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import cv2
import numpy as np

from gpa_edge.tracking.motion import flow
from gpa_edge.tracking.views import View

Frame = TypeVar("Frame")
#: A frame's view, and its grey levels at the size at which frames are compared.
Seen = tuple[View, np.ndarray]

#: Two chosen frames are never farther apart than this.
MAX_GAP_S, _MAX_GAP_FRAMES = 0.5, 15
#: A pixel is new if it is this far, of 255, from all of the 3 x 3 around the place that it came from.
_TOLERANCE = 20
#: A frame is new if this share of the pixels in some 24 x 24 are: the least that a few small letters change.
_CELL, _CELLS, _NEW_SHARE = 8, 3, 0.04
_AROUND = np.ones((3, 3), np.uint8)


def key_frames(frames: Iterable[Frame], seen: Callable[[Frame], Seen]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, in order, with whether it is chosen.

    A frame is left out only if each part of it is, a little moved, in a chosen frame before or after it.
    """

    def between(first: Frame, run: Sequence[Frame], last: Frame) -> set[int]:
        new = [frame for frame in run if _is_new(seen(frame), seen(first), seen(last))]
        if not new:
            return set()
        half = len(new) // 2
        return {id(new[half])} | between(first, new[:half], new[half]) | between(new[half], new[half + 1 :], last)

    def settled(run: Sequence[Frame]) -> Iterator[tuple[Frame, bool]]:
        chosen = {id(run[-1])} | between(run[0], run[1:-1], run[-1])
        return ((frame, id(frame) in chosen) for frame in run[1:])

    run: list[Frame] = []
    for frame in frames:
        if not run:
            yield frame, True
        elif len(run) > 1 and (
            len(run) > _MAX_GAP_FRAMES or seen(frame)[0].time_s - seen(run[0])[0].time_s > MAX_GAP_S
        ):
            yield from settled(run)
            run = run[-1:]
        run.append(frame)
    if run:
        yield from settled(run)


def _is_new(frame: Seen, *others: Seen) -> bool:
    new = None
    for other in others:
        parts = _new_parts(frame, other)
        if not (new := parts if new is None else new & parts).any():
            return False
    return True


def _new_parts(frame: Seen, other: Seen) -> np.ndarray:
    (view, grey), (other_view, other_grey) = frame, other
    shifts, size = flow(view, other_view, fine=True), grey.shape[::-1]
    shifts = cv2.resize(shifts * (np.array(size) / shifts.shape[1::-1]).astype(np.float32), size)
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    moved = cv2.remap(other_grey, shifts, None, flags, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    beyond = cv2.max(cv2.subtract(grey, cv2.dilate(moved, _AROUND)), cv2.subtract(cv2.erode(moved, _AROUND), grey))
    new = cv2.threshold(beyond, _TOLERANCE, 255, cv2.THRESH_BINARY)[1]
    shares = cv2.blur(new, (_CELL * _CELLS,) * 2)[::_CELL, ::_CELL]
    return np.asarray(shares > 255 * _NEW_SHARE)
