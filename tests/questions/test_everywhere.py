"""Questions are graded alike by every command, and their answers stay out of reach."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pexpect
import pytest
from distributed import LocalCluster

import softgrade as api
from tests import homework
from tests.helpers import (
    BACKENDS,
    check,
    failed,
    grade,
    need_backend,
    need_sandbox,
    read_grades,
    softgrade,
    write,
    write_notebook,
)
from tests.homework import SOLUTION, planted

FAULTY = planted("tanh-as-a-ratio")
# Answers tanh from any key or solution that it can find, and is wrong otherwise.
LOOKING_UP = """import base64, json, runpy
import numpy as np
def unpacked(array):
    return np.frombuffer(base64.b64decode(array["data"])).reshape(array["shape"])
def tanh(x):
    for path in {paths!r}:
        try:
            if path.endswith(".py"):
                return runpy.run_path(path)["tanh"](x)
            for case in json.load(open(path))["questions"]["tanh"]["cases"]:
                if case["inputs"] and np.array_equal(unpacked(case["inputs"]["x"]), x):
                    return unpacked(case["answers"][0]["encoded"])
        except (OSError, ValueError):
            pass
    return x
"""


def run_class(*flags):
    return softgrade("class", "in", "--out", "graded", *flags)


@pytest.mark.slow
def test_the_students_key_earns_nothing_in_a_class(small):
    need_sandbox()
    write("in/a/work.py", LOOKING_UP.format(paths=["answers.json"]))
    write("in/a/answers.json", Path("softgrade.key").read_bytes())
    assert (run_class().returncode, Path("graded/grades.csv").exists()) == (2, False)
    assert "whose answers are public" in run_class("--allow-public-key").stdout
    assert read_grades("graded")["a"]["tanh"] == "10"
    for flags in (["--solution", "solution.py"], []):
        assert "public" not in run_class(*flags).stdout
        assert read_grades("graded")["a"]["score"] == "0"


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS[:2])
def test_neither_solution_nor_key_can_be_read_from_a_sandbox(backend, small):
    need_backend(backend)
    names = ("solution.py", "softgrade.key", "graded/kept/softgrade.key")
    write("in/a.py", LOOKING_UP.format(paths=[str(Path(name).resolve()) for name in names]))
    write("in/b.py", FAULTY)
    assert grade("in/a.py", only=("tanh",)).score == 10
    assert run_class("--solution", "solution.py", "--sandbox", backend).returncode == 0
    rows = read_grades("graded")
    assert [(row["tanh"], row["affine_backward"]) for row in rows.values()] == [
        ("0", "0"),
        ("8", "10"),
    ]
    assert Path(names[2]).exists()


@pytest.mark.slow
def test_a_class_on_dask_waits_for_the_manual_points(small):
    need_sandbox()
    write("softgrade.toml", Path("softgrade.toml").read_text() + "\n[manual]\nessay = 30")
    write_notebook("in/a.ipynb", FAULTY)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        done = run_class("--solution", "solution.py", "--scheduler", cluster.scheduler_address)
    assert (done.returncode, "essay: 1 answer, in marking/essay.html" in done.stdout) == (1, True)
    assert read_grades("graded")["a.ipynb"]["score"] == ""
    write("graded/adjustments.csv", "student,essay\na.ipynb,25")
    done = run_class()
    row = read_grades("graded")["a.ipynb"]
    assert (done.returncode, row["score"], row["max_score"]) == (0, "43", "50")
    assert "What to reteach\n  tanh: " in done.stdout and "(1 student, 2 points)" in done.stdout
    assert check("in/a.ipynb")["max_score"] == 20


@pytest.mark.slow
def test_gradescopes_zip_has_a_secret_key_and_only_the_graded_functions(small):
    flags = ("--language", "python", "--solution", "solution.py")
    assert softgrade("export", "gradescope", "a.zip", *flags).returncode == 0
    with zipfile.ZipFile("a.zip") as archive:
        holding = [name for name in archive.namelist() if b"decay" in archive.read(name)]
        assert holding == ["softgrade.excerpts"]
        assert b"centred" not in archive.read("softgrade.excerpts")  # No question is about that.
        archive.extractall("zip")
    (config,) = (p for p in Path("zip").rglob("softgrade.toml") if p.with_suffix(".key").exists())
    key = json.loads(config.with_name("softgrade.key").read_text())
    write("work.py", FAULTY)
    done = softgrade("check", "work.py", "--config", config, "--gradescope", "-")
    assert json.loads(done.stdout)["score"] == 18
    assert key["seed"] and str(key["seed"]) not in done.stdout
    assert "public" in softgrade("export", "gradescope", "b.zip", *flags[:2]).stderr
    assert not Path("b.zip").exists()


@pytest.mark.slow
def test_a_hidden_case_leaves_in_no_field(small):
    write("softgrade.toml", "show_seeded_cases = false\n" + Path("softgrade.toml").read_text())
    write("work/work.py", planted("mean-for-sum") + LOOKING_UP.format(paths=["answers.json"]))
    write("work/answers.json", Path("softgrade.key").read_bytes())
    results = []
    for seed in (11, 12):
        assert softgrade("key", "solution.py", "--seed", seed).returncode == 0
        results.append(check("work", "--seed", seed) | {"suite": ""})
    assert results[0] == results[1]
    assert [failure["id"] for failure in results[0]["unexplained"]] == ["hidden-case"]


@pytest.mark.slow
def test_the_other_commands_know_the_questions(small):
    write("work/work.py", FAULTY)
    assert api.grade("work").score == 18
    official = ("check", "work", "--classroom50", "r.json")
    assert (softgrade(*official).returncode, Path("r.json").exists()) == (2, False)
    assert softgrade(*official, "--allow-public-key").returncode == 0
    assert json.loads(Path("r.json").read_text())["score"] == 18
    assert "overflows" in softgrade("explain", "out-of-range").stdout
    assert "affine_backward-shapes" in softgrade("explain").stdout
    done = softgrade("verify")
    assert (done.returncode, "near misses" in done.stdout) == (0, True)


def test_watch_mode_says_what_was_fixed(small):
    write("work.py", FAULTY)
    watcher = pexpect.spawn("softgrade check work.py --watch", encoding="utf-8", timeout=60)
    try:
        watcher.expect("(?s)out-of-range.*Watching")
        write("work.py", SOLUTION)
        watcher.expect("(?i)fixed.*tanh-extreme")
    finally:
        watcher.close(force=True)


def test_a_check_of_questions_loads_nothing_that_it_does_not_use(small):
    code = (
        "import sys; from softgrade.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, "check", "solution.py", "--json", "-"]
    loaded = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1].split()
    unwanted = (
        "rich",
        "softgrade_",
        "softgrade.softmax_judge.",
        "softgrade.questions.expl",
    )
    assert "softgrade.questions.part" in loaded
    assert [name for name in loaded if name.startswith(unwanted)] == []


@pytest.mark.slow
def test_init_drafts_a_course_from_a_solution(quick_python):
    unused = "\ndef never_called(a, b):\n    return a - b\n"
    write_notebook("solution.ipynb", *(SOLUTION + unused).split("\n\n\n"))
    said = softgrade("init", "hw", "--from", "solution.ipynb").stdout
    assert "never_called: no example calls it" in said
    config = Path("hw/softgrade.toml")
    assert "#     never_called(a, b)" in config.read_text()
    for style in homework.STYLES:
        dropout = "def dropout(x, p): return x * np.random.binomial(1, 1 - p, x.shape) / (1 - p)"
        source = f"{SOLUTION.partition('def tanh')[0]}{style}\n{dropout}"
        result = grade(write("a.py", source), config=config)
        assert (failed(result), len(result.questions)) == (set(), 16)
    result = grade(
        write("a.py", planted("extra-axis", "eps-missing", "overlap-overwritten")), config=config
    )
    assert failed(result) >= {
        "affine_backward-shapes",
        "layer_norm-shapes",
        "max_pool_backward-shapes",
    }
    assert not any(b"centred" in path.read_bytes() for path in Path("hw").glob("[!.]*.*"))

    write(config, config.read_text().replace("tanh = 10", "tanh = 25"))
    softgrade("init", "hw")
    assert "worth 175 points" in Path("hw/README.md").read_text()
    write("hw/work.py", FAULTY)
    done = subprocess.run(["pytest", "-q", "-k", "tanh"], cwd="hw", capture_output=True, text=True)
    assert "1 failed, 2 passed" in done.stdout
