"""Holds one record for each type of value that is more than an array, a container or a setting.

A record takes a value apart into such plain parts. Those are stored, varied, compared and shown as
any others are, so that nothing else has to know the type.
"""

from __future__ import annotations

import dataclasses
import sys
from typing import Any, Callable, NamedTuple

_FEWEST_ORDERED = 5  # Fewer rows may be in order by chance.


class Construction(NamedTuple):
    """A construction says how a call makes an argument from plain parts."""

    expression: str  # With each part's name in braces.
    parts: dict[str, Any]
    setup: tuple[str, ...] = ()  # The imports and the definitions that it needs.
    maker: Any = None  # A class of the course's, which stands for `{maker}`.


class ValueType(NamedTuple):
    """A value type says how values of one kind are passed to a call, and compared as its answer."""

    is_one: Callable[[Any], bool]
    making: Callable[[Any], Construction]
    as_answer: Callable[[Any], Any] | None = None  # Without it, an answer needs no taking apart.


def _is_from(module: str, *names: str) -> Callable[[Any], bool]:
    """Tests for a library's classes, and imports nothing."""
    return lambda value: any(
        isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names
    )


def _has_dtype(*kinds: str) -> Callable[[Any], bool]:
    is_array = _is_from("numpy", "ndarray")
    return lambda value: is_array(value) and value.dtype.kind in kinds


def _column(series: Any) -> Any:
    values = series.to_numpy()
    return values if values.dtype.kind in "fiub" else [*map(_label, series.tolist())]


def _label(value: Any) -> Any:
    return value if isinstance(value, (str, int, float, type(None))) else str(value)


def _is_numbered(table: Any) -> bool:
    return bool(table.index.tolist() == list(range(len(table))))


def _making_of_a_table(table: Any) -> Construction:
    if table.ndim == 1:
        start, parts = f"pd.Series({{values}}, name={table.name!r}", {"values": _column(table)}
    else:
        start, parts = "pd.DataFrame({columns}", {"columns": {c: _column(table[c]) for c in table}}
    if _is_numbered(table):
        return Construction(f"{start})", parts, ("import pandas as pd",))
    parts["index"] = [*map(_label, table.index.tolist())]
    return Construction(f"{start}, index={{index}})", parts, ("import pandas as pd",))


def _table_by_its_labels(table: Any) -> Any:
    """Puts the rows in the order of their labels. Their own order counts if values decide it."""
    if table.ndim == 1 and _is_numbered(table):
        return _column(table)
    columns = {"values": table} if table.ndim == 1 else dict(table.items())
    labels = [str(label) for label in table.index.tolist()]
    order = sorted(range(len(labels)), key=labels.__getitem__)
    answer = {"index": [labels[place] for place in order]}
    if table.ndim > 1:
        answer["columns"] = sorted(map(str, columns))
    answer.update(
        {
            f"column {name}" if table.ndim > 1 else name: _column(column.iloc[order])
            for name, column in columns.items()
        }
    )
    is_ranked = any(
        column.dtype.kind in "fi"
        and column.nunique() == len(column) >= _FEWEST_ORDERED
        and (column.is_monotonic_increasing or column.is_monotonic_decreasing)
        for column in columns.values()
    )
    return (
        {**answer, "order": labels}
        if is_ranked and not table.index.is_monotonic_increasing
        else answer
    )


def _is_a_record(value: Any) -> bool:
    is_named = isinstance(value, tuple) and hasattr(value, "_fields")
    return is_named or (dataclasses.is_dataclass(value) and not isinstance(value, type))


def _fields_of(record: Any) -> dict[str, Any]:
    if isinstance(record, tuple):
        return dict(zip(getattr(record, "_fields"), record))  # noqa: B009
    return {f.name: getattr(record, f.name) for f in dataclasses.fields(record) if f.init}


def _making_of_a_record(record: Any) -> Construction:
    parts = _fields_of(record)
    return Construction(
        f"{{maker}}({', '.join(f'{{{name}}}' for name in parts)})", parts, (), type(record)
    )


def _complex_parts(values: Any) -> Any:
    """Returns the real values alone if the rest is rounding error, as after an inverse FFT."""
    if abs(values.imag).max(initial=0) <= 1e-6 * abs(values.real).max(initial=0):
        return values.real
    return sys.modules["numpy"].stack([values.real, values.imag], -1)


VALUE_TYPES = [
    ValueType(_is_from("pandas", "DataFrame", "Series"), _making_of_a_table, _table_by_its_labels),
    ValueType(
        _is_a_record,
        _making_of_a_record,
        lambda record: tuple(record) if isinstance(record, tuple) else _fields_of(record),
    ),
    ValueType(
        _is_from("scipy.sparse", "spmatrix", "sparray"),
        lambda matrix: Construction(
            f"scipy.sparse.{type(matrix).__name__}({{dense}})",
            {"dense": matrix[:500].toarray() if matrix.format == "csr" else matrix.toarray()},
            ("import scipy.sparse",),
        ),
        lambda matrix: matrix.toarray(),
    ),
    ValueType(
        _has_dtype("c"),
        lambda z: Construction(
            "{real} + 1j * {imag}", {"real": z.real.copy(), "imag": z.imag.copy()}
        ),
        _complex_parts,
    ),
    ValueType(
        _has_dtype("U", "S", "O"),
        lambda texts: Construction("np.array({items})", {"items": texts[:500].tolist()}),
        lambda texts: texts.tolist(),
    ),
    ValueType(
        _is_from("numpy.random", "Generator"),
        lambda _: Construction("np.random.default_rng(0)", {}),
    ),
    ValueType(
        _is_from("numpy.random", "RandomState"),
        lambda _: Construction("np.random.RandomState(0)", {}),
    ),
]
_PLAIN = {float, int, bool, str, list, tuple, dict, type(None)}


def type_of(value: Any) -> ValueType | None:
    """Returns the record of a value's type, or None for a plain value."""
    if type(value) in _PLAIN or (type(value).__name__ == "ndarray" and value.dtype.kind in "fiub"):
        return None
    return next((kind for kind in VALUE_TYPES if kind.is_one(value)), None)
