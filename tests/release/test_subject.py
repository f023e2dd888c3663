"""A NATS subject that the release sent is read whole, and from where its readers stopped."""

import shutil
from pathlib import Path

from test_nats import NatsTest
from test_nats import setUpModule as setUpModule

FILES = Path(__file__).parent / "files"


class Subject(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve().api("STREAM.CREATE.OLD", name="OLD", subjects=["tape.*"])
        for line in (FILES / "subject.messages").read_text().split():
            message = bytes.fromhex(line)
            self.server.ask(f"tape.{message[12]}", message)
        self.header, *self.trades = (FILES / "subject.csv").read_text().splitlines()

    def read(self, options=""):
        return self.finish("merge", self.url("tape,partitions=2" + options)).out.splitlines()

    def test_it_is_read_whole(self):
        self.assertEqual(self.read(), [self.header, *self.trades])

    def test_a_reader_resumes_at_its_position(self):
        for name, read_already in ("midway.position", 4), ("ended.position", 10):
            with self.subTest(name):
                shutil.copy(FILES / name, self.folder)
                rest = [self.header, *self.trades[read_already:]]
                self.assertEqual(self.read(f",start={(FILES / name).read_text().strip()}"), rest)
                self.assertEqual(self.read(f",position={name}"), rest)
                self.assertEqual(self.read(f",position={name}"), [self.header])
