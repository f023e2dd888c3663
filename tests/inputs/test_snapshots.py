"""GLIMPSE, SNAP and NYSE's refresh, against servers that keep or break the rules."""

import json
import random
import struct
import unittest

from handlers import kill
from quotes import Orders, Rebuilt, brief, two_sided
from services import (
    SOURCE_ID,
    ServiceTest,
    flagged,
    glimpse,
    iex_level,
    iex_trades,
    pillar_order,
    read,
    read_pillar,
    refresh_header,
    response,
    snap,
    snap_frame,
    soup,
    time_reference,
)
from test_real_quotes import SAMPLES, answers
from wire import OPEN, SECOND, Iex, Pillar

from rig import ITCH, eventually, statuses_in

QUOTES = ["--as=quotes"]
needs_samples = unittest.skipUnless(SAMPLES.is_dir(), "no samples; set TAPELINE_TEST_DATA")


def real(folder, name):
    """The payload of a sample's one packet, and the fields that another program found in it."""
    fields = [row for row in answers(f"{folder}/fields.expected.csv") if row["file"] == name]
    data = (SAMPLES / folder / name).read_bytes()
    start = data.rindex(bytes.fromhex(fields[0]["hex"] + fields[1]["hex"]))
    size = int(fields[0]["value"]) + (2 if folder == "soupbintcp" else 0)
    return data[start : start + size], {row["field"]: row["value"] for row in fields}


class Glimpse(ServiceTest):
    def setUp(self):
        super().setUp()
        self.feed = f"{ITCH},snapshot={self.server},login_file=login"
        # Messages 5 and 6 are lost. The snapshot is from before 8, and is dated an hour ahead.
        day = two_sided().add(3, "B", 300, 1001).delete(2).add(4, "S", 400, 1005)
        self.packets = day.execute(3, 50).add(5, "S", 500, 1004).execute(3, 60).packets()
        self.snapshot = Orders(OPEN + 3600 * SECOND).directory(100).add(1, "B", 100, 1000)
        self.snapshot = self.snapshot.add(3, "B", 300, 1001).add(4, "S", 400, 1005).messages

    def logged_in(self):
        client = self.accept()
        self.assertEqual(read(client, 49), soup(b"L", b"tapeusopensesame" + b"1".rjust(30)))
        return client

    def test_after_a_gap_the_tape_goes_on_and_the_book_is_made_whole_in_one_event(self):
        flags = ["--as=trades,quotes,levels", "-o", "day.tape", "-o", f"shm://{self.name}"]
        run, port = self.handler(self.feed, flags=flags)
        reader = self.start("merge", f"shm://{self.name}", *QUOTES, "--name", f"{self.name}_r")
        reader.says("listening")
        self.send(port, *self.packets[:4], self.packets[6])
        client, frames = self.logged_in(), glimpse(self.snapshot, 8)
        client.sendall(b"".join(frames[:-2]) + soup(b"H") + soup(b"+", b"debug") + frames[-2][:9])
        self.send(port, *self.packets[7:9])
        eventually(lambda: self.messages_read() == 7)
        client.sendall(frames[-2][9:] + frames[-1])
        self.assertEqual(read(client, 3), soup(b"O"))
        eventually(lambda: brief(reader.rows())[-1:] == ["10.01 250 10.04 500 gap"])
        self.send(port, self.packets[9])
        run.drain(3)
        quotes, levels, trades = (
            self.merge("day.tape", "--as", kind, "--allow-loss")
            for kind in ("quotes", "levels", "trades")
        )
        self.assertEqual(brief(quotes[-2:]), ["10.01 250 10.04 500 gap", "10.01 190 10.04 500 -"])
        self.assertTrue(all("stale" in row["flags"] for row in quotes[2:-2]), brief(quotes))
        self.assertEqual([int(row["ts_event"]) - OPEN for row in quotes[-2:]], [8, 9])
        self.assertEqual(
            brief(trades, ("seq", "price", "flags")), ["8 - gap|no_price", "10 10.01 -"]
        )
        book, whole = Rebuilt(), Rebuilt()
        for level in levels:
            book.apply(level)
        for side, size, price in ("B", 100, 10), ("B", 190, "10.01"), ("S", 500, "10.04"):
            whole.apply({"side": side, "size": size, "price": price})
        self.assertEqual(
            book.depth(), whole.apply({"side": "S", "size": 400, "price": "10.05"}).depth()
        )

    def messages_read(self):
        runs = json.loads(self.finish("top", self.name, "--json").out)["runs"]
        return runs[0]["inputs"][0]["messages"]

    def test_a_late_joiners_first_trades_wait_for_their_names_and_prices(self):
        run, port = self.handler(f"{self.feed},snapshot_wait=60s")
        self.send(port, *self.packets[7:9])
        later = [*self.snapshot[:3], Orders().add(3, "B", 190, 1001).messages[1]]
        self.logged_in().sendall(b"".join(glimpse(later, 11)))
        self.send(port, self.packets[9])
        eventually(lambda: len(run.rows()) == 2)
        columns = "symbol", "price", "size", "flags"
        self.assertEqual(brief(run.drain().rows(), columns), ["IBM 10.01 50 -", "IBM 10.01 60 -"])

    def test_they_wait_no_longer_than_they_are_told_to(self):
        run, port = self.handler(f"{self.feed},snapshot_wait=50ms,server_timeout=off")
        self.send(port, self.packets[7])
        self.logged_in()
        eventually(run.rows)
        self.assertIn("no_price", run.drain().rows()[0]["flags"])

    def test_a_resumed_run_has_its_names_and_books_and_reports_what_it_missed(self):
        chance, port = random.Random(1), self.free_port()
        sizes = [chance.randrange(1, 10) for _ in range(12)]
        day = two_sided().add(3, "B", 300, 1001)
        for size in sizes[:4]:  # Messages 6 to 9 are recorded.
            day.execute(3, size)
        day.delete(2).add(4, "S", 400, 1005)
        for size in sizes[4:]:  # The second run joins at 16.
            day.execute(3, size)
        packets = day.packets()
        snapshot = Orders().directory(100).add(1, "B", 100, 1000).add(4, "S", 400, 1005)
        snapshot.add(3, "B", 300 - sum(sizes[:10]), 1001)

        def handler():
            feed = f"udp://127.0.0.1:{port},{self.feed},snapshot_wait=60s"
            flags = "--resume", "--max-ahead=off", "--as=trades,quotes", "-o", "day-{n}.tape"
            run = self.start("merge", feed, *flags)
            run.says("listening")
            return run

        def await_trades(count):
            eventually(lambda: len(self.merge("day-*.tape", "--allow-loss")) >= count)

        first = handler()
        self.send(port, *packets[:9])
        await_trades(4)
        kill(first)
        second = handler()
        self.send(port, *packets[15:18])
        self.logged_in().sendall(b"".join(glimpse(snapshot.messages, 18)))
        await_trades(7)
        self.send(port, packets[18])
        self.assertIn("from 10 to 15", second.drain(3).err)
        statuses = statuses_in((self.folder / "day-2.tape").read_bytes())
        self.assertEqual([one[3:] for one in statuses if one[0] == "gap"], [(10, 15)])
        whole = self.finish("merge", "day-*.tape", "--keep-duplicates", status=3)
        self.assertEqual(whole.stats["missing"], 6)
        kept = zip([*range(6, 10), *range(16, 20)], sizes[:4] + sizes[8:], strict=True)
        self.assertEqual(
            brief(whole.rows(), ("seq", "symbol", "price", "size")),
            [f"{seq} IBM 10.01 {size}" for seq, size in kept],
        )
        quotes = self.merge("day-2.tape", "--as=quotes", status=3)
        self.assertEqual(
            brief(quotes, ("symbol", "bid", "bid_size", "ask", "ask_size")),
            [f"IBM 10.01 {300 - sum(sizes[:n])} 10.05 400" for n in (10, 11, 12)],
        )
        self.assertFalse(any("stale" in row["flags"] for row in quotes), brief(quotes))

    def test_raw_packets_that_lack_a_snapshots_names_repeat_no_trade(self):
        port, day, tape = self.free_port(), two_sided(), f"shm://{self.name}"
        snapshot = list(day.messages)
        packets = day.execute(1, 10).execute(1, 11).execute(1, 12).execute(1, 13).packets()
        reader = self.start("merge", f"{tape},follow=true", "--name", f"{self.name}_reader")

        def handle(sent, snapshot_at):
            feed = f"udp://127.0.0.1:{port},{self.feed},snapshot_wait=60s"
            outputs = "-o", "day-{n}.tape", "-o", "raw-{n}.pcap", "-o", tape
            run = self.start("merge", feed, "--resume", "--max-ahead=off", *outputs)
            run.says("listening")
            self.send(port, *sent)
            self.logged_in().sendall(b"".join(glimpse(snapshot, snapshot_at)))
            return run

        reader.says("listening")
        first = handle(packets[4:6], 5)
        eventually(lambda: len(self.merge("day-1.tape", "--allow-loss")) == len(reader.ids()) == 2)
        eventually(lambda: (self.folder / "raw-1.pcap").read_bytes().endswith(packets[5]))
        kill(first)
        second = handle(packets[6:], 7)
        eventually(lambda: len(reader.ids()) >= 4)
        second.drain()
        expected = [f"{seq} IBM 10" for seq in range(5, 9)]
        for rows in (reader.drain().rows(), self.merge("day-*.tape", "--keep-duplicates")):
            self.assertEqual(brief(rows, ("seq", "symbol", "price")), expected)

    def test_a_refused_login_ends_the_wait_and_is_not_tried_again(self):
        run, port = self.handler(f"{self.feed},snapshot_wait=60s")
        self.send(port, self.packets[7])
        self.logged_in().sendall(soup(b"J", b"A"))
        run.says(f"snapshot={self.server}: it refused the login. Correct user= and password=")
        self.send(port, self.packets[9])
        eventually(lambda: len(run.rows()) == 2)
        self.assert_no_one_connects()
        run.drain(3)

    def test_a_broken_snapshot_is_dropped_whole_and_another_is_asked_for(self):
        good = glimpse(self.snapshot, 8)
        for frames, words in [
            (good[:-1], "closed the connection"),
            ([*good[:-1], soup(b"H")], "stopped answering"),
            ([*good[:-1], soup(b"Z")], "ended its session"),
            ([*good[:-1], b"\0\0"], "frame with no type"),
            (glimpse(self.snapshot[2:], 8, first=3), "without its start"),
            (glimpse([self.snapshot[-1][:30]], 8), "too short"),
            (glimpse(self.snapshot[:3], 6), "older than the messages that were missed"),
        ]:
            with self.subTest(words):
                run, port = self.handler(f"{self.feed},server_timeout=300ms", flags=QUOTES)
                self.send(port, *self.packets[:4], self.packets[6])
                client = self.logged_in()
                eventually(lambda run=run: len(run.rows()) == 3)
                client.sendall(b"".join(frames))
                if frames == good[:-1]:
                    client.close()
                run.says(f"snapshot={self.server}: .*{words}")
                self.assertIn("stale", run.rows()[-1]["flags"])
                self.logged_in().sendall(b"".join(good))
                eventually(lambda run=run: "stale" not in run.rows()[-1]["flags"])
                self.assertEqual(brief(run.drain(3).rows()[3:], ("bid", "ask")), ["10.01 10.05"])

    @needs_samples
    def test_real_frames_are_sent_and_understood(self):
        login, accepted, ours, theirs = (
            real("soupbintcp", f"{name}Packet.pcap")[0]
            for name in ("LoginRequest", "LoginAccepted", "ClientHeartbeat", "ServerHeartbeat")
        )
        self.write("login", "user=user\npassword=password\n")
        run, port = self.handler(self.feed, flags=QUOTES)
        self.send(port, *self.packets[:4], self.packets[6])
        client = self.accept()
        self.assertEqual(read(client, 49), login[:-1] + b"1")
        client.sendall(accepted)  # It offers message 135.
        run.says("without its start")
        client, frames = self.accept(), glimpse(self.snapshot, 8)
        client.sendall(accepted[:-3] + b"  1" + theirs)
        self.assertEqual(read(client, 52)[49:], ours)
        client.sendall(b"".join(frames[1:]))
        eventually(lambda: brief(run.rows(), ("bid", "ask"))[-1:] == ["10.01 10.05"])


class Snap(ServiceTest):
    channel = Iex(protocol=0x8004)

    def asked(self):
        client = self.accept()
        body = b"T0KEN".ljust(40) + struct.pack("<IIq", 1, 1, 9)
        self.assertEqual(read(client, 59), snap_frame(b"r", body))
        return client

    def join_late(self, flags):
        run, port = self.handler(f"feed=iex,snapshot={self.server},login_file=login", flags=flags)
        self.send(port, iex_trades(10, 10, self.channel))
        return run, port

    def test_the_first_message_after_it_is_the_first_to_be_applied(self):
        run, port = self.join_late(QUOTES)
        self.asked().sendall(snap_frame(b"e", b"R"))
        run.says("no snapshot that is new enough")
        frames = snap(self.channel, [iex_level(b"8", 100, 1000), iex_level(b"5", 200, 1002)], 11)
        self.asked().sendall(b"".join(frames[:1] + frames[2:]))
        run.says("do not make up the snapshot")
        live = [iex_level(b"8", 999, 1000, OPEN + 11), iex_level(b"5", 300, 1001, OPEN + 12)]
        self.send(port, self.channel.packet(11, live, OPEN + 12))
        self.asked().sendall(b"".join(frames))
        eventually(lambda: brief(run.rows())[-1:] == ["10 100 10.01 300 -"])
        self.assertTrue(all("stale" in row["flags"] for row in run.drain().rows()[:-1]))

    def test_a_bad_token_or_a_spent_quota_ends_the_asking(self):
        for code, words in (b"A", "refused the token"), (b"Q", "quota of snapshots is spent"):
            run, _ = self.join_late([])
            self.listener.settimeout(60)
            self.asked().sendall(snap_frame(b"e", code))
            run.says(words)
            self.assert_no_one_connects()
            self.assertEqual(run.drain().ids(), [10])


class Refresh(ServiceTest):
    def join_late(self, first, messages, flags, options=""):
        self.group = self.free_port()
        feed = f"feed=pillar,snapshot={self.server},refresh=127.0.0.1:{self.group},login_file=login"
        run, port = self.handler(f"{feed},product=11,channel=1{options}", flags=flags)
        self.client = self.accept()
        self.send(port, flagged(11, first, messages))
        return run

    def answer(self, kind, packets, lost=None):
        request = read_pillar(self.client)
        body = bytes(4) + SOURCE_ID + b"\x0b\1" + (b"\0" if kind == 13 else b"")
        self.assertEqual(request[16:], Pillar.message(kind, body))
        self.client.sendall(response(request, b"0"))
        number = 7000
        for index, (flag, messages) in enumerate(packets):
            if index != lost:
                self.send(self.group, flagged(flag, number, messages))
            number += len(messages)

    def test_each_symbol_goes_on_from_its_own_number(self):
        def symbol(index, part, parts, last, *orders):
            orders = [pillar_order(index, *order, is_refresh=True) for order in orders]
            mapping = [Pillar(index).mapping()] if part == 1 else []
            return [refresh_header(part, parts, last if part == 1 else None), *mapping, *orders]

        def execution(index, order, size):
            body = struct.pack("<IIIQIiIBx4s", 9, index, 0, order, 1, 10**5, size, 1, b"@   ")
            return Pillar.message(103, body)

        live = [time_reference(), execution(1, 1, 100), execution(3, 3, 100), execution(3, 3, 50)]
        anothers = [(18, symbol(1, 1, 2, 10, (8, b"B", 1, 1))), (20, symbol(1, 2, 2, 10))]
        ours = [
            (18, symbol(1, 1, 2, 10, (1, b"B", 500, 1000))),
            (18, symbol(1, 2, 2, 10, (2, b"S", 100, 1001))),
            (19, symbol(2, 1, 1, 11, (9, b"B", 700, 2000))),
            (20, symbol(3, 1, 1, 12, (3, b"B", 400, 3000))),
        ]
        run = self.join_late(10, live, [*QUOTES, "--allow-loss"])
        self.answer(15, ours, lost=2)
        run.says("a packet of its refresh was lost")
        self.answer(15, anothers + ours)
        eventually(lambda: len(run.rows()) == 3)
        rows = run.drain().rows()
        self.assertEqual(
            sorted(brief(rows, ("symbol", "bid", "bid_size", "ask"))),
            ["S1 10 400 10.01", "S2 20 700 -", "S3 30 350 -"],
        )
        self.assertEqual({(int(row["ts_event"]) // SECOND) for row in rows}, {OPEN // SECOND})
        self.assertFalse(any("stale" in row["flags"] for row in rows))

    def test_a_run_with_no_books_asks_for_the_mappings_alone(self):
        run = self.join_late(10, [Pillar(2).trade(OPEN, 10)], [], ",snapshot_wait=60s")
        self.answer(13, [(18, [Pillar(1).mapping()]), (20, [Pillar(2).mapping()])])
        eventually(run.rows)
        self.assertEqual(brief(run.drain().rows(), ("symbol", "price", "flags")), ["S2 100 -"])

    def test_an_accepted_request_that_is_never_answered_is_told(self):
        run = self.join_late(10, [Pillar(2).trade(OPEN, 10)], [], ",server_timeout=300ms")
        self.answer(13, [])
        run.says("no whole answer came to refresh=")
        self.assertEqual(run.drain().ids(), [10])

    @needs_samples
    def test_a_real_refresh_packet_names_and_scales_its_symbol(self):
        packet, fields = real("pillar-bbo", "2023-RefreshHeaderMessage.pcap")
        last, index = int(fields["lastseqnum"]), int(fields["symbolindex"])
        body = struct.pack("<7Icc4x", 5, index, 6, 20_800_000, 100, 20_700_000, 300, b"R", b" ")
        run = self.join_late(last + 1, [Pillar.message(140, body)], QUOTES, ",snapshot_wait=60s")
        self.answer(15, [])
        other = [refresh_header(1, 1, last), Pillar(1).mapping()]
        number = int(fields["seqnum"])
        self.send(self.group, flagged(18, number - 2, other), packet)
        self.send(self.group, flagged(20, number + 3, [other[0], Pillar(2).mapping()]))
        eventually(run.rows)
        columns = "venue", "symbol", "bid", "ask"
        self.assertEqual(brief(run.drain().rows(), columns), [f"XCIS {fields['symbol']} 20.7 20.8"])
