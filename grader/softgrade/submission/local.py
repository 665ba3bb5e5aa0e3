"""The program at a path on this machine."""

from itertools import chain
from pathlib import Path, PurePosixPath

from softgrade.base.errors import GraderError
from softgrade.base.languages import Words, language_of
from softgrade.grading.config import Config
from softgrade.submission.files import Files, collect, is_debris, walk
from softgrade.submission.find import (
    Source,
    find_program,
    imported_stems,
    program_at,
    stem,
)


def read_source(path: Path, config: Config, command: Words = (), contained: bool = False) -> Source:
    if not path.exists():
        raise GraderError(f"{path}: no such file or folder")
    real = path.resolve()  # The user named it, so this one link is followed.
    if command:
        folder = real if real.is_dir() else real.parent
        if contained:
            return Source(collect(walk(folder)), command=command)
        return Source({}, command=command, folder=folder)
    if real.is_dir():
        files = collect(walk(real))
    elif real.suffix.lower() == ".zip":
        from softgrade.submission.archives import reading, unpacked

        with reading(path):
            files = collect(unpacked(walk(real, PurePosixPath(real.name))))
    else:
        return program_at(real.name, _with_imports(real))
    return find_program(files, config.language, config.program)


def _with_imports(file: Path) -> Files:
    """`file`, and those of its neighbours that it uses. The others may be anything."""
    neighbours = [path for path in file.parent.iterdir() if not is_debris(path.name)]
    language = language_of(file.name)
    chosen = {file} | {path for path in neighbours if language and path.name == language.manifest}
    while True:
        files = collect(chain.from_iterable(walk(p, PurePosixPath(p.name)) for p in sorted(chosen)))
        stems = {each for name in files for each in imported_stems(name, files)}
        used = {path for path in neighbours if stem(path.name) in stems}
        if used <= chosen:
            return files
        chosen |= used
