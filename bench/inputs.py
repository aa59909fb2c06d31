"""Time each interface on each kind of input, and print the times as JSON.

    python -m bench.inputs PHOTO HEIC VIDEO

The JPEGs and the screenshot are made from PHOTO, with grain so that they are as large as a phone's. The clip is ten
seconds of VIDEO at 1080p and 30 frames a second.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import typer
from PIL import Image

from bench.redact import run
from gpa_edge import Advisor
from gpa_edge.images.decode import read_frames

_CLIP_FRAMES = 300


def make_inputs(photo: Path, heic: Path, video: Path, folder: Path) -> dict[str, Path]:
    source, random = Image.open(photo).convert("RGB"), np.random.default_rng(0)
    inputs = {}
    for name, size in {"thumbnail": (160, 120), "12 megapixels": (4032, 3024), "48 megapixels": (8064, 6048)}.items():
        grainy = np.asarray(source.resize(size, Image.Resampling.BICUBIC)) + random.integers(
            -7, 8, (*size[::-1], 1), np.int16
        )
        inputs[name] = folder / f"{name}.jpg"
        Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(inputs[name], quality=92)
    screen = Image.new("RGBA", (2880, 1800), "white")
    screen.paste(source.resize((1400, 1000)), (100, 100))
    inputs |= {"screenshot": folder / "screen.png", "HEIC": heic, "video": folder / "clip.mp4"}
    screen.save(inputs["screenshot"])
    clip = "-vf", "scale=1920:1080,fps=30", "-frames:v", str(_CLIP_FRAMES), "-preset", "veryfast", inputs["video"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *clip], check=True)
    return inputs


def median_ms(job: Any, *arguments: object) -> int:
    times_s = []
    for _ in range(4):
        start = time.perf_counter()
        job(*arguments)
        times_s.append(time.perf_counter() - start)
    return round(statistics.median(times_s[1:]) * 1e3)


def main(photo: Path, heic: Path, video: Path) -> None:
    """Print the times as JSON."""
    program, results = (sys.executable, "-m", "gpa_edge"), {}
    with tempfile.TemporaryDirectory() as folder, Advisor() as full, Advisor(full.runtime, verdict_only=True) as quick:
        for name, path in make_inputs(photo, heic, video, Path(folder)).items():
            redact = *program, "redact", path, "--out", f"{folder}/out", "--kinds", "face"
            if name != "video":
                run(redact)  # The first run on a size compiles YuNet for it.
            results[name] = {
                "megabytes": round(path.stat().st_size / 1e6, 2),
                "decode_ms": median_ms(lambda file: list(read_frames(file, full.runtime.bundle.min_side)), path),
                "python_ms": median_ms(full.classify, path),
                "python_verdict_only_ms": median_ms(quick.classify, path),
                "classify_s": round(run([*program, "classify", path])[0], 1),
                "redact_faces_s": round(run(redact)[0], 1),
            }
        for options in (), ("--verdict-only",), ("--verdict-only", "--kinds", "face", "--output", f"{folder}/s.mp4"):
            seconds, _ = run([*program, "stream", path, *options])
            results["video"][" ".join(["stream", *options[:3], "frames_per_s"])] = round(_CLIP_FRAMES / seconds, 1)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    typer.run(main)
