"""A student's and an instructor's whole path, on Windows's Python and on the path that macOS takes.

`.ci/run` puts that Python in .venv/share/windows, with NumPy 1.26, and Wine runs it.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pytest

from tests import homework
from tests.helpers import eventually, need, read_grades, write, write_notebook
from tests.programs import PLAIN

ROOT = Path(__file__).parents[2]
WINDOWS = Path(sys.prefix, "share/windows")
COURSE, HANDOUT, WORK = "corrigé du cours", "devoir é 1", "mon travail à rendre.py"
CONFIG = ("--config", f"{HANDOUT}/softgrade.toml")
LAYERS = (homework.EXAMPLE.with_name("course") / "layers.py").read_text()


class Machine:
    """Runs softgrade on one kind of machine, with a console that is not UTF-8."""

    def __init__(self, python, **environment):
        self.command = [*python, "-m", "softgrade"]
        self.environment = os.environ | environment | {"PYTHONIOENCODING": "cp1252"}

    def start(self, *arguments):
        """Returns the process, and its output so far. Wine's services keep the pipe open."""
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        process = subprocess.Popen([*self.command, *arguments], env=self.environment, **streams)
        said = bytearray()

        def listen():
            with process.stdout as pipe:
                while chunk := os.read(pipe.fileno(), 4096):
                    said.extend(chunk)

        threading.Thread(target=listen, daemon=True).start()
        return process, said

    def run(self, *arguments, status=0):
        process, said = self.start(*arguments)
        try:
            ended = process.wait(300)
        finally:
            process.kill()
        time.sleep(0.2)  # For the last of its output.
        assert ended == status, said.decode("cp1252")
        return said.decode("cp1252")

    def check(self, *arguments, status):
        self.run("check", *arguments, "--json", "result.json", status=status)
        return json.loads(Path("result.json").read_bytes())


def with_fixed_addresses():
    """Returns the words that turn off random addresses, or none where a container forbids that.

    Debian's Wine fails to start a process whose heap happens to lie on a page that Windows fixes.
    """
    words = ["setarch", "--addr-no-randomize"]
    return [] if subprocess.run([*words, "true"], capture_output=True).returncode else words


@pytest.fixture(scope="module", params=["wine", "no-fork"])
def machine(request):
    if request.param == "no-fork":
        return Machine([sys.executable], SOFTGRADE_NO_FORK="1")
    need(shutil.which("wine") and WINDOWS.exists(), "it needs Wine and the Python of .ci/run")
    return Machine(
        [*with_fixed_addresses(), "wine", str(WINDOWS / "python.exe")],
        LC_ALL="C.UTF-8",  # By which Wine reads the names of files.
        WINEDEBUG="-all",
        WINEPREFIX=str(WINDOWS / "wine"),
        WINEPATH=f"Z:{WINDOWS}",
        PYTHONPATH=";".join(f"Z:{ROOT / name}" for name in ("grader", "cases", "reference")),
    )


@pytest.mark.slow
def test_a_student_checks_softmax_and_asks_for_a_lesson(machine):
    result = machine.check(str(ROOT / "reference/examples/softmax.py"), status=1)
    assert [mistake["id"] for mistake in result["mistakes"]] == ["global-max"]
    assert "maximum" in machine.run("explain", "global-max")
    assert machine.check(str(write("déjà vu/main.py", PLAIN.read_text())), status=0)["score"] == 100


@pytest.mark.slow
def test_a_course_goes_from_its_solution_to_its_grades(machine):
    shutil.copytree(homework.EXAMPLE.with_name("course"), COURSE)
    assert "Ready (3)" in machine.run("init", HANDOUT, "--from", COURSE)
    assert "full marks" in machine.run("key", COURSE, *CONFIG)
    machine.run("export", "starter", HANDOUT, "--solution", COURSE)
    machine.run("export", "gradescope", "auto é.zip", "--solution", COURSE, *CONFIG)
    assert b"\r" not in zipfile.ZipFile("auto é.zip").read("run_autograder")

    write_notebook("rendus/Zoë B.ipynb", *LAYERS.split("\n\n\n"))
    write("rendus/José A.py", LAYERS.replace("dout.sum", "dout.mean"))
    flags = ("--out", "notes é", "--solution", COURSE, "--sandbox", "off", *CONFIG)
    machine.run("class", "rendus", *flags)
    scores = {name: row["score"] for name, row in read_grades("notes é").items()}
    assert scores == {"José A.py": "30", "Zoë B.ipynb": "40"}


@pytest.fixture
def three_questions(machine):
    table = '[questions.{0}]\ncall = "{0}(x)"\ninputs = {{ x = "array(N)" }}\n'
    write("softgrade.toml", "".join(map(table.format, "fgh")) + "[limits]\ncpu_seconds = 1")
    source = "import numpy as np\n" + "".join(f"def {n}(x):\n    return 2 * x\n" for n in "fgh")
    machine.run("key", str(write("solution/work.py", source)))
    return source


@pytest.mark.slow
def test_a_loop_and_a_crash_cost_only_their_questions(machine, three_questions):
    source = three_questions + "def f(x):\n    while True: pass\n"
    write(WORK, source + "def g(x):\n    import os; os._exit(3)\n")
    result = machine.check(WORK, status=1)
    assert [question["score"] for question in result["questions"]] == [0, 0, 10]


@pytest.mark.slow
def test_watching_sees_a_save(machine, three_questions):
    write(f"work/{WORK}", three_questions + "def f(x):\n    return x\n")
    watcher, said = machine.start("check", f"work/{WORK}", "--watch")
    try:
        eventually(lambda: b"Watching" in said)
        write(f"work/{WORK}", three_questions)
        eventually(lambda: b"Fixed: f-basic" in said)
    finally:
        watcher.kill()
        watcher.wait()


@pytest.mark.slow
def test_a_name_from_another_numpy_gives_no_verdict(machine, three_questions):
    # Whichever NumPy this is, it lacks one of the two.
    write(WORK, three_questions + "def f(x):\n    return 2 * x + 0 * np.trapz(x) * np.trapezoid(x)")
    result = machine.check(WORK, status=2)
    assert result["missing"] == ("NumPy 2.0" if "wine" in machine.command else "NumPy before 2.4")
    assert "The Python that was used is" in result["error"]
