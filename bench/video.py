"""Redact video with gpa-edge and with deface, and print speed, exposed frames and memory as JSON.

    python -m bench.video DATA --deface peer/bin/deface

`bench.redact` says how to install deface. Each tool runs as a whole process, and is judged by the pixels that it
wrote. The clips are made from every second labelled photo: the tracker was tuned on the others.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from bench import moving
from bench.redact import ours, run
from gpa_edge.engines import processor
from gpa_edge.redaction import Finder
from gpa_edge.redaction.regions import union

#: Boxes are also counted from this many pixels high. A smaller face can hardly be recognised.
_LARGE = 24


def shots_of(folder: Path, count: int, size: tuple[int, int], frames: int) -> list[moving.Shot]:
    photos = moving.labelled_photos(folder)[1::2][:count]
    return [moving.Shot(photo, size, frames, seed) for seed, photo in enumerate(photos, 1000)]


def exposure(
    shots: Sequence[moving.Shot], covers: Sequence[moving.Cover], finds: Sequence[moving.Cover]
) -> dict[str, Any]:
    """Each count is of boxes times frames. `finds` says which boxes were found at least once."""
    exposed, found = np.hstack([cover.exposed for cover in covers]), np.hstack([cover.found for cover in finds])
    large = np.hstack(
        [np.mean([np.diff(s.boxes(i)[:, 1::2])[:, 0] for i in range(s.frames)], 0) >= _LARGE for s in shots]
    )
    return {
        "exposed": int(exposed.sum()),
        "found": int(found.sum()),
        "exposed_though_found": int(exposed[:, found].sum()),
        f"of_those_from_{_LARGE}_pixels": int(exposed[:, found & large].sum()),
        "area": round(float(np.mean([cover.area for cover in covers])), 3),
    }


def measure(work: Path, kind: str, shots: Sequence[moving.Shot], deface: Path | None = None) -> dict[str, Any]:
    """Against the finder alone on every frame, which also shows whether leaving frames out loses anything."""
    clip, size = moving.write_clip(work / f"{kind}.mp4", shots), shots[0].size
    finder, frames = Finder(kind), sum(shot.frames for shot in shots)
    alone = moving.measure(shots, (union(finder.find_in_video(rgb), rgb.shape) for rgb in moving.read_clip(clip)))
    result: dict[str, Any] = {"size": size, "frames": frames, "boxes": sum(len(cover.found) for cover in alone)}
    result["boxes_in_sight_times_frames"] = sum(int((cover.in_sight >= moving.IN_SIGHT).sum()) for cover in alone)
    result["finder alone"] = exposure(shots, alone, alone)
    tools = {"gpa-edge": (ours(clip, "--kinds", kind), work / f"{clip.name}-out" / clip.name)}
    if deface:
        options = "--replacewith", "solid", "--backend", "onnxrt", "--output", work / "deface.mp4"
        tools["deface"] = [deface, clip, *options], work / "deface.mp4"
    for tool, (command, copy) in tools.items():
        seconds, peak_mb = run(command)
        covers = moving.measure(shots, moving.black_in(copy, size))
        result[tool] = {"frames_per_s": round(frames / seconds, 2), "peak_mb": round(peak_mb)}
        result[tool] |= exposure(shots, covers, alone if tool == "gpa-edge" else covers)
    return result


def memory(work: Path, source: Path) -> dict[str, Any]:
    result = {}
    for minutes in (1, 10):
        clip = work / f"{minutes}.mp4"
        looped = "-stream_loop", "-1", "-i", source, "-t", str(60 * minutes), "-c", "copy"
        subprocess.run(["ffmpeg", "-v", "error", *looped, clip], check=True)
        seconds, peak_mb = run(ours(clip, "--kinds", "face"))
        result[f"{minutes}_minutes"] = {"seconds": round(seconds), "peak_mb": round(peak_mb)}
    return result


def main(
    data: Annotated[Path, typer.Argument(help="A folder with faces/, plates/ and video/.")],
    deface: Annotated[Path | None, typer.Option(help="deface's program. The default is the one on PATH.")] = None,
) -> None:
    """Print the comparison as JSON."""
    if not (program := shutil.which(deface or "deface")):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        work, result = Path(name), {"device": processor.name(), "cores": processor.cores()}
        result["faces"] = measure(work, "face", shots_of(data / "faces", 8, (1920, 1080), 30), Path(program))
        result["plates"] = measure(work, "plate", shots_of(data / "plates", 8, (768, 432), 30))
        result["memory"] = memory(work, data / "video" / "one-by-one-person-detection.mp4")
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    typer.run(main)
