"""MEMOIR Depth live, with MEMX's services played by the tests and by `replay`."""

import socket
import struct
from random import Random

from handlers import free_port, kill
from memx_wire import (
    SESSION,
    Day,
    RandomDay,
    as_modelled,
    frame,
    heartbeat,
    message,
    place_of,
    replay,
    resized,
    shutdown,
    snapshot,
    welcome,
)
from quotes import brief, sides
from services import ServiceTest, read
from test_cuts import SEED
from wire import LINE_A, OPEN, on_line, write_capture

from rig import ANY_PORT, eventually, statuses_in

PATIENT = ["--gap-wait=30s"]
MEMOIR = "feed=memoir,login_file=login"


def numbered_trades(count):
    """Message n is a trade whose id is n, from 3 on."""
    day = Day().listed("IBM")
    for number in range(3, count + 1):
        day.hidden(number)
    return day


class MemxServiceTest(ServiceTest):
    def logging_in(self):
        client = self.accept()
        self.assertEqual(read(client, 21), frame(100, b"Ptapeus:opensesame"))
        return client

    def assert_asks(self, client, request):
        while (head := read(client, 3)) == frame(0):
            pass
        self.assertEqual(head + read(client, len(request) - 3), request)


class Statuses(ServiceTest):
    def test_halts_are_told_when_they_change_and_so_is_the_shutdown(self):
        day = Day().listed("IBM").status("HR").status("QR").status("TX").status("PA")
        run, port = self.handler("venue=MEMX", flags=["-o", "day.tape"])
        self.send(port, *day.payloads(), shutdown(6))
        run.says("end of session")
        run.drain()
        statuses = statuses_in((self.folder / "day.tape").read_bytes())
        self.assertEqual(
            [status[:3] for status in statuses if status[1] == "IBM"],
            [("halt", "IBM", "R"), ("resume", "IBM", ""), ("halt", "IBM", "A")],
        )


class GapFill(MemxServiceTest):
    def setUp(self):
        super().setUp()
        self.day = numbered_trades(200)
        self.feed = f"{MEMOIR},recover={self.server}"

    def asked_for(self, first, count, client=None):
        if client is None:
            client = self.logging_in()
            client.sendall(welcome(b"R"))
        self.assert_asks(client, frame(101, struct.pack(">QQI", SESSION, first, count)))
        return client

    def test_a_short_answer_is_followed_by_a_request_for_the_rest(self):
        run, port = self.handler(f"{self.feed},start=first", flags=PATIENT)
        self.send(port, *self.day.payloads()[198:])
        client = self.asked_for(1, 198)
        client.sendall(frame(0) + replay(1, self.day.messages[:150]))
        self.asked_for(151, 48, client).sendall(replay(151, self.day.messages[150:198]))
        eventually(lambda: len(run.ids()) == 198)
        self.assertEqual(run.drain().ids(), list(range(3, 201)))
        self.assertEqual({row["symbol"] for row in run.rows()}, {"IBM"})

    def test_each_fault_is_told_and_gives_no_trade(self):
        run, port = self.handler(f"{MEMOIR},recover=tcp://{self.server}", flags=PATIENT)
        payloads, wrong = self.day.payloads(), self.day.messages[50:52]
        self.send(port, *payloads[:3], *payloads[5:7])
        self.logging_in().sendall(welcome(b"R", SESSION + 1))
        run.says("serves another session")
        for answer, words in [
            (frame(6, b"S"), "does not have the messages"),
            (replay(5, wrong), "other messages than it was asked for"),
            (replay(4, []), "none of the messages"),
            (replay(4, wrong[:1])[:-7] + frame(11, wrong[1]), "more messages than it announced"),
            (replay(4, wrong)[:30] + bytes(24) + frame(4), "ended its session"),
            (b"HTTP/1.1 400", "something other than MEMX-TCP"),
            (replay(4, self.day.messages[3:5]), "is up"),
        ]:
            self.asked_for(4, 2).sendall(answer)
            run.says(words)
        eventually(lambda: len(run.ids()) == 5)
        self.assertEqual(run.drain().ids(), [3, 4, 5, 6, 7])

    def test_a_server_that_refuses_the_login_or_is_another_service_is_not_asked_again(self):
        for answer, words in (frame(2, b"A"), "refused the login"), (welcome(b"T"), "another of"):
            self.listener.settimeout(60)
            run, port = self.handler(self.feed, flags=["--gap-wait=600ms"])
            payloads = self.day.payloads()
            self.send(port, *payloads[:3], *payloads[5:7])
            self.logging_in().sendall(answer)
            run.says(f"recover={self.server}: .*{words}")
            self.assert_no_one_connects()
            self.assertEqual(run.drain(3).ids(), [3, 6, 7])

    def test_a_restart_records_each_trade_once_with_its_name(self):
        payloads, port = self.day.payloads(), free_port()
        command = "merge", f"udp://127.0.0.1:{port},{self.feed}", "--max-ahead=off", *PATIENT

        def record(name, some, last, serve=lambda: None):
            run = self.start(*command, "--resume", "-o", "day-{n}.tape")
            run.says("listening")
            self.send(port, *some)
            serve()

            def has_recorded():
                reader = self.start("merge", name, "--allow-loss")
                return reader.process.wait(60) == 0 and reader.ids()[-1:] == [last]

            eventually(has_recorded)
            return run

        def serve():
            self.asked_for(1, 20).sendall(replay(1, self.day.messages[:20]))

        kill(record("day-1.tape", payloads[:10], 10))
        record("day-2.tape", payloads[20:22], 22, serve).drain()
        rows = self.merge("day-*.tape", "--keep-duplicates")
        self.assertEqual(brief(rows, ("symbol", "seq")), [f"IBM {n}" for n in range(3, 23)])

    def test_options_that_are_missing_are_named(self):
        for options, words in [
            (f"feed=memoir,recover={self.server}", "needs login_file="),
            (f"recover={self.server},login_file=login", "feed=memoir"),
            (f"snapshot={self.server}", "feed=memoir"),
            (f"{self.feed},retransmit=127.0.0.1:0", "is for feed=pillar"),
        ]:
            self.assertIn(words, self.finish("merge", f"{ANY_PORT},{options}", status=2).err)


class Snapshots(MemxServiceTest):
    def setUp(self):
        super().setUp()
        self.feed = f"{MEMOIR},snapshot={self.server}"
        self.day = Day().listed("IBM").add(1, "B", 100, 1000).add(2, "S", 200, 1002)
        self.state = self.day.messages.copy()
        self.day.execute(2, 5, 50, 1002).add(3, "B", 300, 1001).execute(3, 7, 100, 1001)

    def asked(self):
        client = self.logging_in()
        client.sendall(welcome(b"T"))
        self.assert_asks(client, frame(102, struct.pack(">Q", SESSION)))
        return client

    def test_a_late_joiner_gets_names_sides_and_a_whole_book(self):
        flags = ["--as=trades,quotes", "-o", "day.tape", "-o", f"shm://{self.name}"]
        run, port = self.handler(f"{self.feed},snapshot_wait=60s", flags=flags)
        reader = self.start("merge", f"shm://{self.name}", "--name", f"{self.name}_r")
        reader.says("listening")
        self.send(port, *self.day.payloads()[4:])
        self.asked().sendall(snapshot([*self.state, message(77, "Q", 0)], 4))
        eventually(lambda: len(reader.rows()) == 2)
        run.drain()
        trades = brief(self.merge("day.tape"), ("symbol", "side", "size"))
        self.assertEqual(trades, ["IBM B 50", "IBM S 100"])
        quotes = self.merge("day.tape", "--as=quotes")
        self.assertEqual(brief(quotes[-1:]), ["10.01 200 10.02 150 -"])

    def test_after_a_gap_later_messages_are_applied_to_it_again(self):
        run, port = self.handler(self.feed, flags=["--as=quotes"])
        payloads = self.day.payloads()
        self.send(port, *payloads[:3], *payloads[4:])
        client = self.asked()
        eventually(lambda: brief(run.rows()[-1:]) == ["10.01 200 - 0 stale"])
        client.sendall(snapshot(self.state, 4))
        eventually(lambda: sides(run.rows()[-1])[3] == 150)
        self.assertEqual(brief(run.drain(3).rows()[-1:]), ["10.01 200 10.02 150 -"])

    def test_one_that_is_not_whole_is_dropped(self):
        runs = []
        for answer, words in [
            (replay(1, self.state), "ends with no sequence number"),
            (replay(2, self.state), "without its start"),
            (snapshot([*self.state, resized(self.state[2], -1)], 4), "cut short"),
            (snapshot([message(10, "Q", 0, schema=3)], 4), "not of MEMOIR Depth"),
            (snapshot(self.day.messages, 4), "a live feed"),
        ]:
            run, port = self.handler(self.feed)
            self.send(port, *self.day.payloads()[4:])
            self.asked().sendall(answer)
            run.says(f"snapshot={self.server}: .*{words}")
            runs.append(run.drain())
            self.discard_waiting_clients()
        self.assertEqual({row["symbol"] for run in runs for row in run.rows()}, {"#7"})

    def discard_waiting_clients(self):
        self.listener.settimeout(0)
        try:
            while True:
                self.accept()
        except BlockingIOError:
            self.listener.settimeout(60)


class Rehearsal(MemxServiceTest):
    def setUp(self):
        super().setUp()
        self.listener.close()
        self.day = RandomDay(Random(SEED), 500)
        last = len(self.day.messages)
        ending = [(self.day.time + n * 10**7, heartbeat(last)) for n in (1, 2)]
        self.capture(self.day.packets() + ending)

    def capture(self, packets):
        write_capture(self.folder / "memx.pcap", on_line(LINE_A, packets))

    def play(self, port, *flags):
        route = f"{LINE_A[0]}:{LINE_A[1]}=127.0.0.1:{port}"
        return self.start("replay", "memx.pcap", "--route", route, *flags)

    def test_losses_are_filled_with_or_without_the_scheme(self):
        for scheme in "", "tcp://":
            run, port = self.handler(f"{MEMOIR},start=first,recover={self.server}", flags=PATIENT)
            sender = self.play(port, "--loss=3%", "--recover", scheme + self.server)
            eventually(lambda run=run: len(run.rows()) == len(self.day.trades))
            self.assert_same(as_modelled(run.drain().rows()), self.day.trades)
            self.assertRegex(sender.end().err, "answered [1-9]")

    def test_a_snapshot_gives_a_late_joiner_the_true_books(self):
        feed = f"{MEMOIR},snapshot={self.server},snapshot_wait=60s"
        run, port = self.handler(feed, flags=["--as=quotes"])
        self.play(port, "--from", str(OPEN + 10**8), "--snapshot", self.server).end()
        rows = run.drain().rows()
        final = {top[2]: top[3:] for top in self.day.tops if any(top[3:])}
        self.assertEqual({row["symbol"]: sides(row) for row in rows if any(sides(row))}, final)
        self.assertEqual([row for row in rows if "stale" in row["flags"]], [])
        self.assertGreater(place_of(rows[0])[1], 100)

    def test_its_server_refuses_as_the_document_says(self):
        last = len(self.day.messages)
        self.capture([*self.day.packets(), (OPEN + 60 * 10**9, shutdown(last))])
        sink = self.bound_socket()
        self.play(sink.getsockname()[1], "--recover", self.server)
        sink.recv(999)
        host, port = self.server.split(":")
        with socket.create_connection((host, int(port)), timeout=60) as server:
            for request, answer in [
                (frame(100, b"Pany:one") + frame(0), welcome(b"R")),
                (frame(101, struct.pack(">QQI", SESSION, 1, 1)), replay(1, self.day.messages[:1])),
                (frame(101, struct.pack(">QQI", SESSION, last + 1, 1)), frame(6, b"S")),
                (frame(101, struct.pack(">QQI", 1, 1, 1)), frame(6, b"P")),
                (frame(102, struct.pack(">Q", SESSION)), frame(6, b"A")),
            ]:
                server.sendall(request)
                self.assertEqual(read(server, len(answer)), answer)
