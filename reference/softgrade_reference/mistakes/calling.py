"""Mistakes in how a function takes its arguments and gives its answer."""

from softgrade_reference.mistakes.recipe import Calling
from softgrade_reference.mistakes.variant import EVERY_QUERY, Mistake, Variant

WRONG_SHAPE = Mistake(
    "wrong-shape",
    Variant("returns its answer transposed", Calling(transposes=True), EVERY_QUERY),
    title="the answer comes in another shape",
    why="probabilities and gradients have the shape of what they belong to, and a loss is a number",
    nudge="compare the shape and the order of what you return with what the task asks for",
    lesson="The caller cannot know how you arranged the values. A transposed or flattened array "
    "often broadcasts without an error, and a swapped pair unpacks without one, so the damage "
    "shows far from its cause. Look for a reshape or a .T that is never undone.",
)

MUTATES_INPUT = Mistake(
    "mutates-input",
    Variant("overwrites its argument", Calling(changes_input=True), EVERY_QUERY),
    title="the function changes the caller's array",
    why="x -= m and x[i] = v write into the array that was passed in",
    nudge="which of your lines works in place, and on whose array?",
    lesson="An argument is not a copy. Your answer is right, but the caller's logits or "
    "probabilities are gone, and whatever uses them next is wrong: a numerical check of the "
    "gradient, for one. x = x - m makes a new array, where x -= m does not.",
)

INTEGER_INPUT = Mistake(
    "integer-input",
    Variant("keeps the integer type of its argument", Calling(keeps_integers=True), EVERY_QUERY),
    title="integer logits are truncated, or raise an error",
    why="an array made by zeros_like or copy, or changed in place, keeps its integer type",
    nudge="which array holds your result, and where does its type come from?",
    lesson="np.array([1, 2, 3]) holds integers, and many tests are written that way. A "
    "probability that is stored in such an array becomes 0, and dividing one in place raises an "
    "error. Let the result have a type of its own.",
)

MISSING_FUNCTION = Mistake(
    "missing-function",
    Variant("has no function of that name", Calling(is_missing=True), EVERY_QUERY),
    title="a function is missing, or has other parameters",
    why="functions are called by the names, and with the arguments, that the task gives",
    nudge="compare your def line with the task's, letter for letter",
    lesson="The grader makes the call that is shown, beside your top-level definitions. A "
    "function that is nested in another, commented out or typed into a Markdown cell is not "
    "there for it. Extra parameters are fine if they have defaults.",
)

MISTAKES = [WRONG_SHAPE, MUTATES_INPUT, INTEGER_INPUT, MISSING_FUNCTION]
