"""Reads a solution as the course ships it: every file of Python, whatever it is for."""

import os
import posixpath
import re
from pathlib import Path

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.grading.config import BUNDLE_NAME, CALLS_NAME, EXCERPTS_NAME, FILE_NAME, KEY_NAME
from softgrade.loading.code import Code, is_python
from softgrade.loading.notebooks import cells_of
from softgrade.loading.statements import statements_of
from softgrade.submission.archives import unpack
from softgrade.submission.files import Files, is_archive
from softgrade.submission.local import read_hand_in
from softgrade.submission.source import Source

MAX_COURSE_MB = 1000
_TOOLS_FOLDERS = {".git", "__pycache__", ".pytest_cache", "node_modules", "__MACOSX", ".DS_Store"}


def solution_files(path: Path) -> tuple[Files, str | None]:
    """Returns the files at `path`, and the one among them that it names, if it names one."""
    hand_in, named = read_hand_in(path)
    files = hand_in.files
    if path.is_file() and is_archive(path.name) and path.name in files:
        files = unpack(path.name, files[path.name]).files
    if named and not (is_python(named) and named in files):
        why = hand_in.left_out.get(named, "is neither Python nor a notebook")
        raise GraderError(f"{path} {why}")
    return _without_ours(files), named


def _without_ours(files: Files) -> Files:
    ours = (FILE_NAME, KEY_NAME, EXCERPTS_NAME, CALLS_NAME, BUNDLE_NAME)
    # A class's folder and an autograder's zip are private too, and no part of any solution.
    classes = tuple(
        n.removesuffix("class.json") for n in files if b'"secret_seed"' in files[n][:99]
    )
    private = {n for n in files if is_archive(n) and b"run_autograder" in files[n]}
    private |= {n for n in files if Path(n).name in ours or n.startswith(classes)}
    return {name: content for name, content in files.items() if name not in private}


def whole_solution(path: Path) -> tuple[Source, str | None]:
    """Returns a source whose entries are the named file, or else every one that can be read."""
    files, named = solution_files(path)
    return Source(files, "python", named) if named else all_of(files, path), named


def all_of(files: Files, path: Path) -> Source:
    """Returns a source whose entries are all the scripts and notebooks that can be read."""
    entries = [name for name in sorted(files) if _is_readable(name, files)]
    if not entries:
        raise GraderError(f"{path} holds no .py file or notebook that can be read")
    entries.sort(key=lambda name: name.count("/"))
    return Source(files, "python", entries[0], parts=tuple(entries[1:]))


def shipped_files(path: Path, left_out: dict[str, str]) -> Files:
    """Returns what goes out with a course, whatever its size, and notes the rest in `left_out`.

    One file goes with those that it imports or names, and not with all that lies beside it.
    """
    if path.is_dir():
        return _without_ours(files_under(path, left_out, with_hidden=False))
    source, named = whole_solution(path)
    if not named:
        return source.files
    files = {name: source.files[name] for name in Code(source).by_file}
    text = "\n".join(cell.text for name in files for cell in cells_of(name, files[name]))
    for given in sorted(set(re.findall(r"[\w-][\w./-]{0,200}\.\w+", text))):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(named), given))
        if not (is_python(name) or ".." in given) and (path.parent / given).is_file():
            files[name] = (path.parent / given).read_bytes()
    return _without_ours(files)


def files_under(folder: Path, left_out: dict[str, str], with_hidden: bool) -> Files:
    """Reads every file in a folder, but for those of git, of Python and of its environments."""
    files, room = {}, MAX_COURSE_MB * MEGABYTE
    for home, folders, names in os.walk(folder):
        for entry in sorted([*folders, *names]):
            path = Path(home, entry)
            name = path.relative_to(folder).as_posix()
            is_a_tools = entry in _TOOLS_FOLDERS or (path / "pyvenv.cfg").exists()
            if is_a_tools or (entry[0] == "." and not with_hidden):
                folders[:] = [other for other in folders if other != entry]
                if not is_a_tools:
                    left_out[name] = "it is hidden"
            elif path.is_file():
                if (room := room - path.stat().st_size) < 0:
                    raise GraderError(f"{folder} is over the limit of {MAX_COURSE_MB:,} MB")
                files[name] = path.read_bytes()
            elif path.is_symlink():
                left_out[name] = "it is a link, and not to a file"
    return dict(sorted(files.items()))


def require_outside(folder: Path, solution: Path) -> None:
    """Raises a `GraderError` if writing into `folder` would change the solution's folder."""
    if solution.is_dir() and folder.resolve().is_relative_to(solution.resolve()):
        raise GraderError(f"{folder} must lie outside {solution}, which is never changed")


def _is_readable(name: str, files: Files) -> bool:
    try:
        return is_python(name) and statements_of(name, files[name]) is not None
    except SubmissionError:
        return False
