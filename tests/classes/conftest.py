import os
import shutil

import pytest
from selenium import webdriver

from tests.classes.week import write_week
from tests.helpers import need, need_sandbox, softgrade


@pytest.fixture(scope="session")
def graded_week(tmp_path_factory):
    need_sandbox()
    write_week(root := tmp_path_factory.mktemp("week"))
    flags = "--out", "out", "--roster", "roster.csv", "--solution", "solution.py"
    done = softgrade("class", "in", *flags, cwd=root)
    assert done.returncode == 1, done.stderr
    return root


@pytest.fixture
def week(graded_week, quick_python):
    """Puts a copy of the graded class in the current folder."""
    shutil.copytree(graded_week, ".", dirs_exist_ok=True)


@pytest.fixture(scope="session")
def browser():
    driver = shutil.which("chromedriver")
    need(driver and shutil.which("chromium"), "chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1300,900"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND", *["no-sandbox"] * (os.geteuid() == 0)]
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium
