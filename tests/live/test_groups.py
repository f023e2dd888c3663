"""A shm:// tape whose publisher and subscribers are different users. Only root can arrange that."""

import grp
import os
import shutil
import unittest
from pathlib import Path

from rig import ANY_PORT, ITCH, TAPELINE, LiveTest, Run, eventually, packet, trade

FEED = f"{ANY_PORT},{ITCH}"
DAEMON, NOBODY = 1, 65534
DESK, OTHER = 4242, 4343


@unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "it needs root and setpriv")
class Groups(LiveTest):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        # Other users may not be able to reach the build.
        self.program = shutil.copy(TAPELINE, self.folder)
        self.url = f"shm://{self.name}"
        self.file = Path(f"/dev/shm/tapeline.tape.{self.name}")

    def merge_as(self, user, groups, *arguments):
        ids = f"--reuid={user}", f"--regid={user}", f"--groups={groups}"
        command = [*ids, self.program, "merge", *arguments, "--idle", "sleep", "--name", self.name]
        run = Run(self.folder, command, "setpriv")
        self.addCleanup(run.process.wait)
        self.addCleanup(run.process.kill)
        return run

    def test_a_member_reads_it_and_nobody_else_does(self):
        for user in DAEMON, 0:
            waiting = self.merge_as(NOBODY, DESK, self.url)
            waiting.says("listening")
            publisher = self.merge_as(user, DESK, FEED, "-o", f"{self.url},group={DESK}")
            self.send(*publisher.ports(), packet(1, trade(1)))
            status = self.file.stat()
            self.assertEqual((status.st_gid, status.st_mode & 0o7777), (DESK, 0o640))
            self.assertIn("has not shared it", self.merge_as(NOBODY, OTHER, self.url).end(1).err)
            eventually(lambda waiting=waiting: waiting.ids() == [1])
            publisher.drain()
            waiting.end()

    def test_a_tape_that_a_stranger_lets_everyone_read_is_not_trusted(self):
        stranger = self.merge_as(DAEMON, OTHER, FEED, "-o", f"{self.url},group={OTHER}")
        stranger.ports()
        self.assertIn("another user", self.finish("merge", self.url, status=1).err)
        self.file.chmod(0o644)
        self.assertIn("another user", self.merge_as(NOBODY, DESK, self.url).end(1).err)

    def test_nor_is_one_that_was_not_shared_or_that_others_can_write(self):
        self.merge_as(DAEMON, DESK, FEED, "-o", self.url).ports()
        self.assertIn(",group=GROUP", self.merge_as(NOBODY, DESK, self.url).end(1).err)
        os.chown(self.file, -1, DESK)
        self.file.chmod(0o646)
        self.assertIn("another user", self.merge_as(NOBODY, DESK, self.url).end(1).err)

    def test_a_group_must_exist_and_be_the_publishers(self):
        run = self.finish("merge", FEED, "-o", f"{self.url},group=no-such-group", status=2)
        self.assertIn("no group 'no-such-group'", run.err)
        run = self.merge_as(DAEMON, DESK, FEED, "-o", f"{self.url},group={grp.getgrgid(0).gr_name}")
        self.assertIn("Run as a member", run.end(1).err)
        self.assertFalse(self.file.exists())
