"""The races on exchange formats. `tapeline generate` makes their inputs."""

import json
import subprocess
from pathlib import Path

from file_merge import checks
from file_merge.measure import Contender
from file_merge.packet_checks import is_merge_of
from file_merge.race import Race, Setup
from file_merge.samples import MIDNIGHT_NS
from file_merge.targets import FasterThan, FlatMemory

CAPTURE_COUNT = 4
# Over both lines of the generated PSX feed.
PACKETS_PER_EVENT = 0.69


def generate(setup: Setup, name: str, **flags: int | str) -> Path:
    directory = setup.tables.directory / name
    arguments = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
    command: list[str | Path] = [setup.program, "generate", "-o", directory, *arguments]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return directory


def count_of(what: str, directory: Path) -> int:
    return int(json.loads((directory / "manifest.json").read_text())["counts"][what])


def is_same_as(path: Path) -> checks.Check:
    return checks.is_table(checks.digest(checks.file_blocks(path)))


def write_captures(setup: Setup, packet_count: int) -> tuple[list[Path], int]:
    events = round(packet_count / CAPTURE_COUNT / PACKETS_PER_EVENT)
    markets = [
        generate(
            setup, f"{events}-{seed}", seed=seed, events=events, venues="psx", formats="captures"
        )
        for seed in range(CAPTURE_COUNT)
    ]
    total = sum(count_of("packets", market) for market in markets)
    return [market / "psx.pcap" for market in markets], total


def day_file_contenders(setup: Setup, name: str, messages: int) -> list[Contender]:
    """Tapeline, and the plain decoder whose output it must match."""
    market = generate(
        setup,
        f"day-{messages}",
        events=messages,
        live_orders=setup.rows // 10,
        symbols=8000,
        venues="psx",
        formats="day-file",
    )
    (day_file,) = market.glob("*.PSX_ITCH_50")
    decoder = setup.peer_program("plain_itch")
    plain: list[str | Path] = [decoder, day_file, str(MIDNIGHT_NS), "XPSX"]
    with (market / "plain.csv").open("wb") as reference:
        subprocess.run(plain, check=True, stdout=reference)
    check = is_same_as(market / "plain.csv")
    return [
        setup.tapeline(name, [Path(f"{day_file},venue=XPSX")], check),
        setup.tool("std::unordered_map", plain, check),
    ]


def packets(setup: Setup) -> Race:
    inputs, total = write_captures(setup, setup.rows // 5)
    check = is_merge_of(inputs)
    tapeline = setup.tapeline("Tapeline", inputs, check, suffix=".pcap")
    mergecap: list[str | Path] = ["mergecap", "-F", "nsecpcap", "-w", tapeline.output, *inputs]
    return Race(
        f"{total:,} packets in {CAPTURE_COUNT} captures",
        [
            tapeline,
            Contender("mergecap", mergecap, tapeline.output, check),
            setup.tool("cat (the floor)", ["cat", *inputs], checks.is_concatenation(inputs)),
        ],
        [FasterThan("mergecap", 3)],
    )


def itch(setup: Setup) -> Race:
    messages = 3 * setup.rows
    return Race(
        f"an ITCH day file of {messages:,} messages, with {setup.rows // 10:,} live orders",
        day_file_contenders(setup, "Tapeline", messages),
        [FasterThan("std::unordered_map", 3)],
    )


def scale(setup: Setup) -> Race:
    def at_size(rows: int) -> list[Contender]:
        inputs, total = write_captures(setup, rows // 5)
        market = generate(
            setup, f"market-{rows}", events=rows // 5, loss="1%", formats="captures,tables"
        )
        venues = [market / name for name in ("nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap")]
        return [
            setup.tapeline(f"{total:,} packets", inputs, is_merge_of(inputs), suffix=".pcap"),
            day_file_contenders(setup, f"day file of {rows:,} messages", rows)[0],
            setup.tapeline(
                f"trades of {count_of('packets', market):,} packets",
                venues,
                is_same_as(market / "received.csv"),
                "--allow-loss",
            ),
        ]

    pairs = list(zip(at_size(setup.rows), at_size(10 * setup.rows), strict=True))
    return Race(
        "Tapeline on exchange formats, and on ten times as much",
        [contender for pair in pairs for contender in pair],
        [FlatMemory(small.name, large.name) for small, large in pairs],
    )
