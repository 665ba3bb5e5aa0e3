"""Speed on functions: python -m tests.benchmarks.functions [--otter PATH]

The floor is one process that imports the student's file and makes every call. The peer is
`otter run`, on the same notebook and the same cases.
"""

import argparse
import json
import os
import sys
import zipfile
from pathlib import Path

from softgrade.grading.config_file import load_config
from softgrade.softmax_judge.asking.arguments import arguments
from softgrade_reference.protocol import problems
from softgrade_reference.solution import solve
from tests.benchmarks.timing import ENVIRONMENT, SOFTGRADE, medians, report, run
from tests.helpers import write, write_notebook
from tests.programs import BATCHES, FUNCTIONS, TABLE, edited

TORCH_TABLE = """[functions]
probs = "softmax(logits, -1)"
loss = "cross_entropy(logits, labels)"
array = "torch"
dtype = "float32"
"""
# The two most common mistakes of functions, together.
TYPICAL = (
    *("logits.max(axis=1, keepdims=True))", "logits.max())"),
    *("-logs[np.arange", "-np.log(softmax(logits))[np.arange"),
)


def calls(config):
    """By check: each call's arguments, the call, and its answer."""
    ((suite, table),) = load_config(config).softmax.settings.call_sets
    found = {id: [] for id, check in suite.checks.items() if check.weight}
    for case in (case for case in suite.cases if case.check in found):
        for problem in problems(case.script):
            setup = "\n".join(arguments(problem, table).lines)
            found[case.check].append((setup, table.call(problem.query), solve(problem)))
    return found


def lay_out(name, source, table):
    config = write(f"{name}.toml", table)
    write(f"in-{name}/work.py", source)
    lines = (f"{setup}\n{call}" for cases in calls(config).values() for setup, call, _ in cases)
    floor = write(
        f"{name}-floor.py",
        "\n".join([f"import sys; sys.path[0] = 'in-{name}'", "from work import *", *lines]),
    )
    return lambda: run(sys.executable, floor)


def softmax_tests(config):
    """By check: the lines of a test that asks the same cases."""
    return {
        id: [
            f"{setup}\n{steps}\nassert np.allclose(np.ravel({last}), {right}, 1e-9, 5.1e-5)"
            for setup, call, right in cases
            for steps, _, last in [call.rpartition("\n")]
        ]
        for id, cases in calls(config).items()
    }


def otter(command, tests):
    """Writes otter's autograder. Gives a function that runs it, and says whether all passed."""
    with zipfile.ZipFile("autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for id, lines in tests.items():
            body = "\n".join(lines)
            head = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {id!r}\n"
            test = f"@test_case()\ndef test(env):\n    exec({body!r}, dict(env))\n"
            archive.writestr(f"tests/{id}.py", head + test)
    path = f"PATH={Path(command).parent}{os.pathsep}{ENVIRONMENT['PATH']}"

    def passes(notebook):
        run("env", path, command, "run", "-a", "autograder.zip", notebook)
        scored = [t for t in json.loads(Path("results.json").read_text())["tests"] if "score" in t]
        assert len(scored) == len(tests)
        return all(check["score"] == check["max_score"] for check in scored)

    return passes


def check(path, config, status=0):
    return lambda: run(SOFTGRADE, "check", path, "--config", f"{config}.toml", statuses=(status,))


def measure(options):
    write("faulty.py", edited(BATCHES, TYPICAL))
    write_notebook("hw.ipynb", *BATCHES.split("\n\n\n"))
    works = {
        "NumPy's floor": lay_out("numpy", BATCHES, TABLE),
        "NumPy's import": lambda: run(sys.executable, "in-numpy/work.py"),
        "NumPy": check("in-numpy", "numpy"),
        "faulty": check("faulty.py", "numpy", 1),
        "torch's floor": lay_out("torch", (FUNCTIONS / "tensors.py").read_text(), TORCH_TABLE),
        "torch": check("in-torch", "torch"),
        "notebook": check("hw.ipynb", "numpy"),
    }
    if options.otter:
        passes = otter(options.otter, softmax_tests(Path("numpy.toml")))
        assert passes("hw.ipynb")
        works["otter"] = lambda: passes("hw.ipynb")
    t = medians(works, options.rounds)
    yield "a correct NumPy file: to the floor", t["NumPy"] / t["NumPy's floor"], "<=", 2
    yield "the same: to a bare import of it", t["NumPy"] / t["NumPy's import"], "<=", 2.2
    yield "a faulty one: to the correct one", t["faulty"] / t["NumPy"], "<=", 3
    yield "a correct torch file: to the floor", t["torch"] / t["torch's floor"], "<=", 1.5
    if options.otter:
        yield "a notebook: speed-up", t["otter"] / t["notebook"], ">=", 5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otter", type=os.path.abspath, help="otter-grader's command")
    parser.add_argument("--rounds", type=int, default=5)
    sys.exit(report(measure(parser.parse_args())))
