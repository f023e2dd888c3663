"""--max-hold auto, through the command."""

import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from rig import ANY_PORT, LiveTest, eventually, packet, trade

CAPTURES = "nyse.pcap", "psx.pcap,venue=XPSX"


class LearnedHold(LiveTest):
    def test_on_captures_it_is_repeatable_and_is_what_advise_says(self):
        self.generate("--events", "60k", "--venues", "nyse,psx")
        report = self.finish("advise", *CAPTURES, "--target", "1%", "--json").out
        advice = json.loads(report)["auto"]
        cap = f"{advice['hold_ns']}ns"
        flags = "--max-hold", f"auto:{cap}", "--late-target", "1%"
        first, second = (self.finish("merge", *CAPTURES, *flags) for _ in range(2))
        self.assertEqual(first.out, second.out)
        self.assertEqual(first.stats["late"], advice["late"])
        self.assertEqual(first.stats["p99_delay_ns"], advice["delay_p99_ns"])
        self.assertLess(first.stats["late"], 0.02 * first.stats["out"])
        fixed = self.finish("merge", *CAPTURES, "--max-hold", cap).stats
        self.assertLess(first.stats["mean_delay_ns"], 0.75 * fixed["mean_delay_ns"])
        self.assertIn("auto:", self.finish("advise", *CAPTURES).out)

    def test_top_shows_each_feeds_hold_once_it_is_learnt(self):
        feed = f"{ANY_PORT},feed=itch,tz=UTC,date={datetime.now(ZoneInfo('UTC')).date()}"
        run = self.start("merge", feed, feed, "--max-hold", "auto:5ms")
        near, far = run.ports()
        midnight = time.time_ns() // 86_400_000_000_000 * 86_400_000_000_000
        for number in range(1, 201):
            for port, delay in (near, 0), (far, 10**9):
                self.send(port, packet(number, trade(max(time.time_ns() - midnight - delay, 0))))

        def holds():
            (job,) = json.loads(self.finish("top", self.name, "--json").out)["runs"]
            found = [one.get("learned_hold_ns") for one in job.get("inputs", [{}])]
            return all(found) and found

        self.assertEqual([hold > 0.9e9 for hold in eventually(holds)], [False, True])
        self.assertRegex(self.finish("top", self.name, "--once").out, r"(?s)learned hold\n.*\ds\n")
        run.drain()

    def test_where_it_cannot_learn_it_is_refused(self):
        (self.folder / "a.csv").write_text("time,symbol,price\n2020-01-30T10:00:00Z,A,1\n")
        for arguments, words in (
            (["a.csv", "--max-hold", "auto"], "udp:// inputs or of captures"),
            ([ANY_PORT, "--max-hold", "auto:soon"], "soon"),
            ([ANY_PORT, "--late-target", "1%"], "--max-hold auto"),
            ([ANY_PORT, "--max-hold", "auto", "--late-target", "0"], "above 0"),
            ([ANY_PORT, "--max-hold", "auto", "--group-by", "symbol"], "--group-by"),
        ):
            self.assertIn(words, self.finish("merge", *arguments, status=2).err)
