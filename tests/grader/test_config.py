from pathlib import Path

import pytest

from softgrade.base.errors import GraderError
from softgrade.grading.config_file import load_config
from tests.helpers import SOUND_SOURCE, failed, grade, write
from tests.programs import PLAIN

SCRIPT = "LOGITS 1 2 3 4 5 6 7\nLABEL 6\nLOSS\n"


def load(text):
    return load_config(write("softgrade.toml", text)).adjusted()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("decimal = 4", "unknown key 'decimal'. Did you mean decimals?"),
        ("decimals = 11", "decimals must be a whole number from 0 to 10"),
        ("decimals = true", "decimals must be a whole number"),
        ("seed = -1", "seed must be"),
        ('extras = ["logsoftmax"]', "Allowed: log-softmax, multilabel, precision"),
        ('extras = "precision"', "extras must be a list"),
        ("[weights]\nloss = 1", "Allowed: probs-basic"),
        ("[weights]\nloss-basic = nan", "weights.loss-basic must be a number"),
        ("[limits]\ncpu_seconds = 0", "limits.cpu_seconds must be"),
        ("limits = 3", "limits must be a table"),
        ('[languages.ruby]\nrun = "ruby"', "Allowed: python"),
        ('[languages.c]\nbuild = "cc {file}"', "unknown placeholder 'file'"),
        ("[languages.c]\nrun = []", "must be a command"),
        ('cases = "nowhere"', "nowhere is not one"),
        ("decimals = ", "softgrade.toml: Invalid value"),
        ("decimals = 4".encode("utf-16"), "save it as UTF-8"),
        ("#" * 100_001, "over the limit"),
    ],
    ids=lambda text: repr(text)[:30],
)
def test_a_bad_setting_is_refused_by_name(text, complaint):
    with pytest.raises(GraderError) as refusal:
        load(text)
    assert complaint in str(refusal.value)


def test_files_as_windows_saves_them_mean_the_same():
    write("cases/a.in", SCRIPT)
    clean = load('cases = "cases"\n')
    write(
        "cases/a.in",
        b"\xef\xbb\xbf# caf\xe9\r\n\r\n"
        + SCRIPT.lower().replace(" ", "\t").replace("\n", "\r\n").encode(),
    )
    assert load('\ufeffcases = "cases"\r\n') == clean


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (SCRIPT.replace("LABEL 6", "LABEL 7"), "a.in, line 2: label 7 is out of range"),
        (SCRIPT.encode("utf-16"), "a.in, line 1: this looks like UTF-16"),
        ("LOGITS 1\n", "no query"),
        ("LOGITS 1\nLOGPROBS\n", "LOGPROBS needs the extra log-softmax"),
        ("#" * 1_000_001, "over the limit of 1,000,000 bytes"),
        ("LOGITS" + " 0" * 1000 + "\nPROBS" * 101, "over the limit of 100,000 values"),
    ],
    ids=range(6),
)
def test_a_bad_script_is_refused_with_its_place(content, complaint):
    write("cases/a.in", content)
    with pytest.raises(GraderError, match=complaint):
        load('cases = "cases"')


def test_an_instructors_case_catches_what_the_core_misses():
    write("course/cases/seven.in", SCRIPT)
    config = write("course/softgrade.toml", 'cases = "cases"\n[weights]\ninstructor-cases = 2.5')
    result = grade(
        write("a.py", SOUND_SOURCE.replace("return nll", "return nll + (len(z) == 7)")),
        config=config,
    )
    assert (failed(result), result.score, result.max_score) == ({"instructor-cases"}, 100, 102.5)
    assert result.checks[-1].failure.message == "LOSS is wrong, in seven.in"


def test_an_ill_conditioned_case_warns_and_passes_the_lesson():
    write("cases/a.in", "LOGITS 1e16 1e16\nLABEL 0\nLOSS\n")
    write("softgrade.toml", 'cases = "cases"')
    result = grade(PLAIN)
    assert (result.status, "a.in is ill-conditioned" in result.warnings[0]) == ("passed", True)


def test_decimals_and_weights_change_the_grading():
    two_decimals = write("a.py", SOUND_SOURCE.replace(".4f", ".2f"))
    write("softgrade.toml", "decimals = 2\n[weights]\nclean-exit = 0\nloss-basic = 20")
    assert grade(two_decimals).score == 108
    assert grade(PLAIN, config=write(Path("six.toml"), "decimals = 6")).score == 0
