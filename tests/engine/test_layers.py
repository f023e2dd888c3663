"""What may include what. docs/internals/architecture.md gives the reasons."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WINGS = {"feeds/io", "feeds/wire", "feeds/text", "feeds/outputs", "feeds/venues"}
FEEDS = {"core", "feeds/include", "feeds/io"}
MAY_USE = {
    "core": set(),
    "pinning": {"core"},
    "feeds/include": {"core"},
    "feeds/io": FEEDS,
    "feeds/wire": FEEDS,
    "feeds/text": FEEDS,
    "feeds/outputs": FEEDS,
    "feeds/venues": FEEDS | {"feeds/text"},
    "engine": FEEDS | (WINGS - {"feeds/venues"}) | {"pinning"},
    "perf": FEEDS | WINGS | {"pinning", "engine"},
    "apps": {"core", "pinning", "feeds/include", "engine", "perf"},
    "examples": {"core", "pinning", "feeds/include", "engine", "perf"},
}
INSTALLED = {
    str(path.relative_to(folder)): path.relative_to(ROOT)
    for folder in ROOT.glob("*/include")
    for path in folder.rglob("*.hpp")
}


def layer_of(path):
    return "/".join(path.parts[: 2 if path.parts[0] == "feeds" else 1])


def fault_in(source, header):
    """Both are paths from the root."""
    user, used = layer_of(source), layer_of(header)
    is_installed = header.parts[1] == "include"
    if source.parts[1] == "include" and not is_installed:
        return "an installed header needs a private one"
    if user == used == "feeds/venues" and header.parts[2] not in (source.parts[2], "nasdaq"):
        return "one venue uses another"
    if header.name == "trade_outlet.hpp" and user == "feeds/venues" and source.parts[2] != "dbn":
        return "a decoder goes around the public interface"
    if user != used and used not in MAY_USE[user]:
        return f"{user} may not use {used}"
    is_api = is_installed and "detail" not in header.parts
    if user != used and user in ("apps", "examples") and not is_api:
        return "it is not part of the installed interface"
    return None


def includes():
    for layer in MAY_USE:
        for path in (ROOT / layer).rglob("*.[ch]pp"):
            for name in re.findall(r'^#include ["<](.+?)[">]', path.read_text(), re.MULTILINE):
                if name in INSTALLED:
                    yield path.relative_to(ROOT), INSTALLED[name]
                for base in (ROOT, path.parent):
                    if (base / name).is_file():
                        yield path.relative_to(ROOT), (base / name).resolve().relative_to(ROOT)


class Layers(unittest.TestCase):
    def test_every_include_is_allowed(self):
        pairs = list(includes())
        self.assertEqual({layer_of(source) for source, _ in pairs}, set(MAY_USE))
        faults = [f"{pair[0]}: {pair[1]}: {why}" for pair in pairs if (why := fault_in(*pair))]
        self.assertEqual(faults, [])

    def test_each_kind_of_fault_is_seen(self):
        for source, header in [
            ("core/src/a.cpp", "pinning/include/tapeline/pinning/graph.hpp"),
            ("feeds/wire/live/a.cpp", "feeds/outputs/shm/publisher.hpp"),
            ("feeds/venues/iex/a.cpp", "feeds/venues/itch/day.hpp"),
            ("feeds/venues/iex/a.cpp", "feeds/io/input/trade_outlet.hpp"),
            ("engine/include/tapeline/engine/a.hpp", "engine/plan/plan.hpp"),
            ("apps/cli/a.cpp", "engine/plan/plan.hpp"),
            ("apps/cli/a.cpp", "core/include/tapeline/core/detail/ring.hpp"),
        ]:
            self.assertIsNotNone(fault_in(Path(source), Path(header)), (source, header))
