"""Recordings that go on in another file: when asked, by size, by time and by day."""

import csv
import datetime
import gzip
import re
import signal
import struct
import zoneinfo
from pathlib import Path

from rig import ANY_PORT, ITCH, LiveTest, eventually, packet, trade

FEED = f"{ANY_PORT},{ITCH}"
HOUR = 3600 * 10**9
NEW_YORK = zoneinfo.ZoneInfo("America/New_York")


def instant(text):
    """Of a time in New York."""
    return int(datetime.datetime.fromisoformat(text).replace(tzinfo=NEW_YORK).timestamp()) * 10**9


def iex(number, time):
    body = struct.pack("<cBq8sIqq", b"T", 0, time, b"IBM     ", 1, 1, number)
    head = struct.pack("<BBHIIHHqqq", 1, 0, 0x8003, 1, 1, 2 + len(body), 1, 0, number, number)
    return head + struct.pack("<H", len(body)) + body


def order(time, number):
    head = b"A\0\1\0\0" + time.to_bytes(6, "big")
    return head + struct.pack(">QcI8sI", number, b"B", 100, b"IBM     ", 10**4)


def capture(*datagrams):
    """A pcap file of (time, payload)."""
    data = struct.pack("<IHHQII", 0xA1B23C4D, 2, 4, 0, 65535, 101)
    for time, payload in datagrams:
        size = 28 + len(payload)
        data += struct.pack("<4I", *divmod(time, 10**9), size, size)
        data += struct.pack(">HHIHHII", 0x4500, size, 0, 0x4011, 0, 0x0A000001, 0xEF010101)
        data += struct.pack(">4H", 1, 1, size - 20, 0) + payload
    return data


def memory_of(run):
    status = Path(f"/proc/{run.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


class RotationTest(LiveTest):
    def names(self, pattern):
        names = [str(path.relative_to(self.folder)) for path in self.folder.glob(pattern)]
        return sorted(names, key=lambda name: (len(name), name))

    def ids_in(self, name):
        """Of a file that must be whole."""
        if ".csv" not in name:
            return self.finish("merge", name).ids()
        data = (self.folder / name).read_bytes()
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
        self.assertTrue(text.startswith("ts_event,"), name)
        return [int(row["trade_id"]) for row in csv.DictReader(text.splitlines())]

    def contents(self, pattern):
        return {name: self.ids_in(name) for name in self.names(pattern)}

    def has(self, name):
        return (self.folder / name).exists()

    def await_trades(self, name, count):
        eventually(lambda: len(self.finish("merge", name, "--allow-loss").ids()) == count)


class Rotating(RotationTest):
    def test_a_signal_ends_each_numbered_file_whole(self):
        names = "{n}.tape", "{n}.tape.zst", "{n}.csv", "{n}.csv.gz"
        run = self.start("merge", FEED, "-o", "all.csv", *(f"-o{name}" for name in names))
        (port,) = run.ports()
        self.send(port, packet(1, trade(1), trade(2)))
        for name in names:
            eventually(lambda name=name: (self.folder / name.format(n=1)).stat().st_size > 0)
        self.await_trades("1.tape", 2)
        self.await_trades("1.tape.zst", 2)
        for number in 2, 3:
            run.process.send_signal(signal.SIGUSR1)
            eventually(lambda n=number: all(self.has(name.format(n=n)) for name in names))
        for name in names:
            self.assertEqual([self.ids_in(name.format(n=n)) for n in (1, 2)], [[1, 2], []])
        self.send(port, packet(3, trade(3)))
        run.drain()
        self.assertEqual([self.ids_in(name.format(n=3)) for name in names], [[3]] * 4)
        self.assertEqual(self.ids_in("all.csv"), [1, 2, 3])

    def test_by_size_nothing_is_lost_or_repeated_and_a_file_left_out_is_a_hole(self):
        outputs = [f"-o{{n}}.{kind},rotate=64KiB" for kind in ("tape", "csv", "pcap")]
        run = self.start("merge", FEED, "-o", "-", *outputs)
        (port,) = run.ports()
        last = 0
        while len(self.names("*.tape")) < 3:
            for _ in range(4):
                numbers = range(last + 1, last + 501)
                self.send(port, packet(last + 1, *(trade(n, f"S{n}") for n in numbers)))
                last += 500
            eventually(lambda last=last: run.ends_with(last))
        run.drain()
        everything = list(range(1, last + 1))
        tapes, tables, captures = (self.names(f"*.{kind}") for kind in ("tape", "csv", "pcap"))
        self.assertGreater(min(len(tables), len(captures)), 2)
        for name in tapes[:-1] + tables[:-1] + captures[:-1]:
            self.assertGreaterEqual((self.folder / name).stat().st_size, 65536)
        self.assertEqual([n for name in tables for n in self.ids_in(name)], everything)
        decoded = self.finish("merge", *(f"{name},{ITCH}" for name in captures))
        self.assertEqual(decoded.ids(), everything)
        whole = self.finish("merge", *tapes)
        self.assertEqual((whole.ids(), whole.stats["duplicates"]), (everything, 0))
        second = self.ids_in(tapes[1])
        holed = self.finish("merge", tapes[0], *tapes[2:], status=3)
        self.assertIn(f"messages {second[0]} to {second[-1]} of", holed.err)

    def test_a_period_ends_with_no_trade_to_show_it_and_a_quiet_one_makes_no_file(self):
        run = self.start("merge", FEED, "-o", "{n}.tape,rotate=1s", "--duration", "2.6s")
        self.send(*run.ports(), packet(1, trade(1)))
        run.end()
        self.assertEqual(self.contents("*.tape"), {"1.tape": [1], "2.tape": []})

    def test_a_number_is_above_every_other_even_one_that_was_moved_away(self):
        (self.folder / "7.csv").touch()
        run = self.start("merge", FEED, "-o", "{n}.csv")
        run.ports()
        (self.folder / "8.csv").rename(self.folder / "archived")
        for expected in "9.csv", "12.csv":
            run.process.send_signal(signal.SIGUSR1)
            eventually(lambda expected=expected: self.has(expected))
            (self.folder / "11.csv").write_text("another's")
        run.drain()
        self.assertEqual(self.names("*.csv"), ["7.csv", "9.csv", "11.csv", "12.csv"])
        self.assertEqual((self.folder / "11.csv").read_text(), "another's")

    def test_a_next_file_that_cannot_be_made_is_tried_again_and_loses_nothing(self):
        (self.folder / "out").mkdir()
        run = self.start("merge", FEED, "-o", "-", "-o", "out/{n}.tape", "-o", "out/{n}.pcap")
        (port,) = run.ports()
        self.send(port, packet(1, trade(1)))
        (self.folder / "out").rename(self.folder / "away")
        run.process.send_signal(signal.SIGUSR1)
        run.says("2.tape: cannot write.*tries it again")
        run.says("2.pcap: cannot write.*tries it again")
        self.send(port, packet(2, trade(2)))
        eventually(lambda: run.ids() == [1, 2])
        (self.folder / "away").rename(self.folder / "out")
        run.drain()
        self.assertEqual(self.finish("merge", "out/1.tape", "out/2.tape").ids(), [1, 2])
        captures = (f"out/{n}.pcap,{ITCH}" for n in (1, 2))
        self.assertEqual(self.finish("merge", *captures).ids(), [1, 2])

    def test_a_handler_resumes_after_its_rotated_files(self):
        output = "-o", "day-{date}-{n}.tape"
        run = self.start("merge", FEED, *output)
        (port,) = run.ports()
        self.send(port, packet(1, trade(1), trade(2)))
        self.await_trades("day-2020-01-30-1.tape", 2)
        run.process.send_signal(signal.SIGUSR1)
        eventually(lambda: self.has("day-2020-01-30-2.tape"))
        run.drain()
        run = self.start("merge", f"udp://127.0.0.1:{port},{ITCH}", *output, "--resume")
        self.send(*run.ports(), packet(5, trade(5)))
        self.assertIn("3 to 4", run.drain(3).err)
        self.assertEqual(self.finish("merge", "day-2020-01-30-3.tape", status=3).ids(), [5])

    def test_a_subscriber_starts_from_rotated_files(self):
        run = self.start("merge", FEED, "-o", f"shm://{self.name}", "-o", "{n}.tape")
        (port,) = run.ports()
        for number in 1, 2:
            self.send(port, packet(number, trade(number)))
            self.await_trades(f"{number}.tape", 1)
            run.process.send_signal(signal.SIGUSR1)
            eventually(lambda number=number: self.has(f"{number + 1}.tape"))
        reader = self.start("merge", f"shm://{self.name},recording={{n}}.tape")
        self.send(port, packet(3, trade(3)))
        eventually(lambda: len(reader.rows()) >= 3)
        run.drain()
        self.assertEqual(reader.end().ids(), [1, 2, 3])

    def test_mistakes_are_refused(self):
        for output, words in (
            ("a-{date}.tape,rotate=1h", "Put {n} in it"),
            ("a.csv,rotate=day", "Put {date} or {n} in it"),
            ("-,rotate=1GiB", "Put {n} in it"),
            ("{n}.db,rotate=1h", "rotate= is for tapes"),
            ("shm://a,rotate=1h", "no option of shm://"),
            ("{n}.tape,rotate=1KiB", "64KiB or more"),
            *((f"{{n}}.tape,rotate={bad}", "1h, 10GiB or day") for bad in ("week", "10", "5ms")),
        ):
            self.assertIn(words, self.finish("merge", FEED, f"-o{output}", status=2).err)
        (self.folder / "in").write_text("time\n1\n")
        run = self.finish("merge", "in", "-o", "{n}.csv,rotate=1h", status=2)
        self.assertIn("a live run or a replay", run.err)
        run = self.finish("replay", "in", "--rejects", "{n}.csv,rotate=1h", status=2)
        self.assertIn("appear when it ends", run.err)
        self.assertEqual(self.names("*.*"), [])


class Days(RotationTest):
    def test_each_day_of_a_live_run_has_its_file_and_memory_stays_flat(self):
        flags = "-o", "-", "-o", "{date}/{n}.tape", "-o", "{date}.csv"
        run = self.start("merge", FEED, *flags)
        (port,) = run.ports()
        dates = "2020-01-30", "2020-01-31", "2020-02-01", "2020-02-02", "2020-02-03"
        expected, resident = {}, []
        for day, date in enumerate(dates):
            session, sequence = b"SESSION00%d" % day, 1
            expected[date] = [hour * HOUR + day for hour in (1, 8, 15, 23)]
            for time in expected[date]:
                for _ in range(12):
                    orders = [order(time, sequence + n) for n in range(1000)]
                    self.send(port, packet(sequence, *orders, session=session))
                    sequence += 1000
                self.send(port, packet(sequence, trade(time), session=session))
                sequence += 1
                eventually(lambda time=time: run.ids()[-1:] == [time])
            self.send(port, packet(sequence, count=0xFFFF, session=session))
            resident.append(memory_of(run))
        run.drain()
        self.assertEqual(self.contents("*/*.tape"), {f"{d}/1.tape": expected[d] for d in dates})
        self.assertEqual(self.contents("*.csv"), {f"{d}.csv": expected[d] for d in dates})
        self.finish("merge", *self.names("*/*.tape"), "-o", "null:")
        # Three more days must cost less than the orders of one, at 16 bytes each.
        self.assertLess(resident[-1] - resident[1], 48_000 * 16 // 1024, resident)

    def test_neither_a_late_trade_nor_a_false_time_moves_the_date(self):
        feed = f"{ANY_PORT},feed=iex,date=2020-01-31"
        run = self.start("merge", feed, "-o", "-", "-o", "{date}.csv")
        (port,) = run.ports()
        times = "2020-01-31 23:59:59", "2100-01-01", "2020-01-31 23:59:59", "2020-02-03 00:00"
        for number, time in enumerate((*times, "2020-01-31 12:00", "2020-02-03 10:00"), 1):
            self.send(port, iex(number, instant(time)))
            eventually(lambda number=number: len(run.rows()) == number)
        flags = [row["flags"] for row in run.drain().rows()]
        self.assertEqual(flags, ["", "bad_time", "", "", "late", ""])
        expected = {"2020-01-31.csv": [1, 2, 3], "2020-02-03.csv": [4, 5, 6]}
        self.assertEqual(self.contents("*.csv"), expected)

    def test_a_new_days_file_does_not_resume_from_yesterdays_number(self):
        feeds = [f"{ANY_PORT},feed=iex,date=2020-01-30", FEED]
        run = self.start("merge", *feeds, "-o", "-", "-o", "{date}-{n}.tape")
        early, port = run.ports()
        self.send(port, packet(1, trade(1), trade(2)))
        eventually(lambda: len(run.rows()) == 2)
        self.send(early, iex(1, instant("2020-01-31 04:00")))
        run.drain()
        feed = f"udp://127.0.0.1:{port},feed=itch,date=2020-01-31"
        run = self.start("merge", feed, "-o", "{date}-{n}.tape", "--resume")
        self.send(*run.ports(), packet(9, trade(10 * HOUR), session=b"SESSION002"))
        self.assertIn("joined late, at message 9", run.drain().err)

    def test_a_replay_is_cut_by_its_records_and_a_given_date_moves_on_over_nights(self):
        days = "2026-03-06", "2026-03-09", "2026-03-10"  # A weekend, on which the clocks change.
        hours = 9, 10, 15
        packets = [
            (instant(f"{day} {hour:02}:00"), packet(n, trade(hour * HOUR), session=day.encode()))
            for day in days
            for n, hour in enumerate(hours, 1)
        ]
        (self.folder / "in.pcap").write_bytes(capture(*packets))
        for folder, date in ("clock", ""), ("given", f",date={days[0]}"):
            (self.folder / folder).mkdir()
            outputs = f"-o{folder}/{{date}}.tape", f"-o{folder}/{{date}}-{{n}}.csv,rotate=1h"
            self.finish("replay", f"in.pcap,feed=itch{date}", "--speed", "max", *outputs)
            tapes = {f"{folder}/{day}.tape": [hour * HOUR for hour in hours] for day in days}
            self.assertEqual(self.contents(f"{folder}/*.tape"), tapes)
            tables = {
                f"{folder}/{day}-{n}.csv": [hour * HOUR]
                for day in days
                for n, hour in enumerate(hours, 1)
            }
            self.assertEqual(self.contents(f"{folder}/*.csv"), tables)
        again = self.finish("replay", "in.pcap,feed=itch", "-oclock/{date}.tape", status=1)
        self.assertIn("2026-03-06.tape: it exists, and a recording never overwrites", again.err)
