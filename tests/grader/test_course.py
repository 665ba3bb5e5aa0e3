"""Course repositories: starters, pytest, the CI files and the Gradescope zip."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import junitparser
import pytest
import yaml

from softgrade.base import installation
from softgrade.base.languages import LANGUAGES
from tests.helpers import ROOT, SOUND_SOURCE, grade, named, need, need_language, softgrade, write
from tests.programs import CORPUS, PLANTED

SOURCE = "git+https://example.org/softgrade.git@0123abc"

# What a student writes in place of the placeholders for softmax, loss and grad.
ANSWERS = {
    "python": [
        "m = max(logits); e = [math.exp(x - m) for x in logits]; s = sum(e); "
        "return [v / s for v in e]",
        "return max(logits) - logits[label] - math.log(max(softmax(logits)))",
        "return [p - (i == label) for i, p in enumerate(softmax(logits))]",
    ],
    "c": [
        "double m = logits[0], s = 0; for (int i = 0; i < n; i++) m = fmax(m, logits[i]); "
        "for (int i = 0; i < n; i++) s += out[i] = exp(logits[i] - m); while (n--) out[n] /= s;",
        "double p[1000]; int t = 0; softmax(logits, n, p); while (n--) if (p[n] > p[t]) t = n; "
        "return logits[t] - logits[label] - log(p[t]);",
        "softmax(logits, n, out); out[label] -= 1;",
    ],
    "cpp": [
        "Vector p = logits; double m = *std::max_element(p.begin(), p.end()), s = 0; "
        "for (auto& v : p) s += v = std::exp(v - m); for (auto& v : p) v /= s; return p;",
        "auto p = softmax(logits); auto t = std::max_element(p.begin(), p.end()) - p.begin(); "
        "return logits[t] - logits[label] - std::log(p[t]);",
        "auto p = softmax(logits); p[label] -= 1; return p;",
    ],
    "java": [
        "double m = Arrays.stream(logits).max().getAsDouble(); "
        "double s = Arrays.stream(logits).map(x -> Math.exp(x - m)).sum(); "
        "return Arrays.stream(logits).map(x -> Math.exp(x - m) / s).toArray();",
        "return Arrays.stream(logits).max().getAsDouble() - logits[label] "
        "- Math.log(Arrays.stream(softmax(logits)).max().getAsDouble());",
        "double[] p = softmax(logits); p[label] -= 1; return p;",
    ],
    "javascript": [
        "const m = Math.max(...logits), e = logits.map((x) => Math.exp(x - m)); "
        "const s = e.reduce((a, b) => a + b); return e.map((v) => v / s);",
        "return Math.max(...logits) - logits[label] - Math.log(Math.max(...softmax(logits)));",
        "return softmax(logits).map((p, i) => p - (i === label));",
    ],
    "rust": [
        "let m = logits.iter().fold(f64::MIN, |a, &b| a.max(b)); "
        "let s: f64 = logits.iter().map(|x| (x - m).exp()).sum(); "
        "logits.iter().map(|x| (x - m).exp() / s).collect()",
        "let top = |v: &[f64]| v.iter().fold(f64::MIN, |a, &b| a.max(b)); "
        "top(logits) - logits[label] - top(&softmax(logits)).ln()",
        "let mut p = softmax(logits); p[label] -= 1.0; p",
    ],
    "go": [
        "m, s, p := logits[0], 0.0, []float64{}; for _, x := range logits { m = math.Max(m, x) }; "
        "for _, x := range logits { s += math.Exp(x - m) }; "
        "for _, x := range logits { p = append(p, math.Exp(x-m)/s) }; return p",
        "p, t := softmax(logits), 0; for i := range p { if p[i] > p[t] { t = i } }; "
        "return logits[t] - logits[label] - math.Log(p[t])",
        "p := softmax(logits); p[label] -= 1; return p",
    ],
}


def init(language, *flags, source=SOURCE):
    assert (
        softgrade("init", ".", "--language", language, "--source", source, *flags).returncode == 0
    )
    (starter,) = Path().glob("[Mm]ain.*")
    return starter


def fill_in(starter, language):
    text = starter.read_text()
    for function, answer in zip(("softmax", "loss", "grad"), ANSWERS[language]):
        text, replaced = re.subn(rf'\S.*"(not implemented: )?{function}"\).*', answer, text)
        assert replaced == 1
    starter.write_text(text)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_goes_from_0_to_100(language):
    starter = init(language, "--with", "log-softmax", "--with", "multilabel")
    result = grade(".")
    assert (result.score, named(result), result.unexplained) == (0, {"unimplemented"}, ())
    assert "LOGPROBS, SIGMOID, BCE and BCEGRAD" in result.mistakes[0].notes[0]
    for path in (starter, Path("softgrade.toml")):
        path.unlink()
    fill_in(init(language), language)
    assert grade(".").score == 100


def test_init_never_overwrites():
    write("main.py", "mine")
    write("softgrade.toml", "decimals = 6")
    assert init("python").read_text() == "mine"
    assert "1.766368" in Path("README.md").read_text(encoding="utf-8")


def test_init_says_which_kept_files_name_another_source():
    init("python")
    again = softgrade("init", ".", "--language", "python", "--source", f"{SOURCE}def").stdout
    assert ".gitlab-ci.yml" in again.partition("delete these and run init again")[2]


def test_a_program_in_another_language_is_told_which_the_course_takes():
    init("python").rename("main.c")
    assert 'the config has language = "python"' in grade(".").error


def test_softgrade_is_never_installed_by_its_bare_name():
    assert softgrade("init", "x", "--language", "c", "--source", "softgrade").returncode == 2
    init("python")
    for name in ("README.md", ".gitlab-ci.yml", ".github/workflows/softgrade.yml"):
        assert SOURCE in Path(name).read_text(encoding="utf-8")
    job = yaml.safe_load(Path(".gitlab-ci.yml").read_text())["softgrade"]
    assert job["artifacts"]["reports"] == {"junit": "softgrade.xml"}
    assert job["artifacts"]["paths"] == ["softgrade.json", "softgrade.html"]


@pytest.mark.slow
def test_pytest_shows_each_check_and_grades_once(tmp_path):
    counts_runs = f"open({str(tmp_path / '.runs')!r}, 'a').write('x')\n"
    init("python").write_text(counts_runs + PLANTED["python.epsilon-guard.added"].source)
    for name in ("reference.py", "grader.py", "cases/__init__.py"):
        write(name, "raise SystemExit('the wrong module')")
    assert "5 passed, 14 deselected" in run("pytest", "-k", "probs").stdout
    once = Path(".runs").stat().st_size
    assert "1 failed, 18 passed" in run("pytest", "--junitxml", "out.xml").stdout
    assert Path(".runs").stat().st_size == 2 * once
    (suite,) = junitparser.JUnitXml.fromfile("out.xml")
    (failure,) = (outcome for case in suite for outcome in case.result)
    assert "error[epsilon-guard]" in failure.message


def test_other_projects_test_runs_import_nothing_of_ours():
    ours = "{'softgrade', 'softgrade_cases', 'softgrade_reference'}"
    write("test_x.py", f"import sys\ndef test_x():\n    assert not {ours} & sys.modules.keys()\n")
    assert "1 passed" in run("pytest").stdout


def test_the_workflow_passes_actionlint():
    need(shutil.which("actionlint"), "actionlint is not installed")
    init("python")
    linted = run("actionlint", ".github/workflows/softgrade.yml")
    assert (linted.returncode, linted.stdout) == (0, "")


@pytest.mark.slow
def test_the_workflow_installs_from_git_and_grades():
    need_language("c")
    need((ROOT / ".git").exists(), "this is not a git checkout")
    starter = init("c", source=ROOT)
    workflow = yaml.safe_load(Path(".github/workflows/softgrade.yml").read_text())
    install, check = (step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step)
    pinned = re.search(r"git\+\S+@[0-9a-f]{40}", install)[0]
    assert (
        run(
            "bash", "-ec", install.replace(pinned, f"git+{ROOT.as_uri()}@{pinned[-40:]}")
        ).returncode
        == 0
    )
    assert run("bash", "-ec", check).returncode == 1
    fill_in(starter, "c")
    assert run("bash", "-ec", check).returncode == 0
    # That copy came from a place that students cannot reach.
    assert "./tools/" in run(".venv/bin/softgrade", "init", "next", "--language", "go").stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="Gradescope runs as root")
def test_the_gradescope_zip_sets_itself_up_and_grades(tmp_path):
    write("own/seven.in", "LOGITS 1 2 3 4 5 6 7\nPROBS\n")
    write("softgrade.toml", 'cases = "own"\n[weights]\ninstructor-cases = 5')
    assert softgrade("export", "gradescope", "autograder.zip").returncode == 0
    root = tmp_path / "autograder"
    shutil.unpack_archive("autograder.zip", root / "source")
    shutil.copy(root / "source/run_autograder", root)
    image = os.environ | {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    setup = run("bash", root / "source/setup.sh", env=image)
    assert setup.returncode == 0, setup.stderr
    results = root / "results/results.json"

    def submit(source):
        shutil.rmtree(root / "submission", ignore_errors=True)
        if source:
            write(root / "submission/main.py", source)
        status = run("bash", root / "run_autograder", env=image).returncode
        return status, json.loads(results.read_text())["score"] if results.exists() else None

    assert submit((CORPUS / "sound/every_extra.py").read_text()) == (0, 105)
    assert submit(PLANTED["python.epsilon-guard.added"].source) == (0, 93)
    assert submit(f"type Needs_3_12 = float\n{SOUND_SOURCE}") == (0, 105)
    assert submit(None) == (0, 0)
    assert submit(f"open({str(root / 'source/softgrade.toml')!r})\n{SOUND_SOURCE}") == (0, 0)
    assert submit(f"open({str(root / 'results/x')!r}, 'w')\n{SOUND_SOURCE}") == (0, 0)
    write(root / "source/softgrade.toml", "damaged")
    assert submit(SOUND_SOURCE) == (1, None)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="Gradescope runs as root")
def test_the_gradescope_image_of_the_readmes_course_builds_and_grades(tmp_path):
    solution, root = ROOT / "reference/examples/course", tmp_path / "autograder"
    assert softgrade("init", "hw", "--from", solution).returncode == 0
    export = "export", "gradescope", "../a.zip", "--solution", solution
    assert "timeout" not in softgrade(*export, cwd="hw").stdout
    shutil.unpack_archive("a.zip", root / "source")
    shutil.copy(root / "source/run_autograder", root)
    shutil.copytree(solution, root / "submission")
    image = os.environ | {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    for script in ("source/setup.sh", "run_autograder"):
        done = run("bash", root / script, env=image)
        assert done.returncode == 0, done.stderr
    report = json.loads((root / "results/results.json").read_text())
    assert report["score"] == sum(test["max_score"] for test in report["tests"]) > 0


def test_limits_that_pass_gradescopes_timeout_get_a_warning():
    write("softgrade.toml", "[limits]\ntotal_seconds = 900")
    done = softgrade("export", "gradescope", "a.zip", "--language", "python")
    assert "Raise the autograder's timeout" in done.stdout


@pytest.mark.slow
def test_a_copy_that_students_cannot_reach_is_handed_out_as_a_wheel():
    assert softgrade("init", ".", "--functions", "list").returncode == 0
    (wheel,) = Path("tools").glob("*.whl")
    assert f'pip install "./{wheel.as_posix()}"' in Path("README.md").read_text(encoding="utf-8")
    pip = sys.executable, "-m", "pip", "install", "--no-deps", "--target", ".target"
    assert run(*pip, wheel).returncode == 0
    assert {name for name in installation.files() if not Path(".target", name).exists()} == set()
    assert Path(".target/bin/softgrade").exists()
