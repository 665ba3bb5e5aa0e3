"""Writes Gradescope's results.json. It never shows the seed."""

import json

from softgrade.base.result import Outcome, Result
from softgrade.reports.wording import cause_as_text, explanation, headline, is_ungradable


def render(result: Result) -> str | None:
    """Returns the text of results.json, or None if the platform must not record a score."""
    if is_ungradable(result):
        return None  # A missing file is how Gradescope hears that the autograder failed.
    summary = [result.error or headline(result), *map(cause_as_text, result.causes)]
    summary += (cause_as_text(cause, "advice") for cause in result.advice)
    summary += [*result.notes, *result.warnings]
    tests = [
        {
            "name": f"{check.id}: {check.title}",
            "score": check.score,
            "max_score": check.max_score,
            "status": "passed" if check.outcome is Outcome.PASSED else "failed",
            "output": explanation(check, result),
        }
        for check in result.checks
    ]
    report = {
        "score": result.score or 0,
        "output": "\n\n".join(summary),
        "output_format": "text",  # The default would render a student's HTML.
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }
    return json.dumps(report, indent=2) + "\n"
