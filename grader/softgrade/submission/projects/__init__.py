"""How each language's own tools would build a hand-in. A module here is named after its language.

Each has `lay_out(source, version)`, which gives a `Layout`, and `lacking(layout, complaint,
version)`, which names what the machine lacks if that is why a build or a run failed.
"""

from importlib import import_module
from typing import Protocol

from softgrade.submission.projects.layout import Layout, Version
from softgrade.submission.source import Source


class Project(Protocol):
    def lay_out(self, source: Source, version: Version) -> Layout: ...

    def lacking(self, layout: Layout, complaint: str, version: Version) -> str | None: ...


def project_of(language: str) -> Project:
    project: Project = import_module(f"{__name__}.{'c' if language == 'cpp' else language}")
    return project
