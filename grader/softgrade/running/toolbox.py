"""Keeps one read-only copy of our scripts for all the sandboxes of this process."""

import atexit
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

PACKAGE = "softgrade_calls"  # Under this name, so that softgrade itself can be hidden.
_HOME = Path(__file__).parent.parent
_copying = threading.RLock()


def toolbox(*packages: str) -> Path:
    """Returns the folder, which then has the `inside` folders of these packages of ours."""
    with _copying:
        for package in packages:
            _add(package)
        return _folder()


@cache
def _folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="softgrade-tools-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    folder.chmod(0o755)
    _copy(_HOME / "running/inside", folder)
    (folder / "__init__.py").unlink()
    return folder


@cache
def _add(package: str) -> None:
    for inside in _HOME.glob(f"{package}/**/inside"):
        _copy(inside, _folder() / PACKAGE / inside.relative_to(_HOME))


def _copy(inside: Path, target: Path) -> None:
    """With their times, what Python has compiled of the scripts stays good."""
    compiled = target / "__pycache__"
    for folder in reversed([compiled, *compiled.parents]):
        if not folder.exists():
            folder.mkdir()
            folder.chmod(0o755)
    for file in (*inside.glob("*.py"), *inside.glob("__pycache__/*.pyc")):
        copy = target / file.relative_to(inside)
        shutil.copy2(file, copy)
        copy.chmod(0o644)
