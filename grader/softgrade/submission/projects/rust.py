"""Lays out Rust by Cargo's conventions, for rustc alone, so that nothing is ever downloaded."""

import posixpath
import re
import tomllib
from pathlib import PurePosixPath
from typing import Any

from softgrade.submission.files import Files, text_of
from softgrade.submission.projects.layout import BuildStep, Layout, Version, at_home
from softgrade.submission.source import Source

_MANIFEST = "Cargo.toml"
_CRATE = r"(?:crate|unresolved import|undeclared (?:type or )?module|crate for|or module) `(\w+)"


def lay_out(source: Source, version: Version) -> Layout:
    """Returns the steps that build a Rust hand-in and its local crates."""
    files, entry = source.files, source.entry
    folders = (str(parent) for parent in PurePosixPath(entry).parents)
    package = next((folder for folder in folders if _manifest(folder, files)), None)
    libraries: dict[str, BuildStep] = {}
    options: tuple[str, ...] = ("--edition=2021",)
    if package:
        library = _library(package, files, libraries)
        options = (
            *_options(package, files, libraries),
            *([f"--extern={library}"] if library else []),
        )
    program = BuildStep(entry, (entry,), ("--crate-name=main", *options))
    home = "" if package in (None, ".") else str(package)
    return at_home(Layout(files, entry, [[*libraries.values(), program]]), entry, home)


def _manifest(folder: str, files: Files) -> dict[str, Any]:
    content = files.get(posixpath.normpath(f"{folder}/{_MANIFEST}"), b"")
    try:
        return tomllib.loads(text_of(content))
    except tomllib.TOMLDecodeError:
        return {}


def _table(manifest: dict[str, Any], name: str) -> dict[str, Any]:
    return table if isinstance(table := manifest.get(name), dict) else {}


def _options(folder: str, files: Files, libraries: dict[str, BuildStep]) -> tuple[str, ...]:
    manifest = _manifest(folder, files)
    edition = _table(manifest, "package").get("edition", "2015")
    if isinstance(edition, dict):
        edition = _table(_table(_manifest(".", files), "workspace"), "package").get("edition", 2021)
    options = [f"--edition={edition}", "-L{out}"]
    for name, dependency in _table(manifest, "dependencies").items():
        if isinstance(dependency, dict) and (path := dependency.get("path")):
            crate = _library(posixpath.normpath(f"{folder}/{path}"), files, libraries)
            options.append(f"--extern={name.replace('-', '_')}={{out}}/lib{crate}.rlib")
    return tuple(options)


def _library(folder: str, files: Files, libraries: dict[str, BuildStep]) -> str | None:
    """Returns the name of a folder's library crate, if it has one.

    Its step joins `libraries`, after those that it needs.
    """
    manifest = _manifest(folder, files)
    table = _table(manifest, "package") | _table(manifest, "lib")
    root = posixpath.normpath(f"{folder}/{table.get('path', 'src/lib.rs')}")
    name = re.sub(r"\W", "_", str(table.get("name")))
    if root not in files:
        return None
    if name not in libraries:
        libraries[name] = BuildStep(root)  # Ends a cycle.
        options = ("--crate-type=rlib", f"--crate-name={name}", *_options(folder, files, libraries))
        del libraries[name]
        libraries[name] = BuildStep(root, (root,), options, f"lib{name}.rlib")
    return name


def lacking(layout: Layout, complaint: str, version: Version) -> str | None:
    """Names the crate or the version of Rust that the machine lacks."""
    if re.search(r"`--edition` must be one of|edition \d+ is unstable|error\[E0658\]", complaint):
        return "a newer Rust"
    folders = {posixpath.dirname(name) or "." for name in layout.files if name.endswith(_MANIFEST)}
    declared = {
        name.replace("-", "_")
        for folder in folders
        for name in _table(_manifest(folder, layout.files), "dependencies")
    }
    local_names = {posixpath.splitext(part)[0] for name in layout.files for part in name.split("/")}
    for crate in re.findall(_CRATE, complaint):
        is_used = re.search(rf"(use|extern crate) {crate}\b".encode(), layout.files[layout.entry])
        is_foreign = crate not in {*local_names, "std", "core", "crate", "self", "super"}
        if is_foreign and (crate in declared if folders else is_used):
            return f"the crate {crate}"
    return None
