"""An autograder zip for Gradescope, carrying this very copy of softgrade."""

from softgrade.base import installation
from softgrade.base.languages import LANGUAGES, Language
from softgrade.course.delivery import zipped
from softgrade.course.rendering import render
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files
from softgrade.softmax.starters import (
    FUNCTIONS_FILE,
    function_starter,
    program_starter,
    starter_table,
)

_SCRIPTS = ("setup.sh", "run_autograder")
_ON_CONDA_FORGE = {"torch": "pytorch-cpu"}


def autograder_zip(config: Config) -> bytes:
    """`config` has its language and seed chosen."""
    assert config.language
    language = LANGUAGES[config.language]
    libraries = [*language.libraries, *(config.functions.libraries if config.functions else ())]
    packages = [*language.current, *dict.fromkeys(_ON_CONDA_FORGE.get(n, n) for n in libraries)]
    files = {name: render(name, language=language, packages=packages).encode() for name in _SCRIPTS}
    files |= config_files(config)
    files |= {f"proof/{name}": content for name, content in _proof(language, config).items()}
    files["requirements.txt"] = "".join(f"{r}\n" for r in installation.requirements()).encode()
    files |= {f"lib/{name}": path.read_bytes() for name, path in installation.files().items()}
    return zipped(files, executable=_SCRIPTS)


def _proof(language: Language, config: Config) -> dict[str, bytes]:
    """A starter, with a config under which it is built and run as the students' work will be."""
    name, text = program_starter(language, (), config.decimals)
    table = None
    if config.functions:
        array = config.functions.array
        name, text, table = FUNCTIONS_FILE, function_starter(array, ()), starter_table(array, ())
    own = Config(limits=config.limits, languages=config.languages, functions=table)
    return {name: text.encode()} | config_files(own)
