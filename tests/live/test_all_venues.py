"""A generated market of every venue gives its true tape and NBBO, from captures and live."""

import csv
import json

from test_rehearsal import LOGIN, PATIENT, free_address

from rig import LiveTest

MARKET = "--venues=all", "--events=12k", "--live-orders=300", "--symbols=12"
LOSSY = "--loss=5%", "--recoverable", "--formats=captures,tables,quotes"
TRUTHS = {"trades": "truth.csv", "quotes": "quotes.csv", "nbbo": "nbbo.csv"}
SERVED_ON_A_GROUP = "pillar", "pitch"


class AllVenues(LiveTest):
    def setUp(self):
        super().setUp()
        self.streams = self.generate(*MARKET, *LOSSY)
        self.inputs = json.loads((self.folder / "manifest.json").read_text())["merge_inputs"]
        self.captures = [one.partition(",")[0] for one in self.inputs]

    def options_of(self, stream):
        """ITCH's and PITCH's times count from midnight, so a handler needs the capture's date."""
        given = self.inputs[self.captures.index(stream["file"])].partition(",")[2]
        return f"date=2026-03-09,{given}".rstrip(",")

    def hear(self, inputs, lines, replay_flags, *flags):
        kinds = "--as=trades,quotes,nbbo", "-o", "live.tape"
        handler = self.start("merge", *inputs, *PATIENT, "--gap-wait=5s", *kinds, *flags)
        ports = handler.ports()
        routes = [f"--route={a}=127.0.0.1:{b}" for a, b in zip(lines, ports, strict=True)]
        pace = "--max-gap=20ms", "--name", f"{self.name}_venues"
        self.finish("replay", *self.captures, *routes, *replay_flags, *pace)
        handler.drain()
        for kind, truth in TRUTHS.items():
            with self.subTest(kind):
                rows = self.finish("merge", "live.tape", "--as", kind).rows()
                self.assert_same_but_for_receive_times(rows, truth)
        return handler.stats

    def test_every_venue_trades_and_some_sizes_are_fractions(self):
        with (self.folder / "truth.csv").open() as file:
            rows = list(csv.DictReader(file))
        venues = "XNYS XPSX XPHL XNAS XBOS IEXG BATS BATY EDGA EDGX MEMX FINN"
        self.assertEqual({row["venue"] for row in rows}, set(venues.split()))
        self.assertTrue(any("." in row["size"] for row in rows))

    def test_captures_give_the_truth_byte_for_byte(self):
        for kind, truth in TRUTHS.items():
            with self.subTest(kind):
                merged = self.finish("merge", *self.inputs, "--as", kind).out
                self.assertEqual(
                    merged.splitlines(), (self.folder / truth).read_text().splitlines()
                )

    def test_lasting_loss_gives_what_can_be_known(self):
        venues = "--venues=nasdaq,texas,iex,bzx,edga,memx"
        self.generate(venues, "--events=20k", "--live-orders=300", "--loss=8%")
        inputs = json.loads((self.folder / "manifest.json").read_text())["merge_inputs"]
        merged = self.finish("merge", *inputs, status=3).out
        self.assertIn("no_price", merged)
        self.assertEqual(
            merged.splitlines(), (self.folder / "received.csv").read_text().splitlines()
        )

    def test_two_lossy_lines_give_it_live_with_no_feed_named(self):
        inputs = [
            f"udp://127.0.0.1:0,line_b=127.0.0.1:0,{self.options_of(stream)}"
            for stream in self.streams
        ]
        self.hear(inputs, [line for one in self.streams for line in one["addresses"]], [])

    def test_one_lossy_line_gives_it_with_each_venues_replay_service(self):
        (self.folder / "login").write_text(LOGIN + "gap_session=0001\n")
        inputs, lines, services = [], [], []
        for stream in self.streams:
            feed, (line_a, line_b) = stream["feed"], stream["addresses"]
            options = f"udp://127.0.0.1:0,feed={feed},{self.options_of(stream)}"
            lines.append(line_a)
            if feed == "cts":  # It has no service.
                inputs.append(f"{options},line_b=127.0.0.1:0")
                lines.append(line_b)
                continue
            server = ("tcp://" if feed == "memoir" else "") + free_address()
            server += f",retransmit={free_address()}" if feed in SERVED_ON_A_GROUP else ""
            services += [f"--recover={line}={server}" for line in (line_a, line_b)]
            options += ",login_file=login" if feed in (*SERVED_ON_A_GROUP, "memoir") else ""
            options += f",product=11,channel={line_a.split('.')[2]}" if feed == "pillar" else ""
            inputs.append(f"{options},recover={server}")
        stats = self.hear(inputs, lines, services)
        recovering = {one["feed"] for one in stats["streams"] if one["recovered"] > 0}
        self.assertGreaterEqual(recovering, {"pillar", "itch", "iex", "pitch", "memoir", "utdf"})
