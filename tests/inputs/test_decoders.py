"""A stream is decoded only as what it is, whether it is captured or live."""

import itertools
import struct

from options_wire import (
    BREAK,
    LISTING,
    LONG_ASK,
    LOOK_ALIKES,
    QUOTE,
    START,
    STRATEGY,
    TradeFeed,
    itch_messages,
    option_trade,
)
from wire import CHANNELS, LINE_A, OPEN, Iex, Itch, Pillar, on_line, session_of, write_capture

from rig import ANY_PORT, LiveTest

OTHER = ("239.9.9.9", 19009)
UNKNOWN = {Itch: b"\0\0" + bytes(47), Pillar: Pillar.message(999, bytes(20)), Iex: b"z" * 30}


def one_by_one(channel, messages, first=1):
    """(time, payload) of a packet for each message."""
    return [
        (OPEN + index, channel.packet(first + index, [message], OPEN + index))
        for index, message in enumerate(messages)
    ]


class DecoderTest(LiveTest):
    def merge(self, datagrams, options="", *flags, status=0):
        write_capture(self.folder / "in.pcap", datagrams)
        return self.finish("merge", f"in.pcap,{options}".rstrip(","), *flags, status=status)

    def listen(self, *options):
        inputs = [f"{ANY_PORT},date=2020-01-30,{one}".rstrip(",") for one in options]
        return self.start("merge", *inputs, "--max-ahead", "off")


class Captured(DecoderTest):
    def test_a_look_alike_is_refused_by_name_wherever_it_is_joined(self):
        for name, (transport, feeds, messages) in LOOK_ALIKES.items():
            packets = one_by_one(transport(2), messages)
            for start, feed in itertools.product(range(len(packets)), [None, *feeds]):
                with self.subTest(name=name, start=start, feed=feed):
                    options = f"feed={feed}" if feed else ""
                    run = self.merge(on_line(OTHER, packets[start:]), options, status=3)
                    self.assertEqual(run.rows(), [])
                    self.assertIn(name, run.err)

    def test_an_odd_stream_costs_the_others_nothing(self):
        odd = [(transport, messages) for transport, _, messages in LOOK_ALIKES.values()]
        odd += [(transport, [message] * 3) for transport, message in UNKNOWN.items()]
        sound = on_line(LINE_A, session_of(Itch(), [1, 2, 3]))
        for (transport, messages), flags in itertools.product(odd, [[], ["--max-hold", "1ms"]]):
            with self.subTest(last=messages[-1], flags=flags):
                datagrams = sound + on_line(OTHER, one_by_one(transport(2), messages))
                run = self.merge(datagrams, "", *flags, status=3)
                self.assertEqual(run.ids(), [1, 2, 3])
                self.assertIn("239.9.9.9:19009: it ", run.err)

    def test_a_stream_of_which_nothing_is_understood_is_a_loss(self):
        for kind, is_named in itertools.product(CHANNELS, [False, True]):
            with self.subTest(kind=kind, is_named=is_named):
                datagrams = on_line(LINE_A, one_by_one(kind(), [UNKNOWN[kind]] * 3))
                run = self.merge(datagrams, kind.options if is_named else "", status=3)
                self.assertIn("no trades were taken from its 3 messages", run.err)

    def test_an_unknown_message_is_not_taken_for_a_trade_that_has_grown(self):
        messages = [b"P" + bytes(range(60))] * 1500
        run = self.merge(on_line(LINE_A, one_by_one(Itch(), messages)), Itch.options, status=3)
        self.assertEqual(run.rows(), [])
        self.assertIn("1500 messages", run.err)

    def test_a_new_type_of_message_in_a_known_feed_is_skipped(self):
        for kind in CHANNELS:
            with self.subTest(kind=kind):
                channel = kind()
                messages = [*channel.opening(OPEN), UNKNOWN[kind], channel.trade(OPEN, 1)]
                run = self.merge(on_line(LINE_A, one_by_one(channel, messages)), kind.options)
                self.assertEqual(run.ids(), [1])

    def test_a_feed_with_no_trades_is_an_empty_tape(self):
        for kind, message in [
            (Itch, Itch.message(b"I", OPEN, bytes(39))),
            (Itch, QUOTE),
            (Pillar, Pillar.message(105, bytes(69))),
            (Pillar, Pillar.message(140, bytes(30))),
            (Iex, b"Q" + bytes(41)),
        ]:
            with self.subTest(message=message):
                run = self.merge(on_line(LINE_A, one_by_one(kind(), [message] * 2, first=50)))
                self.assertEqual(run.rows(), [])

    def test_a_readable_feed_gives_its_trades_wherever_it_is_joined(self):
        options = [START, LISTING, LONG_ASK, QUOTE, option_trade(2, b"f"), option_trade(3)]
        options += [BREAK, option_trade(4, b"g"), option_trade(5)]
        for messages, kinds in [(options, b"RX"), (itch_messages(), b"EP")]:
            packets = one_by_one(Itch(), messages)
            for start in range(len(packets)):
                with self.subTest(kinds=kinds, start=start):
                    run = self.merge(on_line(LINE_A, packets[start:]))
                    expected = [n + 1 for n, one in enumerate(messages) if one[0] in kinds]
                    numbers = [int(row["seq"]) for row in run.rows()]
                    self.assertEqual(numbers, [n for n in expected if n > start])

    def test_only_feed_decides_where_the_bytes_cannot(self):
        for count, flags in itertools.product([2, 1500], [[], ["--max-hold", "1s"]]):
            with self.subTest(count=count, flags=flags):
                ids = list(range(1, count + 1))
                trades = [option_trade(one, b"f") for one in ids]
                datagrams = on_line(LINE_A, one_by_one(Itch(), trades, first=50))
                run = self.merge(datagrams, "", *flags, status=3)
                self.assertEqual(run.rows(), [])
                self.assertRegex(run.err, "could be .* or .*Spread.*,feed=phlx-trade")
                self.assertEqual(self.merge(datagrams, TradeFeed.options, *flags).ids(), ids)

    def test_a_gap_among_trades_that_were_held_back_flags_the_right_one(self):
        trades = [option_trade(one, b"f") for one in (1, 2, 3)] + [option_trade(4)]
        packets = one_by_one(Itch(), trades, first=50)
        run = self.merge(on_line(LINE_A, packets[:1] + packets[2:]), status=3)
        self.assertEqual(run.ids(), [1, 3, 4])
        self.assertEqual(["gap" in row["flags"] for row in run.rows()], [False, True, False])

    def test_a_strategy_in_a_stream_that_passed_for_the_trade_feed_is_a_loss(self):
        datagrams = on_line(LINE_A, one_by_one(Itch(), [option_trade(1), STRATEGY]))
        self.assertIn("Spread Trade Feed", self.merge(datagrams, status=3).err)

    def test_the_venue_of_a_shared_layout_is_assumed_aloud(self):
        datagrams = on_line(LINE_A, session_of(TradeFeed(), [1]))
        run = self.merge(datagrams)
        self.assertEqual(run.rows()[0]["venue"], "XPHL")
        self.assertIn("taken to be XPHL", run.err)
        run = self.merge(datagrams, "venue=XISX")
        self.assertEqual(run.rows()[0]["venue"], "XISX")
        self.assertNotIn("XPHL", run.err)


class Live(DecoderTest):
    def test_an_unreadable_feed_is_told_at_once_and_stays_down(self):
        cases = [(name, kind, feeds[0], all_) for name, (kind, feeds, all_) in LOOK_ALIKES.items()]
        for kind, message in UNKNOWN.items():
            feed = kind.options.split(",")[0].removeprefix("feed=")
            cases.append(("not of", kind, feed, [message] * 2))
        for name, transport, feed, messages in cases:
            with self.subTest(name=name, feed=feed):
                run = self.listen(Itch.options, f"feed={feed}")
                sound, odd = run.ports()
                packets = [payload for _, payload in one_by_one(transport(2), messages)]
                self.send(odd, *packets)
                run.says(f":{odd} is down: it cannot be decoded")
                self.send(odd, transport(2).packet(len(packets) + 1, messages[-1:], OPEN))
                self.send(sound, *[payload for _, payload in session_of(Itch(), [1, 2])])
                self.assertEqual(run.drain(3).ids(), [1, 2])
                self.assertIn(name, run.err)
                self.assertEqual(run.err.count(f":{odd} is up"), 1)

    def test_a_feed_that_is_understood_after_all_comes_up(self):
        for kind in CHANNELS:
            with self.subTest(kind=kind):
                channel = kind()
                run = self.listen(kind.options)
                (port,) = run.ports()
                self.send(port, channel.packet(50, [UNKNOWN[kind]], OPEN))
                run.says("is down")
                self.send(port, channel.packet(51, [channel.trade(OPEN, 1)], OPEN))
                run.says(r"is down.*\n.*is up")
                self.assertEqual(run.drain().ids(), [1])

    def test_trades_that_were_held_back_come_in_order(self):
        for last, feed in [(b"I", ""), (b"f", TradeFeed.options)]:
            with self.subTest(last=last):
                run = self.listen(feed)
                packets = one_by_one(Itch(), [option_trade(1, b"f"), option_trade(2, last)], 50)
                self.send(*run.ports(), *[payload for _, payload in packets])
                self.assertEqual(run.drain().ids(), [1, 2])


class Venues(DecoderTest):
    def both_ways(self, packets, options=""):
        """The venues of the trades, which must be the same captured and live."""
        captured = self.merge(on_line(LINE_A, packets), options)
        live = self.listen(options)
        self.send(*live.ports(), *[payload for _, payload in packets])
        venues = [row["venue"] for row in captured.rows()]
        self.assertEqual([row["venue"] for row in live.drain().rows()], venues)
        return venues

    def test_bqt_takes_each_trades_own_market(self):
        channel = Pillar()
        trades = [
            Pillar.message(220, channel.trade(OPEN, market)[4:] + struct.pack("<H", market))
            for market in (1, 3, 255)
        ]
        packets = one_by_one(channel, [channel.mapping(), *trades], first=2)
        self.assertEqual(self.both_ways(packets), ["XNYS", "ARCX", "FINY"])

    def test_a_late_start_takes_its_venue_from_the_symbol_file(self):
        (self.folder / "map.txt").write_text("IBM|IBM|1|P|N|A|100|4|1|C|\n")
        packets = one_by_one(Pillar(), [Pillar().trade(OPEN, 1)], first=50)
        self.assertEqual(self.both_ways(packets, "symbol_map=map.txt"), ["ARCX"])

    def test_a_live_run_asks_at_its_start_for_a_venue_that_the_symbol_file_lacks(self):
        for market, options, asks in [("", "", True), ("", ",venue=XNYS", False), ("P", "", False)]:
            with self.subTest(market=market, options=options):
                (self.folder / "map.txt").write_text(f"IBM|IBM|1|{market}|N|A|100|4|1|C|\n")
                (self.folder / "job.toml").write_text(
                    '[operator.nyse]\nkind = "source"\n'
                    f'from = "{ANY_PORT},symbol_map=map.txt{options}"\n'
                    '[operator.out]\nkind = "sink"\ninputs = ["nyse"]\nto = "-"\n'
                )
                job = self.start("run", "job.toml")
                for run in (self.listen(f"symbol_map=map.txt{options}"), job):
                    run.says("listening")
                    self.assertEqual(run.err.count("Add ,venue=XNYS"), int(asks))
                    run.drain()
