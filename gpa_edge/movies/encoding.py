"""Which encoder writes a picture, and in which pixel format."""

from fractions import Fraction

import av
from av.container import OutputContainer

#: The quickest settings at which a copy cannot be told from its original by eye. With B-frames, MP4 would
#: give a clip whose frames come unevenly the wrong length.
_OPTIONS = {
    "libx264": {"crf": "18", "preset": "veryfast", "bf": "0"},
    "libx265": {"crf": "18", "preset": "superfast", "x265-params": "log-level=none:bframes=0"},
    "libvpx-vp9": {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
}


def add_picture(
    container: OutputContainer, size: tuple[int, int], like: av.VideoFormat, rate: Fraction, time_base: Fraction
) -> av.VideoStream:
    """A stream that loses nothing of pictures in the format `like`, up to 10 bits."""
    deep = max(component.bits for component in like.components) > 8
    codec = "libvpx-vp9" if container.format.name == "webm" else "libx265" if deep else "libx264"
    full_width, full_height = like.chroma_width(4) == 4, like.chroma_height(4) == 4
    if len(like.components) < 3 and not like.has_palette:
        full_width = full_height = False
    # H.264 and HEVC cannot halve the colours of an odd side.
    odd = codec != "libvpx-vp9" and (size[0] % 2 or size[1] % 2)
    colours = "444" if odd or full_width else "422" if full_height else "420"
    stream = container.add_stream(codec, rate, dict(_OPTIONS[codec]))
    assert isinstance(stream, av.VideoStream)
    context = stream.codec_context
    context.width, context.height = size
    context.pix_fmt = f"yuv{colours}p" + "10le" * deep
    stream.time_base = context.time_base = time_base
    context.thread_type = "FRAME"
    if codec == "libx265" and container.format.name != "matroska":
        context.codec_tag = "hvc1"  # Apple's players refuse the default tag.
    return stream
