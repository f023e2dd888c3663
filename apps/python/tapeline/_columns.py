"""Brings the columns of several tables to one layout, and to one that the engine can reorder."""

import json
from collections.abc import Sequence

import pyarrow as pa

from . import _arrow, _native
from ._errors import TableError


def with_types(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Casts the columns that differ from the schema's only in layout, or that are all null."""
    for index, field in enumerate(table.schema):
        if (wanted := schema.get_field_index(field.name)) < 0:
            continue
        kind = schema.field(wanted).type
        if pa.types.is_null(field.type):
            column = pa.nulls(len(table), kind)
        elif field.type != kind and _arrow.name_of(field.type) == _arrow.name_of(kind):
            column = table[index].cast(kind)
        else:
            continue
        table = table.set_column(index, field.with_type(kind), column)
    return table


def _common_field(field: pa.Field, tables: Sequence[pa.Table]) -> pa.Field:
    places = [(table, table.schema.get_field_index(field.name)) for table in tables]
    fields = [table.field(index) for table, index in places if index >= 0]
    kind = next((one.type for one in fields if not pa.types.is_null(one.type)), field.type)
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        chunks = [chunk for table, index in places if index >= 0 for chunk in table[index].chunks]
        values = sum(len(getattr(chunk, "dictionary", ())) for chunk in chunks)
        if values >= 2 ** (kind.index_type.bit_width - 1):
            kind = pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return field.with_type(kind).with_nullable(any(one.nullable for one in [field, *fields]))


def _check_categories(table: pa.Table) -> None:
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_dictionary(field.type) and field.type.ordered:
            orders = [chunk.dictionary for chunk in column.chunks if chunk.null_count < len(chunk)]
            if not all(order.equals(orders[0]) for order in orders):
                raise TableError(
                    f"column '{field.name}' has ordered categories that differ between tables. "
                    "Give all the same ones, or cast it to strings."
                )


def _metadata_of(schema: pa.Schema) -> dict[bytes, bytes] | None:
    """Less the range that pandas would put on the rows as their index, wherever they had moved."""
    if not (pandas := schema.pandas_metadata):
        return dict(schema.metadata or {}) or None
    pandas["index_columns"] = [one for one in pandas["index_columns"] if isinstance(one, str)]
    return {**schema.metadata, b"pandas": json.dumps(pandas).encode()}


def stacked(tables: Sequence[pa.Table | None]) -> pa.Table:
    """By the engine's rules, but for every type that Arrow has."""
    present = [table for table in tables if table is not None]
    first = present[0].schema if present else pa.schema([])
    schema = pa.schema([_common_field(field, present) for field in first], _metadata_of(first))
    alike = [None if table is None else with_types(table, schema) for table in tables]
    _native.stack([None if table is None else _arrow.bare(table.schema) for table in alike])
    result = pa.concat_tables(
        pa.Table.from_arrays([table[name] for name in schema.names], schema=schema)
        for table in alike
        if table is not None
    )
    _check_categories(result)
    return result


class Reordering:
    """A table as the engine takes it. Categories travel as their codes. Nested columns stay behind,
    and follow a column of row numbers afterwards.
    """

    _ROW = "tapeline\x1frow"

    def __init__(self, table: pa.Table, keys: Sequence[str]) -> None:
        self._table = table
        self._categories: dict[str, pa.Array] = {}
        columns: dict[str, pa.ChunkedArray] = {}
        for field, column in zip(table.schema, table.columns, strict=True):
            if pa.types.is_dictionary(field.type):
                columns |= self._code(field, column, is_key=field.name in keys)
            elif _arrow.layout_of(field.type):
                columns[field.name] = column
            elif field.name not in keys:
                columns[self._ROW] = pa.arange(0, len(table))
            elif pa.types.is_null(field.type):
                columns[field.name] = column.cast(pa.int8())
                columns[self._ROW] = pa.arange(0, len(table))
        for key in keys:
            if key not in columns or not _arrow.layout_of(columns[key].type):
                raise TableError(
                    f"column '{key}' is {_arrow.name_of(table.field(key).type)}, which has no "
                    "order. Use a number, a time, a decimal or text as the key."
                )
        self._plain = pa.table(columns)

    def _code(
        self, field: pa.Field, column: pa.ChunkedArray, *, is_key: bool
    ) -> dict[str, pa.ChunkedArray]:
        chunks = column.unify_dictionaries().chunks
        values = chunks[0].dictionary if chunks else pa.array([], field.type.value_type)
        self._categories[field.name] = values
        codes = pa.chunked_array([chunk.indices for chunk in chunks], field.type.index_type)
        columns = {self._ROW + field.name: codes}
        if is_key:
            columns[field.name] = codes if field.type.ordered else values.take(codes)
        return columns

    def split(self, lengths: Sequence[int]) -> list[_native.Table]:
        """Into consecutive tables with so many rows."""
        batches = self._plain.to_batches()[::-1]
        tables = []
        for length in lengths:
            own, left = [], length
            while left > 0:
                batch = batches.pop()
                if len(batch) > left:
                    batches.append(batch[left:])
                own.append(batch[:left])
                left -= len(batch)
            tables.append(_arrow.to_native(self._plain.schema, own))
        return tables

    def restore(self, reordered: _native.Table) -> pa.Table:
        plain = _arrow.from_native(self._plain.schema, reordered)
        columns = [self._restore(field, plain) for field in self._table.schema]
        return pa.Table.from_arrays(columns, schema=self._table.schema)

    def _restore(self, field: pa.Field, plain: pa.Table) -> pa.ChunkedArray:
        if (values := self._categories.get(field.name)) is not None:
            chunks = [
                pa.DictionaryArray.from_arrays(
                    codes, values, ordered=field.type.ordered, safe=False
                )
                for codes in plain[self._ROW + field.name].chunks
            ]
            return pa.chunked_array(chunks, field.type)
        if _arrow.layout_of(field.type):
            return plain[field.name]
        column, rows = self._table[field.name], plain[self._ROW]
        try:
            return column.take(rows)
        except pa.ArrowNotImplementedError:
            pieces = [piece for row in rows.to_pylist() for piece in column.slice(row, 1).chunks]
            return pa.chunked_array(pieces, field.type).combine_chunks()
