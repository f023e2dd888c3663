"""The messages of CTS and UTDF, and a channel of each with the same interface."""

import struct
from collections import namedtuple

from wire import SECOND, Itch

SHARE = 10**6
# A price is in millionths of a dollar, and a size in millionths of a share.
Sale = namedtuple(
    "Sale",
    "time id symbol participant facility price size conditions",
    defaults=("IBM", "N", " ", 100 * 10**6, 100 * SHARE, "    "),
)


def laid_out(size, fields):
    """Takes bytes by their offsets. The rest is filler, which no field may be read from."""
    message = bytearray(b"\x7f" * size)
    for offset, field in fields.items():
        message[offset : offset + len(field)] = field
    assert len(message) == size
    return bytes(message)


def number(value, size=8):
    return value.to_bytes(size, "big")


def padded(text, width=11):
    return text.ljust(width).encode()


def seconds(time):
    return struct.pack(">II", *divmod(time, SECOND))


class Feed:
    """Of two values in a pair, the first is for whole shares and the second for fractions."""

    def __init__(self, *, is_fractional=True):
        self.is_fractional = is_fractional

    def pick(self, whole, fractional):
        return fractional if self.is_fractional else whole

    def volume(self, sale, whole=4, fractional=8):
        if self.is_fractional:
            return number(sale.size, fractional)
        return number(sale.size // SHARE, whole)


class Cts(Feed):
    feed = "cts"

    def __init__(self, *, is_fractional=True, version=2):
        super().__init__(is_fractional=is_fractional)
        self.version = version

    @staticmethod
    def message(name, size, sale, fields):
        head = number(size, 2) + (name + sale.participant).encode() + seconds(sale.time)
        return laid_out(size, {0: head + bytes(5) + number(sale.id)} | fields)

    def report(self, name, size, sale, facility, fields=None):
        terms = padded(sale.symbol) + b"0" + sale.conditions.encode() + number(sale.price)
        shared = {26: terms + self.volume(sale), facility: sale.facility.encode()}
        return self.message(name, size, sale, shared | (fields or {}))

    def trade(self, sale, _sent):
        return self.report(*self.pick(("TL", 72), ("TR", 76)), sale, self.pick(57, 61))

    def short_trade(self, sale, _sent):
        body = padded(sale.symbol, 5) + sale.conditions[3].encode() + b"4"
        body += number(sale.price // 10**4, 2) + self.volume(sale, 2, 4)
        return self.message(*self.pick(("TT", 40), ("TH", 42)), sale, {26: body})

    def cancel(self, sale, _sent):
        name, size, at = self.pick(("TX", 153, 57), ("TE", 165, 61))
        return self.report(name, size, sale._replace(id=999), at, {at + 1: number(sale.id)})

    def correction(self, old, new, _sent):
        name, size, at = self.pick(("TC", 172, 58), ("TO", 188, 62))
        terms = old.conditions.encode() + number(old.price) + self.volume(old)
        return self.report(name, size, new, at, {at + 9: number(old.id) + terms})

    def earlier_days(self, sale, _sent):
        whole = (("PT", 67, 58), ("PX", 68, 58), ("PC", 95, 66))
        fractional = (("PR", 71, 62), ("PE", 72, 62), ("PO", 103, 70))
        return [
            self.report(name, size, sale, at) for name, size, at in self.pick(whole, fractional)
        ]

    def status(self, sale, is_halted):
        fields = {26: padded(sale.symbol), 70: b"2M" if is_halted else b"3 "}
        return self.message("TS", 76, sale, fields)

    def directory(self, sale, lot):
        return self.message("AS", 209, sale, {26: padded(sale.symbol), 65: number(lot, 2)})

    def control(self, name, sequence, sent):
        return self.packet(sequence, [self.message(name, 26, Sale(sent, 0, "", "S"), {})], sent)

    def packet(self, sequence, messages, sent, kind=b"TO"):
        body = b"".join(
            message[:13] + bytes([place + 1]) + message[14:]
            for place, message in enumerate(messages)
        )
        body += bytes(len(body) % 2)
        head = struct.pack(">BH2sIB", self.version, 20 + len(body), kind, sequence, len(messages))
        head += seconds(sent)
        return head + number(sum(head + body) % 65_536, 2) + body


class Utdf(Feed):
    feed = "utdf"

    @staticmethod
    def message(name, size, sale, sent, fields):
        head = f"1{name}{sale.participant}{sale.facility}".encode()
        return laid_out(size, {0: head + number(sent) + number(sale.time)} | fields)

    def terms(self, sale):
        return number(sale.id) + number(sale.price) + self.volume(sale) + sale.conditions.encode()

    def report(self, forms, sale, sent, fields):
        return self.message(*self.pick(*forms), sale, sent, {37: padded(sale.symbol)} | fields)

    def trade(self, sale, sent):
        return self.report((("TW", 77), ("TN", 81)), sale, sent, {48: self.terms(sale)})

    def short_trade(self, sale, sent):
        body = padded(sale.symbol, 5) + number(sale.id) + number(sale.price // 10**4, 2)
        body += self.volume(sale, 2) + sale.conditions.encode()
        return self.message(*self.pick(("TA", 61), ("TM", 67)), sale, sent, {37: body})

    def cancel(self, sale, sent):
        return self.report((("TZ", 142), ("TO", 146)), sale, sent, {48: b"C" + self.terms(sale)})

    def correction(self, old, new, sent):
        fields = {48: self.terms(old), self.pick(75, 79): self.terms(new)}
        return self.report((("TY", 168), ("TP", 176)), new, sent, fields)

    def earlier_days(self, sale, sent):
        return [self.report((("TH", 84), ("TQ", 88)), sale, sent, {48: self.terms(sale)})]

    def status(self, sale, is_halted):
        fields = {29: padded(sale.symbol) + (b"H" if is_halted else b"T")}
        return self.message("AH", 59, sale, sale.time, fields)

    def directory(self, sale, lot):
        fields = {29: padded(sale.symbol), 87: number(lot, 2)}
        return self.message("AB", 90, sale, sale.time, fields)

    @staticmethod
    def packet(sequence, messages, sent):
        return Itch(channel=77).packet(sequence, messages, sent)


FEEDS = (Cts(), Cts(is_fractional=False), Utdf(), Utdf(is_fractional=False))


def packets_of(channel, timed_messages):
    """Takes (time, message), and gives (time, payload) with one message in each."""
    return [
        (time, channel.packet(index + 1, [message], time))
        for index, (time, message) in enumerate(timed_messages)
    ]
