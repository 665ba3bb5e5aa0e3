"""Tries from inside a sandbox to read what it should hide."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from softgrade.base.limits import Limits
from softgrade.running.workspace import Containment, Invocation, Workspace, private_folder

_MOST_FILES = 200  # That are tried in each folder.
# A hidden file may be there, but empty. `true` is used since a failed `:` would end the shell.
_SCRIPT = """n=0
for file; do
  { true <"$file"; } 2>/dev/null && [ -s "$file" ] && echo $n
  n=$((n+1))
done"""


def exposed(containment: Containment) -> list[Path]:
    """Returns the private paths of which a submission could read some file."""
    pairs = [(path, file) for path in containment.private for file in _files_in(path.resolve())]
    command = Invocation(("sh", "-c", _SCRIPT, "sh", *(str(file) for _, file in pairs)))
    with private_folder() as root:
        run = Workspace(root, containment, {}).run_once(command, Limits())
    return list(dict.fromkeys(pairs[int(place)][0] for place in run.stdout.split()))


def _files_in(path: Path) -> Iterator[Path]:
    return islice(filter(Path.is_file, path.rglob("*") if path.is_dir() else [path]), _MOST_FILES)
