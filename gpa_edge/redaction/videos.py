"""Write the redacted copy of one video file. This needs the video extra."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import repeat
from pathlib import Path

from gpa_edge.errors import UnreadableError
from gpa_edge.movies.copying import Plane, container_for, write_copy
from gpa_edge.movies.reading import Movie, MovieFrame
from gpa_edge.redaction.finder import Finder
from gpa_edge.redaction.footage import Stack, follow_back, search
from gpa_edge.redaction.outputs import Outputs
from gpa_edge.redaction.painters import Style, paint_plane
from gpa_edge.redaction.regions import Region
from gpa_edge.terminal import log, progress


@dataclass
class VideoJob:
    """`adjust` makes what is covered in a frame from what was found or followed there."""

    finder: Finder | None
    adjust: Callable[[MovieFrame, list[Region]], list[Region]]
    style: Style
    every_frame: bool
    #: These are filled in by `run`. Each region is there once, as it was first found.
    first_found: list[Region] = field(default_factory=list)
    frames: int = 0
    size: tuple[int, int] = (0, 0)

    def run(self, path: str, outputs: Outputs) -> Path:
        """Raises `UnreadableError`."""
        with ExitStack() as stack:
            file, name = stack.enter_context(Path(path).open("rb")), Path(path).name
            followed: Iterator[list[Region]] = repeat([])
            total = None
            if self.finder and self.finder.kinds:
                searched, regions = (stack.enter_context(closing(Stack())) for _ in range(2))
                with Movie(file) as movie, progress(f"Searching {name}", movie.declared_frames, logged=True) as advance:
                    self.first_found = search(
                        movie.frames(), self.finder, searched, advance, every_frame=self.every_frame
                    )
                with progress(f"Following {name} backwards", total := len(searched), logged=True) as advance:
                    follow_back(searched, regions, advance)
                followed = regions.drain()
            movie = stack.enter_context(Movie(file))
            if len(movie.videos) > 1:
                log.warning(
                    "%s holds %s pictures side by side. Its copy has only the largest.", path, len(movie.videos)
                )
            self.size, form = movie.size, container_for(movie, name)
            advance = stack.enter_context(progress(f"Writing {name}", total or movie.declared_frames, logged=True))

            def cover(frame: MovieFrame, planes: Sequence[Plane]) -> None:
                if (found := next(followed, None)) is None:
                    raise UnreadableError("the file changed while it was being read")
                self._cover(frame, planes, found)
                advance(1)

            return outputs.write_with(path, form, lambda partial: write_copy(movie, partial, form, cover))

    def _cover(self, frame: MovieFrame, planes: Sequence[Plane], found: list[Region]) -> None:
        regions = self.adjust(frame, found)
        for plane in planes:
            paint_plane(plane.values, self.size, regions, self.style, plane.black)
        if not frame.index:
            self.first_found += [replace(region, frame=0, mask=None) for region in regions if region.kind == "zone"]
        self.frames += 1
