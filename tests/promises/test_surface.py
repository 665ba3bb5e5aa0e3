"""The names, arguments, flags, ids and exit statuses of every release still work."""

import inspect
import json
import re
from dataclasses import fields
from pathlib import Path

import pytest

import softgrade as api
from tests.helpers import softgrade, write
from tests.programs import PLAIN

SURFACES = [json.loads(p.read_text()) for p in sorted(Path(__file__).parent.glob("*/surface.json"))]


# Each has its line in docs/changelog.md.
CHANGED = {"sandbox KEYWORD_ONLY = 'off'": "sandbox KEYWORD_ONLY = None"}


def promised(kind):
    return [pair for surface in SURFACES for pair in surface[kind].items()]


@pytest.mark.parametrize(("name", "kept"), promised("functions"))
def test_a_function_takes_the_same_arguments(name, kept):
    kept = [CHANGED.get(parameter, parameter) for parameter in kept]
    parameters = [
        f"{p.name} {p.kind.name}" + ("" if p.default is p.empty else f" = {p.default!r}")
        for p in inspect.signature(getattr(api, name)).parameters.values()
    ]
    assert (
        name in api.__all__ and [parameter for parameter in parameters if parameter in kept] == kept
    )
    assert all("KEYWORD_ONLY =" in added for added in parameters if added not in kept)


def test_the_records_keep_their_fields_in_order():
    for name, kept in promised("records"):
        assert [field.name for field in fields(getattr(api, name))][: len(kept)] == kept
    for name, kept in promised("enums"):
        assert {member.name: member.value for member in getattr(api, name)}.items() >= kept.items()
    assert softgrade("--version").stdout == f"softgrade {api.__version__}\n"


@pytest.mark.parametrize(("command", "flags"), promised("flags"))
def test_a_command_keeps_its_flags(command, flags):
    offered = set(re.findall(r"[\w-]+", softgrade(*command.split(), "--help").stdout))
    assert offered >= {word for flag, choices in flags.items() for word in (flag, *choices)}


def test_ids_and_weights_are_kept():
    index = softgrade("explain").stdout
    assert set(index.split()) >= {id for surface in SURFACES for id in surface["mistakes"]}
    for id, weight in promised("checks"):
        assert re.search(rf"(?m)^ +{id} +{weight} ", index)


@pytest.mark.slow
def test_the_exit_statuses():
    silent = write("silent.py", "")
    assert [softgrade("check", path).returncode for path in (PLAIN, silent, "none")] == [0, 1, 2]
    assert softgrade("check", silent, "--classroom50", "-").returncode == 0
    assert softgrade("check", "--no-such-flag").returncode == 2
