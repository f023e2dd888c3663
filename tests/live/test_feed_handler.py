"""The example feed handler, which tests/install builds outside the checkout."""

import json
import os
import signal
import struct

from rig import ANY_PORT, MIDNIGHT, LiveTest, Run, eventually, packet, trade


def acme(nanoseconds):
    return struct.pack("<qII", MIDNIGHT + nanoseconds, 1234, 50) + b"WILE"


class FeedHandler(LiveTest):
    def test_its_own_protocol_is_published_recorded_and_watched_beside_itch(self):
        arguments = [self.name, ANY_PORT, f"{ANY_PORT},date=2020-01-30"]
        handler = Run(self.folder, arguments, os.environ["FEED_HANDLER"])
        self.addCleanup(handler.process.wait)
        self.addCleanup(handler.process.kill)
        own, itch = handler.ports()
        subscriber = self.start("merge", f"shm://{self.name}", "--name", f"{self.name}_reader")

        def arrives(port, datagram, count):
            self.send(port, datagram)
            eventually(lambda: len(subscriber.rows()) == count)

        arrives(own, packet(1, acme(1)), 1)
        arrives(itch, packet(1, trade(2)), 2)
        arrives(own, packet(3, acme(3)), 3)

        def look():
            (run,) = json.loads(self.finish("top", self.name, "--json").out)["runs"]
            return [one["missing"] for one in run.get("inputs", [])] == [1, 0]

        eventually(look)
        self.assertIn("2 to 2", handler.end(3, signal.SIGINT).err)
        expected = [("ACME", "WILE", "12.34", ""), ("XNAS", "IBM", "1", "")]
        expected.append(("ACME", "WILE", "12.34", "gap"))
        for run in (subscriber.end(3), self.finish("merge", f"{self.name}.tape", status=3)):
            seen = [(row["venue"], row["symbol"], row["price"], row["flags"]) for row in run.rows()]
            self.assertEqual(seen, expected)
            self.assertEqual(run.stats["out"], 3)
