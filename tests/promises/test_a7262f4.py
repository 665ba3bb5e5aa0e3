"""What the release a7262f4 wrote still opens.

The files in a7262f4/ were written by that release. They are never regenerated.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import check, keys_of, need_sandbox, read_grades, softgrade

RELEASE = Path(__file__).parent / "a7262f4"


@pytest.fixture
def course():
    shutil.copytree(RELEASE / "course", ".", dirs_exist_ok=True)


def test_its_config_gives_the_result_that_it_stored(course):
    stored, again = json.loads(Path("result.json").read_text()), check(*Path("class").glob("two*"))
    assert keys_of(again) >= keys_of(stored)
    for key in ("schema", "status", "score", "max_score", "seed", "program", "language"):
        assert again[key] == stored[key], key
    for part, keys in (("checks", "id title outcome score"), ("mistakes", "id input checks")):
        for old, new in zip(stored[part], again[part], strict=True):
            assert [old[key] for key in keys.split()] == [new[key] for key in keys.split()]


@pytest.mark.slow
def test_its_class_folder_opens_with_its_seed_and_grades(course):
    need_sandbox()
    grades, upload = read_grades("graded"), Path("graded/upload.csv").read_text()
    seed = json.loads(Path("graded/class.json").read_text())["secret_seed"]
    assert softgrade("class", "class", "--out", "graded", "--roster", "roster.csv").returncode == 1
    for name, row in read_grades("graded").items():
        assert list(row)[: len(grades[name])] == list(grades[name])
        for column in ("score", "max_score", "status", "mistakes", "late", "feedback"):
            assert row[column] == grades[name][column]
        assert json.loads(Path(f"graded/results/{name}.json").read_text())["seed"] == seed
    assert read_grades("graded").keys() == grades.keys()
    # A row without a grade is no longer sent, since Canvas takes it for an erasure.
    assert Path("graded/upload.csv").read_text() == upload.replace("Three,1003,A,\n", "")


@pytest.mark.slow
def test_its_results_still_count_beside_a_late_batch(course):
    need_sandbox()
    before = {name: row["score"] for name, row in read_grades("graded").items()}
    Path("late").mkdir()
    shutil.move(*Path("class").glob("two*"), "late")
    softgrade("class", "late", "--out", "graded")
    assert {name: row["score"] for name, row in read_grades("graded").items()} == before
