"""What a video's copy keeps, and what it must not."""

import errno
import json
import os
import pty
import signal
import struct
import subprocess
import sys

import numpy as np
import pytest

from gpa_edge import terminal
from gpa_edge.redaction import Redactor, redactor, videos
from tests.media import ffmpeg
from tests.streaming.scenes import wait_for

CORNER = "0,0,25%,50%"
TONE = "-f", "lavfi", "-i", "sine=440:d=1:r=48000"
DEEP = "-c:v", "libx265", "-x265-params", "log-level=none", "-pix_fmt", "yuv420p10le"
HLG = "-vf", "setparams=color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc"


def pattern(size="160x96", seconds=1):
    return "-f", "lavfi", "-i", f"testsrc=s={size}:r=12:d={seconds},gblur=sigma=2,format=gbrp,lutrgb=g=val/2+90"


def probe(path, *options):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format", "-show_chapters", *options]
    return json.loads(subprocess.run([*command, path], capture_output=True, check=True).stdout)


def picture_of(path):
    return probe(path, "-select_streams", "v:0")["streams"][0]


def raw(path, *options):
    return subprocess.run(["ffmpeg", "-v", "error", "-i", path, *options, "-"], capture_output=True, check=True).stdout


def shown(path):
    """frames x height x width x 3, as a player shows them."""
    stream = picture_of(path)
    turned = any(abs(side.get("rotation", 0)) == 90 for side in stream.get("side_data_list", []))
    shape = (stream["width"], stream["height"]) if turned else (stream["height"], stream["width"])
    options = "-map", "0:v:0", "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24"
    return np.frombuffer(raw(path, *options), np.uint8).reshape(-1, *shape, 3).astype(float)


def times(path, streams="v:0"):
    frames = probe(path, "-select_streams", streams, "-show_entries", "frame=best_effort_timestamp_time")["frames"]
    return [float(frame["best_effort_timestamp_time"]) for frame in frames if "best_effort_timestamp_time" in frame]


def copied(path, **options):
    (result,) = Redactor("none", **{"hide": [CORNER]} | options).redact_files(path, path.parent / "out")
    assert result.error is None
    return path.parent / result.output


def assert_only_the_corner_changed(original, copy):
    before, after = shown(original), shown(copy)
    rows, columns = before.shape[1] // 2, before.shape[2] // 4
    assert after.shape == before.shape
    assert after[:, : rows - 3, : columns - 3].mean() < 3 and before[:, :rows, :columns].mean() > 40
    assert np.abs(after - before)[:, :, columns + 4 :].mean() < (5 if before.shape[1] % 2 else 2.5)


@pytest.mark.parametrize(
    ("name", "size", "options", "copy_name", "pixels"),
    [
        ("a.mp4", "160x96", ("-pix_fmt", "yuv420p"), "a.mp4", "yuv420p"),
        ("tall.mp4", "1920x1080", ("-pix_fmt", "yuv420p", "-frames:v", "2"), "tall.mp4", "yuv420p"),
        ("odd.mp4", "161x97", ("-pix_fmt", "yuv444p"), "odd.mp4", "yuv444p"),
        ("odd.avi", "161x97", ("-c:v", "mpeg4", "-q:v", "1", "-bf", "2"), "odd.avi.mp4", "yuv444p"),
        ("odd.webm", "161x97", ("-c:v", "libvpx-vp9", "-pix_fmt", "yuv420p"), "odd.webm", "yuv420p"),
        ("phone.MOV", "160x96", (*DEEP, *HLG), "phone.MOV", "yuv420p10le"),
        ("full.mov", "160x96", ("-c:v", "mjpeg", "-q:v", "1", "-pix_fmt", "yuvj422p"), "full.mov", "yuvj422p"),
        ("screen.mkv", "160x96", ("-c:v", "ffv1", "-pix_fmt", "bgr0"), "screen.mkv", "yuv444p"),
        ("camcorder.ts", "160x96", ("-pix_fmt", "yuv420p"), "camcorder.ts.mp4", "yuv420p"),
        ("caf\udce9: 100%d.mp4", "160x96", ("-pix_fmt", "yuv420p"), "caf\udce9: 100%d.mp4", "yuv420p"),
    ],
)
def test_a_silent_clip_keeps_its_size_depth_and_colours(tmp_path, name, size, options, copy_name, pixels):
    ffmpeg(*pattern(size), *options, tmp_path / name)
    copy = copied(tmp_path / name)
    assert copy.name == copy_name
    original = (tmp_path / name).rename(tmp_path / "original")
    copy = copy.rename(tmp_path / "copy")
    assert picture_of(copy)["pix_fmt"] == pixels
    assert_only_the_corner_changed(original, copy)
    for tag in ("color_transfer", "color_primaries"):
        assert picture_of(copy).get(tag) == picture_of(original).get(tag)


def test_ten_bits_are_not_rounded_to_eight(tmp_path):
    ramp = "nullsrc=s=256x64:d=0.2,format=yuv420p10le,geq=lum=400+X/16:cb=512:cr=512"
    ffmpeg("-f", "lavfi", "-i", ramp, "-c:v", "ffv1", tmp_path / "a.mkv")
    values = np.frombuffer(raw(copied(tmp_path / "a.mkv"), "-frames:v", "1", "-f", "rawvideo"), "<u2")
    assert len(np.unique(values[60 * 256 : 61 * 256])) > 10  # Eight bits would leave five.


@pytest.mark.parametrize("turn", [(90, 0), (-90, 0), (180, 0), (0, 1), (90, 1)])
def test_rotation_is_kept_and_zones_are_in_the_upright_picture(tmp_path, turn):
    import av

    ffmpeg(*pattern(), "-pix_fmt", "yuv420p", tmp_path / "flat.mp4")
    with av.open(tmp_path / "flat.mp4") as flat, av.open(tmp_path / "a.mp4", "w") as turned:
        stream = turned.add_stream("libx264", 12, width=160, height=96)
        stream.set_display_rotation(turn[0], hflip=bool(turn[1]))
        turned.mux([packet for frame in [*flat.decode(video=0), None] for packet in stream.encode(frame)])
    copy = copied(tmp_path / "a.mp4")
    assert picture_of(copy)["side_data_list"] == picture_of(tmp_path / "a.mp4")["side_data_list"]
    assert_only_the_corner_changed(tmp_path / "a.mp4", copy)
    with (tmp_path / "a.mp4").open("rb") as file, videos.Movie(file) as movie:
        assert np.abs(next(movie.frames()).rgb() - shown(tmp_path / "a.mp4")[0]).mean() < 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm"])
def test_uneven_times_and_sound_as_the_first_stream_are_kept(tmp_path, name):
    uneven = (
        "-vf",
        "settb=1/1000,setpts=N*N*7+N*20,setsar=4/3",
        "-fps_mode",
        "passthrough",
        "-enc_time_base:v",
        "1:1000",
    )
    ffmpeg(*TONE, *pattern(), "-map", "0", "-map", "1", *uneven, "-pix_fmt", "yuv420p", original := tmp_path / name)
    copy = copied(original)
    assert len(set(np.diff(times(original)).round(3))) > 8
    assert times(copy) == pytest.approx(times(original), abs=1e-3)
    assert times(copy, "a") == pytest.approx(times(original, "a"), abs=2e-3)
    assert raw(copy, "-f", "s16le") == raw(original, "-f", "s16le")
    assert sorted(stream["codec_type"] for stream in probe(copy)["streams"]) == ["audio", "video"]
    assert picture_of(copy)["sample_aspect_ratio"] == picture_of(original)["sample_aspect_ratio"] != "1:1"


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.avi", "pcm_u8"), ("b.avi", "pcm_s16le"), ("a.wmv", "wmav2"), ("a.ts", "aac"), ("a.mpg", "mp2")],
)
def test_the_sound_of_other_containers_is_carried_over(tmp_path, name, codec):
    ffmpeg(*pattern(), *TONE, "-r", 25, "-ac", 2, "-c:a", codec, tmp_path / name)
    copy = copied(tmp_path / name)
    sound = np.frombuffer(raw(copy, "-ac", "1", "-ar", "48000", "-f", "s16le"), "<i2")
    assert np.abs(np.fft.rfft(sound, 48000)).argmax() == 440 and len(sound) == pytest.approx(48000, abs=5000)
    offsets = [times(path, "a")[0] - times(path)[0] for path in (tmp_path / name, copy)]
    assert offsets[1] == pytest.approx(offsets[0], abs=0.05)


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
def test_places_captions_chapters_data_and_covers_are_dropped(tmp_path, name):
    (tmp_path / "s.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nSECRET\n")
    (tmp_path / "m.txt").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=SECRET\n")
    ffmpeg(*pattern("320x200"), "-frames:v", 1, tmp_path / "cover.png")
    inputs = *pattern(), *TONE, "-i", tmp_path / "s.srt", "-i", tmp_path / "m.txt", "-i", tmp_path / "cover.png"
    tags = "-metadata", "location=+48.8577+002.2950/", "-metadata:s", "handler_name=SECRET"
    tags += "-metadata", "title=SECRET caf\udce9"  # In Latin-1, as older programs write it.
    note = "-bsf:v:0", "h264_metadata=sei_user_data=086f3693-b7b3-4f2c-9653-21492feee5b8+SECRET"
    extras = (
        "-map",
        "4",
        "-c:v:1",
        "png",
        "-disposition:v:1",
        "attached_pic",
        "-c:s",
        "mov_text",
        "-timecode",
        "1:0:0:0",
    )
    if name == "a.mkv":
        extras = "-attach", tmp_path / "cover.png", "-metadata:s:t", "mimetype=image/png"
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-map", 2, *tags, *note, *extras, original := tmp_path / name)
    copy = copied(original)
    assert len(probe(original)["streams"]) > 3 and original.read_bytes().count(b"SECRET") > 3
    assert [stream["codec_type"] for stream in probe(copy)["streams"]] == ["video", "audio"]
    assert picture_of(copy)["width"] == 160 and not probe(copy)["chapters"]
    assert not any(word in copy.read_bytes() for word in (b"SECRET", b"PNG", b"48.85", b"loci", b"\xa9xyz"))


def test_sound_that_a_trim_hid_is_not_passed_on(tmp_path):
    ffmpeg(*pattern(seconds=3), *TONE, "-af", "apad=whole_dur=3", tmp_path / "whole.mp4")
    ffmpeg("-ss", 1.4, "-i", tmp_path / "whole.mp4", "-c", "copy", original := tmp_path / "a.mp4")
    command = "ffmpeg", "-v", "error", "-ignore_editlist", "1", "-i"
    hidden = [subprocess.check_output([*command, path, "-f", "s16le", "-"]) for path in (original, copied(original))]
    assert [bool(np.frombuffer(sound, "<i2").max() > 100) for sound in hidden] == [True, False]
    assert len(shown(tmp_path / "out" / "a.mp4")) == len(shown(original))


def test_joined_recordings_play_from_zero_with_no_jump(tmp_path):
    ffmpeg(*pattern(), *TONE, "-c:v", "libx264", "-output_ts_offset", 5000, tmp_path / "half.ts")
    (tmp_path / "a.ts").write_bytes((tmp_path / "half.ts").read_bytes() * 2)
    copy = copied(tmp_path / "a.ts")
    assert times(copy) == pytest.approx(np.arange(24) / 12, abs=0.05)
    assert times(copy, "a")[-1] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("codec", [(), DEEP])
def test_a_screen_recording_that_ends_on_a_still_keeps_its_length(tmp_path, codec):
    sparse = "-vf", "select='lt(n,10)+eq(n,30)+eq(n,47)'", "-fps_mode", "vfr", *codec, "-bf", 0
    ffmpeg(*pattern(seconds=4), *sparse, original := tmp_path / "a.mp4")
    assert float(picture_of(copied(original))["duration"]) == pytest.approx(4, abs=0.01)


def test_a_margin_that_the_file_hides_is_cut_off(tmp_path):
    ffmpeg(*pattern(), "-pix_fmt", "yuv420p", whole := tmp_path / "whole.mov")
    data = bytearray(whole.read_bytes())
    box = struct.pack(">I4s8i", 40, b"clap", 120, 1, 64, 1, 8, 1, -4, 1)
    place = data.rindex(b"avcC") - 4
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.rindex(name, 0, place) - 4
        data[start : start + 4] = struct.pack(">I", struct.unpack_from(">I", data, start)[0] + len(box))
    (tmp_path / "a.mov").write_bytes(data[:place] + box + data[place:])
    assert np.abs(shown(copied(tmp_path / "a.mov", hide=[])) - shown(whole)[:, 12:76, 28:148]).mean() < 2.5


def test_a_full_cache_fails_the_video_alone(tmp_path, faces, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ffmpeg(*pattern(), tmp_path / "a.mp4")
    ffmpeg(*pattern(), "-frames:v", 1, tmp_path / "b.png")
    monkeypatch.setattr(videos.Stack, "push", full)
    video, photo = faces.redact_files(tmp_path, tmp_path / "out")
    assert "No space left" in video.error and photo.output


@pytest.mark.parametrize("style", ["blur", "pixelate"])
def test_coarse_styles_and_polygons_work_on_planes(tmp_path, style):
    ffmpeg(*pattern(), *DEEP, original := tmp_path / "a.mp4")
    before, after = shown(original), shown(copied(original, style=style, hide=["1,1,121,1,1,95"]))
    assert after[:, 5:30, 5:60].std((1, 2)).max() < 0.5 * before[:, 5:30, 5:60].std((1, 2)).max()
    assert after[:, 5:30, 5:60].mean() > 40 and np.abs(after - before)[:, 60:, 70:].mean() < 2.5


def test_bad_videos_fail_alone_and_take_their_earlier_copies_with_them(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    ffmpeg(*pattern(), "-movflags", "+faststart", folder / "cut.mp4")
    whole = (folder / "cut.mp4").read_bytes()
    (folder / "good.mp4").write_bytes(whole)
    assert cli("redact", "in", "--out", "out", "--kinds", "none").returncode == 0
    (folder / "cut.mp4").write_bytes(whole[:-300])
    (folder / "holed.mp4").write_bytes(whole[:-600] + b"\xff" * 600)
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    ffmpeg(*TONE, folder / "sound.mp4")
    done = cli("redact", "in", "--out", "out", "--kinds", "none", "--format", "jsonl")
    errors = [json.loads(line).get("error", "none")[:20] for line in done.stdout.splitlines()]
    assert errors == ["the file is cut shor", "none", "the video is damaged", *["the file holds no vi"] * 2]
    assert done.returncode == 1 and [path.name for path in (tmp_path / "out").iterdir()] == ["good.mp4"]


def test_without_the_extra_the_record_names_it(tmp_path, monkeypatch):
    ffmpeg(*pattern(), tmp_path / "a.mp4")
    monkeypatch.setattr(redactor, "installed", lambda _: False)
    (result,) = Redactor("none").redact_files(tmp_path / "a.mp4", tmp_path / "out")
    assert ".[video]" in result.error and result.output is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_shows_its_progress_and_leaves_no_copy(tmp_path, number):
    ffmpeg(*pattern("640x360"), "-preset", "ultrafast", tmp_path / "short.mp4")
    ffmpeg("-stream_loop", 500, "-i", tmp_path / "short.mp4", "-c", "copy", tmp_path / "a.mp4")
    command = [
        sys.executable,
        "-m",
        "gpa_edge",
        "redact",
        tmp_path / "a.mp4",
        "--out",
        tmp_path / "out",
        "--kinds=none",
    ]
    reader, writer = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    # A shell starts its background jobs deaf to Ctrl-C, and their children would be too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stderr=writer, env=environment)
    signal.signal(signal.SIGINT, before)
    os.close(writer)
    try:
        wait_for(lambda: b"Writing a.mp4" in os.read(reader, 1 << 16) and any(tmp_path.glob("out/*")))
        process.send_signal(number)
        process.wait(60)
    finally:
        process.kill()
        os.close(reader)
    left = [path.suffix for path in (tmp_path / "out").iterdir()]
    assert process.returncode and left == [".partial"] * (number == signal.SIGKILL)


def test_with_no_terminal_the_time_left_is_logged(tmp_path, monkeypatch, caplog):
    ffmpeg(*pattern(), tmp_path / "a.mp4")
    monkeypatch.setattr(terminal, "_LOG_EVERY_S", 0)
    with caplog.at_level("INFO", "gpa_edge"):
        copied(tmp_path / "a.mp4")
    assert "Writing a.mp4: 12 of 12, 0:00:00 left." in caplog.messages


def test_masks_of_each_frame_are_saved_edited_and_applied(cli, tmp_path):
    pytest.importorskip("pycocotools", reason="needs the redact extra")
    ffmpeg(*pattern(), tmp_path / "a.mp4")
    options = "--kinds", "none", "--hide", CORNER, "--save-masks", "m.json", "--report", "r.html"
    assert cli("redact", "a.mp4", "--out", "first", *options).returncode == 0
    saved = json.loads((tmp_path / "m.json").read_text())
    saved["annotations"].append({"image_id": saved["images"][7]["id"], "category_id": 1, "bbox": [100, 60, 40, 30]})
    (tmp_path / "m.json").write_text(json.dumps(saved))
    assert cli("redact", "a.mp4", "--out", "second", "--masks", "m.json").returncode == 0
    frames = shown(tmp_path / "second" / "a.mp4")
    assert np.flatnonzero(frames[:, 64:86, 104:136].mean((1, 2, 3)) < 5).tolist() == [7]
    assert frames[:, :44, :36].mean() < 3 and (tmp_path / "r.html").read_text().count("<img") == 2
