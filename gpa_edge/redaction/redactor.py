"""The Python interface: photos and videos in, copies that can be posted out."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.extras import installed, require
from gpa_edge.images.decode import Source, is_video
from gpa_edge.parallel import in_order
from gpa_edge.redaction.backbones import Location
from gpa_edge.redaction.coco_file import Annotated, annotated_page, read_coco
from gpa_edge.redaction.encode import to_image
from gpa_edge.redaction.finder import WORKERS, Finder
from gpa_edge.redaction.outputs import Outputs
from gpa_edge.redaction.painters import Style, check_style, paint
from gpa_edge.redaction.pictures import Page, read_pages
from gpa_edge.redaction.regions import Region, Shape, union
from gpa_edge.redaction.scaling import Superpixels
from gpa_edge.redaction.zones import Zone, with_zones
from gpa_edge.storage import cache_dir

#: The encoders hold all of a file's frames at once.
MAX_PIXELS_IN_FILE = 400_000_000


@dataclass(frozen=True)
class Redacted:
    """What became of one file: a copy at `output`, or an `error` and no copy."""

    path: str
    output: str | None = None
    #: For a video, each region once, as it was first found.
    regions: tuple[Region, ...] = ()
    error: str | None = None
    #: The width and height of each page of the copy, by its `Region.frame`.
    sizes: dict[int | None, tuple[int, int]] = field(default_factory=dict)
    #: All that was covered in each frame, as run lengths, if `keep_masks` asked for it.
    masks: tuple[Annotated, ...] = field(default=(), repr=False)

    def record(self) -> dict[str, Any]:
        """As JSON types, as `--format jsonl` prints it."""
        if self.error:
            return {"path": self.path, "output": None, "error": self.error}
        return {"path": self.path, "output": self.output, "regions": [region.record() for region in self.regions]}


class Redactor:
    """Hides `kinds` in photos and videos. Any thread may use it.

    `scale` multiplies the area of what is found. `hide` and `keep` are zones that are always covered, or left clear.
    `masks` is a COCO file whose regions are covered; nothing is then searched for unless `kinds` is given too.
    `every_frame` seeks plates and text in each frame of a video, even one that shows nothing new.
    The remaining options are `Finder`'s. A set-up fault raises `GpaError` here, before anything is written.
    """

    def __init__(
        self,
        kinds: str | Iterable[str] | None = None,
        *,
        style: Style = "black",
        scale: float = 1.0,
        hide: Iterable[str | Sequence[float]] = (),
        keep: Iterable[str | Sequence[float]] = (),
        masks: Location | None = None,
        every_frame: bool = False,
        **options: Any,
    ) -> None:
        check_style(style)
        if not scale >= 0:
            raise GpaError(f"The scale is {scale}; it must be 0 or more.")
        if scale != 1:
            require("--scale", "skimage")
        self.style, self.scale, self.every_frame = style, scale, every_frame
        self._hide, self._keep = [Zone.parse(zone) for zone in hide], [Zone.parse(zone) for zone in keep]
        self._masks: dict[tuple[str, int], list[Annotated]] | None = None
        if masks is not None:
            self._masks = defaultdict(list)
            for photo in read_coco(masks):
                self._masks[photo.name, photo.frame or 0].append(photo)
        self.finder = Finder(kinds, **options) if masks is None or kinds is not None else None

    def regions(self, frame_rgb: np.ndarray) -> list[Region]:
        """What would be covered in one upright RGB frame, after scaling and zones. `paint` covers it."""
        return self.adjusted(self.finder.find(frame_rgb) if self.finder else [], frame_rgb.shape, lambda: frame_rgb)

    def adjusted(self, regions: list[Region], shape: Shape, frame_rgb: Callable[[], np.ndarray]) -> list[Region]:
        """`regions` after scaling and zones. Only scaling asks for the frame."""
        if self.scale != 1 and regions:
            superpixels = Superpixels(frame_rgb())
            regions = [part for region in regions for part in superpixels.scaled(region, self.scale)]
        return with_zones(regions, self._hide, self._keep, shape)

    def redact(self, source: Source) -> Image.Image:
        """A covered copy, in memory, of a path, a file's bytes, a Pillow image or a uint8 RGB array.

        Raises `GpaError` if it cannot be read, or has several pages: `redact_files` takes those.
        """
        if self._masks is not None:
            raise GpaError("A mask file names its photos, so it works with redact_files alone.")
        pages, _ = self._covered(source, "")
        if len(pages) > 1:
            raise GpaError(f"The picture has {len(pages)} pages or frames. Use redact_files, which keeps them all.")
        image = to_image(pages[0])
        image.info = {"icc_profile": pages[0].icc_profile} if pages[0].icc_profile else {}
        return image

    def redact_files(
        self, paths: Location | Iterable[Location], out: Location, *, overwrite: bool = False
    ) -> list[Redacted]:
        """Copy each photo and video in `paths` (files or folders) to `out`. One that fails has an `error`."""
        return list(self.redact_lazily(Outputs(paths, out, overwrite=overwrite)))

    def redact_lazily(self, outputs: Outputs, *, keep_masks: bool = False) -> Generator[Redacted, None, None]:
        """`redact_files`, giving each result in order as soon as it is there."""
        for are_videos, group in groupby(outputs.names, is_video):
            paths = list(group)
            job = partial(self._redact_file, self._video if are_videos else self._photo, outputs, keep_masks)
            with self.finder.shared(WORKERS) if self.finder and (are_videos or len(paths) > 1) else nullcontext():
                # Videos run in the caller's thread, where Ctrl-C stops them.
                yield from map(job, paths) if are_videos else in_order(job, paths, WORKERS)

    def _redact_file(self, redact: Callable[..., Redacted], outputs: Outputs, keep_masks: bool, path: str) -> Redacted:
        try:
            return redact(path, outputs, keep_masks)
        except (UnreadableError, MemoryError) as error:
            outputs.withdraw(path)
            return Redacted(path, error=str(error) or "there is not enough memory for it")

    def _photo(self, path: str, outputs: Outputs, keep_masks: bool) -> Redacted:
        pages, regions = self._covered(path, name := outputs.names[path])
        sizes = {page.index: (page.rgb.shape[1], page.rgb.shape[0]) for page in pages}
        masks = (annotated_page(name, n, size, [r for r in regions if r.frame == n]) for n, size in sizes.items())
        output = str(outputs.write(path, pages))
        return Redacted(path, output, tuple(regions), sizes=sizes, masks=tuple(masks) if keep_masks else ())

    def _video(self, path: str, outputs: Outputs, keep_masks: bool) -> Redacted:
        if not installed("av"):
            raise UnreadableError('a video needs the video extra: in the checkout, run pip install ".[video]"')
        from gpa_edge.redaction.videos import MovieFrame, VideoJob

        def adjust(frame: MovieFrame, found: list[Region]) -> list[Region]:
            shape = frame.movie.size[::-1]
            regions = self.adjusted(self._drawn(name, frame.index, shape) + found, shape, frame.rgb)
            if keep_masks:
                masks.append(annotated_page(name, frame.index, frame.movie.size, regions))
            return regions

        masks: list[Annotated] = []
        name, job = outputs.names[path], VideoJob(self.finder, adjust, self.style, self.every_frame)
        try:
            output = str(job.run(path, outputs))
        except OSError as error:
            raise UnreadableError(f"it cannot be read, or worked on in {cache_dir()}: {error.strerror}") from None
        sizes: dict[int | None, tuple[int, int]] = dict.fromkeys(range(job.frames), job.size)
        return Redacted(path, output, tuple(job.first_found), sizes=sizes, masks=tuple(masks))

    def _covered(self, source: Source, name: str) -> tuple[list[Page], list[Region]]:
        pages, regions, pixels = [], [], 0
        for page in read_pages(source):
            if (pixels := pixels + page.rgb.size // 3) > MAX_PIXELS_IN_FILE:
                raise UnreadableError(f"its frames are past the limit of {MAX_PIXELS_IN_FILE // 10**6} megapixels")
            pages.append(page)
        for page in pages:
            found = self._drawn(name, page.index or 0, page.rgb.shape)
            if finder := self.finder:
                found += [region for view in page.views() for region in finder.find(view)]
            found = self.adjusted(found, page.rgb.shape, page.rgb.view)
            paint(page.rgb, found, self.style)
            if page.alpha is not None:  # The alpha plane can hold a picture of its own.
                page.alpha[union(found, page.rgb.shape)] = 255
            regions += [replace(region, frame=page.index) for region in found]
        if not pages:
            raise UnreadableError("the file holds no picture")
        return pages, regions

    def _drawn(self, name: str, index: int, shape: Shape) -> list[Region]:
        if self._masks is None:
            return []
        if not (photos := self._masks.get((name, index))):
            which = f"frame {index} of {name}" if index else name
            raise UnreadableError(f"the mask file does not list {which}")
        return [region for photo in photos for region in photo.regions(shape)]
