"""A page that shows each photo before and after. It needs no script and loads nothing."""

import base64
import io
from collections import Counter
from html import escape
from pathlib import Path

from PIL import Image

from gpa_edge.errors import UnreadableError
from gpa_edge.images.decode import read_frames
from gpa_edge.redaction.redactor import Redacted
from gpa_edge.storage import replacing
from gpa_edge.terminal import printable

#: Past this many photos, the page lists the rest without pictures.
MAX_PICTURED = 500
_SIDE = 560
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Before and after redaction</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
section { border-top: 1px solid #8886; padding: .8rem 0 }
h2 { font-size: 1rem; margin: 0; overflow-wrap: anywhere }
section p { margin: .2rem 0 .5rem; overflow-wrap: anywhere }
.pair { display: flex; gap: .6rem }
.pair img { max-width: calc(50% - .3rem); max-height: 26rem }
.fault { color: #d33 }
</style>
<h1>Before and after redaction</h1>
"""


def describe(result: Redacted) -> str:
    counts = Counter(region.kind for region in result.regions).most_common()
    return ", ".join(kind if count == 1 else f"{kind} x{count}" for kind, count in counts) or "nothing found"


class Report:
    def __init__(self) -> None:
        self._failed: list[str] = []
        self._done: list[str] = []

    def add(self, result: Redacted) -> None:
        title = f"<h2>{escape(printable(result.path))}</h2>"
        if result.output is None:
            self._failed.append(f'{title}<p class="fault">No copy: {escape(printable(str(result.error)))}.</p>')
            return
        note, pair = describe(result), ""
        frame = result.regions[0].frame if result.regions else next(iter(result.sizes))
        if len(self._done) < MAX_PICTURED:
            note += f"; one of its {len(result.sizes)} frames is shown" if len(result.sizes) > 1 else ""
            pair = _picture(result.path, frame or 0, "Before")
            pair += _picture(result.output, list(result.sizes).index(frame), "After")
        self._done.append(f'{title}<p>{escape(printable(note))}</p><div class="pair">{pair}</div>')

    def write(self, path: Path) -> None:
        summary = f"<p>{len(self._done):,} copied, {len(self._failed):,} failed. "
        summary += "<strong>This page shows the originals: do not share it.</strong>"
        summary += f" Only the first {MAX_PICTURED} are pictured." * (len(self._done) > MAX_PICTURED) + "</p>\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial, partial.open("wb") as file:
            partial.chmod(0o600)
            file.write((_HEAD + summary).encode())
            file.writelines(f"<section>{section}</section>\n".encode() for section in (*self._failed, *self._done))


def _picture(path: str, index: int, title: str) -> str:
    """Of a video, the first sample from that frame on."""
    try:
        frame = next(frame for frame in read_frames(path, _SIDE) if (frame.index or 0) >= index)
    except (UnreadableError, StopIteration):  # An encoder merges frames that are alike.
        return f"<p>{title}: no preview.</p>"
    image, data = Image.fromarray(frame.rgb), io.BytesIO()
    image.thumbnail((_SIDE, _SIDE))
    image.save(data, "JPEG", quality=80)
    return f'<img alt="{title}" src="data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}">'
