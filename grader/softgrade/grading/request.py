"""What the user asked to have graded, from the command line or from Python."""

from pathlib import Path
from typing import NamedTuple

from softgrade.base.result import Result
from softgrade.grading.config import FILE_NAME, Config, load_config, split_command
from softgrade.grading.pipeline import grade, without_verdict
from softgrade.running.sandbox import choose_backend
from softgrade.running.workspace import Containment
from softgrade.submission.find import Source
from softgrade.submission.local import read_source


class Request(NamedTuple):
    """Each field is the flag of that name."""

    path: Path = Path()
    cmd: str | None = None
    config: Path | None = None
    seed: int | None = None
    extras: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    sandbox: str = "off"

    def load_config(self) -> Config:
        return load_config(self.config).adjusted(self.seed, self.extras, self.only)

    def containment(self) -> Containment:
        return Containment(choose_backend(self.sandbox), (self.config or Path(FILE_NAME),))

    def source(self, config: Config) -> Source:
        command = split_command(self.cmd) if self.cmd is not None else ()
        return read_source(self.path, config, command, contained=self.sandbox != "off")

    def grade(self) -> Result:
        try:
            config = self.load_config()
            return grade(lambda: self.source(config), config, self.containment())
        except Exception as error:
            return without_verdict(error)


def request_of(flags: object) -> Request:
    return Request(
        **{name: value for name, value in vars(flags).items() if name in Request._fields}
    )
