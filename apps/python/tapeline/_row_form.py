"""The columns of a ticking table, and new rows brought into them."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import pyarrow as pa

from . import _arrow, _frames, _native
from ._columns import with_types
from ._errors import TableError
from ._frames import Converter, TableLike

NewRows: TypeAlias = TableLike | Sequence[Mapping[str, Any]]

# All text is kept in one layout, so that tables from any libraries stack.
_STORED = {"string": pa.large_string(), "binary": pa.large_binary()}


def _without_categories(schema: pa.Schema) -> pa.Schema:
    fields = [
        pa.field(f.name, f.type.value_type) if pa.types.is_dictionary(f.type) else f for f in schema
    ]
    return pa.schema([field.with_nullable(nullable=True) for field in fields], schema.metadata)


def _as_stored(schema: pa.Schema) -> pa.Schema:
    for field in schema:
        if not _arrow.layout_of(field.type):
            raise TableError(
                f"column '{field.name}' is {_arrow.name_of(field.type)}. A ticking table holds "
                "numbers, times, decimals, booleans and text: cast it, or drop it."
            )
    return pa.schema(f.with_type(_STORED.get(_arrow.name_of(f.type), f.type)) for f in schema)


def _is_column(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _exactly(values: Any, kind: pa.DataType) -> pa.Array:
    """pyarrow alone would drop fractions and nanoseconds, and take a time with no zone for UTC."""
    if not isinstance(values, list | tuple) and str(getattr(values, "dtype", "")) != "object":
        array = pa.array(values)
        if bool(getattr(array.type, "tz", None)) != bool(getattr(kind, "tz", None)):
            raise ValueError(f"they are {array.type}")
        return array.cast(kind)
    array = pa.array(values, kind)
    if pa.types.is_integer(kind) or pa.types.is_temporal(kind):
        for value, stored in zip(values, array, strict=True):
            # pyarrow is strict with integers and with NumPy's times.
            is_checked = isinstance(value, Integral) or type(value).__name__ == "datetime64"
            if stored.is_valid and not is_checked and stored.as_py() != value:
                raise ValueError(f"{value!r} would become {stored}")
    return array


class RowForm:
    def __init__(self, schema: pa.Schema, convert: Converter) -> None:
        self.schema = _without_categories(schema)
        self.stored = _as_stored(self.schema)
        self.convert = convert
        self._types = {field.name: field.type for field in self.stored}
        self._fields = _arrow.fields_of(self.stored)

    def native(self, rows: object) -> _native.Table:
        table = self.table(rows)
        if table.schema == self.stored:
            return _native.Table(self._fields, table.to_batches())
        stored = _as_stored(table.schema)  # The engine will reorder it, or say what differs.
        return _arrow.to_native(stored, table.cast(stored).to_batches())

    def table(self, rows: object) -> pa.Table:
        if isinstance(rows, Mapping) and not any(map(_is_column, rows.values())):
            rows = [rows]
        if isinstance(rows, list | tuple):
            if not all(isinstance(row, Mapping) for row in rows):
                raise TypeError("each row in a list is a dict of its columns.")
            names = dict.fromkeys(name for row in rows for name in row) if rows else self._types
            rows = {name: [row.get(name) for row in rows] for name in names}
        if isinstance(rows, Mapping):
            rows = {name: self._column(name, values) for name, values in rows.items()}
        table = _frames.to_arrow(rows, "the new data")
        if table.schema == self.stored:
            return table
        return with_types(table.cast(_without_categories(table.schema)), self.stored)

    def _column(self, name: str, values: Sequence[Any]) -> pa.Array:
        kind = self._types.get(name)
        try:
            if not _is_column(values):
                raise ValueError("other columns have lists, and it has one value")
            return _exactly(values, kind) if kind else pa.array(values)
        except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
            wanted = "of one type" if kind is None else _arrow.name_of(kind)
            raise TableError(f"the new values of '{name}' are not all {wanted}: {error}.") from None
