"""The examples that run alone: commands over files, job files and C++."""

import os
import re
import shlex

from named_files import first_job, furnish
from pages import COMMANDS, ROOT, blocks
from terminal import ExampleTest
from treatments import runs_alone

# A part of a job, and the job that it is added to.
FRAGMENTS = {
    "jobs.md, Error ports": (ROOT / "examples/round_lots.toml").read_text(),
    "outputs.md, Batches": first_job(),
}


class Examples(ExampleTest):
    def test_each_pages_commands_run_in_turn(self):
        alone = [command for command in COMMANDS if runs_alone(command)]
        self.assertGreater(len(alone), 20)
        for page in dict.fromkeys(command.page for command in alone):
            with self.subTest(page):
                self.enter_empty_folder()
                furnish(self.folder, page)
                for command in alone:
                    if command.page == page:
                        if " bench" in command.text and len(os.sched_getaffinity(0)) < 2:
                            self.skipTest("bench needs two CPUs")
                        self.type_in(command)

    def test_each_job_is_planned_and_writes_its_sinks(self):
        self.assertLessEqual(set(FRAGMENTS), {block.place for block in blocks("toml")})
        for block in blocks("toml"):
            with self.subTest(block.place):
                self.enter_empty_folder()
                furnish(self.folder, block.page.name)
                job = FRAGMENTS.get(block.place, "") + block.text
                (self.folder / "job.toml").write_text(job)
                self.start("tapeline plan job.toml").produced()
                self.start("tapeline run job.toml").produced()
                for path in re.findall(r'^to = "(.*)"', job, re.M):
                    self.assertTrue((self.folder / path.replace("{channel}", "0")).exists(), path)

    def test_the_cpp_runs(self):
        self.finish("tapeline generate -o . --events 20000 && ln -s . market")
        # The subscriber needs a publisher, and is among the live examples.
        for page in {block.page.name for block in blocks("cpp")} - {"shared-memory.md"}:
            with self.subTest(page):
                out = self.finish(shlex.join([os.environ["TAPELINE_EXAMPLES"], page])).out
                code = "".join(block.text for block in blocks("cpp") if block.page.name == page)
                for promised in re.findall(r"// prints (.*)", code):
                    self.assertIn(promised, out)

    def test_the_tapes_bytes_are_those_that_are_written(self):
        [dump] = [block.text for block in blocks("text") if block.place == "tape.md, An example"]
        payload = bytes.fromhex("".join(line[:38] for line in dump.splitlines()))
        (self.folder / "two.csv").write_text(
            "ts_event,venue,symbol,price,size,side,seq,conditions\n"
            "1000,XNYS,IBM,250.25,100,B,7,\n1005,XNYS,IBM,250.24,3,B,8,I\n"
        )
        self.finish("tapeline merge two.csv -o two.tape")
        self.assertEqual((self.folder / "two.tape").read_bytes()[88:-88], payload)
