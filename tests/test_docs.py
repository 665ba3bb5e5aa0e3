"""The documentation's commands work, and its samples are true."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

import softgrade
from softgrade.base import installation
from softgrade.base.limits import Limits
from softgrade.grading.config import Config
from softgrade.grading.config_file import load_config
from softgrade.running.choice import CONTAINER_ADVICE
from softgrade_reference.mistakes.catalogue import MISTAKES
from tests import helpers, homework
from tests.helpers import ROOT, SOUND_SOURCE, need_sandbox, read_grades, write, write_zip

README = (ROOT / "README.md").read_text(encoding="utf-8")


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def block(text, language):
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.mark.slow
def test_the_first_command_prints_the_readmes_sample():
    for name in ("grader", "cases", "reference"):
        shutil.copytree(ROOT / name, name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, name)
    command = block(README, "sh").splitlines()[0]
    done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    assert done.returncode == 1, done.stderr
    assert block(README, "text") in done.stdout

    # That installed a wheel, which has to hold every file and claim no common name.
    (packages,) = Path(".venv").glob("lib/*/site-packages")
    assert [name for name in installation.files() if not (packages / name).exists()] == []
    assert not [name for name in ("grader", "cases", "reference") if (packages / name).exists()]


def test_ci_runs_the_second_command():
    assert block(README, "sh").splitlines()[1] in (ROOT / ".ci/run").read_text().splitlines()
    assert f"knows {len(MISTAKES)} mistakes" in README


def test_every_setting_field_and_public_name_is_documented():
    text = page("configuration")
    assert load_config(write("softgrade.toml", block(text, "toml"))).limits.cpu_seconds == 10
    names = [field.name for kind in (Config, softgrade.Result) for field in fields(kind)]
    private = "key", "excerpts", "only", "renames", "folder", "is_inferred"
    names = [name for name in names if name not in private]
    for name in (*names, *Limits._fields, *softgrade.__all__):
        assert re.search(rf"[`\[]{name}\b", text), name


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="a container has root")
def test_the_containers_inner_command_needs_no_network_or_bubblewrap(tmp_path):
    need_sandbox("user")
    commands = block(page("containment").partition("On macOS")[2], "sh").splitlines()
    assert all(command in CONTAINER_ADVICE for command in commands)
    inner = shlex.split(commands[1].partition('/class" ')[2])
    write("bin/bwrap", "#!/bin/sh\nexit 1\n").chmod(0o755)
    write_zip("submissions.zip", {"a.py": SOUND_SOURCE})
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["unshare", "--net", *inner], env=environment, capture_output=True, text=True
    )
    assert re.search(r"sandbox: (landlock|user)", done.stdout), done.stderr
    assert read_grades("graded")["a.py"]["score"] == "100"


def test_each_question_to_paste_is_one_of_the_example():
    example = tomllib.loads((homework.EXAMPLE / "softgrade.toml").read_text())["questions"]
    text = page("homework") + page("questions").partition("## A question for each shape")[2]
    tables = map(tomllib.loads, re.findall(r"(?s)```toml\n(.*?)```", text))
    shown = {id: asked for table in tables for id, asked in table.get("questions", {}).items()}
    assert len(shown) == 6 and shown.items() <= example.items()


def test_the_students_sample_is_a_real_report():
    write("softgrade.toml", homework.config(["tanh", "affine_backward"]))
    helpers.softgrade("key", write(".own/solution.py", homework.SOLUTION))
    write("hw1.py", homework.planted("mean-for-sum"))
    assert block(page("students"), "text") in helpers.softgrade("check").stdout
