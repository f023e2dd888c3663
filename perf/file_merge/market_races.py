"""The races on a generated market, as captures and as a tape, and on inputs of many parts."""

import hashlib
import random
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from file_merge import checks, samples
from file_merge.feed_races import count_of, generate, is_same_as
from file_merge.measure import Contender
from file_merge.race import Race, Setup
from file_merge.targets import FasterThan, Target, Within, WithinMemory

BASELINE = "the baseline"
VENUES = ("nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap")


def market(setup: Setup, formats: str = "captures,day-file,tables", length: int = 1) -> Path:
    """A longer market has more events, and as many symbols and live orders."""
    return generate(
        setup,
        f"market-{length}",
        events=setup.rows * length,
        symbols=8000,
        live_orders=setup.rows // 20,
        loss="1%",
        recoverable="true",
        formats=formats,
    )


def merge(setup: Setup, output: str, *inputs: Path, flags: tuple[str, ...] = ()) -> Path:
    path = setup.tables.directory / output
    command: list[str | Path] = [setup.program, "merge", *inputs, *flags, "-o", path]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return path


def with_baseline(
    setup: Setup, race: Race, factor: float, check: checks.Check | None = None
) -> Race:
    """Adds the first contender's work, done by an earlier Tapeline that it should beat."""
    if setup.baseline is None:
        return race
    ours = race.contenders[0]
    theirs = replace(
        ours, name=BASELINE, command=[setup.baseline, *ours.command[1:]], check=check or ours.check
    )
    targets: list[Target] = [FasterThan(BASELINE, factor), *race.targets]
    return Race(race.title, [*race.contenders, theirs], targets)


def is_same_but_for_cancels(truth: Path) -> checks.Check:
    """Release 0.1.0 gives a cancel no price or size."""

    def digest(table: Path) -> bytes:
        with table.open("rb") as lines:
            return checks.digest(b"cancel" if b",cancel," in line else line for line in lines)

    return checks.parsed_once(lambda output: digest(output) == digest(truth))


def decoding(setup: Setup, title: str, inputs: list[Path], truth: Path, factor: float) -> Race:
    files = [Path(str(one).partition(",")[0]) for one in inputs]
    check = is_same_as(truth)
    floor = setup.tool("cat (the floor)", ["sh", "-c", 'cat "$@" >/dev/null', "-", *files], exists)
    to_stdout = setup.tool("to standard output", [setup.program, "merge", *inputs], check)
    race = Race(title, [setup.tapeline("Tapeline", inputs, check), to_stdout, floor], [])
    return with_baseline(setup, race, factor, is_same_but_for_cancels(truth))


def exists(output: Path) -> bool:
    """For a contender that writes nothing, and is judged by its exit code."""
    return output.exists()


def capture(setup: Setup) -> Race:
    folder = market(setup)
    return decoding(setup, "psx.pcap to CSV", [folder / VENUES[1]], folder / "psx.csv", 4)


def captures(setup: Setup) -> Race:
    folder = market(setup)
    title = f"three captures of {count_of('packets', folder):,} packets to CSV"
    inputs = [folder / name for name in VENUES]
    return decoding(setup, title, inputs, folder / "truth.csv", 6)


def day_file(setup: Setup) -> Race:
    (file,) = market(setup).glob("*.PSX_ITCH_50")
    inputs = [Path(f"{file},venue=XPSX")]
    truth = merge(setup, "day.csv", *inputs)
    return decoding(setup, "the ITCH day file to CSV", inputs, truth, 1.7)


def tape_of(setup: Setup) -> tuple[Path, Path]:
    """A tape, and the true table of its trades."""
    folder = market(setup)
    return merge(setup, "day.tape", *(folder / name for name in VENUES)), folder / "truth.csv"


def holds(setup: Setup, truth: Path) -> checks.Check:
    """For an output that Tapeline can read back."""
    is_true = is_same_as(truth)
    return checks.parsed_once(lambda output: is_true(merge(setup, "read-back.csv", output)))


def tape_to_nothing(setup: Setup) -> Race:
    tape, _ = tape_of(setup)
    ours = setup.tool("Tapeline", [setup.program, "merge", tape, "-o", "null:"], exists)
    return with_baseline(setup, Race("a tape to null:", [ours], []), 5)


def tape_to_csv(setup: Setup) -> Race:
    tape, truth = tape_of(setup)
    ours = setup.tapeline("Tapeline", [tape], is_same_as(truth))
    return with_baseline(setup, Race("a tape to CSV", [ours], []), 2.5)


def tape_to_json(setup: Setup) -> Race:
    tape, truth = tape_of(setup)
    ours = setup.tapeline("Tapeline", [tape], checks.is_json_of(truth), suffix=".jsonl")
    return with_baseline(setup, Race("a tape to JSON Lines", [ours], []), 5)


def csv_to_tape(setup: Setup) -> Race:
    truth = market(setup) / "truth.csv"
    ours = setup.tapeline("Tapeline", [truth], holds(setup, truth), suffix=".tape")
    return with_baseline(setup, Race("a CSV of trades to a tape", [ours], []), 2.5)


def rows_digest(database: Path) -> bytes:
    state = hashlib.sha256()
    with closing(sqlite3.connect(database)) as connection:
        for row in connection.execute("SELECT * FROM trades"):
            state.update(repr(row).encode())
    return state.digest()


def tape_to_sqlite(setup: Setup) -> Race:
    tape, _ = tape_of(setup)
    rows = merge(setup, "rows.sqlite", tape)
    expected = rows_digest(rows)
    check = checks.parsed_once(lambda output: rows_digest(output) == expected)
    ours = setup.tapeline("Tapeline", [tape], check, suffix=".sqlite")
    command = [setup.peer_program("bare_inserts"), rows, ours.output]
    bare = Contender("a bare prepared statement", command, ours.output, check, times_itself=True)
    return Race("a tape to SQLite", [ours, bare], [Within(bare.name, 1.3)])


def in_parts(setup: Setup, shapes: dict[str, tuple[int, int]]) -> list[Contender]:
    """One for each name, with its channels and files. All have as many packets."""
    packets = max(setup.rows // 80 // 32_000, 1) * 32_000
    contenders = []
    for name, (channels, files) in shapes.items():
        folder = setup.tables.directory / f"{channels}-{files}"
        inputs = samples.write_rotated(folder, channels, packets, files)
        check = checks.has_rows(packets // 2 * samples.TRADES_IN_A_PACKET)
        contenders.append(setup.tapeline(name, inputs, check))
    return contenders


def rotated(setup: Setup) -> Race:
    contenders = in_parts(setup, {"Tapeline": (16, 1000), "one file": (16, 1)})
    return Race("1,000 rotated files of 16 channels", contenders, [Within("one file", 2)])


def channels(setup: Setup) -> Race:
    contenders = in_parts(setup, {"Tapeline": (500, 1), "16 channels": (16, 1)})
    return Race("a capture of 500 channels", contenders, [])


def groups(setup: Setup) -> Race:
    rows = setup.rows // 20

    def over(name: str, count: int) -> Contender:
        chance = random.Random(1)
        tables = [["ts,symbol,price\n"] for _ in range(count)]
        for row in range(rows):
            chance.choice(tables).append(f"{row},S{chance.randrange(1000)},{row % 997}\n")
        paths = [setup.tables.directory / f"{count}-{number}.csv" for number in range(count)]
        for path, lines in zip(paths, tables, strict=True):
            path.write_text("".join(lines))
        flags = ("--group-by=symbol", "--reorder=0")
        return setup.tapeline(name, paths, checks.has_rows(rows), *flags)

    return Race(
        f"--group-by over 1,000 inputs, of {rows:,} rows in 1,000 groups",
        [over("Tapeline", 1000), over("10 inputs", 10)],
        [Within("10 inputs", 3), WithinMemory("10 inputs", 3)],
    )
