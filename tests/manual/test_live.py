"""The examples that need company: a venue, a broker, a publisher or a running job."""

import functools
import json
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

from named_files import furnish
from pages import command
from terminal import ExampleTest, eventually

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
NYSE_A, NYSE_B, PSX_A = "239.1.1.1:31111", "239.1.1.2:31112", "239.2.1.1:31211"
STAGED = []


def scene(page, *starts):
    """The test is given the page's commands that start so, and the files that they name."""
    STAGED.extend((page, start) for start in starts)

    def decorate(test):
        @functools.wraps(test)
        def staged(self):
            furnish(self.folder, page)
            test(self, *(command(page, start) for start in starts))

        return staged

    return decorate


def listened_to(handler):
    """Its inputs' addresses, as it gives them."""
    line = re.search(r"listening.*", handler.listening().err)[0]
    return re.findall(r"udp://([\d.:]+)", line)


class Examples(ExampleTest):
    def trades_in(self, inputs):
        return self.finish(f"tapeline merge {inputs} -o null:").delivered

    def send(self, capture, routes, flags=""):
        routed = " ".join(f"--route {origin}={target}" for origin, target in routes.items())
        self.start(f"tapeline replay {capture} --max-gap 50ms {routed} {flags}").produced()

    def start_hub(self):
        self.assertTrue(NATS_SERVER, "nats-server is not installed")
        hub = self.start(f"{NATS_SERVER} --addr 127.0.0.1 --jetstream --store_dir hub")
        hub.until(lambda: "Server is ready" in hub.err)

    @scene("README.md", "./run merge udp://")
    def test_the_readmes_handler_records_a_day(self, listen):
        handler = self.start(listen.text)
        [group] = listened_to(handler)
        self.send("psx.pcap", {PSX_A: group})
        self.assertEqual(handler.interrupt().produced().delivered, self.trades_in("psx.pcap"))

    @scene("README.md", "./run merge nats://")
    def test_the_readme_merges_sites(self, read):
        self.start_hub()
        self.finish("tapeline merge nyse.pcap -o nats://hub:4222/tape.ny")
        self.finish("tapeline merge psx.pcap,venue=XPSX -o nats://hub:4222/tape.chi")
        self.assertEqual(self.type_in(read).delivered, self.trades_in("day.tape"))

    @scene(
        "run-a-handler.md",
        "tapeline merge udp://127.0.0.1:31111",
        "tapeline merge shm://tape",
        "tapeline replay market/nyse",
        "tapeline top demo",
    )
    def test_the_guides_handler_publishes_every_trade(self, listen, read, send, top):
        self.finish("tapeline generate -o market --events 20000")
        handler = self.start(listen.text).listening()
        reader = self.start(read.text).listening()
        self.type_in(send)
        expected = self.trades_in("market/nyse.pcap market/psx.pcap")
        eventually(lambda: f" {expected} " in self.type_in(top).out)
        self.assertEqual(handler.interrupt().produced().delivered, expected)
        self.assertIn(",XPSX,IBM,", reader.produced().out)
        self.assertEqual(self.trades_in("demo-1.tape"), expected)

    @scene("live.md", "tapeline merge udp://", "tapeline top", "curl ")
    def test_a_handler_of_two_venues_is_watched(self, listen, top, scrape):
        handler = self.start(listen.text).listening()
        line_a, line_b, psx, server = re.findall(r"[\d.]+:\d+", listen.text)[:4]
        self.send("nyse.pcap", {NYSE_A: line_a, NYSE_B: line_b})
        self.send("psx.pcap", {PSX_A: psx}, f"--recover {PSX_A}={server}")
        self.assertIn(psx, self.type_in(top).out)
        metrics = self.type_in(scrape).out
        self.assertIn('tapeline_input_gaps_total{run="equities",input="', metrics)
        self.assertRegex(metrics, r"packets_b_total\{.*\} [1-9]")
        expected = self.trades_in(f"nyse.pcap,stream={NYSE_A} psx.pcap")
        self.assertEqual(handler.interrupt().produced().delivered, expected)

    @scene(
        "run-a-handler.md",
        "tapeline merge udp://127.0.0.1:26477",
        "tapeline merge shm://desk",
        "tapeline replay market/psx",
        "tapeline top desk",
        "tapeline merge 'day-",
    )
    def test_the_guides_handler_outlives_a_kill(self, listen, follow, send, top, merge):
        self.finish("tapeline generate -o market --events 5000")
        first = self.start(listen.text).listening()
        reader = self.start(follow.text).listening()
        venue = self.start(send.text)
        seen = self.folder / "seen.csv"
        reader.until(lambda: seen.exists() and seen.read_text().count("\n") > 10)
        first.kill()
        second = self.start(listen.text).listening()
        self.type_in(top)
        venue.produced()
        second.interrupt().produced()
        expected = self.trades_in("market/psx.pcap")
        self.assertEqual(reader.interrupt().produced().delivered, expected)
        self.assertEqual(self.type_in(merge).delivered, expected)

    @scene(
        "backtest.md",
        *("tapeline merge udp://", "momentum shm://desk", "tapeline replay market/"),
        *("momentum 'live-", "cmp live.log"),
        *("tapeline replay 'live-", "momentum shm://test", "cmp replayed.log"),
        "momentum market/",
    )
    def test_the_guides_strategy_writes_one_log(self, listen, trade, send, *backtests):
        recorded, compare, replay, replayed, compare_again, captured = backtests
        self.finish("tapeline generate -o market --events 50000")
        handler = self.start(listen.text).listening()
        strategy = self.start(trade.text)
        strategy.until(lambda: "subscribed" in strategy.err)
        self.type_in(send)
        handler.interrupt().end(3)
        strategy.end()
        self.assertIn(" loss ", (self.folder / "live.log").read_text())
        self.start(recorded.text).end(3)
        self.finish(compare.text)
        publisher = self.start(replay.text)
        self.finish(replayed.text)
        publisher.end(3)
        self.finish(compare_again.text)
        self.assertIn(" buy ", self.finish(captured.text).out)

    @scene("recording.md", "tapeline merge udp://", "tapeline merge 'raw-")
    def test_raw_packets_give_the_handlers_trades(self, listen, decode):
        handler = self.start(listen.text)
        [group] = listened_to(handler)
        self.send("psx.pcap", {PSX_A: group})
        expected = self.trades_in("psx.pcap")
        self.assertEqual(handler.interrupt().produced().delivered, expected)
        self.assertEqual(self.type_in(decode).delivered, expected)

    @scene("recovery.md", "tapeline merge udp://127.0.0.1:26477", "tapeline replay market/psx")
    def test_recovery_is_rehearsed(self, listen, send):
        handler = self.start(listen.text + " --stats stats.json").listening()
        self.type_in(send)
        self.assertEqual(handler.interrupt().produced().delivered, self.trades_in("psx.pcap"))
        [stream] = json.loads((self.folder / "stats.json").read_text())["streams"]
        self.assertGreater(stream["recovered"], 0)

    @scene("nyse.md", "tapeline merge udp://127.0.0.1:31111", "tapeline replay market/nyse")
    def test_a_late_handler_catches_up_on_nyse(self, listen, send):
        (self.folder / "nyse.login").write_text("source_id=TAPE\n")
        handler = self.start(listen.text).listening()
        self.type_in(send)
        expected = self.trades_in(f"nyse.pcap,stream={NYSE_A}")
        self.assertEqual(handler.interrupt().produced().delivered, expected)

    @scene("nats.md", "tapeline merge udp://", "tapeline merge nats://")
    def test_sites_meet_at_a_broker(self, listen, read):
        self.start_hub()
        site = self.start(listen.text)
        [group] = listened_to(site)
        self.send("nyse.pcap", {NYSE_A: group})
        from_ny = site.interrupt().produced().delivered
        from_ldn = self.finish("tapeline merge b.csv -o nats://hub:4222/tape.ldn").delivered
        self.assertEqual(self.type_in(read).delivered, from_ny + from_ldn)
        self.assertTrue((self.folder / "ny.at").read_text())

    @scene("merge.md", "tail ")
    def test_a_growing_file_is_followed(self, follow):
        shutil.copy(self.folder / "market/nyse.csv", self.folder / "live.csv")
        merge = self.start(follow.text)
        # With the pipe still open, only the hold can let the last of these out.
        lines = sum((self.folder / name).read_text().count("\n") for name in ("live.csv", "b.csv"))
        merge.until(lambda: merge.out.count("\n") == lines - 1)
        merge.interrupt().end(-signal.SIGTERM)

    @scene("jobs.md", "tapeline resize")
    def test_a_running_job_is_resized(self, resize):
        run = "tapeline run examples/round_lots.toml"
        expected = self.finish(run).delivered
        # A pipe keeps the job running for as long as the test needs.
        source = self.folder / "examples/market/nyse.pcap"
        capture = source.read_bytes()
        source.unlink()
        source.symlink_to("/dev/stdin")
        job = self.start(run)
        job.process.stdin.write(capture[:-1000])
        job.process.stdin.flush()
        job.until((self.scratch / "tapeline/round_lots.sock").exists)
        self.finish(resize.text)
        job.process.stdin.write(capture[-1000:])
        self.assertEqual(job.produced().delivered, expected)
        self.assertTrue((self.folder / "examples/market/round_lots-7.csv").exists())

    def test_the_cpp_subscriber_reads_to_the_end(self):
        publisher = self.start("tapeline merge - --late fail -o shm://tape")
        times = []

        def publish():
            times.append(len(times) + 1)
            publisher.process.stdin.write(f"{times[-1]},IBM,1\n".encode())
            publisher.process.stdin.flush()

        publisher.process.stdin.write(b"time,symbol,price\n")
        tape = Path("/dev/shm/tapeline.tape.tape")
        publisher.until(lambda: publish() or (tape.exists() and has_magic(tape)))
        reader = self.start(shlex.join([os.environ["TAPELINE_EXAMPLES"], "shared-memory.md"]))
        reader.until(lambda: publish() or reader.out)
        publisher.produced()
        heard = [int(time) for time in reader.end().out.split()]
        self.assertEqual(heard, times[-len(heard) :])


def has_magic(tape):
    with tape.open("rb") as file:
        return file.read(8) == b"TAPESHM\n"
