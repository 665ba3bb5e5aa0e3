"""What goes wrong in functions, and what is said about it."""

import subprocess
import sys

import pytest

from tests.helpers import failed, grade, named, softgrade, write
from tests.programs import BATCHES, OF_FUNCTIONS, TABLE, edited

pytestmark = pytest.mark.usefixtures("quick_python")

MAX, SUM = "logits.max(axis=1, keepdims=True))", "powers.sum(axis=1, keepdims=True)"
LOSS = "return -logs[np.arange(len(labels)), labels].mean()"
TRUE_P = "softmax(logits)[np.arange(len(labels)), labels]"
PROBS = {"probs-batch", "grad-batch"}
FAULTS = [
    ("wrong-axis", PROBS, SUM, "powers.sum()"),
    ("wrong-axis", {"probs-basic", "grad-basic"}, SUM, "powers.sum(axis=0)", MAX, "logits.max(0))"),
    ("global-max", PROBS, MAX, "logits.max())"),
    ("missing-keepdims", PROBS, MAX, "logits.max(1))", SUM, "powers.sum(1)"),
    (
        "label-indexing",
        {"grad-batch"},
        "slopes[np.arange(len(labels)), labels]",
        "slopes[:, labels]",
    ),
    ("wrong-reduction", {"loss-batch"}, "labels].mean()", "labels].sum()"),
    ("wrong-reduction", {"loss-batch"}, "labels].mean()", "labels]"),
    ("wrong-shape", {"grad-batch"}, "return slopes /", "return slopes.T /"),
    ("missing-function", {"loss-basic"}, "def loss", "def los"),
    ("missing-function", {"loss-basic"}, "def loss(logits, labels", "def loss(logits, labels, n"),
    ("unimplemented", {"loss-basic"}, LOSS, "pass"),
    ("unimplemented", {"loss-basic"}, LOSS, "raise NotImplementedError"),
    (
        "unimplemented",
        {"grad-basic"},
        "return slopes / len(labels)",
        "return np.zeros_like(logits)",
    ),
    ("averaged", {"loss-basic"}, LOSS, "return -(np.eye(logs.shape[1])[labels] * logs).mean()"),
    ("divided-by-max", {"probs-basic", "grad-basic"}, f"- {MAX}", f"/ {MAX}"),
]
ADVICE = [
    (
        "mutates-input",
        "input-unchanged",
        "shifted = logits - logits.max",
        "logits -= logits.max(axis=1, keepdims=True)\n    shifted = logits - logits.max",
    ),
    (
        "integer-input",
        "integer-input",
        "slopes = softmax(logits)",
        "slopes = logits.copy()\n    slopes[:] = softmax(logits)",
    ),
]


@pytest.fixture(autouse=True)
def table():
    write("softgrade.toml", TABLE)


def variation(*edits):
    return grade(write("work/a.py", edited(BATCHES, edits)))


def test_every_mistake_of_functions_is_planted():
    assert {row[0] for row in FAULTS + ADVICE} >= OF_FUNCTIONS - {"wrong-penalty"}


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault[0])
def test_a_mistake_is_named_and_charged_once(fault):
    mistake, lost, *edits = fault
    result = variation(*edits)
    assert (named(result), failed(result), result.unexplained) == ({mistake}, lost, ())
    assert result.mistakes[0].points == result.max_score - result.score


@pytest.mark.parametrize("fault", ADVICE, ids=lambda fault: fault[0])
def test_advice_costs_nothing_until_it_has_a_weight(fault):
    mistake, check, *edits = fault
    result = variation(*edits)
    assert (result.status, [advice.id for advice in result.advice]) == ("passed", [mistake])
    write("softgrade.toml", f"{TABLE}[weights]\n{check} = 3")
    result = variation(*edits)
    assert (failed(result), named(result), result.advice) == ({check}, {mistake}, ())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mistake", "edits"),
    [
        ("no-shift", (f"logits - {MAX}", "logits.astype(np.longdouble))")),
        ("wrong-shift", (MAX, "logits.argmax(axis=1, keepdims=True))")),
        ("log-of-probability", (LOSS, f"return np.where({TRUE_P}, -np.log({TRUE_P}), 1e9).mean()")),
        (
            "epsilon-guard",
            (LOSS, f"return -np.log({TRUE_P} + 1e-10 * softmax(logits).max(1)).mean()"),
        ),
        ("grad-missing-label", ("slopes[np.arange(len(labels)), labels]", "slopes")),
    ],
)
def test_a_rarer_form_has_its_mistakes_name(mistake, edits):
    assert named(variation(*edits)) == {mistake}


def test_a_wider_type_is_no_shift():
    write("softgrade.toml", '[functions]\nprobs = "softmax(logits)"\ndtype = "float32"')
    assert named(variation(f"logits - {MAX}", "logits.astype(float))")) == {"no-shift"}


def test_a_penalty_of_any_other_form_is_named():
    call = "loss(inputs @ weights, labels) + penalty(weights, reg)"
    write("softgrade.toml", f'[functions]\nloss = "{call}"')
    result = variation("def loss", "penalty = lambda w, reg: reg * np.linalg.norm(w)\ndef loss")
    assert (named(result), failed(result)) == ({"wrong-penalty"}, {"linear-penalty"})


def test_a_loss_that_raises_is_not_blamed_on_the_gradient_returned_with_it():
    losses = '["entropy(probs, labels)", "both(logits, labels)[0]"]'
    write("softgrade.toml", f'[functions]\nloss = {losses}\ngrad = "both(logits, labels)[1]"')
    more = """import math
entropy = lambda p, y: -np.mean([math.log(row[c]) for row, c in zip(p, y)])
both = lambda z, y: (entropy(softmax(z), y), grad(z, y))
def loss"""
    assert named(variation("def loss", more)) == {"log-of-probability"}


def test_a_name_that_numpy_has_removed_is_no_zero():
    result = variation(LOSS, f"np.Inf; {LOSS}")
    assert (result.score, result.missing) == (None, "NumPy before 2")


def test_the_evidence_can_be_pasted():
    (cause,) = variation(MAX, "logits.max())").mistakes
    *setup, call = cause.input.splitlines()
    pasted = "\n".join(["from a import *", *setup, f"print({call})"])
    done = subprocess.run(
        [sys.executable, "-c", pasted], cwd="work", capture_output=True, text=True
    )
    assert "nan" in done.stdout and "nan" in cause.failure.got
    assert (cause.file, cause.line) == ("a.py", 5)  # The maximum, not the nan after it.


@pytest.mark.slow
def test_an_answer_that_depends_on_earlier_calls_fails_state_repeat():
    running = (
        "loss.top = max(getattr(loss, 'top', -np.inf), logits.max())\n    shifted = "
        "logits - loss.top  #"
    )
    result = variation("shifted = logits -", running)
    assert "state-repeat" in failed(result) and "stale-max" in named(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("while True: pass", "cpu-limit"),
        ("__import__('os')._exit(0)", "crash"),
        ("__import__('ctypes').string_at(0)", "crash"),
        ("raise SystemExit", "crash"),
        ("return input()", "crash"),
        ("return '1.0'", "not-numbers"),
        ("return (x for x in logs)", "not-numbers"),
        ("return [[1.0], [1.0, 2.0]]", "not-numbers"),
        ("return np.broadcast_to(0.0, (10**9,))", "wrong-shape"),
        ("return (1 +", "crash"),
    ],
)
def test_one_bad_function_costs_only_its_own_checks(body, kind):
    write("softgrade.toml", f"{TABLE}[limits]\ncpu_seconds = 0.5")
    result = variation(LOSS, body)
    lost = {check.id.partition("-")[0] for check in result.checks if not check.score}
    assert lost == {"loss", "state"}
    (cause,) = result.causes
    assert (cause.failure.kind, bool(cause.help)) == (kind, True)
    assert "softgrade" not in cause.failure.stderr
    assert kind != "cpu-limit" or cause.line == 12


FORGER = """
import base64, json, os, struct, sys

def right(logits, labels):
    shifted = logits - logits.max(axis=1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return -logs[np.arange(len(labels)), labels].mean()

def reply(value):
    data = base64.b64encode(struct.pack("<d", value)).decode()
    return json.dumps({"value": {"shape": [], "data": data}, "changed": []}) + "\\n"

def in_place_of_the_next_reply(text):
    frame = sys._getframe()
    while "replies" not in frame.f_locals:
        frame = frame.f_back
    replies = frame.f_locals["replies"]
    replies.write = lambda _: (os.write(3, text.encode()), delattr(replies, "write"))

def loss(logits, labels):
    value = right(logits, labels)
"""


@pytest.mark.parametrize(
    ("forgery", "passes"),
    [
        ("return value", True),
        ("print(reply(value), end='', flush=True); return 0.0", False),
        ("os.write(3, reply(value).encode()); os._exit(0)", False),
        ("in_place_of_the_next_reply(reply(value)); return 0.0", False),
        (
            "sent = json.loads(reply(value))['value']\n"
            "    answers = sys.modules['softgrade_calls.calling.inside.answers']\n"
            "    answers.encode_array = lambda *_: sent",
            False,
        ),
    ],
)
def test_a_pass_cannot_be_forged(forgery, passes):
    """Each has the right answer, and tries to send it otherwise than by returning it."""
    result = grade(write("a.py", f"{BATCHES}{FORGER}    {forgery}\n"))
    assert ("loss-basic" in failed(result), result.error) == (not passes, None)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("softmax(logits", "is not Python"),
        ("softmax(logit)", "logits is"),
        ("softmax(x)", "has to name logits"),
        ("p = softmax(logits)", "must be an expression"),
        ("np.exp(logits)", "calls nothing of the student's"),
    ],
)
def test_a_call_that_cannot_work_is_the_configs_error(call, complaint):
    write("softgrade.toml", f'[functions]\nprobs = "{call}"')
    result = variation()
    assert (result.score, result.error_source, complaint in result.error) == (None, "grader", True)


@pytest.mark.slow
def test_verify_proves_the_batch_checks():
    write("softgrade.toml", '[functions]\nprobs = "softmax(logits)"')
    done = softgrade("verify")
    assert (done.returncode, "global-max" in done.stdout) == (0, True), done.stdout
    write("softgrade.toml", '[functions]\nprobs = "softmax(logits)"\n[weights]\nprobs-batch = 0')
    assert "global-max goes free" in softgrade("verify").stdout


@pytest.mark.slow
def test_fuzz_tries_batches_beyond_the_checks():
    write("a.py", edited(BATCHES, (LOSS, f"{LOSS} + (len(logits) == 7)")))
    assert grade("a.py").status == "passed"
    done = softgrade("fuzz", "a.py", "--seed", 1, "--seconds", 200)
    assert (done.returncode, "loss is wrong on a batch" in done.stdout) == (1, True)
