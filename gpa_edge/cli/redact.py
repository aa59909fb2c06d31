"""`gpa-edge redact`."""

import json
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gpa_edge.cli import options
from gpa_edge.errors import GpaError
from gpa_edge.terminal import log, printable, progress

if TYPE_CHECKING:
    from gpa_edge.redaction.outputs import Outputs

Kinds = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B",
        help="What to hide: face, person, plate, text, personal_text, documents, one kind of those two, or a trained "
        "kind. default is face,plate,personal_text,documents. none only covers zones and drops metadata.",
    ),
]
Trained = Annotated[Path | None, typer.Option(metavar="DIR", help="Kinds that `gpa-edge train --kind` made.")]
_ZONE = "left,top,right,bottom or a polygon's x,y,x,y,..., in pixels or with %. May be repeated."
Hide = Annotated[list[str] | None, typer.Option(metavar="ZONE", help=f"Always cover {_ZONE}")]
Keep = Annotated[list[str] | None, typer.Option(metavar="ZONE", help="Leave this zone clear.")]
Style = Literal["black", "blur", "pixelate"]


def redact(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Photos, videos, or folders to search.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the copies go.")],
    kinds: Kinds = None,
    style: Annotated[Style, typer.Option(help="How to cover.")] = "black",
    scale: Annotated[float, typer.Option(metavar="S", help="Cover S times the area of each region.")] = 1.0,
    threshold: Annotated[
        float | None, typer.Option(help="Hide regions from this score up. The default is each kind's own.")
    ] = None,
    hide: Hide = None,
    keep: Keep = None,
    save_masks: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Save the masks, as COCO.")] = None,
    masks: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Cover these masks. Searches only if --kinds is given.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Show before and after.")] = None,
    every_frame: Annotated[
        bool, typer.Option("--every-frame", help="Seek plates and text even in frames that show nothing new.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace other files than earlier copies.")] = False,
    form: Annotated[Literal["table", "jsonl"], typer.Option("--format", help="How to print the records.")] = "table",
    trained: Trained = None,
    model: options.Model = "standard",
    engine: options.Engine = "auto",
    precision: options.Precision = "auto",
    weights: options.Weights = None,
) -> None:
    """Write copies of photos and videos with their private parts hidden and no metadata."""
    from gpa_edge.redaction import Redactor, coco_file
    from gpa_edge.redaction.outputs import Outputs
    from gpa_edge.redaction.report import Report, describe

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that half a copy is deleted.
    outputs = Outputs(paths, out, overwrite=overwrite)
    _check_side_files(outputs, save_masks, report, overwrite=overwrite)
    redactor = Redactor(
        ",".join(kinds) if kinds else None,
        style=style,
        scale=scale,
        hide=hide or (),
        keep=keep or (),
        masks=masks,
        every_frame=every_frame,
        threshold=threshold,
        trained=trained,
        model=model,
        engine=engine,
        precision=precision,
        weights=weights,
    )
    if redactor.finder:
        log.info("Searching on %s (%s).", redactor.finder.engine.name, redactor.finder.engine.device)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    saved: list[coco_file.Annotated] = []
    page, failed, total = Report(), 0, len(outputs.names)
    results = redactor.redact_lazily(outputs, keep_masks=save_masks is not None)
    with progress("Redacting", total) as advance, closing(results):
        for result in results:
            outcome = f"-> {result.output}  {describe(result)}" if result.output else f"FAILED  {result.error}"
            print(json.dumps(result.record()) if form == "jsonl" else printable(f"{result.path} {outcome}"), flush=True)
            failed += result.output is None
            saved += result.masks
            if report:
                page.add(result)
            advance(1)
    if save_masks:
        coco_file.write_coco(save_masks, saved)
    if report:
        page.write(report)
    log.info("%s of %s written to %s. Look before you post: finders miss things.", total - failed, total, out)
    raise typer.Exit(1 if failed else 0)


def _check_side_files(outputs: "Outputs", masks: Path | None, report: Path | None, *, overwrite: bool) -> None:
    from gpa_edge.extras import require

    for option, path, suffixes in (("--save-masks", masks, (".json",)), ("--report", report, (".html", ".htm"))):
        if path and (path.suffix.lower() not in suffixes or path.is_dir() or outputs.is_original(path)):
            raise GpaError(f"{option} {path} must be a file of its own that ends in {suffixes[0]}.")
    if masks:
        require("--save-masks", "pycocotools")
        if masks.exists() and not overwrite:
            raise GpaError(f"{masks} exists, and may hold your edits. Give another name, or pass --overwrite.")
    if report and outputs.out.resolve() in report.resolve().parents:
        raise GpaError("The report shows the originals, so it must not go among the copies. Put it outside --out.")
