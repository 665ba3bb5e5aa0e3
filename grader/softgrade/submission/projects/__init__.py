"""Lays out a hand-in as its language's tools would build it.

A module here is named after its language.

Each has `lay_out(source, version)`, which gives a `Layout`, and `lacking(layout, complaint,
version)`, which names what the machine lacks if that is why a build or a run failed.
"""

from importlib import import_module
from typing import Protocol

from softgrade.submission.projects.layout import Layout, Version
from softgrade.submission.source import Source


class Project(Protocol):
    """A project is what each language's module provides."""

    def lay_out(self, source: Source, version: Version) -> Layout:
        """Returns the files and the steps that build and run the hand-in."""

    def lacking(self, layout: Layout, complaint: str, version: Version) -> str | None:
        """Names what the machine lacks, if that is why a build or a run failed."""


def project_of(language: str) -> Project:
    """Returns the module that knows a language's projects."""
    project: Project = import_module(f"{__name__}.{'c' if language == 'cpp' else language}")
    return project
