"""A run replaces all of its outputs or none. Their names are its own, and say what they hold."""

import contextlib
import os
import re
import sqlite3
import subprocess
from pathlib import Path

from rig import ANY_PORT, ITCH, TAPELINE, LiveTest, eventually, packet, trade

HEADER = "time,symbol,price,size\n"
FILES = ("t.csv", "t.tape", "t.jsonl.gz", "a.db,table=x", "a.db,table=y", "b.db", "z.csv")


def rows(*prices):
    return "".join(f"2026-03-09T13:30:{n:02}Z,IBM,{price},1\n" for n, price in enumerate(prices))


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


class OutputTest(LiveTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        self.out.mkdir()

    def command(self, way, source, stats="s.json"):
        """Each way writes FILES, rejects and statistics."""
        if way != "run":
            outputs = [word for name in FILES for word in ("-o", name)]
            rest = [source, "--as", "trades", "--rejects", "r.csv", *outputs]
        else:
            sinks = "".join(
                f's{n} = {{ kind = "sink", inputs = ["a"], to = "out/{name}" }}\n'
                for n, name in enumerate(FILES)
            )
            (self.folder / "job.toml").write_text(f"""[operator]
                a = {{ kind = "source", from = "{source}" }}
                r = {{ kind = "sink", inputs = ["a.errors"], to = "out/r.csv" }}\n{sinks}""")
            rest = ["../job.toml"]
        return [TAPELINE, way, *rest, "--stats", stats]

    def write(self, way, *prices, status=0, stats="s.json"):
        source = self.folder / "in.csv"
        source.write_text(HEADER + rows(*prices))
        command = self.command(way, source, stats)
        run = subprocess.run(command, cwd=self.out, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stderr

    def start_on_a_pipe(self, way):
        """It returns once the run has opened its outputs, and is waiting for the rest."""
        path = self.folder / f"{way}.pipe"
        os.mkfifo(path)
        run = subprocess.Popen(self.command(way, path), cwd=self.out, stderr=subprocess.PIPE)
        self.addCleanup(run.communicate)
        self.addCleanup(run.kill)
        pipe = path.open("w", buffering=1)
        self.addCleanup(pipe.close)
        pipe.write(HEADER + rows(7) * 10_000)
        eventually(lambda: self.files_open_in(run) >= len(FILES) + 2)
        return run, pipe

    def files_open_in(self, run):
        self.assertIsNone(run.poll())
        links = []
        for descriptor in Path(f"/proc/{run.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                links.append(descriptor.readlink())
        return sum(link.parent == self.out and "(deleted)" in link.name for link in links)

    def contents(self):
        return {path.name: path.is_file() and path.read_bytes() for path in self.out.iterdir()}

    def empty(self):
        for path in self.out.iterdir():
            path.unlink()


class FailedRuns(OutputTest):
    WAYS = ("merge", "stack", "run")

    def test_a_run_that_succeeds_replaces_them_all(self):
        for way in self.WAYS:
            with self.subTest(way):
                self.empty()
                for prices in (1,), (2, 3.5):
                    self.write(way, *prices)
                    for name, table in ("a.db", "x"), ("a.db", "y"), ("b.db", "trades"):
                        found = sql(self.out / name, f"SELECT price FROM {table}")
                        self.assertEqual(found, [(price,) for price in prices])
                    self.assertEqual((self.out / "z.csv").read_text().count("IBM"), len(prices))
                    self.assertEqual(len(self.contents()), 8)

    def test_a_table_that_breaks_its_index_leaves_every_output_as_it_was(self):
        for way in self.WAYS:
            for name, table in ("a.db", "x"), ("a.db", "y"), ("b.db", "trades"):
                with self.subTest(way, table=table):
                    self.empty()
                    self.write(way, 1)
                    sql(self.out / name, f"CREATE UNIQUE INDEX one ON {table}(symbol)")
                    before = self.contents()
                    self.assertIn("UNIQUE", self.write(way, 2, 3, status=1))
                    self.assertEqual(self.contents(), before)

    def test_statistics_that_cannot_be_written_leave_every_output_as_it_was(self):
        for way in self.WAYS:
            with self.subTest(way):
                self.empty()
                self.write(way, 1, status=1, stats="/dev/full")
                self.assertEqual(self.contents(), {})
                self.write(way, 1)
                before = self.contents()
                self.assertIn("/dev/full", self.write(way, 2, status=1, stats="/dev/full"))
                self.assertEqual(self.contents(), before)

    def test_a_rename_that_fails_puts_back_those_before_it(self):
        for way, blocked in ("merge", "s.json"), ("stack", "t.tape"), ("run", "z.csv"):
            with self.subTest(way):
                self.write(way, 1)
                (self.out / "t.jsonl.gz").unlink()
                run, pipe = self.start_on_a_pipe(way)
                (self.out / blocked).unlink()
                (self.out / blocked).mkdir()
                before = self.contents()
                pipe.close()
                self.assertEqual(run.wait(60), 1)
                self.assertIn(blocked, run.stderr.read().decode())
                self.assertEqual(self.contents(), before)
                (self.out / blocked).rmdir()

    def test_a_killed_run_leaves_no_file_behind(self):
        for way in self.WAYS:
            with self.subTest(way):
                self.write(way, 1)
                before = self.contents()
                run, _ = self.start_on_a_pipe(way)
                run.kill()
                run.wait()
                self.assertEqual(self.contents(), before)


class Names(OutputTest):
    def test_an_extension_of_another_format_is_refused(self):
        (self.folder / "in.csv").write_text(HEADER + rows(1))
        for name in "d.duckdb", "d.XLSX", "d.feather", "d.orc.gz", "d.h5", "d.csv.bz2":
            for flag in "-o", "--rejects":
                run = self.finish("merge", "in.csv", flag, f"out/{name}", status=2)
                self.assertIn("this format cannot be written", run.err)
        self.assertEqual(self.contents(), {})
        self.finish("merge", "in.csv", "-o", "out/d.orc,format=csv", "-o", "out/d.20260309")
        self.assertEqual(set(self.contents().values()), {(HEADER + rows(1)).encode()})

    def test_handlers_that_start_at_once_each_get_their_own_numbers(self):
        outputs = ["-o", "out/{n}.tape", "-o", "out/{n}.db", "-o", "out/{n}.db,table=again"]
        feed = f"{ANY_PORT},{ITCH}"
        runs = [self.start("merge", feed, *outputs, "--name", f"{self.name}{n}") for n in range(6)]
        for number, run in enumerate(runs, 1):
            self.send(run.ports()[0], packet(1, trade(number)))
        for run in runs:
            run.drain()
        numbers = range(1, 7)
        tapes = [self.finish("merge", f"out/{n}.tape").ids() for n in numbers]
        self.assertCountEqual(tapes, [[n] for n in numbers])
        both = "SELECT trade_id FROM trades JOIN again USING (trade_id)"
        tables = [sql(self.out / f"{n}.db", both) for n in numbers]
        self.assertCountEqual(tables, [[(n,)] for n in numbers])

    def test_a_number_that_is_taken_after_the_run_was_planned_is_passed_over(self):
        # Outputs are opened in order, and opening a pipe waits for its reader.
        os.mkfifo(self.folder / "pipe")
        outputs = ["-o", "out/first-{n}.csv", "-o", "pipe,on_full=block", "-o", "out/{n}.tape"]
        run = self.start("merge", f"{ANY_PORT},{ITCH}", *outputs)
        eventually((self.out / "first-1.csv").exists)
        (self.out / "1.tape").write_text("another's")
        with (self.folder / "pipe").open():
            self.send(run.ports()[0], packet(1, trade(5)))
            run.drain()
        self.assertEqual((self.out / "1.tape").read_text(), "another's")
        self.assertEqual(self.finish("merge", "out/2.tape").ids(), [5])

    def test_the_sinks_of_a_job_share_a_numbered_database(self):
        (self.folder / "job.toml").write_text(f"""[operator]
            a = {{ kind = "source", from = "{ANY_PORT},{ITCH}" }}
            x = {{ kind = "sink", inputs = ["a"], to = "out/{{n}}.db,table=x" }}
            y = {{ kind = "sink", inputs = ["a"], to = "out/{{n}}.db,table=y" }}""")
        run = self.start("run", "job.toml")
        self.send(run.ports()[0], packet(1, trade(5)))
        run.drain()
        self.assertEqual(list(self.contents()), ["1.db"])
        self.assertEqual(sql(self.out / "1.db", "SELECT x.trade_id FROM x, y"), [(5,)])


class Demo(LiveTest):
    def test_every_time_has_nine_decimals(self):
        decimals = [
            one
            for seed in "123"
            for one in re.findall(
                r"T[\d:]+\.?(\d*)Z", self.finish("demo", "--events", "2k", "--seed", seed).out
            )
        ]
        self.assertEqual([len(one) for one in decimals], [9] * 30)
        self.assertTrue(any(one.endswith("0") for one in decimals))
