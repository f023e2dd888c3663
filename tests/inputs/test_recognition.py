"""No real capture is taken for another venue's, whichever of its packets it starts at.

A large capture is started at a sample of its packets. TAPELINE_EVERY_START=1 starts it at each.
"""

import gzip
import json
import os
import re
import struct
import unittest
from collections import namedtuple
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from random import Random

from rig import LiveTest

DATA = Path(os.environ.get("TAPELINE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))
FOLDERS = {"data": DATA, "samples": DATA.resolve().parent / "samples"}
EVERY_START = os.environ.get("TAPELINE_EVERY_START") == "1"
SEED = int(os.environ.get("TAPELINE_SEED", "1"))
SAMPLED_STARTS = 100
PACKETS_READ = 8  # From each start. A stream shows what it is in its first that has messages.
STARTS_IN_A_RUN = 200

# `feed` is the only one that a capture may be read as. With `is_read`, it must be.
Truth = namedtuple("Truth", "feed is_read")
FOREIGN = Truth(None, is_read=False)

# The first pattern that fits a capture says what it is.
TRUTHS = {
    "data/iex/*": Truth("iex", is_read=True),
    "data/itch/*/SystemEvent*": Truth("itch", is_read=False),  # Several feeds share this message.
    "data/itch/*": Truth("itch", is_read=True),
    "data/pcap/*": FOREIGN,
    "data/pillar/*": Truth("pillar", is_read=True),
    "samples/cboe/*.cap": FOREIGN,  # These are TCP.
    "samples/cboe/*": Truth("pitch", is_read=True),
    "samples/memx/*": Truth("memoir", is_read=True),
    "samples/miax/*": FOREIGN,
    "samples/quotes/iex/*": Truth("iex", is_read=True),
    "samples/quotes/pillar-bbo/*": Truth("pillar", is_read=True),
    "samples/quotes/soupbintcp/*": FOREIGN,
    "samples/sip/cts-*": Truth("cts", is_read=True),
    "samples/sip/cqs-*": FOREIGN,  # It is a look-alike of CTS.
    "samples/sip/uqdf-*/LimitUp*": Truth("utdf", is_read=False),  # Both feeds send this message.
    "samples/sip/uqdf-*": FOREIGN,  # It is a look-alike of UTDF.
}

PCAP_ORDERS = {
    struct.pack(order + "I", magic): order for order in "<>" for magic in (0xA1B2C3D4, 0xA1B23C4D)
}
PCAPNG = b"\n\r\r\n"


def setUpModule():
    if not all(folder.is_dir() for folder in FOLDERS.values()):
        raise unittest.SkipTest(f"no data and samples at {DATA}; set TAPELINE_TEST_DATA")


def is_capture(path):
    if path.suffix == ".zst":  # Python cannot look inside.
        return ".dbn" not in path.suffixes
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return file.read(4) in (*PCAP_ORDERS, PCAPNG)


def captures():
    """(name, path), where the name is as in TRUTHS."""
    return [
        (f"{name}/{path.relative_to(folder)}", path)
        for name, folder in FOLDERS.items()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and is_capture(path)
    ]


def truth_of(name):
    return next((truth for pattern, truth in TRUTHS.items() if fnmatch(name, pattern)), None)


def pieces_of(data, start, size_at):
    pieces = []
    while start < len(data):
        pieces.append(data[start : start + size_at(start)])
        start += len(pieces[-1])
    return pieces


def split_pcap(data):
    """Its header, and its packets as it has them."""
    layout = PCAP_ORDERS[data[:4]] + "8xI"
    return data[:24], pieces_of(data, 24, lambda at: 16 + struct.unpack_from(layout, data, at)[0])


def split_pcapng(data):
    """The same, for one little-endian section."""
    blocks = pieces_of(data, 0, lambda at: struct.unpack_from("<4xI", data, at)[0])
    head = b"".join(block for block in blocks if block[:4] in (PCAPNG, b"\1\0\0\0"))
    return head, [block for block in blocks if block[0] in (3, 6)]


def starts_among(count, random):
    if EVERY_START or count <= 2 * SAMPLED_STARTS:
        return range(count)
    first = SAMPLED_STARTS // 4
    return [*range(first), *sorted(random.sample(range(first, count), SAMPLED_STARTS - first))]


class Recognition(LiveTest):
    def split(self, path):
        data = path.read_bytes()
        if data[:4] in PCAP_ORDERS:
            return split_pcap(data)
        self.finish("merge", str(path), "--allow-loss", "-o", "plain.pcapng")
        return split_pcapng((self.folder / "plain.pcapng").read_bytes())

    def late_starts(self):
        """(name, packet, a capture that starts with that packet)."""
        random = Random(SEED)
        for name, path in captures():
            head, packets = self.split(path)
            for start in starts_among(len(packets), random):
                yield name, start + 1, head + b"".join(packets[start : start + PACKETS_READ])

    def inspect(self, contents):
        """Inputs of different venues are never joined as lines, so each is judged by itself."""
        inputs = []
        for index, content in enumerate(contents):
            (self.folder / f"{index}.cap").write_bytes(content)
            inputs.append(f"{index}.cap,venue=V{index}")
        reports = json.loads(self.finish("inspect", *inputs, "--json").out)["inputs"]
        for report in reports:
            lines = [line for stream in report["streams"] for line in stream["lines"]]
            self.assertLessEqual(sum(line["packets"] for line in lines), report["feed_packets"])
        return reports

    def check(self, report, truth, feeds):
        streams = report["streams"]
        # A stream that is not read as any feed has the name of its transport.
        self.assertLessEqual({stream["feed"] for stream in streams} & feeds, {truth.feed})
        if truth.feed is None:
            self.assertEqual(report["trades"] + report["filtered"] + report["rejected"], 0)
        if truth.is_read:
            self.assertEqual(report["feed_packets"], report["packets"])
            names = {stream["feed"] for stream in streams if stream["messages"] > 0}
            self.assertLessEqual(names, {truth.feed})

    def test_the_table_has_every_capture_and_no_idle_row(self):
        names = [name for name, _ in captures()]
        self.assertEqual([name for name in names if truth_of(name) is None], [])
        for pattern in TRUTHS:
            self.assertTrue(any(fnmatch(name, pattern) for name in names), pattern)

    def test_from_any_packet_a_capture_is_read_as_its_own_feed_or_as_none(self):
        words = re.search(r"\n  feed= +(.+)", self.finish("merge", "--help").out).group(1)
        feeds = set(re.findall(r"[\w-]+", words))
        self.assertLessEqual({truth.feed for truth in TRUTHS.values() if truth.is_read}, feeds)
        starts = self.late_starts()
        while batch := list(islice(starts, STARTS_IN_A_RUN)):
            reports = self.inspect(content for _, _, content in batch)
            for (name, packet, _), report in zip(batch, reports, strict=True):
                with self.subTest(name, packet=packet):
                    self.check(report, truth_of(name), feeds)
