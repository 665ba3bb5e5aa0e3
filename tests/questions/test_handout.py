"""Every function is accounted for, and nothing of the solution is in what students get."""

import gzip
import html
import json
from pathlib import Path

import numpy as np
import pytest

from softgrade.authoring.course import Course
from softgrade.grading.config import Config
from tests.helpers import grade, softgrade, write, write_zip

pytestmark = pytest.mark.usefixtures("quick_python")

BODY = "return np.maximum(x, 0) + slope * np.minimum(x, 0)"
PLAIN = f"import numpy as np\ndef leaky(x, slope):\n    {BODY}\n"
MARKED = PLAIN.replace(BODY, f"# BEGIN SOLUTION\n    {BODY}\n    # END SOLUTION")
EXAMPLE = "import numpy as np\nfrom layers import leaky\nleaky(np.array([1.5, -2.0, 0.3]), 0.1)\n"


def export():
    return softgrade("export", "starter", "hw", "--solution", "solution")


def handed_out():
    return {path.relative_to("hw").as_posix() for path in Path("hw").rglob("*") if path.is_file()}


def pdf_of(text):
    page = b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>"
    stream = b"BT /F 9 Tf <%b> Tj ET" % text.encode().hex().encode()
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[3 0 R]/Count 1>>", page]
    objects += [b"<</Length %d>>stream\n%b\nendstream" % (len(stream), stream)]
    objects += [b"<</Type/Font/Subtype/Type1/BaseFont/Courier>>"]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, start=1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF\n"


def test_a_copy_is_found_by_its_content_and_a_large_file_goes_out():
    coloured = "".join(f"<span>{html.escape(word)}</span> " for word in PLAIN.split())
    copies = {
        "layers.py~": PLAIN,
        "page.html": coloured,
        "notes.dat": json.dumps({"cells": [{"source": PLAIN.splitlines(True)}]}),
        "wide.txt": PLAIN.encode("utf-16"),
        "old.gz": gzip.compress(PLAIN.encode()),
        "print.pdf": pdf_of(BODY),
        "last_year/layers.py": "def leaky(x, slope):\n    return x * slope ** (x < 0)\n",
    }
    for name, content in {"layers.py": MARKED, "data.bin": bytes(17 << 20), **copies}.items():
        write(f"solution/{name}", content)
    write_zip("solution/all.zip", {"deep/a.py": PLAIN})
    said = export().stdout
    assert handed_out() == {"layers.py", "data.bin"}
    assert all(f"left out {name}, since it holds" in said for name in (*copies, "all.zip"))


def test_a_task_in_another_language_is_emptied():
    write("solution/layers.py", MARKED)
    write(
        "solution/ops.cc", "int f() {\n  /// BEGIN SOLUTION\n  return g(7);\n  /// END SOLUTION\n}"
    )
    export()
    assert Path("hw/ops.cc").read_text() == "int f() {\n  /// BEGIN SOLUTION\n  /// END SOLUTION\n}"


def test_a_file_of_an_earlier_export_stops_it_and_is_not_touched():
    write("solution/layers.py", MARKED)
    write("hw/layers.py", PLAIN)
    done = export()
    assert done.returncode == 2 and "layers.py holds the solution of leaky" in done.stderr
    assert Path("hw/layers.py").read_text() == PLAIN


def test_what_only_marked_code_uses_is_the_solution():
    write("solution/tricks.py", "def trick(x):\n    return x + 1\n")
    write("solution/utils.py", "def offered(x):\n    return x + 2\n")
    write(
        "solution/layers.py",
        """from tricks import trick
from utils import offered
def private(x):
    return x + 3
def task(x):
    # You may use offered.
    # BEGIN SOLUTION
    return private(trick(offered(x)))
    # END SOLUTION
""",
    )
    assert [name for name, _ in Course(Path("solution"), Config()).support()] == ["utils.py"]
    said = export().stdout
    assert handed_out() == {"layers.py", "utils.py"} and "left out tricks.py" in said
    assert Path("hw/layers.py").read_text().startswith("from utils import offered\ndef task")


def test_the_starter_says_what_each_function_is():
    both = "def given(x):\n    return x\ndef test_it():\n    assert given(1)\n"
    write("solution/a.py", f"{PLAIN}{both}def scale():\n    return 2\ndef mine():\n    return 3\n")
    write("starter/a.py", f"{PLAIN.replace(BODY, 'pass')}{both}def scale():\n    return 1\n")
    accounts = Course(Path("solution"), Config(), Path("starter")).accounts
    assert {account.title: account.role for account in accounts} == {
        "leaky": "task",
        "given": "provided",
        "test_it": "test",
        "scale": "unsure",
        "mine": "helper",
    }


@pytest.fixture
def handout():
    write("solution/layers.py", PLAIN.replace(":\n", ':\n    """Add the two clipped halves."""\n'))
    write("starter/layers.py", PLAIN.replace(BODY, '"""A leaky ReLU."""\n    pass'))
    write("starter/README.md", "Our own words.")
    for folder in ("solution", "starter"):
        write(f"{folder}/lesson.py", EXAMPLE)
    done = softgrade("init", "hw", "--from", "solution", "--starter", "starter")
    assert done.returncode == 0 and "Of 1 function: 1 task, 0 provided" in done.stdout


@pytest.mark.slow
def test_the_starter_is_the_handout_and_verify_checks_it_after_an_edit(handout):
    readme = Path("hw/README.md").read_text()
    assert "Our own words." in readme and "A leaky ReLU." in readme and "clipped" not in readme
    assert "# Tasks in layers.py: leaky" in Path("hw/softgrade.toml").read_text()
    config = Path("hw/softgrade.toml")
    assert [grade(folder, config=config).score for folder in ("hw", "solution")] == [0, 10]
    verify = "verify", "--solution", "../solution"
    assert softgrade(*verify, cwd="hw").returncode == 0
    write("hw/.ipynb_checkpoints/hint.txt", BODY)
    done = softgrade(*verify, cwd="hw")
    assert done.returncode == 1 and "hint.txt holds the solution of leaky" in done.stdout
    assert "hint.txt holds" in softgrade("key", "../solution", cwd="hw").stderr


@pytest.mark.slow
def test_withheld_labels_lie_beside_the_solution_and_not_in_the_handout(handout):
    with Path("hw/softgrade.toml").open("a") as config:
        config.write(
            """[questions.signs]
call = "leaky(x, 0.5)"
inputs = { x = "np.load('y.npy') - 0.5", y = "np.load('y.npy')" }
measure = "np.mean((result > 0) == y)"
goal = [0.5, 0.9]
"""
        )
    np.save("hw/y.npy", np.arange(40) % 2)
    assert "y.npy holds the labels" in softgrade("key", "../solution", cwd="hw").stderr
    Path("hw/y.npy").rename("solution/y.npy")
    assert softgrade("key", "../solution", cwd="hw").returncode == 0


def test_there_is_a_config_even_when_nothing_can_be_drafted():
    done = softgrade(
        "init", "hw", "--from", write("solution.py", "def f(path):\n    return open(path)\n")
    )
    assert (
        done.returncode == 0
        and "# Unsure in solution.py: f" in Path("hw/softgrade.toml").read_text()
    )
    assert "no question yet" in grade("solution.py", config=Path("hw/softgrade.toml")).error


def test_a_function_that_the_text_asks_for_does_not_go_out_for_want_of_a_marker():
    write("solution/layers.py", MARKED + "def double(x):\n    return x + x\n")
    write("solution/README.md", "First implement the function **`double`**.")
    done = export()
    assert done.returncode == 2
    assert "asks for double, which has no marker" in done.stderr
    assert not handed_out()


def test_the_text_that_asks_for_a_function_may_be_a_support_file():
    write("solution/layers.py", MARKED + "def double(x):\n    return x + x\n")
    course = Course(Path("solution"), Config(support=(("task.md", b"Implement `double`."),)))
    assert course.loose_todos == ["the course's text asks for double, which has no marker"]


def test_a_module_that_the_text_asks_for_is_not_called_provided_nor_shipped():
    write("solution/main.py", "import maths\n" + MARKED)
    write("solution/maths.py", "class Scaler:\n    def apply(self, x):\n        return x + x\n")
    write("solution/README.md", "Implement the **Scaler** class.")
    done = softgrade("init", "hw", "--from", "solution")
    assert "asks for it, but it has no marker: Scaler.apply" in " ".join(done.stdout.split())
    assert "support" not in Path("hw/softgrade.toml").read_text()
