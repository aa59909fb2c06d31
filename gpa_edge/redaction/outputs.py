"""Where each copy goes, and writing it there without ever replacing what is not an earlier copy."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from gpa_edge.errors import GpaError, UnreadableError
from gpa_edge.images.discover import find_photos
from gpa_edge.redaction.backbones import Location
from gpa_edge.redaction.encode import SUFFIXES, encode, format_for
from gpa_edge.redaction.pictures import Page
from gpa_edge.storage import cache_dir, key_of, replacing
from gpa_edge.terminal import log

#: Videos' formats go by FFmpeg's names.
_SUFFIXES = SUFFIXES | {"mp4": (".mp4", ".m4v"), "mov": (".mov",), "matroska": (".mkv",), "webm": (".webm",)}


class Outputs:
    """The photos and videos under `roots`, each with its name under `out`. Making one writes nothing."""

    def __init__(self, roots: Location | Iterable[Location], out: Location, *, overwrite: bool = False) -> None:
        given = [roots] if isinstance(roots, str | os.PathLike) else list(roots)
        found = find_photos(*given)
        for path, reason in found.passed_over:
            log.info("Passing over %s: %s.", path, reason)
        self.out, self._overwrite = Path(out).expanduser(), overwrite
        if self.out.exists() and not self.out.is_dir():
            raise GpaError(f"--out {out} is a file. Give a folder.")
        folders = [path if path.is_dir() else path.parent for path in map(_absolute, given)]
        base, home = os.path.commonpath(folders), self.out.resolve()
        # An output folder inside a searched one holds an earlier run's copies.
        nested = any(folder.resolve() in home.parents for folder in folders)
        paths = {_absolute(p): p for p in found if not (nested and home in _real(p).parents and _is_copy(Path(p)))}
        #: For each photo, its path under `out`, to which a change of format adds an ending.
        self.names: dict[str, str] = {}
        self._taken: set[str] = set()
        for absolute, path in paths.items():
            name = natural = absolute.relative_to(base)
            number = 1
            while _folded(name) in self._taken:  # The disk under `out` may not tell a.jpg from A.jpg.
                number += 1
                name = natural.with_stem(f"{natural.stem}-{number}")
            self._taken.add(_folded(name))
            self.names[path] = name.as_posix()
        self._originals = {_identity(Path(path)) for path in self.names} - {None}
        for name_under_out in self.names.values():
            if self.is_original(self.out / name_under_out):
                raise GpaError(f"{self.out / name_under_out} is an original. Give --out another folder.")

    def is_original(self, path: Path) -> bool:
        return _identity(path) in self._originals

    def write(self, path: str, pages: Sequence[Page]) -> Path:
        """Write the copy of the photo at `path`, whole or not at all."""
        form = format_for(pages)

        def write(partial: Path) -> None:
            with partial.open("w+b") as file:
                encode(pages, form, file)

        return self.write_with(path, form, write)

    def write_with(self, path: str, form: str, write: Callable[[Path], None]) -> Path:
        """`write` fills a temporary file in the format `form`, which becomes the copy of `path` if all goes well."""
        target = self._target(path, _SUFFIXES[form])
        try:
            if self.is_original(target):
                raise UnreadableError(f"its copy would replace the original {target}")
            if os.path.lexists(target) and not (self._overwrite or _is_copy(target)):
                raise UnreadableError(f"{target} exists and is not an earlier copy: move it, or pass --overwrite")
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as partial:
                write(partial)
                _receipt(target, partial).touch()
                if target.exists():
                    _receipt(target, target).unlink(missing_ok=True)
        except (OSError, ValueError, RuntimeError) as error:
            raise UnreadableError(f"{target} cannot be written: {getattr(error, 'strerror', None) or error}") from None
        return target

    def withdraw(self, path: str) -> None:
        """Delete an earlier run's copy of a photo that has now failed: it may hide less than was asked for."""
        for suffixes in _SUFFIXES.values():
            target = self._target(path, suffixes)
            if _is_copy(target) and not self.is_original(target):
                with suppress(OSError):
                    target.unlink()

    def _target(self, path: str, suffixes: Sequence[str]) -> Path:
        name = self.names[path]
        if PurePath(name).suffix.lower() not in suffixes:
            name += suffixes[0]
            while _folded(name) in self._taken:
                name += suffixes[0]
        return self.out / name


def _absolute(path: Location) -> Path:
    """With links left as they are, so that the copies mirror the folders that the user sees."""
    return Path(path).resolve() if ".." in Path(path).parts else Path(path).absolute()


def _real(path: str) -> Path:
    return Path(os.path.realpath(path))


def _folded(name: Location) -> str:
    return PurePath(name).as_posix().casefold()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _receipt(target: Path, content: Path) -> Path:
    """An empty file in the cache, whose presence says that `target`, as `content` now is, was written here."""
    status = content.stat()
    return cache_dir("copies") / key_of(_real(str(target.parent)), target.name, status.st_size, status.st_mtime_ns)


def _is_copy(path: Path) -> bool:
    return _identity(path) is not None and _receipt(path, path).exists()
