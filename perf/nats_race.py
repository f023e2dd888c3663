"""Races nats:// against raw libnats, through a three-node cluster on loopback. Use an idle machine.

Tapeline reads a .tape and sends it, and then reads it back. The peer is given the very messages
that were stored: it publishes them with many in flight, and fetches them. It decodes, encodes and
checks nothing, so it shows what the cluster can do. Exits with 1 if a digest differs.
"""

import argparse
import ctypes
import ctypes.util
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from ctypes import POINTER, byref, c_int, c_int64, c_void_p
from pathlib import Path
from statistics import median

from nats_rig import Server, start_cluster  # type: ignore[import-not-found]

OPENING = 1_773_063_000 * 10**9
IN_FLIGHT = 32
WAIT_MS = 60_000


class MessageList(ctypes.Structure):
    _fields_ = (("messages", POINTER(c_void_p)), ("count", c_int))


class RawNats:
    """A call takes a whole message, so Python's share of the time is small."""

    def __init__(self, server: Server) -> None:
        self.library = ctypes.CDLL(ctypes.util.find_library("nats"))
        self.library.natsMsg_GetData.restype = c_void_p
        connection, self.jetstream = c_void_p(), c_void_p()
        self.call("natsConnection_ConnectTo", byref(connection), server.address.encode())
        self.call("natsConnection_JetStream", byref(self.jetstream), connection, None)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            sys.exit(f"{function} failed with status {status}")

    def publish(self, subject: str, messages: list[bytes]) -> None:
        for number, data in enumerate(messages, 1):
            self.call("js_PublishAsync", self.jetstream, subject.encode(), data, len(data), None)
            if number % IN_FLIGHT == 0 or number == len(messages):
                self.call("js_PublishAsyncComplete", self.jetstream, None)

    def fetch(self, subject: str, count: int) -> list[bytes]:
        pull = c_void_p()
        names = subject.encode(), b"peer"
        self.call("js_PullSubscribe", byref(pull), self.jetstream, *names, None, None, None)
        found: list[bytes] = []
        while len(found) < count:
            batch = MessageList()
            wanted = min(IN_FLIGHT, count - len(found))
            self.call("natsSubscription_Fetch", byref(batch), pull, wanted, c_int64(WAIT_MS), None)
            for message in map(c_void_p, batch.messages[: batch.count]):
                size = self.library.natsMsg_GetDataLength(message)
                found.append(ctypes.string_at(self.library.natsMsg_GetData(message), size))
                self.call("natsMsg_Ack", message, None)
            self.library.natsMsgList_Destroy(byref(batch))
        self.library.natsSubscription_Destroy(pull)
        return found


class Race:
    def __init__(self, tapeline: str, folder: Path, server: Server, partitions: int) -> None:
        self.tapeline, self.folder, self.server = tapeline, folder, server
        self.peer = RawNats(server)
        self.options = f",partitions={partitions}" if partitions else ""
        self.subjects = "tape.*" if partitions else "tape"
        self.seconds: dict[str, list[float]] = {}
        self.trades = self.bytes = 0

    def timed(self, name: str, start: float) -> None:
        self.seconds.setdefault(name, []).append(time.perf_counter() - start)

    def merge(self, name: str, source: str, output: str) -> str:
        """Returns the digest."""
        command = [self.tapeline, "merge", source, "-o", output, "--idle", "backoff"]
        start = time.perf_counter()
        run = subprocess.run(
            [*command, "--stats", "stats.json"],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.timed(name, start)
        if run.returncode != 0:
            sys.exit(run.stderr)
        stats = json.loads((self.folder / "stats.json").read_text())
        self.trades = stats["out"]
        return str(stats["digest"])

    def run_round(self) -> None:
        # Neither is timed making its stream.
        for name, subjects in ("TAPE", self.subjects), ("RAW", "raw"):
            self.server.api(f"STREAM.CREATE.{name}", name=name, subjects=[subjects], num_replicas=3)
        url = f"nats://{self.server.address}/tape{self.options}"
        digests = {
            self.merge("local", "day.tape", "null:"),
            self.merge("send", "day.tape", url),
            self.merge("read", url, "null:"),
        }
        count = self.server.api("STREAM.INFO.TAPE")["state"]["messages"]
        messages = self.peer.fetch(self.subjects, count)
        self.bytes = sum(map(len, messages))
        start = time.perf_counter()
        self.peer.publish("raw", messages)
        self.timed("peer's send", start)
        start = time.perf_counter()
        fetched = self.peer.fetch("raw", count)
        self.timed("peer's read", start)
        if len(digests) != 1 or fetched != messages:
            sys.exit("what was read is not what was sent")
        for name in "TAPE", "RAW":
            self.server.api(f"STREAM.DELETE.{name}")

    def report(self) -> None:
        seconds = {name: median(all_rounds) for name, all_rounds in self.seconds.items()}
        print(f"{self.trades:,} trades in {self.bytes / 1e6:.1f} MB of messages; digests agree\n")
        print("| Work | Tapeline | M trades/s | MB/s | Raw libnats | Share of its speed |")
        print("|---|---|---|---|---|---|")
        for work in "send", "read":
            own, peer = seconds[work], seconds[f"peer's {work}"]
            rates = f"{self.trades / own / 1e6:.1f} | {self.bytes / own / 1e6:.0f}"
            print(f"| {work} | {own:.2f} s | {rates} | {peer:.2f} s | {peer / own:.0%} |")
        print(
            f"\nWith no broker, reading the tape and taking its digest is {seconds['local']:.2f} s."
        )


def write_tape(tapeline: str, folder: Path, trades: int) -> None:
    command = [tapeline, "merge", "-", "--late", "fail", "-o", "day.tape"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, text=True) as writer:
        assert writer.stdin
        writer.stdin.write("time,symbol,price,size,trade_id\n")
        writer.stdin.writelines(
            f"{OPENING + n * 4001},S{n * n % 499},{100 + n % 89}.25,{n % 7 + 1}00,{n}\n"
            for n in range(trades)
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="perf/nats", description=__doc__)
    parser.add_argument(
        "tapeline", type=lambda path: str(Path(path).resolve()), help=argparse.SUPPRESS
    )
    parser.add_argument("--trades", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=5, help="the median is shown")
    parser.add_argument("--partitions", type=int, default=0)
    flags = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_tape(flags.tapeline, folder, flags.trades)
        servers = start_cluster(folder)
        for server in servers:
            stack.callback(server.kill)
        race = Race(flags.tapeline, folder, servers[0], flags.partitions)
        for _ in range(flags.rounds):
            race.run_round()
        race.report()


if __name__ == "__main__":
    main()
