"""What a running handler never does. Run it through in_namespace."""

import os
import struct

from veth import require_xdp

from rig import ITCH, LiveTest, Run, packet, trade, trading_action

EXTRA = 600  # Trades on each of the two feeds that this file sends itself.


def iex_trade(number):
    body = struct.pack("<cBq8sIqq", b"T", number % 256, number, b"I%-7d" % number, 1, 1, number)
    head = struct.pack("<BBHIIHHqqq", 1, 0, 0x8003, 1, 1, 2 + len(body), 1, 0, number, number)
    return head + struct.pack("<H", len(body)) + body


class QuietPath(LiveTest):
    def watch(self, receiver):
        """Allocations, locks and system calls, then looks at the sockets and milliseconds."""
        market = "--events", "30k", "--symbols", "2000", "--loss", "2%", "--recoverable"
        streams = self.generate(*market)
        common = f"iface=lo,receiver={receiver},silence=off"
        inputs = [
            f"udp://127.0.0.1:7001,{common},feed=iex",
            f"udp://127.0.0.1:7002,{common},{ITCH}",
        ]
        routes = []
        for number, stream in enumerate(streams):
            a, b = f"127.0.0.1:{6000 + number}", f"127.0.0.1:{6100 + number}"
            inputs.append(f"udp://{a},line_b={b},{common},date=2026-03-09")
            routes += [
                f"--route={at}={to}" for at, to in zip(stream["addresses"], (a, b), strict=True)
            ]
        in_market = len((self.folder / "truth.csv").read_text().splitlines()) - 1
        self.assertGreater(in_market, 1000)

        # Every session has begun by then, and most symbols have yet to trade.
        span = str(in_market // 5), str(in_market + 2 * EXTRA)
        run = Run(self.folder, [*span, *inputs], os.environ["WATCHED_HANDLER"])
        self.addCleanup(run.process.wait)
        self.addCleanup(run.process.kill)
        run.ports()
        self.send(7001, iex_trade(1))
        self.send(7002, packet(1, trade(1), trading_action("A", b"T")))
        self.finish("replay", "nyse.pcap", "psx.pcap", "phlx.pcap", "--speed", "4", *routes)
        for number in range(2, EXTRA + 1):
            name = f"N{number}"
            self.send(7001, iex_trade(number))
            self.send(7002, packet(2 * number - 1, trade(number, name), trading_action(name, b"H")))
        return [int(count) for count in run.end().out.split()]

    # The program makes one of each itself, to show that it can see them.
    def test_on_sockets_it_allocates_nothing_and_takes_no_lock(self):
        self.assertEqual(self.watch("kernel")[:2], [1, 1])

    def test_on_af_xdp_it_makes_no_system_call_for_a_packet_either(self):
        require_xdp()
        *forbidden, looks, milliseconds = self.watch("xdp")
        self.assertEqual(forbidden, [1, 1, 1])
        self.assertLessEqual(looks, milliseconds + 2)
