"""What the tests of quotes share: order messages, and a book that is rebuilt from levels."""

import struct
from decimal import Decimal

from wire import LINE_A, MIDNIGHT, OPEN, Itch, write_capture

from rig import LiveTest

BEST = "bid", "bid_size", "bid_venue", "ask", "ask_size", "ask_venue"


def sides(row):
    """(bid, bid_size, ask, ask_size), with None for the price of an empty side."""
    bid, ask = (Decimal(row[side]) if row[side] else None for side in ("bid", "ask"))
    return bid, int(row["bid_size"]), ask, int(row["ask_size"])


class Rebuilt:
    def __init__(self):
        self.sizes = {"B": {}, "S": {}}

    def apply(self, level):
        side, price = self.sizes[level["side"]], Decimal(level["price"])
        if int(level["size"]):
            side[price] = int(level["size"])
        else:
            del side[price]
        return self

    def depth(self, levels=None):
        """Bids and asks, from the best."""
        bids, asks = (sorted(self.sizes[side].items(), reverse=side == "B") for side in "BS")
        return bids[:levels], asks[:levels]


class Orders:
    """ITCH messages about IBM, each a nanosecond after the last. Prices are in cents."""

    def __init__(self, first=OPEN):
        self.time = first
        self.messages = [Itch.message(b"S", first, b"O", locate=0)]

    def send(self, kind, layout, *fields):
        self.time += 1
        self.messages.append(Itch.message(kind, self.time, struct.pack(">" + layout, *fields)))
        return self

    def wait(self, seconds):
        self.time += seconds * 10**9
        return self

    def directory(self, lot):
        return self.send(b"R", "8s2sI14s", b"IBM     ", b"N ", lot, b"NCZ PN 1N\0\0\0\0N")

    def add(self, order, side, size, cents):
        return self.send(b"A", "QcI8sI", order, side.encode(), size, b"IBM     ", cents * 100)

    def execute(self, order, size):
        return self.send(b"E", "QIQ", order, size, self.time)

    def delete(self, order):
        return self.send(b"D", "Q", order)

    def replace(self, order, new_order, size, cents):
        return self.send(b"U", "QQII", order, new_order, size, cents * 100)

    def state(self, letter):
        return self.send(b"H", "8sc5s", b"IBM     ", letter.encode(), b"     ")

    def packets(self, channel=1):
        return [Itch(channel).packet(n + 1, [one], 0) for n, one in enumerate(self.messages)]


def brief(rows, columns=("bid", "bid_size", "ask", "ask_size", "flags")):
    return [" ".join(row[column] or "-" for column in columns) for row in rows]


def best(rows):
    return brief(rows, (*BEST, "flags"))


def two_sided(first=OPEN):
    return Orders(first).directory(100).add(1, "B", 100, 1000).add(2, "S", 200, 1002)


class QuoteTest(LiveTest):
    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def merge(self, *arguments, status=0):
        return self.finish("merge", *map(str, arguments), status=status).rows()

    def capture(self, venue, orders, lost=(), name=None):
        """Returns the input. `lost` are numbers of messages, from 1."""
        name = name or venue
        address = (LINE_A[0], LINE_A[1] + sum(venue.encode()))
        packets = enumerate(orders.packets(sum(venue.encode())), 1)
        times = [MIDNIGHT + int.from_bytes(one[5:11], "big") for one in orders.messages]
        datagrams = [(times[n - 1] + 10**6, address, one) for n, one in packets if n not in lost]
        write_capture(self.folder / f"{name}.pcap", datagrams)
        return f"{name}.pcap,feed=itch,venue={venue}"

    def day_file(self, orders, date="2020-01-30"):
        framed = (struct.pack(">H", len(one)) + one for one in orders.messages)
        (self.folder / "day.itch").write_bytes(b"".join(framed))
        return f"day.itch,venue=XPSX,date={date}"

    def assert_same(self, ours, theirs):
        """It names the first difference, since a diff of long lists takes minutes."""
        self.assertTrue(theirs)
        for index, (one, other) in enumerate(zip(ours, theirs, strict=False)):
            self.assertEqual(one, other, f"at {index}")
        self.assertEqual(len(ours), len(theirs))
