"""Writes Classroom 50's result.json, whose scores are integers.

Its runner adds the owner's fields.
"""

import json
import os
from datetime import UTC, datetime

from softgrade.base.result import Outcome, Result
from softgrade.reports.wording import explanation, is_ungradable


def render(result: Result) -> str | None:
    """Returns the text of result.json, or None if the platform must not record a score."""
    if is_ungradable(result):
        return None
    # Rounding would change the grade, so fractional weights are counted in smaller units.
    weights = [check.max_score for check in result.checks] or [result.max_score]
    # A measure gives hundredths of a point. Every student of a class gets the same units.
    least = 2 if any(check.goal is not None for check in result.checks) else 0
    scales = (10**digits for digits in range(least, 7))
    scale = next((s for s in scales if all(round(w * s, 6) % 1 == 0 for w in weights)), 10**6)
    tests = [
        {
            "test-name": check.id,
            "passed": check.outcome is Outcome.PASSED,
            "score": round(check.score * scale),
            "max-score": round(check.max_score * scale),
            "output": explanation(check, result),
        }
        for check in result.checks
    ]
    most = sum(round(weight * scale) for weight in weights)
    if result.error:
        unfound = {"passed": False, "score": 0, "max-score": most, "output": result.error}
        tests = [{"test-name": "program", **unfound}]
    commit = os.environ.get("COMMIT_URL", "")
    report = {
        "schema": "classroom50/result/v1",
        "classroom": os.environ.get("CLASSROOM", ""),
        "assignment": os.environ.get("ASSIGNMENT", ""),
        "submission": os.environ.get("SUBMISSION_TAG", ""),
        "commit": commit,
        "release": os.environ.get("RELEASE_URL") or commit,
        "review": os.environ.get("REVIEW_URL") or commit,
        "datetime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "score": sum(round(check.score * scale) for check in result.checks),
        "max-score": most,
        "tests": tests,
    }
    return json.dumps(report, indent=2) + "\n"
