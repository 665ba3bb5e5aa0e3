"""States the verdict rule: right means within half a printed unit, plus the allowance, of the
truth.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from softgrade_reference.allowance import allowance
from softgrade_reference.floats import FLOAT64, FloatType
from softgrade_reference.protocol import DEFAULT_DECIMALS, LOSSES, Problem
from softgrade_reference.solution import solve

MARGIN = 0.01  # In units of the last decimal.


_solved = lru_cache(maxsize=1024)(solve)  # A class is asked the same problems again and again.


class Rule(NamedTuple):
    """Decides whether an answer is close enough to the truth."""

    decimals: int = DEFAULT_DECIMALS
    precise: bool = False
    floats: FloatType = FLOAT64

    @property
    def unit(self) -> float:
        """Returns the value of the last printed decimal."""
        return 10.0**-self.decimals

    def allowance(self, problem: Problem) -> list[float]:
        """Returns the rounding error that a sound method may make in each value."""
        return allowance(problem, precise=self.precise, u=self.floats.roundoff)

    def wrong_places(self, problem: Problem, printed: Sequence[float]) -> list[int]:
        """Returns the places of the `printed` values that are wrong."""
        # The float64 solution is within a quarter of the allowance of the truth. So it gives
        # mpmath's verdict on all but the closest calls, and spares most runs the slow import.
        half, batch = self.unit / 2, problem.batch
        if batch and batch.reduction == "sum" and (problem.query in LOSSES or batch.linear):
            half *= len(batch.rows)  # Or errors that are too small in each row would add up.
        misses = [abs(a - b) for a, b in zip(printed, _solved(problem), strict=True)]
        doubtful = [place for place, miss in enumerate(misses) if not miss <= half]
        if not doubtful:
            return []
        allowed = self.allowance(problem)

        def is_right(place: int) -> bool:
            if misses[place] <= half + allowed[place] / 2:
                return True
            if not misses[place] <= half + 2 * allowed[place]:  # Phrased so that nan is wrong.
                return False
            from softgrade_reference.exact import errors

            return errors(problem, printed)[place] <= half + allowed[place]

        return [place for place in doubtful if not is_right(place)]

    def is_well_conditioned(self, problem: Problem) -> bool:
        """Returns whether all sound methods agree on the answer to far below its last decimal."""
        coarseness = self.floats.roundoff / FLOAT64.roundoff  # float32 cannot reach the margin.
        least = max(MARGIN * self.unit, 1e-12 * coarseness)
        bounds = zip(solve(problem), self.allowance(problem))
        return all(bound <= max(least, 1e-13 * coarseness * abs(value)) for value, bound in bounds)

    def is_clear_of_ties(self, problem: Problem) -> bool:
        """Returns whether an error too small to matter cannot change how the answer rounds."""
        fractions = (math.fmod(abs(value), self.unit) / self.unit for value in _solved(problem))
        return all(abs(fraction - 0.5) > MARGIN for fraction in fractions)
