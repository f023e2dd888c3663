"""Batches of trades as a Parquet file."""

import json
from collections.abc import Mapping
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

_ROW_GROUP = 1 << 19
_ASCENDING = ("ts_event", "ts_recv", "trade_id", "seq")


class TradeWriter:
    def __init__(self, file: BinaryIO, schema: pa.Schema) -> None:
        self._file = file
        self._schema = schema
        self._unwritten: list[pa.RecordBatch] = []
        self._rows = 0
        self._writer = self._new_writer()

    def write(self, batch: pa.RecordBatch) -> None:
        self._unwritten.append(batch)
        self._rows += len(batch)
        # A quiet feed gives batches of a few trades, each of which costs kilobytes to keep.
        if len(self._unwritten) >= 1024:
            self._unwritten = [pa.concat_batches(self._unwritten)]
        if self._rows >= _ROW_GROUP:
            self._flush()

    def start_again(self) -> None:
        self.close()
        self._file.seek(0)
        self._file.truncate()
        self._unwritten, self._rows = [], 0
        self._writer = self._new_writer()

    def finish(self, notes: Mapping[str, object]) -> None:
        self._flush()
        self._writer.add_key_value_metadata({key: json.dumps(notes[key]) for key in notes})

    def close(self) -> None:
        self._writer.close()

    def _new_writer(self) -> pq.ParquetWriter:
        return pq.ParquetWriter(
            self._file,
            self._schema,
            compression="zstd",
            use_dictionary=[name for name in self._schema.names if name not in _ASCENDING],
            column_encoding={
                n: "DELTA_BINARY_PACKED" for n in self._schema.names if n in _ASCENDING
            },
        )

    def _flush(self) -> None:
        if self._unwritten:
            self._writer.write_table(pa.Table.from_batches(self._unwritten))
        self._unwritten, self._rows = [], 0
