"""What the speed benchmarks share: interleaved rounds, and ratios against their targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
SOFTGRADE = str(BIN / "softgrade")
# Both sides get the same interpreter, with no shim in front of it.
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)


def run(*command, stdin=None, statuses=(0,)):
    with Path(stdin or os.devnull).open("rb") as source:
        done = subprocess.run(command, stdin=source, capture_output=True, env=ENVIRONMENT)
    assert statuses is None or done.returncode in statuses, (command, done.stdout, done.stderr)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def seconds_and_megabytes(*command):
    """The memory is the peak of all the command's processes together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):  # One of them has just ended.
            family = process, *process.children(recursive=True)
            peak = max(peak, sum(one.memory_full_info().pss for one in family))
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 2**20


def medians(works, rounds):
    """Interleaved, so that a change in the machine's load falls on all alike."""
    for work in works.values():
        work()
    times = [{name: seconds(work) for name, work in works.items()} for _ in range(rounds)]
    found = {name: statistics.median(round_times[name] for round_times in times) for name in works}
    print(", ".join(f"{name} {1000 * median:.0f} ms" for name, median in found.items()), flush=True)
    return found


def report(rows):
    """Each row is what, a ratio, a comparison and a target. Returns whether one is missed."""
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for what, ratio, comparison, target in rows:
            met = ratio >= target if comparison == ">=" else ratio <= target
            missed |= not met
            verdict = "" if met else "MISSED"
            print(f"{what:<46}{ratio:8.3f}  {comparison} {target:<6}{verdict}", flush=True)
    return missed
