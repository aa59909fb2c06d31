"""One thing that was found, from that frame on: seen, lost for a moment, or gone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from gpa_edge.tracking.boxes import hull
from gpa_edge.tracking.looks import Look, Match
from gpa_edge.tracking.motion import Motion
from gpa_edge.tracking.views import View

Thing = TypeVar("Thing")

#: From these likenesses it is the very picture that was found, is seen again once lost, and is still seen.
_SAME, _AGAIN, _ALIKE = 0.9, 0.84, 0.75
#: A thing is followed for this long after it was last the same.
_REACH_S = 10.0
#: Each frame is another chance of a false find, and in time they would fill the picture. So until the scores of a
#: thing's finds add up to this, it is followed only for so long after the last, and with no score for less.
_SURE, _UNSURE_REACH_S, _UNSCORED_REACH_S = 0.4, 3.0, 0.3
#: A lost thing stays covered for this long, and at least these frames. It is looked for until the last.
_HOLD_S, _HOLD_FRAMES, _SEARCH_S = 1.0, 2, 5.0
#: How far from where it should be a thing is looked for, in samples: while it is seen, and once it is lost.
_NEAR, _FAR = 5, 10
#: A thing's setting is a larger box around it, which is looked for this far, in its own samples.
_SETTING, _FARTHEST, _VOUCHED = np.array([1, 1, 3, 3]), 24, 0.65
#: A box grows on each side by this share of itself, and by the second for each second that it has been lost.
_MARGIN, _DOUBT_PER_S = 0.05, 0.15
_LEAST_SIDE = 45


@dataclass(frozen=True)
class Step:
    """Where a track may be in the next frame."""

    elapsed_s: float
    #: Its box if it stood still in the scene, and the box that its pixels went to.
    standing: np.ndarray
    drift: np.ndarray
    #: How far from `standing` its surroundings would take it.
    company_xy: np.ndarray


def steps(tracks: Sequence["Track[Thing]"], before: View, after: View) -> list[Step]:
    motion, elapsed_s = Motion(before, after), max(abs(after.time_s - before.time_s), 1e-3)
    boxes, drift = np.array([track.box for track in tracks]), np.array([track.drift for track in tracks])
    if motion.is_cut:
        for track in tracks:
            track.cut()
        return [Step(elapsed_s, box, box, np.zeros(2)) for box in boxes]
    standing, own = motion.by_camera(boxes), np.array([track.velocity for track in tracks]) * elapsed_s
    camera = (standing - boxes)[:, :2]
    company = motion.by_company(boxes, camera + own) - camera
    return [Step(elapsed_s, *places) for places in zip(standing, motion.by_flow(drift), company, strict=True)]


class Track(Generic[Thing]):
    def __init__(self, thing: Thing, box: np.ndarray, view: View, score: float) -> None:
        self.thing, self.evidence, self._pixel = thing, score, view.pixel
        #: Where it was last seen, moved on by the camera and by its own `velocity`, in pixels a second.
        self.box, self.velocity = box, np.zeros(2)
        #: Where the pixels went on from there. That is right when it turns or blurs, and wrong when it is hidden.
        self.drift = box
        self.likeness = 1.0
        #: The share of its last frames in which nothing around it moved as it did.
        self._alone = 0.0
        self.lost_frames, self.lost_s = 0, 0.0
        self._found_box, self._age_s, self._unlike_s, self._after_cut = box, 0.0, 0.0, False
        self._offset_xy = np.zeros(2)
        #: The frame that it was found in, until a search needs its look and that of its setting.
        self._found_in: View | None = view

    @property
    def is_alive(self) -> bool:
        reach_s = _UNSURE_REACH_S if self.evidence else _UNSCORED_REACH_S
        if self.evidence < _SURE and (self._age_s > reach_s or self._after_cut):
            return False
        return self._unlike_s <= _REACH_S and (self.is_shown or self.lost_s <= _SEARCH_S)

    @property
    def is_shown(self) -> bool:
        return not self._after_cut and (self.lost_s <= _HOLD_S + 1e-3 or self.lost_frames <= _HOLD_FRAMES)

    def covers(self) -> np.ndarray:
        """The one or two boxes to cover."""
        doubt = (_MARGIN + _DOUBT_PER_S * min(self.lost_s, _HOLD_S)) * bool(self.lost_frames)
        boxes = np.array([self.box, self.drift] if self._has_parted else [self.box])
        if self._age_s:  # A small box is placed to within a pixel or two of the view, whatever its size.
            boxes[:, 2:] += 2 * (_MARGIN + doubt) * np.maximum(boxes[:, 2:], _LEAST_SIDE * self._pixel)
        return boxes

    def inherit(self, older: "Track[Thing]", step: Step, share: float) -> None:
        """Take the place of a track of the same thing, and keep this share of the way to its box."""
        # A finder's boxes jitter, so they steer gently.
        older._steer(self._found_box[:2] - step.standing[:2] - older._offset_xy, step, 0.2)
        self.velocity, self._alone, self.evidence = older.velocity, older._alone, self.evidence + older.evidence
        if share:
            self.box = self.drift = hull(self.box, self._found_box + (step.drift - self._found_box) * share)
            self._offset_xy = self._found_box[:2] - self.box[:2]

    def cut(self) -> None:
        """In another scene it counts only if it looks the same."""
        self._after_cut, self.velocity = True, np.zeros(2)

    def advance(self, view: View, step: Step) -> None:
        """Look for it in the next frame."""
        if self._found_in:
            self._look, self._setting = Look(self._found_in, self.box), Look(self._found_in, self.box * _SETTING)
            self._found_in = None
        was_shown, was_seen = self.is_shown, not self.lost_frames
        elapsed_s, self.box, self.drift = step.elapsed_s, step.standing.copy(), step.drift
        self.box[:2] += self.velocity * elapsed_s if self._alone > 0.5 else step.company_xy
        self._age_s, self._unlike_s = self._age_s + elapsed_s, self._unlike_s + elapsed_s
        match = self._search(view, _NEAR if was_seen else _FAR, lenient=was_shown)
        self.likeness = match.likeness
        if match.likeness < (_SAME if self._after_cut else _ALIKE if was_seen else _AGAIN):
            self.lost_frames, self.lost_s = self.lost_frames + 1, self.lost_s + elapsed_s
            self.velocity = (self.box[:2] - step.standing[:2]) / elapsed_s
            return
        if was_seen:
            self._steer(match.box[:2] - step.standing[:2], step, 0.4)
        # A poor match may be a neighbour, so where the pixels went stays covered too, unless that is far off.
        if match.likeness >= _SAME or math.dist(match.box[:2], self.drift[:2]) > 2 * match.box[2:].max():
            self.drift = match.box
        self.box = match.box
        self.lost_frames, self.lost_s, self._after_cut = 0, 0.0, False
        if match.likeness >= _SAME:
            self._unlike_s = 0.0

    def _steer(self, shift_xy: np.ndarray, step: Step, gain: float) -> None:
        self.velocity = self.velocity + gain * (shift_xy / step.elapsed_s - self.velocity)
        own_xy = self.velocity * step.elapsed_s
        is_alone = math.dist(own_xy, step.company_xy) > 0.6 * math.hypot(*own_xy) + 0.5 * self._pixel
        self._alone += 0.3 * (is_alone - self._alone)

    @property
    def _has_parted(self) -> bool:
        (x, y, width, height), (drift_x, drift_y) = self.box.tolist(), self.drift[:2].tolist()
        return bool(abs(drift_x - x) > 0.08 * width or abs(drift_y - y) > 0.08 * height)

    def _search(self, view: View, reach: int, *, lenient: bool) -> Match:
        x, y, width, height = self.box.tolist()
        if not (-width < 2 * x < 2 * view.size[0] + width and -height < 2 * y < 2 * view.size[1] + height):
            return Match(0.0, self.box)
        look = self._look
        best = look.near(view, self.box, reach)
        if not lenient and best.likeness < _SAME:  # After so long, anything may look a little like it.
            best = Match(0.0, self.box)
        if lenient and best.likeness < _SAME and self._has_parted:
            best = max(best, look.near(view, self.drift, _NEAR), key=lambda match: match.likeness)
        if _ALIKE <= best.likeness < _SAME:
            best = look.resized(view, best)
        if lenient and best.likeness < _SAME and (half := look.half_near(view, self.box, 3)).likeness >= _SAME:
            return Match(_AGAIN, half.box)
        if best.likeness < _AGAIN and self.lost_frames % 2 and not self._after_cut:
            # Its setting can be told from much farther off, and vouches for a poorer match.
            setting = self._setting.near(view, self.box * _SETTING, _FARTHEST)
            if setting.likeness >= _VOUCHED and (setting := self._setting.resized(view, setting)).likeness >= _ALIKE:
                there = look.near(view, setting.box / _SETTING, 2)
                return Match(max(there.likeness, _AGAIN), there.box) if there.likeness >= _VOUCHED else best
        return best
