import json
import os
import random
import subprocess
import sys
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import rows_of, rows_of_csv, tapeline_command

import tapeline

HEADER = "ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags\n"
OPEN = 1773063000 * 10**9


def trades_at(path, offsets):
    lines = (f"{OPEN + offset},IBM,1,{row + 1}\n" for row, offset in enumerate(offsets))
    Path(path).write_text("time,symbol,price,size\n" + "".join(lines))
    return path


@pytest.mark.parametrize("kind", ["quotes", "levels", "nbbo", "trades"])
def test_each_kind_is_what_the_command_gives(kind, captures):
    flags = ["--with-quote"] if kind == "trades" else []
    expected = rows_of_csv(
        tapeline_command("merge", *captures, "--as", kind, "--symbols=IBM", *flags)
    )
    tape = tapeline.read(captures, as_=kind, with_quote=bool(flags), symbols="IBM")
    tape.to_parquet("tape.parquet")
    assert len(expected) > 100
    assert rows_of(tape.to_polars()) == rows_of(pq.read_table("tape.parquet")) == expected
    with pytest.raises(tapeline.UsageError, match="one kind"):
        tapeline.read(captures, as_=f"{kind},quotes,nbbo")


def test_bars_are_those_of_the_command(captures):
    tapeline_command("merge", *captures, "--bars=1s", "--prices=all", "-o", "bars.parquet")
    expected = pq.read_table("bars.parquet").to_pylist()
    tape = tapeline.read(captures, bars=timedelta(seconds=1), prices="all", batch_rows=100)
    tape.to_parquet("again.parquet")
    assert len(expected) > 100
    for table in (tape.to_arrow(), pa.Table.from_batches(tape), pq.read_table("again.parquet")):
        assert table.to_pylist() == expected
    volume = tapeline.read(captures, bars="1d", floats=True).to_polars()["volume"].sum()
    assert volume == sum(bar["volume"] for bar in expected)
    with pytest.raises(tapeline.UsageError, match="files and pipes"):
        tapeline.read("udp://127.0.0.1:0", bars="1s")


def test_captures_give_the_markets_truth_in_every_library(market, captures):
    truth = rows_of_csv((market / "truth.csv").read_text())
    tape = tapeline.read(captures, batch_rows=1000)
    frame = pl.DataFrame(tape)
    assert frame.schema["ts_event"] == pl.Datetime("ns", "UTC")
    assert frame.schema["price"] == pl.Decimal(19, 9)
    tape.to_parquet("tape.parquet")
    for table in (frame, tape.to_polars(), tape.to_pandas(), pq.read_table("tape.parquet")):
        assert rows_of(table) == truth
    batches = list(tape)
    assert max(map(len, batches)) <= 1000
    pa.Table.from_batches(batches).validate(full=True)

    tapeline_command("merge", *captures, "-o", "null:", "--stats", "stats.json")
    digest = json.loads(Path("stats.json").read_text())["digest"]
    assert tape.ledger["digest"] == tapeline.read_ledger("tape.parquet")["digest"] == digest
    assert tape.ledger["out"] == len(truth)


def test_options_select_as_the_flags_do(market, captures):
    symbols = sorted({row["symbol"] for row in rows_of_csv((market / "psx.csv").read_text())})[:9]
    flags = ["--symbols", ",".join(symbols), "--from", "09:30:01", "--to", "2026-03-09T13:30:08Z"]
    flags += ["--where", "size >= 100", "--source-column", "file", "--gap-wait", "2ms"]
    expected = rows_of_csv(tapeline_command("merge", *captures, *flags))
    tape = tapeline.read(
        captures,
        symbols=set(symbols),
        start="09:30:01",
        end=datetime(2026, 3, 9, 13, 30, 8, tzinfo=timezone.utc),
        where="size >= 100",
        source_column="file",
        gap_wait=timedelta(milliseconds=2),
    )
    assert len(expected) > 10
    with pytest.warns(tapeline.TapelineWarning, match="was taken as"):
        assert rows_of(tape) == expected


def test_each_trade_comes_once_unless_duplicates_are_kept(market):
    twice = [market / "truth.csv"] * 2
    truth = rows_of_csv(twice[0].read_text())
    tape = tapeline.read(twice)
    assert rows_of(tape) == truth
    assert tape.ledger["duplicates"] == len(truth)
    assert len(rows_of(tapeline.read(twice, keep_duplicates=True))) == 2 * len(truth)


def test_extreme_and_unknown_values_are_exact_and_floats_are_the_nearest():
    rng = random.Random(1)
    prices = [Decimal(rng.randrange(-(2**63) + 1, 2**63)).scaleb(-9) for _ in range(300)]
    lines = [f"{OPEN + n},,,Ä=1,{p},0.000001,,trade,{2**64 - 1},,,\n" for n, p in enumerate(prices)]
    lines.append(f"{OPEN + 999},{OPEN},XNYS,A,,,B,cancel,,7,@F,gap|no_price\n")
    Path("-a.csv").write_text(HEADER + "".join(lines))
    tape = tapeline.read("-a.csv")
    assert rows_of(tape) == rows_of(tape.to_pandas()) == rows_of_csv(HEADER + "".join(lines))
    floats = tapeline.read("-a.csv", floats=True).to_arrow()
    assert floats["price"].to_pylist() == [*map(float, prices), None]


def test_a_file_that_proves_unsorted_late_gives_each_trade_once():
    path = trades_at("a.csv", [*range(1, 700_000), 0])
    tape = tapeline.read(path)
    assert tape.to_parquet("a.parquet")["ports"][0]["sorted_whole"]
    expected = pl.Series([700_000, *range(1, 700_000)])
    for frame in (pl.DataFrame(tape), tape.to_polars(), pl.read_parquet("a.parquet")):
        assert frame["size"].cast(pl.Int64).equals(expected)


def test_a_loss_is_an_error_at_the_end_unless_it_is_allowed(market):
    Path("cut.pcap").write_bytes((market / "psx.pcap").read_bytes()[:1_000_001])
    tape, rows = tapeline.read("cut.pcap,venue=XPSX"), []
    with pytest.raises(tapeline.LossError, match=r"cut\.pcap.*allow_loss=True"):
        rows.extend(tape)
    with pytest.raises(Exception, match=r"cut\.pcap.*allow_loss=True"):
        pl.DataFrame(tape)
    with pytest.raises(tapeline.LossError):
        tape.to_parquet("cut.parquet")
    with pytest.warns(tapeline.TapelineWarning, match=r"cut\.pcap") as caught:
        allowed = tapeline.read("cut.pcap,venue=XPSX", allow_loss=True).to_arrow()
    assert caught[0].filename == __file__
    assert len(allowed) > 0
    assert allowed == pa.Table.from_batches(rows) == pq.read_table("cut.parquet")


def test_trades_out_of_order_are_flagged_and_warned_of():
    tape = tapeline.read(trades_at("a.csv", [0, 10**9, 5]), reorder="1ms")
    with pytest.warns(tapeline.TapelineWarning, match="out of order .* Widen reorder "):
        assert tape.to_polars()["flags"].to_list().count("late") == 1


def test_bad_input_and_options_say_where_and_why(tmp_path):
    good = trades_at("good.csv", [1])
    with pytest.raises(tapeline.InputError, match=r"missing\.pcap: cannot open"):
        tapeline.read([good, "missing.pcap"])
    with pytest.raises(tapeline.UsageError, match=r"^max_hold: 'soon'"):
        tapeline.read(good, max_hold="soon")
    with pytest.raises(tapeline.UsageError, match="symbols: give at least one"):
        tapeline.read(good, symbols=[])
    with pytest.raises(TypeError, match="no option 'symbol'"):
        tapeline.read(good, symbol="IBM")
    Path("bad.csv").write_text(Path(good).read_text() + f"{OPEN + 2},IBM,dear,1\n")
    Path("out.parquet").write_text("earlier")
    with pytest.raises(tapeline.InputError, match=r"bad\.csv: line 3: .*'dear'"):
        tapeline.read("bad.csv").to_parquet("out.parquet")
    assert Path("out.parquet").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


def test_paths_mean_what_they_did_when_it_was_called(tmp_path, monkeypatch):
    tape = tapeline.read(trades_at(os.fsdecode(b"\xff.csv"), [1, 2]))
    (tmp_path / "other").mkdir()
    monkeypatch.chdir("other")
    assert len(tape.to_arrow()) == 2


def test_close_ends_every_pass(market):
    with tapeline.read(market / "psx.csv", batch_rows=10, batch_age="1s") as tape:
        passes = [iter(tape), iter(tape)]
        assert [len(next(one)) for one in passes] == [10, 10]
    for one in passes:
        with pytest.raises(tapeline.UsageError, match="closed before its end"):
            next(one)


def test_pandas_frames_of_tapes_merge_again_and_again(market):
    frame = tapeline.read(market / "psx.csv").to_pandas()
    merged = tapeline.merge_sorted("ts_event", tapeline.merge_sorted("ts_event", frame), frame)
    assert merged.dtypes.equals(frame.dtypes)


def test_an_empty_tape_has_its_columns():
    tape = tapeline.read(trades_at("a.csv", []))
    assert tape.to_parquet("a.parquet")["out"] == 0
    assert (
        pl.DataFrame(tape).columns == pq.read_schema("a.parquet").names == HEADER.strip().split(",")
    )


def test_a_stream_that_is_not_read_stops_reading_its_input():
    writer = subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    with writer, tapeline.read(f"/dev/fd/{writer.stdout.fileno()}", reorder="0") as tape:
        try:
            first = next(iter(tape))
            written = int(writer.stderr.readline())
            following = next(iter(tape))
            for whole in tape.to_arrow, lambda: pl.DataFrame(tape):
                with pytest.raises(Exception, match="some of this one has been"):
                    whole()
        finally:
            writer.kill()
    assert written < 1_000_000
    assert following["size"][0].as_py() == len(first) + 1


ENDLESS = f"""
import os, select, sys
print("time,symbol,price,size", flush=True)
row = 0
while select.select([], [1], [], 0.5 if row > 100_000 else None)[1] and row < 1_000_000:
    os.write(1, "".join(f"{{{OPEN} + n}},A,1,{{n + 1}}\\n" for n in range(row, row + 100)).encode())
    row += 100
print(row, file=sys.stderr, flush=True)
sys.stdin.read()
"""
