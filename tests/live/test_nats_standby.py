"""A primary and a standby, merged through a real NATS server, in a network namespace."""

import random
import signal
import struct
import subprocess

from test_nats import NatsTest
from test_nats import setUpModule as require_nats

from rig import ITCH, eventually, packet, trade

GROUP = "239.1.1.1", 11001


def setUpModule():
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True)
    assert len(links.splitlines()) == 1, "run this through in_namespace"
    require_nats()


class Standby(NatsTest):
    def handler(self, subject, *flags, options=""):
        feed = f"udp://{GROUP[0]}:{GROUP[1]},iface=lo,{ITCH}{options}"
        name = f"{self.name}_{subject}"
        flags = *flags, "--max-ahead=off", "--name", name
        run = self.start("merge", feed, "-o", self.url(subject), *flags)
        run.says("listening")
        return run

    def trades(self, numbers):
        for number in numbers:
            self.socket.sendto(packet(number, trade(number)), GROUP)

    def kill_one(self, victim):
        chance = random.Random(victim)
        heard, killed_at, end = (chance.randrange(n, n + 40) for n in (20, 80, 140))
        self.serve()
        handlers = {subject: self.handler(subject) for subject in ("primary", "standby")}
        inputs = [self.url(f"{subject},silence=1500ms,timeout=2s") for subject in handlers]
        reader = self.start("merge", *inputs)
        self.trades(range(1, heard))
        eventually(lambda: reader.err.count("is up") >= 2 and len(reader.ids()) >= heard - 1)
        self.trades(range(heard, killed_at))
        handlers.pop(victim).end(-signal.SIGKILL, by=signal.SIGKILL)
        self.trades(range(killed_at, end - 1))
        reader.says(f"{victim} is down")
        self.trades([end - 1])
        handlers.popitem()[1].drain()
        self.assertEqual(reader.end().ids(), list(range(1, end)))
        self.assertIn("another recording carries its feeds on", reader.err)

    def test_the_primary_may_be_killed(self):
        self.kill_one("primary")

    def test_the_standby_may_be_killed(self):
        self.kill_one("standby")

    def test_a_primary_that_resumes_repeats_nothing(self):
        self.serve()
        server, recording = self.bound_socket(), self.folder / "day-1.tape"
        flags = "--resume", "-o", "day-{n}.tape"
        options = f",recover=127.0.0.1:{server.getsockname()[1]}"
        first = self.handler("primary", *flags, options=options)
        reader = self.start("merge", self.url("primary,follow=true"))
        self.trades([1, 2, 3])
        eventually(lambda: len(self.finish("merge", "day-1.tape", "--allow-loss").ids()) == 3)
        recorded = recording.read_bytes()
        self.trades([4, 5, 6])
        eventually(lambda: len(reader.ids()) == 6)
        first.end(-signal.SIGKILL, by=signal.SIGKILL)
        recording.write_bytes(recorded)  # It is as if the last block had not been written.
        second = self.handler("primary", *flags, options=options)
        self.trades([9])
        request, handler = server.recvfrom(100)
        self.assertEqual(struct.unpack(">QH", request[10:]), (1, 8))
        server.sendto(packet(1, *map(trade, range(1, 9))), handler)
        eventually(lambda: reader.ids()[-1] == 9)
        second.drain()
        self.assertEqual(reader.drain().ids(), list(range(1, 10)))
