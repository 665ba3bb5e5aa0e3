"""`softgrade init`: writes a course repository, and never a file that is there already."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES
from softgrade.base.storage import write_atomically
from softgrade.base.text import count
from softgrade.cli.key import print_proof, safest
from softgrade.course.delivery import delivery
from softgrade.course.repository import graded_toml, refresh, repository_files
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import load_config
from softgrade.grading.drafting import drafted
from softgrade.grading.solution import failed_checks, keyed
from softgrade.softmax_judge import starters


def run(options: Namespace) -> int:
    folder, (source, wheel) = options.folder, delivery(options.source)
    path = folder / FILE_NAME
    is_functions = options.functions or options.solution
    if not (is_functions or options.language or path.exists()) or (
        options.functions and options.solution
    ):
        raise GraderError("give one of --functions, --from and --language")
    if is_functions and options.language not in (None, "python"):
        raise GraderError(
            f"functions are written in Python, not with --language {options.language}"
        )
    kept = load_config(path, needs_key=not options.solution) if path.exists() else None
    config = (kept or Config()).adjusted(extras=options.extras)
    comments: list[str] = []
    if options.solution and kept and kept.questions:
        config = keyed(options.solution, config, safest()).config
        write_atomically(folder / KEY_NAME, config.key)
    elif options.solution:
        config, comments = _from_solution(options.solution, config)
    config, starter = _with_a_starter(options, config)
    if kept and (config.functions, config.questions) != (kept.functions, kept.questions):
        print(f"\nAdd this to {path}, and run init again:\n\n{graded_toml(config, comments)}")
        config = kept.adjusted(extras=options.extras)  # The task text follows what is there.
    language = LANGUAGES[options.language or config.language or "python"]
    name = "".join(starter) or config.program or ""
    files = {name: text.encode() for name, text in starter.items()}
    files |= repository_files(language, config, name, source, comments)
    for name, content in (files | dict(wheel)).items():
        _write_unless_there(folder / name, content)
    for line in refresh(folder, config):
        print(line)
    installers = (folder / name for name, content in files.items() if source.encode() in content)
    if stale := [str(path) for path in installers if source.encode() not in path.read_bytes()]:
        print(f"\nTo install softgrade from\n  {source}\ndelete these and run init again:")
        print(*(f"  {path}" for path in stale), sep="\n")
    else:
        print(f"\nThe task text and the CI files install softgrade from\n  {source}")
    if "file://" in source or "ssh://" in source:
        print("warning: students may not reach that. Without --source, they are given a wheel.")
    if options.solution and options.solution.resolve().is_relative_to(folder.resolve()):
        print(f"warning: {options.solution} lies in {folder}; move it before you hand that out.")
    print(f"\nNext: cd {folder} && softgrade {'check' if starter else 'verify'}")
    return 0


def _with_a_starter(options: Namespace, config: Config) -> tuple[Config, dict[str, str]]:
    """Gives the starter by its name. There is none for functions that are the course's own."""
    if options.functions:
        table = starters.starter_table(options.functions, config.extras)
        text = starters.function_starter(options.functions, config.extras)
        return replace(config, functions=table), {starters.FUNCTIONS_FILE: text}
    if config.grades_functions or not options.language:
        return config, {}
    own = starters.program_starter(LANGUAGES[options.language], config.extras, config.decimals)
    return config, dict([own])


def _from_solution(solution: Path, settings: Config) -> tuple[Config, list[str]]:
    """Gives the drafted config, and a comment for each function that is left to the instructor."""
    config, undrafted, result, notes, studies = drafted(solution, settings, safest())
    if config.functions:
        print(f"Graded against exact values:\n\n{config.functions.as_toml()}")
    if config.questions:
        print(f"Drafted {count(len(config.questions), 'question')} from its examples:")
        print_proof(config, studies)
    if undrafted:
        print("Not drafted; each has a question to fill in, as a comment in the config:")
        print(*(f"  {own.signature}: {reason}" for own, reason in undrafted), "", sep="\n")
    failed = failed_checks(result)
    print(f"Your solution {'fails ' + ', '.join(failed) if failed else 'passes every check'}.")
    for cause in result.causes:
        print(f"  {cause.id}: {cause.title}")
    if failed:
        print("Those checks are listed as advice, so that it gets full marks.")
    print(*(f"note: {warning}\n" for warning in (*notes, *result.warnings)), sep="")
    return config, [each.as_toml() for each in undrafted]


def _write_unless_there(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
        print(f"wrote  {path}")
    except FileExistsError:
        print(f"kept   {path} (it exists already)")
