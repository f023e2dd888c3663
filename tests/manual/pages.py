"""The manual's fenced examples, and the commands in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README, CONTENTS = ROOT / "README.md", ROOT / "docs/README.md"
# The tests name a page by its file alone, so no two pages that have examples may share a name.
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.M)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    heading: str
    language: str
    text: str

    @property
    def place(self):
        return f"{self.page.name}, {self.heading}"


@dataclass(frozen=True)
class Command:
    page: str
    text: str
    shown: str | None = None  # What a `console` block says that it prints.


def prose_of(page):
    return FENCE.sub("", page.read_text())


def headings_in(prose):
    return re.findall(r"^#+ (.*)", prose, re.M)


def blocks_in(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        before = text[: fence.start()]
        heading = headings_in(FENCE.sub("", before))[-1]
        yield Block(page, before.count("\n") + 2, heading, fence[2], fence[3])


def commands_in(block):
    text = re.sub(r" *\\\n *", " ", block.text)
    if block.language == "console":
        assert text.startswith("$ "), f"{block.place}: a console block begins with a command"
        parts = [part.split("\n", 1) for part in re.split(r"^\$ ", text, flags=re.M)[1:]]
    else:
        parts = [(line, None) for line in text.splitlines()]
    for line, shown in parts:
        if command := re.sub(r"(^|\s+)# .*", "", line).strip():
            yield Command(block.page.name, command, shown)


def blocks(*languages):
    return [block for block in BLOCKS if block.language in languages]


def command(page, start):
    """The page's one command that starts so."""
    found = [one for one in COMMANDS if one.page == page and one.text.startswith(start)]
    assert len(found) == 1, f"{len(found)} commands in {page} start with {start!r}"
    return found[0]


BLOCKS = [block for page in PAGES for block in blocks_in(page)]
COMMANDS = [one for block in blocks("sh", "console") for one in commands_in(block)]
