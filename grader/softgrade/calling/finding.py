"""Which of a hand-in's Python files and notebooks defines the functions."""

import re
from contextlib import suppress
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.calling.notebooks import read_notebook
from softgrade.submission.files import Files, is_notebook, text_of
from softgrade.submission.find import Candidates
from softgrade.submission.imports import TESTS

_DEFINITION = re.compile(r"(?m)^(?:[ \t]*(?:def|class)[ \t]+(\w+)|(\w+) *= *lambda\b)")
_OTHER_BINDING = re.compile(r"(?m)^(?:from [\w.]+ import (.*)|(\w+) *= *[\w.]+$)")
_TOP_LEVEL_BLOCK = re.compile(r"(?m)^(?:def|class) .*(?:\n(?:[ \t#)].*|$))*+")


class Functions(NamedTuple):
    wanted: str  # A pattern for their names.

    def accepts(self, name: str) -> bool:
        return name.lower().endswith(".py") or is_notebook(name)

    def __str__(self) -> str:
        return ".py and .ipynb"

    def among(self, files: Files) -> Candidates:
        code = {name: code_of(name, files) for name in sorted(filter(self.accepts, files))}
        defined = {name: self.defined_in(text) for name, text in code.items()}
        if not any(defined.values()):
            defined = {name: self._bound_in(text) for name, text in code.items()}

        def merit(name: str) -> tuple[bool, bool, int]:
            return bool(defined[name]), not TESTS.search(name), len(defined[name])

        best = max(map(merit, code), default=None)
        equals = [name for name in code if merit(name) == best]
        if not (equals and (first := defined[equals[0]])):
            return Candidates(equals, is_convincing=False)
        # A notebook and its export are one answer, and so are files that each hold a part.
        rivals = [name for name in equals if defined[name] & first]
        distinct = {_essence(code[name]): name for name in reversed(rivals)}
        parts = [name for name in code if defined[name] - first and not TESTS.search(name)]
        return Candidates(sorted(distinct.values()), True, parts)

    def defined_in(self, code: str) -> set[str]:
        names = map("".join, _DEFINITION.findall(code))
        return {name for name in names if re.fullmatch(self.wanted, name)}

    def _bound_in(self, code: str) -> set[str]:
        names = re.findall(r"\w+", " ".join(map("".join, _OTHER_BINDING.findall(code))))
        return {name for name in names if re.fullmatch(self.wanted, name)}


def code_of(name: str, files: Files) -> str:
    """Nothing, for a notebook that cannot be read. It is refused if it is the one chosen."""
    if not is_notebook(name):
        return text_of(files[name])
    with suppress(SubmissionError):
        notebook = read_notebook(name, files[name])
        return "\n".join([*(cell.text for cell in notebook.code), *notebook.written.values()])
    return ""


def _essence(code: str) -> str:
    return re.sub(r"#.*|\s", "", "\n".join(_TOP_LEVEL_BLOCK.findall(code)) or code)
