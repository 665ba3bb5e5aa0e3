"""A class's folder that the release 6156618 wrote still opens.

The files in 6156618/ were written by that release. They are never regenerated.
"""

import shutil
from pathlib import Path

import pytest

from tests.helpers import need_sandbox, read_grades, softgrade


@pytest.mark.slow
@pytest.mark.parametrize("sources", [["late"], ["first", "late"]])
def test_its_class_folder_opens_with_its_secret_key_and_its_marks(sources):
    need_sandbox()
    shutil.copytree(Path(__file__).parent / "6156618", ".", dirs_exist_ok=True)
    grades = read_grades("graded")
    done = softgrade("class", *sources, "--out", "graded")
    assert (done.returncode, "0 grades changed" in done.stdout) == (0, True), done.stdout
    scores = {name: row["score"] for name, row in read_grades("graded").items()}
    assert scores == {name: row["score"] for name, row in grades.items()}
