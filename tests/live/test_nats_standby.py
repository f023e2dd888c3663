"""A primary and a standby, merged through a real NATS server, in a network namespace."""

import random
import signal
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
    def handler(self, subject):
        feed = f"udp://{GROUP[0]}:{GROUP[1]},iface=lo,{ITCH}"
        name = f"{self.name}_{subject}"
        run = self.start("merge", feed, "--max-ahead=off", "-o", self.url(subject), "--name", name)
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
