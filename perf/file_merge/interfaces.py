"""Times each kind of input and each command through every interface, small and large.

Every interface must give as many trades as the command does. Use an idle machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from file_merge import checks, samples
from file_merge.feed_races import generate
from file_merge.market_races import VENUES, exists, merge
from file_merge.measure import Contender, measure
from file_merge.race import Setup
from file_merge.tables import Tables

INTERFACES = ("command", "job file", "C++", "Python")
SMALLER = 100
TO_POLARS = """
import sys, time, warnings, polars, tapeline
warnings.simplefilter("ignore")
start = time.perf_counter()
frame = polars.DataFrame(tapeline.read(sys.argv[2:]))
print(time.perf_counter() - start)
open(sys.argv[1], "w").write(str(len(frame)))
"""
BARS = """
[operator.bars]
kind = "bars"
inputs = ["trades"]
interval = "1s"
"""


@dataclass(frozen=True)
class Feature:
    name: str
    inputs: list[Path]
    contenders: list[Contender]

    def megabytes(self) -> float:
        return sum(Path(str(one).partition(",")[0]).stat().st_size for one in self.inputs) / 1e6


def job(setup: Setup, inputs: list[Path], check: checks.Check, operator: str = "") -> Contender:
    folder = Path(tempfile.mkdtemp(dir=setup.tables.directory))
    (folder / "job.toml").write_text(
        f'[operator.trades]\nkind = "source"\nfrom = {json.dumps(list(map(str, inputs)))}\n'
        f'{operator}\n[operator.keep]\nkind = "sink"\nto = "output.csv"\n'
        f'inputs = ["{"bars" if operator else "trades"}"]\n'
    )
    command: list[str | Path] = [setup.program, "run", folder / "job.toml"]
    return Contender("job file", command, folder / "output.csv", check)


def reading(setup: Setup, name: str, *inputs: Path) -> Feature:
    """The command and the job write CSV, C++ counts in a handler, and Python fills a frame."""
    count = checks.count_rows(merge(setup, "reference.csv", *inputs, flags=("--as=trades",)))

    def is_count(output: Path) -> bool:
        return int(output.read_text()) == count

    said = setup.tables.directory / "count"
    python: list[str | Path] = [setup.python, "-I", "-c", TO_POLARS, said, *inputs]
    return Feature(
        name,
        list(inputs),
        [
            setup.tapeline("command", list(inputs), checks.has_rows(count), "--as=trades"),
            job(setup, list(inputs), checks.has_rows(count)),
            setup.tool("C++", [setup.peer_program("count_trades"), *inputs], is_count),
            Contender("Python", python, said, is_count, times_itself=True),
        ],
    )


def running(setup: Setup, name: str, inputs: list[Path], command: str, *flags: str) -> Feature:
    arguments: list[str | Path] = [setup.program, command, *inputs, *flags]
    return Feature(name, inputs, [setup.tool("command", arguments, exists)])


def features(setup: Setup) -> Iterator[Feature]:
    market = generate(setup, "market", seed=7, events=setup.rows, symbols=5000)
    captures = [market / name for name in VENUES]
    truth = market / "truth.csv"
    yield reading(setup, "three captures", *captures)
    for suffix in ("pcapng", "pcap.zst", "pcap.gz"):
        yield reading(setup, f"NYSE, .{suffix}", merge(setup, f"nyse.{suffix}", captures[0]))
    yield reading(setup, "ITCH day file", *market.glob("*.PSX_ITCH_50"))
    tape = merge(setup, "day.tape", *captures)
    yield reading(setup, "tape", tape)
    yield reading(setup, "CSV", truth)
    samples.write_dbn(market / "day.dbn", truth)
    yield reading(setup, "DBN", market / "day.dbn")
    samples.write_taq(market / "EQY_US_ALL_TRADE_20260309", truth)
    yield reading(setup, "Daily TAQ", market / "EQY_US_ALL_TRADE_20260309")
    yield Feature("bars of a tape", [tape], [job(setup, [tape], exists, BARS)])
    yield running(setup, "`inspect` captures", captures, "inspect")
    yield running(setup, "`advise` on captures", captures, "advise")
    for name, inputs in (("captures", captures), ("a tape", [tape])):
        yield running(setup, f"`replay` {name}", inputs, "replay", "--speed=max", "-onull:")


def print_row(feature: Feature, rounds: int) -> bool:
    """Returns whether every interface gave the right result."""
    results = measure(feature.contenders, rounds)
    cells = dict.fromkeys(INTERFACES, "")
    for result in results:
        failure = f"**failed**: {result.failure}"
        cells[result.name] = failure if result.failure else f"{median(result.seconds):.3f}"
    print(f"| {feature.name} | {feature.megabytes():.1f} | {' | '.join(cells.values())} |")
    sys.stdout.flush()
    return not any(result.failure for result in results)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="perf/interfaces", description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="your own inputs, to time as well")
    add("--events", type=int, default=10_000_000, help="of the large market (%(default)s)")
    add("--rounds", type=int, default=3, help="runs of each (%(default)s)")
    add("--tapeline", metavar="PROGRAM", help="what to measure (build/tapeline)")
    add("--directory", type=Path, help="where the files go, 300 bytes an event (build/)")
    add("--generator", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    print(f"| Median seconds | MB | {' | '.join(INTERFACES)} |\n{'|---' * 6}|")
    are_right = []
    for events in (arguments.events // SMALLER, arguments.events):
        with tempfile.TemporaryDirectory(prefix="interfaces-", dir=arguments.directory) as place:
            tables = Tables(arguments.generator, Path(place).absolute())
            setup = Setup(arguments.tapeline, sys.executable, tables, events, None)
            are_right += [print_row(each, arguments.rounds) for each in features(setup)]
            for file in arguments.files if events == arguments.events else []:
                own = reading(setup, file.name, file.absolute())
                are_right.append(print_row(own, arguments.rounds))
    return int(not all(are_right))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"perf/interfaces: {error}")
