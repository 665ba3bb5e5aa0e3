"""Each student has one final grade, and every file and page gives that one."""

import contextlib
import csv
import html
import io
import os
import re
import shutil
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from softgrade.classes import publishing
from softgrade.cli.main import main
from tests.helpers import SOUND_SOURCE, read_grades, write
from tests.programs import BATCHES, PLANTED, TABLE

pytestmark = pytest.mark.usefixtures("quick_python")

FAULTY = PLANTED["python.epsilon-guard.added"].source  # It earns 88.
FIRST = {"one_1001_7001_main.py": FAULTY, "two_1002_7002_main.py": SOUND_SOURCE}
FIRST |= {"three_1003_7003_notes.pdf": "%PDF"}
LATE = {"one_LATE_1001_8001_main.py": SOUND_SOURCE, "four_LATE_1004_8002_main.py": FAULTY + "#"}
HEADER = "student,score,same_as,days_late,add,rename,reason\n"
DECISIONS = [
    "1001,100,,,,,on appeal",
    "1001,,,,-5,,style",
    "1002,,,2,,,",
    "1003,EX,,,,,",
    "1003,,1002,,,,",
    "1005,0,,,,,absent",
]
RENDERED = ("grades.csv", "upload.csv", "feedback.zip")


def set_up():
    for folder, files in (("first", FIRST), ("late", LATE)):
        for name, text in files.items():
            write(f"{folder}/{name}", text)
    write_roster()
    write("softgrade.toml", "seed = 1\n[late]\npercent_per_day = 10\n")


def write_roster(**entered):
    rows = (f"Student {n},100{n},s0{n},A,{entered.get(f's{n}', '')}\n" for n in range(1, 6))
    write(
        "roster.csv",
        "Student,ID,SIS Login ID,Section,Lab (3)\nPoints Possible,,,,10\n" + "".join(rows),
    )


def run(*sources, decisions=None, roster=("--roster", "roster.csv")):
    """Gives the exit status, and what was said."""
    if decisions is not None:
        write("graded/adjustments.csv", HEADER + "\n".join(decisions))
    said = io.StringIO()
    with (
        mock.patch("softgrade.running.system.interrupt_on_termination"),
        contextlib.redirect_stdout(said),
        contextlib.redirect_stderr(said),
    ):
        flags = ["--out", "graded", "--sandbox", "off", *roster]
        return main(["class", *(sources or ["first"]), *flags]), " ".join(said.getvalue().split())


def rows(name):
    with Path("graded", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def uploads():
    return {row[1]: row[-1] for row in rows("upload.csv")[2:]}


def text_of(path):
    return " ".join(
        html.unescape(re.sub(r"<[^>]*>", " ", Path("graded", path).read_text())).split()
    )


def page(id):
    (row,) = (row for name, row in read_grades("graded").items() if id in name)
    return text_of(row["feedback"])


def rendered():
    files = [*Path("graded/feedback").iterdir(), *(Path("graded", name) for name in RENDERED)]
    return {path: path.read_bytes() for path in files}


class Week(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.sources = tempfile.mkdtemp(dir=self.start.parent), ["first"]
        shutil.copytree(self.start, self.folder, dirs_exist_ok=True)
        os.chdir(self.folder)

    @rule(chosen=st.lists(st.sampled_from(DECISIONS), unique_by=lambda line: line[:4]))
    def decide(self, chosen):
        write("graded/adjustments.csv", HEADER + "\n".join(chosen))

    @rule()
    def a_late_batch_comes(self):
        self.sources = ["first", "late"]

    @rule(weight=st.sampled_from([12, 17]))
    def change_a_weight(self, weight):
        config = Path("softgrade.toml").read_text().partition("[weights]")[0]
        write("softgrade.toml", f"{config}[weights]\nloss-underflow = {weight}\n")

    @rule(entered=st.sampled_from([{}, {"s1": "5"}, {"s2": "N/A", "s5": "EX"}]))
    def export_the_gradebook(self, entered):
        write_roster(**entered)

    @rule(writes=st.integers(0, 7))
    def be_interrupted(self, writes):
        def write_some(path, content, left=iter(range(writes)), real=publishing.write_atomically):  # noqa: B008
            if next(left, None) is None:
                raise KeyboardInterrupt
            real(path, content)

        with mock.patch.object(publishing, "write_atomically", write_some):
            run(*self.sources)
        self.check_the_upload()

    @rule()
    def run_to_the_end(self):
        assert run(*self.sources)[0] in (0, 1)
        self.check_the_upload()
        for name, row in read_grades("graded").items():
            upload, text = uploads().get(re.search(r"100\d", name)[0]), text_of(row["feedback"])
            is_ours = "the one that counts" not in text and "will say which counts" not in text
            if is_ours and row["score"] not in ("", "EX"):
                assert f"{upload} of 10" in text and f"{row['score']} of {row['max_score']}" in text

    def check_the_upload(self):
        """It may be missing, but never disagrees with grades.csv, unless a person's grade stays."""
        if Path("graded/upload.csv").exists():
            ours = {re.search(r"100\d", n)[0]: row for n, row in read_grades("graded").items()}
            for id, value in uploads().items():
                if value not in ("5", "EX"):
                    share = float(ours[id]["score"]) / float(ours[id]["max_score"])
                    assert float(value) == round(10 * share, 2)

    def teardown(self):
        self.run_to_the_end()
        before = rendered()
        shutil.rmtree("graded/feedback")
        for name in (*RENDERED, "index.html"):
            Path("graded", name).unlink()
        assert "0 grades changed" in run(*self.sources)[1]
        assert rendered() == before


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("week") / "start").mkdir()
    with contextlib.chdir(folder):
        set_up()
        run()
    return folder


@pytest.fixture
def week(first_run):
    shutil.copytree(first_run, ".", dirs_exist_ok=True)


@pytest.mark.slow
def test_the_files_agree_after_any_week(first_run):
    Week.start = first_run
    run_state_machine_as_test(Week, settings=settings(max_examples=8, stateful_step_count=7))


@pytest.mark.parametrize("later", ["1002,5,,,,,private", '1002,5,,,,,"private'])
def test_a_quote_that_is_left_open_is_refused_with_its_row(later, week):
    status, said = run(decisions=['1001,90,,,,,"on appeal', later])
    assert (status, "row 2" in said, "private" in page("1001")) == (2, True, False)


def test_a_new_total_lists_whose_upload_moved_and_doubts_an_override(week):
    run(decisions=["1003,100,,,,,by hand"])
    write("softgrade.toml", "seed = 1\n[weights]\nloss-underflow = 17")
    said = run()[1]
    assert [row[:3] for row in rows("changes.csv")[1:]] == [
        ["one_1001", "8.8", "8.38"],
        ["three_1003", "10", "9.52"],
    ]
    assert "was set when the total was 100" in said


def test_no_page_outlives_its_decision(week):
    run(decisions=["1005,0,,,,,absent", "1001,0,,,,,absent"])
    run(decisions=[])
    assert not any("absent" in path.read_text() for path in Path("graded/feedback").iterdir())


def test_a_persons_grade_counts_and_the_page_says_so(week):
    write_roster(s1="5", s2="N/A")
    run()
    assert uploads() == {"1002": "10"}
    assert "5 of 10" in page("1001") and "the one that counts" in page("1001")


@pytest.mark.parametrize(
    "name", ["results/two_1002*", "history.json", "class.json", "kept/softgrade.toml"]
)
def test_a_damaged_file_is_named(name, week):
    (path,) = Path("graded").glob(name)
    path.write_bytes(path.read_bytes()[:20] + b"\xff")
    Path("softgrade.toml").unlink()
    status, said = run("late")
    assert (status, path.name in said, "Traceback" in said) == (2, True, False)


def test_a_submission_that_is_settled_by_same_as_counts_once(week):
    write("stray/stray.py", FAULTY + "##")
    before = run("first", "stray")[1]
    after = run("first", "stray", decisions=["1005,,stray.py,,,,"])[1]
    assert re.search(r"(?i)mean: \S+", before)[0] == re.search(r"(?i)mean: \S+", after)[0]
    assert uploads()["1005"] == "8.8"


def test_what_a_student_is_told(week):
    assert "no grade yet" in page("1003") and "instructor" in page("1003")
    run(decisions=["1003,EX,,,,,", "Student 1,,,,+7.5,,looked at"])
    assert "You are excused" in page("1003") and "no grade yet" not in page("1003")
    assert "looked at" not in page("1001")
    assert "added 7.5, from 88 to 95.5" in page("1001") and uploads()["1001"] == "9.55"
    feedback = zipfile.ZipFile("graded/feedback.zip").read("one_1001_7001_feedback.txt")
    assert b"9.55" in feedback


@pytest.mark.slow
@pytest.mark.parametrize("roster", [(), ("--roster", "roster.csv")])
def test_a_roster_of_an_earlier_day_makes_no_upload(roster, week):
    for path in ("roster.csv", "graded/kept/roster.csv"):
        os.utime(path, (1e9, 1e9))
    for _ in range(2):
        assert "Export it again" in run(roster=roster)[1]
        assert not Path("graded/upload.csv").exists()
    write_roster()
    run()
    assert uploads() == {"1001": "8.8", "1002": "10"}


def test_a_score_under_other_settings_is_not_uploaded(week):
    write("softgrade.toml", "seed = 1\n[weights]\nloss-underflow = 17")
    status, said = run("late")
    assert (status, "other settings" in said, set(uploads())) == (1, True, {"1001", "1004"})
    assert read_grades("graded")["two_1002"]["score"] == ""


def test_a_manual_mark_is_applied_or_refused(week):
    write("softgrade.toml", "seed = 1\n[manual]\nessay = 25")
    write("graded/adjustments.csv", "student,score,essay\n1003,,5\n1005,,25\n1001,90,20")
    status, said = run()
    assert (status, "row 4: '1001' has both a final score and points" in said) == (2, True)
    write("graded/adjustments.csv", "student,score,essay\n1003,,5\n1005,,25")
    assert (run()[0], uploads()) == (1, {"1005": "2"})
    assert "Its points for essay wait" in text_of("index.html")


def test_canvas_is_sent_no_grade_that_it_has_and_no_zero_is_suggested(week):
    write_roster(s1="8.80", s2="7")
    run()
    assert uploads() == {}
    assert "1005,,,TEAMMATE" in text_of("index.html")
    assert "1005,0" not in text_of("index.html")
    run(decisions=["1001,90,,,,,"])
    run(decisions=[])
    assert uploads() == {"1001": "8.8"}  # The 9 may have been uploaded meanwhile.


def test_a_members_reason_does_not_reach_a_canvas_group(week):
    write("first/student4_1004_7004_main.py", SOUND_SOURCE + "#")
    said = run(decisions=["1001,,,,-5,,ill", "1005,,1001,,0,,", "1004,,,,-5,,style"])[1]
    with zipfile.ZipFile("graded/feedback.zip") as archive:
        texts = {name[:4]: archive.read(name).decode() for name in archive.namelist()}
    assert ("Reason: ill" in texts["one_"], "Reason: style" in texts["stud"]) == (False, True)
    assert "Reason: ill" in page("1001")
    assert "not that of the partner" in said


@pytest.mark.slow
def test_a_0_on_late_work_stays_until_a_line_settles_it(week):
    write_roster(s4="0")
    status, said = run("first", "late")
    assert (status, "1004" in uploads()) == (1, False) and "nothing is uploaded" in said
    write("graded/adjustments.csv", "student,keep_grade\n1004,0\n")
    assert "nothing is uploaded" not in run("first", "late")[1] and "1004" not in uploads()
    write("graded/adjustments.csv", "student,replace_grade\n1004,0\n")
    run("first", "late")
    assert uploads()["1004"] == "8.8"


@pytest.mark.slow
def test_a_late_penalty_is_left_to_canvas_until_our_grade_changes(week):
    run("first", "late")
    write_roster(s4="7.8")
    assert "nothing is uploaded" not in run("first", "late")[1] and "1004" not in uploads()
    assert "nothing is uploaded" in run("first", "late", decisions=["1004,,,,5,,"])[1]
    assert "1004" not in uploads()


def test_an_earlier_grade_that_a_person_restored_is_not_replaced(week):
    run(decisions=["1001,,,,5,,"])
    assert uploads()["1001"] == "9.3"
    write_roster(s1="8.8")
    assert "may have restored it" in run()[1] and "1001" not in uploads()


def test_moodles_rounding_comments_excuses_and_order():
    def worksheet(grade="", comment=""):
        header = ["Identifier", "Full name", "Grade", "Maximum Grade", "Feedback comments"]
        with Path("roster.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, ["Participant 7", "One", grade, "10", comment]])

    write("first/One_7_assignsubmission_file/main.py", FAULTY)
    worksheet()
    assert "import upload.csv first" in run()[1]
    assert "import upload.csv first" in text_of("index.html")
    comment = rows("upload.csv")[1][-1]
    for edited in (f"{comment}<p>See me.</p>", comment.replace("</pre>", "See me.</pre>")):
        run(decisions=[])
        worksheet("9", edited)
        assert "entered by a person" not in run(decisions=["7,,,,-8,,"])[1]
        _, _, grade, _, new = rows("upload.csv")[1]
        assert (grade, "See me." in new, "took off 8" in new) == ("8", True, True)
    status, said = run(decisions=["7,EX,,,,,"])
    assert (status, "the gradebook has 9" in said) == (1, True)


@pytest.mark.slow
def test_a_function_can_be_renamed():
    write_roster()
    write("softgrade.toml", TABLE)
    write("first/one_1001_7001_a.py", BATCHES.replace("softmax(", "my_softmax("))
    run()
    assert (
        "my_softmax=softmax" in text_of("index.html").replace(" ", "") and uploads()["1001"] != "10"
    )
    assert run(decisions=["1001,,,,,my_softmax=softmax,"])[0] == 0
    assert uploads()["1001"] == "10" and "my_softmax was graded as softmax" in page("1001")


def test_programs_that_differ_are_not_called_the_same():
    write_roster()
    write("first/a.py", SOUND_SOURCE)
    write("first/b.py", SOUND_SOURCE.replace("max(", "min("))
    write("first/c.py", "# Mine\n" + SOUND_SOURCE)
    said = run(roster=())[1]
    assert "a.py: the same as c.py, but" in said and "b.py: the same" not in said
