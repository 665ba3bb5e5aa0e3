"""The text files that a course gives out, from templates."""

import shlex
from functools import cache

import jinja2


def render(template: str, **values: object) -> str:
    return templates().get_template(f"{template}.jinja").render(values)


@cache
def templates() -> jinja2.Environment:
    folders = [
        jinja2.PackageLoader(__package__),
        jinja2.PackageLoader("softgrade_reference", "starters"),
    ]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shell"] = shlex.quote
    return environment
