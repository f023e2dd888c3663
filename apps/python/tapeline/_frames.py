"""The tables of pyarrow, Polars and pandas, and Parquet files, as pyarrow tables and back."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeAlias, cast

import pyarrow as pa

from ._errors import TableError
from ._parquet import StrPath, read_parquet


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


TableLike: TypeAlias = ArrowStream | StrPath | Mapping[str, Any]
Converter: TypeAlias = Callable[[pa.Table], Any]


def _is_from(library: str, value: object, *classes: str) -> bool:
    # Whoever holds one of a library's tables has imported it.
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, one) for one in classes))


def _from_polars(frame: Any) -> pa.Table:
    import polars as pl

    columns = []
    for series in frame.get_columns():
        if series.dtype in (pl.Object, pl.Int128):
            raise ValueError(f"column '{series.name}' is {series.dtype}, which Arrow does not have")
        # Views spare a copy of each string, but pyarrow can do little with those in other types.
        is_text = series.dtype in (pl.String, pl.Binary)
        level = pl.CompatLevel.newest() if is_text else pl.CompatLevel.oldest()
        columns.append(series.to_frame().to_arrow(compat_level=level))
    return pa.Table.from_arrays(
        [one[0] for one in columns], schema=pa.schema(one.field(0) for one in columns)
    )


def _from_pandas(frame: Any) -> pa.Table:
    # An index that only numbers the rows is no part of the data.
    is_numbering = frame.index.names == [None] and (frame.index.dtype.kind in "iu" or frame.empty)
    table = pa.Table.from_pandas(frame, preserve_index=not is_numbering)
    return _with_nanoseconds(table, [column for _, column in frame.items()])


def _with_nanoseconds(table: pa.Table, sources: Iterable[Any]) -> pa.Table:
    """pyarrow takes pandas' times, where they are objects, for Python's, which have none."""
    for index, (field, values) in enumerate(zip(table.schema, sources, strict=False)):
        if pa.types.is_timestamp(field.type):
            kind, part = pa.timestamp("ns", field.type.tz), "nanosecond"
        elif pa.types.is_duration(field.type):
            kind, part = pa.duration("ns"), "nanoseconds"
        else:
            continue
        are_objects = (
            isinstance(values, list | tuple) or str(getattr(values, "dtype", "")) == "object"
        )
        if are_objects and any(getattr(value, part, 0) > 0 for value in values):
            column = pa.array(values, kind, from_pandas=True)
            table = table.set_column(index, field.with_type(kind), column)
    return table


def to_arrow(value: object, name: str) -> pa.Table:
    """`name` is what an error calls it."""
    if isinstance(value, str | os.PathLike):
        return read_parquet(value)
    try:
        if _is_from("polars", value, "DataFrame"):
            return _from_polars(value)
        if _is_from("pandas", value, "DataFrame"):
            return _from_pandas(value)
        if hasattr(value, "to_arrow") and type(value).__module__.startswith("tapeline."):
            return value.to_arrow()
        if isinstance(value, pa.Table):
            return value
        if isinstance(value, Mapping):
            return _with_nanoseconds(pa.table(value), value.values())
        if is_stream(value):
            return pa.table(value)
    except (pa.ArrowException, ValueError) as error:
        raise TableError(
            f"{name} does not fit Arrow's columns: {'; '.join(map(str, error.args))}. Give each "
            "column a name of its own, one type that Arrow has, and a value for every row."
        ) from error
    raise no_table(value, name)


def is_stream(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__")


def _is_frame(value: object) -> bool:
    return _is_from("polars", value, "DataFrame") or _is_from("pandas", value, "DataFrame")


def is_read_once(value: object) -> bool:
    is_whole = _is_frame(value) or isinstance(value, pa.Table | pa.RecordBatch)
    return is_stream(value) and not is_whole


def batches_of(stream: Any, name: str, rows: int) -> Iterator[pa.RecordBatch]:
    """Of up to `rows` each, so that what is made of one is small whatever the table's size."""
    if _is_frame(stream):
        by_place = stream.iloc if _is_from("pandas", stream, "DataFrame") else stream
        for first in range(0, len(stream), rows):
            yield from to_arrow(by_place[first : first + rows], name).to_batches()
        return
    for batch in pa.RecordBatchReader.from_stream(stream):
        for first in range(0, len(batch), rows):
            yield batch.slice(first, rows)


def no_table(value: object, name: str) -> TypeError:
    remedy = (
        "Call its collect() first."
        if _is_from("polars", value, "LazyFrame")
        else "Give a pyarrow, Polars or pandas table, or the path of a Parquet file."
    )
    return TypeError(f"{name} is a {type(value).__name__}. {remedy}")


def to_polars(table: pa.Table) -> Any:
    import polars as pl

    return pl.from_arrow(table, rechunk=False)


def converter_like(value: object) -> Converter:
    """Makes tables of the library that `value` is from, or else leaves them to pyarrow."""
    if _is_from("polars", value, "DataFrame"):
        return to_polars
    if _is_from("pandas", value, "DataFrame"):
        # pyarrow restores every other dtype by itself.
        decimals = {
            kind: dtype
            for dtype in cast("Any", value).dtypes
            if (kind := getattr(dtype, "pyarrow_dtype", None)) and pa.types.is_decimal(kind)
        }
        # A null would otherwise turn a column of integers into floats, and round them.
        return lambda table: table.to_pandas(integer_object_nulls=True, types_mapper=decimals.get)
    return lambda table: table
