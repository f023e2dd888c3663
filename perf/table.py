"""Runs perf/run, perf/files and perf/replay, at the usual size and at ten times it.

The table of targets goes to stdout, and each one's own report to stderr. Use an idle machine.
Exits with 1 if a contender fails or its output is wrong.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from file_merge.measure import Result
from file_merge.report import Outcome
from file_merge.targets import Verdict, ratio

HERE = Path(__file__).resolve().parent
LARGER = 10
# The races that have targets, and whose input follows TAPELINE_SCALE.
SCALED = (
    "--benchmark_filter=latency|udp|xdp|shm_one_way|ring<0>|pipeline|selection_alone|through_poll"
)


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    ratio: str
    target: str
    larger: str


def output_of(script: str, *arguments: str, scale: int = 1) -> str:
    environment = os.environ | {"TAPELINE_SCALE": str(scale)}
    text = subprocess.check_output([HERE / script, *arguments], env=environment, text=True)
    print(text, file=sys.stderr)
    return text


def table_in(text: str) -> list[list[str]]:
    """The cells of its one Markdown table, without the heading."""
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")][1:]


def marked(verdict: str) -> str:
    return re.sub("(?i)missed$", "**missed**", verdict)


def engine_rows() -> Iterator[Row]:
    usual = table_in(output_of("run"))
    larger = table_in(output_of("run", SCALED, "--benchmark_repetitions=2", scale=LARGER))
    at_size = {work: ours.split()[-1] for work, ours, *_ in larger if ours.startswith("tapeline")}
    for work, ours, peer, lead, verdict, _ in usual:
        if verdict != "none":
            # The cores may never have been near, or never far, in the shorter run.
            grown = f"{at_size[work]} ns" if work in at_size else "not seen"
            yield Row(work, f"{ours.split()[-1]} ns", f"{peer} ns", lead, marked(verdict), grown)


def cost_of(result: Result) -> str:
    return f"{median(result.seconds):.2f} s, {result.peak_mib:.0f} MiB"


def file_races(*arguments: str) -> list[Outcome]:
    with tempfile.NamedTemporaryFile("r") as file:
        output_of("files", "--json", file.name, *arguments)
        return [
            Outcome(
                race["race"],
                race["title"],
                [Result(**result) for result in race["results"]],
                [Verdict(**verdict) for verdict in race["verdicts"]],
            )
            for race in json.load(file)
        ]


def file_rows() -> Iterator[Row]:
    races = file_races("merge", "packets", "itch", "--rounds=7")
    # Each contender is followed by itself at ten times the size, in the order of the races above.
    sizes = [
        each for race in file_races("scale", "feed-scale", "--rounds=3") for each in race.results
    ]
    for race, small, large in zip(races, sizes[::2], sizes[1::2], strict=False):
        costs = {result.name: f"{result.name} {cost_of(result)}" for result in race.results}
        for verdict in race.verdicts:
            yield Row(
                race.title,
                cost_of(race.results[0]),
                costs[verdict.peer] if verdict.peer else "",
                f"{verdict.measured:.2f}x" if verdict.peer else "",
                f"{verdict.claim}, {marked('met' if verdict.met else 'missed')}",
                f"{ratio(large, small):.1f}x the time, {large.peak_mib:.0f} MiB",
            )


def replay_rows() -> Iterator[Row]:
    def ends(*arguments: str) -> dict[str, list[str]]:
        return {name: cells for name, *cells in table_in(output_of("replay", *arguments))}

    usual, larger = ends("--seconds=2"), ends(f"--seconds={2 * LARGER}", "--rounds=1")
    peers = (name for name in usual if name.startswith("tcpreplay"))
    best = min(peers, key=lambda name: abs(float(usual[name][0].rstrip("%"))))
    yield Row(
        "paced replay, 50,000 packets/s: ends late by",
        usual["Tapeline"][0],
        f"{best} {usual[best][0]}",
        "",
        f"within 0.1%, {marked(usual['Tapeline'][-1])}",
        larger["Tapeline"][0],
    )


PARTS: dict[str, Callable[[], Iterator[Row]]] = {
    "engine": engine_rows,
    "files": file_rows,
    "replay": replay_rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="perf/all", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part; it may repeat")
    rows = [row for part in parser.parse_args().only or PARTS for row in PARTS[part]()]
    print("| Work | Tapeline | Fastest peer, or floor | Ratio | Target | At ten times the size |")
    print("|---|---|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"perf/all: {error}")
