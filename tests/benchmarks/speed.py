"""Speed and memory, as ratios within one run: python -m tests.benchmarks.speed --oj PATH

The peer is online-judge-tools on our exported cases, and the floor is one process fed them all.
Without --oj, the peer is one process for each case, two at a time. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import psutil

from softgrade.classes.running.copies import identical
from softgrade.classes.running.folder import OutputFolder
from softgrade.classes.running.rows import Row
from softgrade.classes.running.traits import statements_in
from softgrade.classes.running.work import work_of
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from softgrade.running.machine import cores
from softgrade.submission.local import read_hand_in
from softgrade_reference.protocol import as_text, join
from tests.benchmarks.timing import ENVIRONMENT, SOFTGRADE, medians, report, run, seconds
from tests.programs import CORPUS, PLAIN, PLANTED, SINGLES

# The two most common mistakes, together.
TYPICAL = ("python.no-shift.everywhere", "python.log-of-probability.direct")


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
    folder.mkdir(exist_ok=True)
    faulty = cycle(planted.source for planted in SINGLES if planted.file == PLAIN.name)
    for number in range(size):
        source = next(faulty) if number % 2 else PLAIN.read_text()
        (folder / f"s{number:04}.py").write_text(f"{source}\nSTUDENT = {number}\n")
    return folder


def grade_class(size, write=write_class, flags=()):
    """Seconds for each submission, and the peak memory of the grader's own processes in MB."""
    folder = write(Path(f"class-{size}"), size)
    command = [SOFTGRADE, "class", str(folder), "--out", f"graded-{size}", *flags]
    started, peak = time.perf_counter(), 0
    grader = psutil.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while True:
        peak = max(peak, sum(process.memory_info().rss for process in (grader, *grader.children())))
        try:
            assert grader.wait(timeout=1) == 0
            return (time.perf_counter() - started) / size, peak / 2**20
        except psutil.TimeoutExpired:
            continue


def pages_ratio(size, seconds_each, config=None):
    """The time for all of a graded class's pages, as a share of its first run.

    It is that of turning each hand-in into HTML, and of a rerun that has to write every page.
    """
    config, out = config or Config(), Path(f"graded-{size}")
    folder, started = OutputFolder(out), time.perf_counter()
    for record in folder.records():
        hand_in, entry = read_hand_in(Path(f"class-{size}", record.submission.name))
        work_of(hand_in, choose(hand_in, config, entry), record.result, config)
    rendering = (time.perf_counter() - started) / cores()  # In a class, each core does its share.
    for pages in ("staff", "feedback"):
        shutil.rmtree(out / pages)
    writing = seconds(lambda: run(SOFTGRADE, "class", f"class-{size}", "--out", out))
    return (rendering + writing) / (size * seconds_each)


def measure(options):
    """Rows of what, ratio, comparison and target."""
    other = peer(options.oj)
    run(SOFTGRADE, "export", "cases", "cases")
    Path("all.in").write_text(
        as_text(join(case.script for case in Config().softmax.settings.call_sets[0].suite.cases))
    )
    faulty = PLANTED[TYPICAL[0]].source.replace(*PLANTED[TYPICAL[1]].edits)
    Path("faulty.py").write_text(faulty)
    Path("noisy.py").write_text(
        PLAIN.read_text().replace("    return nll", "    print(top, nll)\n    return nll")
    )
    Path("state.py").write_text(PLANTED["python.stale-max.running"].source)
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
            "noisy": lambda: run(SOFTGRADE, "check", "noisy.py", statuses=(1,)),
            "state": lambda: run(SOFTGRADE, "check", "state.py", statuses=(1,)),
            "peer, faulty": lambda: other(python, "faulty.py", passes=False),
        },
        options.rounds,
    )
    yield "check, sound Python: to the floor", t["sound"] / t["floor"], "<=", 5
    yield (
        "check, sound Python: speed-up",
        t["peer, sound"] / t["sound"],
        ">=",
        20 if options.oj else 5,
    )
    yield (
        "check, faulty Python: speed-up",
        t["peer, faulty"] / t["faulty"],
        ">=",
        12 if options.oj else 3,
    )
    if options.oj:
        yield "check, sound C: speed-up", t["peer, c"] / t["c"], ">=", 3
    for kind in ("faulty", "noisy", "state"):
        yield f"{kind} against sound: slow-down", t[kind] / t["sound"], "<=", 5
    yield "--help against a bare start", t["help"] / t["bare interpreter"], "<=", 8
    for name in ("loops", "sleeps"):
        took = seconds(
            lambda n=name: run(SOFTGRADE, "check", CORPUS / f"runaway/{n}.py", statuses=(1,))
        )
        yield (
            f"a program that {name}: to wall_seconds",
            took / Config().limits.wall_seconds,
            "<=",
            1.5,
        )
    if options.class_size:
        yield from measure_class(options, other)


def measure_class(options, other):
    size = options.class_size
    seconds_each, memory = grade_class(size)
    sample = sorted(Path(f"class-{size}").iterdir())[::13][:10]
    theirs = statistics.mean(
        seconds(lambda p=p: other(sys.executable, str(p), passes=False)) for p in sample
    )
    print(f"class: {seconds_each:.3f} s each, {memory:.0f} MB; peer {theirs:.2f} s")
    yield "class: speed-up", theirs / seconds_each, ">=", 30 if options.oj else 5
    Path(f"graded-{size}/adjustments.csv").write_text("student,score\ns0001.py,50\n")
    yield (
        "a rerun after one adjustment: to the first",
        grade_class(size)[0] / seconds_each,
        "<=",
        0.05,
    )
    if options.large:
        each_of_many, memory = grade_class(10 * size)
        yield "class, ten times the size: time for each", each_of_many / seconds_each, "<=", 1.15
        yield "class, ten times the size: peak MB", memory, "<=", 300
        yield "its pages: to the first run", pages_ratio(10 * size, each_of_many), "<=", 0.1
        rows = list(map(Row.of, OutputFolder(Path(f"graded-{10 * size}")).records()))
        texts = [path.read_text() for path in Path(f"class-{10 * size}").iterdir()]
        flagging = seconds(
            lambda: ([statements_in(text, "python") for text in texts], identical(rows))
        )
        yield (
            "flagging copies in it: to the first run",
            flagging / (each_of_many * len(rows)),
            "<=",
            0.05,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--oj", type=os.path.abspath, help="online-judge-tools' command")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--class-size", type=int, default=200)
    parser.add_argument("--large", action="store_true", help="also a class ten times that size")
    return report(measure(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
