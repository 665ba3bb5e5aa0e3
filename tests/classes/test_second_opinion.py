"""The column `accept`, and the marks that a marking page hands over."""

import csv
from pathlib import Path

import pytest

from softgrade.classes.running.written_answers import written_answers
from softgrade.reports.student_content import ShownCell
from tests.classes.week import RIGHT, notebook
from tests.helpers import read_grades, softgrade, write

FIRST = "in/student1001_1001_71001_hw.ipynb"


def rerun(adjustments, *flags):
    write("out/adjustments.csv", adjustments)
    return softgrade("class", "in", "--out", "out", *flags)


def points_for(question):
    return {int(name[-4:]): row[question] for name, row in read_grades("out").items()}


@pytest.mark.slow
def test_an_accepted_version_counts_for_everyone_until_its_line_is_removed(week):
    marks = "student,essay,accept\n1002,10,\n1005,10,\n"
    rerun(marks)
    before = points_for("conv_backward")
    done = rerun(f"{marks}1001,,conv_backward\n")
    assert points_for("conv_backward") == before | dict.fromkeys(range(1001, 1005), "10") != before
    assert "Check your solution" not in done.stdout and "warning: the config" not in done.stdout
    _, unmarked, moved, *_ = csv.reader(Path("out/changes.csv").read_text().splitlines())
    assert unmarked[:3] == ["student1001_1001", "36 on the checks", "40 on the checks"]
    assert "4 grades changed" in done.stdout and "(student1001_1001) is right too" in done.stdout
    assert moved == [
        *("student1002_1002", "46", "50"),
        "adjustments.csv accepts conv_backward of student1001_1001",
    ]
    # What was accepted is the code that the instructor saw, and not a later upload.
    write(FIRST, notebook(RIGHT.replace("return dx, dw\n", "return -dx, dw\n"), ""))
    assert "Graded 2 " in rerun(f"{marks}1001,,conv_backward\n").stdout
    assert [points_for("conv_backward")[id] for id in (1001, 1002)] == ["0", "10"]
    rerun(marks)
    assert points_for("conv_backward") == before | {1001: "0"}


@pytest.mark.slow
def test_accepting_a_version_never_makes_its_crash_right(week):
    crashing = RIGHT.replace("    padded = np", "    assert abs(x).max() < 100\n    padded = np")
    write(FIRST, notebook(crashing, ""))
    assert "there is a new upload" in rerun("student,accept\n1001,conv_backward\n").stderr
    rerun("student\n")
    rerun("student,accept\n1001,conv_backward\n")
    assert [points_for("conv_backward")[id] for id in (1001, 1002, 1005)] == ["8", "10", "10"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1001,conv_bakward", "conv_backward?"),
        ("1012,tanh", "accept is for a submission"),
        ("1010,tanh", "accepts tanh of blank_1010, but"),
    ],
)
def test_a_bad_acceptance_stops_the_run_and_changes_no_grade(week, row, words):
    before = read_grades("out")
    done = rerun(f"student,accept\n{row}\n")
    assert done.returncode == 2 and words in done.stderr and read_grades("out") == before


@pytest.mark.slow
def test_marks_are_merged_into_the_file_as_it_is_saved(week):
    earlier = "\ufeffstudent;essay;add;my notes\r\ns1001;5;2;keep\r\n1002;7;;\r\n"
    write("bad.csv", "student,essay\n1003,21\n")
    assert "bad.csv, row 2" in rerun(earlier, "--marks", "bad.csv").stderr
    assert Path("out/adjustments.csv").read_bytes() == earlier.encode()
    write("marks.csv", "student,essay,essay (was),essay_comment\ns1001,9,5,=fine\n1003,4,,\n")
    rerun(earlier, "--marks", "marks.csv")
    assert Path("out/adjustments.csv").read_bytes().decode().split("\r\n") == [
        "\ufeffstudent;essay;add;my notes;essay_comment",
        *("s1001;9;2;keep;'=fine", "1002;7;;", "1003;4;;;", ""),
    ]
    assert read_grades("out")["student1001_1001"]["score"] == "47"


def cells(*texts, **facts):
    return [ShownCell(f"[{text}]", text, True, **facts) for text in texts]


@pytest.mark.parametrize(
    ("files", "essay"),
    [
        ({"a": cells("x") + cells("mine", names=("Essay",)) + cells("y")}, ("[x]", "[mine][y]")),
        (
            {"a": cells("## 3. Essay", "mine", "### More", "## 4. Code")},
            ("[## 3. Essay]", "[mine][### More]"),
        ),
        ({"a": cells("# Essay") + cells("mine", is_solution=True)}, ("[# Essay]", "[mine]")),
        ({"a": cells("x"), "docs/essay.md": cells("mine")}, ("", "[mine]")),
        (
            {"a": cells("<!-- BEGIN QUESTION -->", "mine", "<!-- END QUESTION -->")},
            ("[<!-- BEGIN QUESTION -->]", "[mine]"),
        ),
        (
            {"a": cells("Why?\n*Your Answer:*", "mine", "# Part 2")},
            ("[Why?\n*Your Answer:*]", "[mine]"),
        ),
        ({"a": cells("# Essays in general", "no")}, None),
    ],
)
def test_the_answer_starts_at_the_cell_that_is_named_or_marked(files, essay):
    assert written_answers(files, ["essay"]).get("essay") == essay


def test_marked_cells_go_to_the_parts_in_order_only_if_there_are_as_many():
    files = {"a": cells("one", "two", is_solution=True)}
    assert written_answers(files, ["p", "q"]) == {"p": ("", "[one]"), "q": ("", "[two]")}
    assert written_answers(files, ["p", "q", "r"]) == {}
