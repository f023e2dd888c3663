"""Parquet files and in-memory tables as inputs of a merge.

Each is copied, a batch at a time, to a temporary CSV file that has no name. The engine reads that
as it does any table, so the same rules find the columns, check the values and sort the rows.
"""

import os
import re
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from . import _frames, _native
from ._errors import InputError, UsageError
from ._options import as_bytes
from ._parquet import StrPath, parquet_batches

Source: TypeAlias = StrPath | _frames.ArrowStream | tuple[_frames.ArrowStream, str]
"""A pair is a table and its options, such as "venue=XNYS,time=sip_time"."""

_OPTION = r",(?=[a-z_-]+=)"
_PARQUET_ENDINGS = (".parquet", ".parq", ".pq")
_BATCH_ROWS = 16_384


def _is_flat(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_flat(kind.value_type)
    return not pa.types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType)


def _as_text(column: pa.Array) -> pa.Array:
    """Arrow spells a decimal or a time in full, and a float by the fewest digits that tell it."""
    if pa.types.is_dictionary(column.type):
        return _as_text(column.dictionary).take(column.indices)
    if pa.types.is_timestamp(column.type) and column.type.tz == "UTC":
        # This is many times quicker than Arrow's own way with a zone.
        naive = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(naive, "Z", "")
    return column.cast(pa.string())


class _Copy:
    """One table's temporary file, which is empty until it is filled."""

    def __init__(self, name: str, table: Any, options: str, folder: StrPath | None) -> None:
        self._name = name
        self._table = table
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._path = f"/proc/self/fd/{self._file.fileno()}"
        self._filling = threading.Lock()
        self._is_full = self._is_spent = False
        if ",name=" not in options:
            options += ",name=" + re.sub(_OPTION, ";", name)
        self.argument = f"{self._path},separator=comma,header=1{options}"

    def named_in(self, message: str) -> str:
        return message.replace(f"{self._path}:", f"{self._name}:")

    def fill(self) -> None:
        with self._filling:
            if self._is_spent:
                raise UsageError(
                    f"{self._name} is a stream, and a pass that failed has read some of it. "
                    "Give a new one."
                )
            if not self._is_full:
                self._is_spent = _frames.is_read_once(self._table)
                self._write()
                self._table, self._is_full, self._is_spent = None, True, False

    def _write(self) -> None:
        with pa.output_stream(self._path, compression="zstd") as out:
            for number, batch in enumerate(self._batches()):
                options = pa.csv.WriteOptions(include_header=number == 0)
                pa.csv.write_csv(self._spelled(batch), out, options)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        if isinstance(self._table, Path):
            return parquet_batches(self._table, self._name, _BATCH_ROWS)
        return _frames.batches_of(self._table, self._name, _BATCH_ROWS)

    def _spelled(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        flat = batch.select([n for n, field in enumerate(batch.schema) if _is_flat(field.type)])
        if not flat.columns:
            raise InputError(f"{self._name}: it has no column that is not nested. Unnest it.")
        texts = list(map(self._text_of, flat.column_names, flat.columns))
        return pa.RecordBatch.from_arrays(texts, names=flat.column_names)

    def _text_of(self, name: str, column: pa.Array) -> pa.Array:
        try:
            return _as_text(column)
        except pa.ArrowException as error:
            raise InputError(
                f"{self._name}: the column '{name}' cannot be read: {error}. Cast it, or leave it "
                "out."
            ) from error


def _is_pair(source: object) -> bool:
    return isinstance(source, tuple) and len(source) == 2 and _frames.is_stream(source[0])


def _exists(path: Path) -> bool:
    # Path.exists() would raise for a name that its options make too long.
    return os.access(path, os.F_OK)


def _parquet_files(pattern: str, folder: Path) -> list[str]:
    """The engine finds them, so that a pattern means what it does for any other input."""
    if _exists(folder / pattern):
        return [pattern]
    place = os.fsencode("" if Path.cwd() == folder else folder)
    return [name for name, _ in _native.Job([], as_bytes([pattern]), place).inputs()[0]]


class Sources:
    """The inputs of a tape, as `arguments` for the engine."""

    def __init__(
        self, inputs: Source | Iterable[Source], folder: Path, temp_dir: StrPath | None
    ) -> None:
        is_one = isinstance(inputs, str) or _frames.is_stream(inputs)
        listed: Any = [inputs] if is_one or not isinstance(inputs, Iterable) else inputs
        self._copies: list[_Copy] = []
        arguments: list[StrPath] = []
        for number, source in enumerate(listed, 1):
            if copies := list(self._copies_of(source, number, folder, temp_dir)):
                self._copies += copies
                arguments += [copy.argument for copy in copies]
            else:
                arguments.append(source)
        self.arguments = as_bytes(arguments)

    def inputs_of(self, job: _native.Job) -> tuple[list[tuple[str, int | None]], bool]:
        """The engine checks an input's options before it knows the input's name."""
        try:
            return job.inputs()
        except UsageError as error:
            message = str(error)
        for copy in self._copies:
            message = copy.named_in(message)
        raise UsageError(message)

    def prepare(self) -> None:
        """Comes before each pass."""
        for copy in self._copies:
            copy.fill()

    @staticmethod
    def _copies_of(
        source: Any, number: int, folder: Path, temp_dir: StrPath | None
    ) -> Iterator[_Copy]:
        if isinstance(source, str | bytes | os.PathLike):
            argument = os.fsdecode(source)
            path = argument if _exists(folder / argument) else re.split(_OPTION, argument)[0]
            if path.lower().endswith(_PARQUET_ENDINGS) and "://" not in path:
                for name in _parquet_files(path, folder):
                    yield _Copy(name, folder / name, argument[len(path) :], temp_dir)
            return
        table, options = source if _is_pair(source) else (source, "")
        if not _frames.is_stream(table):
            raise _frames.no_table(table, f"input {number}")
        yield _Copy(f"table {number}", table, options and f",{options}", temp_dir)
