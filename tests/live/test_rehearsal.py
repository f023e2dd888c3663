"""A handler recovers from `tapeline replay`, and must then agree with a merge of the capture."""

import random
import socket
import struct
import sys
from collections import defaultdict
from pathlib import Path

from rig import LiveTest

sys.path.append(str(Path(__file__).parents[1] / "inputs"))
from wire import LINE_A, OPEN, Iex, on_line, write_capture

LOGIN = "user=tape\npassword=sesame\ntoken=abc\nsource_id=TAPE\n"
PATIENT = "--max-ahead", "off", "--max-hold", "off"
LATE = "--from", "09:30:00.2", "--max-gap", "20ms"
TOPS, DEEP, DEEP_PLUS = 0x8003, 0x8004, 0x8005


def free_address():
    """For TCP and UDP alike."""
    while True:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            tcp.bind(("127.0.0.1", 0))
            try:
                udp.bind(tcp.getsockname())
            except OSError:
                continue
            return f"127.0.0.1:{tcp.getsockname()[1]}"


def iex_book_message(protocol, chance, time, orders):
    symbol = b"S%-7d" % chance.randrange(5)
    side, size = chance.choice(b"85"), chance.randrange(1, 9) * 100
    price = 10**6 + chance.randrange(1, 9) * (100 if side == ord("5") else -100)
    if protocol == TOPS:
        return struct.pack("<cxq8sIqqI", b"Q", time, symbol, size, price, price + 900, 100)
    if protocol == DEEP:
        return struct.pack("<BBq8sIq", side, 1, time, symbol, size * chance.randrange(2), price)
    if len(orders) < 40:
        orders.append((symbol, time, price))
        return struct.pack("<cBq8sqIq", b"a", side, time, symbol, time, size, price)
    if chance.randrange(2):
        symbol, order, price = chance.choice(orders)
        return struct.pack("<cxq8sqIq", b"M", time, symbol, order, size, price)
    symbol, order, _ = orders.pop(chance.randrange(len(orders)))
    return struct.pack("<cxq8sq", b"R", time, symbol, order)


def however_it_came(row):
    flags = frozenset(row["flags"].split("|")) - {"", "late", "replayed"}
    return tuple((row | {"ts_recv": "", "flags": flags}).items())


def books_of(levels):
    books = defaultdict(dict)
    for row in levels:
        books[row["symbol"], row["side"]][row["price"]] = row["size"]
    return {
        (key, price): size
        for key, book in books.items()
        for price, size in book.items()
        if size != "0"
    }


class Rehearsal(LiveTest):
    def setUp(self):
        super().setUp()
        (self.folder / "login").write_text(LOGIN)
        self.server = free_address()

    def write_iex(self, protocol=TOPS):
        """0.6 s from the open."""
        channel, chance, orders = Iex(protocol=protocol), random.Random(protocol), []
        packets = [(OPEN, channel.packet(1, channel.opening(OPEN), OPEN))]
        for index in range(2000):
            time = OPEN + (index + 1) * 300_000
            messages = [
                channel.trade(time, index),
                iex_book_message(protocol, chance, time, orders),
            ]
            packets.append((time, channel.packet(2 + 2 * index, messages, time)))
        packets += [(time + 1000, channel.packet(4002, [], time + 1000))] * 2
        write_capture(self.folder / "iex.pcap", on_line(LINE_A, packets))
        return f"{LINE_A[0]}:{LINE_A[1]}"

    def rehearse(self, capture, feeds, flags, replay_flags):
        """`feeds` has the options of each address of the capture."""
        inputs = [f"udp://127.0.0.1:0,{options}" for options in feeds.values()]
        handler = self.start("merge", *inputs, *PATIENT, *flags)
        routes = [
            f"--route={line}=127.0.0.1:{port}"
            for line, port in zip(feeds, handler.ports(), strict=True)
        ]
        self.finish("replay", capture, *routes, *replay_flags, "--name", f"{self.name}_venue")
        return handler

    def restore(self, capture, feeds, flags):
        """Joins late. Returns the trades, having checked the books."""
        kinds = "--as=trades,quotes,levels", "-o", "live.tape"
        run = self.rehearse(capture.split(",")[0], feeds, kinds, [*flags, *LATE]).drain()
        self.assertEqual(run.stats["missing"], 0)
        live, whole = (
            {kind: self.finish("merge", name, "--as", kind).rows() for kind in ("quotes", "levels")}
            for name in ("live.tape", capture)
        )
        self.assertEqual(books_of(live["levels"]), books_of(whole["levels"]))
        self.assertEqual(*({row["symbol"] for row in one["quotes"]} for one in (live, whole)))
        self.assert_quotes_are_true(live["quotes"], whole["quotes"])
        self.assertFalse(any("stale" in row["flags"] for row in live["quotes"]))
        trades = self.finish("merge", "live.tape").rows()
        (self.folder / "live.tape").unlink()
        return trades

    def assert_quotes_are_true(self, quotes, truth):
        history = defaultdict(list)
        for row in truth:
            history[row["symbol"]].append(row)
        self.assertGreater(len(quotes), 50)
        for row in quotes:
            then = [one for one in history[row["symbol"]] if int(one["seq"]) <= int(row["seq"])][-1]
            for field in ("bid", "bid_size", "ask", "ask_size"):
                self.assertEqual(row[field], then[field], row)

    def nyse(self, key, group_key):
        """The options of both channels, which share a server, and the flags that serve them."""
        feeds, flags = {}, []
        for channel, stream in enumerate(self.generate("--events=8k", "--venues=nyse"), 1):
            line, service = stream["addresses"][0], f"{self.server},{group_key}={free_address()}"
            feeds[line] = f"feed=pillar,{key}={service},product=11,channel={channel}"
            feeds[line] += ",login_file=login"
            flags.append(f"--{key}={line}={service}")
        return feeds, flags


class Replays(Rehearsal):
    def assert_catches_up(self, capture, feeds, flags):
        feeds = {line: f"{options},start=first" for line, options in feeds.items()}
        run = self.rehearse(capture, feeds, ["--gap-wait=5s"], [*flags, *LATE, "--loss=2%"]).drain()
        self.assertEqual({"replayed" in row["flags"] for row in run.rows()}, {True, False})
        truth = self.finish("merge", capture).rows()
        self.assertGreater(len(truth), 300)
        self.assertCountEqual(map(however_it_came, run.rows()), map(however_it_came, truth))
        for stream in run.stats["streams"]:
            self.assertGreater(stream["recovered"], 1000)
            self.assertLess(stream["requests"], 150)

    def test_nyse_channels_catch_up_and_fill_their_gaps(self):
        self.assert_catches_up("nyse.pcap", *self.nyse("recover", "retransmit"))

    def test_iex_does_by_udp_and_by_tcp(self):
        line = self.write_iex()
        for server in (self.server, f"tcp://{self.server}"):
            with self.subTest(server):
                feeds = {line: f"feed=iex,recover={server}"}
                self.assert_catches_up("iex.pcap", feeds, ["--recover", server])


class Snapshots(Rehearsal):
    def assert_are_true(self, trades, capture):
        """An execution from just before the snapshot may be of an order that had left it."""
        truth = {(r["symbol"], r["seq"]): r for r in self.finish("merge", capture).rows()}
        priced = [row for row in trades if "no_price" not in row["flags"]]
        self.assertGreater(len(priced), max(100, 0.9 * len(trades)))
        self.assertEqual(len({(row["symbol"], row["seq"]) for row in trades}), len(trades))
        for row in priced:
            for field in ("ts_event", "price", "size", "trade_id"):
                self.assertEqual(row[field], truth[row["symbol"], row["seq"]][field], row)

    def test_glimpse_restores_orders_and_books(self):
        (stream,) = self.generate("--events=8k", "--venues=psx")
        options = f"feed=itch,venue=XPSX,date=2026-03-09,snapshot={self.server},login_file=login"
        capture = "psx.pcap,venue=XPSX"
        feeds = {stream["addresses"][0]: options}
        self.assert_are_true(self.restore(capture, feeds, ["--snapshot", self.server]), capture)

    def test_nyses_refresh_restores_names_and_books(self):
        trades = self.restore("nyse.pcap", *self.nyse("snapshot", "refresh"))
        self.assert_are_true(trades, "nyse.pcap")

    def test_on_a_lossy_line_every_quote_is_stale_or_true(self):
        feeds, flags = self.nyse("snapshot", "refresh")
        lossy = [*flags, "--max-gap=20ms", "--loss=0.3%"]
        quotes = self.rehearse("nyse.pcap", feeds, ["--as=quotes"], lossy).drain(3).rows()
        first_stale = {}
        for place, row in enumerate(quotes):
            if "stale" in row["flags"]:
                first_stale.setdefault(row["symbol"], place)
        restored = [
            row
            for place, row in enumerate(quotes)
            if place > first_stale.get(row["symbol"], place) and "stale" not in row["flags"]
        ]
        truth = self.finish("merge", "nyse.pcap", "--as=quotes").rows()
        self.assert_quotes_are_true(restored, truth)

    def test_nyses_mappings_name_the_trades_of_a_run_with_no_books(self):
        feeds, flags = self.nyse("snapshot", "refresh")
        run = self.rehearse("nyse.pcap", feeds, [], [*flags, *LATE]).drain()
        self.assert_are_true(run.rows(), "nyse.pcap")

    def test_snap_restores_each_of_iexs_feeds(self):
        for protocol in (TOPS, DEEP, DEEP_PLUS):
            with self.subTest(protocol):
                feeds = {
                    self.write_iex(protocol): f"feed=iex,snapshot={self.server},login_file=login"
                }
                trades = self.restore("iex.pcap", feeds, ["--snapshot", self.server])
                self.assert_are_true(trades, "iex.pcap")
