"""A class's folder of format 2 still opens. The files in 8b447f1/ are never regenerated."""

import shutil
from pathlib import Path

from tests.helpers import read_grades, softgrade, write


def test_its_key_decisions_and_history_are_kept(quick_python):
    shutil.copytree(Path(__file__).parent / "8b447f1", ".", dirs_exist_ok=True)
    # The gradebook has the grade that the earlier release gave last, which is ours to replace.
    write("roster.csv", Path("roster.csv").read_text().replace("s02,A,", "s02,A,3"))
    write("graded/adjustments.csv", "student,add\n1002,4\n")
    done = softgrade("class", "in", "--out", "graded", "--roster", "roster.csv")
    assert done.returncode == 0 and "1 grade changed" in done.stdout
    assert [row["score"] for row in read_grades("graded").values()] == ["10", "4"]
    assert "1002,s02,A,4" in Path("graded/upload.csv").read_text()
