"""Laying a hand-in out beside the runner that will call its functions."""

import json
import posixpath
from collections.abc import Iterable
from pathlib import Path

from softgrade.calling.notebooks import Cell, Notebook, read_notebook
from softgrade.submission.files import is_notebook, text_of
from softgrade.submission.projects.layout import Layout
from softgrade.submission.source import Source

_PACKAGE = "softgrade_calls"
_ENTRY = "start/calls.py"
_START = f"""import os, sys
sys.path[0] = os.path.dirname(os.path.dirname(__file__))
from {_PACKAGE}.runner import main
main()
"""


def notebook_of(source: Source, name: str) -> Notebook:
    """A file is a notebook of one cell, which has no number."""
    if is_notebook(name):
        return read_notebook(name, source.files[name])
    return Notebook([Cell(0, text_of(source.files[name]))], [], {})


def stage(source: Source, names: Iterable[str], libraries: Iterable[str]) -> Layout:
    """`names` are the student's own that the calls use, and `libraries` those that we do."""
    home, entries = posixpath.dirname(source.entry), [source.entry, *source.parts]
    files = {name: content for name, content in source.files.items() if not is_notebook(name)}
    modules = {*entries, *(name for name in files if name.endswith(".py"))}
    code = {name: notebook_of(source, name).code for name in sorted(modules)}
    for path, text in notebook_of(source, source.entry).written.items():
        if path.endswith(".py"):
            name = posixpath.join(home, posixpath.normpath(f"/{path}").lstrip("/"))
            code[name] = [Cell(0, text)]
            entries.append(name)
    plan = {"files": code, "entries": entries, "names": [*names], "libraries": [*libraries]}
    tools = {
        f"{_PACKAGE}/{p.name}": p.read_bytes()
        for p in (Path(__file__).parents[2] / "calling").glob("inside/*.py")
    }
    tools |= {f"{_PACKAGE}/plan.json": json.dumps(plan).encode(), _ENTRY: _START.encode()}
    return Layout(files, _ENTRY, home=home, preload=(f"{_PACKAGE}.runner",), tools=tools)
