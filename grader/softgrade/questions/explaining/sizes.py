"""Names the sizes of a question's cases as a student would: `x.shape[0]`, and not N."""

from collections.abc import Sequence
from functools import lru_cache

from softgrade.calling.inside.values import is_array
from softgrade.questions.key.inside.inputs import flat_inputs
from softgrade.questions.key.inside.records import Case

_MOST_SIZES = 8


class Sizes:
    """These are the lengths of the axes that some cases' arrays have.

    Axes that are of one length in every case are one size, which has the name of the first.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        lengths = [_lengths(case) for case in cases]
        self._cases = cases
        self._names: dict[tuple[int, ...], str] = {}  # By the length in each case.
        for name in lengths[0] if lengths else ():
            if all(name in its_lengths for its_lengths in lengths):
                self._names.setdefault(tuple(its[name] for its in lengths), name)
        self.names = list(self._names.values())[:_MOST_SIZES]

    def of(self, case: Case) -> dict[str, int]:
        """Returns the sizes of one case."""
        lengths = _lengths(case)
        return {name: lengths[name] for name in self.names if name in lengths}

    def name_of(self, word: str) -> str | None:
        """Returns the student's name for an input, or for a letter of the config if it has one."""
        if not any(word in case.sizes for case in self._cases):
            return f"`{word}`"
        return self._names.get(tuple(case.sizes.get(word, -1) for case in self._cases))


@lru_cache(maxsize=4096)
def _lengths(case: Case) -> dict[str, int]:
    return {
        f"`{name}.shape[{axis}]`": length
        for name, data in flat_inputs(case.inputs).items()
        if is_array(data)
        for axis, length in enumerate(data["shape"])
    }
