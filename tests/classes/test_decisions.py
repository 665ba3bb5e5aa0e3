"""No run undoes what a person has decided."""

import csv
import zipfile
from pathlib import Path

import pytest

from tests.grader.test_final_grade import FAULTY, rows, run, write_roster
from tests.helpers import SOUND_SOURCE, read_grades, write

pytestmark = pytest.mark.usefixtures("quick_python")


@pytest.fixture
def essays():
    write("softgrade.toml", "seed = 1\n[manual]\nessay = 10\n")
    write("first/one_1001_7001_main.py", SOUND_SOURCE)
    write_roster()


def mark(*files):
    return run("first", *(word for file in files for word in ("--marks", file)))


def essay():
    return read_grades("graded")["one_1001"]["essay"]


def test_a_comment_does_not_erase_another_markers_points(essays):
    write("a.csv", "student,essay,essay_comment\n1001,8,\n")
    write("b.csv", "student,essay,essay_comment\n1001,,well put\n")
    mark("a.csv", "b.csv")
    assert essay() == "8" and "well put" in Path("graded/feedback/one_1001.html").read_text()


def test_a_mark_that_was_corrected_by_hand_stays(essays):
    write("a.csv", "student,essay\n1001,8\n")
    mark("a.csv")
    write("graded/adjustments.csv", "student,essay\n1001,6\n")
    assert "which stays" in mark("a.csv")[1] and essay() == "6"


def test_two_marks_that_conflict_stop_the_run_and_are_both_shown(essays):
    write("a.csv", "student,essay\n1001,8\n")
    write("b.csv", "student,essay\n1001,3\n")
    status, said = mark("a.csv", "b.csv")
    assert status == 2 and "'3' in b.csv, row 2, but '8' in a.csv, row 2" in said


def test_a_long_comment_keeps_its_lines_and_its_middle(essays):
    comment = "First.\n" + "word " * 300 + "MIDDLE " + "word " * 300 + "\nLast."
    with Path("a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["student", "essay", "essay_comment"], [1001, 8, comment]])
    mark("a.csv")
    page = Path("graded/feedback/one_1001.html").read_text()
    assert "First.\nword" in page and "MIDDLE" in page


def test_a_members_reason_does_not_cost_the_teams_score():
    write("first/red_3_assignsubmission_file/main.py", FAULTY)
    header = "Identifier,Full name,Group,Grade,Maximum Grade\n"
    write("roster.csv", f"{header}Participant 7,One,red,,100\nParticipant 8,Two,red,,100\n")
    run(decisions=["red_3,9,,,,,", "7,,,,,,was ill"])
    assert [row[3] for row in rows("upload.csv")[1:]] == ["9", "9"]


def canvas_class(name, student="Student One"):
    write(f"first/{name}", FAULTY)
    students = f"{student},1001,s01,A,\nSomeone Else,101,s02,A,\n"
    write(
        "roster.csv", f"Student,ID,SIS Login ID,Section,Lab (3)\nPoints Possible,,,,10\n{students}"
    )


def test_a_groups_number_is_not_taken_for_a_user():
    canvas_class("team_101_1001_7001_main.py")
    run()
    assert [row[1] for row in rows("upload.csv")[2:]] == ["1001"]


def test_a_group_that_is_called_late_is_not():
    canvas_class("never_late_1001_7001_main.py")
    run()
    assert [row["late"] for row in read_grades("graded").values() if row["score"]] == [""]


def test_a_reason_does_not_reach_a_group_with_a_chinese_name():
    canvas_class("\u7ea2\u961f_1001_7001_main.py", "\u5f20\u4e09")
    run(decisions=["1001,,,,1,,a private matter"])
    with zipfile.ZipFile("graded/feedback.zip") as feedback:
        text, page = map(feedback.read, feedback.namelist())
    assert b"private matter" not in text + page
