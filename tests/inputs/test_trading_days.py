"""What a decoder keeps from one session or day to the next, and how it dates a time of day."""

import os
import struct
import subprocess
from unittest import mock

from options_wire import LISTING, option_trade, topo_second, topo_trade
from wire import DAY, LINE_A, MIDNIGHT, OPEN, SECOND, Itch, Pillar, on_line, write_capture

from rig import ANY_PORT, TAPELINE, LiveTest

MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
# When the clocks changed in New York.
SPRING = 1_772_953_200 * SECOND  # 2026-03-08, from 02:00 to 03:00
AUTUMN = 1_793_512_800 * SECOND  # 2026-11-01, from 02:00 to 01:00


def add(time, ref, cents=10_000):
    return Itch.message(
        b"A", time, struct.pack(">QcI8sI", ref, b"B", 100, b"IBM     ", cents * 100)
    )


def execute(time, ref):
    return Itch.message(b"E", time, struct.pack(">QIQ", ref, 10, ref))


def numbered(channel, timed_messages, first=1):
    """Takes (time, messages) for each packet. A packet whose time is None is lost."""
    packets = []
    for time, messages in timed_messages:
        if time is not None:
            packets.append((time, channel.packet(first, messages, time)))
        first += len(messages)
    return packets


class DayTest(LiveTest):
    def captured(self, packets, options="venue=X", status=0):
        write_capture(self.folder / "in.pcap", on_line(LINE_A, packets))
        return self.finish("merge", f"in.pcap,{options}", status=status).rows()

    def live(self, packets, options="date=2020-01-30", status=0):
        run = self.start("merge", f"{ANY_PORT},{options}", "--max-ahead", "off")
        self.send(*run.ports(), *[payload for _, payload in packets])
        return run.drain(status).rows()


class Sessions(DayTest):
    def assert_last_trade(self, packets, column, value):
        for read in (self.captured, self.live):
            with self.subTest(read=read.__name__):
                self.assertEqual(read(packets, status=3)[-1][column], value)

    def two_mold_sessions(self, teach, filler, trade):
        """The second session's own lesson is lost."""
        one, two, later = Itch(session=1), Itch(session=2), OPEN + MINUTE
        first = numbered(one, [(OPEN, [teach]), (OPEN + 1, [filler])])
        second = [(later, [filler]), (None, [teach]), (later + 1, [filler]), (later + 2, [trade])]
        return first + numbered(two, second)

    def test_an_itch_order_does_not_price_the_next_session(self):
        packets = self.two_mold_sessions(add(OPEN, 7), add(OPEN, 6), execute(OPEN + MINUTE, 7))
        self.assert_last_trade(packets, "price", "")

    def test_a_phlx_listing_does_not_name_the_next_session(self):
        packets = self.two_mold_sessions(LISTING, option_trade(1), option_trade(2))
        self.assert_last_trade(packets, "symbol", "#9")

    def test_a_pillar_scale_does_not_price_the_next_session(self):
        channel, later = Pillar(), OPEN + MINUTE
        first = [[channel.reset(OPEN)], [channel.mapping(6)], [channel.trade(OPEN, 1)]]
        packets = numbered(channel, [(OPEN + n, one) for n, one in enumerate(first)])
        second = [(later, [channel.reset(later)]), (None, [channel.mapping(4)])]
        second += [(later + n, [channel.trade(later + n, n)]) for n in (2, 3)]
        self.assert_last_trade(packets + numbered(channel, second), "price", "")

    def test_each_session_is_read_as_the_feed_that_it_is(self):
        itch = [(OPEN + n, [Itch().trade(OPEN, n)]) for n in (1, 2)]
        phlx = [(OPEN + MINUTE + n, [option_trade(n)]) for n in (3, 4)]
        packets = numbered(Itch(session=1), itch) + numbered(Itch(session=2), phlx)
        for read in (self.captured, self.live):
            with self.subTest(read=read.__name__):
                self.assertEqual([row["symbol"] for row in read(packets)], ["S1", "S1", "#9", "#9"])

    def peak_memory(self, days):
        run = subprocess.Popen(
            [TAPELINE, "merge", *[f"day{day}.pcap,venue=X" for day in range(days)], "-o", "null:"],
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(run.pid, 0)
        run.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(run.returncode, 0)
        return usage.ru_maxrss

    @mock.patch.dict(os.environ, ASAN_OPTIONS="quarantine_size_mb=0")  # It keeps what is freed.
    def test_a_sessions_orders_are_freed_when_it_ends(self):
        orders, each = 300_000, 1000
        books = [[add(OPEN, ref + n) for n in range(each)] for ref in range(1, orders, each)]
        for day in range(8):
            channel, start = Itch(session=day), OPEN + day * DAY
            packets = numbered(channel, [(start + n, book) for n, book in enumerate(books)])
            packets.append((start + SECOND, channel.close(orders + 1, start)))
            write_capture(self.folder / f"day{day}.pcap", on_line(LINE_A, packets))
        one_book_in_kib = orders * 16 // 1024
        self.assertLess(self.peak_memory(8) - self.peak_memory(2), 4 * one_book_in_kib)


class Midnight(DayTest):
    def test_a_session_keeps_its_book_and_moves_its_date(self):
        evening, morning = MIDNIGHT + 22 * HOUR, MIDNIGHT + DAY + HOUR
        since_midnight = morning - MIDNIGHT - DAY
        for teach, trade, expected in [
            ([add(evening, 1)], execute(morning, 1), ("IBM", "100")),
            (
                [LISTING[:3] + struct.pack(">Q", 22 * HOUR) + LISTING[11:]],
                option_trade(1, since_midnight=since_midnight),
                ("X     270115C00001000", "5"),
            ),
        ]:
            packets = numbered(Itch(), [(evening, teach), (morning, [trade])])
            dated = self.captured(packets, "date=2020-01-30")
            for rows in (self.captured(packets), dated, self.live(packets)):
                with self.subTest(expected=expected):
                    self.assertEqual([(row["symbol"], row["price"]) for row in rows], [expected])
                    self.assertEqual(int(rows[0]["ts_event"]), morning)


def minutes(hour, minute):
    return hour * HOUR + minute * MINUTE


class ClockChanges(DayTest):
    # For each date, pairs of an instant and what the wall clock showed.
    DAYS = (
        (
            "2026-03-08",
            [
                (SPRING - 30 * MINUTE, minutes(1, 30)),
                (SPRING + 30 * MINUTE, minutes(3, 30)),
                (SPRING + minutes(6, 30), minutes(9, 30)),
            ],
        ),
        (
            "2026-11-01",
            [
                (AUTUMN - 90 * MINUTE, minutes(0, 30)),
                (AUTUMN - 20 * MINUTE, minutes(1, 40)),
                (AUTUMN + 20 * MINUTE, minutes(1, 20)),
                (AUTUMN + 50 * MINUTE, minutes(1, 50)),
                (AUTUMN + minutes(8, 30), minutes(9, 30)),
            ],
        ),
    )
    FEEDS = (
        lambda shown: [Itch().trade(MIDNIGHT + shown, 1)],
        lambda shown: [option_trade(1, since_midnight=shown)],
        lambda shown: [topo_second(shown), topo_trade(1)],
    )

    def assert_times(self, rows, times):
        self.assertEqual([int(row["ts_event"]) for row in rows], [time for time, _ in times])

    def test_times_follow_the_wall_clock(self):
        for date, times in self.DAYS:
            for number, feed in enumerate(self.FEEDS):
                with self.subTest(date=date, feed=number):
                    packets = numbered(Itch(), [(time, feed(shown)) for time, shown in times])
                    self.assert_times(self.captured(packets), times)
                    self.assert_times(self.captured(packets, f"date={date}"), times)
                    self.assert_times(self.live(packets, f"date={date}"), times)

    def test_a_day_file_does_too(self):
        for date, times in self.DAYS:
            messages = [Itch().trade(MIDNIGHT + shown, 1) for _, shown in times]
            path = self.folder / f"{date}.itch"
            path.write_bytes(b"".join(struct.pack(">H", len(one)) + one for one in messages))
            self.assert_times(self.finish("merge", path.name).rows(), times)

    def test_a_second_that_topo_has_not_given_is_inferred_rightly(self):
        for _, times in self.DAYS:
            packets = numbered(Itch(), [(time, [topo_trade(1)]) for time, _ in times], first=50)
            self.assert_times(self.captured(packets), times)
