"""Merges trading feeds into one tape in timestamp order, and tables likewise."""

from . import _native, dask
from ._errors import (
    InputError,
    KeyOrderError,
    LossError,
    TableError,
    TapelineError,
    TapelineWarning,
    UsageError,
)
from ._parquet import Ledger, read_ledger
from ._tables import merge_sorted, sort, stack
from ._tape import Tape, read
from ._ticking import (
    KeyedRows,
    PartitionedTable,
    RowKey,
    Subscription,
    TableUpdate,
    TickingTable,
    TickingView,
)

__version__ = _native.version

__all__ = [
    "InputError",
    "KeyOrderError",
    "KeyedRows",
    "Ledger",
    "LossError",
    "PartitionedTable",
    "RowKey",
    "Subscription",
    "TableError",
    "TableUpdate",
    "Tape",
    "TapelineError",
    "TapelineWarning",
    "TickingTable",
    "TickingView",
    "UsageError",
    "dask",
    "merge_sorted",
    "read",
    "read_ledger",
    "sort",
    "stack",
]
