"""Every mechanical change to a correct solution is failed, or is listed here as equivalent."""

import ast
import copy

import pytest

from softgrade.grading.config import Config
from softgrade.grading.opening import opened
from softgrade.running.workspace import Containment
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.judge import judge
from softgrade.submission.source import Source

pytestmark = pytest.mark.usefixtures("quick_python")

SOURCE = """
import math, sys
def largest(z):
    m = z[0]
    for i in range(1, len(z)):
        if z[i] > m:
            m = z[i]
    return m
def total(z, m):
    s = 0.0
    for x in z:
        s += math.exp(x - m)
    return s
def softmax(z):
    m = largest(z)
    s = total(z, m)
    return [math.exp(x - m) / s for x in z]
def loss(z, c):
    m = largest(z)
    return m + math.log(total(z, m)) - z[c]
def grad(z, c):
    p = softmax(z)
    p[c] -= 1.0
    return p
def show(values):
    print(" ".join(format(round(v, 4), ".4f") for v in values))
for line in sys.stdin:
    words = line.split()
    if words[0] == "LOGITS":
        z = [float(w) for w in words[1:]]
    elif words[0] == "LABEL":
        c = int(words[1])
    elif words[0] == "PROBS":
        show(softmax(z))
    elif words[0] == "LOSS":
        show([loss(z, c)])
    elif words[0] == "GRAD":
        show(grad(z, c))
"""
EQUIVALENT = {
    "for i in range(0, len(z)):": "z[0] is compared with itself",
    "if z[i] >= m:": "a tie replaces m with the same value",
    "elif words[-1] == 'PROBS':": "a query's line has one word",
    "elif words[-1] == 'LOSS':": "a query's line has one word",
    "elif words[-1] == 'GRAD':": "a query's line has one word",
    "elif words[0] >= 'PROBS':": "no other command sorts after PROBS",
    "elif words[0] >= 'LOSS':": "only LOSS and GRAD are left",
    "elif words[0] >= 'GRAD':": "only GRAD is left",
    "elif words[0] <= 'GRAD':": "only GRAD is left",
}
OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv]
COMPARISONS = [ast.Gt, ast.GtE, ast.Lt, ast.LtE, ast.Eq, ast.NotEq]
FUNCTIONS = {"exp": ["expm1", "exp2"], "log": ["log1p", "log2", "log10"]}


def changes(node):
    """Each way to change one field of `node`."""
    if isinstance(node, ast.BinOp | ast.AugAssign):
        yield from (("op", kind()) for kind in OPERATORS if not isinstance(node.op, kind))
    if isinstance(node, ast.Compare):
        yield from (("ops", [k()]) for k in COMPARISONS if not isinstance(node.ops[0], k))
    if isinstance(node, ast.Constant) and not isinstance(node.value, str):
        steps = (1, -1, 1e-4) if isinstance(node.value, float) else (1, -1)
        yield from (("value", node.value + step) for step in steps)
    if isinstance(node, ast.Attribute):
        yield from (("attr", name) for name in FUNCTIONS.get(node.attr, ()))
    if isinstance(node, ast.FunctionDef | ast.For | ast.If):
        for index in range(len(node.body)):
            yield "body", [*node.body[:index], ast.Pass(), *node.body[index + 1 :]]


def mutants():
    tree = ast.parse(SOURCE)
    original = ast.unparse(tree).splitlines()
    for position, node in enumerate(ast.walk(tree)):
        for field, value in changes(node):
            mutant = copy.deepcopy(tree)
            setattr(list(ast.walk(mutant))[position], field, value)
            source = ast.unparse(mutant)
            lines = zip(source.splitlines(), original)
            yield pytest.param(
                source,
                next(new.strip() for new, old in lines if new != old),
                id=f"{position}-{field}",
            )


def fails(source):
    config = Config()
    (call_set,) = config.softmax.settings.call_sets
    with opened(Source({"m.py": source.encode()}, "python", "m.py"), config, Containment()) as m:
        asker = config.softmax.asker(m.subject, call_set)
        return bool(judge(Examiner(asker, call_set.suite)).failed)


def test_the_original_passes():
    assert not fails(SOURCE)


@pytest.mark.slow
@pytest.mark.parametrize(("source", "changed_line"), list(mutants()))
def test_a_mutant_is_failed_unless_it_is_equivalent(source, changed_line):
    assert fails(source) == (changed_line not in EQUIVALENT), changed_line
