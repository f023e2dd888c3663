"""The input files of a race."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Order = Literal["sorted", "nearly", "shuffled"]
Style = Literal["plain", "bare", "iso", "semicolons", "quoted", "crlf"]

FILE_COUNT = 8
HEADER = b"ts,symbol,price,size,venue,id\n"


@dataclass(frozen=True)
class Tables:
    """Writes sets of files into a directory. The style "bare" is "plain" without the header."""

    generator: Path
    directory: Path

    def write(self, rows: int, order: Order, style: Style) -> list[Path]:
        paths = [self.directory / f"{rows}-{order}-{style}-{n}.csv" for n in range(FILE_COUNT)]
        subprocess.run([self.generator, str(rows), order, style, *paths], check=True)
        return paths


def compress(paths: list[Path], program: str, suffix: str) -> list[Path]:
    """Copies of the files, as the program makes them at its default level."""
    copies = [path.with_name(path.name + suffix) for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        with copy.open("xb") as output:
            subprocess.run([program, "-qc", path], stdout=output, check=True)
    return copies
