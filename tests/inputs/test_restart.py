"""--resume, recordings that meet or do not, and readers that outlive their publisher."""

import struct
import threading

from handlers import HandlerTest, kill
from quotes import Rebuilt, brief, two_sided

from rig import eventually, packet, statuses_in, trade


class Server:
    """A MoldUDP64 request server that has the messages from `first` on."""

    def __init__(self, test, message=trade, first=1, session=b"SESSION001"):
        self.socket, self.message, self.first = test.bound_socket(), message, first
        self.session = session
        self.option = f",recover=127.0.0.1:{self.socket.getsockname()[1]}"
        thread = threading.Thread(target=self.serve)
        thread.start()
        test.addCleanup(thread.join)
        test.addCleanup(test.socket.sendto, b"", self.socket.getsockname())

    def serve(self):
        while (request := self.socket.recvfrom(100))[0]:
            first, count = struct.unpack(">QH", request[0][10:])
            numbers = range(max(first, self.first), first + min(count, 20))
            reply = packet(numbers.start, *map(self.message, numbers), session=self.session)
            self.socket.sendto(reply, request[1])


class Resume(HandlerTest):
    def killed_after(self, last, *flags, options=""):
        run = self.handler(*flags, options=options)
        self.trades(range(1, last + 1))
        self.await_recording("day-1.tape", last)
        kill(run)

    def test_it_records_each_later_trade_once_and_flags_those_that_it_caught_up_on(self):
        server = Server(self)
        self.killed_after(10, "--resume", options=server.option)
        run = self.handler("--resume", options=server.option)
        self.trades([21, 22])
        self.await_recording("day-2.tape", 22)
        run.drain()
        second = self.merge("day-2.tape")
        self.assertEqual(
            brief(second, ["seq", "flags"]),
            [*(f"{n} replayed" for n in range(11, 21)), "21 -", "22 -"],
        )
        whole = self.finish("merge", "day-*.tape", "--keep-duplicates")
        self.assertEqual(whole.ids(), list(range(1, 23)))
        self.assertEqual(len(self.merge("day-*.tape", "--where", "replayed")), 10)
        self.assertIn("no end marker", self.finish("merge", "day-1.tape", status=3).err)

    def test_with_no_recovery_it_reports_exactly_the_missed_range(self):
        self.killed_after(10, "--resume")
        run = self.handler("--resume")
        self.trades([21, 22])
        self.await_recording("day-2.tape", 22)
        self.assertIn("from 11 to 20", run.drain(3).err)
        gaps = [
            s[3:] for s in statuses_in((self.folder / "day-2.tape").read_bytes()) if s[0] == "gap"
        ]
        self.assertEqual(gaps, [(11, 20)])
        self.assertEqual(self.finish("merge", "day-*.tape", status=3).stats["missing"], 10)

    def test_what_the_server_lacks_is_no_loss_if_it_was_recorded(self):
        self.killed_after(10, "--resume")
        run = self.handler("--resume", options=Server(self, first=8).option)
        self.trades([21])
        self.await_recording("day-2.tape", 21)
        self.assertEqual(run.drain().stats["missing"], 0)

    def test_recordings_with_a_hole_between_them_report_it(self):
        for number, trades in enumerate([range(1, 6), range(6, 9), range(15, 18)], 1):
            run = self.handler()
            self.trades(trades)
            self.await_recording(f"day-{number}.tape", trades[-1])
            run.drain()
        self.finish("merge", "day-1.tape", "day-2.tape")
        self.finish("merge", "day-3.tape")
        merged = self.finish("merge", "day-*.tape", status=3)
        self.assertIn("messages 9 to 14", merged.err)
        self.assertEqual(merged.stats["missing"], 6)
        self.assertIn("6 to 14", self.finish("merge", "day-[13].tape", status=3).err)

    def test_a_damaged_recording_is_named_and_the_run_goes_on(self):
        self.write("day-1.tape", "this was never a tape")
        run = self.handler("--resume")
        self.trades([1])
        self.await_recording("day-2.tape", 1)
        self.assertRegex(run.drain().err, "day-1.tape: it is damaged")

    def test_what_cannot_resume_is_refused(self):
        self.write("t.csv", "time,symbol,price,size\n")
        for why, *arguments in [
            ("handler of udp", "t.csv", "-o", "day-{n}.tape"),
            ("has {n} in its name", self.feed, "-o", "day.tape"),
            ("one .tape output", self.feed, "-o", "a-{n}.tape", "-o", "b-{n}.tape"),
        ]:
            self.assertIn(why, self.finish("merge", "--resume", *arguments, status=2).err)

    def test_its_books_are_given_whole_and_their_past_is_not_given_again(self):
        orders = two_sided().add(3, "B", 5, 990).add(4, "B", 6, 1001).delete(1).add(5, "S", 7, 1003)
        packets = orders.packets()
        server = Server(self, lambda n: orders.messages[n - 1], session=packets[0][:10])
        flags = "--resume", "--as=quotes,levels"
        first = self.handler(*flags, options=server.option)
        self.send(self.port, *packets[:6])
        eventually(lambda: len(self.start("merge", "day-1.tape", "--as=levels").end(3).rows()) == 4)
        kill(first)
        second = self.handler(*flags, options=server.option)
        self.send(self.port, packets[-1])
        second.drain()
        book = Rebuilt()
        levels = self.merge("day-2.tape", "--as=levels")
        for level in levels:
            book.apply(level)
        self.assertEqual([[size for _, size in side] for side in book.depth()], [[6, 5], [200, 7]])
        self.assertEqual(min(int(level["seq"]) for level in levels), 6)
        self.assertEqual(
            brief(self.merge("day-2.tape", "--as=quotes")), ["10.01 6 10.02 200 bid_ineligible"]
        )

    def test_its_orders_come_back_from_its_raw_recording(self):
        orders = two_sided().execute(1, 10).delete(2).execute(1, 20).execute(1, 30)
        packets, flags = orders.packets(), ("--resume", "--as=trades,quotes", "-o", "raw-{n}.pcap")
        first = self.handler(*flags)
        self.send(self.port, *packets[:6])
        self.await_recording("day-1.tape", orders.time - 4)
        eventually(lambda: (self.folder / "raw-1.pcap").read_bytes().endswith(packets[5]))
        kill(first)
        self.write("raw-2.pcap", "this was never a capture of anything")
        second = self.handler(*flags)
        self.send(self.port, *packets[6:])
        self.assertIn("raw-2.pcap: it is no capture", second.drain().err)
        self.assertEqual(
            brief(self.merge("day-*.tape"), ["price", "size", "flags"]),
            ["10 10 -", "10 20 -", "10 30 -"],
        )
        quotes = self.merge("day-2.tape", "--as=quotes")
        self.assertEqual(brief(quotes, ["bid_size", "ask"]), ["90 -", "70 -", "40 -"])

    def test_a_feed_that_was_quiet_meanwhile_does_not_give_its_quotes_again(self):
        orders = two_sided()
        for order in range(3, 60):
            orders.add(order, "B", 100, 1000)
        packets, count = orders.packets(), len(orders.messages)
        server = Server(self, lambda n: orders.messages[n - 1], session=packets[0][:10])
        for number, sent in enumerate([packets, [packet(count + 1, session=packets[0][:10])]], 1):
            run = self.handler("--resume", "--as=quotes", options=server.option)
            self.send(self.port, *sent)
            name = f"day-{number}.tape"
            eventually(
                lambda n=name: "5800" in self.finish("merge", n, "--as=quotes", status=3).out
            )
            run.drain()
        self.assertEqual(brief(self.merge("day-2.tape", "--as=quotes")), ["10 5800 10.02 200 -"])


class Following(HandlerTest):
    def test_a_follower_gets_each_trade_once_though_the_recording_was_behind(self):
        options, flags = Server(self).option, ("--resume", "-o", self.tape)
        reader = self.reader(f"{self.tape},follow=true")
        first = self.handler(*flags, options=options)
        self.trades(range(1, 6))
        self.await_recording("day-1.tape", 5)
        recorded = (self.folder / "day-1.tape").read_bytes()
        self.trades(range(6, 11))
        eventually(lambda: len(reader.ids()) == 10)
        kill(first)
        (self.folder / "day-1.tape").write_bytes(recorded)
        second = self.handler(*flags, options=options)
        self.trades([15])
        eventually(lambda: reader.ids()[-1] == 15)
        second.drain()
        third = self.handler(*flags, options=options)
        self.trades([17])
        eventually(lambda: reader.ids()[-1] == 17)
        third.drain()
        self.assertEqual(reader.drain().ids(), list(range(1, 18)))

    def test_a_restart_that_does_not_resume_is_a_loss(self):
        reader = self.reader(f"{self.tape},follow=true")
        for number in (1, 5):
            run = self.handler(output=self.tape)
            self.trades([number])
            eventually(lambda n=number: reader.ids()[-1:] == [n])
            kill(run) if number == 1 else run.drain()
        self.assertIn("was killed", reader.drain(3).err)

    def test_a_run_that_came_and_died_unseen_is_a_loss(self):
        options, flags = Server(self).option, ("--resume", "-o", self.tape)
        reader = self.reader(f"{self.tape},follow=true")
        for number in (1, 2, 3):
            run = self.handler(*flags, options=options)
            self.trades([number])
            self.await_recording(f"day-{number}.tape", number)
            if number == 1:
                eventually(reader.ids)
                reader.pause()
            if number < 3:
                kill(run)
        reader.resume()
        eventually(lambda: reader.ids() == [1, 3])
        run.drain()
        self.assertIn("a whole run", reader.drain(3).err)

    def test_a_reader_starts_from_the_recordings_and_joins_the_ring(self):
        options, flags = Server(self).option, ("--resume", "-o", f"{self.tape},capacity=64")
        first = self.handler(*flags, options=options)
        self.trades(range(1, 101))
        self.await_recording("day-1.tape", 100)
        kill(first)
        second = self.handler(*flags, options=options)
        self.trades(range(121, 301))
        self.await_recording("day-2.tape", 300)
        self.trades(range(301, 311))
        reader = self.reader(f"{self.tape},recording=day-{{n}}.tape")
        eventually(lambda: len(reader.ids()) >= 310)
        self.trades(range(311, 321))
        eventually(lambda: "320" in reader.out)
        second.drain()
        self.assertEqual(reader.end().ids(), list(range(1, 321)))

    def test_a_recording_that_is_not_the_publishers_is_a_loss(self):
        old = self.handler(output="old-{n}.tape")
        self.trades([1])
        old.drain()
        run = self.handler(output=f"{self.tape},capacity=8")
        self.trades(range(2, 40))
        reader = self.reader(f"{self.tape},recording=old-{{n}}.tape")
        reader.says("is up")
        run.drain()
        self.assertIn("does not reach", reader.end(3).err)
        missing = self.finish("merge", f"{self.tape},recording=none.tape", status=1)
        self.assertIn("no file is named none.tape", missing.err)
