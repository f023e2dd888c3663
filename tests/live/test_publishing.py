"""Shared memory, recordings and slow outputs."""

import os
import signal
from pathlib import Path

from rig import ANY_PORT, ITCH, LiveTest, eventually, packet, statuses_in, trade

FEED = f"{ANY_PORT},{ITCH}"


class Publishing(LiveTest):
    def publish(self, *flags, options=""):
        """A publisher, its port, and a subscriber that has seen trade 1."""
        self.tape = f"shm://{self.name}"
        run = self.start("merge", FEED, "-o", self.tape + options, *flags)
        (port,) = run.ports()
        reader = self.start("merge", self.tape, "-o", "-", "-o", "seen.tape")
        self.send(port, packet(1, trade(1, 'A,"B')))
        eventually(reader.ids)
        return run, port, reader

    def send_trades(self, port, first, end, reader):
        """It waits for the reader now and then, so that no socket overflows."""
        for start in range(first, end, 1000):
            last = min(start + 1000, end)
            self.send(port, packet(start, *map(trade, range(start, last))))
            eventually(lambda last=last: reader.out.endswith(f",{last - 1},,\n"))

    def test_after_sigterm_the_recording_is_all_that_a_subscriber_saw(self):
        run, port, reader = self.publish("-o", "day-{n}.tape")
        memory = Path(f"/dev/shm/tapeline.tape.{self.name}")
        self.assertEqual(memory.stat().st_mode & 0o777, 0o600)
        self.assertIn("another run", self.finish("merge", FEED, "-o", self.tape, status=1).err)
        self.send(port, packet(2, *map(trade, range(2, 900))))
        run.drain()
        self.assertEqual(reader.end().ids(), list(range(1, 900)))
        self.assertEqual(reader.rows()[0]["symbol"], 'A,"B')
        self.assertEqual(self.finish("merge", "day-1.tape").out, reader.out)
        self.assertEqual(reader.stats["digest"], run.stats["digest"])
        self.assertEqual(statuses_in((self.folder / "seen.tape").read_bytes())[0][0], "up")
        self.assertFalse(memory.exists())

    def test_after_kill_9_the_recording_is_a_prefix_of_what_a_subscriber_saw(self):
        run, port, reader = self.publish("-o", "day.tape")
        self.send_trades(port, 2, 3000, reader)
        eventually(lambda: (self.folder / "day.tape").stat().st_size > 10_000)
        self.send(port, *(packet(n, trade(n)) for n in range(3000, 3100)))
        run.end(-signal.SIGKILL, signal.SIGKILL)
        self.assertIn("was killed", reader.end(3).err)
        recorded = self.finish("merge", "day.tape", status=3)
        self.assertGreater(len(recorded.ids()), 100)
        self.assertTrue(reader.out.startswith(recorded.out))
        self.finish("merge", FEED, "-o", self.tape, "--duration", "1ms")

    def test_a_stalled_reader_holds_nobody_up_and_learns_what_it_missed(self):
        run, port, slow = self.publish("-o", "-", options=",capacity=256")
        slow.pause()
        self.send_trades(port, 2, 3001, run)
        run.drain()
        slow.resume()
        ids = slow.end(3).ids()
        self.assertEqual(ids, [1, *range(ids[1], 3001)])
        self.assertEqual(slow.stats["dropped"], 3000 - len(ids))
        self.assertEqual(slow.rows()[1]["flags"], "gap")

    def test_a_reader_that_waited_counts_from_the_first_trade(self):
        self.tape = f"shm://{self.name}"
        reader = self.start("merge", self.tape)
        reader.ports()
        reader.pause()
        run = self.start("merge", FEED, "-o", f"{self.tape},capacity=256", "-o", "-")
        self.send(*run.ports(), packet(1, *map(trade, range(1, 1001))))
        eventually(lambda: run.ends_with(1000))
        reader.resume()
        eventually(lambda: reader.ends_with(1000))
        run.drain()
        self.assertEqual(reader.end(3).stats["dropped"], 1000 - len(reader.ids()))

    def test_compressed_recordings_outlast_kill_9(self):
        run = self.start("merge", FEED, "-o", "day.tape.zst", "-o", "day.csv.gz")
        self.send(*run.ports(), packet(1, trade(1), trade(2)))
        for name, status in ("day.csv.gz", 0), ("day.tape.zst", 3):
            eventually(lambda name=name: self.ids_in(name) == [1, 2])
            self.assertEqual(self.finish("merge", name, status=status).ids(), [1, 2])
        run.end(-signal.SIGKILL, signal.SIGKILL)
        self.assertEqual(self.ids_in("day.tape.zst"), [1, 2])

    def ids_in(self, name):
        reader = self.start("merge", name)
        reader.process.wait(60)
        return reader.ids()

    def test_a_signal_that_comes_twice_or_from_a_closed_terminal_still_drains(self):
        for signals in [signal.SIGTERM, signal.SIGINT], [signal.SIGHUP]:
            run = self.start("merge", FEED, FEED, "--max-hold", "off")
            self.send(run.ports()[0], packet(1, trade(1)))
            run.pause()
            for one in signals:
                run.process.send_signal(one)
            run.resume()
            self.assertEqual(run.end().ids(), [1])

    def test_a_warning_comes_at_the_start_and_a_failed_start_leaves_no_file(self):
        self.finish(
            "merge", f"{ANY_PORT},feed=pillar,symbol_map=absent", "-o", "day.tape", status=1
        )
        self.finish("merge", FEED, "-o", "absent/day.tape", status=1)
        run = self.start("merge", FEED, "-o", "other.tape", "-o", "absent/day.csv")
        run.says("(?s)absent/day.csv.*tries it again.*listening")
        self.send(run.ports()[0], packet(1, trade(1)))
        run.drain(3)
        self.assertEqual(self.finish("merge", "other.tape").ids(), [1])
        (self.folder / "day.csv").touch()
        run = self.start("merge", FEED, "-o", "day.tape", "-o", "day.csv")
        run.says("(?s)day.csv exists.*listening")
        run.drain()

    def test_a_recording_never_overwrites(self):
        for _ in range(2):
            self.finish("merge", FEED, "-o", "{date}-{n}.tape", "--duration", "1ms")
        names = sorted(path.name for path in self.folder.glob("2020-01-30-?.tape"))
        self.assertEqual(len(names), 2)
        self.assertIn("{n}", self.finish("merge", FEED, "-o", names[0], status=2).err)

    def test_an_output_that_may_drop_never_stalls_the_others(self):
        rows = "".join(f"{time},A,1\n" for time in range(60_000))
        (self.folder / "t.csv").write_text("time,symbol,price\n" + rows)
        os.mkfifo(self.folder / "slow")
        outputs = "-o", "slow,on_full=drop", "-o", "-"
        run = self.start("replay", "t.csv", "--speed", "max", "--as", "trades", *outputs)
        with (self.folder / "slow").open() as slow:
            eventually(lambda: run.out.count("\n") == 60_001)
            kept = len(slow.readlines()) - 1
        self.assertEqual((run.end(3).stats["out"], run.stats["dropped"]), (kept, 60_000 - kept))

    def test_a_job_reads_sockets_and_publishes_through_a_region(self):
        (self.folder / "job.toml").write_text(f"""
            region.r.width = 2
            [operator]
            a = {{ kind = "source", from = "{FEED}" }}
            b = {{ kind = "source", from = "{FEED}" }}
            tape = {{ kind = "merge", inputs = ["a", "b"] }}
            odd = {{ kind = "filter", region = "r", where = "trade_id % 2 = 1", inputs = [
              {{ from = "tape", dispatch = "round_robin" }}] }}
            out = {{ kind = "sink", inputs = ["odd"], to = ["shm://{self.name}", "odd.tape"] }}""")
        run = self.start("run", "job.toml")
        port = run.ports()[0]
        reader = self.start("merge", f"shm://{self.name}")
        self.send(port, packet(1, *map(trade, range(1, 6))))
        eventually(lambda: reader.ids() == [1, 3, 5])
        self.finish("resize", self.name, "r", "3")
        self.send(port, packet(6, trade(6), trade(7)))
        self.assertEqual(run.drain().stats["filtered"], 3)
        self.assertEqual(reader.end().ids(), [1, 3, 5, 7])
        self.assertEqual(self.finish("merge", "odd.tape").out, reader.out)
