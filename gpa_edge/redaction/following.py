"""Carry regions from the frames in which they were found into the frames in which they were not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from gpa_edge.redaction.regions import Region, from_box
from gpa_edge.tracking.boxes import centred, cornered, overlaps
from gpa_edge.tracking.tracks import Track, steps
from gpa_edge.tracking.views import View

Tracks = Sequence[Track[Region]]

#: One box stands in for another that it holds this share of, unless it is more than so many times as large.
_HOLDS, _MOST_LARGER = 0.8, 2.5
#: Two boxes are of one thing if the newer holds this share of the older, and is at least this large.
_TOUCHES, _LEAST_LARGE = 0.5, 0.65
#: A box that is found smaller than it was shrinks over this long: a finder may see only a part.
_SHRINK_S = 0.5
#: Below this likeness, a thing no longer looks as it did.
_STALE = 0.85
#: A face is huge from this share of the frame's longer side, and then proves nothing below this score.
_HUGE, _HUGE_SURE = 0.3, 0.8


class Follower:
    """Takes a video's frames in order, forwards or backwards."""

    def __init__(self) -> None:
        self._tracks: list[Track[Region]] = []
        self._view: View | None = None
        #: Those of the last frame's regions that nothing was being followed under.
        self.new: list[Region] = []

    def step(self, view: View, found: Sequence[Region]) -> list[Region]:
        """What to cover in this frame besides `found`."""
        boxes = centred(np.array([region.box_xyxy for region in found], float).reshape(-1, 4))
        fresh = [Track(r, box, view, _evidence(r, box, view)) for r, box in zip(found, boxes, strict=True)]
        before, self._view, self.new = self._view, view, list(found)
        carried = self._carried(before, view, fresh) if self._tracks and before and before.size == view.size else []
        self._tracks = fresh + carried
        grown = [track for track, box in zip(fresh, boxes, strict=True) if (track.box != box).any()]
        return [region for track in grown + carried if track.is_shown for region in _regions(track, view)]

    def _carried(self, before: View, view: View, fresh: Tracks) -> list[Track[Region]]:
        tracks, moves = self._tracks, steps(self._tracks, before, view)
        held, larger = _overlaps(tracks, np.array([step.drift for step in moves]), fresh)
        self.new = [track.thing for track, most in zip(fresh, held.max(0), strict=True) if most < 0.3]
        # Most things are found again, and need no search. A mask cannot grow, so it must hold what it replaces.
        needed = np.array([_TOUCHES if track.thing.mask is None else _HOLDS for track in fresh])
        again = held * (held >= needed) * (larger >= _LEAST_LARGE) * (larger <= _MOST_LARGER)
        carried = []
        for track, step, shares in zip(tracks, moves, again, strict=True):
            if shares.any() and track.is_shown and not track.lost_frames:
                heir = fresh[shares.argmax()]
                heir.inherit(track, step, np.exp(-step.elapsed_s / _SHRINK_S) * (heir.thing.mask is None))
            else:
                track.advance(view, step)
                carried += [track] * track.is_alive
        return _still_needed(carried, fresh)


def _evidence(region: Region, box: np.ndarray, view: View) -> float:
    """In a blurred frame, a hood or a whole body can pass for a huge face. A real one scores well in some frame."""
    is_huge = region.kind == "face" and np.sqrt(box[2:].prod()) > _HUGE * max(view.size)
    return 0.0 if is_huge and region.score < _HUGE_SURE else region.score


def _still_needed(carried: Tracks, fresh: Tracks) -> list[Track[Region]]:
    """`carried`, newest first, less those that a newer track stands in for. One that finds only a part does not."""
    tracks, kept = [*fresh, *carried], []
    held, larger = _overlaps(carried, _boxes(carried), tracks)
    is_fresh = np.arange(len(tracks)) < len(fresh)
    lost_s, usable = np.array([track.lost_s for track in tracks]), is_fresh.copy()
    for place, (track, shares, sizes) in enumerate(zip(carried, held, larger, strict=True), len(fresh)):
        stands_in = (shares >= _HOLDS) & (lost_s <= track.lost_s)
        if track.likeness < _STALE:
            stands_in |= is_fresh & (shares >= _TOUCHES) & (sizes >= _LEAST_LARGE)
        if (heirs := np.flatnonzero(stands_in & usable & (sizes <= _MOST_LARGER))).size:
            tracks[heirs[0]].evidence += track.evidence
        else:
            kept.append(track)
            usable[place] = track.is_shown
    return kept


def _boxes(tracks: Tracks) -> np.ndarray:
    return np.array([track.box for track in tracks]).reshape(-1, 4)


def _overlaps(tracks: Tracks, boxes: np.ndarray, others: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """`overlaps` of `tracks`, which are at `boxes`, with the others of their own kind."""
    kinds, other_kinds = (np.array([hash(track.thing.kind) for track in group]) for group in (tracks, others))
    held, larger = overlaps(boxes, _boxes(others))
    return held * (kinds[:, None] == other_kinds), larger


def _regions(track: Track[Region], view: View) -> Iterator[Region]:
    """A mask keeps its shape for as long as the thing does. After that, its box is covered."""
    found = track.thing
    for corners in cornered(track.covers()):
        for region in from_box(found.kind, corners, found.score, view.size[::-1]):
            if found.mask is None or track.likeness < _STALE:
                yield region
                continue
            gain = (corners[2:] - corners[:2]) / found.mask.shape[::-1]
            matrix = np.hstack([np.diag(gain), (corners[:2] - region.box_xyxy[:2])[:, None]])
            moved = cv2.warpAffine(found.mask.astype(np.uint8), matrix, region.pixels.shape[::-1])
            reach = 2 * int(0.1 * min(moved.shape)) + 3
            yield replace(region, mask=cv2.dilate(moved, np.ones((reach, reach), np.uint8)).view(bool))
