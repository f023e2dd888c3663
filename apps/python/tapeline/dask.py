"""Merges many days at once on a Dask cluster, whose workers share the inputs' file system."""

import itertools
import os
import sys
import time
import uuid
from asyncio import CancelledError
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._day import DayResult, DayTask
from ._errors import UsageError, warn, worth_a_warning
from ._options import listed, settings_of
from ._parquet import StrPath

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

    from ._options import MergeOptions

__all__ = ["DayResult", "merge_days"]


Day = TypeVar("Day", str, date)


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


def _results(client: "Client", tasks: list[DayTask]) -> Generator[DayResult, None, None]:
    from distributed import as_completed

    run = uuid.uuid4().hex
    futures = {client.submit(DayTask.run, t, key=f"merge_day-{t.date}-{run}"): t for t in tasks}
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
    The options are those of `read`, and `as_` also names the file, as in nbbo.parquet.
    """
    kept = {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
    _native.Job(settings_of(kept), [], b"")  # A bad option would fail every day.
    records = "bars" if kept.get("bars") else kept.get("as_") or "trades"
    tasks = [
        DayTask(
            date=(day := _iso(key)),
            inputs=[os.fspath(one) for one in listed(inputs)],
            folder=Path.cwd(),
            path=Path(output).absolute() / f"date={day}" / f"{records}.parquet",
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
        elif remarks := result.ledger["losses"] + worth_a_warning(result.ledger["notes"]):
            warn(f"{result.date}: {' '.join(remarks)}")
    return results
