"""`gpa-edge bench`."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from gpa_edge.cli import options
from gpa_edge.images.discover import find_photos
from gpa_edge.plots import check_destination
from gpa_edge.terminal import log, printable, progress

app = typer.Typer(help="Time this machine.", no_args_is_help=True)


@app.command()
def latency(
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="Timed frames, after a warm-up.")] = 100,
    form: options.TableOrJson = "table",
    random_weights: options.RandomWeights = False,
    model: options.Model = "standard",
    engine: options.Engine = "auto",
    precision: options.Precision = "auto",
    weights: options.Weights = None,
) -> None:
    """Time one 1280x720 frame at a time, from memory to the verdict."""
    from gpa_edge.bench.latency import measure_latency
    from gpa_edge.runtime import Runtime

    runtime = Runtime.open(model, engine=engine, precision=precision, weights=weights, random_weights=random_weights)
    with closing(runtime):
        if runtime.engine.name == "tensorrt":
            from gpa_edge.bench.gpu import measure_with_peers

            figures = measure_with_peers(runtime, runs)
        else:
            figures = measure_latency(runtime, runs)
    if form == "json":
        print(json.dumps(figures))
        return
    _print_setting(figures)
    print(f"\n{runs} frames of {figures['frame']}: {figures['images_per_s']:.1f} a second")
    for rank in ("p50", "p95", "p99"):
        print(f"  {rank:10}{figures[f'{rank}_ms']:9.2f} ms")
    print("\nMedian of each stage")
    for stage, spent_ms in figures["stages_ms"].items():
        print(f"  {stage:10}{spent_ms:9.2f} ms")
    for name, peer in figures.get("peers", {}).items():
        print(f"\n{name}:", peer.get("skipped") or f"p50 {peer['p50_ms']:.2f} ms, {peer['speed_up']:.1f}x as long")


@app.command()
def throughput(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Photos. The default is seeded JPEGs.")] = None,
    runs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Timed photos. The default is all.")] = None,
    form: options.TableOrJson = "table",
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the batch sweep here.")] = None,
    verdict_only: options.VerdictOnly = False,
    random_weights: options.RandomWeights = False,
    model: options.Model = "standard",
    engine: options.Engine = "auto",
    precision: options.Precision = "auto",
    weights: options.Weights = None,
) -> None:
    """Time a folder from files to verdicts, with start-up time, peak memory and a batch sweep."""
    from gpa_edge.bench import throughput as timing
    from gpa_edge.runtime import Runtime

    photos = find_photos(folder).paths if folder else []
    if plot:
        check_destination(plot)
    runtime = Runtime.open(model, engine=engine, precision=precision, weights=weights, random_weights=random_weights)
    with progress("Timing", None):
        figures = timing.measure_throughput(runtime, photos, runs, verdict_only=verdict_only, weights=weights)
    if form == "json":
        print(json.dumps(figures))
    else:
        _print_setting(figures)
        print(f"\n{figures['photos']} photos: {figures['images_per_s']:.1f} a second")
        print(f"First verdict after {figures['start_up_s']:.2f} s; peak memory {figures['peak_memory_mb']} MB")
        print("\nin flight  photos a second")
        for step in figures["sweep"]:
            print(f"{step['batch']:9}  {step['images_per_s']:15.1f}")
    if plot:
        timing.plot(figures, plot)
    if figures["failed"]:
        log.info("%d photos could not be read, and are not counted.", figures["failed"])
        raise typer.Exit(1)


def _print_setting(figures: dict[str, Any]) -> None:
    print(f"model     {printable(figures['model'])}{' (random weights)' * figures['random_weights']}")
    print(f"engine    {figures['engine']} {figures['engine_version']}, {figures['precision']}")
    print("hardware ", ", ".join([figures["hardware"], f"{figures['cores']} CPU cores", *figures["vector_features"]]))
