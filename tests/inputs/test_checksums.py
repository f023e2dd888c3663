"""A checksum that fails in a capture is damage, unless most of its flow's fail too."""

import random
import socket

from frames import ethernet, flipped, fragments, frame, ip, udp, with_fcs
from wire import CHANNELS, LINE_A, LINE_B, Itch, session_of, write_frames
from wire import ethernet as unchecked_frame

from rig import LiveTest

IDS = list(range(1, 301))
LINE_6 = ("ff05::1", 11001)
# Offsets in an IPv4 frame.
SOURCE, GROUP, PORT, CHECKSUM, PAYLOAD = 29, 33, 37, 41, 42


def line(channel, wrap, delay=20_000, ids=IDS):
    """The opening, and then the trade of each id at that index."""
    return [(time + delay, wrap(payload)) for time, payload in session_of(channel, ids)]


def line_to(address, channel, **options):
    return line(channel, lambda payload: frame(address, payload), **options)


def damaged(frames, indices, at=-6, bits=1):
    return [
        (time, flipped(one, at, bits) if index in indices else one)
        for index, (time, one) in enumerate(frames)
    ]


class Checksums(LiveTest):
    def merge(self, channel, *lines, status=0):
        frames = sorted((one for line in lines for one in line), key=lambda one: one[0])
        write_frames(self.folder / "c.pcap", frames)
        return self.finish("merge", f"c.pcap,{channel.options}", status=status)

    def assert_trades(self, run, channel, ids=IDS):
        self.assertEqual(
            [(int(r["trade_id"]), r["symbol"], r["price"], r["size"]) for r in run.rows()],
            [(number, channel.symbol, "100", "100") for number in ids],
        )

    def test_damage_is_a_gap_on_one_line_and_is_filled_from_another(self):
        ways = {
            "IPv4": (lambda payload: frame(LINE_A, payload), "UDP checksum"),
            "IPv6": (lambda payload: frame(LINE_6, payload), "UDP checksum"),
            "FCS": (lambda payload: with_fcs(unchecked_frame(LINE_A, payload)), "Ethernet FCS"),
        }
        for make in CHANNELS:
            for way, (wrap, name) in ways.items():
                with self.subTest(make.__name__, way=way):
                    channel = make()
                    bad = damaged(line(channel, wrap), {20}, at=-12)
                    alone = self.merge(channel, bad, status=3)
                    self.assert_trades(alone, channel, [n for n in IDS if n != 20])
                    self.assertEqual(alone.stats["missing"], 1)
                    self.assertIn(f"its {name} shows damage", alone.err)
                    both = self.merge(channel, bad, line_to(LINE_B, channel, delay=50_000))
                    self.assert_trades(both, channel)

    def test_any_bit_of_any_packet_may_be_hit_while_the_other_line_is_sound(self):
        for seed, make in enumerate(CHANNELS * 3):
            with self.subTest(make.__name__, seed=seed):
                chance, channel = random.Random(seed), make()
                bad = line_to(LINE_A, channel)
                for index in {0, len(IDS), *chance.sample(range(len(IDS)), 40)}:
                    at = chance.choice([SOURCE, GROUP, PORT, CHECKSUM, None, None, None])
                    at = at or chance.randrange(PAYLOAD, len(bad[index][1]))
                    bad = damaged(bad, {index}, at, 1 << chance.randrange(8))
                run = self.merge(channel, bad, line_to(LINE_B, channel, delay=50_000))
                self.assert_trades(run, channel)
                (stream,) = run.stats["streams"]
                self.assertEqual(len(stream["lines"]), 2)

    def test_a_damaged_first_packet_or_burst_is_found_by_reading_ahead(self):
        channel = Itch()
        for hit in {1}, set(range(1, 25)), set(range(100, 160)):
            with self.subTest(first=min(hit), last=max(hit)):
                bad = damaged(line_to(LINE_A, channel), hit, at=-10)[1:]
                run = self.merge(channel, bad, status=3)
                self.assert_trades(run, channel, [n for n in IDS if n not in hit])

    def test_a_damaged_address_is_charged_to_the_line_that_it_was_sent_on(self):
        channel = Itch()
        for at in SOURCE, GROUP, PORT:
            with self.subTest(at=at):
                bad = damaged(damaged(line_to(LINE_A, channel), {300}, at), {300}, at=-10)
                run = self.merge(channel, bad, status=3)
                self.assert_trades(run, channel, IDS[:-1])
                self.assertIn("a malformed packet to 239.1.1.1:11001", run.err)

    def test_a_stuck_bit_in_an_address_makes_no_new_line(self):
        channel, hit = Itch(), set(range(5, 300, 4))
        for address, at in (LINE_A, SOURCE), (LINE_A, PORT), (LINE_6, 23), (LINE_6, 40):
            with self.subTest(address=address, at=at):
                run = self.merge(channel, damaged(line_to(address, channel), hit, at), status=3)
                self.assert_trades(run, channel, [n for n in IDS if n not in hit])

    def test_a_datagram_is_checked_once_its_fragments_are_together(self):
        channel = Itch()
        for address, has_fcs in (LINE_A, False), (LINE_6, False), (LINE_A, True):
            with self.subTest(address=address, has_fcs=has_fcs):
                frames = []
                for index, (time, payload) in enumerate(session_of(channel, IDS)):
                    whole = udp(address, payload)
                    whole = whole[:6] + bytes(2) + whole[8:] if has_fcs else whole
                    pieces = [ethernet(one) for one in fragments(address[0], whole, index, size=40)]
                    pieces = [with_fcs(one) for one in pieces] if has_fcs else pieces
                    if index == 20:
                        pieces[0] = flipped(pieces[0], -5)
                    frames += [(time, one) for one in pieces]
                run = self.merge(channel, frames, status=3)
                self.assert_trades(run, channel, [n for n in IDS if n != 20])

    def test_a_sender_whose_checksums_mostly_fail_is_read_with_a_note(self):
        for make in CHANNELS:
            with self.subTest(make.__name__):
                channel = make()
                mostly = {index for index in range(len(IDS) + 1) if index % 5}
                offloaded = damaged(line_to(LINE_A, channel), mostly, CHECKSUM)
                run = self.merge(channel, offloaded)
                self.assert_trades(run, channel)
                self.assertIn("most packets to 239.1.1.1:11001 fail their UDP checksums", run.err)
                self.assertIn("(240)", run.err)

    def test_each_sender_and_each_kind_of_checksum_is_judged_by_itself(self):
        channel = Itch()
        everywhere = range(len(IDS) + 1)
        offloaded = damaged(line_to(LINE_B, channel, delay=50_000), everywhere, CHECKSUM, 4)
        # By chance, this one's checksum is the one that it would have had on line A.
        time, payload = session_of(channel, IDS)[20]
        offloaded[20] = (time + 50_000, ethernet(ip(LINE_B[0], udp(LINE_A, payload))))
        run = self.merge(channel, damaged(line_to(LINE_A, channel), {20}, at=-10), offloaded)
        self.assert_trades(run, channel)

        framed = damaged([(time, with_fcs(one)) for time, one in offloaded], {20}, at=-14)
        run = self.merge(channel, framed, status=3)
        self.assert_trades(run, channel, [n for n in IDS if n != 20])

        stamped = line(channel, lambda payload: frame(LINE_A, payload) + b"a tap's time")
        run = self.merge(channel, damaged(stamped, {20}, at=-22), status=3)
        self.assert_trades(run, channel, [n for n in IDS if n != 20])
        self.assertIn("fail their Ethernet FCS", run.err)

    def test_nothing_is_lost_where_a_sender_starts_or_stops_offloading(self):
        channel = Itch()
        for failing in range(150), range(150, 301):
            self.assert_trades(
                self.merge(channel, damaged(line_to(LINE_A, channel), failing, CHECKSUM)), channel
            )

    def test_zero_is_no_checksum(self):
        channel = Itch()
        frames = line(channel, lambda payload: with_fcs(frame(LINE_A, payload)))
        time, payload = session_of(channel, IDS)[20]
        frames[20] = (time, unchecked_frame(LINE_A, payload) + bytes(4))
        run = self.merge(channel, frames)
        self.assert_trades(run, channel)
        self.assertNotIn("packet", run.err)

    def test_checksums_hold_at_every_length(self):
        channel = Itch()
        sizes = range(1, 80)
        noise = [(n, frame(("10.0.0.9", 53), bytes(range(255, 255 - n, -1)))) for n in sizes]
        noise += [(n, frame(("fd00::9", 53), b"\xff" * n)) for n in sizes]
        run = self.merge(channel, line_to(LINE_A, channel), noise)
        self.assertNotIn("checksum", run.err)
        for hit in range(4):
            bad = [(n, flipped(one, -1) if n % 4 == hit else one) for n, one in noise[79:]]
            self.assertIn("checksum", self.merge(channel, line_to(LINE_A, channel), bad).err)

    def test_other_traffic_is_no_loss_whether_it_is_damaged_or_offloaded(self):
        channel = Itch()
        replies = damaged([(n, frame(("10.0.0.9", 53), b"x" * 40)) for n in range(9)], {0, 5})
        query = ethernet(ip("10.0.0.8", udp(("10.0.0.7", 123), b"x" * 40), source="10.0.0.9"))
        self.assert_trades(
            self.merge(channel, line_to(LINE_A, channel), replies, [(5, query)]), channel
        )

    def test_a_replay_does_not_give_a_damaged_packet_a_sound_checksum(self):
        channel = Itch()
        frames = line_to(LINE_A, channel, ids=IDS[:30])
        write_frames(self.folder / "c.pcap", damaged(frames, {20}))
        output = f"udp://127.0.0.1:{self.socket.getsockname()[1]}"
        self.finish("replay", "c.pcap", "--speed", "max", "-o", output, status=3)
        sound = [one[PAYLOAD:] for index, (_, one) in enumerate(frames) if index != 20]
        self.assertEqual([self.socket.recv(2000) for _ in sound], sound)
        self.socket.settimeout(0)
        self.assertRaises(BlockingIOError, self.socket.recv, 2000, socket.MSG_PEEK)
