"""Draw the README's picture: `classify` and `redact`, with their defaults, on drawn photos that hold no one's data."""

import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from faker import Faker
from matplotlib.figure import Figure
from PIL import Image

from export.specimens import surfaces
from export.specimens.cards import chip
from export.specimens.photos import Photos
from export.specimens.sheet import WHITE, Sheet, Studio
from gpa_edge import Advisor, Redactor

_SIZE = 900, 600
_COLOURS = {"private": "#c62828", "public": "#2e7d32"}


def sheets(studio: Studio) -> Iterator[Sheet]:
    card = studio.sheet(63, (28, 60, 130), "card", "wide")
    card.text(8, 6, "Example Bank", 7, bold=True)
    chip(studio, card, 10, 22)
    card.text(8, 37, "4111 1111 1111 1111", 7.5, fit=84)
    card.text(8, 49, "VALID THRU 12/30", 4)
    yield card
    note = studio.sheet(68, (250, 240, 170), "paper", "wide")
    note.text(8, 6, "Bicycle for sale", 9, bold=True)
    note.text(8, 21, "Three gears, new tyres", 6)
    note.text(8, 37, "(202) 555-0134\nbike@example.com", 7)
    yield note
    sign = studio.sheet(50, (20, 110, 60), "board", "sans")
    sign.text(50, 6, "FOOTPATH", 15, bold=True, align=0.5)
    sign.polygon((22, 32, 62, 32, 62, 26, 80, 36, 62, 46, 62, 40, 22, 40), WHITE)
    yield sign


def on_a_table(sheet: Sheet, studio: Studio) -> Image.Image:
    photo = Image.fromarray(np.asarray(cv2.convertScaleAbs(surfaces.table(studio, _SIZE))))
    lying = sheet.image.convert("RGBA").rotate(studio.rng.uniform(-7, 7), Image.Resampling.BICUBIC, expand=True)
    photo.paste(lying, ((photo.width - lying.width) // 2, (photo.height - lying.height) // 2), lying)
    return photo


def main(out: Path = Path("docs/example.jpg")) -> None:
    studio = Studio(random.Random(4), Faker(), Photos((), (), None, _SIZE[0]), 620)
    figure = Figure((9, 4.3), dpi=120, layout="constrained")
    advisor, redactor, grid = Advisor(), Redactor(), figure.subplots(2, 3)
    for sheet, (above, below) in zip(sheets(studio), grid.T, strict=True):
        result = advisor.classify(photo := on_a_table(sheet, studio))
        above.set_title(f"{result.label} {result.p_private:.2f}", color=_COLOURS[result.label], weight="bold")
        for axes, image in ((above, photo), (below, redactor.redact(photo))):
            axes.imshow(image)
            axes.set(xticks=[], yticks=[])
    for axes, command in zip(grid[:, 0], ("classify", "redact"), strict=True):
        axes.set_ylabel(command, family="monospace", size=13)
    figure.savefig(out, pil_kwargs={"quality": 85})


if __name__ == "__main__":
    main()
