"""Predicts what a recipe answers to a problem about one row."""

import math
from collections.abc import Sequence

from softgrade_reference.floats import FLOAT64
from softgrade_reference.mistakes.recipe import Arithmetic, Recipe, stable_sigmoid
from softgrade_reference.protocol import BCE, GRAD, LOGPROBS, LOSS, PROBS, SIGMOID, Problem
from softgrade_reference.verdict import Rule


class Outlook(Arithmetic):
    """An outlook is what a model expects a program to answer.

    `values` is the answer. `erratic` says that only its wrongness can be predicted.
    """

    values: list[float]

    def __init__(self, recipe: Recipe, problem: Problem, rule: Rule) -> None:
        super().__init__(recipe.reading.narrow if rule.floats is FLOAT64 else rule.floats.round)
        self.recipe, self.rule = recipe, rule
        self.asked = problem  # What the script asked, which memory may have distorted.
        self.erratic = False
        # Where a number or an index is out of range, each language has its own reaction.
        self.undefined = False

    @property
    def breaks_down(self) -> bool:
        """Returns whether some language shows an exception, nan or inf here."""
        unpredictable = self.may_raise or self.erratic or self.undefined
        return unpredictable or not all(map(math.isfinite, self.values))

    def shown(self, values: list[float]) -> list[float]:
        """Returns the values as the modelled program would print them."""
        if not (show := self.recipe.printing.show):
            return values
        return [show(x, self.rule.decimals) if math.isfinite(x) else x for x in values]


class Prediction(Outlook):
    """Works out a recipe's answer to one problem.

    A program with memory passes the `shift` that it recalls, or its `stored` probabilities.
    """

    def __init__(
        self,
        recipe: Recipe,
        problem: Problem,
        rule: Rule,
        shift: float | None = None,
        stored: Sequence[float] | None = None,
    ) -> None:
        super().__init__(recipe, problem, rule)
        self.problem, self._stored = problem, stored
        self._total: float | None = None
        self._probabilities = list(stored or ())
        self.logits, softmax = self._read(), recipe.softmax
        if softmax.twice:
            once = recipe._replace(softmax=softmax._replace(twice=False))
            first = Prediction(once, problem, rule, shift)
            self.logits, self.erratic = first.probabilities, not 0 < first.total < math.inf
            shift = first.shift if softmax.reuses_shift else None
        self.shift: float = softmax.shift(self.logits) if shift is None else shift
        if softmax.least_exponent is not None:
            self.logits = [max(x - self.shift, softmax.least_exponent) for x in self.logits]
            self.shift = 0.0
        self.unprinted = [0.0] * problem.width if recipe.printing.stub else self._answer()
        self.values = self.shown(self.unprinted)

    def _read(self) -> list[float]:
        reading = self.recipe.reading
        logits = reading.of(self.problem.logits)
        self.may_raise = logits.count(0) > self.problem.logits.count(0)  # As C++'s stof does.
        if reading.divisor:
            divisor = reading.divisor(logits)
            logits = [x / (divisor or 1) for x in logits]
            self.undefined = not divisor or max(map(abs, logits)) > 80
        self.undefined |= math.inf in map(abs, logits)
        return logits

    @property
    def exponentials(self) -> list[float]:
        """Returns the numerators of the softmax."""
        weight = self.recipe.softmax.weights[0]
        return [weight(self, logit, self.shift) for logit in self.logits]

    @property
    def total(self) -> float:
        """Returns the denominator of the softmax."""
        if self._total is None:
            softmax = self.recipe.softmax
            terms = [softmax.weights[1](self, logit, self.shift) for logit in self.logits]
            self._total = self.narrow(sum(terms)) + softmax.padding
            # What follows a total of 0 or inf depends on details that no probe could settle.
            is_lost = self._total == 0 or not math.isfinite(self._total)
            self.erratic |= is_lost and not softmax.rescue
        return self._total

    @property
    def probabilities(self) -> list[float]:
        """Returns the probabilities, as the modelled program gets them."""
        if not self._probabilities:
            total = self.total
            self._probabilities = [self.divide(weight, total) for weight in self.exponentials]
            if (rescue := self.recipe.softmax.rescue) and total in (0, math.inf):
                self._probabilities = [rescue(p, len(self.logits)) for p in self._probabilities]
        return self._probabilities

    @property
    def label(self) -> int:
        """Returns the label as the modelled program reads it."""
        label = self.problem.label + self.recipe.reading.label_step
        self.undefined |= not 0 <= label < len(self.logits)
        return label % len(self.logits)

    @property
    def pairs(self) -> list[tuple[float, float]]:
        """Returns each output with its target."""
        if self.problem.query in (LOSS, GRAD):
            label = self.label
            return [(p, float(index == label)) for index, p in enumerate(self.probabilities)]
        return list(zip(self._sigmoids(), self.problem.targets))

    def guarded(self, p: float) -> float:
        """Returns a probability as the guard on the logarithm leaves it."""
        guard = self.recipe.logarithm.guard
        return guard(self, p) if guard else p

    def guarded_rest(self, p: float) -> float:
        """Returns 1 - p as the guard on the logarithm leaves it."""
        if self.recipe.logarithm.guards_once:
            return 1 - self.narrow(self.guarded(p))
        return self.guarded(1 - p)

    def log_probability(self, index: int) -> float:
        """Returns the logarithm of one class's probability, as the modelled program gets it."""
        logarithm, logit = self.recipe.logarithm, self.logits[index]
        if logarithm.guard or self._stored or self.recipe.softmax.has_no_logarithm:
            p = self.guarded(self.probabilities[index])
            return self.log(p) if p or logarithm.of_zero is None else logarithm.of_zero
        shift = self.shift * logarithm.shifts_restored
        if logarithm.lesson_form:
            return self.narrow(logit - self.narrow(shift + self.log(self.total)))
        return self.narrow(self.narrow(logit - shift) - self.log(self.total))

    def _answer(self) -> list[float]:
        recipe, query, count = self.recipe, self.problem.query, len(self.logits)
        if recipe.failing.takes_loss_too and not math.isfinite(self._loss()):
            return [math.nan] * self.problem.width
        if query is PROBS:
            return self.probabilities
        if query is SIGMOID:
            return self._sigmoids()
        if recipe.answer.formula:
            values = recipe.answer.formula(self)
        elif query is LOGPROBS:
            values = [self.log_probability(index) for index in range(count)]
        elif query in (LOSS, BCE):
            values = [self._loss() if query is LOSS else self._bce()]
        else:
            values = [p - y for p, y in self.pairs]
        scale = recipe.answer.sign / math.log(recipe.logarithm.base)
        return [self.narrow(v * scale / (count if recipe.answer.averaged else 1)) for v in values]

    def _loss(self) -> float:
        answer, label = self.recipe.answer, self.label
        loss = -self.log_probability(label)
        for index in range(len(self.logits) if answer.logs_every_class or answer.complement else 0):
            if answer.logs_every_class and index != label:
                loss -= 0 * self.log_probability(index)
            if answer.complement and (index != label or answer.logs_every_class):
                p = self.probabilities[index]
                rest = 1 - p if answer.complement == "plain" else self.guarded_rest(p)
                # It is then mostly rounding error.
                self.erratic |= index != label and 0 < 1 - p < 1e5 * self.rule.floats.roundoff
                loss -= (index != label) * self.log(rest)
        return loss

    def _sigmoids(self) -> list[float]:
        sigmoid = self.recipe.softmax.sigmoid
        return [sigmoid(self, logit) for logit in self.logits] if sigmoid else self.probabilities

    def _bce(self) -> float:
        recipe = self.recipe
        if recipe.softmax.sigmoid is stable_sigmoid and not recipe.logarithm.guard:
            against = (-x if y else x for x, y in zip(self.logits, self.problem.targets))
            return sum(max(x, 0) + self.log(1 + self.exp(-abs(x))) for x in against)
        total = 0.0
        for s, y in self.pairs:
            no, yes = self.guarded_rest(s), self.guarded(s)
            total -= self.log(yes if y else no)
            if recipe.answer.logs_every_class:
                total -= 0 * self.log(no if y else yes)
        return total
