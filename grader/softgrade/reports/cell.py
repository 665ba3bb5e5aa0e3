"""Shows the report in a notebook's cell: the terminal's, as HTML where there is a page for it."""

import io
import sys
from dataclasses import fields

from rich.console import Console

from softgrade.base.result import Result
from softgrade.reports import terminal

_WIDTH = 100
_FRAME = '<pre style="white-space: pre-wrap; line-height: 1.3">{code}</pre>'


class _Shown(Result):
    """This is a result whose report has been shown.

    As the last value of a cell, it is not printed again.
    """

    def _ipython_display_(self) -> None:
        pass


def show_in_cell(result: Result) -> Result:
    """Shows a result in the running notebook, or in the terminal if there is none."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        terminal.show(result, (), terminal.console())
        return result
    page = Console(
        file=io.StringIO(), record=True, width=_WIDTH, soft_wrap=True, force_jupyter=False
    )
    terminal.show(result, (), page)
    forms = {"text/plain": page.export_text(clear=False)}
    forms["text/html"] = page.export_html(inline_styles=True, code_format=_FRAME)
    shell.display_pub.publish(forms)
    return _Shown(**{field.name: getattr(result, field.name) for field in fields(result)})
