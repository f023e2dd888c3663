"""Races `tapeline replay` against tcpreplay. Use an idle machine.

Both send one capture to loopback, where dumpcap notes when the kernel saw each packet. Exits with 1
if a packet is lost, altered or out of order.
"""

import argparse
import socket
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

SECOND = 10**9
PORT = 9001
LOOPBACK = socket.inet_aton("127.0.0.1")
HEADERS_SIZE = 42
MOST_LATE_SHARE = 0.001


@dataclass(frozen=True)
class Timing:
    end_late_share: float
    median_error_us: float
    p99_error_us: float


def payload_of(number: int) -> bytes:
    return number.to_bytes(8, "big") * 8


def write_capture(path: Path, count: int, apart: int) -> None:
    with path.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, 1))
        for number in range(count):
            payload = payload_of(number)
            udp = struct.pack(">HHHH", PORT, PORT, 8 + len(payload), 0) + payload
            ip = struct.pack(">BBHIBBH", 0x45, 0, 20 + len(udp), 0, 1, 17, 0) + 2 * LOOPBACK
            frame = bytes(12) + b"\x08\0" + ip + udp
            seconds, rest = divmod(1_700_000_000 * SECOND + number * apart, SECOND)
            file.write(struct.pack("<IIII", seconds, rest, len(frame), len(frame)) + frame)


def arrival_times(path: Path) -> list[int]:
    data = path.read_bytes()
    unit = 1 if data.startswith(b"\x4d\x3c") else 1000
    times: list[int] = []
    at = 24
    while at < len(data):
        seconds, fraction, size, _ = struct.unpack_from("<IIII", data, at)
        at += 16 + size
        if data[at - size + HEADERS_SIZE : at] != payload_of(len(times)):
            sys.exit(f"perf/replay: packet {len(times)} was lost, altered or out of order")
        times.append(seconds * SECOND + fraction * unit)
    return times


def observe(command: list[str], seen: Path, count: int, apart: int) -> Timing:
    seen.unlink(missing_ok=True)
    watch = ["dumpcap", "-q", "-P", "-i", "lo", "-B", "256", "-f", "udp", "-c", str(count)]
    with subprocess.Popen([*watch, "-w", seen], stderr=subprocess.DEVNULL) as watcher:
        try:
            while not seen.exists() and watcher.poll() is None:
                time.sleep(0.05)
            subprocess.run(command, check=True, capture_output=True)
            watcher.wait(10)
        finally:
            watcher.kill()
    times = arrival_times(seen)
    if len(times) != count:
        sys.exit(f"perf/replay: {command[0]} sent {len(times)} packets of {count}")
    offsets = [time - times[0] - number * apart for number, time in enumerate(times)]
    errors = quantiles((abs(offset) / 1000 for offset in offsets), n=100)
    return Timing(offsets[-1] / ((count - 1) * apart), errors[49], errors[98])


def race(tapeline: str, folder: Path, arguments: argparse.Namespace) -> dict[str, list[Timing]]:
    count, apart = round(arguments.rate * arguments.seconds), SECOND // arguments.rate
    capture = str(folder / "sent.pcap")
    write_capture(Path(capture), count, apart)
    ours = [tapeline, "replay", capture, "-o", f"udp://127.0.0.1:{PORT}"]
    contenders = [
        ("Tapeline", ours),
        ("Tapeline, --idle sleep", [*ours, "--idle", "sleep"]),
        ("tcpreplay", ["tcpreplay", "-i", "lo", capture]),
        ("tcpreplay --preload-pcap", ["tcpreplay", "--preload-pcap", "-i", "lo", capture]),
        ("tcpreplay --pps", ["tcpreplay", "-K", f"--pps={arguments.rate}", "-i", "lo", capture]),
    ]
    timings: dict[str, list[Timing]] = {name: [] for name, _ in contenders}
    for number in range(arguments.rounds):
        first = number % len(contenders)
        for name, command in contenders[first:] + contenders[:first]:
            timings[name].append(observe(command, folder / "seen.pcap", count, apart))
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(prog="perf/replay", description=__doc__)
    parser.add_argument("tapeline", help=argparse.SUPPRESS)
    parser.add_argument("--rate", type=int, default=50_000, help="packets a second (%(default)s)")
    parser.add_argument("--seconds", type=float, default=2, help="of each run (%(default)s)")
    parser.add_argument("--rounds", type=int, default=5, help="(%(default)s)")
    arguments = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("perf/replay makes the network namespace that this must run in. Use that.")
    # With nobody at the port, the kernel would answer each packet.
    with socket.socket(type=socket.SOCK_DGRAM) as sink, tempfile.TemporaryDirectory() as folder:
        sink.bind(("127.0.0.1", PORT))
        timings = race(arguments.tapeline, Path(folder), arguments)
    print("| Contender | Ends late by | Worst round | Error p50, us | p99, us | Within 0.1% |")
    print("|---|---|---|---|---|---|")
    for name, rounds in timings.items():
        share = median(each.end_late_share for each in rounds)
        worst = max((each.end_late_share for each in rounds), key=abs)
        print(
            f"| {name} | {share:.4%} | {worst:.4%} "
            f"| {median(each.median_error_us for each in rounds):.1f} "
            f"| {median(each.p99_error_us for each in rounds):.1f} "
            f"| {'met' if abs(share) <= MOST_LATE_SHARE else 'missed'} |"
        )


if __name__ == "__main__":
    main()
