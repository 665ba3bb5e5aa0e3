"""The files of a course repository."""

import re
from pathlib import Path

from softgrade.base import installation
from softgrade.base.errors import GraderError
from softgrade.base.languages import Language, language_of
from softgrade.course.rendering import render, templates
from softgrade.grading.config import FILE_NAME, Config
from softgrade_reference.protocol import as_text, format_answer, questions, script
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


def repository_files(language: Language, config: Config, source: str) -> dict[str, str]:
    """The content of each file, by its path."""
    names = (name.removesuffix(".jinja") for name in templates().list_templates())
    starter = next(n for n in names if n.lower().startswith("main.") and language_of(n) is language)
    answers = (format_answer(solve(each), config.decimals) for each in questions(_WORKED_EXAMPLE))
    values = {
        "language": language,
        "config": config,
        "extras": config.extras,
        "decimals": config.decimals,
        "starter": starter,
        "source": source,
        "example": as_text(_WORKED_EXAMPLE),
        "answers": "\n".join(answers),
    }
    wanted = {starter: starter} | _TEMPLATES
    return {path: render(template, **values) for path, template in wanted.items()}


def install_source(given: str | None) -> str:
    """A URL for pip. softgrade is not on PyPI, where its bare name could be anybody's package."""
    source = given or installation.origin()
    if not source:
        raise GraderError("this copy does not record where it came from; pass --source URL")
    if "://" not in source and Path(source).exists():
        source = installation.pinned_checkout(Path(source)) or Path(source).resolve().as_uri()
    if re.fullmatch(r"https?://.*\.git(@.*)?", source):
        source = f"git+{source}"
    if not re.fullmatch(r"[a-z+]+://[\w./:@%+~=&#?-]+", source):
        raise GraderError(
            f"--source takes a path, or a URL such as git+https://HOST/softgrade.git@COMMIT, "
            f"not {source!r}"
        )
    return source
