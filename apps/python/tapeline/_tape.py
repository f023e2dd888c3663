"""A merge of feeds, as a stream of Arrow batches."""

import json
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from . import _arrow, _bars, _frames, _native
from ._errors import LossError, UsageError, warn, worth_a_warning
from ._interrupts import ctrl_c_calls, passing_on_ctrl_c
from ._options import Duration, settings_of, spelled
from ._parquet import LEDGER_KEY, Ledger, StrPath, replacing
from ._run import Run
from ._sources import Source, Sources

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from typing_extensions import Unpack

    from ._options import MergeOptions


def schema_of(
    columns: list[tuple[str, str]], *, floats: bool, source_column: str | None
) -> pa.Schema:
    price, size = (pa.float64() if floats else pa.decimal128(19, places) for places in (9, 6))
    types = {"time": pa.timestamp("ns", "UTC"), "text": pa.string(), "count": pa.uint64()}
    types |= {"price": price, "size": size}
    columns = columns + ([(source_column, "text")] if source_column else [])
    return pa.schema([(name, types[kind]) for name, kind in columns])


def _refuse_losses(ledger: Ledger) -> None:
    if losses := " ".join(ledger["losses"]):
        hint = "" if "allow_loss" in losses else " To accept that, pass allow_loss=True."
        raise LossError(losses + hint)


class Tape:
    """Trades, quotes, levels, the NBBO or bars in timestamp order. `read` makes one.

    Each pass over files merges them again. A pipe or a live feed is read once, and a loop that
    leaves it early can go on where it left.
    """

    def __init__(
        self,
        inputs: Source | Iterable[Source],
        options: Mapping[str, Any],
        *,
        floats: bool = False,
        allow_loss: bool = False,
        batch_rows: int = 65_536,
        batch_age: Duration = "50ms",
        folder: Path | None = None,
    ) -> None:
        self._folder = folder or Path.cwd()
        self._sources = Sources(inputs, self._folder, options.get("temp_dir"))
        if not self._sources.arguments:
            raise UsageError("there is no input. Name a file, a pattern or a URL.")
        if not 1 <= batch_rows < 2**31:
            raise UsageError(f"batch_rows is {batch_rows}. Give 1 to 2**31 - 1.")
        self._settings = settings_of(options)
        job = self._job()
        self._gives_bars = options.get("bars") is not None
        self._temp_dir = options.get("temp_dir")
        columns = _bars.COLUMNS if self._gives_bars else job.columns()
        self._schema = schema_of(columns, floats=floats, source_column=options.get("source_column"))
        self._allow_loss = allow_loss
        self._floats = floats
        self._batching = batch_rows, spelled("batch_age", batch_age)
        self._sizes, self._is_live = self._sources.inputs_of(job)
        if self._gives_bars and self._is_live:
            raise UsageError(
                "bars= is for files and pipes. For a live feed, run `tapeline merge --bars`."
            )
        self._can_repeat = all(size is not None for _, size in self._sizes)
        self._only_run: Run | None = None
        self._runs: weakref.WeakSet[Run] = weakref.WeakSet()
        self._is_partly_read = False
        self.ledger: Ledger | None = None
        """Of the last pass that reached the end."""
        self.listening: str | None = None
        """For live inputs: where, and how long a trade can wait."""

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with self._pass(is_whole=False) as run:
            for batch in run.batches():
                self._is_partly_read = not self._can_repeat
                yield batch
        self._report()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.stream_of(self._schema, passing_on_ctrl_c(self._stream()))

    def to_arrow(self) -> pa.Table:
        batches: list[pa.RecordBatch] = []
        with self._pass(is_whole=True) as run:
            for batch in run.batches():
                if batch is None:
                    batches.clear()
                else:
                    batches.append(batch)
        self._report()
        return pa.Table.from_batches(batches, self._schema)

    def to_polars(self) -> "pl.DataFrame":
        return _frames.to_polars(self.to_arrow())

    def to_pandas(self) -> "pd.DataFrame":
        """Decimals stay in Arrow, and ids are UInt64, which a null does not turn into floats."""
        import pandas as pd

        table = self.to_arrow()
        exact = {
            kind: pd.ArrowDtype(kind) for kind in table.schema.types if pa.types.is_decimal(kind)
        }
        return table.to_pandas(types_mapper=(exact | {pa.uint64(): pd.UInt64Dtype()}).get)

    def to_parquet(self, path: StrPath) -> Ledger:
        """Writes the tape in bounded memory, with the ledger in the footer, and returns the ledger.

        The file is whole even if LossError follows. Ctrl-C ends a live tape and keeps its file.
        """
        draining = ctrl_c_calls(self.stop) if self._is_live else nullcontext()
        with draining:
            ledger = self._write(path, {}, keeps_lossy=True)
        self._report()
        return ledger

    def stop(self) -> None:
        """Ends a live tape after the trades that it has received. Any thread may call it."""
        for run in list(self._runs):
            run.stop()

    def close(self) -> None:
        """Ends every pass at once, and discards what is unread."""
        for run in list(self._runs):
            run.close()

    def __enter__(self) -> "Tape":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Tape of {', '.join(name for name, _ in self._sizes)}>"

    def _job(self, output: bytes | None = None) -> _native.Job:
        # Names stay as they were typed, unless they would now mean other files.
        folder = "" if Path.cwd() == self._folder else self._folder
        settings = self._settings + ([("output", output)] if output else [])
        return _native.Job(settings, self._sources.arguments, os.fsencode(folder))

    def _start(self, *, may_restart: bool) -> Run:
        self._sources.prepare()
        (rows, age), floats = self._batching, self._floats
        run = (
            _bars.BarsRun(self._job, self._schema, rows, floats=floats, temp_dir=self._temp_dir)
            if self._gives_bars
            else Run(self._job(), self._schema, rows, age, floats=floats, may_restart=may_restart)
        )
        self._runs.add(run)
        self._only_run = None if self._can_repeat else run
        return run

    def _require_unread(self) -> None:
        if self._is_partly_read:
            raise UsageError(
                "a pipe or a live feed is read only once, and some of this one has been. Go on "
                "with a loop over it, or call tapeline.read() again."
            )

    @contextmanager
    def _pass(self, *, is_whole: bool) -> Iterator[Run]:
        """`is_whole`: the block gives out no trade until it has them all."""
        if is_whole:
            self._require_unread()
        if self._only_run is None:
            run = self._start(may_restart=is_whole and self._can_repeat)
        elif (run := self._only_run).ledger is not None:
            raise UsageError("a pipe or a live feed is read only once. Call tapeline.read() again.")
        try:
            yield run
            run.commit()
            self.ledger = run.ledger
        finally:
            if self._can_repeat or is_whole or run.ledger is not None:
                run.close()

    def _stream(self) -> Iterator[pa.RecordBatch]:
        self._require_unread()
        try:
            yield from self
        except KeyboardInterrupt:
            # The reader discards what it has, so the rest must not pass for the whole.
            self.close()
            raise

    def _report(self) -> None:
        assert self.ledger is not None
        notes = worth_a_warning(self.ledger["notes"])
        for remark in notes + (self.ledger["losses"] if self._allow_loss else []):
            warn(remark)
        if not self._allow_loss:
            _refuse_losses(self.ledger)

    def _write(self, path: StrPath, notes: Mapping[str, object], *, keeps_lossy: bool) -> Ledger:
        columns = _arrow.to_native(self._schema, [])
        with self._pass(is_whole=True) as run, replacing(path) as file:
            encoder = _native.ParquetEncoder(columns)
            for batch in run.batches():
                if batch is None:
                    encoder = _native.ParquetEncoder(columns)
                    file.seek(0)
                    file.truncate()
                else:
                    file.write(encoder.add(_arrow.to_native(self._schema, [batch])))
            assert run.ledger is not None
            if not keeps_lossy:
                _refuse_losses(run.ledger)
            footer = {LEDGER_KEY: run.ledger, **notes}
            file.write(encoder.finish({key: json.dumps(footer[key]) for key in footer}))
        return run.ledger


def read(
    inputs: Source | Iterable[Source],
    *,
    floats: bool = False,
    allow_loss: bool = False,
    batch_rows: int = 65_536,
    batch_age: Duration = "50ms",
    **options: "Unpack[MergeOptions]",
) -> Tape:
    """Merges captures, exchange files, tapes, text tables or live feeds, as `tapeline merge` does.

    An input is what the command takes, such as "psx.pcap,venue=XPSX", or a Parquet file, or a
    pyarrow, Polars or pandas table. In a list, a table may be paired with its options, as in
    (frame, "venue=XNYS"). The keywords are the command's flags, with `as_`, `start` and `end` for
    --as, --from and --to. Live inputs are listening when this returns.

    floats: prices and sizes as the nearest floats, and not as exact decimals.
    allow_loss: if the tape lacks something, warn at its end, and do not raise LossError.
    batch_rows, batch_age: a batch is given when it is this long, or its first trade this old.
    """
    tape = Tape(
        inputs,
        options,
        floats=floats,
        allow_loss=allow_loss,
        batch_rows=batch_rows,
        batch_age=batch_age,
    )
    if tape._is_live:
        tape.listening = tape._start(may_restart=False).wait_until_listening()
    return tape
