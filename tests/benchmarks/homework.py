"""Speed on the example homework: python -m tests.benchmarks.homework [--otter PATH] [--large]

It is the example's softmax and its NumPy questions. The peer is `otter run`, on the same notebook
and the same cases.
"""

import argparse
import math
import os
import statistics
import sys
import zipfile
from contextlib import closing
from itertools import chain, cycle
from pathlib import Path

import pexpect

from softgrade.calling.inside.values import decode_argument
from softgrade.grading.config_file import load_config
from softgrade.questions.key.stored import read_key
from tests import homework
from tests.benchmarks.functions import otter, softmax_tests
from tests.benchmarks.speed import grade_class, pages_ratio
from tests.benchmarks.timing import (
    ENVIRONMENT,
    SOFTGRADE,
    medians,
    report,
    run,
    seconds,
    seconds_and_megabytes,
)
from tests.helpers import write, write_notebook

CONFIG = Path("softgrade.toml")
FLATTENING = """def flat(value):
    if isinstance(value, dict):
        return [leaf for key in value for leaf in flat(value[key])]
    return [leaf for each in value for leaf in flat(each)] if isinstance(value, tuple) else [value]
"""


def literal(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(part)}" for key, part in value.items()) + "}"
    return f"np.array({value.tolist()})" if hasattr(value, "tolist") else repr(value)


def question_tests():
    """By check: the lines of a test that asks the key's cases, by the same rule."""
    config, tests = load_config(CONFIG), {}
    for question in config.questions:
        steps, _, last = question.request["call"].rpartition("\n")
        cases = read_key(config.key).questions[question.id].cases
        for case in (case for case in cases if case.check):
            lines = tests.setdefault(f"{question.id}-{case.check}", [FLATTENING])
            lines += (
                f"{n} = {literal(decode_argument(v, 'numpy'))}" for n, v in case.inputs.items()
            )
            if question.array == "torch":
                lines += (f"{n} = torch.tensor({n})" for n in case.inputs)
            wanted = [
                (leaf.ravel().tolist(), standard.tolerance)
                for leaf, _, standard in case.answers[0].beside(case.answers[0].value)
            ]
            lines += [steps, f"for got, (right, room) in zip(flat({last}), {wanted}, strict=True):"]
            lines += ["    got = got.tolist() if hasattr(got, 'tolist') else got"]
            lines += ["    assert np.allclose(np.ravel(got), right, 0, room)"]
    return tests


def notebook(path, source):
    return write_notebook(path, *source.split("\n\n\n"))


def write_class(folder, size):
    """Half sound and half faulty, with every planted mistake in turn. No two files are alike."""
    faulty = cycle(
        homework.planted(name) for name, mistake in homework.MISTAKES.items() if mistake["fails"]
    )
    for number in range(size):
        source = next(faulty) if number % 2 else homework.SOLUTION
        notebook(folder / f"s{number:04}.ipynb", f"{source}\n\n\nSTUDENT = {number}")
    return folder


def follow_through_ratio(size):
    """Grades one class by one secret key, with the solution's excerpts beside it and without."""
    run(SOFTGRADE, "export", "gradescope", "official.zip", "--solution", "work")
    for name in ("with", "without"):
        zipfile.ZipFile("official.zip").extractall(name)
    Path("without/softgrade.excerpts").unlink()

    def grade(name):
        flags = "--config", f"{name}/softgrade.toml", "--out", f"{name}-graded"
        return seconds(lambda: run(SOFTGRADE, "class", f"class-{size}", *flags))

    return grade("with") / grade("without")


def seconds_for_a_save(options):
    """From the saving of one changed function to the score. It includes the watcher's own delay."""
    notebook("watched/work.ipynb", homework.SOLUTION)
    watcher = pexpect.spawn(SOFTGRADE, ["check", "watched", "--watch"], env=ENVIRONMENT)

    def save(number):
        edited = homework.SOLUTION.replace("def tanh(x):", f"def tanh(x, unused={number}):")
        assert edited != homework.SOLUTION
        notebook("watched/work.ipynb", edited)
        return seconds(lambda: watcher.expect("Score"))

    with closing(watcher):
        times = []
        for number in range(options.rounds):
            watcher.expect("Watching")
            times.append(save(number))
    return statistics.median(times)


def measure(options):
    write(CONFIG, homework.config(softmax=True))
    write("softmax.toml", homework.config([], softmax=True))
    write("own/softgrade.toml", homework.config())
    notebook("work/sound.ipynb", homework.SOLUTION)
    notebook("faulty/work.ipynb", homework.planted(*homework.waves()[0][:5]))
    run(SOFTGRADE, "key", "work", "--config", "own/softgrade.toml")
    works = {
        "key": lambda: run(SOFTGRADE, "key", "work"),
        "softmax": lambda: run(SOFTGRADE, "check", "work", "--config", "softmax.toml"),
        "questions": lambda: run(SOFTGRADE, "check", "work", "--config", "own/softgrade.toml"),
        "whole": lambda: run(SOFTGRADE, "check", "work"),
        "five mistakes": lambda: run(SOFTGRADE, "check", "faulty", statuses=(1,)),
    }
    if options.otter:
        works["key"]()
        passes = otter(options.otter, softmax_tests(CONFIG) | question_tests())
        assert passes("work/sound.ipynb") and not passes("faulty/work.ipynb")
        works["otter"] = lambda: passes("work/sound.ipynb")
    t = medians(works, options.rounds)
    yield "softmax and questions: to softmax alone", t["whole"] / t["softmax"], "<=", 1.5
    yield "five mistakes: to all correct", t["five mistakes"] / t["whole"], "<=", 2
    yield "--watch: a save to a cold check", seconds_for_a_save(options) / t["whole"], "<=", 0.333
    yield "key: to that check", t["key"] / t["whole"], "<=", 10
    yield "key: MB", Path("softgrade.key").stat().st_size / 1e6, "<=", 2
    if options.otter:
        yield "check: speed-up", t["otter"] / t["whole"], ">=", 10
    if size := options.class_size:
        flags = ("--solution", "work")
        seconds_each, memory = grade_class(size, write_class, flags)
        print(f"class: {seconds_each:.3f} s each, {memory:.0f} MB", flush=True)
        yield (
            "class: pages to grading",
            pages_ratio(size, seconds_each, load_config(CONFIG)),
            "<=",
            0.1,
        )
        yield "class: follow-through to none", follow_through_ratio(size), "<=", 1.3
        if options.otter:
            sample = sorted(Path(f"class-{size}").iterdir())[:: math.ceil(size / 20) * 2 - 1][:10]
            theirs = statistics.mean(seconds(lambda path=path: passes(path)) for path in sample)
            yield "class: speed-up", theirs / seconds_each, ">=", 25
        if options.large:
            each_of_many, memory = grade_class(10 * size, write_class, flags)
            yield (
                "class, ten times the size: time for each",
                each_of_many / seconds_each,
                "<=",
                1.15,
            )
            yield "class, ten times the size: peak MB", memory, "<=", 300


def measure_random(options):
    """Each config has copies of one question, so that the cost of starting does not hide theirs."""
    write("kinds/solution.py", homework.SOLUTION)
    works = {}
    for kind, copies in (("tanh", 1), ("tanh", 21), ("dropout", 1), ("dropout", 21)):
        table = homework.config([kind])
        text = "".join(table.replace(f"questions.{kind}", f"questions.q{n}") for n in range(copies))
        flags = "kinds/solution.py", "--config", write(f"{kind}-{copies}/softgrade.toml", text)
        run(SOFTGRADE, "key", *flags)
        works[f"{copies} {kind}"] = lambda flags=flags: run(SOFTGRADE, "check", *flags)
    t = medians(works, options.rounds)
    random, ordinary = (t[f"21 {kind}"] - t[f"1 {kind}"] for kind in ("dropout", "tanh"))
    yield "a random question: to an ordinary one", random / ordinary, "<=", 5


def measure_drafting(options):
    """The course's examples are its questions' own calls, and then a training loop with no end."""
    write(CONFIG, homework.config())
    write("answers/solution.py", homework.SOLUTION)
    run(SOFTGRADE, "key", "answers")
    firsts = [lines for id, lines in question_tests().items() if id.endswith("-basic")]
    cells = ["\n".join(lines[1:]) for lines in firsts]
    endless = "while True:\n    tanh(np.random.randn(500, 500))"
    write_notebook("course/work.ipynb", homework.SOLUTION, FLATTENING, *cells, endless)
    key = seconds(lambda: run(SOFTGRADE, "key", "answers"))
    taken, megabytes = seconds_and_megabytes(SOFTGRADE, "init", "hw", "--from", "course")
    print(f"drafting: {len(load_config(Path('hw') / CONFIG).questions)} questions, {taken:.0f} s")
    yield "drafting: to making the key", taken / key, "<=", 10
    yield "drafting: peak MB", megabytes, "<=", 1500


def measure_torch(options):
    """The whole example, whose torch question makes every run import torch."""
    write(CONFIG, homework.config([*homework.NUMPY_QUESTIONS, "attention"], softmax=True))
    notebook("work/sound.ipynb", homework.WITH_TORCH)
    run(SOFTGRADE, "key", "work")
    works = {
        "import torch": lambda: run("python3", "-c", "import torch"),
        "with torch": lambda: run(SOFTGRADE, "check", "work", "--sandbox", "auto"),
    }
    if options.otter:
        passes = otter(options.otter, softmax_tests(CONFIG) | question_tests())
        assert passes("work/sound.ipynb")
        works["otter with torch"] = lambda: passes("work/sound.ipynb")
    t = medians(works, options.rounds)
    yield "torch: check to the bare import", t["with torch"] / t["import torch"], "<=", 1.3
    if options.otter:
        print(
            f"torch: check is {t['otter with torch'] / t['with torch']:.1f} times as fast as otter"
        )
    if size := options.class_size // 5:
        each = (seconds_for_torch_class(2 * size) - seconds_for_torch_class(size)) / size
        print(f"torch: class, {each:.2f} s for one more", flush=True)
        yield "torch: one more student to the bare import", each / t["import torch"], "<=", 0.25


def seconds_for_torch_class(size):
    for number in range(size):
        notebook(f"torch-{size}/s{number}.ipynb", f"{homework.WITH_TORCH}\n\n\nSTUDENT = {number}")
    flags = "--out", f"torch-{size}-graded", "--solution", "work"
    return seconds(lambda: run(SOFTGRADE, "class", f"torch-{size}", *flags))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otter", type=os.path.abspath, help="otter-grader's command")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--class-size", type=int, default=200)
    parser.add_argument("--large", action="store_true", help="also a class ten times that size")
    parser.add_argument("--torch", action="store_true", help="only the homework with torch")
    parser.add_argument("--random", action="store_true", help="only the random question")
    parser.add_argument("--drafting", action="store_true", help="only `init --from`")
    options = parser.parse_args()
    optional = {"torch": measure_torch, "random": measure_random, "drafting": measure_drafting}
    chosen = [part for flag, part in optional.items() if vars(options)[flag]]
    parts = chosen or [measure, measure_random, measure_drafting, measure_torch]
    sys.exit(report(chain.from_iterable(part(options) for part in parts)))
