"""Two veth pairs in the test's own namespace, and Ethernet frames to send over them."""

import itertools
import json
import socket
import struct
import subprocess
import unittest
from pathlib import Path

from rig import TAPELINE, LiveTest

SENDER = "192.0.2.9"
# The kernel keeps stray fragments from test to test, and would join them to others of their id.
IP_IDS = itertools.cycle(range(1 << 16))


def ip(*words):
    return subprocess.check_output(["ip", *words], text=True)


def checksum(data):
    total = sum(struct.unpack(f">{(len(data) + 1) // 2}H", data + bytes(len(data) % 2)))
    return 0xFFFF - total % 0xFFFF


def frames(group, port, payload, source=SENDER, room=1480, options=b"", tag=b""):
    """One, or several fragments if the datagram needs more room."""
    hosts = socket.inet_aton(source) + socket.inet_aton(group)
    head = struct.pack(">HHH", 4000, port, 8 + len(payload))
    pseudo = hosts + struct.pack(">HH", 17, 8 + len(payload))
    udp = head + struct.pack(">H", checksum(pseudo + head + bytes(2) + payload)) + payload
    mac = b"\x01\x00\x5e" + bytes([hosts[5] & 0x7F]) + hosts[6:]
    ip_id = next(IP_IDS)
    for at in range(0, len(udp), room):
        piece, more = udp[at : at + room], (at + room < len(udp)) << 13
        size, rest = 20 + len(options), hosts + options
        fields = 0x40 + size // 4, 0, size + len(piece), ip_id, more | at // 8, 4, 17
        start = struct.pack(">BBHHHBB", *fields)
        header = start + struct.pack(">H", checksum(start + rest) % 0xFFFF) + rest
        yield mac + b"\x02\0\0\0\0\x01" + tag + b"\x08\x00" + header + piece


def require_xdp():
    report = subprocess.check_output([TAPELINE, "doctor", "--json", "--measure", "off"])
    (check,) = (one for one in json.loads(report)["checks"] if one["name"] == "XDP")
    # Any other cause is a fault of ours, which the tests should show.
    if "CAP_BPF" in check["found"] or "no libxdp" in check["found"]:
        raise unittest.SkipTest(check["found"])


class VethTest(LiveTest):
    """What is sent on a_tx comes to a_rx, and the same for b, which has two queues."""

    def setUp(self):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "this is no namespace of ours"
        super().setUp()
        self.wires = {}
        for line, queues, host in ("a", "1", "192.0.2.1/24"), ("b", "2", "192.0.2.2/24"):
            shape = "numtxqueues", queues, "numrxqueues", queues, "mtu", "3000"
            peer = "peer", "name", f"{line}_rx", *shape
            ip("link", "add", f"{line}_tx", *shape, "type", "veth", *peer)
            self.addCleanup(ip, "link", "del", f"{line}_tx")
            ip("addr", "add", host, "dev", f"{line}_rx")
            for end in "tx", "rx":
                ip("link", "set", f"{line}_{end}", "up")
            for name in "all", f"{line}_rx":
                Path(f"/proc/sys/net/ipv4/conf/{name}/rp_filter").write_text("0")
            self.wires[line] = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
            self.addCleanup(self.wires[line].close)
            self.wires[line].bind((f"{line}_tx", 0))

    def multicast(self, line, *arguments, **options):
        self.transmit(line, frames(*arguments, **options))

    def transmit(self, line, its_frames):
        for frame in its_frames:
            self.wires[line].send(frame)

    def has_xdp_program(self, interface):
        return "xdp" in json.loads(ip("-json", "link", "show", interface))[0]
