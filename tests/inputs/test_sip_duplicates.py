"""Each trade once, where a consolidated feed repeats a direct one: in files, in pipes and live."""

import csv
import random
import struct
import subprocess
import unittest

from handlers import free_port
from nats_rig import Server
from night_wire import EVENING, HOUR, Plus
from sip_wire import SHARE, Cts, Sale, Utdf, packets_of
from test_live_duplicates import has_nats
from wire import LINE_A, LINE_B, OPEN, SECOND, Pillar, on_line, write_capture

from rig import ANY_PORT, TAPELINE, LiveTest, eventually

STEP = 1_000_000
LAG = 40_000  # Of a processor, behind the venue.
NYSE = Pillar()
OTHER_IDS = 1000  # A consolidated trade's id is this far above the venue's.


def direct_message(kind, time, *numbers, conditions=b""):
    head = (*divmod(time, SECOND), NYSE.channel, 0, *numbers)
    return Pillar.message(kind, struct.pack(f"<{len(head)}I", *head) + conditions)


class Day:
    """NYSE's trades of one symbol on its own feed, and a consolidated feed that repeats them."""

    def __init__(self, feed):
        self.feed = feed
        self.direct = [(OPEN, message) for message in NYSE.opening(OPEN)]
        self.consolidated = []
        self.tape = []  # (kind, id) of each record that a merge of the two should give.
        self.sales = {}

    def repeat(self, time, build, *sales):
        self.consolidated.append((time + LAG, build(*sales, time + LAG)))

    def sale(self, time, trade_id, cents, conditions="@   "):
        one = Sale(time, OTHER_IDS + trade_id, "S1", "N", " ", cents * 10**4, 100 * SHARE)
        self.sales[trade_id] = one._replace(conditions=conditions)
        return self.sales[trade_id]

    def trade(self, time, trade_id, cents=10_000, conditions="@   "):
        terms = (trade_id, cents * 100, 100)
        self.direct.append(
            (time, direct_message(220, time, *terms, conditions=conditions.encode()))
        )
        self.repeat(time, self.feed.trade, self.sale(time, trade_id, cents, conditions))
        self.tape.append(("cross" if "O" in conditions else "trade", trade_id))

    def bust(self, time, trade_id):
        self.direct.append((time, direct_message(221, time, trade_id)))
        self.repeat(time, self.feed.cancel, self.sales.pop(trade_id))
        self.tape.append(("cancel", trade_id))

    def correct(self, time, trade_id, new_id, cents):
        terms = (trade_id, new_id, cents * 100, 100)
        self.direct.append((time, direct_message(222, time, *terms, conditions=b"@   ")))
        old = self.sales.pop(trade_id)
        self.repeat(time, self.feed.correction, old, self.sale(old.time, new_id, cents))
        self.tape += [("cancel", trade_id), ("trade", new_id)]

    def elsewhere(self, time, trade_id, symbol="S1", participant="D", facility="N"):
        self.repeat(time, self.feed.trade, Sale(time, trade_id, symbol, participant, facility))
        self.tape.append(("trade", trade_id))

    def direct_packets(self):
        return packets_of(NYSE, self.direct)

    def consolidated_packets(self):
        return packets_of(self.feed, self.consolidated)


def random_day(feed, seed):
    """It opens with a cross and look-alikes, and ends with a correction and a bust."""
    rng, day, time = random.Random(seed), Day(feed), OPEN + STEP
    day.trade(time, 1, conditions="@O  ")
    day.trade(time, 2)
    day.trade(time, 3)
    for number in range(4, 80):
        time += STEP
        choice = rng.randrange(8) if len(day.sales) > 2 else 7
        if choice == 0:
            day.bust(time, rng.choice(list(day.sales)))
        elif choice == 1:
            day.correct(time, rng.choice(list(day.sales)), number, 9_999)
        elif choice < 5:
            whose = rng.choice((("S1", "D", "N"), ("S1", "P", " "), ("OTHER", "N", " ")))
            day.elsewhere(time, 5000 + number, *whose)
        else:
            for look_alike in range(rng.randrange(1, 3)):
                day.trade(time, number + 100 * look_alike, rng.choice((10_000, 10_001)))
    day.correct(time + STEP, rng.choice(list(day.sales)), 99, 9_998)
    day.bust(time + 2 * STEP, 99)
    return day


def tape_in(rows):
    return [(row["kind"], int(row["trade_id"])) for row in rows]


def payloads(packets):
    return [payload for _, payload in packets]


def corrected_by_a_plain_trade():
    day = Day(Cts())
    day.trade(OPEN + STEP, 1)
    old, time = day.sales[1], OPEN + 2 * STEP
    day.correct(time, 1, 2, 9_999)
    day.consolidated.pop()
    day.repeat(time, day.feed.cancel, old)
    day.repeat(time, day.feed.trade, day.sale(time, 2, 9_999))
    return day


def corrected_at_the_trf():
    """The TRF's own feed gives the new trade the time of its execution, ten minutes before."""
    day, executed, corrected = Day(Cts()), OPEN + STEP, OPEN + 600 * SECOND
    old = Sale(executed, OTHER_IDS + 1, "S1", "D", "N", conditions="@   ")
    tail = struct.pack("<Q4sII", old.size, b"@   ", *divmod(executed, SECOND))
    day.direct.append((executed, direct_message(210, executed, 1, 1_000_000, conditions=tail)))
    day.direct.append((corrected, direct_message(212, corrected, 1, 2, 990_000, conditions=tail)))
    day.repeat(executed, day.feed.trade, old)
    day.repeat(corrected, day.feed.correction, old, old._replace(id=1002, price=99 * 10**6))
    day.tape = [("trade", 1), ("cancel", 1), ("trade", 2)]
    return day


def utdf_of(sales):
    """Takes (time, the venue's id, cents) of Nasdaq's trades in AAPL."""
    feed = Utdf()
    ones = [Sale(time, OTHER_IDS + n, "AAPL", "Q", " ", cents * 10**4) for time, n, cents in sales]
    return packets_of(feed, [(one.time + LAG, feed.trade(one, one.time + LAG)) for one in ones])


def joined_late():
    """The packets of each feed. Nasdaq's lack the order that trades 1, 2 and 4 execute."""
    feed = Plus().add(1, "B", 500, 1000).execute(1, 100, 1).execute(1, 100, 2)
    feed.add(2, "B", 100, 1001).execute(2, 100, 3)
    feed.time -= 1000
    feed.execute(1, 100, 4).hidden(100, 1000, 5)
    times = [time for time, message in feed.sent if message[1:2] in b"EP"]
    sales = zip(times, range(1, 6), (1000, 1000, 1001, 1000, 1000), strict=True)
    return feed.packets()[1:], utdf_of(sales)


MOST_COMPLETE = [(1001, "10"), (1002, "10"), (3, "10.01"), (1004, "10"), (5, "10")]


def prices_in(rows):
    assert {row["symbol"] for row in rows} == {"AAPL"}
    return [(int(row["trade_id"]), f"{float(row['price']):g}") for row in rows]


def look_alikes():
    """The packets of each feed. Nasdaq's is joined between the two fills of one instant."""
    feed = Plus().directory().hidden(100, 1000, 1)
    feed.time -= 1000
    feed.hidden(100, 1000, 2).hidden(100, 1001, 3)
    times = [time for time, _ in feed.sent[1:]]
    return feed.packets()[2:], utdf_of(zip(times, (1, 2, 3), (1000, 1000, 1001), strict=True))


class Files(LiveTest):
    def write_packets(self, direct, consolidated):
        write_capture(self.folder / "itch.pcap", on_line(LINE_A, direct))
        write_capture(self.folder / "sip.pcap", on_line(LINE_B, consolidated))

    def test_a_tape_of_both_kinds_keeps_its_look_alikes_beside_its_standby_or_its_captures(self):
        self.write_packets(*look_alikes())
        for name in ("a.tape", "b.tape"):
            self.finish("merge", "itch.pcap", "sip.pcap", "-o", name)
        for others in (["b.tape"], ["b.tape", "--max-hold", "5ms"], ["sip.pcap"], ["itch.pcap"]):
            with self.subTest(others):
                self.assertEqual(self.finish("merge", "a.tape", *others).ids(), [2, 1002, 3])

    def test_the_hole_between_two_sessions_is_not_covered(self):
        night = Plus().event("O").directory().hidden(100, 1000, 1).wait(1).hidden(100, 1000, 2)
        day = Plus(EVENING + 7 * HOUR - SECOND).of(2).event("O").directory()
        day.hidden(100, 1000, 3).wait(0.1).hidden(100, 1000, 4)
        times = [time for time, message in night.sent + day.sent if message[1:2] == b"P"]
        times.insert(2, EVENING + 3 * HOUR)
        self.write_packets(
            night.packets() + [(time, b"SESSION002" + one[10:]) for time, one in day.packets()],
            utdf_of(zip(times, (1, 2, 9, 3, 4), [1000] * 5, strict=True)),
        )
        self.assertEqual(self.finish("merge", "itch.pcap", "sip.pcap").ids(), [1, 2, 1009, 3, 4])

    def test_a_direct_copy_that_lacks_its_price_or_symbol_gives_way(self):
        self.write_packets(*joined_late())
        self.finish("merge", "itch.pcap", "-o", "itch.tape")
        for inputs in (
            ["itch.pcap", "sip.pcap"],
            ["sip.pcap", "itch.pcap"],
            ["itch.tape", "sip.pcap"],
        ):
            with self.subTest(inputs):
                run = self.finish("merge", *inputs)
                self.assertCountEqual(prices_in(run.rows()), MOST_COMPLETE)
                self.assertEqual((run.stats["filtered"], run.stats["duplicates"]), (2, 3))

    def test_a_correction_that_the_feeds_report_differently_is_given_once(self):
        for day in (corrected_by_a_plain_trade(), corrected_at_the_trf()):
            self.write(day)
            self.assertCountEqual(tape_in(self.finish("merge", "both.pcap").rows()), day.tape)

    def write(self, day, lost=()):
        kept = [one for index, one in enumerate(day.direct_packets()) if index not in lost]
        direct, consolidated = on_line(LINE_B, kept), on_line(LINE_A, day.consolidated_packets())
        write_capture(self.folder / "nyse.pcap", direct)
        write_capture(self.folder / "sip.pcap", consolidated)
        write_capture(self.folder / "both.pcap", direct + consolidated)

    def test_the_merge_is_the_direct_trades_and_those_of_other_venues(self):
        for seed, feed in enumerate((Cts(), Utdf())):
            day = random_day(feed, seed)
            self.write(day)
            for name in ("nyse", "sip"):
                self.finish("merge", f"{name}.pcap", "-o", f"{name}.tape")
            repeats = sum(trade_id < OTHER_IDS for _, trade_id in day.tape)
            for arguments in (
                ["nyse.pcap", "sip.pcap"],
                ["sip.pcap", "nyse.pcap"],
                ["both.pcap"],
                ["sip.tape", "nyse.tape"],
                ["sip.pcap", "nyse.pcap", "--max-hold", "5ms"],
            ):
                with self.subTest(feed=feed.feed, arguments=arguments):
                    run = self.finish("merge", *arguments)
                    self.assertEqual(tape_in(run.rows()), day.tape)
                    self.assertEqual((run.stats["filtered"], run.stats["duplicates"]), (repeats, 0))
            both = self.finish("merge", "both.pcap", "--keep-duplicates")
            self.assertEqual(len(both.rows()), len(day.tape) + repeats)

    def test_the_same_from_a_pipe(self):
        day = random_day(Cts(), 2)
        self.write(day)
        for piped, arguments in (
            ("both.pcap", ["-"]),
            ("nyse.pcap", ["sip.pcap", "-"]),
            ("nyse.pcap", ["sip.pcap", "-", "--max-hold", "5ms"]),
        ):
            with self.subTest(arguments):
                out = subprocess.run(
                    [TAPELINE, "merge", *arguments],
                    input=(self.folder / piped).read_bytes(),
                    cwd=self.folder,
                    capture_output=True,
                    check=True,
                ).stdout
                self.assertEqual(tape_in(csv.DictReader(out.decode().splitlines())), day.tape)

    def test_a_trade_that_fell_in_a_gap_stays_and_so_does_its_bust(self):
        day = Day(Cts())
        for number in (1, 2, 3):
            day.trade(OPEN + number * STEP, number)
        day.bust(OPEN + 4 * STEP, 2)
        day.trade(OPEN + 5 * STEP, 5)
        self.write(day, lost=[3])
        run = self.finish("merge", "both.pcap", status=3)
        sized = tape_in(row for row in run.rows() if row["size"])
        sales = [("trade", trade_id) for trade_id in (1, 1002, 3, 5)]
        self.assertEqual(sized, [*sales[:3], ("cancel", 1002), sales[3]])


class Live(LiveTest):
    def listen(self, *flags):
        run = self.start("merge", ANY_PORT, ANY_PORT, *flags)
        return run, *run.ports()

    def test_the_direct_copy_stays_whichever_input_is_first(self):
        for seed, is_direct_first in enumerate((True, False)):
            day = random_day((Cts(), Utdf())[seed], 3 + seed)
            run, *ports = self.listen("--max-hold", "60s")
            direct, consolidated = ports if is_direct_first else reversed(ports)
            self.send(consolidated, *payloads(day.consolidated_packets()))
            self.send(direct, *payloads(day.direct_packets()))
            self.assertEqual(tape_in(run.drain().rows()), day.tape)
            self.assertEqual((run.stats["duplicates"], run.stats["late"]), (0, 0))

    def test_a_copy_that_is_late_is_left_out(self):
        day = random_day(Cts(), 5)
        own = [record for record in day.tape if record[1] < OTHER_IDS]
        run, consolidated, direct = self.listen()
        self.send(direct, *payloads(day.direct_packets()))
        eventually(lambda: tape_in(run.rows()) == own)
        self.send(consolidated, *payloads(day.consolidated_packets()))
        self.assertEqual(sorted(tape_in(run.drain().rows())), sorted(day.tape))
        self.assertEqual(run.stats["late"], len(day.tape) - len(own))

        run, consolidated, direct = self.listen()
        self.send(consolidated, *payloads(day.consolidated_packets()))
        eventually(lambda: len(run.rows()) == len(day.tape))
        self.send(direct, *payloads(day.direct_packets()))
        theirs = [(kind, n + OTHER_IDS if n < OTHER_IDS else n) for kind, n in day.tape]
        self.assertEqual(tape_in(run.drain().rows()), theirs)
        self.assertEqual((run.stats["duplicates"], run.stats["late"]), (len(own), 0))

    def test_a_bust_names_the_copy_that_stayed(self):
        day = Day(Cts())
        day.trade(OPEN + STEP, 1)
        day.bust(OPEN + 2 * STEP, 1)
        trade, bust = payloads(day.consolidated_packets())
        run, consolidated, direct = self.listen()
        self.send(consolidated, trade)
        eventually(run.ids)
        self.send(direct, *payloads(day.direct_packets()))
        eventually(lambda: len(run.ids()) == 2)
        self.send(consolidated, bust)
        self.assertEqual(tape_in(run.drain().rows()), [("trade", 1001), ("cancel", 1001)])

    def test_consolidated_trades_stay_in_a_gap_and_after_the_direct_feed_dies(self):
        day = Day(Cts())
        for number in range(1, 7):
            day.trade(OPEN + (number + 1) // 2 * STEP, number)
        packets = payloads(day.direct_packets())
        run, consolidated, direct = self.listen()
        self.send(direct, *packets[:3], *packets[4:6])
        eventually(lambda: run.ids() == [1, 3, 4])
        self.send(consolidated, *payloads(day.consolidated_packets()))
        # Nothing follows the last two, so only the clock can end their wait.
        eventually(lambda: len(run.ids()) == 6)
        self.assertEqual(run.drain(status=3).ids(), [1, 3, 4, 1002, 1005, 1006])

    def test_a_direct_copy_that_lacks_its_price_or_symbol_gives_way(self):
        direct, consolidated = map(payloads, joined_late())
        run, *ports = self.listen("--max-hold", "60s")
        self.send(ports[0], *consolidated)
        self.send(ports[1], *direct)
        self.assertCountEqual(prices_in(run.drain().rows()), MOST_COMPLETE)

        run, *ports = self.listen()
        self.send(ports[0], *direct)
        eventually(lambda: len(run.ids()) == 5)
        self.send(ports[1], *consolidated)
        self.assertEqual(run.drain().ids(), [1, 2, 3, 4, 5])

    def test_a_correction_that_the_feeds_report_differently_is_given_once(self):
        for day in (corrected_by_a_plain_trade(), corrected_at_the_trf()):
            run, consolidated, direct = self.listen()
            self.send(direct, *payloads(day.direct_packets()))
            eventually(lambda run=run: len(run.ids()) == 3)
            self.send(consolidated, *payloads(day.consolidated_packets()))
            self.assertEqual(tape_in(run.drain().rows()), day.tape)

    def test_a_restart_does_not_repeat_a_trade_whose_other_copy_was_recorded(self):
        day = Day(Cts())
        for number in range(1, 7):
            day.trade(OPEN + number * STEP, number)
        direct, consolidated = payloads(day.direct_packets()), payloads(day.consolidated_packets())
        for name, first, second, expected in (
            ("direct", (direct, 6), (consolidated, 2), [1, 2, 3, 4, 5, 6]),
            ("sip", (consolidated, 4), (direct, 4), list(range(1001, 1007))),
        ):
            ports = free_port(), free_port()
            command = ["merge", *(f"udp://127.0.0.1:{port}" for port in ports), "--resume"]
            command += ["-o", name + "-{n}.tape", "-o", name + "-{n}.pcap", "-o", "-"]
            for last_id in (expected[3], expected[5]):
                run = self.start(*command)
                run.says("listening")
                for port, (packets, split) in zip(ports, (first, second), strict=True):
                    self.send(port, *(packets[split:] if last_id % 10 == 6 else packets[:split]))
                    eventually(lambda run=run, last_id=last_id: last_id in run.ids())
                run.drain()
            self.assertEqual(self.finish("merge", name + "-{n}.tape").ids(), expected)

    def test_nor_does_it_repeat_one_from_before_all_that_it_remembers(self):
        day = Day(Cts())
        day.trade(OPEN + STEP, 1)
        day.trade(OPEN + 2 * STEP, 2)
        ports = free_port(), free_port()
        # With a window, the numbers of messages do not show which trades were recorded.
        command = ["merge", *(f"udp://127.0.0.1:{port},reorder=1ms" for port in ports), "--resume"]
        command += ["-o", "day-{n}.tape", "-o", "raw-{n}.pcap"]
        run = self.start(*command, "-o", "-")
        run.says("listening")
        self.send(ports[0], *payloads(day.direct_packets()))
        eventually(lambda: run.ids() == [1, 2])
        self.send(ports[1], *payloads(day.consolidated_packets()))
        sequence, time = 5, OPEN + 3 * STEP
        for _ in range(21):
            for _ in range(52):
                fills = [direct_message(220, time, 7, 10**6, 100, conditions=b"@   ")] * 249
                last = direct_message(220, time, sequence + 249, 10**6, 100, conditions=b"@   ")
                self.send(ports[0], NYSE.packet(sequence, [*fills, last], time))
                sequence, time = sequence + 250, time + STEP
            eventually(lambda last=sequence - 1: run.ends_with(last))
        self.assertGreater(run.drain().stats["out"], 2**18 + 2)
        run = self.start(*command)
        run.says("listening")
        self.assertEqual(run.drain().stats["out"], 0)

    def test_shared_tapes_keep_the_kind_of_their_feed(self):
        self.merge_handlers([f"shm://{self.name}{name}" for name in ("cts", "nyse")])

    def test_two_shared_tapes_of_both_kinds_keep_their_look_alikes(self):
        direct, consolidated = map(payloads, look_alikes())
        urls = [f"shm://{self.name}{name}" for name in "ab"]
        handlers = [self.listen("--max-hold", "60s", "-o", url) for url in urls]
        run = self.start("merge", *urls, "--max-hold", "5ms")
        run.says("listening")
        # The first handler stops after one of the look-alikes.
        for (handler, *ports), count, has in zip(handlers, (1, 3), (2, 1002), strict=True):
            self.send(ports[0], *direct[:count])
            self.send(ports[1], *consolidated[:count])
            handler.drain()
            eventually(lambda has=has: has in run.ids())
        self.assertEqual(run.end().ids(), [2, 1002, 3])

    @unittest.skipUnless(has_nats(), "it needs nats-server, and a build with libnats")
    def test_subjects_keep_the_kind_of_their_feed(self):
        server = Server(self.folder)
        self.addCleanup(server.kill)
        self.merge_handlers([f"nats://{server.address}/{name}" for name in ("cts", "nyse")])

    def merge_handlers(self, urls):
        day = random_day(Cts(), 6)
        handlers = [self.start("merge", ANY_PORT, "-o", url) for url in urls]
        ports = [handler.ports()[0] for handler in handlers]
        run = self.start("merge", *urls, "--max-hold", "60s")
        run.says("listening")
        self.send(ports[0], *payloads(day.consolidated_packets()))
        self.send(ports[1], *payloads(day.direct_packets()))
        for handler in handlers:
            handler.drain()
        self.assertEqual(tape_in(run.end().rows()), day.tape)
