"""Builds an autograder zip for Gradescope, carrying this very copy of softgrade."""

import re

from softgrade.base import installation
from softgrade.base.languages import LANGUAGES, PYTHON
from softgrade.base.templates import render
from softgrade.course.delivery import zipped
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files, official_files
from softgrade.grading.environment import to_install
from softgrade.grading.teaching import starter

_SCRIPTS = ("setup.sh", "run_autograder")


def autograder_zip(config: Config) -> bytes:
    """Returns the zip. `config` has its language, seed and key chosen."""
    assert config.language
    language = LANGUAGES[config.language]
    libraries = to_install(config.requires, [*language.libraries, *config.libraries])
    # A pinned library decides which Python it can have.
    current = ["python"] if config.requires and language is PYTHON else language.current
    packages = [
        *current,
        *(re.sub(r"(?i)^torch\b(?!-)", "pytorch-cpu", library) for library in libraries),
    ]
    files = {
        name: render(__package__, name, language=language, packages=packages).encode()
        for name in _SCRIPTS
    }
    files |= official_files(config)
    texts, starters_config = starter(
        language, config
    )  # setup.sh proves with these that the image works.
    proof = {name: text.encode() for name, text in texts.items()} | config_files(starters_config)
    files |= {f"proof/{name}": content for name, content in proof.items()}
    files["requirements.txt"] = "".join(f"{r}\n" for r in installation.requirements()).encode()
    files |= {f"lib/{name}": path.read_bytes() for name, path in installation.files().items()}
    return zipped(files, executable=_SCRIPTS)
