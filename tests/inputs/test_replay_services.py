"""IEX's gap fill and NYSE's retransmissions, against servers that keep or break the rules."""

import struct

from services import (
    SOURCE_ID,
    ServiceTest,
    flagged,
    gap_request,
    iex_trades,
    read,
    read_pillar,
    response,
)
from test_feeds import is_read
from wire import OPEN, Iex, Pillar

from rig import ANY_PORT, eventually

PATIENT = ["--gap-wait=30s"]


class GapFill(ServiceTest):
    def test_by_udp_a_long_gap_is_asked_for_in_thousands_and_a_lost_reply_again(self):
        server = self.bound_socket()
        feed = f"feed=iex,start=first,recover=127.0.0.1:{server.getsockname()[1]}"
        run, port = self.handler(feed, flags=PATIENT)
        self.send(port, iex_trades(1201, 1201), iex_trades(1202, 1202))
        request, client = server.recvfrom(99)
        self.assertEqual(request, gap_request(Iex(), 1, 1000))
        self.assertEqual(server.recv(99), gap_request(Iex(), 1001, 1200))
        for first in {*range(1, 1201, 30)} - {31}:
            server.sendto(iex_trades(first, first + 29), client)
        while server.recv(99) != gap_request(Iex(), 31, 60):
            pass
        server.sendto(b"nonsense", client)
        run.says("recover=.*not a packet of this feed")
        server.sendto(iex_trades(31, 60, Iex(session=2)), client)
        run.says("recover=.*contradicts the feed")
        server.sendto(iex_trades(31, 60), client)
        eventually(lambda: len(run.ids()) == 1202)
        self.assertEqual(run.drain().ids(), list(range(1, 1203)))

    def test_a_silent_server_is_named_when_its_gap_is_given_up(self):
        server = f"127.0.0.1:{self.bound_socket().getsockname()[1]}"
        run, port = self.handler(f"feed=iex,recover={server}")
        self.send(port, iex_trades(1, 1), iex_trades(3, 3))
        run.says(f"recover={server}: no answer came in time.*--gap-wait")
        self.assertEqual(run.drain(3).ids(), [1, 3])

    def test_by_tcp_a_lie_and_a_close_are_told_and_a_huge_packet_is_taken(self):
        run, port = self.handler(f"feed=iex,start=first,recover=tcp://{self.server}", flags=PATIENT)
        self.send(port, iex_trades(1701, 1701), iex_trades(1702, 1702))
        for first, answer, words in [
            (1, iex_trades(1, 9, Iex(session=2)), "another feed or session"),
            (1, iex_trades(1, 100) + iex_trades(101, 200)[:99], "closed the connection"),
            (101, iex_trades(101, 1700), "is up"),
        ]:
            with self.accept() as client:
                self.assertEqual(read(client, 32), gap_request(Iex(), first, 1700))
                client.sendall(answer)
            run.says(words)
        eventually(lambda: len(run.ids()) == 1702)
        self.assertEqual(run.drain().ids(), list(range(1, 1703)))


class Retransmission(ServiceTest):
    def feed(self, channel, group, options=""):
        return (
            f"feed=pillar,recover={self.server},retransmit=127.0.0.1:{group},login_file=login,"
            f"product=11,channel={channel}{options}"
        )

    @staticmethod
    def trades(first, last, flag=11, channel=1, shift=0):
        trades = [Pillar(channel).trade(OPEN + n, n + shift) for n in range(first, last + 1)]
        return flagged(flag, first, trades, OPEN + last)

    def open_day(self, port, channel=1):
        self.send(port, flagged(12, 1, Pillar(channel).opening(OPEN)))

    def test_channels_share_a_connection_and_take_only_what_they_lack(self):
        groups = self.free_port(), self.free_port()
        run, *ports = self.handler(*map(self.feed, (1, 2), groups), flags=PATIENT)
        server = self.accept()
        server.sendall(flagged(1, 0, []))
        self.assertEqual(read_pillar(server)[16:], Pillar.message(12, SOURCE_ID))
        for channel, port, group in zip((1, 2), ports, groups, strict=True):
            self.open_day(port, channel)
            self.send(port, self.trades(3, 3, channel=channel), self.trades(7, 7, channel=channel))
            while (request := read_pillar(server))[-1] != channel:
                pass
            body = struct.pack("<II10sBB", 4, 6, SOURCE_ID, 11, channel)
            self.assertEqual(request[:4] + request[16:], b"\x28\0\x0b\1" + Pillar.message(10, body))
            server.sendall(response(request, b"0"))
            others = flagged(1, 5000, []), self.trades(7, 20, 15, channel)
            self.send(group, *others, self.trades(4, 6, 11, channel, shift=100))
            self.send(group, self.trades(4, 4, 15, channel), self.trades(5, 6, 15, channel))
        eventually(lambda: len(run.ids()) == 10)
        self.assert_no_one_connects()
        rows = sorted(run.drain().rows(), key=lambda row: row["symbol"])
        self.assertEqual([int(row["trade_id"]) for row in rows], [3, 4, 5, 6, 7] * 2)

    def test_an_answer_that_may_be_of_the_numbers_after_a_reset_fills_no_earlier_gap(self):
        group = self.free_port()
        run, port = self.handler(self.feed(1, group), flags=["--gap-wait=500ms"])
        server = self.accept()
        self.open_day(port)
        self.send(port, self.trades(3, 3), self.trades(5, 5))
        read_pillar(server)
        later = OPEN + 60 * 10**9
        self.send(port, flagged(12, 1, Pillar().opening(later), later))
        self.send(port, flagged(11, 3, [Pillar().trade(later, 103)], later))
        eventually(lambda: is_read(port))
        self.send(group, self.trades(4, 4, 13, shift=100))
        run.says("lost messages 4 to 4")
        self.assertEqual(run.drain(3).ids(), [3, 5, 103])

    def test_a_refusal_is_told_and_nothing_more_is_asked(self):
        for status, words in [
            (b"1", "refused the SourceID.*source_id="),
            (b"4", "quota of retransmission requests is spent"),
            (b"7", "does not serve product=11,channel=1.*Correct channel="),
        ]:
            with self.subTest(status):
                run, port = self.handler(self.feed(1, self.free_port()))
                server = self.accept()
                self.open_day(port)
                self.send(port, self.trades(4, 4))
                server.sendall(response(read_pillar(server), status))
                run.says(f"recover={self.server}: .*{words}")
                self.send(port, self.trades(6, 6))
                eventually(lambda run=run: run.ids() == [4, 6])
                self.assertEqual(run.drain(3).stats["missing"], 2)
                self.assertEqual(server.recv(99), b"")

    def test_a_server_that_hangs_is_left_and_one_that_babbles_too(self):
        run, port = self.handler(self.feed(1, self.free_port(), ",server_timeout=100ms"))
        self.accept()
        self.open_day(port)
        self.send(port, self.trades(4, 4))
        run.says("stopped answering.*server_timeout=")
        self.assertEqual(run.ids(), [4])
        self.accept().sendall(b"HTTP/1.1 400 Bad Request\r\n")
        run.says("something other than Pillar packets")
        self.assert_no_one_connects()
        run.drain(3)


class Options(ServiceTest):
    def test_what_is_missing_or_out_of_place_is_refused(self):
        nyse = "feed=pillar,recover=127.0.0.1:9,retransmit=127.0.0.1:0"
        for options, words in [
            (nyse, "needs product="),
            (f"{nyse},product=11,channel=1", "needs login_file="),
            (f"{nyse},product=256", "0 to 255"),
            ("feed=pillar,snapshot=127.0.0.1:9", "needs refresh="),
            ("recover=127.0.0.1:9,retransmit=127.0.0.1:0", "is for feed=pillar"),
            ("recover=tcp://127.0.0.1:9", "Leave out tcp://"),
            ("feed=phlx-topo,snapshot=127.0.0.1:9", "feed=itch"),
            ("feed=iex,login_file=login", "is for snapshot="),
        ]:
            self.assertIn(words, self.finish("merge", f"{ANY_PORT},{options}", status=2).err)

    def test_a_bad_login_file_is_never_quoted(self):
        feed = f"{ANY_PORT},feed=itch,snapshot={self.server},login_file=bad"
        self.assertIn("bad: cannot read", self.finish("merge", feed, status=1).err)
        for text, words in [
            ("user=a\nhunter2\n", "line 2: it is not KEY=VALUE"),
            ("user=a\npassword=hunter2hunter2\n", "line 2: password= must be"),
            ("user=a\nhunter2=b\n", "a line that begins password="),
        ]:
            self.write("bad", text)
            message = self.finish("merge", feed, status=1).err
            self.assertIn(words, message)
            self.assertNotIn("hunter2", message)
