"""Regions are covered in every frame that shows them, and nowhere else for long."""

from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from PIL import Image

from bench import moving
from gpa_edge.redaction import Redactor, Region
from gpa_edge.redaction.following import Follower
from gpa_edge.redaction.regions import union
from gpa_edge.tracking.novelty import key_frames
from gpa_edge.tracking.views import View
from tests.media import write_video
from tests.printed import black_share, printed

SIZE = 480, 270
FACE = 175, 70, 275, 185  # In the astronaut's photo.


@pytest.fixture
def astronaut(samples):
    return moving.Photo(samples["astronaut"], np.array([FACE], float))


class FindsOnce:
    """A finder that sees a shot's true box in one frame of the clip, and is blind in the rest."""

    kinds, seeks_text = ("face",), False

    def __init__(self, frame, box):
        self.frame, grown = frame, 0.1 * np.tile(box[2:] - box[:2], 2) * (-1, -1, 1, 1)
        self.region = Region("face", tuple((box + grown).clip(0).astype(int).tolist()), 0.9)

    def shared(self, _):
        return nullcontext()

    def find_in_video(self, rgb, text):
        return [self.region] * bool(np.abs(rgb.astype(int) - self.frame).mean() < 1.5)


def redacted(redactor, shots, folder):
    (result,) = redactor.redact_files(moving.write_clip(folder / "a.mp4", shots), folder / "out")
    return result, moving.measure(shots, moving.black_in(result.output, shots[0].size))


@pytest.mark.parametrize("seed", range(6))
def test_one_find_covers_every_frame_of_its_shot_and_none_of_the_others(astronaut, samples, tmp_path, seed):
    others = [moving.Photo(samples[name], np.array([[0.0, 0, 9, 9]])) for name in ("coffee", "rocket")]
    shots = [
        moving.Shot(others[0], SIZE, 8, 20),
        moving.Shot(astronaut, SIZE, 60, seed),
        moving.Shot(others[1], SIZE, 8, 22),
    ]
    frames = list(moving.read_clip(moving.write_clip(tmp_path / "a.mp4", shots)))
    in_sight = moving.measure(shots[1:2], [np.zeros(SIZE[::-1], bool)] * 60)[0].in_sight[:, 0]
    sharpness = [cv2.Laplacian(frame, cv2.CV_32F).std() for frame in frames[8:68]]
    index = int(np.argmax((in_sight > in_sight.max() - 0.02) * sharpness))
    redactor = Redactor("none")
    redactor.finder = FindsOnce(frames[8 + index], shots[1].boxes(index)[0])
    result, (before, cover, after) = redacted(redactor, shots, tmp_path)
    assert [region.frame for region in result.regions] == [8 + index]
    assert not cover.exposed.any() and cover.area < 0.2
    assert before.area == after.area == 0


def scene(samples, name, left=0):
    return np.roll(np.asarray(Image.open(samples[name]).convert("RGB").resize((512, 512))), left, 1)


def followed(frames, region, fps=10):
    follower = Follower()
    steps = (follower.step(View.of(rgb, n / fps), [] if n else [region]) for n, rgb in enumerate(frames))
    return [union(regions, (512, 512)) for regions in steps][1:]


def test_a_flash_is_not_a_cut_and_what_looks_the_same_is_followed_with_no_limit(samples):
    frames = [scene(samples, "astronaut", n) for n in range(40)]
    frames[5], frames[9] = cv2.convertScaleAbs(frames[5], alpha=0.6, beta=120), np.full_like(frames[9], 255)
    masks = followed(frames, Region("face", FACE, 0.9), fps=1)
    assert all(mask[70:185, 175 + n : 275 + n].all() for n, mask in enumerate(masks, 1) if n != 9)


def test_what_has_gone_is_covered_for_a_second_and_again_when_it_returns(samples):
    there = scene(samples, "astronaut")
    gone = there.copy()
    gone[50:200, 150:300] = 128
    masks = followed([there] + [gone] * 25 + [there], Region("face", FACE, 0.9))
    assert [bool(mask.any()) for mask in masks] == [True] * 10 + [False] * 15 + [True]


def test_one_faint_find_does_not_stay_for_ever(samples):
    masks = followed([scene(samples, "astronaut")] * 10, Region("face", FACE, 0.2), fps=2)
    assert [bool(mask.any()) for mask in masks] == [True] * 6 + [False] * 3


def test_finding_a_part_does_not_uncover_the_rest(samples):
    follower, rgb = Follower(), scene(samples, "astronaut")
    for n, right in enumerate([275, 220, 220, 220]):
        found = [Region("plate", (175, 70, right, 185), 0.9)]
        assert union(found + follower.step(View.of(rgb, n / 30), found), rgb.shape)[70:185, 175:275].all()


def test_a_mask_is_carried_in_its_own_shape(samples):
    half = np.tri(115, 100, dtype=bool)
    (mask,) = followed([scene(samples, "astronaut", n) for n in (0, 6)], Region("person", FACE, 0.9, half))
    assert mask[70:185, 181:281][half].all() and not mask[70:90, 260:281].any()


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (3000, 8)])
def test_frames_of_any_shape_are_followed(size):
    rgb, follower = np.random.default_rng(0).integers(0, 255, (size[1], size[0], 3), np.uint8), Follower()
    follower.step(View.of(rgb, 0), [Region("face", (0, 0, 1, 1), 0.9)])
    assert union(follower.step(View.of(rgb, 0.1), []), rgb.shape)[0, 0]


def chosen(greys):
    seen = [(View(grey, grey.shape[::-1], n / 30), grey) for n, grey in enumerate(greys)]
    return [n for n, (_, is_key) in enumerate(key_frames(seen, lambda frame: frame)) if is_key]


def test_frames_are_left_out_only_where_they_show_nothing_new(samples):
    wide = np.asarray(Image.open(samples["coffee"]).convert("L"))
    greys = [wide[:, 3 * n : 3 * n + 448].copy() for n in range(40)]
    assert chosen(greys) == [0, 15, 30, 39]
    cv2.putText(greys[22], "555 0134", (40, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255)
    assert chosen(greys) == [0, 15, 22, 30, 39]
    assert chosen(greys[:1]) == [0] and chosen([]) == []


def test_an_address_that_shows_for_one_frame_is_hidden(tmp_path):
    pytest.importorskip("phonenumbers", reason="needs the redact extra")
    plain, (private, (box,)) = printed("Good morning")[0], printed("maria@example.com")
    write_video(tmp_path / "a.mp4", [plain] * 4 + [private] + [plain] * 4, fps=30)
    (result,) = Redactor("email").redact_files(tmp_path / "a.mp4", tmp_path / "out")
    assert [(region.kind, region.frame) for region in result.regions] == [("email", 4)]
    assert black_share(Image.fromarray(list(moving.read_clip(result.output))[4]), box) > 0.95


def test_real_faces_never_show_though_the_finder_alone_misses_them(faces, data, tmp_path):
    photos = [photo for photo in moving.labelled_photos(data / "faces") if len(photo.boxes_xyxy) < 6][:3]
    shots = [moving.Shot(photo, (640, 360), 30, seed) for seed, photo in enumerate(photos)]
    _, covers = redacted(faces, shots, tmp_path)
    alone = moving.measure(shots, (union(faces.regions(x), x.shape) for x in moving.read_clip(tmp_path / "a.mp4")))
    assert sum((own.exposed & own.found).sum() for own in alone) > 10
    assert not any((cover.exposed & own.found).any() for cover, own in zip(covers, alone, strict=True))


def test_a_real_plate_never_shows(data, tmp_path):
    shots = [moving.Shot(moving.labelled_photos(data / "plates")[2], (640, 360), 24, 0)]
    _, (cover,) = redacted(Redactor("plate"), shots, tmp_path)
    assert cover.found.all() and not cover.exposed.any() and cover.area < 0.4
