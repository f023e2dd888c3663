"""The command that the package installs, and what its CSV says, read without the package."""

import csv
import subprocess
import sysconfig
import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

COMMAND = Path(sysconfig.get_path("scripts")) / "tapeline"
_READERS = dict.fromkeys(["ts_event", "ts_recv", "trade_id", "seq"], int)
_READERS |= dict.fromkeys(["price", "size", "bid", "bid_size", "ask", "ask_size"], Decimal)
_READERS |= dict.fromkeys(["venue", "bid_venue", "ask_venue", "symbol", "side"], str)


def tapeline_command(*arguments):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows_of_csv(text):
    return [
        {k: (_READERS[k](v) if v else None) if k in _READERS else v for k, v in row.items()}
        for row in csv.DictReader(text.splitlines())
    ]


def rows_of(table):
    """With times as integers, since a datetime has no nanoseconds."""
    table = pa.table(table)
    for index in (0, 1):
        table = table.set_column(index, table.field(index).name, table[index].cast(pa.int64()))
    return table.to_pylist()


def eventually(condition):
    """Waits for a time that only a hang would exceed."""
    limit = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < limit, "it never came true"
        time.sleep(0.005)
    return result
