"""ITCH 5.2 and TotalView Plus, byte by byte."""

import struct

from wire import DAY, SECOND

from rig import packet

HOUR = 3600 * SECOND
NIGHT, DAYTIME, TEXAS, PSX = 1, 2, 3, 4
VENUES = {NIGHT: "XNAS", DAYTIME: "XNAS", TEXAS: "XBOS", PSX: "XPSX"}
# 21:00 in New York, on 2026-12-08. Two days later, Plus's times can also be read as times of day.
EVENING = 1_796_781_600 * SECOND
DOUBTFUL_EVENING = EVENING + 2 * DAY
UNIX_LIKE = EVENING >> 48


class Feed:
    """A stream's messages, each a microsecond after the last. Prices are in cents."""

    def __init__(self, first=EVENING, tracking=0):
        self.time, self.tracking = first, tracking
        self.session, self.locate, self.symbol = NIGHT, 1, b"AAPL    "
        self.sent = []

    def of(self, session, symbol=None, locate=1):
        self.session, self.locate = session, locate
        self.symbol = symbol.ljust(8).encode() if symbol else self.symbol
        return self

    def wait(self, hours):
        self.time += int(hours * HOUR)
        return self

    def send(self, kind, layout, *fields):
        self.time += 1000
        head = struct.pack(">BcH", self.session, kind, 0 if kind == b"S" else self.locate)
        body = struct.pack(">" + layout, *fields)
        self.sent.append((self.time, head + self.stamp() + body + self.tail(kind)))
        return self

    def event(self, letter):
        return self.send(b"S", "c", letter.encode())

    def directory(self):
        return self.send(b"R", "8s2sI14s", self.symbol, b"QN", 100, b"NCZ PN 1N\0\0\0\0N")

    def add(self, order, side, size, cents, firm=b""):
        fields = order, side.encode(), size, self.symbol, cents * 100, firm
        return self.send(b"F" if firm else b"A", f"QcI8sI{len(firm)}s", *fields)

    def execute(self, order, size, match):
        return self.send(b"E", "QIQ", order, size, match)

    def cancel(self, order, size):
        return self.send(b"X", "QI", order, size)

    def delete(self, order):
        return self.send(b"D", "Q", order)

    def replace(self, order, new_order, size, cents):
        return self.send(b"U", "QQII", order, new_order, size, cents * 100)

    def hidden(self, size, cents, match):
        return self.send(b"P", "8xcI8sIQ", b"B", size, self.symbol, cents * 100, match)

    def cross(self, size, cents, match):
        return self.send(b"Q", "Q8sIQc", size, self.symbol, cents * 100, match, b"O")

    def bust(self, match):
        return self.send(b"B", "Q", match)

    def state(self, letter):
        return self.send(b"H", "8sc5s", self.symbol, letter.encode(), b" LUDP")

    def venue_halt(self, market):
        return self.send(b"h", "8scc", self.symbol, market.encode(), b"H")

    def packets(self, size=1, lost=()):
        """(time, payload). `lost` are the numbers of packets' first messages."""
        groups = [(n + 1, self.sent[n : n + size]) for n in range(0, len(self.sent), size)]
        return [
            (group[-1][0], packet(first, *(message for _, message in group)))
            for first, group in groups
            if first not in lost
        ]


class Itch52(Feed):
    word, name, options = "itch-5.2", "ITCH 5.2", ",venue=XNAS"
    sessions = NIGHT, DAYTIME

    def stamp(self):
        time_of_day = (self.time - 5 * HOUR) % DAY
        return struct.pack(">H", self.tracking) + time_of_day.to_bytes(6, "big")

    @staticmethod
    def tail(kind):
        return b"N" if kind in b"RFU" else b""


class Plus(Feed):
    word, name, options = "itch-plus", "TotalView Plus", ""
    sessions = NIGHT, DAYTIME, TEXAS, PSX

    def stamp(self):
        return struct.pack(">Q", self.time)

    @staticmethod
    def tail(_kind):
        return b""


VERSIONS = Itch52, Plus
