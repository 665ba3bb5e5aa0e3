"""A Python that was started early serves only where it makes no difference."""

import sys

import pytest

from softgrade.base.languages import PYTHON
from softgrade.running import server, system
from softgrade.running.backends import search_path
from softgrade.running.toolchain import find_toolchain
from tests.helpers import grade, need_sandbox, write

pytestmark = pytest.mark.skipif(not system.HAS_FORK_SERVER, reason="there is no fork server")

TELLING = """import os, sys, tempfile
facts = "numpy" in sys.modules, os.listdir(tempfile.gettempdir()), os.environ["PYTHONHASHSEED"]
sys.exit(f"{os.getppid()} {facts}")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "libraries", "sandbox", "is_used"),
    [
        ({}, [], "off", True),
        ({}, ["numpy"], "off", False),
        ({"PYTHONHASHSEED": "7"}, [], "off", False),
        *[({}, [], "landlock", False)] * (sys.platform == "linux"),
    ],
)
def test_a_spare_is_used_only_if_it_is_what_would_be_started(settings, libraries, sandbox, is_used):
    need_sandbox(sandbox)
    python = find_toolchain("python", search_path("off")).location
    server.start_spare(python, {**PYTHON.environment, **settings}, "spare", libraries)
    leader = server.spares[0].tree.leader
    result = grade(write("a.py", TELLING), sandbox=sandbox)
    said = [check.failure.stderr.strip().split(" ", 1) for check in result.checks if check.failure]
    assert {facts for _, facts in said} == {"(False, [], '0')"}
    assert (str(leader.pid) in dict(said), leader.poll() is not None) == (is_used, True)
