"""`bench` and `doctor`. No test here depends on how fast the host is."""

import json
import os
import re
import signal
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from rig import TAPELINE, LiveTest, eventually

CPUS = sorted(os.sched_getaffinity(0))
BRIEF = "--duration", "10ms", "--rate", "20k"
PEERS = ["bare cache line", "Boost and a heap", "TBB and a heap"]
SVG = "{http://www.w3.org/2000/svg}"
SERIES = SVG + "path[@class='series']"


def plots_in(page):
    return [ElementTree.fromstring(svg) for svg in re.findall(r"(?s)<svg.*?</svg>", page)]


def on_one_cpu(*arguments):
    command = ["taskset", "-c", str(CPUS[0]), TAPELINE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)


@unittest.skipIf(len(CPUS) < 2, "it needs two CPUs")
class Bench(LiveTest):
    def report(self, *flags):
        return json.loads(self.finish("bench", "--json", *flags).out)

    def test_every_path_and_style_is_measured_beside_the_peers(self):
        for path, style in zip(
            ["memory", "memory", "shm", "shm", "udp", "udp"],
            ["none", "broadcast", "none", "round_robin", "hash", "numeric"],
            strict=True,
        ):
            report = self.report(*BRIEF, "--path", path, "--dispatch", style, "--ports", "3")
            floor = ["bare recv loop"] if path == "udp" else []
            self.assertEqual(
                [c["name"] for c in report["contenders"]], ["Tapeline", *floor, *PEERS]
            )
            self.assertEqual((report["trades"], report["dispatch"]), (200, style))
            ours = report["contenders"][0]
            self.assertGreater(ours["samples"], 150)
            self.assertEqual(list(ours["total_ns"].values()), sorted(ours["total_ns"].values()))
            self.assertGreaterEqual(ours["wait_ns"]["p50"], 99_000)
        self.assertEqual(list(Path("/dev/shm").glob("tapeline.tape.bench-*")), [])

    def test_behind_a_quiet_feed_every_trade_waits_out_the_hold(self):
        ours = self.report(*BRIEF, "--quiet-feed", "--max-hold", "250us")["contenders"][0]
        self.assertAlmostEqual(ours["wait_ns"]["p50"], 250_000, delta=100)
        self.assertGreaterEqual(ours["total_ns"]["p50"], ours["wait_ns"]["p50"])

    def test_a_stall_shows_in_every_trade_that_it_delays(self):
        flags = "--rate", "1k", "--duration", "0.2s", "--stall", "50ms", "--ports", "1"
        for one in self.report(*flags)["contenders"]:
            self.assertGreater(one["total_ns"]["p90"], 25_000_000)

    def test_a_capture_gives_its_feeds_and_its_name_stays_text_in_the_page(self):
        self.generate("--events", "4k", "--venues", "nyse,psx")
        name = "<b>'&.pcap"
        (self.folder / "psx.pcap").rename(self.folder / name)
        files = "--html", "b.html", "--svg", "b.svg", "--hgrm", "{name}.hgrm"
        inputs = "--capture", "nyse.pcap", "--capture", name
        report = self.report(*inputs, *files, "--duration", "10ms", "--rate", "50k,20k")
        self.assertEqual((report["ports"], report["max_hold_ns"]), (3, 10**6))
        self.assertEqual([point["rate"] for point in report["rates"]], [20_000, 50_000])
        page = (self.folder / "b.html").read_text()
        self.assertIn("&#60;b&#62;&#39;&#38;.pcap", page)
        self.assertNotRegex(page, "<b>|<script|src=|href=")
        plots = [*plots_in(page), ElementTree.parse(self.folder / "b.svg").getroot()]
        self.assertEqual([len(plot.findall(SERIES)) for plot in plots], [4] * 5)
        self.assertEqual(len(list(self.folder.glob("*.hgrm"))), 4)
        last = (self.folder / "tapeline.hgrm").read_text().splitlines()[-4].split()
        ours = report["contenders"][0]
        self.assertEqual(
            (round(float(last[0]) * 1000), int(last[2])), (ours["total_ns"]["max"], ours["samples"])
        )
        part = self.report(*inputs, "--duration", "3ms", "--rate", "20k", "--max-hold", "100us")
        self.assertIn("% of the capture's trades", " ".join(part["remarks"]))
        self.assertIn("an input", self.finish("bench", *inputs, "--svg", name, status=2).err)
        (self.folder / name).rename(self.folder / "tapeline.pcap")
        flags = "--capture", "tapeline.pcap", "--hgrm", "{name}.pcap"
        self.assertIn("an input", self.finish("bench", *flags, status=2).err)

    def test_a_sweep_ends_once_tapeline_falls_behind(self):
        rates = self.report("--rate", "sweep", "--path", "udp", "--duration", "2ms")["rates"]
        self.assertEqual(rates[0]["rate"], 10_000)
        self.assertTrue(any(point["contenders"][0]["saturated"] for point in rates))
        self.assertLess(rates[-1]["rate"], 10**8)

    def test_bounds_set_the_exit_status_and_an_earlier_run_is_compared(self):
        old = self.report(*BRIEF, "--fail-above", "p99=1h,engine.max=1h")
        old["contenders"][0]["total_ns"]["p50"] = 10**15
        (self.folder / "old.json").write_text(json.dumps(old))
        flags = "--compare", "old.json", "--fail-above", "p50=1us", "--burst", "2"
        run = self.finish("bench", *BRIEF, *flags, status=1)
        self.assertRegex(run.out, r"Tapeline, total +-100%")
        self.assertIn("not alike", run.out)
        self.assertIn("above 1us", run.err)

    def test_a_bound_holds_at_every_listed_rate_and_another_host_is_noticed(self):
        old = self.report(*BRIEF) | {"place": "CPU 8 to CPU 9 of another"}
        (self.folder / "old.json").write_text(json.dumps(old))
        flags = "--rate", "20k,30k", "--round", "5ms", "--fail-above", "p50=1ns", "--compare"
        run = self.finish("bench", "--duration", "10ms", *flags, "old.json", status=1)
        self.assertEqual(re.findall(r"at (\w+) trades/s", run.err), ["20k", "30k"])
        self.assertRegex(run.out, r"(?s)of 2 rounds.*not alike.*of another")

    def test_a_signal_gives_the_rounds_so_far(self):
        run = self.start("bench", "--duration", "1h", "--rate", "100k", "--json")
        tasks = Path(f"/proc/{run.process.pid}/task")
        eventually(lambda: len(list(tasks.iterdir())) > 2)
        self.assertGreater(json.loads(run.end(by=signal.SIGINT).out)["rounds"], 0)


class Refusals(LiveTest):
    def test_bad_flags_are_refused_with_a_remedy(self):
        (self.folder / "other.json").write_text('{"in": 1}')
        (self.folder / "one.csv").write_text("time,symbol,price\n1700000000,A,1\n")
        for flags, status, words in (
            (["--rate", "fast"], 2, "50k"),
            (["--rate", "nan"], 2, "50k"),
            (["--ports", "0"], 2, "1 to 1024"),
            (["--quiet-feed", "--max-hold", "off"], 2, "200us"),
            (["--path", "xdp"], 2, "--iface A:B"),
            (["--path", "udp", "--iface", "lo"], 2, "two interfaces"),
            (["--path", "udp", "--ports", "1,257"], 2, "up to 256"),
            (["--width", "2"], 2, "--dispatch"),
            (["--cpus", "0"], 2, "name two"),
            (["--cpus", "0,60000"], 2, "not available"),
            (["--fail-above", "p98=1us"], 2, "p99.9"),
            (["--html", "a", "--svg", "a"], 2, "another file"),
            (["--compare", "other.json", "--hgrm", "other.json"], 2, "another file"),
            (["--hgrm", "{name}/h.hgrm"], 1, "cannot write"),
            (["--capture", "udp://127.0.0.1:9"], 2, "Record the feed"),
            (["--cpus", "0-2"], 2, "--dispatch"),
            (["--ports", "1024", "--rate", "1k"], 2, "--duration 41s"),
            (["--stall", "3s"], 2, "Lower --stall or --rate"),
            (["--capture", "one.csv"], 2, "span no time"),
            (["--compare", "other.json"], 1, "not a report of bench"),
            (["--compare", "."], 1, "cannot read"),
            (["--html", "absent/a.html"], 1, "cannot write"),
        ):
            self.assertIn(words, self.finish("bench", *flags, status=status).err)

    def test_one_core_is_too_few(self):
        run = on_one_cpu("bench")
        self.assertEqual(run.returncode, 1)
        self.assertIn("two cores", run.stderr)


class Doctor(LiveTest):
    def test_every_check_is_reported_and_only_strict_fails_on_a_finding(self):
        run = on_one_cpu("doctor", "--json", "--measure", "5ms")
        self.assertEqual(run.returncode, 0)
        checks = {check["name"]: check for check in json.loads(run.stdout)["checks"]}
        self.assertEqual(list(checks)[-3:], ["XDP", f"jitter on CPU {CPUS[0]}", "core to core"])
        self.assertIn("IRQ affinity", checks)
        self.assertIn("taskset", checks["allowed CPUs"]["advice"])
        self.assertEqual(on_one_cpu("doctor", "--strict", "--measure", "off").returncode, 1)
        self.assertIn("1ms or more", self.finish("doctor", "--measure", "0", status=2).err)

    @unittest.skipIf(len(CPUS) < 2, "it needs two CPUs")
    def test_it_times_a_cache_line(self):
        run = self.finish("doctor", "--measure", "1ms", "--cpus", f"{CPUS[0]},{CPUS[1]}")
        self.assertRegex(run.out, rf"a cache line takes [1-9]\d*ns to CPU {CPUS[1]}")


class Advise(LiveTest):
    def test_its_page_has_a_line_for_each_feed(self):
        self.generate("--events", "4k", "--venues", "nyse,psx")
        self.finish("advise", "nyse.pcap", "psx.pcap", "--html", "a.html")
        plots = plots_in((self.folder / "a.html").read_text())
        self.assertEqual([len(plot.findall(SERIES)) for plot in plots], [5, 4])
