"""Runs of the real command in a folder of their own, and a MoldUDP64 venue to send to them."""

import csv
import json
import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

TAPELINE = os.environ["TAPELINE"]
ITCH = "feed=itch,venue=XPSX,date=2020-01-30"
ANY_PORT = "udp://127.0.0.1:0"
MIDNIGHT = 1580360400 * 10**9


def eventually(condition):
    """Waits for a time that only a hang would exceed."""
    limit = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < limit, "it never came true"
        time.sleep(0.005)
    return result


def trade(nanoseconds, symbol="IBM"):
    """An ITCH hidden trade, whose id is its time."""
    head = b"P\0\0\0\0" + nanoseconds.to_bytes(6, "big")
    return head + struct.pack(
        ">QcI8sIQ", 0, b"B", 100, symbol.ljust(8).encode(), 10**4, nanoseconds
    )


def trading_action(symbol, state):
    return b"H" + bytes(10) + symbol.ljust(8).encode() + state + b" LUDP"


def packet(sequence, *messages, count=None, session=b"SESSION001"):
    blocks = b"".join(struct.pack(">H", len(message)) + message for message in messages)
    return (
        session + struct.pack(">QH", sequence, len(messages) if count is None else count) + blocks
    )


def statuses_in(tape):
    """(kind, subject, reason, first, last), read as docs/internals/tape.md defines them."""
    found = []
    while len(tape) >= 88:
        end = 88 + int.from_bytes(tape[12:16], "little")
        payload, tape = tape[88:end], tape[end:]
        while len(payload) >= 2:
            kind, body, payload = payload[0], payload[2 : 2 + payload[1]], payload[2 + payload[1] :]
            if 16 <= kind <= 21:
                texts, rest = [], body[24:]
                while rest:
                    texts.append(rest[1 : 1 + rest[0]].decode())
                    rest = rest[1 + rest[0] :]
                name = ("gap", "halt", "down", "up", "resume", "late join")[kind - 16]
                found.append((name, *texts[1:], *struct.unpack_from("<QQ", body, 8)))
    return found


def gaps_last(statuses):
    """Gaps keep their place among the trades, and other statuses may overtake them."""
    return sorted(statuses, key=lambda status: status[0] == "gap")


class Run:
    def __init__(self, folder, arguments, program=TAPELINE, environment=None):
        self.stem = Path(tempfile.mkdtemp(dir=folder))
        if arguments[0] in ("merge", "replay", "run"):
            arguments = [*arguments, "--stats", str(self.stem / "stats")]
            arguments += [] if "--idle" in arguments else ["--idle", "sleep"]
        with (self.stem / "out").open("w") as out, (self.stem / "err").open("w") as err:
            self.process = subprocess.Popen(
                [program, *arguments],
                cwd=folder,
                stdout=out,
                stderr=err,
                env=os.environ | {"XDG_RUNTIME_DIR": str(folder)} | (environment or {}),
            )

    @property
    def out(self):
        return (self.stem / "out").read_text()

    @property
    def err(self):
        return (self.stem / "err").read_text()

    @property
    def stats(self):
        return json.loads((self.stem / "stats").read_text())

    def rows(self):
        whole_lines = self.out.rpartition("\n")[0]
        return list(csv.DictReader(whole_lines.splitlines()))

    def ids(self):
        return [int(row["trade_id"]) for row in self.rows()]

    def says(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.err)
            assert match or not has_ended, self.err
            return match

        return eventually(found)

    def ports(self):
        """Once it is listening."""
        line = self.says(r"listening.*\n").group()
        return [int(port) for port in re.findall(r"\.\d+:(\d+)", line)]

    def ends_with(self, number):
        """Cheaply, for a long output."""
        with (self.stem / "out").open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 60, 0))
            assert self.process.poll() is None, self.err
            return f",{number},{number},".encode() in file.read()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        eventually(lambda: ") T " in Path(f"/proc/{self.process.pid}/stat").read_text())

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def end(self, status=0, by=None):
        if by is not None:
            self.process.send_signal(by)
        assert self.process.wait(120) == status, (self.process.returncode, self.err)
        return self

    def drain(self, status=0):
        return self.end(status, signal.SIGTERM)


class LiveTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.name = "test_" + re.sub(r"\W", "_", self.folder.name)
        self.addCleanup(self.remove_shared_memory)
        self.socket = self.bound_socket()

    def remove_shared_memory(self):
        for path in Path("/dev/shm").glob(f"tapeline.*{self.name}*"):
            path.unlink(missing_ok=True)

    def bound_socket(self):
        one = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.addCleanup(one.close)
        one.bind(("127.0.0.1", 0))
        one.settimeout(60)
        return one

    def start(self, *arguments, environment=None):
        if arguments[0] in ("merge", "replay", "run") and "--name" not in arguments:
            arguments = (*arguments, "--name", self.name)
        run = Run(self.folder, list(arguments), environment=environment)
        self.addCleanup(run.process.wait)
        self.addCleanup(run.process.kill)
        return run

    def finish(self, *arguments, status=0):
        return self.start(*arguments).end(status)

    def send(self, port, *packets):
        for one in packets:
            self.socket.sendto(one, ("127.0.0.1", port))

    def generate(self, *flags):
        """Returns the manifest's streams."""
        self.finish("generate", "-o", ".", *flags)
        return json.loads((self.folder / "manifest.json").read_text())["streams"]

    def assert_same_but_for_receive_times(self, rows, name):
        with (self.folder / name).open() as file:
            truth = [row | {"ts_recv": ""} for row in csv.DictReader(file)]
        self.assertGreater(len(truth), 100)
        self.assertEqual(len(rows), len(truth))
        for row, expected in zip(rows, truth, strict=True):
            self.assertEqual(row | {"ts_recv": ""}, expected)
