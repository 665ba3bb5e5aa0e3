"""Lays a hand-in out beside the runner, with the plan that says which statements to run."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence

from softgrade.calling.inside.loader import Scope
from softgrade.loading.code import Code, imports_in
from softgrade.loading.notebooks import cells_of
from softgrade.loading.selection import Selection
from softgrade.loading.statements import DEFINITIONS, IMPORTS, Statement
from softgrade.running.toolbox import toolbox
from softgrade.running.warm import RUNNER
from softgrade.submission.files import is_notebook
from softgrade.submission.projects.layout import Layout

_ENTRY, _PLANNED = "start/calls.py", "softgrade_planned"
_START = f"""import os, sys
sys.path[0] = os.path.dirname(os.path.dirname(__file__))
from {_PLANNED} import runner, LOADER
runner.main(LOADER)
"""
# Importing this does all that can precede a fork.
_PREPARE = f"""import os, sys
sys.path.append({{toolbox!r}})
import {RUNNER} as runner
sys.path.pop()
LOADER = runner.prepared(os.path.join(os.path.dirname(__file__), "plan.json"))
"""


def stage(
    code: Code,
    selection: Selection,
    names: Mapping[str, str],
    libraries: Sequence[str],
    tools: str = "",
    scopes: Mapping[str, Scope] = {},
) -> Layout:
    """Returns the layout. `names` has the student's name for each that the calls use.

    `tools` is a package of ours whose `inside` folders are needed too. `scopes` are by question.
    """
    needed = selection.kept | {
        code.by_file[file][place]
        for scope in scopes.values()
        for file, places in scope.kept.items()
        for place in places
    }
    imported = (one for s in code.statements if s in needed for one in imports_in(s))
    modules = [
        name
        for module, member, _ in imported
        if not (module.startswith(".") or code.homes.get(module))
        for name in (module, f"{module}.{member}".rstrip(".*"))
    ]
    text = "\n".join(statement.text for statement in code.statements)
    # torch imports this on an optimiser's first use, which would take most of a run's CPU time.
    kept = "\n".join(statement.text for statement in selection.kept)
    if "torch" in libraries and re.search(r"Optimizer|optim\.", kept):
        libraries = [*libraries, "torch._dynamo"]
    plan = {
        "entries": code.entries,
        "files": {
            n: [_step(statement, code, selection) for statement in statements]
            for n, statements in code.by_file.items()
        },
        "sources": {
            f"{name}, cell {cell.number}" if cell.number else name: cell.text
            for name in code.by_file
            for cell in cells_of(name, code.files[name])
            if cell.is_code
        },
        "scopes": scopes,
        "homes": code.homes,
        "definers": code.definers,
        "names": names,
        "functions": sorted(
            selection.called & {*code.scope.defined, *names.values()} - selection.values
        ),
        "libraries": list(dict.fromkeys([*libraries, *modules])),
        "mentions_cuda": "cuda" in text,
        "mentions_a_data_loader": "DataLoader" in text,
        "has_shell": any(map(is_notebook, code.by_file)) or bool(re.search(r"ipython\(\)\.", text)),
    }
    folder = toolbox("calling", *filter(None, [tools]))
    scripts = {
        _ENTRY: _START,
        f"{_PLANNED}.py": _PREPARE.format(toolbox=str(folder)),
        "plan.json": json.dumps(plan),
    }
    home = posixpath.dirname(code.entries[0])
    files = {name: content for name, content in code.files.items() if not is_notebook(name)}
    if home and not any(name.startswith(f"{home}/") for name in files):
        files[f"{home}/.keep"] = b""  # The run starts in this folder, so it has to be made.
    return Layout(
        files,
        _ENTRY,
        home=home,
        preload=(*libraries, _PLANNED, RUNNER),
        tools={name: text.encode() for name, text in scripts.items()},
    )


def _step(statement: Statement, code: Code, selection: Selection) -> list[object]:
    """Returns the fields from which the loader makes its record of a statement."""
    now = code.effects[statement].now
    node, magic = statement.node, statement.magic
    return [
        statement.location.source,
        statement.location.line,
        statement.text,
        sorted(now.binds),
        statement in selection.kept,
        isinstance(node, DEFINITIONS + IMPORTS) or not node,
        isinstance(node, DEFINITIONS) or not now.reads.isdisjoint(code.scope.defined),
        f"%%{magic.name}" if magic else "",
        statement.is_guarded,
    ]
