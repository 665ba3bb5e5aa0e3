"""Describes a command that is ready to start, and the room that it has."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from softgrade.running.system import Step


class DiskUse(NamedTuple):
    """The use of a disk counts both bytes and files, since each has a limit."""

    bytes: int = 0
    files: int = 0


class Launch(NamedTuple):
    """A command that is ready to start.

    A backend fills in the fields that have defaults, but for the first two.
    """

    command: list[str]
    environment: Mapping[str, str]
    scratch: Path  # What is written here counts towards the disk limit.
    user: int | None = None  # Whom the command will turn into.
    brought: DiskUse = DiskUse()  # The hand-in's share of the scratch folder, which does not count.
    threads: int | None = None
    confine: tuple[Step, ...] = ()  # Called in the child, before exec.
    ruleset: int = 0  # Landlock's, for each run to take on.
    has_namespaces: bool = False  # Then a wrapper stays outside, and /dev/shm is private.
