"""What a recipe answers to one question."""

import math
from collections.abc import Sequence
from functools import cached_property

from softgrade_reference.mistakes.recipe import Arithmetic, Entry, Recipe, stable_sigmoid
from softgrade_reference.protocol import Command, Question


class Prediction(Arithmetic):
    """`values` is the answer. `erratic` says that only its wrongness can be predicted.

    A program with memory passes the `shift` that it recalls, or the probabilities that it has
    `stored`.
    """

    def __init__(
        self,
        recipe: Recipe,
        question: Question,
        decimals: int,
        shift: float | None = None,
        stored: list[float] | None = None,
    ) -> None:
        super().__init__(recipe.narrow, decimals)
        self.recipe, self.question, self._stored = recipe, question, stored
        self.asked = question  # What the script asked, which memory may have distorted.
        self.logits = recipe.as_read(question.logits)
        self.may_raise = self.logits.count(0) > question.logits.count(0)  # As C++'s stof does.
        self.erratic = False
        # Where a number or an index is out of range, each language has its own reaction.
        self.undefined = math.inf in map(abs, self.logits)
        if recipe.softmax_twice:
            first = Prediction(recipe._replace(softmax_twice=False), question, decimals, shift)
            self.logits, self.erratic = first.probabilities, not 0 < first.total < math.inf
            shift = first.shift if recipe.reuses_shift else None
        self.shift: float = recipe.shift(self.logits) if shift is None else shift
        if recipe.least_exponent is not None:
            self.logits = [max(x, self.shift + recipe.least_exponent) for x in self.logits]
        self.unprinted = [0.0] * question.width if recipe.stub else self._answer()
        self.values = self.unprinted
        if show := recipe.show:
            self.values = [show(x, decimals) if math.isfinite(x) else x for x in self.unprinted]

    @property
    def breaks_down(self) -> bool:
        """Whether some language shows an exception, nan or inf here."""
        unpredictable = self.may_raise or self.erratic or self.undefined
        return unpredictable or not all(map(math.isfinite, self.values))

    @property
    def shifted_logits(self) -> list[float]:
        return [logit - self.shift for logit in self.logits]

    @cached_property
    def exponentials(self) -> list[float]:
        return [self.recipe.weights[0](self, logit, self.shift) for logit in self.logits]

    @cached_property
    def total(self) -> float:
        above, below = self.recipe.weights
        terms = (below(self, logit, self.shift) for logit in self.logits)
        total = self.narrow(sum(self.exponentials if above is below else terms))
        total += self.recipe.padding
        # What follows a total of 0 or inf depends on details that no probe could settle.
        self.erratic |= total == 0 or not math.isfinite(total)
        return total

    @cached_property
    def probabilities(self) -> list[float]:
        return self._stored or [self.divide(weight, self.total) for weight in self.exponentials]

    @cached_property
    def label(self) -> int:
        label = self.question.label + self.recipe.label_step
        self.undefined |= not 0 <= label < len(self.logits)
        return label % len(self.logits)

    def _answer(self) -> list[float]:
        recipe, count = self.recipe, len(self.logits)
        if recipe.takes_loss_too and not math.isfinite(self._loss()):
            return [math.nan] * self.question.width
        match self.question.query:
            case Command.PROBS:
                return self.probabilities
            case Command.SIGMOID:
                return self._sigmoids()
            case Command.LOGPROBS:
                values = [self._log_probability(index) for index in range(count)]
            case Command.LOSS:
                values = [self._loss()]
            case Command.BCE:
                values = [self._bce()]
            case Command.GRAD:
                targets = [index == self.label for index in range(count)]
                values = self._gradient(self.probabilities, targets)
            case _:
                values = self._gradient(self._sigmoids(), self.question.targets)
        scale = recipe.sign / math.log(recipe.log_base) / (count if recipe.averaged else 1)
        return [self.narrow(value * scale) for value in values]

    def _guarded(self, p: float) -> float:
        return self.recipe.log_of(self, p) if self.recipe.log_of else p

    def _guarded_rest(self, p: float) -> float:
        if self.recipe.guards_once:
            return 1 - self.narrow(self._guarded(p))
        return self._guarded(1 - p)

    def _log_probability(self, index: int) -> float:
        recipe, logit = self.recipe, self.logits[index]
        if recipe.log_of or self._stored:
            return self.log(self._guarded(self.probabilities[index]))
        shift = self.shift * recipe.shifts_restored
        if recipe.lesson_form:
            return self.narrow(logit - self.narrow(shift + self.log(self.total)))
        return self.narrow(self.narrow(logit - shift) - self.log(self.total))

    def _loss(self) -> float:
        recipe = self.recipe
        loss = -self._log_probability(self.label)
        others = (index for index in range(len(self.logits)) if index != self.label)
        for index in others:
            if recipe.logs_every_class:
                loss -= 0 * self._log_probability(index)
            if recipe.complement:
                p = self.probabilities[index]
                self.erratic |= 0 < 1 - p < 1e-11  # Mostly rounding error.
                loss -= self.log(1 - p if recipe.complement == "plain" else self._guarded_rest(p))
        return loss

    def _gradient(self, outputs: Sequence[float], targets: Sequence[float]) -> list[float]:
        if not self.recipe.gradient:
            return [p - y for p, y in zip(outputs, targets)]
        p_true = outputs[self.label]
        shared = p_true, self._guarded(p_true), min(outputs)
        return [self.recipe.gradient(self, Entry(p, y, *shared)) for p, y in zip(outputs, targets)]

    def _sigmoids(self) -> list[float]:
        sigmoid = self.recipe.sigmoid
        return [sigmoid(self, logit) for logit in self.logits] if sigmoid else self.probabilities

    def _bce(self) -> float:
        recipe, targets = self.recipe, self.question.targets
        if recipe.softplus:
            return sum(recipe.softplus(self, x, y) for x, y in zip(self.logits, targets))
        if recipe.sigmoid is stable_sigmoid and not recipe.log_of:
            against = (-x if y else x for x, y in zip(self.logits, targets))
            return sum(max(x, 0) + self.log(1 + self.exp(-abs(x))) for x in against)
        total = 0.0
        for s, y in zip(self._sigmoids(), targets):
            no, yes = self._guarded_rest(s), self._guarded(s)
            total -= self.log(yes if y else no)
            if recipe.logs_every_class:
                total -= 0 * self.log(no if y else yes)
        return total
