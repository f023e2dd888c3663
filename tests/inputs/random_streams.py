"""Random streams that are harder to cut than a generated market: their times step back, their
symbols are named late or never, and their sessions start again."""

import struct

from options_wire import LISTING, START, TradeFeed, timed
from wire import MIDNIGHT, OPEN, SECOND, Iex, Itch, Pillar

SYMBOLS = ("AA", "BB", "CC", "DD")
STEP = 7_000_000


def padded(index):
    return SYMBOLS[index].ljust(8).encode()


class Orders:
    """Random changes to the orders of some symbols, as (kind, symbol, order, size, cents, more)."""

    def __init__(self, random):
        self.random = random
        self.resting = {}
        self.count = 0

    def next(self):
        random = self.random
        self.count += 1
        size = random.choice((40, 100, 300))
        kind = random.choice(("add", "add", "execute", "replace", "delete", "hidden"))
        if kind in ("add", "hidden") or not self.resting:
            kind = "hidden" if kind == "hidden" else "add"
            symbol, order, side = random.randrange(len(SYMBOLS)), self.count, random.choice("BS")
        else:
            order = random.choice(list(self.resting))
            symbol, side, had = self.resting.pop(order)
        cents = 1000 + random.randrange(1, 5) * (1 if side == "S" else -1)
        if kind in ("add", "replace"):
            self.resting[self.count] = symbol, side, size
        elif kind == "execute":
            size = min(size, had)
            if had > size:
                self.resting[order] = symbol, side, had - size
        return kind, symbol, order, size, cents, side.encode()


def itch_messages(random, steps_back):
    orders = Orders(random)

    def at(time):
        kind, symbol, order, size, cents, side = orders.next()
        number, price = orders.count, cents * 100
        letter, layout, *fields = {
            "add": (b"A", "QcI8sI", order, side, size, padded(symbol), price),
            "execute": (b"E", "QIQ", order, size, number),
            "replace": (b"U", "QQII", order, number, size, price),
            "delete": (b"D", "Q", order),
            "hidden": (b"P", "QcI8sIQ", 0, b"B", size, padded(symbol), price, number),
        }[kind]
        body = struct.pack(">" + layout, *fields)
        return [Itch.message(letter, time - steps_back(), body, locate=symbol + 1)]

    return Itch().opening(OPEN), at


def deep_plus_messages(random, steps_back):
    orders = Orders(random)

    def at(time):
        kind, symbol, order, size, cents, side = orders.next()
        number, price, time = orders.count, cents * 100, time - steps_back()

        def message(head, layout, *fields):
            return head + struct.pack("<q8s" + layout, time, padded(symbol), *fields)

        added = message(b"a8" if side == b"B" else b"a5", "QIq", number, size, price)
        return {
            "add": [added],
            "execute": [message(b"L\0", "QIqq", order, size, price, number)],
            "replace": [message(b"R\0", "Q", order), added],
            "delete": [message(b"R\0", "Q", order)],
            "hidden": [message(b"T\0", "Iqq", size, price, number)],
        }[kind]

    return Iex().opening(OPEN), at


def pillar_messages(random, steps_back):
    """Each symbol is in one of two partitions. One is never mapped, and one is not mapped again."""
    orders = Orders(random)
    seconds = {}

    def mapping(symbol):
        name, partition = SYMBOLS[symbol].encode(), 1 + symbol % 2
        body = struct.pack("<I11sxHBcBcH", 300 + symbol, name, 1, partition, b"N", 2, b"C", 100)
        return Pillar.message(3, body.ljust(40, b"\0"))

    def at(time):
        kind, symbol, order, size, cents, side = orders.next()
        number, partition = orders.count, 1 + symbol % 2
        second, nanos = divmod(time, SECOND)
        if kind == "hidden":
            stamp = divmod(time - steps_back(), SECOND)
            body = struct.pack("<7I4s", *stamp, 300 + symbol, 0, number, cents, size, b"@   ")
            return [Pillar.message(220, body)]
        code, layout, *fields = {
            "add": (100, "QIIc6x", order, cents, size, side),
            "execute": (103, "QIIIBx4s", order, number, cents, size, 1, b"@   "),
            "replace": (104, "QQII2x", order, number, cents, size),
            "delete": (102, "Qx", order),
        }[kind]
        body = struct.pack("<III" + layout, nanos, 300 + symbol, 0, *fields)
        is_due = seconds.get(partition) != second
        seconds[partition] = second
        reference = Pillar.message(2, struct.pack("<III", partition, 0, second))
        return [reference] * is_due + [Pillar.message(code, body)]

    mapped = len(SYMBOLS) - random.randrange(3) if steps_back.is_on else len(SYMBOLS)
    return [Pillar().reset(OPEN), *map(mapping, range(mapped))], at


def option_messages(random, _steps_back):
    def at(time):
        kind = random.choice((b"q", b"b", b"a", b"R"))
        cents, size = random.randrange(100, 110), random.randrange(1, 9)
        side = struct.pack(">5H", 0, cents + 20 * (kind == b"a"), size, 0, 0)
        body = {
            b"q": b" " + side + struct.pack(">5H", 0, cents + 20, size, 0, 0),
            b"R": struct.pack(">IcII", time % SECOND, b"I", cents * 100, size),
        }.get(kind, random.choice((b" ", b"X")) + side)
        length = {b"q": 36, b"R": 44}.get(kind, 26)
        return [timed(kind, struct.pack(">I", 9) + body, length, time - MIDNIGHT)]

    return [START, LISTING], at


FEEDS = {
    "itch": (Itch, itch_messages),
    "pillar": (Pillar, pillar_messages),
    "iex": (lambda **names: Iex(protocol=0x8005, **names), deep_plus_messages),
    "phlx": (TradeFeed, option_messages),
}


class StepsBack:
    def __init__(self, random, is_on):
        self.random = random
        self.is_on = is_on

    def __call__(self):
        is_due = self.is_on and self.random.random() < 0.1
        return self.random.randrange(SECOND) if is_due else 0


def random_stream(random, feed, is_rough):
    """(time, payload). A rough one has two sessions, steps back, gaps, and perhaps a late start."""
    make_channel, make_messages = FEEDS[feed]
    packets, time = [], OPEN
    for session in range(1, 3 if is_rough else 2):
        channel = make_channel(session=session)
        opening, at = make_messages(random, StepsBack(random, is_rough))
        if feed == "pillar":
            opening[0] = channel.reset(time)
        sequence = 1
        for index in range(250):
            messages = opening if index == 0 else []
            for _ in range(random.randrange(1, 4) if index > 0 else 0):
                time += random.randrange(STEP)
                messages += at(time)
            time += 1000
            is_restart = index == 0 and session == 2
            if not is_rough or random.random() > (0.3 if is_restart else 0.01):
                packets.append((time, channel.packet(sequence, messages, time)))
            sequence += len(messages)
    return packets[random.choice((0, 40)) if is_rough else 0 :]
