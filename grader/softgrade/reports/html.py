"""Pages that need nothing but a browser. A feedback page never shows the seed."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache

import jinja2
from markupsafe import Markup, escape

from softgrade.base.result import Result
from softgrade.grading.teaching import lessons
from softgrade.reports import wording


def render(result: Result) -> str:
    """Returns the feedback page for a result that nobody has adjusted."""
    return feedback(result, result.program, result.score, result.max_score)


def feedback(
    result: Result | None,
    name: str,
    score: float | None,
    most: float,
    remarks: Sequence[str] = (),
    so_far: float | None = None,
) -> str:
    """Returns a student's page. `score` is the final one, and `remarks` say how it came about.

    `so_far` is shown while there is no final score.
    """
    facts = {"result": result, "name": name, "score": score, "most": most, "remarks": remarks}
    facts["so_far"] = so_far if score is None else None
    return page("feedback", lessons=lessons(result is not None and bool(result.questions)), **facts)


def page(template: str, **values: object) -> str:
    """Fills in one of the templates."""
    return _templates().get_template(f"{template}.html").render(values)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"wording": wording, "script": _script, "code_style": _code_style}
    environment.filters["with_code"] = _with_code
    environment.filters["breakable"] = lambda id: escape(id).replace("_", Markup("_<wbr>"))
    return environment


def _script(names: Sequence[str]) -> tuple[Markup, Markup]:
    """Returns some scripts as one, and the source by which a page's policy allows that alone."""
    templates = _templates()
    assert templates.loader
    sources = [templates.loader.get_source(templates, name)[0] for name in names]
    text = "".join(sources).replace("\r\n", "\n")
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return Markup(text), Markup(f"'sha256-{digest}'")


@cache
def _code_style() -> Markup:
    from softgrade.reports.student_content import style  # Only the staff's pages show code.

    return Markup(style())


def _with_code(text: str) -> Markup:
    """Sets what stands in backticks as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))
