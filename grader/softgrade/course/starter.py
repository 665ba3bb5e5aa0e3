"""Makes the students' copy of the solution's files."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from softgrade.base.errors import GraderError
from softgrade.calling.code import Code, imports_in, is_python
from softgrade.calling.headers import stub_of
from softgrade.calling.markers import BLANK, has_markers, marked_lines, regions, without_solutions
from softgrade.calling.notebooks import cells_of
from softgrade.calling.statements import FUNCTIONS, IMPORTS, parsed, statements_of
from softgrade.grading.config import Config
from softgrade.submission.files import Files, is_notebook, text_of

# otter puts a raw cell before and after each block of cells.
_BLOCK = re.compile(r"(?i)#\s*(BEGIN|END)\s+(QUESTION|SOLUTION|TESTS|PROMPT)\b")
_FOR_THE_STAFF = re.compile(r"(?i)#+\s*(ignore|assignment config)\b")
_WRITTEN_ANSWER = re.compile(r"(?i)\s*(<strong>|\*\*)solution:?(</strong>|\*\*)")
_COMPILED = (".pyc", ".pyo", ".so", ".pyd")


def is_marked(files: Files) -> bool:
    """Returns whether any of the files marks the students' work."""
    cells = (cell for name in filter(is_python, files) for cell in cells_of(name, files[name]))
    return any(
        marked_lines(cell.text, cell.is_solution) or _BLOCK.match(cell.text) for cell in cells
    )


def marked_starter(files: Files) -> Files:
    """Returns every file, with each marked region emptied and each notebook's outputs gone."""
    starter = {}
    for name, content in files.items():
        if is_notebook(name):
            starter[name] = _notebook(name, content)
        elif is_python(name):
            text = cells_of(name, content)[0].text
            emptied = _emptied(text, name)
            starter[name] = content if emptied == text else emptied.encode()
        elif name.endswith((".md", ".txt", ".tex")) and has_markers(text_of(content)):
            starter[name] = _emptied(text_of(content), name, is_code=False).encode()
        elif not name.endswith(_COMPILED):
            starter[name] = content
    return starter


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
            texts += [statement.text] * (not home or home in given)
    yield from dict.fromkeys(texts)


def _script(texts: list[str]) -> bytes:
    return ("\n\n\n".join(texts) + "\n").encode()


def _new_notebook(texts: list[str]) -> bytes:
    from nbformat import v4

    notebook = v4.new_notebook(cells=[v4.new_code_cell(text) for text in texts])
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"
    return str(v4.writes(notebook)).encode()


def _emptied(text: str, where: str, is_solution: bool = False, is_code: bool = True) -> str:
    for region in regions(text, is_code):
        if not region.is_closed and has_markers(text):
            raise GraderError(
                f"{where}, line {region.opener + 1}, opens a region that is never closed, "
                "so it is not clear what students may see"
            )
    emptied = without_solutions(text, is_solution, is_code)
    if is_code and parsed(text) is not None and parsed(emptied) is None:
        return _with_blank_bodies(text, where)
    return emptied


def _with_blank_bodies(text: str, where: str) -> str:
    """Empties each marked function whole, where a region cuts through a block of its code."""
    marked, lines = marked_lines(text), text.split("\n")
    nodes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, FUNCTIONS))
    for node in sorted(nodes, key=lambda node: -(node.end_lineno or 0)):
        span = range(node.lineno, (node.end_lineno or 0) + 1)
        if marked.intersection(span) and node.lineno not in marked:
            first = node.body[0]
            has_docstring = ast.get_docstring(node) and first.lineno not in marked
            start = (
                (first.end_lineno or 0)
                if has_docstring
                else min(first.lineno, *marked & {*span}) - 1
            )
            lines[start : span[-1]] = [
                " " * first.col_offset + BLANK,
                *["# IGNORE"] * (span[-1] - start - 1),
            ]
            marked -= {*span}
    if any(lines[number - 1].strip() and lines[number - 1].strip()[0] != "#" for number in marked):
        raise GraderError(f"{where} is not Python once its marked regions are emptied")
    return "\n".join(line for line in lines if line != "# IGNORE")


def _notebook(name: str, content: bytes) -> bytes:
    import nbformat

    statements_of(name, content)  # Refuses what is no notebook, in the usual words.
    notebook = nbformat.convert(nbformat.reader.reads(text_of(content)), 4)
    cells, blocks = [], list[str]()
    for number, cell in enumerate(notebook.cells, start=1):
        where, text = f"{name}, cell {number}", cell.source
        if cell.cell_type == "raw" and (edge := _BLOCK.match(text)):
            if edge[1].upper() == "BEGIN":
                blocks.append(edge[2].upper())
            elif edge[2].upper() in blocks:
                blocks.remove(edge[2].upper())
        elif not ("TESTS" in blocks or _FOR_THE_STAFF.match(text)):
            cells.append(_cell(cell, where, "SOLUTION" in blocks))
    if {"SOLUTION", "TESTS"} & {*blocks}:
        raise GraderError(f"{name} begins a block of cells that it never ends: {blocks[-1]}")
    notebook.cells = cells
    notebook.metadata.pop("widgets", None)  # They hold outputs too.
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _cell(cell: Any, where: str, is_in_a_solution: bool) -> Any:
    is_code, grading = cell.cell_type == "code", cell.metadata.get("nbgrader", {})
    is_answer = not is_code and (is_in_a_solution or _WRITTEN_ANSWER.match(cell.source))
    is_solution = bool(is_answer or grading.get("solution"))
    if is_in_a_solution and is_code and not marked_lines(cell.source):
        is_solution = True  # otter would hand such a cell out, and with it the answer.
    source = _emptied(cell.source, where, is_solution, is_code)
    if source != cell.source:
        cell.pop("attachments", None)
    cell.source = source
    if is_code:
        cell.outputs, cell.execution_count = [], None
    return cell
