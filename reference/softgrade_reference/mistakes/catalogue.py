"""Lists every `Mistake`, by id, in the order in which a program meets them."""

from softgrade_reference.mistakes import (
    batch,
    calling,
    gradient,
    loss,
    multilabel,
    output,
    shift,
    state,
)

MISTAKES = {
    mistake.id: mistake
    for stage in (shift, loss, gradient, multilabel, state, output, batch, calling)
    for mistake in stage.MISTAKES
}
