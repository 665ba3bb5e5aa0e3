"""solve, export cases, explain, fuzz, verify, and watch mode."""

import os
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from softgrade.base.kinds import KINDS
from softgrade.base.limits import Limits
from softgrade.cli.main import main
from softgrade.running import machine
from softgrade_cases.suite import every_check
from softgrade_reference.mistakes.catalogue import MISTAKES
from tests.helpers import SOUND_SOURCE, check, softgrade, write
from tests.programs import PLAIN, PLANTED

pytestmark = pytest.mark.usefixtures("quick_python")


@pytest.mark.slow
def test_the_reference_passes_its_own_checks():
    extras = ("--with", "log-softmax", "--with", "multilabel", "--with", "precision")
    assert check("--cmd", "softgrade solve", "--sandbox", "off", *extras)["score"] == 135


def test_solve_names_a_wrong_line():
    done = softgrade("solve", input="LOGITS 0 0\nprobs\nLOSS\n")
    assert (done.returncode, done.stdout) == (2, "0.5000 0.5000\n")
    assert "line 3: LOSS comes before any LABEL" in done.stderr


def test_exported_cases_come_in_pairs():
    assert softgrade("export", "cases", "out").returncode == 0
    inputs = {path.stem for path in Path("out").glob("*.in")}
    assert inputs == {path.stem for path in Path("out").glob("*.out")} and len(inputs) >= 150
    assert Path("out/loss-underflow-01.in").read_text() == "LOGITS 0 -1000\nLABEL 1\nLOSS\n"
    assert Path("out/loss-underflow-01.out").read_text() == "1000.0000\n"


@pytest.mark.slow
def test_every_id_is_listed_and_explained(capsys):
    main(["explain"])
    index = capsys.readouterr().out
    assert max(map(len, index.splitlines())) <= 80
    for id in [*MISTAKES, *every_check()]:
        assert id in index and main(["explain", id]) == 0
        assert ("expected" if id in MISTAKES else "points") in capsys.readouterr().out
    for id in KINDS:
        assert id in index and main(["explain", id]) == 0
    assert main(["explain", "noshift"]) == 2
    assert "Did you mean no-shift?" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"rich", "psutil", "mpmath", "subprocess", "softgrade_cases"}),
        (
            ["check", str(PLAIN)],
            {"hypothesis", "mpmath", "jinja2", "softgrade.softmax_judge.diagnosis"},
        ),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    log = softgrade(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "argparse" in imported and not imported & unwanted


@pytest.mark.slow
def test_fuzz_finds_and_shrinks_what_the_checks_miss():
    write("work/a.py", SOUND_SOURCE.replace("return nll", "return nll + (len(z) == 7)"))
    assert check("work")["score"] == 100
    done = softgrade(
        "fuzz", "--seed", 1, "--seconds", 120, "--save", "../cases/found.in", cwd="work"
    )
    assert (done.returncode, "--seed 1" in done.stdout) == (1, True)
    assert Path("cases/found.in").read_text().endswith("\nLOGITS 0 0 0 0 0 0 0\nLABEL 0\nLOSS\n")
    assert [path.name for path in Path("work").iterdir()] == ["a.py"]
    write("softgrade.toml", 'cases = "cases"')
    assert check("work")["status"] == "failed"


@pytest.mark.slow
def test_fuzz_finds_nothing_in_a_sound_program():
    done = softgrade("fuzz", PLAIN, "--seed", 1, "--seconds", 2)
    assert (done.returncode, "No failure in" in done.stdout) == (0, True)


@pytest.mark.slow
def test_verify_passes_the_defaults():
    done = softgrade("verify")
    assert (done.returncode, "worst error" in done.stdout) == (0, True), done.stdout


@pytest.mark.slow
def test_verify_sees_a_mistake_go_free():
    write("softgrade.toml", "[weights]\nloss-underflow = 0")
    done = softgrade("verify")
    assert (done.returncode, "log-of-probability goes free" in done.stdout) == (1, True)


def test_watch_says_what_was_fixed_and_what_broke():
    write("a.py", PLANTED["python.epsilon-guard.added"].source)
    environment = os.environ | {"NO_COLOR": "1"}
    with pexpect.spawn(
        "softgrade check --watch --json r.json", env=environment, timeout=60
    ) as terminal:
        terminal.expect("Score 88/100.*Watching")
        write("a.py", SOUND_SOURCE)
        terminal.expect("Score 100/100.*Fixed: .*loss-underflow.*Watching")
        write("a.py", PLANTED["python.end-of-input.eof-error"].source)
        terminal.expect("Broke: .*clean-exit.*Watching")
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0


def test_the_python_api_leaves_the_callers_children_alone():
    import softgrade as api

    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        assert api.grade(PLAIN, seed=2).score == 100
        assert child.poll() is None
        child.communicate(b"\n")
    assert api.grade("nowhere").status is api.Status.ERROR


def test_explain_shows_the_configured_weight():
    write("softgrade.toml", "[weights]\nloss-basic = 3")
    assert "Worth 3 points here" in softgrade("explain", "loss-basic").stdout


@pytest.mark.slow
def test_only_takes_a_word_and_fail_under_a_score():
    path = write("a.py", PLANTED["python.epsilon-guard.added"].source)
    assert [entry["id"][:5] for entry in check(path, "--only", "loss")["checks"]] == ["loss-"] * 5
    assert [softgrade("check", "--fail-under", n).returncode for n in (88, 88.5)] == [0, 1]
    assert softgrade("check", "none", "--fail-under", 0).returncode == 2


def test_a_terminal_sees_the_score_before_the_diagnosis():
    write("a.py", PLANTED["python.epsilon-guard.added"].source)
    environment = os.environ | {"NO_COLOR": "1", "TERM": "xterm"}
    with pexpect.spawn("softgrade check", env=environment, timeout=60, dimensions=(40, 100)) as t:
        for text in ("probs-basic", "Score 88/100", "Looking for the causes", "epsilon-guard"):
            t.expect(text)


def test_a_container_sets_the_memory_limit_and_the_number_of_runs(monkeypatch, tmp_path):
    write("groups/memory.max", str(768 << 20))
    write("groups/cpu.max", "50000 100000")
    monkeypatch.setattr(machine, "_groups", lambda: [tmp_path / "groups"])
    small = machine.capacity.__wrapped__()
    assert (small.fitted(Limits()).memory_mb, small.at_once(Limits(), 8), small.cores) == (
        512,
        1,
        0.5,
    )
