"""Writes the expression that makes one array, so that it keeps what held in every example."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .seen import Seen

_MOST_CLASSES = 5  # For labels that no size bounds.


class Leaf:
    """A leaf is one array or setting among a question's inputs, as every example had it."""

    def __init__(self, path: str, examples: Sequence[Seen], axes: tuple[str, ...] = ()) -> None:
        self.path, self.examples, self.first = path, examples, examples[0]
        self.is_array = self.first.kind == "array"
        axes = self.first.axes or axes
        self.axes = axes if self.is_array and len(axes) == len(self.first.shape) else ()
        # Zeros and ones are only how weights start out, so they say nothing of the task.
        varied = [seen for seen in examples if "constant" not in seen.traits]
        self.traits = (
            frozenset.intersection(*(seen.traits for seen in varied)) if varied else {"positive"}
        )
        dtypes = {seen.dtype for seen in examples}
        self.dtype = dtypes.pop() if len(dtypes) == 1 else "float"
        self.is_whole = "int" in self.dtype or all("int" in seen.dtype for seen in examples)
        self.low = min(seen.low for seen in examples)
        self.high = max(seen.high for seen in examples)

    @property
    def values(self) -> list[Any]:
        """Returns a setting's value in each example, and in those that did not get that far."""
        values = [*(example.value for example in self.examples), *self.first.written]
        has_floats = any(type(value) is float for value in values)  # Then `0` stands for `0.0`.
        return [float(value) if has_floats and type(value) is int else value for value in values]

    @property
    def is_labels(self) -> bool:
        """Returns whether its values are places along some axis, if there is an axis for them."""
        is_other = self.traits & {"binary", "range"} or self.dtype == "uint8"
        return self.is_array and self.is_whole and self.low >= 0 and not is_other

    @property
    def is_real(self) -> bool:
        """Returns whether any real values will do, as long as they have the right sign."""
        special = {"binary", "signs", "rows sum to 1", "columns sum to 1", "symmetric"}
        return self.is_array and "float" in self.dtype and not self.traits & special

    @property
    def class_axis(self) -> int | None:
        """Returns the axis that counts classes, of which there have to be two."""
        sums = self.traits & {"rows sum to 1", "columns sum to 1"}
        return (len(self.first.shape) - 1 if "rows sum to 1" in sums else 0) if sums else None

    def expression(self, sizes: Sequence[str], bound: str = "") -> str:
        """Returns an input with these sizes. `bound` is the number of classes, for labels."""
        text = self._values(list(sizes), bound)
        is_integers = "labels(" in text or "integers(" in text or "arange" in text
        if is_integers and "float" in self.dtype:
            text = f"({text}).astype(float)" if text.startswith("2 *") else f"{text}.astype(float)"
        elif self.is_whole and self.dtype not in ("int64", "float", *["int32"] * is_integers):
            text = f"{text}.astype({self.dtype!r})"
        elif self.is_whole and not is_integers:
            text = f"{text}.astype(int)"
        return f"{text}.tolist()" if self.first.library == "list" else text

    def _values(self, sizes: list[str], bound: str) -> str:
        shape, traits = ", ".join(sizes), self.traits
        count = shape if len(sizes) == 1 else f"({shape})"
        for trait, operator in (("lower", ">"), ("upper", "==")):
            if trait in traits:
                triangle = f"(np.tri({shape}) {operator} 0)"
                return triangle + ".astype(float)" * ("float" in self.dtype)
        if self.dtype == "bool":
            return f"mask({shape})"
        if (axis := self.class_axis) is not None:
            maker = "one_hot" if "binary" in traits else "probabilities"
            return (
                f"{maker}({shape})"
                if axis == len(sizes) - 1
                else f"{maker}({', '.join(sizes[::-1])}).T"
            )
        if traits & {"binary", "signs"}:
            return f"labels({count}, 2)" if "binary" in traits else f"2 * labels({count}, 2) - 1"
        if self.is_whole and "range" in traits:
            longest = [size for size in sizes if size != "1"]
            values = f"np.arange({' * '.join(f'({s})' if longest[1:] else s for s in longest)})"
            return values if len(sizes) == 1 else f"{values}.reshape({shape})"
        if self.is_labels and (bound or len(sizes) == 1):
            return f"labels({count}, {bound or min(max(int(self.high) + 1, 2), _MOST_CLASSES)})"
        if self.is_whole:
            low, high = int(self.low), max(int(self.high), int(self.low) + 2)
            return f"integers({low}, {high}, {shape})"
        if "symmetric" in traits:
            size = sizes[0]
            covariance = f"np.cov(array({size}, {size} + 4)).reshape({shape})"
            return (
                covariance
                if "definite" in traits or "positive" not in traits
                else f"abs({covariance})"
            )
        maker = (
            "fractions"
            if "fractions" in traits
            else "positive"
            if "positive" in traits
            else "array"
        )
        return f"{maker}({shape})"
