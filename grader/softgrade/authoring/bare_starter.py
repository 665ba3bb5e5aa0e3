"""Makes a starter for a solution that has no markers, from its signatures and docstrings."""

import ast
from collections.abc import Iterator

from softgrade.authoring.emptying import BLANK
from softgrade.calling.headers import stub_of
from softgrade.grading.config import Config
from softgrade.loading.code import Code, imports_in
from softgrade.loading.statements import IMPORTS
from softgrade.submission.files import Files, is_notebook


def bare_starter(code: Code, config: Config) -> Files:
    """Returns only the imports, signatures and docstrings of what the config grades."""
    calls = [call for calls in config.calls.values() for call in calls]
    methods = {"__init__", "__call__", "forward"}.union(*(call.words for call in calls))
    blocks: dict[str, dict[str, str]] = {}
    for definition in code.definitions:
        is_graded = (
            definition.title in config.students_names
            and definition.node
            and code.is_graded(definition)
        )
        if definition.statement and (is_graded or definition.title in dict(config.imports)):
            stub = ast.unparse(stub_of(definition, code, methods, BLANK))
            blocks.setdefault(definition.statement.location.file, {})[definition.title] = stub
    starter = dict(config.support)
    given = {*blocks, *starter}
    for name, stubs in blocks.items():
        texts = [*filter(None, ["\n".join(_imports(code, name, given))]), *stubs.values()]
        starter[name] = _new_notebook(texts) if is_notebook(name) else _script(texts)
        folders = (name.rsplit("/", up)[0] for up in range(1, name.count("/") + 1))
        starter |= {
            p: b"" for f in folders if (p := f"{f}/__init__.py") in code.files.keys() - given
        }
    return starter


def _imports(code: Code, file: str, given: set[str]) -> Iterator[str]:
    """Yields a file's imports, less those of the solution's files that students do not get."""
    texts = []
    for statement in (
        statement for statement in code.by_file[file] if isinstance(statement.node, IMPORTS)
    ):
        for module, member, _ in imports_in(statement):
            home = code.homes.get(f"{module}.{member}".strip(".")) or code.homes.get(
                module.lstrip(".")
            )
            if not home or home in given:
                texts.append(statement.text)
    yield from dict.fromkeys(texts)


def _script(texts: list[str]) -> bytes:
    return ("\n\n\n".join(texts) + "\n").encode()


def _new_notebook(texts: list[str]) -> bytes:
    from nbformat import v4

    notebook = v4.new_notebook(cells=[v4.new_code_cell(text) for text in texts])
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"
    return str(v4.writes(notebook)).encode()
