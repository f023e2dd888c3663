"""Runs the manual's commands in a scratch folder, as a reader would type them."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
import unittest
from itertools import pairwise
from pathlib import Path

BIN = Path(__file__).resolve().with_name("bin")
PATIENCE = 60


def eventually(condition):
    limit = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < limit, "it never came true"
        time.sleep(0.02)
    return result


class Terminal:
    """One command line, in a process group of its own."""

    def __init__(self, text, folder, scratch):
        self.text, self.folder = text, folder
        self.logs = Path(tempfile.mkdtemp(dir=scratch))
        # Nothing else is inherited, so no proxy or credentials of the user's apply.
        environment = {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "TAPELINE": os.environ["TAPELINE"],
            "MOMENTUM": os.environ.get("MOMENTUM", ""),
            "XDG_RUNTIME_DIR": str(scratch),
            "TMPDIR": str(scratch),
        }
        with (self.logs / "out").open("w") as out, (self.logs / "err").open("w") as err:
            self.process = subprocess.Popen(
                ["bash", "-e", "-o", "pipefail", "-c", text],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def out(self):
        return (self.logs / "out").read_text()

    @property
    def err(self):
        return (self.logs / "err").read_text()

    @property
    def delivered(self):
        """The `out` of its last ledger, or None."""
        counts = re.findall(r"in \d+ = out (\d+)", self.err)
        return int(counts[-1]) if counts else None

    def until(self, condition):
        def holds():
            has_ended = self.process.poll() is not None
            result = condition()
            assert result or not has_ended, f"{self.text}\n{self.err}"
            return result

        eventually(holds)
        return self

    def listening(self):
        return self.until(lambda: "listening" in self.err)

    def interrupt(self):
        """As Ctrl-C, whose own signal is ignored when the tests run in the background."""
        os.killpg(self.process.pid, signal.SIGTERM)
        return self

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def end(self, status=0):
        self.process.stdin.close()
        self.process.stdin = None
        assert self.process.wait(PATIENCE) == status, (
            f"exit {self.process.returncode} from {self.text}\n{self.err}"
        )
        return self

    def named_files(self):
        """Patterns for those that its flags say it writes."""
        words = shlex.split(self.text)
        return [
            re.sub(r"\{\w+\}", "*", path.split(",")[0])
            for flag, path in pairwise(words)
            if flag in ("-o", "--html", "--svg", "--stats", ">") and ":" not in path
        ]

    def produced(self, shown=None):
        """It succeeds, with records, a report or files, and prints what the manual shows."""
        self.end()
        files = self.named_files()
        for pattern in files:
            assert any(path.stat().st_size for path in self.folder.glob(pattern)), pattern
        has_result = self.out or files if self.delivered is None else self.delivered > 0
        assert has_result, f"nothing came of {self.text}\n{self.err}"
        if shown is not None:
            # `...` stands for the rest of a line, or alone, for any lines.
            pattern = re.sub(r"(?m)^\\\.\\\.\\\.\\\n", r"(?:.*\\n)*", re.escape(shown))
            printed = self.out + self.err
            assert re.fullmatch(pattern.replace(r"\.\.\.", ".*"), printed), (
                f"{self.text} printed\n{printed}and the manual shows\n{shown}"
            )
        return self


class ExampleTest(unittest.TestCase):
    def setUp(self):
        # The examples name other hosts, so they run nowhere that a packet could leave.
        self.assertIn("ON_EXAMPLE_HOST", os.environ, "run this through on_example_host")
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.enter_empty_folder()

    def enter_empty_folder(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (self.folder / "run").symlink_to(BIN / "tapeline")

    def start(self, text):
        terminal = Terminal(text, self.folder, self.scratch)
        self.addCleanup(terminal.kill)
        return terminal

    def finish(self, text):
        return self.start(text).end()

    def type_in(self, command):
        terminal = self.start(command.text).produced(command.shown)
        if moved := re.search(r"\bcd (\S+)$", command.text):
            self.folder /= moved[1]
        return terminal
