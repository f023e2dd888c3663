"""Runs a live merge for some minutes, and exits with 1 unless its tape is true and its memory flat.

NYSE and PSX are replayed at their own pace, each on two lines that lose packets, to a handler that
re-requests, publishes and records. Run it in a network namespace, as perf/soak does.
"""

import argparse
import csv
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

SERVER = "127.0.0.1:9000"
EVENTS_A_SECOND = 10_000
MOST_GROWTH = 1.1


def resident_mib(process: "subprocess.Popen[bytes]") -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def without_receive_times(path: str) -> Iterator[list[str]]:
    with Path(path).open() as file:
        yield from ([row[0], *row[2:]] for row in csv.reader(file))


def play(tapeline: str) -> list[float]:
    """Returns the handler's memory in each second."""
    inputs, routes = [], ["--recover", SERVER]
    for stream in json.loads(Path("manifest.json").read_text())["streams"]:
        a, b = stream["addresses"]
        inputs.append(f"udp://{a},line_b={b},iface=lo")
        routes += [f"--route={line}={line},iface=lo" for line in (a, b)]
        if stream["file"] == "psx.pcap":
            inputs[-1] += f",venue=XPSX,date=2026-03-09,recover={SERVER}"
            routes += [f"--loss={line}=5%" for line in (a, b)]
    # The waits are long so that a busy host makes no trade late.
    flags = ["--gap-wait", "5s", "--max-hold", "10s", "--max-ahead", "off", "--idle", "sleep"]
    outputs = ["-o", "day.tape", "-o", f"shm://soak{os.getpid()},capacity=65536"]
    command = [tapeline, "merge", *inputs, *flags, *outputs, "--stats", "stats.json"]
    sender = [tapeline, "replay", "nyse.pcap", "psx.pcap", *routes, "--idle", "sleep"]
    sizes = []
    with Path("said").open("wb") as said, subprocess.Popen(command, stderr=said) as handler:
        try:
            while "listening" not in Path("said").read_text() and handler.poll() is None:
                time.sleep(0.01)
            with subprocess.Popen(sender) as replay:
                while replay.poll() is None:
                    time.sleep(1)
                    sizes.append(resident_mib(handler))
        finally:
            handler.send_signal(signal.SIGTERM)
    if handler.returncode != 0:
        sys.exit(Path("said").read_text())
    return sizes


def soak(tapeline: str, minutes: float) -> bool:
    market = ["--events", str(int(minutes * 60 * EVENTS_A_SECOND)), "--venues", "nyse,psx"]
    market += ["--loss", "1%", "--recoverable", "--formats", "captures,tables"]
    subprocess.run([tapeline, "generate", "-o", ".", *market], check=True)
    sizes = play(tapeline)
    subprocess.run([tapeline, "merge", "day.tape", "-o", "day.csv"], check=True)
    pairs = zip_longest(without_receive_times("day.csv"), without_receive_times("truth.csv"))
    wrong = sum(ours != true for ours, true in pairs)
    stats = json.loads(Path("stats.json").read_text())
    parts = {name: stats[name] for name in ("out", "filtered", "rejected", "dropped")}
    recovered = sum(stream["recovered"] for stream in stats["streams"])
    early, late = max(sizes[: len(sizes) // 10 + 1]), max(sizes)
    print(f"{len(sizes)} s: in {stats['in']}, {parts}, missing {stats['missing']}")
    print(f"{stats['duplicates']} duplicates, {recovered} messages recovered, {wrong} wrong trades")
    print(f"memory: {early:.1f} MiB in the first tenth, and at most {late:.1f} MiB")
    return wrong == 0 and stats["in"] == sum(parts.values()) and late <= early * MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(prog="perf/soak", description=__doc__)
    parser.add_argument("tapeline", type=os.path.abspath, help=argparse.SUPPRESS)
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(0 if soak(arguments.tapeline, arguments.minutes) else 1)


if __name__ == "__main__":
    main()
