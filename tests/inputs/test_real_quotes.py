"""Real books and quotes, against the answers of other programs."""

import csv
import gzip
import itertools
import os
import struct
import subprocess
import unittest
from bisect import bisect_left
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from quotes import QuoteTest, Rebuilt, sides

DATA = Path(os.environ.get("TAPELINE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))
SAMPLES = DATA.resolve().parent / "samples/quotes"
EMPTY = (None, 0, None, 0)


def setUpModule():
    if not SAMPLES.is_dir():
        raise unittest.SkipTest(f"no samples at {SAMPLES}; set TAPELINE_TEST_DATA")


def answers(name):
    path = SAMPLES / name
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(csv.DictReader(file))


def changes(rows, key):
    """Without those that repeat their key's last top. A book starts empty."""
    last = defaultdict(lambda: EMPTY)
    for row in rows:
        if sides(row) != last[key(row)]:
            last[key(row)] = sides(row)
            yield row


def fields(name, file):
    return [(row["field"], row["value"]) for row in answers(name) if row["file"] == file]


class Books(QuoteTest):
    def quotes(self, path, *flags):
        """In the feed's order."""
        return self.finish("stack", str(path), "--as", "quotes", *flags).rows()

    def assert_tops(self, rows, expected, columns):
        self.assert_same(
            [(sides(row), row["symbol"], *(row[ours] for ours in columns)) for row in rows],
            [(sides(row), row["symbol"], *(row[c] for c in columns.values())) for row in expected],
        )

    def test_itch(self):
        rows = self.quotes(DATA / "itch/ex20101224.TEST_ITCH_50")
        midnight = 1293166800 * 10**9
        rows = [row | {"ts_event": str(int(row["ts_event"]) - midnight)} for row in rows]
        expected = answers("itch/ex20101224.TEST_ITCH_50.bbo.expected.csv")
        self.assert_tops(rows, expected, {"seq": "seq", "ts_event": "ts_ns_since_midnight_et"})

    def test_iex_deep(self):
        rows = self.quotes(SAMPLES / "iex/DEEP10-part.pcap.gz")
        expected = answers("iex/DEEP10-part.pcap.gz.bbo.expected.csv.gz")
        self.assert_tops(rows, expected, {"seq": "seq", "ts_event": "ts_ns"})

    def test_iex_tops(self):
        for name in ("TOPS16.pcapng.gz", "Tops.v1.6.zst"):
            rows = self.quotes(DATA / "iex" / name)
            expected = answers(f"iex/{name}.quotes.expected.csv.gz")
            expected = list(changes(expected, lambda row: row["symbol"]))
            self.assert_tops(rows, expected, {"seq": "seq", "ts_event": "ts_ns"})

    def test_databento_orders(self):
        for name in ("XNAS.ITCH.ARL-20250717", "GLBX.MDP3.ESM4-20240508"):
            expected = answers(f"dbn/{name}.mbo.dbn.zst.bbo.expected.csv")
            rows = self.quotes(SAMPLES / f"dbn/{name}.mbo.dbn.zst")
            self.assert_tops(rows, expected, {"ts_event": "ts_ns"})

    def depth_after_each_seq(self, name):
        book, found = Rebuilt(), {}
        for row in self.finish("stack", str(SAMPLES / name), "--as", "levels").rows():
            found[int(row["seq"])] = book.apply(row).depth(10)
        return found

    def test_levels_rebuild_ten_of_each_side(self):
        found = self.depth_after_each_seq("dbn/XNAS.ITCH.ARL-20250717.mbo.dbn.zst")
        rows = answers("dbn/XNAS.ITCH.ARL-20250717.depth10.expected.csv.gz")
        ours, theirs, book = [], [], ([], [])
        for seq, row in {int(row["sequence"]): row for row in rows}.items():
            if seq not in found and not int(row["flags"]) & 0x80:
                continue  # Its event ends in a later message.
            ours.append((seq, book := found.get(seq, book)))
            levels = [
                [(row[f"{side}_px_0{n}"], int(row[f"{side}_sz_0{n}"])) for n in range(10)]
                for side in ("bid", "ask")
            ]
            theirs.append((seq, tuple([(Decimal(p), s) for p, s in one if s] for one in levels)))
        self.assertGreater(len(ours), 3000)
        self.assert_same(ours, theirs)

    def test_databentos_levels(self):
        for name, source in [
            ("GLBX.MDP3.mbp-10", "GLBX.MDP3.mbp-10"),
            ("XNAS.ITCH.mbp-10", "XNAS.ITCH.mbp-10"),
            ("XNAS.ITCH.mbp-10", "XNAS.ITCH.mbo"),
        ]:
            rows = answers(f"dbn/{name}.dbn.zst.expected.csv")
            books = []
            for _, record in itertools.groupby(rows, lambda row: row["ts_recv_ns"]):
                tops = [sides(row) for row in record]
                books.append(tuple([top[n : n + 2] for top in tops if top[n + 1]] for n in (0, 2)))
            self.assert_same(
                list(self.depth_after_each_seq(f"dbn/{source}.dbn.zst").values()), books
            )

    def test_databentos_quotes(self):
        paths = [path for path in SAMPLES.glob("dbn/*.zst.expected.csv") if "tbbo" not in path.name]
        self.assertEqual(len(paths), 11)
        for path in paths:
            with self.subTest(path.name):
                tops = [r for r in answers(path) if r["level"] == "0" and r["action"] != "T"]
                expected = changes(
                    (row for row in tops if int(row["flags"]) & 0x80),
                    lambda row: (row["publisher_id"], row["instrument_id"]),
                )
                rows = self.quotes(str(path).removesuffix(".expected.csv"))
                self.assertEqual(
                    [(row["ts_recv"], sides(row)) for row in rows],
                    [(row["ts_recv_ns"], sides(row)) for row in expected],
                )

    def test_orders_that_start_in_the_day_without_a_snapshot_are_stale(self):
        sample = SAMPLES / "dbn/XNAS.ITCH.ARL-20250717.mbo.dbn.zst"
        day = subprocess.run(["zstd", "-dc", sample], capture_output=True, check=True).stdout
        records = 8 + struct.unpack_from("<I", day, 4)[0]
        later = bytearray(day[:records] + day[records + 10 * 4 * day[records] :])
        struct.pack_into("<Q", later, 26, struct.unpack_from("<Q", day, 26)[0] + 10**9)
        (self.folder / "later.dbn").write_bytes(later)
        self.assertIn("stale", self.quotes("later.dbn")[0]["flags"])
        self.assertEqual(self.merge("later.dbn", "--as", "nbbo"), [])

    def test_databentos_tops_before_trades(self):
        for name in ("EQUS.MINI.tbbo.dbn.zst", "XNAS.ITCH.tbbo.dbn.zst"):
            self.write("lots.csv", "symbol,lot\nNVDA,1\n")
            rows = self.merge(SAMPLES / "dbn" / name, "--with-quote", "--lots", "lots.csv")
            expected = answers(f"dbn/{name}.expected.csv")
            self.assert_same(list(map(sides, rows)), list(map(sides, expected)))
            kinds = "--as=trades,nbbo", "--lots=lots.csv"
            self.merge(SAMPLES / "dbn" / name, *kinds, "-o", f"{name}.tape")
            rows = self.merge(f"{name}.tape", "--with-quote")
            self.assert_same(list(map(sides, rows)), list(map(sides, expected)))

    def test_iex_deep_plus(self):
        def sent(name):
            return fields("iex/deep-plus/fields.expected.csv", f"{name}.pcap")

        add = dict(sent("AddOrder"))
        (row,) = self.quotes(SAMPLES / "iex/deep-plus/AddOrder.pcap")
        self.assertEqual(sides(row), (None, 0, Decimal(add["price"]), int(add["size"])))
        self.assertEqual((row["ts_event"], row["flags"]), (add["timestamp"], "stale"))
        for name in ("OrderExecuted", "Trade", "TradeBreak"):
            rows = self.merge(SAMPLES / f"iex/deep-plus/{name}.pcap")
            columns = {"ts_event": "timestamp", "trade_id": "tradeid"}
            for ours, theirs in (columns | {n: n for n in ("symbol", "price", "size")}).items():
                self.assert_same([r[ours] for r in rows], [v for f, v in sent(name) if f == theirs])

    def test_nyse_bbo(self):
        for year in (2017, 2023):
            name = f"{year}-QuoteMessage.pcap"
            sent = dict(fields("pillar-bbo/fields.expected.csv", name))
            self.write("map.txt", f"IBM|IBM|{sent['symbolindex']}|N|N|A|100|4|1|1\n")
            (row,) = self.quotes(f"{SAMPLES}/pillar-bbo/{name},symbol_map=map.txt")
            expected = []
            for side in ("bid", "ask"):
                size = int(sent[f"{side}volume"])
                expected += [Decimal(sent[f"{side}price"]) / 10**4 if size else None, size]
            self.assertEqual(sides(row), tuple(expected))
            self.assertEqual(int(row["ts_event"]) % 10**9, int(sent["sourcetimens"]))
            self.assertNotIn("stale", row["flags"])
            unmapped = self.finish("merge", f"{SAMPLES}/pillar-bbo/{name}", "--as=quotes", status=3)
            self.assertIn("symbol_map=", unmapped.err)


class BestBidAndOffer(QuoteTest):
    def test_daily_taq_in_the_consolidators_order(self):
        letters = {"XASE": "A", "XBOS": "B", "XCIS": "C", "EDGA": "J", "EDGX": "K", "XNYS": "N"}
        letters |= {"ARCX": "P", "XNAS": "Q", "MEMX": "U", "IEXG": "V", "XPSX": "X", "BATY": "Y"}
        letters |= {"BATS": "Z", "EPRL": "H", "XCHI": "M", "24EQ": "G", "": ""}
        for day, lot in (("20180730", 100), ("20260401", 1)):
            name = f"taq/SPLITS_US_ALL_BBO_Z_{day}.psv"
            rows = self.merge(SAMPLES / name, "--as=nbbo", "--key=ts_recv", "--native-symbols")
            ours = [
                (
                    r["symbol"],
                    r["ts_recv"][-9:],
                    sides(r),
                    letters[r["bid_venue"]],
                    letters[r["ask_venue"]],
                )
                for r in rows
            ]
            theirs = []
            for row in sorted(answers(f"{name}.nbbo.expected.csv"), key=lambda row: row["time"]):
                shares = {side: int(row[side]) * lot for side in ("bid_size", "ask_size")}
                venues = (row[side].replace("T", "Q") for side in ("bid_exchange", "ask_exchange"))
                theirs.append((row["symbol"], row["time"][-9:], sides(row | shares), *venues))
            self.assert_same(ours, theirs)

    def test_a_vendors_nbbo_is_joined_to_the_venues_trades(self):
        name = str(SAMPLES / "nbbo-20131007.csv.gz")
        read = self.merge(name, "--as", "nbbo", "--time-format", "iso")
        by_symbol = defaultdict(list)
        for row in answers(name):
            by_symbol[row["symbol"]].append(row)
        self.assertGreater(len(read), 77_000)

        def clock(iso):
            return iso[14:23].ljust(9, "0")

        times = {symbol: [clock(row["time"]) for row in rows] for symbol, rows in by_symbol.items()}
        trades = self.merge(
            *sorted(DATA.glob("venues-20131007/*.csv.gz")),
            name,
            *("--with-quote", "--time-format=iso", "--from=09:30", "--to=10:00", "--tz=-04:00"),
        )
        ours, theirs = [], []
        for trade in trades:
            place = bisect_left(times.get(trade["symbol"], []), clock(trade["ts_event"]))
            if place > 0:
                for rows, row in ((ours, trade), (theirs, by_symbol[trade["symbol"]][place - 1])):
                    rows.append((sides(row), row["bid_venue"], row["ask_venue"]))
        self.assertGreater(len(ours), 5000)
        self.assert_same(ours, theirs)
