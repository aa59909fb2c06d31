"""`gpa-edge stream`."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Annotated, Literal

import typer

from gpa_edge.cli import options
from gpa_edge.cli.redact import Hide, Keep, Kinds, Style, Trained
from gpa_edge.errors import GpaError
from gpa_edge.extras import require
from gpa_edge.streaming.defaults import HOLD_S, MAX_AGE_S, STALL_S
from gpa_edge.terminal import log

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _port(text: str) -> int:
    # Typer's own message would quote the text, which is the address and its password when the port is left out.
    if not (text.isdecimal() and int(text) < 2**16):
        raise typer.BadParameter("give a port from 0 to 65535.")
    return int(text)


def stream(
    address: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A camera's index or device, an RTSP or HTTP address, a video file or a GStreamer pipeline.",
        ),
    ],
    extra: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,
    form: Annotated[
        Literal["table", "jsonl"],
        typer.Option("--format", help="table prints each change of label, jsonl a record for each frame."),
    ] = "table",
    every_frame: Annotated[
        bool, typer.Option("--every-frame", help="Run the networks on each frame of a file, changed or not.")
    ] = False,
    max_frames: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after N frames' verdicts.")] = None,
    preview: Annotated[
        int | None,
        typer.Option(metavar="PORT", parser=_port, help="Show the picture at 127.0.0.1:PORT. 0 takes a free port."),
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Cover what is private in the picture. The next seven options imply it.")
    ] = False,
    target: Annotated[
        str | None,
        typer.Option("--output", metavar="FILE|RTSP", help="Send the redacted picture to a new file or a server."),
    ] = None,
    shutter: Annotated[
        bool, typer.Option("--shutter", help="Blank the whole picture while the verdict is private or unknown.")
    ] = False,
    kinds: Kinds = None,
    style: Annotated[Style | None, typer.Option(help="How to cover. The default is black.")] = None,
    hide: Hide = None,
    keep: Keep = None,
    trained: Trained = None,
    hold: Annotated[
        float, typer.Option(metavar="SECONDS", help="Turn public only after this long without a private frame.")
    ] = HOLD_S,
    max_age: Annotated[
        float, typer.Option(metavar="SECONDS", help="Judge an unchanged picture again after this long.")
    ] = MAX_AGE_S,
    stall: Annotated[
        float, typer.Option(metavar="SECONDS", help="A live source is unknown after this long without a frame.")
    ] = STALL_S,
    threshold: options.Threshold = None,
    verdict_only: options.VerdictOnly = False,
    model: options.Model = "standard",
    engine: options.Engine = "auto",
    precision: options.Precision = "auto",
    weights: options.Weights = None,
) -> None:
    """Say, frame by frame, whether a camera or a video shows something private, and hide it."""
    from gpa_edge.streaming.sources import open_source

    if extra:  # Here too, Typer would quote the extra ones.
        raise GpaError("Give one source. Put quotes around an address or a pipeline.")
    redact = redact or any((target, shutter, kinds, style, hide, keep, trained))
    if redact and target is None and preview is None and form == "table":
        log.warning("The redacted picture goes nowhere. Add --output FILE, --output rtsp://... or --preview PORT.")
    with ExitStack() as stack:
        sink = None
        if target is not None:
            require("--output", "av", extra="video")
            from gpa_edge.streaming.sink import Sink

            sink = stack.enter_context(Sink(target))
        # The source comes first, so that a wrong address is reported before any model is downloaded.
        source = stack.enter_context(closing(open_source(address, stall_s=stall)))
        from gpa_edge.advisor import Advisor
        from gpa_edge.cli.stream_output import Output
        from gpa_edge.streaming.preview import Preview
        from gpa_edge.streaming.stream import Stream

        page = None if preview is None else stack.enter_context(Preview(preview))
        advisor = Advisor(
            model, engine=engine, precision=precision, weights=weights, threshold=threshold, verdict_only=verdict_only
        )
        stack.enter_context(advisor)
        cover = None
        if redact:
            from gpa_edge.redaction import LiveRedactor, Redactor

            redactor = Redactor(
                ",".join(kinds) if kinds else None,
                style=style or "black",
                hide=hide or (),
                keep=keep or (),
                trained=trained,
                model=model,
                engine=advisor.runtime.engine,
                precision=precision,
                weights=weights,
            )
            cover = LiveRedactor(redactor, shutter=shutter).cover
            if redactor.finder and redactor.finder.seeks_text and source.live:
                log.info("Plates and text are slow to find. For more frames a second, pass --kinds face.")
        paced = bool(page or (sink and sink.is_server)) and not every_frame
        verdicts = Stream(
            source,
            advisor,
            every_frame=every_frame,
            max_frames=max_frames,
            hold_s=hold,
            max_age_s=max_age,
            paced=paced,
            cover=cover,
        )
        stack.enter_context(verdicts)
        stack.enter_context(_on_stop_signal(verdicts.stop))
        log.info("Watching %s with the %s; private from %g.", source.name, advisor.runtime, advisor.threshold)
        if page:
            log.info("The preview is at %s", page.url)
        with closing(Output(verdicts, jsonl=form == "jsonl")) as output:
            for verdict in verdicts:
                if page:
                    page.show(verdict)
                if sink:
                    sink.show(verdict)
                output.show(verdict)
    raise typer.Exit(1 if verdicts.summary.outages and not source.live else 0)


@contextmanager
def _on_stop_signal(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal calls `stop`. A second ends the process at once."""

    def handle(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stop()

    before = {number: signal.signal(number, handle) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
