"""Run it through in_namespace."""

import socket

from rig import ITCH, LiveTest, eventually, packet, trade

SERVER = "127.0.0.1:9000"


class Multicast(LiveTest):
    def setUp(self):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is no namespace of ours"
        super().setUp()

    def test_two_groups_on_one_port_are_kept_apart(self):
        groups = "239.9.9.1", "239.9.9.2"
        runs = [self.start("merge", f"udp://{group}:9001,iface=lo,{ITCH}") for group in groups]
        loopback = socket.inet_aton("127.0.0.1")
        self.socket.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, loopback)
        for run in runs:
            run.ports()
        for number, group in enumerate(groups, 1):
            self.socket.sendto(packet(1, trade(number)), (group, 9001))
        for number, run in enumerate(runs, 1):
            eventually(run.ids)
            self.assertEqual(run.drain().ids(), [number])
            self.assertEqual(run.stats["streams"][0]["lines"][0]["packets"], 1)

    def test_a_lossy_market_gives_the_true_tape_and_its_recording_the_same_digest(self):
        streams = self.generate(
            *("--events", "12k", "--venues", "nyse,psx", "--loss", "3%", "--recoverable")
        )
        inputs, flags = [], ["--recover", SERVER, "--speed", "2"]
        for stream in streams:
            a, b = stream["addresses"]
            inputs.append(f"udp://{a},line_b={b},iface=lo")
            flags += [f"--route={line}={line},iface=lo" for line in (a, b)]
            if stream["file"] == "psx.pcap":
                inputs[-1] += f",venue=XPSX,date=2026-03-09,recover={SERVER}"
                flags += [f"--loss={line}=20%" for line in (a, b)]
        waits = "--gap-wait", "5s", "--max-hold", "10s", "--max-ahead", "off"
        run = self.start("merge", *inputs, *waits, "-o", "-", "-o", "day.tape")
        run.ports()
        self.finish("replay", "nyse.pcap", "psx.pcap", *flags)
        self.assert_same_but_for_receive_times(run.drain().rows(), "truth.csv")
        self.assertEqual([one["recovered"] > 0 for one in run.stats["streams"]], [0, 0, 1])
        self.assertTrue(all(one["won"] for s in run.stats["streams"] for one in s["lines"]))
        again = self.finish("replay", "day.tape", "--speed", "max", "-o", "null:")
        self.assertEqual(again.stats["digest"], run.stats["digest"])
