"""Renders the text files that a course gives out."""

import shlex
from functools import cache

import jinja2


def render(package: str, template: str, folder: str = "templates", **values: object) -> str:
    """Fills in one of a package's Jinja templates."""
    return templates(package, folder).get_template(f"{template}.jinja").render(values)


@cache
def templates(package: str, folder: str) -> jinja2.Environment:
    """Returns the Jinja environment for a package's folder of templates."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, folder),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shell"] = shlex.quote
    return environment
