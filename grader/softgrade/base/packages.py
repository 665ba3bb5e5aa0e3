"""Names the packages that softgrade installs, and finds where this copy has them."""

from importlib.util import find_spec
from pathlib import Path

NAMES = ("softgrade", "softgrade_cases", "softgrade_reference")
FORMER_NAMES = ("_softgrade",)  # An older copy may be installed in the students' Python.
FOLDERS = tuple(Path(spec.origin).parent for spec in map(find_spec, NAMES) if spec and spec.origin)
