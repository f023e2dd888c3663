"""Merges of small tables, written into a folder of their own."""

from rig import LiveTest

OPEN = 1773063000  # 2026-03-09T13:30:00Z


class TableTest(LiveTest):
    def write(self, *lines, name="a.csv"):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def merge(self, *arguments, status=0):
        return self.start("merge", *arguments).end(status)

    def trades(self, columns, *arguments):
        """These columns of each trade, with spaces between them. The run is kept as `last`."""
        self.last = self.merge(*(arguments or ["a.csv"]), "--as", "trades", "--time-format", "iso")
        return [" ".join(row[name] for name in columns.split()) for row in self.last.rows()]

    def clocks(self, *arguments):
        """The UTC time of day of each trade."""
        return [time[11:-1].rstrip("0").rstrip(".") for time in self.trades("ts_event", *arguments)]

    def row_ids(self, *arguments):
        self.last = self.merge(*arguments)
        return "".join(row["id"] for row in self.last.rows())

    def refuses(self, pattern, *arguments, records="trades", status=1):
        run = self.merge(*(arguments or ["a.csv"]), "--as", records, status=status)
        self.assertRegex(run.err, pattern)
        self.assertEqual(run.rows(), [])
