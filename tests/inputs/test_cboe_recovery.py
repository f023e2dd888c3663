"""Cboe's PITCH live: its gap request proxy and spin server, real, in Python and in `replay`."""

import random
import socket
import struct
import time

from handlers import kill
from pitch import (
    LINE_A,
    add,
    block,
    datagrams,
    execute,
    message,
    modify,
    numbered_trades,
    packet,
    random_day,
    second,
    status,
    trade,
)
from quotes import brief
from services import ServiceTest, read
from test_cboe import CBOE, HIGHEST, needs_samples
from test_cuts import SEED
from test_rehearsal import LATE, Rehearsal, free_address, however_it_came
from wire import OPEN, SECOND, write_capture

from rig import eventually

LOGIN = "gap_session=0006\nspin_session=0023\nuser=BATS\npassword=s1bats\n"
PATIENT = ["--gap-wait=30s"]
ACCEPTED = block(0, [message(2, "c", b"A")])


def conversation(name):
    """What the client and the server of a real TCP connection sent, segment by segment."""
    data, sent = (CBOE / "test-20140831" / name).read_bytes()[24:], {}
    while data:
        size = int.from_bytes(data[8:12], "little")
        segment, data = data[16 + 34 : 16 + size], data[16 + size :]
        if payload := segment[4 * (segment[12] >> 4) :]:
            sent.setdefault(segment[:2], []).append(payload)
    return sent.values()


def next_block(connection):
    """Heartbeats are passed over."""
    while True:
        head = read(connection, 8)
        if head != block():
            return head + read(connection, int.from_bytes(head[:2], "little") - 8)


def gap_request(first, count, unit=1):
    return block(0, [message(3, "BIH", unit, first, count)])


def gap_response(request, letter):
    return block(0, [message(4, "7sc", request[10:], letter)])


def numbered(kind, sequence):
    return block(0, [message(kind, "I", sequence)])


class CboeServiceTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.write("login", LOGIN)

    def logged_in(self, answer=ACCEPTED):
        server = self.accept()
        self.login = next_block(server)
        server.sendall(answer)
        return server

    def recorded(self):
        run = self.start("merge", "day-*.tape", "--allow-loss", "--keep-duplicates")
        return run.ids() if run.process.wait(60) == 0 else []


class GapProxy(CboeServiceTest):
    def start_units(self, count=1, options="", flags=PATIENT):
        self.groups = [self.free_port() for _ in range(count)]
        feed = f"feed=pitch,recover={self.server},login_file=login{options}"
        feeds = (f"{feed},retransmit=127.0.0.1:{group}" for group in self.groups)
        return self.handler(*feeds, flags=flags)

    @needs_samples
    def test_it_says_what_a_real_client_said_and_takes_a_real_servers_answers(self):
        (login, heartbeat, *asked), (accepted, *answers) = conversation("gap-request.cap")
        self.write("login", "gap_session=0006\nuser=MKDA\npassword=x\n")
        run, port = self.start_units()
        server = self.logged_in(accepted)
        # The real client had no password.
        self.assertEqual(self.login, login[:20] + b"x" + login[21:])
        self.assertEqual(read(server, 8), heartbeat)
        self.send(port, numbered_trades(1, 13), numbered_trades(15, 15))
        self.assertEqual(next_block(server), max(asked, key=len))
        server.sendall(b"".join(answers))
        self.send(self.groups[0], numbered_trades(14, 14))
        eventually(lambda: len(run.ids()) == 14)
        self.assertEqual(run.drain().ids(), [*range(2, 16)])
        self.assertNotIn("recover=", run.err)

    def test_units_share_a_connection_and_others_answers_repeat_nothing(self):
        run, *ports = self.start_units(2)
        server = self.accept()
        for unit, port in enumerate(ports, 1):
            feed = (numbered_trades(n, n + 2, unit=unit, shift=1000 * unit) for n in (1, 154))
            self.send(port, packet(0, unit=unit), *feed)
        next_block(server)
        server.sendall(ACCEPTED)
        wanted = {gap_request(*part, unit) for part in ((4, 100), (104, 50)) for unit in (1, 2)}
        self.assertEqual({next_block(server) for _ in wanted}, wanted)
        for unit, group in enumerate(self.groups, 1):
            ranges = (1, 3), (2, 40), (30, 70), (71, 110), (111, 150), (151, 160), (2, 40)
            answers = (numbered_trades(*one, unit=unit, shift=1000 * unit) for one in ranges)
            self.send(group, packet(0, unit=unit), numbered_trades(4, 9, unit=3), *answers)
        eventually(lambda: len(run.ids()) >= 2 * 155)
        self.assert_no_one_connects()
        ids = run.drain().ids()
        self.assertEqual(sorted(ids), [n + shift for shift in (1000, 2000) for n in range(2, 161)])

    def test_a_gap_over_the_wrap_is_asked_for_in_the_feeds_own_numbers(self):
        def one(n):
            return packet((n - 1) % HIGHEST + 1, trade(OPEN, n))

        run, port = self.start_units(flags=["--gap-wait=1s"])
        server = self.logged_in()
        self.send(port, one(HIGHEST - 2), one(HIGHEST - 1), one(HIGHEST + 2))
        for n, request in (HIGHEST, gap_request(HIGHEST, 1)), (HIGHEST + 1, gap_request(1, 1)):
            while next_block(server) != request:
                pass
            self.send(self.groups[0], one(n))
        eventually(lambda: len(run.ids()) == 5)
        self.assertEqual(sorted(run.drain().ids()), [*range(HIGHEST - 2, HIGHEST + 3)])

    def test_a_long_catch_up_keeps_to_the_quota_of_a_second(self):
        run, port = self.start_units(options=",start=first")
        server = self.logged_in()
        began = time.monotonic()
        self.send(port, packet(40_000), packet(40_000), numbered_trades(40_000, 40_000))
        for _ in range(321):
            first, count = struct.unpack("<IH", next_block(server)[11:])
            self.assertLessEqual(count, 100)
            self.send(self.groups[0], packet(first, *[message(0x77)] * count))
        self.assertGreater(time.monotonic() - began, 1)
        kill(run)

    def test_a_refusal_is_told_and_nothing_more_is_asked(self):
        for letter, words in [
            (b"D", "quota of gap requests for a day"),
            (b"I", "not serve unit 1"),
        ]:
            with self.subTest(letter):
                run, port = self.start_units(flags=())
                server = self.logged_in()
                self.send(port, numbered_trades(1, 2), numbered_trades(4, 4))
                server.sendall(gap_response(next_block(server), letter))
                run.says(f"recover={self.server}: .*{words}")
                self.send(port, numbered_trades(6, 6))
                eventually(lambda run=run: run.ids() == [2, 4, 6])
                run.drain(3)
                self.assertEqual(server.recv(999).replace(block(), b""), b"")

    def test_a_login_that_is_refused_is_not_tried_again(self):
        run, _ = self.start_units()
        self.logged_in(block(0, [message(2, "c", b"N")]))
        run.says("refused the login.*user= and password=")
        self.listener.settimeout(1.3)
        self.assertRaises(TimeoutError, self.listener.accept)
        self.assertNotIn("s1bats", run.drain().err)


class Spin(CboeServiceTest):
    def start_unit(self, *flags):
        feed = f"feed=pitch,snapshot={self.server},login_file=login,snapshot_wait=60s"
        return self.handler(feed, flags=flags)

    @staticmethod
    def spin(last, messages, orders):
        response = block(0, [message(0x82, "IIc", last, orders, b"A")])
        return response + block(0, messages) + numbered(0x83, last)

    @needs_samples
    def test_it_says_what_a_real_client_said_and_takes_a_real_servers_answers(self):
        (login, request, *_), answers = conversation("spin.cap")
        run, port = self.start_unit("--as=quotes")
        self.send(port, packet(0x139, second(OPEN), add(OPEN, 1)))
        server = self.logged_in(b"".join(answers[:2]))
        self.assertEqual([self.login, next_block(server)], [login, request])
        server.sendall(b"".join(answers[2:]))
        self.assertEqual(brief(eventually(run.rows)), ["10 100 - 0 -"])
        self.assertNotIn("snapshot=", run.drain().err)

    def test_it_waits_for_a_new_image_whose_prices_serve_only_later_executions(self):
        run, port = self.start_unit()
        early = second(OPEN), execute(OPEN, 1, 10, 1), modify(OPEN, 1, 90, 120_000)
        self.send(port, packet(50, *early, execute(OPEN, 1, 20, 2), execute(OPEN, 2, 30, 3)))
        server = self.logged_in(ACCEPTED + numbered(0x80, 48) + numbered(0x80, 51))
        self.assertEqual(next_block(server), numbered(0x81, 51))
        server.sendall(block(0, [message(0x82, "IIc", 0, 0, b"O")]) + numbered(0x80, 52))
        self.assertEqual(next_block(server), numbered(0x81, 52))
        orders = add(0, 1, size=90, price=120_000), add(0, 2, "S", symbol="AAPL")
        server.sendall(self.spin(52, [second(0), status(0, "T"), *orders], 2))
        eventually(lambda: len(run.rows()) == 3)
        self.assertEqual(
            brief(run.drain().rows(), ("symbol", "price", "side", "flags")),
            ["IBM - S no_price", "IBM 12 S -", "AAPL 10 B -"],
        )

    def test_a_spin_that_lacks_an_order_is_not_used(self):
        run, port = self.start_unit()
        self.send(port, packet(50, second(OPEN), execute(OPEN, 1, 10, 1)))
        server = self.logged_in(ACCEPTED + numbered(0x80, 49))
        next_block(server)
        server.sendall(self.spin(49, [add(0, 1)], 2))
        run.says("snapshot=.*not the one that it announced")
        self.assertEqual(brief(eventually(run.rows), ("symbol", "price")), ["#0 -"])


class Live(CboeServiceTest):
    def test_a_second_unit_on_one_input_is_a_loss(self):
        run, port = self.handler("venue=BATS")
        self.send(port, numbered_trades(1, 2), numbered_trades(3, 3, unit=2, shift=100))
        self.send(port, numbered_trades(3, 3))
        eventually(lambda: run.ids() == [2, 3])
        self.assertIn("of another channel", run.drain(3).err)

    def test_a_resumed_run_is_not_misled_by_an_idle_heartbeat_or_by_a_new_days_numbers(self):
        port, later = self.free_port(), OPEN + 1200 * 10**9
        feed = f"udp://127.0.0.1:{port},feed=pitch,date=2020-01-30"
        for packets, last, code in [
            ([numbered_trades(1, 4)], 4, 0),
            ([packet(0), packet(5, second(OPEN), trade(OPEN + 6, 6))], 6, 0),
            ([numbered_trades(1, 3, later, shift=100)], 103, 3),
        ]:
            run = self.start("merge", feed, "--max-ahead=off", "--resume", "-o", "day-{n}.tape")
            run.says("listening")
            self.send(port, *packets)
            eventually(lambda last=last: last in self.recorded())
            self.assertEqual("its session changed" in run.drain(code).err, code == 3)
        self.assertEqual(self.recorded(), [2, 3, 4, 6, 102, 103])


class Restarts(CboeServiceTest):
    def setUp(self):
        super().setUp()
        self.ports, self.groups = ({unit: self.free_port() for unit in (1, 2)} for _ in "ab")
        self.now = time.time_ns() // SECOND * SECOND

    def resumed(self, units=(1,), options="", flags=()):
        """With options, each unit has the proxy too."""
        feeds = [f"udp://127.0.0.1:{self.ports[unit]},feed=pitch,venue=BATS" for unit in units]
        for index, unit in enumerate(units if options else ()):
            feeds[index] += f",recover={self.server},retransmit=127.0.0.1:{self.groups[unit]}"
            feeds[index] += options
        run = self.start("merge", *feeds, *flags, "--resume", "-o", "day-{n}.tape")
        run.says("listening")
        return run

    def record(self, run, last):
        eventually(lambda: last in self.recorded())
        run.drain()

    def test_one_units_unnamed_trades_do_not_stand_for_anothers(self):
        now, tick = self.now, second(self.now, unix=True)
        run = self.resumed((1, 2))
        self.send(self.ports[2], packet(1, tick, trade(now + 5, 2), unit=2))
        self.send(self.ports[1], packet(1, tick, tick, execute(now + 1, 7, 1, 103)))
        self.send(self.ports[1], packet(4, execute(now + 90, 7, 1, 104)))
        self.record(run, 104)
        run = self.resumed((1, 2))
        self.send(self.ports[2], packet(3, tick, execute(now + 50, 9, 1, 4), unit=2))
        self.send(self.ports[2], packet(5, trade(now + 99, 5), unit=2))
        self.record(run, 5)
        self.assertCountEqual(self.recorded(), [2, 4, 5, 103, 104])

    def test_it_asks_only_for_what_it_missed_and_takes_the_orders_from_a_spin(self):
        first = 2_000_000
        run = self.resumed(options=",login_file=login")
        self.logged_in()
        now = time.time_ns()
        self.send(self.ports[1], packet(first, second(now, unix=True), trade(now, 1)))
        self.record(run, 1)
        stopped = time.time_ns()
        time.sleep(1)  # So that the answer's receive time would give a later second.
        with socket.create_server(("127.0.0.1", 0)) as spin:
            address = f"127.0.0.1:{spin.getsockname()[1]}"
            run = self.resumed(
                options=f",login_file=login,snapshot={address},snapshot_wait=60s", flags=PATIENT
            )
            server, later = self.logged_in(), time.time_ns()
            live = second(later, unix=True), execute(later, 1, 10, 3)
            self.send(self.ports[1], packet(first + 3, *live))
            self.assertEqual(next_block(server), gap_request(first + 1, 2))
            self.send(self.groups[1], packet(first + 1, trade(now, 1), trade(stopped, 2)))
            self.listener, self.server = spin, address
            spin.settimeout(60)
            server = self.logged_in(ACCEPTED + numbered(0x80, first + 2))
            next_block(server)
            server.sendall(Spin.spin(first + 2, [add(0, 1)], 1))
            self.record(run, 3)
        rows = self.finish("merge", "day-*.tape", "--keep-duplicates").rows()
        self.assertCountEqual(brief(rows, ("trade_id", "price")), ["1 10", "2 10", "3 10"])
        (missed,) = (row for row in rows if row["trade_id"] == "2")
        self.assertLessEqual(int(missed["ts_event"]), stopped)
        self.assertEqual(missed["flags"], "time_inferred|replayed")

    def test_the_last_trade_is_not_recorded_again_when_it_gains_a_name(self):
        now, tick = self.now, second(self.now, unix=True)
        fills = execute(now + 1, 1, 10, 4), execute(now + 2, 1, 10, 5)
        run = self.resumed()
        self.send(self.ports[1], packet(3, tick, *fills))
        self.record(run, 5)
        run = self.resumed(options=",login_file=login,start=first", flags=PATIENT)
        server = self.logged_in()
        self.send(self.ports[1], packet(6, trade(now + 3, 6)))
        self.assertEqual(next_block(server), gap_request(1, 5))
        self.send(self.groups[1], packet(1, tick, add(now, 1), tick, *fills))
        self.record(run, 6)
        self.assertEqual(self.recorded(), [4, 5, 6])


class Rehearsals(Rehearsal):
    def setUp(self):
        super().setUp()
        (self.folder / "login").write_text(LOGIN)
        chance, self.packets, self.lines = random.Random(SEED), [], []
        for unit in (1, 2):
            address = LINE_A[0], 30_000 + unit
            events = random_day(chance, 2500, step=200_000, busts=False)
            self.packets.append(datagrams(chance, events, address, unit=unit))
            self.lines.append(f"{address[0]}:{address[1]}")
        write_capture(self.folder / "one.pcap", self.packets[0])
        write_capture(self.folder / "both.pcap", self.packets[0] + self.packets[1])

    def test_units_catch_up_and_fill_their_gaps(self):
        feeds, flags = {}, [*LATE, "--loss=2%"]
        for line in self.lines:
            service = f"{self.server},retransmit={free_address()}"
            feeds[line] = (
                f"feed=pitch,date=2020-01-30,recover={service},login_file=login,start=first"
            )
            flags.append(f"--recover={line}={service}")
        run = self.rehearse("both.pcap", feeds, ["--gap-wait=5s"], flags).drain()
        truth = self.finish("merge", "both.pcap").rows()
        self.assertCountEqual(map(however_it_came, run.rows()), map(however_it_came, truth))
        self.assertTrue(all(stream["recovered"] > 500 for stream in run.stats["streams"]))

    def test_a_spin_restores_orders_and_books(self):
        options = f"feed=pitch,date=2020-01-30,snapshot={self.server},login_file=login"
        trades = self.restore("one.pcap", {self.lines[0]: options}, ["--snapshot", self.server])
        truth = {row["seq"]: row for row in self.finish("merge", "one.pcap").rows()}
        priced = [row for row in trades if not row["flags"].count("no_")]
        self.assertGreater(len(priced), 0.7 * len(trades))
        columns = "symbol", "price", "size", "trade_id"
        self.assertEqual(brief(priced, columns), brief([truth[x["seq"]] for x in priced], columns))

    def test_one_spin_server_cannot_serve_two_units(self):
        flags = "-o", f"udp://{free_address()}", "--snapshot", self.server
        self.assertIn(
            "a server of its own", self.finish("replay", "both.pcap", *flags, status=1).err
        )
