import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gpa_edge import Advisor, GpaError, find_photos
from gpa_edge.library.layouts import CSV, read_csv, read_jsonl
from gpa_edge.library.run import LibraryRun
from gpa_edge.library.stamps import stamp_of
from gpa_edge.report import EXTRAS
from gpa_edge.runtime import Runtime
from tests.media import AWKWARD_NAMES, write_photos
from tests.toy import BLUE, RED

ROOT = Path(__file__).parents[2]
BOTH = pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
PHOTOS = {"lib/a.png": RED, "lib/b.png": BLUE, "lib/c.png": BLUE}


@pytest.fixture(scope="module")
def runtime(toy):
    return Runtime.open(toy.path, extras=EXTRAS)


@pytest.fixture
def judge(runtime, tmp_path, monkeypatch):
    """Runs to the end, and gives the paths that were judged."""
    monkeypatch.chdir(write_photos(tmp_path, PHOTOS))

    def judge(output, root="lib", advisor=None, resume=True, **options):
        with LibraryRun(advisor or Advisor(runtime), find_photos(root), output=output, resume=resume, **options) as run:
            return [record["path"] for record in run]

    return judge


def stored(output):
    with Path(output).open(encoding="utf-8", newline="") as file:
        records = (read_csv if output.endswith("csv") else read_jsonl)(file)
        return sorted((record["path"], record["label"]) for record in records)


def cards(report):
    lines = Path(report).read_text("utf-8").splitlines()
    facts = [line.partition(">")[2].partition("</script>")[0] for line in lines if 'class="facts">{' in line]
    return sorted((os.path.relpath(each["path"]), each["label"]) for each in map(json.loads, facts))


@BOTH
def test_sigkill_loses_and_doubles_nothing(judge, toy, output):
    write_photos(Path(), {f"lib/{number:03}.png": RED for number in range(40)})
    script = f"""
import os, signal
from gpa_edge import Advisor, find_photos
from gpa_edge.library.run import LibraryRun
from gpa_edge.runtime import Runtime
advisor = Advisor(Runtime.open({str(toy.path)!r}, extras={EXTRAS}))
for number, _ in enumerate(LibraryRun(advisor, find_photos("lib"), output={output!r}, report="r.html"), 1):
    if number == 15:
        os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.call([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": ROOT}) == -signal.SIGKILL
    assert len(judge(output, report="r.html")) == 43 - 15
    judge("whole.csv")
    assert stored(output) == cards("r.html") == stored("whole.csv")


@BOTH
def test_a_file_cut_at_any_byte_resumes_to_the_same_bytes(judge, output):
    write_photos(Path("two"), {'a é, "x"\n.png': RED, "b.png": BLUE})
    judge(output, "two")
    whole = Path(output).read_bytes()
    for length in range(len(whole)):
        Path(output).write_bytes(whole[:length])
        judge(output, "two")
        assert Path(output).read_bytes() == whole, length


@BOTH
def test_awkward_names_are_recognised_again(judge, output):
    write_photos(Path("odd"), dict.fromkeys(AWKWARD_NAMES, RED))
    assert len(judge(output, "odd", report="r.html")) == len(AWKWARD_NAMES)
    assert judge(output, Path("odd").absolute(), report="r.html") == []


@BOTH
def test_changed_new_and_failed_files_are_judged_and_deleted_ones_dropped(judge, output):
    Path("lib/empty.png").touch()
    judge(output, report="r.html")
    times = Path("lib/b.png").stat()
    write_photos(Path(), {"lib/b.png": RED, "lib/d.png": BLUE})
    os.utime("lib/b.png", ns=(times.st_atime_ns, times.st_mtime_ns))
    Path("lib/c.png").unlink()
    assert judge(output, report="r.html") == ["lib/b.png", "lib/d.png", "lib/empty.png"]
    labels = {"lib/a.png": "private", "lib/b.png": "private", "lib/d.png": "public", "lib/empty.png": "error"}
    assert stored(output) == cards("r.html") == list(labels.items())


def test_another_folders_records_are_kept(judge):
    write_photos(Path(), {"lib2/d.png": RED})
    judge("out.csv", "lib2")
    judge("out.csv", "lib")
    assert [path for path, _ in stored("out.csv")] == [*PHOTOS, "lib2/d.png"]


def test_a_report_asked_for_later_or_cut_short_is_made_whole(judge):
    judge("out.csv")
    records = Path("out.csv").read_bytes()
    assert judge("out.csv", report="r.html") == list(PHOTOS)
    whole = Path("r.html").read_bytes()
    Path("r.html").write_bytes(whole[:-30])
    assert judge("out.csv", report="r.html") == ["lib/c.png"]
    assert (Path("out.csv").read_bytes(), Path("r.html").read_bytes()) == (records, whole)


@BOTH
def test_photos_whose_detector_was_skipped_are_completed_by_a_full_run(judge, runtime, output):
    quick = Advisor(runtime, verdict_only=True)
    judge(output, advisor=quick)
    assert judge(output, advisor=quick) == []
    assert judge(output) == list(PHOTOS)
    assert len(stored(output)) == len(PHOTOS)


@BOTH
def test_an_earlier_releases_records_are_judged_again_or_kept(judge, runtime, toy, output):
    def release(head, threshold):
        manifest = replace(toy.manifest, model="standard", files=toy.manifest.files | {"scene.ranges": head})
        return Advisor(Runtime(replace(toy, manifest=manifest), runtime.engine), threshold=threshold)

    judge(output, advisor=release("old", 0.167))
    write_photos(Path(), {"other/d.png": RED})
    judge(output, "other", advisor=release("old", 0.167))
    assert judge(output, advisor=release("new", 0.179)) == list(PHOTOS)
    assert judge(output, advisor=release("new", 0.179)) == []
    assert [path for path, _ in stored(output)] == [*PHOTOS, "other/d.png"]


@BOTH
def test_models_and_thresholds_are_never_mixed(judge, runtime, toy, output):
    judge(output)
    before = Path(output).read_bytes()
    retrained = replace(toy, manifest=replace(toy.manifest, files=toy.manifest.files | {"head.onnx": "another"}))
    for other in Advisor(runtime, threshold=0.9), Advisor(Runtime(retrained, runtime.engine)):
        with pytest.raises(GpaError, match="never mixed"):
            judge(output, advisor=other)
    assert Path(output).read_bytes() == before
    assert judge(output, advisor=Advisor(runtime, threshold=0.9), resume=False) == list(PHOTOS)


@BOTH
@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("public", "private"),
        lambda text: "\ufeff" + text.replace(",", ";"),
        lambda text: text.replace("\n", ",checked\n"),
        lambda text: text + "lib/mine.png,private\n",
        lambda _: "path,label\nlib/a.png,public\n",
    ],
)
def test_a_file_that_the_user_edited_is_never_overwritten(judge, output, resume, edit):
    judge(output, report="r.html")
    Path(output).write_text(edit(Path(output).read_text()))
    before = Path(output).read_bytes(), Path("r.html").read_bytes()
    with pytest.raises(GpaError, match="left as it is"):
        judge(output, resume=resume, report="r.html")
    assert (Path(output).read_bytes(), Path("r.html").read_bytes()) == before


@pytest.mark.parametrize("option", ["output", "report"])
@pytest.mark.parametrize("name", ["lib/a.png", "new.jpg", "soft", "hard", "labels.csv", "lib"])
def test_neither_file_takes_the_place_of_a_photo_or_labels(judge, option, name):
    Path("soft").symlink_to("lib/a.png")
    os.link("lib/a.png", "hard")
    Path("labels.csv").write_text("path,label,corrected\nlib/a.png,public,true\n")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    with pytest.raises(GpaError):
        judge(**{"output": "out.csv", "report": "r.html", option: name}, resume=False)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_one_file_has_one_writer_and_one_layout(judge, runtime):
    with LibraryRun(Advisor(runtime), find_photos("lib"), output="out.jsonl") as first:
        next(iter(first))
        with pytest.raises(GpaError, match="already being written"):
            judge("out.jsonl")
    with pytest.raises(GpaError, match="--format jsonl"):
        judge("out.jsonl", layout=CSV)
    with pytest.raises(GpaError, match="same file"):
        judge("out.jsonl", report="./out.jsonl")


def test_a_file_that_vanishes_in_mid_run_gets_a_record(judge, runtime):
    photos = find_photos("lib")
    Path("lib/b.png").unlink()
    with LibraryRun(Advisor(runtime), photos) as run:
        assert [record.get("error") for record in run] == [None, "no such file or directory", None]


def test_stored_stamps_stay_valid_in_later_releases():
    assert stamp_of("0123456789ab", "private") == "0123456789ab436587"
