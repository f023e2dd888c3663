"""The raw packets of a live run, decoded again."""

import contextlib
import random
import resource
import signal
import socket
import struct
import time

from rig import ANY_PORT, ITCH, LiveTest, eventually, packet, trade

FEED = f"{ANY_PORT},{ITCH}"


def frames_in(capture):
    """The whole IP packets of a pcap file."""
    frames, at = [], 24
    while at + 16 <= len(capture):
        (size,) = struct.unpack_from("<I", capture, at + 8)
        frames.append(capture[at + 16 : at + 16 + size])
        at += 16 + size
    return frames if at == len(capture) else frames[:-1]


class RawTest(LiveTest):
    def frames(self, name="raw.pcap"):
        return frames_in((self.folder / name).read_bytes())

    def decode(self, *names, status=0):
        return self.finish("merge", *(f"{name},{ITCH}" for name in names), status=status)


class Packets(RawTest):
    def test_every_format_gives_the_trades_that_two_lossy_lines_gave(self):
        for name in "raw.pcap", "raw.pcapng", "raw.pcap.zst", "raw.pcapng.gz":
            with self.subTest(name):
                feed = f"{FEED},line_b=127.0.0.1:0"
                run = self.start("merge", feed, "--gap-wait", "5s", "-o", "-", "-o", name)
                a, b = run.ports()
                for number in range(1, 41):
                    for port in [a] * (number % 7 != 0) + [b] * (number % 7 != 3):
                        self.send(port, packet(number, trade(number)))
                self.assertEqual(run.drain().ids(), list(range(1, 41)))
                decoded = self.decode(name)
                self.assertEqual(decoded.rows(), run.rows())
                self.assertEqual(len(decoded.stats["streams"]), 1)

    def test_a_market_of_three_venues_is_decoded_as_it_was_live(self):
        streams = self.generate("--events", "4k", "--loss", "2%", "--recoverable")
        inputs = [f"{ANY_PORT},line_b=127.0.0.1:0,date=2026-03-09" for _ in streams]
        flags = "--gap-wait", "5s", "--max-hold", "5s", "-o", "-", "-o", "raw.pcap"
        run = self.start("merge", *inputs, *flags)
        addresses = [address for stream in streams for address in stream["addresses"]]
        routes = [
            f"--route={at}=127.0.0.1:{to}" for at, to in zip(addresses, run.ports(), strict=True)
        ]
        self.finish("replay", "nyse.pcap", "psx.pcap", "phlx.pcap", "--speed", "4", *routes)
        live = run.drain().rows()
        self.assertGreater(len(live), 100)
        decoded = self.finish("merge", "raw.pcap,date=2026-03-09").rows()
        # The lines may have raced, which decides whose receive time a trade has.
        self.assertCountEqual(
            *([row | {"ts_recv": ""} for row in rows] for rows in (live, decoded))
        )

    def test_alone_it_prints_nothing_and_its_packets_are_sound_ip(self):
        run = self.start("merge", FEED, "-o", "raw-{date}-{n}.pcap")
        (port,) = run.ports()
        sent = [packet(1, trade(1)), packet(2), b"noise", b"", packet(2, *[trade(2)] * 1400)]
        self.send(port, *sent)
        self.assertEqual(run.drain().out, "")
        frames = self.frames("raw-2020-01-30-1.pcap")
        self.assertEqual([frame[28:] for frame in frames], sent)
        for frame in frames:
            self.assertEqual(sum(struct.unpack(">10H", frame[:20])) % 0xFFFF, 0)
            source, destination = socket.inet_ntoa(frame[12:16]), socket.inet_ntoa(frame[16:20])
            self.assertEqual((source, destination), ("0.84.76.1", "127.0.0.1"))
            self.assertEqual(struct.unpack_from(">HH", frame, 22), (port, len(frame) - 20))

    def test_ipv6_is_recorded(self):
        sender = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        self.addCleanup(sender.close)
        try:
            sender.bind(("::1", 0))
        except OSError:
            self.skipTest("this host has no IPv6 loopback")
        run = self.start("merge", f"udp://[::1]:0,{ITCH}", "-o", "-", "-o", "raw.pcap")
        sender.sendto(packet(1, trade(7)), ("::1", int(run.says(r"listening.*\]:(\d+)")[1])))
        self.assertEqual(run.drain().ids(), [7])
        self.assertEqual(self.decode("raw.pcap").rows(), run.rows())

    def test_a_job_file_records_all_of_its_sources(self):
        (self.folder / "job.toml").write_text(f"""[operator]
            a = {{ kind = "source", from = "{FEED}" }}
            b = {{ kind = "source", from = "{FEED}" }}
            m = {{ kind = "merge", inputs = ["a", "b"] }}
            s = {{ kind = "sink", inputs = ["m"], to = ["day.tape", "raw.pcap"] }}""")
        run = self.start("run", "job.toml")
        for number, port in enumerate(run.ports(), 1):
            self.send(port, packet(1, trade(number), session=b"SESSION00%d" % number))
        run.drain()
        self.assertEqual(self.decode("raw.pcap").ids(), [1, 2])

    def test_a_killed_recording_reads_back(self):
        for name in "raw.pcap", "raw.pcapng.zst":
            run = self.start("merge", FEED, "-o", name)
            self.send(*run.ports(), packet(1, trade(1)))
            eventually(lambda name=name: (self.folder / name).stat().st_size > 0)
            run.end(-signal.SIGKILL, signal.SIGKILL)
            self.assertEqual(self.decode(name).ids(), [1])

    def test_mistakes_are_refused_and_leave_no_file(self):
        (self.folder / "old.pcap").write_text("kept")
        for outputs, status, words in (
            (["old.pcap"], 2, "never overwrites"),
            (["a.pcap", "b.pcapng"], 2, "one raw recording"),
            (["a.pcap,on_full=block"], 2, "never hold a feed back"),
            (["a.pcap,buffer=1"], 2, "64KiB or more"),
            (["a.tape,buffer=1MiB"], 2, "buffer= is for the raw packets"),
            (["absent/a.pcap"], 1, "No such file"),
        ):
            flags = [word for output in outputs for word in ("-o", output)]
            self.assertIn(words, self.finish("merge", FEED, *flags, status=status).err)
        self.assertEqual([path.name for path in self.folder.glob("*.*")], ["old.pcap"])
        self.assertEqual((self.folder / "old.pcap").read_text(), "kept")


class Recovered(RawTest):
    """The handler waits long for its server, and its recording is decoded with no such flag."""

    def setUp(self):
        super().setUp()
        self.server = self.bound_socket()
        self.server.settimeout(0.01)
        self.feed = f"{FEED},recover=127.0.0.1:{self.server.getsockname()[1]}"
        self.flags = "--gap-wait", "30s", "-o", "-", "-o", "raw-{n}.pcap"

    def serve(self, run, count, id_of=lambda number, _client: number):
        time.sleep(0.05)

        def answer():
            with contextlib.suppress(TimeoutError):
                while True:
                    request, client = self.server.recvfrom(99)
                    first, wanted = struct.unpack_from(">QH", request, 10)
                    numbers = range(first, first + min(wanted, 25))
                    trades = [trade(id_of(number, client)) for number in numbers]
                    self.server.sendto(packet(first, *trades), client)
            return len(run.rows()) == count

        eventually(answer)

    def test_slow_replies_fill_their_gaps_though_a_line_is_dead(self):
        # The dead line is waited for once, so this wait is shorter.
        run = self.start(
            "merge", f"{self.feed},line_b=127.0.0.1:0", "--gap-wait", "2s", *self.flags[2:]
        )
        _, b = run.ports()
        self.send(b, packet(1, trade(1)), packet(6, trade(6)), packet(90, trade(90)))
        self.serve(run, 90)
        self.send(b, packet(91, trade(91)))
        self.assertEqual(run.drain().ids(), list(range(1, 92)))
        self.assertEqual(self.decode("raw-1.pcap").rows(), run.rows())

    def test_a_catch_up_is_decoded_from_the_first_message(self):
        for number, first in enumerate((packet(3001), packet(3000, trade(3000))), 1):
            run = self.start("merge", f"{self.feed},start=first", *self.flags)
            self.send(*run.ports(), first)
            self.serve(run, 3000)
            self.send(*run.ports(), packet(3001, trade(3001)))
            self.assertEqual(run.drain().ids(), list(range(1, 3002)))
            live = [row | {"flags": ""} for row in run.rows()]
            self.assertEqual(self.decode(f"raw-{number}.pcap").rows(), live)

    def test_a_reply_goes_to_its_own_feed_though_another_lacks_the_same_numbers(self):
        run = self.start("merge", self.feed, self.feed, *self.flags)
        clients = {}
        for base, port in zip((100, 200), run.ports(), strict=True):
            self.send(port, packet(1, trade(base + 1)), packet(4, trade(base + 4)))
            self.server.settimeout(60)
            while (client := self.server.recvfrom(99)[1]) in clients:
                pass
            clients[client] = base
        self.server.settimeout(0.01)
        self.serve(run, 8, lambda number, client: clients[client] + number)
        self.assertCountEqual(run.drain().ids(), [101, 102, 103, 104, 201, 202, 203, 204])
        live = [row | {"flags": ""} for row in run.rows()]
        self.assertCountEqual(self.decode("raw-1.pcap").rows(), live)

    def test_a_gap_that_is_filled_in_the_next_file_is_whole(self):
        run = self.start("merge", self.feed, *self.flags)
        self.send(*run.ports(), packet(1, trade(1)), packet(6, trade(6)))
        eventually(lambda: len(self.frames("raw-1.pcap")) == 2)
        run.process.send_signal(signal.SIGUSR1)
        eventually((self.folder / "raw-2.pcap").exists)
        self.serve(run, 6)
        self.send(*run.ports(), packet(7, trade(7)))
        self.assertEqual(run.drain().ids(), list(range(1, 8)))
        self.assertEqual(self.decode("raw-1.pcap", "raw-2.pcap").rows(), run.rows())

    def test_a_gap_that_was_never_filled_is_a_loss_again(self):
        run = self.start("merge", self.feed, "-o", "-", "-o", "raw.pcap")
        self.send(*run.ports(), packet(1, trade(1)), packet(6, trade(6)))
        self.assertEqual(run.drain(3).ids(), [1, 6])
        decoded = self.decode("raw.pcap", status=3)
        self.assertEqual((decoded.rows(), decoded.stats["missing"]), (run.rows(), 4))


class FullDisks(RawTest):
    """A limit on the size of files stands in for a full disk, and can be lifted again."""

    def limit(self, run, size):
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def send_padded(self, run, numbers):
        (port,) = run.ports()
        for number in numbers:
            self.send(
                port,
                packet(2 * number - 1, trade(number), b"Y" + random.Random(number).randbytes(7999)),
            )
            eventually(lambda number=number: run.ends_with(number) or len(run.rows()) == number)

    def test_packets_wait_for_room_and_the_tape_does_not(self):
        for name in "raw.pcap", "raw.pcapng.zst":
            run = self.start("merge", FEED, "-o", "-", "-o", name)
            run.ports()
            self.limit(run, 50_000)
            self.send_padded(run, [1])
            eventually(lambda name=name: (self.folder / name).stat().st_size > 0)
            self.send_padded(run, range(2, 21))
            run.says(f"{name}: cannot write.*Free some space.*tries it again")
            so_far = self.decode(name).ids()
            self.assertIn(so_far, [list(range(1, count + 1)) for count in range(1, 7)])
            self.limit(run, resource.RLIM_INFINITY)
            run.says(f"{name}: it is being written again")
            self.assertEqual(run.drain().rows(), self.decode(name).rows())

    def test_those_that_do_not_fit_are_counted_as_a_loss(self):
        for name, is_mended in ("mended.pcap", True), ("full.pcap", False):
            run = self.start("merge", FEED, "-o", "-", "-o", f"{name},buffer=64KiB")
            run.ports()
            self.limit(run, 50_000)
            self.send_padded(run, range(1, 31))
            run.says("its buffer is full")
            if is_mended:
                self.limit(run, resource.RLIM_INFINITY)
            self.assertEqual(run.drain(3).ids(), list(range(1, 31)))
            self.assertIn(f"lacks {30 - len(self.frames(name))} packets", run.err)

    def test_a_run_fails_with_its_only_output(self):
        run = self.start("merge", FEED, "-o", "raw.pcap")
        (port,) = run.ports()
        self.limit(run, 5000)
        self.send(port, packet(1, *[trade(1)] * 200))
        self.assertIn("raw.pcap: cannot write", run.end(1).err)
