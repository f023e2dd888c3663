"""Captures, and a channel of each transport whose trades can be told apart by their ids."""

import socket
import struct
from pathlib import Path

SECOND = 10**9
DAY = 86_400 * SECOND
MIDNIGHT = 1_580_360_400 * SECOND  # 2020-01-30 in New York
OPEN = MIDNIGHT + 34_200 * SECOND
LINE_A = ("239.1.1.1", 11001)
LINE_B = ("239.2.1.1", 11001)


def ethernet(address, payload):
    """An IPv4 UDP frame with no checksums."""
    host, port = address
    udp = struct.pack(">4H", port, port, 8 + len(payload), 0) + payload
    ip = struct.pack(">BxH4xBB2x", 0x45, 20 + len(udp), 64, socket.IPPROTO_UDP)
    return bytes(12) + b"\x08\x00" + ip + bytes([10, 0, 0, 1]) + socket.inet_aton(host) + udp


def write_frames(path, frames):
    """Takes (time, frame), and keeps their order."""
    with Path(path).open("wb") as file:
        file.write(struct.pack("<IHH8xII", 0xA1B23C4D, 2, 4, 1 << 18, 1))
        for time, frame in frames:
            file.write(struct.pack("<4I", *divmod(time, SECOND), len(frame), len(frame)) + frame)


def write_capture(path, datagrams):
    """Takes (time, address, payload), and puts them in order of time."""
    ordered = sorted(datagrams, key=lambda datagram: datagram[0])
    write_frames(path, [(time, ethernet(address, payload)) for time, address, payload in ordered])


class Itch:
    options = "feed=itch,venue=XPSX"

    def __init__(self, channel=1, session=1):
        self.symbol = f"S{channel}"
        self.session = b"CH%04dS%03d" % (channel, session)

    @staticmethod
    def message(kind, time, body, locate=1):
        since_midnight = (time - MIDNIGHT) % DAY
        return kind + struct.pack(">H2x", locate) + since_midnight.to_bytes(6, "big") + body

    def opening(self, time):
        """The first messages of a session."""
        return [self.message(b"S", time, b"O", locate=0)]

    def trade(self, time, trade_id, cents=10_000):
        symbol = self.symbol.ljust(8).encode()
        body = struct.pack(">8xcI8sIQ", b"B", 100, symbol, cents * 100, trade_id)
        return self.message(b"P", time, body)

    def packet(self, sequence, messages, _sent):
        blocks = b"".join(struct.pack(">H", len(message)) + message for message in messages)
        return self.session + struct.pack(">QH", sequence, len(messages)) + blocks

    def close(self, sequence, _sent):
        """The packet with which the venue ends the channel's day."""
        return self.session + struct.pack(">QH", sequence, 0xFFFF)


class Pillar:
    options = "feed=pillar,venue=XNYS"

    def __init__(self, channel=1, session=1):
        self.symbol = f"S{channel}"
        self.channel = channel
        self.session = session

    @staticmethod
    def message(kind, body):
        return struct.pack("<HH", 4 + len(body), kind) + body

    def reset(self, time):
        return self.message(1, struct.pack("<IIBB", *divmod(time, SECOND), 4, self.channel))

    def mapping(self, scale=4):
        symbol = self.symbol.encode()
        body = struct.pack("<I11sxHBcBcH", self.channel, symbol, 1, 1, b"N", scale, b"C", 100)
        return self.message(3, body.ljust(40, b"\0"))

    def opening(self, time):
        return [self.reset(time), self.mapping()]

    def trade(self, time, trade_id, cents=10_000):
        numbers = (*divmod(time, SECOND), self.channel, trade_id, trade_id, cents * 100, 100)
        return self.message(220, struct.pack("<7I4s", *numbers, b"@   "))

    def packet(self, sequence, messages, sent):
        body = b"".join(messages)
        head = (16 + len(body), 11 if messages else 1, len(messages), sequence)
        return struct.pack("<HBBIII", *head, *divmod(sent, SECOND)) + body

    def close(self, sequence, sent):
        body = struct.pack("<4Ic", *divmod(sent, SECOND), self.channel, 0, b"X")
        return self.packet(sequence, [self.message(34, body.ljust(42, b"\0"))], sent)


class Iex:
    options = "feed=iex"

    def __init__(self, channel=1, session=1, protocol=0x8003):
        self.symbol = f"S{channel}"
        self.head = struct.pack("<BxHII", 1, protocol, channel, session)

    def opening(self, time):
        return [struct.pack("<ccq", b"S", b"O", time)]

    def trade(self, time, trade_id, cents=10_000):
        symbol = self.symbol.ljust(8).encode()
        return struct.pack("<cxq8sIqq", b"T", time, symbol, 100, cents * 100, trade_id)

    def packet(self, sequence, messages, sent):
        blocks = b"".join(struct.pack("<H", len(message)) + message for message in messages)
        return (
            self.head + struct.pack("<HH8xqq", len(blocks), len(messages), sequence, sent) + blocks
        )

    def close(self, sequence, sent):
        return self.packet(sequence, [struct.pack("<ccq", b"S", b"C", sent)], sent)


CHANNELS = (Itch, Pillar, Iex)


def session_of(channel, trade_ids, start=OPEN, step=1_000_000):
    """(time, payload) of the channel's opening, and then of one packet for each trade."""
    opening = channel.opening(start)
    packets = [(start, channel.packet(1, opening, start))]
    for index, trade_id in enumerate(trade_ids):
        time = start + (index + 1) * step
        message = channel.trade(time, trade_id)
        packets.append((time, channel.packet(1 + len(opening) + index, [message], time)))
    return packets


def on_line(address, packets, delay=20_000):
    return [(time + delay, address, payload) for time, payload in packets]
