"""Measure the shipped INT8 ranges on every twelfth training photo."""

from pathlib import Path

import typer

from export.standard.backbones import read_rows, write_graph
from gpa_edge.bundle import ranges_name
from gpa_edge.export.calibrate import measure_ranges, save_ranges
from gpa_edge.export.recipe import FINE_SCENE, STANDARD
from gpa_edge.images.decode import read_frames
from gpa_edge.storage import SHIPPED


def main(privacy: Path, work: Path) -> None:
    """PRIVACY holds train.csv and its photos. WORK is a scratch folder."""
    rows = read_rows(privacy / "train.csv")[::12]
    for name, part in (("detector", STANDARD.detector), ("scene", FINE_SCENE)):
        frames = (next(read_frames(row["path"])).rgb for row in rows)
        ranges = measure_ranges(write_graph(name, part, work), part.geometry, frames)
        save_ranges(ranges, SHIPPED / ranges_name(name))


if __name__ == "__main__":
    typer.run(main)
