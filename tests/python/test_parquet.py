"""The command's Parquet, held to its CSV by three readers that share no code with it."""

import csv
import json
import os
import random
import resource
import signal
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from commands import COMMAND, eventually, rows_of, rows_of_csv, tapeline_command
from random_trades import OPEN, write_random_trades

import tapeline

ROW_GROUP = 131_072
FEED = "udp://127.0.0.1:0,feed=itch,venue=XPSX,date=2026-03-09"


def plain(table):
    """With times as integers, since a datetime has no nanoseconds."""
    table = pa.table(table)
    columns = [c.cast(pa.int64()) if pa.types.is_timestamp(c.type) else c for c in table.columns]
    return pa.table(columns, names=table.column_names)


def by_duckdb(path, where="true"):
    return duckdb.sql(f"FROM read_parquet(?) WHERE {where}", params=[path]).to_arrow_table()


def as_each_reads(path):
    return [plain(read(path)) for read in (pq.read_table, pl.read_parquet, by_duckdb)]


def ascending(path, count):
    rows = pl.int_range(count, eager=True)
    columns = {"time": rows + OPEN, "symbol": "S" + (rows % 999).cast(pl.String)}
    pl.DataFrame(columns | {"price": rows % 77, "size": rows + 1}).write_csv(path)
    return path


def refusal(*arguments):
    done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stderr


def check_statistics(path):
    file = pq.ParquetFile(path)
    for number in range(file.num_row_groups):
        for index, values in enumerate(plain(file.read_row_group(number)).columns):
            statistics = file.metadata.row_group(number).column(index).statistics
            assert statistics.null_count == values.null_count
            bounds = pc.min_max(values).as_py()
            if bounds["min"] is None:
                assert not statistics.has_min_max
            elif pa.types.is_int64(values.type):
                assert {"min": statistics.min_raw, "max": statistics.max_raw} == bounds
            else:
                assert {"min": statistics.min, "max": statistics.max} == bounds


@pytest.mark.parametrize("count", [1, 2, 8, 33, 128, 129, 130, 700, 3000])
def test_random_trades_with_nulls_and_extremes_are_those_of_the_csv(count):
    source = write_random_trades("in.csv", count, seed=count)
    outputs = ["-o", "-", "-o", "zoned.parquet", "-o", "naive.parquet,naive_times=true"]
    expected = rows_of_csv(tapeline_command("merge", source, "--as=trades", *outputs))
    assert len(expected) == count
    for table in as_each_reads("naive.parquet"):
        assert table.to_pylist() == expected
    arrow, polars, duck = as_each_reads("zoned.parquet")
    assert arrow.to_pylist() == polars.to_pylist() == expected
    # DuckDB keeps only the microseconds of a time that has a zone.
    times = ["ts_event", "ts_recv"]
    assert duck.drop_columns(times).to_pylist() == arrow.drop_columns(times).to_pylist()
    for coarse, row in zip(duck["ts_event"].to_pylist(), expected, strict=True):
        assert abs(coarse * 1000 - row["ts_event"]) < 1000
    check_statistics("zoned.parquet")


@pytest.mark.parametrize("floats", [False, True])
def test_the_command_and_python_write_the_table_that_python_gives(floats):
    source = write_random_trades("in.csv", 500, seed=1)
    output = f"command.parquet,floats={str(floats).lower()}"
    tapeline_command("merge", source, "--as=trades", "--source-column=price_size", "-o", output)
    tape = tapeline.read(source, floats=floats, source_column="price_size", batch_rows=77)
    tape.to_parquet("python.parquet")
    for path in "command.parquet", "python.parquet":
        assert pq.read_table(path) == tape.to_arrow()
        assert pl.read_parquet(path).equals(tape.to_polars())
        assert by_duckdb(path)["price"].to_pylist() == tape.to_arrow()["price"].to_pylist()
        check_statistics(path)


def test_readers_that_skip_by_statistics_find_large_ids_and_negative_prices():
    lines = [f"{OPEN},A,-1,1,1", f"{OPEN},é,2,1,{2**64 - 1}"]
    Path("in.csv").write_text("\n".join(["time,symbol,price,size,trade_id", *lines]))
    tapeline_command("merge", "in.csv", "--as=trades", "-o", "a.parquet")
    for where in "trade_id > 5", "trade_id < 5", "price < 0", "price > 0", "symbol > 'z'":
        assert len(by_duckdb("a.parquet", where)) == 1
        assert len(pl.scan_parquet("a.parquet").filter(pl.sql_expr(where)).collect()) == 1


@pytest.mark.parametrize("flag", ["--as=quotes", "--as=levels", "--as=nbbo", "--with-quote"])
def test_each_kind_is_that_of_the_csv(flag, captures):
    flags = [flag, "--symbols=IBM,AAPL", "--source-column=file"]
    text = tapeline_command("merge", *captures, *flags, "-o", "-", "-o", "a.pq,naive_times=true")
    expected = rows_of_csv(text)
    assert len(expected) > 100
    for table in as_each_reads("a.pq"):
        assert table.to_pylist() == expected


def test_rows_are_text_as_it_was_typed():
    rng = random.Random(1)
    values = ["", "007", "1.50", 'say "hi"', "a,b", "two\nlines", "Ä€", "NULL", "x" * 5000]
    rows = [[str(n), rng.choice(values), rng.choice(values[:4]), ""] for n in range(400)]
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["n", "price", "price", "none"], *rows])
    tapeline_command("merge", "in.csv", "--key=n", "--source-column=file", "-o", "a.parquet")
    for table in as_each_reads("a.parquet"):
        assert table.column_names == ["n", "price", "price.1", "none", "file"]
        assert [list(row.values()) for row in table.to_pylist()] == [[*r, "in.csv"] for r in rows]


def test_bars_and_rejects_have_their_types(market):
    Path("in.csv").write_text((market / "psx.csv").read_text() + "never" + "," * 11 + "\n")
    Path("job.toml").write_text("""
        [operator]
        tape = { kind = "source", from = "in.csv", as = "trades" }
        bars = { kind = "bars", inputs = ["tape"], interval = "1s" }
        out = { kind = "sink", inputs = ["bars"], to = ["b.csv", "b.parquet,naive_times=true"] }
        bad = { kind = "sink", inputs = ["tape.errors"], to = ["r.csv", "r.parquet"] }
    """)
    tapeline_command("run", "job.toml")
    price, size = pa.decimal128(19, 9), pa.decimal128(19, 6)
    types = {"time": pa.timestamp("ns"), "close": price, "vwap": price, "volume": size}
    assert {name: pq.read_schema("b.parquet").field(name).type for name in types} == types
    assert pq.read_schema("r.parquet").field("line").type == pa.uint64()
    for name, texts in ("b", {"symbol"}), ("r", {"input", "reason", "record"}):
        expected = [
            {k: (v if k in texts else Decimal(v)) if v else None for k, v in row.items()}
            for row in csv.DictReader(Path(f"{name}.csv").read_text().splitlines())
        ]
        assert expected
        for table in as_each_reads(f"{name}.parquet"):
            assert table.to_pylist() == expected


def test_an_empty_result_has_its_columns(market):
    tapeline_command(
        "merge", market / "psx.csv", "--as=trades", "--symbols=NONE", "-o", "a.parquet"
    )
    for table in as_each_reads("a.parquet"):
        assert (len(table), table.num_columns) == (0, 12)


def test_the_footer_has_the_statistics(captures):
    tapeline_command("merge", *captures, "-o", "a.parquet", "--stats", "stats.json")
    tapeline_command("merge", *captures, "-o", "b.parquet")
    stats = json.loads(Path("stats.json").read_text())
    assert tapeline.read_ledger("a.parquet") == stats
    assert stats["digest"] != "0" * 16
    unasked = tapeline.read_ledger("b.parquet")
    assert unasked | {"threads": None} == stats | {"threads": None, "digest": None}


@pytest.mark.parametrize("cpus", [1, 2])
def test_row_groups_that_were_written_before_a_new_start_are_taken_back(cpus):
    count = 2 * ROW_GROUP + 9000
    with Path(ascending("in.csv", count)).open("a") as file:
        file.write(f"{OPEN - 1},S0,1,0\n")
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cpus]))
    tapeline_command("merge", "in.csv", "--as=trades", "--cpus", allowed, "-o", "a.parquet")
    assert pq.read_metadata("a.parquet").num_row_groups == 3
    for table in as_each_reads("a.parquet"):
        assert table["size"].cast(pa.int64()) == pa.chunked_array([pa.arange(0, count + 1)])
        assert table["symbol"].to_pylist()[1:] == [f"S{row % 999}" for row in range(count)]
    check_statistics("a.parquet")


def test_a_run_that_fails_or_is_killed_leaves_the_earlier_file():
    ascending("in.csv", 2 * ROW_GROUP)
    Path("a.parquet").write_text("earlier")
    merge = [COMMAND, "merge", "--as=trades", "--reorder=0", "-o", "a.parquet"]

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    full = subprocess.run([*merge, "in.csv"], capture_output=True, preexec_fn=with_little_room)
    assert (full.returncode, b"a.parquet: cannot write" in full.stderr) == (1, True)

    def has_written(pid):
        unnamed = (fd for fd in Path(f"/proc/{pid}/fd").iterdir() if "/#" in str(fd.readlink()))
        return any(fd.stat().st_size > 1000 for fd in unnamed)

    with subprocess.Popen([*merge, "-"], stdin=subprocess.PIPE) as child:
        child.stdin.write(Path("in.csv").read_bytes())
        child.stdin.flush()
        eventually(lambda: has_written(child.pid))
        child.kill()
    assert Path("a.parquet").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["a.parquet", "in.csv"]


def test_the_loops_of_a_replay_are_one_file(market):
    outputs = ["-o", "-", "-o", "a.parquet", "--as=trades"]
    text = tapeline_command("replay", market / "psx.csv", "--speed=max", "--loop=2", *outputs)
    assert rows_of(pq.read_table("a.parquet")) == rows_of_csv(text)


def test_a_live_run_names_its_file_when_it_is_stopped(market):
    command = [COMMAND, "merge", FEED, "--max-ahead=off", "--idle=sleep", "--no-pin"]
    command += ["-o", "a.parquet", "-o", "a.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        try:
            listening = next(line for line in child.stderr if "listening on" in line)
            address = "udp://" + listening.split("udp://")[1].split()[0].strip(".,;")
            tapeline_command("replay", market / "psx.pcap", "-o", address, "--speed", "20")
            assert not Path("a.parquet").exists()
        finally:
            child.send_signal(signal.SIGTERM)
            child.communicate(timeout=60)
    expected = rows_of_csv(Path("a.csv").read_text())
    assert len(expected) > 100
    assert rows_of(pq.read_table("a.parquet")) == expected


@pytest.mark.parametrize(
    ("command", "output", "message"),
    [
        ("merge", "a.parquet.gz", "compressed inside"),
        ("merge", "a.csv,floats=true", "are for Parquet"),
        ("replay", "a-{n}.parquet", "whole only when the run ends"),
        ("replay", "a.parquet,rotate=1h", "rotate= is for tapes"),
    ],
)
def test_what_cannot_be_written_is_refused(command, output, message):
    code, said = refusal(command, ascending("in.csv", 1), "-o", output)
    assert (code, message in said) == (2, True), said
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_the_command_points_to_python_for_a_parquet_input():
    tapeline_command("merge", ascending("in.csv", 1), "-o", "a.parquet")
    code, said = refusal("merge", "a.parquet")
    assert (code, "tapeline.read()" in said) == (1, True), said
