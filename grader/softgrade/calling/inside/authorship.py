"""Tells the student's code from that of the libraries, and from softgrade's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

CALL = "<call>"  # The file name under which a call is compiled.
_OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


def is_handed_in(file: str) -> bool:
    """Returns whether code with this file name is of a handed-in file, or of a notebook's cell.

    Handed-in files are compiled under relative names.
    """
    if re.search(r"ipykernel_\d+|<ipython-input", file):
        return True
    return not (os.path.isabs(file) or file.startswith("<") or file.endswith((".pyx", ".pxd")))


@lru_cache(maxsize=None)
def is_students(file: str) -> bool:
    """Returns whether it is handed in, or is a module that is no library's, such as a notebook
    imports.
    """
    if not os.path.isabs(file) or is_handed_in(file):
        return is_handed_in(file)
    is_installed = re.search(r"[/\\](site|dist)-packages[/\\]", file)
    return not (is_installed or file.startswith((_OUR_FOLDER + os.sep, _STANDARD_LIBRARY + os.sep)))


def students_namespaces(values: Iterable[Any]) -> list[dict[str, Any]]:
    """Returns the globals of the student's functions among `values`, and of those they can name."""
    namespaces: dict[int, dict[str, Any]] = {}
    pending = list(values)
    for value in pending:
        members = list(vars(value).values()) if isinstance(value, (type, ModuleType)) else [value]
        for function in (member for member in members if type(member) is FunctionType):
            names = function.__globals__
            if id(names) not in namespaces and is_students(function.__code__.co_filename):
                namespaces[id(names)] = names
                pending += names.values()
    return list(namespaces.values())
