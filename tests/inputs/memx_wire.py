"""MEMOIR Depth, MEMX-UDP and MEMX-TCP from their documents, and a plain model of the feed."""

import struct
from collections import Counter
from decimal import Decimal

from wire import OPEN

SESSION = 0x5553_4531_64E4_86C8
NULL_PRICE = -(2**63)


def message(template, layout, *fields, time=OPEN, schema=2):
    body = struct.pack(">Q" + layout, time, *fields)
    return struct.pack(">HBBH", len(body), template, schema, 0x0103) + body


def resized(whole, change):
    """The message with bytes added or taken off, and a header that says so."""
    body = whole[6:].ljust(len(whole) - 6 + change, b"\7")[: len(whole) - 6 + change]
    return struct.pack(">H", len(body)) + whole[2:6] + body


def packet(sequence, messages, session=SESSION):
    blocks = b"".join(struct.pack(">H", len(one)) + one for one in messages)
    return struct.pack(">BBQQH", 2, 18, session, sequence, len(messages)) + blocks


def heartbeat(last, session=SESSION):
    return struct.pack(">BBQQ", 0, 18, session, last)


def shutdown(last, session=SESSION):
    return struct.pack(">BBQQ", 1, 18, session, last)


def frame(kind, body=b""):
    return struct.pack(">BH", kind, len(body)) + body


def welcome(mode, session=SESSION):
    return frame(1, mode) + frame(3, struct.pack(">Q", session))


def replay(first, messages):
    data = b"".join(frame(11, one) for one in messages)
    count = struct.pack(">I", len(messages))
    return frame(5, struct.pack(">Q", first) + count) + data + frame(7, count)


def snapshot(messages, last):
    return replay(1, [*messages, message(100, "Q", last)])


class Day:
    """Messages about one `security` at a time, each a microsecond after the last. Prices are in
    cents."""

    def __init__(self, first=OPEN, session=SESSION):
        self.time, self.session, self.security = first, session, 7
        self.messages = []

    def of(self, security):
        self.security = security
        return self

    def raw(self, one):
        self.messages.append(one)
        return self

    def send(self, template, layout="", *fields):
        self.time += 1000
        return self.raw(message(template, "H" + layout, self.security, *fields, time=self.time))

    def directory(self, root, suffix="", lot=100, pad=b"\0"):
        names = (text.encode().ljust(6, pad) for text in (root, suffix))
        return self.send(1, "6s6sI2xq", *names, lot, 10_000)

    def status(self, letters):
        return self.send(3, "2s", letters.encode())

    def listed(self, root, suffix="", lot=100):
        return self.directory(root, suffix, lot).status("TX")

    def session_status(self, digit):
        return self.raw(message(5, "c", digit.encode(), time=self.time))

    def add(self, order, side, size, cents):
        return self.send(10, "QcIq", order, side.encode(), size, cents * 10_000)

    def delete(self, order):
        return self.send(11, "Q", order)

    def reduce(self, order, size):
        return self.send(12, "QI", order, size)

    def execute(self, order, trade, size, cents):
        return self.send(13, "QQIq", order, trade, size, cents * 10_000)

    def hidden(self, trade, size=100, cents=1000):
        return self.send(14, "QIq", trade, size, cents * 10_000)

    def bust(self, trade, size, cents):
        return self.send(15, "QIq", trade, size, cents * 10_000)

    def correct(self, trade, size, cents, new_size, new_cents):
        return self.send(16, "QIqIq", trade, size, cents * 10_000, new_size, new_cents * 10_000)

    def clear(self):
        return self.send(18)

    def packets(self, size=lambda: 1, lost=()):
        """(time, payload). A packet with a message whose number is in `lost` is left out."""
        packets, first, time = [], 1, OPEN
        while some := self.messages[first - 1 : first - 1 + size()]:
            if len(some[-1]) >= 14 and some[-1][6] < 0x80:
                time = int.from_bytes(some[-1][6:14], "big")
            if not any(number in lost for number in range(first, first + len(some))):
                packets.append((time, packet(first, some, self.session)))
            first += len(some)
        return packets

    def payloads(self):
        return [payload for _, payload in self.packets()]


class RandomDay(Day):
    """It keeps what its messages should give: `trades`, and `tops` for each change of a quote."""

    NAMES = (("IBM", "", "IBM"), ("BRK", "B", "BRK.B"), ("BAC", "PRD", "BAC-D"))

    def __init__(self, random, events, **names):
        super().__init__(**names)
        self.random, self.trades, self.tops = random, [], []
        securities = random.sample(range(1, 65_535), len(self.NAMES))
        self.symbols = {key: name[2] for key, name in zip(securities, self.NAMES, strict=True)}
        self.orders = {key: {} for key in securities}
        self.last_top = dict.fromkeys(securities, (None, 0, None, 0))
        for security, (root, suffix, _) in zip(securities, self.NAMES, strict=True):
            self.of(security).listed(root, suffix)
        for number in range(1, events):
            self.time += random.randrange(10**6)
            self.of(random.choice(securities)).act(2**60 + number)
            self.quote()

    def act(self, number):
        random, orders = self.random, self.orders[self.security]
        size, cents = random.choice((40, 100, 300)), random.randrange(995, 1005)
        (kind,) = random.choices("ADREHBKC", (40, 15, 10, 20, 5, 2, 2, 1))
        if kind in "DRE" and orders:
            order = random.choice(list(orders))
            side, had, price = orders.pop(order)
            size = had if kind == "D" else min(size, had)
            if had > size:
                orders[order] = side, had - size, price
            if kind == "E":
                self.execute(order, number, size, cents)
                self.print("trade", number, size, cents, "S" if side == "B" else "B")
            else:
                self.delete(order) if kind == "D" else self.reduce(order, size)
        elif kind == "H":
            self.hidden(number, size, cents).print("trade", number, size, cents)
        elif kind == "B":
            self.bust(number, size, cents).print("cancel", number, size, cents)
        elif kind == "K":
            self.correct(number, size, cents, size + 1, cents + 1)
            self.print("cancel", number, size, cents).print("trade", number, size + 1, cents + 1)
        elif kind == "C":
            self.clear()
            orders.clear()
        else:
            # Ids are few, so that those from before a clear come again.
            order, side = self.security * 100 + random.randrange(30), random.choice("BS")
            orders[order] = side, size, cents
            self.add(order, side, size, cents)

    def place(self):
        return self.time, len(self.messages), self.symbols[self.security]

    def print(self, kind, trade, size, cents, side=""):
        self.trades.append((*self.place(), kind, trade, size, Decimal(cents) / 100, side))
        return self

    def quote(self):
        top = ()
        for wanted, best in ("B", max), ("S", min):
            levels = Counter()
            for side, size, cents in self.orders[self.security].values():
                levels += {Decimal(cents) / 100: size * (side == wanted)}
            price = best(levels, default=None)
            top += (price, levels[price])
        if top != self.last_top[self.security]:
            self.last_top[self.security] = top
            self.tops.append((*self.place(), *top))


def place_of(row):
    return int(row["ts_event"]), int(row["seq"]), row["symbol"]


def as_modelled(trades):
    numbers = (("trade_id", int), ("size", int), ("price", Decimal))
    return [
        (*place_of(row), row["kind"], *(kind(row[name]) for name, kind in numbers), row["side"])
        for row in trades
    ]
