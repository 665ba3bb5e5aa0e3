"""An official grade rests on answers that are secret and up to date, and they stay secret."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from softgrade.cli.main import main
from softgrade.running import choice
from tests.helpers import (
    check,
    grade_text,
    need_backend,
    need_sandbox,
    read_grades,
    softgrade,
    with_imports,
    write,
)
from tests.programs import PLAIN

SLOPE = "def slope(x):\n    return np.where(x > 0, 1.0, 0.1)\n"
STEPS = SLOPE + "def hits(x, y):\n    return np.mean(x.argmax(1) == y)\n"
STEPS += "def ramp(n):\n    return np.arange(n) / n\n"
CONFIG = '[questions.slope]\ncall = "slope(x)"\ninputs = { x = "array(N, D)" }\n'
MORE = """[questions.hits]
call = "hits(x, y)"
inputs = { x = "array(N, C)", y = "labels(N, C)" }
[questions.ramp]
call = "ramp(n)"
inputs = { n = "N" }
"""
# Repeats the answer to the public case whose first input is nearest.
MEMORISER = """import base64, json
def unpacked(data):
    if not isinstance(data, dict):
        return np.array(data)
    return np.frombuffer(base64.b64decode(data["data"])).reshape(data["shape"])
KEY = json.load(open("answers.json"))["questions"]
def nearest(id, name, x):
    first = KEY[id]["cases"][0]["inputs"]
    def gap(case):
        theirs = unpacked((first | case["inputs"])[name])
        return abs(theirs - x).sum() if theirs.shape == np.shape(x) else np.inf
    return unpacked(min(KEY[id]["cases"], key=gap)["answers"][0]["encoded"])
def slope(x): return nearest("slope", "x", x)
def hits(x, y): return nearest("hits", "x", x)
def ramp(n): return nearest("ramp", "n", n)
"""


def run_class(*flags):
    return softgrade("class", "in", "--out", "graded", *flags)


def hand_in_a_memoriser():
    write("in/a/work.py", with_imports(MEMORISER))
    write("in/a/answers.json", Path("softgrade.key").read_bytes())


@pytest.fixture
def graded(course):
    need_sandbox()
    course(CONFIG, SLOPE)
    hand_in_a_memoriser()
    assert run_class("--solution", "solution.py").returncode == 0


@pytest.fixture
def handout(quick_python, monkeypatch):
    write("solution.py", with_imports(SLOPE + "slope(np.random.randn(4, 5))"))
    softgrade("init", "hw", "--from", "solution.py")
    monkeypatch.chdir("hw")


@pytest.mark.slow
def test_memorised_answers_earn_nothing_where_they_are_piecewise_constant(course):
    need_sandbox()
    assert "repeating the public answers" not in course(CONFIG + MORE, STEPS)
    hand_in_a_memoriser()
    write("in/b.py", with_imports(STEPS))
    assert check("in/a")["score"] >= 20
    for seed in (5, 6):
        run_class("--solution", "solution.py", "--seed", seed)
        assert [row["score"] for row in read_grades("graded").values()] == ["0", "30"]


@pytest.mark.slow
def test_a_question_that_stays_open_is_named_with_the_edit_that_closes_it(course):
    config = '[questions.f]\ncall = "f(t)"\ninputs = { t = "choice(1, 2, 3)" }\n'
    assert 't = "number(low, high)"' in course(config, "def f(t): return 0.5**t")
    closed = config.replace("choice(1, 2, 3)", "number(1, 3)")
    assert "repeating" not in course(closed, "def f(t): return 0.5**t")


@pytest.mark.slow
def test_a_failed_secret_case_is_shown_to_the_staff_alone(graded):
    (cause,) = json.loads(Path("graded/results/a.json").read_text())["secret_causes"]
    line = cause["input"].splitlines()[1]
    assert line in Path("graded/staff/a.html").read_text()
    assert line not in Path("graded/feedback/a.html").read_text()
    assert "is not shown" in Path("graded/feedback/a.html").read_text()


@pytest.mark.slow
def test_a_class_does_not_go_on_with_stale_answers(graded, course):
    assert run_class().returncode == 0
    course(CONFIG, SLOPE.replace("0.1", "0.2"))
    assert "has other answers to slope" in run_class().stderr
    course(CONFIG + MORE, STEPS)
    said = run_class().stderr
    assert ("--solution FILE" in said, "softgrade key" in said) == (True, False)


def test_the_key_covers_the_support_files(course):
    write("given.py", "LEAK = 0.1\n")
    solution = "from given import LEAK\n" + SLOPE.replace("0.1", "LEAK")
    course('support = ["given.py"]\n' + CONFIG, solution)
    write("given.py", "\ufeffLEAK = 0.1 \r\n\r\n")
    assert grade_text(solution).score == 10
    write("given.py", "LEAK = 0.2\n")
    result = grade_text(solution)
    assert (result.score, "given.py has changed" in result.error) == (None, True)


def test_a_line_break_in_a_key_changes_nothing(course):
    course(CONFIG, SLOPE)
    write("softgrade.key", Path("softgrade.key").read_bytes().replace(b"float64", b"flo\nat64"))
    assert grade_text(SLOPE).score == 10


@pytest.mark.slow
def test_git_takes_nothing_private_from_a_handout(handout):
    need_sandbox()
    write("in/a.py", with_imports(SLOPE))
    flags = ("--solution", "../solution.py")
    assert "lies in the handout" in run_class(*flags).stdout
    assert softgrade("export", "gradescope", "autograder.zip", *flags).returncode == 0
    assert softgrade("export", "otter", "hidden", *flags).returncode == 0
    subprocess.run(["git", "init", "-q"], check=True)
    taken = subprocess.check_output(["git", "add", "-An"], text=True)
    assert "softgrade.key" in taken
    assert not [name for name in ("in/", "graded", "autograder", "hidden") if name in taken]


@pytest.mark.slow
def test_a_solution_that_lies_in_the_handout_is_refused(quick_python):
    write("hw/solved.py", with_imports(SLOPE + "slope(np.random.randn(4, 5))"))
    done = softgrade("init", "hw", "--from", "hw/solved.py")
    assert done.returncode == 2 and "hw/solved.py cannot lie in it" in done.stderr
    assert [path.name for path in Path("hw").iterdir()] == ["solved.py"]


@pytest.mark.slow
def test_a_secret_key_is_neither_written_into_a_handout_nor_packed(handout):
    flags, bundle = ("../solution.py", "--seed", "secret"), Path("colab.pyz").read_bytes()
    assert "--out DIR" in softgrade("key", *flags).stderr
    assert softgrade("key", *flags, "--out", "../private").returncode == 0
    write("softgrade.key", Path("../private/softgrade.key").read_bytes())
    assert "must not be handed out" in softgrade("init", ".").stderr
    assert Path("colab.pyz").read_bytes() == bundle


@pytest.mark.slow
def test_a_notebooks_cell_is_graded_by_the_key_that_the_environment_names(course, monkeypatch):
    course(CONFIG, SLOPE)
    write("answers.json", Path("softgrade.key").read_bytes())
    softgrade("key", "solution.py", "--seed", "secret", "--out", "private")

    def points(source):
        cell = with_imports(source) + "\nimport softgrade\nprint(softgrade.points('slope'))"
        said = subprocess.check_output([sys.executable, write("cell.py", cell)], text=True)
        return float(said.split()[-1])

    assert points(MEMORISER) == 10
    monkeypatch.setenv("SOFTGRADE_CONFIG", "private/softgrade.toml")
    assert (points(MEMORISER), points(SLOPE)) == (0, 10)


@pytest.mark.slow
def test_otters_tests_are_hidden_and_an_edited_one_is_kept(course):
    course(CONFIG, SLOPE)
    assert "--allow-public-key" in softgrade("export", "otter", "tests").stderr
    command = ("export", "otter", "tests", "--solution", "solution.py")
    assert [softgrade(*command).returncode for _ in range(2)] == [0, 0]
    text = Path("tests/slope.py").read_text()
    assert ("hidden=True" in text, "hidden=False" in text) == (True, False)
    write("tests/slope.py", text + "# edited\n")
    assert softgrade(*command).returncode == 2
    assert Path("tests/slope.py").read_text().endswith("# edited\n")


@pytest.mark.slow
def test_a_starter_leaves_out_a_classs_folder(graded):
    write("solution/work.py", "def f():\n    # BEGIN SOLUTION\n    pass\n    # END SOLUTION\n")
    Path("graded").rename("solution/graded")
    Path("softgrade.toml").unlink()
    softgrade("export", "starter", "hw", "--solution", "solution")
    assert [path.name for path in Path("hw").iterdir()] == ["work.py"]


def test_check_is_sandboxed_by_default_and_says_so_where_it_cannot_be(monkeypatch, capsys):
    need_sandbox()
    assert check(PLAIN)["sandbox"] != "off"
    monkeypatch.setattr(choice, "_obstacle", lambda backend: "blocked")
    monkeypatch.setattr("softgrade.running.system.interrupt_on_termination", lambda: None)
    monkeypatch.setattr("softgrade.cli.check.adopt_orphans", lambda: None)
    assert main(["check", str(PLAIN)]) == 0
    assert capsys.readouterr().err.count("no sandbox works here") == 1


@pytest.mark.slow
def test_a_class_is_refused_while_a_submission_could_read_the_others():
    need_backend("user")
    with tempfile.TemporaryDirectory() as folder:
        source = write(f"{folder}/in/a.py", PLAIN.read_text()).parent
        command = ("class", source, "--out", "graded", "--sandbox", "user")
        Path(folder).chmod(0o755)
        assert f"a submission could read {source}" in softgrade(*command).stderr
        source.chmod(0o700)
        assert softgrade(*command).returncode == 0


def test_init_on_a_full_disk_leaves_no_half_of_a_file():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert softgrade("init", "hw", "--language", "c", preexec_fn=limit).returncode == 2
    assert not list(Path("hw").glob("tools/*"))
