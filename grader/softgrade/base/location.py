"""Describes a place in the student's own code."""

from dataclasses import replace
from typing import NamedTuple

from softgrade.base.result import Failure
from softgrade.base.text import printable_name


class Location(NamedTuple):
    """A location is a line of a file, or of one cell of a notebook."""

    file: str
    line: int
    cell: int | None = None  # In a notebook, where `line` counts from the cell's top.

    @property
    def source(self) -> str:
        """Returns the file, or the cell, as a traceback names it."""
        return f"{self.file}, cell {self.cell}" if self.cell else self.file

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}"


def at(failure: Failure, location: Location | None) -> Failure:
    """Returns the failure with its place in the student's code, if that is known."""
    if not location:
        return failure
    file, line, cell = location
    return replace(failure, file=printable_name(file), line=line, cell=cell)
