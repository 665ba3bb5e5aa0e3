"""Every `Mistake` that the stage modules define, by id, in the order a program meets them."""

from softgrade_reference.mistakes import gradient, loss, multilabel, output, shift, state
from softgrade_reference.mistakes.variant import Mistake

MISTAKES = {
    value.id: value
    for stage in (shift, loss, gradient, multilabel, state, output)
    for value in vars(stage).values()
    if isinstance(value, Mistake)
}
