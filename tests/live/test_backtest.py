"""One strategy, examples/backtest, must write one log however its events reach it."""

import os
import random
import signal
import time

from rig import ANY_PORT, ITCH, LiveTest, Run, eventually, packet, trade, trading_action

MILLISECOND = 10**6


def priced(nanoseconds, symbol, cents):
    message = trade(nanoseconds, symbol)
    return message[:-12] + (cents * 100).to_bytes(4, "big") + message[-8:]


class BacktestTest(LiveTest):
    def strategy(self, *arguments):
        run = Run(self.folder, list(arguments), os.environ["MOMENTUM"])
        self.addCleanup(run.process.wait)
        self.addCleanup(run.process.kill)
        return run

    def subscriber(self):
        return self.strategy(f"shm://{self.name}")

    def replay(self, inputs, speed, readers=1):
        output = f"shm://{self.name},capacity=1024,readers={readers}"
        run = self.start("replay", *inputs, "--speed", speed, "-o", output)
        run.says("waits for its readers")
        return run

    def slow_log(self, inputs, speed, status):
        """The subscriber stands still for most of the replay."""
        replay, reader = self.replay(inputs, speed), self.subscriber()
        reader.says("subscribed")
        for _ in range(5):
            reader.process.send_signal(signal.SIGSTOP)
            time.sleep(0.03)
            reader.process.send_signal(signal.SIGCONT)
            time.sleep(0.0002)
        replay.end(status)
        return reader.end().out


class OneLog(BacktestTest):
    def trade_a_day(self, handler, rotates):
        """Two feeds with halts and gaps, of which the second lags by more than the hold."""
        chance, ports, numbers = random.Random(1), handler.ports(), [1, 1]
        for step in range(400):
            is_lost = step in (100, 251)
            feed = step % 2 if is_lost else chance.randrange(2)
            start = step * 10 * MILLISECOND + (0 if feed else 15 * MILLISECOND)
            messages = [
                priced(start + n, chance.choice("ABCDE"), chance.randrange(990, 1010))
                if chance.random() < 0.97
                else trading_action(chance.choice("ABCDE"), chance.choice([b"H", b"T"]))
                for n in range(30)
            ]
            if not is_lost:
                self.send(ports[feed], packet(numbers[feed], *messages))
            numbers[feed] += len(messages)
            time.sleep(0.002)
            if rotates and step % 35 == 0:
                handler.process.send_signal(signal.SIGUSR1)

    def check(self, handler, recording):
        handler.says("listening")
        reader = self.subscriber()
        reader.says("subscribed")
        self.trade_a_day(handler, rotates="{n}" in recording)
        handler.end(3, signal.SIGINT)
        live = reader.end().out
        for word in ("buy", "sell", "late", "halt", "loss"):
            self.assertGreater(live.count(word), 1, word)
        self.assertEqual(self.strategy(recording).end(3).out, live)
        for speed in ("max", "5"):
            self.assertEqual(self.slow_log([recording], speed, status=3), live)
        return live

    def feeds(self):
        return f"{ANY_PORT},{ITCH}", f"{ANY_PORT},{ITCH.replace('XPSX', 'XNAS')}", "--max-ahead=off"

    def test_inside_the_handler_beside_it_from_its_recording_and_from_a_replay(self):
        outputs = "-o", f"shm://{self.name}", "-o", "day.tape", "-o", "raw.pcap"
        handler = self.strategy(*self.feeds(), *outputs, "--idle=sleep")
        self.assertEqual(self.check(handler, "day.tape"), handler.out)
        self.check_halts_of_capture(f"raw.pcap,{ITCH},stream=127.0.0.1:{handler.ports()[0]}")

    def check_halts_of_capture(self, capture):
        log = self.strategy(capture, "--speed=max", "--max-ahead=off").end(3).out
        self.assertGreater(log.count("halt"), 10)
        self.assertEqual(self.slow_log([capture, "--max-ahead=off"], "2", status=3), log)
        exact = self.strategy(capture, "-o", "with.tape").end(3).out
        self.assertEqual(exact.count("halt"), log.count("halt"))
        # What a handler takes must not change what an output holds.
        self.finish("merge", capture, "-o", "without.tape", status=3)
        tapes = [(self.folder / f"{name}.tape").read_bytes() for name in ("with", "without")]
        self.assertEqual(*tapes)

    def test_from_a_recording_of_many_files(self):
        outputs = "-o", f"shm://{self.name}", "-o", "day-{n}.tape"
        self.check(self.start("merge", *self.feeds(), *outputs), "day-{n}.tape")
        self.assertGreater(len(list(self.folder.glob("day-*.tape"))), 3)

    def test_captures_give_one_log_at_any_speed(self):
        self.generate("--events", "100000", "--loss", "3%")
        inputs = "nyse.pcap", "psx.pcap,venue=XPSX"
        log = self.strategy(*inputs, "--speed=max").end(3).out
        for word in ("sell", "late", "loss"):
            self.assertIn(word, log)
        for speed in ("max", "3"):
            self.assertEqual(self.slow_log(inputs, speed, status=3), log)


class Files(LiveTest):
    def setUp(self):
        super().setUp()
        for number in range(1, 13):
            rows = "".join(f"{10 * number + n},A,1,{10 * number + n}\n" for n in range(2))
            (self.folder / "one.csv").write_text("time,symbol,price,id\n" + rows)
            self.finish("merge", "one.csv,unit=ns", "-o", f"day-{number}.tape")

    def test_they_come_in_the_order_of_their_numbers(self):
        expected = [10 * number + n for number in range(1, 13) for n in range(2)]
        self.assertEqual(self.finish("merge", "day-{n}.tape").ids(), expected)
        self.assertIn("with a number for {n}", self.finish("merge", "no-{n}.tape", status=1).err)

    def test_one_that_goes_back_is_of_another_recording(self):
        (self.folder / "day-13.tape").write_bytes((self.folder / "day-12.tape").read_bytes())
        run = self.finish("merge", "day-{n}.tape", status=1)
        self.assertRegex(run.err, "day-13.tape: .* not one recording")
        self.assertEqual(len(run.ids()), len(set(run.ids())))

    def test_one_that_is_missing_is_a_loss(self):
        (self.folder / "day-3.tape").unlink()
        self.assertIn("file 3 of its", self.finish("merge", "day-{n}.tape", status=3).err)


class Waiting(BacktestTest):
    def setUp(self):
        super().setUp()
        self.generate("--events", "100000", "--formats", "tables")
        self.finish("merge", "truth.csv", "-o", "day.tape")
        self.log = self.strategy("day.tape").end().out

    def stuck(self):
        reader = self.subscriber()
        reader.says("subscribed")
        reader.pause()
        return reader

    def test_it_starts_when_all_are_there_and_drops_one_that_dies(self):
        replay = self.replay(["day.tape"], "max", readers=3)
        stuck, second = self.stuck(), self.subscriber()
        second.says("subscribed")
        third = self.start("merge", f"shm://{self.name}", "--name", f"{self.name}_reader")
        eventually(lambda: len(third.rows()) == 1024)
        self.assertIsNone(replay.process.poll())
        stuck.process.kill()
        self.assertEqual(third.end().stats["digest"], replay.end().stats["digest"])
        self.assertEqual(second.end().out, self.log)

    def test_it_can_be_stopped_while_it_waits(self):
        self.replay(["day.tape"], "max").end(-signal.SIGTERM, by=signal.SIGTERM)
        replay, stuck = self.replay(["day.tape"], "max", readers=2), self.stuck()
        second = self.start("merge", f"shm://{self.name}", "--name", f"{self.name}_reader")
        eventually(lambda: len(second.rows()) == 1024)
        self.assertLess(replay.drain().stats["out"], 5000)
        self.assertIsNone(stuck.process.poll())

    def test_a_live_run_never_waits(self):
        for option in ("readers=1", "on_full=block"):
            refused = self.finish("merge", ANY_PORT, "-o", f"shm://{self.name},{option}", status=2)
            self.assertIn("never waits", refused.err)

    def test_a_replay_that_may_drop_laps_a_reader_as_a_live_run_would(self):
        output = f"shm://{self.name},capacity=8,on_full=drop"
        replay, stuck = self.start("replay", "day.tape", "-o", output), self.stuck()
        replay.end()
        stuck.resume()
        stuck.end(3)
