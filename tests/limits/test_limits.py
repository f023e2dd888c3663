"""The limits in docs/reference/guarantees.md. Past each, the command refuses in 1 GiB of memory."""

import contextlib
import itertools
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

HEADER = b"time,symbol,price\n"
PCAP = struct.pack("<IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, 0, 1)
JOB = """
[region.all]
width = {width}
[operator.trades]
kind = "source"
from = "one.csv"
[operator.out]
kind = "sink"
region = "all"
inputs = [{{ from = "trades", dispatch = "round_robin" }}]
to = "out-{{channel}}.csv"
"""


def symbols(count, padding=0):
    yield HEADER
    row = b"1600000000,%d" + b"x" * padding + b",1\n"
    step = 1 if padding else 10_000
    for first in range(0, count, step):
        yield b"".join(row % number for number in range(first, min(first + step, count)))


def orders(blocks):
    """An ITCH day of adds alone, 65,536 to a block."""
    adds = bytearray().join(
        struct.pack(">HcHH6sQcI8sI", 36, b"A", 1, 0, b"\0\0\1\0\0\0", ref, b"B", 1, b"IBM     ", 1)
        for ref in range(1 << 16)
    )
    for block in range(blocks):
        adds[17::38] = bytes([block >> 8]) * (1 << 16)
        adds[18::38] = bytes([block & 255]) * (1 << 16)
        yield adds


def capture_of_streams(count):
    """Each is one ITCH trade, in a session and to a port of its own."""
    yield PCAP
    for number in range(count):
        trade = b"P" + bytes(10) + struct.pack(">QcI8sIQ", 0, b"B", 1, b"IBM     ", 1, number)
        mold = b"%010d" % number + struct.pack(">QHH", 1, 1, len(trade)) + trade
        udp = struct.pack(">HHHH", 1, 1000 + number, 8 + len(mold), 0) + mold
        ip = struct.pack(">BBHIBBHII", 0x45, 0, 20 + len(udp), 0, 64, 17, 0, 1, 0xE9000001) + udp
        frame = bytes(12) + b"\x08\0" + ip
        yield struct.pack("<IIII", 1600000000, number, len(frame), len(frame)) + frame


class Limits(unittest.TestCase):
    memory = 1 << 30

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "one.csv").write_bytes(HEADER + b"1600000000,IBM,1\n")

    def attempt(self, arguments, chunks):
        with (self.folder / "err").open("w+") as err:
            process = subprocess.Popen(
                ["prlimit", f"--data={self.memory}", os.environ["TAPELINE"], *arguments],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=err,
            )
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.writelines(chunks)
            status = process.wait()
            err.seek(0)
            return status, err.read()

    def takes(self, *arguments, given=()):
        status, said = self.attempt(arguments, given)
        self.assertEqual(status, 0, said)

    def refuses(self, pattern, *arguments, given=(), status=1):
        actual, said = self.attempt(arguments, given)
        self.assertRegex(said, pattern)
        self.assertEqual(actual, status, said)

    def test_a_line_may_have_a_mebibyte(self):
        self.takes("merge", "-", given=[HEADER, b"1,", b"x" * ((1 << 20) - 4), b",1\n"])
        for opening in b"1,", b'1,"':
            endless = itertools.chain([HEADER, opening], itertools.repeat(b"x" * 65536))
            self.refuses("line 2: .*1 MiB", "merge", "-", given=endless)

    def test_a_table_may_have_16384_columns(self):
        def table(width):
            names = b"".join(b",c%d" % column for column in range(width - 1))
            return [b"time", names, b"\n1", b",2" * (width - 1), b"\n"]

        self.takes("merge", "-", given=table(16384))
        self.refuses("line 1: .*16385 columns", "merge", "-", given=table(16385))
        self.refuses("16385 columns", "merge", "-,columns=t" + ":c" * 16384, status=2)

    def test_a_packet_may_have_256_kibibytes(self):
        def capture(size):
            return [PCAP, struct.pack("<IIII", 1, 0, size, size), bytes(min(size, 1 << 20))]

        self.takes("merge", "-", "-o", "a.pcap", given=capture(1 << 18))
        for size in (1 << 18) + 1, (1 << 32) - 1:
            self.refuses(
                "byte 24: .*262144", "merge", "-", "-o", "b.pcap", given=capture(size), status=3
            )

    def test_a_pcapng_block_may_have_16_mebibytes(self):
        def capture(size):
            yield struct.pack("<IIIHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)
            yield struct.pack("<II", 0xBAD, size)
            yield bytes(min(size, 1 << 25) - 12)
            yield struct.pack("<I", size)

        self.takes("merge", "-", "-o", "a.pcapng", given=capture(1 << 24))
        for size in (1 << 24) + 4, (1 << 32) - 4:
            self.refuses(
                "byte 28: .*block", "merge", "-", "-o", "b.pcapng", given=capture(size), status=3
            )

    def test_there_may_be_four_million_instruments(self):
        self.refuses(
            "line 4000002: .*4000000 instruments",
            *("merge", "-", "--as", "trades"),
            given=symbols(4_000_001),
        )

    def test_their_names_may_take_128_mebibytes(self):
        self.refuses(
            "line 2687: .*128 MiB", "merge", "-", "--as", "trades", given=symbols(3000, 49_980)
        )

    def test_there_may_be_as_many_groups_as_were_asked_for(self):
        grouped = ("merge", "-", "--group-by", "symbol", "--reorder", "1s")
        self.takes(*grouped, given=symbols(16384))
        self.refuses("--groups", *grouped, given=symbols(16385))
        self.refuses("--groups", *grouped, "--groups", "1000000000", given=symbols(1), status=2)

    def test_18_million_orders_may_be_live(self):
        day = "-,feed=itch,venue=XNAS,date=2020-01-30"
        self.refuses(r"byte 71\d{7}: .*18 million", "merge", day, given=orders(289))

    def test_there_may_be_65536_inputs(self):
        for number in range(257):
            (self.folder / f"{number}.empty").touch()
        self.refuses("the most is 65536", "merge", *["*.empty"] * 256, status=2)

    def test_captures_may_hold_2048_streams(self):
        self.takes("merge", "-,venue=XPSX", given=capture_of_streams(2048))
        self.refuses(
            "more than 2048 streams", "merge", "-,venue=XPSX", given=capture_of_streams(2049)
        )

    def test_a_region_may_be_1024_wide(self):
        (self.folder / "job.toml").write_text(JOB.format(width=1024))
        self.takes("plan", "job.toml")
        (self.folder / "job.toml").write_text(JOB.format(width=1025))
        self.refuses("line 3: .*1024", "run", "job.toml", status=2)

    def test_a_job_may_have_1024_operators_and_keys_of_16_parts(self):
        def job(filters):
            yield b"[operator]\nf0 = { kind = 'source', from = 'one.csv' }\n"
            keep = b"f%d = { kind = 'filter', inputs = ['f%d'], where = 'price > 0.5' }\n"
            yield from (keep % (number + 1, number) for number in range(filters))
            yield b"out = { kind = 'sink', inputs = ['f%d'], to = 'null:' }\n" % filters

        self.takes("run", "-", given=job(1022))
        self.refuses("line 1026: .*1024 operators", "run", "-", given=job(1023), status=2)
        dots = b"." * 50
        harmless = b"# it's%s\na = \"\\\"%s\"\nb = '''\n%s''''\n" % (dots, dots, dots)
        for part in b".a", b'."a"', b" . 'a'":
            deep = [harmless, b"[a", part * 100_000, b"]"]
            self.refuses("line 5: .*16 parts", "plan", "-", given=deep, status=2)

    def test_there_may_be_65535_different_conditions(self):
        rows = [
            b"time,symbol,price,conditions\n",
            *(b"1600000000,A,1,%d\n" % n for n in range(1 << 16)),
        ]
        self.refuses("line 65537: .*65535 .*conditions", "merge", "-", "--as", "trades", given=rows)

    def test_an_expression_may_be_64_deep_and_have_256_operators(self):
        where = ("merge", "one.csv", "--as", "trades", "--where")
        self.takes(*where, "(" * 63 + "price > 0" + ")" * 63)
        self.refuses("64", *where, "(" * 50_000 + "price > 0" + ")" * 50_000, status=2)
        self.refuses("64|256", *where, "not " * 30_000 + "price > 0", status=2)
        self.takes(*where, "price" + "+1" * 255 + ">0")
        self.refuses("256", *where, "price" + "+1" * 50_000 + ">0", status=2)

    def test_a_zstd_window_may_be_two_gibibytes_if_there_is_the_memory(self):
        def frame(window_log):
            last_raw_block = (len(HEADER) << 3 | 1).to_bytes(3, "little")
            return [b"\x28\xb5\x2f\xfd\0", bytes([(window_log - 10) << 3]), last_raw_block, HEADER]

        self.takes("merge", "-", given=frame(27))
        self.refuses("standard input: .*window", "merge", "-", given=frame(31))
        self.refuses("standard input: .*window", "merge", "-", given=frame(41))

    def test_a_job_may_reject_more_than_fits_in_memory(self):
        self.memory = 200 << 20
        with (self.folder / "bad.csv").open("wb") as file:
            file.write(HEADER + b"1600000000,IBM,1\n" * 200)
            file.writelines(b"1600000000,%s,x%d\n" % (b"I" * 1000, row) for row in range(300_000))
        (self.folder / "job.toml").write_text("""[operator]
            bad = { kind = "source", from = "bad.csv" }
            out = { kind = "sink", inputs = ["bad"], to = "null:" }
            log = { kind = "sink", inputs = ["bad.errors"], to = "log.csv" }""")
        self.takes("run", "job.toml", "--memory", "16MiB")
        with (self.folder / "log.csv").open() as log:
            lines = [int(line.split(",")[1]) for line in itertools.islice(log, 1, None)]
        self.assertEqual(lines, list(range(202, 300_202)))
