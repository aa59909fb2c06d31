"""Tests of redacting video. Copies are read back with FFmpeg's own programs and with OpenCV, never with PyAV."""

import pytest

from gpa_edge.redaction import Redactor
from tests.streaming.scenes import need


@pytest.fixture(autouse=True)
def _tools():
    pytest.importorskip("av", reason="needs the video extra")
    need("ffmpeg", "ffprobe")


@pytest.fixture(scope="session")
def faces(data):
    return Redactor("face", weights=data / "weights")
