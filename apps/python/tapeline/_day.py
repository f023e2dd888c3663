"""The task that merges one day, unless its file is already there."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ._errors import InputError, TapelineError, UsageError
from ._options import SWITCHES, settings_of
from ._parquet import Ledger, note_in, read_ledger, remove_unfinished
from ._tape import Tape

_RECIPE_KEY = "tapeline.recipe"
_NO_EFFECT_ON_THE_TAPE = ("cpus", "idle", "memory", "temp_dir", "name", "metrics")
_SYMBOL_MAP = re.compile(r",symbol_map=(.+?)(?=,[a-z_-]+=|$)")


def _as_flag(option: str, value: bytes) -> str:
    """A finished day's file keeps its options in this form, which therefore cannot change."""
    is_switch = option.replace("-", "_") in SWITCHES
    return f"--{option}" if is_switch else f"--{option}={os.fsdecode(value)}"


@dataclass(frozen=True)
class DayResult:
    date: str
    status: Literal["merged", "skipped", "failed"]
    path: Path
    ledger: Ledger | None = None
    error: str | None = None

    def __str__(self) -> str:
        outcome = self.error if self.ledger is None else f"{self.ledger['out']:,} {self.path.stem}"
        return f"{self.date} {self.status}: {outcome}"


@dataclass(frozen=True)
class DayTask:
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
            left = " The day's earlier file is left as it was." if self.path.exists() else ""
            return DayResult(self.date, "failed", self.path, error=f"{error}{left}")

    def _merge_unless_done(self) -> DayResult:
        bearing = {k: v for k, v in sorted(self.options.items()) if k not in _NO_EFFECT_ON_THE_TAPE}
        recipe: dict[str, Any] = {
            "inputs": self.inputs,
            "flags": [_as_flag(*setting) for setting in settings_of(bearing)],
            "floats": self.floats,
            "files": self._files(),
        }
        if ledger := self._finished_by(recipe):
            return DayResult(self.date, "skipped", self.path, ledger)
        tape = Tape(self.inputs, self.options, floats=self.floats, folder=self.folder)
        if not tape._can_repeat:
            raise UsageError("a task may run twice, so it reads files, and no pipe or live feed.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            ledger = tape._write(self.path, {_RECIPE_KEY: recipe}, keeps_lossy=self.allow_loss)
        finally:
            with suppress(OSError):
                self.path.parent.rmdir()  # If the day failed, and so it is empty.
        remove_unfinished(self.path)
        return DayResult(self.date, "merged", self.path, ledger)

    def _files(self) -> dict[str, list[int]]:
        """The size and time of each that is there."""
        names = [self.options["lots"]] if self.options.get("lots") else []
        for argument in self.inputs:
            names += _SYMBOL_MAP.findall(argument)
            with suppress(InputError, UsageError):
                names += [name for name, _ in Tape(argument, {}, folder=self.folder)._sizes]
        files = {}
        for path in (self.folder / name for name in names):
            with suppress(OSError):
                status = path.stat()
                name = path.relative_to(self.folder) if self.folder in path.parents else path
                files[str(name)] = [status.st_size, status.st_mtime_ns]
        return files

    def _finished_by(self, recipe: dict[str, Any]) -> Ledger | None:
        try:
            ledger, earlier = read_ledger(self.path), note_in(self.path, _RECIPE_KEY)
        except InputError:
            return None
        is_same = {**earlier, "files": None} == {**recipe, "files": None}
        is_unchanged = all(earlier["files"].get(k) == v for k, v in recipe["files"].items())
        if is_same and is_unchanged and (self.allow_loss or not ledger["losses"]):
            return ledger  # Some of its captures may since have been archived.
        gone = sorted(earlier["files"].keys() - recipe["files"].keys())
        if gone and earlier["inputs"] == self.inputs:
            raise InputError(
                f"{gone[0]} has gone since the day was merged, and a new merge would lack it. "
                f"Restore it, or delete {self.path}."
            )
        return None
