"""Each kind of failure that has no mistake's name, with the next step."""

import re
from typing import NamedTuple

from softgrade.base.result import Failure


class Advice(NamedTuple):
    title: str
    help: str


KINDS = {
    "wrong-answer": Advice(
        "a value is wrong, and no known mistake explains it",
        "work this input through by hand, print each step of yours, and find the first that "
        "differs",
    ),
    "wrong-count": Advice(
        "an answer has too many values, or too few",
        "a loss is one value, and every other answer has one for each logit, all on one line",
    ),
    "decimal-comma": Advice(
        "numbers are printed with a decimal comma",
        "format numbers without the machine's locale, so that they have a decimal point",
    ),
    "stray-text": Advice(
        "there is text where an answer should be",
        "print nothing but the values; prompts and debugging text belong on standard error",
    ),
    "surplus-lines": Advice(
        "there are more lines than queries",
        "a setter prints nothing, and a query prints all its values on one line",
    ),
    "no-answer": Advice(
        "the program ends without answering",
        "read commands from standard input until it ends, and print a line for each query; "
        "is the loop that does so ever started?",
    ),
    "not-numbers": Advice(
        "a function returns something other than numbers",
        "return a number, a list or an array: not text, a generator, or several results at once",
    ),
    "wrong-shape": Advice(
        "an answer has another shape than is asked for",
        "print the shape of each step; a loss is one number, and the rest is shaped like the "
        "logits",
    ),
    "missing-function": Advice(
        "a function cannot be called as the task asks", "compare your def line with the task's"
    ),
    "changed-input": Advice(
        "a function changes its argument", "work on a copy, or build a new array"
    ),
    "crash": Advice(
        "the code stops with an error",
        "run this input yourself, and start from the line of yours that the error names",
    ),
    "unclean-exit": Advice(
        "the program answers, but does not end cleanly",
        "at the end of the input, exit with status 0",
    ),
    "build-error": Advice(
        "the program does not compile",
        "mend the first error and compile again, since later ones often follow from it; "
        "and check that every file of yours is handed in",
    ),
    "hidden-case": Advice(
        "a case fails whose input is not shown",
        "such cases are ordinary random inputs; look for what you assume about sizes or values, "
        "and try softgrade fuzz",
    ),
    "cpu-limit": Advice(
        "a run computes for too long",
        "look for a loop whose condition never changes, such as one that misses the end of input",
    ),
    "wall-limit": Advice(
        "a run waits for too long",
        "look for a sleep, a window, or a wait for something other than standard input",
    ),
    "memory-limit": Advice(
        "a run takes too much memory",
        "no input has over 1,000 logits; look for something that grows without end",
    ),
    "output-limit": Advice(
        "a run prints too much", "look for a print inside a loop that never ends"
    ),
    "process-limit": Advice(
        "a run starts too many processes",
        "this task needs one; look for a fork or a pool in a loop",
    ),
    "disk-limit": Advice(
        "a run writes too much to files", "this task needs no file; look for a log that never stops"
    ),
}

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
    r"IndexError|IndexOutOfBounds|index out of (range|bounds)|SIGSEGV|stack smashing": (
        "an index or a buffer is out of range; labels count from 0, and there may be 1,000 logits"
    ),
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


def next_step(failure: Failure) -> str:
    if failure.kind == "wrong-answer" and re.search(r"(?i)\b(nan|inf)", failure.got):
        return _NOT_A_NUMBER
    said = failure.message + failure.stderr[-1000:] if failure.kind == "crash" else ""
    own = (help for sign, help in _SIGNS.items() if re.search(sign, said))
    return next(own, KINDS[failure.kind].help)
