"""Mistakes in printing, and in the process around the mathematics."""

import math
from collections.abc import Callable

from softgrade_reference.mistakes.recipe import (
    Printing,
    Process,
)
from softgrade_reference.mistakes.variant import EVERY_QUERY, Mistake, Variant


def _rounds(does: str, to_whole: Callable[[float], int]) -> Variant:
    def show(x: float, decimals: int) -> float:
        return to_whole(x * 10.0**decimals) / 10.0**decimals if abs(x) < 2**53 else x

    return Variant(does, Printing(show=show), EVERY_QUERY)


def _prints_fewer(missing: int) -> Variant:
    choices = Printing(show=lambda x, decimals: round(x, decimals - missing))
    return Variant(f"prints too few decimals ({missing} missing)", choices, EVERY_QUERY)


def _prints_significant(digits: int) -> Variant:
    choices = Printing(show=lambda x, decimals: float(f"{x:.{digits}g}"))
    return Variant(f"prints {digits} significant digits", choices, EVERY_QUERY)


TRUNCATED_OUTPUT = Mistake(
    "truncated-output",
    _rounds("cuts the decimals off", math.trunc),
    _rounds("always rounds down", math.floor),
    *map(_prints_fewer, (1, 2, 3)),
    *map(_prints_significant, (4, 5, 6)),
    title="digits are lost in printing",
    why="each value has to be rounded to the nearest, at the required number of decimals or more",
    nudge="the arithmetic may be fine; look at how a number is turned into text",
    lesson="Cutting digits off is wrong half of the time: 0.06289 should print as 0.0629. And "
    "significant digits are not decimals: a default format with six of them prints a loss of "
    "1234.5678 as 1234.57. Printing more decimals than required is always accepted.",
)

EXTRA_OUTPUT = Mistake(
    "extra-output",
    Variant("prints more than the answers", Process(prompt="> "), EVERY_QUERY),
    title="standard output has text that is not an answer",
    why="setters print nothing and a query prints one line; a prompt counts as output",
    nudge="remove prompts, and send debugging text to standard error, which is not graded",
    lesson="Your output is read by a program, which takes the first line for the first answer. "
    "In Python, the argument of input() goes to standard output too. Standard error is yours to "
    "use: it is shown beside a failure and never judged.",
)

END_OF_INPUT = Mistake(
    "end-of-input",
    Variant("does not stop cleanly when the input ends", Process(exit_status=1), EVERY_QUERY),
    title="the program answers, but does not end cleanly",
    why="there is no command to quit: at the end of the input, exit with status 0",
    nudge="what does your read return, or raise, when no line is left?",
    lesson="At a keyboard the input never ends, so an endless loop seems to work. From a file or "
    "a pipe it does end: input() raises EOFError, readLine returns null, and scanf returns EOF "
    "and leaves the last command in its buffer. Try it by piping a script into your program.",
)

UNIMPLEMENTED = Mistake(
    "unimplemented",
    Variant("still has a placeholder", Process(placeholder=True), EVERY_QUERY),
    Variant("answers 0 to everything", Printing(stub=True), EVERY_QUERY),
    title="a function is not written yet",
    why="a starter leaves the mathematics to you, and fails until it is filled in",
    nudge="take the functions in order, from softmax on; each earns its points alone",
    lesson="The starter reads the commands and prints the answers, and leaves the mathematics to "
    "you. Write the plain formula first, run the checks, and let them show where it breaks.",
)

MISTAKES = [TRUNCATED_OUTPUT, EXTRA_OUTPUT, END_OF_INPUT, UNIMPLEMENTED]
