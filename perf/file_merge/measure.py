"""Runs contenders in turn, and records the time and memory that each takes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from file_merge.checks import Check


@dataclass(frozen=True)
class Contender:
    name: str
    command: Sequence[str | Path]
    output: Path
    check: Check
    writes_to_stdout: bool = False
    # It prints its own seconds, so that an interpreter's start is not charged.
    times_itself: bool = False


@dataclass
class Result:
    """A contender's time in each round. It has none if it failed in any."""

    name: str
    seconds: list[float] = field(default_factory=list)
    peak_mib: float = 0.0
    failure: str | None = None


class ContenderError(Exception):
    pass


def run_once(contender: Contender) -> tuple[float, float]:
    """The seconds and peak MiB of one run whose output is right."""
    stdout = contender.output.with_name("stdout")
    usage = contender.output.with_name("usage")
    # A child's peak starts at its parent's size, so a small program starts it and calls wait4.
    command: list[str | Path] = ["time", "--format=%M", "--output", usage, *contender.command]
    # No earlier write may reach the disk on this contender's time.
    os.sync()
    try:
        with (contender.output if contender.writes_to_stdout else stdout).open("xb") as file:
            start = time.perf_counter()
            process = subprocess.run(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE, check=False
            )
            seconds = time.perf_counter() - start
        if process.returncode != 0:
            last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ContenderError(f"exit {process.returncode}: {last_line}")
        if not (contender.output.exists() and contender.check(contender.output)):
            raise ContenderError("its output differs from the reference")
        if contender.times_itself:
            seconds = float(stdout.read_text())
        return seconds, int(usage.read_text()) / 1024
    finally:
        for path in (contender.output, stdout, usage):
            path.unlink(missing_ok=True)


def measure(contenders: list[Contender], rounds: int) -> list[Result]:
    """Each round starts one contender later, so that none always follows the same noise."""
    entries = [(contender, Result(contender.name)) for contender in contenders]
    for number in range(rounds):
        print(f"  round {number + 1} of {rounds}", file=sys.stderr)
        first = number % len(entries)
        for contender, result in entries[first:] + entries[:first]:
            if result.failure is not None:
                continue
            try:
                seconds, peak_mib = run_once(contender)
            except ContenderError as error:
                result.failure = str(error)
                result.seconds.clear()
            else:
                result.seconds.append(seconds)
                result.peak_mib = max(result.peak_mib, peak_mib)
    return [result for _, result in entries]
