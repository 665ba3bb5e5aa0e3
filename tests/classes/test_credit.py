"""A person decides once for a group, and sees what that has moved."""

import csv
import re
import zipfile
from html import unescape
from pathlib import Path

import pytest

from tests import homework
from tests.grader.test_final_grade import FAULTY
from tests.helpers import SOUND_SOURCE, need_sandbox, read_grades, softgrade, write
from tests.programs import edited

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_python")]
MEAN = homework.planted("mean-for-sum")


def run(*sources):
    need_sandbox()
    done = softgrade("class", *sources, "--out", "out")
    assert done.returncode < 2, done.stderr
    return done.stdout


def scores(column="score"):
    return {name: row[column] for name, row in read_grades("out").items()}


def offered(word):
    lines = re.findall(r'(?s)<pre class="line">(.*?)</pre>', Path("out/index.html").read_text())
    return next(unescape(line) for line in lines if word in line)


def paste(line):
    with Path("out/adjustments.csv").open("a") as file:
        file.write(f"{line}\n")


@pytest.fixture
def homework_class():
    write("softgrade.toml", homework.config(["affine_backward"]))
    write("in/a.py", MEAN)
    write("in/b.py", edited(homework.SOLUTION, ["x.T @ dout", "(x / len(x)).T @ dout"]))
    write("in/c.py", edited(homework.SOLUTION, ["dout.sum(axis=0)", "dout.mean(axis=0)"]))
    run("in", "--solution", write("solution.py", homework.SOLUTION))


def test_credit_reaches_the_group_and_a_late_batch_and_outlasts_a_new_upload(homework_class):
    paste("a.py,,,,,was ill")
    paste(offered("POINTS").replace("POINTS", "7").replace("REASON", "only a factor"))
    said = run("in")
    assert "Graded 0" in said and "at least 7 for the mistake of a.py, which 2" in said
    assert scores() == scores("affine_backward") == {"a.py": "7", "b.py": "7", "c.py": "0"}
    page = Path("out/feedback/b.py.html").read_text()
    assert "Reason: only a factor" in page and "was ill" not in page
    write("late/a.py", homework.SOLUTION)
    write("late/d.py", f"{MEAN}# late")
    run("in", "late")
    assert scores() == {"a.py": "10", "b.py": "7", "c.py": "0", "d.py": "7"}


def test_a_topic_counts_only_those_of_whom_it_is_true(homework_class):
    said = run("in")
    assert re.search(r"dw is 1/\S+ times .*\(2 students", said)
    assert re.search(r"db is 1/\S+ times .*\(1 student,", said)


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("a.py,affine_backward=11,,", "from 0 to 10"),
        ("a.py,affine=3,,", "unknown question"),
        ("a.py,7,,", "a question and its points"),
        ("a.py,affine_backward=3,2,was ill", "would read this reason"),
    ],
)
def test_a_bad_credit_stops_the_run(row, complaint, homework_class):
    write("out/adjustments.csv", f"student,credit,add,reason\n{row}\n")
    assert complaint in softgrade("class", "in", "--out", "out").stderr


def test_for_softmax_it_goes_by_the_named_mistake_and_shows_before_the_marks_are_in():
    write("softgrade.toml", "seed = 1\n[manual]\nessay = 10\n")
    for name, source in {"a": FAULTY, "b": f"{FAULTY}\n#", "c": SOUND_SOURCE}.items():
        write(f"in/{name}.py", source)
    run("in")
    before = float(scores("program_score")["b.py"])
    paste(offered("=POINTS").replace("POINTS", "30"))
    assert "2 grades changed" in run("in")
    with Path("out/changes.csv").open(encoding="utf-8-sig") as file:
        _, _, (who, was, now, why) = csv.reader(file)
    assert (who, was) == ("b.py", f"{before:g} on the checks") and "credit on" in why
    assert float(now.split()[0]) > before
    assert "Reason" not in Path("out/feedback/b.py.html").read_text()


def test_the_offered_score_works_beside_a_mark_and_a_partners_mark_is_shared():
    write("softgrade.toml", "[manual]\nessay = 10\n")
    write("in/a.pdf", "%PDF")
    for name in "bc":
        write(f"in/{name}.py", f"{SOUND_SOURCE}#{name}")
    write("out/adjustments.csv", "student,essay,same_as\na.pdf,8,\nc.py,6,b.py\n")
    run("in")
    paste(offered("SCORE").replace("SCORE", "50"))
    run("in")
    assert scores() == {"a.pdf": "58", "b.py": "106", "c.py": "106"}


def test_lateness_has_its_column_and_its_sum_and_the_zip_has_the_page():
    write("softgrade.toml", "[late]\npercent_per_day = 10\n")
    write("in/Ann_7_assignsubmission_file/main.py", SOUND_SOURCE)
    header = "Identifier,Full name,Status,Grade,Maximum Grade\n"
    status = "Submitted for grading - 1 day 2 hours late"
    run("in", "--roster", write("roster.csv", f"{header}Participant 7,Ann,{status},,100\n"))
    assert (scores(), scores("late_penalty")) == ({"Ann_7": "80"}, {"Ann_7": "20"})
    with zipfile.ZipFile("out/feedback.zip") as archive:
        page = archive.read("Ann_7_assignsubmission_file/feedback.html").decode()
    assert "1 day 2 hours late, counted as 2 days: 20 points (20% of 100) off." in page
