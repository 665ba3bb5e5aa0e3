"""`softgrade init`"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES
from softgrade.base.result import Outcome
from softgrade.course.delivery import delivery
from softgrade.course.repository import repository_files
from softgrade.grading.choosing import choose_functions
from softgrade.grading.config import FILE_NAME, Config
from softgrade.grading.config_file import functions_table, load_config
from softgrade.grading.inference import grade_by_inference
from softgrade.grading.pipeline import unwatched
from softgrade.running.workspace import Containment
from softgrade.softmax.asking.table import Table
from softgrade.softmax.starters import (
    FUNCTIONS_FILE,
    function_starter,
    program_starter,
    starter_table,
)
from softgrade.submission.local import read_hand_in


def run(options: Namespace) -> int:
    folder, (source, wheel) = options.folder, delivery(options.source)
    # A config that is there already is kept, so the starter and the task have to follow it.
    has_config = (folder / FILE_NAME).exists()
    config = (load_config(folder / FILE_NAME) if has_config else Config()).adjusted(
        extras=options.extras
    )
    config, starter = _task(options, config)
    language = LANGUAGES[options.language or "python"]
    texts = starter | repository_files(language, config, "".join(starter), source)
    for name, content in (
        {name: text.encode() for name, text in texts.items()} | dict(wheel)
    ).items():
        _write_unless_there(folder / name, content)

    if has_config and config.functions != load_config(folder / FILE_NAME).functions:
        assert config.functions
        print(f"\nAdd this to {folder / FILE_NAME}:\n\n{config.functions.as_toml()}")
    installers = (folder / name for name, text in texts.items() if source in text)
    if stale := [str(path) for path in installers if source.encode() not in path.read_bytes()]:
        print(f"\nTo install softgrade from\n  {source}\ndelete these and run init again:")
        print(*(f"  {path}" for path in stale), sep="\n")
    else:
        print(f"\nThe task text and the CI files install softgrade from\n  {source}")
    if "file://" in source or "ssh://" in source:
        print("warning: students may not reach that. Without --source, they are given a wheel.")
    print(f"\nNext: cd {folder} && softgrade {'check' if starter else 'verify'}")
    return 0


def _task(options: Namespace, config: Config) -> tuple[Config, dict[str, str]]:
    """With the starter, by its name. There is none for a table that is the course's own."""
    is_functions = options.functions or options.solution
    if not (is_functions or options.language) or (options.functions and options.solution):
        raise GraderError("give one of --functions, --from and --language")
    if is_functions and options.language not in (None, "python"):
        raise GraderError(
            f"functions are written in Python, not with --language {options.language}"
        )
    if options.solution:
        return replace(config, functions=_table_of(options.solution, config)), {}
    if options.functions:
        table = starter_table(options.functions, config.extras)
        starter = {FUNCTIONS_FILE: function_starter(options.functions, config.extras)}
        return replace(config, functions=table), starter
    if config.functions:
        return config, {}
    return config, dict(
        [program_starter(LANGUAGES[options.language], config.extras, config.decimals)]
    )


def _table_of(solution: Path, config: Config) -> Table:
    import tomllib

    config = replace(config, functions=None)
    source = choose_functions(*read_hand_in(solution))
    result = grade_by_inference(source, config, (), Containment(), unwatched)
    if not result.assumed or result.error:
        raise GraderError(f"{solution}: {result.error}")
    print(result.assumed)
    failed = [check.id for check in result.checks if check.outcome is not Outcome.PASSED]
    print(f"Your solution {'fails ' + ', '.join(failed) if failed else 'passes every check'}.")
    for cause in result.causes:
        print(f"  {cause.id}: {cause.title}")
    if failed:
        print("Mend it, or give those checks a weight of 0 under [weights].")
    print(*(f"note: {warning}\n" for warning in result.warnings), sep="")
    return functions_table(tomllib.loads(result.assumed)["functions"])


def _write_unless_there(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
        print(f"wrote  {path}")
    except FileExistsError:
        print(f"kept   {path} (it exists already)")
