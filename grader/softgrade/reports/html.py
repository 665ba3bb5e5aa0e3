"""Pages that need nothing but a browser. A feedback page never shows the seed."""

from functools import cache

import jinja2

from softgrade.base.result import Result
from softgrade.base.text import printable_name
from softgrade.reports import wording
from softgrade_reference.mistakes.catalogue import MISTAKES


def render(result: Result, name: str = "") -> str:
    title = printable_name(name) or result.program
    return page("feedback", result=result, name=title, lessons=MISTAKES)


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
