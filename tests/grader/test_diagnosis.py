import subprocess
import sys

import pytest

from softgrade.softmax_judge.diagnosis import causes
from softgrade_reference.mistakes.catalogue import MISTAKES
from tests.helpers import SOUND_SOURCE, grade, named, write
from tests.programs import HOMEWORK, OF_FUNCTIONS, OUTSIDE, PLANTED, SINGLES, edited, pair

pytestmark = pytest.mark.usefixtures("quick_python")

# A sample, to keep the tests short. tests.benchmarks.diagnosis tries every program.
ONE_OF_EACH = list({planted.mistakes: planted for planted in reversed(SINGLES)}.values())
IN_JAVASCRIPT = [planted for planted in SINGLES if planted.file == "plain.js"]
PAIRS = [
    pair(PLANTED[f"{language}.{a}"], PLANTED[f"{language}.{b}"])
    for language, a, b in [
        ("c", "log-of-probability.direct", "no-shift.everywhere"),
        ("c", "grad-sign.plus", "mutates-state.cached"),
        ("python", "epsilon-guard.added", "no-shift.padded"),
        ("python", "wrong-shift.minimum", "extra-output.banner"),
        ("python", "clipped-logits.wide", "binary-loss.added"),
        ("python", "stale-max.first", "end-of-input.eof-error"),
    ]
]
SAMPLE = dict.fromkeys([*ONE_OF_EACH, *IN_JAVASCRIPT[:4:2], *OUTSIDE[1::3], *PAIRS])


def test_the_sample_has_every_mistake():
    assert {id for planted in SAMPLE for id in planted.mistakes} == MISTAKES.keys() - OF_FUNCTIONS


@pytest.mark.slow
@pytest.mark.parametrize("program", SAMPLE, ids=lambda program: program.name)
def test_exactly_the_planted_mistakes_are_named(program, tmp_path):
    result = grade(program.write(tmp_path), extras=program.extras)
    assert (result.status, named(result), result.warnings) == ("failed", program.mistakes, ())
    explained = {id for cause in result.causes for id in cause.checks}
    assert explained >= {check.id for check in result.checks if check.failure}
    for mistake in result.mistakes:
        assert all(len(line.split()) <= 4 for line in mistake.input.splitlines())


@pytest.mark.slow
@pytest.mark.parametrize("path", HOMEWORK, ids=lambda path: path.name)
def test_whole_programs_get_each_of_their_mistakes_named(path):
    assert named(grade(path)) == set(path.parent.name.split("+"))


@pytest.mark.parametrize(
    ("name", "script", "constant"),
    [
        ("python.no-shift.everywhere", "LOGITS 1000 1000\nPROBS\n", None),
        ("python.epsilon-guard.added", "LOGITS 0 -1000\nLABEL 1\nLOSS\n", 3e-11),
        ("python.clipped-logits.both", "LOGITS 1000 999\nPROBS\n", 60),
        ("python.max-initial-value.large", "LOGITS -1e30\nPROBS\n", -7e12),
        ("python.log-base.two", "LOGITS 0 0\nLABEL 0\nLOSS\n", None),
        ("python.stale-result.label", "LOGITS 0 1 2\nLABEL 1\nLOSS\nLABEL 2\nLOSS\n", None),
    ],
)
def test_the_script_is_minimal_and_fails_alone(name, script, constant, tmp_path):
    path = PLANTED[name].write(tmp_path)
    (mistake,) = grade(path).mistakes
    assert (mistake.input, mistake.constant) == (script, constant)
    alone = subprocess.run([sys.executable, path], input=script, capture_output=True, text=True)
    assert alone.stdout == mistake.failure.got != mistake.failure.expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("python.outside.first-hundred", "it fails with 101 classes and passes with 100"),
        ("python.outside.unnormalised", "the probabilities sum to 2.0000, not 1"),
        ("c.outside.whole-maximum", "shifting all the logits by one amount changes the answer"),
    ],
)
def test_what_no_model_explains_is_described(name, note, tmp_path):
    assert note in " ".join(grade(PLANTED[name].write(tmp_path)).unexplained[0].notes)


def test_a_stored_maximum_in_a_second_softmax_is_not_taken_for_no_shift():
    edits = (
        *PLANTED["python.double-softmax.in-loss"].edits,
        *("return max(z)", "return max(logits)"),
    )
    assert named(grade(write("a.py", edited(SOUND_SOURCE, edits)))) == {"double-softmax"}


def test_diagnosis_works_through_cmd(tmp_path):
    PLANTED["python.grad-sign.reversed"].write(tmp_path)
    assert named(grade(".", cmd=f'"{sys.executable}" plain.py')) == {"grad-sign"}


def test_a_fault_in_diagnosis_leaves_the_score(tmp_path, monkeypatch):
    monkeypatch.setattr(causes, "diagnose", None)
    result = grade(PLANTED["python.log-of-probability.direct"].write(tmp_path))
    assert result.score == 88
    assert "diagnosis stopped" in result.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [
        ("log-of-probability.one-hot", "label-off-by-one.from-one"),
        ("epsilon-guard.zero-only", "missing-exp.ratio"),
        ("wrong-shift.large-constant", "late-label.pending"),
        ("single-precision.array", "stale-result.label"),
        ("divided-by-max.largest", "missing-exp.ratio"),
        ("wrong-shift.constant", "clipped-logits.cap"),
    ],
    ids="+".join,
)
def test_a_rival_that_no_input_refutes_is_not_named(names):
    first, second = (PLANTED[f"python.{name}"] for name in names)
    found = named(grade(write("a.py", edited(first.source, second.edits))))
    assert found and found <= first.mistakes | second.mistakes


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [
        ("python.wrong-shift.large-constant", "python.log-base.two"),
        ("python.rounded-probability.four", "python.misplaced-shift.outside-exp"),
        ("python.epsilon-guard.least-normal", "python.label-off-by-one.from-one"),
        ("c.epsilon-guard.clipped", "c.max-initial-value.nines"),
    ],
    ids="+".join,
)
def test_one_mistake_does_not_hide_a_second(names):
    first, second = (PLANTED[name] for name in names)
    found = named(grade(write(first.file, edited(first.source, second.edits))))
    assert found == first.mistakes | second.mistakes


LOSS = "top + math.log(sum(math.exp(x - top) for x in z)) - z[c]"
BINARY = "-np.log(np.where(np.arange(len(z)) == c, softmax(z), 1 - np.array(softmax(z))))"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "edits"),
    [
        ("wrong-shift", ("return max(z)", "return abs(max(z))")),
        ("no-shift", ("math.exp(x - m)", "np.exp(x)", "v / s for", "np.nan_to_num(v / s) for")),
        ("binary-loss", (LOSS, f"np.nan_to_num({BINARY}, posinf=max(z) ** 2).sum()")),
        ("rounded-probability", (LOSS, "-math.log(round(softmax(z)[c], 4) + 1e-12)")),
        (
            "clipped-logits",
            (LOSS, "np.log(np.exp(np.array(z) - top).sum()) - max(z[c] - top, -250)"),
        ),
    ],
)
def test_a_mistake_is_named_behind_its_patch(mistake, edits):
    source = "import sys, numpy as np\n" + edited(SOUND_SOURCE, edits)
    assert named(grade(write("a.py", source))) == {mistake}


def test_nan_keeps_no_law():
    result = grade(write("a.py", edited(SOUND_SOURCE, ("return max(z)", "return math.nan"))))
    assert [(cause.notes, bool(cause.help)) for cause in result.causes] == [((), True)] * 3


@pytest.mark.parametrize("cap", [90, 700])
def test_a_cap_and_a_missing_shift_are_both_named(cap):
    edits = ("return max(z)", "return 0", "float(a) for", f"min(float(a), {cap}) for")
    result = grade(write("a.py", edited(SOUND_SOURCE, edits)))
    assert named(result) >= {"no-shift", "clipped-logits"}


def test_a_softmax_that_no_model_fits_hides_no_wrong_base():
    edits = ("return [v / s for v in e]", "return [v * v / s for v in e]")
    edits += ("return nll", "return -math.log2(softmax(z)[c])")
    result = grade(write("a.py", edited(SOUND_SOURCE, edits)))
    (cause,) = result.unexplained
    assert (
        named(result) >= {"log-base"} and "GRAD is right, given these probabilities" in cause.notes
    )


def test_a_leftover_print_is_priced_and_the_costliest_cause_comes_first():
    source = PLANTED["python.epsilon-guard.added"].source
    result = grade(write("a.py", source.replace("    return g\n", "    print(g)\n    return g\n")))
    assert [(cause.id, cause.points) for cause in result.causes] == [
        ("extra-output", 38),
        ("epsilon-guard", 12),
    ]
    assert "without this, the score would be 88 of 100" in result.causes[0].notes


def test_the_first_nan_is_traced_to_its_line():
    source = "import numpy as np\n" + edited(SOUND_SOURCE, ("math.exp(x - m)", "np.exp(x)"))
    assert grade(write("a.py", source)).causes[0].line == 12
