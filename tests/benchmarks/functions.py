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
from softgrade.softmax_judge.asking.functions import request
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
            asked = request(problem, table)
            found[case.check].append((asked["setup"], asked["call"], solve(problem)))
    return found


def lay_out(name, source, table):
    config = write(f"{name}.toml", table)
    write(f"in-{name}/work.py", source)
    lines = (f"{setup}\n{call}" for own in calls(config).values() for setup, call, _ in own)
    floor = write(
        f"{name}-floor.py",
        "\n".join([f"import sys; sys.path[0] = 'in-{name}'", "from work import *", *lines]),
    )
    return lambda: run(sys.executable, floor)


def write_otters_autograder():
    with zipfile.ZipFile("autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for id, own in calls(Path("numpy.toml")).items():
            steps = (
                f"{setup}\nassert np.allclose(np.ravel({call}), {right}, 1e-9, 5.1e-5)"
                for setup, call, right in own
            )
            body = "\n".join(steps).replace("\n", "\n    ")
            head = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {id!r}\n"
            test = f"@test_case()\ndef test(np, softmax, loss, grad):\n    {body}\n"
            archive.writestr(f"tests/{id}.py", head + test)


def check(path, config, status=0):
    return lambda: run(SOFTGRADE, "check", path, "--config", f"{config}.toml", statuses=(status,))


def measure(options):
    write("faulty.py", edited(BATCHES, TYPICAL))
    write_notebook("hw.ipynb", *BATCHES.split("\n\n\n"))
    works = {
        "NumPy's floor": lay_out("numpy", BATCHES, TABLE),
        "NumPy": check("in-numpy", "numpy"),
        "faulty": check("faulty.py", "numpy", 1),
        "torch's floor": lay_out("torch", (FUNCTIONS / "tensors.py").read_text(), TORCH_TABLE),
        "torch": check("in-torch", "torch"),
        "notebook": check("hw.ipynb", "numpy"),
    }
    if options.otter:
        write_otters_autograder()
        path = f"PATH={Path(options.otter).parent}{os.pathsep}{ENVIRONMENT['PATH']}"
        works["otter"] = lambda: run(
            "env", path, options.otter, "run", "-a", "autograder.zip", "hw.ipynb"
        )
    t = medians(works, options.rounds)
    yield "a correct NumPy file: to the floor", t["NumPy"] / t["NumPy's floor"], "<=", 3
    yield "a faulty one: to the correct one", t["faulty"] / t["NumPy"], "<=", 3
    yield "a correct torch file: to the floor", t["torch"] / t["torch's floor"], "<=", 1.5
    if options.otter:
        tests = [
            each
            for each in json.loads(Path("results.json").read_text())["tests"]
            if "score" in each
        ]
        assert tests and all(each["score"] == each["max_score"] for each in tests)
        yield "a notebook: speed-up", t["otter"] / t["notebook"], ">=", 5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otter", type=os.path.abspath, help="otter-grader's command")
    parser.add_argument("--rounds", type=int, default=5)
    sys.exit(report(measure(parser.parse_args())))
