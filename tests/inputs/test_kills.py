"""A handler of NYSE, PSX and IEX that is killed at random moments. TAPELINE_KILLS=50 tries more."""

import csv
import os
import random
import struct
import time
from bisect import bisect_right
from collections import Counter, defaultdict

from handlers import free_port, kill
from quotes import QuoteTest, sides
from wire import Iex, write_capture

from rig import eventually, statuses_in

KILLS = int(os.environ.get("TAPELINE_KILLS", "6"))
IEX = "239.3.1.1", 10378
MARKET = "nyse.pcap", "psx.pcap,venue=XPSX", "iex.pcap"
SECONDS_FOR_A_RUN = 0.6
IDENTITY = "ts_event", "venue", "symbol", "price", "size", "side", "kind", "trade_id", "seq"


def trades_of(rows):
    return Counter(tuple(row[column] for column in IDENTITY) for row in rows)


class Kills(QuoteTest):
    def setUp(self):
        super().setUp()
        self.chance = random.Random(KILLS)
        self.streams = self.generate(
            f"--events={4000 * KILLS}", "--venues=nyse,psx", "--formats=captures,tables"
        )
        with (self.folder / "truth.csv").open() as file:
            times = [int(row["ts_event"]) for row in csv.DictReader(file)]
        self.write_iex(times[0], times[-1], 500 * KILLS)
        self.streams.append({"file": "iex.pcap", "addresses": ["{}:{}".format(*IEX)]})
        for stream in self.streams:
            stream["line"] = f"127.0.0.1:{free_port()}"
        # The last run is left a fifth of the day.
        self.speed = (times[-1] - times[0]) / 1e9 / (1.25 * KILLS * SECONDS_FOR_A_RUN)
        self.write("login", "source_id=TAPE\n")
        self.tape = f"shm://{self.name}"

    def write_iex(self, first, last, count):
        channel = Iex()
        messages = [(first, channel.opening(first)[0])]
        for number in range(1, count):
            at = first + (last - first) * number // count
            quote = struct.pack("<cxq8sIqqI", b"Q", at, b"S%-7d" % (number % 7), number, 1, 2, 1)
            messages.append((at, quote if number % 3 else channel.trade(at, number)))
        packets = [
            (at, IEX, channel.packet(n, [one], at)) for n, (at, one) in enumerate(messages, 1)
        ]
        write_capture(self.folder / "iex.pcap", packets)

    def wire_up(self, recovers):
        """The handler's inputs, and the flags of the replay that feeds them."""
        feeds, flags, nyse, channel = [], [], f"127.0.0.1:{free_port()}", 0
        for stream in self.streams:
            origin, server = stream["addresses"][0], f"127.0.0.1:{free_port()}"
            options = {
                "nyse.pcap": "feed=pillar,venue=XNYS",
                "psx.pcap": "feed=itch,venue=XPSX,date=2026-03-09",
                "iex.pcap": "feed=iex",
            }[stream["file"]]
            if recovers and stream["file"] == "nyse.pcap":
                channel += 1
                server = f"{nyse},retransmit={server}"
                options += f",product=11,channel={channel},login_file=login"
            options += f",recover={server}" if recovers else ""
            feeds.append(f"udp://{stream['line']},{options}")
            flags += ["--route", f"{origin}={stream['line']}"]
            flags += ["--recover", f"{origin}={server}"] if recovers else []
        return feeds, flags

    def run_the_day(self, *outputs, recovers):
        """Returns the last handler, which is still running."""
        feeds, flags = self.wire_up(recovers)
        own = "--resume", "--as=trades,quotes", "--max-ahead=off", "--gap-wait=2s"
        command = "merge", *feeds, *own, "-o", "day-{n}.tape", "-o", self.tape, *outputs
        handler = self.start(*command)
        handler.says("listening")
        captures = [name.split(",")[0] for name in MARKET]
        pace = f"--speed={self.speed:.6f}", "--name", f"{self.name}_venue"
        venue = self.start("replay", *captures, *flags, *pace)
        eventually(lambda: handler.err.count("is up") == len(feeds))
        for _ in range(KILLS):
            time.sleep(self.chance.uniform(0, 1.6 * SECONDS_FOR_A_RUN))
            kill(handler)
            handler = self.start(*command)
        handler.says("listening")
        self.assertIsNone(venue.process.poll(), "the day ended before the kills did")
        venue.end()
        return handler

    def assert_quotes_are_true(self, rows):
        truth = defaultdict(list)
        for row in self.merge(*MARKET, "--as=quotes"):
            truth[row["venue"], row["symbol"]].append((int(row["seq"]), sides(row)))
        latest = {}
        for row in rows:
            key = row["venue"], row["symbol"]
            latest[key] = sides(row), "stale" in row["flags"]
            if "stale" not in row["flags"]:
                place = bisect_right(truth[key], int(row["seq"]), key=lambda quote: quote[0])
                self.assertEqual(sides(row), truth[key][place - 1][1], row)
        self.assertEqual(latest, {key: (quotes[-1][1], False) for key, quotes in truth.items()})

    def assert_each_trade_comes_once(self, *outputs):
        followers = [
            self.start(
                "merge", f"{self.tape},follow=true", "--as", kind, "--name", f"{self.name}_{kind}"
            )
            for kind in ("trades", "quotes")
        ]
        for follower in followers:
            follower.says("listening")
        handler = self.run_the_day(*outputs, recovers=True)
        truth = trades_of(self.merge(*MARKET))
        eventually(lambda: len(followers[0].rows()) >= truth.total())
        handler.drain()
        self.assertEqual(trades_of(self.merge("day-*.tape", "--keep-duplicates")), truth)
        self.assertGreater(len(self.merge("day-*.tape", "--where=replayed")), KILLS)
        self.assertEqual(trades_of(followers[0].drain().rows()), truth)
        rows = followers[1].drain().rows()
        # A reader that follows holds its quotes stale from the end of one run until the next.
        while "stale" in rows[-1]["flags"]:
            rows.pop()
        self.assert_quotes_are_true(rows)
        return truth

    def test_with_replays_each_trade_is_recorded_and_delivered_once(self):
        self.assert_each_trade_comes_once()

    def test_with_a_raw_recording_too(self):
        truth = self.assert_each_trade_comes_once("-o", "raw-{n}.pcap")
        psx = next(stream["line"] for stream in self.streams if stream["file"] == "psx.pcap")
        raw = self.merge(f"raw-*.pcap,stream={psx},venue=XPSX,date=2026-03-09", "--allow-loss")
        self.assertEqual(trades_of(raw), Counter(trade for trade in truth if "XPSX" in trade))

    def test_with_no_recovery_exactly_the_missed_ranges_are_reported(self):
        self.run_the_day(recovers=False).drain(3)
        for stream in self.streams:
            gaps = [
                range(first, last + 1)
                for path in self.folder.glob("day-*.tape")
                for kind, feed, _, first, last in statuses_in(path.read_bytes())
                if (kind, feed) == ("gap", stream["line"])
            ]
            self.assertTrue(gaps)
            stream["gaps"] = gaps
        expected = Counter(
            (row["trade_id"], row["seq"], row["venue"] or "XPSX")
            for stream in self.streams
            for row in self.merge(f"{stream['file']},stream={stream['addresses'][0]}")
            if not any(int(row["seq"]) in gap for gap in stream["gaps"])
        )
        recorded = self.merge("day-*.tape", "--keep-duplicates", status=3)
        self.assertEqual(Counter((r["trade_id"], r["seq"], r["venue"]) for r in recorded), expected)
