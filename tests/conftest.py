import os
import signal
import sys
import sysconfig
import venv
from pathlib import Path

import hypothesis
import pytest

pytest.register_assert_rewrite("tests.helpers")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# Python submissions run on this environment's Python, which has NumPy and SciPy.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "FORCE_COLOR", "NO_COLOR", "COLUMNS"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each command would compile all of softgrade.
os.environ["PIP_COMPILE"] = "false"  # Nearly half of an install, for files that are seldom read.
# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def hookless_environment(tmp_path_factory):
    """This environment's libraries without its start-up hooks, which double a short run's time."""
    root = tmp_path_factory.mktemp("python")
    venv.create(root, symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", {"base": root})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return paths["scripts"]


@pytest.fixture
def quick_python(hookless_environment, monkeypatch):
    monkeypatch.setenv("PATH", hookless_environment, prepend=os.pathsep)
