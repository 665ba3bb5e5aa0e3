"""Pages that need nothing but a browser. A feedback page never shows the seed."""

from collections.abc import Sequence
from functools import cache

import jinja2

from softgrade.base.result import Result
from softgrade.grading.teaching import lessons
from softgrade.reports import wording


def render(result: Result) -> str:
    return feedback(result, result.program, result.score, result.max_score)


def feedback(
    result: Result | None, name: str, score: float | None, most: float, remarks: Sequence[str] = ()
) -> str:
    """`score` is the final one, and `remarks` say how it came from the result's."""
    facts = {"result": result, "name": name, "score": score, "most": most, "remarks": remarks}
    return page("feedback", lessons=lessons(result is not None and bool(result.questions)), **facts)


def page(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.html").render(values, wording=wording)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
