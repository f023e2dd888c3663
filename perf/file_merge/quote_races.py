"""The races from orders to quotes and to the NBBO."""

import csv
from decimal import Decimal
from pathlib import Path

from file_merge import checks
from file_merge.feed_races import is_same_as
from file_merge.market_races import VENUES, market, merge
from file_merge.race import Race, Setup
from file_merge.targets import FasterThan, Within

Tops = dict[tuple[str, str], tuple[Decimal, int]]


def last_tops(quotes: Path) -> Tops:
    """PSX's, by symbol and side."""
    tops: Tops = {}
    with quotes.open() as file:
        for row in csv.DictReader(file):
            for side, name in (("B", "bid"), ("S", "ask")) if row["venue"] == "XPSX" else ():
                tops[row["symbol"], side] = Decimal(row[name] or 0), int(row[f"{name}_size"])
    return {key: top for key, top in tops.items() if top[1] > 0}


def printed_tops(output: Path) -> Tops:
    with output.open() as file:
        return {(s, side): (Decimal(p) / 10**4, int(n)) for s, side, p, n in csv.reader(file)}


def quotes(setup: Setup) -> Race:
    folder = market(setup, "day-file,quotes")
    (file,) = folder.glob("*.PSX_ITCH_50")
    true_tops, inputs = last_tops(folder / "quotes.csv"), [Path(f"{file},venue=XPSX")]

    def ends_true(tape: Path) -> bool:
        return last_tops(merge(setup, "read-back.csv", tape, flags=("--as=quotes",))) == true_tops

    check = checks.parsed_once(ends_true)
    ours = setup.tapeline("Tapeline", inputs, check, "--as=quotes", suffix=".tape")
    plain = setup.tool(
        "an order array and level vectors, with no quotes",
        [setup.peer_program("plain_book"), file],
        checks.parsed_once(lambda output: printed_tops(output) == true_tops),
    )
    return Race("the ITCH day file to a tape of quotes", [ours, plain], [FasterThan(plain.name, 2)])


def nbbo(setup: Setup) -> Race:
    folder = market(setup, "captures,tables,quotes")
    inputs = [folder / name for name in VENUES]
    contenders = [
        setup.tapeline("Tapeline", inputs, is_same_as(folder / "nbbo.csv"), "--as=nbbo"),
        setup.tapeline("to trades", inputs, is_same_as(folder / "truth.csv")),
    ]
    return Race("three captures to the NBBO as CSV", contenders, [Within("to trades", 2)])
