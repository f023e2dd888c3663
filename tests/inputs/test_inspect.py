"""Each line's delay and lead, and the page of `inspect`, on captures whose timing is known."""

import gzip
import json
import math
import os
import random
import re
import struct
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from wire import (
    CHANNELS,
    LINE_A,
    LINE_B,
    OPEN,
    SECOND,
    Iex,
    Itch,
    Pillar,
    on_line,
    session_of,
    write_capture,
)

from rig import LiveTest

DATA = Path(os.environ.get("TAPELINE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))
US = 1000
MS = 1000 * US
SHARES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = Counter(), set(), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)

    def peaks(self, title):
        """What the plots with this title say of their highest points."""
        found = (re.fullmatch(rf"{title}.*\(peak (.*)\)", text) for text in self.texts)
        return [match[1] for match in found if match][::2]  # A title is also its plot's tooltip.


def packed(channel, events, sizes):
    """(send time, events, payload) of packets that hold so many trades each, after the opening."""
    first, start = 1 + len(channel.opening(OPEN)), 0
    while start < len(events):
        part = events[start : start + next(sizes)]
        messages = [channel.trade(time, start + index + 1) for index, time in enumerate(part)]
        sent = part[-1] + 2 * US
        yield sent, part, channel.packet(first + start, messages, sent)
        start += len(part)


class InspectTest(LiveTest):
    def write(self, datagrams, name="day.pcap"):
        write_capture(self.folder / name, datagrams)

    def streams(self, *arguments):
        report = json.loads(self.finish("inspect", "--json", *arguments).out)
        return [stream for one in report["inputs"] for stream in one["streams"]]

    def lines(self, *arguments):
        [stream] = self.streams(*arguments)
        return stream["lines"]

    def page(self, *inputs):
        self.finish("inspect", *inputs, "--html", "day.html")
        return Page(self.folder / "day.html")

    def assert_describes(self, found, values):
        values = sorted(values)
        self.assertEqual((found["min"], found["max"]), (values[0], values[-1]))
        for name, share in SHARES.items():
            exact = values[math.ceil(share * len(values)) - 1]
            self.assertAlmostEqual(found[name], exact, delta=abs(exact) / 100, msg=name)


class DelayAndLead(InspectTest):
    def random_line(self, channel, address, events, chance, clock):
        """Returns its datagrams, the delay of each message, and when each event came."""
        opening = channel.opening(OPEN)
        datagrams = [(OPEN + clock, address, channel.packet(1, opening, OPEN))]
        has_send_times = not isinstance(channel, Itch)
        delays = [clock] * len(opening) * has_send_times
        came = {}
        sizes = iter(lambda: chance.randint(1, 4), None)
        for sent, part, payload in packed(channel, events, sizes):
            if part[0] == events[0] or part[-1] == events[-1] or chance.random() > 0.1:
                time = max(sent + clock + chance.randint(20, 400) * US, datagrams[-1][0])
                datagrams.append((time, address, payload))
                delays += [time - (sent if has_send_times else event) for event in part]
                came |= dict.fromkeys(part, time)
        return datagrams, delays, came

    def test_they_are_those_of_lines_that_lose_and_pack_messages_differently(self):
        events = [OPEN + 100 * US * number for number in range(1, 1500)]
        for seed, kind in enumerate(CHANNELS):
            for clock in 0, -250 * US:
                with self.subTest(kind.__name__, clock=clock):
                    channel, chance = kind(), random.Random(seed)
                    a = self.random_line(channel, LINE_A, events, chance, clock)
                    b = self.random_line(channel, LINE_B, events, chance, clock)
                    self.write(a[0] + b[0])
                    [stream] = self.streams(f"day.pcap,{kind.options}")
                    self.assertGreater(stream["missing"], 0)
                    self.assertEqual(stream["delay_from"], "event" if kind is Itch else "send")
                    for line, (_, delays, ours), (_, _, theirs) in zip(
                        stream["lines"], (a, b), (b, a), strict=True
                    ):
                        leads = [theirs[event] - ours[event] for event in ours if event in theirs]
                        self.assertEqual(line["timed"], len(delays))
                        self.assert_describes(line["delay_ns"], delays)
                        self.assertEqual(line["paired"], len(leads) + len(channel.opening(OPEN)))
                        self.assertEqual(line["ahead"], sum(lead > 0 for lead in leads))
                        self.assert_describes(line["lead_ns"], [one for one in leads if one > 0])

    def test_the_text_of_inspect_and_advise_has_them(self):
        packets = session_of(Pillar(), range(1, 99))
        self.write(on_line(LINE_A, packets, 20 * US) + on_line(LINE_B, packets, 50 * US))
        text = self.finish("inspect", "day.pcap").out
        self.assertRegex(
            text,
            r"239.1.1.1:11001 won.*\n +delay +from the send time: min 20us, p50 20us, p99 20us, "
            r"max 20us\n +lead +ahead in 100.0% of 100 paired, by p50 30us, p99 30us, max 30us\n"
            r".*239.2.1.1:11001 won.*\n.* p50 50us.*\n +lead +ahead in 0.0% of 100 paired\n",
        )
        text = self.finish("advise", "day.pcap", "--holds", "1ms").out
        self.assertRegex(text, r"239.2.1.1:11001 +send( +50us){6}\n")
        self.assertRegex(text, r"239.1.1.1:11001 +100 +100.0%( +30us){5}\n")

    def test_a_clock_that_is_seconds_off_shows_and_can_be_corrected(self):
        packets = session_of(Itch(), range(1, 5001))
        self.write(on_line(LINE_A, packets, 20 * US), "a.pcap")
        self.write(on_line(LINE_B, packets, 50 * US - 2 * SECOND), "b.pcap")
        a, b = self.lines("a.pcap", "b.pcap")
        self.assertEqual((a["timed"], b["timed"], b["ahead"]), (5000, 5000, 5001))
        self.assert_describes(b["lead_ns"], [2 * SECOND - 30 * US])
        self.assertRegex(self.finish("inspect", "b.pcap").out, "p50 -2s.*clock is behind")
        a, b = self.lines("a.pcap", "b.pcap,clock_offset=2s")
        self.assert_describes(a["lead_ns"], [30 * US])
        self.assert_describes(b["delay_ns"], [50 * US])

    def test_a_repeat_is_not_measured_and_a_new_session_is(self):
        packets = session_of(Iex(), range(1, 50))
        packets += session_of(Iex(session=2), range(50, 99), OPEN + SECOND)
        repeats = on_line(LINE_A, packets[10:20], 300 * US)
        self.write(on_line(LINE_A, packets, 20 * US) + repeats + on_line(LINE_B, packets, 50 * US))
        a, _ = self.lines("day.pcap")
        self.assertEqual((a["timed"], a["paired"], a["delay_ns"]["max"]), (100, 100, 20 * US))

    def test_a_lone_line_has_no_lead_and_a_sender_with_no_clock_no_delay(self):
        channel = Iex()
        packets = [channel.packet(n, [channel.trade(OPEN, n)], 0) for n in range(1, 9)]
        self.write([(OPEN + n, LINE_A, one) for n, one in enumerate(packets)])
        [line] = self.lines("day.pcap")
        self.assertEqual((line["won"], line["delay_ns"], line["lead_ns"]), (8, None, None))
        self.assertIn("No delay is known", "".join(self.page("day.pcap").texts))

    def test_the_synthetic_market_has_its_stated_delays_in_inspect_and_advise(self):
        self.generate("--events", "10k", "--loss", "0.01", "--recoverable")
        inputs = "nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap,venue=XPHL"
        streams = self.streams(*inputs)
        advised = json.loads(self.finish("advise", *inputs, "--holds", "1s", "--json").out)
        self.assertEqual(len(streams), 5)
        for stream, advice in zip(streams, advised["streams"], strict=True):
            for line, same in zip(stream["lines"], advice["lines"], strict=True):
                self.assertEqual(line | same, line)
                self.assertGreaterEqual(line["delay_ns"]["min"], 40 * US)
                self.assertLessEqual(line["delay_ns"]["max"], 127 * US)
                self.assertGreater(line["paired"], 0.9 * stream["messages"])
                self.assertAlmostEqual(line["ahead"] / line["paired"], 0.5, delta=0.2)

    def test_real_pillar_and_iex_captures_have_the_delays_in_their_headers(self):
        pillar, iex = DATA / "pillar/imbalances-2.1f.pcap", DATA / "iex/TOPS16.pcapng.gz"
        if not pillar.exists():
            self.skipTest(f"no captures at {DATA}; set TAPELINE_TEST_DATA")
        for path, read in (pillar, pillar_header), (iex, iex_header):
            delays = {}
            for time, address, payload in datagrams_in(path):
                count, sent = read(payload)
                delays.setdefault(address, []).extend([time - sent] * count)
            lines = [line for stream in self.streams(str(path)) for line in stream["lines"]]
            self.assertGreater(sum(line["timed"] for line in lines), 1000)
            for line in lines:
                self.assertEqual(line["timed"], len(delays[line["address"]]))
                if line["timed"]:
                    self.assert_describes(line["delay_ns"], delays[line["address"]])


def datagram_in(frame):
    ip = frame[18:] if frame[12:14] == b"\x81\0" else frame[14:]
    *host, port, size = struct.unpack_from(">4B2xHH", ip, 16)
    return f"{'.'.join(map(str, host))}:{port}", ip[28 : 20 + size]


def datagrams_in(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        data, at = file.read(), 24
    unit = 1 if data.startswith(b"\x4d\x3c") else US
    while at < len(data):
        seconds, part, size = struct.unpack_from("<3I", data, at)
        yield seconds * SECOND + part * unit, *datagram_in(data[at + 16 : at + 16 + size])
        at += 16 + size


def pillar_header(payload):
    count, seconds, nanoseconds = struct.unpack_from("<3xB4xII", payload)
    return count, seconds * SECOND + nanoseconds


def iex_header(payload):
    return struct.unpack_from("<14xH16xq", payload)


class Plots(InspectTest):
    def test_a_burst_a_stall_and_a_gap_are_at_their_times_in_a_day(self):
        channel, minute = Pillar(), 60 * SECOND
        steady = [OPEN + 30 * SECOND * number + 5 * MS for number in range(780)]
        burst = [OPEN + 100 * minute + 10 * SECOND + US * number for number in range(298)]
        packets = list(packed(channel, sorted(steady + burst), iter(lambda: 1, None)))
        datagrams = on_line(LINE_A, session_of(channel, []))
        for sent, _, payload in packets:
            stall = 7 * MS if sent // minute == OPEN // minute + 200 else 0
            if not 300 * minute < sent - OPEN < 303 * minute:
                datagrams.append((sent + 20 * US + stall, LINE_A, payload))
        self.write(datagrams)
        [stream] = self.streams("day.pcap")
        self.assertEqual((stream["busiest_millisecond"], stream["busiest_second"]), (298, 298))
        page = self.page("day.pcap")
        self.assertEqual(page.peaks("Message rate"), ["5 at 2020-01-30T16:10:00Z"])
        self.assertEqual(page.peaks("Bursts"), ["298 at 2020-01-30T16:10:00Z"])
        self.assertEqual(page.peaks("Gaps"), ["6 at 2020-01-30T19:33:00Z"])
        self.assertIn("longest: 7.02ms at 2020-01-30T17:50:00Z", page.texts)
        self.assertIn("18:00", page.texts)
        self.assertIn("These inputs have losses", "".join(page.texts))

    def test_streams_of_separate_captures_share_their_times_and_are_summed(self):
        inputs = []
        for number, count in enumerate((50, 3000, 700), start=1):
            packets = session_of(Pillar(number), range(1, count), OPEN + 2 * MS * number)
            self.write(on_line((f"239.1.1.{number}", 11001), packets), f"{number}.pcap")
            inputs.append(f"{number}.pcap,venue=V{number}")
        page = self.page(*inputs)
        rates = [peak.split()[0] for peak in page.peaks("Message rate")]
        self.assertEqual(rates, ["3k", "1k", "1k", "1k"])
        self.assertEqual(page.texts.count("14:30:01.000"), 4 * 3)

    def test_names_stay_text_and_nothing_is_loaded(self):
        channel, name = Iex(), "<img src=x onerror='y'>&amp;.pcap"
        channel.symbol = "<script>"
        self.write(on_line(LINE_A, session_of(channel, range(1, 9))), name)
        self.write(on_line(LINE_B, session_of(Pillar(), range(1, 9))), "b.pcap")
        page = self.page(name, "b.pcap")
        self.assertIn(f"239.1.1.1:11001 iex, in {name}", page.texts)
        self.assertIn("<script>", "".join(page.texts))
        self.assertFalse({"script", "img", "link"} & set(page.tags))
        self.assertFalse({"src", "href", "onerror"} & page.attributes)

    def test_times_that_are_centuries_apart_or_one_instant_give_a_small_page(self):
        packets = [payload for _, payload in session_of(Iex(), range(1, 4))]
        for times in [0, OPEN, OPEN, (2**32 - 1) * SECOND], [OPEN] * 4:
            self.write([(time, LINE_A, one) for time, one in zip(times, packets, strict=True)])
            self.assertEqual(self.page("day.pcap").tags["svg"], 3)
            html = (self.folder / "day.html").read_text()
            self.assertLess(len(html), 50_000)
            self.assertNotRegex(html, r"nan(?!o)|inf")

    def test_a_table_has_no_plots_and_no_input_is_replaced(self):
        (self.folder / "a.csv").write_text("ts_event,symbol,price,size\n1,IBM,2,3\n")
        self.assertIn("nothing to plot", "".join(self.page("a.csv").texts))
        self.assertIn("--html", self.finish("inspect", "a.csv", "--html", "a.csv", status=2).err)
        self.assertIn("IBM", (self.folder / "a.csv").read_text())
