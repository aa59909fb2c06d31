"""Draw the README's picture: `classify` and `redact`, with their defaults, on generated photos."""

from pathlib import Path

from matplotlib.figure import Figure
from PIL import ImageOps

from export.specimens import generate
from gpa_edge import Advisor, Redactor

_KINDS = "credit_card", "ticket", "chat", "sign"
_COLOURS = {"private": "#c62828", "public": "#2e7d32"}


def main(out: Path = Path("docs/example.jpg")) -> None:
    specimens = generate(200, seed=7, held_out=False, backgrounds=(), portraits=(), long_side=800)
    landscape = (specimen for specimen in specimens if specimen.image.width > specimen.image.height)
    photos = {}
    while len(photos) < len(_KINDS):
        if (specimen := next(landscape)).kind in _KINDS:
            photos.setdefault(specimen.kind, ImageOps.fit(specimen.image, (800, 600)))
    figure = Figure((11, 4.9), dpi=120, layout="constrained")
    advisor, redactor, grid = Advisor(), Redactor(), figure.subplots(2, len(_KINDS))
    for kind, (above, below) in zip(_KINDS, grid.T, strict=True):
        result = advisor.classify(photos[kind])
        above.set_title(f"{result.label} {result.p_private:.2f}", color=_COLOURS[result.label], weight="bold")
        for axes, image in ((above, photos[kind]), (below, redactor.redact(photos[kind]))):
            axes.imshow(image)
            axes.set(xticks=[], yticks=[])
    for axes, command in zip(grid[:, 0], ("classify", "redact"), strict=True):
        axes.set_ylabel(command, family="monospace", size=13)
    figure.savefig(out, pil_kwargs={"quality": 85})


if __name__ == "__main__":
    main()
