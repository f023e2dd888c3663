"""A cut of a capture decodes to that part of the whole. TAPELINE_SEED picks other random cuts."""

import os
import shutil
import struct
import subprocess
import unittest
from pathlib import Path
from random import Random

from options_wire import LOOK_ALIKES
from quotes import Orders, QuoteTest, two_sided
from random_streams import FEEDS, random_stream
from wire import (
    CHANNELS,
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

from rig import ANY_PORT, eventually

SEED = int(os.environ.get("TAPELINE_SEED", "1"))
FLAGS = ["late", "bad_time", "gap", "no_price", "no_symbol", "time_inferred"]
DATA = Path(os.environ.get("TAPELINE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))


def missing(run):
    """(address, number) of each message that is reported missing."""
    return {
        (stream["address"], number)
        for stream in run.stats["streams"]
        for first, last in stream["gaps"]
        for number in range(first, last + 1)
    }


def without_seq(rows):
    return [row | {"seq": ""} for row in rows]


def as_seen_alone(rows, of_cut):
    """The rows of a part, whose cancels of earlier trades may be as bare as in the cut."""
    bare = {(row["symbol"], row["trade_id"]) for row in of_cut if "no_price" in row["flags"]}
    seen, alone = set(), []
    for row in rows:
        trade = row["symbol"], row["trade_id"]
        if row["kind"] in ("trade", "cross"):
            seen.add(trade)
        if row["kind"] == "cancel" and trade in bare - seen:
            flags = {"no_price", *filter(None, row["flags"].split("|"))}
            words = "|".join(sorted(flags, key=FLAGS.index))
            alone.append(row | {"price": "", "size": "", "flags": words})
        else:
            alone.append(row)
    return alone


def between(start, end):
    return "--from", str(start), "--to", str(end)


class CutTest(QuoteTest):
    def decode(self, *arguments):
        return self.finish("merge", *arguments, "--allow-loss")

    def cut(self, source, *flags, status=0):
        """Returns the cut as an input, with the options of its source."""
        self.said = self.finish("cut", source, *flags, "-o", "cut.pcap", status=status).err
        return ",".join(["cut.pcap", *source.split(",")[1:]])

    def random_part(self, random, rows):
        """Flags that select at least one of the rows. A bound is often just a row's own time."""
        row = random.choice(rows)
        time = int(row["ts_event"])
        times = [int(one["ts_event"]) for one in random.choices(rows, k=3)]
        start = max((one for one in times if one <= time), default=time)
        end = min((one for one in times if one > time), default=time + 1)
        symbols = {one["symbol"] for one in [row, *random.choices(rows, k=random.randrange(3))]}
        flags = [
            ("--from", str(start - random.choice((0, 0, 3_000_000)))),
            ("--to", str(end)),
            ("--symbols", ",".join(sorted(symbols))),
        ]
        chosen = random.choice(((0, 1), (0, 1), (0, 1, 2), (0, 1, 2), (0,), (1,), (2,)))
        return [word for index in chosen for word in flags[index]]

    def check_trades(self, random, source, count):
        whole = self.decode(source)
        rows = whole.rows()
        for _ in range(count):
            part = self.random_part(random, rows)
            renumber = ["--renumber"] * (random.random() < 0.3)
            with self.subTest(seed=SEED, cut=[source, *part, *renumber]):
                cut = self.start("merge", self.cut(source, *part, *renumber, "--allow-loss"))
                cut.process.wait()
                cut.end(3 if missing(cut) else 0)
                expected = as_seen_alone(self.decode(source, *part).rows(), cut.rows())
                if renumber or "seq is higher" in self.said:
                    self.assert_same(without_seq(cut.rows()), without_seq(expected))
                    self.assertLessEqual(cut.stats["missing"], whole.stats["missing"])
                else:
                    self.assert_same(cut.rows(), expected)
                    self.assertLessEqual(missing(cut), missing(whole))

    def check_books(self, random, source, count, kinds=("quotes", "levels")):
        rows = self.merge(source, "--as", kinds[0])
        for _ in range(count):
            part = self.random_part(random, rows)
            cut = self.cut(source, *part)
            for kind in kinds:
                with self.subTest(seed=SEED, cut=[source, *part], kind=kind):
                    flags = "--as", kind, *part
                    self.assert_same(self.merge(cut, *flags), self.merge(source, *flags))

    def rotate(self, name, random):
        """Splits a pcap file into three, and returns their pattern."""
        whole = (self.folder / name).read_bytes()
        starts = [24]
        while starts[-1] < len(whole):
            starts.append(starts[-1] + 16 + struct.unpack_from("<I", whole, starts[-1] + 8)[0])
        edges = [24, *sorted(random.sample(starts[len(starts) // 4 : -1], 2)), len(whole)]
        for index in range(3):
            piece = whole[:24] + whole[edges[index] : edges[index + 1]]
            (self.folder / f"{name}.{index}").write_bytes(piece)
        return f"{name}.?"


class AnyCut(CutTest):
    def setUp(self):
        super().setUp()
        self.random = Random(f"{SEED} {self.id()}")

    def test_of_a_whole_market_has_its_trades_and_books(self):
        self.generate("--events", "6k", "--seed", str(SEED), "--loss", "5%", "--recoverable")
        for source in ("nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap"):
            self.check_trades(self.random, source, 5)
        for source in ("nyse.pcap", "psx.pcap,venue=XPSX"):
            self.check_books(self.random, source, 3)
        self.check_books(self.random, "phlx.pcap", 3, kinds=["quotes"])

    def test_of_a_lossy_market_in_rotated_files_has_its_trades(self):
        streams = self.generate("--events", "6k", "--seed", str(SEED), "--loss", "15%")
        self.assertTrue(any(stream["lost"] for stream in streams))
        for name, options in (
            ("nyse.pcap", ""),
            ("nyse.pcap", ",symbol_map=nyse_symbols.txt"),
            ("psx.pcap", ",venue=XPSX"),
            ("phlx.pcap", ""),
        ):
            self.check_trades(self.random, self.rotate(name, self.random) + options, 6)

    def test_of_a_late_start_has_its_trades(self):
        self.generate("--events", "6k", "--seed", str(SEED))
        for name in ("nyse.pcap", "psx.pcap", "phlx.pcap"):
            self.finish("merge", name, "--from", "09:30:00.01", "-o", f"late-{name}")
            self.check_trades(self.random, f"late-{name}", 4)
        self.check_trades(self.random, "late-nyse.pcap,symbol_map=nyse_symbols.txt", 4)

    def test_of_a_rough_stream_has_its_trades(self):
        for feed in [*FEEDS] * 2:
            packets = random_stream(self.random, feed, is_rough=True)
            write_capture(self.folder / f"{feed}.pcap", on_line(LINE_A, packets))
            self.check_trades(self.random, f"{feed}.pcap", 5)

    def test_of_a_smooth_stream_has_its_books(self):
        for feed in FEEDS:
            packets = random_stream(self.random, feed, is_rough=False)
            write_capture(self.folder / f"{feed}.pcap", on_line(LINE_A, packets))
            self.check_books(self.random, f"{feed}.pcap", 4, kinds=["quotes"])

    def test_of_a_cut_has_its_trades(self):
        self.generate("--events", "6k", "--seed", str(SEED), "--loss", "15%")
        for name in ("nyse.pcap", "psx.pcap", "phlx.pcap"):
            self.finish("cut", name, "--from", "09:30:00.1", "-o", f"of-{name}", "--allow-loss")
            self.check_trades(self.random, f"of-{name}", 3)

    @unittest.skipUnless(DATA.is_dir(), f"no real captures at {DATA}; set TAPELINE_TEST_DATA")
    def test_of_a_real_capture_has_its_trades(self):
        expected = sorted([*DATA.glob("iex/*.expected.csv"), *DATA.glob("*/*/*.pcap.expected.csv")])
        sources = [str(path).removesuffix(".expected.csv") for path in expected]
        with_trades = [source for source in sources if self.decode(source).rows()]
        self.assertGreater(len(with_trades), 8)
        for source in with_trades:
            self.check_trades(self.random, source, 4 if "/iex/" in source else 1)


class Gaps(CutTest):
    def lossy(self, channel, lost):
        """Trade N comes N x 100 ms after the open."""
        packets = session_of(channel, range(1, 10), step=SECOND // 10)
        kept = [packet for index, packet in enumerate(packets) if index != lost]
        write_capture(self.folder / "day.pcap", on_line(LINE_A, kept))
        return f"day.pcap,{channel.options}"

    def test_one_inside_or_at_an_edge_stays_and_one_outside_does_not(self):
        part = between(OPEN + 4 * SECOND // 10, OPEN + 6 * SECOND // 10 + 1)
        for kind in CHANNELS:
            for lost, status in ((2, 0), (4, 3), (5, 3), (6, 3), (8, 0)):
                for renumber in ([], ["--renumber"]):
                    with self.subTest(kind=kind, lost=lost, renumber=renumber):
                        cut = self.cut(self.lossy(kind(), lost), *part, *renumber, status=3)
                        run = self.finish("merge", cut, status=status)
                        self.assertEqual(run.ids(), [n for n in (4, 5, 6) if n != lost])
                        self.assertEqual(run.stats["missing"], status // 3)

    def test_one_that_only_a_heartbeat_shows_stays(self):
        channel = Itch()
        packets = [*session_of(channel, [1, 2]), (OPEN + SECOND, channel.packet(9, [], 0))]
        write_capture(self.folder / "day.pcap", on_line(LINE_A, packets))
        for start in (OPEN + 2_000_000, OPEN + SECOND // 2):
            cut = self.cut("day.pcap", "--from", str(start), status=3)
            self.assertEqual(self.finish("merge", cut, status=3).stats["missing"], 5)

    def test_a_long_one_keeps_the_one_trade_between_it_and_the_next_session(self):
        first, time = Itch(), OPEN + SECOND
        other = Itch.message(b"D", time, bytes(8), locate=2)
        packets = [
            *session_of(first, [1]),
            (time, first.packet(9000, [other], 0)),
            (time + 1, first.packet(9001, [first.trade(time, 2)], 0)),
            *session_of(Itch(session=2), [3], time + SECOND),
        ]
        write_capture(self.folder / "day.pcap", on_line(LINE_A, packets))
        cut = self.cut("day.pcap", "--symbols", "S1", status=3)
        self.assertEqual(self.finish("merge", cut, status=3).ids(), [1, 2, 3])

    def test_one_before_leaves_the_book_stale(self):
        orders = two_sided().add(3, "B", 100, 990).add(4, "B", 100, 991).wait(1)
        orders.add(5, "B", 100, 1001)
        for lost in ((), (5,), (1,)):
            source = self.capture("XPSX", orders, lost)
            cut = self.cut(source, "--from", str(OPEN + SECOND), "--allow-loss")
            [quote] = self.merge(cut, "--as", "quotes", "--from", str(OPEN + SECOND))
            self.assertEqual((quote["bid"], "stale" in quote["flags"]), ("10.01", bool(lost)))

    def test_a_stream_that_the_cut_leaves_early_has_not_died(self):
        early = session_of(Itch(1), range(1, 20))
        late = session_of(Itch(2), range(100, 200), step=SECOND)
        early.append((OPEN + SECOND, Itch(1).close(len(early) + 1, 0)))
        write_capture(self.folder / "day.pcap", on_line(LINE_A, early) + on_line(LINE_B, late))
        self.assertEqual(len(self.merge(self.cut("day.pcap", "--from", str(OPEN)))), 119)


class Contents(CutTest):
    def test_an_order_from_the_early_morning_prices_a_trade_in_the_evening(self):
        orders = two_sided(OPEN - 5 * 3600 * SECOND).wait(15 * 3600).add(3, "B", 100, 990)
        source = self.capture("XPSX", orders.wait(1).execute(1, 30))
        [trade] = self.merge(self.cut(source, "--from", str(orders.time)))
        self.assertEqual((trade["price"], trade["symbol"], trade["side"]), ("10", "IBM", "S"))

    def test_streams_that_share_an_address_are_kept_apart(self):
        for day in (1, 2):
            packets = session_of(Itch(session=day), [day, day + 10], OPEN + day * 86_400 * SECOND)
            write_capture(self.folder / f"day{day}.pcap", on_line(LINE_A, packets[1:]))
        run = self.finish("cut", "day?.pcap", "--symbols", "S1", "-o", "cut.pcap")
        self.assertIn("in the cut one goes to 239.1.1.1:11002", run.err)
        self.assert_same(self.merge("cut.pcap"), self.merge("day?.pcap"))

    def test_mappings_that_outnumber_a_new_sessions_messages_raise_its_numbers(self):
        mappings = [Pillar(index).mapping() for index in range(1, 9)]
        channel, later = Pillar(), OPEN + SECOND
        packets = [
            (OPEN, channel.packet(1, [channel.reset(OPEN), *mappings], OPEN)),
            (later, channel.packet(1, [channel.reset(later)], later)),
            (later + 9, channel.packet(2, [channel.trade(later + 9, 7)], later + 9)),
        ]
        write_capture(self.folder / "day.pcap", on_line(LINE_A, packets))
        run = self.finish("cut", "day.pcap", "--from", str(later + 9), "-o", "cut.pcap")
        self.assertIn("seq is higher", run.err)
        self.assert_same(without_seq(self.merge("cut.pcap")), without_seq(self.merge("day.pcap")))

    def test_cuts_of_one_capture_merge_to_each_of_their_trades_once(self):
        self.generate("--events", "4k", "--formats", "captures")
        for name in ("nyse.pcap", "psx.pcap"):
            for parts, union in (
                ((("--to", "09:30:00.2"), ("--from", "09:30:00.2")), ()),
                ((("--to", "09:30:00.3"), ("--from", "09:30:00.1")), ()),
                ((("--symbols", "IBM"), ("--symbols", "F,IBM")), ("--symbols", "F,IBM")),
                ((("--symbols", "IBM", "--renumber"), ("--symbols", "F")), ("--symbols", "F,IBM")),
            ):
                with self.subTest(name, parts=parts):
                    for index, part in enumerate(parts):
                        self.finish("cut", name, *part, "-o", f"cut{index}.pcap")
                    ours = without_seq(self.merge("cut?.pcap"))
                    whole = without_seq(self.merge(name, *union))
                    if parts[1][0] == "--from":
                        later = without_seq(self.merge(name, *parts[1]))
                        whole = whole[: -len(later)] + as_seen_alone(later, ours)
                    self.assert_same(*(sorted(map(str, rows)) for rows in (ours, whole)))

    def test_it_is_small(self):
        self.generate("--events", "20k", "--venues", "psx", "--formats", "captures")
        sizes = [(self.folder / "psx.pcap").stat().st_size]
        for flags in ([], ["--renumber"]):
            self.cut("psx.pcap", "--symbols", "F", *flags)
            sizes.append((self.folder / "cut.pcap").stat().st_size)
        self.assertLess(sizes[1], sizes[0] / 8)
        self.assertLess(sizes[2], sizes[1])

    def test_every_container_holds_the_same(self):
        source = self.capture("XPSX", two_sided().wait(1).execute(1, 30))
        part = "--from", "09:30:01"
        for name in ("cut.pcapng", "cut.pcap.zst", "cut.pcapng.gz"):
            self.finish("cut", source, *part, "-o", name)
            self.assert_same(self.merge(f"{name},venue=XPSX"), self.merge(source, *part))
        piped = self.finish("cut", source, *part, "-o", "-").stem / "out"
        self.assert_same(self.merge(f"{piped},venue=XPSX"), self.merge(source, *part))

    def test_a_handler_decodes_its_replay(self):
        streams = self.generate("--events", "4k", "--formats", "captures")
        part = "--from", "09:30:00.1", "--symbols", "IBM,F,BRK.B"
        for stream in (one for one in streams if one["file"] != "phlx.pcap"):
            line, options = stream["addresses"][0], f"feed={stream['feed']},venue=XXXX"
            source = f"{stream['file']},{options},stream={line}"
            expected = [row | {"ts_recv": ""} for row in self.merge(source, *part)]
            self.cut(source, *part)
            handler = self.start("merge", f"{ANY_PORT},{options},date=2026-03-09", "--max-hold=0")
            route = f"{line}=127.0.0.1:{handler.ports()[0]}"
            self.finish("replay", "cut.pcap", "--route", route, "--max-gap", "200us")
            eventually(lambda run=handler, rows=expected: len(run.rows()) >= len(rows))
            rows = [row | {"ts_recv": ""} for row in handler.drain().rows()]
            self.assert_same(sorted(rows, key=lambda row: int(row["ts_event"])), expected)

    @unittest.skipUnless(shutil.which("tshark"), "tshark is not installed")
    def test_tshark_finds_nothing_wrong(self):
        self.generate("--events", "2k", "--venues", "psx", "--formats", "captures")
        self.cut("psx.pcap", "--from", "09:30:00.1", "--symbols", "IBM")
        command = "tshark -r cut.pcap -d udp.port==31211,moldudp64 -o ip.check_checksum:TRUE -T"
        command += " fields -e moldudp64.sequence -e moldudp64.count -e _ws.expert.message"
        out = subprocess.run(command.split(), cwd=self.folder, capture_output=True, check=True)
        packets = [line.split("\t") for line in out.stdout.decode().splitlines()]
        self.assertGreater(len(packets), 10)
        self.assertEqual({complaint for _, _, complaint in packets}, {""})
        ends = [int(first) + int(count) for first, count, _ in packets]
        self.assertEqual([int(first) for first, _, _ in packets[1:]], ends[:-1])


class Refusals(CutTest):
    def test_each_says_what_to_do_and_writes_nothing(self):
        source = self.capture("XPSX", two_sided().execute(1, 30))
        other = self.capture("XBOS", Orders().directory(100).add(1, "B", 100, 1000))
        write_capture(self.folder / "dns.pcap", [(OPEN, LINE_A, b"no feed")])
        self.write("trades.csv", "time,symbol,price,size\n1,IBM,1,1\n")
        before = (self.folder / "XPSX.pcap").read_bytes()
        ibm = "--symbols", "IBM"
        for arguments, status, words in (
            ((source, "-o", "cut.pcap"), 2, "--from, --to or --symbols"),
            ((source, *ibm), 2, "-o cut.pcap"),
            ((source, *ibm, "-o", "cut.csv"), 2, "use merge"),
            ((source, *ibm, "-o", "XPSX.pcap"), 2, "replace its own input"),
            ((source, other, *ibm, "-o", "cut.pcap"), 2, "a file of its own"),
            (("trades.csv", *ibm, "-o", "cut.pcap"), 2, "only captures"),
            ((f"{ANY_PORT},feed=itch", *ibm, "-o", "cut.pcap"), 2, "reads its captures twice"),
            (("absent.pcap", *ibm, "-o", "cut.pcap"), 1, "absent.pcap"),
            (("dns.pcap", *ibm, "-o", "cut.pcap"), 1, "no packet is of a known feed"),
            ((source, "--symbols", "F", "-o", "cut.pcap"), 1, "no feed has a message"),
            ((source, "--from", "15:00", "-o", "cut.pcap"), 1, "no feed has a message"),
        ):
            with self.subTest(arguments):
                self.assertIn(words, self.finish("cut", *arguments, status=status).err)
                self.assertEqual(list(self.folder.glob("cut.*")), [])
        self.assertEqual((self.folder / "XPSX.pcap").read_bytes(), before)

    def test_a_feed_that_cannot_be_read_is_named_and_left_out(self):
        _, _, messages = LOOK_ALIKES["ITTO 4.0"]
        odd = [(OPEN, Itch(2).packet(1, messages, 0))]
        known = session_of(Itch(), [1, 2])
        write_capture(self.folder / "day.pcap", on_line(LINE_A, known) + on_line(LINE_B, odd))
        run = self.finish("cut", "day.pcap", "--to", "10:00", "-o", "cut.pcap", status=3)
        self.assertIn("ITTO 4.0", run.err)
        self.assertEqual(self.finish("merge", "cut.pcap").ids(), [1, 2])

    def test_a_merge_of_packets_points_to_it(self):
        source = self.capture("XPSX", two_sided())
        for flags, status in ((("--from", "09:30"), 0), (("--symbols", "IBM"), 2)):
            run = self.finish("merge", source, *flags, "-o", "part.pcap", status=status)
            self.assertIn("`tapeline cut`", run.err)
