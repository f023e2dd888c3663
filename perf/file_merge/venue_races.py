"""Each venue's decoder beside that of ITCH 5.0, on markets of a desk's shape."""

import json

from file_merge.feed_races import count_of, generate
from file_merge.measure import Contender
from file_merge.race import Race, Setup
from file_merge.targets import Target, WithinEach

ITCH = "psx"
OTHERS = ("nasdaq", "texas", "bzx", "memx", "cts", "utdf", "nyse", "iex")


def decode(setup: Setup, venue: str) -> tuple[Contender, int]:
    """A merge of the venue's capture that writes nothing, and how many messages it decodes."""
    market = generate(
        setup,
        venue,
        venues=venue,
        events=setup.rows // 2,
        symbols=8000,
        live_orders=setup.rows // 20,
        formats="captures",
    )
    (source,) = json.loads((market / "manifest.json").read_text())["merge_inputs"]
    stats = setup.tables.directory / "stats.json"
    command = [setup.program, "merge", str(market / source), "-o", "null:"]
    trades = count_of("trades", market)
    return Contender(
        venue,
        [*command, "--stats", str(stats)],
        stats,
        lambda output: bool(json.loads(output.read_text())["out"] == trades),
    ), count_of("messages", market)


def venues(setup: Setup) -> Race:
    itch, itch_messages = decode(setup, ITCH)
    contenders = [itch]
    targets: list[Target] = []
    for venue in OTHERS:
        contender, messages = decode(setup, venue)
        contenders.append(contender)
        targets.append(WithinEach(venue, messages / itch_messages, 1.5))
    return Race(
        f"each venue's capture to null:, with {itch_messages:,} messages of ITCH",
        contenders,
        targets,
    )
