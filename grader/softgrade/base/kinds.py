"""Lists the kinds of failure that any exercise can have, each with the next step to take."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from softgrade.base.limits import Limit
from softgrade.base.location import Location
from softgrade.base.result import Cause, Failure

SLIP = "slip"  # The id of a mistake that has no name but its line.
HIDDEN = Failure("hidden-case", "the program fails a case whose input is not shown")
HIDDEN_TEST = Failure("hidden-test", "a hidden test fails")


class Kind(StrEnum):
    """A kind says how an answer failed, whatever the exercise."""

    WRONG_ANSWER = "wrong-answer"
    WRONG_COUNT = "wrong-count"
    DECIMAL_COMMA = "decimal-comma"
    STRAY_TEXT = "stray-text"
    SURPLUS_LINES = "surplus-lines"
    NO_ANSWER = "no-answer"
    CRASH = "crash"
    NOT_NUMBERS = "not-numbers"
    WRONG_SHAPE = "wrong-shape"
    CHANGED_INPUT = "changed-input"
    MISSING_FUNCTION = "missing-function"
    BROKEN_RULE = "broken-rule"
    MISSED_GOAL = "missed-goal"
    FAILED_TEST = "failed-test"


class Reason(NamedTuple):
    """A reason says why there is no answer to judge."""

    kind: Kind | Limit
    message: str  # In it, {query} stands for the query.
    clue: str = ""  # The id of a mistake that shows in this and not in any number.
    location: Location | None = None  # Where no traceback gives one.


class Lesson(NamedTuple):
    """A lesson is what `softgrade explain` says of an id."""

    title: str
    text: str


KINDS = {
    "wrong-answer": Lesson(
        "a value is wrong, and no known mistake explains it",
        "work this input through by hand, print each step of yours, and find the first that "
        "differs",
    ),
    SLIP: Lesson(
        "a small change of your code puts the answer right",
        "softgrade changed your code in one place at a time, and ran each version. One gave the "
        "right answers, and its place is shown. Another line may serve as well: a sign that is "
        "lost in one step can be turned again in the next",
    ),
    "wrong-count": Lesson(
        "an answer has too many values, or too few",
        "print every value of the answer, all on one line",
    ),
    "decimal-comma": Lesson(
        "numbers are printed with a decimal comma",
        "format numbers without the machine's locale, so that they have a decimal point",
    ),
    "stray-text": Lesson(
        "there is text where an answer should be",
        "print nothing but the values; prompts and debugging text belong on standard error",
    ),
    "surplus-lines": Lesson(
        "there are more lines than queries",
        "a setter prints nothing, and a query prints all its values on one line",
    ),
    "no-answer": Lesson(
        "the program ends without answering",
        "read commands from standard input until it ends, and print a line for each query; "
        "is the loop that does so ever started?",
    ),
    "not-numbers": Lesson(
        "a function returns something other than numbers",
        "return a number, a list or an array: not text, a generator, or several results at once",
    ),
    "wrong-shape": Lesson(
        "an answer has another shape than is asked for",
        "print the shape of each step, and compare the last with what is asked for",
    ),
    "missing-function": Lesson(
        "a function cannot be called as the task asks", "compare your def line with the task's"
    ),
    "broken-rule": Lesson(
        "the code uses what the question forbids",
        "write this step yourself, with what the question allows",
    ),
    "missed-goal": Lesson(
        "a result is measured, and falls short of the goal",
        "does the loss fall while you train? try more steps, or another learning rate",
    ),
    "failed-test": Lesson(
        "one of the course's tests fails",
        "run the test yourself, and work back from the first value that you did not expect",
    ),
    "hidden-test": Lesson(
        "a hidden test fails", "read the task again, and try an input that its examples do not"
    ),
    "changed-input": Lesson(
        "a function changes its argument", "work on a copy, or build a new array"
    ),
    "crash": Lesson(
        "the code stops with an error",
        "run this input yourself, and start from the line of yours that the error names",
    ),
    "unclean-exit": Lesson(
        "the program answers, but does not end cleanly",
        "at the end of the input, exit with status 0",
    ),
    "build-error": Lesson(
        "the program does not compile",
        "mend the first error and compile again, since later ones often follow from it; "
        "and check that every file of yours is handed in",
    ),
    "hidden-case": Lesson(
        "a case fails whose input is not shown",
        "such cases are ordinary random inputs; look for what you assume about sizes or values",
    ),
    "failed-helper": Lesson(
        "a question fails, and so does a function that it calls",
        "mend the function that is called first; its mistake hides this question's own",
    ),
    "cpu-limit": Lesson(
        "a run computes for too long",
        "look for a loop whose condition never changes, such as one that misses the end of input",
    ),
    "wall-limit": Lesson(
        "a run waits for too long",
        "look for a sleep, a window, or a wait for something other than standard input",
    ),
    "memory-limit": Lesson(
        "a run takes too much memory",
        "the inputs are small; look for something that grows without end",
    ),
    "output-limit": Lesson(
        "a run prints too much", "look for a print inside a loop that never ends"
    ),
    "process-limit": Lesson(
        "a run starts too many processes",
        "this task needs one; look for a fork or a pool in a loop",
    ),
    "disk-limit": Lesson(
        "a run writes too much to files", "this task needs no file; look for a log that never stops"
    ),
}

BAD_INDEX = "an index is out of range; print it, and the shape of what it indexes"
_SIGNS = {
    r"Missing parentheses in call to 'print'|name '(xrange|raw_input)'": (
        "this is Python 2; write print(...), range and input, as Python 3 does"
    ),
    r"SyntaxError|IndentationError|TabError": (
        "the file cannot be read as code; look at the line that is named, and the one before it"
    ),
    r"NameError|ReferenceError|UnboundLocalError": (
        "a name is used before it has a value; is it misspelled, or its import missing?"
    ),
    r"IndexError|IndexOutOfBounds|index out of (range|bounds)|SIGSEGV|stack smashing": BAD_INDEX,
    r"could not be broadcast|shape mismatch|not aligned|must match the size|AxisError": (
        "two shapes do not fit; print the shape of each array on that line"
    ),
    r"OverflowError|ZeroDivisionError|math domain error": (
        "a value on that line is too large, or 0; follow it back to where it was made"
    ),
}
_NOT_A_NUMBER = (
    "nan and inf start at one step and spread: an exp that overflows, a log of 0 or less, "
    "0 / 0 or 0 · inf; print each step to find the first"
)


def fails_unseen(subject: str) -> str:
    """Returns the title for a function that fails only cases which are secret."""
    return f"a case whose input is not shown fails in {subject}" if subject else HIDDEN.message


def next_step(failure: Failure) -> str:
    """Returns the advice that fits a failure for which no mistake was named."""
    if failure.kind == "wrong-answer" and re.search(r"(?i)\b(nan|inf)", failure.got):
        return _NOT_A_NUMBER
    said = failure.message + failure.stderr[-1000:] if failure.kind == "crash" else ""
    hints = (help for sign, help in _SIGNS.items() if re.search(sign, said))
    return next(hints, KINDS[failure.kind].text)


def cause_of(failure: Failure, checks: Iterable[str], id: str = "", title: str = "") -> Cause:
    """Makes a failure the cause for `checks`. Without a mistake's `id`, it goes by its kind."""
    return Cause(
        id or failure.kind,
        title or failure.message,
        failure.input,
        failure,
        tuple(checks),
        help=next_step(failure),
        file=failure.file,
        line=failure.line,
    )
