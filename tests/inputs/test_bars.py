"""Bars against those of SQLite, and the cancels that they are net of."""

import csv
import os
import random
import struct
import unittest
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from sql_bars import bars_by_sql, bars_in
from wire import DAY, LINE_A, OPEN, SECOND, Itch, Pillar, write_capture

from rig import ANY_PORT, ITCH, LiveTest, eventually

DATA = Path(os.environ.get("TAPELINE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))
MINUTE = 60 * SECOND
COLUMNS = ("ts_event", "venue", "symbol", "price", "size", "kind", "trade_id", "conditions")
IN_A_REGION = """
[region.r]
width = 3
[operator]
in = { kind = "source", from = "trades.csv" }
bars = { kind = "bars", region = "r", interval = "1s", prices = "%s", inputs = [
  { from = "in", dispatch = "hash", expression = "symbol" }] }
out = { kind = "sink", inputs = ["bars"], to = "-" }
"""


def row_of(*values):
    return dict(zip(COLUMNS, map(str, values), strict=True))


def read_table(path, **dialect):
    with path.open() as file:
        return list(csv.DictReader(file, **dialect))


def in_order(rows):
    return sorted(rows, key=lambda row: int(row["ts_event"]))


def random_market(seed, count):
    """Venues share their ids. A trade is amended at most once, soon or much later."""
    chance = random.Random(seed)
    shares = ["", "", "@", "F", "@F I", "T", "Z", "4 B", "@  B", "P", "M", "6  M", "C", "L", "@O I"]
    markets = [
        *((venue, ["A", "B", "C"], shares) for venue in ("XNYS", "XPSX", "IEXG", "FINY")),
        ("XPHL", ["A     270115C00001000"], list("ISBFuvT")),
        ("GLBX", ["ESM4"], ["", "I"]),
    ]
    rows, standing, last_ids, time = [], [], {}, OPEN
    for _ in range(count):
        time += chance.choice([0, 0, 1, SECOND // 4])
        price, size = chance.randint(90, 110) / 4, chance.choice([1, 99, 100, 300])
        if standing and chance.random() < 0.2:
            old = standing.pop(
                -chance.randint(1, chance.choice([min(3, len(standing)), len(standing)]))
            )
            changes = [
                {"kind": "cancel", "conditions": ""},
                {"kind": "cancel", "conditions": "", "price": "", "size": ""},
                {"kind": "correction", "conditions": "", "price": str(price), "size": str(size)},
                {"kind": "correction", "conditions": "", "price": "", "size": str(size)},
                {"kind": "correction", "conditions": "I", "price": str(price)},
            ]
            rows.append(old | {"ts_event": str(time)} | chance.choice(changes))
            continue
        venue, symbols, codes = chance.choice(markets)
        last_ids[venue] = last_ids.get(venue, 0) + 1
        kind = "cross" if chance.random() < 0.1 else "trade"
        symbol, conditions = chance.choice(symbols), chance.choice(codes)
        rows.append(row_of(time, venue, symbol, price, size, kind, last_ids[venue], conditions))
        standing.append(rows[-1])
    return rows


class BarTest(LiveTest):
    maxDiff = 2000

    def write_trades(self, rows):
        with (self.folder / "trades.csv").open("w") as file:
            writer = csv.DictWriter(file, [*COLUMNS, "flags"], lineterminator="\n")
            writer.writeheader()
            writer.writerows(row | {"flags": "" if row["price"] else "no_price"} for row in rows)

    def bars(self, *arguments):
        return bars_in(self.finish("merge", *map(str, arguments)))

    def assert_same(self, got, expected):
        self.assertTrue(expected)
        for ours, theirs in zip(got, expected, strict=False):
            self.assertEqual(ours, theirs)
        self.assertEqual(len(got), len(expected))


@unittest.skipUnless(DATA.is_dir(), f"no data at {DATA}; set TAPELINE_TEST_DATA")
class RealFiles(BarTest):
    def iex_trades(self, name):
        """As tshark read them."""
        letters = {"Extended": "T", "Odd": "I", "Cross": "X"}
        return in_order(
            row_of(
                message["ts_ns"],
                "IEXG",
                *(message[field] for field in ("symbol", "price", "size")),
                "cancel" if message["msg_type"] == "B" else "trade",
                message["trade_id"],
                "".join(code for word, code in letters.items() if word in message["sale_flags"]),
            )
            for message in read_table(DATA / f"iex/{name}.expected.csv")
        )

    def test_iex(self):
        for name, flag, interval in (
            ("TOPS16.pcapng.gz", "1s", SECOND),
            ("Tops.v1.6.zst", "1m", MINUTE),
        ):
            self.assert_same(
                self.bars(DATA / "iex" / name, "--bars", flag),
                bars_by_sql(self.iex_trades(name), interval),
            )

    def test_a_day_of_iex_is_net_of_its_busts(self):
        daily = self.bars(DATA / "iex/TOPS16.pcapng.gz", "--bars", "1d")
        self.assert_same(daily, bars_by_sql(self.iex_trades("TOPS16.pcapng.gz"), DAY))
        self.assertEqual([bar[6] for bar in daily if bar[1] == "ZXIET"], [68_152])

    def test_daily_taq(self):
        path = DATA / "taq/EQY_US_ALL_TRADE_20250701.psv"
        midnight = int(datetime(2025, 7, 1, tzinfo=ZoneInfo("America/New_York")).timestamp())

        def time_of(row):
            text = row["Participant Timestamp"] or row["Time"]
            seconds = 3600 * int(text[:2]) + 60 * int(text[2:4]) + int(text[4:6])
            return (midnight + seconds) * SECOND + int(text[6:])

        trades = in_order(
            row_of(
                time_of(row),
                *(row[name] for name in ("Exchange", "Symbol", "Trade Price", "Trade Volume")),
                "cancel" if row["Trade Correction Indicator"] in ("10", "11") else "trade",
                row["Trade Id"],
                row["Sale Condition"].strip(),
            )
            for row in read_table(path, delimiter="|")
            if row["Trade Correction Indicator"] != "12"
        )
        for flag, interval in ("1d", DAY), ("1m", MINUTE):
            bars = self.bars(path, "--bars", flag)
            self.assert_same(bars, bars_by_sql(trades, interval, taq=True))
        daily = self.bars(path, "--bars", "1d", "--symbols", "YXT")
        self.assertEqual([bar[5] for bar in daily], [919_299])


class Markets(BarTest):
    def test_random_markets_in_a_chain_and_in_a_region(self):
        # The longest does not fit the memory in which trades wait for their busts.
        for seed, count in enumerate([40, 300, 300, 1000, 9000]):
            with self.subTest(seed=seed):
                rows = random_market(seed, count)
                self.write_trades(rows)
                prices = "all" if seed == 2 else "eligible"
                expected = bars_by_sql(rows, SECOND, every_print=prices == "all")
                self.assert_same(
                    self.bars("trades.csv", "--bars", "1s", "--prices", prices), expected
                )
                (self.folder / "job.toml").write_text(IN_A_REGION % prices)
                self.assert_same(bars_in(self.finish("run", "job.toml")), expected)

    def test_a_replay_takes_out_only_the_busts_of_open_bars(self):
        rows = random_market(7, 1500)
        self.write_trades(rows)
        run = self.finish(
            "replay", "trades.csv", "--speed", "max", "--bars", "1s", "--rejects", "r.csv"
        )
        self.assert_same(bars_in(run), bars_by_sql(rows, SECOND, live=True))
        reasons = {row["reason"] for row in read_table(self.folder / "r.csv")}
        self.assertEqual(reasons, {"its trade is in no open bar"})

    def test_captures_their_tape_and_their_table_give_the_bars_of_the_true_trades(self):
        self.generate("--events", "30000", "--symbols", "16")
        truth = read_table(self.folder / "truth.csv")
        self.assertEqual({row["kind"] for row in truth}, {"trade", "cross", "cancel", "correction"})
        captures = ["nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap,venue=XPHL"]
        self.finish("merge", *captures, "-o", "day.tape", "-o", "day.csv")
        for inputs in captures, ["day.tape"], ["day.csv"]:
            self.assert_same(
                self.bars(*inputs, "--bars", "10ms"), bars_by_sql(truth, SECOND // 100)
            )


class Rules(BarTest):
    def closes(self, trades, *flags):
        """Takes (price, size, kind) of trades that have one time and no ids."""
        self.write_trades(row_of(OPEN, "XNYS", "A", *trade, "", "") for trade in trades)
        return [
            row["close"]
            for row in self.finish("merge", "trades.csv", "--bars", "1m", *flags).rows()
        ]

    def test_a_cancel_with_no_id_takes_the_latest_of_its_look_alikes(self):
        trades = [(5, 100, "trade"), (6, 100, "trade"), (5, 100, "trade"), (5, 100, "cancel")]
        self.assertEqual(self.closes(trades), ["6"])
        self.assertEqual(self.closes([*trades, (5, 100, "trade")]), ["5"])
        self.assertEqual(self.closes(trades[2:]), [])

    def test_a_filter_cannot_hide_a_bust(self):
        trades = [(5, 100, "trade"), (6, 100, "trade"), (6, 100, "cancel")]
        self.assertEqual(self.closes(trades, "--where", "kind == 'trade'"), ["5"])

    def test_a_bust_counts_though_it_comes_after_the_last_bar(self):
        rows = "1,trade,1,10,100", "2,trade,2,99,100", "8,cancel,2,99,100", "9,cancel,7,5,100"
        lines = "".join(f"2026-03-09T13:30:0{row[0]}Z,A{row[1:]}\n" for row in rows)
        (self.folder / "t.csv").write_text("ts_event,symbol,kind,trade_id,price,size\n" + lines)
        run = self.finish("merge", "t.csv", "--bars=1m", "--to=13:30:05", "--where=size > 1")
        self.assertEqual([(bar["high"], bar["volume"]) for bar in run.rows()], [("10", "100")])
        self.assertIn("change no bar (1)", run.err)

    def test_lots_tell_an_odd_lot(self):
        (self.folder / "lots.csv").write_text("symbol,lot\nA,40\n")
        trades = [(5, 40, "trade"), (6, 39, "trade")]
        self.assertEqual(self.closes(trades), [""])
        self.assertEqual(self.closes(trades, "--lots", "lots.csv"), ["5"])

    def test_a_trf_correction_does_not_cancel_its_own_new_trade(self):
        def report(kind, time, ids, size):
            head = struct.pack(f"<4I{len(ids)}I", *divmod(time, SECOND), 1, 0, *ids)
            terms = struct.pack("<IQ4sII", 50_000, size * 10**6, b"    ", *divmod(OPEN, SECOND))
            return Pillar.message(kind, head + terms)

        feed, later = Pillar(), OPEN + MINUTE
        packets = [
            (OPEN, feed.packet(1, [feed.reset(OPEN), feed.mapping()], OPEN)),
            (later, feed.packet(3, [report(212, later, [7, 7], 300)], later)),
        ]
        write_capture(self.folder / "trf.pcap", [(time, LINE_A, data) for time, data in packets])
        self.assertEqual([bar[6] for bar in self.bars("trf.pcap", "--bars", "1m")], [300])

    def test_what_cannot_give_bars_is_refused(self):
        self.write_trades(random_market(0, 5))
        for flags, words in [
            (["--bars", "0s"], "above 0"),
            (["--prices", "all"], "Add --bars"),
            (["--bars", "1m", "-o", "x.tape"], "bars are a table"),
            (["--bars", "1m", "--as", "rows"], "trades alone"),
            (["--bars", "1m", "--group-by", "symbol"], "time order"),
            (["--bars", "1m", "--source-column", "from"], "several inputs"),
        ]:
            self.assertIn(words, self.finish("merge", "trades.csv", *flags, status=2).err)


def bust(time, trade_id):
    return Itch.message(b"B", time, struct.pack(">Q", trade_id))


class Cancels(BarTest):
    def write_itch(self, name, messages, first=1):
        packets = [
            (OPEN + at, LINE_A, Itch().packet(first + at, messages[at : at + 500], None))
            for at in range(0, len(messages), 500)
        ]
        write_capture(self.folder / name, packets)
        return f"{name},{Itch.options}"

    def test_a_cancel_finds_its_trade_on_disk_once(self):
        ids = list(range(1, 80_001))
        random.Random(1).shuffle(ids)
        busted = [ids[0], ids[4095], ids[4096], ids[9000], ids[-1]]
        messages = [Itch().trade(OPEN, one, cents=100 * one % 99_900 + 100) for one in ids]
        messages += [bust(OPEN + 1, one) for one in [*busted, ids[0], 90_000]]
        run = self.finish(
            "merge", self.write_itch("a.pcap", messages), "--where", "kind == 'cancel'"
        )
        self.assertEqual(
            [(row["price"], row["size"], row["flags"]) for row in run.rows()],
            [(str(one % 999 + 1), "100", "") for one in busted] + 2 * [("", "", "no_price")],
        )

    def test_a_late_starter_s_cancel_is_a_copy_of_the_whole_one(self):
        messages = [Itch().trade(OPEN, 1), Itch().trade(OPEN + 1, 2), bust(OPEN + 2, 1)]
        self.finish("merge", self.write_itch("late.pcap", messages[1:], first=2), "-o", "late.tape")
        self.finish("merge", self.write_itch("whole.pcap", messages), "-o", "whole.csv")
        rows = self.finish("merge", "late.tape", "whole.csv").rows()
        self.assertEqual([row["size"] for row in rows if row["kind"] == "cancel"], ["100"])

    def test_a_live_bar_closes_in_a_silence_and_a_later_bust_is_a_loss(self):
        feed = Itch()
        run = self.start("merge", f"{ANY_PORT},{ITCH}", "--bars", "10ms")
        (port,) = run.ports()
        trades = [feed.trade(OPEN, 1, cents=500), feed.trade(OPEN, 2, cents=600)]
        self.send(port, feed.packet(1, [*trades, bust(OPEN + 1, 2)], None))
        (bar,) = eventually(run.rows)
        self.assertEqual((bar["high"], bar["volume"]), ("5", "100"))
        self.send(
            port, feed.packet(4, [bust(OPEN + MINUTE, 1), feed.trade(OPEN + MINUTE, 3)], None)
        )
        eventually(lambda: len(run.rows()) == 2)
        self.assertIn("left out of the bars (1)", run.drain(status=3).err)
