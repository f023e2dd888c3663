"""Whole tables in, one table out.

Each function takes pyarrow, Polars or pandas tables, or paths of Parquet files, as a list or as
separate arguments. The result is of the first table's library, and pyarrow's for a path. With
`output`, it is also written to that Parquet file.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, TypeVar, overload

import pyarrow as pa

from . import _arrow, _frames, _native
from ._columns import Reordering, stacked
from ._errors import KeyOrderError, TableError
from ._frames import ArrowStream
from ._parquet import StrPath, write_parquet
from ._tape import Tape
from ._ticking import TickingView, stack_ticking

Frame = TypeVar("Frame", bound=ArrowStream)
Stored: TypeAlias = Tape | StrPath


def _listed(arguments: Sequence[Any]) -> list[Any]:
    if len(arguments) == 1 and not hasattr(arguments[0], "__arrow_c_stream__"):
        only = arguments[0]
        if isinstance(only, list | tuple | Iterator | type({}.values())):
            return list(only)
    return list(arguments)


def _static(tables: Sequence[object], operation: str) -> list[pa.Table | None]:
    for number, table in enumerate(tables, 1):
        if isinstance(table, TickingView):
            raise TableError(
                f"table {number} is ticking, and the result of {operation} would not be. "
                "Pass its snapshot() to sort."
            )
    return [
        None if table is None else _frames.to_arrow(table, f"table {number}")
        for number, table in enumerate(tables, 1)
    ]


def _deliver(result: pa.Table, inputs: Sequence[object], output: StrPath | None) -> Any:
    if output is not None:
        write_parquet(result, output)
    return _frames.converter_like(next(one for one in inputs if one is not None))(result)


@overload
def stack(first: TickingView, /, *tables: object) -> TickingView: ...
@overload
def stack(first: object, second: TickingView, /, *tables: object) -> TickingView: ...
@overload
def stack(tables: Sequence[TickingView | None], /) -> TickingView: ...
@overload
def stack(
    *tables: Stored | Sequence[Stored | None] | None, output: StrPath | None = None
) -> pa.Table: ...
@overload
def stack(
    *tables: Frame | Sequence[Frame | None] | None, output: StrPath | None = None
) -> Frame: ...
@overload
def stack(*tables: object, output: StrPath | None = None) -> Any: ...
def stack(*tables: object, output: StrPath | None = None) -> Any:
    """Puts tables one under another, skipping None.

    Names and types must match, in any column order. If any table is ticking, so is the result.
    """
    inputs = _listed(tables)
    if any(isinstance(table, TickingView) for table in inputs):
        if output is not None:
            raise TableError("a ticking table has no end to write. Stack its snapshot() instead.")
        return stack_ticking(inputs)
    return _deliver(stacked(_static(inputs, "stack")), inputs, output)


@overload
def merge_sorted(
    key: str, *tables: Stored | Sequence[Stored], output: StrPath | None = None
) -> pa.Table: ...
@overload
def merge_sorted(
    key: str, *tables: Frame | Sequence[Frame], output: StrPath | None = None
) -> Frame: ...
@overload
def merge_sorted(key: str, *tables: object, output: StrPath | None = None) -> Any: ...
def merge_sorted(key: str, *tables: object, output: StrPath | None = None) -> Any:
    """Interleaves tables that each ascend by the column `key`. Ties go to the earlier table.

    Raises KeyOrderError, which names the row, if a table is unsorted or has a null key.
    """
    if not isinstance(key, str):
        raise TypeError("the key comes first, and is one name: merge_sorted('time', a, b).")
    inputs = _listed(tables)
    arrows = _static(inputs, "merge_sorted")
    present = [table for table in arrows if table is not None]
    if not present or len(present) < len(arrows):
        _native.merge_sorted(key, [None if t is None else _arrow.bare(t.schema) for t in arrows])
    whole = stacked(arrows)
    _native.merge_sorted(key, [_arrow.bare(whole.schema)])
    plain = Reordering(whole, [key])
    try:
        merged = _native.merge_sorted(key, plain.split([len(table) for table in present]))
    except KeyOrderError as error:
        near = present[error.table][key][max(error.row - 1, 0) : error.row + 1]
        message = f"{error} The keys there: {', '.join(map(str, near))}."
        raise KeyOrderError(message, error.table, error.row) from None
    return _deliver(plain.restore(merged), inputs, output)


@overload
def sort(
    key: str | Sequence[str],
    *tables: Stored | Sequence[Stored | None] | None,
    descending: bool | Sequence[bool] = False,
    output: StrPath | None = None,
) -> pa.Table: ...
@overload
def sort(
    key: str | Sequence[str],
    *tables: Frame | Sequence[Frame | None] | None,
    descending: bool | Sequence[bool] = False,
    output: StrPath | None = None,
) -> Frame: ...
@overload
def sort(
    key: str | Sequence[str],
    *tables: object,
    descending: bool | Sequence[bool] = False,
    output: StrPath | None = None,
) -> Any: ...
def sort(
    key: str | Sequence[str],
    *tables: object,
    descending: bool | Sequence[bool] = False,
    output: StrPath | None = None,
) -> Any:
    """Stacks tables and sorts them by one column or several. Ties keep their order.

    Nulls come last in either direction, and NaN is above every number.
    """
    names = list(key) if isinstance(key, list | tuple) else [key]
    if not all(isinstance(name, str) for name in names):
        raise TypeError("the key comes first, and is a name or a list of them: sort('time', a).")
    ways = list(descending) if isinstance(descending, Sequence) else [descending] * len(names)
    if len(ways) != len(names):
        raise TableError(f"descending has {len(ways)} values for {len(names)} keys. Give one each.")
    keys = [(str(name), bool(way)) for name, way in zip(names, ways, strict=True)]
    inputs = _listed(tables)
    whole = stacked(_static(inputs, "sort"))
    _native.sort(keys, _arrow.bare(whole.schema))
    plain = Reordering(whole, [name for name, _ in keys])
    return _deliver(plain.restore(_native.sort(keys, *plain.split([len(whole)]))), inputs, output)
