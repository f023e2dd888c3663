"""Where a run's threads go, how its losses travel, and how its outputs fail alone."""

import json
import os
import signal

from rig import ANY_PORT, ITCH, LiveTest, eventually, packet, statuses_in, trade

FEED = f"{ANY_PORT},{ITCH}"


def gaps_in(path):
    return [status[1:] for status in statuses_in(path.read_bytes()) if status[0] == "gap"]


class Threads(LiveTest):
    def test_a_job_file_pins_nothing_if_told_not_to(self):
        (self.folder / "a.csv").write_text("time,price\n1,2\n")
        (self.folder / "job.toml").write_text(
            '[operator.feed]\nkind = "source"\nfrom = ["a.csv"]\n'
            '[operator.out]\nkind = "sink"\ninputs = ["feed"]\nto = "b.csv"\n'
        )
        pinned = self.finish("run", "job.toml").stats["threads"]
        self.assertTrue(any(thread["cpu"] is not None for thread in pinned))
        free = self.finish("run", "job.toml", "--no-pin").stats["threads"]
        self.assertEqual({thread["cpu"] for thread in free}, {None})

    def test_sockets_merge_and_publisher_share_a_thread(self):
        run = self.finish("merge", FEED, FEED, "-o", f"shm://{self.name}", "--duration", "200ms")
        (path,) = [one["operators"] for one in run.stats["threads"] if "merge" in one["operators"]]
        self.assertLessEqual({"input_0", "input_1", "publish"}, set(path))

    def test_each_input_of_a_source_has_its_own_gauges(self):
        feeds = json.dumps([f"{FEED},silence=60s", f"{FEED},silence=60s", f"{FEED},silence=100ms"])
        (self.folder / "job.toml").write_text(
            f'[operator.feeds]\nkind = "source"\nfrom = {feeds}\n'
            '[operator.out]\nkind = "sink"\ninputs = ["feeds"]\nto = "-"\n'
        )
        run = self.start("run", "job.toml")
        for port in run.ports():
            self.send(port, packet(1, trade(port)))

        def look():
            (seen,) = json.loads(self.finish("top", self.name, "--json").out)["runs"]
            return [one["up"] for one in seen.get("inputs", [])] == [1, 1, 0]

        eventually(look)
        run.drain()


class Losses(LiveTest):
    def record_a_gap(self, *outputs):
        run = self.start("merge", FEED, *outputs)
        self.send(run.ports()[0], packet(1, trade(1)), packet(5, trade(5, "GE")))
        run.says("2 to 4")
        return run

    def test_a_tape_with_a_gap_is_a_loss_again_through_any_copy_or_filter(self):
        self.record_a_gap("-o", "a.tape").drain(3)
        gaps = gaps_in(self.folder / "a.tape")
        self.assertEqual([gap[2:] for gap in gaps], [(2, 4)])
        for flag in ("--as=trades", "--symbols=NONE", "--where=size < 0", "--sort", "--late=pass"):
            with self.subTest(flag):
                copy = self.finish("merge", "a.tape", "-o", "b.tape", flag, status=3)
                self.assertEqual(copy.stats["missing"], 3)
                self.assertEqual(gaps_in(self.folder / "b.tape"), gaps)
        self.finish("merge", "b.tape", "--allow-loss")

    def test_a_gap_that_comes_by_two_routes_is_one_and_a_gap_that_recurs_is_two(self):
        self.generate("--events", "20000", "--loss", "0.1")
        capture = "psx.pcap,venue=XPSX"
        missing = self.finish("merge", capture, "-o", "a.tape", status=3).stats["missing"]
        gaps = gaps_in(self.folder / "a.tape")
        self.assertGreater(len(gaps), 5)
        (self.folder / "twice.tape").write_bytes(2 * (self.folder / "a.tape").read_bytes())
        self.finish("replay", "a.tape", "--loop=2", "--speed=max", "-o", "loops.tape", status=3)
        routes = {("a.tape", capture): 1, ("twice.tape",): 1, ("loops.tape",): 2}
        for inputs, times in routes.items():
            with self.subTest(inputs):
                run = self.finish("merge", *inputs, "-o", "b.tape", status=3)
                self.assertEqual(run.stats["missing"], times * missing)
                self.assertCountEqual(gaps_in(self.folder / "b.tape"), times * gaps)
        (self.folder / "job.toml").write_text(
            'operator.feed = {kind = "source", from = "a.tape"}\n'
            'operator.odd = {kind = "filter", inputs = ["feed"], where = "size < 100"}\n'
            'operator.round = {kind = "filter", inputs = ["feed"], where = "size >= 100"}\n'
            'operator.out = {kind = "sink", inputs = ["odd", "round"], to = "c.tape"}\n'
        )
        self.assertEqual(self.finish("run", "job.toml", status=3).stats["missing"], missing)
        self.assertCountEqual(gaps_in(self.folder / "c.tape"), gaps)

    def test_a_gap_passes_through_two_relays(self):
        first, second = f"shm://{self.name}_1", f"shm://{self.name}_2"
        relay = self.start("merge", first, "-o", second, "--name", f"{self.name}_relay")
        reader = self.start(
            "merge", second, "-o", "r.tape", "-o", "-", "--name", f"{self.name}_end"
        )
        handler = self.record_a_gap("-o", first)
        eventually(lambda: reader.ids() == [1, 5])
        handler.drain(3)
        relay.end(3)
        self.assertEqual(reader.end(3).stats["missing"], 3)
        self.assertEqual([gap[2:] for gap in gaps_in(self.folder / "r.tape")], [(2, 4)])


class Outputs(LiveTest):
    def test_a_stalled_output_of_a_relay_costs_the_others_nothing(self):
        count = 300_000  # More than an output's backlog holds.
        os.mkfifo(self.folder / "stalled")
        stalled = os.open(self.folder / "stalled", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, stalled)
        first, second = f"shm://{self.name}_1", f"shm://{self.name}_2"
        outputs = ["-o", second, "-o", "stalled", "-o", "r.tape"]
        relay = self.start("merge", first, *outputs, "--name", f"{self.name}_relay")
        reader = self.start("merge", second, "--name", f"{self.name}_end")
        handler = self.start("merge", FEED, "-o", first)
        (port,) = handler.ports()
        for start in range(1, count, 1000):
            for number in range(start, start + 1000, 25):
                self.send(port, packet(number, *map(trade, range(number, number + 25))))
            eventually(lambda last=start + 999: reader.ends_with(last))
        handler.end(by=signal.SIGTERM)
        relay.process.send_signal(signal.SIGTERM)
        relay.says("stalled: the run is waiting")
        self.assertIn("its reader has taken nothing for 5 s", relay.end(3).err)
        self.assertTrue(os.read(stalled, 1 << 20).endswith(b"\n"))
        self.assertEqual(reader.end().ids(), list(range(1, count + 1)))
        self.assertEqual(self.finish("merge", "r.tape").ids(), list(range(1, count + 1)))

    def test_an_output_that_fails_is_reported_at_once_and_the_others_go_on(self):
        run = self.start("merge", FEED, "-o", "/dev/full", "-o", "-")
        (port,) = run.ports()
        self.send(port, packet(1, trade(1)))
        run.says("/dev/full.*space")
        self.send(port, packet(2, trade(2)))
        eventually(lambda: run.ids() == [1, 2])
        self.assertEqual(run.drain(3).stats["dropped"], 2)
