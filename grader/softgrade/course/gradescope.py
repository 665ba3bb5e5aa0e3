"""Builds an autograder zip for Gradescope, carrying this very copy of softgrade."""

from packaging.requirements import Requirement

from softgrade.base import installation
from softgrade.base.languages import LANGUAGES, PYTHON
from softgrade.base.templates import render
from softgrade.course.delivery import zipped
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files, official_files
from softgrade.grading.environment import to_install
from softgrade.grading.teaching import starter

_SCRIPTS = ("setup.sh", "run_autograder")
TIMEOUT_SECONDS = 600  # Gradescope's, unless the instructor sets another.
_CLOCK_FOR_CPU = 2  # Its default container has half a core.
_CONDA_NAMES = {"torch": "pytorch-cpu", "opencv-python": "py-opencv", "tables": "pytables"}


def conda_spec(requirement: str) -> str:
    """Returns a requirement as conda's installer takes it: `numpy 2.4.*` for `numpy==2.4.*`."""
    parsed = Requirement(requirement)
    name = _CONDA_NAMES.get(parsed.name.lower(), parsed.name.lower())
    bounds = sorted(
        bound.version if bound.operator == "==" and bound.version.endswith("*") else str(bound)
        for bound in parsed.specifier
    )
    return f"{name} {','.join(bounds)}".strip()


def longest_seconds(config: Config) -> float:
    """Returns how long a hand-in that keeps to the config's limits may take to be graded there."""
    # A question with a measure is called on a public case and on a secret one.
    allowed = sum((q.cpu_seconds or 0) * (2 if q.measure else 1) for q in config.questions)
    return config.limits.total_seconds + _CLOCK_FOR_CPU * allowed


def autograder_zip(config: Config) -> bytes:
    """Returns the zip. `config` has its language, seed and key chosen."""
    assert config.language
    language = LANGUAGES[config.language]
    libraries = to_install(config.requires, [*language.libraries, *config.libraries])
    # A pinned library decides which Python it can have.
    current = ["python"] if config.requires and language is PYTHON else language.current
    packages = [
        *current,
        *map(conda_spec, libraries),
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
