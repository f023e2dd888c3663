"""Whether an output holds the right rows in the right order. GNU sort is the reference."""

import csv
import hashlib
import heapq
import json
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import IO

from file_merge.tables import HEADER

Check = Callable[[Path], bool]

SORT_BY_TIME = ["sort", "-s", "-t,", "-k1,1"]


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    while block := file.read(1 << 20):
        yield block


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from blocks(file)


def digest(pieces: Iterable[bytes]) -> bytes:
    state = hashlib.sha256()
    for piece in pieces:
        state.update(piece)
    return state.digest()


def reference_digest(inputs: list[Path], *, presorted: bool) -> bytes:
    """The digest of a header and the stable sort of the inputs' rows, which is never stored."""
    bodies = " ".join(f"<(tail -n +2 {shlex.quote(str(path))})" for path in inputs)
    command = f"{shlex.join(SORT_BY_TIME)} {'-m' if presorted else '-S 1G'} {bodies}"
    with subprocess.Popen(["bash", "-c", command], stdout=subprocess.PIPE) as sort:
        assert sort.stdout is not None
        result = digest(chain([HEADER], blocks(sort.stdout)))
    if sort.returncode != 0:
        raise subprocess.CalledProcessError(sort.returncode, command)
    return result


def is_table(expected: bytes) -> Check:
    return lambda output: digest(file_blocks(output)) == expected


def is_bare_table(expected: bytes) -> Check:
    return lambda output: digest(chain([HEADER], file_blocks(output))) == expected


def is_concatenation(inputs: list[Path]) -> Check:
    return is_table(digest(chain.from_iterable(map(file_blocks, inputs))))


def is_json_lines(expected: bytes) -> Check:
    """Each line is an object of the table's columns, with the digits that were typed."""
    columns = HEADER.decode().rstrip().split(",")
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)

    def as_csv(line: str) -> bytes:
        row = decoder.decode(line)
        if list(row) != columns:
            raise ValueError(line)
        return (",".join(row.values()) + "\n").encode()

    def check(output: Path) -> bool:
        with output.open(encoding="utf-8") as lines:
            return digest(chain([HEADER], map(as_csv, lines))) == expected

    return parsed_once(check)


def is_json_of(table: Path) -> Check:
    """Each line is an object of a row of the table, in which null stands for an empty cell."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)

    def check(output: Path) -> bool:
        with table.open(encoding="utf-8") as rows, output.open(encoding="utf-8") as lines:
            return all(
                row == {name: value or "" for name, value in decoder.decode(line).items()}
                for row, line in zip(csv.DictReader(rows), lines, strict=True)
            )

    return parsed_once(check)


def count_rows(table: Path) -> int:
    return sum(block.count(b"\n") for block in file_blocks(table)) - 1


def has_rows(count: int) -> Check:
    return lambda output: count_rows(output) == count


def is_trades(inputs: list[Path]) -> Check:
    """The trades have the time, symbol, price and size of the sorted inputs' rows, in order."""

    def rows(path: Path, columns: list[str]) -> Iterator[list[str]]:
        with path.open(encoding="utf-8", newline="") as file:
            reader = csv.reader(file)
            header = next(reader, [])
            places = [header.index(column) for column in columns]
            for row in reader:
                yield [row[place] for place in places]

    def check(output: Path) -> bool:
        tables = (rows(path, ["ts", "symbol", "price", "size"]) for path in inputs)
        wanted = heapq.merge(*tables, key=itemgetter(0))
        found = rows(output, ["ts_event", "symbol", "price", "size"])
        return all(
            trade == [time, symbol, price.rstrip("0").rstrip("."), size]
            for (time, symbol, price, size), trade in zip(wanted, found, strict=True)
        )

    return parsed_once(check)


def parsed_once(check: Check) -> Check:
    """Spares a slow check an output that it has seen. One that it cannot parse is wrong."""
    verdicts: dict[bytes, bool] = {}

    def remembering(output: Path) -> bool:
        key = digest(file_blocks(output))
        if key not in verdicts:
            try:
                verdicts[key] = check(output)
            except (ValueError, TypeError, IndexError, csv.Error):
                verdicts[key] = False
        return verdicts[key]

    return remembering
