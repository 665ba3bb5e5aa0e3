import pytest

from softgrade_reference.parsing import ScriptError, is_sendable, read_script
from softgrade_reference.protocol import as_text, join, problems, script


def test_a_script_is_sent_in_clean_form():
    typed = ["# mine", "", "  logits\t+1  .5 2. 1E3 # three", "Label 1.0", "loss "]
    assert as_text(read_script(typed)) == "LOGITS 1 0.5 2 1E3\nLABEL 1\nLOSS\n"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("PROBS", "line 1: PROBS comes before any LOGITS"),
        ("LOGITS 1; LOSS", "line 2: LOSS comes before any LABEL"),
        ("LOGITS 1 2; LABEL 2", "line 2: label 2 is out of range"),
        ("LOGITS 1 2; LABEL 1; LOGITS 1", "line 3: .* put LABEL 0 before"),
        ("LABEL -1", "whole number"),
        ("LABEL 0.5", "whole number"),
        ("LOGITS nan", "not a finite number"),
        ("LOGITS 1e999", "not a finite number"),
        ("LOGITS 1_0", "not a finite number"),
        ("LOGITS 0,5", "decimal point"),
        ("LOGITS", "0 values"),
        ("LOGITS" + " 0" * 1001, "1,001 values"),
        ("LOGITS" + (" 0." + "1" * 40) * 1000, "longer than 32,000"),
        ("LOGITS 1e-310", "subnormal"),
        ("LOGITS 1e-400", "subnormal"),
        ("LOGITS 1e300 -1e300", "apart"),
        ("LOGITS 1; PROBS 1", "takes no values"),
        ("LOGITS 1; TARGETS 2", "0 or 1"),
        ("LOGITS 1; TARGETS 1 0; BCE", "2 targets for 1 logits"),
        ("SOFTMAX", "not a command"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_line_is_refused_with_its_cause(source, complaint):
    with pytest.raises(ScriptError, match=complaint):
        read_script(source.split(";"))


def test_joined_scripts_stay_valid_and_ask_the_same():
    sources = [
        "LOGITS 0 1 2; LABEL 2; TARGETS 1 0 1; BCE",
        "LOGITS 5; PROBS",
        "LABEL 1; LOGITS 0 1; LOSS",
    ]
    scripts = list(map(script, sources))
    assert is_sendable(join(scripts))
    assert list(problems(join(scripts))) == [q for script in scripts for q in problems(script)]
