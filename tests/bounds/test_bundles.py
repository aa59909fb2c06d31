import shutil
from dataclasses import replace

import pytest

from gpa_edge import Advisor, GpaError
from gpa_edge.bounds.table import Bounds
from gpa_edge.bundle import BOUNDS, Bundle, seal
from gpa_edge.export import export
from gpa_edge.export.build import write_head
from tests.conftest import ROOT
from tests.toy import BLUE, GREEN, RED, picture

FORMAT_1 = ROOT / "tests" / "export" / "format-1"


@pytest.fixture
def derivations(tmp_path, monkeypatch):
    """The heads whose tables get derived, starting from an empty cache."""
    monkeypatch.setenv("GPA_EDGE_HOME", str(tmp_path / "cache"))
    heads, derive = [], Bounds.derive
    monkeypatch.setattr(Bounds, "derive", lambda head: heads.append(head) or derive(head))
    return heads


def verdict_on_red(path):
    with Advisor(path, verdict_only=True) as advisor:
        result = advisor.classify(picture(RED))
    return result.label, result.detector_skipped


@pytest.mark.parametrize("colour", [RED, GREEN, BLUE, (130, 250, 70), (100, 0, 40)])
@pytest.mark.parametrize("threshold", [0.05, 0.2, 0.5, 0.9])
def test_verdict_only_never_changes_a_label(toy_advisor, colour, threshold):
    full = Advisor(toy_advisor.runtime, threshold=threshold).classify(picture(colour))
    quick = Advisor(toy_advisor.runtime, threshold=threshold, verdict_only=True).classify(picture(colour))
    assert quick.label == full.label
    assert abs(quick.p_private - threshold) <= abs(full.p_private - threshold)
    assert quick.objects == ({} if quick.detector_skipped else full.objects)


def test_verdict_only_skips_the_detector_only_where_counts_cannot_matter(toy_advisor):
    quick = Advisor(toy_advisor.runtime, verdict_only=True)
    assert quick.classify(picture(RED)).record()["detector_skipped"] is True
    assert "detector_skipped" not in quick.classify(picture((100, 0, 40))).record()


def test_an_exported_bundle_needs_no_derivation(toy, derivations):
    assert verdict_on_red(toy.path) == ("private", True)
    assert not derivations


def test_a_stored_bundle_without_a_table_has_it_derived_once_and_only_when_needed(derivations, tmp_path):
    Advisor(FORMAT_1).close()
    assert not derivations
    assert verdict_on_red(FORMAT_1) == verdict_on_red(FORMAT_1) == ("private", True)
    assert len(derivations) == 1
    assert not (FORMAT_1 / BOUNDS).exists()
    (cached,) = (tmp_path / "cache" / "bounds").iterdir()
    cached.write_bytes(cached.read_bytes()[:999])
    assert verdict_on_red(FORMAT_1) == ("private", True)


def test_a_copy_gains_a_table_and_keeps_the_key_that_resume_compares(tmp_path):
    copy = export(FORMAT_1, tmp_path / "copy")
    assert BOUNDS in copy.manifest.files
    assert copy.key == Bundle.open(FORMAT_1).key


def test_a_table_left_over_from_another_head_is_not_believed(toy, tmp_path):
    folder, head = shutil.copytree(toy.path, tmp_path / "retrained"), toy.head()
    opposite = replace(head, tensors=head.tensors | {"score.weight": -head.tensors["score.weight"]})
    write_head(folder, opposite, bounds=False)
    assert BOUNDS in seal(folder, toy.manifest).manifest.files
    assert verdict_on_red(folder) == ("public", True)


def test_a_damaged_table_is_refused(toy, tmp_path):
    folder = shutil.copytree(toy.path, tmp_path / "damaged")
    (folder / BOUNDS).write_text("cut")
    with pytest.raises(GpaError, match="is damaged"):
        Advisor(folder, verdict_only=True)
