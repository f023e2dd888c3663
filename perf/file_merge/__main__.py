"""Races `tapeline merge` against other ways to merge files. Use an idle machine.

Exits with 1 if a contender fails or its output is wrong.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from file_merge import feed_races, growth_races, market_races, quote_races, table_races, venue_races
from file_merge.measure import measure
from file_merge.race import Race, Setup
from file_merge.report import Outcome, markdown
from file_merge.tables import Tables

RACES: dict[str, Callable[[Setup], Race]] = {
    "merge": table_races.merge,
    "shuffled": table_races.shuffled,
    "scale": table_races.scale,
    "shapes": table_races.shapes,
    "packets": feed_races.packets,
    "itch": feed_races.itch,
    "feed-scale": feed_races.scale,
    "capture": market_races.capture,
    "captures": market_races.captures,
    "day-file": market_races.day_file,
    "venues": venue_races.venues,
    "quotes": quote_races.quotes,
    "nbbo": quote_races.nbbo,
    "tape-null": market_races.tape_to_nothing,
    "tape-csv": market_races.tape_to_csv,
    "tape-jsonl": market_races.tape_to_json,
    "tape-sqlite": market_races.tape_to_sqlite,
    "csv-tape": market_races.csv_to_tape,
    "rotated": market_races.rotated,
    "channels": market_races.channels,
    "groups": market_races.groups,
    "tenfold": growth_races.tenfold,
    "options": growth_races.options,
    "days": growth_races.days,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def race_name(text: str) -> str:
    if text not in RACES:
        raise argparse.ArgumentTypeError(f"{text} is not one of {', '.join(RACES)}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="perf/files", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("races", nargs="*", type=race_name, metavar="RACE", help=f"{', '.join(RACES)} (all)")
    add(
        "--rows",
        type=positive,
        default=10_000_000,
        help="rows in all the tables; the feeds' sizes follow it (%(default)s)",
    )
    add("--rounds", type=positive, default=5, help="runs of each contender (%(default)s)")
    add("--json", type=Path, metavar="FILE", help="also write every round's time here")
    add("--strict", action="store_true", help="also exit with 1 if a target is missed")
    add(
        "--tapeline", default="tapeline", metavar="PROGRAM", help="what to measure (build/tapeline)"
    )
    add("--baseline", metavar="PROGRAM", help="an earlier Tapeline, to race on the market too")
    add("--python", metavar="PROGRAM", help="a Python that has Polars and DuckDB")
    add("--directory", type=Path, help="where the files go, 1,200 bytes a row at most (build/)")
    add("--generator", type=Path, required=True, help=argparse.SUPPRESS)
    parser.set_defaults(python=sys.executable)
    return parser.parse_args()


def run_race(name: str, arguments: argparse.Namespace) -> Outcome:
    print(f"{name}: writing the inputs", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="file-merge-", dir=arguments.directory) as place:
        directory = Path(place).absolute()
        # Whoever spills does so to the same disk.
        os.environ["TMPDIR"] = str(directory)
        tables = Tables(arguments.generator, directory)
        race = RACES[name](
            Setup(arguments.tapeline, arguments.python, tables, arguments.rows, arguments.baseline)
        )
        results = measure(race.contenders, arguments.rounds)
    return Outcome(name, race.title, results, [target.judge(results) for target in race.targets])


def main() -> int:
    arguments = parse_arguments()
    os.environ["LC_ALL"] = "C"
    # So that gigabytes of inputs are not left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    outcomes = []
    for name in arguments.races or RACES:
        outcomes.append(run_race(name, arguments))
        print(markdown(outcomes[-1]), flush=True)
        if arguments.json:
            arguments.json.write_text(json.dumps(list(map(asdict, outcomes)), indent=2) + "\n")
    failed = any(result.failure for outcome in outcomes for result in outcome.results)
    missed = any(not verdict.met for outcome in outcomes for verdict in outcome.verdicts)
    return int(failed or (arguments.strict and missed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"perf/files: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
