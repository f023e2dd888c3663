"""Merges many days at once on a Dask cluster, whose workers share the inputs' file system."""

import itertools
import os
import sys
import time
import uuid
from asyncio import CancelledError
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _native
from ._errors import InputError, TapelineError, UsageError, warn
from ._options import flags_of, listed
from ._parquet import Ledger, StrPath, note_in, read_ledger, remove_unfinished
from ._run import python_words
from ._tape import Tape

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

    from ._options import MergeOptions

__all__ = ["DayResult", "merge_days"]

_RECIPE_KEY = "tapeline.recipe"
_NO_EFFECT_ON_THE_TAPE = ("cpus", "idle", "memory", "temp_dir", "name", "metrics")

Day = TypeVar("Day", str, date)


@dataclass(frozen=True)
class DayResult:
    date: str
    status: Literal["merged", "skipped", "failed"]
    path: Path
    ledger: Ledger | None = None
    error: str | None = None

    def __str__(self) -> str:
        outcome = self.error if self.ledger is None else f"{self.ledger['out']:,} trades"
        return f"{self.date} {self.status}: {outcome}"


@dataclass(frozen=True)
class _Task:
    date: str
    inputs: list[str]
    folder: Path
    path: Path
    options: dict[str, Any]
    floats: bool
    allow_loss: bool

    def run(self) -> DayResult:
        try:
            return self._merge_unless_done()
        except (TapelineError, OSError) as error:
            return DayResult(self.date, "failed", self.path, error=str(error))

    def _merge_unless_done(self) -> DayResult:
        bearing = {k: v for k, v in sorted(self.options.items()) if k not in _NO_EFFECT_ON_THE_TAPE}
        asked = {
            "inputs": self.inputs,
            "flags": [os.fsdecode(flag) for flag in flags_of(bearing)],
            "floats": self.floats,
        }
        earlier = self._earlier_recipe()
        try:
            tape = Tape(self.inputs, self.options, floats=self.floats, folder=self.folder)
        except (InputError, UsageError):
            # The captures of a finished day may since have been archived.
            if earlier.get("asked") == asked:
                return self._skipped()
            raise
        if not tape._can_repeat:
            raise UsageError("a task may run twice, so it reads files, and no pipe or live feed.")
        recipe = {"asked": asked, "sizes": [size for _, size in tape._sizes]}
        if earlier == recipe:
            return self._skipped()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            ledger = tape._write(self.path, {_RECIPE_KEY: recipe}, keeps_lossy=self.allow_loss)
        finally:
            with suppress(OSError):
                self.path.parent.rmdir()  # If the day failed, and so it is empty.
        remove_unfinished(self.path)
        return DayResult(self.date, "merged", self.path, ledger)

    def _earlier_recipe(self) -> dict[str, Any]:
        try:
            has_losses = read_ledger(self.path)["losses"]
            return {} if has_losses and not self.allow_loss else note_in(self.path, _RECIPE_KEY)
        except InputError:
            return {}

    def _skipped(self) -> DayResult:
        return DayResult(self.date, "skipped", self.path, read_ledger(self.path))


def _iso(day: object) -> str:
    if isinstance(day, date) and not isinstance(day, datetime):
        return day.isoformat()
    with suppress(ValueError):
        if isinstance(day, str) and date.fromisoformat(day).isoformat() == day:
            return day
    raise UsageError(f"{day!r} is not a day. Give a datetime.date, or text such as '2026-03-09'.")


def _options_on(day: str, options: Mapping[str, Any]) -> dict[str, Any]:
    if not options.get("rejects"):
        return dict(options)
    if "{date}" not in (rejects := os.fspath(options["rejects"])):
        raise UsageError("rejects: every day would replace that file. Put {date} in its name.")
    return {**options, "rejects": str(Path(rejects.replace("{date}", day)).absolute())}


def _progress_lines(days: int) -> Callable[[DayResult], None]:
    start, done = time.monotonic(), itertools.count(1)
    return lambda result: print(
        f"tapeline: [{next(done)}/{days}, {time.monotonic() - start:.0f} s] {result}",
        file=sys.stderr,
        flush=True,
    )


def _results(client: "Client", tasks: list[_Task]) -> Generator[DayResult, None, None]:
    from distributed import as_completed

    run = uuid.uuid4().hex
    futures = {client.submit(_Task.run, t, key=f"merge_day-{t.date}-{run}"): t for t in tasks}
    try:
        for future in as_completed(list(futures)):
            task = futures[future]
            try:
                yield future.result()
            except (Exception, CancelledError) as error:
                # Such as a day that has killed every worker that tried it.
                yield DayResult(task.date, "failed", task.path, error=repr(error))
    finally:
        client.cancel(list(futures))


def merge_days(
    client: "Client",
    days: Mapping[Day, StrPath | Iterable[StrPath]],
    output: StrPath,
    *,
    floats: bool = False,
    allow_loss: bool = False,
    progress: bool | Callable[[DayResult], object] = True,
    **options: "Unpack[MergeOptions]",
) -> dict[str, DayResult]:
    """Merges each day into `output`/date=DAY/trades.parquet, with its ledger in the footer.

    A day's file is whole or absent. One that was made from the same inputs and options is skipped.
    A day that fails, or loses something without `allow_loss`, is not written: the rest go on, and
    a warning names it. `progress` prints a line as each day ends, or is called with its result.
    The options are those of `read`.
    """
    kept = {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
    with python_words():
        _native.Job(flags_of(kept), [], b"")  # A bad option would fail every day.
    tasks = [
        _Task(
            date=(day := _iso(key)),
            inputs=[os.fspath(one) for one in listed(inputs)],
            folder=Path.cwd(),
            path=Path(output).absolute() / f"date={day}" / "trades.parquet",
            options=_options_on(day, kept),
            floats=floats,
            allow_loss=allow_loss,
        )
        for key, inputs in days.items()
    ]
    if len({task.date for task in tasks}) < len(tasks):
        raise UsageError("a day is given twice, as a date and as text. Give it once.")
    show = _progress_lines(len(tasks)) if progress is True else progress
    results = {}
    with closing(_results(client, tasks)) as outcomes:
        for result in outcomes:
            results[result.date] = result
            if show:
                show(result)
    results = dict(sorted(results.items()))
    for result in results.values():
        if result.ledger is None:
            warn(str(result))
        elif remarks := result.ledger["losses"] + result.ledger["notes"]:
            warn(f"{result.date}: {' '.join(remarks)}")
    return results
