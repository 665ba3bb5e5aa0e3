"""Describes what the user asked to have graded, from the command line or from Python."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.result import Result
from softgrade.grading.choosing import NoTable, choose
from softgrade.grading.config import EXCERPTS_NAME, FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import config_path, load_config, split_command
from softgrade.grading.judging import Watcher, unwatched
from softgrade.grading.memory import Memory
from softgrade.grading.pipeline import grade_for_the_staff
from softgrade.grading.results import blank_result, without_verdict
from softgrade.grading.secrecy import PUBLIC_KEY, has_public_key, require_secret_key
from softgrade.running.choice import choose_backend
from softgrade.running.machine import cores
from softgrade.running.workspace import Containment
from softgrade.submission.local import command_source, read_hand_in
from softgrade.submission.source import Source


class Request(NamedTuple):
    """A request says what to grade, and how. Each field is the flag of that name."""

    path: Path = Path()
    cmd: str | None = None
    config: Path | None = None
    seed: int | None = None
    extras: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    sandbox: str = "off"
    refuses_public_key: bool = False  # This one is no flag.

    def load_config(self, needs_key: bool = True) -> Config:
        """Loads the config, with the request's seed, extras and `only` applied."""
        return load_config(self.config, needs_key).adjusted(self.seed, self.extras, self.only)

    def containment(self) -> Containment:
        """Returns the sandbox to use, with the config and the key hidden from it."""
        config = config_path(self.config) or Path(FILE_NAME)
        private = config, config.with_name(KEY_NAME), config.with_name(EXCERPTS_NAME)
        backend = choose_backend(self.sandbox)
        return Containment(backend, private, min(cores(), 2) if backend == "bubblewrap" else 1)

    def source(self, config: Config) -> Source:
        """Finds the code to grade at the request's path."""
        if self.cmd is None:
            hand_in, entry = read_hand_in(self.path)
            return choose(hand_in, config, entry)
        if config.grades_functions:
            raise GraderError("--cmd runs a program, but the config grades functions")
        return command_source(
            self.path, split_command(self.cmd), choose_backend(self.sandbox) != "off"
        )

    def source_or_guess(self, config: Config, may_guess: bool = True) -> tuple[Source, bool]:
        """Returns the source, and whether it is functions whose table has to be inferred."""
        try:
            return self.source(config), False
        except NoTable as error:
            if not may_guess or config_path(self.config):
                raise
            return error.source, True

    def grade(
        self,
        watcher: Watcher = unwatched,
        may_guess: bool = True,
        memories: list[Memory] | None = None,
    ) -> Result:
        """Grades the hand-in. An error becomes a result with no verdict.

        `memories` holds what the last grading of an earlier save has left, and then this one's.
        """
        try:
            config, containment = self._replace(only=()).load_config(), self.containment()
            if self.refuses_public_key:
                require_secret_key(config, False, "Grade them with softgrade class --solution FILE")
            try:
                source, must_guess = self.source_or_guess(config, may_guess)
            except (GraderError, OSError) as error:
                return without_verdict(
                    error, blank_result(config.adjusted(only=self.only), containment)
                )
            if must_guess:
                from softgrade.grading.inference import grade_by_inference

                return grade_by_inference(source, config, self.only, containment, watcher)
            config = config.adjusted(only=self.only)
            memory = memories[0] if memories else None
            result, _, _, settled = grade_for_the_staff(
                lambda: source, config, containment, watcher, memory
            )
            if memories:
                memories[0] = Memory("", settled, result.checks)
            return replace(result, warnings=(*result.warnings, *_warnings(config, containment)))
        except Exception as error:
            return without_verdict(error)


def _warnings(config: Config, containment: Containment) -> Iterator[str]:
    if config.seed and has_public_key(config):
        yield PUBLIC_KEY
    if config.requires:
        from softgrade.grading.environment import mismatch

        yield from filter(None, [mismatch(config.requires, containment.backend)])


def request_of(flags: object) -> Request:
    """Makes a request from the command line's flags."""
    return Request(
        **{name: value for name, value in vars(flags).items() if name in Request._fields}
    )
