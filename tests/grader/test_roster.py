import re
from datetime import timedelta
from pathlib import Path

import pytest

from softgrade.base.errors import GraderError
from softgrade.classes.grades.deciding import decide
from softgrade.classes.grades.history import LastGrade
from softgrade.classes.grades.reconciling import put_on_the_rosters_scale
from softgrade.classes.intake.download import Submission
from softgrade.classes.intake.people import People
from softgrade.classes.intake.roster import read_roster
from softgrade.classes.intake.statuses import delay_in
from softgrade.classes.running.rows import Row
from softgrade.classes.upload.feedback import fill_in
from softgrade.grading.config import Config
from tests.helpers import write

CANVAS = """\
Student,ID,SIS Login ID,Section,Lab 1 (301)
    Points Possible,,,,10.00
"One, Student",1001,s01,A,{}
"Two, Student",1002,s02,A,{}
"Three, Student",1003,s03,A,EX
"""
MOODLE = """\
\ufeffIdentifier;Full name;Group;Grade;Maximum Grade;Last modified (grade);Feedback comments\r
Participant 7;Student One;team a;{};20,00;-;"Kept; as it was"\r
;;;;;;\r
Participant 8;Student Two;team b;{};20,00;-;\r
"""


def row(student, lms_id, score, platform=""):
    return Row(Submission(student, student, lms_id, platform=platform), "failed", score, 100.0)


def filled(text, *rows, column=None):
    """The upload without our comments, and the submissions that match nobody."""
    roster = read_roster(write("roster.csv", text), column)
    people = People([row.submission for row in rows], roster).all
    grades = [decide(person, {r.name: r for r in rows}, {}, Config()) for person in people]
    for grade in grades:
        put_on_the_rosters_scale(grade, LastGrade())
    fill_in(roster, grades)
    upload = re.sub(r'(?s)"<p>.*?</pre>"', "", roster.upload().decode())
    return upload, [person.name for person in people if not person.students]


def canvas(*grades):
    """Its upload, which has only the rows that we decided."""
    return re.sub(r"(?m)^.*,(EX)?\n", "", CANVAS.format(*grades))


def with_another_column(title):
    lines = CANVAS.splitlines()
    return "".join(f"{line},{'7' if number else title}\n" for number, line in enumerate(lines))


def test_canvas_is_scaled_and_other_assignments_are_left_out():
    rows = row("x", "1001", 88), row("y", "1003", 100), row("stranger", "9999", 100)
    text, unmatched = filled(with_another_column("Current Score").format("", "3"), *rows)
    assert (text, unmatched) == (canvas("8.8", ""), ["stranger"])


def test_a_grade_that_a_person_entered_stays():
    assert filled(CANVAS.format("7", ""), row("x", "1001", 88))[0] == canvas("", "")


def test_canvas_may_have_the_name_in_two_columns():
    roster = "LastName,FirstName,ID,Section,Lab (3)\nPoints Possible,,,,5\nOne,Student,1,A,{}\n"
    assert filled(roster.format(""), row("student_one", "", 100))[0] == roster.format("5")


@pytest.mark.parametrize(
    ("header", "group", "folder", "id"),
    [
        ("Identifier,Full name,Group,Grade,Maximum Grade", "red", "red-Student One", "7"),
        ("Identifier,Full name,Group,Grade,Maximum Grade", "Default group", "Default group", ""),
        ("ID,Name,Gruppe,Grade,Bestwertung", "Standardgruppe", "Standardgruppe", ""),
        ("ID,Name,Gruppe,Grade,Bestwertung", "Gruppe 1", "Gruppe 1", "3"),
    ],
)
def test_moodles_teams_are_matched_and_its_maximum_has_no_thousands(header, group, folder, id):
    roster = f"{header}\nParticipant 7,Student One,{group},{{}},100.000\n"
    assert filled(roster.format(""), row(folder, id, 88, "Moodle"))[0] == roster.format("88")


@pytest.mark.parametrize(
    ("status", "delay"),
    [
        ("Submitted for grading - 2 days 3 hours late", timedelta(days=2, hours=3)),
        ("Submitted for grading - 5 mins 1 sec late - Graded", timedelta(seconds=301)),
        ("Zur Bewertung abgegeben - 1 Tag 2 Stunden zu spät", timedelta(days=1, hours=2)),
        ("Submitted for grading - Extension granted until: 2 March 2026", timedelta()),
        ("No submission - Assignment is overdue by: 2 days", timedelta()),
        ("Przesłane do oceny - 2 dni po terminie", None),
    ],
)
def test_moodles_lateness(status, delay):
    assert delay_in(status) == delay


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        ("Points Possible", "Points\xa0Possible"),
        ("Points Possible", "Punkte"),
        ("10.00", "1.0E+01"),
    ],
)
def test_the_points_are_found_however_a_spreadsheet_spells_them(clean, saved):
    roster = "Fall term\n\n" + CANVAS.replace(clean, saved) + "Total,,,,\n"
    assert filled(roster.format("", ""), row("x", "1001", 50))[0] == re.sub(
        r'"(Two|Three).*\n', "", roster.format("5", "")
    )


def test_no_verdict_leaves_the_row_out():
    assert filled(CANVAS.format("", ""), row("x", "1001", None))[0] == canvas("", "")


def test_plain_names_match_a_login_or_a_name():
    text, _ = filled(CANVAS.format("", ""), row("S01.py", "", 50), row("student_two", "", 0))
    assert text == canvas("5", "0")


def test_two_submissions_for_one_student_fill_nothing():
    text, unmatched = filled(CANVAS.format("", ""), row("s01.py", "", 50), row("s01.c", "", 100))
    assert (text, unmatched) == (canvas("", ""), ["s01.py", "s01.c"])


def test_moodle_keeps_its_bom_semicolons_and_decimal_commas():
    rows = row("Student One", "7", 88), row("Participant", "8", 100)
    assert filled(MOODLE.format("", ""), *rows)[0] == MOODLE.format("17,6", "20")


def test_a_teams_id_is_not_taken_for_a_participants():
    assert filled(MOODLE.format("", ""), row("team b", "7", 50))[0] == MOODLE.format("", "10")


def test_a_translated_worksheet_needs_its_column_named():
    german = "ID;Name;Status;Bewertung;Bestwertung\nTeilnehmer/in7;Student One;abgegeben;{};10,00\n"
    with pytest.raises(GraderError, match=r"--column .*Bewertung"):
        filled(german)
    assert filled(german.format(""), row("Student One", "7", 75), column="Bewertung")[
        0
    ] == german.format("7,5")


def test_one_of_several_assignments_is_chosen_by_name():
    two = with_another_column("Lab 2 (302)").format("", "")
    with pytest.raises(GraderError, match=r"Lab 1 \(301\); Lab 2"):
        filled(two)
    assert filled(two, row("x", "1001", 100), column="lab 1")[0] == canvas("10", "")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (CANVAS.encode("utf-16"), "CSV UTF-8"),
        (CANVAS.replace("One", "Öne").encode("cp1252"), "CSV UTF-8"),
        ("name,grade\na,1\n", "neither a Canvas"),
        (CANVAS.replace("10.00", "ten"), "Points Possible is 'ten'"),
        (CANVAS.replace("10.00", "1.000"), "Points Possible is '1.000'"),
    ],
    ids=range(5),
)
def test_an_unusable_roster_is_refused_with_its_cause(content, complaint):
    write("roster.csv", content)
    with pytest.raises(GraderError, match=complaint):
        read_roster(Path("roster.csv"), None)
