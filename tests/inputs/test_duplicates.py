"""Each trade once, from files: recordings that overlap, two feeds, DBN schemas and Daily TAQ."""

import gzip
import struct
import subprocess

from wire import (
    CHANNELS,
    DAY,
    LINE_A,
    LINE_B,
    MIDNIGHT,
    OPEN,
    SECOND,
    Iex,
    Itch,
    Pillar,
    on_line,
    session_of,
    write_capture,
)

from rig import TAPELINE, LiveTest

STEP = 1_000_000
DEEP = 0x8004


def ids(first, last):
    return list(range(first, last + 1))


def order_flow(channel):
    """An ITCH order, and three executions that name neither its symbol nor its price."""
    add = struct.pack(">QcI8sI", 9, b"B", 900, b"IBM     ", 1_234_500)
    fills = [
        channel.message(b"E", OPEN + n * STEP, struct.pack(">QIQ", 9, 100, n)) for n in (1, 2, 3)
    ]
    messages = [channel.message(b"A", OPEN, add), *fills]
    return [(OPEN + n * STEP, channel.packet(n + 1, [one], 0)) for n, one in enumerate(messages)]


class Files(LiveTest):
    def record(self, name, channel, packets, status=0):
        write_capture(self.folder / f"{name}.pcap", on_line(LINE_A, packets))
        self.finish("merge", f"{name}.pcap,{channel.options}", "-o", name, status=status)
        return name

    def overlapping(self, channel):
        """Trades 1 to 20, and 11 to 30."""
        packets = session_of(channel, ids(1, 30))
        first = self.record("a.tape", channel, packets[:21])
        return first, self.record("b.tape", channel, packets[11:])

    def join(self, *names):
        return b"".join((self.folder / name).read_bytes() for name in names)

    def assert_gives(self, run, trade_ids, duplicates):
        self.assertEqual(run.ids(), trade_ids)
        counts = [run.stats[name] for name in ("in", "out", "filtered", "duplicates")]
        self.assertEqual(counts, [len(trade_ids), len(trade_ids), 0, duplicates])


class Recordings(Files):
    def test_that_overlap_give_each_trade_once_and_whole(self):
        for kind in CHANNELS:
            with self.subTest(kind.__name__):
                first, second = self.overlapping(kind())
                whole = self.finish("merge", first).rows()
                for inputs in ((first, second), (second, first)):
                    run = self.finish("merge", *inputs)
                    self.assert_gives(run, ids(1, 30), 10)
                    self.assertEqual(run.rows()[:20], whole)

    def test_in_every_order_of_merging(self):
        tapes = self.overlapping(Itch())
        for flags in (["--reorder", "1ms"], ["--key", "ts_recv"], ["--group-by", "symbol"]):
            with self.subTest(flags):
                self.assert_gives(self.finish("merge", *tapes, *flags), ids(1, 30), 10)

    def test_an_execution_takes_its_symbol_and_price_from_the_copy_that_saw_the_order(self):
        channel = Itch()
        self.record("whole.tape", channel, order_flow(channel))
        self.record("late.tape", channel, order_flow(channel)[2:])
        self.assertIn("no_price", self.finish("merge", "late.tape").out)
        # A copy of a tape keeps its channel, and a table has none.
        for late in ("copy.tape", "copy.csv"):
            self.finish("merge", "late.tape", "-o", late)
            run = self.finish("merge", late, "whole.tape")
            self.assert_gives(run, ids(1, 3), 2)
            self.assertEqual(run.out, self.finish("merge", "whole.tape").out)

    def test_an_unnamed_trade_is_no_copy_of_another_channels(self):
        self.record("itch1.tape", Itch(1), order_flow(Itch(1)))
        self.record("itch2.tape", Itch(2), order_flow(Itch(2))[1:])
        self.record("nyse1.tape", Pillar(1), session_of(Pillar(1), ids(1, 3)))
        self.record("nyse2.tape", Pillar(2), session_of(Pillar(2), ids(1, 3))[1:])
        for venue in ("itch", "nyse"):
            self.assert_gives(self.finish("merge", f"{venue}?.tape"), [1, 1, 2, 2, 3, 3], 0)

    def test_a_session_name_and_its_numbers_may_come_again(self):
        for kind in CHANNELS:
            with self.subTest(kind.__name__):
                for n, start in enumerate((OPEN, OPEN + SECOND, OPEN + DAY)):
                    self.record(f"day{n}.tape", kind(), session_of(kind(), ids(1, 3), start))
                self.assert_gives(self.finish("merge", "day?.tape"), ids(1, 3) * 3, 0)

    def test_a_copy_that_began_in_the_second_session_is_paired(self):
        for kind in (Itch, Iex):
            with self.subTest(kind.__name__):
                first, second = kind(session=1), kind(session=2)
                later = session_of(second, ids(4, 6), OPEN + SECOND)
                self.record("a.tape", first, session_of(first, ids(1, 3)) + later)
                self.record("b.tape", second, later)
                self.assert_gives(self.finish("merge", "a.tape", "b.tape"), ids(1, 6), 3)

    def test_look_alikes_stay_within_a_stream_and_across_its_pieces(self):
        for kind in (Itch, Iex):
            with self.subTest(kind.__name__):
                packets = session_of(kind(), [7, 7, 7, 7], step=0)
                self.record("a.tape", kind(), packets[:3])
                self.record("b.tape", kind(), packets[3:])
                self.record("all.tape", kind(), packets)
                self.assert_gives(self.finish("merge", "a.tape", "b.tape"), [7] * 4, 0)
                self.assert_gives(self.finish("merge", "b.tape", "all.tape"), [7] * 4, 2)

    def test_other_venues_trades_stay(self):
        tape, _ = self.overlapping(Itch())
        self.assertEqual(len(self.finish("merge", tape, f"{tape},venue=XBOS").ids()), 40)

    def test_what_is_asked_for_twice_comes_twice(self):
        tape, _ = self.overlapping(Itch())
        self.assertEqual(self.finish("stack", tape, tape).ids(), ids(1, 20) * 2)
        kept = self.finish("merge", tape, tape, "--keep-duplicates")
        self.assert_gives(kept, sorted(ids(1, 20) * 2), 0)
        loops = self.finish(
            "replay", tape, tape, "--loop", "2", "--speed", "max", "-o", "-", "-o", "loops.tape"
        )
        self.assert_gives(loops, ids(1, 20) * 2, 40)
        self.assert_gives(self.finish("merge", "loops.tape"), ids(1, 20) * 2, 0)


class JoinedTapes(Files):
    def piped(self, data, *flags):
        command = [TAPELINE, "merge", "-", *flags]
        return subprocess.run(command, input=data, capture_output=True, check=False)

    def test_are_merged_as_separate_tapes(self):
        first, second = self.overlapping(Itch())
        other = self.record("c.tape", Iex(), session_of(Iex(), ids(101, 130)))
        apart = self.finish("merge", second, other, first)
        self.assertEqual(len(apart.ids()), 60)
        joined = self.join(second, other, first)
        for name, data in (("all.tape", joined), ("all.tape.gz", gzip.compress(joined))):
            (self.folder / name).write_bytes(data)
            for command in (["merge"], ["replay", "--speed", "max"]):
                run = self.finish(*command, name)
                self.assertEqual((run.out, run.stats["duplicates"]), (apart.out, 10))
        self.assertEqual(len(self.finish("stack", "all.tape").ids()), 70)

    def test_after_one_that_was_killed(self):
        first, second = self.overlapping(Itch())
        (self.folder / "all.tape").write_bytes(self.join(second)[:-88] + self.join(first))
        self.assert_gives(self.finish("merge", "all.tape", status=3), ids(1, 30), 10)

    def test_in_a_pipe_they_must_follow_each_other_or_be_sorted(self):
        first, second = self.overlapping(Itch())
        expected = self.finish("merge", first, second).out.encode()
        refused = self.piped(self.join(first, second))
        self.assertEqual(refused.returncode, 1)
        self.assertIn(b"--sort", refused.stderr)
        self.assertEqual(self.piped(self.join(first, second), "--sort").stdout, expected)
        self.record("c.tape", Itch(), session_of(Itch(), ids(1, 30))[20:])
        self.assertEqual(self.piped(self.join(first, "c.tape")).stdout, expected)


class TwoFeeds(Files):
    def setUp(self):
        super().setUp()
        deep = Iex(protocol=DEEP)
        # DEEP has other messages too, so its numbers are not those of TOPS.
        packets = [(OPEN, deep.packet(1, deep.opening(OPEN) * 5, OPEN))]
        for n in ids(1, 10):
            time = OPEN + n * STEP
            packets.append((time, deep.packet(5 + n, [deep.trade(time, n)], time)))
        tops = on_line(LINE_A, session_of(Iex(), ids(1, 10)))
        write_capture(self.folder / "tops.pcap", tops)
        write_capture(self.folder / "deep.pcap", on_line(LINE_B, packets, 50_000))
        write_capture(self.folder / "both.pcap", tops + on_line(LINE_B, packets, 50_000))

    def job(self, text):
        sink = '[operator.out]\nkind = "sink"\ninputs = ["last"]\nto = "-"\n'
        (self.folder / "job.toml").write_text(text + sink)
        return self.finish("run", "job.toml")

    def test_of_one_venue_give_each_trade_once(self):
        for arguments in (
            ["merge", "both.pcap"],
            ["merge", "tops.pcap", "deep.pcap"],
            ["merge", "both.pcap", "--max-hold", "1ms"],
            ["replay", "both.pcap", "--speed", "max"],
        ):
            with self.subTest(arguments):
                self.assert_gives(self.finish(*arguments), ids(1, 10), 10)

    def test_in_a_jobs_source_and_in_its_merge(self):
        lone = '[operator.last]\nkind = "source"\nfrom = "both.pcap"\n'
        self.assert_gives(self.job(lone), ids(1, 10), 10)
        self.assert_gives(
            self.job("[job]\nkeep_duplicates = true\n" + lone), sorted(ids(1, 10) * 2), 0
        )
        for streaming in ("", 'max_hold = "1ms"\n'):
            merged = (
                '[operator.tops]\nkind = "source"\nfrom = "tops.pcap"\n'
                '[operator.deep]\nkind = "source"\nfrom = "deep.pcap"\n'
                '[operator.last]\nkind = "merge"\ninputs = ["tops", "deep"]\n'
            )
            self.assert_gives(self.job(merged + streaming), ids(1, 10), 10)

    def test_look_alikes_survive_a_second_merge(self):
        for name, count in (("one", 1), ("two", 2), ("again", 2)):
            rows = f"{OPEN},IBM,1,100,7\n" * count
            (self.folder / f"{name}.csv").write_text("time,symbol,price,size,trade_id\n" + rows)
        run = self.job(
            '[operator.pair]\nkind = "source"\nfrom = ["one.csv", "two.csv"]\n'
            '[operator.keep]\nkind = "filter"\ninputs = ["pair"]\nwhere = "size > 0"\n'
            '[operator.third]\nkind = "source"\nfrom = "again.csv"\n'
            '[operator.last]\nkind = "merge"\ninputs = ["keep", "third"]\n'
        )
        self.assert_gives(run, [7, 7], 3)


class Tables(Files):
    def count(self, columns, first, second, *flags):
        for name, rows in (("a.csv", first), ("b.csv", second)):
            lines = "".join(f"{OPEN},{row}\n" for row in rows)
            (self.folder / name).write_text(f"time,symbol,price,size{columns}\n{lines}")
        return len(self.finish("merge", "a.csv", "b.csv", *(flags or ["--as", "trades"])).rows())

    def test_trades_are_paired_one_to_one_and_only_by_a_number(self):
        self.assertEqual(self.count(",trade_id", ["A,1,5,7"] * 3, ["A,1,5,7"] * 2), 3)
        self.assertEqual(self.count(",trade_id,seq", ["A,1,5,0,4"], ["A,1,5,7,4"]), 1)
        self.assertEqual(self.count(",trade_id,seq", ["A,1,5,6,4"], ["A,1,5,7,4"]), 2)
        self.assertEqual(self.count(",trade_id", ["A,1,5,0"], ["A,1,5,0"]), 2)
        self.assertEqual(self.count(",trade_id", ["A,1,5,7"], ["A,2,5,7", "B,1,5,7", "A,1,6,7"]), 4)
        self.assertEqual(self.count("", ["A,1,5"], ["A,1,5"]), 2)

    def test_rows_are_never_paired(self):
        self.assertEqual(self.count(",trade_id", ["A,1,5,7"], ["A,1,5,7"], "--as", "rows"), 2)


class Dbn(Files):
    TRADES, MBP_1, MBO = 0x00, 0x01, 0xA0

    def write(self, name, records):
        """Takes (schema, seq). The trades of one seq are of one packet, and look alike."""
        data = b""
        for schema, seq in records:
            time, price = OPEN + seq, 5800 * 10**9
            if schema == self.MBO:
                body = struct.pack("<8xqI2xccQ4xI", price, 2, b"T", b"B", time + 9, seq)
            else:
                body = struct.pack("<qIcc2xQ4xI", price, 2, b"T", b"B", time + 9, seq)
                body += bytes(32 if schema == self.MBP_1 else 0)
            data += struct.pack("<BBHIQ", (16 + len(body)) // 4, schema, 1, 42, time) + body
        (self.folder / name).write_bytes(data)
        return f"{name},feed=dbn"

    def test_each_schema_has_every_trade_and_the_tape_has_it_once(self):
        sequence = [1, 2, 2, 2, 3]
        schemas = (self.TRADES, self.MBP_1, self.MBO)
        apart = [self.write(f"{one}.dbn", [(one, n) for n in sequence]) for one in schemas]
        together = self.write("live.dbn", [(one, n) for n in sequence for one in schemas])
        for inputs, duplicates in ((apart[:1], 0), (apart, 10), ([together], 10)):
            run = self.finish("merge", *inputs)
            self.assertEqual([int(row["seq"]) for row in run.rows()], sequence)
            self.assertEqual((run.stats["in"], run.stats["duplicates"]), (5, duplicates))


class Consolidated(Files):
    TAQ = "EQY_US_ALL_TRADE_20200130"

    def write_taq(self, trades):
        """Takes (id, step, exchange, symbol). The ids are not the venue's."""
        lines = [
            "Time|Exchange|Symbol|Sale Condition|Trade Volume|Trade Price|"
            "Trade Correction Indicator|Sequence Number|Trade Id|Participant Timestamp"
        ]
        for trade_id, step, exchange, symbol in trades:
            seconds, nanoseconds = divmod(OPEN - MIDNIGHT + step * STEP, SECOND)
            clock = f"{seconds // 3600:02}{seconds // 60 % 60:02}{seconds % 60:02}{nanoseconds:09}"
            lines.append(f"{clock}|{exchange}|{symbol}|@|100|100|00|{trade_id}|{trade_id}|{clock}")
        lines.append(f"END|20200130|{len(trades)}|||||||")
        (self.folder / self.TAQ).write_text("\n".join(lines) + "\n")

    def test_gives_way_where_a_direct_feed_has_no_gap(self):
        for kind, letter in ((Itch, "X"), (Pillar, "N"), (Iex, "V")):
            with self.subTest(kind.__name__):
                packets = session_of(kind(), ids(1, 10))
                self.record("a.tape", kind(), packets[:5] + packets[7:], status=3)
                others = [(201, 3, "P", "S1"), (202, 3, letter, "OTHER")]
                self.write_taq([(100 + n, n, letter, "S1") for n in ids(0, 12)] + others)
                self.finish("merge", self.TAQ, "-o", "taq.tape")
                for inputs in (
                    (f"a.tape.pcap,{kind.options}", self.TAQ),
                    ("a.tape", self.TAQ),
                    ("a.tape", "taq.tape"),
                ):
                    run = self.finish("merge", *inputs, "--allow-loss")
                    expected = [100, 1, 2, 3, 201, 202, 4, 105, 106, 7, 8, 9, 10, 111, 112]
                    self.assertEqual(run.ids(), expected)
                    self.assertEqual((run.stats["filtered"], run.stats["duplicates"]), (8, 0))
                    self.assertIn("consolidated trades were filtered", run.err)
                kept = self.finish("merge", "a.tape", self.TAQ, "--keep-duplicates", "--allow-loss")
                self.assertEqual(len(kept.ids()), 23)

    def test_keeps_what_a_late_start_missed_of_its_first_instant(self):
        self.record("a.tape", Itch(), session_of(Itch(), [1, 2], step=0)[2:])
        self.write_taq([(1, 0, "X", "S1"), (2, 0, "X", "S1")])
        self.assertEqual(len(self.finish("merge", "a.tape", self.TAQ).ids()), 2)

    def test_a_thinned_tape_displaces_only_the_trades_that_it_has(self):
        self.record("a.tape", Itch(), session_of(Itch(), ids(1, 5)))
        self.finish("merge", "a.tape", "--where", "trade_id != 3", "-o", "thin.tape")
        self.write_taq([(100 + n, n, "X", "S1") for n in ids(1, 5)])
        run = self.finish("merge", "thin.tape", self.TAQ)
        self.assertEqual((run.ids(), run.stats["filtered"]), ([1, 2, 103, 4, 5], 4))

    def test_keeps_the_hole_between_recordings_that_became_one_tape(self):
        packets = session_of(Itch(), ids(1, 6))
        self.record("a.tape", Itch(), packets[:3])
        self.record("b.tape", Itch(), packets[5:])
        self.finish("merge", "a.tape", "b.tape", "-o", "both.tape")
        self.write_taq([(100 + n, n, "X", "S1") for n in ids(1, 6)])
        self.assertEqual(self.finish("merge", "both.tape", self.TAQ).ids(), [1, 2, 103, 104, 5, 6])

    def test_a_trade_displaces_one_look_alike_however_many_tapes_have_it(self):
        self.record("a.tape", Itch(), session_of(Itch(), ids(1, 3)))
        self.write_taq([(101, 1, "X", "S1"), (102, 2, "X", "S1"), (202, 2, "X", "S1")])
        (self.folder / "b.tape").write_bytes(self.join("a.tape"))
        for tapes in (["a.tape"], ["a.tape", "b.tape"]):
            self.assertEqual(self.finish("merge", *tapes, self.TAQ).ids(), [1, 2, 202, 3])

    def test_a_capture_with_no_gap_covers_trades_that_are_reported_differently(self):
        self.record("a.tape", Itch(), session_of(Itch(), [1, 2], step=2 * STEP))
        self.write_taq([(100, 3, "X", "S1")])
        self.assertEqual(
            self.finish("merge", f"a.tape.pcap,{Itch.options}", self.TAQ).ids(), [1, 2]
        )

    def test_keeps_a_trade_whose_direct_message_was_rejected(self):
        channel = Pillar()
        packets = session_of(channel, ids(1, 3))
        time = packets[2][0]
        short = Pillar.message(220, channel.trade(time, 2)[4:20])
        packets[2] = (time, channel.packet(4, [short], time))
        self.record("a.tape", channel, packets, status=3)
        self.write_taq([(100 + n, n, "N", "S1") for n in ids(1, 3)])
        for flags in (["--allow-loss"], ["--rejects", "rejects.csv"]):
            run = self.finish("merge", "a.tape.pcap", self.TAQ, *flags)
            self.assertEqual((run.ids(), run.stats["rejected"]), ([1, 102, 3], 1))

    def test_keeps_a_day_that_the_direct_feed_lacks(self):
        for name, start in (("a.tape", OPEN - DAY), ("b.tape", OPEN + DAY)):
            self.record(name, Itch(), session_of(Itch(), [1], start))
        self.finish("merge", "a.tape", "b.tape", "-o", "days.tape")
        self.write_taq([(100, 0, "X", "S1")])
        self.assertEqual(self.finish("merge", "days.tape", self.TAQ).ids(), [1, 100, 1])

    def test_in_a_job_only_a_source_that_is_merged_whole_displaces_it(self):
        self.record("a.tape", Itch(), session_of(Itch(), ids(1, 3)))
        self.write_taq([(100 + n, n, "X", "S1") for n in ids(1, 3)])
        sources = (
            '[operator.direct]\nkind = "source"\nfrom = "a.tape"\n'
            f'[operator.taq]\nkind = "source"\nfrom = "{self.TAQ}"\n'
            '[operator.out]\nkind = "sink"\ninputs = ["all"]\nto = "-"\n'
            '[operator.all]\nkind = "merge"\n'
        )
        none = '[operator.none]\nkind = "filter"\ninputs = ["direct"]\nwhere = "size > 100"\n'
        for rest, expected in (
            ('inputs = ["direct", "taq"]\n', ids(1, 3)),
            ('inputs = ["none", "taq"]\n' + none, ids(101, 103)),
        ):
            (self.folder / "job.toml").write_text(sources + rest)
            run = self.finish("run", "job.toml")
            self.assertEqual((run.ids(), run.stats["in"], run.stats["filtered"]), (expected, 6, 3))


class BadTimes(Files):
    def test_are_counted_like_late_trades(self):
        channel = Iex()
        packets = session_of(channel, ids(1, 3))
        packets[2] = (packets[2][0], channel.packet(3, [channel.trade(OPEN + DAY, 2)], OPEN))
        write_capture(self.folder / "a.pcap", on_line(LINE_A, packets))
        run = self.finish("merge", "a.pcap", "--max-ahead", "1s")
        self.assertEqual((run.stats["bad_time"], run.stats["late"]), (1, 0))
        self.assertIn("late 0, bad_time 1, forced 0", run.err)
        self.assertNotIn("bad_time", self.finish("merge", "a.pcap").err)
        (self.folder / "job.toml").write_text(
            '[operator.iex]\nkind = "source"\nfrom = "a.pcap"\n'
            '[operator.all]\nkind = "merge"\ninputs = ["iex"]\nmax_ahead = "1s"\n'
            '[operator.out]\nkind = "sink"\ninputs = ["all"]\nto = "-"\n'
        )
        self.assertEqual(self.finish("run", "job.toml").stats["bad_time"], 1)
