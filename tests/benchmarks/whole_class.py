"""A mixed class with every runaway, graded five ways: python -m tests.benchmarks.whole_class [N]

The scores have to be the same each way, and no process may be left. It takes many minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from distributed import LocalCluster

from tests.benchmarks.timing import ENVIRONMENT
from tests.helpers import check, eventually, processes_with, read_grades, write
from tests.programs import CORPUS, HOMEWORK, PLANTED, SOUND

SEED = ("--seed", "4242")
# Short, only so that the runaways do not take most of the time.
CONFIG = "[limits]\ncpu_seconds = 2\nwall_seconds = 3\n"


def write_class(size):
    whole = [*SOUND, *HOMEWORK, *sorted((CORPUS / "runaway").iterdir())]
    for number, path in enumerate(whole):
        folder = Path(f"class/s{number:03}")
        if path.is_dir():
            shutil.copytree(path, folder)
        else:
            write(folder / path.name, path.read_bytes())
    planted = (program for program in PLANTED.values() if program.file in ("plain.py", "plain.c"))
    for number, program in enumerate(islice(cycle(planted), size - len(whole)), len(whole)):
        program.write(Path(f"class/s{number:03}"))


def start(out, *flags):
    command = ["softgrade", "class", "class", "--out", out, *SEED, *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def graded(out, *flags):
    assert start(out, *flags).wait() == 0
    return {name: float(row["score"]) for name, row in read_grades(out).items()}


def by_check():
    folders = sorted(Path("class").iterdir())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = pool.map(lambda folder: check(folder, *SEED)["score"], folders)
        return dict(zip((folder.name for folder in folders), scores))


def killed_and_resumed(size):
    grader = start("resumed")
    eventually(lambda: len(list(Path("resumed/results").glob("*.json"))) > size // 10, 900)
    grader.kill()
    grader.wait()
    return graded("resumed")


def on_dask():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        return graded("dask", "--scheduler", cluster.scheduler_address)


def main(size=300):
    os.environ.update(ENVIRONMENT)
    ways = {
        "check": by_check,
        "8 jobs": lambda: graded("eight", "--jobs", "8"),
        "kill -9 and resume": lambda: killed_and_resumed(int(size)),
        "Dask": on_dask,
        "1 job": lambda: graded("one", "--jobs", "1"),
    }
    expected, problems = None, 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TMPDIR"] = folder  # So that a submission's command line names it.
        write("softgrade.toml", CONFIG)
        write_class(int(size))
        for name, way in ways.items():
            started, scores = time.monotonic(), way()
            expected = expected or scores
            different = [
                student for student in expected if scores.get(student) != expected[student]
            ]
            left = processes_with(f"{folder}/softgrade-")
            problems += len(different) + len(left)
            took = time.monotonic() - started
            print(
                f"{name}: {len(scores)} rows in {took:.0f} s; differ {different}; left {left}",
                flush=True,
            )
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
