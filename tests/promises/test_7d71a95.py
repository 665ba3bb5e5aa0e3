"""What the release 7d71a95 wrote still opens.

The files in 7d71a95/ were written by that release. They are never regenerated.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import check, keys_of, need_sandbox, read_grades, softgrade, write

RELEASE = Path(__file__).parent / "7d71a95"


@pytest.fixture(autouse=True)
def course():
    shutil.copytree(RELEASE / "course", ".", dirs_exist_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "work", "result"),
    [
        (".", "first/two_LATE_1002_7002_hw.ipynb", "notebook.json"),
        (".", "late/three_LATE_1003_8001_hw.py", "file.json"),
        ("bare", "hw.py", "result.json"),
    ],
)
def test_functions_get_the_result_that_it_stored(folder, work, result):
    stored, again = json.loads(Path(folder, result).read_text()), check(work, cwd=folder)
    assert keys_of(again) >= keys_of(stored)
    for key in ("schema", "status", "score", "max_score", "seed", "program", "assumed"):
        assert again[key] == stored[key], key
    for part, keys in (("checks", "id outcome score"), ("mistakes", "id input checks")):
        for old, new in zip(stored[part], again[part], strict=True):
            assert [old[key] for key in keys.split()] == [new[key] for key in keys.split()]
    for old, new in zip(stored["mistakes"], again["mistakes"]):
        # It stored the line of the first nan. The one maximum is taken in the line before.
        assert new["line"] == (old["line"] - 1 if old["id"] == "global-max" else old["line"])


@pytest.mark.slow
@pytest.mark.parametrize("sources", [["late"], ["first", "late"]])
def test_its_class_folder_opens_with_its_adjustments_and_history(sources):
    need_sandbox()
    grades, kept = read_grades("graded"), ("upload.csv", "adjustments.csv")
    before = [Path("graded", name).read_bytes() for name in kept]
    seed = json.loads(Path("graded/class.json").read_text())["secret_seed"]
    Path("graded/kept/roster.csv").touch()
    done = softgrade("class", *sources, "--out", "graded")
    assert json.loads(Path("graded/class.json").read_text()) == {"format": 3, "secret_seed": seed}
    assert (done.returncode, "0 grades changed" in done.stdout) == (0, True), done.stdout
    assert "other settings" not in done.stdout and "not that of the last run" not in done.stdout
    assert [Path("graded", name).read_bytes() for name in kept] == before
    again = read_grades("graded")
    for name, row in grades.items():
        assert list(again[name])[: len(row)] == list(row)
        assert {**again[name], "note": ""}.items() >= {**row, "note": ""}.items()


@pytest.mark.slow
def test_its_history_knows_a_grade_that_it_once_uploaded():
    need_sandbox()
    roster = Path("roster.csv")
    roster.write_text(roster.read_text().replace("Three,1003,A,", "Three,1003,A,9.18"))
    done = softgrade("class", "late", "--out", "graded", "--roster", roster)
    assert "the roster has 9.18: softgrade gave that earlier" in done.stdout


@pytest.mark.slow
def test_its_history_tells_why_a_grade_moves_after_the_upgrade():
    need_sandbox()
    write("graded/adjustments.csv", Path("graded/adjustments.csv").read_text() + "\n1003,50")
    softgrade("class", "late", "--out", "graded")
    changes = Path("graded/changes.csv").read_text("utf-8-sig").splitlines()
    assert changes[1:] == ["three_1003,8.98,5.1,adjustments.csv"]


@pytest.mark.slow
def test_the_reason_that_it_offered_to_be_filled_in_is_still_not_shown():
    need_sandbox()
    header = Path("graded/adjustments.csv").read_text().splitlines()[0]
    write("graded/adjustments.csv", f"{header}\n1003,50,,,,WHY\n")
    softgrade("class", "late", "--out", "graded")
    page = Path("graded/feedback/three_1003.html").read_text()
    assert "set the score to 50" in page and "Reason" not in page
