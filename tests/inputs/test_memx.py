"""Captures of MEMOIR Depth. TAPELINE_SEED picks other random days."""

import csv
import json
import struct
import unittest
from decimal import Decimal
from random import Random

from memx_wire import (
    NULL_PRICE,
    SESSION,
    Day,
    RandomDay,
    as_modelled,
    heartbeat,
    message,
    packet,
    place_of,
    resized,
    shutdown,
)
from quotes import best, brief, sides
from test_cuts import DATA, SEED, CutTest
from wire import LINE_A, LINE_B, OPEN, SECOND, Itch, on_line, session_of, write_capture

SAMPLES = DATA.resolve().parent / "samples/memx/depth-20230822"
TRADE = "symbol", "price", "size", "side", "kind", "trade_id", "seq", "flags"


def two_sided():
    return Day().listed("IBM").add(1, "B", 100, 1000).add(2, "S", 200, 1002)


class MemoirTest(CutTest):
    def setUp(self):
        super().setUp()
        self.random = Random(f"{SEED} {self.id()}")

    def captured(self, packets, *others):
        write_capture(self.folder / "memx.pcap", [*on_line(LINE_A, packets), *others])
        return "memx.pcap"

    def quotes(self, day, lost=(), status=0):
        return brief(
            self.merge(self.captured(day.packets(lost=lost)), "--as=quotes", status=status)
        )

    def a_few(self):
        return self.random.randrange(1, 6)


class Trades(MemoirTest):
    def test_each_kind_of_message_gives_what_it_should(self):
        day = two_sided().execute(1, 2**63 + 1, 40, 1001).execute(2, 12, 200, 1002)
        day.execute(2, 13, 1, 1002).hidden(14, 5, 999).bust(12, 200, 1002)
        day.correct(14, 5, 999, 6, 998).send(2, "B", 1).send(77, "Q", 0).session_status("4")
        run = self.finish("merge", self.captured(day.packets()))
        self.assertEqual(
            brief(run.rows(), TRADE),
            [
                f"IBM 10.01 40 S trade {2**63 + 1} 5 -",
                "IBM 10.02 200 B trade 12 6 -",
                "IBM 10.02 1 - trade 13 7 -",
                "IBM 9.99 5 - trade 14 8 -",
                "IBM 10.02 200 - cancel 12 9 -",
                "IBM 9.99 5 - cancel 14 10 -",
                "IBM 9.98 6 - trade 14 10 -",
            ],
        )
        self.assertEqual(run.rows()[0]["ts_event"], str(OPEN + 5000))
        self.assertEqual(set(brief(run.rows(), ("venue", "conditions"))), {"MEMX -"})
        self.assertIn("the venue is taken to be MEMX", run.err)
        named = self.finish("merge", "memx.pcap,venue=LTSE,feed=memoir")
        self.assertEqual({row["venue"] for row in named.rows()}, {"LTSE"})
        self.assertNotIn("taken to be", named.err)

    def test_symbols_are_spelled_as_nasdaq_does_and_may_change(self):
        day = Day().of(1).directory("BRK", "B").hidden(1).directory("BRK", "A").hidden(2)
        day.of(65_535).directory("ABCDEF", "WSA", pad=b" ").hidden(3).of(2).hidden(4)
        run = self.finish("merge", self.captured(day.packets()))
        columns = "symbol", "flags"
        self.assertEqual(
            brief(run.rows(), columns), ["BRK.B -", "BRK.A -", "ABCDEF+A -", "#2 no_symbol"]
        )
        self.assertIn("1 trade is flagged no_symbol", run.err)
        self.assertEqual(self.merge("memx.pcap", "--native-symbols")[0]["symbol"], "BRK B")

    def test_what_cannot_be_read_is_rejected_and_a_longer_message_is_read(self):
        sound = Day().hidden(1).messages[0]
        bad = [
            resized(sound, -1),
            sound + b"\0",
            sound[:3],
            message(14, "HQIq", 7, 1, 100, NULL_PRICE),
            message(14, "HQIq", 7, 1, 100, 2**62),
            message(14, "HQIq", 7, 1, 2**32 - 1, 1),
            message(14, "HQIq", 7, 1, 100, 1, time=2**64 - 1),
            message(16, "HQIqIq", 7, 1, 100, 1, 100, -1),
            message(14, "HQIq", 7, 1, 100, 1, schema=4),
        ]
        packets = [packet(1, two_sided().messages), packet(5, [*bad, resized(sound, 9)])]
        run = self.finish("merge", self.captured((OPEN, one) for one in packets), status=3)
        self.assertEqual((run.ids(), run.stats["rejected"]), ([1], len(bad)))
        self.assertIn("template 14 has 35 of its 36 bytes", run.err)

    def test_bars_tell_an_odd_lot_by_its_size_and_follow_busts_and_corrections(self):
        day = Day().listed("IBM").hidden(1, 100, 1000).hidden(2, 5, 2000).hidden(3, 100, 3000)
        day.hidden(4, 100, 4000).bust(3, 100, 3000).correct(4, 100, 4000, 200, 1100)
        bars = self.merge(self.captured(day.packets()), "--bars=1m")
        self.assertEqual(brief(bars, ("open", "high", "close", "volume")), ["10 11 11 305"])

    def test_a_feed_of_orders_alone_holds_no_other_back(self):
        day = Day().listed("IBM")
        for order in range(200):
            day.time += 10**6
            day.add(order, "B", 100, 1000)
        other = on_line(LINE_B, session_of(Itch(), range(1, 100)))
        run = self.finish("merge", self.captured(day.packets(), *other), "--max-hold=50ms")
        self.assertEqual(run.ids(), list(range(1, 100)))
        self.assertLess(run.stats["p99_delay_ns"], 5_000_000)


class Books(MemoirTest):
    def test_a_security_is_halted_until_its_first_status_and_has_its_own_lot(self):
        day = Day().directory("IBM", lot=40).add(1, "B", 40, 1000).status("TX")
        day.add(2, "S", 39, 1002).status("PR")
        self.assertEqual(
            self.quotes(day),
            [
                "10 40 - 0 halted",
                "10 40 - 0 -",
                "10 40 10.02 39 ask_ineligible",
                "10 40 10.02 39 halted|ask_ineligible",
            ],
        )
        nbbo = best(self.merge("memx.pcap", "--as=nbbo"))
        self.assertEqual(nbbo, ["10 40 MEMX - 0 - -", "- 0 - - 0 - -"])

    def test_a_gap_makes_a_book_stale_until_a_clear(self):
        day = two_sided().delete(1).add(3, "B", 300, 1001).clear().add(2, "S", 100, 1003)
        self.assertEqual(
            self.quotes(day, lost=[5], status=3)[3:],
            ["10.01 300 10.02 200 gap|stale", "- 0 - 0 -", "- 0 10.03 100 -"],
        )

    def test_so_does_a_message_that_does_not_fit_its_book(self):
        short = resized(Day(OPEN + 4000).delete(1).messages[0], -1)
        for spoil, status in [
            (lambda day: day.delete(9), 0),
            (lambda day: day.reduce(1, 101), 0),
            (lambda day: day.add(4, "?", 100, 1000), 0),
            (lambda day: day.add(4, "B", 100, -1), 0),
            (lambda day: day.directory("IBN"), 0),
            (lambda day: day.raw(short), 3),
        ]:
            day = spoil(two_sided()).add(5, "B", 100, 1001)
            self.assertIn("stale", self.quotes(day, status=status)[-1])


class Streams(MemoirTest):
    def test_a_heartbeat_and_a_shutdown_have_the_last_number_that_was_sent(self):
        packets = [(OPEN, heartbeat(0)), *two_sided().hidden(1).packets()]
        for ending in heartbeat, shutdown:
            for last, status in (5, 0), (7, 3):
                endings = [(OPEN + n * SECOND, ending(last)) for n in (1, 2)]
                run = self.finish("merge", self.captured(packets + endings), status=status)
                self.assertEqual((run.ids(), run.stats["missing"]), ([1], last - 5))

    def test_a_new_session_has_new_ids_whatever_its_name(self):
        first = Day(session=0).listed("IBM").add(1, "B", 100, 1000).hidden(1).packets()
        first.append((OPEN + SECOND, shutdown(4, session=0)))
        second = Day(OPEN + 9 * SECOND).listed("GE").hidden(2).execute(1, 3, 100, 1000)
        for lost, symbol, status in ((), "GE", 0), ((1,), "#7", 3):
            rows = self.merge(self.captured(first + second.packets(lost=lost)), status=status)
            self.assertEqual(brief(rows, ("symbol", "side")), ["IBM -", *[f"{symbol} -"] * 2])

    def test_a_stream_that_stops_is_a_loss_unless_it_has_closed(self):
        other = on_line(LINE_B, session_of(Itch(), range(200), step=SECOND))
        for digit, status in ("3", 3), ("4", 0):
            day = Day()
            for trade in range(30):
                day.time += SECOND
                day.hidden(trade)
            self.merge(self.captured(day.session_status(digit).packets(), *other), status=status)

    def test_two_lines_that_are_packed_differently_give_the_models_trades_and_books(self):
        day = RandomDay(self.random, 3000)
        line_a = day.packets(self.a_few, lost=range(20, 3000, 40))
        line_b = day.packets(self.a_few, lost=range(40, 3000, 40))
        source = self.captured(line_a, *on_line(LINE_B, line_b, delay=30_000))
        self.assert_same(as_modelled(self.merge(source)), day.trades)
        quotes = self.merge(source, "--as=quotes")
        self.assert_same([(*place_of(row), *sides(row)) for row in quotes], day.tops)
        (stream,) = json.loads(self.finish("inspect", source, "--json").out)["inputs"][0]["streams"]
        self.assertEqual((stream["feed"], stream["delay_from"]), ("memoir", "event"))

    def test_the_other_feeds_are_refused_by_name(self):
        for schema, name in (3, "MEMOIR Top"), (4, "MEMOIR Last Sale"), (10, "options feeds"):
            trade = message(14, "HQIq", 7, 1, 100, 10**7, schema=schema)
            source = self.captured([(OPEN, heartbeat(0)), (OPEN + 1, packet(1, [trade]))])
            for option in "", ",feed=memoir":
                run = self.finish("merge", source + option, status=3)
                self.assertEqual(run.rows(), [])
                self.assertRegex(run.err, f"it is [^.]*{name}")

    def test_other_traffic_is_skipped_and_a_broken_packet_is_a_loss(self):
        dns = b"\2\x12\1\0\0\1" + bytes(6) + b"\7example\3com\0\0\1\0\1"
        noise = [(OPEN, LINE_B, one) for one in (dns, b"\0\x12" + dns[2:], b"\2\x12" + bytes(30))]
        packets = two_sided().hidden(1).packets()
        run = self.finish("merge", self.captured(packets, *noise))
        self.assertEqual((run.ids(), len(run.stats["streams"])), ([1], 1))
        broken = (OPEN, LINE_B, packet(1, Day().hidden(2).messages, SESSION + 1)[:-1])
        self.assertIn("runs past its end", self.decode(self.captured(packets, broken)).err)


class Cuts(MemoirTest):
    def test_of_a_smooth_day_have_its_trades_and_books(self):
        source = self.captured(RandomDay(self.random, 600).packets(self.a_few))
        self.check_trades(self.random, source, 4)
        self.check_books(self.random, source, 4)

    def test_of_sessions_with_gaps_have_their_trades(self):
        packets = []
        for session in range(2):
            day = RandomDay(self.random, 400, first=OPEN + session * SECOND, session=session)
            packets += day.packets(self.a_few, lost=self.random.sample(range(1, 400), 4))
            packets.append((day.time + 1, shutdown(len(day.messages), session)))
        self.check_trades(self.random, self.captured(packets), 6)

    def test_a_book_that_was_cleared_after_a_gap_is_whole_in_a_later_cut(self):
        day = two_sided().delete(1).clear().add(3, "B", 100, 1000)
        day.time += SECOND
        source = self.captured(day.add(4, "S", 100, 1001).packets(lost=[5]))
        part = "--from", str(day.time), "--allow-loss"
        quotes = self.merge(self.cut(source, *part), "--as=quotes", *part)
        self.assertEqual(brief(quotes, ("bid", "ask")), ["10 10.01"])
        self.assertNotIn("stale", quotes[0]["flags"])


@unittest.skipUnless(SAMPLES.is_dir(), "no samples; set TAPELINE_TEST_DATA")
class RealPackets(MemoirTest):
    @staticmethod
    def answer(name):
        with (SAMPLES / name).open() as file:
            (row,) = csv.DictReader(file)
        return row

    def assert_is_at(self, row, answer):
        self.assertEqual(
            [row[column] for column in ("ts_event", "ts_recv", "seq", "symbol")],
            [answer["ts_ns"], answer["capture_ns"], answer["seq"], "#" + answer["security_id"]],
        )

    def after_adding(self, name, answer, side):
        """The real packet as a capture, after one that adds the order that it is about."""
        added = Day(int(answer["ts_ns"]) - 2000).of(int(answer["security_id"]))
        added.add(int(answer["order_id"]), side, 1, 1000)
        data = (SAMPLES / name).read_bytes()
        real = data[data.index(struct.pack(">BBQ", 2, 18, SESSION)) :]
        time = int(answer["capture_ns"]) - 20_000
        return self.captured([(time, packet(int(answer["seq"]) - 1, added.messages)), (time, real)])

    def test_the_execution(self):
        name = "OrderExecutedMessage.pcap"
        answer = self.answer(f"{name}.expected.csv")
        (row,) = self.merge(SAMPLES / name)
        self.assert_is_at(row, answer)
        for column in "side", "price", "size", "trade_id":
            self.assertEqual(row[column], answer[column])
        self.assertEqual(self.merge(self.after_adding(name, answer, "S"))[0]["side"], "B")

    def test_the_order(self):
        name = "OrderAddedMessage.pcap"
        answer = self.answer(f"{name}.orders.expected.csv")
        (level,) = self.merge(SAMPLES / name, "--as=levels")
        self.assert_is_at(level, answer)
        for column in "side", "price", "size":
            self.assertEqual(level[column], answer[column])
        # An order takes the place of any that has its id.
        levels = self.merge(self.after_adding(name, answer, "B"), "--as=levels")
        self.assertEqual([Decimal(one["size"]) for one in levels], [1, 0, 900])

    def test_the_deletion(self):
        name = "OrderDeletedMessage.pcap"
        answer = self.answer(f"{name}.orders.expected.csv")
        _, level = self.merge(self.after_adding(name, answer, "B"), "--as=levels")
        self.assert_is_at(level, answer)
        self.assertEqual(level["size"], "0")

    def test_together_they_are_one_stream_with_gaps(self):
        run = self.finish("merge", f"{SAMPLES}/*.pcap", status=3)
        (stream,) = run.stats["streams"]
        self.assertEqual(stream["address"], self.answer(next(SAMPLES.glob("*.csv")))["stream"])
        self.assertEqual((stream["messages"], len(run.rows()), run.stats["rejected"]), (5, 1, 0))
