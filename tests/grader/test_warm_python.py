"""A fork of a warm Python is confined as a new one is, and tells one student nothing of another."""

import json
import sys

import pytest

from softgrade.running import warm
from tests.grader.test_sandbox import USERS, contained_check
from tests.helpers import grade, need_sandbox, write

TELLING = """import json, os, sys, tempfile
{imports}
status = dict(line.split(":\\t") for line in open("/proc/self/status").read().splitlines())
sys.exit(json.dumps({{
    "is_a_fork": os.getppid() != 1,
    "has_numpy": "numpy" in sys.modules,
    "rights": [int(status[name], 16) for name in ("CapPrm", "CapEff", "CapAmb")],
    "no_new_rights": status["NoNewPrivs"],
    "is_root": 0 in os.getresuid() + os.getresgid() + tuple(os.getgroups()),
    "files": sorted(os.listdir("/proc/self/fd")),
    "processes": sum(name.isdigit() for name in os.listdir("/proc")),
    "devices": [line.split()[0] for line in open("/proc/net/dev").readlines()[2:]],
    "temporary": [tempfile.gettempdir() == os.getenv("HOME"), os.listdir(tempfile.gettempdir())],
    "environment": sorted(getattr(os, "env" + "iron")),  # That word would stop the loading ahead.
    "more": {more},
}}))
"""


def told(imports="", more="0"):
    need_sandbox("bubblewrap")
    program = write("a.py", TELLING.format(imports=imports, more=more))
    result = grade(program, sandbox="bubblewrap", only=("probs-basic",))
    return json.loads(result.checks[0].failure.stderr)


@pytest.fixture(autouse=True)
def no_warm_python_is_left(monkeypatch):
    monkeypatch.setattr(warm, "_kept", kept := [])
    yield
    for python in kept:
        python.end()


@pytest.mark.slow
def test_a_fork_finds_what_a_new_python_does_and_a_new_one_serves_if_none_can_enter(monkeypatch):
    forked = told()
    monkeypatch.setattr(warm.WarmPython, "fork_into", lambda *_: None)
    started = told()
    assert (forked.pop("is_a_fork"), started.pop("is_a_fork")) == (True, False)
    assert forked.pop("processes") == started.pop("processes") + 1  # The shell that holds it open.
    forked["environment"].append("PWD")  # Bubblewrap sets that, to a folder that is not the run's.
    assert forked | {"environment": sorted(forked["environment"])} == started


@pytest.mark.slow
@pytest.mark.parametrize("user", USERS)
def test_a_fork_has_no_rights(user):
    program = write("a.py", TELLING.format(imports="", more=0))
    result = contained_check(program, "bubblewrap", user, "--only", "probs-basic")
    facts = json.loads(result["checks"][0]["failure"]["stderr"])
    assert (facts["is_a_fork"], facts["rights"], facts["no_new_rights"]) == (True, [0, 0, 0], "1")
    assert (facts["is_root"], facts["devices"], facts["processes"]) == (False, ["lo:"], 3)


@pytest.mark.slow
def test_two_students_share_no_generator_no_library_and_no_module():
    draws = (
        "[numpy.random.rand(), random.random(), hasattr(numpy, 'mark'), setattr(numpy, 'mark', 1)]"
    )
    first, second = (told("import numpy.random, random", draws)["more"] for _ in range(2))
    assert len(warm._kept) == 1 and not second[2]
    assert first[0] != second[0] and first[1] != second[1]
    assert not told()["has_numpy"]


def test_what_one_student_leaves_does_not_reach_the_next():
    places = "['/dev/shm/left', os.getenv('HOME') + '/left']"
    leaving = f"[open(place, 'w').write('left') for place in {places}]"
    assert told(more=leaving)["more"] == [4, 4]
    finding = f"[os.path.exists(place) and open(place).read() for place in {places}]"
    assert not any(told(more=finding)["more"])


def test_no_module_that_a_student_names_is_imported_outside_the_sandbox():
    python = warm.warm_python(sys.executable, {}, ["numpy.f2py.__main__", "this", "antigravity"])
    assert python.libraries == ["numpy"]


@pytest.mark.slow
def test_a_student_who_kills_the_server_costs_the_next_nothing():
    need_sandbox("bubblewrap")
    killed = grade(write("b.py", "import os\nos.kill(os.getppid(), 9)"), sandbox="bubblewrap")
    assert (killed.score, killed.error, told()["is_a_fork"]) == (0, None, True)
