"""The course's libraries are those that its config requires, wherever it is graded."""

import subprocess
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from nbclient import NotebookClient
from nbformat import v4

from softgrade.submission.projects.layout import Layout
from softgrade.submission.projects.python import lacking
from tests.helpers import check, grade_text, softgrade, with_imports, write

DOUBLE = "def double(x):\n    return 2 * x\n"
CONFIG = '[questions.double]\ncall = "double(x)"\ninputs = { x = "array(N)" }\n'
NUMPY = f"numpy=={np.__version__.rpartition('.')[0]}.*"


@pytest.fixture
def keyed(quick_python):
    write("softgrade.toml", CONFIG)
    softgrade("key", write("solution.py", DOUBLE))


@pytest.mark.slow
def test_init_pins_what_the_graded_functions_use_in_every_script(quick_python):
    source = "import scipy.special, mpmath\ndef gauss(x):\n    return scipy.special.erf(x)\n"
    write("solution.py", with_imports(source + "gauss(np.random.randn(3))"))
    assert "Your solution runs on /" in softgrade("init", "hw", "--from", "solution.py").stderr
    requires = tomllib.loads(Path("hw/softgrade.toml").read_text())["requires"]
    assert [requires[0], *(requirement.partition("==")[0] for requirement in requires[1:])] == [
        NUMPY,
        "scipy",
    ]
    softgrade("export", "gradescope", "../a.zip", "--allow-public-key", cwd="hw")
    names = ("README.md", ".github/workflows/softgrade.yml", ".gitlab-ci.yml")
    texts = [Path("hw", name).read_text() for name in names]
    assert all(requirement in text for requirement in requires for text in texts)
    setup = zipfile.ZipFile("a.zip").read("setup.sh").decode()
    assert all(requirement.replace("==", " ") in setup for requirement in requires)


@pytest.mark.slow
def test_another_version_stops_a_class_and_not_a_check(keyed):
    write("softgrade.toml", 'requires = ["numpy==1.1.*"]\n' + CONFIG)
    command = '-m pip install "numpy==1.1.*"'
    assert command in softgrade("key", "solution.py").stdout
    result = check(write("in/a.py", DOUBLE))
    assert (result["score"], command in result["warnings"][0]) == (10, True)
    done = softgrade("class", "in", "--out", "graded", "--sandbox", "off", "--allow-public-key")
    assert (done.returncode, command in done.stderr) == (2, True)
    assert not Path("graded/results").exists()


@pytest.mark.slow
def test_a_change_of_version_regrades_a_class(keyed):
    write("softgrade.toml", 'requires = ["made_up"]\n' + CONFIG)
    write("in/a.py", DOUBLE)
    command = ("class", "in", "--out", "graded", "--sandbox", "off", "--allow-public-key")
    for version, graded in (("1.0", 1), ("1.0", 0), ("1.1", 1)):
        write("site/made_up-1.dist-info/METADATA", f"Name: made_up\nVersion: {version}\n")
        environment = {"PATH": str(Path(np.__file__).parents[4] / "bin"), "PYTHONPATH": "site"}
        assert f"Graded {graded} sub" in softgrade(*command, env=environment).stdout


def test_a_requirement_that_cannot_be_read_is_named():
    write("softgrade.toml", 'requires = ["numpy 2; rm"]')
    assert "requires has 'numpy 2; rm'" in check("a.py")["error"]


@pytest.mark.parametrize(
    ("complaint", "wanted"),
    [
        ("AttributeError: module 'numpy' has no attribute 'in1d'", "NumPy before 2.4"),
        ("AttributeError: module 'numpy.linalg' has no attribute 'vecdot'", "NumPy 2.0"),
        ("AttributeError: 'numpy.ndarray' object has no attribute 'tostring'", "NumPy before 2.3"),
        ("ImportError: cannot import name 'simps' from 'scipy.integrate' (x)", "SciPy before 1.14"),
        ("AttributeError: module 'numpy' has no attribute 'maximun'", None),
        ("AttributeError: module 'numpy.linalg' has no attribute 'trapz'", None),
    ],
)
def test_a_name_that_a_release_removed_or_added_is_known(complaint, wanted):
    assert lacking(Layout({}, "a.py"), complaint, (3, 11)) == wanted


@pytest.mark.slow
@pytest.mark.parametrize("term", ["float(x[:1])", "np.reshape(x, newshape=-1)", "x.ptp()"])
def test_what_an_older_numpy_allowed_is_never_a_zero(term, keyed):
    assert grade_text(f"def double(x):\n    return 2 * x + 0 * {term}").score in (None, 10)


@pytest.mark.slow
@pytest.mark.parametrize("on_colab", [False, True])
def test_a_notebook_that_changes_its_folder_keeps_the_config(on_colab, keyed):
    softgrade("init", ".")
    write("colab/colab.pyz", Path("colab.pyz").read_bytes())
    write("elsewhere/work.py", DOUBLE)
    cells = [
        "import runpy; runpy.run_path('colab.pyz')" * on_colab,
        f"%cd {Path('elsewhere').resolve()}",
        DOUBLE,
        "import softgrade\nassert softgrade.points('double') == softgrade.grade().score == 10",
    ]
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": "colab" * on_colab or "."}}).execute()


@pytest.mark.slow
def test_grade_works_where_only_the_colab_file_has_softgrade(keyed):
    softgrade("init", ".")
    assert subprocess.run(["python3", "-c", "import softgrade"], capture_output=True).returncode
    code = "import runpy; runpy.run_path('colab.pyz'); import softgrade\n"
    code += "print(softgrade.grade('solution.py').score)"
    assert subprocess.check_output(["python3", "-c", code], text=True) == "10.0\n"
