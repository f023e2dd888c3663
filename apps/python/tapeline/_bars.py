"""A pass that gives bars, which the engine writes to a Parquet file of its own."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from . import _native
from ._parquet import StrPath
from ._run import Run

COLUMNS = [
    ("time", "time"),
    ("symbol", "text"),
    *((name, "price") for name in ("open", "high", "low", "close")),
    ("volume", "size"),
    ("vwap", "price"),
]


class BarsRun(Run):
    """No bar of files is final until every bust is known, so waiting for the file costs nothing."""

    def __init__(
        self,
        job_to: Callable[[bytes], _native.Job],
        schema: pa.Schema,
        batch_rows: int,
        *,
        floats: bool,
        temp_dir: StrPath | None,
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(dir=temp_dir)
        self._path = Path(self._folder.name).absolute() / "bars.parquet"
        self._batch_rows = batch_rows
        self._unread = self._read()
        job = job_to(os.fsencode(self._path) + (b",floats=true" if floats else b""))
        super().__init__(job, schema, batch_rows, "1s", floats=floats, may_restart=False)

    def batches(self) -> Iterator[pa.RecordBatch | None]:
        while (batch := next(self._unread, None)) is not None:
            yield batch

    def close(self) -> None:
        super().close()
        self._folder.cleanup()

    def _read(self) -> Iterator[pa.RecordBatch]:
        list(super().batches())
        ledger, self.ledger = self.ledger, None  # It says that the pass has ended.
        self.commit()
        for batch in pq.ParquetFile(self._path).iter_batches(self._batch_rows):
            yield batch.cast(self._schema)
        self.ledger = ledger
