"""Using softgrade as its users do."""

import csv
import importlib.util
import json
import os
import subprocess
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from nbformat import v4

from softgrade.base.errors import GraderError
from softgrade.grading.request import Request
from softgrade.running.backends import search_path
from softgrade.running.choice import choose_backend
from softgrade.running.toolchain import find_toolchain
from tests.programs import PLAIN

ROOT = Path(__file__).parent.parent
BACKENDS = ["bubblewrap", "landlock", "user", "off"]
SOUND_SOURCE = PLAIN.read_text()


def need(available, reason):
    """Skip on a user's machine. In CI, where everything is installed, fail."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_language(language):
    try:
        find_toolchain(language, search_path("off"))
    except GraderError as error:
        need(False, str(error))


def need_sandbox(backend="auto"):
    try:
        choose_backend(backend)
    except GraderError as error:
        need(False, str(error))


def need_backend(backend):
    if backend == "user" and os.geteuid():
        pytest.skip("not running as root")
    need_sandbox(backend)


def softgrade(*arguments, env=None, **options):
    command = ["softgrade", *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, **options
    )


def check(*arguments, **options):
    """The JSON result of the real command, whose exit status has to agree with it."""
    done = softgrade("check", *arguments, "--json", "-", **options)
    result = json.loads(done.stdout)
    assert done.returncode == ["passed", "failed", "error"].index(result["status"])
    return result


def grade(path, **flags):
    """In this process, which is quicker."""
    result = Request(Path(path), **flags).grade()
    need("toolchain is on PATH" not in (result.error or ""), result.error)
    return result


def named(result):
    return {mistake.id for mistake in result.mistakes}


def failed(result):
    return {check.id for check in result.checks if check.outcome == "failed"}


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_zip(path, files):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return Path(path)


def write_notebook(path, *cells):
    """A cell is code, unless it is given as a pair of a kind and a text."""
    makers = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    pairs = (cell if isinstance(cell, tuple) else ("code", cell) for cell in cells)
    return write(path, v4.writes(v4.new_notebook(cells=[makers[k](text) for k, text in pairs])))


def need_torch():
    need(importlib.util.find_spec("torch"), "torch is not installed")


def read_grades(folder):
    with Path(folder, "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def processes_with(word):
    listed = psutil.process_iter(["cmdline"])
    return [process for process in listed if word in " ".join(process.info["cmdline"] or ())]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def keys_of(data, path=""):
    if isinstance(data, list):
        return {key for item in data for key in keys_of(item, path)}
    if isinstance(data, dict):
        return {path}.union(*(keys_of(value, f"{path}.{key}") for key, value in data.items()))
    return {path}


def with_imports(source):
    """Returns the source below imports of the array libraries that it names."""
    return "import numpy as np\n" + "import torch\n" * ("torch." in source) + source


def grade_text(source, **flags):
    return grade(write("work.py", with_imports(source)), **flags)
