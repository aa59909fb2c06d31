"""One thing that was found, from that frame on: seen, lost for a moment, or gone."""

from typing import Generic, TypeVar

import numpy as np

from gpa_edge.tracking.boxes import hull
from gpa_edge.tracking.looks import Look, Match
from gpa_edge.tracking.views import View

Thing = TypeVar("Thing")

#: From this likeness it is the very picture that was found, and from the second it is still seen.
_SAME, _ALIKE = 0.9, 0.75
#: A thing is followed for this long after it was last the same.
_REACH_S = 10.0
#: Each frame is another chance of a false find, and in time they would fill the picture. So until the scores of a
#: thing's finds add up to this, it is followed only for so long after the last, and with no score for less.
_SURE, _UNSURE_REACH_S, _UNSCORED_REACH_S = 0.4, 3.0, 0.3
#: A lost thing stays covered for this long, and at least these frames. It is looked for until the last.
_HOLD_S, _HOLD_FRAMES, _SEARCH_S = 1.0, 2, 5.0
#: How far from where it should be a thing is looked for, in samples: while it is seen, and once it is lost.
_NEAR, _FAR = 5, 10
#: A box grows on each side by this share of itself, and by the second for each second that it has been lost.
_MARGIN, _DOUBT_PER_S = 0.05, 0.15
_LEAST_SIDE = 30


class Track(Generic[Thing]):
    def __init__(self, thing: Thing, box: np.ndarray, view: View, score: float) -> None:
        self.thing, self.evidence, self._pixel = thing, score, view.pixel
        #: Where it was last seen, moved on by the camera and by its own `velocity`, in pixels a second.
        self.box, self.velocity = box, np.zeros(2)
        #: Where the pixels went on from there. That is right when it turns or blurs, and wrong when it is hidden.
        self.drift = box
        self.likeness = 1.0
        self.lost_frames, self.lost_s = 0, 0.0
        self._found_box, self._age_s, self._unlike_s, self._after_cut = box, 0.0, 0.0, False
        #: The frame that it was found in, until a search needs its look.
        self._look: Look | View = view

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

    def inherit(self, older: "Track[Thing]", box: np.ndarray, share: float) -> None:
        """Take the place of a track of the same thing, and keep this share of the way to its box."""
        self.velocity, self.evidence = older.velocity, self.evidence + older.evidence
        if share:
            self.box = self.drift = hull(self.box, self._found_box + (box - self._found_box) * share)

    def cut(self) -> None:
        """In another scene it counts only if it looks the same."""
        self._after_cut, self.velocity = True, np.zeros(2)

    def advance(self, view: View, elapsed_s: float, standing: np.ndarray, drift: np.ndarray) -> None:
        """Look for it in the next frame. It is at `standing` if it stood still, and its pixels went to `drift`."""
        look = self._look = Look(self._look, self.box) if isinstance(self._look, View) else self._look
        was_shown, was_seen = self.is_shown, not self.lost_frames
        self.box, self.drift = standing + np.append(self.velocity * elapsed_s, (0, 0)), drift
        self._age_s, self._unlike_s = self._age_s + elapsed_s, self._unlike_s + elapsed_s
        match = self._search(look, view, _NEAR if was_seen else _FAR, lenient=was_shown)
        self.likeness = match.likeness
        if match.likeness < (_ALIKE if was_shown else _SAME):
            self.lost_frames, self.lost_s = self.lost_frames + 1, self.lost_s + elapsed_s
            return
        if was_seen:
            self.steer(match.box[:2] - standing[:2], elapsed_s)
        self.box = self.drift = match.box
        self.lost_frames, self.lost_s, self._after_cut = 0, 0.0, False
        if match.likeness >= _SAME:
            self._unlike_s = 0.0

    def steer(self, own_shift_xy: np.ndarray, elapsed_s: float) -> None:
        self.velocity = 0.6 * self.velocity + 0.4 * own_shift_xy / elapsed_s

    @property
    def _has_parted(self) -> bool:
        (x, y, width, height), (drift_x, drift_y) = self.box.tolist(), self.drift[:2].tolist()
        return bool(abs(drift_x - x) > 0.08 * width or abs(drift_y - y) > 0.08 * height)

    def _search(self, look: Look, view: View, reach: int, *, lenient: bool) -> Match:
        x, y, width, height = self.box.tolist()
        if not (-width < 2 * x < 2 * view.size[0] + width and -height < 2 * y < 2 * view.size[1] + height):
            return Match(0.0, self.box)
        best = look.near(view, self.box, reach)
        if lenient and best.likeness < _SAME and self._has_parted:
            best = max(best, look.near(view, self.drift, _NEAR), key=lambda match: match.likeness)
        if _ALIKE <= best.likeness < _SAME:
            best = look.resized(view, best)
        if lenient and best.likeness < _SAME and (half := look.half_near(view, self.box, 3)).likeness >= _SAME:
            return Match(max(best.likeness, _ALIKE), half.box)
        return best
