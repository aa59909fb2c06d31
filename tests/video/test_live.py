"""`stream --redact`: nothing goes out that was not judged and covered."""

import json
import signal
import subprocess
from dataclasses import replace
from urllib.request import urlopen

import cv2
import numpy as np
import pytest
from PIL import Image

from bench import moving
from bench.rtsp import free_port
from gpa_edge import GpaError, Stream
from gpa_edge.redaction import LiveRedactor, Redactor
from tests.streaming.conftest import _no_proxy, camera, clip, flash, launch, webcam  # noqa: F401
from tests.streaming.scenes import DEADLINE_S, Script, flat, until, wait_for
from tests.toy import BLUE, GREEN, RED

# ruff: noqa: F811
LEFT = "0,0,50%,100%"


def halves(rgb):
    """Whether the left and the right are black."""
    return tuple(bool(part.mean() < 8) for part in (rgb[8:-8, 8:40], rgb[8:-8, -40:-8]))


def test_a_face_stays_covered_when_the_finder_loses_it(faces, toy_advisor, samples):
    sharp = np.asarray(Image.open(samples["astronaut"]))
    blurred = cv2.GaussianBlur(np.roll(sharp, 10, 1), (0, 0), 22)
    assert not faces.finder.find_in_video(blurred)
    verdicts = list(Stream(Script([sharp, sharp, blurred]), toy_advisor, cover=LiveRedactor(faces).cover))
    assert [verdict.reused for verdict in verdicts] == [False, True, False]
    assert not any(verdict.rgb[90:170, 195:255].any() for verdict in verdicts)
    assert (
        all(verdict.rgb[400:].any() and verdict.record()["regions"] for verdict in verdicts) and sharp[100, 220].any()
    )


def test_the_shutter_is_shut_while_the_verdict_is_private_or_unknown(toy_advisor):
    cover = LiveRedactor(Redactor("none"), shutter=True).cover
    verdicts = list(Stream(Script([BLUE, RED, GREEN, None, BLUE, BLUE, BLUE]), toy_advisor, hold_s=0.2, cover=cover))
    assert [v.rgb is not None and bool(v.rgb.any()) for v in verdicts] == [True, *[False] * 5, True]
    assert verdicts[2].record()["blanked"] and not verdicts[2].result.boxes


def test_a_frame_that_could_not_be_judged_or_searched_is_not_sent(toy_advisor, monkeypatch):
    (verdict,) = Stream(Script([BLUE]), toy_advisor)
    live = LiveRedactor(redactor := Redactor("none"))
    assert not live.cover(replace(verdict, result=replace(verdict.result, label="error"))).rgb.any()
    monkeypatch.setattr(redactor.finder, "find_in_video", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        next(Stream(Script([BLUE]), toy_advisor, cover=live.cover))


def test_the_preview_gets_the_covered_picture(launch, webcam):
    process = launch(webcam.url, "--preview", "0", "--kinds", "none", "--hide", LEFT)
    url = until(process.stderr, lambda line: "preview is at" in line)[-1].split()[-1]
    replies = (urlopen(f"{url}frame.jpg").read() for _ in range(DEADLINE_S))
    picture = cv2.imdecode(np.frombuffer(until(replies, bool)[-1], np.uint8), cv2.IMREAD_COLOR)
    assert halves(picture[20:300, 20:-20]) == (True, False)


@pytest.mark.parametrize("name", ["out.mp4", "new/out.mkv"])
def test_a_file_gets_every_frame_at_its_time_and_is_never_replaced(cli, toy, flash, tmp_path, name):
    options = "--model", toy.path, "--kinds", "none", "--hide", LEFT, "--shutter", "--output", name
    done = cli("stream", flash, *options, "--format", "jsonl")
    frames = [halves(rgb) for rgb in moving.read_clip(tmp_path / name)]
    assert frames == [(True, False)] * 12 + [(True, True)] * 11 + [(True, False)] * 17
    assert [n for n, line in enumerate(done.stdout.splitlines()) if "blanked" in json.loads(line)] == [*range(12, 23)]
    probe = "ffprobe", "-v", "error", "-show_entries", "packet=pts_time", "-of", "csv=p=0", tmp_path / name
    assert [float(x.strip(b",")) for x in subprocess.check_output(probe).split()] == [n / 10 for n in range(40)]
    before = (tmp_path / name).read_bytes()
    assert cli("stream", flash, *options).returncode == 2 and (tmp_path / name).read_bytes() == before


def test_an_outage_is_recorded_as_black_and_a_stopped_recording_plays(launch, webcam, tmp_path):
    process = launch(webcam.url, "--kinds", "none", "--output", tmp_path / "a.mp4")
    until(process.stdout, lambda line: "public" in line)
    webcam.rgb = None
    until(process.stdout, lambda line: "unknown" in line)
    webcam.rgb = flat(BLUE, (200, 100))
    until(process.stdout, lambda line: "public" in line)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    frames = [halves(rgb)[0] for rgb in moving.read_clip(tmp_path / "a.mp4")]
    assert not frames[0] and any(frames) and not frames[-1]


def test_a_server_gets_the_covered_picture_and_again_after_a_restart(launch, webcam, camera, flash):
    def watch():
        size = "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"
        command = "ffmpeg", "-v", "quiet", "-rtsp_transport", "tcp", "-i", camera.url.replace("camera", "safe"), *size
        seen.append(subprocess.run(command, capture_output=True, timeout=DEADLINE_S).stdout)
        return seen[-1]

    seen = []
    camera.play(flash)
    launch(webcam.url, "--kinds", "none", "--hide", LEFT, "--output", f"rtsp://127.0.0.1:{camera.port}/safe")
    for restart in (False, True):
        if restart:
            camera.play(flash)
        wait_for(watch)
        assert halves(np.frombuffer(seen[-1], np.uint8).reshape(64, 96, 3)) == (True, False)


def test_a_server_that_is_not_there_is_named_without_its_password(cli, toy, flash):
    done = cli(
        "stream", flash, "--model", toy.path, "--kinds=none", f"--output=rtsp://me:hunter2@127.0.0.1:{free_port()}/a"
    )
    assert done.returncode == 2 and "Connection refused" in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize("target", ["a.txt", "http://me:hunter2@127.0.0.1/a.mp4", "me:hunter2@127.0.0.1/a.mp4", ""])
def test_other_targets_are_refused(target):
    from gpa_edge.streaming.sink import Sink

    with pytest.raises(GpaError, match="give an rtsp") as error:
        Sink(target)
    assert "hunter2" not in str(error.value)
