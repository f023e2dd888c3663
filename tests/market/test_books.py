"""The generated market's books are believable, and its quote tables agree with its captures."""

import csv
import json
import os
import statistics
import subprocess
import tempfile
import unittest
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import wire

SIGN = {"B": 1, "S": -1}


class Book:
    """One symbol at one venue."""

    def __init__(self):
        self.orders = {}
        self.queues = {"B": defaultdict(dict), "S": defaultdict(dict)}

    def apply(self, steps):
        last_side = None
        for order, side, price, shares in steps:
            if price is not None:
                self.orders[order] = (side or last_side, price)
                self.queues[side or last_side][price][order] = shares
                continue
            last_side, rests_at = self.orders[order]
            queue = self.queues[last_side][rests_at]
            queue[order] = shares if side == "keep" else queue[order] - (shares or queue[order])
            if queue[order] == 0:
                del queue[order], self.orders[order]
            if not queue:
                del self.queues[last_side][rests_at]

    def top(self, side, lot=1):
        total = 0
        for price in sorted(self.queues[side], reverse=side == "B"):
            total += sum(self.queues[side][price].values())
            if total >= lot:
                return price, total
        return None, 0


def replay(events):
    """Gives each event with its book, to which the caller applies it."""
    books = defaultdict(Book)
    return ((event, books[event.venue, event.symbol]) for event in events)


def spell(price, size):
    return f"{'' if price is None else format(Decimal(price) / 10_000, 'f')},{size}"


def quote_rows(events):
    for event, book in replay(events):
        before = book.top("B"), book.top("S")
        book.apply(event.steps)
        bid, ask = book.top("B"), book.top("S")
        if (bid, ask) != before:
            sides = {"bid_ineligible": bid, "ask_ineligible": ask}
            flags = "|".join(flag for flag, top in sides.items() if 0 < top[1] < event.lot)
            head = f"{event.time},{event.received},{event.venue},{event.symbol}"
            yield f"{head},{spell(*bid)},{spell(*ask)},{event.seq},{flags}"


def nbbo_rows(events):
    # Each side's quotes are kept from oldest to newest, and max() takes the first of equals.
    quotes = defaultdict(dict)
    empty = (None, 0), ""
    last = defaultdict(lambda: [empty, empty])
    for event, book in replay(events):
        book.apply(event.steps)
        best = []
        for side, sign in SIGN.items():
            standing, top = quotes[event.symbol, side], book.top(side, event.lot)
            if standing.get(event.venue) != top:
                standing.pop(event.venue, None)
                standing[event.venue] = top
            ranks = {
                venue: (sign * price, size) for venue, (price, size) in standing.items() if size
            }
            venue = max(ranks, key=ranks.get, default=None)
            best.append((standing[venue], venue) if venue else empty)
        if best != last[event.symbol]:
            last[event.symbol] = best
            bid, ask = (top[0] for top, _ in best)
            flag = "" if not bid or not ask or bid < ask else "locked" if bid == ask else "crossed"
            sides = ",".join(f"{spell(*top)},{venue}" for top, venue in best)
            yield f"{event.time},{event.received},{event.symbol},{sides},{flag}"


def tick_of(symbol):
    return 1 if symbol == "TINY" else 100


def price_of(text):
    return int(Decimal(text) * 10_000)


def share(truths):
    return statistics.fmean(list(truths))


class Market(unittest.TestCase):
    @classmethod
    def generate(cls, *flags):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        command = [os.environ["TAPELINE"], "generate", "-o", scratch.name, "--events", "40k"]
        subprocess.run([*command, *flags], check=True, capture_output=True)
        return Path(scratch.name)

    @classmethod
    def setUpClass(cls):
        cls.market = cls.generate("--formats", "captures,day-file,tables,quotes")
        cls.events = wire.events_of(cls.market)

    def lines(self, name, market=None):
        return ((market or self.market) / name).read_text().splitlines()

    def rows(self, name, market=None):
        return list(csv.DictReader(self.lines(name, market)))

    def assert_same(self, written, expected):
        """Stops at the first difference, since comparing whole tables takes minutes to report."""
        self.assertGreater(len(written), 1_000)
        for ours, theirs in zip(written, expected, strict=True):
            self.assertEqual(ours, theirs)

    def assert_tables_match(self, market, events):
        header = "ts_event,ts_recv,venue,symbol,bid,bid_size,ask,ask_size,seq,flags"
        self.assert_same(self.lines("quotes.csv", market), [header, *quote_rows(events)])
        header = "ts_event,ts_recv,symbol,bid,bid_size,bid_venue,ask,ask_size,ask_venue,flags"
        self.assert_same(self.lines("nbbo.csv", market), [header, *nbbo_rows(events)])

    def test_the_captures_give_the_quotes_and_the_nbbo(self):
        self.assert_tables_match(self.market, self.events)
        counts = json.loads((self.market / "manifest.json").read_text())["counts"]
        self.assertEqual(counts["quotes"], len(self.rows("quotes.csv")))
        self.assertEqual(counts["nbbo_changes"], len(self.rows("nbbo.csv")))

    def test_so_do_thin_books_on_lossy_lines(self):
        flags = "--live-orders 60 --loss 20% --recoverable --formats captures,quotes"
        market = self.generate(*flags.split())
        self.assert_tables_match(market, wire.events_of(market))

    def test_the_day_file_gives_the_quotes_of_psx(self):
        messages = wire.day_file_messages(self.market / "03092026.PSX_ITCH_50")
        written = [line.split(",") for line in self.lines("quotes.csv") if ",XPSX," in line]
        self.assert_same(
            [",".join([time, "None", *rest]) for time, _, *rest in written],
            quote_rows(wire.itch(None, messages)),
        )

    def test_lasting_loss_changes_only_the_receive_times(self):
        lossy = self.generate("--loss", "30%", "--formats", "quotes")
        for name in ("quotes.csv", "nbbo.csv"):
            rows = self.rows(name, lossy)
            self.assertAlmostEqual(share(not row["ts_recv"] for row in rows), 0.09, delta=0.02)
            self.assert_same(
                [row | {"ts_recv": ""} for row in rows],
                [row | {"ts_recv": ""} for row in self.rows(name)],
            )

    def test_asking_for_quotes_does_not_change_the_market(self):
        plain = self.generate()
        self.assertFalse((plain / "quotes.csv").exists())
        for name in ("nyse.pcap", "psx.pcap", "phlx.pcap", "truth.csv"):
            self.assertTrue((plain / name).read_bytes() == (self.market / name).read_bytes(), name)

    def test_the_venues_agree_on_round_lots(self):
        lots = defaultdict(dict)
        for event in self.events:
            lots[event.venue][event.symbol] = event.lot
        self.assertEqual(lots["XNYS"], lots["XPSX"])
        self.assertEqual([lots["XPSX"][name] for name in ("IBM", "BRK.B", "DEAR")], [100, 40, 10])

    def test_no_venue_locks_or_crosses_itself(self):
        for row in self.rows("quotes.csv"):
            if row["bid"] and row["ask"]:
                self.assertLess(price_of(row["bid"]), price_of(row["ask"]), row)

    def test_executions_take_the_oldest_order_at_the_best_price(self):
        executions = 0
        for event, book in replay(self.events):
            if event.executes:
                order = event.steps[0][0]
                side, _ = book.orders[order]
                self.assertEqual(order, next(iter(book.queues[side][book.top(side)[0]])), event)
                executions += 1
            book.apply(event.steps)
        self.assertGreater(executions, 1_000)

    def test_orders_crowd_near_the_top(self):
        ticks = []
        for event, book in replay(event for event in self.events if event.venue != "XPHL"):
            book.apply(event.steps)
            order, _, price, _ = event.steps[-1]
            if price is not None:
                side, _ = book.orders[order]
                ticks.append(abs(book.top(side)[0] - price) / tick_of(event.symbol))
        self.assertGreater(share(away == 0 for away in ticks), 0.3)
        self.assertGreater(share(away <= 5 for away in ticks), 0.85)
        self.assertGreater(max(ticks), 20)

    def test_the_nbbo_is_narrow_and_seldom_locked_and_moves(self):
        rows = [row for row in self.rows("nbbo.csv") if row["bid"] and row["ask"]]
        stocks = [row for row in rows if row["bid_venue"] != "XPHL"]
        spreads = [
            (price_of(row["ask"]) - price_of(row["bid"])) / tick_of(row["symbol"]) for row in stocks
        ]
        self.assertGreater(share(1 <= spread <= 3 for spread in spreads), 0.85)
        self.assertTrue(0.002 < share(row["flags"] == "locked" for row in stocks) < 0.04)
        self.assertLess(share(row["flags"] == "crossed" for row in stocks), 0.001)
        self.assertAlmostEqual(share(row["bid_venue"] == "XNYS" for row in stocks), 0.5, delta=0.15)
        self.assertGreater(len({row["bid"] for row in stocks if row["symbol"] == "IBM"}), 3)

    def test_trades_lie_within_the_prevailing_nbbo(self):
        # The sort is stable, so a trade comes before the quotes of its own nanosecond.
        rows = self.rows("truth.csv") + self.rows("nbbo.csv")
        prevailing, within, paid = {}, defaultdict(list), []
        for row in sorted(rows, key=lambda row: int(row["ts_event"])):
            quote = prevailing.get(row["symbol"], {})
            if "kind" not in row:
                prevailing[row["symbol"]] = row
            elif row["kind"] in ("trade", "cross") and quote.get("bid") and quote.get("ask"):
                bid, price, ask = map(price_of, (quote["bid"], row["price"], quote["ask"]))
                within[row["venue"]].append(bid <= price <= ask)
                if row["side"]:
                    paid.append(
                        SIGN[row["side"]] * (2 * price - bid - ask) / tick_of(row["symbol"])
                    )
        for venue in ("XNYS", "XPSX", "XPHL"):
            self.assertGreater(share(within[venue]), 0.99, venue)
        self.assertTrue(0.5 < statistics.fmean(paid) < 3, statistics.fmean(paid))
