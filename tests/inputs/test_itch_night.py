"""ITCH 5.2 and TotalView Plus."""

import itertools
import random
import struct
import unittest
from datetime import UTC, datetime
from decimal import Decimal

from night_wire import (
    DAYTIME,
    DOUBTFUL_EVENING,
    EVENING,
    HOUR,
    NIGHT,
    PSX,
    TEXAS,
    UNIX_LIKE,
    VENUES,
    VERSIONS,
    Itch52,
    Plus,
)
from quotes import Rebuilt, brief
from services import ServiceTest, glimpse
from test_real_quotes import DATA
from test_restart import Server
from wire import DAY, LINE_A, LINE_B, SECOND, Itch, on_line, write_capture

from rig import eventually, packet, statuses_in

SAMPLES = DATA.parent / "faults/feeds/itch-night-feeds"
TRADE = "venue", "symbol", "kind", "price", "size", "side", "trade_id", "flags"
QUOTE = "venue", "symbol", "bid", "bid_size", "ask", "ask_size", "flags"


def nanoseconds(text):
    if text.isdigit():
        return int(text)
    whole, fraction = text.removesuffix("Z").split(".")
    return int(datetime.fromisoformat(whole).replace(tzinfo=UTC).timestamp()) * SECOND + int(
        fraction
    )


def two_trades(feed):
    """Of messages that have the same length in both versions."""
    return feed.add(1, "B", 100, 25_000).execute(1, 40, 7).hidden(10, 25_001, 8)


TWO_TRADES = ["XNAS AAPL trade 250 40 S 7 -", "XNAS AAPL trade 250.01 10 - 8 -"]


class Market:
    """Random orders in sessions that use the same locates, references and match numbers."""

    def __init__(self, version, seed, steps=1500):
        self.random = random.Random(seed)
        self.feed = version(EVENING + 3 * HOUR - steps * 500)
        self.trades = []
        self.orders = {session: {} for session in version.sessions}
        self.printed = {session: {} for session in version.sessions}
        self.numbers = {session: itertools.count(1) for session in version.sessions}
        for session in version.sessions:
            self.feed.of(session).event("O")
        for _ in range(steps):
            self.step(self.random.choice(version.sessions))

    def choose(self, session, locate):
        # Nasdaq's night and day have no symbol in common, so each keeps its books.
        self.feed.of(session, f"S{locate + 3 * (session % 2)}", locate)

    def step(self, session):
        orders, feed, number = self.orders[session], self.feed, next(self.numbers[session])
        size, cents = self.random.randint(1, 300), self.random.randint(990, 1010)
        action = self.random.choice("AAAFEEXDUPB") if orders else "A"
        if action in "AFP":
            self.choose(session, locate := self.random.randint(1, 3))
            if action == "P":
                feed.hidden(size, cents, number)
                self.print(number, cents, size, "")
            else:
                side = self.random.choice("BS")
                orders[number] = locate, side, size, cents
                feed.add(number, side, size, cents, b"FIRM" if action == "F" else b"")
        elif action != "B":
            self.change(session, action, number, size, cents)
        elif printed := self.printed[session]:
            locate, cents, size = printed.pop(match := self.random.choice(list(printed)))
            self.choose(session, locate)
            feed.bust(match)
            self.expect("cancel", match, cents, size, "")

    def change(self, session, action, number, size, cents):
        orders, feed = self.orders[session], self.feed
        locate, side, left, price = orders.pop(order := self.random.choice(list(orders)))
        self.choose(session, locate)
        if action == "D":
            feed.delete(order)
        elif action == "U":
            feed.replace(order, number, size, cents)
            orders[number] = locate, side, size, cents
        else:
            size = min(size, left)
            if size < left:
                orders[order] = locate, side, left - size, price
            if action == "X":
                feed.cancel(order, size)
            else:
                feed.execute(order, size, number)
                self.print(number, price, size, "S" if side == "B" else "B")

    def print(self, match, cents, size, side):
        self.printed[self.feed.session][match] = self.feed.locate, cents, size
        self.expect("trade", match, cents, size, side)

    def name(self):
        return VENUES[self.feed.session], self.feed.symbol.decode().strip()

    def expect(self, kind, match, cents, size, side):
        where = self.feed.time, len(self.feed.sent), *self.name()
        self.trades.append((*where, kind, match, Decimal(cents) / 100, size, side, ""))

    def books(self):
        books = {}
        for session, orders in self.orders.items():
            for locate, side, size, cents in orders.values():
                self.choose(session, locate)
                levels = books.setdefault(self.name(), Rebuilt()).sizes[side]
                levels[Decimal(cents) / 100] = levels.get(Decimal(cents) / 100, 0) + size
        return {name: book.depth() for name, book in books.items()}


def as_modelled(rows):
    return [
        (
            *(nanoseconds(row["ts_event"]), int(row["seq"]), row["venue"], row["symbol"]),
            *(row["kind"], int(row["trade_id"]), Decimal(row["price"]), int(row["size"])),
            *(row["side"], row["flags"]),
        )
        for row in rows
    ]


def books_of(levels):
    books = {}
    for level in levels:
        books.setdefault((level["venue"], level["symbol"]), Rebuilt()).apply(level)
    return {name: book.depth() for name, book in books.items() if book.depth() != ([], [])}


class NightTest(ServiceTest):
    def captured(self, feed, *, lost=(), delay=20_000):
        write_capture(self.folder / "in.pcap", on_line(LINE_A, feed.packets(lost=lost), delay))
        return f"in.pcap{feed.options}"

    def trades(self, feed, **how):
        status = 3 if how.get("lost", [1])[0] > 1 else 0
        return brief(self.merge(self.captured(feed, **how), status=status), TRADE)

    def quotes(self, feed, **how):
        status = 3 if how.get("lost", [1])[0] > 1 else 0
        return brief(self.merge(self.captured(feed, **how), "--as=quotes", status=status), QUOTE)


@unittest.skipUnless(SAMPLES.is_dir(), "the samples are absent")
class Samples(NightTest):
    def test_each_gives_its_trades_captured_and_live(self):
        for name, word in itertools.product(["5.2", "plus"], ["", ",feed=itch"]):
            with self.subTest(name=name, word=word):
                path = SAMPLES / f"totalview-{name}.pcap"
                rows = self.merge(f"{path}{word},venue=XNAS")
                self.assertEqual(brief(rows, TRADE), TWO_TRADES)
                times = [nanoseconds(row["ts_event"]) for row in rows]
                self.assertEqual(times, [EVENING + 3 * SECOND, EVENING + 4 * SECOND])
                run, port = self.handler(f"venue=XNAS{word}")
                self.finish("replay", str(path), "-o", f"udp://127.0.0.1:{port}", "--speed=max")
                self.assertEqual(brief(run.drain().rows(), TRADE), TWO_TRADES)

    def test_an_order_of_itch_5_0_outlasts_midnight(self):
        rows = self.merge(f"{SAMPLES}/over-midnight.pcap,venue=XNAS")
        self.assertEqual(brief(rows, TRADE), TWO_TRADES[:1])


class Recognition(NightTest):
    def doubtful(self):
        return [two_trades(Itch52(tracking=UNIX_LIKE)), two_trades(Plus(DOUBTFUL_EVENING))]

    def assert_read_as_itself(self, feed, rows):
        times = [time for time, message in feed.sent if message[1] in b"EP"]
        self.assertEqual([nanoseconds(row["ts_event"]) for row in rows], times[-len(rows) :])

    def test_the_receive_time_decides_from_any_packet(self):
        for feed, start, word in itertools.product(self.doubtful(), range(3), ["", ",feed=itch"]):
            with self.subTest(feed=feed.name, start=start, word=word):
                rows = self.merge(self.captured(feed, lost=range(1, start + 1)) + word)
                self.assertEqual(len(rows), min(2, 3 - start))
                self.assert_read_as_itself(feed, rows)

    def test_with_a_wrong_clock_messages_wait_for_one_that_decides(self):
        for feed in self.doubtful():
            rows = self.merge(self.captured(feed.replace(1, 2, 5, 5), delay=HOUR // 3))
            self.assertEqual(brief(rows, TRADE), TWO_TRADES)
            self.assert_read_as_itself(feed, rows)

    def test_only_its_own_word_decides_where_nothing_else_can(self):
        for feed in self.doubtful():
            source = self.captured(feed, delay=HOUR // 3)
            run = self.finish("merge", f"{source},feed=itch", status=3)
            self.assertEqual(run.rows(), [])
            self.assertRegex(run.err, "ITCH 5.2 or TotalView Plus.*feed=itch-5.2.*feed=itch-plus")
            rows = self.merge(f"{source},feed={feed.word}")
            self.assertEqual(brief(rows, TRADE), TWO_TRADES)
            self.assert_read_as_itself(feed, rows)

    def test_the_word_of_another_feed_is_refused(self):
        for version, word in [(Itch52, "itch-plus"), (Plus, "itch-5.2"), (Plus, "phlx-trade")]:
            source = self.captured(two_trades(version()))
            run = self.finish("merge", f"{source},feed={word}", status=3)
            self.assertEqual(run.rows(), [])
            self.assertIn(f"it is {version.name}", run.err)

    def test_a_day_file_is_refused_by_name(self):
        for version, word in itertools.product(VERSIONS, ["", ",feed=itch"]):
            messages = [one for _, one in two_trades(version().event("O")).sent]
            framed = b"".join(struct.pack(">H", len(one)) + one for one in messages)
            (self.folder / "day.itch").write_bytes(framed)
            run = self.finish("merge", f"day.itch{word}", status=1)
            self.assertIn("ITCH 5.2 or TotalView Plus", run.err)

    def test_a_message_that_cannot_be_read_is_a_loss_and_a_new_type_is_not(self):
        for version in VERSIONS:
            feed = version().directory().send(b"z", "Q", 1).send(b"E", "Q", 1)
            feed.of(len(version.sessions) + 1).hidden(1, 1, 1).of(NIGHT)
            run = self.finish("merge", self.captured(two_trades(feed)), status=3)
            self.assertEqual(brief(run.rows(), TRADE), TWO_TRADES)
            self.assertEqual(run.stats["rejected"], 2)
            self.assertRegex(run.err, "(?s)type E has 20 bytes.*is no session")

    def test_plus_never_gives_a_trade_under_another_venue(self):
        feed = two_trades(Plus().of(PSX).hidden(1, 1, 1).of(NIGHT))
        run = self.finish("merge", self.captured(feed) + ",venue=XNAS", status=3)
        self.assertEqual(brief(run.rows(), TRADE), TWO_TRADES)
        self.assertIn("Remove venue=", run.err)
        self.assertNotIn("venue=", self.finish("merge", "in.pcap").err)


class Sessions(NightTest):
    def test_a_random_market_over_midnight_on_two_lines_is_the_models(self):
        for version, seed in itertools.product(VERSIONS, [1, 2]):
            with self.subTest(version=version.name, seed=seed):
                market = Market(version, seed)
                line_a = market.feed.packets(3, lost=range(1, 1500, 30))
                lines = on_line(LINE_A, line_a) + on_line(LINE_B, market.feed.packets(7))
                write_capture(self.folder / "in.pcap", lines)
                source = f"in.pcap{version.options}"
                self.assert_same(as_modelled(self.merge(source)), market.trades)
                self.assertEqual(books_of(self.merge(source, "--as=levels")), market.books())

    def test_a_given_date_is_the_evenings(self):
        feed = Itch52().wait(2.9).add(1, "B", 100, 25_000).wait(0.2).execute(1, 40, 7)
        rows = self.merge(self.captured(feed, delay=50 * DAY) + ",date=2026-12-08")
        self.assertEqual(brief(rows, TRADE), TWO_TRADES[:1])
        self.assertEqual(nanoseconds(rows[0]["ts_event"]), feed.time)

    def test_the_day_takes_over_each_book_and_the_nights_close_empties_the_rest(self):
        for version in VERSIONS:
            feed = version().event("O").add(1, "B", 100, 1000)
            feed.of(NIGHT, "IBM", 2).add(2, "S", 100, 2000).wait(6)
            feed.of(DAYTIME, "AAPL", 2).event("O").directory().state("H")
            feed.of(NIGHT).add(3, "B", 100, 1001).wait(1)
            feed.of(DAYTIME, locate=2).add(1, "S", 300, 999).state("T")
            feed.of(NIGHT).execute(1, 10, 1).add(4, "B", 100, 1005).event("C")
            feed.of(DAYTIME, locate=2).execute(1, 100, 1)
            self.assertEqual(
                self.quotes(feed),
                [
                    "XNAS AAPL 10 100 - 0 -",
                    "XNAS IBM - 0 20 100 -",
                    "XNAS AAPL 10.01 100 - 0 -",
                    "XNAS AAPL - 0 9.99 300 halted",
                    "XNAS AAPL - 0 9.99 300 -",
                    "XNAS IBM - 0 - 0 -",
                    "XNAS AAPL - 0 9.99 200 -",
                ],
            )
            run = self.finish("merge", self.captured(feed), "--as=nbbo")
            self.assertIn("some orders (1) are in no book", run.err)
            self.assertEqual(
                self.trades(feed), ["XNAS AAPL trade 10 10 S 1 -", "XNAS AAPL trade 9.99 100 B 1 -"]
            )

    def test_last_nights_orders_and_trades_say_nothing_of_tonights(self):
        for version, lost in itertools.product(VERSIONS, [[], [4]]):
            feed = version().event("O").add(1, "B", 100, 1000).hidden(5, 1000, 9).wait(24)
            feed.event("O").directory().execute(1, 10, 1).bust(9)
            rows = self.merge(self.captured(feed, lost=lost), status=3 if lost else 0)
            self.assertEqual([row["price"] for row in rows], ["10", "", ""])

    def test_a_session_whose_opening_was_seen_is_whole_after_a_late_join(self):
        feed = Plus().event("O").add(1, "B", 100, 1000)
        feed.of(DAYTIME).event("O").add(1, "B", 100, 1001).delete(9).add(2, "B", 100, 1002)
        flags = [quote.split()[-1] for quote in self.quotes(feed, lost=[1])]
        self.assertEqual(flags, ["stale", "-", "stale"])

    def test_a_night_that_is_first_heard_after_the_days_opening_gives_way_to_it(self):
        feed = Plus().event("O").of(DAYTIME).event("O").of(NIGHT).add(1, "B", 100, 1000)
        feed.of(DAYTIME).add(1, "B", 100, 999)
        self.assertEqual(
            self.quotes(feed, lost=[1]), ["XNAS AAPL 10 100 - 0 stale", "XNAS AAPL 9.99 100 - 0 -"]
        )

    def test_each_venue_has_its_own_halts(self):
        feed = Plus()
        for session in (DAYTIME, TEXAS, PSX):
            feed.of(session).add(1, "B", 100, 1000).venue_halt("B")
        feed.of(DAYTIME).state("H").of(PSX).state("H").state("T")
        halted = [quote[:4] for quote in self.quotes(feed) if "halted" in quote]
        self.assertEqual(halted, ["XBOS", "XNAS", "XPSX"])
        run, port = self.handler("feed=itch", flags=["-o", "day.tape"])
        self.send(port, *(payload for _, payload in feed.packets()))
        run.drain()
        kinds = [status[0] for status in statuses_in((self.folder / "day.tape").read_bytes())]
        self.assertEqual(
            [one for one in kinds if one in ("halt", "resume")], ["halt", "halt", "resume"]
        )

    def test_plus_beside_a_direct_feed_gives_each_trade_once(self):
        feed = two_trades(Plus().of(TEXAS)).cross(500, 25_002, 9).bust(7)
        direct = [Itch.message(one[1:2], time, one[12:]) for time, one in feed.sent]
        packets = [(EVENING, packet(50, *direct))]
        write_capture(self.folder / "direct.pcap", on_line(LINE_B, packets))
        two_trades(feed.of(PSX))
        run = self.finish("merge", self.captured(feed), "direct.pcap,venue=XBOS")
        self.assertEqual(run.stats["duplicates"], 4)
        self.assertEqual(brief(run.rows(), TRADE), self.trades(feed))


class Cuts(NightTest):
    def test_a_cut_gives_the_trades_and_books_of_that_part(self):
        for version in VERSIONS:
            market = Market(version, 3, steps=600)
            source = self.captured(market.feed)
            middle = market.trades[len(market.trades) // 2][0]
            for flags, symbols, start in [
                (["--from", str(middle)], None, middle),
                (["--from", str(middle), "--symbols", "S2,S4"], ["S2", "S4"], middle),
            ]:
                with self.subTest(version=version.name, flags=flags):
                    self.finish("cut", source, *flags, "-o", "cut.pcap")
                    cut = f"cut.pcap{version.options}"
                    wanted = [
                        one
                        for one in market.trades
                        if one[0] >= start and one[3] in (symbols or one)
                    ]
                    # A bust has its price only where the cut has its trade.
                    found = as_modelled(row for row in self.merge(cut) if row["kind"] == "trade")
                    self.assert_same(
                        [(one[0], *one[2:]) for one in found],
                        [(one[0], *one[2:]) for one in wanted if one[4] == "trade"],
                    )
                    books = {k: v for k, v in market.books().items() if k[1] in (symbols or k)}
                    self.assertEqual(books_of(self.merge(cut, "--as=levels")), books)

    def test_a_cut_after_a_gap_is_stale(self):
        feed = Plus().event("O").add(1, "B", 100, 1000).delete(1).add(2, "B", 100, 999).wait(1)
        source = self.captured(feed.add(3, "B", 100, 1001), lost=[3])
        self.finish("cut", source, "--from", str(feed.time), "-o", "cut.pcap", "--allow-loss")
        quotes = self.merge("cut.pcap", "--as=quotes", "--allow-loss")
        self.assertEqual({"stale" in row["flags"] for row in quotes}, {True})


class Recovery(NightTest):
    def test_a_gap_is_filled_by_a_re_request(self):
        for version in VERSIONS:
            market = Market(version, 4, steps=200)
            server = Server(self, lambda number, sent=market.feed.sent: sent[number - 1][1])
            options = f"feed=itch,date=2026-12-08,start=first{version.options}{server.option}"
            run, port = self.handler(options, flags=["--gap-wait=30s"])
            self.send(port, *(one for _, one in market.feed.packets(5, lost=[1, 51, 56])))
            eventually(lambda run=run, market=market: len(run.rows()) == len(market.trades))
            self.assert_same(
                [one[:-1] for one in as_modelled(run.drain().rows())],
                [one[:-1] for one in market.trades],
            )

    def test_replay_answers_for_what_it_leaves_out(self):
        market = Market(Plus, 5, steps=200)
        server = f"127.0.0.1:{self.free_port()}"
        run, port = self.handler(
            f"feed=itch,start=first,recover={server}", flags=["--gap-wait=30s"]
        )
        source = self.captured(market.feed)
        flags = "--speed=max", "--recover", server, "--loss", "10%"
        self.start("replay", source, "-o", f"udp://127.0.0.1:{port}", *flags)
        eventually(lambda: len(run.rows()) == len(market.trades))
        self.assertEqual(run.ids(), [one[5] for one in market.trades])

    def test_a_handler_that_resumes_after_midnight_records_each_trade_once(self):
        feed = Plus().event("O").add(1, "B", 100, 1000)
        for match in range(1, 7):
            feed.execute(1, 10, match).wait(1)
        server = Server(self, lambda number: feed.sent[number - 1][1])
        source = f"udp://127.0.0.1:{self.free_port()},feed=itch{server.option}"
        payloads = [payload for _, payload in feed.packets()]
        flags = "--resume", "--max-ahead=off", "--gap-wait=30s", "-o", "-", "-o"
        # The first stops before midnight, or after it.
        for stop in (1, 4):
            for part, last, date in [(payloads[: stop + 2], stop, 8), (payloads[7:], 6, 9)]:
                dated = f"{source},date=2026-12-0{date}"
                run = self.start("merge", dated, *flags, f"{stop}-{{date}}-{{n}}.tape")
                self.send(*run.ports(), *part)
                eventually(lambda run=run, last=last: last in run.ids())
                run.drain()
            self.assertTrue((self.folder / f"{stop}-2026-12-08-1.tape").exists())
            rows = self.merge(f"{stop}-*.tape", "--keep-duplicates")
            self.assertEqual(brief(rows, ["trade_id", "price"]), [f"{n} 10" for n in range(1, 7)])

    def test_snapshots_are_refused(self):
        login = f"snapshot={self.server},login_file=login"
        run = self.finish("merge", f"udp://127.0.0.1:0,feed=itch-plus,{login}", status=2)
        self.assertIn("snapshot= needs a feed that has snapshots", run.err)
        feed = Plus().directory().add(1, "B", 100, 1000)
        of_5_0 = Itch.message(b"A", EVENING, struct.pack(">QcI8sI", 5, b"S", 100, b"AAPL    ", 1))
        for message, words in [
            (feed.sent[0][1], "only those of ITCH 5.0"),
            (of_5_0, "was not used"),
        ]:
            run, port = self.handler(f"feed=itch,venue=XNAS,{login}", flags=["--as=quotes"])
            self.send(port, feed.packets()[1][1])
            self.accept().sendall(b"".join(glimpse([message], 2)))
            eventually(run.rows)
            self.assertEqual(brief(run.drain().rows(), QUOTE), ["XNAS AAPL 10 100 - 0 stale"])
            self.assertIn(words, run.err)
