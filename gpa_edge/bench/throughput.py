"""Photos a second from files to verdicts, start-up time and peak memory, measured in a fresh process."""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from PIL import Image

from gpa_edge.advisor import Advisor
from gpa_edge.bench.latency import setting
from gpa_edge.engines.base import Pipeline
from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.images.decode import read_frames
from gpa_edge.images.samples import synthetic_frames
from gpa_edge.plots import drawing
from gpa_edge.runtime import Runtime
from gpa_edge.storage import PACKAGE

#: Each other step of the sweep takes this share of the photos.
_SWEEP_SHARE = 0.25


def measure_throughput(
    runtime: Runtime,
    photos: Sequence[str],
    runs: int | None = None,
    *,
    verdict_only: bool = False,
    weights: Path | None = None,
) -> dict[str, Any]:
    """Time `runs` photos, by default each once. With no photos, seeded 1280x720 JPEGs are used."""
    if verdict_only:
        runtime.require_real_weights()
    for bulk in (False, True):  # Compile now, so that the timed process starts from a warm cache.
        runtime.pipeline(bulk=bulk)
    figures = setting(runtime) | {"verdict_only": verdict_only, "source": "files" if photos else "synthetic"}
    runtime.close()
    with tempfile.TemporaryDirectory() as folder:
        runs = runs or len(photos) or 64
        paths = [str(Path(photo).absolute()) for photo in photos] or _synthetic_files(Path(folder))
        options = {"verdict_only": verdict_only, "weights": weights and str(weights.expanduser().absolute())}
        job = [str(runtime.bundle.path), runtime.engine.name, runtime.precision, options, paths, runs, time.time()]
        command = [sys.executable, "-m", __name__]
        done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, cwd=PACKAGE.parent)
    if done.returncode:
        raise GpaError(f"The timed process failed: {''.join(done.stderr.splitlines()[-1:]) or done.returncode}")
    return figures | dict(json.loads(done.stdout))


def plot(figures: dict[str, Any], path: Path) -> None:
    steps = figures["sweep"]
    with drawing(path, "{model}, {engine} {precision}, {hardware}".format(**figures)) as axes:
        axes.bar_label(axes.bar([str(s["batch"]) for s in steps], [s["images_per_s"] for s in steps]), fmt="%.1f")
        axes.set(xlabel="Photos in flight", ylabel="Photos a second")
        axes.margins(y=0.12)


def _synthetic_files(folder: Path) -> list[str]:
    for number, frame in enumerate(synthetic_frames(8)):
        Image.fromarray(frame).save(folder / f"{number}.jpg", quality=90)
    return [str(path) for path in folder.iterdir()]


def _judge(runtime: Runtime, options: dict[str, Any]) -> Callable[[Pipeline, str], bool]:
    """The job for one photo, which says whether it could be read. `options` are `Advisor`'s."""
    if not runtime.bundle.manifest.random_weights:
        advisor = Advisor(runtime, **options)
        return lambda pipeline, path: advisor.judge(pipeline, path).label != "error"

    def run_alone(pipeline: Pipeline, path: str) -> bool:
        try:
            return sum(bool(pipeline.run(frame.rgb)) for frame in read_frames(path, runtime.bundle.min_side)) > 0
        except UnreadableError:
            return False

    return run_alone


def _measure(
    model: str, engine: str, precision: str, options: dict[str, Any], paths: list[str], runs: int, started: float
) -> dict[str, Any]:
    runtime = Runtime.open(model, engine=engine, precision=precision)
    judge, process, peak = _judge(runtime, options), psutil.Process(), 0
    judge(runtime.pipeline(), paths[0])
    start_up_s, lanes = time.time() - started, runtime.pipeline(bulk=True).lanes

    def step(batch: int) -> dict[str, Any]:
        nonlocal peak
        job = partial(judge, runtime.pipeline(bulk=batch > 1))
        count, read = runs if batch == lanes else max(round(runs * _SWEEP_SHARE), batch), 0
        with ThreadPoolExecutor(batch) as pool:
            list(pool.map(job, paths[:1] * batch))
            start = time.perf_counter()
            for was_read in pool.map(job, itertools.islice(itertools.cycle(paths), count)):
                read, peak = read + was_read, max(peak, process.memory_info().rss)
        rate = round(read / (time.perf_counter() - start), 2)
        return {"batch": batch, "photos": read, "failed": count - read, "images_per_s": rate}

    sweep = {batch: step(batch) for batch in sorted({lanes, *(1 << n for n in range(lanes.bit_length() + 1))})}
    sizes = {"start_up_s": round(start_up_s, 2), "peak_memory_mb": round(peak / 1e6)}
    return sweep[lanes] | sizes | {"sweep": list(sweep.values())}


if __name__ == "__main__":
    print(json.dumps(_measure(*json.load(sys.stdin))))
