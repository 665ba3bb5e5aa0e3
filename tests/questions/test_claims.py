"""What a report claims holds on every case that was run."""

from pathlib import Path

import pytest
import tomli_w

from tests.helpers import grade, grade_text, write


def config(call, answers=(), **inputs):
    question = {"call": call, "inputs": inputs, "answers": list(answers)}
    return tomli_w.dumps({"questions": {"q": question}})


def said(source):
    (cause,) = grade_text(source).causes
    return cause.id, " | ".join([cause.title, *cause.notes])


def test_a_condition_is_not_claimed_where_another_value_passes(course):
    course(config("f(x, k)", x="array(N)", k="choice(2, 1, 3, 4)"), "def f(x, k): return x**k")
    _, text = said("def f(x, k): return x**k + np.cos(x) * (k == 1 or (k == 4 and len(x) == 2))")
    assert "right only when" not in text and "unless" not in text


def test_a_condition_that_is_only_needed_says_no_more(course):
    table = config("f(x, a, b)", x="array(N)", a="choice(1, 2)", b="choice(1, 2, 3, 4)")
    course(table, "def f(x, a, b): return x * a + b")
    _, text = said("def f(x, a, b): return x * a + b + np.cos(x) * (a == 2 and b != 3)")
    assert "wrong only when `a` is 2" in text


def test_an_argument_that_has_an_effect_on_any_case_is_not_called_ignored(course):
    course(config("f(x, k)", x="array(N)", k="choice(1, 2)"), "def f(x, k): return x * k + 1")
    assert said("def f(x, k): return x + 1")[0] == "ignored-argument"
    assert "no effect" not in said("def f(x, k): return x * (k if len(x) > 2 else 1) + 1")[1]


@pytest.mark.slow
def test_a_crash_names_the_function_that_raised(course):
    table = config("y = first(x)\nz = second(y)", ["z"], x="array(N)")
    course(table, "def first(x): return x + 1\ndef second(y): return y * y")
    second = "\ndef second(y): return y * y"
    assert (
        "helper raised IndexError"
        in said("def helper(x): return x[99]\nfirst = lambda x: helper(x)" + second)[1]
    )
    assert "first cannot be called so" in said("def first(): return 1" + second)[1]
    assert "first is not written yet" in said("def first(x): raise NotImplementedError" + second)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("returned", "id", "words"),
    [
        ("x, None", "unimplemented", "b is None"),
        ("x, x", "not-updated", "b is just `x`, as it was given"),
        ("x, np.sin(x).T.reshape(x.shape)", "wrong-order", "right values, in the wrong places"),
        ("x, np.sin(x) * rate", "wrong-factor", "b is `rate` times"),
        ("x, np.vstack([np.sin(x[:-1]), x[-1:]])", "partly-wrong", "the last place of axis 0"),
    ],
)
def test_a_relation_is_named(returned, id, words, course):
    table = config("a, b = f(x, rate)", "ab", x="array(N + 2, D)", rate="choice(0.5, 3.0)")
    course(table, "def f(x, rate): return x, np.sin(x)")
    found, text = said(f"def f(x, rate): return {returned}")
    assert (found, words in text) == (id, True), text


DOUBLE, TRIPLE = "def double(x):\n    return 2 * x\n", "def triple(x):\n    return 3 * x\n"
STUBS = [
    "    raise NotImplementedError\n",
    "    return x\n",
    "    out = None\n    if x is not None:\n        pass\n    return out\n",
    "    return np.zeros_like(x)\n",
]


@pytest.fixture
def two_questions(course):
    questions = {
        id: {"call": f"{id}(x)", "inputs": {"x": "array(N)"}} for id in ("double", "triple")
    }
    course(tomli_w.dumps({"questions": questions}), DOUBLE + TRIPLE)


@pytest.mark.slow
@pytest.mark.parametrize("stub", STUBS)
def test_a_stub_never_beats_written_code(stub, two_questions):
    written = DOUBLE.replace(
        "    return 2 * x",
        "    out = None\n    if x is not None:\n        out = 2 * x\n    return out",
    )
    write("in/a_starter.py", f"def double(x):\n{stub}def triple(x):\n{stub}")
    write("in/hw.py", written)
    result = grade("in")
    assert (result.score, result.program, "passed over" in result.warnings[0]) == (
        10,
        "hw.py",
        True,
    )
    write("in/part2.py", f"def double(x):\n{stub}{TRIPLE}")
    assert grade("in").score == 20


def test_rival_versions_of_one_function_give_no_verdict(two_questions):
    write("in/hw.py", DOUBLE + TRIPLE)
    write("in/old.py", DOUBLE.replace("2 * x", "x * x"))
    result = grade("in")
    assert result.score is None and "hw.py" in result.error and "old.py" in result.error
    write("in/hw.py", f"from old import *\n{DOUBLE}{TRIPLE}")
    assert grade("in").score == 20


def test_the_configs_program_settles_rivals_and_keeps_the_other_files(two_questions):
    write("softgrade.toml", 'program = "new.py"\n' + Path("softgrade.toml").read_text())
    write("in/new.py", DOUBLE)
    write("in/old.py", DOUBLE.replace("2 * x", "x * x"))
    write("in/more.py", TRIPLE)
    assert grade("in").score == 20


def test_an_input_that_is_an_array_in_some_calls_and_a_number_in_others_is_explained(course):
    course(config("f(x)", x="each_call(array(N, D), 1.5, 2.5)"), "def f(x): return np.sin(x)")
    result = grade_text("def f(x): return np.sin(x) + np.cos(x) * (np.ndim(x) == 0)")
    assert result.causes and not result.warnings
