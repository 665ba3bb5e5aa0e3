"""Builds a source into a program, and says whose fault it is when that fails."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError, NotInstalled
from softgrade.base.languages import LANGUAGES, PLACEHOLDER, Commands, Words
from softgrade.base.limits import BUILD_LIMITS, Limits, Run
from softgrade.running import system
from softgrade.running.backends import search_path
from softgrade.running.machine import capacity
from softgrade.running.program import Input, Program
from softgrade.running.toolchain import Toolchain, find_toolchain, installed
from softgrade.running.workspace import Containment, Invocation, Workspace, private_folder
from softgrade.submission.projects import project_of
from softgrade.submission.projects.layout import BuildStep, Layout
from softgrade.submission.source import Source


class Setup(NamedTuple):
    """A setup is the limits, commands and sandbox with which a submission is built and run."""

    limits: Limits = Limits()
    languages: Sequence[tuple[str, Commands]] = ()
    containment: Containment = Containment()
    spare_seconds: float = 0  # The most CPU time that one run may get beyond `limits`.


class BuildError(Exception):
    """The submission does not compile, and the toolchain is not to blame."""

    def __init__(self, run: Run) -> None:
        stopped = f"The compiler hit {run.limit.describe(BUILD_LIMITS)}.\n" if run.limit else ""
        super().__init__(stopped + run.stdout + run.stderr)


class Builder:
    """Builds one source, within the limits and the sandbox of a `Setup`."""

    def __init__(self, source: Source, setup: Setup, layout: Layout | None = None) -> None:
        self._source, self._setup = source, setup
        self._language = language = LANGUAGES.get(source.language)
        self._commands = Commands(run=source.command)
        if language:
            self._commands = dict(setup.languages).get(language.name, language.commands)
        self._toolchain = self._find_toolchain()
        self.layout = layout or Layout(source.files, "")
        if language and not layout:
            self.layout = project_of(language.name).lay_out(source, self._toolchain.version)

    @contextmanager
    def built(self) -> Iterator[Program]:
        """Yields the submission, ready to run. On leaving, its processes and files are gone."""
        try:
            with self._built() as program:
                yield program
        except BuildError as error:
            if what := self.lacking(str(error)):
                raise NotInstalled(what) from None
            self.require_working_toolchain()
            raise

    def lacking(self, complaint: str) -> str | None:
        """Names what this machine lacks, if a complaint is about that and not about the program."""
        if not self._language:
            return None
        project = project_of(self._source.language)
        return project.lacking(self.layout, complaint, self._toolchain.version)

    @property
    def whereabouts(self) -> str:
        """Words that say which Python lacks a library, since a machine has several."""
        is_python = self._language and self._source.language == "python"
        return f". The Python that was used is {self._toolchain.location}" if is_python else ""

    def require_working_toolchain(self) -> None:
        """Checks that a trivial program would have fared better, before a student gets nothing."""
        if not (language := self._language):
            return
        name = f"main{language.suffixes[0]}"
        trivial = Source({name: language.self_test.encode()}, language.name, name)
        try:
            with Builder(trivial, self._setup)._built() as program:
                (run,) = program.run_all([Input("")], lambda _, run: run)
            complaint = run.limit.describe(program.limits) if run.limit else run.stderr
            if run.stdout.strip() == "ok" and not run.limit:
                return
        except BuildError as error:
            complaint = str(error)
        raise GraderError(
            f"even a trivial {language.title} program fails here: {complaint.strip()}"
        )

    def _find_toolchain(self) -> Toolchain:
        """Finds the language's tools if the commands use them, and whatever else they name."""
        toolchain, path = Toolchain("", ()), search_path(self._setup.containment.backend)
        words = (*self._commands.build, *self._commands.run)
        if self._language and any("{toolchain}" in word for word in words):
            toolchain = find_toolchain(self._language.name, path)
        named = [Path(word) for word in words if Path(word).is_absolute()]
        tools = (command[0] for command in self._commands if command)
        named += [Path(found) for tool in tools if (found := shutil.which(tool, path=path))]
        extra = (folder for path in named if path.is_absolute() for folder in installed(path))
        return toolchain._replace(paths=(*toolchain.paths, *extra))

    @contextmanager
    def _built(self) -> Iterator[Program]:
        language, layout = self._language, self.layout
        extra = language.extra_sources if language else {}
        with private_folder() as root:
            workspace = Workspace(
                root,
                self._setup.containment,
                layout.files | {name: text.encode() for name, text in extra.items()},
                self._toolchain.paths,
                language.environment if language else {},
                layout.added_folder,
                layout.tools,
            )
            command = Invocation(self._commands.run, folder=self._source.folder)
            if language:
                self._compile(workspace, tuple(extra))
                is_usual = self._commands == language.commands
                words = self._expand(self._commands.run, BuildStep(layout.entry), workspace)
                command = Invocation(
                    words, layout.home, preload=layout.preload if is_usual else None
                )
            program = Program(workspace, command, self._setup.limits, self._setup.spare_seconds)
            with closing(program):
                yield program

    def _compile(self, workspace: Workspace, extra: Words) -> None:
        build, layout, failures = self._commands.build, self.layout, []
        ways = layout.builds or [[BuildStep(layout.entry, (layout.entry,))]]
        for steps in ways if build else ():
            for step in steps if "{options}" in build else steps[-1:]:
                words = self._expand(build, step._replace(sources=step.sources + extra), workspace)
                command = Invocation(words, layout.build_home, is_build=True)
                run = workspace.run_once(command, capacity().fitted(BUILD_LIMITS))
                if run.exit_status or run.limit:
                    failures.append(run)
                    break
            else:
                failures.clear()
                break
        if failures:
            raise BuildError(failures[0])
        if "{program}" in self._commands.run and not _program(workspace).exists():
            raise BuildError(Run("The build made no program."))

    def _expand(self, template: Words, step: BuildStep, workspace: Workspace) -> Words:
        home = workspace.tools if step.entry in self.layout.tools else workspace.source
        values = {
            "toolchain": self._toolchain.location,
            "entry": str(home / step.entry),
            "out": str(workspace.out),
            "program": str(workspace.out / step.output if step.output else _program(workspace)),
        }
        if "{main_class}" in template:
            values["main_class"] = _main_class(workspace.out, Path(step.entry))
        words: list[str] = []
        for word in template:
            if word == "{sources}":  # Whole paths, so that no file's name reads as an option.
                words += (str(workspace.source / name) for name in step.sources)
            else:
                expanded = step.options if word == "{options}" else [word]
                words += (PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]), w) for w in expanded)
        return tuple(words)


def _program(workspace: Workspace) -> Path:
    return workspace.out / f"program{system.EXECUTABLE_SUFFIX}"


def _main_class(classes: Path, entry: Path) -> str:
    """Finds the compiled class that has a `main`, preferably one that came from `entry`."""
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
