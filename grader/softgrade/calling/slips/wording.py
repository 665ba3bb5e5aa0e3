"""Says what kind of slip an edit has mended, without saying what the edit is."""

# Each has words that complete "with one change here, ...", and a question to start from.
SLIPS = {
    "accumulation": (
        "to how the value is stored",
        "can this variable or entry be written more than once? what becomes of its old value?",
    ),
    "in-place": ("to how the value is stored", "does another name hold this same array?"),
    "operator": ("to an operator", "which operation does the task's formula have in this place?"),
    "comparison": (
        "to a comparison",
        "which way should it run, and what should happen when both sides are equal?",
    ),
    "sign": ("to a sign", "make this value a little larger; should the answer go up or down?"),
    "name": (
        "to a variable",
        "say in words what this variable holds; is that what is needed here?",
    ),
    "constant": ("to a number", "where does this number come from, and is it so for every input?"),
    "off-by-one": ("to a bound or a count", "work out its first and its last value by hand"),
    "slice": ("to the end of a slice", "what does this slice hold when that number is 0?"),
    "axis": ("to an axis", "which entries belong together, and along which axis do they lie?"),
    "shape": ("to a result's shape", "print this shape; does it line up with what it meets next?"),
    "transpose": (
        "to which way round an array lies",
        "write the shape beside each factor; which of the sizes have to meet?",
    ),
    "order": ("to an order", "in which order does the task, or the function, have these?"),
    "function": (
        "to which function is called",
        "look up just what this function returns; is that what you meant?",
    ),
    "brackets": ("to what belongs together", "which operation is done first, and which should be?"),
    "surplus": ("which takes something away", "where does the task's formula have this part?"),
    "step": ("which adds a step", "does the task use this value just as it is?"),
    "factor": ("which adds a factor", "hold this against the task's formula, factor by factor"),
    "term": ("which adds a term", "hold this against the task's formula, term by term"),
    "unused": (
        "to what becomes of a result",
        "does this call change its array, or make a new one?",
    ),
    "indentation": ("to the indentation", "how often should this line run, and how often does it?"),
    "return": ("to how the function ends", "what does the caller get when the function ends here?"),
}
# Where no edit is found, a line may still stand out.
SUSPECTS = {
    "empty": "this line makes an empty array, which it does not in the simplest cases that pass",
    "branch": "the simplest cases that fail run this line, which the simplest that pass do not",
}
