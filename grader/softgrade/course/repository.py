"""The files of a course repository."""

from softgrade.base.languages import Language
from softgrade.course.rendering import render
from softgrade.grading.config import FILE_NAME, Config
from softgrade.softmax.assurance.simulation import examine_model
from softgrade_cases.batches import TWO_BY_THREE, asking, batch_of
from softgrade_reference.protocol import Script, problems, script
from softgrade_reference.solution import solve

_WORKED_EXAMPLE = script("LOGITS 0.5 1.5 3.0; LABEL 1; PROBS; LOSS; GRAD")
_TEMPLATES = {
    "README.md": "task.md",
    FILE_NAME: FILE_NAME,
    "test_softgrade.py": "test_softgrade.py",
    ".gitignore": "gitignore",
    ".github/workflows/softgrade.yml": "github.yml",
    ".gitlab-ci.yml": "gitlab.yml",
}


def repository_files(
    language: Language, config: Config, starter: str, source: str
) -> dict[str, str]:
    """The content of each file but the starter, by its path. `starter` is its name, if any."""
    asker, example = examine_model({}, config.call_sets[0]).asker, _example(config)
    libraries = dict.fromkeys(
        [*language.libraries, *(config.functions.libraries if config.functions else ())]
    )
    values = {
        "language": language,
        "config": config,
        "extras": config.extras,
        "decimals": config.decimals,
        "starter": starter,
        "packages": [source, *libraries],
        "example": asker.show(example),
        "answers": "\n".join(asker.show_answer(each, solve(each)) for each in problems(example)),
    }
    return {path: render(template, **values) for path, template in _TEMPLATES.items()}


def _example(config: Config) -> Script:
    if not (form := config.call_sets[0].suite.form):
        return _WORKED_EXAMPLE
    if not form.has_rows:
        return form.adapted(_WORKED_EXAMPLE)
    return tuple(
        line for query in form.names for line in asking(batch_of(query, TWO_BY_THREE, form))
    )
