import pytest

from gpa_edge import GpaError
from gpa_edge.export.recipe import PAPER, load_recipe
from gpa_edge.weights import catalog
from tests.conftest import ROOT


def test_the_shipped_recipes_change_one_network_each():
    tiny, small = (load_recipe(str(ROOT / "export" / name)) for name in ("yolov3-tiny.toml", "resnet18.toml"))
    assert (tiny.detector.weights, tiny.scene, tiny.head) == (catalog.YOLOV3_TINY, PAPER.scene, PAPER.head)
    assert (small.scene.weights, small.detector) == (catalog.PLACES_RESNET18, PAPER.detector)


def test_paths_are_relative_to_the_recipe_as_windows_saves_it(tmp_path):
    template = (ROOT / "export" / "own-darknet.toml").read_text()
    (tmp_path / "mine.toml").write_text(template, "utf-8-sig", newline="\r\n")
    (tmp_path / "detector.cfg").touch()
    detector = load_recipe(str(tmp_path / "mine.toml")).detector
    assert (detector.config, detector.weights.path) == (tmp_path / "detector.cfg", tmp_path / "detector.weights")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[detector]\nnetwrok = 'yolov3'", "'detector.netwrok' is not a setting"),
        ("[detector]\nnetwork = 'yolov9'", "Choose from"),
        ("[detector]\nsize = 400", "multiple of 32"),
        ("[detector]\nsize = '416'", "must be of type int"),
        ("[detector]\nnetwork = 'darknet'", "needs both"),
        ("[scene]\nweights = 'a'\nurls = ['a']", "no sha256"),
        ("[scene", "line 2"),
    ],
)
def test_a_faulty_recipe_names_the_fault(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(f'base = "paper"\n{text}\n')
    with pytest.raises(GpaError, match=message):
        load_recipe(str(tmp_path / "r.toml"))


def test_an_unknown_model_lists_the_choices():
    with pytest.raises(GpaError, match="standard, paper"):
        load_recipe("papre")


@pytest.mark.parametrize(("network", "side"), [("dinov2", 182), ("resnet18", 224)])
def test_a_size_that_is_left_out_fits_the_network(tmp_path, network, side):
    (tmp_path / "r.toml").write_text(f'base = "standard"\n[scene]\nnetwork = "{network}"\n')
    assert load_recipe(str(tmp_path / "r.toml")).scene.geometry.width == side
