"""One line's faults beside a sound line, and the ends of streams, captured and live."""

import random
import time
from itertools import pairwise

from wire import (
    CHANNELS,
    DAY,
    LINE_A,
    LINE_B,
    OPEN,
    SECOND,
    Itch,
    Pillar,
    on_line,
    session_of,
    write_capture,
)

from rig import ANY_PORT, LiveTest, eventually, statuses_in

MILLISECOND = 1_000_000
OTHER = ("239.1.1.2", 11002)


def trade_packet(channel, trade_id, leap=0, start=OPEN):
    """As session_of() makes it, but `leap` away from its number."""
    sent = start + trade_id * MILLISECOND
    sequence = len(channel.opening(start)) + trade_id + leap
    return sent, channel.packet(sequence, [channel.trade(sent, trade_id)], sent)


def heartbeat(channel, after_trade, leap=0):
    sent = OPEN + after_trade * MILLISECOND + 1000
    return sent, channel.packet(len(channel.opening(OPEN)) + after_trade + 1 + leap, [], sent)


def spoiled(channel, count):
    """A session with false numbers, a false heartbeat and a loss."""
    packets = session_of(channel, range(1, count + 1))
    for trade_id, leap in (10, 2), (20, 32), (30, -4), (40, 4096), (41, 4096), (50, 1):
        packets[trade_id] = trade_packet(channel, trade_id, leap)
    packets[60] = heartbeat(channel, 60, leap=7)
    packets[80] = heartbeat(channel, 80, leap=2)
    for trade_id in 81, 82, 83:
        packets[trade_id] = trade_packet(channel, trade_id, 2)
    del packets[70]
    return packets


def but_for_receive_times(rows):
    return [row | {"ts_recv": ""} for row in rows]


class Captures(LiveTest):
    def merge(self, channel, *captures, status=0):
        names = []
        for datagrams in captures:
            names.append(f"{len(names)}.pcap,{channel.options}")
            write_capture(self.folder / f"{len(names) - 1}.pcap", datagrams)
        return self.finish("merge", *names, status=status)

    def test_a_sound_line_wins_whichever_leads(self):
        for kind in CHANNELS:
            channel = kind()
            sound = on_line(LINE_B, session_of(channel, range(1, 201)))
            alone = but_for_receive_times(self.merge(channel, sound).rows())
            self.assertEqual(len(alone), 200)
            for lag in -2 * SECOND, -15_000, 15_000, 2 * SECOND:
                with self.subTest(kind=kind, lag=lag):
                    faulty = on_line(LINE_A, spoiled(channel, 200), 20_000 + lag)
                    both = self.merge(channel, faulty, sound)
                    self.assertEqual(but_for_receive_times(both.rows()), alone)

    def test_a_line_whose_first_or_every_number_is_false_changes_nothing(self):
        for kind in CHANNELS:
            channel = kind()
            sound = session_of(channel, range(1, 101))
            false_opening = [(OPEN, channel.packet(3, channel.opening(OPEN), OPEN)), *sound[1:]]
            shifted = [sound[0], *(trade_packet(channel, one, 1) for one in range(1, 101))]
            for faulty in false_opening, shifted, [trade_packet(channel, 50, 1)]:
                for lag in 5_000, 35_000:
                    with self.subTest(kind=kind, packets=len(faulty), lag=lag):
                        run = self.merge(
                            channel, on_line(LINE_A, sound) + on_line(LINE_B, faulty, lag)
                        )
                        self.assertEqual(run.ids(), list(range(1, 101)))

    def test_a_line_that_is_stamped_early_in_one_capture_is_filled_by_the_other(self):
        for kind in CHANNELS:
            whole = session_of(kind(), range(1, 6001))
            early = on_line(LINE_B, whole[:100] + whole[102:], -3 * SECOND)
            run = self.merge(kind(), on_line(LINE_A, whole) + early)
            self.assertEqual(run.ids(), list(range(1, 6001)))

    def test_a_capture_that_starts_late_on_another_clock_takes_nothing_away(self):
        for kind in CHANNELS:
            channel = kind()
            whole = session_of(channel, range(1, 6001))
            for skew in -3600 * SECOND, -3 * SECOND, 3 * SECOND, 3600 * SECOND:
                for start in 500, 4000:
                    with self.subTest(kind=kind, skew=skew, start=start):
                        late = on_line(LINE_B, whole[start:], skew)
                        run = self.merge(channel, on_line(LINE_A, whole), late)
                        self.assertEqual(run.ids(), list(range(1, 6001)))

    def test_lossy_captures_on_different_clocks_fill_each_other(self):
        for kind in CHANNELS:
            channel = kind()
            whole = session_of(channel, range(1, 5001))
            a = on_line(LINE_A, [one for at, one in enumerate(whole) if at % 50 != 7])
            b = on_line(LINE_B, [one for at, one in enumerate(whole) if at % 50 != 9], 3 * SECOND)
            self.assertEqual(self.merge(channel, a, b).ids(), list(range(1, 5001)))

    def test_a_whole_capture_that_is_an_hour_late_still_gives_what_another_lacks(self):
        for kind in CHANNELS:
            whole = session_of(kind(), range(1, 101))
            lossy = on_line(LINE_A, whole[:50] + whole[55:])
            run = self.merge(kind(), lossy, on_line(LINE_B, whole, 3600 * SECOND), status=3)
            self.assertEqual(run.ids(), list(range(1, 101)))
            self.assertIn("add ,clock_offset=", run.err)

    def test_lines_that_disagree_are_a_loss_that_blames_neither(self):
        for kind in CHANNELS:
            channel = kind()
            sound = session_of(channel, range(1, 101), step=2 * SECOND)
            altered = list(sound)
            for at in 50, 51:
                sent = sound[at][0]
                sequence = len(channel.opening(OPEN)) + at
                altered[at] = sent, channel.packet(sequence, [channel.trade(sent, at, 1)], sent)
            a, b = on_line(LINE_A, sound), on_line(LINE_B, altered, 90_000)
            run = self.merge(channel, a + b, status=3)
            self.assertIn("in 2 packets the lines disagree", run.err)
            self.assertEqual(run.ids(), list(range(1, 101)))

    def test_a_late_join_is_told_and_is_no_loss(self):
        for kind in CHANNELS:
            channel = kind()
            run = self.merge(channel, on_line(LINE_A, session_of(channel, range(1, 21))[10:]))
            first = len(channel.opening(OPEN)) + 10
            self.assertIn(f"it joins 239.1.1.1:11001 at message {first},", run.err)
            self.assertEqual(run.stats["streams"][0]["late_join"], first)

    def test_a_later_session_whose_start_is_missing_is_a_gap_from_1(self):
        for kind in CHANNELS:
            # The second day is first heard below, and then above, the first day's last number.
            for heard_from in 3, 30:
                with self.subTest(kind=kind, heard_from=heard_from):
                    first = session_of(kind(), range(1, 11))
                    second = session_of(kind(session=2), range(101, 141), OPEN + DAY)[heard_from:]
                    run = self.merge(kind(), on_line(LINE_A, first + second), status=3)
                    missing = len(kind().opening(OPEN)) + heard_from - 1
                    self.assertEqual(run.stats["streams"][0]["gaps"], [[1, missing]])
                    self.assertEqual(len(run.ids()), 51 - heard_from)

    def test_a_sessions_name_may_come_again_after_its_end(self):
        channel = Itch()
        days = []
        for day, ids in enumerate([range(1, 61), [*range(1, 53), *range(101, 121)]]):
            packets = session_of(channel, ids, OPEN + day * DAY)
            days += [*packets, (packets[-1][0] + 1, channel.close(len(packets) + 1, 0))]
        for lines in on_line(LINE_A, days), on_line(LINE_A, days) + on_line(LINE_B, days, 90_000):
            run = self.merge(channel, lines)
            self.assertEqual(run.ids(), [*range(1, 61), *range(1, 53), *range(101, 121)])

    def two_channels(self, kind, seconds, *, closes=False):
        """The second channel stops after so many seconds of the first one's 300."""
        dying = kind(channel=2)
        packets = session_of(dying, range(1001, 1001 + seconds), step=SECOND)
        if closes:
            sent = packets[-1][0] + 1
            packets.append((sent, dying.close(len(dying.opening(OPEN)) + seconds + 1, sent)))
        lasting = on_line(LINE_A, session_of(kind(), range(1, 301), step=SECOND))
        return lasting + on_line(OTHER, packets)

    def test_a_channel_that_dies_is_a_loss(self):
        for kind in CHANNELS:
            run = self.merge(kind(), self.two_channels(kind, 100), status=3)
            self.assertRegex(
                run.err, "239.1.1.2:11002 stops after message 10. with no close, 200 s"
            )
            self.assertEqual(len(run.ids()), 400)

    def test_a_channel_that_closes_or_stops_with_the_others_is_none(self):
        for kind in CHANNELS:
            self.merge(kind(), self.two_channels(kind, 100, closes=True))
            self.merge(kind(), self.two_channels(kind, 250))

    def test_a_channel_that_dies_at_the_end_of_a_rotated_file_is_a_loss(self):
        datagrams = self.two_channels(Itch, 100)
        cut = OPEN + 110 * SECOND
        files = [one for one in datagrams if one[0] < cut], [d for d in datagrams if d[0] >= cut]
        self.assertIn("stops after message 101", self.merge(Itch(), *files, status=3).err)

    def test_files_that_overlap_around_resets_give_what_the_whole_capture_does(self):
        for seed in range(40):
            chance = random.Random(seed)
            packets, start, ids = [], OPEN, 1
            for count in chance.choices([5, 40, 300], k=3):
                packets += session_of(Pillar(), range(ids, ids + count), start)
                start, ids = packets[-1][0] + chance.choice([1, 20_000]) * MILLISECOND, ids + count
            whole = sorted(on_line(LINE_A, packets) + on_line(LINE_B, packets, 30_000))
            cuts = [0, *sorted(chance.sample(range(1, len(whole)), 12)), len(whole)]
            files = [whole[max(0, a - chance.randrange(20)) : b] for a, b in pairwise(cuts)]
            chance.shuffle(files)
            with self.subTest(seed=seed):
                rows = self.merge(Pillar(), *files).rows()
                self.assertEqual(len(rows), ids - 1)
                self.assertTrue(rows == self.merge(Pillar(), whole).rows())

    def test_a_file_of_another_tap_that_overlaps_after_a_reset_keeps_its_symbols(self):
        step = 100 * MILLISECOND
        packets = session_of(Pillar(), range(1, 3001), step=step)
        packets += session_of(Pillar(), range(3001, 9001), packets[-1][0] + 2 * SECOND, step)
        first, second = on_line(LINE_A, packets[:2990]), on_line(LINE_A, packets[2988:4000], 21_000)
        rows = self.merge(Pillar(), first, second, on_line(LINE_A, packets[3998:], 22_000)).rows()
        self.assertEqual((len(rows), {row["symbol"] for row in rows}), (9000, {"S1"}))

    def test_a_capture_on_a_slow_clock_is_still_ordered_under_the_streaming_rules(self):
        a = on_line(LINE_A, session_of(Itch(), range(1, 51)), -3 * SECOND)
        b = on_line(
            OTHER, session_of(Itch(channel=2), range(101, 151), OPEN - 10), 500 - 3 * SECOND
        )
        write_capture(self.folder / "slow.pcap", a + b)
        run = self.finish("merge", "slow.pcap,venue=XPSX", "--max-hold", "1s", "--max-ahead", "1s")
        self.assertEqual(run.ids(), [one + side for one in range(1, 51) for side in (100, 0)])
        self.assertEqual({row["flags"] for row in run.rows()}, {""})
        self.assertIn("steadily 3.000 s ahead", run.err)


class Sockets(LiveTest):
    def listen(self, channel, options="", *flags):
        date = ",date=2020-01-30" if isinstance(channel, Itch) else ""
        run = self.start("merge", f"{ANY_PORT},{channel.options}{date}{options}", *flags)
        return run, run.ports()

    def test_a_sound_line_wins_whichever_leads(self):
        for kind in CHANNELS:
            for lag in -500_000, 500_000:
                with self.subTest(kind=kind, lag=lag):
                    channel = kind()
                    run, (a, b) = self.listen(channel, ",line_b=127.0.0.1:0", "--gap-wait", "5s")
                    faulty = on_line(a, spoiled(channel, 100), lag)
                    sound = on_line(b, session_of(channel, range(1, 101)))
                    for _, port, payload in sorted(faulty + sound):
                        self.send(port, payload)
                        time.sleep(0.0002)
                    self.assertEqual(run.drain().ids(), list(range(1, 101)))
                    self.assertEqual({row["flags"] for row in run.rows()}, {""})

    def test_a_false_heartbeat_costs_nothing_though_the_sound_line_is_quiet(self):
        for kind in CHANNELS:
            channel = kind()
            run, (a, b) = self.listen(channel, ",line_b=127.0.0.1:0")
            payloads = [payload for _, payload in session_of(channel, range(1, 11))]
            for port in a, b:
                self.send(port, *payloads[:6])
            self.send(a, heartbeat(channel, 5, leap=3)[1])
            time.sleep(0.1)
            self.send(b, *payloads[6:])
            self.assertEqual(run.drain().ids(), list(range(1, 11)))

    def test_a_late_join_is_told_at_once_and_recorded(self):
        for kind in CHANNELS:
            channel = kind()
            name = f"{kind.__name__}.tape"
            run, (port,) = self.listen(channel, "", "-o", name)
            self.send(port, *(payload for _, payload in session_of(channel, range(1, 21))[10:]))
            first = len(channel.opening(OPEN)) + 10
            run.says(f"{port} is joined late, at message {first}")
            run.drain()
            statuses = statuses_in((self.folder / name).read_bytes())
            self.assertIn(("late join", f"127.0.0.1:{port}", "", first, 0), statuses)

    def test_a_dead_line_is_told_while_its_twin_goes_on(self):
        for kind in CHANNELS:
            channel = kind()
            run, (a, b) = self.listen(channel, ",line_b=127.0.0.1:0,silence=300ms")
            self.send(a, *(payload for _, payload in session_of(channel, [1])))
            beat = heartbeat(channel, 1)[1]

            def is_told(run=run, a=a, b=b, beat=beat):
                self.send(a, beat)
                return f"the line 127.0.0.1:{b} is silent" in run.err

            eventually(is_told)
            self.send(b, beat)
            run.says(f"the line 127.0.0.1:{b} is back")
            self.assertEqual(run.drain().ids(), [1])

    def test_a_gap_gets_advice_that_can_be_followed(self):
        for kind in CHANNELS:
            channel = kind()
            run, ports = self.listen(channel, ",line_b=127.0.0.1:0")
            payloads = [payload for _, payload in session_of(channel, range(1, 5))]
            for port in ports:
                self.send(port, *payloads[:2], *payloads[3:])
            told = run.drain(3).err
            self.assertNotIn("Add line_b=", told)
            self.assertIn("add recover=", told)

    def test_two_days_may_have_one_session_name(self):
        channel = Itch()
        run, (port,) = self.listen(channel)
        for ids in range(1, 61), [*range(1, 53), *range(101, 121)]:
            packets = session_of(channel, ids)
            self.send(
                port, *(payload for _, payload in packets), channel.close(len(packets) + 1, 0)
            )
            time.sleep(0.2)
        self.assertEqual(run.drain().ids(), [*range(1, 61), *range(1, 53), *range(101, 121)])

    def two_feeds(self, kind):
        zone = ",tz=UTC" if kind is Itch else ""
        feed = f"{ANY_PORT},{kind.options}{zone}"
        run = self.start("merge", feed, feed, "--max-hold", "20s")
        return run, list(zip(run.ports(), (kind(), kind(channel=2)), strict=True))

    def send_trade(self, port, channel, number, ahead):
        # The ITCH channel counts from New York's midnight, and this input from that of UTC.
        now = time.time_ns() + ahead + (5 * 3600 * SECOND if isinstance(channel, Itch) else 0)
        opening = channel.opening(now)
        messages = [*(opening if number == 1 else []), channel.trade(now, number)]
        self.send(port, channel.packet(1 if number == 1 else len(opening) + number, messages, now))

    def test_feeds_that_are_steadily_ahead_of_the_hosts_clock_are_still_ordered(self):
        for kind in CHANNELS:
            run, (first, second) = self.two_feeds(kind)
            for number in range(1, 51):
                self.send_trade(*first, number, 3 * SECOND)
                self.send_trade(*second, number, 3 * SECOND - 500_000)
            run.says(r"is [23]\.\d+ s ahead of this host's clock")
            rows = run.drain().rows()
            times = [int(row["ts_event"]) for row in rows]
            self.assertEqual((len(times), times), (100, sorted(times)))
            self.assertEqual({row["flags"] for row in rows}, {""})

    def test_one_first_trade_from_the_future_makes_no_other_late(self):
        run, (first, second) = self.two_feeds(CHANNELS[2])
        for number in range(1, 11):
            self.send_trade(*first, number, 3600 * SECOND if number == 1 else 0)
            self.send_trade(*second, number, 0)
        flags = [row["flags"] for row in run.drain().rows()]
        self.assertEqual(sorted(flags), [""] * 19 + ["bad_time"])
