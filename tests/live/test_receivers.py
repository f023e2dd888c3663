"""Sockets and AF_XDP on real interfaces. Run it through in_namespace."""

import json
import os
import random
import signal
import socket
import struct
import subprocess
import time
import unittest
from pathlib import Path

from veth import SENDER, VethTest, frames, ip, require_xdp

from rig import ITCH, TAPELINE, eventually, packet, trade

GROUP = "239.1.0.1"
OTHER_GROUP = "239.1.0.2"


def plain(number, group=GROUP, first_id=None):
    return list(frames(group, 5000, packet(number, trade(first_id or number))))


def fifty(number, first_id=None, **shape):
    """The frames of a datagram that is too long for a ring. It has 50 trades."""
    ids = range(first_id or number, (first_id or number) + 50)
    return list(frames(GROUP, 5000, packet(number, *map(trade, ids)), **shape))


def damaged(frame, at):
    return frame[:at] + bytes([frame[at] ^ 1]) + frame[at:][1:]


# Each way in which a datagram of the interface can miss the rings.
DETOURS = (
    fifty,
    lambda *numbers: fifty(*numbers, room=400),
    lambda *numbers: fifty(*numbers, room=400)[::-1],
    lambda *numbers: fifty(*numbers, room=2900),
    lambda *numbers: fifty(*numbers, options=b"\1" * 8),
    lambda *numbers: fifty(*numbers, room=2900, options=b"\1" * 40),
    lambda *numbers: fifty(*numbers, tag=b"\x81\0\xa0\0"),
)


class EitherReceiver:
    def feed(self, options="", group=GROUP):
        return f"udp://{group}:5000,iface=a_rx,receiver={self.receiver},{ITCH}{options}"

    def listen(self, options="", *flags):
        run = self.start("merge", self.feed(options), *flags)
        run.ports()
        return run

    def drops_in_top(self):
        (run,) = json.loads(self.finish("top", self.name, "--json").out)["runs"]
        return [one["kernel_drops"] for one in run.get("inputs", [])]

    def run_under(self, wrapper, *arguments):
        environment = os.environ | {"XDG_RUNTIME_DIR": str(self.folder)}
        command = [*wrapper, TAPELINE, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, check=False, timeout=60, env=environment
        )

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
        for tick in range(1, 4001):
            channel = chance.randint(1, 64)
            sent[channel] += 1
            truth.append((tick, f"S{channel}X{chance.randrange(40)}", sent[channel]))
            datagram = packet(sent[channel], trade(tick, truth[-1][1]))
            for line in chance.choices(["ab", "ba", "a", "b"], [7, 1, 1, 1])[0]:
                self.multicast(line, f"239.{1 + (line == 'b')}.0.{channel}", 5000, datagram)
            if tick % 400 == 0:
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
        one.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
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

    def test_behind_a_backlog_fragments_keep_their_place(self):
        run = self.listen()
        run.pause()
        number = 1
        # There are more than a batch holds, and than the filter keeps notices of.
        for turn in range(42):
            for _ in range(5):
                self.transmit("a", plain(number))
                number += 1
            self.transmit("a", DETOURS[turn % len(DETOURS)](number))
            number += 50
            time.sleep(0.015 if turn % 10 == 0 else 0)
        run.resume()
        rows = run.drain().rows()
        self.assertEqual([int(row["trade_id"]) for row in rows], list(range(1, number)))
        times = [int(row["ts_recv"]) for row in rows]
        self.assertEqual(times, sorted(times))

    def test_fragments_that_come_just_before_the_end_are_read(self):
        for _ in range(5):
            run = self.listen("", "--idle", "spin")
            self.transmit("a", plain(1))
            eventually(run.ids)
            self.transmit("a", fifty(2))
            self.assertEqual(run.drain().ids(), list(range(1, 52)))

    def test_no_gap_is_given_up_while_its_fragments_are_in_the_kernel(self):
        run = self.listen("", "--gap-wait", "1us", "--idle", "spin")
        self.transmit("a", plain(1))
        eventually(run.ids)
        number = 2
        for detour in DETOURS * 4:
            self.transmit("a", detour(number) + plain(number + 50))
            number += 51
            time.sleep(0.003)
        self.assertEqual(run.drain().ids(), list(range(1, number)))

    def test_no_trade_overtakes_the_fragments_of_another_channel(self):
        for flags in ("--max-hold", "1us"), ("--key", "ts_recv"):
            run = self.listen("", self.feed(group=OTHER_GROUP), "--idle", "spin", *flags)
            self.transmit("a", plain(1) + plain(1, OTHER_GROUP, 2))
            eventually(lambda run=run: run.ids() == [1, 2])
            for turn, detour in enumerate(DETOURS * 4):
                later = plain(turn + 2, OTHER_GROUP, 51 * turn + 53)
                self.transmit("a", detour(50 * turn + 2, 51 * turn + 3) + later)
                time.sleep(0.003)
            self.assertEqual(run.drain().ids(), list(range(1, 51 * 4 * len(DETOURS) + 3)))
            self.assertEqual(run.stats["late"], 0)

    def test_a_packet_from_this_host_keeps_its_place(self):
        run = self.listen("", "--gap-wait", "1us", "--idle", "spin")
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as local:
            local.setsockopt(
                socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton("192.0.2.1")
            )
            watcher = self.join(GROUP, 5000)
            for number in range(1, 41, 2):
                own, later = packet(number, trade(number)), plain(number + 1)
                local.sendto(own, (GROUP, 5000))
                # The kernel may put off a looped packet, and then it would truly be late.
                while watcher.recv(100) != own:
                    pass
                self.transmit("a", later)
                time.sleep(0.003)
        self.assertEqual(run.drain().ids(), list(range(1, 41)))

    def test_a_datagram_that_lacks_a_fragment_is_a_gap_and_holds_nothing_up(self):
        run = self.listen(",silence=off")
        first, _, last = fifty(2, room=800)
        self.transmit("a", [*plain(1), first, last, *plain(52)])
        eventually(lambda: run.ids() == [1, 52])
        self.assertEqual(run.drain(3).stats["missing"], 50)

    def test_a_datagram_that_lacks_a_fragment_moves_no_later_one(self):
        run = self.listen("", "--gap-wait", "1us")
        first, _, last = fifty(2, room=800)
        later, number = [], 52
        for detour in DETOURS * 2:
            for _ in range(40):
                later += plain(number)
                number += 1
            later += detour(number)
            number += 50
        run.pause()
        self.transmit("a", [*plain(1), first, last, *later])
        run.resume()
        self.assertEqual(run.drain(3).ids(), [1, *range(52, number)])
        times = [int(row["ts_recv"]) for row in run.rows()]
        self.assertEqual(times, sorted(times))

    def test_running_out_of_descriptors_is_told_as_that(self):
        feeds = [self.feed(group=f"239.1.0.{n}") for n in range(1, 41)]
        for limit in range(8, 24):
            run = self.run_under(["prlimit", f"--nofile={limit}"], "merge", *feeds)
            self.assertEqual(run.returncode, 1)
            self.assertIn("ulimit -n", run.stderr)

    def test_a_damaged_packet_is_a_gap_and_never_a_wrong_trade(self):
        run = self.listen()
        self.multicast("a", GROUP, 5000, packet(1, trade(1)))
        for number, at in (2, -12), (3, 22):  # A price, and the IP header.
            self.transmit("a", [damaged(*plain(number), at)])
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
        eventually(lambda: self.drops_in_top() == [2000 - len(run.ids())])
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
            (f"{GROUP}:1,source=0.0.0.0", "the one host"),
            ("[ff02::9]:1,source=::", "the one host"),
            (f"{GROUP}:1,receiver=xdp,iface=a_rx,queue=256", "from 0 to 255"),
            (f"{GROUP}:1,receiver=xdp,iface=a_rx,queue=-1", "from 0 to 255"),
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

    def doctor_on_xdp(self, wrapper, *interfaces):
        flags = [f"--iface={name}" for name in interfaces]
        report = self.run_under(wrapper, "doctor", "--json", "--measure", "off", *flags).stdout
        (check,) = (one for one in json.loads(report)["checks"] if one["name"] == "XDP")
        return check

    def test_doctor_agrees_with_a_run_about_locked_memory(self):
        rights = "--bounding-set=-all,+net_raw,+net_admin,+bpf"
        limited = ["prlimit", f"--memlock={4 << 20}", "setpriv", "--inh-caps=-all"]
        merge = "merge", self.feed(), "--duration", "1ms", "--idle", "sleep"
        self.assertIn("ulimit -l", self.run_under([*limited, rights], *merge).stderr)
        self.assertIn("ulimit -l", self.doctor_on_xdp([*limited, rights], "a_rx")["found"])
        allowed = [*limited, rights + ",+ipc_lock"]
        self.assertEqual(self.run_under(allowed, *merge).returncode, 0)
        self.assertEqual(self.doctor_on_xdp(allowed, "a_rx")["verdict"], "ok")

    def test_a_line_whose_only_packets_were_dropped_shows_that_at_once(self):
        run = self.listen(",socket_buffer=128KiB", self.feed(group=OTHER_GROUP))
        run.pause()
        for number in range(1, 101):
            self.transmit("a", plain(number))
        self.transmit("a", plain(1, OTHER_GROUP))
        run.resume()
        eventually(lambda: self.drops_in_top() == [100 - 64, 1])
        self.assertNotIn("nothing came", run.drain(3).err)

    def test_a_line_whose_only_packets_were_damaged_shows_that_at_once(self):
        run = self.listen("", self.feed(group=OTHER_GROUP))
        self.transmit("a", [damaged(*plain(1), -12)])
        eventually(lambda: self.drops_in_top() == [1, 0])
        self.transmit("a", [damaged(*fifty(2, room=2900), -12)])
        eventually(lambda: self.drops_in_top() == [2, 0])
        self.assertNotIn(f"nothing came to {GROUP}", run.drain(3).err)
        self.assertIn(f"nothing came to {OTHER_GROUP}", run.err)

    def test_two_sources_that_meet_in_no_merge_are_told_why_they_cannot_share(self):
        job = "".join(
            f'[operator.{name}]\nkind="source"\nfrom=["{self.feed(group=group)}"]\n'
            f'[operator.{name}_out]\nkind="sink"\ninputs=["{name}"]\nto="{name}.csv"\n'
            for name, group in (("a", GROUP), ("b", OTHER_GROUP))
        )
        (self.folder / "job.toml").write_text(job)
        told = self.finish("run", "job.toml", status=1).err
        self.assertIn("another source in this process", told)

    def test_a_killed_run_leaves_nothing_attached_and_a_second_is_told_of_the_first(self):
        run = self.listen()
        self.assertTrue(self.has_xdp_program("a_rx"))
        second = self.finish("merge", "udp://239.3.0.1:1,iface=a_rx,receiver=xdp", status=1)
        self.assertIn("Another run or program uses XDP", second.err)
        self.assertIn("on a_rx: cannot attach", self.doctor_on_xdp([], "b_rx", "a_rx")["found"])
        self.assertEqual(self.doctor_on_xdp([], "b_rx")["verdict"], "ok")
        run.end(-signal.SIGKILL, by=signal.SIGKILL)
        eventually(lambda: not self.has_xdp_program("a_rx"))
        again = self.listen()
        self.multicast("a", GROUP, 5000, packet(1, trade(1)))
        self.assertEqual(again.drain().ids(), [1])

    def test_without_the_rights_it_names_them(self):
        feed = f"udp://{GROUP}:5000,iface=a_rx,receiver=xdp"
        run = self.run_under(["setpriv", "--bounding-set=-all", "--inh-caps=-all"], "merge", feed)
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
