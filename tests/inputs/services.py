"""The exchanges' recovery services, from their documents, and a test that plays the server."""

import socket
import struct

from quotes import QuoteTest
from wire import OPEN, SECOND, Iex, Pillar

from rig import ANY_PORT

SECRETS = {"user": "tapeus", "password": "opensesame", "token": "T0KEN", "source_id": "TAPE7"}
SOURCE_ID = SECRETS["source_id"].encode().ljust(10, b"\0")


def soup(kind, payload=b""):
    return struct.pack(">H", 1 + len(payload)) + kind + payload


def glimpse(messages, next_number, first=1):
    """The frames from the login's acceptance to the snapshot's end."""
    accepted = soup(b"A", b"GLIMPSE1".rjust(10) + b"%20d" % first)
    return [accepted, *(soup(b"S", one) for one in [*messages, b"G%20d" % next_number])]


def snap_frame(kind, body):
    return struct.pack("<H", 1 + len(body)) + kind + body


def snap(channel, messages, last):
    """Its inner numbers mean nothing."""
    data = []
    for one in messages:
        header = channel.head + struct.pack("<HH8xqq", len(one) + 4, 1, 99, OPEN)
        data.append(snap_frame(b"d", header + struct.pack("<HH", len(one) + 2, len(one)) + one))
    size = struct.pack("<q", 22 + sum(map(len, data)))
    return [snap_frame(b"s", size), *data, snap_frame(b"x", struct.pack("<q", last))]


def iex_level(side, size, cents, time=OPEN):
    return struct.pack("<cBq8sIq", side, 1, time, b"S1      ", size, cents * 100)


def gap_request(channel, first, last):
    return b"\1\1" + channel.head[2:] + struct.pack("<Iqq", 1, first, last)


def iex_trades(first, last, channel=None):
    channel = channel or Iex()
    trades = [channel.trade(OPEN + number, number) for number in range(first, last + 1)]
    return channel.packet(first, trades, OPEN + last)


def flagged(flag, sequence, messages, sent=OPEN):
    packet = Pillar().packet(sequence, messages, sent)
    return packet[:2] + bytes([flag]) + packet[3:]


def response(request, status):
    """To a whole packet."""
    body = request[4:8] + bytes(8) + SOURCE_ID + b"\x0b\1" + status
    return flagged(11, 1, [Pillar.message(11, body)])


def refresh_header(part, parts, last=None):
    numbers = b"" if last is None else struct.pack("<II", last, 0)
    return Pillar.message(35, struct.pack("<HH", part, parts) + numbers)


def pillar_order(index, order, side, size, cents, *, is_refresh=False):
    body = struct.pack("<IIIQiIc6x", 5, index, 0, order, cents * 100, size, side)
    if is_refresh:
        return Pillar.message(106, struct.pack("<I", OPEN // SECOND - 3600) + body)
    return Pillar.message(100, body)


def time_reference():
    return Pillar.message(2, struct.pack("<III", 1, 0, OPEN // SECOND))


def read(connection, size):
    data = b""
    while len(data) < size:
        more = connection.recv(size - len(data))
        assert more, "the client has closed the connection"
        data += more
    return data


def read_pillar(connection):
    size = read(connection, 2)
    return size + read(connection, int.from_bytes(size, "little") - 2)


class ServiceTest(QuoteTest):
    def setUp(self):
        super().setUp()
        self.write("login", "# Ours\r\n" + "".join(f"{k} = {v}\r\n" for k, v in SECRETS.items()))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.listener.close)
        self.listener.settimeout(60)
        self.server = f"127.0.0.1:{self.listener.getsockname()[1]}"

    def accept(self):
        connection, _ = self.listener.accept()
        self.addCleanup(connection.close)
        connection.settimeout(60)
        return connection

    def assert_no_one_connects(self):
        self.listener.settimeout(0.4)
        self.assertRaises(TimeoutError, self.listener.accept)

    def free_port(self):
        with self.bound_socket() as one:
            return one.getsockname()[1]

    def handler(self, *feeds, flags=()):
        inputs = (f"{ANY_PORT},{options}" for options in feeds)
        run = self.start("merge", *inputs, "--max-ahead=off", *flags)
        self.addCleanup(self.assert_keeps_secrets, run)
        return run, *run.ports()

    def assert_keeps_secrets(self, run):
        for secret in SECRETS.values():
            self.assertNotIn(secret, run.err)
