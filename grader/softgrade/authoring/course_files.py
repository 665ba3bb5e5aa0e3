"""Reads a solution as the course ships it: every file of Python, whatever it is for."""

from pathlib import Path

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.calling.code import is_python
from softgrade.calling.statements import statements_of
from softgrade.grading.config import BUNDLE_NAME, EXCERPTS_NAME, FILE_NAME, KEY_NAME
from softgrade.submission.archives import unpack
from softgrade.submission.files import Files, is_archive
from softgrade.submission.local import read_hand_in
from softgrade.submission.source import Source


def solution_files(path: Path) -> tuple[Files, str | None]:
    """Returns the files at `path`, and the one among them that it names, if it names one."""
    hand_in, named = read_hand_in(path)
    files = hand_in.files
    if path.is_file() and is_archive(path.name) and path.name in files:
        files = unpack(path.name, files[path.name]).files
    if named and not (is_python(named) and named in files):
        why = hand_in.left_out.get(named, "is neither Python nor a notebook")
        raise GraderError(f"the solution {path} {why}")
    ours = (FILE_NAME, KEY_NAME, EXCERPTS_NAME, BUNDLE_NAME)
    # A class's folder and an autograder's zip are private too, and no part of any solution.
    classes = tuple(
        n.removesuffix("class.json") for n in files if b'"secret_seed"' in files[n][:99]
    )
    private = {n for n in files if is_archive(n) and b"run_autograder" in files[n]}
    private |= {n for n in files if Path(n).name in ours or n.startswith(classes)}
    return {name: content for name, content in files.items() if name not in private}, named


def whole_solution(path: Path) -> tuple[Source, str | None]:
    """Returns a source whose entries are the named file, or else every one that can be read."""
    files, named = solution_files(path)
    entries = [named] if named else [n for n in sorted(files) if _is_readable(n, files)]
    if not entries:
        raise GraderError(f"{path} holds no .py file or notebook that can be read")
    entries.sort(key=lambda name: name.count("/"))
    return Source(files, "python", entries[0], parts=tuple(entries[1:])), named


def require_outside(folder: Path, solution: Path) -> None:
    """Raises a `GraderError` if writing into `folder` would change the solution's folder."""
    if solution.is_dir() and folder.resolve().is_relative_to(solution.resolve()):
        raise GraderError(f"{folder} must lie outside {solution}, which is never changed")


def _is_readable(name: str, files: Files) -> bool:
    try:
        return is_python(name) and statements_of(name, files[name]) is not None
    except SubmissionError:
        return False
