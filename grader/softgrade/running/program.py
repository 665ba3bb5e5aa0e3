"""Building a submission, and running scripts through it."""

import re
import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.languages import LANGUAGES, PLACEHOLDER, Commands, Words
from softgrade.base.limits import BUILD_LIMITS, Limit, Limits, Run
from softgrade.grading.config import Config
from softgrade.running import system
from softgrade.running.sandbox import search_path
from softgrade.running.toolchain import Toolchain, find_toolchain, installed
from softgrade.running.workspace import Containment, Workspace, private_folder
from softgrade.submission.find import Source
from softgrade_reference.protocol import NEEDS, Script, as_text

_SIDE_BY_SIDE = 4


class BuildError(Exception):
    """The submission does not compile, and the toolchain is not to blame."""

    def __init__(self, run: Run) -> None:
        stopped = f"The compiler hit {run.limit.describe(BUILD_LIMITS)}.\n" if run.limit else ""
        super().__init__(stopped + run.stdout + run.stderr)


class Program:
    def __init__(self, workspace: Workspace, command: Words, cwd: Path | None, limits: Limits):
        self._workspace, self._command, self._cwd, self._limits = workspace, command, cwd, limits
        self._pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
        self._seconds_left = limits.total_seconds
        self._really_sleeps = False
        self._hangs_at_the_end = False

    def run_all(self, scripts: Sequence[Script]) -> list[Run]:
        """Each script in a fresh process."""
        started = time.monotonic()
        futures = [self._pool.submit(self._run, script) for script in scripts]
        try:
            runs = [f.result(started + self._seconds_left - time.monotonic()) for f in futures]
        except TimeoutError:
            self._workspace.cancelled.set()
            total = self._limits.total_seconds
            raise GraderError(f"grading took over limits.total_seconds = {total:g}") from None
        finally:
            self._seconds_left -= time.monotonic() - started
        return runs

    def renew_time(self) -> None:
        self._seconds_left = self._limits.total_seconds

    def close(self) -> None:
        self._workspace.cancelled.set()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, script: Script) -> Run:
        queries = sum(each.command in NEEDS for each in script)
        enough_lines = queries if self._hangs_at_the_end else None
        arguments = self._command, self._limits, self._cwd, as_text(script), enough_lines
        run = self._workspace.run(*arguments)
        # A stall can be the machine's, so time-outs get a second try until one is confirmed.
        excusable = not (self._really_sleeps or enough_lines or self._workspace.cancelled.is_set())
        if run.limit is Limit.WALL and excusable:
            run = self._workspace.run(*arguments)
            self._really_sleeps |= run.limit is Limit.WALL
        # After a longer script, the program may merely have been slow.
        if run.limit in (Limit.WALL, Limit.CPU) and run.stdout.count("\n") == queries == 1:
            self._hangs_at_the_end = True
        return run


@contextmanager
def built(source: Source, config: Config, containment: Containment) -> Iterator[Program]:
    """The submission, ready to run. On leaving, its processes and files are gone."""
    try:
        with _built(source, config, containment) as program:
            yield program
    except BuildError:
        require_working_toolchain(source, config, containment)
        raise


def require_working_toolchain(source: Source, config: Config, containment: Containment) -> None:
    """Before a student gets nothing, see that a trivial program would have fared better."""
    if not source.language:
        return
    language = LANGUAGES[source.language]
    name = f"main{language.suffixes[0]}"
    trivial = Source({name: language.self_test.encode()}, language.name, name, (name,))
    try:
        with _built(trivial, config, containment) as program:
            (run,) = program.run_all([()])
        complaint = run.limit.describe(config.limits) if run.limit else run.stderr
        if run.stdout.strip() == "ok" and not run.limit:
            return
    except BuildError as error:
        complaint = str(error)
    raise GraderError(f"even a trivial {language.title} program fails here: {complaint.strip()}")


def require_libraries(source: Source, runs: Sequence[Run]) -> None:
    """That this machine lacks NumPy says nothing about a program that uses it."""
    pattern = LANGUAGES[source.language].missing_library if source.language else ""
    for run in runs:
        if pattern and run.exit_status and (missing := re.search(pattern, run.stderr)):
            raise SubmissionError(f"the program uses {missing[1]}, which is not installed here")


@contextmanager
def _built(source: Source, config: Config, containment: Containment) -> Iterator[Program]:
    language = LANGUAGES.get(source.language)
    commands, files, environment = Commands(run=source.command), dict(source.files), {}
    if language:
        commands = dict(config.languages).get(language.name, language.commands)
        files |= {name: text.encode() for name, text in language.extra_sources.items()}
        environment = dict(language.environment)
    toolchain = _toolchain(source, commands, search_path(containment.backend))
    with private_folder() as root:
        workspace = Workspace(root, containment, toolchain.paths, environment)
        workspace.stage(files)
        if language:
            sources = (*source.sources, *language.extra_sources)
            command, cwd = _compile(commands, source.entry, sources, toolchain, workspace), None
        else:
            command, cwd = commands.run, source.folder or workspace.source
        program = Program(workspace, command, cwd, config.limits)
        try:
            yield program
        finally:
            program.close()


def _toolchain(source: Source, commands: Commands, search_path: str) -> Toolchain:
    """The language's tools if the commands use them, and whatever else the commands name."""
    toolchain = Toolchain("", ())
    words = (*commands.build, *commands.run)
    if source.language and any("{toolchain}" in word for word in words):
        toolchain = find_toolchain(source.language, search_path)
    named = [Path(word) for word in words if Path(word).is_absolute()]
    tools = (command[0] for command in commands if command)
    named += [Path(found) for tool in tools if (found := shutil.which(tool, path=search_path))]
    extra = (each for path in named if path.is_absolute() for each in installed(path))
    return toolchain._replace(paths=(*toolchain.paths, *extra))


def _compile(
    commands: Commands, entry: str, sources: Words, toolchain: Toolchain, workspace: Workspace
) -> Words:
    """Build, and return the command that runs the result."""
    values = {
        "toolchain": toolchain.location,
        "entry": str(workspace.source / entry),
        "out": str(workspace.out),
        "program": str(workspace.out / f"program{system.EXECUTABLE_SUFFIX}"),
    }

    def expand(template: Words) -> Words:
        words: list[str] = []
        for word in template:
            if word == "{sources}":  # Whole paths, so that no file's name reads as an option.
                words += (str(workspace.source / name) for name in sources)
            else:
                words.append(PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), word))
        return tuple(words)

    if commands.build:
        run = workspace.build(expand(commands.build))
        if run.exit_status or run.limit:
            raise BuildError(run)
    if "{program}" in commands.run and not Path(values["program"]).exists():
        raise BuildError(Run("The build made no program."))
    if "{main_class}" in commands.run:
        values["main_class"] = _main_class(workspace.out, Path(entry))
    return expand(commands.run)


def _main_class(classes: Path, entry: Path) -> str:
    """The compiled class that has a `main`, preferably one that came from `entry`."""
    name_in_constant_pool = b"\x01\x00\x04main"
    compiled = {path: path.read_bytes() for path in sorted(classes.rglob("*.class"))}
    candidates = [path for path, code in compiled.items() if name_in_constant_pool in code]
    if not candidates:
        raise BuildError(Run("No class has a method public static void main(String[] args)."))

    def rank(path: Path) -> tuple[bool, ...]:
        code = compiled[path]
        takes_arguments = b"([Ljava/lang/String;)V" in code
        return entry.name.encode() in code, takes_arguments, path.stem == entry.stem

    return ".".join(max(candidates, key=rank).relative_to(classes).with_suffix("").parts)
