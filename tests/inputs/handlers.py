"""Handlers that are killed and started again, on a port that stays the same."""

import signal
import socket

from quotes import QuoteTest

from rig import ITCH, eventually, packet, trade


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as one:
        one.bind(("127.0.0.1", 0))
        return one.getsockname()[1]


def kill(run):
    run.end(-signal.SIGKILL, by=signal.SIGKILL)


class HandlerTest(QuoteTest):
    """Message n of the feed is a trade whose id is n."""

    def setUp(self):
        super().setUp()
        self.port = free_port()
        self.feed = f"udp://127.0.0.1:{self.port},{ITCH}"
        self.tape = f"shm://{self.name}"

    def handler(self, *flags, options="", output="day-{n}.tape"):
        run = self.start("merge", self.feed + options, "--max-ahead=off", "-o", output, *flags)
        run.says("listening")
        return run

    def reader(self, *arguments):
        run = self.start("merge", *arguments, "--name", f"{self.name}_reader")
        run.says("listening")
        return run

    def trades(self, numbers):
        self.send(self.port, *(packet(number, trade(number)) for number in numbers))

    def await_recording(self, name, last):
        def is_there():
            run = self.start("merge", name, "--allow-loss")
            return run.process.wait(60) == 0 and run.ids()[-1:] == [last]

        eventually(is_there)
