"""Parquet files and in-memory tables as the inputs of `read`."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import rows_of, rows_of_csv
from random_trades import OPEN, write_random_trades

import tapeline


def trades(**changes):
    times = pa.array([OPEN + 2, OPEN + 1], pa.timestamp("ns", "UTC"))
    columns = {"time": times, "symbol": ["A", "B"], "price": [0.1, 2.5], "size": [1, 2]}
    return pa.table(columns | changes)


@pytest.mark.parametrize("seed", range(4))
def test_a_tape_comes_back_unchanged_from_every_library(seed):
    tape = tapeline.read(write_random_trades("in.csv", 400, seed))
    table = tape.to_arrow()
    tape.to_parquet("a.parquet")
    stream = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(50))
    for source in "a.parquet", Path("a.parquet"), table, tape.to_polars(), tape.to_pandas(), stream:
        again = tapeline.read(source)
        assert again.to_arrow() == again.to_arrow() == table
        assert again.ledger["digest"] == tape.ledger["digest"]


def test_they_merge_beside_captures_under_their_own_names(market, captures):
    Path("date=2026-03-09").mkdir()
    tapeline.read(captures[0]).to_parquet("date=2026-03-09/nyse.parquet")
    psx = tapeline.read(captures[1]).to_polars().drop("venue")
    tape = tapeline.read(["*/*.parquet", (psx, "venue=XPSX"), captures[2]], source_column="from")
    table = tape.to_arrow()
    assert rows_of(table.drop_columns("from")) == rows_of_csv((market / "truth.csv").read_text())
    names = ["date=2026-03-09/nyse.parquet", "table 2", str(market / "phlx.pcap")]
    assert [port["name"] for port in tape.ledger["ports"]] == names
    assert set(table["from"].to_pylist()) == set(names)


def test_a_table_in_any_order_is_sorted_with_each_row_once():
    rows = pl.int_range(100_000, eager=True)
    frame = pl.DataFrame({"time": rows + OPEN, "symbol": "A", "price": 1, "size": rows + 1})
    frame.reverse().write_parquet("a.parquet")
    for source in "a.parquet", frame.reverse(), frame.reverse().to_pandas():
        assert tapeline.read(source).to_polars()["size"].cast(pl.Int64).equals(frame["size"])


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (pa.array([OPEN + 7], pa.timestamp("ns", "America/New_York")), ""),
        (pa.array([OPEN + 7], pa.timestamp("ns", "+05:30")), ""),
        (pa.array([OPEN + 7 - 4 * 3600 * 10**9], pa.timestamp("ns")), ",tz=America/New_York"),
        (pa.array([OPEN % (86400 * 10**9) + 7], pa.time64("ns")), ",date=2026-03-09,tz=UTC"),
        (pa.array([OPEN + 7]), ""),
    ],
)
def test_other_peoples_tables_are_read_exactly(times, options):
    columns = {"at": times, "ticker": pa.array(["IBM"]).dictionary_encode(), "price": [1e-7]}
    columns |= {"qty": pa.array([0.1], pa.float32()), "notes": [[1, 2]]}
    pq.write_table(pa.table(columns), "a.parquet")
    [row] = rows_of(tapeline.read(f"a.parquet,time=at{options}"))
    assert (row["ts_event"], row["symbol"]) == (OPEN + 7, "IBM")
    assert (row["price"], row["size"]) == (Decimal("1e-7"), Decimal("0.1"))


def test_an_empty_table_and_a_query_are_inputs():
    query = duckdb.from_arrow(trades(time=[datetime(2026, 3, 9)] * 2)).filter("price > 1")
    pq.write_table(trades()[:0], "none.parquet")
    inputs = [trades()[:0], pl.DataFrame(trades())[:0], "none.parquet", (query, "tz=UTC")]
    with pytest.warns(tapeline.TapelineWarning, match="table 1 and 2 more: the input is empty"):
        assert tapeline.read(inputs).to_arrow()["symbol"].to_pylist() == ["B"]


def test_what_is_wrong_is_named():
    inexact = trades(price=[1, 0.1 + 0.2])
    with pytest.raises(tapeline.InputError, match=r"^table 1: line 3: .*round=true"):
        tapeline.read(inexact).to_arrow()
    assert tapeline.read([(inexact, "round=true")]).to_arrow()["price"][0].as_py() == Decimal(".3")
    with pytest.raises(tapeline.InputError, match=r"^table 1: the column 'symbol'"):
        tapeline.read(trades(symbol=[b"\xff", b"A"])).to_arrow()
    with pytest.raises(tapeline.InputError, match=r"^gone\.parquet: cannot open"):
        tapeline.read("gone.parquet")
    with pytest.raises(tapeline.UsageError, match=r"^table 1: there is no option colour="):
        tapeline.read([(trades(), "colour=red")])
    with pytest.raises(TypeError, match=r"collect\(\)"):
        tapeline.read(pl.LazyFrame(trades()))
    pq.write_table(trades(), "a.parquet")
    Path("cut.parquet").write_bytes(Path("a.parquet").read_bytes()[:-1])
    with pytest.raises(tapeline.InputError, match=r"^cut\.parquet: cannot read it as Parquet"):
        tapeline.read("cut.parquet").to_arrow()


def test_the_rest_of_a_stream_that_failed_does_not_pass_for_the_whole():
    def batches():
        yield from trades().to_batches()
        raise ValueError("the server has gone")

    tape = tapeline.read(pa.RecordBatchReader.from_batches(trades().schema, batches()))
    with pytest.raises(ValueError, match="the server has gone"):
        tape.to_arrow()
    with pytest.raises(tapeline.UsageError, match="has read some of it"):
        tape.to_arrow()
