"""An instructor's week: adjustments, a late batch, a regrade, and feedback going back."""

import csv
import re
import zipfile
from pathlib import Path

import pytest

from softgrade.classes import publishing
from softgrade.classes.running.traits import traits_of
from softgrade.cli.main import main
from softgrade.submission.source import Source
from tests.helpers import SOUND_SOURCE, need_sandbox, read_grades, softgrade, write, write_zip
from tests.programs import CORPUS, PLANTED

pytestmark = pytest.mark.usefixtures("quick_python")

FAULTY = PLANTED["python.epsilon-guard.added"].source
CANVAS = "Student,ID,SIS Login ID,Section,Lab (3)\nPoints Possible,,,,10\n" + "".join(
    f"Student {n},100{n},s0{n},A,\n" for n in range(1, 6)
)


@pytest.fixture(autouse=True)
def sandboxed():
    need_sandbox()


@pytest.fixture
def week():
    files = {"one_1001_7001_main.py": FAULTY, "two_LATE_1002_7002_main.py": SOUND_SOURCE}
    files |= {"three_1003_7003_a.py": FAULTY + "#", "three_1003_7004_b.py": SOUND_SOURCE + "#"}
    write_zip("first.zip", files)
    write("roster.csv", CANVAS)
    write("softgrade.toml", "[late]\npercent_per_day = 10\nmax_percent = 25")
    return run("first.zip", "--roster", "roster.csv")


def run(*arguments, **options):
    return softgrade("class", *arguments, "--out", Path("graded").resolve(), **options)


def rows(name):
    with Path("graded", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def column(name):
    return {who: row[name] for who, row in read_grades("graded").items()}


def uploaded():
    return [row[-1] for row in rows("upload.csv")[2:]]


@pytest.mark.slow
def test_decisions_last_and_are_shown(week):
    assert (week.returncode, "deduct again" in week.stdout) == (1, True)
    assert "three_1003,,a.py,,," in Path("graded/index.html").read_text(encoding="utf-8")
    decisions = (
        "\ufeffStudent;SCORE;File;Same_As;days_late;Reason\r\n;;;;;\r\n"
        "1001;92,5;;;;=<b>on appeal\r\nS02;;;;2.5;\r\nTHREE_1003;;b.py;;;\r\n"
        "1004;;;three_1003;;\r\n1005;ex;;;;\r\n"
    )
    write("graded/adjustments.csv", decisions)
    done = run("first.zip", "--roster", "roster.csv")
    assert (done.returncode, "Graded 1 submission" in done.stdout) == (0, True)
    assert "5 grades changed" in done.stdout
    assert uploaded() == ["9.25", "7.5", "10", "10", "EX"]
    assert (column("score")["one_1001"], column("program_score")["one_1001"]) == ("92.5", "88")
    assert ["one_1001", "8.8", "9.25", "adjustments.csv: =<b>on appeal"] in rows("changes.csv")
    assert "&lt;b&gt;on appeal" in Path("graded/feedback/one_1001.html").read_text(encoding="utf-8")
    assert "3 days late" in Path("graded/feedback/two_1002.html").read_text(encoding="utf-8")
    feedback = zipfile.ZipFile("graded/feedback.zip").read("one_1001_7001_feedback.txt").decode()
    assert "Score 92.5/100" in feedback and "error[epsilon-guard]" in feedback

    Path("elsewhere").mkdir()
    again = run("../first.zip", cwd="elsewhere").stdout
    assert "Graded 0 submissions" in again and "0 grades changed" in again
    assert Path("graded/adjustments.csv").read_bytes() == decisions.encode()


@pytest.mark.slow
def test_a_wrong_adjustment_is_refused_by_its_row(week):
    before = Path("graded/grades.csv").read_bytes()
    for text, complaint in [
        ("student,score\nnobody,5", "row 2: 'nobody' matches no submission"),
        ("student,score\n1001,101", "from 0 to 100"),
        ("student,scroe\n1001,5", "Did you mean score?"),
        ("student,score\n1001,5\ns01,6", "another score"),
        ("student,score\n1001,87,5", "more cells than the header"),
        ("student,same_as\n1001,1002\n1002,1001", "in a circle"),
        ("student,same_as\n1001,1005", "handed nothing in"),
        ("student,score\n1001,5".encode("utf-16"), "CSV UTF-8"),
    ]:
        write("graded/adjustments.csv", text)
        done = run("first.zip")
        assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
    assert Path("graded/grades.csv").read_bytes() == before


@pytest.mark.slow
def test_a_late_batch_and_a_regrade_drop_nobody(week):
    late = {"one_LATE_1001_8001_main-1.py": SOUND_SOURCE, "four_LATE_1004_8002_x.py": FAULTY}
    write_zip("late.zip", late)
    expected = {"four_1004": "88", "one_1001": "100", "three_1003": "", "two_1002": "100"}
    assert "2 kept from earlier runs" in run("late.zip").stdout
    assert column("score") == expected
    assert [(row[0], row[3]) for row in rows("changes.csv")[1:]] == [
        ("four_1004", "a new submission"),
        ("one_1001", "a new upload"),
    ]
    for sources in (["first.zip"], ["late.zip", "first.zip"]):
        assert "0 grades changed" in run(*sources).stdout

    # The gradebook now has one grade of ours, and one that was lowered for late work.
    write("roster.csv", CANVAS.replace("s01,A,", "s01,A,10.00").replace("s02,A,", "s02,A,6"))
    write("softgrade.toml", "[weights]\nloss-underflow = 0")
    assert "give its SOURCE again" in run("first.zip").stdout
    run("first.zip", "late.zip", "--roster", "roster.csv")
    assert (uploaded(), "Canvas shows 6" in column("note")["two_1002"]) == (["10", "10"], True)


@pytest.mark.slow
def test_an_interrupted_run_leaves_no_upload_that_disagrees(week, monkeypatch):
    def stop_after_the_grades(path, content, write=publishing.write_atomically):
        write(path, content)
        if path.name == "grades.csv":
            raise OSError("stopped")

    write("graded/adjustments.csv", "student,score\n1001,50")
    monkeypatch.setattr(publishing, "write_atomically", stop_after_the_grades)
    monkeypatch.setattr("softgrade.running.system.interrupt_on_termination", lambda: None)
    assert main(["class", "first.zip", "--out", "graded"]) == 2
    assert (column("score")["one_1001"], Path("graded/upload.csv").exists()) == ("50", False)


@pytest.mark.slow
def test_moodle_gets_a_folder_and_a_comment_for_each_member():
    folders = {"red_8_assignsubmission_file": FAULTY, "blue_9_assignsubmission_file": SOUND_SOURCE}
    write_zip("in.zip", {f"{name}/main.py": source for name, source in folders.items()})
    late = "Submitted for grading - 1 day 5 mins late"
    write(
        "sheet.csv",
        "Identifier,Full name,Status,Group,Grade,Maximum Grade,Feedback comments\n"
        f"Participant 1,Student One,{late},red,,10,\nParticipant 2,Student "
        f"Two,{late},red,,10,Mine\n"
        "Participant 8,Student Three,Draft (not submitted),blue,,10,\n",
    )
    write("softgrade.toml", "[late]\npercent_per_day = 10\ngrace_minutes = 10")
    assert run("in.zip", "--roster", "sheet.csv").returncode == 0
    one, two, three = rows("upload.csv")[1:]
    assert ([one[4], two[4], three[4]], two[6]) == (["7.8", "7.8", "10"], "Mine")
    assert "epsilon-guard" in one[6] and "draft" in column("note")["blue_9"]
    with zipfile.ZipFile("graded/feedback.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith(".txt")]
        texts = {name.split("_")[1]: archive.read(name) for name in names}
    assert {id: text[:9] for id, text in texts.items()} == {
        "1": b"Score 78/",
        "2": b"Score 78/",
        "8": b"Score 100",
    }
    write("graded/adjustments.csv", "student,score\n2,EX")
    run("in.zip")
    assert [row[4] for row in rows("upload.csv")[1:]] == ["7.8", "", "10"]


@pytest.mark.slow
def test_names_that_were_misread():
    c = (CORPUS / "sound/plain.c").read_text()
    files = {"a_1001_1_lab-3.c": f'#include "lab-3.h"\n{c}', "a_1001_2_lab-3.h": "\n"}
    files |= {"b_1002_3_main.py": FAULTY, "b_1002_4_main_fixed.py": SOUND_SOURCE}
    write_zip("in.zip", files | {"c_1003_5_main.py.txt": SOUND_SOURCE})
    write("softgrade.toml", 'program = "main.py"')
    run("in.zip")
    assert list(column("score").values()) == ["100", "88", "100"]
    assert "main.py was graded, and not main_fixed.py" in column("note")["b_1002"]
    assert "main.py.txt was graded as main.py" in column("note")["c_1003"]


@pytest.mark.slow
def test_only_a_match_that_is_unlikely_by_chance_is_flagged():
    renamed = re.sub(r"\b(memo|peak|z)\b", r"my_\1", SOUND_SOURCE).replace(" = ", "=")
    softgrade("init", "lab", "--language", "python")
    starter = Path("lab/main.py").read_text()
    short = starter.replace(
        'raise NotImplementedError("loss")', "return -math.log(softmax(logits)[label])"
    )
    sources = {
        "a": SOUND_SOURCE,
        "b": f"# Mine\n{renamed}",
        "c": starter,
        "d": starter,
        "e": short,
        "f": short,
    }
    for name, source in sources.items():
        write(f"in/{name}.py", source)
    run("in")
    assert {k: v for k, v in column("identical_to").items() if v} == {
        "a.py": "b.py",
        "b.py": "a.py",
    }
    assert column("score")["b.py"] == "100"


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("from scipy import special\ndef f(x):\n    return special.softmax(x)", "special.softmax"),
        ("from scipy.special import softmax as s\ndef softmax(x):\n    return s(x)", "s"),
        (
            "import torch.nn.functional as F\ndef f(x):\n    return F.cross_entropy(x)",
            "F.cross_entropy",
        ),
        ("import torch\ndef f(x):\n    return x.softmax(dim=1)", "x.softmax"),
        ("import torch\ndef softmax(x):\n    return softmax(x)  # torch.softmax(x)", ""),
        ("import scipy\ndef f(x):\n    pass\nprint(scipy.special.softmax([1]))", ""),
    ],
)
def test_a_librarys_softmax_is_flagged(code, call):
    assert traits_of(Source({"a.py": code.encode()}, "python", "a.py"), True).library == call


@pytest.mark.slow
def test_what_to_install_and_who_never_started():
    for name in "ab":
        write(f"in/{name}.py", f"import no_such\n{SOUND_SOURCE}#{name}")
    write("in/c.py", f"def (\n{SOUND_SOURCE}")
    said = run("in").stdout
    assert "no_such: 2 students waiting" in said and "c.py: nothing was answered" in said
    assert list(column("score").values()) == ["", "", "0"]


def test_gradescope_lateness_comes_from_the_upload_and_not_the_clock():
    write("softgrade.toml", "[late]\npercent_per_day = 10")
    dates = '"2020-03-03T00:30:00-05:00", "assignment": {"due_date": "2020-03-01T23:00:00-05:00"}'
    metadata = write("metadata.json", f'{{"created_at": {dates}}}')
    done = softgrade("check", write("a.py", FAULTY), "--metadata", metadata, "--gradescope", "-")
    assert '"score": 68' in done.stdout and "late, counted as 2 days" in done.stdout
