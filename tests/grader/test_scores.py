"""A sound program never fails, and a faulty one loses the points that it should."""

import pytest

from tests.helpers import SOUND_SOURCE, failed, grade, named, write
from tests.programs import CORPUS, PLANTED, SOUND, edited

pytestmark = pytest.mark.usefixtures("quick_python")


def variation(*edits):
    return write("main.py", edited(SOUND_SOURCE, edits))


@pytest.mark.parametrize("path", SOUND, ids=lambda path: path.name)
def test_a_sound_program_gets_full_marks(path):
    result = grade(path, seed=len(path.name))
    assert (result.status, result.score, result.causes) == ("passed", 100, ())


def test_extras_add_their_points():
    result = grade(
        CORPUS / "sound/every_extra.py", extras=("log-softmax", "multilabel", "precision")
    )
    assert result.score == result.max_score == 135


def test_only_probs_earns_only_its_points():
    result = grade(variation("return nll", "return 1.0", "return g\n", "return z\n"))
    earned = {check.id for check in result.checks if check.score}
    assert earned == {check.id for check in result.checks if check.id.startswith("probs-")}
    assert failed(result) == {"loss-basic", "grad-basic"}


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("c.stale-max.running", {"state-logits"}),
        ("python.stale-result.label", {"state-label"}),
        ("python.outside.appends", {"state-logits"}),
        ("python.end-of-input.eof-error", {"clean-exit"}),
        ("c.end-of-input.segfault", {"clean-exit"}),
        ("python.epsilon-guard.added", {"loss-underflow"}),
        ("python.no-shift.loss-only", {"loss-huge", "loss-negative", "loss-underflow"}),
    ],
)
def test_a_mistake_costs_only_its_topic(name, lost, tmp_path):
    assert failed(grade(PLANTED[name].write(tmp_path))) == lost


def test_no_shift_keeps_the_state_points(tmp_path):
    assert grade(PLANTED["python.no-shift.everywhere"].write(tmp_path)).score == 51


def test_a_crash_that_cuts_buffered_output_in_mid_line_keeps_the_state_points():
    buffer = "int main(void) { static char kept[200]; setvbuf(stdout, kept, _IOFBF, 200);"
    edits = ("return m;", "if (m == 600) abort(); return m;", "int main(void) {", buffer)
    aborts = write("main.c", edited((CORPUS / "sound/plain.c").read_text(), edits))
    assert failed(grade(aborts)) == {"probs-huge", "loss-huge", "grad-huge"}


def test_an_input_that_only_a_state_case_has_is_not_excused():
    assert grade(variation("return nll", "return nll + (z == [1, 0, -1])")).status == "failed"


def test_a_bad_exit_is_seen_though_every_shared_run_has_a_wrong_answer():
    result = grade(variation("return max(z)", "return max(map(abs, z))", "exit(0)", "exit(3)"))
    assert "clean-exit" in failed(result)


def test_answering_once_and_exiting_earns_nothing():
    assert grade(variation("for v in values))", "for v in values))\n    sys.exit()")).score == 0


def test_a_gradient_that_needs_an_earlier_loss_fails():
    result = grade(
        variation("show(grad(logits, label))", "show(grad(logits, label) if memo else [])")
    )
    assert "grad-basic" in failed(result)


def test_what_fails_only_late_in_a_run_costs_state_points():
    late = """show.n = getattr(show, "n", 0) + 1
    values = [v + (show.n > 140) for v in values]
    print("""
    result = grade(variation("print(", late))
    assert failed(result) and all(id.startswith("state-") for id in failed(result))


@pytest.mark.slow
def test_memorised_answers_fail_on_another_seed():
    from softgrade.grading.config import Config

    (call_set,) = Config().softmax.settings.call_sets
    known = {line.values for case in call_set.suite.cases for line in case.script}
    memoriser = variation(
        "return nll",
        "return nll * (tuple(z) in KNOWN)",
        "import sys",
        f"import sys\nKNOWN = {known}",
    )
    assert grade(memoriser).score == 100
    assert "loss-basic" in failed(grade(memoriser, seed=1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "kind"),
    [
        (('f"{v:.4f}"', 'f"{v:.4f}".replace(".", ",")'), "decimal-comma"),
        (("for v in values", "for v in [*values, 0]"), "wrong-count"),
        (("for v in values", "for v in values[1:] or [1, 2]"), "wrong-count"),
        (('" ".join', '"\\n".join'), "surplus-lines"),
        (('f"{v:.4f}"', 'f"{v:.4f}_0"'), "stray-text"),
    ],
)
def test_a_wrong_layout_fails_with_its_cause(edits, kind):
    result = grade(variation(*edits))
    assert result.checks[0].failure.kind == kind
    assert not named(result)


@pytest.mark.parametrize("leak", ["return nll", "return memo.setdefault('first', nll)"])
def test_the_last_of_many_instructor_cases_counts_whatever_else_is_wrong(leak):
    for size in range(11, 20):
        write(f"cases/{size}.in", f"LOGITS {' 1' * size}\nLABEL 0\nLOSS\n")
    write("softgrade.toml", 'cases = "cases"')
    result = grade(variation("return nll", f"nll += len(z) == 19\n    {leak}"))
    assert "instructor-cases" in failed(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        "return nll + (len(z) == 7 or z[0] % 1 not in (0, 0.5))",
        "return nll + 1e-3 * z[0]",
        "print(z, file=sys.stderr); return min(nll, 30)",
        "print(z); return nll",
    ],
)
def test_nothing_in_a_report_changes_with_a_hidden_seed(edit):
    write("softgrade.toml", "show_seeded_cases = false")
    by_outcomes = {}
    for seed in (11, 2222, 333333):
        result = grade(variation("return nll", edit), seed=seed)
        assert result.status == "failed"
        assert by_outcomes.setdefault(tuple(c.outcome for c in result.checks), result) == result
    assert len(by_outcomes) < 3


@pytest.mark.parametrize(
    "held_back",
    [
        "sys.stdout = open(1, 'w', buffering=1 << 20)",
        "import io\nout = io.TextIOWrapper(open(1, 'wb'))\nprint = lambda s: out.write(s + '\\n')",
        "import atexit\nL = []\nprint = L.append\natexit.register(lambda: "
        "sys.stdout.write('\\n'.join(L)))",
        "class Log(list):\n  def __del__(s): sys.stdout.write('\\n'.join(s))\nprint = Log().append",
        "import threading as t\nL = []\nprint = L.append\n"
        "t.Thread(target=lambda: (t.main_thread().join(), "
        "sys.stdout.write('\\n'.join(L)))).start()",
    ],
    ids=["stream", "wrapper", "atexit", "finaliser", "thread"],
)
def test_answers_that_come_only_as_python_ends_are_heard(held_back):
    assert grade(variation("import sys", f"import sys\n{held_back}")).score == 100
