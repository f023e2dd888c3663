"""The release's job files still give the release's output."""

import contextlib
import gzip
import sqlite3
from pathlib import Path

from rig import LiveTest

HERE = Path(__file__).parent


def text_of(path):
    if path.suffix != ".sqlite":
        return path.read_text()
    with contextlib.closing(sqlite3.connect(path)) as database:
        rows = database.execute(f"SELECT * FROM {path.stem}")
        names = tuple(column[0] for column in rows.description)
        return "".join(f"{row}\n" for row in [names, *rows])


class Examples(LiveTest):
    def test_the_job_files_give_what_they_gave(self):
        market = self.folder / "market"
        market.mkdir()
        for capture in (HERE / "market").iterdir():
            (market / capture.stem).write_bytes(gzip.decompress(capture.read_bytes()))
        for job in (HERE / "examples").glob("*.toml"):
            # The changelog's upgrade step, for bars whose prices any trade sets.
            text = job.read_text().replace('kind = "bars"', 'kind = "bars"\nprices = "all"')
            (self.folder / job.name).write_text(text)
            self.finish("run", job.name)

        expected = {
            path.name.removesuffix(".txt"): path.read_text()
            for path in (HERE / "expected").iterdir()
        }
        # The release ignored the corrections that add 100 shares to each of IBM's two crosses.
        for old, new in ("36742, 244.998754695", "36842, 244.998785218"), ("43394,", "43494,"):
            expected["bars.sqlite"] = expected["bars.sqlite"].replace(old, new)
        made = [path for path in market.iterdir() if path.suffix != ".pcap"]
        self.assertCountEqual([path.name for path in made], expected)
        for path in made:
            with self.subTest(path.name):
                self.assertEqual(text_of(path), expected[path.name])
