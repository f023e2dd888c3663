"""Cboe's PITCH in captures: real samples, a model, its units, its days and its look-alikes."""

import csv
import random
import struct
import unittest
from itertools import pairwise

from pitch import (
    AUCTION,
    GAP_GROUP,
    LINE_A,
    LINE_B,
    ROUTED,
    Model,
    add,
    as_modelled,
    block,
    bust,
    clear,
    datagrams,
    delete,
    execute,
    grown,
    message,
    modify,
    numbered_trades,
    packet,
    random_day,
    second,
    status,
    trade,
)
from quotes import brief
from test_cuts import SEED, CutTest
from test_real_quotes import SAMPLES
from test_rehearsal import books_of
from wire import DAY, MIDNIGHT, OPEN, SECOND, write_capture

from rig import statuses_in

CBOE = SAMPLES.parent / "cboe"
needs_samples = unittest.skipUnless(CBOE.is_dir(), "no samples; set TAPELINE_TEST_DATA")
MILLISECOND = 10**6
HIGHEST = 2**32 - 1


class CboeTest(CutTest):
    def pcap(self, packets, name="day.pcap"):
        write_capture(self.folder / name, packets)
        return name

    def one_by_one(self, *messages, time=OPEN):
        """A capture with a packet for each message, in which None is one that was lost."""
        numbered = enumerate(messages, 1)
        return self.pcap([(time + n, LINE_A, packet(n, one)) for n, one in numbered if one])

    def ids(self, *arguments, status=0):
        return self.finish("merge", *arguments, status=status).ids()


@needs_samples
class RealSamples(CboeTest):
    def check(self, answers, *flags):
        """Returns the answers, and our rows by their seq."""
        capture = answers.with_name(answers.name.split(".pcap")[0] + ".pcap")
        zone = ",tz=America/Chicago" if "test-" in capture.parent.name else ""
        rows = self.merge(f"{capture}{zone}", "--allow-loss", *flags)
        with answers.open() as file:
            expected = list(csv.DictReader(file))
        ours = {row["seq"]: row for row in rows}
        for answer in expected:
            if row := ours.get(answer["seq"]):
                received, offset = int(answer["capture_ns"]), int(answer["time_offset_ns"])
                self.assertEqual(int(row["ts_recv"]), received)
                self.assertEqual(int(row["ts_event"]), received // SECOND * SECOND + offset)
        return expected, ours

    def test_each_trade_is_the_one_that_another_program_found(self):
        expected, ours = self.check(CBOE / "test-20140831/realtime-1.pcap.expected.csv")
        self.assertEqual(list(ours), [answer["seq"] for answer in expected])
        for answer, row in zip(expected, ours.values(), strict=True):
            self.assertEqual(
                brief([row], ("symbol", "price", "size", "trade_id")),
                brief([answer], ("symbol", "price", "size", "execution_id")),
            )
            self.assertEqual(row["side"], "S" if answer["price_from"] == "order" else "")

    def test_each_order_message_moves_its_level(self):
        checked = 0
        for answers in CBOE.glob("*/*.orders.expected.csv"):
            expected, ours = self.check(answers, "--as=levels")
            orders = {}
            for answer in expected:
                old = orders.get(answer["order_id"])
                if not (old or answer["symbol"]):
                    self.assertNotIn(answer["seq"], ours)  # Nothing says whose order it is.
                    continue
                order = (old or {}) | {name: value for name, value in answer.items() if value}
                if answer["msg_type"] in ("0x26", "0x29"):
                    order["size"] = str(int(old["size"]) - int(answer["size"] or old["size"]))
                orders[answer["order_id"]] = order
                columns = "symbol", "side", "price", "size"
                self.assertEqual(brief([ours[answer["seq"]]], columns), brief([order], columns))
                checked += 1
        self.assertEqual(checked, 16)


class Decoding(CboeTest):
    def test_a_random_day_gives_the_models_trades_and_book(self):
        chance = random.Random(SEED)
        events = random_day(chance, 3000)
        capture, model = self.pcap(datagrams(chance, events)), Model(events)
        run = self.finish("merge", capture)
        self.assert_same(as_modelled(run.rows()), model.trades)
        self.assertIn("the venue is empty", run.err)
        self.assertGreater(run.stats["filtered"], 50)
        levels = self.merge(capture, "--as=levels")
        self.assertEqual(books_of(levels), model.book())
        self.assertFalse([row for row in levels if "stale" in row["flags"]])

    def test_lines_that_are_packed_differently_lack_only_what_both_lost(self):
        chance = random.Random(SEED)
        events = random_day(chance, 3000)
        lost_a, lost_b = (set(chance.sample(range(9, 3000), 200)) for _ in "AB")
        lines = datagrams(chance, events, LINE_A, lost_a) + datagrams(
            chance, events, LINE_B, lost_b
        )
        run = self.finish("merge", self.pcap(lines), status=3)
        self.assertEqual(run.stats["missing"], len(lost_a & lost_b))
        self.assert_same(as_modelled(run.rows()), Model(events, lost_a & lost_b).trades)

    def test_it_is_recognised_from_any_kind_of_packet(self):
        chance = random.Random(SEED)
        events = random_day(chance, 400)
        for first in {event[0]: n for n, event in enumerate(events[:300], 1)}.values():
            with self.subTest(first=first):
                rows = self.merge(self.pcap(datagrams(chance, events, lost=range(first))))
                model = Model(events, range(first)).trades
                self.assertEqual([row[:-1] for row in as_modelled(rows)], [x[:-1] for x in model])

    def test_a_routed_fill_and_its_break_are_filtered_and_a_break_finds_its_symbol(self):
        fills = trade(OPEN, ROUTED + 1), trade(OPEN, 2, 30, "AAPL"), bust(OPEN, ROUTED + 1)
        run = self.finish("merge", self.one_by_one(second(OPEN), *fills, *[bust(OPEN, 2)] * 2))
        self.assertEqual(run.stats["filtered"], 2)
        self.assertEqual(
            brief(run.rows(), ("kind", "symbol", "price", "size", "flags")),
            ["trade AAPL 10 30 -", "cancel AAPL 10 30 -", "cancel #0 - - no_price|no_symbol"],
        )

    def test_an_auction_fill_sets_a_bars_prices_and_an_odd_lot_does_not(self):
        fills = trade(OPEN, AUCTION, 5, price=110_000), trade(OPEN, 2, 7, price=990_000)
        for venue in ("", ",venue=BATS"):
            bars = self.merge(self.one_by_one(second(OPEN), *fills) + venue, "--bars=1m")
            self.assertEqual(brief(bars, ("high", "close", "volume")), ["11 11 12"])

    def test_a_message_may_grow_but_one_that_is_short_or_impossible_is_rejected(self):
        start = second(OPEN), trade(OPEN, 1), grown(add(OPEN, 1), 3), message(0x77, "I", 0)
        short = message(0x28, "IQ", 0, 1)
        fills = grown(execute(OPEN, 1, 10, 2), 1), short, execute(OPEN, 1, 10, 3)
        capture = self.one_by_one(*start, *fills, trade(OPEN, 4, price=2**63 + 1))
        run = self.finish("merge", capture, status=3)
        self.assertEqual(brief(run.rows(), ("trade_id", "price")), ["1 10", "2 10", "3 -"])
        self.assertEqual(run.stats["rejected"], 2)
        self.assertIn("type 0x28 has 14 bytes, but needs 19", run.err)

    def test_a_clear_empties_the_unit_and_makes_it_whole_after_a_gap(self):
        before = second(OPEN), add(OPEN + 1, 1), None, second(OPEN), add(OPEN + 2, 2, "S", 5)
        after = clear(OPEN + 3), add(OPEN + 4, 3), add(OPEN + 5, 4, symbol="NEW")
        capture = self.one_by_one(*before, *after, execute(OPEN + 6, 1, 100, 9))
        quotes = self.merge(capture, "--as=quotes", status=3)[-3:]
        self.assertEqual(
            brief(quotes, ("symbol", "bid_size", "ask_size", "seq", "flags")),
            ["IBM 0 0 6 -", "IBM 100 0 7 -", "NEW 100 0 8 -"],
        )
        self.assertEqual(brief(self.merge(capture, status=3), ("symbol", "price")), ["#0 -"])

    def test_halts_are_told_but_not_the_mornings_statuses(self):
        states = [status(OPEN + n, letter) for n, letter in enumerate("SATHQTELTS", 1)]
        capture = self.one_by_one(second(OPEN), add(OPEN, 1), *states)
        quotes = self.merge(capture, "--as=quotes")
        halts = ["2 -", "3 halted", "5 -", "6 halted", "8 -", "12 halted"]
        self.assertEqual(brief(quotes, ("seq", "flags")), halts)
        self.finish("replay", capture, "--speed=max", "-o", "day.tape")
        told = statuses_in((self.folder / "day.tape").read_bytes())
        self.assertEqual(
            [one[:3] for one in told if one[0] in ("halt", "resume")],
            [("halt", "IBM", "H"), ("resume", "IBM", "T"), ("halt", "IBM", "S")],
        )

    def test_a_choice_of_symbols_says_how_many_unnamed_trades_it_left_out(self):
        fills = execute(OPEN, 1, 10, 1), execute(OPEN, 2, 10, 2), trade(OPEN, 3, symbol="ZZ")
        capture = self.pcap([(OPEN, LINE_A, packet(50, second(OPEN), *fills, trade(OPEN, 4)))])
        run = self.finish("merge", capture, "--symbols=IBM")
        self.assertEqual(run.ids(), [4])
        self.assertIn("--symbols left out 2 trades with no known symbol", run.err)
        self.assertNotIn("could not be priced", run.err)

    def test_a_cut_gives_the_trades_of_its_part(self):
        chance = random.Random(SEED)
        events = random_day(chance, 1500, busts=False)
        self.check_trades(chance, self.pcap(datagrams(chance, events, lost=(500, 900))), 8)

    def test_a_cut_begins_with_the_book_as_it_was(self):
        chance = random.Random(SEED)
        events = random_day(chance, 600)
        cut = self.cut(self.pcap(datagrams(chance, events)), "--from", str(events[400][1]))
        levels = self.merge(cut, "--as=levels")
        self.assertEqual(books_of(levels), Model(events).book())
        self.assertFalse([row for row in levels if "stale" in row["flags"]])


class Times(CboeTest):
    def times(self, capture, status=0):
        rows = self.merge(capture, status=status)
        return [(int(row["ts_event"]), "time_inferred" in row["flags"]) for row in rows]

    def test_after_a_gap_the_second_is_inferred_though_the_receivers_clock_is_far_off(self):
        late, slow = OPEN + 3 * SECOND - 5, -1700 * MILLISECOND
        packets = [
            (OPEN + slow, LINE_A, packet(1, second(OPEN), trade(OPEN, 1))),
            (late + slow + 9000, LINE_A, packet(4, trade(late, 2))),
            (late + slow + 9100, LINE_A, packet(5, second(late + 9), trade(late + 9, 3))),
        ]
        expected = [(OPEN, False), (late, True), (late + 9, False)]
        self.assertEqual(self.times(self.pcap(packets), status=3), expected)

    def test_unix_time_needs_no_zone_and_a_time_reference_sets_the_second(self):
        reference = message(0xB1, "4I", MIDNIGHT // SECOND, 34_205, 0, 20200130)
        capture = self.one_by_one(second(OPEN, unix=True), trade(7, 1), reference, trade(8, 2))
        expected = [(OPEN + 7, False), (OPEN + 5 * SECOND + 8, False)]
        self.assertEqual(self.times(f"{capture},tz=Asia/Tokyo"), expected)

    def test_an_order_lives_through_midnight(self):
        midnight = MIDNIGHT + DAY
        evening = packet(1, second(midnight - 1), add(midnight - 1, 1))
        morning = packet(3, second(midnight), execute(midnight + 5, 1, 100, 9))
        rows = self.merge(self.pcap([(midnight, LINE_A, evening), (midnight + 9, LINE_A, morning)]))
        self.assertEqual(brief(rows, ("ts_event", "price")), [f"{midnight + 5} 10"])


class Days(CboeTest):
    @staticmethod
    def day(start, shift, first=1, address=LINE_A):
        """Trades up to number 200. Both days' first messages are the same at the same hour."""
        numbers = range(first, 201)
        return [(start + n, address, numbered_trades(n, n, start, shift=shift)) for n in numbers]

    def test_numbers_start_again_after_a_night_or_a_short_break(self):
        expected = [*range(2, 201), *range(1002, 1201)]
        for pause in (DAY, 1200 * SECOND):
            packets = []
            for address in (LINE_A, LINE_B):
                packets += self.day(OPEN, 0, address=address)
                packets += [(OPEN + pause - SECOND, address, packet(0))]
                packets += self.day(OPEN + pause, 1000, address=address)
            with self.subTest(pause):
                self.assertEqual(self.ids(self.pcap(packets)), expected)

    def test_yesterdays_orders_price_nothing_when_today_is_joined_at_a_higher_number(self):
        first = [(OPEN, LINE_A, packet(1, second(OPEN), add(OPEN, 1), trade(OPEN, 1)))]
        later = [(OPEN + DAY, LINE_A, packet(9, second(OPEN), execute(OPEN, 1, 100, 2)))]
        together = self.merge(self.pcap(first + later), status=3)
        apart = self.merge(self.pcap(first, "1.pcap"), self.pcap(later, "2.pcap"))
        for rows in (together, apart):
            self.assertEqual(brief(rows, ("symbol", "price")), ["IBM 10", "#0 -"])

    def test_a_late_join_does_not_split_the_next_days_files_into_two_streams(self):
        today = OPEN + DAY
        opening = packet(1, second(today), add(today, 1))
        first = [(OPEN, LINE_A, numbered_trades(50, 51)), (today, LINE_A, opening)]
        rest = [(today + 9, LINE_A, packet(3, execute(today, 1, 10, 3)))]
        first.insert(1, (OPEN + 20 * SECOND, LINE_A, packet(52)))
        rows = self.finish("merge", self.pcap(first, "1.pcap"), self.pcap(rest, "2.pcap")).rows()
        self.assertEqual(brief(rows, ("trade_id", "price")), ["50 10", "51 10", "3 10"])

    def test_a_wrap_inside_a_packet_loses_and_repeats_nothing(self):
        messages = [second(OPEN), add(OPEN, 1), *(execute(OPEN + n, 1, 1, n) for n in range(1, 23))]
        packets = [
            (OPEN + n, address, packet((HIGHEST - 11 + n) % HIGHEST + 1, *messages[n : n + size]))
            for address, size in ((LINE_A, 3), (LINE_B, 4))
            for n in range(0, 24, size)
            if (address, n) != (LINE_A, 12)
        ]
        rows = self.merge(self.pcap(packets))
        expected = [f"{n} 10 {HIGHEST - 9 + n}" for n in range(1, 23)]
        self.assertEqual(brief(rows, ("trade_id", "price", "seq")), expected)


class Units(CboeTest):
    def test_two_venues_units_of_one_number_are_never_joined(self):
        other = "239.4.1.1", 30401
        opening = packet(1, second(OPEN), clear(OPEN), status(OPEN, "T"))
        packets = [(OPEN, address, opening) for address in (LINE_A, other)]
        packets += [(OPEN + 9, LINE_A, numbered_trades(4, 6))]
        packets += [(OPEN + 20, other, numbered_trades(7, 9))]
        run = self.finish("merge", self.pcap(packets), status=3)
        self.assertEqual((run.ids(), run.stats["missing"]), ([*range(4, 10)], 3))
        self.assertEqual(len(run.stats["streams"]), 2)

    def test_a_second_unit_at_one_address_is_a_loss_and_is_never_mixed_in(self):
        packets = [
            (OPEN + 2 * n + unit, LINE_A, numbered_trades(n, n, unit=unit, shift=100 * unit))
            for n in range(1, 6)
            for unit in (1, 2)
        ]
        run = self.finish("merge", self.pcap(packets), status=3)
        self.assertEqual(run.ids(), [102, 103, 104, 105])
        self.assertIn("carries several channels, and only channel 1 was read. The 5", run.err)

    def test_unsequenced_packets_and_idle_heartbeats_change_nothing(self):
        extras = packet(0), packet(0, message(0x2E, "8s", b"whatever")), packet(7, unit=2)
        payloads = [*extras[:2], numbered_trades(1, 3), *extras, numbered_trades(4, 5), *extras]
        run = self.finish(
            "merge", self.pcap([(OPEN + n, LINE_A, x) for n, x in enumerate(payloads)])
        )
        self.assertEqual(run.ids(), [2, 3, 4, 5])
        self.assertNotIn("malformed", run.err)


class GapGroup(CboeTest):
    def test_it_fills_gaps_and_repeats_nothing(self):
        """Its first answer comes after it has shown itself to be idle, or before."""
        step = 10 * MILLISECOND
        feed = [(OPEN + n * step, LINE_A, numbered_trades(n, n)) for n in range(1, 400)]
        idle = [(OPEN + n * SECOND, GAP_GROUP, packet(0)) for n in (1, 2, 3)]
        answers = [(152, 150, 151), (260, 1, 40), (261, 255, 259), (350, 20, 30), (351, 31, 32)]
        for early in ([], [(20, 10, 12)]):
            group = [
                (OPEN + n * step + MILLISECOND, GAP_GROUP, numbered_trades(first, last))
                for n, first, last in early + answers
            ]
            with self.subTest(early):
                capture = self.pcap([*feed[:149], *feed[151:], *idle, *group])
                run = self.finish("merge", capture, "--keep-duplicates")
                self.assertEqual(run.ids(), [*range(2, 400)])
                self.assertEqual(len(run.stats["streams"]), 1)

    def test_an_answer_long_after_the_close_repeats_nothing(self):
        feed = [(OPEN + n * MILLISECOND, LINE_A, numbered_trades(n, n)) for n in range(1, 3000)]
        idle = [(OPEN + n * SECOND, GAP_GROUP, packet(0)) for n in range(12)]
        answers = [(OPEN + 11 * SECOND + n, GAP_GROUP, numbered_trades(n, n + 1)) for n in (1, 520)]
        for heartbeats in (idle, []):
            run = self.finish("merge", self.pcap(feed + heartbeats + answers), "--keep-duplicates")
            self.assertEqual(run.ids(), [*range(2, 3000)])
            self.assertEqual("was taken for a gap group" in run.err, not heartbeats)

    def test_another_venue_that_is_behind_on_the_same_port_is_no_gap_group(self):
        packets = [
            (OPEN + n * 50 * MILLISECOND, address, numbered_trades(first + n, first + n))
            for n in range(100)
            for address, first in ((LINE_A, 5000), (GAP_GROUP, 200))
        ]
        self.assertCountEqual(self.ids(self.pcap(packets)), [*range(200, 300), *range(5000, 5100)])

    @staticmethod
    def answers(chance, events, longest_pause):
        """Somebody asks for three old messages now and then. Between, the group is idle."""
        time = events[0][1] - 3 * SECOND
        while time < events[-1][1] + 12 * SECOND:
            pause = chance.randrange(1, longest_pause)
            for idle in range(time + SECOND, time + pause, SECOND):
                yield idle, GAP_GROUP, packet(0)
            time += pause
            if (sent := sum(event[1] < time - MILLISECOND for event in events)) > 5:
                first = chance.randrange(1, sent - 3)
                old = (build(*fields) for build, *fields in events[first - 1 : first + 2])
                yield time, GAP_GROUP, packet(first, *old)

    def random_unit(self, chance):
        """Returns the packets of one or two days, and the time and id of each trade."""
        lags = {LINE_A: 0, LINE_B: chance.choice((0, 1, 5, 200)) * MILLISECOND}
        lines, has_idle = chance.choice((1, 2, 2)), chance.randrange(2)
        longest_pause = chance.choice((900, 3000)) * MILLISECOND
        packets, truth = [], []
        for day in range(chance.choice((1, 1, 2))):
            time = start = OPEN + day * DAY
            events = [(second, start), (clear, start)]
            for number in range(10_000 * day + 1, 10_000 * day + 300):
                before, time = time, time + chance.randrange(1, 60 * MILLISECOND)
                events += [(second, time)] * (time // SECOND != before // SECOND)
                events.append((trade, time, number))
                truth.append((time, number))
            lost = chance.sample(range(3, len(events) - 5), 12 * (lines - 1))
            idle = [start - n * SECOND - chance.randrange(SECOND) for n in range(3)]
            idle += [time + n * SECOND for n in range(1, 12)]
            for index, line in enumerate([*lags][:lines]):
                own = datagrams(chance, events, line, lost[index::2])
                own += [(at, line, packet(0)) for at in idle * has_idle]
                packets += [(at + lags[line], line, payload) for at, _, payload in own]
            packets += self.answers(chance, events, longest_pause)
        return sorted(packets, key=lambda one: one[0]), truth

    def test_random_captures_that_start_late_and_rotate_give_each_trade_once(self):
        chance = random.Random(SEED)
        for case in range(25):
            packets, truth = self.random_unit(chance)
            packets = packets[chance.choice((0, 60, 90)) :]
            cuts = sorted(chance.sample(range(1, len(packets)), chance.choice((0, 2, 7))))
            parts = enumerate(pairwise([0, *cuts, len(packets)]))
            files = [self.pcap(packets[a:b], f"{n}.pcap") for n, (a, b) in parts]
            with self.subTest(case):
                rows = self.finish("merge", *files, "--gap-wait=500ms", "--keep-duplicates").rows()
                found = [(int(row["ts_event"]), int(row["trade_id"])) for row in rows]
                owed = [one for one in truth if one[0] > packets[0][0] + 300 * MILLISECOND]
                self.assertEqual(found[-len(owed) :], owed)
                self.assertEqual(found, sorted(set(found) & set(truth)))

    def test_another_venues_answers_fill_no_gap(self):
        packets = [(OPEN, ("239.4.1.1", 30401), numbered_trades(1, 3, shift=100))]
        packets += [
            (OPEN + 9, LINE_A, numbered_trades(1, 6)),
            (OPEN + SECOND, GAP_GROUP, packet(0)),
        ]
        packets += [(OPEN + 2 * SECOND, ("239.4.1.1", 30401), numbered_trades(7, 8, shift=100))]
        packets += [(OPEN + 2 * SECOND + 9, GAP_GROUP, numbered_trades(4, 6))]
        run = self.finish("merge", self.pcap(packets), "--keep-duplicates", status=3)
        self.assertEqual(sorted(run.ids()), [2, 3, 4, 5, 6, 102, 103, 107, 108])


class LookAlikes(CboeTest):
    def test_cboes_other_feeds_are_refused_by_name(self):
        fill, short_add = execute(OPEN, 1, 100, 1), b"\x19" + add(OPEN, 1)[1:-1]
        for name, messages in [
            ("options", [add(OPEN, 1), bust(OPEN, 5), grown(fill, 1), grown(trade(OPEN, 2), 1)]),
            ("options", [add(OPEN, 1, symbol="00mEVO"), modify(OPEN, 1, 5, 100)]),
            ("futures", [short_add, grown(fill, 1), delete(OPEN, 1)]),
            ("Europe", [grown(fill, 4), short_add]),
        ]:
            for options in ("", ",feed=pitch"):
                with self.subTest(name, options=options):
                    capture = self.one_by_one(second(OPEN), *messages)
                    run = self.finish("merge", capture + options, status=3)
                    self.assertRegex(run.err, f"it is Cboe.*{name}.*only PITCH for US equities")
                    self.assertEqual(run.rows(), [])

    def test_other_udp_is_not_taken_for_it(self):
        dns = struct.pack("<H", 29) + bytes.fromhex(
            "8180000100000000000003777777016103636f6d0000010001"
        )
        noise = [bytes(8), block(), block(1, [trade(OPEN, 1)]), dns.ljust(29, b"\0")]
        packets = [(OPEN + n, ("10.0.0.2", 50 + n), one) for n, one in enumerate(noise)]
        run = self.finish("merge", self.pcap([*packets, (OPEN + 9, LINE_A, numbered_trades(1, 2))]))
        self.assertEqual(run.ids(), [2])
        self.assertIn("no known feed were skipped (4)", run.err)
