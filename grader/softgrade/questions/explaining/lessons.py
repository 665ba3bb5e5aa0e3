"""Lists the mistakes that any question can show, each with a hint and a lesson."""

from collections.abc import Sequence
from typing import NamedTuple

from softgrade.questions.explaining.sizes import Sizes
from softgrade.questions.key.inside.records import NearMiss


class Finding(NamedTuple):
    """A finding is a mistake that explains some wrong answers, with its constant if it has one."""

    id: str  # One of MISTAKES.
    title: str
    constant: float | None = None


class Mistake(NamedTuple):
    """This is what a student is told of one kind of mistake."""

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
    "wrong-order": Mistake(
        "the answer has the right values in the wrong places",
        "follow one entry through your code; does a reshape stand where axes should be moved?",
        "reshape keeps the values in their order and only cuts them up anew, while transpose moves "
        "them. Both can give the shape that is wanted, but only one puts each value in its place.",
    ),
    "wrong-offset": Mistake(
        "the answer is off by a term",
        "which term of the task's formula is just that difference?",
        "Subtract your answer from the right one. If what is left is an input, or is the same "
        "along an axis, then one term is missing or surplus, and the rest of the formula is right.",
    ),
    "not-updated": Mistake(
        "an answer is just one of the inputs",
        "is the new value computed, and is it the one that you return or store?",
        "A new value that is bound to a local name is lost when the function returns. It has to be "
        "returned, or stored in the dict or the object that the task names.",
    ),
    "wrong-axis": Mistake(
        "values are combined along the wrong axes",
        "which entries belong together? look at the axis of each sum, mean, maximum and reshape",
        "A sum or a mean along the wrong axis often broadcasts back without an error. To see which "
        "entries your code ties together, change one of the input and look at which ones move.",
    ),
    "partly-wrong": Mistake(
        "only one part of the answer is wrong",
        "look at the bounds of the loop or the slice that runs along that axis",
        "A loop that stops a step early, or a line that is indented too little, leaves one end of "
        "an axis wrong, or all but one end. range(n) and a[i:j] both leave out their last number.",
    ),
    "slightly-off": Mistake(
        "the answer is nearly right",
        "look for a small constant that the task does not have, or one in another place",
        "An error of a fraction of a percent is too large for rounding, which changes the 7th "
        "digit in float32 and the 16th in float64. It comes from a term that is small, and wrong.",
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
        "answers. Your code may look different, but on these cases it computes the same thing.",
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
    "wrong-text": Mistake(
        "a text, its tokens or a set of them differs",
        "look at the first difference; how do you treat spaces, case and punctuation there?",
        "Text is compared exactly, and one early difference shifts all that follows it. So mend "
        "the first, and look again.",
    ),
    "not-random": Mistake(
        "a random function always gives the same answer",
        "is there a draw at all, and does your code set a fixed seed before it?",
        "A seed that is set inside a function makes every call draw the same numbers: the same "
        "mask at each step, the same order in each epoch. Seed once, outside, or from an argument.",
    ),
    "wrong-chance": Mistake(
        "too many entries are 0, or too few",
        "which entries should be 0, and with what chance? what makes them 0 in your code?",
        "Entries become 0 where a draw is compared, rounded, or left out. rand() < p is true with "
        "the chance p, and a mask that is the wrong way round looks the same only at 0.5.",
    ),
    "wrong-spread": Mistake(
        "random values are too large or too small",
        "look at the factor that scales the draw, and hold it against the task's",
        "Multiplying a draw by c multiplies its standard deviation by c, and its variance by c². "
        "So a task that gives a variance asks for the root of that as the factor.",
    ),
    "shared-draw": Mistake(
        "entries share a draw that each should make alone",
        "print the shape of what you draw; is it broadcast along an axis?",
        "A mask with the shape of one row is broadcast to all rows without an error. Each entry "
        "then has the right chance, but the same ones are dropped throughout the batch.",
    ),
    "separate-draws": Mistake(
        "results that belong together are drawn apart",
        "draw once, keep what you drew, and use it in both places",
        "A backward pass needs the very mask that the forward pass used, and labels need the very "
        "permutation that their rows had. A second draw is as random, and is another one.",
    ),
    "repeated-values": Mistake(
        "values repeat more often than they should",
        "do you draw with replacement, where each item should come once?",
        "randint and choice may pick one item twice and another never. A shuffle takes each once: "
        "use permutation, or choice with replace=False.",
    ),
    "no-repeats": Mistake(
        "values never repeat, and some should",
        "do you draw without replacement, where each pick should be independent?",
        "Independent picks, as randint makes them, may take one item twice. A permutation, or "
        "choice with replace=False, never does, and cannot give more items than there are.",
    ),
    "wrong-distribution": Mistake(
        "a random answer has another distribution",
        "call your function a thousand times, and look at the mean, the spread and a histogram",
        "Any way of drawing is right if it gives the right distribution. rand is uniform from 0 to "
        "1, and randn is normal around 0; the mean and the tails tell them apart.",
    ),
    "mutates-input": Mistake(
        "the function changes the caller's array",
        "which of your lines works in place, and on whose array?",
        "An argument is not a copy. x -= m and x[i] = v write into the caller's array, and "
        "whatever uses it next is wrong. x = x - m makes a new array.",
    ),
    "unimplemented": Mistake(
        "a function is not written yet",
        "take the questions in order, since later functions may call earlier ones",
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
    "function": ("a function were not applied", "a function of {} were left out"),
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
    "base": ("β and 1 - β were mixed up in a power β^t",) * 2,
    "store": ("a new value were not stored", "the new value of {} were not stored"),
    "correction": ("a bias correction, of the form 1 - β^t, were left out",) * 2,
    "complement": ("p and 1 - p were mixed up", "{0} and 1 - {0} were mixed up"),
    "mix-up": ("one value stood for another", "{} stood for {}"),
    "comparison": ("a comparison ran the other way", "a comparison of {} ran the other way"),
    "short-loop": ("a loop stopped one step early", "a loop up to {} stopped one step early"),
    "deviation": (
        "a variance and a standard deviation were mixed up",
        "the variance and the standard deviation of {} were mixed up",
    ),
    "bessel": (
        "n and n - 1 were mixed up in a variance",
        "n and n - 1 were mixed up in the variance of {}",
    ),
}
# Of near misses that behave alike, one of these says the most.
_TELLING = ("correction", "bessel", "deviation", "complement", "overwrite", "root", "store")
# Unless they name an input, these would tell a student nothing.
_VAGUE = ("term", "factor", "step", "function", "sign", "inverse", "mix-up", "store", "transpose")


def as_if(fits: Sequence[NearMiss], sizes: Sizes) -> str:
    """Describes near misses that all behave alike, by the one that is plainest to a student.

    Returns nothing if all that can be said of them is true of nearly any mistake.
    """

    def plainness(near_miss: NearMiss) -> tuple[bool, ...]:
        return near_miss.kind in _TELLING, near_miss.is_counted, near_miss.is_whole

    for near_miss in sorted(fits, key=plainness, reverse=True):
        general, particular = NEAR_MISSES[near_miss.kind]
        names = list(map(sizes.name_of, near_miss.about))
        if near_miss.is_whole and all(names) and len(names) == max(particular.count("{}"), 1):
            return f"as if {particular.format(*names)}"
        if near_miss.kind not in _VAGUE:
            return f"as if {general}"
    return ""


def for_the_staff(near_miss: NearMiss) -> str:
    """Describes a near miss to one who knows the config, and has the solution's line beside it."""
    general, particular = NEAR_MISSES[near_miss.kind]
    is_named = near_miss.is_whole and len(near_miss.about) == max(particular.count("{}"), 1)
    names = (f"`{name}`" for name in near_miss.about)
    return f"as if {particular.format(*names) if is_named else general}"
