"""Tables that change, and stacks that follow them. Any thread may use them."""

import operator
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import pyarrow as pa

from . import _arrow, _frames, _native
from ._columns import stacked
from ._errors import TableError
from ._frames import TableLike
from ._row_form import NewRows, RowForm

RowKey: TypeAlias = int | tuple[int, ...]
"""A row's number in its TickingTable. In a stack, a tuple that has its source's number first."""


# Tables that are stacked together share listeners, and any two may come to be.
_changing = threading.RLock()


class KeyedRows:
    """Some rows of a ticking table, in its order."""

    def __init__(self, rows: _native.KeyedRows, form: RowForm) -> None:
        self._rows = rows
        self._form = form

    @cached_property
    def _arrow(self) -> pa.Table:
        return _arrow.from_native(self._form.stored, self._rows.values).cast(self._form.schema)

    @cached_property
    def keys(self) -> list[RowKey]:
        return [key[0] if len(key) == 1 else tuple(key) for key in self._rows.keys()]  # noqa: SIM118

    @cached_property
    def table(self) -> Any:
        return self._form.convert(self._arrow)

    def __len__(self) -> int:
        return self._rows.values.rows()

    def __repr__(self) -> str:
        return f"<KeyedRows: {len(self)} rows>"


@dataclass(frozen=True)
class TableUpdate:
    """Changed rows have their new values, and removed ones their last."""

    added: KeyedRows
    changed: KeyedRows
    removed: KeyedRows


class Subscription:
    """A listener is called until this is closed, whether or not it is kept."""

    _open: set["Subscription"] = set()  # noqa: RUF012

    def __init__(self, native: _native.Subscription) -> None:
        self._native = native
        self._open.add(self)

    def close(self) -> None:
        self._open.discard(self)
        self._native.close()

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class TickingView:
    """A table that changes, as its readers see it. No row's key ever changes."""

    def __init__(self, native: _native.TickingView, form: RowForm) -> None:
        self._view = native
        self._form = form

    @property
    def schema(self) -> pa.Schema:
        return self._form.schema

    def keyed_rows(self) -> KeyedRows:
        """The rows of this moment, with their keys."""
        return self._keyed(self._view.snapshot())

    def snapshot(self) -> Any:
        """The rows of this moment, in the library of the table that it was made from."""
        return self.keyed_rows().table

    def keys(self) -> Sequence[RowKey]:
        return self.keyed_rows().keys

    def listen(
        self, listener: Callable[[TableUpdate], object], *, initial: bool = False
    ) -> Subscription:
        """Calls `listener` after each change. If it raises, the change stands, the other listeners
        are still told, and then the call that made the change raises.

        With `initial`, it is first told of the present rows as added, and so misses no change.
        """
        with _changing:
            present = self.keyed_rows() if initial else None
            native = self._view.listen(lambda *rows: listener(TableUpdate(*map(self._keyed, rows))))
            if present:
                none = self._keyed(_native.TickingTable(self._form.native([])).snapshot())
                listener(TableUpdate(present, none, none))
            return Subscription(native)

    def __len__(self) -> int:
        return self._view.rows()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.keyed_rows()._arrow.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} rows of {', '.join(self.schema.names)}>"

    def _keyed(self, rows: _native.KeyedRows) -> KeyedRows:
        return KeyedRows(rows, self._form)


def _numbers(keys: int | Iterable[int]) -> list[int]:
    numbers = [operator.index(key) for key in (keys if isinstance(keys, Iterable) else [keys])]
    if any(not 0 <= number < 2**64 for number in numbers):
        raise TableError("rows are numbered from 0, as add() and keys() give them.")
    return numbers


class TickingTable(TickingView):
    """A table whose rows are added, changed and removed. It starts as a table or as a schema.

    New rows are a table, a dict of columns, a dict that is one row, or a list of those.
    """

    def __init__(self, start: TableLike | pa.Schema) -> None:
        if isinstance(start, pa.Schema):
            table = pa.Table.from_batches([], start)
        else:
            table = _frames.to_arrow(start, "the table")
        form = RowForm(table.schema, _frames.converter_like(start))
        self._table = _native.TickingTable(form.native(table))
        super().__init__(self._table, form)

    def add(self, rows: NewRows) -> range:
        """Puts rows after all others, and returns their keys."""
        table = self._form.native(rows)
        with _changing:
            first = self._table.add(table)
        return range(first, first + table.rows())

    def change(self, keys: int | Iterable[int], rows: NewRows) -> None:
        """Gives each of those rows new values."""
        with _changing:
            self._table.change(_numbers(keys), self._form.native(rows))

    def remove(self, keys: int | Iterable[int]) -> None:
        with _changing:
            self._table.remove(_numbers(keys))

    def keys(self) -> list[int]:
        return cast("list[int]", super().keys())


class PartitionedTable(TickingView):
    """A growing list of static or ticking tables, seen as their stack.

    It starts as a list of tables, or as a schema.
    """

    def __init__(self, start: Iterable[TableLike] | pa.Schema) -> None:
        if hasattr(start, "__arrow_c_stream__") or isinstance(start, str | Mapping):
            raise TypeError(
                "a partitioned table starts as a list of tables: PartitionedTable([a])."
            )
        tables = [] if isinstance(start, pa.Schema) else list(start)
        if not tables and not isinstance(start, pa.Schema):
            raise TableError("an empty partitioned table needs its columns. Give a pyarrow.Schema.")
        like = tables[0] if tables else start
        if not isinstance(like, TickingView):
            like = TickingTable(like)
            tables[:1] = [like] if tables else []
        self._partitions = _native.PartitionedTable(like._form.native([]))
        self._constituents: list[TickingView] = []
        super().__init__(self._partitions, like._form)
        for table in tables:
            self.add(table)

    @property
    def constituents(self) -> tuple[TickingView, ...]:
        return tuple(self._constituents)

    def add(self, constituent: TableLike) -> None:
        """Puts a table after all others, and reports its rows as added."""
        if not isinstance(constituent, TickingView):
            constituent = TickingTable(self._form.table(constituent))
        with _changing:
            self._constituents.append(constituent)
            try:
                self._partitions.add(constituent._view)
            finally:
                del self._constituents[self._partitions.count() :]

    def stack(self) -> TickingView:
        """Its constituents one under another, also those that are added later."""
        return TickingView(self._view, self._form)


def stack_ticking(tables: Sequence[Any]) -> TickingView:
    sources = [t if t is None or isinstance(t, TickingView) else TickingTable(t) for t in tables]
    stacked([None if source is None else source.schema.empty_table() for source in sources])
    return PartitionedTable([source for source in sources if source is not None]).stack()
