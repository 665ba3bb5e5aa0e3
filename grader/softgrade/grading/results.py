"""Makes the results that need no judge: one to start from, and those with no verdict or build."""

from dataclasses import replace

from softgrade.base.errors import GraderError, NotInstalled, SubmissionError
from softgrade.base.kinds import cause_of
from softgrade.base.location import at
from softgrade.base.result import Failure, Outcome, Result, Status, Suggestion
from softgrade.base.text import printable, printable_name
from softgrade.calling.locations import location_in
from softgrade.grading.config import Config
from softgrade.grading.scoring import scored
from softgrade.running.building import BuildError
from softgrade.running.workspace import Containment
from softgrade.submission.find import Ambiguous
from softgrade.submission.source import Source


def blank_result(config: Config, containment: Containment) -> Result:
    """Returns what is known before the submission is looked at."""
    hides = config.show_seeded_cases is False
    public = replace(config, seed=None, key=b"", excerpts=b"") if hides else config
    return Result(
        status=Status.ERROR,
        max_score=config.max_score,
        suite=public.digest,
        seed=None if hides else config.seed or 0,
        sandbox=containment.backend,
        warnings=config.warnings,
    )


def introduced(result: Result, source: Source) -> Result:
    """Returns the result with the hand-in's name, language and notes filled in."""
    return replace(
        result,
        program=printable_name(source.entry or " ".join(source.command)),
        language=source.language,
        warnings=(*result.warnings, *map(printable_name, source.notes)),
    )


def without_verdict(error: Exception, known: Result | None = None) -> Result:
    """Returns a result that says why there is no verdict, and whose fault that is."""
    message = str(error)
    if not isinstance(error, GraderError | OSError):
        import traceback

        message = "softgrade itself failed:\n" + "".join(traceback.format_exception(error))
    message, files = printable(message, 4000), error.names if isinstance(error, Ambiguous) else ()
    return replace(
        Result(status=Status.ERROR) if known is None else known,
        error=message,
        suggestions=tuple(Suggestion(message, "file", printable_name(name)) for name in files[:1]),
        error_source="submission" if isinstance(error, SubmissionError) else "grader",
        missing=printable_name(error.what) if isinstance(error, NotInstalled) else None,
    )


def unbuilt(result: Result, config: Config, error: BuildError, source: Source) -> Result:
    """Returns the result for a program that does not compile."""
    complaint = "\n".join(str(error).splitlines()[:40])  # The first errors are the ones to mend.
    failure = Failure(
        "build-error", "the program does not compile", stderr=printable(complaint, 6000)
    )
    failure = at(failure, location_in(complaint, source.files))
    checks = [
        replace(check, outcome=Outcome.FAILED, failure=failure) for check in config.checks.values()
    ]
    cause = replace(cause_of(failure, config.checks), points=result.max_score)
    return replace(scored(result, checks, config), unexplained=(cause,))
