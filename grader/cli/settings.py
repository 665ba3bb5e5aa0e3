"""From the flags that several commands share to what they stand for."""

from argparse import Namespace
from pathlib import Path

from _softgrade.grader.config import FILE_NAME, Config, load_config, split_command
from _softgrade.grader.running.sandbox import choose_backend
from _softgrade.grader.running.workspace import Containment
from _softgrade.grader.submission.find import Source
from _softgrade.grader.submission.local import read_source


def config_of(options: Namespace) -> Config:
    return load_config(options.config).adjusted(
        options.seed, options.extras, vars(options).get("only", ())
    )


def containment_of(options: Namespace) -> Containment:
    return Containment(choose_backend(options.sandbox), (options.config or Path(FILE_NAME),))


def source_of(options: Namespace, config: Config) -> Source:
    command = split_command(options.cmd) if options.cmd is not None else ()
    return read_source(options.path, config, command, contained=options.sandbox != "off")
