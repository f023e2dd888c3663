"""Usage: weave.py OUTPUT. Writes examples.cpp.in with the manual's C++ at its markers."""

import re
import sys
from pathlib import Path

from pages import blocks

FRAME = Path(__file__).with_name("examples.cpp.in").read_text()
MARKER = re.compile(r"^ *// example: (.*)$", re.M)
INCLUDE = re.compile(r"^#include .*", re.M)


def from_frame(line):
    return f'#line {line} "examples.cpp.in"'


def woven():
    def examples_at(marker):
        examples = "".join(
            f'#line {block.line} "{block.page}"\n{INCLUDE.sub("", block.text)}'
            for block in blocks("cpp")
            if block.place == marker[1]
        )
        return examples + from_frame(FRAME.count("\n", 0, marker.end()) + 1)

    # The frame includes none of Tapeline's headers, so the examples must name them.
    includes = [line + "\n" for block in blocks("cpp") for line in INCLUDE.findall(block.text)]
    return "".join(includes) + from_frame(1) + "\n" + MARKER.sub(examples_at, FRAME)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(woven())
