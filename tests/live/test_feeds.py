"""UDP inputs, on loopback."""

import signal
import struct
import time
from pathlib import Path

from rig import ANY_PORT, ITCH, LiveTest, eventually, packet, statuses_in, trade, trading_action

FEED = f"{ANY_PORT},{ITCH}"


class Lines(LiveTest):
    def test_the_first_copy_of_each_message_wins_and_a_gap_is_flagged(self):
        run = self.start("merge", f"{FEED},line_b=127.0.0.1:0", "--gap-wait", "1s")
        a, b = run.ports()
        before = time.time_ns()
        self.send(a, packet(1, trade(1), trade(2)), packet(5, trade(5)))
        self.send(b, packet(1, trade(1)), packet(2, trade(2), trade(3)), packet(5, trade(5)))
        eventually(lambda: run.ids() == [1, 2, 3, 5])
        self.assertEqual([row["flags"] for row in run.rows()], ["", "", "", "gap"])
        self.assertTrue(all(before <= int(r["ts_recv"]) <= time.time_ns() for r in run.rows()))
        self.assertEqual(run.drain(3).stats["streams"][0]["gaps"], [[4, 4]])

    def test_our_own_stall_loses_nothing_and_makes_nothing_late(self):
        run = self.start("merge", f"{FEED},line_b=127.0.0.1:0", FEED, "--gap-wait", "1ms")
        a, b, other = run.ports()
        run.process.send_signal(signal.SIGSTOP)
        eventually(lambda: ") T " in Path(f"/proc/{run.process.pid}/stat").read_text())
        self.send(a, packet(1, trade(2)), *(packet(n, trade(2 * n)) for n in range(3, 90)))
        self.send(b, *(packet(n, trade(2 * n)) for n in range(1, 90)))
        self.send(other, *(packet(n, trade(2 * n + 1)) for n in range(1, 90)))
        time.sleep(0.05)
        run.process.send_signal(signal.SIGCONT)
        self.assertEqual(run.drain().ids(), list(range(2, 180)))
        self.assertEqual(run.stats["late"], 0)

    def test_kernel_drops_are_counted_even_at_the_very_end(self):
        run = self.start("merge", f"{FEED},socket_buffer=4KiB")
        (port,) = run.ports()
        run.process.send_signal(signal.SIGSTOP)
        eventually(lambda: ") T " in Path(f"/proc/{run.process.pid}/stat").read_text())
        self.send(port, *(packet(n, trade(n)) for n in range(1, 201)))
        run.process.send_signal(signal.SIGCONT)
        drops = run.drain(3).stats["streams"][0]["lines"][0]["kernel_drops"]
        self.assertGreater(drops, 0)
        self.assertEqual(drops + len(run.ids()), 200)

    def test_noise_is_skipped_and_the_feed_is_recognised(self):
        run = self.start("merge", f"{ANY_PORT},venue=XPSX,date=2020-01-30")
        (port,) = run.ports()
        self.send(port, b"", b"\xff" * 65000, packet(1, trade(1)), packet(2, trade(2))[:-3])
        self.send(port, packet(2, trade(2)))
        self.assertEqual(run.drain().ids(), [1, 2])
        self.assertIn("3 malformed packets", run.err)

    def test_bad_inputs_are_refused_with_a_remedy(self):
        taken = f"udp://127.0.0.1:{self.socket.getsockname()[1]}"
        for arguments, status, words in (
            (["udp://127.0.0.1"], 2, "HOST:PORT"),
            ([f"{ANY_PORT},start=first"], 2, "recover="),
            ([f"{ANY_PORT},feed=pillar,recover=127.0.0.1:9"], 2, "two lines"),
            ([f"{ANY_PORT},feed=dbn"], 2, "kind of file"),
            ([f"{ANY_PORT},ifase=lo"], 2, "iface"),
            ([f"{ANY_PORT},iface=absent0"], 1, "no interface"),
            ([taken], 1, "Another program"),
            ([ANY_PORT, "--sort"], 2, "no end"),
            ([ANY_PORT, "--as", "rows"], 2, "--as trades"),
        ):
            self.assertIn(words, self.finish("merge", *arguments, status=status).err)


class QuietFeeds(LiveTest):
    def test_trades_leave_past_a_feed_that_is_silent_or_dead_and_it_rejoins(self):
        run = self.start("merge", FEED, f"{FEED},silence=200ms", "-o", "-", "-o", "day.tape")
        busy, quiet = run.ports()
        self.assertIn("waits at most 1ms", run.err)
        self.send(busy, packet(1, trade(10), trade(20)))
        eventually(lambda: run.ids() == [10, 20])
        run.says(f"{quiet} is down")
        self.send(quiet, packet(1, trade(30)))
        eventually(lambda: run.ids() == [10, 20, 30])
        run.says(f"(?s){quiet} is up.*{quiet} is down")
        self.send(busy, packet(3, trade(40)))
        eventually(lambda: run.ids() == [10, 20, 30, 40])
        new = b"SESSION002"
        self.send(quiet, packet(1, trade(50), session=new), packet(2, trade(60), session=new))
        eventually(lambda: run.ids() == [10, 20, 30, 40, 50, 60])
        self.assertEqual(run.drain().stats["late"], 0)
        statuses = statuses_in((self.folder / "day.tape").read_bytes())
        kinds = [kind for kind, subject, *_ in statuses if subject.endswith(f":{quiet}")]
        self.assertEqual(kinds[:4], ["down", "up", "down", "up"])

    def test_with_no_hold_only_the_other_feeds_time_lets_a_trade_go(self):
        run = self.start("merge", FEED, FEED, "--max-hold", "off")
        first, second = run.ports()
        self.send(first, packet(1, trade(10), trade(30)))
        delete = b"D\0\0\0\0" + (20).to_bytes(6, "big") + bytes(8)
        self.send(second, packet(1, delete))
        eventually(run.ids)
        self.assertEqual(run.ids(), [10])
        self.assertEqual(run.end(by=signal.SIGINT).ids(), [10, 30])

    def test_by_receive_time_a_drained_socket_holds_nothing_up(self):
        run = self.start("merge", FEED, FEED, "--max-hold", "off", "--key", "ts_recv")
        self.send(run.ports()[1], packet(1, trade(10)))
        eventually(lambda: run.ids() == [10])
        run.drain()

    def test_asleep_it_is_not_running_and_its_duration_ends_it(self):
        run = self.start("merge", FEED, FEED, "--duration", "2s")
        run.ports()
        tasks = Path(f"/proc/{run.process.pid}/task")
        eventually(lambda: all(") S " in (task / "stat").read_text() for task in tasks.iterdir()))
        self.assertEqual(run.end().stats["in"], 0)

    def test_gaps_halts_and_the_end_of_a_session_are_recorded_and_replayed(self):
        run = self.start("merge", FEED, "-o", "day.tape")
        (port,) = run.ports()
        actions = [("AIG", b"T"), ("IBM", b"H"), ("IBM", b"Q"), ("IBM", b"T")]
        self.send(port, packet(1, *(trading_action(*one) for one in actions)), packet(8, trade(8)))
        run.says("lost messages 5 to 7")
        self.send(port, packet(9, count=0xFFFF))
        run.drain(3)
        feed = f"127.0.0.1:{port}"
        expected = [
            ("up", feed, "", 0, 0),
            ("halt", "IBM", "LUDP", 0, 0),
            ("resume", "IBM", "LUDP", 0, 0),
            ("gap", feed, "", 5, 7),
            ("down", feed, "end of session", 0, 0),
        ]
        self.finish("replay", "day.tape", "-o", "again.tape")
        for name in "day.tape", "again.tape":
            self.assertEqual(statuses_in((self.folder / name).read_bytes()), expected)


class Recovery(LiveTest):
    def setUp(self):
        super().setUp()
        self.server = self.bound_socket()
        self.feed = f"{FEED},recover=127.0.0.1:{self.server.getsockname()[1]}"

    def test_a_request_is_repeated_and_a_short_reply_is_followed_up(self):
        run = self.start("merge", self.feed, "--gap-wait", "30s")
        self.send(*run.ports(), packet(1, trade(1)), packet(6, trade(6)))
        self.assertEqual(self.server.recv(99), packet(2, count=4))
        self.server.settimeout(0.01)

        def answer_with_one_message():
            try:
                request, client = self.server.recvfrom(99)
                (first,) = struct.unpack_from(">Q", request, 10)
                self.server.sendto(packet(first, trade(first)), client)
            except TimeoutError:
                pass
            return run.ids() == [1, 2, 3, 4, 5, 6]

        eventually(answer_with_one_message)
        self.assertEqual(run.drain().stats["streams"][0]["recovered"], 4)

    def test_a_server_that_is_not_there_costs_only_the_gap(self):
        self.server.close()
        run = self.start("merge", self.feed)
        self.send(*run.ports(), packet(1, trade(1)), packet(3, trade(3)))
        eventually(lambda: run.ids() == [1, 3])
        self.assertEqual(run.drain(3).stats["missing"], 1)

    def test_a_handler_that_starts_late_prices_every_execution(self):
        self.generate("--events", "20k", "--venues", "psx")
        port = self.socket.getsockname()[1]
        self.socket.close()
        server = self.server.getsockname()[1]
        self.server.close()
        feed = f"udp://127.0.0.1:{port},venue=XPSX,date=2026-03-09,recover=127.0.0.1:{server}"
        run = self.start("merge", f"{feed},start=first", "--max-ahead", "off", "--gap-wait", "5s")
        run.ports()
        late = ["--from", "09:30:00.5", "--speed", "4", "--recover", f"127.0.0.1:{server}"]
        self.finish("replay", "psx.pcap", *late, "-o", f"udp://127.0.0.1:{port}")
        self.assert_same_but_for_receive_times(run.drain().rows(), "psx.csv")
        self.assertGreater(run.stats["streams"][0]["recovered"], 1000)
