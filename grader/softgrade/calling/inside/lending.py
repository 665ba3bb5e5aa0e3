"""Puts the solution's version of some functions in the place of the student's."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from typing import Any

from .authorship import is_handed_in
from .spying import code_of


class Loan:
    """A loan is the solution's functions for one run.

    `excerpts` has, by each function's title, Python that defines it and all that it needs.
    `names` has the student's name for each name in a title.
    """

    def __init__(self, excerpts: Mapping[str, str], names: Mapping[str, str], flags: int) -> None:
        self._whole: dict[str, Any] = {}
        self._methods: list[tuple[str, str, type]] = []
        for title, text in excerpts.items():
            namespace: dict[str, Any] = {"__name__": "solution"}
            exec(compile(text, "<solution>", "exec", flags, True), namespace)
            name, _, method = title.partition(".")
            if method:
                self._methods.append((names.get(name, name), method, namespace[name]))
            else:
                self._whole[names.get(name, name)] = namespace[name]
        vars(builtins).update(self._whole)  # For a function that the student never defines.

    def settle(self, bound: list[str], namespace: dict[str, Any]) -> None:
        """Replaces what a statement of the student's has just bound."""
        namespace.update({name: self._whole[name] for name in bound if name in self._whole})
        for name, method, lender in self._methods:
            if name in bound and isinstance(borrower := namespace.get(name), type):
                definer = _definer(borrower, method)
                for attribute, value in vars(lender).items():
                    if attribute == method or not hasattr(definer, attribute):
                        setattr(definer, attribute, value)
                # This cell is how `super()` knows the class that a method is written in.
                for cell in getattr(vars(lender)[method], "__closure__", None) or ():
                    if cell.cell_contents is lender:
                        cell.cell_contents = definer


def _definer(borrower: type, method: str) -> type:
    """Returns the student's class that has the method, so that all its subclasses get the loan."""
    code = code_of(getattr(borrower, method, None))
    if not (code and is_handed_in(code.co_filename)):
        return borrower
    return next((base for base in borrower.__mro__ if method in vars(base)), borrower)
