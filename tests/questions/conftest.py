import shutil

import pytest

from tests import homework
from tests.helpers import softgrade, with_imports, write

FEW = ["tanh", "affine_backward"]


def keyed(folder, config):
    write(folder / "softgrade.toml", config)
    write(folder / "solution.py", homework.SOLUTION)
    done = softgrade("key", "solution.py", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def whole_course(tmp_path_factory):
    return keyed(tmp_path_factory.mktemp("whole"), homework.config())


@pytest.fixture(scope="session")
def small_course(tmp_path_factory):
    return keyed(tmp_path_factory.mktemp("small"), homework.config(FEW))


@pytest.fixture
def whole(whole_course, quick_python):
    """Puts the example's NumPy questions, with solution and key, in the current folder."""
    shutil.copytree(whole_course, ".", dirs_exist_ok=True)


@pytest.fixture
def small(small_course, quick_python):
    """Likewise, for two questions."""
    shutil.copytree(small_course, ".", dirs_exist_ok=True)


@pytest.fixture
def course(quick_python):
    """Returns a function that makes a key for a config and a solution, and gives its output."""

    def make(config, solution, *flags):
        write("softgrade.toml", config)
        done = softgrade("key", write("solution.py", with_imports(solution)), *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return make
