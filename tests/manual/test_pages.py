"""That no example escapes the other tests, and what can be checked without running anything."""

import functools
import os
import re
import subprocess
import unittest

from pages import (
    BLOCKS,
    COMMANDS,
    CONTENTS,
    GUIDES,
    PAGES,
    README,
    ROOT,
    blocks,
    command,
    headings_in,
    prose_of,
)
from test_live import STAGED
from treatments import excuse_for, runs_alone
from weave import FRAME, MARKER

# Blocks that are not run here, and why.
UNRUN = {
    ("text", "architecture.md, Architecture"): "a diagram",
    ("text", "architecture.md, From files to ports"): "a diagram",
    ("text", "architecture.md, From captures to ports"): "a diagram",
    ("text", "tape.md, An example"): "test_files compares its bytes with a tape's",
    ("text", "tuning.md, Isolating cores"): "the kernel's boot options",
    ("cmake", "development.md, Building and installing with CMake"): "tests/install builds one",
    ("cmake", "embed.md, Build and run it"): "tests/install builds projects of this form",
    ("cmake", "development.md, Adding a test"): "every test is declared so",
}
# These describe the flags of scripts and of other programs too.
OTHERS_FLAGS = ("development.md", "guarantees.md", "performance.md")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z_-]*")


@functools.cache
def help_of(*words):
    arguments = [os.environ["TAPELINE"], *words, "--help"]
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def subcommands():
    return re.findall(r"^  ([a-z]+)  ", help_of(), re.M)


def flags_of(*names):
    return {flag for name in names for flag in FLAG.findall(help_of(name))}


@functools.cache
def text_of_tests():
    sources = (path for path in (ROOT / "tests").rglob("*") if path.is_file())
    return "".join(path.read_text(errors="replace") for path in sources)


def listed_by(page):
    """The pages that begin the rows of its tables."""
    paths = re.findall(r"^\| \[[^]]*\]\(([\w/-]+\.md)\)", prose_of(page), re.M)
    return sorted(page.parent / path for path in paths)


def anchors_of(page):
    headings = headings_in(prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Examples(unittest.TestCase):
    def test_every_block_is_of_a_kind_that_is_tested(self):
        others = {(block.language, block.place) for block in BLOCKS} - {
            (block.language, block.place)
            for block in blocks("sh", "console", "toml", "cpp", "python")
        }
        self.assertEqual(others, set(UNRUN))

    def test_no_example_is_outside_a_fence(self):
        for page in PAGES:
            self.assertNotRegex(prose_of(page), r"\n\n    +\S|```|~~~", page.name)

    def test_every_command_is_run_or_excused(self):
        staged = [command(page, start) for page, start in STAGED]
        left = [
            one for one in COMMANDS if not (runs_alone(one) or one in staged or excuse_for(one))
        ]
        self.assertEqual(left, [], "give each a scene in test_live.py, or an excuse")

    def test_all_cpp_has_a_place_in_the_frame(self):
        self.assertEqual({block.place for block in blocks("cpp")}, set(MARKER.findall(FRAME)))

    def test_the_readmes_python_is_from_examples_that_are_run(self):
        lines = {True: set(), False: set()}
        for block in blocks("python"):
            code = re.sub(r" *# .*", "", block.text)
            lines[block.page.name == "README.md"].update(code.splitlines())
        self.assertEqual(lines[True] - lines[False], set())

    def test_excused_commands_name_what_exists(self):
        for text in (one.text for one in COMMANDS if excuse_for(one)):
            with self.subTest(text):
                if ours := re.search(r"\btapeline (\w+)(.*)", text):
                    self.assertIn(ours[1], subcommands())
                    self.assertLessEqual(set(FLAG.findall(ours[2])), flags_of(ours[1]))
                if script := re.search(r"\b(tests|perf)/[\w/-]+", text):
                    self.assertTrue(os.access(ROOT / script[0], os.X_OK))
                    for flag in FLAG.findall(text):
                        self.assertTrue(flag in (ROOT / script[0]).read_text(), flag)
                for name in re.findall(r"TAPELINE_\w+|(?<= -R )\w+", text):
                    self.assertTrue(name in text_of_tests(), name)
                for extra in re.findall(r"pip install '\.\[(\w+)\]'", text):
                    self.assertIn(f"\n{extra} = [", (ROOT / "pyproject.toml").read_text())

    def test_the_hosts_settings_are_those_that_doctor_advises(self):
        sources = "pinning/src/host_check.cpp", "perf/bench/network_probes.cpp"
        advice = "".join((ROOT / source).read_text() for source in sources)
        tuning = "".join(block.text for block in BLOCKS if block.page.name == "tuning.md")
        settings = re.findall(r"> /\S+/(\w+)|(?<![,\w])([\w.]+=)\d|(frequency-set .*)", tuning)
        self.assertTrue(settings)
        self.assertEqual([one for one in map("".join, settings) if one not in advice], [])


class Prose(unittest.TestCase):
    def test_the_flags_that_it_names_exist(self):
        known = flags_of(*subcommands())
        ours = rf"`(?:(?:tapeline|\./run) )?(?:(?:{'|'.join(subcommands())}) )?(--[^`]*)`"
        for page in (page for page in PAGES if page.name not in OTHERS_FLAGS):
            named = re.findall(ours, prose_of(page))
            self.assertEqual(set(FLAG.findall(" ".join(named))) - known, set(), page.name)

    def test_links_lead_somewhere(self):
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_files_in_the_steps_to_add_a_venue_exist(self):
        steps = prose_of(ROOT / "docs/internals/architecture.md").split("## Adding a venue")[1]
        paths = re.findall(r"`((?:apps|feeds|tests)/[\w./]+)`", steps)
        self.assertTrue(paths)
        self.assertEqual([path for path in paths if not (ROOT / path).exists()], [])

    def test_the_contents_list_every_page(self):
        self.assertEqual(listed_by(CONTENTS), sorted(set(PAGES) - {README, CONTENTS}))

    def test_the_readme_lists_every_guide(self):
        self.assertEqual(listed_by(README), GUIDES)
