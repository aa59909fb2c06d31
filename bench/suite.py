"""Time gpa-edge and its peers on the CPU, in turns, against the baseline."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import numpy as np
import psutil
import typer
from PIL import Image

from bench import baseline
from bench.arithmetic import gigaops, peak_gigaops_per_s
from bench.plain_pytorch import plain_pipeline
from gpa_edge import Advisor, find_photos
from gpa_edge.bench.latency import percentiles, setting
from gpa_edge.bundle import BACKBONES
from gpa_edge.evaluation.agreement import compare, outputs_for
from gpa_edge.images.samples import synthetic_frames
from gpa_edge.plots import drawing
from gpa_edge.runtime import Runtime

BASELINE = "baseline: stock ONNX Runtime fp32"
RESULTS = Path(__file__).parent / "results"
#: Long enough for the last runtime's threads to stop spinning, so that no row pays for another.
_SETTLE_S = 0.3
#: On how many photos each row of a model is compared with OpenVINO in FP32.
_COMPARED_PHOTOS = {"paper": 8, "standard": 60}


@dataclass(frozen=True)
class Row:
    name: str
    #: Each is timed on its own, and the row's time is their sum.
    parts: list[Callable[[], object]]
    gigaops: float
    precision: str
    #: How closely it follows FP32.
    agreement: dict[str, float]


def raw_error(tried: Sequence[Callable[[], Any]], reference: Sequence[Callable[[], Any]]) -> dict[str, float]:
    """The distance between two runtimes' ResNet-50 outputs, as a share of the reference's length."""
    scene, true_scene = tried[-1]()[0], reference[-1]()[0]
    return {"scene_error": float(np.linalg.norm(scene - true_scene) / np.linalg.norm(true_scene))}


def rows(photos: Sequence[str]) -> Iterator[Row]:
    frame, paper_gigaops = synthetic_frames()[0], sum(gigaops(path) for path, _ in baseline.files())
    stock_onnxruntime, stock_openvino = baseline.stock_onnxruntime(), baseline.stock_openvino()
    yield Row(BASELINE, stock_onnxruntime, paper_gigaops, "fp32", {})
    yield Row("stock OpenVINO", stock_openvino, paper_gigaops, "fp32", raw_error(stock_openvino, stock_onnxruntime))
    yield Row("plain PyTorch pipeline", [partial(plain_pipeline(), Image.fromarray(frame))], paper_gigaops, "fp32", {})
    for model, compared in _COMPARED_PHOTOS.items():
        reference = None
        for engine, precision in product(("openvino", "onnxruntime"), ("fp32", "int8")):
            opening = partial(Runtime.open, model, engine=engine, precision=precision, random_weights=model == "paper")
            with closing(opening()) as runtime:
                outputs = outputs_for(runtime, photos[:: max(len(photos) // compared, 1)][:compared])
            reference, runtime = reference or outputs, opening()
            agreement = asdict(compare(outputs, reference, runtime.bundle.manifest.threshold))
            if model == "paper":  # Seeded weights give no labels that mean anything.
                agreement = {name: agreement[name] for name in ("photos", "scene_error")}
            work = sum(gigaops(runtime.bundle.graph(name).path) for name in BACKBONES)
            run = runtime.pipeline().run if model == "paper" else Advisor(runtime).classify
            yield Row(f"{model}, {engine} {precision}", [partial(run, frame)], work, precision, agreement)


def take_turn(row: Row, runs: int) -> list[float]:
    totals_ms = [0.0] * runs
    for part in row.parts:
        time.sleep(_SETTLE_S)
        part()
        for run in range(runs):
            start = time.perf_counter()
            part()
            totals_ms[run] += (time.perf_counter() - start) * 1e3
    return totals_ms


def latency(table: list[Row], rounds: int) -> dict[str, Any]:
    times_ms: dict[str, list[float]] = defaultdict(list)
    for row in table * rounds:
        times_ms[row.name] += take_turn(row, 4)
    peaks = {precision: peak_gigaops_per_s(precision) for precision in ("fp32", "int8")}
    found: dict[str, dict[str, Any]] = {row.name: percentiles(times_ms[row.name]) for row in table}
    for row in table:
        p50_ms = found[row.name]["p50_ms"]
        found[row.name] |= {
            "times_baseline": round(found[BASELINE]["p50_ms"] / p50_ms, 2),
            "gigaops": round(row.gigaops, 1),
            "share_of_limit": round(row.gigaops / peaks[row.precision] * 1e3 / p50_ms, 2),
            "against_fp32": {name: round(value, 5) for name, value in row.agreement.items()},
        }
    return {"peak_gigaops_per_s": {name: round(rate) for name, rate in peaks.items()}, "rows": found}


def process(*arguments: object) -> tuple[float, float, str]:
    """One `gpa-edge` command: its seconds from start to exit, its peak memory in MB, and its output."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        child = psutil.Popen(
            [sys.executable, "-m", "gpa_edge", *map(str, arguments)], stdout=output, stderr=subprocess.DEVNULL
        )
        while True:
            try:
                if child.wait(0.1):
                    raise subprocess.CalledProcessError(child.returncode, child.args)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, child.memory_info().rss)
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, peak / 1e6, output.read()


def whole_processes(photos: Path, reference: Row) -> dict[str, Any]:
    """Each command over the folder, with the baseline timed just before and after it."""
    paths, found, labels = find_photos(photos).paths, {}, []
    process("classify", photos, "--verdict-only")  # Compiles the text networks that these photos need.
    for name, options in (("standard", []), ("standard --verdict-only", ["--verdict-only"])):
        baseline_ms = take_turn(reference, 5)
        seconds, peak_mb, output = process("classify", photos, "--format", "jsonl", *options)
        baseline_ms += take_turn(reference, 5)
        records = [json.loads(line) for line in output.splitlines()]
        labels.append([record["label"] for record in records])
        found[name] = {
            "images_per_s": round(len(paths) / seconds, 2),
            "times_baseline": round(statistics.median(baseline_ms) / 1e3 * len(paths) / seconds, 2),
            "peak_memory_mb": round(peak_mb),
            "detector_skipped": sum("detector_skipped" in record for record in records),
            "labels_changed": sum(a != b for a, b in zip(labels[0], labels[-1], strict=True)),
        }
    return {"photos": len(paths), "rows": found}


def paper_on_files(photos: Path, reference: Row) -> dict[str, Any]:
    """Seeded weights give no verdicts, so `bench throughput` times the paper's model."""

    def rate(folder: Path, runs: int) -> float:
        options = "--model", "paper", "--random-weights", "--format", "json", "--runs", runs
        return float(json.loads(process("bench", "throughput", folder, *options)[2])["images_per_s"])

    small, baseline_ms = rate(photos, 60), statistics.median(take_turn(reference, 8))
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(find_photos(photos).paths[:8]):
            Image.open(path).resize((4032, 3024), Image.Resampling.BICUBIC).save(f"{folder}/{number}.jpg", quality=92)
        large, plain, start = rate(Path(folder), 40), plain_pipeline(), time.perf_counter()
        scores = [plain(Image.open(path)) for path in find_photos(folder)]
        plain_rate = len(scores) / (time.perf_counter() - start)
    return {
        "images_per_s": small,
        "times_baseline": round(small * baseline_ms / 1e3, 2),
        "12_megapixel_images_per_s": large,
        "12_megapixel_times_plain_pytorch": round(large / plain_rate, 2),
    }


def start_up(photo: str) -> dict[str, float]:
    def seconds(*arguments: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "gpa_edge", *arguments], capture_output=True, check=True)
        return time.perf_counter() - start

    commands = {"help_s": ["--help"], "classify_one_photo_s": ["classify", photo]}
    return {name: round(statistics.median(seconds(*words) for _ in range(7)), 3) for name, words in commands.items()}


def cold_export() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, GPA_EDGE_HOME=f"{folder}/cache"):
        seconds, peak_mb, _ = process("export", "--model", "paper", "--random-weights", "--out", f"{folder}/paper")
    return {"seconds": round(seconds, 1), "peak_memory_mb": round(peak_mb)}


def plot(results: dict[str, Any], path: Path) -> None:
    found = results["latency"]["rows"]
    with drawing(path, "One 1280x720 frame, {hardware}, {cores} cores".format(**results), (8, 4.4)) as axes:
        colours = [{"paper": "C0", "standard": "C2"}.get(name.partition(",")[0], "grey") for name in found]
        bars = axes.barh(list(found), [row["p50_ms"] for row in found.values()], color=colours)
        axes.bar_label(bars, [f" {row['p50_ms']:.0f} ms, {row['times_baseline']:.1f}x" for row in found.values()])
        axes.set(xlabel="Median latency in ms (standard runs other networks than the rest)")
        axes.invert_yaxis()
        axes.margins(x=0.22)


def main(
    photos: Annotated[Path, typer.Argument(help="A folder of photos that nothing was tuned on.")],
    rounds: Annotated[int, typer.Option(help="Turns for each latency row.")] = 4,
    out: Annotated[Path, typer.Option(help="The folder for cpu.json and latency.png.")] = RESULTS,
) -> None:
    table = list(rows(find_photos(photos).paths))
    results = setting(Runtime.open()) | {"latency": latency(table, rounds)}
    results["versions"] = {name: version(name) for name in ("openvino", "onnxruntime", "torch", "pillow", "numpy")}
    results["start_up"] = start_up(find_photos(photos).paths[0])
    results["whole_process"] = whole_processes(photos, table[0])
    results["paper_on_files"] = paper_on_files(photos, table[0])
    results["paper_export"] = cold_export()
    plot(results, out / "latency.png")
    (out / "cpu.json").write_text(json.dumps(results, indent=1) + "\n")
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    typer.run(main)
