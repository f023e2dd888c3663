"""Each trade once, live: two handlers of one channel, by socket, shared memory and broker."""

import signal
import subprocess
import unittest
import urllib.request

from nats_rig import NATS_SERVER, Server, free_ports
from wire import CHANNELS, DAY, OPEN, Iex, Itch, Pillar, session_of

from rig import ANY_PORT, TAPELINE, LiveTest, eventually


def feed_of(channel):
    return f"{ANY_PORT},{channel.options},date=2020-01-30"


def payloads(channel, count):
    return [payload for _, payload in session_of(channel, range(1, count + 1))]


def has_nats():
    closed = f"nats://127.0.0.1:{free_ports(1)[0]}/x"
    said = subprocess.run([TAPELINE, "merge", closed], capture_output=True, check=False).stderr
    return NATS_SERVER is not None and b"no NATS client" not in said


class Live(LiveTest):
    def hand_over(self, run, channel, ports, handlers=()):
        """The first port has trades 1 to 20. The second joins late, and has 11 to 30."""
        packets = payloads(channel, 30)
        self.send(ports[0], *packets[:21])
        # They leave although the second has not yet spoken.
        eventually(lambda: len(run.ids()) == 20)
        first = run.rows()
        self.send(ports[1], *packets[11:])
        eventually(lambda: 30 in run.ids())
        for handler in handlers:
            handler.drain()
        # A reader ends with its publishers, and a signal might come as it exits.
        run.end(by=None if handlers else signal.SIGTERM)
        self.assertEqual(run.ids(), list(range(1, 31)))
        self.assertEqual(run.rows()[:20], first)
        counts = [run.stats[name] for name in ("in", "out", "filtered", "duplicates", "late")]
        self.assertEqual(counts, [30, 30, 0, 10, 0])

    def through_handlers(self, channel, urls, options=""):
        handlers = [self.start("merge", feed_of(channel), "-o", url) for url in urls]
        ports = [handler.ports()[0] for handler in handlers]
        run = self.start("merge", *(url + options for url in urls), "--max-hold", "5ms")
        run.says("listening")
        self.hand_over(run, channel, ports, handlers)

    def test_two_sockets(self):
        for kind in CHANNELS:
            with self.subTest(kind.__name__):
                run = self.start("merge", feed_of(kind()), feed_of(kind()))
                self.hand_over(run, kind(), run.ports())

    def test_two_sockets_of_a_job(self):
        (self.folder / "job.toml").write_text(
            f'[operator.a]\nkind = "source"\nfrom = "{feed_of(Itch())}"\n'
            f'[operator.b]\nkind = "source"\nfrom = "{feed_of(Itch())}"\n'
            '[operator.all]\nkind = "merge"\ninputs = ["a", "b"]\n'
            '[operator.out]\nkind = "sink"\ninputs = ["all"]\nto = "-"\n'
        )
        run = self.start("run", "job.toml")
        self.hand_over(run, Itch(), run.ports())

    def test_two_shared_tapes(self):
        for kind in CHANNELS:
            with self.subTest(kind.__name__):
                urls = [f"shm://{self.name}{kind.__name__}{n}" for n in range(2)]
                self.through_handlers(kind(), urls)

    @unittest.skipUnless(has_nats(), "it needs nats-server, and a build with libnats")
    def test_two_subjects(self):
        server = Server(self.folder)
        self.addCleanup(server.kill)
        for kind in CHANNELS:
            with self.subTest(kind.__name__):
                urls = [f"nats://{server.address}/{kind.__name__}{n}" for n in range(2)]
                self.through_handlers(kind(), urls)

    def test_two_feeds_of_a_venue_unless_both_are_asked_for(self):
        for flags, copies in (([], 1), (["--keep-duplicates"], 2)):
            run = self.start("merge", feed_of(Iex()), feed_of(Iex()), *flags)
            for port, feed in zip(run.ports(), (Iex(), Iex(protocol=0x8004)), strict=True):
                self.send(port, *payloads(feed, 5))
            self.assertEqual(sorted(run.drain().ids()), sorted([1, 2, 3, 4, 5] * copies))

    def test_two_channels_whose_numbers_are_the_same(self):
        run = self.start("merge", feed_of(Pillar()), feed_of(Pillar()))
        named, unnamed = run.ports()
        self.send(named, *payloads(Pillar(1), 5))
        self.send(unnamed, *payloads(Pillar(2), 5)[1:])
        self.assertEqual(len(run.drain().ids()), 10)

    def test_the_counters_show_duplicates_and_bad_times(self):
        address = f"127.0.0.1:{free_ports(1)[0]}"
        channel = Iex()
        run = self.start("merge", feed_of(channel), feed_of(channel), "--metrics", address)
        ports = run.ports()
        for port in ports:
            self.send(port, *payloads(channel, 3))
        future = channel.trade(OPEN + 36_500 * DAY, 4)
        self.send(ports[0], channel.packet(5, [future], OPEN))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def shows(name, operator, value):
            with opener.open(f"http://{address}/metrics") as reply:
                lines = reply.read().decode().splitlines()
            return any(
                f"_{name}" in line and f'"{operator}"' in line and line.endswith(f" {value}")
                for line in lines
            )

        eventually(lambda: shows("duplicates", "deduplicate", 3) and shows("bad_time", "merge", 1))
        self.assertEqual(run.drain().stats["bad_time"], 1)
