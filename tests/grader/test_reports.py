import json
import re
from pathlib import Path

import junitparser
import pytest

from softgrade.base.result import Failure
from softgrade.reports.terminal import evidence_lines
from softgrade.reports.wording import evidence
from tests.helpers import SOUND_SOURCE, softgrade, write
from tests.programs import CORPUS, PLAIN, PLANTED

HOSTILE = CORPUS / "runaway/hostile_text.py"
FILES = {name: f"report.{name}" for name in ("json", "junit", "html", "gradescope", "classroom50")}
EVERY_REPORT = [word for name, file in FILES.items() for word in (f"--{name}", file)]


def read(format):
    text = Path(FILES[format]).read_text(encoding="utf-8")
    return text if format in ("junit", "html") else json.loads(text)


def test_a_failing_report_fits_a_screen(tmp_path):
    source = PLANTED["python.no-shift.everywhere"].source
    write("a.py", source.replace(*PLANTED["python.log-of-probability.direct"].edits))
    lines = softgrade("check", env={"NO_COLOR": "1"}).stdout.splitlines()
    assert len(lines) <= 70
    assert max(map(len, lines)) <= 80
    assert [line.partition(":")[0] for line in lines if line.startswith("error")] == [
        "error[no-shift]",
        "error[log-of-probability]",
    ]


def test_the_rerun_command_fails_the_same_check(tmp_path):
    PLANTED["python.epsilon-guard.added"].write(tmp_path)
    (command,) = re.findall("rerun: softgrade (.*)", softgrade("check", "--seed", 5).stdout)
    assert command == "check --seed 5 --only loss-underflow"
    assert "Score 0/12" in softgrade(*command.split()).stdout


def test_a_difference_late_in_a_long_line_is_shown():
    write(
        "a.py",
        SOUND_SOURCE.replace("return g\n", "return [v + (i == 777) for i, v in enumerate(g)]\n"),
    )
    report = softgrade("check").stdout
    assert "first at index 777" in report
    assert "0.0013 0.0013 1.0013\n  | " + " " * 42 + "^^^^^^\n" in report


def test_hostile_output_stays_text_in_every_report():
    done = softgrade("check", HOSTILE, *EVERY_REPORT)
    assert r"\xff\x00\x1b[2J" in done.stdout and "[bold red]" in done.stdout
    for text in (done.stdout, *(Path(file).read_text(encoding="utf-8") for file in FILES.values())):
        assert not re.search(r"[\x00\x07\x1b\r\uffff]|##\[|\[\[ATTACHMENT", text)
    assert "<script" not in read("html") and "&lt;script" in read("html")
    assert read("gradescope")["output_format"] == read("gradescope")["test_output_format"] == "text"
    (suite,) = junitparser.JUnitXml.fromfile(FILES["junit"])
    outcomes = [outcome for case in suite for outcome in case.result]
    assert (suite.tests, suite.failures, suite.skipped, len(outcomes)) == (19, 3, 16, 19)
    assert all(outcome.message and outcome.text for outcome in outcomes)


def test_github_gets_a_summary_and_annotations_but_no_forged_commands():
    environment = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
    log = softgrade("check", write("a,b.py", HOSTILE.read_bytes()), env=environment).stdout
    token = re.match(r"::stop-commands::(\w{32})\n", log)[1]
    commands = log.partition(f"\n::{token}::\n")[2].splitlines()
    assert [line.split("::")[1] for line in commands] == [
        "error title=stray-text,file=a%2Cb.py",
        "notice title=softgrade",
    ]
    summary = Path("summary.md").read_text(encoding="utf-8")
    assert "Score 0/100" in summary and "\n````text\n" in summary


def test_classroom50_has_whole_scores_and_exits_0(tmp_path):
    write("softgrade.toml", "[weights]\nloss-underflow = 12.5")
    program = PLANTED["python.epsilon-guard.added"].write(tmp_path)
    done = softgrade("check", program, *EVERY_REPORT, env={"COMMIT_URL": "c", "CLASSROOM": "ml"})
    report = read("classroom50")
    assert (done.returncode, report["score"], report["max-score"]) == (0, 880, 1005)
    assert (report["classroom"], report["review"]) == ("ml", "c")
    assert {type(test["score"]) for test in report["tests"]} == {int}


def test_a_report_is_not_written_through_a_students_link():
    Path("result.json").symlink_to(write("elsewhere.txt", "kept"))
    softgrade("check", PLAIN, "--classroom50", "result.json")
    assert Path("elsewhere.txt").read_text() == "kept"
    assert json.loads(Path("result.json").read_text())["score"] == 100


def test_an_empty_submission_gets_a_result_on_both_platforms():
    assert softgrade("check", *EVERY_REPORT).returncode == 0
    assert read("gradescope")["score"] == read("classroom50")["score"] == 0
    assert "no program" in read("gradescope")["output"]
    assert read("json")["score"] is None


def test_a_fault_of_ours_takes_each_platforms_failure_path():
    softgrade("check", PLAIN, *EVERY_REPORT)
    write("softgrade.toml", "typo = 1")
    assert softgrade("check", PLAIN, *EVERY_REPORT).returncode == 2
    assert not Path(FILES["gradescope"]).exists() and not Path(FILES["classroom50"]).exists()
    assert (read("json")["status"], read("json")["score"]) == ("error", None)
    assert junitparser.JUnitXml.fromfile(FILES["junit"]).errors == 1


@pytest.mark.parametrize("shown", [True, False])
def test_seeded_cases_can_be_hidden(shown):
    write("softgrade.toml", f"seed = 987654321\nshow_seeded_cases = {str(shown).lower()}")
    only_seeded = "sys.stderr.write(str(z))\n    return nll + (len(z) == 200)"
    softgrade(
        "check", write("a.py", SOUND_SOURCE.replace("return nll", only_seeded)), *EVERY_REPORT
    )
    (failure,) = (check["failure"] for check in read("json")["checks"] if check["failure"])
    assert bool(failure["input"]) == bool(failure["stderr"]) == shown
    for text in (read("html"), str(read("gradescope"))):
        assert ("LOGITS 0" in text or "LOGITS -" in text) == shown
        assert "987654321" not in text


@pytest.mark.parametrize("width", range(60, 68))
def test_a_long_answer_wraps_between_its_numbers(width):
    answer = str([[1234.5, -0.25]] * 10)
    lines = evidence_lines(Failure("wrong-answer", "", "f(x)", answer, "0"), width)
    pieces = [text for *_, (text, _) in lines][1:-1]
    assert len(pieces) > 1 and "".join(pieces) == answer
    assert [word for piece in pieces for word in piece.split()] == answer.split()


@pytest.mark.parametrize("digits", range(1, 9))
def test_an_answer_that_is_cut_short_ends_with_a_whole_number(digits):
    answer = str([10**digits] + [-12.375] * 40)
    rows = evidence(Failure("wrong-answer", "", "f(x)", answer, "0"))
    assert re.search(r"-12\.375,? *-? \.\.\.$", rows[1].text)
