"""Makes another version of the solution, in which a file's functions replace the solution's."""

import json
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.loading.code import Code, is_python
from softgrade.loading.definitions import definitions_in
from softgrade.loading.notebooks import cells_of
from softgrade.loading.results import bindings_in
from softgrade.loading.statements import IMPORTS, statements_of
from softgrade.submission.files import is_notebook
from softgrade.submission.source import Source


def amended(solution: Source, path: Path) -> Source:
    """Returns the solution, with that file's code after each file that defines one of its names."""
    if not (is_python(path.name) and path.is_file()):
        raise GraderError(f"--also takes a .py file or a notebook, and {path} is not one")
    statements = statements_of(path.name, content := path.read_bytes())
    names = {definition.owner or definition.name for definition in definitions_in(statements)}
    names.update(
        bindings_in(
            statement.node
            for statement in statements
            if statement.node and not isinstance(statement.node, IMPORTS)
        )
    )
    homes = {
        definition.statement.location.file
        for definition in Code(solution).definitions
        if definition.statement and (definition.owner or definition.name) in names
    }
    if not homes:
        raise GraderError(f"{path} defines no function that the solution has")
    added = [cell.text for cell in cells_of(path.name, content) if cell.is_code]
    files = {
        name: _extended(name, solution.files[name], added) for name in homes & solution.files.keys()
    }
    return solution._replace(files=solution.files | files)


def _extended(name: str, content: bytes, added: list[str]) -> bytes:
    texts = [*(cell.text if cell.is_code else "" for cell in cells_of(name, content)), *added]
    if is_notebook(name):
        return json.dumps({"cells": [{"source": text} for text in texts]}).encode()
    return "\n".join(texts).encode()
