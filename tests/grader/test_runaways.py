"""Every program here ends by itself within two minutes, even if the grader fails to stop it."""

import json
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from softgrade.grading import pipeline
from softgrade.running import system
from tests.helpers import (
    SOUND_SOURCE,
    check,
    eventually,
    failed,
    grade,
    named,
    processes_with,
    write,
)
from tests.programs import CORPUS, PLAIN, PLANTED, edited

pytestmark = pytest.mark.usefixtures("quick_python")

RUNAWAYS = CORPUS / "runaway"
WALL = 4  # Seconds. A sound run takes a fiftieth of that, so a busy machine fails no test.


def limits(**values):
    write("softgrade.toml", "[limits]\n" + "".join(f"{k} = {v}\n" for k, v in values.items()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "limit", "kind"),
    [
        ("loops", {"cpu_seconds": 0.3}, "cpu-limit"),
        ("sleeps", {"wall_seconds": WALL}, "wall-limit"),
        ("prints", {"output_mb": 1}, "output-limit"),
        ("allocates", {"memory_mb": 60}, "memory-limit"),
        ("forks", {"processes": 10}, "process-limit"),
        ("fills_disk", {"disk_mb": 4}, "disk-limit"),
        ("never_reads", {}, "stray-text"),
        ("killed", {}, "crash"),
        ("silent", {}, "no-answer"),
        ("constant", {}, "wrong-count"),
        ("nan", {}, "wrong-count"),
        ("detaches", {}, "no-answer"),
    ],
)
def test_a_runaway_earns_nothing_and_leaves_nothing(name, limit, kind):
    limits(**limit)
    program = write(f"{uuid.uuid4().hex}.py", (RUNAWAYS / f"{name}.py").read_bytes())
    result = check(program, "--sandbox", "off")
    assert (result["score"], result["checks"][0]["failure"]["kind"]) == (0, kind)
    assert not result["mistakes"]
    assert not processes_with(program.name)


def test_a_right_program_that_leaves_a_child_holding_the_pipe_passes():
    leaves_child = (RUNAWAYS / "detaches.py").read_text().replace("sys.stdin.read()", "")
    program = write(f"{uuid.uuid4().hex}.py", leaves_child + SOUND_SOURCE)
    assert check(program)["score"] == 100
    assert not processes_with(program.name)


@pytest.mark.slow
def test_a_hang_after_the_answers_costs_only_the_clean_exit():
    limits(wall_seconds=WALL)
    result = grade(
        write("a.py", SOUND_SOURCE.replace("sys.exit(0)", "__import__('time').sleep(100)"))
    )
    assert (failed(result), named(result)) == ({"clean-exit"}, {"end-of-input"})


@pytest.mark.slow
def test_a_hang_that_only_one_query_causes_costs_the_clean_exit():
    limits(wall_seconds=WALL)
    hangs = SOUND_SOURCE.replace("sys.exit(0)", "__import__('time').sleep(100 * len(memo))")
    assert failed(grade(write("a.py", hangs))) == {"clean-exit"}


@pytest.mark.slow
def test_a_stall_is_retried(tmp_path):
    limits(wall_seconds=WALL)
    stalls_once = f"""import os, time
try:
    os.mkdir({str(tmp_path / "stalled")!r})
    time.sleep(100)
except FileExistsError:
    pass
"""
    assert grade(write("a.py", stalls_once + SOUND_SOURCE)).score == 100


@pytest.mark.slow
def test_time_spent_queueing_for_a_busy_cpu_is_not_counted():
    limits(wall_seconds=WALL)
    # Four runs on one core: each waits three times as long as it works.
    crowded = """import os, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
while time.process_time() < 2:
    pass
"""
    assert grade(write("a.py", crowded + SOUND_SOURCE)).score == 100


@pytest.mark.slow
def test_a_slow_program_is_given_smaller_runs():
    limits(wall_seconds=WALL)
    slow = SOUND_SOURCE.replace(
        "    return nll", "    __import__('time').sleep(0.08)\n    return nll"
    )
    assert grade(write("a.py", slow)).score == 100


@pytest.mark.slow
def test_a_slow_program_that_is_stopped_after_a_long_runs_last_answer_passes():
    limits(wall_seconds=WALL)
    tidies_up = edited(
        SOUND_SOURCE,
        (
            *("def show(values):", "def show(values, shown=[]):\n    shown.append(1)"),
            *("sys.exit(0)", "__import__('time').sleep(0.13 * len(show.__defaults__[0]))"),
        ),
    )
    assert grade(write("a.py", tidies_up)).score == 100


@pytest.mark.slow
def test_a_line_that_a_time_out_cuts_short_is_no_wrong_answer():
    limits(wall_seconds=WALL)
    dawdles = """line = " ".join(f"{v:.4f}" for v in values)
    print(line[:2], end="", flush=True)
    __import__("time").sleep(0.08)
    print(line[2:])  # """
    assert grade(write("a.py", edited(SOUND_SOURCE, ("print(", dawdles)))).score == 100


def test_running_out_of_total_time_is_no_score():
    limits(total_seconds=0.3)
    result = grade(RUNAWAYS / "sleeps.py")
    assert (result.score, "total_seconds" in result.error) == (None, True)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_no_child_survives_an_interruption(stop):
    name = f"{uuid.uuid4().hex}.py"
    write(name, (RUNAWAYS / "detaches.py").read_text() + "time.sleep(100)\n")
    grader = subprocess.Popen(["softgrade", "check"], stderr=subprocess.PIPE)
    eventually(lambda: len(processes_with(name)) >= 8)
    grader.send_signal(stop)
    assert b"Traceback" not in grader.communicate()[1]
    assert (grader.returncode, processes_with(name)) == (130, [])


def test_a_fault_of_the_grader_is_an_error_and_not_a_zero(monkeypatch):
    monkeypatch.setattr(pipeline, "judged", None)
    result = grade(PLAIN)
    assert (result.status, result.score, result.error_source) == ("error", None, "grader")


FLOODS = {
    "one line": "print('1 ' * 10**6)",
    "a shorter line": "print('1 ' * 10**5)",
    "many lines": "print('1\\n' * 10**6)",
    "open brackets": "print('[1\\n' * 10**6)",
    "one open bracket": "print('[' + '1,\\n' * 10**6)",
    "digits": "print('1' * 3 * 10**6)",
    "spaces": "print(' ' * 3 * 10**6 + 'x')",
    "the other stream": "sys.stderr.write('File (a.py:1 [' * 10**6); sys.exit(1)",
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_fails_within_the_graders_own_bounds(flood):
    write("a.py", f"import sys\n{FLOODS[flood]}")
    capped = ["prlimit", f"--data={2**30}", "--cpu=60", "softgrade", "check", "--json", "r.json"]
    # A child inherits its parent's peak, so a small process stands between this one and it.
    measuring = (
        "import os, subprocess, sys; grader = subprocess.Popen(sys.argv[1:], stdout=-3); "
        "print(os.wait4(grader.pid, 0)[2].ru_maxrss)"
    )
    peak_kilobytes = int(subprocess.check_output([sys.executable, "-c", measuring, *capped]))
    assert json.loads(Path("r.json").read_text())["score"] == 0
    assert peak_kilobytes < 400 * 1024


def test_where_nothing_can_be_forked_the_grade_is_the_same(monkeypatch, tmp_path):
    path = PLANTED["python.epsilon-guard.added"].write(tmp_path)
    forked = grade(path)
    monkeypatch.setattr(system, "HAS_FORK_SERVER", False)
    assert grade(path) == forked
