"""Sockets and AF_XDP on real interfaces. Run it through in_namespace."""

import json
import os
import random
import signal
import socket
import struct
import subprocess
import unittest
from pathlib import Path

from veth import SENDER, VethTest, frames, ip, require_xdp

from rig import ITCH, TAPELINE, eventually, packet, trade

GROUP = "239.1.0.1"


class EitherReceiver:
    def listen(self, options="", *flags):
        feed = f"udp://{GROUP}:5000,iface=a_rx,receiver={self.receiver},{ITCH}{options}"
        run = self.start("merge", feed, *flags)
        run.ports()
        return run

    def test_64_lossy_channels_of_two_lines_give_the_true_tape_beside_other_traffic(self):
        inputs = [
            f"udp://239.1.0.{n}:5000,line_b=239.2.0.{n}:5000,iface=a_rx,iface_b=b_rx,"
            f"receiver={self.receiver},silence=off,{ITCH}"
            for n in range(1, 65)
        ]
        waits = "--gap-wait", "20s", "--max-hold", "20s"
        run = self.start("merge", *inputs, *waits, "--idle", "spin")
        run.ports()
        # Another group on the feeds' port, and another port of one of their groups.
        others = [("239.9.9.9", 5000), (GROUP, 5001)]
        bystanders = [self.join(*address) for address in others]

        chance, sent, truth = random.Random(17), [0] * 65, []
        for time in range(1, 4001):
            channel = chance.randint(1, 64)
            sent[channel] += 1
            truth.append((time, f"S{channel}X{chance.randrange(40)}", sent[channel]))
            datagram = packet(sent[channel], trade(time, truth[-1][1]))
            for line in chance.choices(["ab", "ba", "a", "b"], [7, 1, 1, 1])[0]:
                self.multicast(line, f"239.{1 + (line == 'b')}.0.{channel}", 5000, datagram)
            if time % 400 == 0:
                for address, bystander in zip(others, bystanders, strict=True):
                    self.multicast("a", *address, b"not a feed")
                    self.assertEqual(bystander.recv(100), b"not a feed")

        rows = run.drain().rows()
        self.assertEqual([(int(r["trade_id"]), r["symbol"], int(r["seq"])) for r in rows], truth)
        self.assertEqual({row["flags"] for row in rows}, {""})
        self.assertTrue(all(line["won"] for s in run.stats["streams"] for line in s["lines"]))
        self.assertEqual(self.kernel_has_had() < 100, self.receiver == "xdp")

    def join(self, group, port):
        one = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.addCleanup(one.close)
        one.bind((group, port))
        request = socket.inet_aton(group) + struct.pack("ii", 0, socket.if_nametoindex("a_rx"))
        one.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, request)
        one.settimeout(60)
        return one

    def kernel_has_had(self):
        """Datagrams, since the test began."""
        counts = Path("/proc/net/snmp").read_text().splitlines()
        total = int([line for line in counts if line.startswith("Udp:")][1].split()[1])
        return total - getattr(self, "datagrams_before", 0)

    def setUp(self):
        super().setUp()
        self.datagrams_before = self.kernel_has_had()

    def test_only_the_named_source_is_heard(self):
        run = self.listen(f",source={SENDER}")
        self.multicast("a", GROUP, 5000, packet(1, trade(666)), source="192.0.2.66")
        self.multicast("a", GROUP, 5000, packet(1, trade(1)))
        eventually(run.ids)
        self.assertEqual(run.drain().ids(), [1])
        self.assertEqual(run.stats["streams"][0]["lines"][0]["packets"], 1)

    def test_fragments_and_jumbo_frames_are_not_lost(self):
        run = self.listen("", "--gap-wait", "20s")
        self.multicast("a", GROUP, 5000, packet(1, trade(1)))
        self.multicast("a", GROUP, 5000, packet(2, *map(trade, range(2, 52))))
        self.multicast("a", GROUP, 5000, packet(52, *map(trade, range(52, 102))), room=2900)
        self.multicast("a", GROUP, 5000, packet(102, trade(102)))
        self.assertEqual(run.drain().ids(), list(range(1, 103)))

    def test_a_damaged_packet_is_a_gap_and_never_a_wrong_trade(self):
        run = self.listen()
        self.multicast("a", GROUP, 5000, packet(1, trade(1)))
        for number, at in (2, -12), (3, 22):  # A price, and the IP header.
            frame = bytearray(next(frames(GROUP, 5000, packet(number, trade(number)))))
            frame[at] ^= 1
            self.wires["a"].send(frame)
        self.multicast("a", GROUP, 5000, packet(4, trade(4)))
        self.assertEqual(run.drain(3).ids(), [1, 4])
        self.assertEqual(run.stats["missing"], 2)
        self.assertEqual("2 packets were dropped for bad" in run.err, self.receiver == "xdp")

    def test_what_finds_no_room_is_counted_and_the_rest_keep_their_receive_times(self):
        run = self.listen(",socket_buffer=128KiB")
        run.pause()
        for number in range(1, 2001):
            self.multicast("a", GROUP, 5000, packet(number, trade(number)))
        run.resume()
        rows = run.drain(3).rows()
        self.assertEqual(run.stats["streams"][0]["lines"][0]["kernel_drops"], 2000 - len(rows))
        self.assertIn("not read in time", run.err)
        times = [int(row["ts_recv"]) for row in rows]
        self.assertEqual(times, sorted(set(times)))

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "it needs two CPUs")
    def test_bench_crosses_two_interfaces_at_several_counts_of_channels(self):
        ip("addr", "add", "192.0.2.3/24", "dev", "a_tx")
        Path("/proc/sys/net/ipv4/conf/a_rx/accept_local").write_text("1")
        path = "xdp" if self.receiver == "xdp" else "udp"
        flags = "--path", path, "--iface", "a_tx:a_rx", "--ports", "8,1", "--max-hold", "0"
        run = self.finish("bench", *flags, "--duration", "10ms", "--json", "--svg", "p.svg")
        floors = [one["contenders"][1]["name"] for one in json.loads(run.out)["by_ports"]]
        sockets = ["bare recv loop", "bare epoll loop"]
        self.assertEqual(floors, ["bare AF_XDP ring"] * 2 if path == "xdp" else sockets)
        self.assertIn("against the channels", (self.folder / "p.svg").read_text())


class Sockets(EitherReceiver, VethTest):
    receiver = "kernel"

    def test_options_that_cannot_work_are_refused(self):
        for options, words in (
            (f"{GROUP}:1,receiver=xdp", "iface=NAME"),
            (f"{GROUP}:1,receiver=dpdk", "xdp"),
            (f"{GROUP}:1,queue=1", "receiver=xdp"),
            (f"{GROUP}:1,queue_b=1", "line_b="),
            (f"{GROUP}:1,source=somewhere", "192.0.2.7"),
            (f"127.0.0.1:1,source={SENDER}", "multicast group"),
            ("0.0.0.0:1,receiver=xdp,iface=a_rx", "one IPv4 group"),
            ("[ff02::9]:1,receiver=xdp,iface=a_rx", "one IPv4 group"),
        ):
            self.assertIn(words, self.finish("merge", f"udp://{options}", status=2).err)

    def test_doctor_finds_a_reverse_path_filter(self):
        Path("/proc/sys/net/ipv4/conf/b_rx/rp_filter").write_text("1")
        flags = "--json", "--measure", "off", "--iface", "a_rx", "--iface", "b_rx"
        checks = {c["name"]: c for c in json.loads(self.finish("doctor", *flags).out)["checks"]}
        self.assertEqual(checks["a_rx rp_filter"]["verdict"], "ok")
        self.assertIn("b_rx/rp_filter=0", checks["b_rx rp_filter"]["advice"])
        self.assertLessEqual({"a_rx ring", "a_rx coalescing", "clock sync", "XDP"}, set(checks))
        self.assertIn("no interface", self.finish("doctor", "--iface", "none", status=2).err)


class Xdp(EitherReceiver, VethTest):
    receiver = "xdp"

    @classmethod
    def setUpClass(cls):
        require_xdp()

    def test_a_killed_run_leaves_nothing_attached_and_a_second_is_told_of_the_first(self):
        run = self.listen()
        self.assertTrue(self.has_xdp_program("a_rx"))
        second = self.finish("merge", "udp://239.3.0.1:1,iface=a_rx,receiver=xdp", status=1)
        self.assertIn("Another run or program uses XDP", second.err)
        run.end(-signal.SIGKILL, by=signal.SIGKILL)
        eventually(lambda: not self.has_xdp_program("a_rx"))
        again = self.listen()
        self.multicast("a", GROUP, 5000, packet(1, trade(1)))
        self.assertEqual(again.drain().ids(), [1])

    def test_without_the_rights_it_names_them(self):
        feed = f"udp://{GROUP}:5000,iface=a_rx,receiver=xdp"
        command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", TAPELINE, "merge", feed]
        run = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
        self.assertEqual(run.returncode, 1)
        self.assertIn("CAP_BPF", run.stderr)

    def test_what_comes_on_a_queue_that_was_not_named_is_still_read(self):
        feed = f"udp://{GROUP}:5000,iface=b_rx,receiver=xdp,{ITCH},queue="
        self.assertIn("from 0 to 1", self.finish("merge", feed + "2", status=1).err)
        run = self.start("merge", feed + "1", "--gap-wait", "20s")
        run.ports()
        for number in range(1, 101):
            self.multicast("b", GROUP, 5000, packet(number, trade(number)), f"192.0.2.{number + 9}")
        self.assertEqual(run.drain().ids(), list(range(1, 101)))
