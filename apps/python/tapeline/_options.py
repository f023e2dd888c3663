"""The keyword arguments of `read`, which are the flags of `tapeline merge`."""

import os
from collections.abc import Iterable, Mapping, Set
from datetime import date, time, timedelta
from typing import Literal, TypeAlias, TypedDict

from ._errors import UsageError
from ._parquet import StrPath

Duration: TypeAlias = str | timedelta
Time: TypeAlias = str | int | date | time


class MergeOptions(TypedDict, total=False):
    as_: Literal["trades", "quotes", "levels", "nbbo"] | None
    with_quote: bool
    bars: Duration | None
    prices: Literal["eligible", "all"] | None
    top: Literal["best", "round-lot"] | None
    lots: StrPath | None
    symbols: str | Iterable[str] | None
    start: Time | None
    end: Time | None
    tz: str | None
    where: str | None
    key: Literal["ts_event", "ts_recv"] | None
    ties: Literal["port", "arrival"] | None
    group_by: str | Iterable[str] | None
    reorder: Duration | None
    late: Literal["pass", "reject", "fail"] | None
    max_hold: Duration | None
    late_target: float | str | None
    max_ahead: Duration | None
    buffer: int | None
    groups: int | None
    gap_wait: Duration | None
    native_symbols: bool
    keep_duplicates: bool
    sort: bool
    memory: str | int | None
    temp_dir: StrPath | None
    source_column: str | None
    rejects: StrPath | None
    cpus: str | Iterable[int] | None
    idle: Literal["spin", "backoff", "sleep"] | None
    duration: Duration | None
    name: str | None
    metrics: str | None


class ReadOptions(MergeOptions, total=False):
    floats: bool
    allow_loss: bool


_OPTIONS = {name: name.replace("_", "-") for name in MergeOptions.__annotations__}
_OPTIONS |= {"as_": "as", "start": "from", "end": "to"}
SWITCHES = ("native_symbols", "keep_duplicates", "sort", "with_quote")


def spelled(name: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        # pandas' Timedelta has nanoseconds too.
        return f"{value // timedelta(microseconds=1) * 1000 + getattr(value, 'nanoseconds', 0)}ns"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        items = [str(item) for item in (sorted(value) if isinstance(value, Set) else value)]
        if not items or any("," in item for item in items):
            raise UsageError(f"{name}: give at least one, and none with a comma in it.")
        return ",".join(items)
    return str(value)


def settings_of(options: Mapping[str, object]) -> list[tuple[str, bytes]]:
    """Each option that is set, by the engine's name for it, with its value as text."""
    settings = []
    for name, value in options.items():
        if name not in _OPTIONS:
            raise TypeError(f"there is no option '{name}'. The options are {', '.join(_OPTIONS)}.")
        if name in SWITCHES:
            settings += [(_OPTIONS[name], b"true")] if value else []
        elif value is not None:
            if not (text := spelled(name, value)):
                raise UsageError(f"{name} is empty. Give a value, or leave it out.")
            settings.append((_OPTIONS[name], as_bytes([text])[0]))
    return settings


def listed(inputs: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)


def as_bytes(arguments: Iterable[StrPath]) -> list[bytes]:
    encoded = [os.fsencode(argument) for argument in arguments]
    if any(b"\0" in argument for argument in encoded):
        raise UsageError("an input or an option holds a null character. Remove it.")
    return encoded
