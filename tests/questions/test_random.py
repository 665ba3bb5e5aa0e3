"""Random questions: every way of drawing the right distribution passes, and no other."""

from pathlib import Path

import pytest

from softgrade.calling.inside.answers import answer
from softgrade.calling.inside.values import read_value
from softgrade.grading.config_file import load_config
from softgrade.questions.comparing.inside.comparisons import assess
from softgrade.questions.key.stored import read_key
from tests.helpers import check, grade_text, need_torch, softgrade, with_imports, write
from tests.homework import names_of
from tests.programs import edited

CONFIG = """
[questions.dropout]
call = "out, mask = dropout(x, p, seed)\\ndx = dropout_backward(dout, mask, p)"
answers = ["out", "dx"]
inputs = { x = "array(N, D)", dout = "array(N, D)", p = "choice(0.3, 0.6)", seed = 123 }
random = true

[questions.he]
call = "he(fan_in, fan_out)"
inputs = { fan_in = "D", fan_out = "M" }
random = true

[questions.shuffled]
call = "rows, marks = shuffled(x, y)"
answers = ["rows", "marks"]
inputs = { x = "array(N, D)", y = "labels(N, 3)" }
random = true
"""
SOLUTION = """
def dropout(x, p, seed):
    np.random.seed(seed)
    mask = np.random.rand(*x.shape) >= p
    return x * mask / (1 - p), mask
def dropout_backward(dout, mask, p):
    return dout * mask / (1 - p)
def he(fan_in, fan_out):
    return np.random.randn(fan_in, fan_out) * np.sqrt(2 / fan_in)
def shuffled(x, y):
    order = np.random.permutation(len(x))
    return x[order], y[order]
"""
MASK, NORMAL = "np.random.rand(*x.shape) >= p", "np.random.randn(fan_in, fan_out)"
ORDER = "np.random.permutation(len(x))"
SOUND = {
    "legacy": [
        MASK,
        "np.random.rand(*x.shape) < 1 - p",
        NORMAL,
        "np.random.randn(fan_out, fan_in).T",
    ],
    "generator": [
        *(MASK, "np.random.default_rng(seed).binomial(1, 1 - p, x.shape)"),
        *(NORMAL, "np.random.default_rng().standard_normal((fan_in, fan_out), np.float32)"),
        *(ORDER, "np.random.RandomState().rand(len(x)).argsort()"),
    ],
    "standard library": [
        *("    np.random.seed(seed)", "    import random; random.seed(seed)"),
        *(MASK, "np.reshape([random.random() > p for _ in range(x.size)], x.shape)"),
        *("x * mask / (1 - p)", "(x * mask / (1 - p + 1e-8)).astype('float32')"),
        *(ORDER, "__import__('random').sample(range(len(x)), len(x))"),
    ],
}
# Each has its edit, its question, the mistake's name, and words of its title.
FAULTY = {
    "p for 1 - p": (">= p", "< p", "dropout", "wrong-chance", "of the entries of out are 0, and 3"),
    "no rescaling": (
        "x * mask / (1 - p)",
        "x * mask",
        "dropout",
        "wrong-spread",
        "their right size",
    ),
    "one mask for all rows": ("*x.shape", "x.shape[1]", "dropout", "shared-draw", "along axis 0"),
    "a new mask": (
        *("dout * mask", "dout * (np.random.rand(*dout.shape) >= p)"),
        *("dropout", "separate-draws", "out and dx should come from one draw"),
    ),
    "Xavier": ("2 / fan_in", "1 / fan_in", "he", "wrong-spread", "0.7"),
    "fan-out": ("2 / fan_in", "2 / fan_out", "he", "wrong-spread", "1.7 times"),
    "uniform": (
        *(NORMAL, "np.random.uniform(-3**0.5, 3**0.5, (fan_in, fan_out))"),
        *("he", "wrong-distribution", "lighter tails"),
    ),
    "a fixed seed": (NORMAL, f"np.random.RandomState(0).{NORMAL[10:]}", "he", "not-random", "same"),
    "replacement": (
        *(ORDER, "np.random.choice(len(x), len(x))"),
        *("shuffled", "repeated-values", "are distinct, and 100% should be"),
    ),
    "labels apart": (
        *("y[order]", "np.random.permutation(y)"),
        *("shuffled", "separate-draws", "rows and marks should come from one draw"),
    ),
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    write(folder / "softgrade.toml", CONFIG)
    done = softgrade("key", write(folder / "solution.py", with_imports(SOLUTION)), cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "softgrade.toml"


@pytest.mark.parametrize("style", SOUND)
def test_each_way_of_drawing_passes(config, quick_python, style):
    assert grade_text(edited(SOLUTION, SOUND[style]), config=config).score == 30


@pytest.mark.parametrize("mistake", FAULTY)
def test_a_mistake_fails_its_question_and_is_named(config, quick_python, mistake):
    old, new, question, name, words = FAULTY[mistake]
    result = grade_text(edited(SOLUTION, [old, new]), config=config)
    (cause,) = result.causes
    assert (result.score, cause.id, cause.checks) == (20, name, (f"{question}-basic",))
    assert words in cause.title


@pytest.mark.parametrize(("replaces", "name"), [(True, "no-repeats"), (False, "repeated-values")])
def test_replacement_is_named_where_the_drawn_rows_overlap(course, replaces, name):
    source = """def windows(tokens):
        starts = np.random.choice(len(tokens) - 7, 32, replace={})
        return tokens[starts[:, None] + np.arange(7)]"""
    course(
        '[questions.windows]\ncall = "windows(np.arange(70))"\nrandom = true',
        source.format(replaces),
    )
    assert grade_text(source.format(replaces)).score == 10
    (cause,) = grade_text(source.format(not replaces)).causes
    assert cause.id == name and "of the rows in the result are distinct" in cause.title


def failed_questions(config, source, stream, most_cases=3):
    """Judges in this process, and on another stream of random numbers than the key says."""
    settings, names = load_config(config), names_of(with_imports(source))
    for question in settings.questions:
        for case in read_key(settings.key).questions[question.id].cases[:most_cases]:
            request = question.request | case.request | {"inputs": case.inputs}
            request["stream"] += stream
            got = read_value(answer(request, names, lambda error, _: error)["value"])
            if assess(got, case.answers[0], case.inputs).wrong:
                yield question.id


@pytest.mark.slow
@pytest.mark.parametrize("style", SOUND)
def test_a_sound_style_passes_on_200_seeds(config, style):
    source = edited(SOLUTION, SOUND[style])
    assert not [id for seed in range(200) for id in failed_questions(config, source, seed)]


@pytest.mark.slow
@pytest.mark.parametrize("mistake", FAULTY)
def test_a_mistake_fails_on_every_seed(config, mistake):
    old, new, question, *_ = FAULTY[mistake]
    source = edited(SOLUTION, [old, new])
    assert all(question in failed_questions(config, source, seed) for seed in range(10))


def test_a_draw_that_is_too_large_is_reported_in_its_shape(config, quick_python):
    source = edited(SOLUTION, [NORMAL, "np.random.randn(40, 50)"])
    (cause,) = grade_text(source, config=config).causes
    assert "of the shape (40, 50), where" in cause.title


def test_a_regrade_gives_the_same_result(config, quick_python):
    source = edited(SOLUTION, [*SOUND["generator"], "1 - p, x.shape", "p, x.shape"])
    assert grade_text(source, config=config) == grade_text(source, config=config)


@pytest.mark.slow
def test_torchs_generators_pass_too(course):
    need_torch()
    course(
        """array = "torch"
        [questions.dropout]
        call = "dropout(x, p, seed)"
        inputs = { x = "array(N, D)", p = "choice(0.3, 0.6)", seed = 7 }
        random = true""",
        "def dropout(x, p, seed): return torch.nn.functional.dropout(x, p)",
    )
    source = """def dropout(x, p, seed):
        generator = torch.Generator().manual_seed(seed)
        return x * (torch.rand(x.shape, generator=generator) > p) / (1 - p)"""
    assert grade_text(source).score == 10
    assert grade_text(source.replace("> p", "< p")).mistakes[0].id == "wrong-chance"


@pytest.mark.slow
def test_another_sound_version_may_have_another_distribution(course):
    xavier = edited(SOLUTION, ["2 / fan_in", "1 / fan_in"])
    said = course(CONFIG, SOLUTION, "--also", write("other.py", with_imports(xavier)))
    assert said.count("also right: other.py") == 1
    assert grade_text(xavier).score == grade_text(SOLUTION).score == 30


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("np.random.rand(np.random.randint(1, 9))", "changes from call to call"),
        ("np.random.choice(['a', 'b'])", "has to hold numbers"),
        ("np.random.rand(100, 100)", "over the limit of 2,160 values"),
    ],
)
def test_what_has_no_distribution_to_compare_is_refused(quick_python, body, words):
    write("softgrade.toml", '[questions.f]\ncall = "f()"\nrandom = true')
    done = softgrade("key", write("solution.py", with_imports(f"def f(): return {body}")))
    assert done.returncode == 2 and words in done.stderr


def test_a_seed_that_pins_the_answer_is_pointed_out(course):
    config = CONFIG.partition("random = true")[0]
    assert "Give the question random = true" in course(config, SOLUTION)


@pytest.mark.slow
def test_a_random_function_is_drafted_as_one(quick_python):
    examples = "x = np.random.randn(4, 3)\nout, mask = dropout(x, 0.3, 1)\nhe(3, 4)\n"
    layer = "class Linear:\n  def __init__(self, n, m): self.weight = np.random.randn(n, m)\n"
    layer += "Linear(2, 5).weight"
    write("work/solution.py", with_imports(SOLUTION + examples + layer))
    assert softgrade("init", "course", "--from", "work/solution.py").returncode == 0
    questions = load_config(Path("course/softgrade.toml")).questions
    assert {question.id for question in questions if question.random} >= {"dropout", "he", "Linear"}
    write("mine.py", with_imports(edited(SOLUTION, SOUND["legacy"]) + layer))
    assert check("mine.py", "--config", "course/softgrade.toml")["status"] == "passed"


@pytest.mark.slow
def test_a_drafted_constructor_asks_for_no_rounding_that_the_examples_leave_open(quick_python):
    net = """class Net:
    def __init__(self, height, width): self.weight = np.random.randn({}, 3)
Net(8, 6).weight"""
    write("work/solution.py", with_imports(net.format("height * width // 4")))
    assert softgrade("init", "course", "--from", "work/solution.py").returncode == 0
    config = Path("course/softgrade.toml")
    assert grade_text(net.format("(height // 2) * (width // 2)"), config=config).score == 10
    assert grade_text(net.format("12"), config=config).score < 10
