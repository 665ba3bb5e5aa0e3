"""Chooses a sandbox by trying it, since what is installed says little about what works."""

import shutil
import threading
from functools import cache
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.limits import Limits
from softgrade.base.text import unknown
from softgrade.running import system
from softgrade.running.backends import BACKENDS, search_path
from softgrade.running.workspace import Containment, Invocation, Workspace, private_folder

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_trying = threading.Lock()

WHERE_POSSIBLE = "possible"  # As `auto`, but it falls back on `off`.
CONTAINER_ADVICE = """\
On macOS or Windows, grade in a container with no network. With a copy of softgrade's source in
the folder softgrade/ and the submissions beside it:

  docker build -t softgrade -f softgrade/docs/Dockerfile softgrade
  docker run --rm --network none -v "${PWD}:/class" softgrade class submissions.zip --out graded

Or pass --sandbox off, for code that you trust."""


def choose_backend(wanted: str) -> str:
    """Returns `wanted`, or for `auto` the strongest backend, provided that it really works here."""
    if wanted == "off":
        return wanted
    if wanted == WHERE_POSSIBLE:
        # Under `user`, a toolchain in a private folder would be missed.
        backends = [b for b in BACKENDS if search_path(b) == search_path("off")]
        return next(backend for backend in backends if backend == "off" or not _obstacle(backend))
    if wanted not in ("auto", *BACKENDS):
        raise GraderError(unknown("sandbox", wanted, ("auto", *BACKENDS)))
    obstacles = []
    for backend in [wanted] if wanted != "auto" else list(BACKENDS)[:-1]:
        if not (obstacle := _obstacle(backend)):
            return backend
        remedy = _remedy() if backend == "bubblewrap" else ""
        obstacles.append(f"  {backend}: {obstacle}{remedy}\n")
    raise GraderError(f"no sandbox works here.\n{''.join(obstacles)}\n{CONTAINER_ADVICE}")


def _remedy() -> str:
    if not shutil.which("bwrap"):
        return "\n    On Debian or Ubuntu: apt-get install bubblewrap"
    if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        return (
            "\n    AppArmor denies user namespaces here, as it does on Ubuntu 24.04. Grade as root,"
            "\n    give bwrap an AppArmor profile that allows userns, or lift the restriction with"
            f"\n    sysctl kernel.{_APPARMOR_SWITCH.name}=0"
        )
    return ""


def safest() -> Containment:
    """Returns a sandbox where there is one."""
    return Containment(choose_backend(WHERE_POSSIBLE))


def try_ahead(backend: str) -> None:
    """Has a backend tried while the caller goes on."""
    threading.Thread(target=_obstacle, args=[backend]).start()


def _obstacle(backend: str) -> str | None:
    with _trying:
        return _tried(backend)


@cache
def _tried(backend: str) -> str | None:
    if not system.HAS_FORK_SERVER:
        return "it needs Linux"
    with private_folder() as root:
        try:
            workspace = Workspace(root, Containment(backend), {})
            if backend == "bubblewrap":  # It confines by itself, so no fork server is needed.
                return workspace.try_out() or None
            run = workspace.run_once(Invocation(("true",)), Limits())
        except (GraderError, OSError) as error:
            return str(error)
    return (run.stderr.strip() or f"exit status {run.exit_status}") if run.exit_status else None
