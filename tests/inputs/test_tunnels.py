"""Feeds as switches and clouds mirror them, and what is said of a capture that cannot be read."""

import struct

from frames import GRE, ethernet, flipped, fragments, frame, ip, udp, with_fcs
from wire import CHANNELS, LINE_A, SECOND, Itch, session_of, write_frames

from rig import LiveTest

IDS = list(range(1, 41))
COLLECTOR = "10.0.0.2"
VLAN = b"\x81\x00\x00\x07"


def arista(version, size, before=b"", after=b""):
    header = struct.pack(">3H", 0xD28B, 1, version) + b"\x08" * size
    return lambda inner: inner[:12] + before + header + after + inner[12:]


def gre(flags, kind, header=b"", host=COLLECTOR, skip=0):
    words = b"\x01" * 4 * flags.bit_count()
    head = struct.pack(">HH", flags, kind) + words + header
    return lambda inner: ethernet(ip(host, head + inner[skip:], GRE))


def erspan_3(flags, subheader=b"", skip=0):
    return gre(0x1000, 0x22EB, b"\x20" + bytes(9) + struct.pack(">H", flags) + subheader, skip=skip)


def vxlan(port=4789, host=COLLECTOR):
    return lambda inner: frame((host, port), struct.pack(">II", 0x08000000, 77 << 8) + inner)


erspan_2 = gre(0x1000, 0x88BE, b"\x10" + bytes(7))

WRAPPERS = {
    "Arista, 64 bits of TAI": arista(0x0010, 8),
    "Arista, 48 bits of UTC, before a VLAN tag": arista(0x0121, 6, after=VLAN),
    "Arista after a VLAN tag": arista(0x0110, 8, before=VLAN),
    "ERSPAN I": gre(0, 0x88BE),
    "ERSPAN II": erspan_2,
    "ERSPAN II over IPv6, with a key": gre(0x3000, 0x88BE, b"\x10" + bytes(7), host="fd00::2"),
    "ERSPAN II with both frames' FCS": lambda inner: with_fcs(erspan_2(with_fcs(inner))),
    "ERSPAN III": erspan_3(0),
    "ERSPAN III with a subheader": erspan_3(1, bytes(8)),
    "ERSPAN III of IP": erspan_3(2 << 10, skip=14),
    "Ethernet in GRE": gre(0xA000, 0x6558),
    "IP in GRE": gre(0, 0x0800, skip=14),
    "VXLAN": vxlan(),
    "VXLAN over IPv6, on Linux's port": vxlan(8472, "fd00::2"),
    "Arista in VXLAN in ERSPAN": lambda inner: erspan_2(vxlan()(arista(0x0010, 8)(inner))),
}


def frames_of(channel, wrap=lambda inner: inner, address=LINE_A):
    return [(time, wrap(frame(address, payload))) for time, payload in session_of(channel, IDS)]


class CaptureTest(LiveTest):
    def merge(self, channel, frames, status=0, options=""):
        write_frames(self.folder / "c.pcap", frames)
        return self.finish("merge", f"c.pcap,{channel.options}{options}", status=status)


class Tunnels(CaptureTest):
    def test_a_feed_gives_the_same_tape_in_any_wrapper(self):
        for make in CHANNELS:
            channel = make()
            plain = self.merge(channel, frames_of(channel))
            self.assertEqual(plain.ids(), IDS)
            for name, wrap in WRAPPERS.items():
                with self.subTest(make.__name__, wrapper=name):
                    run = self.merge(
                        channel, frames_of(channel, wrap), options=",stream=239.1.1.1:11001"
                    )
                    self.assertEqual((run.out, run.err), (plain.out, plain.err))

    def test_damage_inside_a_tunnel_is_found(self):
        channel = Itch()
        for wrap in erspan_2, vxlan():
            frames = frames_of(channel)
            frames[20] = (frames[20][0], flipped(frames[20][1], -10))
            run = self.merge(channel, [(time, wrap(one)) for time, one in frames], status=3)
            self.assertEqual(run.ids(), [n for n in IDS if n != 20])

    def test_a_tunnel_and_what_it_carries_may_both_be_in_fragments(self):
        channel, frames = Itch(), []
        for time, payload in session_of(channel, IDS):
            for inner in fragments(LINE_A[0], udp(LINE_A, payload), len(frames), size=40):
                tunnel = struct.pack(">HH", 0, 0x88BE) + ethernet(inner)
                outer = fragments(COLLECTOR, tunnel, len(frames), GRE)
                frames += [(time, ethernet(one)) for one in reversed(outer)]
        self.assertEqual(self.merge(channel, frames).ids(), IDS)
        self.finish("merge", "c.pcap,stream=239.1.1.1:11001", "-o", "cut.pcap")
        self.assertEqual(self.finish("merge", f"cut.pcap,{channel.options}").ids(), IDS)

    def test_a_feed_on_the_port_of_vxlan_is_still_a_feed(self):
        for make in CHANNELS:
            channel = make()
            run = self.merge(channel, frames_of(channel, address=(LINE_A[0], 4789)))
            self.assertEqual(run.ids(), IDS)

    def test_a_wrapper_that_is_cut_anywhere_gives_no_trade(self):
        channel = Itch()
        time, whole = frames_of(channel)[1]
        cut = [
            (time, wrap(whole)[:size])
            for wrap in WRAPPERS.values()
            for size in range(1, len(wrap(whole)) - 8)
        ]
        self.assertEqual(self.merge(channel, cut, status=1).ids(), [])


class Refusals(CaptureTest):
    def refusal(self, frames):
        return self.merge(Itch(), frames[1:], status=1).err

    def write_header_and(self, snap_length, link_type, frames):
        with (self.folder / "c.pcap").open("wb") as file:
            file.write(struct.pack("<IHH8xII", 0xA1B23C4D, 2, 4, snap_length, link_type))
            for time, whole in frames[1:]:
                kept = whole[:snap_length]
                file.write(struct.pack("<4I", *divmod(time, SECOND), len(kept), len(whole)) + kept)
        return self.finish("merge", "c.pcap", status=1).err

    def test_the_snap_length_is_named(self):
        for wrap in (lambda inner: inner), erspan_2, vxlan():
            said = self.write_header_and(96, 1, frames_of(Itch(), wrap))
            self.assertIn("snap length of 96 bytes cut 40 of them", said)

    def test_a_link_type_is_named(self):
        self.assertIn("Link type 197 cannot", self.write_header_and(9000, 197, frames_of(Itch())))

    def test_a_mirror_that_truncates_is_named(self):
        said = self.refusal(frames_of(Itch(), lambda inner: erspan_2(inner[:64])))
        self.assertIn("In 40 of them, the mirror that sent the packet through a tunnel", said)

    def test_endless_tunnels_are_named(self):
        said = self.refusal(frames_of(Itch(), lambda inner: erspan_2(erspan_2(erspan_2(inner)))))
        self.assertIn("inside more than two tunnels", said)

    def test_the_cause_is_named_beside_a_capture_that_has_a_feed(self):
        write_frames(self.folder / "sound.pcap", frames_of(Itch()))
        write_frames(self.folder / "tcp.pcap", [(0, ethernet(ip(COLLECTOR, bytes(20), 6)))])
        self.assertIn("mostly TCP", self.finish("merge", "sound.pcap", "tcp.pcap", status=3).err)

    def test_another_protocol_is_named(self):
        for name, wrap in {
            "TCP": lambda inner: ethernet(ip(COLLECTOR, inner, protocol=6)),
            "MPLS": lambda inner: inner[:12] + b"\x88\x47\0\0\1\0" + inner[14:],
            "EtherType 0x1234": gre(0, 0x1234),
        }.items():
            self.assertIn(f"traffic is mostly {name},", self.refusal(frames_of(Itch(), wrap)))
