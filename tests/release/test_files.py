"""Tapes and tables that the release wrote open whole."""

from pathlib import Path

from rig import LiveTest, gaps_last, statuses_in

FILES = Path(__file__).parent / "files"
EXTREMES = Path(__file__).parent.parent / "feeds/tape/version-1"
RECORDINGS = [FILES / f"recording.tape{suffix}" for suffix in ("", ".gz", ".zst")]


class Files(LiveTest):
    def test_a_tape_gives_every_trade_in_its_order_with_its_flags(self):
        printed = (FILES / "recording.csv").read_text()
        for tape in RECORDINGS:
            with self.subTest(tape.name):
                # It holds a gap.
                self.assertEqual(self.finish("merge", tape, "--allow-loss").out, printed)
        run = self.finish("merge", EXTREMES.with_suffix(".tape"), "--allow-loss")
        self.assertEqual(run.out, EXTREMES.with_suffix(".csv").read_text())

    def test_a_gap_outside_the_selection_is_still_a_loss(self):
        self.finish("merge", RECORDINGS[0], "--from", "2200-01-01T00:00:00Z", status=3)

    def test_a_recording_keeps_every_status(self):
        recorded = statuses_in(RECORDINGS[0].read_bytes())
        self.assertEqual({one[0] for one in recorded}, {"up", "down", "gap", "halt", "resume"})
        for number, tape in enumerate(RECORDINGS):
            with self.subTest(tape.name):
                copy = self.folder / f"{number}.tape"
                self.finish("replay", tape, "--speed", "max", "--allow-loss", "-o", copy)
                self.assertEqual(gaps_last(statuses_in(copy.read_bytes())), gaps_last(recorded))

    def test_a_killed_recording_gives_all_that_it_has_and_is_a_loss(self):
        printed = (FILES / "killed.csv").read_text()
        for name in "killed.tape", "killed.tape.zst":
            with self.subTest(name):
                self.assertEqual(self.finish("merge", FILES / name, status=3).out, printed)
        (self.folder / "cut.tape").write_bytes((FILES / "killed.tape").read_bytes()[:-1])
        run = self.finish("merge", "cut.tape", status=3)
        self.assertEqual(run.out.splitlines(), printed.splitlines()[:-2])

    def test_its_csv_is_read_as_the_same_trades(self):
        expected = FILES.parent / "expected"
        for table in FILES / "recording.csv", FILES / "subject.csv", expected / "by_venue.csv":
            with self.subTest(table.name):
                run = self.finish("stack", table, "--as", "trades")
                self.assertEqual(run.out, table.read_text())
