"""What is our doing, or the machine's, never becomes a score, and wrong code never gets all."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import softgrade as api
from softgrade.calling.inside.timing import Stopped, time_limit
from softgrade.calling.inside.values import decode_argument
from softgrade.questions.key.stored import read_key
from tests.helpers import (
    check,
    failed,
    grade,
    grade_text,
    need_backend,
    need_sandbox,
    need_torch,
    softgrade,
    with_imports,
    write,
    write_notebook,
)

DOUBLE = '[questions.double]\ncall = "double(x)"\ninputs.x = "array(N)"\n'
DOUBLES = "def double(x):\n    return 2 * x\n"


def test_waiting_for_a_core_is_not_counted_but_sleep_is():
    program = """
        import os, signal, time
        from softgrade.calling.inside.timing import time_limit
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        rivals = []
        for _ in range(5):
            if not (pid := os.fork()):
                while time.process_time() < 2: pass
                os._exit(0)
            rivals.append(pid)
        try:
            with time_limit(0.3):
                end = time.process_time() + 0.2
                while time.process_time() < end: pass
        finally:
            for pid in rivals: os.kill(pid, signal.SIGKILL)
    """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(program)]).returncode == 0
    with pytest.raises(Stopped), time_limit(0.05):
        subprocess.run(["sleep", "5"])


@pytest.mark.slow
def test_slow_code_gets_more_time_for_our_large_case(course):
    course(f"[limits]\ncpu_seconds = 0.5\n{DOUBLE}", DOUBLES)
    slow = """import time
def double(x):
    end = time.process_time() + 1.2 * (len(x) > 64)
    while time.process_time() < end: pass
    return 2 * x
"""
    assert grade_text(slow).score == 10


@pytest.mark.slow
def test_the_seed_does_not_decide_what_a_missing_eps_costs(course):
    config = """[questions.norm]
call = "norm(x, eps)"
inputs = { x = "array(N, D)", eps = "choice(1e-5, 0.1)" }
"""
    solution = "def norm(x, eps):\n    return (x - x.mean(0)) / np.sqrt(x.var(0) + eps)\n"
    course(config, solution)
    work = write("work.py", with_imports(solution.replace(" + eps", "")))
    scores = {grade(work).score}
    for seed in range(1, 9):
        softgrade("key", "solution.py", "--seed", seed, "--out", f"../{Path.cwd().name}-{seed}")
        scores.add(grade(work, config=Path(f"../{Path.cwd().name}-{seed}/softgrade.toml")).score)
    assert scores == {4}


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["landlock", "user"])
def test_workers_work_or_the_sandbox_is_named(backend, course):
    need_backend(backend)
    need_torch()
    course(DOUBLE, DOUBLES)
    loader = """from torch.utils.data import DataLoader
def double(x):
    return 2 * torch.cat(list(DataLoader(x, batch_size=8, num_workers=2)))
"""
    assert grade_text(loader, sandbox=backend).score == 10
    pool = """import multiprocessing
def double(x):
    with multiprocessing.Pool(2) as pool:
        return 2 * np.array(pool.map(float, x))
"""
    result = grade_text(pool, sandbox=backend)
    assert result.score == 10 or f"the sandbox `{backend}`" in result.error


def test_a_library_that_the_sandbox_hides_is_not_called_missing(course, tmp_path_factory):
    need_sandbox("bubblewrap")
    course(DOUBLE, DOUBLES)
    home = write(tmp_path_factory.mktemp("editable") / "mylib.py", "TWO = 2").parent
    write("work/a.py", "import mylib\ndef double(x):\n    return mylib.TWO * x")
    path = os.environ["PATH"].partition(os.pathsep)[2]
    result = check("work", env={"PYTHONPATH": str(home), "PATH": path})
    assert result["score"] is None and "that the sandbox `bubblewrap` hides" in result["error"]


def test_a_notebook_alone_in_a_subfolder_is_graded(course):
    course(DOUBLE, DOUBLES)
    write("work/README.md", "Mine")
    write_notebook("work/hw/a.ipynb", DOUBLES)
    assert grade("work").score == 10


def test_the_file_at_the_solutions_path_goes_before_a_stray_copy(course):
    course(DOUBLE, DOUBLES)
    write("work/solution.py", DOUBLES)
    write("work/scratch/old.py", DOUBLES.replace("2", "3"))
    result = grade("work")
    assert result.score == 10 and "scratch/old.py" in result.warnings[0]


def test_a_solution_may_be_one_package(quick_python):
    write("solution/tiny/__init__.py", "from tiny.ops import double")
    write("solution/tiny/consts.py", "TWO = 2")
    write("solution/tiny/ops.py", "from tiny import consts\n" + DOUBLES.replace("2", "consts.TWO"))
    write("softgrade.toml", DOUBLE.replace('"double(x)"', '"from tiny import double\\ndouble(x)"'))
    assert softgrade("key", "solution").returncode == 0 and grade("solution").score == 10


def test_a_key_does_not_fit_a_call_with_other_brackets(course):
    course(DOUBLE.replace("double(x)", "double(x - (x - 1))"), DOUBLES)
    write("softgrade.toml", DOUBLE.replace("double(x)", "double(x - x - 1)"))
    assert "another form of the question double" in grade("solution.py").error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("use", "release", "construct"),
    [
        ("np.lib.pad(x, 0)", "NumPy before 2.0", "`numpy.lib.pad`"),
        ("x + 0 * x.ptp()", "NumPy before 2", "`numpy.ndarray.ptp`"),
        ("np.AxisError and x", "NumPy before 2.0", "`numpy.AxisError`"),
        ("scipy.sparse.csr_matrix(x).A[0]", "SciPy before 1.14", "`scipy.sparse.spmatrix.A`"),
    ],
)
def test_an_old_name_is_named_and_the_other_questions_get_feedback(use, release, construct, course):
    course(DOUBLE + DOUBLE.replace("double", "negate"), f"{DOUBLES}def negate(x): return -x")
    imports = "import scipy.sparse\n" if "scipy" in use else ""
    work = f"{imports}def double(x): return 2 * ({use})\ndef negate(x): return -2 * x"
    said = " ".join(softgrade("check", write("a.py", with_imports(work))).stderr.split())
    assert f"needs {release}" in said and f"it uses {construct} (a.py, line" in said
    assert "error[wrong-factor]: negate" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    "noise",
    [
        "np.random.Generator(np.random.Philox(key=seed)).random(x.shape)",
        "torch.rand(x.shape, generator=torch.Generator(device='cuda').manual_seed(seed)).numpy()",
    ],
)
def test_any_generator_may_be_used(noise, course):
    need_torch()
    config = DOUBLE.replace("double(x)", "double(x, seed)") + "inputs.seed = 3\nrandom = true"
    source = "def double(x, seed):\n    return x + {}\n"
    course(config, source.format("np.random.default_rng(seed).random(x.shape)"))
    assert grade_text(source.format(noise)).score == 10


def test_a_word_of_advice_frees_no_question_that_has_it_in_its_name(course):
    sampling = DOUBLE.replace("questions.double", "questions.negative-sampling")
    solution = f"{DOUBLES}def softmax(z):\n    e = np.exp(z - z.max(1)[:, None])\n"
    solution += "    return e / e.sum(1)[:, None]\n"
    course(f'advice = ["negative"]\n[functions]\nprobs = "softmax(logits)"\n{sampling}', solution)
    assert failed(grade_text(solution.replace("2 * x", "x"))) == {"negative-sampling-basic"}
    assert grade("work.py", only=["sampling"]).max_score == 10


def test_each_number_of_a_short_list_has_its_own_scale(course):
    source = "def double(x):\n    return [24092 + x.sum(), {} + x.mean() / 100]\n"
    course(DOUBLE, source.format(0.5))
    assert [grade_text(source.format(rate)).score for rate in (0.5, 0.16)] == [10, 0]


TRAINING = """[questions.fit]
call = "guesses = fit(x_train, y_train, x_test)"
answers = ["guesses"]
inputs.data = "np.load('data.npz')"
inputs.rows = "rng.permutation(300)"
inputs.x_train = "data['x'][rows[:200]]"
inputs.y_train = "data['y'][rows[:200]]"
inputs.x_test = "data['x'][rows[200:]]"
inputs.y_test = "data['y'][rows[200:]]"
measure = "np.mean(abs(guesses - y_test) > 0.5)"
goal = [0.3, 0.15]
"""
FITS = "def fit(x, y, t):\n    return t @ np.linalg.lstsq(x, y - 0.5)[0] > 0\n"


@pytest.fixture
def training(course):
    x = np.random.default_rng(0).normal(size=(300, 3))
    np.savez("data.npz", x=x, y=(x.sum(axis=1) > 0).astype(int))
    course(TRAINING, FITS)


def test_nan_reaches_no_goal(training):
    assert grade_text("def fit(x, y, t): return np.full(len(t), np.nan)").score == 0


@pytest.mark.slow
def test_a_table_made_from_the_students_key_fails_the_secret_case(training, tmp_path_factory):
    (case,) = read_key(Path("softgrade.key").read_bytes()).questions["fit"].cases
    known = {name: decode_argument(data, "numpy") for name, data in case.inputs.items()}
    table = {
        float(row[0]): int(label)
        for part in ("train", "test")
        for row, label in zip(known[f"x_{part}"], known[f"y_{part}"])
    }
    assert grade_text(f"def fit(x, y, t): return [{table}.get(r[0], 0) for r in t]").score == 10
    secret = tmp_path_factory.mktemp("secret")
    softgrade("key", "solution.py", "--seed", 7, "--out", secret)
    config = secret / "softgrade.toml"
    assert [grade(file, config=config).score for file in ("work.py", "solution.py")] == [0, 10]


@pytest.mark.parametrize(
    "command",
    [
        "export gradescope solution.py --solution solution.py",
        "check solution.py --json solution.py",
        "check solution.py --html softgrade.toml",
        "check . --junit softgrade.key",
    ],
)
def test_no_command_writes_over_an_input(command, course):
    course(DOUBLE, DOUBLES)
    before = {path: path.read_bytes() for path in Path().glob("so*")}
    done = softgrade(*command.split())
    assert done.returncode == 2 and "would be overwritten" in done.stderr
    assert {path: path.read_bytes() for path in before} == before


def test_grade_uses_a_sandbox_unless_it_is_told_not_to(course):
    need_sandbox()
    course(DOUBLE, DOUBLES)
    assert (
        api.grade("solution.py").sandbox != "off" == api.grade("solution.py", sandbox="off").sandbox
    )
