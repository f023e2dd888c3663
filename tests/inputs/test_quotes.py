"""Quotes, levels and the NBBO, from orders to every output."""

import csv
import json
import sqlite3
import struct
from bisect import bisect_left
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from options_wire import topo_second
from quotes import BEST, Orders, QuoteTest, Rebuilt, best, brief, sides, two_sided
from wire import LINE_A, MIDNIGHT, OPEN, Iex, Itch, Pillar, write_capture

MARKET = "nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap"
# What version-2.tape was written from.
STORED = {
    "quotes": """\
ts_event,ts_recv,venue,symbol,bid,bid_size,ask,ask_size,seq,flags
1,2,XNYS,IBM,-0.000000001,1099511627775,9223372036.854775807,1,281474976710655,gap|stale
4,,,#7,,0,10.25,300,,late|bad_time|no_symbol|time_inferred
7,5,XPSX,IBM,10,30,,0,0,halted|bid_ineligible|ask_ineligible
""",
    "levels": """\
ts_event,ts_recv,venue,symbol,side,price,size,seq,flags
2,3,XNYS,IBM,B,10.01,0.5,18446744073709551615,stale
5,,XNYS,IBM,S,-3,0,,last
""",
    "nbbo": """\
ts_event,ts_recv,symbol,bid,bid_size,bid_venue,ask,ask_size,ask_venue,flags
3,4,IBM,10,100,XNYS,10,200,XPSX,locked
6,,IBM,,0,,9.5,100,XNYS,
8,9,IBM,11,100,XPSX,9.5,100,XNYS,crossed
""",
}


class Rules(QuoteTest):
    def test_a_quote_is_given_when_the_top_changes(self):
        orders = two_sided().add(3, "B", 500, 999).execute(1, 70).replace(2, 4, 300, 1001).delete(1)
        feed = self.capture("XPSX", orders)
        self.assertEqual(
            brief(self.merge(feed, "--as", "quotes"))[2:],
            [
                "10 30 10.02 200 bid_ineligible",
                "10 30 10.01 300 bid_ineligible",
                "9.99 500 10.01 300 -",
            ],
        )
        self.assertEqual(
            brief(self.merge(feed, "--as", "quotes", "--top", "round-lot"))[2:],
            ["9.99 530 10.02 200 -", "9.99 530 10.01 300 -", "9.99 500 10.01 300 -"],
        )
        self.assertEqual(
            brief(self.merge(feed, "--as", "levels"), ("side", "price", "size", "flags"))[3:],
            ["B 10 30 last", "S 10.02 0 -", "S 10.01 300 last", "B 10 0 last"],
        )

    def test_a_lot_comes_from_a_table_or_any_directory_or_is_100(self):
        plain = self.capture("XBOS", Orders().add(1, "B", 40, 1000))
        listed = self.capture("XPSX", Orders(OPEN + 9).directory(40))
        assumed = self.finish("merge", plain, "--as", "nbbo")
        self.assertEqual((assumed.rows(), "taken to be 100" in assumed.err), ([], True))
        self.assertEqual(best(self.merge(plain, listed, "--as=nbbo")), ["10 40 XBOS - 0 - -"])
        self.write("lots.csv", '\ufeff"Lot";Symbol\r\n50;IBM\r\n')
        self.assertEqual(self.merge(plain, listed, "--as=nbbo", "--lots=lots.csv"), [])
        for text, why in [
            ("symbol,lot\nIBM,0\n", "line 2"),
            ("symbol,lot\nIBM,1\nIBM,2\n", "another lot"),
            ("symbol,size\nIBM,1\n", "lot"),
            ("", "empty"),
        ]:
            run = self.start("merge", plain, "--as=nbbo", "--lots", self.write("lots.csv", text))
            self.assertIn(run.process.wait(60), (1, 2))
            self.assertRegex(run.err, f"lots.csv.*{why}")

    def test_a_halt_withdraws_a_venue_and_a_crossed_market_is_flagged(self):
        halted = self.capture("XPSX", two_sided(OPEN + 10).state("H").state("T"))
        other = self.capture("XBOS", Orders().add(1, "B", 100, 1003))
        self.assertEqual(
            best(self.merge(halted, other, "--as", "nbbo"))[1:],
            [
                "10.03 100 XBOS 10.02 200 XPSX crossed",
                "10.03 100 XBOS - 0 - -",
                "10.03 100 XBOS 10.02 200 XPSX crossed",
            ],
        )

    def test_after_a_gap_a_book_is_stale_and_the_next_trade_is_flagged(self):
        feed = self.capture("XPSX", two_sided().delete(1).add(3, "S", 100, 1001).execute(2, 5), [5])
        quotes = self.merge(feed, "--as", "quotes", status=3)
        self.assertEqual(
            brief(quotes)[2:], ["10 100 10.02 200 stale", "10 100 10.01 100 gap|stale"]
        )
        self.assertEqual(best(self.merge(feed, "--as", "nbbo", status=3))[2:], ["- 0 - - 0 - -"])
        self.assertEqual(best(self.merge(feed, "--with-quote", status=3)), ["- 0 - - 0 - gap"])

    def test_a_late_join_and_an_order_that_does_not_fit_are_flagged(self):
        late = self.merge(self.capture("XPSX", two_sided(), [1]), "--as", "quotes")
        self.assertEqual(brief(late, ["flags"]), ["stale", "stale"])
        for orders in (two_sided().delete(9).delete(1), two_sided().execute(1, 101)):
            run = self.finish("merge", self.capture("XPSX", orders), "--as", "quotes")
            self.assertEqual(brief(run.rows(), ["flags"]), ["-", "-", "stale"])
            self.assertIn("flagged stale", run.err)

    def quotes_of(self, channel, messages, lost=(), status=0):
        packets = [channel.packet(n, [one], OPEN + n) for n, one in enumerate(messages, 1)]
        kept = [(OPEN + n, LINE_A, one) for n, one in enumerate(packets, 1) if n not in lost]
        write_capture(self.folder / "in.pcap", kept)
        return brief(self.merge(f"in.pcap,{channel.options}", "--as", "quotes", status=status))

    def test_a_two_sided_quote_makes_a_symbol_whole(self):
        def quote(number):
            fields = OPEN + number, b"IBM     ", number, 10**5, 11 * 10**4, 1
            return struct.pack("<cxq8sIqqI", b"Q", *fields)

        self.assertEqual(
            self.quotes_of(Iex(), [*Iex().opening(OPEN), *map(quote, (1, 2, 3))], [3], 3),
            ["10 1 11 1 -", "10 1 11 1 stale", "10 3 11 1 gap"],
        )

    def test_pillar_modifies_clears_and_refreshes(self):
        def about(kind, layout, *fields):
            return Pillar.message(kind, struct.pack("<III" + layout, 5, 1, 0, *fields))

        def timed(kind, layout, *fields):
            return Pillar.message(
                kind, struct.pack("<4I" + layout, OPEN // 10**9, 6, 1, 0, *fields)
            )

        messages = [
            *Pillar().opening(OPEN),
            Pillar.message(2, struct.pack("<3I", 1, 0, OPEN // 10**9)),
            about(100, "QIIc6x", 1, 10**5, 100, b"B"),
            about(101, "QII3x", 1, 10**5 + 100, 300),
            about(102, "Qx", 1),
            timed(32, ""),
            timed(106, "QIIc6x", 1, 10**5, 200, b"B"),
            timed(34, "2s24x", b"O~"),
        ]
        self.assertEqual(
            self.quotes_of(Pillar(), messages, [6], 3),
            [
                "10 100 - 0 -",
                "10.01 300 - 0 -",
                "10.01 300 - 0 stale",
                "- 0 - 0 gap",
                "10 200 - 0 -",
            ],
        )

    def test_iex_deep_plus_keeps_a_book(self):
        def about(kind, number, layout, *fields):
            return kind + struct.pack("<q8sq" + layout, OPEN + number, b"IBM     ", 7, *fields)

        messages = [
            *Iex().opening(OPEN),
            about(b"a8", 1, "Iq", 300, 10**5),
            about(b"M\1", 2, "Iq", 200, 11 * 10**4),
            about(b"L\0", 3, "Iqq", 100, 12 * 10**4, 1),
            about(b"R\0", 4, ""),
        ]
        self.assertEqual(
            self.quotes_of(Iex(protocol=0x8005), messages),
            ["10 300 - 0 -", "11 200 - 0 -", "11 100 - 0 -", "- 0 - 0 -"],
        )

    def test_topos_own_examples(self):
        examples = [
            "71 1B3A0C83 00014D91 20 00FA 00C8 0104 012C",
            "51 1B3A0C84 00014D91 20 000061A8 000000C8 00006590 00011170",
            "62 21D95522 00014D91 20 00FF 012C",
            "41 21D95523 00014D91 59 00006590 00010D88",
        ]
        channel = Itch()
        channel.options = "feed=phlx-topo"
        self.assertEqual(
            self.quotes_of(channel, [topo_second(OPEN - MIDNIGHT), *map(bytes.fromhex, examples)]),
            [
                "2.5 200 2.6 300 no_symbol",
                "2.5 200 2.6 70000 no_symbol",
                "2.55 300 2.6 70000 no_symbol",
                "2.55 300 2.6 69000 no_symbol|bid_ineligible",
            ],
        )

    def test_taqs_conditions_bands_and_halts(self):
        names = "Time|Exchange|Symbol|Bid_Price|Bid_Size|Offer_Price|Offer_Size|Quote_Condition"
        names += "|Source_Of_Quote|LULD_BBO_Indicator|Security_Status_Indicator"
        rows = ["10|1|11|2|R|C||", "10|1|11|2|R|C||", "10|1|11|2|E|C||", "9|0|12|0||C||0"]
        rows += ["10|1|11|2|R|C|B|", "10|1|11|2|F|N||", "10|1|11|2|O|C||", "0|0|0|0||C||D"]
        lines = [f"09300{n}000000000|N|IBM|{row}\n" for n, row in enumerate(rows)]
        name = self.write("SPLITS_US_ALL_BBO_I_20200130", names + "\n" + "".join(lines))
        both, none = "10 100 XNYS 11 200 XNYS -", "- 0 - - 0 - -"
        self.assertEqual(
            best(self.merge(name, "--as", "nbbo")),
            [both, "- 0 - 11 200 XNYS -", "10 100 XNYS - 0 - -", none, both, none],
        )

    def test_book_shows_each_venues_ladder(self):
        psx = self.capture("XPSX", two_sided().add(3, "B", 5, 990).add(4, "B", 6, 980))
        later = self.capture("XBOS", two_sided(OPEN + 10**5))
        flags = "--symbol", "IBM", "--levels", "2"
        run = self.finish("book", psx, later, *flags, "--at", "09:30:00.00001")
        self.assertEqual(
            [line.split() for line in run.out.splitlines()[2:]],
            [["10.02", "200"], ["100", "10.00"], ["5", "9.90"]],
        )
        self.assertEqual(self.finish("book", psx, later, *flags).out.count("IBM on X"), 2)
        self.assertIn("no input has", self.finish("book", psx, "--symbol", "GE", status=1).err)
        self.assertIn("--at", self.finish("book", psx, *flags, "--at", "noon", status=2).err)

    def test_what_cannot_be_done_is_refused(self):
        feed = self.capture("XPSX", two_sided())
        for why, *arguments in [
            ("one kind of record", "merge", "--as", "trades,quotes"),
            ("only a table", "merge", "--with-quote", "-o", "x.tape"),
            ("adds columns to trades", "merge", "--with-quote", "--as", "quotes"),
            ("Name it alone", "merge", "--as", "rows,quotes"),
            ("stack does not keep", "stack", "--as", "nbbo"),
            ("only symbol", "merge", "--as=nbbo", "--group-by=venue", "--late=pass"),
            ("price", "merge", "--as", "quotes", "--where", "price > 1"),
        ]:
            self.assertIn(why, self.finish(*arguments, feed, status=2).err)

    def test_a_stored_tape_of_version_2_opens_whole(self):
        tape = Path(__file__).with_name("version-2.tape")
        for kind, table in STORED.items():
            self.assertEqual(self.finish("merge", str(tape), "--as", kind).out, table)

    def test_a_quiet_day_keeps_its_quotes_and_a_night_does_not(self):
        hour = 3600 * 10**9
        rows = [(OPEN, "XNYS", 10), (OPEN + 7 * hour, "XPSX", 9), (OPEN + 24 * hour, "XPSX", 8)]
        text = "".join(f"{time},{venue},IBM,{bid},100,11,100\n" for time, venue, bid in rows)
        quotes = self.write("q.csv", "ts_event,venue,symbol,bid,bid_size,ask,ask_size\n" + text)
        self.assertEqual(brief(self.merge(quotes, "--as", "nbbo"), ["bid"]), ["10", "8"])

    def test_a_rejected_quote_keeps_its_columns(self):
        text = f"{OPEN + 5},XNYS,IBM,10,100,11,200\n{OPEN},XNYS,IBM,9.5,300,11.5,400\n"
        quotes = self.write("q.csv", "ts_event,venue,symbol,bid,bid_size,ask,ask_size\n" + text)
        trades = self.write("t.csv", f"ts_event,symbol,price,size\n{OPEN},IBM,10,1\n")
        rejects = "rejects.csv"
        flags = "--reorder=0s", "--late=reject", "--rejects", rejects
        self.merge(trades, quotes, "--with-quote", *flags)
        self.assertIn("IBM,9.5,300,11.5,400", (self.folder / rejects).read_text())

    def test_a_bad_row_of_quotes_is_named(self):
        for row in ("1,0.5,2,1", ",5,2,1", "1,-5,2,1", "x,5,2,1", "1,,2,1"):
            self.write("q.csv", f"time,symbol,bid,bid_size,ask,ask_size\n{OPEN},IBM,{row}\n")
            self.assertIn("line 2", self.finish("merge", "q.csv", "--as=quotes", status=1).err)


class Market(QuoteTest):
    def setUp(self):
        super().setUp()
        flags = "--events=12k", "--loss=3%", "--recoverable", "--formats=captures,tables,quotes"
        self.generate(*flags)

    def truth(self, name):
        with (self.folder / f"{name}.csv").open() as file:
            return list(csv.DictReader(file))

    def test_captures_give_the_true_quotes_and_nbbo(self):
        for kind in ("quotes", "nbbo"):
            for cpus in ([], ["--cpus", "0"]):
                self.assert_same(self.merge(*MARKET, "--as", kind, *cpus), self.truth(kind))

    def test_a_trade_comes_with_the_nbbo_before_it(self):
        by_symbol = defaultdict(list)
        for row in self.truth("nbbo"):
            by_symbol[row["symbol"]].append(row)
        expected = []
        for trade in self.truth("truth"):
            rows = by_symbol[trade["symbol"]]
            place = bisect_left(rows, trade["ts_event"], key=lambda row: row["ts_event"])
            quote = rows[place - 1] if place else {"bid_size": "0", "ask_size": "0"}
            expected.append(trade | {column: quote.get(column, "") for column in BEST})
        self.assert_same(self.merge(*MARKET, "--with-quote"), expected)
        self.assert_same(self.merge("truth.csv", "nbbo.csv", "--with-quote"), expected)
        start = expected[len(expected) // 2]["ts_event"]
        self.merge(*MARKET, "--as", "trades,nbbo", "-o", "day.tape")
        for inputs in (MARKET, ["day.tape"]):
            self.assert_same(
                self.merge(*inputs, "--with-quote", "--from", start, "--where", "price == ask"),
                [
                    row
                    for row in expected
                    if row["ts_event"] >= start and row["price"] == row["ask"] != ""
                ],
            )
        self.write(
            "job.toml",
            f"""[region.r]\nwidth = 3\n[operator.in]\nkind = "source"\nfrom = {json.dumps(MARKET)}
            with_quote = true\n[operator.keep]\nkind = "filter"\nregion = "r"\nwhere = "bid > 0"
            inputs = [{{ from = "in", dispatch = "round_robin" }}]
            [operator.out]\nkind = "sink"\ninputs = ["keep"]\nto = "-" """,
        )
        self.assert_same(self.finish("run", "job.toml").rows(), [r for r in expected if r["bid"]])

    def test_levels_rebuild_each_quote(self):
        books, tops, rebuilt = defaultdict(Rebuilt), {}, []
        for level in self.merge(*MARKET, "--as", "levels"):
            key = level["venue"], level["symbol"]
            bids, asks = books[key].apply(level).depth(1)
            top = (*(bids or [(None, 0)])[0], *(asks or [(None, 0)])[0])
            if "last" in level["flags"] and tops.get(key) != top:
                tops[key] = top
                rebuilt.append((*key, level["seq"], top))
        quotes = [row for row in self.truth("quotes") if row["venue"] != "XPHL"]
        self.assert_same(rebuilt, [(r["venue"], r["symbol"], r["seq"], sides(r)) for r in quotes])

    def test_every_output_holds_every_kind(self):
        self.merge(*MARKET, "--as", "trades,quotes,levels,nbbo", "-o", "all.tape")
        for flag in ("--as=trades", "--as=quotes", "--as=levels", "--as=nbbo", "--with-quote"):
            with self.subTest(flag):
                outputs = "-o", "out.csv", "-o", "out.jsonl", "-o", "out.sqlite"
                self.merge(*MARKET, flag, *outputs)
                rows = self.truth("out")
                for inputs in (["all.tape"], ["all.tape", "all.tape"]):
                    self.assert_same(self.merge(*inputs, flag), rows)
                if flag != "--with-quote":
                    self.assert_same(self.merge("out.csv", flag), rows)
                lines = (self.folder / "out.jsonl").read_text().splitlines()
                objects = [json.loads(line, parse_float=str) for line in lines]
                with closing(sqlite3.connect(self.folder / "out.sqlite")) as database:
                    database.row_factory = sqlite3.Row
                    stored = list(map(dict, database.execute("SELECT * FROM trades")))
                for table in (objects, stored):
                    texts = [{k: "" if v is None else str(v) for k, v in r.items()} for r in table]
                    self.assert_same(texts, rows)

    def test_the_nbbos_of_one_recording_follow_each_other_and_those_of_two_sites_compete(self):
        nbbo = self.truth("nbbo")
        early, late = (nbbo[len(nbbo) * n // 3]["ts_event"] for n in (1, 2))
        self.merge(*MARKET, "--as=nbbo", "--to", late, "-o", "first.tape")
        for start in (late, early):
            self.merge(*MARKET, "--as=nbbo", "--from", start, "-o", "second.tape")
            self.assert_same(self.merge("first.tape", "second.tape", "--as=nbbo"), nbbo)
        for number, capture in enumerate(MARKET):
            self.merge(capture, "--as=nbbo", "-o", f"site{number}.tape")
        self.assert_same(self.merge("site?.tape", "--as=nbbo"), nbbo)

    def test_missing_blocks_make_a_tapes_quotes_and_levels_stale(self):
        self.finish("generate", "--events=200k", "--formats=captures", "-o", "larger")
        self.finish("merge", "larger/nyse.pcap", "--as=quotes,levels", "-o", "whole.tape")
        whole = (self.folder / "whole.tape").read_bytes()
        magic = whole[:8]
        blocks = [magic + block for block in whole.split(magic)[1:]]
        self.assertGreater(len(blocks), 3)
        for name, kept in ("holed", blocks[:1] + blocks[2:]), ("cut", blocks[:1]):
            (self.folder / f"{name}.tape").write_bytes(b"".join(kept))
            quotes = self.merge(f"{name}.tape", "--as=quotes", status=3)
            self.assertTrue(any("stale" in row["flags"] for row in quotes), name)
        self.assertIn("stale", self.merge("holed.tape", "--as=levels", status=3)[-1]["flags"])

    def test_round_lot_quotes_give_the_nbbo_again(self):
        self.merge(*MARKET, "--as", "quotes", "--top", "round-lot", "-o", "q.tape", "-o", "q.csv")
        for name in ("q.tape", "q.csv"):
            self.assert_same(self.merge(name, "--as", "nbbo"), self.truth("nbbo"))

    def test_a_tape_of_trades_keeps_its_version_and_levels_are_never_trades(self):
        for kinds, version in (("trades", 1), ("trades,quotes", 2)):
            self.merge(*MARKET, "--as", kinds, "-o", "out.tape")
            self.assertEqual((self.folder / "out.tape").read_bytes()[8], version)
        self.merge(*MARKET, "--as", "levels", "-o", "levels.csv")
        run = self.finish("merge", "levels.csv", "--as", "trades")
        self.assertEqual((run.rows(), "--as" in run.err), ([], True))

    def test_expressions_and_selections_see_each_kinds_columns(self):
        quotes, nbbo = self.truth("quotes"), self.truth("nbbo")
        where = "bid_size > ask_size and not bid_ineligible and venue != 'XPHL'"
        self.assert_same(
            self.merge(*MARKET, "--as", "quotes", "--where", where),
            [
                r
                for r in quotes
                if int(r["bid_size"]) > int(r["ask_size"])
                and "bid_" not in r["flags"]
                and r["venue"] != "XPHL"
            ],
        )
        start, symbol = nbbo[len(nbbo) // 2]["ts_event"], "IBM"
        flags = "--from", start, "--symbols", symbol, "--where", "ask_venue == 'XPSX'"
        self.assert_same(
            self.merge(*MARKET, "--as", "nbbo", *flags),
            [
                r
                for r in nbbo
                if r["ts_event"] >= start and (r["symbol"], r["ask_venue"]) == (symbol, "XPSX")
            ],
        )
