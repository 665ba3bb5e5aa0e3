"""The packages that softgrade installs, and where this copy has them."""

from importlib import import_module
from pathlib import Path

NAMES = ("softgrade", "softgrade_cases", "softgrade_reference")
FORMER_NAMES = ("_softgrade",)  # An older copy may be installed in the students' Python.
FOLDERS = tuple(Path(import_module(name).__path__[0]) for name in NAMES)
