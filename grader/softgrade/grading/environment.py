"""Holds the course's libraries against those of the Python that runs the students' code."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from softgrade.base.errors import GraderError
from softgrade.base.languages import PYTHON
from softgrade.base.text import listed
from softgrade.running.backends import search_path
from softgrade.running.toolchain import find_toolchain, output_of

_VERSIONS = """import json, sys
from importlib import metadata
found = {}
for name in %r:
    try:
        found[name] = metadata.version(name)
    except metadata.PackageNotFoundError:
        found[name] = ""
print(json.dumps(found))
"""
# It runs none of the module, and passes over one in the working folder.
_FINDS = """import os
from importlib.util import find_spec
name = %r
print(bool(find_spec(name)) and not (os.path.exists(name) or os.path.exists(name + ".py")))
"""
# Any other module is taken to be installed under its own name.
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "skimage": "scikit-image", "PIL": "pillow"}
_NUMERICAL = ("numpy", "scipy", "torch")  # A grade may depend on these, even if none is required.


def python_for(backend: str) -> str:
    """Returns the Python on which hand-ins run under this sandbox."""
    return find_toolchain(PYTHON.name, search_path(backend)).location


def name_of(requirement: str) -> str:
    """Returns the library that a requirement is about, or raises a `GraderError`."""
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        parsed = Requirement(requirement)
    except InvalidRequirement:
        parsed = None
    if not parsed or parsed.url or parsed.marker or parsed.extras:
        raise GraderError(f'requires has {requirement!r}; write it as in "numpy==2.1.*"')
    return parsed.name.lower()


def to_install(requires: Sequence[str], libraries: Iterable[str]) -> list[str]:
    """Returns the requirements, and then each of the libraries that they leave open."""
    pinned = set(map(name_of, requires))
    return [*requires, *(name for name in dict.fromkeys(libraries) if name not in pinned)]


def pinned(modules: Iterable[str], backend: str) -> tuple[str, ...]:
    """Returns a requirement for the installed minor version of each module's library."""
    names = sorted({_DISTRIBUTIONS.get(module, module).lower() for module in modules})
    versions = _versions(python_for(backend), tuple(names)).items()
    return tuple(f"{name}=={'.'.join(v.split('.')[:2])}.*" for name, v in versions if v)


def fingerprint(requires: Sequence[str], backend: str) -> str:
    """Returns a text that changes with the version of any library that decides a grade."""
    try:
        return repr(_versions(python_for(backend), (*_NUMERICAL, *map(name_of, requires))))
    except GraderError:  # A class of compiled programs needs no Python.
        return ""


def mismatch(requires: Sequence[str], backend: str) -> str:
    """Says which requirements are not met, with the command that mends it, or returns nothing."""
    if not requires:
        return ""
    from packaging.requirements import Requirement

    python = python_for(backend)
    versions = _versions(python, tuple(map(name_of, requires)))
    unmet = {
        require: f"{name} {version}" if version else f"no {name}"
        for require in requires
        if not (version := versions[name := name_of(require)])
        or not Requirement(require).specifier.contains(version, prereleases=True)
    }
    if not unmet:
        return ""
    # Double quotes work in every shell, Windows's too.
    command = " ".join([shlex.quote(python).replace("'", '"'), "-m pip install"])
    return (
        f"the course grades with {listed(unmet)}, but {python} has {listed(unmet.values())}. "
        f"To mend it, run: {command} {' '.join(map(json.dumps, unmet))}"
    )


def require_met(requires: Sequence[str], backend: str) -> None:
    """Raises a `GraderError` unless the students' Python has the course's libraries."""
    if reason := mismatch(requires, backend):
        raise GraderError(reason)


@cache
def is_hidden_by(backend: str, module: str) -> bool:
    """Returns whether a module that a sandboxed run did not find is there outside the sandbox."""
    if backend == "off" or not module.isidentifier():
        return False
    printed = output_of([python_for(backend), "-c", _FINDS % (module,)], search_path("off"))
    return (printed or "").split() == ["True"]


@cache
def _versions(python: str, names: tuple[str, ...]) -> Mapping[str, str]:
    if not (printed := output_of([python, "-c", _VERSIONS % (names,)], search_path("off"))):
        raise GraderError(f"{python} cannot say which libraries it has")
    return dict(json.loads(printed.splitlines()[-1]))
