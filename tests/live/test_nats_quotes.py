"""What becomes of the quotes of a NATS sender that stops, or that a reader joins late."""

import struct

from test_nats import FEED, NatsTest
from test_nats import setUpModule as require_nats

from rig import eventually, packet

OPEN = 1_700_000_000 * 10**9
QUOTES = "ts_event,venue,symbol,bid,bid_size,ask,ask_size\n"


def setUpModule():
    require_nats()


def bid(order, cents):
    terms = struct.pack(">QcI8sI", order, b"B", 100, b"IBM     ", cents * 100)
    return packet(order, b"A" + struct.pack(">HH", 1, 0) + order.to_bytes(6, "big") + terms)


class Quotes(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def handler(self, kinds):
        return self.start("merge", FEED, "--as", kinds, "--max-ahead=off", "-o", self.url())

    def reader(self, options, kind, name):
        url = self.url(f"tape,{options}")
        return self.start("merge", url, "--as", kind, "--name", f"{self.name}_{name}")

    def test_a_silent_sender_leaves_the_nbbo_until_it_goes_on(self):
        handler = self.handler("quotes")
        self.send(*handler.ports(), bid(1, 1000))
        reader = self.reader("silence=1500ms", "nbbo", "reader")
        eventually(reader.rows)
        handler.pause()
        eventually(lambda: len(reader.rows()) == 2)
        handler.resume()
        eventually(lambda: len(reader.rows()) == 3)
        handler.drain()
        self.assertEqual([row["bid"] for row in reader.end().rows()], ["10", "", "10"])

    def test_a_run_that_ends_leaves_the_nbbo(self):
        tables = {"a": [(0, "XPSX", 10)], "b": [(1, "XBOS", 9), (10, "XBOS", 8)]}
        for subject, rows in tables.items():
            text = "".join(f"{OPEN + s * 10**9},{v},IBM,{p},100,11,100\n" for s, v, p in rows)
            (self.folder / "q.csv").write_text(QUOTES + text)
            self.finish("merge", "q.csv", "--as=quotes", "-o", self.url(subject))
        rows = self.finish("merge", *map(self.url, tables), "--as=nbbo").rows()
        self.assertEqual([row["bid"] for row in rows], ["10", "9", "8"])

    def test_levels_are_stale_for_a_reader_that_joins_late(self):
        handler = self.handler("levels")
        self.send(*handler.ports(), bid(1, 1000))
        first = self.reader("start=first", "levels", "first")
        eventually(first.rows)
        late = self.reader("start=now", "levels", "late")
        late.says("listening")
        self.send(*handler.ports(), bid(2, 1001))
        handler.drain()
        self.assertEqual([row["flags"] for row in first.end().rows()], ["last", "last"])
        self.assertEqual([row["flags"] for row in late.end().rows()], ["stale|last"])
