"""Two handlers of one multicast feed, in a network namespace."""

import itertools
import subprocess

from handlers import HandlerTest, kill

from rig import ITCH, eventually, packet, trade

GROUP = "239.1.1.1"


def setUpModule():
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True)
    assert len(links.splitlines()) == 1, "run this through in_namespace"


class Standby(HandlerTest):
    def setUp(self):
        super().setUp()
        self.feed = f"udp://{GROUP}:{self.port},iface=lo,{ITCH}"

    def trades(self, numbers):
        for number in numbers:
            self.socket.sendto(packet(number, trade(number)), (GROUP, self.port))

    def pair(self, *flags):
        return [
            self.handler(
                "-o",
                f"{self.tape}_{name}",
                "--name",
                f"{self.name}_{name}",
                *own,
                output=f"{name}.tape",
            )
            for name, own in (("a", ()), ("b", flags))
        ]

    def test_either_may_be_killed(self):
        for victim, last in zip((0, 1), itertools.count(200, 200), strict=False):
            with self.subTest(victim=victim):
                self.remove_tapes()
                reader = self.reader(f"{self.tape}_a", f"{self.tape}_b")
                handlers = self.pair()
                self.trades(range(1, last // 2))
                eventually(lambda r=reader: r.err.count("is up") == 2)
                self.await_recording("ab"[victim] + ".tape", last // 2 - 1)
                self.trades([last // 2])
                kill(handlers.pop(victim))
                self.trades(range(last // 2 + 1, last))
                handlers[0].drain()
                self.assertEqual(reader.end().ids(), list(range(1, last)))
                self.assertEqual(
                    self.finish("merge", "a.tape", "b.tape").ids(), list(range(1, last))
                )

    def remove_tapes(self):
        for path in self.folder.glob("*.tape"):
            path.unlink()

    def test_it_is_a_loss_if_both_are_killed(self):
        reader = self.reader(f"{self.tape}_a", f"{self.tape}_b")
        handlers = self.pair()
        self.trades([1])
        eventually(lambda: reader.err.count("is up") == 2)
        for name, handler in zip("ab", handlers, strict=True):
            self.await_recording(f"{name}.tape", 1)
            kill(handler)
        self.assertIn("was killed", reader.end(3).err)
        self.assertIn("no end marker", self.finish("merge", "a.tape", "b.tape", status=3).err)

    def test_a_standby_that_began_after_the_primary_hung_does_not_carry_it_on(self):
        reader = self.reader(f"{self.tape}_a", f"{self.tape}_b")
        primary = self.handler("--name", f"{self.name}_a", output=f"{self.tape}_a")
        self.trades([1, 2])
        eventually(lambda: reader.ids() == [1, 2])
        primary.pause()
        self.trades([3, 4])
        standby = self.handler("--name", f"{self.name}_b", output=f"{self.tape}_b")
        self.trades([5])
        eventually(lambda: reader.ids() == [1, 2, 5])
        kill(primary)
        reader.says("is down")
        standby.drain()
        self.assertIn("was killed", reader.end(3).err)

    def test_a_handler_of_other_symbols_is_no_standby(self):
        primary, other = self.pair("--symbols", "GE")
        self.trades([1])
        self.await_recording("a.tape", 1)
        kill(primary)
        self.trades([2])
        other.drain()
        self.finish("merge", "a.tape", "b.tape", status=3)

    def test_a_gap_of_one_is_no_loss_if_the_other_has_those_messages(self):
        standby = self.handler(output="b.tape")
        first = self.handler("--resume", "--name", f"{self.name}_a")
        self.trades([1, 2])
        self.await_recording("day-1.tape", 2)
        kill(first)
        self.trades([3, 4])
        second = self.handler("--resume", "--name", f"{self.name}_a")
        self.trades([5])
        self.await_recording("day-2.tape", 5)
        second.drain(3)
        standby.drain()
        self.finish("merge", "day-*.tape", status=3)
        whole = self.finish("merge", "day-*.tape", "b.tape")
        self.assertEqual((whole.ids(), whole.stats["missing"]), ([1, 2, 3, 4, 5], 0))
