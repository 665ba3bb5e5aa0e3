"""The mistakes that any question can show, each with a hint and a lesson."""

from collections.abc import Sequence
from typing import NamedTuple

from softgrade.questions.key import NearMiss


class Mistake(NamedTuple):
    title: str
    help: str
    lesson: str


MISTAKES = {
    "wrong-shape": Mistake(
        "the answer comes in another shape",
        "print the shape of each step; which axis is wrongly kept, added or summed away?",
        "Shapes have to agree exactly. An extra axis of length 1, or one that is missing, "
        "broadcasts without an error, so the damage shows far from its cause. A gradient has the "
        "shape of what it is the gradient of.",
    ),
    "transposed": Mistake(
        "the answer is transposed",
        "write the shape beside each factor of your product; which order gives the one asked for?",
        "A product and its transpose hold the same numbers, and on a square test they even have "
        "the same shape. Test with every size different, so that only one order fits.",
    ),
    "swapped-results": Mistake(
        "two results are swapped",
        "compare the order of what you return with the order in the task",
        "Results that come as a tuple are told apart by their places alone. Two of one shape "
        "unpack without an error in either order.",
    ),
    "wrong-sign": Mistake(
        "the answer has the wrong sign",
        "make one input a little larger by hand; should the answer go up or down?",
        "A sign is lost in a difference that is taken the wrong way round, or in a minus that "
        "belongs to a later step. A gradient points uphill; the update subtracts it.",
    ),
    "wrong-factor": Mistake(
        "the answer is off by a constant factor",
        "look for a sum where a mean belongs, a mean where a sum does, or the 2 of a square",
        "A factor that is one of the sizes comes from a division that is missing, or is done "
        "twice. Training still works with it, at another learning rate, so the slip survives.",
    ),
    "ignored-argument": Mistake(
        "an argument has no effect",
        "find each place where the task uses it; does your code have a fixed number there?",
        "A test that only uses the default cannot tell an argument from the number typed in its "
        "place. Call your function twice, with that one argument changed, and compare.",
    ),
    "near-miss": Mistake(
        "one step differs from the task's formula",
        "hold your code against the task's formula, term by term, for a step of that kind",
        "A right solution was changed in one place at a time, and one of those changes gives your "
        "answers on every case. Your code may look different, but it computes the same thing.",
    ),
    "special-case": Mistake(
        "the answer is right except in one kind of case",
        "what does your code take for granted that does not hold in this case?",
        "Code that is tested on one shape and one setting often leans on them: on a square image, "
        "on windows that do not overlap, on a slice such as [p:-p] that is empty when p is 0.",
    ),
    "out-of-range": Mistake(
        "the answer is wrong on extreme values only",
        "follow this input through your steps; which one overflows, vanishes or drowns a term?",
        "e^x overflows above 709.78, a sigmoid is exactly 1 above 37, and a small constant that "
        "is harmless beside 1 decides the answer beside 1e-6. Formulas that are equal on paper "
        "differ there. Look for a form that keeps each step in range.",
    ),
    "mutates-input": Mistake(
        "the function changes the caller's array",
        "which of your lines works in place, and on whose array?",
        "An argument is not a copy. x -= m and x[i] = v write into the caller's array, and "
        "whatever uses it next is wrong. x = x - m makes a new array.",
    ),
    "unimplemented": Mistake(
        "a function is not written yet",
        "take the questions in order; each earns its points alone",
        "A starter leaves the mathematics to you, and fails until it is filled in.",
    ),
    "missing-function": Mistake(
        "a function is missing, or has other parameters",
        "compare your def line with the task's, letter for letter",
        "The grader makes the call that is shown, beside your top-level definitions. Extra "
        "parameters are fine if they have defaults.",
    ),
}
# By the kind of change: in general, and where it concerns one input.
NEAR_MISSES = {
    "term": ("a term were left out", "{} were left out"),
    "factor": ("a factor or a divisor were left out", "the factor {} were left out"),
    "step": ("a step were left out", "a step with {} were left out"),
    "function": ("a function were not applied", "a function were not applied to {}"),
    "power": ("a power were left out", "a power of {} were left out"),
    "sign": ("a sign were turned", "the sign of {} were turned"),
    "inverse": ("a product and a quotient were mixed up", "× and ÷ were mixed up for {}"),  # noqa: RUF001
    "mean": ("a sum and a mean were mixed up", "the sum and the mean of {} were mixed up"),
    "minimum": ("a minimum stood for a maximum", "a minimum stood for the maximum of {}"),
    "axis": ("a reduction ran along another axis", "{} were reduced along another axis"),
    "every-axis": ("a reduction ran over every axis", "{} were reduced over every axis"),
    "keepdims": ("a reduction did not keep its axis", "a reduction of {} did not keep its axis"),
    "transpose": ("a transpose were missing or surplus", "{} were transposed the other way"),
    "overwrite": ("a value were overwritten where it should be added to",) * 2,
    "root": ("a term stood on the other side of a root", "{} stood on the other side of a root"),
    "count": ("an exponent were off by one", "the exponent {} were off by one"),
}


def as_if(fits: Sequence[NearMiss]) -> str:
    """Describes what the near misses share, which may be nothing."""
    kinds, inputs = {each.kind for each in fits}, {each.about for each in fits}
    about = inputs.pop() if len(inputs) == 1 else ""
    if len(kinds) > 1:
        is_dropped = kinds <= {"term", "factor", "step", "function", "power"}
        what = "something were left out" if is_dropped else "one step were different"
        return f"as if {what} where `{about}` is used" if about else f"as if {what}" * is_dropped
    general, particular = NEAR_MISSES[kinds.pop()]
    if about and all(each.is_whole for each in fits):
        return f"as if {particular.format(f'`{about}`')}"
    return f"as if {general}" + (f", where `{about}` is used" if about else "")
