"""One pass over a tape's inputs."""

import atexit
import json
import logging
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from . import _arrow, _native
from ._errors import UsageError
from ._parquet import Ledger

_exiting = threading.Event()
_log = logging.getLogger("tapeline")
_running: "weakref.WeakSet[Run]" = weakref.WeakSet()


@contextmanager
def _reading() -> Iterator[None]:
    """For each call that fails if the run is closed under it, as all are when Python exits."""
    try:
        yield
    except UsageError:
        if _exiting.is_set():
            raise SystemExit from None  # It ends a daemon thread quietly.
        raise


class Run:
    def __init__(
        self,
        job: _native.Job,
        schema: pa.Schema,
        batch_rows: int,
        batch_age: str,
        *,
        floats: bool,
        may_restart: bool,
    ) -> None:
        self._native = _native.TapeRun(job, floats, batch_rows, batch_age, may_restart)
        self._schema = schema
        self._early: deque[tuple[str, Any]] = deque()
        self.ledger: Ledger | None = None
        _running.add(self)

    def wait_until_listening(self) -> str | None:
        """Returns the sentence that says where."""
        while True:
            self._early.append(event := self._next_event())
            if event[0] != "news" or event[1].startswith("listening on"):
                return event[1] if event[0] == "news" else None

    def batches(self) -> Iterator[pa.RecordBatch | None]:
        """None says that the batches so far are void, and will come again."""
        while self.ledger is None:
            kind, value = self._early.popleft() if self._early else self._next_event()
            if kind == "batch":
                yield _arrow.batch_of(self._schema, value)
            elif kind == "restart":
                yield None
            elif kind == "finished":
                self.ledger = json.loads(value[0]) | {"notes": value[1]}

    def commit(self) -> None:
        with _reading():
            self._native.commit()

    def stop(self) -> None:
        self._native.stop()

    def close(self) -> None:
        self._native.close()

    def _next_event(self) -> tuple[str, Any]:
        with _reading():
            kind, value = self._native.next()
        if kind == "news":
            is_routine = value.startswith(("listening on", "metrics are at")) or "is up." in value
            _log.log(logging.INFO if is_routine else logging.WARNING, value)
        return kind, value


@atexit.register
def _close_all() -> None:
    # A thread of the engine must not outlive the libraries that it calls.
    _exiting.set()
    for run in list(_running):
        run.close()
    _native.end_visits()
