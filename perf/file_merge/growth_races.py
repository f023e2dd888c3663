"""The races on what grows besides the number of trades: the symbols, and the days."""

from datetime import date, timedelta
from pathlib import Path

from file_merge import checks, samples
from file_merge.feed_races import generate, is_same_as
from file_merge.market_races import VENUES, merge
from file_merge.measure import Contender
from file_merge.race import Race, Setup
from file_merge.targets import Within, WithinMemory

DAYS = 30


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
    captures = [[market / name for name in VENUES] for market in markets]
    tapes = [merge(setup, f"{day}.tape", *captures[day]) for day in range(DAYS)]

    def reading(count: int) -> list[Contender]:
        truths: list[Path] = [market / "truth.csv" for market in markets[:count]]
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
