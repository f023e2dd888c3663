"""UDP inputs, on loopback."""

import contextlib
import itertools
import json
import signal
import struct
import time
from pathlib import Path

from rig import (
    ANY_PORT,
    ITCH,
    LiveTest,
    eventually,
    gaps_last,
    packet,
    statuses_in,
    trade,
    trading_action,
)

FEED = f"{ANY_PORT},{ITCH}"


def is_read(port):
    (fields,) = (
        line.split()
        for line in Path("/proc/net/udp").read_text().splitlines()
        if line.split()[1] == f"0100007F:{port:04X}"
    )
    return fields[4].endswith(":00000000")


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
        # B's copy is timed from its arrival, so the wait covers the sending but not the stall.
        run = self.start("merge", f"{FEED},line_b=127.0.0.1:0", FEED, "--gap-wait", "1s")
        a, b, other = run.ports()
        run.pause()
        self.send(a, packet(1, trade(2)), *(packet(n, trade(2 * n)) for n in range(3, 90)))
        self.send(b, *(packet(n, trade(2 * n)) for n in range(1, 90)))
        self.send(other, *(packet(n, trade(2 * n + 1)) for n in range(1, 90)))
        time.sleep(2)
        run.resume()
        self.assertEqual(run.drain().ids(), list(range(2, 180)))
        self.assertEqual(run.stats["late"], 0)

    def test_kernel_drops_are_counted_even_at_the_very_end(self):
        run = self.start("merge", f"{FEED},socket_buffer=4KiB")
        (port,) = run.ports()
        run.pause()
        self.send(port, *(packet(n, trade(n)) for n in range(1, 201)))
        run.resume()
        drops = run.drain(3).stats["streams"][0]["lines"][0]["kernel_drops"]
        self.assertGreater(drops, 0)
        self.assertEqual(drops + len(run.ids()), 200)

    def test_the_last_drops_show_at_once_and_a_dead_line_does_not_cover_them(self):
        run = self.start("merge", f"{FEED},line_b=127.0.0.1:0,socket_buffer=4KiB")
        a, b = run.ports()
        self.send(b, packet(1, trade(1)))
        run.pause()
        self.send(a, *(packet(n, trade(n)) for n in range(1, 201)))
        run.resume()

        def accounted_for():
            (seen,) = json.loads(self.finish("top", self.name, "--json").out)["runs"]
            return sum(one["kernel_drops"] + one["packets_a"] for one in seen.get("inputs", []))

        eventually(lambda: accounted_for() == 200)
        self.assertIn("the kernel dropped", run.drain(3).err)

    def test_a_malformed_packet_is_a_loss_until_a_later_number_shows_otherwise(self):
        run = self.start("merge", FEED)
        self.send(*run.ports(), packet(1, trade(1)), packet(2, trade(2))[:-3])
        self.assertIn("may have held trades", run.drain(3).err)

    def test_zeros_do_not_settle_which_feed_it_is(self):
        streams = self.generate("--events", "2k", "--venues", "nyse")
        run = self.start("merge", ANY_PORT, "--max-ahead", "off")
        (port,) = run.ports()
        self.send(port, bytes(20))
        route = f"--route={streams[0]['addresses'][0]}=127.0.0.1:{port}"
        self.finish("replay", "nyse.pcap", route, "--speed", "4")
        self.assertEqual(run.drain().stats["streams"][0]["feed"], "pillar")
        self.assertGreater(len(run.rows()), 10)

    def test_a_feed_that_its_decoder_refuses_does_not_stop_the_others(self):
        run = self.start("merge", FEED, FEED)
        good, bad = run.ports()
        self.send(bad, packet(1, b"q" + bytes(17)))
        run.says("cannot be decoded")
        self.send(good, packet(1, trade(1)))
        self.assertEqual(run.drain(3).ids(), [1])

    def test_a_gap_that_only_a_heartbeat_shows_is_told_while_it_runs(self):
        run = self.start("merge", FEED)
        self.send(*run.ports(), packet(1, trade(1)), packet(5))
        run.says("lost messages 2 to 4")
        self.assertEqual(run.drain(3).stats["missing"], 3)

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
            ([f"{ANY_PORT},feed=pillar,recover=127.0.0.1:9"], 2, "retransmit="),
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
        self.finish("replay", "day.tape", "-o", "again.tape", status=3)
        for name in "day.tape", "again.tape":
            self.assertEqual(
                gaps_last(statuses_in((self.folder / name).read_bytes())), gaps_last(expected)
            )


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

    def serve(self, until, lacking=0):
        """Answers with up to 25 messages at a time, each a trade whose id is its number."""
        self.server.settimeout(0.01)
        while not until():
            with contextlib.suppress(TimeoutError):
                request, client = self.server.recvfrom(99)
                first, count = struct.unpack_from(">QH", request, 10)
                numbers = range(first, first + min(count, 25))
                if lacking not in numbers:
                    self.server.sendto(packet(first, *map(trade, numbers)), client)

    def test_what_there_is_no_room_for_during_a_catch_up_is_asked_for_later(self):
        run = self.start("merge", f"{self.feed},start=first,silence=off", "--gap-wait", "60s")
        (port,) = run.ports()
        self.send(port, packet(100, trade(100)))
        _, client = self.server.recvfrom(99)
        self.server.sendto(packet(1, trade(1)), client)
        eventually(run.ids)
        for first in range(101, 36_001, 100):
            self.send(port, *(packet(n, trade(n)) for n in range(first, first + 100)))
            eventually(lambda: is_read(port))
        self.serve(lambda: run.ends_with(36_000))
        self.assertEqual(run.drain().ids(), list(range(1, 36_001)))
        self.assertGreater(run.stats["streams"][0]["recovered"], 2000)

    def test_a_message_that_the_server_lacks_does_not_end_the_catch_up(self):
        run = self.start("merge", f"{self.feed},start=first")
        self.send(*run.ports(), packet(20_000, trade(20_000)))
        self.serve(lambda: run.ends_with(20_000), lacking=500)
        ((first, last),) = run.drain(3).stats["streams"][0]["gaps"]
        self.assertTrue(first <= 500 <= last < first + 100)

    def test_at_the_end_a_lone_leap_is_still_recovered(self):
        run = self.start("merge", self.feed, "--gap-wait", "5s")
        self.send(*run.ports(), packet(1, trade(1)), packet(1100, trade(1100)))
        run.process.send_signal(signal.SIGTERM)
        self.serve(lambda: run.process.poll() is not None)
        self.assertEqual(run.end().ids(), list(range(1, 1101)))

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
        rows = run.drain().rows()
        are_replayed = (row["flags"].endswith("replayed") for row in rows)
        self.assertEqual([one for one, _ in itertools.groupby(are_replayed)], [True, False])
        rows = [row | {"flags": row["flags"].removesuffix("replayed").rstrip("|")} for row in rows]
        self.assert_same_but_for_receive_times(rows, "psx.csv")
        self.assertGreater(run.stats["streams"][0]["recovered"], 1000)
