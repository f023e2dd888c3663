"""Reads a generated market's captures back into orders, with no code of the generator's."""

import struct
from collections import defaultdict, namedtuple
from pathlib import Path

MIDNIGHT = 1_773_028_800 * 10**9  # 2026-03-09 in New York.
SECOND = 10**9

# A step is (order, side, price, shares). With a price it rests a new order, which takes the side of
# the step before if it has none. Without one it takes shares away: None for all, or with the side
# "keep" all but that many. Prices are in $0.0001.
Event = namedtuple("Event", "time channel seq received venue symbol lot steps executes")


def first_copies(path):
    """For each channel, each message's number, earliest capture time and bytes."""
    data = Path(path).read_bytes()
    channels = defaultdict(dict)
    at = 24
    while at < len(data):
        second, nanos, length = struct.unpack_from("<III", data, at)
        frame = data[at + 16 : at + 16 + length]
        at += 16 + length
        channel, payload = (frame[31], frame[32]), frame[42:]
        pillar = channel[0] == 1
        if pillar:
            count, first = struct.unpack_from("<BI", payload, 3)
        else:
            first, count = struct.unpack_from(">QH", payload, 10)
        start = 16 if pillar else 20
        for seq in range(first, first + count % 0xFFFF):
            (size,) = struct.unpack_from("<H" if pillar else ">H", payload, start)
            start += 0 if pillar else 2
            channels[channel].setdefault(seq, (second * SECOND + nanos, payload[start:][:size]))
            start += size
    return {
        channel: [(seq, *copy) for seq, copy in sorted(copies.items())]
        for channel, copies in channels.items()
    }


def day_file_messages(path):
    data = Path(path).read_bytes()
    at = seq = 0
    while at < len(data):
        size = int.from_bytes(data[at : at + 2], "big")
        seq += 1
        yield seq, None, data[at + 2 : at + 2 + size]
        at += 2 + size


def itch(channel, messages):
    stocks = {}
    for seq, received, message in messages:
        kind, locate, time = chr(message[0]), message[1:3], int.from_bytes(message[5:11], "big")
        order = message[11:19]
        if kind == "R":
            stocks[locate] = (order.decode().strip(), *struct.unpack_from(">I", message, 21))
            continue
        if kind in "AF":
            shares, price = struct.unpack_from(">I8xI", message, 20)
            steps = [(order, chr(message[19]), price, shares)]
        elif kind in "ECX":
            steps = [(order, None, None, *struct.unpack_from(">I", message, 19))]
        elif kind == "D":
            steps = [(order, None, None, None)]
        elif kind == "U":
            shares, price = struct.unpack_from(">II", message, 27)
            steps = [(order, None, None, None), (message[19:27], None, price, shares)]
        else:
            continue
        stock = stocks[locate]
        yield Event(MIDNIGHT + time, channel, seq, received, "XPSX", *stock, steps, kind in "EC")


def pillar(channel, messages):
    stocks, second = {}, 0
    for seq, received, message in messages:
        (kind,) = struct.unpack_from("<H", message, 2)
        if kind == 2:
            (second,) = struct.unpack_from("<I", message, 12)
        elif kind == 3:
            name = message[8:19].rstrip(b"\0").decode().replace(" PR", "-").replace(" ", ".")
            stocks[message[4:8]] = (name, *struct.unpack_from("<H", message, 26), message[24])
        elif 100 <= kind <= 104:
            symbol, lot, scale = stocks[message[8:12]]
            order = message[16:24]
            at = {103: 28, 104: 32}.get(kind, 24)
            price, shares = struct.unpack_from("<II", message.ljust(40), at)
            price = price * 10**4 // 10**scale
            steps = {
                100: [(order, message[32:33].decode("latin-1"), price, shares)],
                101: [(order, "keep", None, shares)],
                102: [(order, None, None, None)],
                103: [(order, None, None, shares)],
                104: [(order, None, None, None), (message[24:32], None, price, shares)],
            }[kind]
            time = second * SECOND + struct.unpack_from("<I", message, 4)[0]
            yield Event(time, channel, seq, received, "XNYS", symbol, lot, steps, kind == 103)


def topo(channel, messages):
    """Each side of an option's quote is one order."""
    options, quoted, second = {}, set(), 0
    for seq, received, message in messages:
        kind, count, option = chr(message[0]), int.from_bytes(message[1:5], "big"), message[5:9]
        if kind == "T":
            second = count
        elif kind == "D":
            root, year, month, day, strike, right = struct.unpack_from(">6sBBBIc", message, 9)
            expiry = f"{year:02}{month:02}{day:02}"
            options[option] = f"{root.decode()}{expiry}{right.decode()}{strike // 10:08}"
        elif kind in "qQbBaA":
            sides = {"q": "BS", "b": "B", "a": "S"}[kind.lower()]
            layout, unit = (">HH", 100) if kind.islower() else (">II", 1)
            fields = struct.iter_unpack(layout, message[10:])
            steps = []
            for side, (price, size) in zip(sides, fields, strict=True):
                if (option, side) in quoted:
                    steps.append((side, None, None, None))
                quoted.add((option, side))
                steps.append((side, side, price * unit, size))
            time = MIDNIGHT + second * SECOND + count
            symbol = options[option]
            yield Event(time, channel, seq, received, "XPHL", symbol, 1, steps, executes=False)


def events_of(directory):
    """Every message that changes a book, in the tape's order."""
    decoders = {(1, 1): pillar, (1, 2): pillar, (2, 1): itch, (3, 2): topo}
    events = []
    for capture in Path(directory).glob("*.pcap"):
        for channel, messages in first_copies(capture).items():
            if channel in decoders:
                events += decoders[channel](channel, messages)
    return sorted(events, key=lambda event: (event.time, event.channel, event.seq))
