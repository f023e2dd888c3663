"""Cboe's PITCH from its document: messages, a random unit, and a plain model of a reader."""

import struct
from collections import Counter
from decimal import Decimal

from wire import DAY, MIDNIGHT, OPEN, SECOND

LINE_A, LINE_B, GAP_GROUP = (("239.3.1." + host, 30001) for host in "123")
AUCTION, MARKET_CLOSE, PERIODIC, ROUTED = (int(letter + "0" * 8, 36) for letter in "CMPR")


def message(kind, layout="", *fields):
    body = struct.pack("<" + layout, *fields)
    return bytes([2 + len(body), kind]) + body


def grown(one, extra):
    return bytes([len(one) + extra]) + one[1:] + b" " * extra


def block(sequence=0, messages=(), unit=0):
    body = b"".join(messages)
    return struct.pack("<HBBI", 8 + len(body), len(messages), unit, sequence) + body


def packet(sequence, *messages, unit=1):
    return block(sequence, messages, unit)


def second(time, *, unix=False):
    seconds = (time - MIDNIGHT) % DAY // SECOND
    return message(0x20, "II", seconds, time // SECOND) if unix else message(0x20, "I", seconds)


def terms(kinds, time, order, side, size, symbol, price):
    """The shortest form that fits. Prices are in ten-thousandths of a dollar."""
    head = time % SECOND, order, side.encode(), size
    if len(symbol) > 6:
        return kinds[2], "IQcI8sQ", (*head, symbol.ljust(8).encode(), price)
    if size < 65536 and price % 100 == 0 and price < 6553600:
        return kinds[0], "IQcH6sH", (*head, symbol.ljust(6).encode(), price // 100)
    return kinds[1], "IQcI6sQ", (*head, symbol.ljust(6).encode(), price)


def add(time, order, side="B", size=100, symbol="IBM", price=100_000):
    kind, layout, fields = terms((0x22, 0x21, 0x2F), time, order, side, size, symbol, price)
    return grown(message(kind, layout + "B", *fields, 1), 5 if kind == 0x2F else 0)


def trade(time, execution, size=100, symbol="IBM", price=100_000):
    kind, layout, fields = terms((0x2B, 0x2A, 0x30), time, 7, "B", size, symbol, price)
    return message(kind, layout + "Q", *fields, execution)


def execute(time, order, size, execution):
    return message(0x23, "IQIQ", time % SECOND, order, size, execution)


def execute_at(time, order, size, left, execution, price):
    return message(0x24, "IQIIQQ", time % SECOND, order, size, left, execution, price)


def reduce(time, order, size):
    kind, layout = (0x26, "IQH") if size < 300 else (0x25, "IQI")
    return message(kind, layout, time % SECOND, order, size)


def modify(time, order, size, price):
    if size < 65536 and price % 100 == 0 and price < 6553600:
        return message(0x28, "IQHHB", time % SECOND, order, size, price // 100, 1)
    return message(0x27, "IQIQB", time % SECOND, order, size, price, 1)


def delete(time, order):
    return message(0x29, "IQ", time % SECOND, order)


def bust(time, execution):
    return message(0x2C, "IQ", time % SECOND, execution)


def status(time, letter, symbol="IBM"):
    return message(0x31, "I8sc3s", time % SECOND, symbol.ljust(8).encode(), letter.encode(), b"0  ")


def clear(time):
    return message(0x97, "I", time % SECOND)


def numbered_trades(first, last, start=OPEN, unit=1, shift=0):
    """A packet in which message n is a trade whose id is n, but for 1, which is the second."""
    numbers = range(first, last + 1)
    messages = [trade(start + n, n + shift) if n > 1 else second(start) for n in numbers]
    return packet(first, *messages, unit=unit)


def random_day(chance, count, start=OPEN, step=4_000_000, *, busts=True):
    """Returns (builder, time, *fields) for each message of a unit."""
    prices = {"IBM": 1_000_000, "BRK.A": 7_000_000_000, "ZVZZT.WS": 50_000, "PENNY": 2_525}
    events, orders, executions, time = [(second, start), (clear, start)], {}, [], start
    for number in range(1, count + 1):
        before, time = time, time + chance.randrange(1, 2 * step)
        events += [(second, time)] * (time // SECOND != before // SECOND)
        symbol, size = chance.choice(list(prices)), chance.choice((1, 100, 300, 70_000))
        order = chance.choice(list(orders)) if len(orders) > 90 * chance.random() else None
        symbol, held = orders.get(order, (symbol, 0))
        price = prices[symbol] + 100 * chance.randrange(-9, 9)
        execution = number + chance.choice([0] * 9 + [AUCTION, MARKET_CLOSE, PERIODIC])
        part, left = min(size, held), None
        match chance.randrange(8) if order else None:
            case None:
                order, left = 245_620_911_467_925_505 + number, size
                event = add, order, chance.choice("BS"), size, symbol, price
            case 0:
                event, left = (delete, order), 0
            case 1:
                event, left = (reduce, order, part), held - part
            case 2:
                event, left = (modify, order, size, price), size
            case 3:
                left = chance.choice((0, held - part, 50))
                event = execute_at, order, part, left, execution, price
            case 4:
                execution = chance.choice((execution, number + ROUTED))
                event = trade, execution, size, symbol, price
            case 5 if busts and executions:
                event = bust, executions.pop(chance.randrange(len(executions)))
            case _:
                event, left = (execute, order, part, execution), held - part
        events.append((event[0], time, *event[1:]))
        executions += [execution] * (event[0] in (execute, execute_at, trade))
        if left:
            orders[order] = symbol, left
        elif left == 0:
            del orders[order]
    return events


def datagrams(chance, events, address=LINE_A, lost=(), unit=1):
    """Packs a few messages together, and ends with a heartbeat. `lost` are message numbers."""
    found, first = [], 1
    while first <= len(events):
        end = min(first + chance.randrange(1, 5), len(events) + 1)
        end = next((n for n in range(first, end) if n in lost), end)
        if some := events[first - 1 : end - 1]:
            payload = packet(first, *(build(*fields) for build, *fields in some), unit=unit)
            found.append((some[-1][1] + 50_000, address, payload))
        first = max(end, first + 1)
    return [*found, (events[-1][1] + 60_000, address, packet(first, unit=unit))]


def dollars(price):
    return f"{Decimal(price).scaleb(-4).normalize():f}"


class Model:
    """The trades and the book that a reader must find in a unit's events."""

    def __init__(self, events, lost=()):
        self.trades, self.orders, self.printed = [], {}, {}
        self.sure, self.has_second, self.after_gap = set(), False, False
        for self.seq, (build, self.time, *fields) in enumerate(events, 1):
            if self.seq in lost:
                self.sure, self.has_second, self.after_gap = set(), False, True
            else:
                getattr(self, build.__name__)(*fields)

    def book(self):
        levels = Counter()
        for symbol, side, price, size in self.orders.values():
            levels[(symbol, side), dollars(price)] += size
        return {level: str(size) for level, size in levels.items()}

    def second(self):
        self.has_second = True

    def clear(self):
        self.orders.clear()

    def add(self, order, side, size, symbol, price):
        self.orders[order] = symbol, side, price, size
        self.sure.add(order)

    def delete(self, order):
        self.orders.pop(order, None)

    def modify(self, order, size, price):
        if order in self.orders:
            self.add(order, self.orders[order][1], size, self.orders[order][0], price)

    def leave(self, order, size):
        if order in self.orders and size > 0:
            self.orders[order] = *self.orders[order][:3], size
        else:
            self.delete(order)

    def reduce(self, order, size):
        self.leave(order, self.orders.get(order, [0])[-1] - size)

    def fill(self, order, size, execution, price):
        symbol, side, *_ = self.orders.get(order, ("#0", ""))
        self.trade(execution, size, symbol, price, {"B": "S", "S": "B", "": ""}[side])

    def execute(self, order, size, execution):
        is_priced = order in self.sure and order in self.orders
        self.fill(order, size, execution, self.orders[order][2] if is_priced else None)
        self.reduce(order, size)

    def execute_at(self, order, size, left, execution, price):
        self.fill(order, size, execution, price)
        self.leave(order, left)

    def trade(self, execution, size, symbol, price, side=""):
        self.printed[execution] = size, symbol, price
        kind, side = ("cross", "") if execution >= AUCTION else ("trade", side)
        self.show(kind, execution, size, symbol, price, side)

    def bust(self, execution):
        self.show("cancel", execution, *self.printed.pop(execution, ("", "#0", None)), "")

    def show(self, kind, execution, size, symbol, price, side):
        if execution >= ROUTED:
            return
        flags = {
            "gap": self.after_gap,
            "no_price": price is None,
            "no_symbol": symbol == "#0",
            "time_inferred": not self.has_second,
        }
        self.after_gap = False
        words = "|".join(flag for flag, is_raised in flags.items() if is_raised)
        price = "" if price is None else dollars(price)
        values = self.time, symbol, price, size, side, kind, execution, self.seq, "", words
        self.trades.append(tuple(map(str, values)))


def as_modelled(rows):
    left_out = "ts_recv", "venue"
    return [tuple(value for name, value in row.items() if name not in left_out) for row in rows]
