"""Speed and memory, as ratios within one run: python -m tests.benchmarks.speed --oj PATH

The peer is online-judge-tools on our exported cases, and the floor is one process fed them all.
Without --oj, the peer is one process for each case, two at a time. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import psutil

from softgrade.grading.config import Config
from softgrade_reference.protocol import as_text, join
from tests.programs import CORPUS, PLAIN, PLANTED, SINGLES

BIN = Path(sys.executable).parent
SOFTGRADE = str(BIN / "softgrade")
# Both sides get the same interpreter, with no shim in front of it.
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)
# The two most common mistakes, together.
TYPICAL = ("python.no-shift.everywhere", "python.log-of-probability.direct")


def run(*command, stdin=None, statuses=(0,)):
    with Path(stdin or os.devnull).open("rb") as source:
        done = subprocess.run(command, stdin=source, capture_output=True, env=ENVIRONMENT)
    assert statuses is None or done.returncode in statuses, (command, done.stdout, done.stderr)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(works, rounds):
    """Interleaved, so that a change in the machine's load falls on all alike."""
    for work in works.values():
        work()
    times = [{name: seconds(work) for name, work in works.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in works}


def one_process_each(command):
    with ThreadPoolExecutor(2) as pool:
        cases = Path("cases").glob("*.in")
        list(pool.map(lambda case: run(*command, stdin=case, statuses=None), cases))


def peer(oj):
    if not oj:
        return lambda *command, passes=True: one_process_each(command)
    # A fresh entry in its cache keeps oj from looking for updates.
    cache = Path("cache", "online-judge-tools")
    cache.mkdir(parents=True)
    entry = {"time": int(time.time()), "version": "0.0.0"}
    names = ("online-judge-tools", "online-judge-api-client")
    (cache / "pypi.json").write_text(json.dumps(dict.fromkeys(names, entry)))
    ENVIRONMENT["XDG_CACHE_HOME"] = str(cache.parent.resolve())
    options = "test", "-j", "2", "-e", "1.5e-4", "-d", "cases", "-c"
    return lambda *command, passes=True: run(
        oj, *options, " ".join(command), statuses=(0,) if passes else (0, 1)
    )


def write_class(folder, size):
    """Half sound and half faulty, with every planted mistake in turn. No two files are alike."""
    folder.mkdir()
    faulty = cycle(each.source for each in SINGLES if each.file == PLAIN.name)
    for number in range(size):
        source = next(faulty) if number % 2 else PLAIN.read_text()
        (folder / f"s{number:04}.py").write_text(f"{source}\nSTUDENT = {number}\n")
    return folder


def grade_class(size):
    """Seconds for each submission, and the peak memory of the grader's own processes in MB."""
    folder = write_class(Path(f"class-{size}"), size)
    command = [SOFTGRADE, "class", str(folder), "--out", f"graded-{size}"]
    started, peak = time.perf_counter(), 0
    grader = psutil.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while True:
        peak = max(peak, sum(each.memory_info().rss for each in (grader, *grader.children())))
        try:
            assert grader.wait(timeout=1) == 0
            return (time.perf_counter() - started) / size, peak / 2**20
        except psutil.TimeoutExpired:
            continue


def measure(options):
    """Rows of what, ratio, comparison and target."""
    other = peer(options.oj)
    run(SOFTGRADE, "export", "cases", "cases")
    Path("all.in").write_text(as_text(join(case.script for case in Config().suite.cases)))
    faulty = PLANTED[TYPICAL[0]].source.replace(*PLANTED[TYPICAL[1]].edits)
    Path("faulty.py").write_text(faulty)
    python, sound, c = sys.executable, str(PLAIN), str(CORPUS / "sound" / "plain.c")

    def peer_on_c():
        run("cc", c, "-o", "program", "-lm")
        other("./program")

    t = medians(
        {
            "bare interpreter": lambda: run(python, "-c", "pass"),
            "help": lambda: run(SOFTGRADE, "--help"),
            "floor": lambda: run(python, sound, stdin="all.in"),
            "sound": lambda: run(SOFTGRADE, "check", sound),
            "peer, sound": lambda: other(python, sound),
            "c": lambda: run(SOFTGRADE, "check", c),
            "peer, c": peer_on_c,
            "faulty": lambda: run(SOFTGRADE, "check", "faulty.py", statuses=(1,)),
            "peer, faulty": lambda: other(python, "faulty.py", passes=False),
        },
        options.rounds,
    )
    print(", ".join(f"{name} {1000 * each:.0f} ms" for name, each in t.items()))
    print(f"check on a sound program takes {t['sound'] / t['floor']:.1f} times the floor")
    yield (
        "check, sound Python: speed-up",
        t["peer, sound"] / t["sound"],
        ">=",
        8 if options.oj else 5,
    )
    yield "check, faulty Python: speed-up", t["peer, faulty"] / t["faulty"], ">=", 3
    if options.oj:
        yield "check, sound C: speed-up", t["peer, c"] / t["c"], ">=", 3
    yield "faulty against sound: slow-down", t["faulty"] / t["sound"], "<=", 5
    yield "--help against a bare start", t["help"] / t["bare interpreter"], "<=", 8
    if options.class_size:
        each, memory = grade_class(options.class_size)
        sample = sorted(Path(f"class-{options.class_size}").iterdir())
        theirs = [
            seconds(lambda p=p: other(python, str(p), passes=False)) for p in sample[::13][:10]
        ]
        print(f"class: {each:.3f} s each, {memory:.0f} MB; peer {statistics.mean(theirs):.2f} s")
        yield "class: speed-up", statistics.mean(theirs) / each, ">=", 15 if options.oj else 5
    if options.class_size and options.large:
        each_of_many, memory = grade_class(10 * options.class_size)
        yield "class, ten times the size: time for each", each_of_many / each, "<=", 1.15
        yield "class, ten times the size: peak MB", memory, "<=", 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--oj", type=os.path.abspath, help="online-judge-tools' command")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--class-size", type=int, default=200)
    parser.add_argument("--large", action="store_true", help="also a class ten times that size")
    options, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for what, ratio, comparison, target in measure(options):
            met = ratio >= target if comparison == ">=" else ratio <= target
            missed |= not met
            print(
                f"{what:<42}{ratio:7.2f}  {comparison} {target:<5}{'' if met else 'MISSED'}",
                flush=True,
            )
    return missed


if __name__ == "__main__":
    sys.exit(main())
