"""Whether a nanosecond pcap holds the right packets in time order."""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from file_merge.checks import Check, digest, file_blocks

NANOSECOND_MAGIC = b"\x4d\x3c\xb2\xa1"
FILE_HEADER_SIZE = 24
RECORD_HEADER = struct.Struct("<IIII")


def records(path: Path) -> Iterator[tuple[tuple[int, int], int]]:
    """The time of each packet, and a checksum of its header and bytes."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        if data[:4] != NANOSECOND_MAGIC:
            return
        start = FILE_HEADER_SIZE
        while start + RECORD_HEADER.size <= len(data):
            seconds, nanoseconds, size, _ = RECORD_HEADER.unpack_from(data, start)
            end = start + RECORD_HEADER.size + size
            yield (seconds, nanoseconds), zlib.crc32(data[start:end])
            start = end


def is_merge_of(inputs: list[Path]) -> Check:
    """Tools break ties differently, so packets of one time may come in any order."""
    expected = sum(checksum for path in inputs for _, checksum in records(path))
    sound: set[bytes] = set()

    def walk(output: Path) -> bool:
        total = 0
        last = (0, 0)
        for time, checksum in records(output):
            if time < last:
                return False
            total += checksum
            last = time
        return total == expected

    def check(output: Path) -> bool:
        fingerprint = digest(file_blocks(output))
        if fingerprint not in sound and walk(output):
            sound.add(fingerprint)
        return fingerprint in sound

    return check
