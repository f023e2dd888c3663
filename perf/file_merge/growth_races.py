"""The races on what grows: the trades, the symbols and the days."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from file_merge import checks, samples
from file_merge.feed_races import generate, is_same_as
from file_merge.market_races import VENUES, exists, holds, market, merge
from file_merge.measure import Contender
from file_merge.race import Race, Setup
from file_merge.targets import FlatMemory, LinearTime, Target, Within, WithinMemory

DAYS = 30


def has_trades(count: int) -> checks.Check:
    def check(database: Path) -> bool:
        with closing(sqlite3.connect(database)) as connection:
            return bool(connection.execute("SELECT count(*) FROM trades").fetchone() == (count,))

    return check


def jobs_on_a_market(setup: Setup, length: int) -> list[Contender]:
    """JSON Lines and SQLite are only counted here, since their own races compare every value."""
    folder = market(setup, length=length)
    captures, truth = [folder / name for name in VENUES], folder / "truth.csv"
    day = [Path(f"{file},venue=XPSX") for file in folder.glob("*.PSX_ITCH_50")]
    tape = merge(setup, f"{length}.tape", *captures)
    is_true, trades = is_same_as(truth), checks.count_rows(truth)

    def job(name: str, inputs: list[Path], check: checks.Check, suffix: str = ".csv") -> Contender:
        return setup.tapeline(f"{name} x{length}", inputs, check, suffix=suffix)

    return [
        job("capture", captures[1:2], is_same_as(folder / "psx.csv")),
        job("captures", captures, is_true),
        job("day-file", day, is_same_as(merge(setup, f"{length}.csv", *day))),
        setup.tool(f"tape-null x{length}", [setup.program, "merge", tape, "-o", "null:"], exists),
        job("tape-csv", [tape], is_true),
        job("tape-jsonl", [tape], checks.has_rows(trades - 1), ".jsonl"),
        job("tape-sqlite", [tape], has_trades(trades), ".sqlite"),
        job("csv-tape", [truth], holds(setup, truth), ".tape"),
    ]


def tenfold(setup: Setup) -> Race:
    """A day that is ten times as long should take ten times the time, and no more memory."""
    pairs = list(zip(jobs_on_a_market(setup, 1), jobs_on_a_market(setup, 10), strict=True))
    targets: list[Target] = []
    for short, long in pairs:
        targets += [LinearTime(short.name, long.name), FlatMemory(short.name, long.name)]
    contenders = [contender for pair in pairs for contender in pair]
    return Race("the market, and one ten times as long", contenders, targets)


def options(setup: Setup) -> Race:
    """Ten times the options and the trades should take ten times as much, and no more."""

    def reading(contracts: int) -> list[Contender]:
        trades = 3 * contracts
        capture = setup.tables.directory / f"{contracts}.pcap"
        samples.write_options(capture, contracts, trades)
        table = merge(setup, f"{contracts}.csv", capture)
        tape = merge(setup, f"{contracts}.tape", capture)
        name, is_same = f"{contracts:,} options from a", is_same_as(table)
        return [
            setup.tapeline(f"{name} capture", [capture], checks.has_rows(trades)),
            setup.tapeline(f"{name} tape", [tape], is_same),
            setup.tapeline(f"{name} CSV", [table], is_same, "--as=trades"),
        ]

    many, few = reading(setup.rows // 10), reading(setup.rows // 100)
    return Race(
        "many options with three trades each, and a tenth as many, to CSV",
        [*many, *few],
        [Within(few[0].name, 15), WithinMemory(few[0].name, 10)],
    )


def days(setup: Setup) -> Race:
    """The same for ten times the days."""
    markets = [
        generate(
            setup,
            f"day-{day}",
            seed=day,
            date=str(date(2026, 4, 1) + timedelta(day)),
            events=setup.rows // DAYS,
            symbols=max(setup.rows // 2500, 2),
            formats="captures,tables",
        )
        for day in range(DAYS)
    ]
    captures = [[folder / name for name in VENUES] for folder in markets]
    tapes = [merge(setup, f"{day}.tape", *captures[day]) for day in range(DAYS)]

    def reading(count: int) -> list[Contender]:
        truths: list[Path] = [folder / "truth.csv" for folder in markets[:count]]
        check = is_same_as(merge(setup, f"{count}-days.csv", *truths))
        files = [capture for day in captures[:count] for capture in day]
        return [
            setup.tapeline(f"{count} days of captures", files, check),
            setup.tapeline(f"{count} days of tapes", tapes[:count], check),
        ]

    many, few = reading(DAYS), reading(DAYS // 10)
    return Race(
        "many days in one run, and a tenth as many, to CSV",
        [*many, *few],
        [Within(few[0].name, 15), WithinMemory(few[0].name, 10)],
    )
