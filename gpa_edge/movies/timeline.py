"""A file's packets on one unbroken timeline, as a player would play them."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import cast

import av
from av.container import InputContainer
from av.stream import Stream

Packets = Iterator[tuple[Stream, av.Packet]]

#: These have a clock of their own, which starts anywhere, wraps round, and jumps where recordings were joined.
_OWN_CLOCKS = ("mpegts", "mpeg")
_MOST_BACK_S, _MOST_ON_S = 0.5, 10.0
#: A sound decoder needs this much from before the start.
_RUN_UP_S = 0.05


def played(container: InputContainer, streams: Iterable[Stream]) -> Iterator[av.Packet]:
    packets: Packets = ((cast(Stream, packet.stream), packet) for packet in container.demux(*streams))
    if container.format.name in _OWN_CLOCKS:
        packets = _unbroken(packets, Fraction(container.start_time or 0, av.time_base))
    return (packet for own, packet in packets if own.type == "video" or (packet.size and not _is_trimmed(own, packet)))


def _is_trimmed(stream: Stream, packet: av.Packet) -> bool:
    """A quick trim only hides what it cuts. That sound must not be passed on in the copy."""
    end = (packet.pts or 0) + (packet.duration or 0) - (stream.start_time or 0)
    return packet.is_discard and abs(end * packet.time_base) > _RUN_UP_S


def _unbroken(packets: Packets, origin_s: Fraction) -> Packets:
    shifts: dict[int, int] = {}
    lasts: dict[int, tuple[int, int]] = {}
    for stream, packet in packets:
        if packet.dts is not None:
            index, tick_s = stream.index, packet.time_base
            shift = shifts.setdefault(index, -round(origin_s / tick_s))
            if index in lasts:
                last, length = lasts[index]
                if not -_MOST_BACK_S < (packet.dts + shift - last) * tick_s < _MOST_ON_S:
                    shift = shifts[index] = last + length - packet.dts
                elif stream.type == "audio" and packet.dts + shift <= last:
                    continue
            packet.dts, packet.pts = packet.dts + shift, None if packet.pts is None else packet.pts + shift
            lasts[index] = packet.dts, packet.duration or 1
        yield stream, packet
