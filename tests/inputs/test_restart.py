"""--resume, recordings that meet or do not, and readers that outlive their publisher."""

import signal
import struct
import threading
import time

from handlers import HandlerTest, kill
from quotes import Rebuilt, brief, two_sided
from wire import OPEN, Pillar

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

    def test_a_damaged_compressed_recording_does_not_stop_the_restart(self):
        for name in ("day-{n}.tape.zst", "day-{n}.tape.gz"):
            first = self.folder / name.replace("{n}", "1")
            run = self.handler("--resume", output=name)
            self.trades([1, 2])
            self.await_recording(first.name, 2)
            kill(run)
            sound = first.read_bytes()
            first.write_bytes(sound[:-30] + b"\xff" * 8 + sound[-22:])
            run = self.handler("--resume", "--allow-loss", output=name)
            self.assertIn("it is damaged", run.drain().err)

    def test_a_damaged_raw_packet_invents_no_trade(self):
        flags, raw = ("--resume", "-o", "raw-{n}.pcap"), self.folder / "raw-1.pcap"
        self.killed_after(3, *flags)
        raw.write_bytes(raw.read_bytes().replace(b"IBM ", b"IBN ", 1))
        run = self.handler(*flags)
        self.trades([4])
        self.await_recording("day-2.tape", 4)
        self.assertEqual(run.drain().stats["out"], 1)

    def test_a_hole_that_the_killed_run_left_open_is_asked_for_at_once(self):
        flags, raw = ("--resume", "-o", "raw-{n}.pcap"), self.folder / "raw-1.pcap"
        dead = f",recover=127.0.0.1:{self.bound_socket().getsockname()[1]}"
        run = self.handler(*flags, "--gap-wait=60s", options=dead)
        self.trades([1, 2, 3, 6, 7])
        eventually(lambda: raw.read_bytes().endswith(trade(7)))
        self.await_recording("day-1.tape", 3)
        kill(run)
        run = self.handler(*flags, options=Server(self).option)
        self.await_recording("day-2.tape", 7)
        run.drain()
        self.assertEqual(self.finish("merge", "day-*.tape").ids(), list(range(1, 8)))

    def test_an_old_gap_does_not_make_the_catch_up_impatient(self):
        def slowly(number):
            time.sleep(0.05 if number == 8 else 0)
            return trade(number)

        flags = "--resume", "-o", "raw-{n}.pcap"
        run = self.handler(*flags)
        self.trades([1, 2, 3, 6, 7])
        self.await_recording("day-1.tape", 7)
        kill(run)
        run = self.handler(*flags, options=Server(self, slowly, first=8).option)
        run.says("gap was given up|has not sent some")
        self.trades([12])
        self.await_recording("day-2.tape", 12)
        run.drain()
        self.assertEqual(self.finish("merge", "day-2.tape").ids(), list(range(8, 13)))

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


class Sessions(HandlerTest):
    def later(self, numbers):
        self.send(self.port, *(packet(n, trade(1000 + n), session=b"SESSION002") for n in numbers))

    def rotate(self, run, number):
        run.process.send_signal(signal.SIGUSR1)
        eventually((self.folder / f"day-{number}.tape").exists)

    def test_a_gap_is_counted_once_and_is_not_filled_by_the_next_file(self):
        run = self.handler("--resume")
        self.trades([1, 2])
        self.send(self.port, packet(6))
        run.says("lost messages 3 to 5")
        self.rotate(run, 2)
        run.drain(3)
        run = self.handler("--resume")
        self.trades([6])
        self.await_recording("day-3.tape", 6)
        run.drain()
        self.assertEqual(self.finish("merge", "day-*.tape", status=3).stats["missing"], 3)

    def test_an_earlier_file_does_not_stand_in_for_a_last_one_that_is_cut(self):
        run, last = self.handler(), self.folder / "day-2.tape"
        self.trades(range(1, 6))
        self.await_recording("day-1.tape", 5)
        self.rotate(run, 2)
        opening = eventually(last.read_bytes)
        self.trades(range(6, 11))
        self.await_recording("day-2.tape", 10)
        run.drain()
        last.write_bytes(opening)
        self.assertIn("no end marker", self.finish("merge", "day-*.tape", status=3).err)

    def test_a_handler_that_selects_otherwise_stands_in_for_nothing(self):
        run = self.handler(output="a.tape")
        self.trades([1, 2])
        self.await_recording("a.tape", 2)
        kill(run)
        for number, flag in enumerate(["--as=quotes", "--from=2020-01-30T05:00:00.000000006Z"]):
            run = self.handler(flag, output=f"{number}.tape")
            self.trades(range(1, 8))
            run.says("is up")
            run.drain()
            self.finish("merge", "a.tape", f"{number}.tape", status=3)

    def test_an_earlier_session_hides_no_gap_or_hole_of_a_later_one(self):
        run = self.handler()
        self.trades(range(1, 21))
        self.await_recording("day-1.tape", 20)
        for number, trades in enumerate([[1, 2], [3], [4, 7]], 2):
            self.rotate(run, number)
            self.later(trades)
            self.await_recording(f"day-{number}.tape", 1000 + trades[-1])
        run.drain(3)
        self.assertEqual(self.finish("merge", "day-*.tape", status=3).stats["missing"], 2)
        self.assertIn("messages 3 to 3", self.finish("merge", "day-[124].tape", status=3).err)

    def test_a_session_that_changes_while_no_handler_runs_is_a_loss(self):
        first = self.handler("--resume")
        self.trades(range(1, 11))
        self.await_recording("day-1.tape", 10)
        kill(first)
        second = self.handler("--resume")
        self.later([6, 7])
        self.await_recording("day-2.tape", 1007)
        self.assertRegex(second.drain(3).err, "(?s)after 10 are missing.*from 1 to 5")
        self.assertIn("no end marker", self.finish("merge", "day-*.tape", status=3).err)

    def test_one_that_had_ended_is_none(self):
        first = self.handler("--resume")
        self.trades([1, 2])
        self.send(self.port, packet(3, count=0xFFFF))
        eventually(lambda: b"/c" in (self.folder / "day-1.tape").read_bytes())
        self.await_recording("day-1.tape", 2)
        kill(first)
        second = self.handler("--resume")
        self.later([1])
        second.drain()
        self.assertEqual(self.finish("merge", "day-*.tape").ids(), [1, 2, 1001])

    def test_only_a_reset_that_was_missed_is_a_loss(self):
        self.feed, nyse = f"udp://127.0.0.1:{self.port},{Pillar.options}", Pillar()

        def send(reset_at, *numbers):
            if reset_at:
                opening = nyse.packet(1, nyse.opening(reset_at), reset_at)
                self.send(self.port, opening[:2] + b"\x0c" + opening[3:])
            for sequence, number in numbers:
                time = OPEN + number * 10**9
                self.send(self.port, nyse.packet(sequence, [nyse.trade(time, number)], time))

        first = self.handler("--resume")
        send(OPEN, (3, 1), (4, 2), (5, 3))
        send(OPEN + 4 * 10**9, (3, 5))
        self.await_recording("day-1.tape", 5)
        kill(first)
        second = self.handler("--resume", "--allow-loss")  # Its symbols are lost.
        send(None, (4, 6), (5, 7))
        self.await_recording("day-2.tape", 7)
        self.assertNotIn("missing.", second.drain().err)
        self.assertEqual(self.finish("merge", "day-*.tape").ids(), [1, 2, 3, 5, 6, 7])
        third = self.handler("--resume")
        send(OPEN + 8 * 10**9, (3, 9))
        self.assertIn("session changed", third.drain(3).err)

    def test_a_selection_of_times_finds_no_hole_in_the_blocks_that_it_steps_over(self):
        for number in (1, 2, 3):
            run = self.handler("--resume")
            for first in range(3000 * number - 2999, 3000 * number, 1000):
                self.send(self.port, packet(first, *map(trade, range(first, first + 1000))))
                self.await_recording(f"day-{number}.tape", first + 999)
            kill(run) if number == 1 else run.drain()
        late = self.finish("merge", "day-*.tape", "--from", "2020-01-30T05:00:00.000008999Z")
        self.assertEqual(late.ids(), [8999, 9000])


class Following(HandlerTest):
    def test_a_restart_is_a_loss_only_if_something_was_missed(self):
        for status, flags, last in ((0, ["--resume"], 3), (3, [], 8)):
            reader = self.reader(f"{self.tape},follow=true")
            for trades in ([1, 2], [last]):
                run = self.handler("-o", self.tape, *flags, output=f"{status}-{{n}}.tape")
                self.trades(trades)
                self.await_recording(f"{status}-*.tape", trades[-1])
                eventually(lambda r=reader, n=trades[-1]: r.ids()[-1:] == [n])
                kill(run) if flags and trades[0] == 1 else run.drain()
            reader.drain(status)

    def test_a_reader_of_rotated_recordings_follows_a_restart(self):
        first = self.handler("--resume", "-o", self.tape)
        self.trades([1])
        self.await_recording("day-1.tape", 1)
        first.process.send_signal(signal.SIGUSR1)
        eventually((self.folder / "day-2.tape").exists)
        reader = self.reader(f"{self.tape},recording=day-{{n}}.tape,follow=true")
        reader.says("is up")
        self.trades([2, 3])
        self.await_recording("day-2.tape", 3)
        kill(first)
        second = self.handler("--resume", "-o", self.tape)
        self.trades([4])
        eventually(lambda: reader.ids()[-1:] == [4])
        second.drain()
        self.assertEqual(reader.drain().ids(), [1, 2, 3, 4])

    def test_a_gap_in_the_recording_is_not_filled_by_the_ring(self):
        run = self.handler("-o", f"{self.tape},capacity=8")
        self.trades([1, 2, *range(6, 41)])
        self.await_recording("day-1.tape", 40)
        reader = self.reader(f"{self.tape},recording=day-{{n}}.tape")
        reader.says("is up")
        self.trades([41])
        eventually(lambda: reader.ids()[-1:] == [41])
        run.drain(3)
        self.assertEqual(reader.end(3).stats["missing"], 3)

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
