"""`replay` and `advise`. The pacer's own test has a clock that can be made to oversleep."""

import json
import re
import signal
import time

from rig import LiveTest, eventually

SECOND = 10**9
START = 1_700_000_000 * SECOND


class Replay(LiveTest):
    def write_trades(self, offsets):
        rows = (f"{START + n},{START + offset},A,1\n" for n, offset in enumerate(offsets))
        (self.folder / "t.csv").write_text("ts_event,ts_recv,symbol,price\n" + "".join(rows))
        self.finish("merge", "t.csv", "-o", "t.tape")

    def test_every_loop_is_paced_into_the_same_outputs(self):
        self.write_trades(range(0, SECOND // 5, SECOND // 1000))
        once = self.finish("merge", "t.tape").out
        before = time.monotonic()
        outputs = "-o", "-", "-o", "twice.tape.zst"
        run = self.finish("replay", "t.tape", "--speed", "0.5", "--loop", "2", *outputs)
        self.assertGreater(time.monotonic() - before, 4 * 0.199)
        self.assertEqual(run.out, once + once.split("\n", 1)[1])
        self.assertEqual(run.stats["replay"]["scheduled_ns"], 4 * 199_000_000)
        again = self.finish("merge", "twice.tape.zst")
        self.assertEqual((again.out, again.stats["digest"]), (run.out, run.stats["digest"]))

    def test_one_record_from_far_ahead_is_cut_short_with_a_warning(self):
        self.write_trades([0, 18 * 3600 * SECOND, 2_000_000])
        run = self.finish("replay", "t.tape", "--max-gap", "100ms")
        self.assertEqual(len(run.rows()), 3)
        self.assertIn("--max-gap cut 1 gaps, the longest of 18h", run.err)

    def test_a_signal_ends_a_long_wait_with_the_output_whole(self):
        self.write_trades([0, 3600 * SECOND])
        run = self.start("replay", "t.tape", "-o", "part.tape")
        run.says("--max-gap")
        run.end(by=signal.SIGINT)
        self.assertEqual(len(self.finish("merge", "part.tape").rows()), 1)

    def test_rows_are_replayed_from_a_time(self):
        (self.folder / "r.csv").write_text(
            "time,x\n" + "".join(f"09:30:0{n},{n}\n" for n in range(9))
        )
        run = self.finish("replay", "r.csv", "--from", "09:30:07", "--speed", "100")
        self.assertEqual(run.out, "time,x\n09:30:07,7\n09:30:08,8\n")
        self.assertEqual(run.stats["replay"]["scheduled_ns"], SECOND // 100)

    def test_a_capture_is_replayed_as_a_live_run_would_have_seen_it(self):
        self.generate("--events", "5k", "--venues", "nyse,psx", "--loss", "5%")
        inputs = "nyse.pcap", "psx.pcap,venue=XPSX", "--allow-loss"
        live = self.finish("merge", *inputs, "--max-hold", "1ms", "--max-ahead", "1s")
        self.assertGreater(live.stats["late"], 0)
        self.assertEqual(self.finish("replay", *inputs, "--speed", "50").out, live.out)

    def test_packets_go_only_where_they_are_routed(self):
        line = self.generate("--events", "100", "--symbols", "2", "--venues", "psx")[0][
            "addresses"
        ][1]
        route = f"{line}=127.0.0.1:{self.socket.getsockname()[1]}"
        run = self.start("replay", "psx.pcap", "--route", route, "--speed", "10")
        capture = (self.folder / "psx.pcap").read_bytes()
        self.socket.settimeout(0.05)
        payloads = []

        def has_all():
            has_ended = run.process.poll() is not None
            try:
                while True:
                    payloads.append(self.socket.recv(65536))
            except TimeoutError:
                return has_ended

        eventually(has_all)
        self.assertEqual(len(payloads), run.end().stats["out"])
        self.assertTrue(payloads and all(payload in capture for payload in payloads))
        self.assertIn("had no --route", run.err)


class Advise(LiveTest):
    def late_with(self, hold, *inputs):
        flags = "--max-hold", f"{hold}ns", "-o", "null:", "--allow-loss"
        return self.finish("merge", *inputs, *flags).stats["late"]

    def test_it_predicts_what_merge_then_gives(self):
        self.generate("--events", "15k", "--loss", "3%", "--recoverable")
        inputs = "nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap"
        flags = "--holds", "0,15us,40us,20ms", "--target", "0.2%"
        advice = json.loads(self.finish("advise", *inputs, *flags, "--json").out)
        predicted = [row["late"] for row in advice["holds"][:3]]
        self.assertEqual(len(set(predicted) - {0}), 3)
        for row in advice["holds"][:3]:
            self.assertEqual(self.late_with(row["hold_ns"], *inputs), row["late"])
            self.assertEqual(sum(feed["late"] for feed in row["feeds"]), row["late"])
        best = advice["smallest"]
        most = 0.002 * best["trades"]
        shorter = best["hold_ns"] - max(1000, best["hold_ns"] // 100)
        self.assertLessEqual(self.late_with(best["hold_ns"], *inputs), most)
        self.assertGreater(self.late_with(shorter, *inputs), most)
        flag = re.search(r"--max-hold (\d+)us", self.finish("advise", *inputs, *flags).out)
        self.assertEqual(int(flag[1]) * 1000, best["hold_ns"])

    def test_it_keeps_the_decoded_packets_where_it_is_told_to(self):
        self.generate("--events", "1k", "--venues", "nyse")
        run = self.finish("advise", "nyse.pcap", "--temp-dir", "/proc", status=1)
        self.assertRegex(run.err, "/proc: cannot create a temporary file.*--temp-dir")

    def test_a_tape_gives_the_late_counts_of_its_captures(self):
        self.generate("--events", "10k", "--venues", "nyse,psx")
        inputs = "nyse.pcap", "psx.pcap,venue=XPSX"
        self.finish("merge", *inputs, "-o", "day.tape")
        advice = json.loads(self.finish("advise", "day.tape", "--holds", "10us,1s", "--json").out)
        short, long = advice["holds"]
        self.assertGreater(short["late"], 0)
        self.assertEqual(short["late"], self.late_with(10_000, *inputs, "--ties", "arrival"))
        self.assertEqual(long["late"], 0)
        self.assertEqual({feed["name"] for feed in long["feeds"]}, {"XNYS", "XPSX"})
