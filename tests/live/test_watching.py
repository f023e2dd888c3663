"""`top` and --metrics, on a merge that a quiet feed holds up."""

import http.client
import json

from rig import ANY_PORT, ITCH, LiveTest, eventually, packet, trade

FEED = f"{ANY_PORT},{ITCH}"


class Watching(LiveTest):
    def setUp(self):
        super().setUp()
        self.run_ = self.start("merge", FEED, FEED, "--max-hold", "1h", "--metrics", "127.0.0.1:0")
        self.busy, self.quiet = self.run_.ports()
        self.send(self.busy, packet(1, trade(1)), packet(4, trade(4), trade(5)))
        self.send(self.quiet, packet(1, trade(2)))
        eventually(lambda: self.run_.ids() == [1, 2])

    def test_top_names_the_feed_that_is_waited_on(self):
        def look():
            (run,) = json.loads(self.finish("top", self.name, "--json").out)["runs"]
            return run if run.get("operators") and run["operators"][0]["out"] == 2 else None

        run = eventually(look)
        self.assertEqual([one["waited_on"] for one in run["inputs"]], [0, 1])
        self.assertEqual([one["missing"] for one in run["inputs"]], [2, 0])
        self.assertEqual(run["operators"][0]["queued"], 2)
        self.assertGreater(run["operators"][0]["longest_held_ns"], 0)
        screen = self.finish("top", self.name, "--interval", "100ms").out
        self.assertRegex(screen, rf"{self.quiet} .* on this\n")
        threads = self.run_.drain(3).stats["threads"]
        self.assertEqual([one["cpu"] for one in run["threads"]], [one["cpu"] for one in threads])
        self.assertIn("no run of yours", self.finish("top", self.name, status=1).err)

    def test_metrics_are_served_and_the_port_is_not_shared(self):
        address = self.run_.says(r"http://(\S+)/metrics")[1]

        def scrape():
            connection = http.client.HTTPConnection(address, timeout=60)
            connection.request("GET", "/metrics")
            text = connection.getresponse().read().decode()
            connection.close()
            return text if f'_out_total{{run="{self.name}",operator="merge"}} 2\n' in text else None

        text = eventually(scrape)
        self.assertIn("# TYPE tapeline_input_missing_total counter\n", text)
        self.assertIn(f'input="udp://127.0.0.1:{self.quiet}"}} 1\n', text)
        self.assertIn("free port", self.finish("merge", FEED, "--metrics", address, status=1).err)
        self.run_.drain(3)
