"""Recordings that are killed, and disks that fill. TAPELINE_KILLS=200 tries more moments."""

import os
import random
import signal
import subprocess
import time

from rig import TAPELINE, LiveTest, eventually

KILLS = int(os.environ.get("TAPELINE_KILLS", "6"))


class Endurance(LiveTest):
    def setUp(self):
        super().setUp()
        self.generate("--events", "100000", "--formats", "tables")
        self.truth = (self.folder / "truth.csv").read_text().splitlines(keepends=True)[1:]

    def trades_left_in(self, name):
        """They must be the start of the tape, and a tape file must say that it was cut short."""
        read = subprocess.run(
            [TAPELINE, "merge", name], cwd=self.folder, capture_output=True, text=True, check=False
        )
        lines = read.stdout.splitlines(keepends=True)[1:]
        self.assertEqual(lines, self.truth[: len(lines)], name)
        is_empty = (self.folder / name).stat().st_size == 0
        self.assertEqual(read.returncode, 0 if is_empty else 3, read.stderr)
        return len(lines)

    def test_a_recording_that_is_killed_at_any_moment_keeps_a_true_start_of_the_tape(self):
        # The last trade is hours away, so no run ends by itself.
        late = str(int(self.truth[-1].split(",")[0]) + 10**15)
        last = ",".join([late, late, *self.truth[-1].split(",")[2:]])
        header = (self.folder / "truth.csv").read_text().partition("\n")[0]
        (self.folder / "endless.csv").write_text(f"{header}\n{''.join(self.truth)}{last}")
        rng, counts = random.Random(9), []
        for kill in range(KILLS):
            names = [f"{kill}.tape", f"{kill}.tape.zst", f"{kill}.csv"]
            outputs = [word for name in names for word in ("-o", name)]
            run = self.start(
                "replay", "endless.csv", "--key", "ts_event", "--speed", "30", *outputs
            )
            eventually((self.folder / names[-1]).exists)
            if kill == 0:
                eventually(lambda: (self.folder / "0.tape").stat().st_size)
            time.sleep(rng.uniform(0, 0.4))
            run.end(-signal.SIGKILL, signal.SIGKILL)
            counts += [self.trades_left_in(name) for name in names[:2]]
            text = (self.folder / names[2]).read_text().partition("\n")[2]
            self.assertTrue("".join(self.truth).startswith(text))
        self.assertGreater(max(counts), 0)
        print(f"{KILLS} kills left {min(counts)} to {max(counts)} of {len(self.truth)} trades")

    def on_a_small_disk(self, script):
        """Runs it in small/, which holds 64 KiB, and then copies that folder to kept/."""
        (self.folder / "small").mkdir()
        mount = "mount -t tmpfs -o size=64k none small"
        isolated = ["unshare", "--map-root-user", "--mount", "bash", "-c"]
        if subprocess.run([*isolated, mount], cwd=self.folder, check=False).returncode != 0:
            self.skipTest("a small file system cannot be mounted here")
        whole = f'{mount} && cd small && {script}; status=$?; cp -r . ../kept; exit "$status"'
        environment = os.environ | {"XDG_RUNTIME_DIR": str(self.folder)}
        done = subprocess.run(
            [*isolated, whole, TAPELINE],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        (self.folder / "small").rmdir()
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, "No space left|disk is full")
        return done.stderr

    def test_a_full_disk_fails_a_merge_and_leaves_the_earlier_file(self):
        for name in "a.csv", "a.tape", "a.jsonl.gz":
            said = self.on_a_small_disk(f'echo old >{name}; "$0" merge ../truth.csv -o {name}')
            self.assertIn(name, said)
            (kept,) = (self.folder / "kept").iterdir()
            self.assertEqual(kept.read_text(), "old\n")
            kept.unlink()
        self.on_a_small_disk('"$0" merge ../truth.csv -o a.sqlite')
        self.assertEqual(list((self.folder / "kept").iterdir()), [])

    def test_a_full_disk_fails_a_sort_that_spills(self):
        self.on_a_small_disk('"$0" merge ../truth.csv --key symbol --memory 64KiB --temp-dir .')

    def test_a_full_disk_ends_a_recording_and_keeps_its_start(self):
        said = self.on_a_small_disk('"$0" replay ../truth.csv --key ts_event --speed 10 -o a.tape')
        self.assertIn("a.tape", said)
        self.assertGreater(self.trades_left_in("kept/a.tape"), 0)
