"""Races the Python package against Polars and pyarrow, and measures the rates that size a cluster.

Each round runs every contender, starting with a different one, and every result is checked.
"""

import argparse
import os
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import tapeline

COMMAND = Path(sysconfig.get_path("scripts")) / "tapeline"


def race(
    title: str,
    contenders: dict[str, Callable[[], Any]],
    is_right: Callable[[Any], bool],
    rounds: int,
) -> None:
    names = list(contenders)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for number in range(rounds):
        for name in names[number % len(names) :] + names[: number % len(names)]:
            start = time.perf_counter()
            result = contenders[name]()
            seconds[name].append(time.perf_counter() - start)
            if not is_right(result):
                raise SystemExit(f"{title}: the result of {name} is wrong")
            del result
    print(f"\n## {title}\n")
    print("| | Median seconds | Range | Time over the first row's |\n|---|---|---|---|")
    for name, times in seconds.items():
        ratio = median(a / b for a, b in zip(times, seconds[names[0]], strict=True))
        span = f"{min(times):.3f} to {max(times):.3f}"
        print(f"| {name} | {median(times):.3f} | {span} | {ratio:.2f}x |", flush=True)


def sorted_trades(rows: int, seed: int) -> pl.DataFrame:
    noise = pl.int_range(rows, eager=True).hash(seed)
    return pl.DataFrame(
        {
            "time": (noise % 23_400_000_000_000 + 1773063000 * 10**9)
            .sort()
            .cast(pl.Datetime("ns")),
            "symbol": "S" + (noise % 8000).cast(pl.String),
            "price": (noise % 100_000).cast(pl.Float64) / 100,
            "size": (noise % 1000).cast(pl.Int64),
            "venue": pl.repeat(seed, rows, dtype=pl.Int32, eager=True),
        }
    )


def pairwise(frames: list[pl.DataFrame]) -> pl.DataFrame:
    if len(frames) == 1:
        return frames[0]
    half = len(frames) // 2
    return pairwise(frames[:half]).merge_sorted(pairwise(frames[half:]), "time")


def race_tables(rows: int, count: int, rounds: int) -> None:
    frames = [sorted_trades(rows // count, seed) for seed in range(count)]
    arrows = [frame.to_arrow() for frame in frames]
    expected = pl.concat(frames).sort("time", maintain_order=True)

    def is_right(result: Any) -> bool:
        frame = pl.DataFrame(result)
        # Polars does not promise the order of ties in every one of its merges.
        return bool(
            frame["time"].equals(expected["time"])
            and frame.hash_rows().sum() == expected.hash_rows().sum()
        )

    def lazily(engine: Any) -> pl.DataFrame:
        return pl.merge_sorted([frame.lazy() for frame in frames], "time").collect(engine=engine)

    race(
        f"merge_sorted of {count} tables, {rows:,} rows in all",
        {
            "Tapeline": lambda: tapeline.merge_sorted("time", frames),
            "Tapeline, then rechunk": lambda: tapeline.merge_sorted("time", frames).rechunk(),
            "Tapeline, pyarrow tables": lambda: tapeline.merge_sorted("time", arrows),
            "Polars merge_sorted": lambda: pl.merge_sorted(frames, "time"),
            "Polars merge_sorted, streaming": lambda: lazily("streaming"),
            "Polars merge_sorted, in pairs": lambda: pairwise(frames),
            "Polars concat and sort": lambda: pl.concat(frames).sort("time", maintain_order=True),
            "pyarrow concat and sort": lambda: pa.concat_tables(arrows).sort_by("time"),
        },
        is_right,
        rounds,
    )
    shuffled = expected.sample(fraction=1, shuffle=True, seed=1)
    race(
        f"sort of {rows:,} shuffled rows",
        {
            "Tapeline": lambda: tapeline.sort("time", shuffled),
            "Polars": lambda: shuffled.sort("time", maintain_order=True),
        },
        is_right,
        rounds,
    )


def command(*arguments: object) -> None:
    subprocess.run([COMMAND, *map(str, arguments)], check=True, stderr=subprocess.DEVNULL)


def race_parquet(tape: Path, rounds: int) -> None:
    """The command also starts and reads the tape, while pyarrow has the table ready."""
    table = tapeline.read(tape).to_arrow()
    stats = tape.with_name("stats.json")
    ascending = ("ts_event", "ts_recv", "trade_id", "seq")
    writers: dict[str, Callable[[Path], object]] = {
        "the command": lambda path: command("merge", tape, "-o", path),
        "the command, with --stats": lambda path: command(
            "merge", tape, "-o", path, "--stats", stats
        ),
        "pyarrow, as it comes": lambda path: pq.write_table(table, path),
        "pyarrow, zstd": lambda path: pq.write_table(table, path, compression="zstd"),
        "pyarrow, zstd and deltas": lambda path: pq.write_table(
            table,
            path,
            compression="zstd",
            use_dictionary=[name for name in table.column_names if name not in ascending],
            column_encoding=dict.fromkeys(ascending, "DELTA_BINARY_PACKED"),
        ),
    }
    paths = {name: tape.with_name(f"{number}.parquet") for number, name in enumerate(writers)}

    def written_by(name: str) -> Path:
        writers[name](paths[name])
        return paths[name]

    def is_right(path: Path) -> bool:
        sizes[path] = path.stat().st_size
        read = pq.read_table(path)
        path.unlink()  # Replacing a file would time the file system.
        return bool(read == table)

    sizes: dict[Path, int] = {}
    contenders: dict[str, Callable[[], Any]] = {name: partial(written_by, name) for name in writers}
    race(f"a tape of {len(table):,} trades to Parquet", contenders, is_right, rounds)
    print("\n| | Bytes a trade |\n|---|---|")
    for name, path in paths.items():
        print(f"| {name} | {sizes[path] / len(table):.2f} |")


def race_reading(folder: Path, events: int, rounds: int) -> None:
    command("generate", "-o", folder, "--events", events, "--symbols", 8000)
    captures = [
        f"{folder}/nyse.pcap",
        f"{folder}/psx.pcap,venue=XPSX",
        f"{folder}/phlx.pcap,venue=XPHL",
    ]
    command("merge", *captures, "-o", folder / "day.tape")
    trades = pl.scan_csv(folder / "truth.csv").select(pl.len()).collect().item()
    size = sum((folder / f"{venue}.pcap").stat().st_size for venue in ("nyse", "psx", "phlx"))
    output = folder / "day.parquet"
    every_cpu = os.sched_getaffinity(0)

    def read(title: str, inputs: list[str]) -> None:
        tape = tapeline.read(inputs)

        def on_one_cpu() -> object:
            os.sched_setaffinity(0, {min(every_cpu)})
            try:
                return tape.to_parquet(output)["out"]
            finally:
                os.sched_setaffinity(0, every_cpu)

        def through_csv() -> int:
            command("merge", *inputs, "-o", folder / "day.csv")
            return len(pl.read_csv(folder / "day.csv", infer_schema_length=100_000))

        contenders: dict[str, Callable[[], object]] = {
            "to_polars()": lambda: len(tape.to_polars()),
            "polars.DataFrame(tape)": lambda: len(pl.DataFrame(tape)),
            "the command's CSV, then Polars": through_csv,
            "to_parquet()": lambda: tape.to_parquet(output)["out"],
            "to_parquet() on one CPU": on_one_cpu,
        }
        race(f"{trades:,} trades from {title}", contenders, lambda rows: rows == trades, rounds)

    read(f"captures of {events:,} events, {size / 1e9:.2f} GB", captures)
    read("a tape file", [f"{folder}/day.tape"])
    race_parquet(folder / "day.tape", rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="perf/python", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="0 leaves out the tables")
    parser.add_argument("--tables", type=int, default=8)
    parser.add_argument("--events", type=int, default=10_000_000, help="0 leaves out reading")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.rows:
        race_tables(arguments.rows, arguments.tables, arguments.rounds)
    if arguments.events:
        with tempfile.TemporaryDirectory() as folder:
            race_reading(Path(folder), arguments.events, arguments.rounds)


if __name__ == "__main__":
    main()
