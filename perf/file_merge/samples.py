"""Trades in shapes that `tapeline generate` does not write."""

import csv
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

# New York's, on the generator's default date.
MIDNIGHT_NS = 1_773_028_800 * 10**9
OPEN_NS = 34_200 * 10**9
PCAP_HEADER = struct.pack("<IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, 1)
TRADES_IN_A_PACKET = 5
TAQ_HEADER = (
    "Time|Exchange|Symbol|Sale Condition|Trade Volume|Trade Price|Trade Stop Stock Indicator|"
    "Trade Correction Indicator|Sequence Number|Trade Id|Source of Trade|Trade Reporting Facility|"
    "Participant Timestamp|Trade Reporting Facility TRF Timestamp|Trade Through Exempt Indicator"
)


def packet_record(time: int, group: bytes, port: int, payload: bytes) -> bytes:
    udp = struct.pack(">4H", port, port, 8 + len(payload), 0) + payload
    ip = struct.pack(">BxH4xBB2x4s4s", 0x45, 20 + len(udp), 64, 17, bytes([10, 0, 0, 1]), group)
    frame = bytes(12) + b"\x08\x00" + ip + udp
    return struct.pack("<4I", *divmod(time, 10**9), len(frame), len(frame)) + frame


def itch_packets(channels: int, count: int) -> Iterator[bytes]:
    """Capture records of ITCH's hidden trades, on lines A and B of channels that take turns."""
    for number in range(count // 2):
        turn, channel = divmod(number, channels)
        time = OPEN_NS + number * 1_000_000
        first = turn * TRADES_IN_A_PACKET + 1
        payload = struct.pack(">10sQH", b"CH%08d" % channel, first, TRADES_IN_A_PACKET)
        for match in range(number * TRADES_IN_A_PACKET, (number + 1) * TRADES_IN_A_PACKET):
            head = struct.pack(">HcH2x6s8x", 44, b"P", channel + 1, time.to_bytes(6, "big"))
            terms = struct.pack(">cI8sIQ", b"B", 100, b"S%-7d" % channel, 10_000, match + 1)
            payload += head + terms
        for line in (1, 2):
            group = bytes([239, line, *channel.to_bytes(2, "big")])
            yield packet_record(
                MIDNIGHT_NS + time + 20_000 * line, group, 20_000 + channel, payload
            )


def write_rotated(folder: Path, channels: int, packets: int, files: int) -> list[Path]:
    """The same packets for any number of files, which must divide theirs."""
    folder.mkdir()
    records = itch_packets(channels, packets)
    paths = [folder / f"{number:05}.pcap" for number in range(files)]
    for path in paths:
        path.write_bytes(PCAP_HEADER + b"".join(islice(records, packets // files)))
    return paths


def priced_trades(table: Path) -> Iterator[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        yield from (row for row in csv.DictReader(file) if row["price"] and row["size"])


def write_taq(path: Path, table: Path) -> None:
    """A Daily TAQ file, by symbol and then by time, of a table of trades."""
    with path.open("x", encoding="utf-8") as file:
        print(TAQ_HEADER, file=file)
        for number, row in enumerate(sorted(priced_trades(table), key=lambda row: row["symbol"])):
            seconds, fraction = divmod(int(row["ts_event"]) - MIDNIGHT_NS, 10**9)
            time = f"{seconds // 3600:02}{seconds // 60 % 60:02}{seconds % 60:02}{fraction:09}"
            terms = f"{row['symbol']}|@|{row['size']}|{row['price']}"
            print(f"{time}|N|{terms}|N|00|{number + 1}|{number + 1}|C||{time}||0", file=file)


def write_dbn(path: Path, table: Path) -> None:
    """A DBN file of version 2, in the schema `trades`, of a table of trades."""
    numbers: dict[str, int] = {}
    records = bytearray()
    for sequence, row in enumerate(priced_trades(table), start=1):
        number = numbers.setdefault(row["symbol"], len(numbers) + 1)
        time, price = int(row["ts_event"]), round(float(row["price"]) * 10**9)
        records += struct.pack("<BBHIQqI", 12, 0, 2, number, time, price, int(row["size"]))
        records += struct.pack("<ccxxQiI", b"T", b"N", time + 50_000, 0, sequence)
    metadata = struct.pack("<16sHQQQBBBH53x", b"XNAS.ITCH", 4, MIDNIGHT_NS, 0, 0, 1, 0, 0, 71)
    metadata += struct.pack("<16xI", len(numbers))
    for symbol, number in numbers.items():
        dates = struct.pack("<III", 1, 20260309, 20260311)
        metadata += struct.pack("71s12s71s", symbol.encode(), dates, b"%d" % number)
    path.write_bytes(b"DBN\x02" + struct.pack("<I", len(metadata)) + metadata + records)


def option_messages(contracts: int, trades: int) -> Iterator[bytes]:
    """The PHLX Trade Feed: a directory, and then trades that go round it in a scattered order."""
    for number in range(contracts):
        root, series = divmod(number, 200)
        name = b"R%d" % root
        head = struct.pack(">c2xQI8s", b"m", OPEN_NS, number + 1, name.ljust(8))
        terms = struct.pack(">3BIc", 26, 4, 17, 10_000 * (1 + series), b"C")
        yield head + terms + struct.pack("13s3s16x", name.ljust(13), b"NYE")
    for number in range(trades):
        head = struct.pack(">c2xQI", b"R", OPEN_NS + 1000 * number, number * 7919 % contracts + 1)
        yield head + struct.pack(">IcII16x", number + 1, b"I", 12_500, 1 + number % 50)


def write_options(path: Path, contracts: int, trades: int) -> None:
    messages = option_messages(contracts, trades)
    with path.open("xb") as file:
        file.write(PCAP_HEADER)
        first = 1
        while batch := list(islice(messages, 20)):
            payload = struct.pack(">10sQH", b"OPTIONS001", first, len(batch))
            payload += b"".join(struct.pack(">H", len(one)) + one for one in batch)
            first += len(batch)
            time = MIDNIGHT_NS + OPEN_NS + 1000 * max(first - contracts, 1)
            file.write(packet_record(time, bytes([239, 3, 1, 1]), 20_000, payload))
