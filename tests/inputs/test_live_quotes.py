"""Quotes and the NBBO of live feeds, and through shared memory."""

import struct
from collections import defaultdict

from quotes import Orders, QuoteTest, Rebuilt, best, brief, sides, two_sided
from wire import OPEN

from rig import ANY_PORT, ITCH, eventually

FEED = f"{ANY_PORT},{ITCH}"


class LiveQuotes(QuoteTest):
    def test_a_live_market_gives_the_nbbo_of_its_captures_and_levels_give_its_books(self):
        streams = self.generate("--events", "6k", "--formats", "captures,quotes")
        options = {"psx.pcap": ",venue=XPSX"}
        feeds = [f"{ANY_PORT},date=2026-03-09{options.get(s['file'], '')}" for s in streams]
        tape = f"shm://{self.name}"
        flags = "--max-hold=off", "--max-ahead=off", "--as=trades,quotes,levels,nbbo"
        handler = self.start("merge", *feeds, *flags, "-o", tape)
        routes = [
            f"--route={stream['addresses'][0]}=127.0.0.1:{port}"
            for stream, port in zip(streams, handler.ports(), strict=True)
        ]
        readers = [
            self.start("merge", tape, "--as", kind, "--name", f"{self.name}_{kind}")
            for kind in ("nbbo", "levels", "quotes")
        ]
        for reader in readers:
            reader.says("listening")
        captures = "nyse.pcap", "psx.pcap", "phlx.pcap"
        self.finish("replay", *captures, *routes, "--max-gap=50ms", "--name", f"{self.name}_sender")
        handler.drain()
        nbbo, levels, quotes = (reader.end().rows() for reader in readers)
        self.assert_same_but_for_receive_times(nbbo, "nbbo.csv")
        self.assert_same_but_for_receive_times(quotes, "quotes.csv")

        books, symbol = defaultdict(Rebuilt), levels[0]["symbol"]
        for level in levels:
            books[level["venue"], level["symbol"]].apply(level)
        last = {(row["venue"], row["symbol"]): sides(row) for row in quotes}
        for key, book in books.items():
            bids, asks = book.depth(1)
            self.assertEqual((*(bids or [(None, 0)])[0], *(asks or [(None, 0)])[0]), last[key])
        of_files = defaultdict(Rebuilt)
        for level in self.merge("nyse.pcap", "psx.pcap,venue=XPSX", "--as", "levels"):
            of_files[level["venue"], level["symbol"]].apply(level)
        self.assertGreater(len(books["XNYS", symbol].depth()[0]), 1)
        self.assertEqual(
            {k: b.depth() for k, b in books.items()}, {k: b.depth() for k, b in of_files.items()}
        )

    def test_a_dead_feed_leaves_the_nbbo_until_it_goes_on(self):
        packets = Orders().directory(100).add(1, "B", 100, 1000).add(2, "S", 100, 1001).packets()
        run = self.start("merge", f"{FEED},silence=300ms", "--as", "nbbo", "--max-ahead", "off")
        self.send(*run.ports(), *packets[:3])
        eventually(lambda: len(run.rows()) >= 2)
        self.send(*run.ports(), packets[3])
        eventually(lambda: len(run.rows()) >= 4)
        tops = [(row["bid"], row["ask"]) for row in run.drain().rows()]
        self.assertEqual(tops[:4], [("10", ""), ("", ""), ("10", ""), ("10", "10.01")])

    def test_a_feed_that_has_ended_its_session_leaves_the_nbbo(self):
        packets = Orders().directory(100).add(1, "B", 100, 1000).packets()
        run = self.start("merge", f"{FEED},silence=300ms", "--as", "nbbo", "--max-ahead", "off")
        self.send(*run.ports(), *packets, packets[0][:10] + struct.pack(">QH", 4, 0xFFFF))
        eventually(lambda: len(run.rows()) >= 2)
        self.assertEqual([row["bid"] for row in run.drain().rows()], ["10", ""])

    def test_a_publisher_that_ends_leaves_the_nbbo(self):
        later = Orders(OPEN + 10).add(1, "B", 100, 999).wait(10).add(2, "S", 100, 1005)
        feeds = {"XPSX": two_sided(), "XBOS": later}
        tapes = [f"shm://{self.name}_{venue}" for venue in feeds]
        reader = self.start("merge", *tapes, "--as=nbbo", "--max-hold=off")
        reader.says("listening")
        for (venue, orders), tape in zip(feeds.items(), tapes, strict=True):
            flags = "--as=quotes", "--max-ahead=off", "--name", f"{self.name}_{venue}"
            handler = self.start("merge", FEED.replace("XPSX", venue), *flags, "-o", tape)
            self.send(*handler.ports(), *orders.packets())
            handler.drain()
        self.assertEqual(
            best(reader.end().rows())[2:],
            ["9.99 100 XBOS - 0 - -", "9.99 100 XBOS 10.05 100 XBOS -"],
        )

    def test_levels_are_stale_for_a_reader_that_joins_late(self):
        packets, tape = two_sided().packets(), f"shm://{self.name}"
        handler = self.start("merge", FEED, "--as=levels", "--max-ahead=off", "-o", tape)
        first = self.start("merge", tape, "--as=levels", "--name", f"{self.name}_first")
        self.send(*handler.ports(), *packets[:3])
        eventually(first.rows)
        late = self.start(
            "merge", f"{tape},start=now", "--as=levels", "--name", f"{self.name}_late"
        )
        late.says("listening")
        self.send(*handler.ports(), packets[3])
        handler.drain()
        self.assertEqual(brief(first.end().rows(), ["flags"]), ["last", "last"])
        self.assertEqual(brief(late.end().rows(), ["flags"]), ["stale|last"])

    def test_a_reader_that_joins_late_or_is_lapped_gets_the_current_quotes(self):
        orders = Orders().directory(100).add(1, "B", 100, 1000)
        for number in range(2, 100):
            orders.add(number, "B", 100, 900)
        packets, tape = orders.packets(), f"shm://{self.name}"
        outputs = "-o", f"{tape},capacity=8", "-o", "day.tape"
        handler = self.start("merge", FEED, "--as=quotes,levels", "--max-ahead=off", *outputs)
        watcher = self.start("merge", tape, "--as=quotes", "--name", f"{self.name}_watcher")
        self.send(*handler.ports(), *packets[:3])
        eventually(watcher.rows)
        late = self.start(
            "merge", f"{tape},start=now", "--as=quotes", "--name", f"{self.name}_late"
        )
        eventually(late.rows)
        late.pause()
        self.send(*handler.ports(), *packets[3:])
        handler.drain()
        late.resume()
        rows = late.end(3).rows()
        self.assertEqual(
            [(r["bid"], "stale" in r["flags"]) for r in rows],
            [("10", False), ("10", True), ("10", False)],
        )
