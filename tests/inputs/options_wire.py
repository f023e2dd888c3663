"""Messages of the options feeds, and of other feeds that resemble those that can be read."""

import struct

from wire import DAY, MIDNIGHT, OPEN, SECOND, Itch, Pillar

BELL = OPEN - MIDNIGHT


def timed(kind, body, length, since_midnight=BELL):
    """A message of the Nasdaq options feeds that have eight bytes of time."""
    return (kind + struct.pack(">2xQ", since_midnight) + body).ljust(length, b"\0")


def contract(root_width):
    return struct.pack(f">I{root_width}s3BIc", 9, b"X".ljust(root_width), 27, 1, 15, 10_000, b"C")


START = timed(b"S", b"O", 12)
OPENING = timed(b"H", struct.pack(">Ic", 9, b"T"), 16)
LISTING = timed(b"m", contract(8), 63)
BREAK = timed(b"X", struct.pack(">4I", 9, 1, 50_000, 10), 27)
QUOTE = timed(b"q", struct.pack(">Ic", 9, b" "), 36)
# The low byte of its market-order size is where an ITCH add has its side.
LONG_ASK = timed(b"A", struct.pack(">Ic3I", 9, b" ", ord("B"), 50_000, 10), 36)


def option_trade(cross_id, condition=b"I", since_midnight=BELL):
    return timed(
        b"R", struct.pack(">IIcII", 9, cross_id, condition, 50_000, 10), 44, since_midnight
    )


class TradeFeed(Itch):
    options = "feed=phlx-trade,venue=XPHL"

    def opening(self, _time):
        return [START, LISTING]

    def trade(self, time, trade_id):
        return option_trade(trade_id, since_midnight=(time - MIDNIGHT) % DAY)


def topo_second(since_midnight):
    return b"T" + struct.pack(">I", since_midnight // SECOND)


def topo_trade(cross_id):
    return b"R" + struct.pack(">3IcII", 0, 9, cross_id, b"I", 50_000, 10)


def itch_messages():
    add = struct.pack(">QcI8sI", 1, b"B", 100, b"IBM     ", 10_000)
    return [
        *Itch().opening(OPEN),
        Itch.message(b"A", OPEN, add),
        Itch.message(b"E", OPEN, struct.pack(">QIQ", 1, 40, 1)),
        Itch().trade(OPEN, 2),
    ]


def old_depth(kind, length):
    return kind.ljust(length, b"\0")


def itto(kind, length):
    return (kind + bytes(2) + BELL.to_bytes(6, "big")).ljust(length, b"\1")


STRATEGY = timed(b"s", bytes(34) + b"\2", 96)
LEVEL = struct.pack("<IIcH", 50_000, 100, b"B", 1)
BOOK_HEAD = struct.pack("<4I", 5, 5, 1, 7)

# By the name that each is refused under: its transport, the feed= values that it could pass for,
# and its messages. The last is one that no readable feed has.
LOOK_ALIKES = {
    "Spread Trade Feed": (
        Itch,
        ["phlx-trade"],
        [START, STRATEGY, OPENING, option_trade(1, b"f"), option_trade(2, b"g"), STRATEGY],
    ),
    "Top of Market 2.2": (
        Itch,
        ["phlx-trade", "itch"],
        [START, QUOTE, timed(b"R", contract(6), 87), LONG_ASK, BREAK, timed(b"T", b"", 28)],
    ),
    "Depth of Market 2.1": (
        Itch,
        ["phlx-trade"],
        [START, LISTING, OPENING, BREAK, BREAK, timed(b"e", b"", 44)],
    ),
    "Depth of Market 1.5": (
        Itch,
        ["phlx-topo"],
        [topo_second(BELL), old_depth(b"Q", 26), old_depth(b"R", 40)],
    ),
    "ITTO 4.0": (Itch, ["phlx-topo"], [itto(b"R", 44), itto(b"X", 21), itto(b"D", 17)]),
    "NYSE's options": (
        Pillar,
        ["pillar"],
        [*Pillar().opening(OPEN), Pillar.message(50, bytes(51)), Pillar.message(320, bytes(32))],
    ),
    "OpenBook": (
        Pillar,
        ["pillar"],
        [
            *Pillar().opening(OPEN),
            Pillar.message(110, BOOK_HEAD + bytes(17) + b"\1" + LEVEL),
            Pillar.message(111, BOOK_HEAD + bytes(3) + b"\2" + 2 * LEVEL),
        ],
    ),
}
