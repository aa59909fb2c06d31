"""Fixtures that all tests share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from gpa_edge import Advisor
from gpa_edge.engines import open_engine
from gpa_edge.export import open_model
from gpa_edge.export.graphs import read_weights
from gpa_edge.images.samples import sample_photos
from gpa_edge.weights.published_head import published_head
from tests.toy import write_toy_bundle

ROOT = Path(__file__).parent.parent
# Downloads and compiled graphs last from run to run, apart from the user's own cache.
os.environ.setdefault("GPA_EDGE_HOME", str(ROOT / ".pytest_cache" / "gpa-edge"))
os.environ.pop("GPA_EDGE_WEIGHTS", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Real photos, labels and small weights, which are not in the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the test data in ../shared/data")
    return folder


@pytest.fixture(scope="session", params=["openvino", "onnxruntime"])
def engine(request):
    """Each CPU engine in turn."""
    return open_engine(request.param)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A bundle that costs nothing to run: see `tests/toy.py`."""
    return write_toy_bundle(tmp_path_factory.mktemp("bundles") / "toy", bounds=True)


@pytest.fixture(scope="session")
def toy_advisor(toy):
    with Advisor(toy.path) as advisor:
        yield advisor


@pytest.fixture(scope="session")
def published(data):
    """The authors' head."""
    return published_head(read_weights(data / "weights" / "GPA_scene_card_best_macro_f1.pth"), 365)


@pytest.fixture(scope="session")
def standard():
    """The default model's bundle. The first use downloads 255 MB."""
    return open_model("standard")


@pytest.fixture(scope="session")
def advisor(standard):
    with Advisor() as advisor:
        yield advisor


@pytest.fixture(scope="session")
def samples():
    return {Path(path).stem: path for path in sample_photos()}


@pytest.fixture
def cli(tmp_path):
    """Run `gpa-edge` as a process of its own, in an empty folder."""

    def run(*arguments, env=None, **options):
        command = [sys.executable, "-m", "gpa_edge", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment, **options)

    return run
