"""What the release a7262f4 offered still works, and what it wrote still opens.

The files in a7262f4/ were written by that release. They are never regenerated.
"""

import inspect
import json
import re
import shutil
from dataclasses import fields
from pathlib import Path

import pytest

import softgrade as api
from tests.helpers import check, need_sandbox, read_grades, softgrade, write
from tests.programs import PLAIN

RELEASE = Path(__file__).parent / "a7262f4"
SURFACE = json.loads((RELEASE / "surface.json").read_text())


@pytest.fixture
def course():
    shutil.copytree(RELEASE / "course", ".", dirs_exist_ok=True)


def keys_of(data, path=""):
    if isinstance(data, list):
        return {key for item in data for key in keys_of(item, path)}
    if isinstance(data, dict):
        return {path}.union(*(keys_of(value, f"{path}.{key}") for key, value in data.items()))
    return {path}


@pytest.mark.parametrize(("name", "promised"), SURFACE["functions"].items())
def test_a_function_takes_the_same_arguments(name, promised):
    parameters = [
        f"{p.name} {p.kind.name}" + ("" if p.default is p.empty else f" = {p.default!r}")
        for p in inspect.signature(getattr(api, name)).parameters.values()
    ]
    assert name in api.__all__ and parameters[: len(promised)] == promised
    assert all("=" in added for added in parameters[len(promised) :])


def test_the_records_keep_their_fields_in_order():
    for name, promised in SURFACE["records"].items():
        assert [field.name for field in fields(getattr(api, name))][: len(promised)] == promised
    for name, promised in SURFACE["enums"].items():
        assert {each.name: each.value for each in getattr(api, name)}.items() >= promised.items()
    assert softgrade("--version").stdout == f"softgrade {api.__version__}\n"


@pytest.mark.parametrize(("command", "flags"), SURFACE["flags"].items())
def test_a_command_keeps_its_flags(command, flags):
    offered = set(re.findall(r"[\w-]+", softgrade(*command.split(), "--help").stdout))
    assert offered >= {word for flag, choices in flags.items() for word in (flag, *choices)}


def test_ids_and_weights_are_kept():
    index = softgrade("explain").stdout
    assert set(index.split()) >= set(SURFACE["mistakes"])
    for id, weight in SURFACE["checks"].items():
        assert re.search(rf"(?m)^ +{id} +{weight} ", index)


def test_the_exit_statuses():
    silent = write("silent.py", "")
    assert [softgrade("check", path).returncode for path in (PLAIN, silent, "none")] == [0, 1, 2]
    assert softgrade("check", silent, "--classroom50", "-").returncode == 0
    assert softgrade("check", "--no-such-flag").returncode == 2


def test_its_config_gives_the_result_that_it_stored(course):
    stored, again = json.loads(Path("result.json").read_text()), check(*Path("class").glob("two*"))
    assert keys_of(again) >= keys_of(stored)
    for key in ("schema", "status", "score", "max_score", "seed", "suite", "program", "language"):
        assert again[key] == stored[key], key
    for part, keys in (("checks", "id title outcome score"), ("mistakes", "id input checks")):
        for old, new in zip(stored[part], again[part], strict=True):
            assert [old[key] for key in keys.split()] == [new[key] for key in keys.split()]


def test_its_class_folder_opens_with_its_seed_and_grades(course):
    need_sandbox()
    grades, upload = read_grades("graded"), Path("graded/upload.csv").read_text()
    seed = json.loads(Path("graded/class.json").read_text())["secret_seed"]
    assert softgrade("class", "class", "--out", "graded", "--roster", "roster.csv").returncode == 1
    for name, row in read_grades("graded").items():
        assert list(row)[: len(grades[name])] == list(grades[name])
        for column in ("score", "max_score", "status", "mistakes", "late", "feedback"):
            assert row[column] == grades[name][column]
        assert json.loads(Path(f"graded/results/{name}.json").read_text())["seed"] == seed
    assert read_grades("graded").keys() == grades.keys()
    assert Path("graded/upload.csv").read_text() == upload
